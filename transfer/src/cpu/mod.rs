//! Fills and copies on the CPU. They are done on return, and ignore the kinds of memory.
//!
//! Large work is cut into [`parts`] for a [`team`] of threads, and what would not fit in the cache
//! is written past it. [`lines`] has the vector stores.

mod lines;
mod pages;
mod parts;
#[cfg(target_arch = "x86_64")]
mod permute;
mod rows;
#[cfg(target_arch = "x86_64")]
mod shuffle;
pub mod team;
#[cfg(test)]
mod tests;

use lines::Isa;
pub(crate) use lines::{LINE, Stores};
pub use pages::{HUGE_PAGE, ask_for_huge_pages};
pub(crate) use parts::{COARSE, Parts};
use parts::{FEW, FINE};
use team::{Dealing, FOR_TRANSFERS};

use urchin_hal::memory::{Location, MemoryKind, Rows};
use urchin_hal::transfer::{Fill, RectCopy};

/// Less is packed in the time that it takes to wait for streaming stores.
const STREAMING_MIN: usize = 8 << 10;

/// # Safety
/// The rows are writable by the host, and apart from the pattern.
#[inline]
pub unsafe fn fill(fill: &Fill<'_>) {
    // SAFETY: the caller vouches for the rows.
    unsafe {
        match Parts::pay(fill.width, fill.height) {
            false => rows::fill(Isa::best(), Stores::Cached, fill, 0),
            true => fill_in_parts(fill, Parts::of(fill.width, fill.height, COARSE)),
        }
    }
}

/// # Safety
/// As for [`fill`].
#[inline(never)]
unsafe fn fill_in_parts(fill: &Fill<'_>, parts: Parts) {
    let Fill { dst, width, height, pattern } = *fill;
    let stores = Stores::for_work(width * height, dst, width);
    // Parts that read the same piece of a long pattern follow each other, while it is in the cache.
    let stride = parts.in_bytes(pattern.len());
    let repeats = parts.count().div_ceil(stride);
    FOR_TRANSFERS.run(repeats * stride, Dealing::InShares, &|turn| {
        let index = turn % repeats * stride + turn / repeats;
        if index >= parts.count() {
            return;
        }
        let (row, column, part_width, part_height) = parts.get(index);
        let part =
            Fill { dst: dst.at(row, column), width: part_width, height: part_height, pattern };
        // SAFETY: the part lies in the caller's rows, and no other part shares a byte with it.
        unsafe { rows::fill(Isa::best(), stores, &part, (row * width + column) % pattern.len()) }
    });
}

/// Writes `size` bytes of a repeating pattern, which may be longer than that.
///
/// # Safety
/// They are writable by the host, and apart from the pattern.
pub unsafe fn repeat(pattern: &[u8], address: usize, size: usize) {
    /// One `memcpy` of this much ends before threads that have to wake would.
    const ALONE_MAX: usize = 2 << 20;
    let pattern = &pattern[..pattern.len().min(size)];
    let copied = if pattern.len() <= ALONE_MAX { pattern.len() } else { 0 };
    let (start, width) =
        (Location { address: address + copied, kind: MemoryKind::Pageable }, size - copied);
    // SAFETY: the two runs make up the caller's bytes.
    unsafe {
        (address as *mut u8).copy_from_nonoverlapping(pattern.as_ptr(), copied);
        if width > 0 {
            fill(&Fill { dst: Rows { start, pitch: width }, width, height: 1, pattern });
        }
    }
}

/// As [`repeat`], into memory that a device reads next.
///
/// # Safety
/// As for [`repeat`].
pub unsafe fn seed(pattern: &[u8], address: usize, size: usize) {
    let width = pattern.len().min(size);
    let row =
        |address| Rows { start: Location { address, kind: MemoryKind::Pageable }, pitch: width };
    let src = row(pattern.as_ptr().expose_provenance());
    let first = RectCopy { dst: row(address), src, width, height: 1 };
    // SAFETY: the two runs make up the caller's bytes.
    unsafe {
        pack(&first, &first);
        repeat(pattern, address + width, size - width);
    }
}

/// Rectangles that overlap give unspecified bytes inside the destination.
///
/// # Safety
/// The source's rows are readable by the host, and the destination's writable.
#[inline(always)]
pub unsafe fn copy(copy: &RectCopy) {
    // SAFETY: the caller vouches for the rows.
    unsafe {
        match Parts::pay(copy.width, copy.height) {
            false => rows::copy(Isa::best(), Stores::Cached, copy),
            true => copy_with(stores_for(copy, copy), FINE, Dealing::InShares, copy, copy),
        }
    }
}

/// Packs a chunk of the copy `whole` into dense rows that a device reads next. They are written
/// past the cache, since taking a line back from the device costs more than writing it.
///
/// # Safety
/// As for [`copy`].
pub unsafe fn pack(chunk: &RectCopy, whole: &RectCopy) {
    let streams = chunk.width >= 4 * LINE && chunk.width * chunk.height >= STREAMING_MIN;
    let stores = if streams { Stores::Streaming } else { Stores::Cached };
    // SAFETY: the caller vouches for the rows.
    unsafe { copy_with(stores, COARSE, Dealing::InOrder, chunk, whole) }
}

/// Starts to fetch the lines that a later fill or [`pack`] of this size would write in the cache.
#[inline]
pub fn prefetch_to_write(address: usize, size: usize) {
    if size <= STREAMING_MIN {
        (address..address + size).step_by(LINE).for_each(lines::prefetch_to_write);
    }
}

/// Wakes the threads that will unpack the copy `whole`, while its first chunk is on its way.
pub fn rouse_for(whole: &RectCopy) {
    if Parts::pay(whole.width, whole.height) {
        FOR_TRANSFERS.run(COARSE, Dealing::InOrder, &|_| {});
    }
}

/// One chunk of the copy `whole`, whose size decides on threads and on stores.
///
/// # Safety
/// As for [`copy`].
#[inline]
pub unsafe fn copy_chunk(copy: &RectCopy, whole: &RectCopy) {
    let count = if whole.width <= LINE { FEW } else { FINE };
    // SAFETY: the caller vouches for the rows.
    unsafe { copy_with(stores_for(copy, whole), count, Dealing::InOrder, copy, whole) }
}

#[inline]
fn stores_for(chunk: &RectCopy, whole: &RectCopy) -> Stores {
    let touched = (whole.width * whole.height).saturating_mul(2);
    match Parts::pay(whole.width, whole.height) {
        true => Stores::for_work(touched, chunk.dst, chunk.width),
        false => Stores::Cached,
    }
}

/// # Safety
/// As for [`copy`].
#[inline]
unsafe fn copy_with(
    stores: Stores,
    count: usize,
    dealing: Dealing,
    copy: &RectCopy,
    whole: &RectCopy,
) {
    let RectCopy { dst, src, width, height } = *copy;
    if !Parts::pay(whole.width, whole.height) {
        // SAFETY: the caller vouches for the rows.
        return unsafe { rows::copy(Isa::best(), stores, copy) };
    }
    let parts = Parts::of(width, height, count);
    FOR_TRANSFERS.run(parts.count(), dealing, &|index| {
        let (row, column, width, height) = parts.get(index);
        let part = RectCopy { dst: dst.at(row, column), src: src.at(row, column), width, height };
        // SAFETY: the part lies in the caller's rows.
        unsafe { rows::copy(Isa::best(), stores, &part) }
    });
}
