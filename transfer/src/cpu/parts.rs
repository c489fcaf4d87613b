//! Cuts a rectangle into parts of about equal cost.

use super::lines::LINE;

/// Enough parts that no thread is left with much more than the others.
pub const COARSE: usize = 128;
/// Threads that read close together unpack what a device wrote 1.5 times as fast.
pub const FINE: usize = 512;
/// Rows of up to a line unpack 1.15 times as fast in these, since each part's prefetches start anew.
pub const FEW: usize = 32;
/// Some 2 to 20 µs of work: long beside the taking of a part, and short beside the whole.
const PART_MIN: usize = 16 << 10;
const PART_MAX: usize = 256 << 10;
/// Less than this is done before a second thread has woken.
const SHARED_MIN: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Parts {
    width: usize,
    height: usize,
    pub size: usize,
    /// One of the two is 1.
    pub per_row: usize,
    pub rows_each: usize,
}

impl Parts {
    /// Whether more than one thread should do this work.
    #[inline]
    pub fn pay(width: usize, height: usize) -> bool {
        width.max(LINE).saturating_mul(height) >= SHARED_MIN
    }

    pub fn of(width: usize, height: usize, count: usize) -> Self {
        let row_cost = width.max(LINE);
        let size =
            (row_cost.saturating_mul(height) / count).clamp(PART_MIN, PART_MAX).next_power_of_two();
        Self {
            width,
            height,
            size,
            per_row: width.div_ceil(size),
            rows_each: (size / row_cost).max(1),
        }
    }

    pub fn count(self) -> usize {
        self.per_row * self.height.div_ceil(self.rows_each)
    }

    /// About how many parts make up this many bytes, and at least 1.
    pub fn in_bytes(self, bytes: usize) -> usize {
        ((bytes + self.size / 2) / self.size).clamp(1, self.count())
    }

    /// A part's first row and column, its width and its height.
    pub fn get(self, index: usize) -> (usize, usize, usize, usize) {
        let (row, column) =
            (index / self.per_row * self.rows_each, index % self.per_row * self.size);
        (row, column, self.size.min(self.width - column), self.rows_each.min(self.height - row))
    }
}
