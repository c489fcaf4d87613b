//! The driver and the hardware that are played.
//!
//! | variable | default | |
//! | --- | --- | --- |
//! | `URCHIN_SIM_ZE` | `26.31` | a release of Intel's driver, or `1.N` for another vendor's with that API |
//! | `URCHIN_SIM_ZE_CARD` | `max` | `max`, `arc` or `integrated` |
//! | `URCHIN_SIM_ZE_GROUPS` | `1,compute,16` | the queue groups; a number is a copy group's longest pattern |
//!
//! `URCHIN_SIM_HIDE` also takes the names of extensions.

use std::sync::LazyLock;

use urchin_sim_engine::{Result, exports, require, settings, violation};

use crate::abi::code;

pub const CORES_PER_TILE: u32 = 8;
pub const MAX_GROUP_SIZE: u32 = 1024;
pub const MAX_GROUP_COUNTS: [u32; 3] = [u32::MAX, 0xffff, 0xffff];
pub const LOCAL_MEMORY: usize = 64 << 10;

/// A release of intel/compute-runtime, whose tag is `name.build.hotfix`.
#[derive(Clone, Copy)]
pub struct Release {
    name: &'static str,
    pub build: u32,
    pub hotfix: u32,
    /// What `zeDriverGetApiVersion` gives, which until 25.40 lags far behind the functions.
    minor: u32,
}

const RELEASES: [Release; 5] = [
    Release { name: "22.43", build: 24595, hotfix: 41, minor: 3 },
    Release { name: "24.35", build: 30872, hotfix: 22, minor: 5 },
    Release { name: "25.09", build: 32961, hotfix: 7, minor: 6 },
    Release { name: "25.18", build: 33578, hotfix: 6, minor: 6 },
    Release { name: "26.31", build: 39395, hotfix: 13, minor: 17 },
];

/// When something came: the minor version of the spec, and the first build of Intel's to have it.
#[derive(Clone, Copy)]
pub struct Since(u32, u32);

pub const PCI_PROPERTIES: Since = Since(3, 0);
pub const VIRTUAL_MEMORY: Since = Since(0, 25018);
pub const LIST_SYNCHRONIZE: Since = Since(6, 26516);
pub const DEVICE_STATUS: Since = Since(0, 26690);
pub const IN_ORDER: Since = Since(7, 26918);
pub const SYSTEM_MEMORY_ADVICE: Since = Since(7, 27191);
pub const INTROSPECTION: Since = Since(9, 29138);
pub const SYSMAN_BY_UUID: Since = Since(9, 29735);
pub const INIT_DRIVERS: Since = Since(10, 31907);
pub const RUNS_LISTS: Since = Since(9, 29138);
/// With the form that 26.18 gave them.
pub const OPAQUE_IPC_HANDLES: Since = Since(u32::MAX, 38308);
pub const READ_ONLY_HOST_MEMORY: Since = Since(17, 38308);

// Faults of Intel's driver, by the build that mended them.
pub const MIXES_LAUNCHES: Since = Since(0, 31294);
pub const ORDERS_APPENDED_LISTS: Since = Since(0, 33578);
pub const REUSES_PATTERNS: Since = Since(0, 34303);
pub const TRUE_PEER_PROPERTIES: Since = Since(0, 34303);
pub const MAPS_PITCHED_HOST_MEMORY: Since = Since(0, 36711);

#[derive(Clone, Copy)]
pub struct Card {
    name: &'static str,
    pub id: u32,
    pub ip_version: u32,
    pub tiles: usize,
    pub is_integrated: bool,
    /// Before Xe-HPC, kernels reach memory through surfaces of at most 4 GiB, unless they are built
    /// not to, and the host sees their writes only after a cache flush.
    pub is_before_xe_hpc: bool,
}

const CARDS: [Card; 3] = [
    Card {
        name: "max",
        id: 0x0bd5,
        ip_version: 12 << 22 | 60 << 14 | 7,
        tiles: 2,
        is_integrated: false,
        is_before_xe_hpc: false,
    },
    Card {
        name: "arc",
        id: 0x56a0,
        ip_version: 12 << 22 | 55 << 14 | 8,
        tiles: 1,
        is_integrated: false,
        is_before_xe_hpc: true,
    },
    Card {
        name: "integrated",
        id: 0x7d55,
        ip_version: 12 << 22 | 71 << 14 | 4,
        tiles: 1,
        is_integrated: true,
        is_before_xe_hpc: true,
    },
];

impl Card {
    pub fn max_allocation(&self) -> usize {
        if self.is_before_xe_hpc { (4 << 30) - (8 << 10) } else { 16 << 30 }
    }

    /// Whether a kernel that uses surfaces would miss part of an allocation of this size.
    pub fn outgrows_surfaces(&self, size: usize) -> bool {
        self.is_before_xe_hpc && size > 4 << 30
    }
}

#[derive(Clone, Copy)]
pub struct Group {
    pub is_compute: bool,
    pub max_pattern: usize,
}

pub struct Model {
    /// `None` for another vendor's driver, which has all that its version of the spec has.
    pub release: Option<Release>,
    pub minor: u32,
    pub card: Card,
    pub groups: Vec<Group>,
}

pub fn get() -> &'static Model {
    static MODEL: LazyLock<Model> = LazyLock::new(|| {
        let text = |name, default: &str| settings::variable(name).unwrap_or(default.to_owned());
        let (version, card) = (text("URCHIN_SIM_ZE", "26.31"), text("URCHIN_SIM_ZE_CARD", "max"));
        let release = RELEASES.into_iter().find(|release| release.name == version);
        let minor = version.strip_prefix("1.").and_then(|minor| minor.parse().ok());
        let minor = minor.or(release.map(|release| release.minor));
        let group = |name: &str| match (name.trim(), name.trim().parse()) {
            ("compute", _) => Some(Group { is_compute: true, max_pattern: usize::MAX }),
            (_, Ok(max_pattern)) => Some(Group { is_compute: false, max_pattern }),
            _ => violation!(None, "there is no queue group {name:?}"),
        };
        let groups = text("URCHIN_SIM_ZE_GROUPS", "1,compute,16");
        Model {
            release,
            minor: minor.unwrap_or_else(|| violation!(0, "there is no version {version:?}")),
            card: (CARDS.into_iter().find(|known| known.name == card))
                .unwrap_or_else(|| violation!(CARDS[0], "there is no card {card:?}")),
            groups: groups.split(',').filter_map(group).collect(),
        }
    });
    &MODEL
}

pub fn has(Since(minor, build): Since) -> bool {
    get().release.map_or(get().minor >= minor, |release| release.build >= build)
}

pub const GLOBAL_OFFSET: &str = "ZE_experimental_global_offset";
pub const MODULE_PROGRAM: &str = "ZE_experimental_module_program";
pub const RELAXED_LIMITS: &str = "ZE_experimental_relaxed_allocation_limits";
pub const APPEND_LISTS: &str = "ZE_experimental_immediate_command_list_append";
pub const VERSION_STRING: &str = "ZE_intel_get_driver_version_string";
pub const USABLE_MEMORY: &str = "ZE_extension_device_usablemem_size_properties";
pub const MAPS_SYSTEM_MEMORY: &str = "ZE_extension_external_memmap_sysmem";

/// Of a release's extensions, those that are simulated.
pub fn extensions() -> impl Iterator<Item = &'static str> {
    let all = [
        (Since(0, 0), GLOBAL_OFFSET),
        (Since(0, 0), MODULE_PROGRAM),
        (Since(1, 0), RELAXED_LIMITS),
        (PCI_PROPERTIES, "ZE_extension_pci_properties"),
        (Since(5, 26032), "ZE_extension_device_ip_version"),
        (Since(u32::MAX, 30049), VERSION_STRING),
        (Since(9, 32224), APPEND_LISTS),
        (Since(3, 35096), "ZE_extension_eu_count"),
        (Since(15, 38308), USABLE_MEMORY),
        (Since(14, 36015), MAPS_SYSTEM_MEMORY),
    ];
    let is_listed = |(since, name): &(Since, &str)| has(*since) && !exports::is_hidden(name);
    all.into_iter().filter(is_listed).map(|(_, name)| name)
}

pub fn has_extension(name: &str) -> bool {
    extensions().any(|listed| listed == name)
}

pub fn require_extension(name: &str) -> Result {
    require!(has_extension(name), code::UNSUPPORTED_FEATURE, "the driver lacks {name}");
    Ok(())
}
