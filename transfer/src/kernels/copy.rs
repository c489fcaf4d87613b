//! The shape of a copy's launch on a GPU.

use super::{Entry, GROUP_SIZE, KernelCall, LINE, SLOT, common_alignment};
use urchin_hal::transfer::RectCopy;

/// `COPY_DEPTH` in the kernels' source: the loads that a thread has in flight.
const DEPTH: usize = 2;
/// Rows of more elements than this are worth shifting into whole slots.
const SHIFT_ABOVE: usize = 63;
/// The most threads that share a segment of a row.
const MAX_LANES: usize = 32;
/// From this width on, a row's slots are counted from a whole line.
const WIDE_ROW: usize = 2048;

pub fn lower(copy: &RectCopy) -> KernelCall {
    let (dst, src) = (copy.dst.start.address, copy.src.start.address);
    let pitches = if copy.height > 1 { copy.dst.pitch | copy.src.pitch } else { 0 };
    let size = common_alignment(&[dst, src, pitches, copy.width], SLOT);
    if size < SLOT && copy.width / size > SHIFT_ABOVE {
        shifted(copy)
    } else {
        elements(copy, size)
    }
}

fn elements(copy: &RectCopy, size: usize) -> KernelCall {
    let entry = match size {
        1 => Entry::Copy1,
        2 => Entry::Copy2,
        4 => Entry::Copy4,
        8 => Entry::Copy8,
        _ => Entry::Copy16,
    };
    let row_elements = copy.width / size;
    let elements = row_elements * copy.height;
    let mut call = start(entry, elements.div_ceil(DEPTH).next_multiple_of(GROUP_SIZE), copy);
    call.params.push(&[elements]);
    call.params.push_divisor(row_elements);
    call
}

fn shifted(copy: &RectCopy) -> KernelCall {
    let line = if copy.width >= WIDE_ROW { LINE } else { SLOT };
    let row_threads = ((copy.width + line - SLOT) / SLOT).div_ceil(DEPTH);
    let lanes = row_threads.next_power_of_two().min(MAX_LANES);
    let segments = row_threads.div_ceil(lanes);
    let mut call = start(Entry::CopyShifted, copy.height * segments * lanes, copy);
    call.params.push(&[copy.width, line - 1, lanes.ilog2() as usize]);
    call.params.push_divisor(segments);
    call
}

/// A launch with the parameters that every copy starts with.
fn start(entry: Entry, threads: usize, copy: &RectCopy) -> KernelCall {
    let (dst, src) = (copy.dst.start.address, copy.src.start.address);
    let mut call = KernelCall::new(entry, threads, GROUP_SIZE, dst, src);
    call.params.push(&[copy.dst.pitch, copy.src.pitch]);
    call
}
