//! Devices and sub-devices.

use std::cmp::Reverse;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use urchin_abi::*;
use urchin_hal::backend::{self, DeviceValue, Imported, Partition, PeerSupport, downcast};
use urchin_hal::limits::{Copy2DLimits, FillLimits, Limits, Processor};
use urchin_hal::memory::{MemoryKind, MemoryKinds};
use urchin_hal::{Error, Result, bail, clock, ensure};

use crate::error::{call, get, list};
use crate::platform::Driver;
use crate::sys::*;
use crate::timer::Timer;
use crate::{patterns, queries};

const INTEL: u32 = 0x8086;
/// Intel's driver 1.6.32149, the first whose in-order lists upstream's adapter trusts. The driver
/// counts its builds from 0x01030000.
const FIRST_INTEL_IN_ORDER: u32 = 0x0103_0000 + 32149;
/// Intel's drivers have had 32-bit offsets inside their fills and copies.
const MAX_COMMAND_SIZE: usize = 1 << 31;
/// The least nanoseconds between two checks for a hang. Each is a system call for every engine.
const HANG_CHECK_PERIOD: u64 = 50_000_000;

/// The domains that name a device's tiles.
pub const TILES: ur_device_affinity_domain_flags_t =
    UR_DEVICE_AFFINITY_DOMAIN_FLAG_NUMA | UR_DEVICE_AFFINITY_DOMAIN_FLAG_NEXT_PARTITIONABLE;

#[derive(Clone)]
pub struct Device(Arc<Facts>);

/// What is asked of a device too often to ask the driver each time.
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
    /// Where streams and graphs run.
    pub group: QueueGroup,
    /// Where they send large copies across the bus, which leaves their own engine to kernels.
    pub copy_group: Option<QueueGroup>,
    pub timer: Timer,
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
    max_pattern: usize,
}

impl QueueGroup {
    pub fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    /// A stream is one list, so its group has to take every kind of work.
    fn merit(&self) -> impl Ord + use<> {
        (
            self.has(ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE),
            self.max_pattern.min(patterns::MAX_SIZE),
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
                max_pattern: group.maxMemoryFillPatternSize,
            })
            .filter(|group| group.has(ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY))
            .collect();
        let code = UR_RESULT_ERROR_DEVICE_NOT_AVAILABLE;
        ensure!(properties.r#type == ZE_DEVICE_TYPE_GPU, code, "it is no GPU");
        let Some(&group) = groups.iter().max_by_key(|group| group.merit()) else {
            bail!(code, "none of its queue groups can copy");
        };
        let computes = |group: &QueueGroup| group.has(ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE);
        let is_discrete = properties.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED == 0;
        // Of equals the first is the main copy engine, and the others serve links between devices.
        let copy_group = (groups.iter().copied().filter(|other| !computes(other)))
            .max_by_key(QueueGroup::merit)
            .filter(|_| is_discrete && computes(&group));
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

    /// Whether the driver can be trusted to keep a list in order.
    pub fn orders_lists(&self) -> bool {
        self.driver.api_version >= version(1, 7)
            && (!self.is_intel() || self.driver.version >= FIRST_INTEL_IN_ORDER)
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
                && group.max_pattern >= self.max_pattern()
        })
    }

    fn max_pattern(&self) -> usize {
        self.group.max_pattern.min(patterns::MAX_SIZE)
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

    pub fn status(&self) -> Result<()> {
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
            fill: (self.max_pattern() > 0).then_some(FillLimits {
                max_pattern: self.max_pattern(),
                max_size: MAX_COMMAND_SIZE,
                reach,
            }),
            max_copy_size: MAX_COMMAND_SIZE,
            copy_2d: Some(Copy2DLimits {
                max_pitch: field,
                max_width: field,
                max_height: field,
                max_span: field,
                // On a compute group it is a kernel that moves single bytes: fast at no pitch.
                fast_pitch_multiple: if is_compute { usize::MAX } else { 1 },
                splits_slow_rows: false,
                reach: MemoryKinds::ALL,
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

    /// Level Zero has no switch: a context maps its memory for every device that can reach it.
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
