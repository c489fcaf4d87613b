//! One thread's share of a fill or a copy: each row is a head, whole lines and a tail.

use std::ptr;

use super::lines::{Isa, LINE, Stores, fence, prefetch};
#[cfg(target_arch = "x86_64")]
use super::{permute, shuffle};
use urchin_hal::memory::Rows;
use urchin_hal::transfer::{Fill, RectCopy};

/// How far ahead a copy asks for memory. The CPU's own look-ahead stops at the end of each page.
const ROWS_AHEAD: usize = 16;
/// How much of such a row a copy past the cache asks for. The CPU finds the rest of a longer one.
const LINES_AHEAD: usize = 8;
/// From this length of pattern, a call of `memcpy` for each repeat beats a step for each line.
const COPIED_MIN: usize = 8 * LINE;
/// Past this width, `memmove` gains more by aligning its stores than its call costs.
const PIECES_MAX: usize = 8 * LINE;

#[inline]
fn row(rows: Rows, index: usize) -> *mut u8 {
    rows.at(index, 0).start.address as *mut u8
}

#[inline]
fn prefetch_ahead(rows: Rows, current: usize, height: usize, lines: usize) {
    if current + ROWS_AHEAD < height {
        let start = row(rows, current + ROWS_AHEAD).addr();
        (0..lines).for_each(|line| prefetch(start + line * LINE));
    }
}

#[inline]
fn prefetch_rows(copy: &RectCopy, current: usize) {
    [copy.src, copy.dst].into_iter().for_each(|rows| prefetch_ahead(rows, current, copy.height, 1));
}

/// The bytes before a row's first whole line, its whole lines, and the bytes after them.
#[inline]
fn split(dst: *mut u8, width: usize) -> (usize, usize, usize) {
    let head = ((dst as usize).wrapping_neg() % LINE).min(width);
    (head, (width - head) / LINE, (width - head) % LINE)
}

/// The first byte is byte `phase` of the pattern.
///
/// # Safety
/// The rows are writable and apart from the pattern, and `phase` lies in that.
#[inline]
pub unsafe fn fill(isa: Isa, stores: Stores, fill: &Fill<'_>, phase: usize) {
    let Fill { dst, width, height, pattern } = *fill;
    // SAFETY: the caller vouches for the rows and the phase, and `Isa` for the instructions.
    unsafe {
        match (stores, pattern) {
            (Stores::Cached, &[byte]) => {
                (0..height).for_each(|y| row(dst, y).write_bytes(byte, width))
            }
            #[cfg(target_arch = "x86_64")]
            (Stores::Cached, _) if isa == Isa::Avx512 && pattern.len() <= permute::MAX_PATTERN => {
                each_row(fill, phase, |row, phase| permute::fill_row(row, width, pattern, phase))
            }
            #[cfg(target_arch = "x86_64")]
            (Stores::Cached, _)
                if isa == Isa::Avx2
                    && pattern.len() <= shuffle::MAX_PATTERN
                    && width >= shuffle::MIN_WIDTH =>
            {
                each_row(fill, phase, |row, phase| shuffle::fill_row(row, width, pattern, phase))
            }
            (Stores::Cached, _) if pattern.len() >= COPIED_MIN => {
                each_row(fill, phase, |row, phase| copy_repeats(row, width, pattern, phase))
            }
            _ => fill_from_ring(isa, stores, fill, phase),
        }
    }
}

/// Gives each row's start, and the byte of the pattern that belongs there.
#[inline(always)]
fn each_row(fill: &Fill<'_>, mut phase: usize, write: impl Fn(*mut u8, usize)) {
    write(row(fill.dst, 0), phase);
    for y in 1..fill.height {
        phase = (phase + fill.width) % fill.pattern.len();
        write(row(fill.dst, y), phase);
    }
}

/// # Safety
/// As for [`fill`], with one row.
#[inline(never)]
unsafe fn copy_repeats(dst: *mut u8, width: usize, pattern: &[u8], phase: usize) {
    let (mut done, mut run) = (0, &pattern[phase..]);
    while done < width {
        let count = run.len().min(width - done);
        // SAFETY: the run ends in the row, which is apart from the pattern.
        unsafe { ptr::copy_nonoverlapping(run.as_ptr(), dst.add(done), count) };
        (done, run) = (done + count, pattern);
    }
}

/// # Safety
/// As for [`fill`].
#[inline(never)]
unsafe fn fill_from_ring(isa: Isa, stores: Stores, fill: &Fill<'_>, phase: usize) {
    let mut unrolled = [0; 2 * LINE];
    let mut ring = Ring::new(fill.pattern, &mut unrolled, phase);
    for y in 0..fill.height {
        let dst = row(fill.dst, y);
        let (head, lines, tail) = split(dst, fill.width);
        // SAFETY: the three runs make up the row, and the ring always has a line to read.
        unsafe {
            ptr::copy_nonoverlapping(ring.take(head), dst, head);
            // A copy of the cursor stays in registers, where the stores cannot be thought to reach it.
            let mut cursor = ring.cursor;
            isa.write(stores, dst.add(head), lines, || cursor.take(&ring.seam, LINE));
            ring.cursor = cursor;
            ptr::copy_nonoverlapping(ring.take(tail), dst.add(fill.width - tail), tail);
        }
    }
    fence(stores);
}

/// A pattern of at least a line, from any byte of which a whole line can be read.
struct Ring<'a> {
    cursor: Cursor<'a>,
    /// Its last line and then its first.
    seam: [u8; 2 * LINE],
}

#[derive(Clone, Copy)]
struct Cursor<'a> {
    bytes: &'a [u8],
    phase: usize,
}

impl<'a> Ring<'a> {
    fn new(pattern: &'a [u8], unrolled: &'a mut [u8; 2 * LINE], phase: usize) -> Self {
        let mut bytes = pattern;
        if pattern.len() < LINE {
            let mut length = pattern.len();
            unrolled[..length].copy_from_slice(pattern);
            while length < LINE {
                unrolled.copy_within(..length, length);
                length *= 2;
            }
            bytes = &unrolled[..length];
        }
        let mut seam = [0; 2 * LINE];
        seam[..LINE].copy_from_slice(&bytes[bytes.len() - LINE..]);
        seam[LINE..].copy_from_slice(&bytes[..LINE]);
        Self { cursor: Cursor { bytes, phase }, seam }
    }

    fn take(&mut self, count: usize) -> *const u8 {
        self.cursor.take(&self.seam, count)
    }
}

impl Cursor<'_> {
    /// Where the next line can be read, of which `count` bytes are used up.
    #[inline]
    fn take(&mut self, seam: &[u8; 2 * LINE], count: usize) -> *const u8 {
        let (length, phase) = (self.bytes.len(), self.phase);
        self.phase = if phase + count >= length { phase + count - length } else { phase + count };
        match (phase + LINE).checked_sub(length) {
            Some(into_seam) => seam.as_ptr().wrapping_add(into_seam),
            None => self.bytes.as_ptr().wrapping_add(phase),
        }
    }
}

/// # Safety
/// The source's rows are readable, and the destination's writable.
#[inline]
pub unsafe fn copy(isa: Isa, stores: Stores, copy: &RectCopy) {
    // SAFETY: the caller vouches for the rows, and each arm moves exactly a row.
    unsafe {
        match (stores, copy.width) {
            (Stores::Streaming, _) => copy_streaming(isa, copy),
            // A narrow row, such as a halo's, costs less than a call.
            (_, 1) => copy_in_pieces::<1>(copy),
            (_, 2..4) => copy_in_pieces::<2>(copy),
            (_, 4..8) => copy_in_pieces::<4>(copy),
            (_, 8..16) => copy_in_pieces::<8>(copy),
            (_, 16..32) => copy_in_pieces::<16>(copy),
            (_, 32..LINE) => copy_in_pieces::<32>(copy),
            #[cfg(target_arch = "x86_64")]
            (_, LINE..=PIECES_MAX) if isa >= Isa::Avx2 => copy_in_lines_avx2(copy),
            (_, width) => (0..copy.height).for_each(|y| {
                prefetch_rows(copy, y);
                ptr::copy(row(copy.src, y), row(copy.dst, y), width)
            }),
        }
    }
}

/// A row's last piece overlaps the one before it.
///
/// # Safety
/// As for [`copy`], with rows of at least a piece. Only lines may number more than two.
#[inline(always)]
unsafe fn copy_in_pieces<const PIECE: usize>(copy: &RectCopy) {
    let copy @ RectCopy { dst, src, width, height } = *copy;
    let last = width - PIECE;
    for y in 0..height {
        prefetch_rows(&copy, y);
        // SAFETY: each piece lies in its row, which the caller vouches for. Bytes need no alignment.
        let piece = |x| unsafe {
            let bytes = row(src, y).add(x).cast::<[u8; PIECE]>().read();
            row(dst, y).add(x).cast::<[u8; PIECE]>().write(bytes)
        };
        match PIECE {
            LINE => (0..last.div_ceil(LINE)).for_each(|index| piece(index * LINE)),
            _ if last > 0 => piece(0),
            _ => {}
        }
        piece(last);
    }
}

/// # Safety
/// As for [`copy`], with rows of at least a line.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
unsafe fn copy_in_lines_avx2(copy: &RectCopy) {
    // SAFETY: the caller vouches for the rows.
    unsafe { copy_in_pieces::<LINE>(copy) }
}

/// # Safety
/// As for [`copy`].
unsafe fn copy_streaming(isa: Isa, &RectCopy { dst, src, width, height }: &RectCopy) {
    for y in 0..height {
        prefetch_ahead(src, y, height, width.div_ceil(LINE).min(LINES_AHEAD));
        let (dst, src) = (row(dst, y), row(src, y).cast_const());
        let (head, lines, tail) = split(dst, width);
        let mut next = src.wrapping_add(head);
        // SAFETY: the three runs make up the row, on both sides.
        unsafe {
            if head > 0 {
                ptr::copy(src, dst, head);
            }
            isa.write(Stores::Streaming, dst.add(head), lines, move || {
                let line = next;
                next = next.wrapping_add(LINE);
                line
            });
            if tail > 0 {
                ptr::copy(src.add(width - tail), dst.add(width - tail), tail);
            }
        }
    }
    fence(Stores::Streaming);
}
