//! The CPU's answers to device queries.

use std::num::NonZero;
use std::thread::available_parallelism;

use urchin_abi::*;
use urchin_hal::Result;
use urchin_hal::backend::{Device, DeviceValue};
use urchin_hal::kernel_features;
use urchin_hal::limits::{Limits, Processor};
use urchin_hal::memory::MemoryKinds;
use urchin_jit::Runner;

use crate::kernel::{LOCAL_MEMORY, MAX_GROUP_SIZE};
use crate::runner::HostRunner;
use crate::{VERSION, machine, memory};

const USM_ACCESS: u32 = UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_ACCESS
    | UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_ATOMIC_ACCESS
    | UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_CONCURRENT_ACCESS
    | UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_ATOMIC_CONCURRENT_ACCESS;

pub struct HostDevice {
    name: String,
    vendor: String,
}

impl HostDevice {
    pub fn new() -> Self {
        Self {
            name: machine::processor_field("model name").unwrap_or_else(|| "Host CPU".into()),
            vendor: machine::processor_field("vendor_id").unwrap_or_else(|| "unknown".into()),
        }
    }

    fn text(&self, query: ur_device_info_t) -> Option<&str> {
        Some(match query {
            UR_DEVICE_INFO_NAME => &self.name,
            UR_DEVICE_INFO_VENDOR => &self.vendor,
            UR_DEVICE_INFO_PROFILE => "FULL_PROFILE",
            UR_DEVICE_INFO_EXTENSIONS => "cl_khr_fp16 cl_khr_fp64",
            UR_DEVICE_INFO_VERSION
            | UR_DEVICE_INFO_DRIVER_VERSION
            | UR_DEVICE_INFO_BACKEND_RUNTIME_VERSION => VERSION,
            _ => return None,
        })
    }

    /// The processor's maker, by its PCI number.
    fn vendor_id(&self) -> Option<u64> {
        match self.vendor.as_str() {
            "GenuineIntel" => Some(0x8086),
            "AuthenticAMD" => Some(0x1022),
            _ => None,
        }
    }

    fn number(&self, query: ur_device_info_t) -> Option<u64> {
        Some(match query {
            UR_DEVICE_INFO_TYPE => UR_DEVICE_TYPE_CPU.0.into(),
            UR_DEVICE_INFO_VENDOR_ID => self.vendor_id()?,
            UR_DEVICE_INFO_MAX_COMPUTE_UNITS | UR_DEVICE_INFO_NUM_COMPUTE_UNITS => {
                available_parallelism().map_or(1, NonZero::get) as u64
            }
            UR_DEVICE_INFO_MAX_CLOCK_FREQUENCY => machine::max_megahertz()?,
            UR_DEVICE_INFO_ADDRESS_BITS => usize::BITS.into(),
            UR_DEVICE_INFO_GLOBAL_MEM_SIZE | UR_DEVICE_INFO_MAX_MEM_ALLOC_SIZE => {
                machine::total_memory()?
            }
            UR_DEVICE_INFO_GLOBAL_MEM_FREE => machine::available_memory()?,
            UR_DEVICE_INFO_GLOBAL_MEM_CACHE_TYPE => {
                UR_DEVICE_MEM_CACHE_TYPE_READ_WRITE_CACHE.0.into()
            }
            UR_DEVICE_INFO_GLOBAL_MEM_CACHELINE_SIZE => machine::cache_line()?,
            UR_DEVICE_INFO_GLOBAL_MEM_CACHE_SIZE => machine::last_cache_size()?,
            UR_DEVICE_INFO_MEM_BASE_ADDR_ALIGN => memory::ALIGNMENT as u64 * 8,
            UR_DEVICE_INFO_USM_HOST_SUPPORT
            | UR_DEVICE_INFO_USM_DEVICE_SUPPORT
            | UR_DEVICE_INFO_USM_SINGLE_SHARED_SUPPORT
            | UR_DEVICE_INFO_USM_CROSS_SHARED_SUPPORT
            | UR_DEVICE_INFO_USM_SYSTEM_SHARED_SUPPORT => USM_ACCESS.into(),
            UR_DEVICE_INFO_ENDIAN_LITTLE => cfg!(target_endian = "little").into(),
            UR_DEVICE_INFO_AVAILABLE | UR_DEVICE_INFO_HOST_UNIFIED_MEMORY => true.into(),
            UR_DEVICE_INFO_PROFILING_TIMER_RESOLUTION => 1,
            UR_DEVICE_INFO_MAX_WORK_GROUP_SIZE => MAX_GROUP_SIZE as u64,
            UR_DEVICE_INFO_MAX_WORK_GROUPS => i64::MAX as u64,
            UR_DEVICE_INFO_MAX_NUM_SUB_GROUPS => {
                MAX_GROUP_SIZE as u64 / u64::from(HostRunner.wave_size())
            }
            UR_DEVICE_INFO_LOCAL_MEM_TYPE => UR_DEVICE_LOCAL_MEM_TYPE_GLOBAL.0.into(),
            UR_DEVICE_INFO_LOCAL_MEM_SIZE => LOCAL_MEMORY as u64,
            UR_DEVICE_INFO_MAX_PARAMETER_SIZE | UR_DEVICE_INFO_MAX_CONSTANT_BUFFER_SIZE => 64 << 10,
            UR_DEVICE_INFO_KERNEL_LAUNCH_CAPABILITIES => {
                UR_KERNEL_LAUNCH_PROPERTIES_FLAG_WORK_GROUP_MEMORY.into()
            }
            UR_DEVICE_INFO_COMPILER_AVAILABLE | UR_DEVICE_INFO_LINKER_AVAILABLE => {
                self.check_translation().is_ok().into()
            }
            _ => kernel_features::answer(query)?.into(),
        })
    }
}

impl Device for HostDevice {
    fn query(&self, query: ur_device_info_t) -> Result<Option<DeviceValue>> {
        Ok(match query {
            UR_DEVICE_INFO_MAX_WORK_ITEM_SIZES => {
                Some(DeviceValue::List(vec![MAX_GROUP_SIZE as u64; 3]))
            }
            UR_DEVICE_INFO_MAX_WORK_GROUPS_3D => Some(DeviceValue::List(vec![i32::MAX as u64; 3])),
            UR_DEVICE_INFO_SUB_GROUP_SIZES_INTEL => {
                Some(DeviceValue::List(vec![HostRunner.wave_size().into()]))
            }
            _ => match self.text(query) {
                Some(text) => Some(DeviceValue::Text(text.into())),
                None => self.number(query).map(DeviceValue::Number),
            },
        })
    }

    fn limits(&self) -> Limits {
        Limits {
            processor: Processor::Host,
            fill: None,
            max_copy_size: usize::MAX,
            copy_2d: None,
            kernel_reach: MemoryKinds::NONE,
            host_copies_block: true,
            kernels_write_pageable: true,
            shared_is_host_side: false,
            prefetch_blocks: false,
            has_host_memory: true,
            has_quick_uploads: false,
        }
    }

    fn binary_targets(&self) -> &[&str] {
        &[]
    }

    fn check_translation(&self) -> Result<()> {
        HostRunner.compiler().map(drop)
    }
}
