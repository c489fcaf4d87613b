//! Devices and sub-devices.

use std::cmp::Reverse;
use std::ffi::c_void;
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use urchin_abi::*;
use urchin_hal::backend::{self, DeviceValue, Imported, Partition, PeerSupport, Work, downcast};
use urchin_hal::limits::{Copy2DLimits, FillLimits, Limits, Processor};
use urchin_hal::memory::{MemoryKind, MemoryKinds};
use urchin_hal::{Error, Result, bail, clock, ensure};

use crate::error::{call, get, list};
use crate::features::{self, Feature};
use crate::platform::Driver;
use crate::sys::*;
use crate::timer::Timer;
use crate::{free_memory, oversized, queries};

const INTEL: u32 = 0x8086;
/// Intel's driver gives its version as this plus its build.
const INTEL_VERSION_BASE: u32 = 0x0103_0000;
/// Intel's drivers have had 32-bit offsets inside their fills and copies.
const MAX_COMMAND_SIZE: usize = 1 << 31;
/// The shortest time between two checks for a hang, in nanoseconds. A check makes a system call for
/// each engine.
const HANG_CHECK_PERIOD: u64 = 50_000_000;

const ALL_BUT_PAGEABLE: MemoryKinds =
    MemoryKinds::of(&[MemoryKind::Device, MemoryKind::Peer, MemoryKind::Shared, MemoryKind::Host]);

/// The domains that name a device's tiles.
pub const TILES: ur_device_affinity_domain_flags_t =
    UR_DEVICE_AFFINITY_DOMAIN_FLAG_NUMA | UR_DEVICE_AFFINITY_DOMAIN_FLAG_NEXT_PARTITIONABLE;

#[derive(Clone)]
pub struct Device(Arc<Facts>);

/// Cached answers to the device queries that Urchin needs often.
pub struct Facts {
    pub driver: &'static Driver,
    pub raw: Handle,
    /// The device that this one is a part of, or itself.
    pub root: Handle,
    pub properties: ze_device_properties_t,
    pub compute: ze_device_compute_properties_t,
    pub modules: ze_device_module_properties_t,
    pub access: ze_device_memory_access_properties_t,
    groups: Vec<QueueGroup>,
    /// The queue group that runs streams and graphs.
    pub group: QueueGroup,
    /// Where they send the fills and copies that their own engine does badly.
    pub copy_group: Option<QueueGroup>,
    pub timer: Timer,
    pub memory_modules: OnceLock<free_memory::Modules>,
    last_hang_check: AtomicU64,
}

// SAFETY: the only pointers are the `pNext` fields, which are null.
unsafe impl Send for Facts {}
// SAFETY: as for `Send`.
unsafe impl Sync for Facts {}

/// Engines of one kind.
#[derive(Clone, Copy)]
pub struct QueueGroup {
    pub ordinal: u32,
    flags: u32,
    can_fill: bool,
}

impl QueueGroup {
    pub fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    /// Ranks the groups. A stream is a single command list, so its group must accept every kind of
    /// command.
    fn merit(&self) -> impl Ord + use<> {
        (
            self.has(ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE),
            self.can_fill,
            self.has(ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS),
            Reverse(self.ordinal),
        )
    }
}

impl Deref for Device {
    type Target = Facts;

    fn deref(&self) -> &Facts {
        &self.0
    }
}

impl Device {
    pub fn new(driver: &'static Driver, raw: Handle, root: Option<Handle>) -> Result<Self> {
        let api = driver.api;
        // SAFETY: the driver gave the handle, and each output has its type and room.
        let (properties, compute, modules, access, groups) = unsafe {
            (
                get!(api, zeDeviceGetProperties(raw))?,
                get!(api, zeDeviceGetComputeProperties(raw))?,
                get!(api, zeDeviceGetModuleProperties(raw))?,
                get!(api, zeDeviceGetMemoryAccessProperties(raw))?,
                list!(api, zeDeviceGetCommandQueueGroupProperties(raw), Default::default())?,
            )
        };
        let groups: Vec<_> = (0..)
            .zip(groups)
            .map(|(ordinal, group)| QueueGroup {
                ordinal,
                flags: group.flags,
                can_fill: group.maxMemoryFillPatternSize > 0,
            })
            .filter(|group| group.has(ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY))
            .collect();
        let code = UR_RESULT_ERROR_DEVICE_NOT_AVAILABLE;
        ensure!(properties.r#type == ZE_DEVICE_TYPE_GPU, code, "it is no GPU");
        let Some(&group) = groups.iter().max_by_key(|group| group.merit()) else {
            bail!(code, "none of its queue groups can copy");
        };
        let computes = |group: &QueueGroup| group.has(ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE);
        // Among equal groups, the first is the main copy engine. The others serve links between
        // devices.
        let copy_group = (groups.iter().copied().filter(|other| !computes(other)))
            .max_by_key(QueueGroup::merit)
            .filter(|_| computes(&group));
        Ok(Self(Arc::new(Facts {
            driver,
            raw,
            root: root.unwrap_or(raw),
            timer: Timer::new(api, raw, &properties),
            properties,
            compute,
            modules,
            access,
            groups,
            group,
            copy_group,
            memory_modules: OnceLock::new(),
            last_hang_check: AtomicU64::new(0),
        })))
    }

    pub fn erased(&self) -> Arc<dyn backend::Device> {
        Arc::new(self.clone())
    }

    pub fn is_intel(&self) -> bool {
        self.properties.vendorId == INTEL
    }

    pub fn vendor(&self) -> String {
        match self.properties.vendorId {
            INTEL => "Intel(R) Corporation".to_owned(),
            other => format!("PCI vendor {other:#06x}"),
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        match self.is_intel() {
            true => self.driver.version >= INTEL_VERSION_BASE + feature.intel_build,
            false => self.driver.api_version >= version(1, feature.api),
        }
    }

    /// An optional function of the loader's, if the device's driver has it too.
    pub fn with<F>(&self, feature: Feature, function: Option<F>) -> Option<F> {
        function.filter(|_| self.has(feature))
    }

    pub fn is_discrete(&self) -> bool {
        self.properties.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED == 0
    }

    /// Whether the limit on an allocation may be due to 32-bit surfaces: see [`oversized`].
    pub fn has_surfaces(&self) -> bool {
        self.is_intel() && self.properties.maxMemAllocSize <= oversized::SURFACE_SIZE as u64
    }

    /// Whether an allocation may be larger than `maxMemAllocSize`.
    pub fn has_relaxed_limits(&self) -> bool {
        self.driver.has(ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME)
            && (!self.has_surfaces() || self.copy_group.is_some_and(|group| group.can_fill))
    }

    /// Whether its kernels have to be built for [`oversized`] allocations.
    pub fn meets_oversized_memory(&self) -> bool {
        self.has_surfaces() && self.has_relaxed_limits()
    }

    /// Whether its compute engine would get this work wrong.
    #[inline]
    pub fn needs_copy_engine(&self, work: &Work<'_>) -> bool {
        self.has_surfaces() && oversized::is_touched_by(work)
    }

    /// Fills in an extension's struct of properties. `false` if the driver lacks the extension.
    ///
    /// # Safety
    /// `next` is that extension's struct, with its `stype` set.
    pub unsafe fn extended_properties(&self, extension: &str, next: *mut c_void) -> Result<bool> {
        if !self.driver.has(extension) {
            return Ok(false);
        }
        let mut properties = ze_device_properties_t { pNext: next, ..Default::default() };
        // SAFETY: the device is live, and the caller vouches for the chain.
        unsafe { call!(self.driver.api, zeDeviceGetProperties(self.raw, &raw mut properties)) }?;
        Ok(true)
    }

    pub fn runs_kernels(&self) -> bool {
        self.group.has(ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE)
            && self.modules.spirvVersionSupported >= version(1, 1)
    }

    /// Whether another group takes all the work that plans for this device contain.
    pub fn can_use_group(&self, ordinal: u32) -> bool {
        self.groups.iter().any(|group| {
            group.ordinal == ordinal
                && group.has(ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) >= self.runs_kernels()
                && group.can_fill >= self.group.can_fill
        })
    }

    /// The cores that work-groups are spread over.
    pub fn sub_slices(&self) -> u32 {
        self.properties.numSlices * self.properties.numSubslicesPerSlice
    }

    pub fn sub_devices(&self) -> Result<Vec<Handle>> {
        // SAFETY: the handle is live, and there is room for the devices counted.
        unsafe { list!(self.driver.api, zeDeviceGetSubDevices(self.raw), 0) }
    }

    pub fn support_for(&self, peer: &Self) -> Result<PeerSupport> {
        let api = self.driver.api;
        // Until mid 2025 Intel's properties told what the model can do, not what the bus allows.
        // SAFETY: both handles are live, and each output has its type.
        let (found, is_connected) = unsafe {
            (
                get!(api, zeDeviceGetP2PProperties(self.raw, peer.raw))?,
                get!(api, zeDeviceCanAccessPeer(self.raw, peer.raw))? != 0,
            )
        };
        let has = |flag| is_connected && found.flags & flag != 0;
        Ok(PeerSupport {
            access: has(ZE_DEVICE_P2P_PROPERTY_FLAG_ACCESS),
            atomics: has(ZE_DEVICE_P2P_PROPERTY_FLAG_ATOMICS),
        })
    }

    /// A device whose driver cannot tell counts as well.
    pub fn status(&self) -> Result<()> {
        if !self.has(features::DEVICE_STATUS) {
            return Ok(());
        }
        // SAFETY: the handle is live.
        unsafe { call!(self.driver.api, zeDeviceGetStatus(self.raw)) }
    }

    /// For loops that poll. Intel's driver looks for a hang only during a long wait, so the event
    /// of a kernel that has faulted just stays unsignalled.
    pub fn check_for_hang(&self) -> Result<()> {
        let now = clock::now();
        if now.saturating_sub(self.last_hang_check.load(Relaxed)) >= HANG_CHECK_PERIOD {
            self.status()?;
            self.last_hang_check.store(now, Relaxed);
        }
        Ok(())
    }

    fn reach(&self) -> MemoryKinds {
        let kinds = [
            (MemoryKind::Device, self.access.deviceAllocCapabilities),
            (MemoryKind::Shared, self.access.sharedSingleDeviceAllocCapabilities),
            (MemoryKind::Host, self.access.hostAllocCapabilities),
        ];
        let reached = kinds.into_iter().filter(|(_, can)| can & ZE_MEMORY_ACCESS_CAP_FLAG_RW != 0);
        MemoryKinds::of(&reached.map(|(kind, _)| kind).collect::<Vec<_>>())
    }
}

impl backend::Device for Device {
    fn query(&self, query: ur_device_info_t) -> Result<Option<DeviceValue>> {
        queries::answer(self, query)
    }

    fn limits(&self) -> Limits {
        let (reach, field) = (self.reach(), u32::MAX as usize);
        let is_compute = self.group.has(ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE);
        Limits {
            processor: Processor::Gpu,
            // For a longer pattern Intel's driver picks a group size that divides the count, which
            // may be 1, and until 25.27 keeps an allocation for as long as the list lasts.
            fill: self.group.can_fill.then_some(FillLimits {
                max_pattern: 1,
                max_size: MAX_COMMAND_SIZE,
                reach,
            }),
            max_copy_size: MAX_COMMAND_SIZE,
            copy_2d: Some(Copy2DLimits {
                max_pitch: field,
                max_width: field,
                max_height: field,
                max_span: field,
                // On a compute group, the driver's 2D copy is a kernel that moves single bytes, so
                // no pitch is fast.
                fast_pitch_multiple: if is_compute { usize::MAX } else { 1 },
                splits_slow_rows: false,
                reach: match self.has(features::PAGEABLE_2D_COPIES) {
                    true => MemoryKinds::ALL,
                    false => ALL_BUT_PAGEABLE,
                },
            }),
            kernel_reach: if self.runs_kernels() { reach } else { MemoryKinds::NONE },
            host_copies_block: true,
            kernels_write_pageable: self.access.sharedSystemAllocCapabilities != 0,
            shared_is_host_side: false,
            prefetch_blocks: false,
            has_host_memory: reach.contains(MemoryKind::Host),
            has_quick_uploads: false,
        }
    }

    fn binary_targets(&self) -> &[&str] {
        match (self.runs_kernels(), self.is_intel()) {
            (false, _) => &[],
            (_, true) => &[UR_DEVICE_BINARY_TARGET_SPIRV64_GEN, UR_DEVICE_BINARY_TARGET_SPIRV64],
            (_, false) => &[UR_DEVICE_BINARY_TARGET_SPIRV64],
        }
    }

    fn partition(&self, partition: &Partition) -> Result<Vec<Arc<dyn backend::Device>>> {
        if !matches!(*partition, Partition::ByAffinityDomain(domain) if domain & TILES != 0) {
            return Err(Error::unsupported("any partition but that into NUMA domains"));
        }
        let part = |raw| Ok(Self::new(self.driver, raw, Some(self.root))?.erased());
        self.sub_devices()?.into_iter().map(part).collect()
    }

    fn peer_support(&self, peer: &dyn backend::Device) -> Result<PeerSupport> {
        self.support_for(downcast(peer)?)
    }

    /// Level Zero cannot turn peer access on or off: a context maps its memory for every device
    /// that can reach it.
    fn set_peer_access(&self, peer: &dyn backend::Device, _enabled: bool) -> Result<()> {
        let code = UR_RESULT_ERROR_INVALID_OPERATION;
        ensure!(self.peer_support(peer)?.access, code, "the device cannot reach that peer");
        Ok(())
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        Ok(self.raw)
    }

    unsafe fn import_sub_device(
        &self,
        device: Imported,
    ) -> Result<Option<Arc<dyn backend::Device>>> {
        for raw in self.sub_devices()? {
            let part = Self::new(self.driver, raw, Some(self.root))?;
            if raw == device.handle {
                return Ok(Some(part.erased()));
            }
            // SAFETY: the caller's promise is the same.
            if let Some(found) = unsafe { part.import_sub_device(device) }? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}
