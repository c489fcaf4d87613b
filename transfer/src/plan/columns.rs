//! Cuts a fill with a long pattern into fills that each need only a part of the pattern.

use super::{Area, crossover};
use urchin_hal::memory::{MemoryKind, Rows};
use urchin_hal::transfer::Fill;

/// A column is the same bytes of every repeat.
pub struct Columns<'a> {
    /// The repeats as rows, from the first column that is left.
    repeats: Rows,
    count: usize,
    rest: &'a [u8],
    width: usize,
}

impl<'a> Columns<'a> {
    pub(super) fn where_they_pay(area: &Area, pattern: &'a [u8]) -> Option<Self> {
        let Area { dst, width, height, period } = *area;
        let pays = period >= crossover::COLUMNS_MIN && dst.start.kind == MemoryKind::Device;
        (pays && height == 1 && width.is_multiple_of(period)).then(|| Self {
            repeats: Rows { pitch: period, ..dst },
            count: width / period,
            rest: &pattern[..period],
            width: crossover::FIRST_COLUMN,
        })
    }
}

impl<'a> Iterator for Columns<'a> {
    type Item = Fill<'a>;

    fn next(&mut self) -> Option<Fill<'a>> {
        // A short remainder is not worth its own upload and launch.
        let is_last = self.rest.len() <= self.width + self.width / 4;
        let width = if is_last { self.rest.len() } else { self.width };
        let (pattern, rest) = self.rest.split_at(width);
        let column = Fill { dst: self.repeats, width, height: self.count, pattern };
        (self.repeats, self.rest) = (self.repeats.at(0, width), rest);
        self.width = (4 * self.width).min(crossover::COLUMN_MAX);
        (width > 0).then_some(column)
    }
}
