//! Semaphores that another API, such as Vulkan, has exported.

use urchin_abi::*;
use urchin_hal::backend::SemaphoreStep;
use urchin_hal::{Error, Result, ensure};

use super::{ContextAndDevice, file_descriptor};
use crate::api::check::pointers::unknown;
use crate::api::destination::{Destination, Enqueue};
use crate::core::external::{self, ExternalSemaphore};
use crate::core::handle::Handle;
use crate::core::submission::Submission;

/// Imports a binary or a timeline semaphore. The description's chain holds a
/// `ur_exp_file_descriptor_t`, which the driver takes over on success.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urBindlessImagesImportExternalSemaphoreExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    semHandleType: ur_exp_external_semaphore_type_t,
    pExternalSemaphoreDesc: *mut ur_exp_external_semaphore_desc_t,
    phExternalSemaphore: *mut ur_exp_external_semaphore_handle_t,
) -> ur_result_t {
    entry!(urBindlessImagesImportExternalSemaphoreExp, {
        // SAFETY: the handles are null or live; the pointers are null or valid.
        let (on, given, place) = unsafe {
            let on = ContextAndDevice::new(hContext, hDevice)?;
            (on, input!(pExternalSemaphoreDesc)?, output!(phExternalSemaphore)?)
        };
        external::importer(&on.context, &on.device, external::SEMAPHORES)?;
        let is_timeline = match semHandleType {
            UR_EXP_EXTERNAL_SEMAPHORE_TYPE_OPAQUE_FD => false,
            UR_EXP_EXTERNAL_SEMAPHORE_TYPE_TIMELINE_FD => true,
            other if other.0 > UR_EXP_EXTERNAL_SEMAPHORE_TYPE_WIN32_NT_DX11_FENCE.0 => {
                return Err(unknown("type of semaphore", other.0));
            }
            _ => return Err(Error::unsupported("semaphores other than file descriptors")),
        };
        // SAFETY: the chain is the caller's own.
        let descriptor = unsafe { file_descriptor(given.pNext) }?;
        let (context, device) = (on.context.share(), on.device.share());
        place
            .write(ExternalSemaphore::import(context, device, descriptor, is_timeline)?.into_raw());
        Ok(())
    })
}

/// Releases a semaphore without waiting. It lasts until the work in flight has ended.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urBindlessImagesReleaseExternalSemaphoreExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    hExternalSemaphore: ur_exp_external_semaphore_handle_t,
) -> ur_result_t {
    entry!(urBindlessImagesReleaseExternalSemaphoreExp, {
        // SAFETY: the handles are null or live.
        let (on, semaphore) = unsafe {
            (
                ContextAndDevice::new(hContext, hDevice)?,
                ExternalSemaphore::from_raw(hExternalSemaphore)?,
            )
        };
        semaphore.import.check_place(&on.context, &on.device)?;
        semaphore.release()
    })
}

unsafe fn enqueue(
    to: Enqueue<'_>,
    kind: ur_command_t,
    semaphore: ur_exp_external_semaphore_handle_t,
    value: Option<u64>,
) -> Result<()> {
    // SAFETY: the handle is null or live.
    let semaphore = unsafe { ExternalSemaphore::from_raw(semaphore) }?;
    semaphore.import.check_place(to.context(), to.device())?;
    let is_timeline = semaphore.is_timeline;
    ensure!(
        value.is_some() || !is_timeline,
        UR_RESULT_ERROR_INVALID_VALUE,
        "a timeline semaphore needs a value"
    );
    let step = SemaphoreStep {
        semaphore: semaphore.import.kept.object.handle(),
        is_signal: kind == UR_COMMAND_EXTERNAL_SEMAPHORE_SIGNAL_EXP,
        value: value.filter(|_| is_timeline),
    };
    if is_timeline {
        // SAFETY: the command names no memory, and the reaper keeps the semaphore.
        return unsafe { to.accept(kind, &step, &[]) };
    }
    // The other API may use a binary semaphore only once the driver has been given this step.
    to.with(kind, &[], |queue, order| {
        let wants_event = order.event.is_some();
        // SAFETY: as above.
        let event = unsafe { Submission { event: Some(kind), ..order }.submit(queue, &step) }?;
        if let Some(end) =
            event.as_ref().map(|event| event.completion()).filter(|end| !end.is_gated())
        {
            end.marker()?;
        }
        Ok(event.filter(|_| wants_event))
    })
}

/// Waits until a binary semaphore is signalled, or a timeline has reached `waitValue`.
///
/// For a binary one, the other API must already have submitted the signal.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urBindlessImagesWaitExternalSemaphoreExp(
    hQueue: ur_queue_handle_t,
    hSemaphore: ur_exp_external_semaphore_handle_t,
    hasWaitValue: bool,
    waitValue: u64,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urBindlessImagesWaitExternalSemaphoreExp, {
        let (kind, value) =
            (UR_COMMAND_EXTERNAL_SEMAPHORE_WAIT_EXP, hasWaitValue.then_some(waitValue));
        // SAFETY: the arguments are the caller's own.
        unsafe {
            let to = Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent)?;
            enqueue(to, kind, hSemaphore, value)
        }
    })
}

/// Signals a binary semaphore, or sets a timeline to `signalValue`.
///
/// For a binary one, the driver has the signal on return, unless a host task holds the command up.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urBindlessImagesSignalExternalSemaphoreExp(
    hQueue: ur_queue_handle_t,
    hSemaphore: ur_exp_external_semaphore_handle_t,
    hasSignalValue: bool,
    signalValue: u64,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urBindlessImagesSignalExternalSemaphoreExp, {
        let (kind, value) =
            (UR_COMMAND_EXTERNAL_SEMAPHORE_SIGNAL_EXP, hasSignalValue.then_some(signalValue));
        // SAFETY: the arguments are the caller's own.
        unsafe {
            let to = Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent)?;
            enqueue(to, kind, hSemaphore, value)
        }
    })
}
