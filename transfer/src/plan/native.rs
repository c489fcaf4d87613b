//! The driver's own fills and copies, split to keep within its limits.

use super::{Action, Area, Sink};
use urchin_hal::Result;
use urchin_hal::limits::Limits;
use urchin_hal::memory::Location;
use urchin_hal::step::Step;
use urchin_hal::transfer::RectCopy;

/// The offset and length of each piece of `total`, none longer than `most`.
#[inline]
pub(super) fn pieces(total: usize, most: usize) -> impl Iterator<Item = (usize, usize)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let piece = (done, most.min(total - done));
        done += piece.1;
        (piece.1 > 0).then_some(piece)
    })
}

#[inline]
pub(super) fn fill(
    area: &Area,
    pattern: &[u8],
    limits: &Limits,
    sink: &mut impl Sink,
) -> Result<()> {
    let most = limits.fill.map_or(usize::MAX, |native| native.max_size) & !(area.period - 1);
    pieces(area.width, most).try_for_each(|(offset, size)| {
        sink(Action::Submit(Step::NativeFill { dst: area.dst.start.offset(offset), size, pattern }))
    })
}

#[inline]
pub(super) fn copy_linear(
    dst: Location,
    src: Location,
    size: usize,
    limits: &Limits,
    sink: &mut impl Sink,
) -> Result<()> {
    pieces(size, limits.max_copy_size).try_for_each(|(offset, size)| {
        let (dst, src) = (dst.offset(offset), src.offset(offset));
        sink(Action::Submit(Step::NativeCopy { dst, src, size }))
    })
}

/// A copy in bands of rows. Rows go one by one only if the driver has no 2D copy for this memory,
/// or if they lie too far apart for it.
#[inline]
pub(super) fn copy(copy: &RectCopy, limits: &Limits, sink: &mut impl Sink) -> Result<()> {
    let copy = super::copy::join_dense_rows(copy);
    pieces(copy.height, rows_per_call(&copy, limits)).try_for_each(|(row, height)| {
        let (dst, src) = (copy.dst.at(row, 0), copy.src.at(row, 0));
        if height == 1 {
            copy_linear(dst.start, src.start, copy.width, limits, sink)
        } else {
            sink(Action::Submit(Step::NativeCopy2D(RectCopy { dst, src, height, ..copy })))
        }
    })
}

#[inline]
pub(super) fn rows_per_call(copy: &RectCopy, limits: &Limits) -> usize {
    let pitch = copy.dst.pitch.max(copy.src.pitch);
    match limits.copy_2d_between(copy.dst.start.kind, copy.src.start.kind) {
        Some(native)
            if copy.height > 1 && pitch <= native.max_pitch && copy.width <= native.max_width =>
        {
            native.max_height.min(native.max_span / pitch).max(1)
        }
        _ => 1,
    }
}
