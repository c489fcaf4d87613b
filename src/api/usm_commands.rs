//! A queue's fills, copies and hints on USM and pageable memory.

use std::ffi::c_void;

use urchin_abi::*;

use super::destination::Enqueue;
use super::transfers;

/// Fills `size` bytes, so that byte `i` becomes `pattern[i % patternSize]`.
///
/// The pattern has any size and `pMem` any alignment. The pattern is read before the call returns.
/// `UR_RESULT_ERROR_INVALID_SIZE` if a size is 0, if `size` is no multiple of `patternSize`, or if
/// the range leaves its allocation. A refused call writes nothing.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueUSMFill(
    hQueue: ur_queue_handle_t,
    pMem: *mut c_void,
    patternSize: usize,
    pPattern: *const c_void,
    size: usize,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueUSMFill, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        let to = unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?;
        // SAFETY: the caller keeps the memory that it names valid until the command has ended.
        unsafe {
            transfers::usm_fill(
                to,
                UR_COMMAND_USM_FILL,
                pMem,
                [size, size, 1],
                pPattern,
                patternSize,
            )
        }
    })
}

/// Fills `height` rows of `width` bytes that start `pitch` bytes apart.
///
/// Where `width` is no multiple of `patternSize`, the pattern runs on into the next row. Bytes
/// between rows are not touched, and the extent is `(height - 1) * pitch + width`.
/// `UR_RESULT_ERROR_INVALID_SIZE` if a size is 0, if `pitch < width`, if `width * height` is no
/// multiple of `patternSize`, or if the extent leaves its allocation.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueUSMFill2D(
    hQueue: ur_queue_handle_t,
    pMem: *mut c_void,
    pitch: usize,
    patternSize: usize,
    pPattern: *const c_void,
    width: usize,
    height: usize,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueUSMFill2D, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        let to = unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?;
        // SAFETY: the caller keeps the memory that it names valid until the command has ended.
        unsafe {
            transfers::usm_fill(
                to,
                UR_COMMAND_USM_FILL_2D,
                pMem,
                [pitch, width, height],
                pPattern,
                patternSize,
            )
        }
    })
}

/// Copies `size` bytes between any two of device, shared, host and pageable memory.
///
/// A copy that is not `blocking` keeps its place in the queue's order, for pageable memory too.
/// `UR_RESULT_ERROR_INVALID_SIZE` if `size` is 0 or a range leaves its allocation.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueUSMMemcpy(
    hQueue: ur_queue_handle_t,
    blocking: bool,
    pDst: *mut c_void,
    pSrc: *const c_void,
    size: usize,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueUSMMemcpy, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        let to = unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?;
        // SAFETY: the caller keeps the memory that it names valid until the command has ended.
        unsafe { transfers::usm_copy(to.blocking(blocking), pDst, pSrc, size) }
    })
}

/// Copies `height` rows of `width` bytes between any two kinds of memory.
///
/// Bytes between rows are not touched, so rectangles may interleave. A `width` of 0 copies nothing
/// and still gives its event. `UR_RESULT_ERROR_INVALID_SIZE` if `height` or a pitch is 0, if a pitch
/// is less than `width`, or if an extent of `(height - 1) * pitch + width` leaves its allocation.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueUSMMemcpy2D(
    hQueue: ur_queue_handle_t,
    blocking: bool,
    pDst: *mut c_void,
    dstPitch: usize,
    pSrc: *const c_void,
    srcPitch: usize,
    width: usize,
    height: usize,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueUSMMemcpy2D, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        let to = unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?;
        // SAFETY: the caller keeps the memory that it names valid until the command has ended.
        unsafe {
            transfers::usm_copy_2d(
                to.blocking(blocking),
                (pDst, dstPitch),
                (pSrc, srcPitch),
                width,
                height,
            )
        }
    })
}

/// Starts moving shared memory to the device or to the host. Does nothing to other memory.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueUSMPrefetch(
    hQueue: ur_queue_handle_t,
    pMem: *const c_void,
    size: usize,
    flags: ur_usm_migration_flags_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueUSMPrefetch, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        let to = unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?;
        // SAFETY: the caller keeps the memory that it names valid until the command has ended.
        unsafe { transfers::prefetch(to, pMem, size, flags) }
    })
}

/// Gives the driver advice about shared memory. Advice that it cannot take does nothing.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueUSMAdvise(
    hQueue: ur_queue_handle_t,
    pMem: *const c_void,
    size: usize,
    advice: ur_usm_advice_flags_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueUSMAdvise, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable; the
        // caller keeps the memory that it names valid until the command has ended.
        unsafe {
            transfers::advise(
                Enqueue::new(hQueue, 0, std::ptr::null(), phEvent)?,
                pMem,
                size,
                advice,
            )
        }
    })
}
