//! The answers to device queries.

use urchin_abi::*;

use super::device::{GpuDevice, ask, version_text};
use super::{Attribute, Driver, text};
use urchin_hal::backend::DeviceValue;
use urchin_hal::{Result, kernel_features};

pub(super) fn answer<D: Driver>(
    device: &GpuDevice<D>,
    query: ur_device_info_t,
) -> Result<Option<DeviceValue>> {
    let pci_address = || words(device, UR_DEVICE_INFO_PCI_ADDRESS).ok()?;
    if let Some(own) = device.driver.query(query, pci_address) {
        return Ok(Some(own));
    }
    let sizes = |sizes: &[usize]| DeviceValue::List(sizes.iter().map(|&n| n as u64).collect());
    Ok(Some(match query {
        UR_DEVICE_INFO_MAX_WORK_ITEM_SIZES => sizes(&device.launch.max_group),
        UR_DEVICE_INFO_MAX_WORK_GROUPS_3D => sizes(&device.launch.max_grid),
        UR_DEVICE_INFO_SUB_GROUP_SIZES_INTEL => sizes(&[device.launch.warp_size]),
        UR_DEVICE_INFO_UUID => {
            // SAFETY: the output has the size of a UUID.
            let uuid: [u8; 16] = ask(device.driver, "reading the UUID", |calls, uuid| unsafe {
                (calls.device_uuid)(uuid, device.id)
            })?;
            DeviceValue::List(uuid.map(u64::from).to_vec())
        }
        _ => match (words(device, query)?, constant::<D>(query)) {
            (Some(text), _) => DeviceValue::Text(text),
            (_, Some(number)) => DeviceValue::Number(number),
            _ => return Ok(measured(device, query)?.map(DeviceValue::Number)),
        },
    }))
}

fn words<D: Driver>(device: &GpuDevice<D>, query: ur_device_info_t) -> Result<Option<String>> {
    let calls = device.driver.calls();
    let read = |call: unsafe extern "C" fn(_, _, _) -> _| {
        let mut buffer = [0u8; 256];
        // SAFETY: the driver is given the buffer's length.
        let status = unsafe { call(buffer.as_mut_ptr().cast(), buffer.len() as i32, device.id) };
        device.driver.check(status, "reading a device's name").map(|()| text(&buffer))
    };
    Ok(Some(match query {
        UR_DEVICE_INFO_NAME => read(calls.device_name)?,
        UR_DEVICE_INFO_PCI_ADDRESS => read(calls.device_pci_address)?,
        UR_DEVICE_INFO_VENDOR => D::VENDOR.name.to_owned(),
        UR_DEVICE_INFO_PROFILE => "FULL_PROFILE".to_owned(),
        UR_DEVICE_INFO_DRIVER_VERSION => version_text(device.driver),
        UR_DEVICE_INFO_VERSION => device.architecture.name.clone(),
        UR_DEVICE_INFO_BACKEND_RUNTIME_VERSION => format!(
            "{}.{}",
            device.attribute(Attribute::VersionMajor)?,
            device.attribute(Attribute::VersionMinor)?
        ),
        UR_DEVICE_INFO_EXTENSIONS => "cl_khr_fp16 cl_khr_fp64".to_owned(),
        _ => return Ok(None),
    }))
}

/// What holds for every device that these backends accept.
fn constant<D: Driver>(query: ur_device_info_t) -> Option<u64> {
    let value = match query {
        UR_DEVICE_INFO_TYPE => UR_DEVICE_TYPE_GPU.0,
        UR_DEVICE_INFO_VENDOR_ID => D::VENDOR.pci_id.into(),
        UR_DEVICE_INFO_GLOBAL_MEM_CACHELINE_SIZE => return Some(D::VENDOR.cache_line),
        UR_DEVICE_INFO_ADDRESS_BITS => 64,
        // In bits: the widest OpenCL type is all that a sub-buffer must be aligned for.
        UR_DEVICE_INFO_MEM_BASE_ADDR_ALIGN => 1024,
        UR_DEVICE_INFO_PROFILING_TIMER_RESOLUTION => 1000,
        UR_DEVICE_INFO_GLOBAL_MEM_CACHE_TYPE => UR_DEVICE_MEM_CACHE_TYPE_READ_WRITE_CACHE.0,
        UR_DEVICE_INFO_LOCAL_MEM_TYPE => UR_DEVICE_LOCAL_MEM_TYPE_LOCAL.0,
        UR_DEVICE_INFO_USM_DEVICE_SUPPORT => usm(true, true, true),
        UR_DEVICE_INFO_AVAILABLE
        | UR_DEVICE_INFO_ENDIAN_LITTLE
        | UR_DEVICE_INFO_COMPILER_AVAILABLE
        | UR_DEVICE_INFO_LINKER_AVAILABLE
        | UR_DEVICE_INFO_BUILD_ON_SUBDEVICE
        | UR_DEVICE_INFO_PREFERRED_INTEROP_USER_SYNC
        | UR_DEVICE_INFO_COMMAND_BUFFER_SUBGRAPH_SUPPORT_EXP
        | UR_DEVICE_INFO_USM_P2P_SUPPORT_EXP => true.into(),
        _ => kernel_features::answer(query)?,
    };
    Some(value.into())
}

/// What the driver tells.
fn measured<D: Driver>(device: &GpuDevice<D>, query: ur_device_info_t) -> Result<Option<u64>> {
    use Attribute::*;
    let launch = &device.launch;
    let number = |which| device.attribute(which);
    let has = |which| number(which).map(|value| value != 0);
    Ok(Some(match query {
        UR_DEVICE_INFO_MAX_COMPUTE_UNITS | UR_DEVICE_INFO_NUM_COMPUTE_UNITS => {
            number(ComputeUnits)?
        }
        UR_DEVICE_INFO_VIRTUAL_MEMORY_SUPPORT => match device.driver.paging() {
            Some(paging) => paging.serves(device.driver, device.id)?.into(),
            None => 0,
        },
        UR_DEVICE_INFO_USM_HOST_ALLOC_REGISTER_SUPPORT_EXP => {
            device.driver.pin_calls().is_some().into()
        }
        UR_DEVICE_INFO_IPC_MEMORY_SUPPORT_EXP => device.driver.share_calls().is_some().into(),
        UR_DEVICE_INFO_EXTERNAL_MEMORY_IMPORT_SUPPORT_EXP => {
            device.driver.importing().is_some().into()
        }
        UR_DEVICE_INFO_EXTERNAL_SEMAPHORE_IMPORT_SUPPORT_EXP => {
            device.driver.importing().is_some_and(|calls| calls.semaphores.is_some()).into()
        }
        UR_DEVICE_INFO_MAX_PARAMETER_SIZE => device.architecture.max_parameter_size as u64,
        UR_DEVICE_INFO_MAX_WORK_GROUP_SIZE => number(MaxGroupSize)?,
        UR_DEVICE_INFO_MAX_NUM_SUB_GROUPS => {
            number(MaxGroupSize)?.div_ceil(launch.warp_size as u64)
        }
        UR_DEVICE_INFO_MAX_WORK_GROUPS => {
            launch.max_grid.iter().fold(1u64, |all, &each| all.saturating_mul(each as u64))
        }
        UR_DEVICE_INFO_MAX_CLOCK_FREQUENCY => number(ClockKilohertz)? / 1000,
        UR_DEVICE_INFO_MEMORY_CLOCK_RATE => number(MemoryClockKilohertz)? / 1000,
        UR_DEVICE_INFO_MEMORY_BUS_WIDTH => number(MemoryBusWidth)?,
        // Two transfers in each clock, of the bus's bits.
        UR_DEVICE_INFO_MAX_MEMORY_BANDWIDTH => {
            number(MemoryClockKilohertz)? * 1000 * 2 * number(MemoryBusWidth)? / 8
        }
        UR_DEVICE_INFO_GLOBAL_MEM_CACHE_SIZE => number(L2CacheSize)?,
        UR_DEVICE_INFO_MAX_CONSTANT_BUFFER_SIZE => number(ConstantMemory)?,
        UR_DEVICE_INFO_LOCAL_MEM_SIZE => number(LocalMemory)?,
        UR_DEVICE_INFO_MAX_REGISTERS_PER_WORK_GROUP => number(RegistersPerGroup)?,
        UR_DEVICE_INFO_ERROR_CORRECTION_SUPPORT => has(ErrorCorrection)?.into(),
        UR_DEVICE_INFO_HOST_UNIFIED_MEMORY | UR_DEVICE_INFO_IS_INTEGRATED_GPU => {
            has(Integrated)?.into()
        }
        UR_DEVICE_INFO_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => {
            device.architecture.independent_threads.into()
        }
        UR_DEVICE_INFO_ASYNC_BARRIER => device.architecture.asynchronous_barriers.into(),
        UR_DEVICE_INFO_USM_HOST_SUPPORT => usm(true, true, has(HostAtomics)?).into(),
        UR_DEVICE_INFO_USM_SINGLE_SHARED_SUPPORT | UR_DEVICE_INFO_USM_CROSS_SHARED_SUPPORT => {
            usm(has(ManagedMemory)?, device.migrates, device.migrates).into()
        }
        UR_DEVICE_INFO_USM_SYSTEM_SHARED_SUPPORT => {
            usm(has(PageableAccess)?, true, has(HostAtomics)?).into()
        }
        UR_DEVICE_INFO_KERNEL_LAUNCH_CAPABILITIES => u64::from(
            UR_KERNEL_LAUNCH_PROPERTIES_FLAG_WORK_GROUP_MEMORY
                | flag(launch.cooperative, UR_KERNEL_LAUNCH_PROPERTIES_FLAG_COOPERATIVE)
                | flag(launch.clusters, UR_KERNEL_LAUNCH_PROPERTIES_FLAG_CLUSTER_DIMENSION),
        ),
        UR_DEVICE_INFO_GLOBAL_MEM_SIZE | UR_DEVICE_INFO_MAX_MEM_ALLOC_SIZE => {
            // SAFETY: the output is writable.
            ask::<D, usize>(device.driver, "reading the memory's size", |calls, size| unsafe {
                (calls.device_memory)(size, device.id)
            })? as u64
        }
        UR_DEVICE_INFO_GLOBAL_MEM_FREE => {
            // SAFETY: both outputs are writable.
            device.primary()?.get::<usize>("reading the free memory", |calls, free| unsafe {
                (calls.memory_info)(free, &mut 0)
            })? as u64
        }
        _ => return Ok(None),
    }))
}

fn flag(holds: bool, flags: u32) -> u32 {
    if holds { flags } else { 0 }
}

fn usm(access: bool, concurrent: bool, concurrent_atomics: bool) -> u32 {
    let flags = UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_ACCESS
        | UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_ATOMIC_ACCESS
        | flag(concurrent, UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_CONCURRENT_ACCESS)
        | flag(concurrent_atomics, UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_ATOMIC_CONCURRENT_ACCESS);
    flag(access, flags)
}
