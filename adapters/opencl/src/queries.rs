//! UR's device queries, answered from OpenCL's.

use DeviceValue::{List, Number, Text};
use urchin_abi::*;
use urchin_hal::Result;
use urchin_hal::backend::DeviceValue;

use crate::device::Device;
use crate::sys::*;

const INTEL_ATTRIBUTES: &str = "cl_intel_device_attribute_query";
/// Both of `ur_exp_device_2d_block_array_capability_flags_t`.
const BLOCK_LOAD_AND_STORE: u64 = 0b11;

pub fn answer(device: &Device, query: ur_device_info_t) -> Result<Option<DeviceValue>> {
    if let Some(name) = twin(query).or_else(|| intel_twin(device, query)) {
        let info = device.object.info(name);
        return Ok(Some(match query.shape() {
            Some(Shape::Text) => Text(info.text()?),
            _ => Number(info.value()?),
        }));
    }
    if let Some(supported) = feature(device, query)? {
        return Ok(Some(Number(supported.into())));
    }
    if let Some(value) = derived_number(device, query)? {
        return Ok(Some(Number(value)));
    }
    compound(device, query)
}

/// The OpenCL query with the same meaning, and the same values for its flags or enum.
fn twin(query: ur_device_info_t) -> Option<u32> {
    Some(match query {
        UR_DEVICE_INFO_VENDOR_ID => CL_DEVICE_VENDOR_ID,
        UR_DEVICE_INFO_MAX_COMPUTE_UNITS => CL_DEVICE_MAX_COMPUTE_UNITS,
        UR_DEVICE_INFO_MAX_WORK_ITEM_DIMENSIONS => CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS,
        UR_DEVICE_INFO_MAX_WORK_GROUP_SIZE => CL_DEVICE_MAX_WORK_GROUP_SIZE,
        UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_CHAR => CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR,
        UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_SHORT => CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT,
        UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_INT => CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT,
        UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_LONG => CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG,
        UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_FLOAT => CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT,
        UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_DOUBLE => CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE,
        UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_HALF => CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF,
        UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_CHAR => CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR,
        UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_SHORT => CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT,
        UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_INT => CL_DEVICE_NATIVE_VECTOR_WIDTH_INT,
        UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_LONG => CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG,
        UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_FLOAT => CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT,
        UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_DOUBLE => CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE,
        UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_HALF => CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF,
        UR_DEVICE_INFO_MAX_CLOCK_FREQUENCY => CL_DEVICE_MAX_CLOCK_FREQUENCY,
        UR_DEVICE_INFO_ADDRESS_BITS => CL_DEVICE_ADDRESS_BITS,
        UR_DEVICE_INFO_MAX_MEM_ALLOC_SIZE => CL_DEVICE_MAX_MEM_ALLOC_SIZE,
        UR_DEVICE_INFO_IMAGE_SUPPORT => CL_DEVICE_IMAGE_SUPPORT,
        UR_DEVICE_INFO_MAX_READ_IMAGE_ARGS => CL_DEVICE_MAX_READ_IMAGE_ARGS,
        UR_DEVICE_INFO_MAX_WRITE_IMAGE_ARGS => CL_DEVICE_MAX_WRITE_IMAGE_ARGS,
        UR_DEVICE_INFO_MAX_READ_WRITE_IMAGE_ARGS => CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS,
        UR_DEVICE_INFO_IMAGE2D_MAX_WIDTH => CL_DEVICE_IMAGE2D_MAX_WIDTH,
        UR_DEVICE_INFO_IMAGE2D_MAX_HEIGHT => CL_DEVICE_IMAGE2D_MAX_HEIGHT,
        UR_DEVICE_INFO_IMAGE3D_MAX_WIDTH => CL_DEVICE_IMAGE3D_MAX_WIDTH,
        UR_DEVICE_INFO_IMAGE3D_MAX_HEIGHT => CL_DEVICE_IMAGE3D_MAX_HEIGHT,
        UR_DEVICE_INFO_IMAGE3D_MAX_DEPTH => CL_DEVICE_IMAGE3D_MAX_DEPTH,
        UR_DEVICE_INFO_IMAGE_MAX_BUFFER_SIZE => CL_DEVICE_IMAGE_MAX_BUFFER_SIZE,
        UR_DEVICE_INFO_IMAGE_MAX_ARRAY_SIZE => CL_DEVICE_IMAGE_MAX_ARRAY_SIZE,
        UR_DEVICE_INFO_MAX_SAMPLERS => CL_DEVICE_MAX_SAMPLERS,
        UR_DEVICE_INFO_MAX_PARAMETER_SIZE => CL_DEVICE_MAX_PARAMETER_SIZE,
        UR_DEVICE_INFO_MEM_BASE_ADDR_ALIGN => CL_DEVICE_MEM_BASE_ADDR_ALIGN,
        UR_DEVICE_INFO_GLOBAL_MEM_CACHE_TYPE => CL_DEVICE_GLOBAL_MEM_CACHE_TYPE,
        UR_DEVICE_INFO_GLOBAL_MEM_CACHELINE_SIZE => CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE,
        UR_DEVICE_INFO_GLOBAL_MEM_CACHE_SIZE => CL_DEVICE_GLOBAL_MEM_CACHE_SIZE,
        UR_DEVICE_INFO_GLOBAL_MEM_SIZE => CL_DEVICE_GLOBAL_MEM_SIZE,
        UR_DEVICE_INFO_MAX_CONSTANT_BUFFER_SIZE => CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE,
        UR_DEVICE_INFO_MAX_CONSTANT_ARGS => CL_DEVICE_MAX_CONSTANT_ARGS,
        UR_DEVICE_INFO_LOCAL_MEM_TYPE => CL_DEVICE_LOCAL_MEM_TYPE,
        UR_DEVICE_INFO_LOCAL_MEM_SIZE => CL_DEVICE_LOCAL_MEM_SIZE,
        UR_DEVICE_INFO_ERROR_CORRECTION_SUPPORT => CL_DEVICE_ERROR_CORRECTION_SUPPORT,
        UR_DEVICE_INFO_HOST_UNIFIED_MEMORY => CL_DEVICE_HOST_UNIFIED_MEMORY,
        UR_DEVICE_INFO_PROFILING_TIMER_RESOLUTION => CL_DEVICE_PROFILING_TIMER_RESOLUTION,
        UR_DEVICE_INFO_ENDIAN_LITTLE => CL_DEVICE_ENDIAN_LITTLE,
        UR_DEVICE_INFO_AVAILABLE => CL_DEVICE_AVAILABLE,
        UR_DEVICE_INFO_COMPILER_AVAILABLE => CL_DEVICE_COMPILER_AVAILABLE,
        UR_DEVICE_INFO_LINKER_AVAILABLE => CL_DEVICE_LINKER_AVAILABLE,
        UR_DEVICE_INFO_EXECUTION_CAPABILITIES => CL_DEVICE_EXECUTION_CAPABILITIES,
        UR_DEVICE_INFO_QUEUE_ON_DEVICE_PROPERTIES => CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES,
        UR_DEVICE_INFO_PRINTF_BUFFER_SIZE => CL_DEVICE_PRINTF_BUFFER_SIZE,
        UR_DEVICE_INFO_PREFERRED_INTEROP_USER_SYNC => CL_DEVICE_PREFERRED_INTEROP_USER_SYNC,
        UR_DEVICE_INFO_PARTITION_MAX_SUB_DEVICES => CL_DEVICE_PARTITION_MAX_SUB_DEVICES,
        UR_DEVICE_INFO_PARTITION_AFFINITY_DOMAIN => CL_DEVICE_PARTITION_AFFINITY_DOMAIN,
        UR_DEVICE_INFO_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => {
            CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS
        }
        UR_DEVICE_INFO_BUILT_IN_KERNELS => CL_DEVICE_BUILT_IN_KERNELS,
        UR_DEVICE_INFO_IL_VERSION => CL_DEVICE_IL_VERSION,
        UR_DEVICE_INFO_NAME => CL_DEVICE_NAME,
        UR_DEVICE_INFO_VENDOR => CL_DEVICE_VENDOR,
        UR_DEVICE_INFO_PROFILE => CL_DEVICE_PROFILE,
        UR_DEVICE_INFO_VERSION => CL_DEVICE_VERSION,
        UR_DEVICE_INFO_EXTENSIONS => CL_DEVICE_EXTENSIONS,
        UR_DEVICE_INFO_DRIVER_VERSION => CL_DRIVER_VERSION,
        UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_LONG_LONG => CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG,
        UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_LONG_LONG => CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG,
        UR_DEVICE_INFO_USM_HOST_SUPPORT => CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL,
        UR_DEVICE_INFO_USM_DEVICE_SUPPORT => CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL,
        UR_DEVICE_INFO_USM_SINGLE_SHARED_SUPPORT => {
            CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL
        }
        UR_DEVICE_INFO_USM_CROSS_SHARED_SUPPORT => {
            CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL
        }
        UR_DEVICE_INFO_USM_SYSTEM_SHARED_SUPPORT => CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL,
        _ => return None,
    })
}

fn intel_twin(device: &Device, query: ur_device_info_t) -> Option<u32> {
    let name = match query {
        UR_DEVICE_INFO_DEVICE_ID => CL_DEVICE_ID_INTEL,
        UR_DEVICE_INFO_IP_VERSION => CL_DEVICE_IP_VERSION_INTEL,
        UR_DEVICE_INFO_GPU_EU_COUNT if device.is(CL_DEVICE_TYPE_GPU) => CL_DEVICE_MAX_COMPUTE_UNITS,
        UR_DEVICE_INFO_GPU_EU_SLICES => CL_DEVICE_NUM_SLICES_INTEL,
        UR_DEVICE_INFO_GPU_SUBSLICES_PER_SLICE => CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL,
        UR_DEVICE_INFO_GPU_EU_COUNT_PER_SUBSLICE => CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL,
        UR_DEVICE_INFO_GPU_HW_THREADS_PER_EU => CL_DEVICE_NUM_THREADS_PER_EU_INTEL,
        _ => return None,
    };
    device.has(INTEL_ATTRIBUTES).then_some(name)
}

fn number(device: &Device, name: u32) -> Result<u64> {
    device.object.info(name).value()
}

fn feature(device: &Device, query: ur_device_info_t) -> Result<Option<bool>> {
    let has_clock = |scope: u64| -> Result<bool> {
        Ok(device.has("cl_khr_kernel_clock")
            && number(device, CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR)? & scope != 0)
    };
    let is_gpu = device.is(CL_DEVICE_TYPE_GPU);
    Ok(Some(match query {
        UR_DEVICE_INFO_ATOMIC_64 => {
            device.has("cl_khr_int64_base_atomics") && device.has("cl_khr_int64_extended_atomics")
        }
        // A module serves one device, so a parent's build is not a sub-device's.
        UR_DEVICE_INFO_BUILD_ON_SUBDEVICE => true,
        UR_DEVICE_INFO_IMAGE_SRGB => crate::image::reads_srgb(device)?,
        UR_DEVICE_INFO_ESIMD_SUPPORT => device.is_intel_gpu(),
        UR_DEVICE_INFO_IS_INTEGRATED_GPU => {
            is_gpu && number(device, CL_DEVICE_HOST_UNIFIED_MEMORY)? != 0
        }
        UR_DEVICE_INFO_GLOBAL_VARIABLE_SUPPORT => {
            device.driver.symbols.clGetDeviceGlobalVariablePointerINTEL.is_some()
        }
        UR_DEVICE_INFO_PROGRAM_SET_SPECIALIZATION_CONSTANTS => device.takes_spec_constants(),
        UR_DEVICE_INFO_USE_NATIVE_ASSERT => device.has("cl_intel_devicelib_assert"),
        UR_DEVICE_INFO_BFLOAT16_CONVERSIONS_NATIVE => device.has("cl_intel_bfloat16_conversions"),
        UR_DEVICE_INFO_CLOCK_SUB_GROUP_SUPPORT_EXP => {
            has_clock(CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR)?
        }
        UR_DEVICE_INFO_CLOCK_WORK_GROUP_SUPPORT_EXP => {
            has_clock(CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR)?
        }
        UR_DEVICE_INFO_CLOCK_DEVICE_SUPPORT_EXP => {
            has_clock(CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR)?
        }
        _ => return Ok(None),
    }))
}

fn derived_number(device: &Device, query: ur_device_info_t) -> Result<Option<u64>> {
    let floats = |name| Ok::<_, urchin_hal::Error>(translate(number(device, name)?, FLOATS));
    // Before 3.0 these cannot be asked, because every order and scope is required.
    let atomics = |name| if device.version >= (3, 0) { number(device, name) } else { Ok(u64::MAX) };
    Ok(Some(match query {
        UR_DEVICE_INFO_TYPE => device_type(device).0.into(),
        UR_DEVICE_INFO_SINGLE_FP_CONFIG => floats(CL_DEVICE_SINGLE_FP_CONFIG)?,
        UR_DEVICE_INFO_DOUBLE_FP_CONFIG => floats(CL_DEVICE_DOUBLE_FP_CONFIG)?,
        UR_DEVICE_INFO_HALF_FP_CONFIG if device.has("cl_khr_fp16") => {
            floats(CL_DEVICE_HALF_FP_CONFIG)?
        }
        UR_DEVICE_INFO_ATOMIC_MEMORY_ORDER_CAPABILITIES => {
            translate(atomics(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES)?, ORDERS)
        }
        UR_DEVICE_INFO_ATOMIC_MEMORY_SCOPE_CAPABILITIES => {
            translate(atomics(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES)?, SCOPES)
        }
        UR_DEVICE_INFO_ATOMIC_FENCE_ORDER_CAPABILITIES => {
            translate(atomics(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES)?, ORDERS)
        }
        UR_DEVICE_INFO_ATOMIC_FENCE_SCOPE_CAPABILITIES => {
            translate(atomics(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES)?, SCOPES)
        }
        // Without sub-groups, a work-group counts as one.
        UR_DEVICE_INFO_MAX_NUM_SUB_GROUPS => number(device, CL_DEVICE_MAX_NUM_SUB_GROUPS)?.max(1),
        // On Intel's GPUs OpenCL counts execution units, but a work-group runs on a sub-slice.
        UR_DEVICE_INFO_NUM_COMPUTE_UNITS
            if device.is(CL_DEVICE_TYPE_GPU) && device.has(INTEL_ATTRIBUTES) =>
        {
            number(device, CL_DEVICE_NUM_SLICES_INTEL)?
                * number(device, CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL)?
        }
        UR_DEVICE_INFO_NUM_COMPUTE_UNITS => device.compute_units.into(),
        UR_DEVICE_INFO_MAX_COMPUTE_QUEUE_INDICES => 1,
        UR_DEVICE_INFO_MAX_WORK_GROUPS => u64::MAX,
        UR_DEVICE_INFO_2D_BLOCK_ARRAY_CAPABILITIES_EXP
            if device.has("cl_intel_subgroup_2d_block_io") =>
        {
            BLOCK_LOAD_AND_STORE
        }
        _ => return Ok(None),
    }))
}

fn compound(device: &Device, query: ur_device_info_t) -> Result<Option<DeviceValue>> {
    Ok(Some(match query {
        UR_DEVICE_INFO_BACKEND_RUNTIME_VERSION => {
            Text(format!("{}.{}", device.version.0, device.version.1))
        }
        UR_DEVICE_INFO_MAX_WORK_ITEM_SIZES => {
            List(device.object.info(CL_DEVICE_MAX_WORK_ITEM_SIZES).list()?)
        }
        UR_DEVICE_INFO_MAX_WORK_GROUPS_3D if device.is_intel_gpu() => {
            List(vec![u32::MAX.into(); 3])
        }
        UR_DEVICE_INFO_MAX_WORK_GROUPS_3D => List(vec![u64::MAX; 3]),
        UR_DEVICE_INFO_SUB_GROUP_SIZES_INTEL => List(sub_group_sizes(device)?),
        UR_DEVICE_INFO_SUPPORTED_PARTITIONS => {
            let shared_with_ur = [
                CL_DEVICE_PARTITION_EQUALLY,
                CL_DEVICE_PARTITION_BY_COUNTS,
                CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
            ]
            .map(|kind| kind as u64);
            let mut kinds = device.object.info(CL_DEVICE_PARTITION_PROPERTIES).list()?;
            kinds.retain(|kind| shared_with_ur.contains(kind));
            List(kinds)
        }
        UR_DEVICE_INFO_UUID if device.has("cl_khr_device_uuid") => {
            let uuid: [u8; 16] = device.object.info(CL_DEVICE_UUID_KHR).value()?;
            List(uuid.map(u64::from).to_vec())
        }
        UR_DEVICE_INFO_PCI_ADDRESS if device.has("cl_khr_pci_bus_info") => {
            let [pci_domain, pci_bus, pci_device, pci_function]: [u32; 4] =
                device.object.info(CL_DEVICE_PCI_BUS_INFO_KHR).value()?;
            Text(format!("{pci_domain:04x}:{pci_bus:02x}:{pci_device:02x}.{pci_function:x}"))
        }
        _ => return Ok(None),
    }))
}

fn sub_group_sizes(device: &Device) -> Result<Vec<u64>> {
    if device.has("cl_intel_required_subgroup_size") {
        device.object.info(CL_DEVICE_SUB_GROUP_SIZES_INTEL).list()
    } else {
        Ok(vec![1])
    }
}

fn device_type(device: &Device) -> ur_device_type_t {
    let types = [
        (CL_DEVICE_TYPE_CPU, UR_DEVICE_TYPE_CPU),
        (CL_DEVICE_TYPE_GPU, UR_DEVICE_TYPE_GPU),
        (CL_DEVICE_TYPE_ACCELERATOR, UR_DEVICE_TYPE_FPGA),
    ];
    types.into_iter().find(|&(bit, _)| device.is(bit)).map_or(UR_DEVICE_TYPE_CUSTOM, |(_, ur)| ur)
}

/// Maps each OpenCL flag to the UR flags that it implies.
type Flags = &'static [(u64, u32)];

fn translate(bits: u64, flags: Flags) -> u64 {
    flags.iter().filter(|(bit, _)| bits & bit != 0).fold(0, |all, &(_, ur)| all | u64::from(ur))
}

const FLOATS: Flags = &[
    (CL_FP_DENORM, UR_DEVICE_FP_CAPABILITY_FLAG_DENORM),
    (CL_FP_INF_NAN, UR_DEVICE_FP_CAPABILITY_FLAG_INF_NAN),
    (CL_FP_ROUND_TO_NEAREST, UR_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_NEAREST),
    (CL_FP_ROUND_TO_ZERO, UR_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_ZERO),
    (CL_FP_ROUND_TO_INF, UR_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_INF),
    (CL_FP_FMA, UR_DEVICE_FP_CAPABILITY_FLAG_FMA),
    (CL_FP_SOFT_FLOAT, UR_DEVICE_FP_CAPABILITY_FLAG_SOFT_FLOAT),
    (
        CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
        UR_DEVICE_FP_CAPABILITY_FLAG_CORRECTLY_ROUNDED_DIVIDE_SQRT,
    ),
];

const ORDERS: Flags = &[
    (CL_DEVICE_ATOMIC_ORDER_RELAXED, UR_MEMORY_ORDER_CAPABILITY_FLAG_RELAXED),
    (CL_DEVICE_ATOMIC_ORDER_ACQ_REL, UR_MEMORY_ORDER_CAPABILITY_FLAG_ACQUIRE),
    (CL_DEVICE_ATOMIC_ORDER_ACQ_REL, UR_MEMORY_ORDER_CAPABILITY_FLAG_RELEASE),
    (CL_DEVICE_ATOMIC_ORDER_ACQ_REL, UR_MEMORY_ORDER_CAPABILITY_FLAG_ACQ_REL),
    (CL_DEVICE_ATOMIC_ORDER_SEQ_CST, UR_MEMORY_ORDER_CAPABILITY_FLAG_SEQ_CST),
];

/// A scope also serves every narrower one.
const SCOPES: Flags = &[
    (CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP, UR_MEMORY_SCOPE_CAPABILITY_FLAG_WORK_ITEM),
    (CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP, UR_MEMORY_SCOPE_CAPABILITY_FLAG_SUB_GROUP),
    (CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP, UR_MEMORY_SCOPE_CAPABILITY_FLAG_WORK_GROUP),
    (CL_DEVICE_ATOMIC_SCOPE_DEVICE, UR_MEMORY_SCOPE_CAPABILITY_FLAG_DEVICE),
    (CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES, UR_MEMORY_SCOPE_CAPABILITY_FLAG_SYSTEM),
];
