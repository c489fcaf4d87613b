//! A queue's commands on buffers.

use std::ffi::c_void;

use urchin_abi::*;

use super::check::pointers::known_flags;
use super::check::rect::{Side, part};
use super::destination::Enqueue;
use super::transfers::{End, buffer_copy, buffer_copy_box, buffer_fill};
use crate::core::buffer::Buffer;
use crate::core::handle::Handle;

/// Copies `size` bytes at `offset` out of a buffer.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueMemBufferRead(
    hQueue: ur_queue_handle_t,
    hBuffer: ur_mem_handle_t,
    blockingRead: bool,
    offset: usize,
    size: usize,
    pDst: *mut c_void,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueMemBufferRead, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        let to = unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?;
        // SAFETY: each buffer is null or live, and host memory stays valid until the command has
        // ended.
        unsafe {
            buffer_copy(
                to.blocking(blockingRead),
                (End::Host(pDst), 0),
                (End::Buffer(hBuffer), offset),
                size,
            )
        }
    })
}

/// Copies `size` bytes into a buffer at `offset`.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueMemBufferWrite(
    hQueue: ur_queue_handle_t,
    hBuffer: ur_mem_handle_t,
    blockingWrite: bool,
    offset: usize,
    size: usize,
    pSrc: *const c_void,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueMemBufferWrite, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        let to = unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?;
        // SAFETY: each buffer is null or live, and host memory stays valid until the command has
        // ended.
        unsafe {
            buffer_copy(
                to.blocking(blockingWrite),
                (End::Buffer(hBuffer), offset),
                (End::Host(pSrc), 0),
                size,
            )
        }
    })
}

/// Copies `size` bytes from one buffer to another.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueMemBufferCopy(
    hQueue: ur_queue_handle_t,
    hBufferSrc: ur_mem_handle_t,
    hBufferDst: ur_mem_handle_t,
    srcOffset: usize,
    dstOffset: usize,
    size: usize,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueMemBufferCopy, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        let to = unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?;
        // SAFETY: each buffer is null or live, and host memory stays valid until the command has
        // ended.
        unsafe {
            buffer_copy(
                to,
                (End::Buffer(hBufferDst), dstOffset),
                (End::Buffer(hBufferSrc), srcOffset),
                size,
            )
        }
    })
}

/// Copies a box out of a buffer. `x` and `width` are in bytes, and a pitch of 0 leaves no gaps.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueMemBufferReadRect(
    hQueue: ur_queue_handle_t,
    hBuffer: ur_mem_handle_t,
    blockingRead: bool,
    bufferOrigin: ur_rect_offset_t,
    hostOrigin: ur_rect_offset_t,
    region: ur_rect_region_t,
    bufferRowPitch: usize,
    bufferSlicePitch: usize,
    hostRowPitch: usize,
    hostSlicePitch: usize,
    pDst: *mut c_void,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueMemBufferReadRect, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        let to = unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?;
        let dst = (End::Host(pDst), Side::new(hostOrigin, hostRowPitch, hostSlicePitch));
        let src = (End::Buffer(hBuffer), Side::new(bufferOrigin, bufferRowPitch, bufferSlicePitch));
        // SAFETY: each buffer is null or live, and host memory stays valid until the command has
        // ended.
        unsafe { buffer_copy_box(to.blocking(blockingRead), dst, src, region) }
    })
}

/// Copies a box into a buffer. `x` and `width` are in bytes, and a pitch of 0 leaves no gaps.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueMemBufferWriteRect(
    hQueue: ur_queue_handle_t,
    hBuffer: ur_mem_handle_t,
    blockingWrite: bool,
    bufferOrigin: ur_rect_offset_t,
    hostOrigin: ur_rect_offset_t,
    region: ur_rect_region_t,
    bufferRowPitch: usize,
    bufferSlicePitch: usize,
    hostRowPitch: usize,
    hostSlicePitch: usize,
    pSrc: *mut c_void,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueMemBufferWriteRect, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        let to = unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?;
        let dst = (End::Buffer(hBuffer), Side::new(bufferOrigin, bufferRowPitch, bufferSlicePitch));
        let src = (End::Host(pSrc), Side::new(hostOrigin, hostRowPitch, hostSlicePitch));
        // SAFETY: each buffer is null or live, and host memory stays valid until the command has
        // ended.
        unsafe { buffer_copy_box(to.blocking(blockingWrite), dst, src, region) }
    })
}

/// Copies a box between buffers. `x` and `width` are in bytes, and a pitch of 0 leaves no gaps.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueMemBufferCopyRect(
    hQueue: ur_queue_handle_t,
    hBufferSrc: ur_mem_handle_t,
    hBufferDst: ur_mem_handle_t,
    srcOrigin: ur_rect_offset_t,
    dstOrigin: ur_rect_offset_t,
    region: ur_rect_region_t,
    srcRowPitch: usize,
    srcSlicePitch: usize,
    dstRowPitch: usize,
    dstSlicePitch: usize,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueMemBufferCopyRect, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        let to = unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?;
        let dst = (End::Buffer(hBufferDst), Side::new(dstOrigin, dstRowPitch, dstSlicePitch));
        let src = (End::Buffer(hBufferSrc), Side::new(srcOrigin, srcRowPitch, srcSlicePitch));
        // SAFETY: each buffer is null or live, and host memory stays valid until the command has
        // ended.
        unsafe { buffer_copy_box(to, dst, src, region) }
    })
}

/// Fills part of a buffer as `urEnqueueUSMFill` does: with any pattern, at any offset.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueMemBufferFill(
    hQueue: ur_queue_handle_t,
    hBuffer: ur_mem_handle_t,
    pPattern: *const c_void,
    patternSize: usize,
    offset: usize,
    size: usize,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueMemBufferFill, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        let to = unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?;
        // SAFETY: `hBuffer` is null or live, and `pPattern` is null or has `patternSize` bytes.
        unsafe { buffer_fill(to, hBuffer, offset, size, pPattern, patternSize) }
    })
}

/// Gives the host an address for part of a buffer. The bytes are there once the command completes.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueMemBufferMap(
    hQueue: ur_queue_handle_t,
    hBuffer: ur_mem_handle_t,
    blockingMap: bool,
    mapFlags: ur_map_flags_t,
    offset: usize,
    size: usize,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
    ppRetMap: *mut *mut c_void,
) -> ur_result_t {
    entry!(urEnqueueMemBufferMap, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        let to = unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?;
        // SAFETY: `hBuffer` is null or live; `ppRetMap` is null or writable.
        let (buffer, place) = unsafe { (Buffer::from_raw(hBuffer)?, output!(ppRetMap)?) };
        let (flags, range) = (
            known_flags("map", mapFlags, UR_MAP_FLAGS_MASK)?,
            part("buffer", offset, size, buffer.size())?,
        );
        to.blocking(blockingMap).with(UR_COMMAND_MEM_BUFFER_MAP, &[], |queue, order| {
            let (address, event) = buffer.map(queue, range, flags, order)?;
            place.write(address as *mut c_void);
            Ok(event)
        })
    })
}

/// Ends a mapping. What the host wrote to it is in the buffer once the command completes.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueMemUnmap(
    hQueue: ur_queue_handle_t,
    hMem: ur_mem_handle_t,
    pMappedPtr: *mut c_void,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueMemUnmap, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        let to = unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?;
        // SAFETY: `hMem` is null or live.
        let (buffer, address) = (unsafe { Buffer::from_raw(hMem) }?, address!(pMappedPtr)?);
        to.with(UR_COMMAND_MEM_UNMAP, &[], |queue, order| buffer.unmap(queue, address, order))
    })
}
