//! Fills and copies whose arguments have been checked.
//!
//! In all of them `width` and `height` are at least 1, each pitch is at least `width`, and
//! `(height - 1) * pitch + width` bytes lie inside the allocation. A linear one has one row.

use crate::memory::{Location, Rows};

/// Byte `x` of row `y` becomes `pattern[(y * width + x) % pattern.len()]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fill<'a> {
    pub dst: Rows,
    pub width: usize,
    pub height: usize,
    /// Not empty. In a caller's request its length divides `width * height`.
    pub pattern: &'a [u8],
}

/// Each of `height` rows of `width` bytes is copied. Bytes between rows are not touched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RectCopy {
    pub dst: Rows,
    pub src: Rows,
    pub width: usize,
    pub height: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer<'a> {
    Fill(Fill<'a>),
    Copy(RectCopy),
}

impl<'a> Fill<'a> {
    #[inline]
    pub const fn linear(start: Location, size: usize, pattern: &'a [u8]) -> Self {
        Self { dst: Rows { start, pitch: size }, width: size, height: 1, pattern }
    }

    /// Whether a byte of the pattern lies between the first byte of the rows and the last.
    #[inline(always)]
    pub fn spans_its_pattern(&self) -> bool {
        let (pattern, rows) =
            (self.pattern.as_ptr_range(), self.dst.extent(self.width, self.height));
        pattern.start.addr() < rows.end && rows.start < pattern.end.addr()
    }
}

impl RectCopy {
    #[inline]
    pub const fn linear(dst: Location, src: Location, size: usize) -> Self {
        let (dst, src) = (Rows { start: dst, pitch: size }, Rows { start: src, pitch: size });
        Self { dst, src, width: size, height: 1 }
    }
}
