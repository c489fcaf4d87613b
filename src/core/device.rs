//! Devices and sub-devices.

use std::iter::successors;
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use urchin_abi::*;
use urchin_hal::backend::{self, DeviceValue, Imported, Partition, UsmKind};
use urchin_hal::limits::Processor;
use urchin_hal::{Error, Result, ensure};

use super::adapter::Platform;
use super::handle::{Header, handle};
use super::process;
use super::spirv_platform::onemkl::OpenClDevice;
use super::spirv_platform::{Offer, queries};

#[repr(C)]
pub struct Device {
    header: Header,
    pub platform: Arc<Platform>,
    pub backend: Arc<dyn backend::Device>,
    pub origin: Option<Origin>,
    pub stand_in: OnceLock<&'static OpenClDevice>,
    facts: OnceLock<Facts>,
    sub_devices: Mutex<Vec<Weak<Device>>>,
}
handle!(Device, ur_device_handle_t_, "device", UR_RESULT_ERROR_INVALID_DEVICE);

/// Where a sub-device comes from.
pub struct Origin {
    pub parent: Arc<Device>,
    /// Unknown for one that the application made.
    pub partition: Option<Partition>,
}

/// The answers that argument checks need, asked of the driver once.
pub struct Facts {
    pub processor: Processor,
    pub prefetch_blocks: bool,
    pub kind: ur_device_type_t,
    pub max_allocation: usize,
    pub max_item_sizes: [usize; 3],
    pub launch_properties: ur_kernel_launch_properties_flags_t,
    /// Whether it reaches shared memory that was allocated for another device.
    pub reaches_all_shared: bool,
    /// Whether it is a CPU whose kernels work on `malloc` memory.
    pub works_on_pageable: bool,
    has_usm: [bool; 3],
}

impl Facts {
    pub fn has(&self, kind: UsmKind) -> bool {
        self.has_usm[kind as usize]
    }
}

impl Device {
    pub fn new(
        platform: Arc<Platform>,
        backend: Arc<dyn backend::Device>,
        origin: Option<Origin>,
    ) -> Arc<Self> {
        let (stand_in, facts, sub_devices) = Default::default();
        let header = Header::new::<Self>();
        Arc::new(Self { header, platform, backend, origin, stand_in, facts, sub_devices })
    }

    #[inline]
    pub fn facts(&self) -> Result<&Facts> {
        self.facts.get().map_or_else(|| self.learn_facts(), Ok)
    }

    #[cold]
    fn learn_facts(&self) -> Result<&Facts> {
        let item_sizes = self.list(UR_DEVICE_INFO_MAX_WORK_ITEM_SIZES)?;
        let limits = self.backend.limits();
        let facts = Facts {
            processor: limits.processor,
            prefetch_blocks: limits.prefetch_blocks,
            kind: ur_device_type_t(self.number(UR_DEVICE_INFO_TYPE)? as u32),
            max_allocation: self.number(UR_DEVICE_INFO_MAX_MEM_ALLOC_SIZE)? as usize,
            max_item_sizes: [0, 1, 2].map(|axis| item_sizes.get(axis).map_or(1, |&n| n as usize)),
            launch_properties: self.number(UR_DEVICE_INFO_KERNEL_LAUNCH_CAPABILITIES)? as u32,
            reaches_all_shared: self.number(UR_DEVICE_INFO_USM_CROSS_SHARED_SUPPORT)? != 0,
            works_on_pageable: match limits.processor {
                Processor::Host => true,
                Processor::Cpu => self.number(UR_DEVICE_INFO_USM_SYSTEM_SHARED_SUPPORT)? != 0,
                Processor::Gpu => false,
            },
            has_usm: [
                self.number(UR_DEVICE_INFO_USM_HOST_SUPPORT)? != 0,
                self.number(UR_DEVICE_INFO_USM_DEVICE_SUPPORT)? != 0,
                self.number(UR_DEVICE_INFO_USM_SINGLE_SHARED_SUPPORT)? != 0,
            ],
        };
        Ok(self.facts.get_or_init(|| facts))
    }

    /// The backend's answer, as this device's platform gives it.
    pub fn query(&self, query: ur_device_info_t) -> Result<Option<DeviceValue>> {
        let native = self.backend.query(query)?;
        Ok(if self.platform.is_second {
            queries::of_second_platform(query, native)
        } else if self.backend.binary_targets().is_empty() {
            queries::of_translator(query, native)
        } else {
            native
        })
    }

    /// Whether Urchin's translator takes its SPIR-V, given a compiler.
    pub fn translates(&self) -> bool {
        self.platform.adapter.backend.spirv_platform != Offer::Never
    }

    /// The names of the binaries that it runs, best first.
    pub fn binary_targets(&self) -> Vec<&str> {
        if self.platform.is_second {
            return vec![UR_DEVICE_BINARY_TARGET_SPIRV64];
        }
        let mut targets = self.backend.binary_targets().to_vec();
        // libsycl would prefer a device for taking SPIR-V, and then give it none.
        if !process::has_sycl() && self.backend.check_translation().is_ok() {
            targets.push(UR_DEVICE_BINARY_TARGET_SPIRV64);
        }
        targets
    }

    pub fn number(&self, query: ur_device_info_t) -> Result<u64> {
        Ok(match self.query(query)? {
            Some(DeviceValue::Number(number)) => number,
            _ => 0,
        })
    }

    fn list(&self, query: ur_device_info_t) -> Result<Vec<u64>> {
        Ok(match self.query(query)? {
            Some(DeviceValue::List(list)) => list,
            _ => Vec::new(),
        })
    }

    /// The largest range of a launch, where the driver limits the number of groups.
    pub fn max_range(&self) -> Result<Option<[usize; 3]>> {
        let (groups, items) =
            (self.list(UR_DEVICE_INFO_MAX_WORK_GROUPS_3D)?, self.facts()?.max_item_sizes);
        Ok((groups.len() == 3)
            .then(|| [0, 1, 2].map(|axis| items[axis].saturating_mul(groups[axis] as usize))))
    }

    pub fn parent(&self) -> Option<&Arc<Self>> {
        self.origin.as_ref().map(|origin| &origin.parent)
    }

    /// This device, its parent, and so on up to a root device.
    pub fn lineage(&self) -> impl Iterator<Item = &Self> {
        successors(Some(self), |device| device.parent().map(Arc::as_ref))
    }

    /// Its place among a context's devices, or else that of its nearest ancestor there.
    #[inline]
    pub fn index_among(&self, devices: &[Arc<Self>]) -> Result<usize> {
        let place = |device: &Self| devices.iter().position(|own| std::ptr::eq(&**own, device));
        self.lineage().find_map(place).ok_or_else(|| {
            Error::new(UR_RESULT_ERROR_INVALID_DEVICE, "the device is not one of the context's")
        })
    }

    /// Sub-devices of one root reach each other's memory.
    #[inline]
    pub fn shares_memory_with(&self, other: &Self) -> bool {
        std::ptr::eq(self.root(), other.root())
    }

    #[inline]
    pub fn root(&self) -> &Self {
        self.lineage().last().unwrap_or(self)
    }

    /// A number that only the devices on the same card share, on either of a backend's platforms.
    pub fn hardware(&self) -> usize {
        Arc::as_ptr(&self.root().backend).addr()
    }

    pub fn partition(self: &Arc<Self>, partition: &Partition) -> Result<Vec<Arc<Self>>> {
        let kind = match partition {
            Partition::Equally(_) => UR_DEVICE_PARTITION_EQUALLY,
            Partition::ByCounts(_) => UR_DEVICE_PARTITION_BY_COUNTS,
            Partition::ByAffinityDomain(_) => UR_DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
        };
        ensure!(
            self.list(UR_DEVICE_INFO_SUPPORTED_PARTITIONS)?.contains(&kind.0.into()),
            UR_RESULT_ERROR_UNSUPPORTED_FEATURE,
            "this device cannot be partitioned as {partition:?}"
        );
        let parts = self.backend.partition(partition)?.into_iter();
        Ok(parts.map(|part| self.adopt(part, Some(partition.clone()))).collect())
    }

    fn adopt(
        self: &Arc<Self>,
        backend: Arc<dyn backend::Device>,
        partition: Option<Partition>,
    ) -> Arc<Self> {
        let origin = Origin { parent: Arc::clone(self), partition };
        let device = Self::new(Arc::clone(&self.platform), backend, Some(origin));
        let mut sub_devices = self.sub_devices.lock();
        sub_devices.retain(|known| known.strong_count() > 0);
        sub_devices.push(Arc::downgrade(&device));
        device
    }

    /// This device or the live sub-device of it that has this native handle.
    pub fn find_native(self: &Arc<Self>, native: ur_native_handle_t) -> Option<Arc<Self>> {
        if self.backend.native().is_ok_and(|own| own == native) {
            return Some(Arc::clone(self));
        }
        let sub_devices = self.sub_devices.lock().clone();
        sub_devices.iter().find_map(|device| device.upgrade()?.find_native(native))
    }

    /// Adopts a sub-device that the application created, if it is part of this device.
    ///
    /// # Safety
    /// The handle is a live device of this driver.
    pub unsafe fn import_sub_device(
        self: &Arc<Self>,
        native: Imported,
    ) -> Result<Option<Arc<Self>>> {
        // SAFETY: the caller's promise is the same.
        let backend = unsafe { self.backend.import_sub_device(native) }?;
        Ok(backend.map(|backend| self.adopt(backend, None)))
    }
}
