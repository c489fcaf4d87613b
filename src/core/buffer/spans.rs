//! The bytes of a buffer that a command touches, where those have gaps.

use std::ops::Range;

/// Equal runs of bytes at a fixed distance, which one 2D copy can move.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Strided {
    pub first: Range<usize>,
    pub count: usize,
    pub pitch: usize,
}

impl Strided {
    pub fn single(first: Range<usize>) -> Self {
        Self { pitch: first.len(), first, count: 1 }
    }

    /// From the first byte to the last.
    pub fn extent(&self) -> Range<usize> {
        self.first.start..self.first.end + (self.count - 1) * self.pitch
    }

    fn runs(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let (first, pitch) = (self.first.clone(), self.pitch);
        (0..self.count).map(move |row| first.start + row * pitch..first.end + row * pitch)
    }

    /// Adds `run` as the next row, if it can be that.
    pub fn append(&mut self, run: &Range<usize>) -> bool {
        let distance = run.start.saturating_sub(self.first.start);
        let pitch = if self.count == 1 { distance } else { self.pitch };
        let fits =
            run.len() == self.first.len() && pitch >= run.len() && distance == self.count * pitch;
        if fits {
            (self.count, self.pitch) = (self.count + 1, pitch);
        }
        fits
    }
}

/// Rows, repeated in slices.
#[derive(Clone)]
pub struct Solid {
    pub rows: Strided,
    pub slices: usize,
    pub slice_pitch: usize,
}

impl Solid {
    pub fn single(range: Range<usize>) -> Self {
        Self { rows: Strided::single(range), slices: 1, slice_pitch: 0 }
    }

    pub fn runs(&self, origin: usize) -> impl Iterator<Item = Range<usize>> {
        let starts = (0..self.slices).map(move |slice| origin + slice * self.slice_pitch);
        starts.flat_map(|at| self.rows.runs().map(move |run| at + run.start..at + run.end))
    }
}

/// The same bytes, as ascending runs that do not touch.
pub fn joined(runs: impl IntoIterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut runs = Vec::from_iter(runs.into_iter().filter(|run| !run.is_empty()));
    runs.sort_by_key(|run| run.start);
    runs.dedup_by(|run, earlier| {
        let touches = run.start <= earlier.end;
        earlier.end = if touches { earlier.end.max(run.end) } else { earlier.end };
        touches
    });
    runs
}

/// The parts of ascending runs that lie in `range`.
pub fn clipped(
    runs: &[Range<usize>],
    range: Range<usize>,
) -> impl Iterator<Item = Range<usize>> + use<'_> {
    let later = runs[runs.partition_point(|run| run.end <= range.start)..].iter();
    later
        .take_while(move |run| run.start < range.end)
        .map(move |run| run.start.max(range.start)..run.end.min(range.end))
        .filter(|part| !part.is_empty())
}
