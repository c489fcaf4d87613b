//! A fill made of the driver's copies: upload the first bytes, then double what is there.

use super::copy::{driver_splits_rows, split_at};
use super::{Area, Needs, Sink, crossover, host_kind, native};
use urchin_hal::Result;
use urchin_hal::limits::Limits;
use urchin_hal::memory::{Location, Rows};
use urchin_hal::transfer::RectCopy;

pub(super) fn needs(area: &Area, limits: &Limits) -> Needs {
    let seed = seed_len(area);
    let upload = upload(area, Location { address: 0, kind: host_kind(limits) });
    let scratch = if stops_in_scratch(&upload, limits) { seed } else { 0 };
    Needs { seed, scratch, ..Needs::default() }
}

/// The bytes that are uploaded: whole repeats of a long row, or enough short rows for one repeat.
fn seed_len(area: &Area) -> usize {
    if area.width < area.period {
        seed_rows(area) * area.width
    } else {
        area.width.min(crossover::SEED.next_multiple_of(area.period))
    }
}

fn seed_rows(area: &Area) -> usize {
    area.period.div_ceil(area.width).min(area.height)
}

fn upload(area: &Area, seed: Location) -> RectCopy {
    let (width, height) = (area.width.min(seed_len(area)), seed_rows(area));
    RectCopy { dst: area.dst, src: Rows { start: seed, pitch: width }, width, height }
}

fn stops_in_scratch(upload: &RectCopy, limits: &Limits) -> bool {
    upload.height > crossover::SPLIT_ROWS_MAX && driver_splits_rows(upload, limits)
}

pub(super) fn actions(
    area: &Area,
    seed: Location,
    scratch: Location,
    limits: &Limits,
    sink: &mut impl Sink,
) -> Result<()> {
    let upload @ RectCopy { width, height, .. } = upload(area, seed);
    if stops_in_scratch(&upload, limits) {
        let (first, second) = split_at(&upload, scratch);
        native::copy(&first, limits, sink)?;
        native::copy(&second, limits, sink)?;
    } else {
        native::copy(&upload, limits, sink)?;
    }

    let start = area.dst.start;
    let mut columns = width;
    while columns < area.width {
        let size = columns.min(area.width - columns);
        native::copy_linear(start.offset(columns), start, size, limits, sink)?;
        columns += size;
    }

    let mut rows = height;
    while rows < area.height {
        rows += extend_rows(area, rows, limits, sink)?;
    }
    Ok(())
}

/// Fills rows after the first `done` from those, and returns how many.
///
/// The pattern runs on across rows, so the new rows are the old ones shifted. The shift cuts them
/// into at most three strips. Each starts at the same phase within the first repeat.
fn extend_rows(area: &Area, done: usize, limits: &Limits, sink: &mut impl Sink) -> Result<usize> {
    let Area { dst, width, period, .. } = *area;
    let last_row_of_first_repeat = (period - 1) / width;
    let height = (done - last_row_of_first_repeat).min(area.height - done);
    let mut column = 0;
    while column < width {
        let phase = (done * width + column) % period;
        let (src_row, src_column) = (phase / width, phase % width);
        let strip = width - column.max(src_column);
        let (dst, src) = (dst.at(done, column), dst.at(src_row, src_column));
        native::copy(&RectCopy { dst, src, width: strip, height }, limits, sink)?;
        column += strip;
    }
    Ok(height)
}
