//! Choosing the route of a copy.

use super::{
    Route, Staged, cpu_may_touch, cpu_reaches, crossover, driver_blocks, is_host_side,
    is_host_to_driver,
};
use urchin_hal::limits::{Copy2DLimits, Limits, Processor};
use urchin_hal::memory::{Location, MemoryKind, Rows};
use urchin_hal::transfer::RectCopy;

/// The same copy as one row, if neither side has gaps.
#[inline]
pub(super) fn join_dense_rows(copy: &RectCopy) -> RectCopy {
    let RectCopy { dst, src, width, height } = *copy;
    if height > 1 && (dst.pitch != width || src.pitch != width) {
        return *copy;
    }
    let pitch = width * height;
    RectCopy { dst: Rows { pitch, ..dst }, src: Rows { pitch, ..src }, width: pitch, height: 1 }
}

#[inline]
pub(super) fn route(request: &RectCopy, limits: &Limits) -> Route {
    let copy = join_dense_rows(request);
    if limits.processor == Processor::Host {
        return Route::CpuCopy(copy);
    }
    if let Some(route) = route_within_one_range(&copy, limits) {
        return route;
    }
    if both_sides(&copy, |kind| cpu_reaches(kind, limits)) {
        return route_in_host_memory(copy, limits);
    }
    if both_sides(&copy, |kind| is_host_to_driver(kind, limits)) {
        // The driver would drain the stream, and copy on the caller's thread.
        return match kernel_reaches(&copy, limits) {
            true => Route::KernelCopy(copy),
            false => Route::CpuCopy(copy),
        };
    }
    if let Some(staged) = Staged::where_it_pays(&copy, limits) {
        return Route::StagedCopy(staged);
    }
    let row_by_row = copy.height > 1 && limits.copy_2d.is_none();
    if kernel_is_fastest(&copy, limits) {
        Route::KernelCopy(copy)
    } else if row_by_row && both_sides(&copy, |kind| cpu_may_touch(kind, limits)) {
        Route::CpuCopy(copy)
    } else {
        Route::NativeCopy(copy)
    }
}

/// A GPU would take every byte over the bus twice, so only a CPU's driver is given this work.
fn route_in_host_memory(copy: RectCopy, limits: &Limits) -> Route {
    if limits.processor == Processor::Gpu {
        Route::CpuCopy(copy)
    } else if copy.height > 1 && kernel_reaches(&copy, limits) {
        Route::KernelCopy(copy)
    } else if copy.height > 1 || driver_blocks(copy.dst.start.kind, copy.src.start.kind, limits) {
        Route::CpuCopy(copy)
    } else {
        Route::NativeCopy(copy)
    }
}

/// Keeps overlapping rectangles away from the driver, which may refuse them or worse.
#[inline]
fn route_within_one_range(copy: &RectCopy, limits: &Limits) -> Option<Route> {
    let (dst, src) =
        (copy.dst.extent(copy.width, copy.height), copy.src.extent(copy.width, copy.height));
    if dst.end <= src.start || src.end <= dst.start {
        None
    } else if both_sides(copy, |kind| cpu_reaches(kind, limits)) {
        Some(Route::CpuCopy(*copy))
    } else if kernel_reaches(copy, limits) {
        Some(Route::KernelCopy(*copy))
    } else {
        rows_overlap(copy).then_some(Route::Skip(*copy))
    }
}

/// Whether the rectangles share a byte, rather than interleave.
fn rows_overlap(copy: &RectCopy) -> bool {
    let dst = copy.dst.extent(copy.width, copy.height);
    let meets_dst = |row: usize| {
        let first = copy.src.at(row, 0).start.address;
        let last = first + copy.width - 1;
        // The nearest row that starts at or before `last` must end after `first`.
        (dst.start <= last && first < dst.end)
            && (last - dst.start) % copy.dst.pitch < 2 * copy.width - 1
    };
    (0..copy.height).any(meets_dst)
}

/// Whether one launch beats the driver's copy, for sides that need no staging.
#[inline]
pub(super) fn kernel_is_fastest(copy: &RectCopy, limits: &Limits) -> bool {
    // Within a device the kernel is the faster for every shape, and CUDA may refuse any pitch.
    let within_device = both_sides(copy, |kind| !is_host_side(kind));
    copy.height > 1
        && kernel_reaches(copy, limits)
        && (within_device || !copy_engine_takes(copy, limits) || kernel_wins_on_the_bus(copy))
}

/// The copy engine pays for each row, and the kernel for each element that crosses the bus.
fn kernel_wins_on_the_bus(copy: &RectCopy) -> bool {
    let RectCopy { dst, src, width, .. } = *copy;
    let bits = dst.start.address | dst.pitch | src.start.address | src.pitch | width;
    let has_whole_elements = 1 << bits.trailing_zeros() >= width.min(16);
    // Small reads share a request, but each small write is one.
    let is_upload = is_host_side(src.start.kind);
    let reads_merge = is_upload && 2 * width < crossover::DMA_MIN_WIDTH;
    let host_has_gaps = width < if is_upload { src.pitch } else { dst.pitch };
    let rows_lie_close = host_has_gaps && dst.pitch.max(src.pitch) <= crossover::DMA_CLOSE_PITCH;
    is_tall_and_narrow(copy) && (reads_merge || (has_whole_elements && !rows_lie_close))
}

pub(super) fn is_tall_and_narrow(copy: &RectCopy) -> bool {
    copy.width < crossover::DMA_MIN_WIDTH && copy.height > crossover::DMA_FEW_ROWS
}

/// Whether the driver's 2D copy takes these pitches between host and device in one transfer.
pub(super) fn copy_engine_takes(copy: &RectCopy, limits: &Limits) -> bool {
    limits.copy_2d_between(copy.dst.start.kind, copy.src.start.kind).is_some_and(|native| {
        copy.dst.pitch.max(copy.src.pitch) <= native.max_pitch && has_fast_pitches(copy, &native)
    })
}

/// Whether the driver makes a transfer of each row of this copy between host and device. A stop in
/// dense rows on the device then cuts it to two commands.
pub(super) fn driver_splits_rows(copy: &RectCopy, limits: &Limits) -> bool {
    let native = limits.copy_2d_between(copy.dst.start.kind, copy.src.start.kind);
    native.is_some_and(|native| native.splits_slow_rows && !has_fast_pitches(copy, &native))
        && join_dense_rows(copy).height > 1
}

fn has_fast_pitches(copy: &RectCopy, native: &Copy2DLimits) -> bool {
    [copy.dst, copy.src].iter().all(|rows| rows.pitch.is_multiple_of(native.fast_pitch_multiple))
}

/// Two copies that do this one, through dense rows at `stop`.
pub(super) fn split_at(copy: &RectCopy, stop: Location) -> (RectCopy, RectCopy) {
    let dense = Rows { start: stop, pitch: copy.width };
    (RectCopy { dst: dense, ..*copy }, RectCopy { src: dense, ..*copy })
}

pub(super) fn kernel_reaches(copy: &RectCopy, limits: &Limits) -> bool {
    both_sides(copy, |kind| limits.kernel_reach.contains(kind))
}

fn both_sides(copy: &RectCopy, holds: impl Fn(MemoryKind) -> bool) -> bool {
    holds(copy.dst.start.kind) && holds(copy.src.start.kind)
}
