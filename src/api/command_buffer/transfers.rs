//! Recording fills, copies and hints.

use std::ffi::c_void;

use urchin_abi::*;

use crate::api::check::rect::Side;
use crate::api::destination::{Append, Destination};
use crate::api::transfers::{self, End, buffer_copy, buffer_copy_box, buffer_fill};

/// Records what `urEnqueueUSMMemcpy` does. The source is read at each replay.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urCommandBufferAppendUSMMemcpyExp(
    hCommandBuffer: ur_exp_command_buffer_handle_t,
    pDst: *mut c_void,
    pSrc: *const c_void,
    size: usize,
    numSyncPointsInWaitList: u32,
    pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
    phEvent: *mut ur_event_handle_t,
    phCommand: *mut ur_exp_command_buffer_command_handle_t,
) -> ur_result_t {
    entry!(urCommandBufferAppendUSMMemcpyExp, {
        // SAFETY: the handles are null or live, the lists have their lengths, and outputs are
        // writable.
        let to = unsafe {
            Append::new(
                hCommandBuffer,
                (numSyncPointsInWaitList, pSyncPointWaitList),
                (numEventsInWaitList, phEventWaitList),
                pSyncPoint,
                phEvent,
                phCommand,
            )
        }?;
        if transfers::is_sycls_nothing(size) {
            return to.accept_nothing(UR_COMMAND_USM_MEMCPY, &[]);
        }
        // SAFETY: the caller keeps the memory that it names valid until the command has ended.
        unsafe { transfers::usm_copy(to, pDst, pSrc, size) }
    })
}

/// Records what `urEnqueueUSMFill` does: any pattern, at any address.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urCommandBufferAppendUSMFillExp(
    hCommandBuffer: ur_exp_command_buffer_handle_t,
    pMemory: *mut c_void,
    pPattern: *const c_void,
    patternSize: usize,
    size: usize,
    numSyncPointsInWaitList: u32,
    pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
    phEvent: *mut ur_event_handle_t,
    phCommand: *mut ur_exp_command_buffer_command_handle_t,
) -> ur_result_t {
    entry!(urCommandBufferAppendUSMFillExp, {
        // SAFETY: the handles are null or live, the lists have their lengths, and outputs are
        // writable.
        let to = unsafe {
            Append::new(
                hCommandBuffer,
                (numSyncPointsInWaitList, pSyncPointWaitList),
                (numEventsInWaitList, phEventWaitList),
                pSyncPoint,
                phEvent,
                phCommand,
            )
        }?;
        if transfers::is_sycls_nothing(size) {
            return to.accept_nothing(UR_COMMAND_USM_FILL, &[]);
        }
        // SAFETY: the caller keeps the memory that it names valid until the command has ended.
        unsafe {
            transfers::usm_fill(
                to,
                UR_COMMAND_USM_FILL,
                pMemory,
                [size, size, 1],
                pPattern,
                patternSize,
            )
        }
    })
}

/// Records what `urEnqueueUSMPrefetch` does.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urCommandBufferAppendUSMPrefetchExp(
    hCommandBuffer: ur_exp_command_buffer_handle_t,
    pMemory: *const c_void,
    size: usize,
    flags: ur_usm_migration_flags_t,
    numSyncPointsInWaitList: u32,
    pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
    phEvent: *mut ur_event_handle_t,
    phCommand: *mut ur_exp_command_buffer_command_handle_t,
) -> ur_result_t {
    entry!(urCommandBufferAppendUSMPrefetchExp, {
        // SAFETY: the handles are null or live, the lists have their lengths, and outputs are
        // writable.
        let to = unsafe {
            Append::new(
                hCommandBuffer,
                (numSyncPointsInWaitList, pSyncPointWaitList),
                (numEventsInWaitList, phEventWaitList),
                pSyncPoint,
                phEvent,
                phCommand,
            )
        }?;
        // SAFETY: the caller keeps the memory that it names valid until the command has ended.
        unsafe { transfers::prefetch(to, pMemory, size, flags) }
    })
}

/// Records what `urEnqueueUSMAdvise` does.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urCommandBufferAppendUSMAdviseExp(
    hCommandBuffer: ur_exp_command_buffer_handle_t,
    pMemory: *const c_void,
    size: usize,
    advice: ur_usm_advice_flags_t,
    numSyncPointsInWaitList: u32,
    pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
    phEvent: *mut ur_event_handle_t,
    phCommand: *mut ur_exp_command_buffer_command_handle_t,
) -> ur_result_t {
    entry!(urCommandBufferAppendUSMAdviseExp, {
        // SAFETY: the handles are null or live, the lists have their lengths, and outputs are
        // writable.
        let to = unsafe {
            Append::new(
                hCommandBuffer,
                (numSyncPointsInWaitList, pSyncPointWaitList),
                (numEventsInWaitList, phEventWaitList),
                pSyncPoint,
                phEvent,
                phCommand,
            )
        }?;
        // SAFETY: the caller keeps the memory that it names valid until the command has ended.
        unsafe { transfers::advise(to, pMemory, size, advice) }
    })
}

/// Records what `urEnqueueMemBufferCopy` does.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urCommandBufferAppendMemBufferCopyExp(
    hCommandBuffer: ur_exp_command_buffer_handle_t,
    hSrcMem: ur_mem_handle_t,
    hDstMem: ur_mem_handle_t,
    srcOffset: usize,
    dstOffset: usize,
    size: usize,
    numSyncPointsInWaitList: u32,
    pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
    phEvent: *mut ur_event_handle_t,
    phCommand: *mut ur_exp_command_buffer_command_handle_t,
) -> ur_result_t {
    entry!(urCommandBufferAppendMemBufferCopyExp, {
        // SAFETY: the handles are null or live, the lists have their lengths, and outputs are
        // writable.
        let to = unsafe {
            Append::new(
                hCommandBuffer,
                (numSyncPointsInWaitList, pSyncPointWaitList),
                (numEventsInWaitList, phEventWaitList),
                pSyncPoint,
                phEvent,
                phCommand,
            )
        }?;
        // SAFETY: each buffer is null or live, and host memory stays valid until the command has
        // ended.
        unsafe {
            buffer_copy(
                to,
                (End::Buffer(hDstMem), dstOffset),
                (End::Buffer(hSrcMem), srcOffset),
                size,
            )
        }
    })
}

/// Records what `urEnqueueMemBufferWrite` does. The source is read at each replay.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urCommandBufferAppendMemBufferWriteExp(
    hCommandBuffer: ur_exp_command_buffer_handle_t,
    hBuffer: ur_mem_handle_t,
    offset: usize,
    size: usize,
    pSrc: *const c_void,
    numSyncPointsInWaitList: u32,
    pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
    phEvent: *mut ur_event_handle_t,
    phCommand: *mut ur_exp_command_buffer_command_handle_t,
) -> ur_result_t {
    entry!(urCommandBufferAppendMemBufferWriteExp, {
        // SAFETY: the handles are null or live, the lists have their lengths, and outputs are
        // writable.
        let to = unsafe {
            Append::new(
                hCommandBuffer,
                (numSyncPointsInWaitList, pSyncPointWaitList),
                (numEventsInWaitList, phEventWaitList),
                pSyncPoint,
                phEvent,
                phCommand,
            )
        }?;
        // SAFETY: each buffer is null or live, and host memory stays valid until the command has
        // ended.
        unsafe { buffer_copy(to, (End::Buffer(hBuffer), offset), (End::Host(pSrc), 0), size) }
    })
}

/// Records what `urEnqueueMemBufferRead` does.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urCommandBufferAppendMemBufferReadExp(
    hCommandBuffer: ur_exp_command_buffer_handle_t,
    hBuffer: ur_mem_handle_t,
    offset: usize,
    size: usize,
    pDst: *mut c_void,
    numSyncPointsInWaitList: u32,
    pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
    phEvent: *mut ur_event_handle_t,
    phCommand: *mut ur_exp_command_buffer_command_handle_t,
) -> ur_result_t {
    entry!(urCommandBufferAppendMemBufferReadExp, {
        // SAFETY: the handles are null or live, the lists have their lengths, and outputs are
        // writable.
        let to = unsafe {
            Append::new(
                hCommandBuffer,
                (numSyncPointsInWaitList, pSyncPointWaitList),
                (numEventsInWaitList, phEventWaitList),
                pSyncPoint,
                phEvent,
                phCommand,
            )
        }?;
        // SAFETY: each buffer is null or live, and host memory stays valid until the command has
        // ended.
        unsafe { buffer_copy(to, (End::Host(pDst), 0), (End::Buffer(hBuffer), offset), size) }
    })
}

/// Records what `urEnqueueMemBufferCopyRect` does.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urCommandBufferAppendMemBufferCopyRectExp(
    hCommandBuffer: ur_exp_command_buffer_handle_t,
    hSrcMem: ur_mem_handle_t,
    hDstMem: ur_mem_handle_t,
    srcOrigin: ur_rect_offset_t,
    dstOrigin: ur_rect_offset_t,
    region: ur_rect_region_t,
    srcRowPitch: usize,
    srcSlicePitch: usize,
    dstRowPitch: usize,
    dstSlicePitch: usize,
    numSyncPointsInWaitList: u32,
    pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
    phEvent: *mut ur_event_handle_t,
    phCommand: *mut ur_exp_command_buffer_command_handle_t,
) -> ur_result_t {
    entry!(urCommandBufferAppendMemBufferCopyRectExp, {
        // SAFETY: the handles are null or live, the lists have their lengths, and outputs are
        // writable.
        let to = unsafe {
            Append::new(
                hCommandBuffer,
                (numSyncPointsInWaitList, pSyncPointWaitList),
                (numEventsInWaitList, phEventWaitList),
                pSyncPoint,
                phEvent,
                phCommand,
            )
        }?;
        let dst = (End::Buffer(hDstMem), Side::new(dstOrigin, dstRowPitch, dstSlicePitch));
        let src = (End::Buffer(hSrcMem), Side::new(srcOrigin, srcRowPitch, srcSlicePitch));
        // SAFETY: each buffer is null or live, and host memory stays valid until the command has
        // ended.
        unsafe { buffer_copy_box(to, dst, src, region) }
    })
}

/// Records what `urEnqueueMemBufferWriteRect` does. The source is read at each replay.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urCommandBufferAppendMemBufferWriteRectExp(
    hCommandBuffer: ur_exp_command_buffer_handle_t,
    hBuffer: ur_mem_handle_t,
    bufferOffset: ur_rect_offset_t,
    hostOffset: ur_rect_offset_t,
    region: ur_rect_region_t,
    bufferRowPitch: usize,
    bufferSlicePitch: usize,
    hostRowPitch: usize,
    hostSlicePitch: usize,
    pSrc: *mut c_void,
    numSyncPointsInWaitList: u32,
    pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
    phEvent: *mut ur_event_handle_t,
    phCommand: *mut ur_exp_command_buffer_command_handle_t,
) -> ur_result_t {
    entry!(urCommandBufferAppendMemBufferWriteRectExp, {
        // SAFETY: the handles are null or live, the lists have their lengths, and outputs are
        // writable.
        let to = unsafe {
            Append::new(
                hCommandBuffer,
                (numSyncPointsInWaitList, pSyncPointWaitList),
                (numEventsInWaitList, phEventWaitList),
                pSyncPoint,
                phEvent,
                phCommand,
            )
        }?;
        let dst = (End::Buffer(hBuffer), Side::new(bufferOffset, bufferRowPitch, bufferSlicePitch));
        let src = (End::Host(pSrc), Side::new(hostOffset, hostRowPitch, hostSlicePitch));
        // SAFETY: each buffer is null or live, and host memory stays valid until the command has
        // ended.
        unsafe { buffer_copy_box(to, dst, src, region) }
    })
}

/// Records what `urEnqueueMemBufferReadRect` does.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urCommandBufferAppendMemBufferReadRectExp(
    hCommandBuffer: ur_exp_command_buffer_handle_t,
    hBuffer: ur_mem_handle_t,
    bufferOffset: ur_rect_offset_t,
    hostOffset: ur_rect_offset_t,
    region: ur_rect_region_t,
    bufferRowPitch: usize,
    bufferSlicePitch: usize,
    hostRowPitch: usize,
    hostSlicePitch: usize,
    pDst: *mut c_void,
    numSyncPointsInWaitList: u32,
    pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
    phEvent: *mut ur_event_handle_t,
    phCommand: *mut ur_exp_command_buffer_command_handle_t,
) -> ur_result_t {
    entry!(urCommandBufferAppendMemBufferReadRectExp, {
        // SAFETY: the handles are null or live, the lists have their lengths, and outputs are
        // writable.
        let to = unsafe {
            Append::new(
                hCommandBuffer,
                (numSyncPointsInWaitList, pSyncPointWaitList),
                (numEventsInWaitList, phEventWaitList),
                pSyncPoint,
                phEvent,
                phCommand,
            )
        }?;
        let dst = (End::Host(pDst), Side::new(hostOffset, hostRowPitch, hostSlicePitch));
        let src = (End::Buffer(hBuffer), Side::new(bufferOffset, bufferRowPitch, bufferSlicePitch));
        // SAFETY: each buffer is null or live, and host memory stays valid until the command has
        // ended.
        unsafe { buffer_copy_box(to, dst, src, region) }
    })
}

/// Records what `urEnqueueMemBufferFill` does: any pattern, at any offset.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urCommandBufferAppendMemBufferFillExp(
    hCommandBuffer: ur_exp_command_buffer_handle_t,
    hBuffer: ur_mem_handle_t,
    pPattern: *const c_void,
    patternSize: usize,
    offset: usize,
    size: usize,
    numSyncPointsInWaitList: u32,
    pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
    phEvent: *mut ur_event_handle_t,
    phCommand: *mut ur_exp_command_buffer_command_handle_t,
) -> ur_result_t {
    entry!(urCommandBufferAppendMemBufferFillExp, {
        // SAFETY: the handles are null or live, the lists have their lengths, and outputs are
        // writable.
        let to = unsafe {
            Append::new(
                hCommandBuffer,
                (numSyncPointsInWaitList, pSyncPointWaitList),
                (numEventsInWaitList, phEventWaitList),
                pSyncPoint,
                phEvent,
                phCommand,
            )
        }?;
        // SAFETY: `hBuffer` is null or live, and `pPattern` is null or has `patternSize` bytes.
        unsafe { buffer_fill(to, hBuffer, offset, size, pPattern, patternSize) }
    })
}
