//! Where the second platform and its devices answer otherwise than the native ones.

use urchin_abi::*;
use urchin_hal::backend::DeviceValue::{self, List, Number, Text};
use urchin_hal::backend::PlatformInfo;

/// libsycl reads a platform's and a device's version as OpenCL's, whose SPIR-V rules apply here.
const OPENCL_VERSION: &str = "3.0";
const INTEL: u64 = 0x8086;
/// Those with `devicelib` keep libsycl from linking its own versions in.
const EXTENSIONS: &str = "cl_khr_fp16 cl_khr_fp64 cl_khr_il_program cl_khr_int64_base_atomics \
    cl_khr_int64_extended_atomics cl_khr_subgroups cl_intel_required_subgroup_size \
    cl_intel_devicelib_assert";

fn version() -> String {
    format!("OpenCL {OPENCL_VERSION} Urchin {}", env!("CARGO_PKG_VERSION"))
}

/// 2025.3 hides an OpenCL platform whose name holds "NVIDIA CUDA".
pub fn platform_info(backend: &str) -> PlatformInfo {
    PlatformInfo {
        name: format!("Urchin SPIR-V on {backend}"),
        vendor: "Urchin".into(),
        version: version(),
        extensions: String::new(),
    }
}

pub fn of_second_platform(
    query: ur_device_info_t,
    native: Option<DeviceValue>,
) -> Option<DeviceValue> {
    Some(match (query, native) {
        (UR_DEVICE_INFO_VERSION, _) => Text(version()),
        (UR_DEVICE_INFO_BACKEND_RUNTIME_VERSION, _) => Text(OPENCL_VERSION.into()),
        (UR_DEVICE_INFO_EXTENSIONS, _) => Text(EXTENSIONS.into()),
        // Libraries take an OpenCL device of Intel's for one with Intel's driver.
        (UR_DEVICE_INFO_VENDOR_ID, Some(Number(INTEL))) => Number(0),
        // A range that does not fit the driver's grid is folded into it.
        (UR_DEVICE_INFO_MAX_WORK_GROUPS_3D, _) => List(vec![i32::MAX as u64; 3]),
        (UR_DEVICE_INFO_KERNEL_LAUNCH_CAPABILITIES, _) => {
            Number(UR_KERNEL_LAUNCH_PROPERTIES_FLAG_WORK_GROUP_MEMORY.into())
        }
        // SPIR-V has no instruction for these.
        (UR_DEVICE_INFO_ASYNC_BARRIER, _) => Number(0),
        (_, native) => return of_translator(query, native),
    })
}

/// For a device all of whose programs are translated.
pub fn of_translator(query: ur_device_info_t, native: Option<DeviceValue>) -> Option<DeviceValue> {
    Some(match (query, native) {
        (UR_DEVICE_INFO_IL_VERSION, _) => {
            Text(Vec::from_iter((0..=6).map(|minor| format!("SPIR-V_1.{minor}"))).join(" "))
        }
        (UR_DEVICE_INFO_PROGRAM_SET_SPECIALIZATION_CONSTANTS, _) => Number(1),
        // The smaller ones are parts of a warp.
        (UR_DEVICE_INFO_SUB_GROUP_SIZES_INTEL, Some(List(waves))) => {
            let wave = waves.into_iter().max().unwrap_or(0);
            List([8, 16, 32, 64].into_iter().filter(|&size| size <= wave).collect())
        }
        (UR_DEVICE_INFO_MAX_NUM_SUB_GROUPS, _) => Number(1024 / 8),
        (_, native) => return native,
    })
}
