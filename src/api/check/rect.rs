//! The arithmetic of rectangles and boxes, with every overflow checked.

use std::ops::Range;

use urchin_abi::*;
use urchin_hal::memory::{Location, Rows};
use urchin_hal::transfer::RectCopy;
use urchin_hal::{Error, Result, ensure};

use super::pointers::zero;
use crate::core::buffer::{Solid, Strided};
use crate::schedule::Slices;

const CODE: ur_result_t = UR_RESULT_ERROR_INVALID_SIZE;

#[inline]
pub fn at_least_one(name: &str, size: usize) -> Result<usize> {
    if size == 0 { Err(zero(name)) } else { Ok(size) }
}

/// The number of bytes from a rectangle's first byte to its last. `height` is at least 1.
#[inline]
pub fn extent(role: &str, pitch: usize, width: usize, height: usize) -> Result<usize> {
    ensure!(
        pitch >= width.max(1),
        CODE,
        "the {role}'s pitch of {pitch} is 0, or less than the width of {width}"
    );
    (height - 1)
        .checked_mul(pitch)
        .and_then(|rows| rows.checked_add(width))
        .ok_or_else(|| wraps(role))
}

/// `size` bytes at `offset` in something of `limit` bytes.
#[inline]
pub fn part(role: &str, offset: usize, size: usize, limit: usize) -> Result<Range<usize>> {
    ensure!(
        offset <= limit && size <= limit - offset,
        CODE,
        "{size} bytes at offset {offset} leave the {role} of {limit} bytes"
    );
    Ok(offset..offset + size)
}

#[cold]
fn wraps(role: &str) -> Error {
    Error::new(CODE, format!("the {role}'s extent is too large to be counted"))
}

/// One side of a 3D copy, as the caller gave it. A pitch of 0 means tightly packed.
#[derive(Clone, Copy)]
pub struct Side {
    origin: ur_rect_offset_t,
    row_pitch: usize,
    slice_pitch: usize,
}

/// A box's place in its memory.
#[derive(Debug, PartialEq, Eq)]
pub struct Placed {
    pub offset: usize,
    pub extent: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

fn sizes(region: ur_rect_region_t) -> [usize; 3] {
    [region.width, region.height, region.depth].map(|size| size as usize)
}

impl Side {
    pub fn new(origin: ur_rect_offset_t, row_pitch: usize, slice_pitch: usize) -> Self {
        Self { origin, row_pitch, slice_pitch }
    }

    pub fn place(self, role: &str, region: ur_rect_region_t) -> Result<Placed> {
        let [width, height, depth] = sizes(region);
        ensure!(
            width > 0 && height > 0 && depth > 0,
            CODE,
            "the region {width} x {height} x {depth} is empty"
        );
        let row_pitch = if self.row_pitch == 0 { width } else { self.row_pitch };
        let slice = extent(role, row_pitch, width, height)?;
        let packed = row_pitch.checked_mul(height).ok_or_else(|| wraps(role))?;
        let slice_pitch = if self.slice_pitch == 0 { packed } else { self.slice_pitch };
        ensure!(
            slice_pitch >= packed && slice_pitch.is_multiple_of(row_pitch),
            CODE,
            "the {role}'s slice pitch of {slice_pitch} is not {height} or more whole rows of {row_pitch}"
        );
        let terms = [(self.origin.x, 1), (self.origin.y, row_pitch), (self.origin.z, slice_pitch)];
        let offset = terms.into_iter().try_fold(0usize, |sum, (index, pitch)| {
            sum.checked_add((index as usize).checked_mul(pitch)?)
        });
        Ok(Placed {
            offset: offset.ok_or_else(|| wraps(role))?,
            extent: extent(role, slice_pitch, slice, depth)?,
            row_pitch,
            slice_pitch,
        })
    }
}

impl Placed {
    pub fn solid(&self, region: ur_rect_region_t) -> Solid {
        let [width, count, slices] = sizes(region);
        let rows =
            Strided { first: self.offset..self.offset + width, count, pitch: self.row_pitch };
        Solid { rows, slices, slice_pitch: self.slice_pitch }
    }
}

/// The fewest rectangles that make up a box. Each location is that of the box's first byte.
pub fn slices(
    region: ur_rect_region_t,
    dst: (Location, &Placed),
    src: (Location, &Placed),
) -> Slices {
    let [mut width, height, depth] = sizes(region);
    // Each axis is a count and its pitch on both sides.
    let mut rows = (height, [dst.1.row_pitch, src.1.row_pitch]);
    let mut slices = (depth, [dst.1.slice_pitch, src.1.slice_pitch]);
    if rows.1.map(|pitch| pitch * height) == slices.1 {
        (rows.0, slices.0) = (height * depth, 1);
    } else if rows.1 == [width; 2] {
        (width, rows, slices.0) = (width * height, slices, 1);
    } else if depth > height {
        std::mem::swap(&mut rows, &mut slices);
    }
    let [dst, src] =
        [(dst.0, rows.1[0]), (src.0, rows.1[1])].map(|(start, pitch)| Rows { start, pitch });
    let (count, [dst_step, src_step]) = slices;
    Slices { first: RectCopy { dst, src, width, height: rows.0 }, count, dst_step, src_step }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use urchin_hal::memory::MemoryKind;

    use super::*;

    fn side([x, y, z]: [u64; 3], row_pitch: usize, slice_pitch: usize) -> Side {
        Side { origin: ur_rect_offset_t { x, y, z }, row_pitch, slice_pitch }
    }

    fn region([width, height, depth]: [u64; 3]) -> ur_rect_region_t {
        ur_rect_region_t { width, height, depth }
    }

    #[test]
    fn an_extent_ends_with_the_last_row_and_never_wraps() {
        assert_eq!(extent("it", 60, 30, 21).unwrap(), 1230);
        assert_eq!(extent("it", 1, 0, 1).unwrap(), 0);
        for (pitch, width, height) in [(29, 30, 1), (0, 0, 1), (1 << 63, 1, 3), (usize::MAX, 1, 2)]
        {
            assert_eq!(extent("it", pitch, width, height).unwrap_err().code(), CODE);
        }
    }

    #[test]
    fn a_part_may_end_at_the_limit_and_no_later() {
        assert_eq!(
            [part("it", 4, 6, 10).unwrap(), part("it", 10, 0, 10).unwrap()],
            [4..10, 10..10]
        );
        for (offset, size) in [(4, 7), (11, 0), (4, usize::MAX), (usize::MAX, 2)] {
            assert_eq!(part("it", offset, size, 10).unwrap_err().code(), CODE);
        }
    }

    #[test]
    fn a_box_is_placed_by_its_origin_and_pitches() {
        let placed = |side: Side, sizes| side.place("it", region(sizes)).ok();
        let expected = Placed { offset: 321, extent: 124, row_pitch: 10, slice_pitch: 100 };
        assert_eq!(placed(side([1, 2, 3], 10, 100), [4, 3, 2]), Some(expected));
        let packed = Placed { offset: 16, extent: 24, row_pitch: 4, slice_pitch: 12 };
        assert_eq!(placed(side([0, 1, 1], 0, 0), [4, 3, 2]), Some(packed));
        for empty in [[0, 3, 2], [4, 0, 2], [4, 3, 0]] {
            assert_eq!(placed(side([0; 3], 10, 100), empty), None);
        }
        for bad in [
            side([0; 3], 3, 0),
            side([0; 3], 10, 20),
            side([0; 3], 10, 35),
            side([0, u64::MAX, 0], 0, 0),
        ] {
            assert_eq!(placed(bad, [4, 3, 2]), None);
        }
    }

    proptest! {
        #[test]
        fn slices_move_the_bytes_of_the_box_in_few_copies(sizes in [1..5u64, 1..5, 1..5], gaps in [0..2usize, 0..2, 0..2, 0..2]) {
            let [width, height, depth] = sizes.map(|size| size as usize);
            let place = |row_gap, slice_gap| {
                let row_pitch = width + row_gap;
                side([0; 3], row_pitch, row_pitch * (height + slice_gap)).place("it", region(sizes)).unwrap()
            };
            let (dst, src) = (place(gaps[0], gaps[1]), place(gaps[2], gaps[3]));
            let start = Location { address: 0, kind: MemoryKind::Device };
            let Slices { first, count, dst_step, src_step } = slices(region(sizes), (start, &dst), (start, &src));
            let pairs = |[across, down, deep]: [usize; 3], dst: [usize; 2], src: [usize; 2]| {
                let at = |[row, slice]: [usize; 2], n| n % across + n / across % down * row + n / across / down * slice;
                let mut pairs: Vec<_> = (0..across * down * deep).map(|n| (at(dst, n), at(src, n))).collect();
                pairs.sort_unstable();
                pairs
            };
            prop_assert_eq!(
                pairs([first.width, first.height, count], [first.dst.pitch, dst_step], [first.src.pitch, src_step]),
                pairs([width, height, depth], [dst.row_pitch, dst.slice_pitch], [src.row_pitch, src.slice_pitch])
            );
            let is_one = gaps[0] + gaps[2] == 0 || gaps[1] + gaps[3] == 0;
            prop_assert_eq!(count, if is_one { 1 } else { height.min(depth) });
        }
    }
}
