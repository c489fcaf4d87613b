//! A queue's commands that move no bytes: waits, timestamps and the application's own work.

use std::ffi::c_void;

use urchin_abi::*;

use super::check::mem::Mem;
use super::check::pointers::known_flags;
use super::destination::{Destination, Enqueue};
use crate::core::buffer::Use;
use crate::foreign;
use crate::schedule::HostTask;

/// Completes after its wait list. With no list, or on an in-order queue, it also completes after
/// the queue's earlier commands.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueEventsWait(
    hQueue: ur_queue_handle_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(
        urEnqueueEventsWait,
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?
            .mark(UR_COMMAND_EVENTS_WAIT)
    )
}

/// Like `urEnqueueEventsWait`, and the queue's later commands start after it.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueEventsWaitWithBarrier(
    hQueue: ur_queue_handle_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(
        urEnqueueEventsWaitWithBarrier,
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?
            .mark(UR_COMMAND_EVENTS_WAIT_WITH_BARRIER)
    )
}

/// Like `urEnqueueEventsWaitWithBarrier`. The flags are hints.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueEventsWaitWithBarrierExt(
    hQueue: ur_queue_handle_t,
    pProperties: *const ur_exp_enqueue_ext_properties_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueEventsWaitWithBarrierExt, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        let to = unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?;
        known_flags(
            "barrier",
            // SAFETY: `pProperties` is null or readable.
            unsafe { pProperties.as_ref() }.map_or(0, |given| given.flags),
            UR_EXP_ENQUEUE_EXT_FLAGS_MASK,
        )?;
        to.mark(UR_COMMAND_EVENTS_WAIT_WITH_BARRIER)
    })
}

/// Like `urEnqueueEventsWait`, and the event's profiling times are those of that moment, on any queue.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueTimestampRecordingExp(
    hQueue: ur_queue_handle_t,
    blocking: bool,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueTimestampRecordingExp, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        let to = unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?;
        address!(phEvent)?;
        to.blocking(blocking).mark(UR_COMMAND_TIMESTAMP_RECORDING_EXP)
    })
}

/// Calls a function on one of Urchin's threads, at this place in the queue's order.
///
/// It may block, and may call Urchin, but cannot wait for its own queue.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueHostTaskExp(
    hQueue: ur_queue_handle_t,
    pfnHostTask: ur_exp_host_task_function_t,
    data: *mut c_void,
    pProperties: *const ur_exp_host_task_properties_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueHostTaskExp, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        let (to, function) = (
            unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?,
            *input!(pfnHostTask)?,
        );
        known_flags(
            "host task",
            // SAFETY: `pProperties` is null or readable.
            unsafe { pProperties.as_ref() }.map_or(0, |given| given.flags),
            UR_EXP_HOST_TASK_FLAGS_MASK,
        )?;
        // SAFETY: the caller keeps the function and its data valid until the task has run.
        unsafe {
            to.accept(UR_COMMAND_HOST_TASK_EXP, &HostTask { function, data: data as usize }, &[])
        }
    })
}

/// Calls a function before returning, to put the application's own work on the queue's stream.
///
/// It first waits for any host task or pageable copy that it depends on. Inside the function, the
/// queue's native handle is the stream of this command, and the queue's device is current.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueNativeCommandExp(
    hQueue: ur_queue_handle_t,
    pfnNativeEnqueue: ur_exp_enqueue_native_command_function_t,
    data: *mut c_void,
    numMemsInMemList: u32,
    phMemList: *const ur_mem_handle_t,
    pProperties: *const ur_exp_enqueue_native_command_properties_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueNativeCommandExp, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        let (to, function) = (
            unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?,
            *input!(pfnNativeEnqueue)?,
        );
        // SAFETY: `pProperties` is null or readable.
        let flags = unsafe { pProperties.as_ref() }.map_or(0, |given| given.flags);
        known_flags("native command", flags, UR_EXP_ENQUEUE_NATIVE_COMMAND_FLAGS_MASK)?;
        let mut buffers = Vec::new();
        // SAFETY: `phMemList` is null or has `numMemsInMemList` entries.
        for &memory in unsafe { list!(phMemList, numMemsInMemList) }? {
            // SAFETY: each listed handle is null or live.
            match unsafe { Mem::from_raw(memory) }? {
                Mem::Buffer(buffer) => buffers.push(buffer.share()),
                // The driver moves an image to the device that uses it.
                Mem::Image(_) => {}
            }
        }
        buffers.iter().try_for_each(|buffer| buffer.locate(to.context(), to.device()).map(drop))?;
        let uses: Vec<_> = buffers.into_iter().map(|buffer| Use::whole(buffer, true)).collect();
        to.with(UR_COMMAND_ENQUEUE_NATIVE_EXP, &uses, |queue, order| {
            // SAFETY: the caller gave this function, which takes these arguments.
            let call = || unsafe {
                foreign::call("native command", function as _, &[hQueue as usize, data as usize])
            };
            order.submit_native(queue, &call)
        })
    })
}
