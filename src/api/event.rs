//! Events.

use std::ffi::c_void;
use std::ptr::null_mut;

use urchin_abi::*;
use urchin_hal::{Result, bail, ensure};

use super::check::info::Info;
use super::check::pointers::unknown;
use crate::core::context::Context;
use crate::core::event::Event;
use crate::core::handle::Handle;
use crate::foreign;

/// Answers a query about an event. The status of a command that failed is `UR_EVENT_STATUS_ERROR`.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEventGetInfo(
    hEvent: ur_event_handle_t,
    propName: ur_event_info_t,
    propSize: usize,
    pPropValue: *mut c_void,
    pPropSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urEventGetInfo, {
        // SAFETY: `hEvent` is null or live; the answer has room for `propSize` bytes.
        let (event, info) =
            unsafe { (Event::from_raw(hEvent)?, Info::new(propSize, pPropValue, pPropSizeRet)?) };
        match propName {
            UR_EVENT_INFO_COMMAND_QUEUE => {
                info.value(event.queue().map_or(null_mut(), |queue| queue.raw()))
            }
            UR_EVENT_INFO_CONTEXT => info.value(event.context().raw()),
            UR_EVENT_INFO_COMMAND_TYPE => info.value(event.command),
            UR_EVENT_INFO_COMMAND_EXECUTION_STATUS => info.value(event.completion().status()),
            UR_EVENT_INFO_REFERENCE_COUNT => info.value(event.reference_count()),
            other => Err(unknown("event query", other.0)),
        }
    })
}

/// Gives a time of a command on a profiling queue, in nanoseconds of `CLOCK_MONOTONIC`. Asking for
/// its start or end waits for the command.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEventGetProfilingInfo(
    hEvent: ur_event_handle_t,
    propName: ur_profiling_info_t,
    propSize: usize,
    pPropValue: *mut c_void,
    pPropSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urEventGetProfilingInfo, {
        // SAFETY: `hEvent` is null or live.
        let event = unsafe { Event::from_raw(hEvent) }?;
        if propName.0 > UR_PROFILING_INFO_COMMAND_COMPLETE.0 {
            return Err(unknown("profiling query", propName.0));
        }
        ensure!(
            propSize > 0 || pPropValue.is_null(),
            UR_RESULT_ERROR_INVALID_VALUE,
            "propSize is 0"
        );
        let time = event.time(propName)?;
        // SAFETY: the answer has room for `propSize` bytes.
        unsafe { Info::new(propSize, pPropValue, pPropSizeRet) }?.value(time)
    })
}

/// Waits for all the events, and reports the first whose command failed.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEventWait(
    numEvents: u32,
    phEventWaitList: *const ur_event_handle_t,
) -> ur_result_t {
    entry!(urEventWait, {
        address!(phEventWaitList)?;
        ensure!(numEvents > 0, UR_RESULT_ERROR_INVALID_VALUE, "numEvents is 0");
        // SAFETY: `phEventWaitList` is null or has `numEvents` entries.
        let events = unsafe { list!(phEventWaitList, numEvents) }?;
        // SAFETY: `event` is null or live.
        events.iter().try_for_each(|&event| unsafe { Event::from_raw(event) }.map(drop))?;
        // SAFETY: `event` is null or live.
        events
            .iter()
            .map(|&event| unsafe { Event::from_raw(event) }?.wait())
            .fold(Ok(()), Result::and)
    })
}

/// Adds a reference to an event.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEventRetain(hEvent: ur_event_handle_t) -> ur_result_t {
    // SAFETY: `hEvent` is null or live.
    entry!(urEventRetain, unsafe { Event::from_raw(hEvent) }?.retain())
}

/// Gives up a reference to an event. Its command still runs.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEventRelease(hEvent: ur_event_handle_t) -> ur_result_t {
    // SAFETY: `hEvent` is null or live.
    entry!(urEventRelease, unsafe { Event::from_raw(hEvent) }?.release())
}

/// Gives the driver's own event. Waits until the command has been handed to the driver.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEventGetNativeHandle(
    hEvent: ur_event_handle_t,
    phNativeEvent: *mut ur_native_handle_t,
) -> ur_result_t {
    entry!(urEventGetNativeHandle, {
        // SAFETY: `hEvent` is null or live.
        let event = unsafe { Event::from_raw(hEvent) }?;
        event.context().devices[0].platform.check_native_handles()?;
        // SAFETY: `phNativeEvent` is null or writable.
        unsafe { output!(phNativeEvent) }?.write(event.export()?);
        Ok(())
    })
}

/// Wraps an event of the application's. A null one gives an event that is already complete.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEventCreateWithNativeHandle(
    hNativeEvent: ur_native_handle_t,
    hContext: ur_context_handle_t,
    pProperties: *const ur_event_native_properties_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEventCreateWithNativeHandle, {
        // SAFETY: `hContext` is null or live; `phEvent` is null or writable.
        let (context, place) = unsafe { (Context::from_raw(hContext)?, output!(phEvent)?) };
        context.devices[0].platform.check_native_handles()?;
        // SAFETY: `pProperties` is null or readable; the native handle is a live object of this
        // kind.
        let made = unsafe { Event::import(context.share(), imported!(hNativeEvent, pProperties)) }?;
        place.write(made.into_raw());
        Ok(())
    })
}

/// Calls back, on any thread, once a command has come at least as far as `execStatus` or has
/// failed. The callback may call Urchin.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEventSetCallback(
    hEvent: ur_event_handle_t,
    execStatus: ur_execution_info_t,
    pfnNotify: ur_event_callback_t,
    pUserData: *mut c_void,
) -> ur_result_t {
    entry!(urEventSetCallback, {
        // SAFETY: `hEvent` is null or live.
        let (event, notify, data) =
            (unsafe { Event::from_raw(hEvent) }?, *input!(pfnNotify)?, pUserData as usize);
        match execStatus {
            UR_EXECUTION_INFO_COMPLETE
            | UR_EXECUTION_INFO_RUNNING
            | UR_EXECUTION_INFO_SUBMITTED => {}
            UR_EXECUTION_INFO_QUEUED => bail!(
                UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION,
                "every event has already been queued"
            ),
            other => return Err(unknown("execution status", other.0)),
        }
        let kept = event.share();
        // SAFETY: the caller gave this function and its data, to be called on any thread.
        event.notify(execStatus, move || unsafe {
            foreign::notify(
                "event callback",
                notify as _,
                &[kept.raw() as usize, execStatus.0 as usize, data],
            )
        });
        Ok(())
    })
}
