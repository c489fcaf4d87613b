//! Allocations of more than 4 GiB on Intel's cards before Xe-HPC, such as Arc A and Core Ultra.
//!
//! Kernels there reach memory through surfaces, whose sizes and offsets have 32 bits, unless they
//! are built with [`BUILD_OPTION`]. The driver's own kernels, which are a compute engine's fills
//! and copies, avoid surfaces only in a command of 4 GiB or more, however large its allocation
//! (`forceStateless` in `cmdlist_hw.inl`). So those go to a copy engine.

use std::ops::Range;

use parking_lot::RwLock;
use urchin_hal::backend::Work;
use urchin_hal::step::Step;

pub const SURFACE_SIZE: usize = 1 << 32;
pub const BUILD_OPTION: &str = "-ze-opt-greater-than-4GB-buffer-required";

/// There are few, since each takes over 4 GiB.
static RANGES: RwLock<Vec<Range<usize>>> = RwLock::new(Vec::new());

/// Notes a new allocation, if it is oversized.
pub fn note(range: Range<usize>) {
    if range.len() > SURFACE_SIZE {
        RANGES.write().push(range);
    }
}

pub fn forget(start: usize) {
    RANGES.write().retain(|range| range.start != start);
}

/// Whether the work is a fill or copy of the driver's in such an allocation.
pub fn is_touched_by(work: &Work<'_>) -> bool {
    let sides = match *work {
        Work::Step(Step::NativeFill { dst, .. }) => [dst, dst],
        Work::Step(Step::NativeCopy { dst, src, .. }) => [dst, src],
        Work::Step(Step::NativeCopy2D(copy)) => [copy.dst.start, copy.src.start],
        _ => return false,
    };
    RANGES.read().iter().any(|range| sides.iter().any(|side| range.contains(&side.address)))
}
