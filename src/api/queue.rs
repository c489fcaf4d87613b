//! Queues.

use std::ffi::c_void;
use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::{Result, ensure};

use super::check::info::{Info, unanswered};
use super::check::pointers::{chained, known_flags, offer, unknown};
use crate::core::context::Context;
use crate::core::device::Device;
use crate::core::handle::Handle;
use crate::core::queue::Queue;

fn flags(properties: Option<&ur_queue_properties_t>) -> Result<ur_queue_flags_t> {
    let flags =
        known_flags("queue", properties.map_or(0, |given| given.flags), UR_QUEUE_FLAGS_MASK)?;
    let has = |all| flags & all == all;
    let is_on_device = has(UR_QUEUE_FLAG_ON_DEVICE);
    for (is_refused, cause) in [
        (
            has(UR_QUEUE_FLAG_PRIORITY_LOW | UR_QUEUE_FLAG_PRIORITY_HIGH),
            "have both low and high priority",
        ),
        (
            has(UR_QUEUE_FLAG_SUBMISSION_BATCHED | UR_QUEUE_FLAG_SUBMISSION_IMMEDIATE),
            "be both batched and immediate",
        ),
        (
            is_on_device && !has(UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE),
            "be on the device and in order",
        ),
        (
            has(UR_QUEUE_FLAG_ON_DEVICE_DEFAULT) && !is_on_device,
            "be the device's default and not on the device",
        ),
    ] {
        ensure!(!is_refused, UR_RESULT_ERROR_INVALID_QUEUE_PROPERTIES, "a queue cannot {cause}");
    }
    Ok(flags)
}

/// Creates a queue. `pProperties` may be null.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urQueueCreate(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    pProperties: *const ur_queue_properties_t,
    phQueue: *mut ur_queue_handle_t,
) -> ur_result_t {
    entry!(urQueueCreate, {
        // SAFETY: `hContext` and `hDevice` are null or live; `phQueue` is null or writable.
        let (context, device, place) = unsafe {
            (Context::from_raw(hContext)?, Device::from_raw(hDevice)?, output!(phQueue)?)
        };
        context.index_of(&device)?;
        // SAFETY: `pProperties` is null or readable.
        let flags = flags(unsafe { pProperties.as_ref() })?;
        ensure!(
            flags & UR_QUEUE_FLAG_ON_DEVICE == 0
                || device.number(UR_DEVICE_INFO_QUEUE_ON_DEVICE_PROPERTIES)? != 0,
            UR_RESULT_ERROR_INVALID_QUEUE_PROPERTIES,
            "a queue cannot be on this device"
        );
        place.write(Queue::new(context.share(), device.share(), flags)?.into_raw());
        Ok(())
    })
}

/// Adds a reference to a queue.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urQueueRetain(hQueue: ur_queue_handle_t) -> ur_result_t {
    // SAFETY: `hQueue` is null or live.
    entry!(urQueueRetain, unsafe { Queue::from_raw(hQueue) }?.retain())
}

/// Gives up a reference to a queue. Its commands still run.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urQueueRelease(hQueue: ur_queue_handle_t) -> ur_result_t {
    // SAFETY: the handle is null or live.
    entry!(urQueueRelease, unsafe { Queue::from_raw(hQueue) }?.release())
}

/// Answers a query about a queue.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urQueueGetInfo(
    hQueue: ur_queue_handle_t,
    propName: ur_queue_info_t,
    propSize: usize,
    pPropValue: *mut c_void,
    pPropSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urQueueGetInfo, {
        // SAFETY: `hQueue` is null or live; the answer has room for `propSize` bytes.
        let (queue, info) =
            unsafe { (Queue::from_raw(hQueue)?, Info::new(propSize, pPropValue, pPropSizeRet)?) };
        match propName {
            UR_QUEUE_INFO_CONTEXT => info.value(queue.context.raw()),
            UR_QUEUE_INFO_DEVICE => info.value(queue.device.raw()),
            UR_QUEUE_INFO_FLAGS => info.value(queue.flags),
            UR_QUEUE_INFO_REFERENCE_COUNT => info.value(queue.reference_count()),
            UR_QUEUE_INFO_EMPTY => info.value(queue.scheduler.is_empty()?),
            UR_QUEUE_INFO_DEVICE_DEFAULT if queue.flags & UR_QUEUE_FLAG_ON_DEVICE_DEFAULT != 0 => {
                info.value(queue.raw())
            }
            UR_QUEUE_INFO_DEVICE_DEFAULT => Err(unanswered("the default queue on the device")),
            UR_QUEUE_INFO_SIZE => match &queue.on_device {
                Some(on_device) => info.value(on_device.size()?),
                None => Err(unanswered("the size of a queue on the host")),
            },
            other => Err(unknown("queue query", other.0)),
        }
    })
}

/// Gives the driver's own stream or queue, with every earlier command in it. An out-of-order queue
/// keeps to that stream from then on. Inside a native command, it gives that command's stream.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urQueueGetNativeHandle(
    hQueue: ur_queue_handle_t,
    pDesc: *mut ur_queue_native_desc_t,
    phNativeQueue: *mut ur_native_handle_t,
) -> ur_result_t {
    entry!(urQueueGetNativeHandle, {
        // SAFETY: `hQueue` is null or live; `phNativeQueue` is null or writable.
        let (queue, place) = unsafe { (Queue::from_raw(hQueue)?, output!(phNativeQueue)?) };
        queue.device.platform.check_native_handles()?;
        let (handle, data) = queue.native()?;
        // SAFETY: `pDesc` is null or readable.
        if let Some((descriptor, data)) = unsafe { pDesc.as_ref() }.zip(data) {
            // SAFETY: `descriptor.pNativeData` is null or writable.
            unsafe { offer(descriptor.pNativeData.cast(), data) };
        }
        place.write(handle);
        Ok(())
    })
}

/// Wraps a stream or queue of the application's. `hDevice` may be null.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urQueueCreateWithNativeHandle(
    hNativeQueue: ur_native_handle_t,
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    pProperties: *const ur_queue_native_properties_t,
    phQueue: *mut ur_queue_handle_t,
) -> ur_result_t {
    entry!(urQueueCreateWithNativeHandle, {
        // SAFETY: `hContext` and `hDevice` are null or live; `phQueue` is null or writable.
        let (context, device, place) = unsafe {
            (Context::from_raw(hContext)?, Device::from_optional(hDevice)?, output!(phQueue)?)
        };
        context.devices[0].platform.check_native_handles()?;
        // SAFETY: `pProperties` is null or readable.
        let next = unsafe { pProperties.as_ref() }.map_or(std::ptr::null(), |given| given.pNext);
        // SAFETY: each link of the `pNext` chain is the structure that its type names.
        let flags = flags(unsafe { chained(next, UR_STRUCTURE_TYPE_QUEUE_PROPERTIES) })?;
        ensure!(
            flags & UR_QUEUE_FLAG_ON_DEVICE == 0,
            UR_RESULT_ERROR_INVALID_QUEUE_PROPERTIES,
            "a queue on the device cannot be taken in"
        );
        // SAFETY: each link of the `pNext` chain is the structure that its type names.
        let descriptor =
            unsafe { chained::<ur_queue_native_desc_t>(next, UR_STRUCTURE_TYPE_QUEUE_NATIVE_DESC) };
        let data = descriptor.and_then(|descriptor| {
            // SAFETY: `pNativeData` is null or readable.
            unsafe { descriptor.pNativeData.cast::<i32>().as_ref() }.copied()
        });
        let guess = device.map_or_else(|| Arc::clone(&context.devices[0]), |device| device.share());
        context.index_of(&guess)?;
        // SAFETY: `pProperties` is null or readable; the native handle is a live object of this
        // kind.
        let (stream, owner) = unsafe {
            context.backend.import_stream(
                &*guess.backend,
                imported!(hNativeQueue, pProperties),
                data,
            )
        }?;
        let is_guessed = |native| guess.backend.native().is_ok_and(|own| own == native);
        let owner = owner
            .filter(|&native| !is_guessed(native))
            .and_then(|native| context.memory.find_native_device(native));
        let queue = Queue::imported(context.share(), owner.unwrap_or(guess), flags, stream);
        place.write(queue.into_raw());
        Ok(())
    })
}

/// Waits for a queue's commands. Reports the first that failed after its own call had returned.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urQueueFinish(hQueue: ur_queue_handle_t) -> ur_result_t {
    // SAFETY: `hQueue` is null or live.
    entry!(urQueueFinish, unsafe { Queue::from_raw(hQueue) }?.scheduler.finish())
}

/// Makes sure that a queue's commands will run without another call.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urQueueFlush(hQueue: ur_queue_handle_t) -> ur_result_t {
    // SAFETY: `hQueue` is null or live.
    entry!(urQueueFlush, unsafe { Queue::from_raw(hQueue) }?.scheduler.flush())
}

/// Answers `false`: graphs are recorded only through command buffers. libsycl asks before each command.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urQueueIsGraphCaptureEnabledExp(
    hQueue: ur_queue_handle_t,
    pResult: *mut bool,
) -> ur_result_t {
    entry!(urQueueIsGraphCaptureEnabledExp, {
        // SAFETY: `hQueue` is null or live.
        unsafe { Queue::from_raw(hQueue) }?;
        // SAFETY: `pResult` is null or writable.
        unsafe { output!(pResult) }?.write(false);
        Ok(())
    })
}
