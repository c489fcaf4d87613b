//! Answers to UR's device queries.

use urchin_abi::*;
use urchin_hal::Result;
use urchin_hal::backend::DeviceValue::{self, List, Number, Text};

use crate::device::{Device, TILES};
use crate::error::{check, is, list};
use crate::features::VIRTUAL_MEMORY;
use crate::free_memory::free_memory;
use crate::pinning::registers_memory;
use crate::sharing::shares_memory;
use crate::sys::*;

pub fn answer(device: &Device, query: ur_device_info_t) -> Result<Option<DeviceValue>> {
    match known(device, query).or_else(|| of_the_model(query).map(u64::from)) {
        Some(number) => Ok(Some(Number(number))),
        None => match asked(device, query)? {
            Some(number) => Ok(Some(Number(number))),
            None => compound(device, query),
        },
    }
}

/// Answers from the properties that were read when the device was found.
fn known(device: &Device, query: ur_device_info_t) -> Option<u64> {
    let (properties, compute, modules) = (&device.properties, &device.compute, &device.modules);
    let is_flagged = |flag| u32::from(properties.flags & flag != 0);
    let has = |flag| u32::from(modules.flags & flag != 0);
    // UR's flags for access to USM have Level Zero's values.
    let usm = |capabilities: u32| capabilities & !UR_DEVICE_USM_ACCESS_CAPABILITY_FLAGS_MASK;
    Some(u64::from(match query {
        UR_DEVICE_INFO_MAX_MEM_ALLOC_SIZE if device.has_relaxed_limits() => return None,
        UR_DEVICE_INFO_MAX_MEM_ALLOC_SIZE | UR_DEVICE_INFO_MAX_CONSTANT_BUFFER_SIZE => {
            return Some(properties.maxMemAllocSize);
        }
        UR_DEVICE_INFO_PROFILING_TIMER_RESOLUTION => return Some(device.timer.resolution()),
        UR_DEVICE_INFO_MAX_WORK_GROUPS => {
            return Some(group_counts(device).into_iter().fold(1, u64::saturating_mul));
        }
        UR_DEVICE_INFO_VENDOR_ID => properties.vendorId,
        UR_DEVICE_INFO_DEVICE_ID => properties.deviceId,
        UR_DEVICE_INFO_MAX_CLOCK_FREQUENCY => properties.coreClockRate,
        UR_DEVICE_INFO_NUM_COMPUTE_UNITS => device.sub_slices(),
        UR_DEVICE_INFO_GPU_EU_SIMD_WIDTH => properties.physicalEUSimdWidth,
        UR_DEVICE_INFO_GPU_EU_SLICES => properties.numSlices,
        UR_DEVICE_INFO_GPU_SUBSLICES_PER_SLICE => properties.numSubslicesPerSlice,
        UR_DEVICE_INFO_GPU_EU_COUNT_PER_SUBSLICE => properties.numEUsPerSubslice,
        UR_DEVICE_INFO_GPU_HW_THREADS_PER_EU => properties.numThreadsPerEU,
        UR_DEVICE_INFO_ERROR_CORRECTION_SUPPORT => is_flagged(ZE_DEVICE_PROPERTY_FLAG_ECC),
        UR_DEVICE_INFO_HOST_UNIFIED_MEMORY | UR_DEVICE_INFO_IS_INTEGRATED_GPU => {
            is_flagged(ZE_DEVICE_PROPERTY_FLAG_INTEGRATED)
        }
        UR_DEVICE_INFO_MAX_WORK_GROUP_SIZE => compute.maxTotalGroupSize,
        UR_DEVICE_INFO_LOCAL_MEM_SIZE => compute.maxSharedLocalMemory,
        UR_DEVICE_INFO_MAX_NUM_SUB_GROUPS => {
            compute.maxTotalGroupSize / sub_group_sizes(device).min().unwrap_or(1).max(1)
        }
        UR_DEVICE_INFO_MAX_PARAMETER_SIZE => modules.maxArgumentsSize,
        UR_DEVICE_INFO_PRINTF_BUFFER_SIZE => modules.printfBufferSize,
        UR_DEVICE_INFO_ATOMIC_64 => has(ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS),
        UR_DEVICE_INFO_SINGLE_FP_CONFIG => floats(modules.fp32flags),
        UR_DEVICE_INFO_HALF_FP_CONFIG => {
            floats(modules.fp16flags) * has(ZE_DEVICE_MODULE_FLAG_FP16)
        }
        UR_DEVICE_INFO_DOUBLE_FP_CONFIG => {
            floats(modules.fp64flags) * has(ZE_DEVICE_MODULE_FLAG_FP64)
        }
        UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_HALF | UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_HALF => {
            8 * has(ZE_DEVICE_MODULE_FLAG_FP16)
        }
        UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_DOUBLE
        | UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_DOUBLE => has(ZE_DEVICE_MODULE_FLAG_FP64),
        UR_DEVICE_INFO_USM_HOST_SUPPORT => usm(device.access.hostAllocCapabilities),
        UR_DEVICE_INFO_USM_DEVICE_SUPPORT => usm(device.access.deviceAllocCapabilities),
        UR_DEVICE_INFO_USM_SINGLE_SHARED_SUPPORT => {
            usm(device.access.sharedSingleDeviceAllocCapabilities)
        }
        UR_DEVICE_INFO_USM_CROSS_SHARED_SUPPORT => {
            usm(device.access.sharedCrossDeviceAllocCapabilities)
        }
        UR_DEVICE_INFO_USM_SYSTEM_SHARED_SUPPORT => {
            usm(device.access.sharedSystemAllocCapabilities)
        }
        UR_DEVICE_INFO_COMPILER_AVAILABLE
        | UR_DEVICE_INFO_GLOBAL_VARIABLE_SUPPORT
        | UR_DEVICE_INFO_PROGRAM_SET_SPECIALIZATION_CONSTANTS => device.runs_kernels().into(),
        UR_DEVICE_INFO_LINKER_AVAILABLE => {
            (device.runs_kernels() && device.driver.has(ZE_MODULE_PROGRAM_EXP_NAME)).into()
        }
        UR_DEVICE_INFO_EXECUTION_CAPABILITIES if device.runs_kernels() => {
            UR_DEVICE_EXEC_CAPABILITY_FLAG_KERNEL
        }
        UR_DEVICE_INFO_KERNEL_LAUNCH_CAPABILITIES
            if device.group.has(ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS) =>
        {
            UR_KERNEL_LAUNCH_PROPERTIES_FLAG_COOPERATIVE
        }
        UR_DEVICE_INFO_VIRTUAL_MEMORY_SUPPORT => device.has(VIRTUAL_MEMORY).into(),
        UR_DEVICE_INFO_ESIMD_SUPPORT | UR_DEVICE_INFO_USE_NATIVE_ASSERT => device.is_intel().into(),
        UR_DEVICE_INFO_BFLOAT16_CONVERSIONS_NATIVE => {
            device.driver.has(ZE_BFLOAT16_CONVERSIONS_EXT_NAME).into()
        }
        _ => return None,
    }))
}

/// Answers that are the same for every Level Zero device, so the driver has no query for them.
fn of_the_model(query: ur_device_info_t) -> Option<u32> {
    Some(match query {
        UR_DEVICE_INFO_TYPE => UR_DEVICE_TYPE_GPU.0,
        UR_DEVICE_INFO_MAX_WORK_ITEM_DIMENSIONS => 3,
        UR_DEVICE_INFO_ADDRESS_BITS
        | UR_DEVICE_INFO_GLOBAL_MEM_CACHELINE_SIZE
        | UR_DEVICE_INFO_MAX_CONSTANT_ARGS => 64,
        // In bits. A sub-buffer is an address, so it may start at any byte.
        UR_DEVICE_INFO_MEM_BASE_ADDR_ALIGN => 8,
        UR_DEVICE_INFO_GLOBAL_MEM_CACHE_TYPE => UR_DEVICE_MEM_CACHE_TYPE_READ_WRITE_CACHE.0,
        UR_DEVICE_INFO_LOCAL_MEM_TYPE => UR_DEVICE_LOCAL_MEM_TYPE_LOCAL.0,
        UR_DEVICE_INFO_ATOMIC_MEMORY_ORDER_CAPABILITIES
        | UR_DEVICE_INFO_ATOMIC_FENCE_ORDER_CAPABILITIES => !UR_MEMORY_ORDER_CAPABILITY_FLAGS_MASK,
        UR_DEVICE_INFO_ATOMIC_MEMORY_SCOPE_CAPABILITIES
        | UR_DEVICE_INFO_ATOMIC_FENCE_SCOPE_CAPABILITIES => !UR_MEMORY_SCOPE_CAPABILITY_FLAGS_MASK,
        UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_CHAR | UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_CHAR => 16,
        UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_SHORT | UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_SHORT => 8,
        UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_INT | UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_INT => 4,
        UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_LONG
        | UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_LONG
        | UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_LONG_LONG
        | UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_LONG_LONG
        | UR_DEVICE_INFO_PREFERRED_VECTOR_WIDTH_FLOAT
        | UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_FLOAT
        | UR_DEVICE_INFO_MAX_COMPUTE_QUEUE_INDICES
        | UR_DEVICE_INFO_ENDIAN_LITTLE
        | UR_DEVICE_INFO_PREFERRED_INTEROP_USER_SYNC
        | UR_DEVICE_INFO_BUILD_ON_SUBDEVICE
        | UR_DEVICE_INFO_USM_P2P_SUPPORT_EXP => 1,
        _ => return None,
    })
}

/// Answers that need a call to the driver.
fn asked(device: &Device, query: ur_device_info_t) -> Result<Option<u64>> {
    let (api, raw) = (device.driver.api, device.raw);
    // SAFETY: the device is live, and there is room for the items counted.
    let memories = || unsafe { list!(api, zeDeviceGetMemoryProperties(raw), Default::default()) };
    // SAFETY: as above.
    let caches = || unsafe { list!(api, zeDeviceGetCacheProperties(raw), Default::default()) };
    let total = || memories().map(|all| all.iter().map(|memory| memory.totalSize).sum::<u64>());
    Ok(match query {
        UR_DEVICE_INFO_IPC_MEMORY_SUPPORT_EXP => Some(shares_memory(device)?.into()),
        UR_DEVICE_INFO_USM_HOST_ALLOC_REGISTER_SUPPORT_EXP => {
            Some(registers_memory(device)?.into())
        }
        UR_DEVICE_INFO_AVAILABLE => match device.status() {
            Err(error) if is(&error, ZE_RESULT_ERROR_DEVICE_LOST) => Some(0),
            status => Some(status.map(|()| 1)?),
        },
        UR_DEVICE_INFO_GLOBAL_MEM_SIZE | UR_DEVICE_INFO_MAX_MEM_ALLOC_SIZE => Some(total()?),
        // Sysman also counts what the driver keeps back from applications.
        UR_DEVICE_INFO_GLOBAL_MEM_FREE => match free_memory(device)? {
            Some(free) => Some(free.min(total()?)),
            None => None,
        },
        UR_DEVICE_INFO_MEMORY_CLOCK_RATE => memories()?.iter().map(|m| m.maxClockRate.into()).min(),
        UR_DEVICE_INFO_MEMORY_BUS_WIDTH => memories()?.iter().map(|m| m.maxBusWidth.into()).min(),
        UR_DEVICE_INFO_GLOBAL_MEM_CACHE_SIZE => caches()?.iter().map(|c| c.cacheSize as u64).max(),
        UR_DEVICE_INFO_MAX_COMPUTE_UNITS | UR_DEVICE_INFO_GPU_EU_COUNT => {
            // If some sub-slices are fused off, only the extension gives the right count.
            let mut count = ze_eu_count_ext_t::default();
            // SAFETY: the struct is that extension's, and has its type.
            unsafe { device.extended_properties(ZE_EU_COUNT_EXT_NAME, (&raw mut count).cast()) }?;
            let nominal = device.sub_slices() * device.properties.numEUsPerSubslice;
            Some(if count.numTotalEUs > 0 { count.numTotalEUs } else { nominal }.into())
        }
        UR_DEVICE_INFO_IP_VERSION => {
            let mut ip = ze_device_ip_version_ext_t::default();
            let name = ZE_DEVICE_IP_VERSION_EXT_NAME;
            // SAFETY: the struct is that extension's, and has its type.
            unsafe { device.extended_properties(name, (&raw mut ip).cast()) }?;
            (ip.ipVersion != 0).then_some(ip.ipVersion.into())
        }
        UR_DEVICE_INFO_PARTITION_MAX_SUB_DEVICES => Some(device.sub_devices()?.len() as u64),
        UR_DEVICE_INFO_PARTITION_AFFINITY_DOMAIN => has_tiles(device)?.then_some(TILES.into()),
        _ => None,
    })
}

fn compound(device: &Device, query: ur_device_info_t) -> Result<Option<DeviceValue>> {
    let (driver, compute) = (device.driver, &device.compute);
    Ok(Some(match query {
        UR_DEVICE_INFO_NAME => Text(text(&device.properties.name)),
        UR_DEVICE_INFO_VENDOR => Text(device.vendor()),
        UR_DEVICE_INFO_PROFILE => Text("FULL_PROFILE".to_owned()),
        UR_DEVICE_INFO_BACKEND_RUNTIME_VERSION => Text(driver.api_version_text()),
        UR_DEVICE_INFO_VERSION => Text(match asked(device, UR_DEVICE_INFO_IP_VERSION)? {
            Some(ip) if device.is_intel() => format!("{}.{}.{}", ip >> 22, ip >> 14 & 255, ip & 63),
            _ => driver.api_version_text(),
        }),
        UR_DEVICE_INFO_DRIVER_VERSION => Text(driver.version_text()?),
        UR_DEVICE_INFO_IL_VERSION if device.runs_kernels() => {
            let minors = 0..=device.modules.spirvVersionSupported & 0xffff;
            Text(minors.map(|minor| format!("SPIR-V_1.{minor}")).collect::<Vec<_>>().join(" "))
        }
        UR_DEVICE_INFO_EXTENSIONS => Text(extensions(device)),
        UR_DEVICE_INFO_PCI_ADDRESS => return Ok(pci_address(device)?.map(Text)),
        UR_DEVICE_INFO_UUID => List(device.properties.uuid.map(u64::from).to_vec()),
        UR_DEVICE_INFO_MAX_WORK_ITEM_SIZES => {
            let sizes = [compute.maxGroupSizeX, compute.maxGroupSizeY, compute.maxGroupSizeZ];
            List(sizes.map(u64::from).to_vec())
        }
        UR_DEVICE_INFO_MAX_WORK_GROUPS_3D => List(group_counts(device).to_vec()),
        UR_DEVICE_INFO_SUB_GROUP_SIZES_INTEL => {
            List(sub_group_sizes(device).map(u64::from).collect())
        }
        UR_DEVICE_INFO_SUPPORTED_PARTITIONS if has_tiles(device)? => {
            List(vec![UR_DEVICE_PARTITION_BY_AFFINITY_DOMAIN.0.into()])
        }
        _ => return Ok(None),
    }))
}

fn has_tiles(device: &Device) -> Result<bool> {
    Ok(device.sub_devices()?.len() > 1)
}

pub fn group_counts(device: &Device) -> [u64; 3] {
    let compute = &device.compute;
    [compute.maxGroupCountX, compute.maxGroupCountY, compute.maxGroupCountZ].map(u64::from)
}

fn sub_group_sizes(device: &Device) -> impl Iterator<Item = u32> {
    device.compute.subGroupSizes.into_iter().take(device.compute.numSubGroupSizes as usize)
}

fn pci_address(device: &Device) -> Result<Option<String>> {
    let driver = device.driver;
    let ask = driver.with(ZE_PCI_PROPERTIES_EXT_NAME, driver.api.zeDevicePciGetPropertiesExt);
    let Some(ask) = ask else { return Ok(None) };
    let mut properties = ze_pci_ext_properties_t::default();
    // SAFETY: the device is live, and the output has its type.
    check(unsafe { ask(device.raw, &raw mut properties) }, "zeDevicePciGetPropertiesExt")?;
    let ze_pci_address_ext_t { domain, bus, device, function } = properties.address;
    Ok(Some(format!("{domain:04x}:{bus:02x}:{device:02x}.{function:x}")))
}

/// libsycl looks for features under their OpenCL names.
fn extensions(device: &Device) -> String {
    let has = |flag| device.modules.flags & flag != 0;
    let intel = "cl_intel_subgroups cl_intel_subgroups_short cl_intel_required_subgroup_size";
    let atomics = "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics";
    let names = [
        (device.runs_kernels(), "cl_khr_il_program cl_khr_subgroups"),
        (device.is_intel(), intel),
        (has(ZE_DEVICE_MODULE_FLAG_FP16), "cl_khr_fp16"),
        (has(ZE_DEVICE_MODULE_FLAG_FP64), "cl_khr_fp64"),
        (has(ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS), atomics),
        (device.driver.has(ZE_BFLOAT16_CONVERSIONS_EXT_NAME), "cl_intel_bfloat16_conversions"),
    ];
    names.iter().filter(|(has, _)| *has).map(|(_, name)| *name).collect::<Vec<_>>().join(" ")
}

fn floats(flags: u32) -> u32 {
    [
        (ZE_DEVICE_FP_FLAG_DENORM, UR_DEVICE_FP_CAPABILITY_FLAG_DENORM),
        (ZE_DEVICE_FP_FLAG_INF_NAN, UR_DEVICE_FP_CAPABILITY_FLAG_INF_NAN),
        (ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST, UR_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_NEAREST),
        (ZE_DEVICE_FP_FLAG_ROUND_TO_ZERO, UR_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_ZERO),
        (ZE_DEVICE_FP_FLAG_ROUND_TO_INF, UR_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_INF),
        (ZE_DEVICE_FP_FLAG_FMA, UR_DEVICE_FP_CAPABILITY_FLAG_FMA),
        (ZE_DEVICE_FP_FLAG_SOFT_FLOAT, UR_DEVICE_FP_CAPABILITY_FLAG_SOFT_FLOAT),
        (
            ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT,
            UR_DEVICE_FP_CAPABILITY_FLAG_CORRECTLY_ROUNDED_DIVIDE_SQRT,
        ),
    ]
    .into_iter()
    .filter(|(own, _)| flags & own != 0)
    .fold(0, |all, (_, ur)| all | ur)
}
