//! Command buffers: their life, and their replays.

mod launches;
mod transfers;

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Arc;

pub use launches::*;
pub use transfers::*;
use urchin_abi::*;

use super::check::info::Info;
use super::check::pointers::unknown;
use super::check::wait_list::WaitList;
use super::destination::{Append, Enqueue};
use crate::core::command_buffer::{CommandBuffer, Options, RecordedCommand};
use crate::core::context::Context;
use crate::core::device::Device;
use crate::core::handle::Handle;
use crate::foreign;

/// Creates a command buffer. Recording into it runs nothing, and captures patterns and arguments.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urCommandBufferCreateExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    pCommandBufferDesc: *const ur_exp_command_buffer_desc_t,
    phCommandBuffer: *mut ur_exp_command_buffer_handle_t,
) -> ur_result_t {
    entry!(urCommandBufferCreateExp, {
        // SAFETY: `hContext` and `hDevice` are null or live.
        let (context, device) =
            unsafe { (Context::from_raw(hContext)?, Device::from_raw(hDevice)?) };
        // SAFETY: `phCommandBuffer` is null or writable; `pCommandBufferDesc` is null or readable.
        let (given, place) = unsafe { (input!(pCommandBufferDesc)?, output!(phCommandBuffer)?) };
        context.index_of(&device)?;
        let options = Options {
            is_updatable: given.isUpdatable != 0,
            is_in_order: given.isInOrder != 0,
            is_profiled: given.enableProfiling != 0,
        };
        place.write(CommandBuffer::new(context.share(), device.share(), options).into_raw());
        Ok(())
    })
}

/// Adds a reference to a command buffer.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urCommandBufferRetainExp(
    hCommandBuffer: ur_exp_command_buffer_handle_t,
) -> ur_result_t {
    // SAFETY: `hCommandBuffer` is null or live.
    entry!(urCommandBufferRetainExp, unsafe { CommandBuffer::from_raw(hCommandBuffer) }?.retain())
}

/// Gives up a reference to a command buffer. Replays that have been submitted still run.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urCommandBufferReleaseExp(
    hCommandBuffer: ur_exp_command_buffer_handle_t,
) -> ur_result_t {
    // SAFETY: `hCommandBuffer` is null or live.
    entry!(urCommandBufferReleaseExp, unsafe { CommandBuffer::from_raw(hCommandBuffer) }?.release())
}

/// Ends the recording, and lowers it to the driver's graphs or command lists where it has them.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urCommandBufferFinalizeExp(
    hCommandBuffer: ur_exp_command_buffer_handle_t,
) -> ur_result_t {
    entry!(
        urCommandBufferFinalizeExp,
        // SAFETY: `hCommandBuffer` is null or live.
        unsafe { CommandBuffer::from_raw(hCommandBuffer) }?.finalize()
    )
}

/// Replays a finalized command buffer on a queue of its own device and context. Each replay starts
/// after the one before it has ended, whichever queue that was on.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueCommandBufferExp(
    hQueue: ur_queue_handle_t,
    hCommandBuffer: ur_exp_command_buffer_handle_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueCommandBufferExp, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable;
        // `hCommandBuffer` is null or live.
        let (to, buffer) = unsafe {
            (
                Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent)?,
                CommandBuffer::from_raw(hCommandBuffer)?,
            )
        };
        to.with(UR_COMMAND_ENQUEUE_COMMAND_BUFFER_EXP, &[], |queue, order| {
            buffer.replay(queue, order)
        })
    })
}

/// Answers a query about a command buffer.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urCommandBufferGetInfoExp(
    hCommandBuffer: ur_exp_command_buffer_handle_t,
    propName: ur_exp_command_buffer_info_t,
    propSize: usize,
    pPropValue: *mut c_void,
    pPropSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urCommandBufferGetInfoExp, {
        // SAFETY: `hCommandBuffer` is null or live; the answer has room for `propSize` bytes.
        let (buffer, info) = unsafe {
            (
                CommandBuffer::from_raw(hCommandBuffer)?,
                Info::new(propSize, pPropValue, pPropSizeRet)?,
            )
        };
        match propName {
            UR_EXP_COMMAND_BUFFER_INFO_REFERENCE_COUNT => info.value(buffer.reference_count()),
            UR_EXP_COMMAND_BUFFER_INFO_DESCRIPTOR => info.value(ur_exp_command_buffer_desc_t {
                stype: UR_STRUCTURE_TYPE_EXP_COMMAND_BUFFER_DESC,
                pNext: null(),
                isUpdatable: buffer.options.is_updatable.into(),
                isInOrder: buffer.options.is_in_order.into(),
                enableProfiling: buffer.options.is_profiled.into(),
            }),
            other => Err(unknown("command buffer query", other.0)),
        }
    })
}

/// Gives the driver's own graph or command list, for a finalized command buffer that is one.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urCommandBufferGetNativeHandleExp(
    hCommandBuffer: ur_exp_command_buffer_handle_t,
    phNativeCommandBuffer: *mut ur_native_handle_t,
) -> ur_result_t {
    entry!(urCommandBufferGetNativeHandleExp, {
        // SAFETY: `hCommandBuffer` is null or live.
        let buffer = unsafe { CommandBuffer::from_raw(hCommandBuffer) }?;
        buffer.context.devices[0].platform.check_native_handles()?;
        // SAFETY: `phNativeCommandBuffer` is null or writable.
        unsafe { output!(phNativeCommandBuffer) }?.write(buffer.native()?);
        Ok(())
    })
}

/// Records commands of the driver's own API. `pfnNativeCommand` is called at once, and adds them to
/// the native handle that this command buffer and `hChildCommandBuffer` have during that call.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urCommandBufferAppendNativeCommandExp(
    hCommandBuffer: ur_exp_command_buffer_handle_t,
    pfnNativeCommand: ur_exp_command_buffer_native_command_function_t,
    pData: *mut c_void,
    hChildCommandBuffer: ur_exp_command_buffer_handle_t,
    numSyncPointsInWaitList: u32,
    pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
    pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
) -> ur_result_t {
    entry!(urCommandBufferAppendNativeCommandExp, {
        let (after, none) = ((numSyncPointsInWaitList, pSyncPointWaitList), null_mut());
        // SAFETY: the handles are null or live, the lists have their lengths, and outputs are
        // writable.
        let to = unsafe {
            Append::new(hCommandBuffer, after, (0, null()), pSyncPoint, none, null_mut())
        }?;
        // SAFETY: `hChildCommandBuffer` is null or live.
        let (function, child) = (*input!(pfnNativeCommand)?, unsafe {
            CommandBuffer::from_optional(hChildCommandBuffer)
        }?);
        // SAFETY: the caller gave this function, which takes these arguments.
        let call = || unsafe { foreign::call("native command", function as _, &[pData as usize]) };
        let command = to.buffer.record_native(child.as_deref().map(Arc::as_ref), call)?;
        to.node(UR_COMMAND_ENQUEUE_NATIVE_EXP, command, Vec::new(), None)
    })
}

/// Gives a recorded command a new event for later replays. The old one keeps its state.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urCommandBufferUpdateSignalEventExp(
    hCommand: ur_exp_command_buffer_command_handle_t,
    phSignalEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urCommandBufferUpdateSignalEventExp, {
        // SAFETY: `hCommand` is null or live; `phSignalEvent` is null or writable.
        let (command, place) =
            unsafe { (RecordedCommand::from_raw(hCommand)?, output!(phSignalEvent)?) };
        place.write(command.renew_signal()?.into_raw());
        Ok(())
    })
}

/// Replaces the events that a recorded command waits for in later replays, with as many others.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urCommandBufferUpdateWaitEventsExp(
    hCommand: ur_exp_command_buffer_command_handle_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
) -> ur_result_t {
    entry!(urCommandBufferUpdateWaitEventsExp, {
        // SAFETY: `hCommand` is null or live.
        let command = unsafe { RecordedCommand::from_raw(hCommand) }?;
        // SAFETY: the list is null or has that many handles, each null or live.
        command
            .replace_waits(unsafe { WaitList::new(numEventsInWaitList, phEventWaitList) }?.share())
    })
}
