//! Devices and sub-devices.

use std::ops::Deref;
use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::backend::{self, DeviceValue, Imported, Partition, UsmKind};
use urchin_hal::limits::{FillLimits, Limits, Processor};
use urchin_hal::memory::{MemoryKind, MemoryKinds};
use urchin_hal::{Result, ensure};

use crate::error::call;
use crate::info::enumerate;
use crate::object::{Counted, Object};
use crate::platform::Driver;
use crate::queries;
use crate::sys::*;

const USM_EXTENSION: &str = "cl_intel_unified_shared_memory";
/// The first version with SPIR-V, sub-group queries and device timers in its core.
const OLDEST_VERSION: (u32, u32) = (2, 1);
const INTEL_VENDOR_ID: u32 = 0x8086;
/// The kernels behind the fills and copies of Intel's GPU driver have had 32-bit indices.
const MAX_GPU_COMMAND_SIZE: usize = 1 << 31;

#[derive(Clone)]
pub struct Device(Arc<Facts>);

/// Cached answers to the device queries that Urchin needs often.
pub struct Facts {
    pub driver: &'static Driver,
    pub object: Object<cl_device_id>,
    /// The device that this one was partitioned from at any depth, or itself.
    pub root: cl_device_id,
    pub version: (u32, u32),
    pub compute_units: u32,
    pub local_memory: usize,
    pub max_group: [usize; 3],
    /// The size of the largest built-in type. It limits a fill's pattern, and every allocation is
    /// aligned to it.
    pub largest_type: usize,
    pub is_intel: bool,
    types: u64,
    extensions: String,
    has_compiler: bool,
    takes_spirv: bool,
    reach: MemoryKinds,
}

impl Deref for Device {
    type Target = Facts;

    fn deref(&self) -> &Facts {
        &self.0
    }
}

/// The numbers in "OpenCL 3.0 and what the vendor adds".
fn parse_version(text: &str) -> Option<(u32, u32)> {
    let (major, minor) = text.strip_prefix("OpenCL ")?.split(' ').next()?.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

fn version(device: &Object<cl_device_id>) -> Result<(u32, u32)> {
    Ok(parse_version(&device.info(CL_DEVICE_VERSION).text()?).unwrap_or_default())
}

fn root(device: &Object<cl_device_id>) -> Result<cl_device_id> {
    match device.info(CL_DEVICE_PARENT_DEVICE).value()? {
        cl_device_id(0) => Ok(device.raw()),
        // SAFETY: a device keeps its parent alive.
        parent => root(&unsafe { Object::retain(device.api, parent) }?),
    }
}

fn lists(extensions: &str, name: &str) -> bool {
    extensions.split_whitespace().any(|listed| listed == name)
}

fn reach(device: &Object<cl_device_id>) -> Result<MemoryKinds> {
    let mut kinds = Vec::new();
    for (kind, name) in [
        (MemoryKind::Device, CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL),
        (MemoryKind::Shared, CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL),
        (MemoryKind::Host, CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL),
        (MemoryKind::Pageable, CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL),
    ] {
        if device.info(name).value::<u64>()? & CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL != 0 {
            kinds.push(kind);
        }
    }
    Ok(MemoryKinds::of(&kinds))
}

impl Device {
    /// Why Urchin cannot use a device, if it cannot.
    pub fn shortcoming(device: &Object<cl_device_id>) -> Result<Option<String>> {
        let problem = if !lists(&device.info(CL_DEVICE_EXTENSIONS).text()?, USM_EXTENSION) {
            format!("it lacks {USM_EXTENSION}")
        } else if version(device)? < OLDEST_VERSION {
            format!("it is older than OpenCL {}.{}", OLDEST_VERSION.0, OLDEST_VERSION.1)
        } else if !reach(device)?.contains(MemoryKind::Device) {
            "it has no device USM".to_owned()
        } else {
            return Ok(None);
        };
        let name = device.info(CL_DEVICE_NAME).text()?;
        Ok(Some(format!("device \"{name}\" is left out: {problem}")))
    }

    pub fn new(driver: &'static Driver, object: Object<cl_device_id>) -> Result<Self> {
        let sizes = object.info(CL_DEVICE_MAX_WORK_ITEM_SIZES).list::<usize>()?;
        let full_profile = object.info(CL_DEVICE_PROFILE).text()? == "FULL_PROFILE";
        let version = version(&object)?;
        let compute_units = object.info(CL_DEVICE_MAX_COMPUTE_UNITS).value()?;
        let local_memory = object.info(CL_DEVICE_LOCAL_MEM_SIZE).value()?;
        let vendor: u32 = object.info(CL_DEVICE_VENDOR_ID).value()?;
        let types = object.info(CL_DEVICE_TYPE).value()?;
        let extensions = object.info(CL_DEVICE_EXTENSIONS).text()?;
        let has_compiler = object.info(CL_DEVICE_COMPILER_AVAILABLE).value::<u32>()? != 0;
        let takes_spirv = object.info(CL_DEVICE_IL_VERSION).text()?.contains("SPIR-V");
        Ok(Self(Arc::new(Facts {
            driver,
            root: root(&object)?,
            version,
            compute_units,
            local_memory,
            max_group: std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1)),
            largest_type: if full_profile {
                size_of::<[u64; 16]>()
            } else {
                size_of::<[u32; 16]>()
            },
            is_intel: vendor == INTEL_VENDOR_ID,
            types,
            extensions,
            has_compiler,
            takes_spirv,
            reach: reach(&object)?,
            object,
        })))
    }

    pub fn raw(&self) -> cl_device_id {
        self.object.raw()
    }

    pub fn has(&self, extension: &str) -> bool {
        lists(&self.extensions, extension)
    }

    pub fn is(&self, device_type: u64) -> bool {
        self.types & device_type != 0
    }

    pub fn is_intel_gpu(&self) -> bool {
        self.is_intel && self.is(CL_DEVICE_TYPE_GPU)
    }

    pub fn processor(&self) -> Processor {
        if self.is(CL_DEVICE_TYPE_CPU) { Processor::Cpu } else { Processor::Gpu }
    }

    pub fn has_usm(&self, kind: UsmKind) -> bool {
        self.reach.contains(match kind {
            UsmKind::Host => MemoryKind::Host,
            UsmKind::Device => MemoryKind::Device,
            UsmKind::Shared => MemoryKind::Shared,
        })
    }

    pub fn require_spirv(&self) -> Result<()> {
        let code = UR_RESULT_ERROR_COMPILER_NOT_AVAILABLE;
        ensure!(self.takes_spirv, code, "this OpenCL device does not take SPIR-V");
        Ok(())
    }

    pub fn takes_spec_constants(&self) -> bool {
        self.takes_spirv
            && self.version >= (2, 2)
            && self.driver.api.clSetProgramSpecializationConstant.is_some()
    }

    /// Whether `other` is this device, or was partitioned from it at any depth.
    ///
    /// # Safety
    /// `other` is live.
    pub unsafe fn contains(&self, mut other: cl_device_id) -> Result<bool> {
        while other != self.raw() && other.0 != 0 {
            // SAFETY: the caller vouches for the first device, and each keeps its parent alive.
            other = unsafe { other.info(self.driver.api, CL_DEVICE_PARENT_DEVICE) }.value()?;
        }
        Ok(other.0 != 0)
    }
}

fn partition_properties(partition: &Partition) -> Vec<isize> {
    let mut properties = match partition {
        Partition::Equally(units) => vec![CL_DEVICE_PARTITION_EQUALLY, *units as isize],
        Partition::ByCounts(counts) => {
            let counts = counts.iter().map(|&count| count as isize);
            let end = CL_DEVICE_PARTITION_BY_COUNTS_LIST_END;
            [CL_DEVICE_PARTITION_BY_COUNTS].into_iter().chain(counts).chain([end]).collect()
        }
        // UR numbers the domains as OpenCL does.
        Partition::ByAffinityDomain(domain) => {
            vec![CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, *domain as isize]
        }
    };
    properties.push(0);
    properties
}

impl backend::Device for Device {
    fn query(&self, query: ur_device_info_t) -> Result<Option<DeviceValue>> {
        queries::answer(self, query)
    }

    fn limits(&self) -> Limits {
        // The extension defines a fill for USM alone, and PoCL's crashes on other memory.
        let usm = [MemoryKind::Device, MemoryKind::Shared, MemoryKind::Host];
        let usm: Vec<_> = usm.into_iter().filter(|&kind| self.reach.contains(kind)).collect();
        let is_gpu = self.processor() == Processor::Gpu;
        let max_size = if is_gpu { MAX_GPU_COMMAND_SIZE } else { usize::MAX };
        Limits {
            processor: self.processor(),
            fill: Some(FillLimits {
                max_pattern: self.largest_type,
                max_size,
                reach: MemoryKinds::of(&usm),
            }),
            max_copy_size: max_size,
            copy_2d: None,
            kernel_reach: if self.has_compiler { self.reach } else { MemoryKinds::NONE },
            // Intel's GPU driver stages pageable memory inside the call, and waits for a download.
            host_copies_block: is_gpu,
            kernels_write_pageable: self.reach.contains(MemoryKind::Pageable),
            shared_is_host_side: false,
            prefetch_blocks: false,
            has_host_memory: self.has_usm(UsmKind::Host),
            has_quick_uploads: false,
        }
    }

    fn binary_targets(&self) -> &[&str] {
        const SPIRV: &str = UR_DEVICE_BINARY_TARGET_SPIRV64;
        // Only Intel's drivers load what Intel's compiler builds ahead of time.
        match (self.takes_spirv, self.is_intel) {
            (false, _) => &[],
            (_, true) if self.is(CL_DEVICE_TYPE_CPU) => {
                &[UR_DEVICE_BINARY_TARGET_SPIRV64_X86_64, SPIRV]
            }
            (_, true) if self.is(CL_DEVICE_TYPE_GPU) => {
                &[UR_DEVICE_BINARY_TARGET_SPIRV64_GEN, SPIRV]
            }
            _ => &[SPIRV],
        }
    }

    fn partition(&self, partition: &Partition) -> Result<Vec<Arc<dyn backend::Device>>> {
        let (api, properties) = (self.driver.api, partition_properties(partition));
        // SAFETY: the properties end in 0, and the array has the capacity named.
        let parts = enumerate(|room, list, count| unsafe {
            call!(api, clCreateSubDevices(self.raw(), properties.as_ptr(), room, list, count))
        })?;
        // SAFETY: each comes with one reference, and all are adopted before anything can fail.
        let parts: Vec<_> =
            parts.into_iter().map(|raw| unsafe { Object::adopt(api, raw) }).collect();
        parts.into_iter().map(|part| Ok(Arc::new(Self::new(self.driver, part)?) as _)).collect()
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        Ok(self.object.native())
    }

    unsafe fn import_sub_device(
        &self,
        device: Imported,
    ) -> Result<Option<Arc<dyn backend::Device>>> {
        let raw = cl_device_id(device.handle);
        // SAFETY: the caller vouches for the handle.
        unsafe {
            if raw == self.raw() || !self.contains(raw)? {
                return Ok(None);
            }
            let part = Object::import(self.driver.api, device, |part| Self::new(self.driver, part));
            Ok(Some(Arc::new(part?)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_read_with_or_without_the_vendors_text() {
        assert_eq!(parse_version("OpenCL 3.1 (Build 0)"), Some((3, 1)));
        assert_eq!(parse_version("OpenCL 1.2"), Some((1, 2)));
        assert_eq!(parse_version("OpenCL C 1.2"), None);
    }

    #[test]
    fn an_extension_is_not_found_inside_a_longer_name() {
        assert!(!lists("cl_khr_fp64  cl_intel_unified_shared_memory_preview", USM_EXTENSION));
        assert!(lists("cl_khr_fp64  cl_intel_unified_shared_memory ", USM_EXTENSION));
    }

    #[test]
    fn fuzz_what_the_vendor_adds_changes_no_version() {
        assert_eq!(parse_version("OpenCL 3.0 PoCL"), Some((3, 0)));
        urchin_testkit::fuzz_text(&["OpenCL 3.0 (Build 0)", "OpenCL 1.2 "], |text| {
            assert!(
                parse_version(text)
                    .is_none_or(|found| parse_version(&format!("{text} 9.9")) == Some(found))
            );
        });
    }
}
