//! Device queries: the answers that are the same for every backend, and defaults for what a backend
//! does not answer.

use urchin_abi::*;
use urchin_hal::backend::{DeviceValue, Partition};
use urchin_hal::{Result, bail};

use super::bindless::limits;
use super::device::Device;
use super::handle::Handle;

const QUEUE_FLAGS: ur_queue_flags_t =
    UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE | UR_QUEUE_FLAG_PROFILING_ENABLE;

const KERNEL_UPDATES: ur_device_command_buffer_update_capability_flags_t =
    UR_DEVICE_COMMAND_BUFFER_UPDATE_CAPABILITY_FLAG_KERNEL_ARGUMENTS
        | UR_DEVICE_COMMAND_BUFFER_UPDATE_CAPABILITY_FLAG_LOCAL_WORK_SIZE
        | UR_DEVICE_COMMAND_BUFFER_UPDATE_CAPABILITY_FLAG_GLOBAL_WORK_SIZE
        | UR_DEVICE_COMMAND_BUFFER_UPDATE_CAPABILITY_FLAG_GLOBAL_WORK_OFFSET
        | UR_DEVICE_COMMAND_BUFFER_UPDATE_CAPABILITY_FLAG_KERNEL_HANDLE;

/// The answer, laid out as the spec asks.
pub fn answer(device: &Device, query: ur_device_info_t) -> Result<Vec<u8>> {
    let Some(shape) = query.shape() else {
        bail!(UR_RESULT_ERROR_INVALID_ENUMERATION, "{} is no device query", query.0);
    };
    let of_images = limits::answer(device, query)?.map(DeviceValue::Number);
    let value = match own_answer(device, query).or(of_images) {
        Some(value) => Some(value),
        None => device.query(query)?,
    };
    let encode = |number: u64, width: usize| match width {
        1 => number.to_le_bytes().into_iter().take(1),
        _ => number.min(u64::MAX >> (64 - 8 * width)).to_le_bytes().into_iter().take(width),
    };
    Ok(match (shape, value) {
        // A device with no images has none of these, which is more use than no answer.
        (_, None) if query.is_optional() && query != UR_DEVICE_INFO_MAX_READ_WRITE_IMAGE_ARGS => {
            bail!(
                UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION,
                "this device does not answer {}",
                query.name()
            )
        }
        (Shape::Scalar(width), None) => vec![0; width],
        (Shape::List(_), None) => Vec::new(),
        (Shape::Text, None) => vec![0],
        (Shape::Scalar(width), Some(DeviceValue::Number(number))) => {
            encode(number, width).collect()
        }
        (Shape::List(width), Some(DeviceValue::List(list))) => {
            list.into_iter().flat_map(|number| encode(number, width)).collect()
        }
        (Shape::Text, Some(DeviceValue::Text(text))) => text.bytes().chain([0]).collect(),
        (shape, Some(value)) => {
            bail!(UR_RESULT_ERROR_UNKNOWN, "{} is a {shape:?}, not {value:?}", query.name())
        }
    })
}

fn own_answer(device: &Device, query: ur_device_info_t) -> Option<DeviceValue> {
    let runs_kernels = || !device.binary_targets().is_empty();
    Some(DeviceValue::Number(match query {
        UR_DEVICE_INFO_PLATFORM => device.platform.raw() as u64,
        UR_DEVICE_INFO_PARENT_DEVICE => device.parent().map_or(0, |parent| parent.raw() as u64),
        UR_DEVICE_INFO_PARTITION_TYPE => return Some(DeviceValue::List(partition_type(device))),
        UR_DEVICE_INFO_REFERENCE_COUNT => {
            device.parent().map_or(1, |_| device.reference_count().into())
        }
        UR_DEVICE_INFO_QUEUE_PROPERTIES | UR_DEVICE_INFO_QUEUE_ON_HOST_PROPERTIES => {
            QUEUE_FLAGS.into()
        }
        UR_DEVICE_INFO_COMMAND_BUFFER_UPDATE_CAPABILITIES_EXP => {
            let kernels = if runs_kernels() { KERNEL_UPDATES } else { 0 };
            (kernels | UR_DEVICE_COMMAND_BUFFER_UPDATE_CAPABILITY_FLAG_EVENTS).into()
        }
        UR_DEVICE_INFO_MULTI_DEVICE_COMPILE_SUPPORT_EXP => runs_kernels().into(),
        UR_DEVICE_INFO_COMMAND_BUFFER_SUPPORT_EXP
        | UR_DEVICE_INFO_COMMAND_BUFFER_EVENT_SUPPORT_EXP
        | UR_DEVICE_INFO_DEVICE_WAIT_SUPPORT_EXP
        | UR_DEVICE_INFO_ENQUEUE_HOST_TASK_SUPPORT_EXP
        | UR_DEVICE_INFO_ENQUEUE_NATIVE_COMMAND_SUPPORT_EXP
        | UR_DEVICE_INFO_TIMESTAMP_RECORDING_SUPPORT_EXP
        | UR_DEVICE_INFO_USM_CONTEXT_MEMCPY_SUPPORT_EXP
        | UR_DEVICE_INFO_ASYNC_USM_ALLOCATIONS_SUPPORT_EXP
        | UR_DEVICE_INFO_USM_POOL_SUPPORT => 1,
        _ => return None,
    }))
}

/// Each `ur_device_partition_property_t` is a kind in its low half and a value in its high one.
fn partition_type(device: &Device) -> Vec<u64> {
    let property = |kind: ur_device_partition_t, value| u64::from(kind.0) | u64::from(value) << 32;
    match device.origin.as_ref().and_then(|origin| origin.partition.as_ref()) {
        None => Vec::new(),
        Some(&Partition::Equally(units)) => vec![property(UR_DEVICE_PARTITION_EQUALLY, units)],
        Some(Partition::ByCounts(counts)) => {
            counts.iter().map(|&count| property(UR_DEVICE_PARTITION_BY_COUNTS, count)).collect()
        }
        Some(&Partition::ByAffinityDomain(domain)) => {
            vec![property(UR_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, domain)]
        }
    }
}
