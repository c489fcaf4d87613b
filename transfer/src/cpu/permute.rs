//! Fills with a short pattern that never leaves the registers: each line is one byte permute of
//! the lines four before it.
//!
//! It needs no set-up in memory, which is most of the cost of a small fill done any other way.

use std::arch::x86_64::*;

use super::lines::LINE;

pub const MAX_PATTERN: usize = 2 * LINE;
/// The lines in flight. A permute's result takes as long to come as this many stores do.
const CHAINS: usize = 4;
const REACH: usize = (CHAINS + 2) * LINE;

/// For each length of pattern, the places in it of the first bytes of a fill.
pub static PLACES: [[u8; REACH]; MAX_PATTERN] = {
    let mut places = [[0; REACH]; MAX_PATTERN];
    let mut cell = 0;
    while cell < MAX_PATTERN * REACH {
        let (row, byte) = (cell / REACH, cell % REACH);
        places[row][byte] = (byte % (row + 1)) as u8;
        cell += 1;
    }
    places
};

/// The first `count` bytes of a line, or all of them.
#[inline]
fn first(count: usize) -> u64 {
    if count >= LINE { !0 } else { (1 << count) - 1 }
}

/// Fills one row, starting at byte `phase` of the pattern.
///
/// # Safety
/// The CPU has AVX-512 VBMI, the row is writable, and `phase` lies in a pattern that fits.
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi,bmi2")]
pub unsafe fn fill_row(dst: *mut u8, width: usize, pattern: &[u8], phase: usize) {
    let (length, places) = (pattern.len(), &PLACES[pattern.len() - 1]);
    let head = (dst as usize).wrapping_neg() % LINE;
    // SAFETY: masks keep each load in the pattern and the head in the row. The places reach a line
    // past a phase and the chains, and two lines past the chains alone.
    unsafe {
        let low = _mm512_maskz_loadu_epi8(first(length), pattern.as_ptr().cast());
        let high = _mm512_maskz_loadu_epi8(
            first(length.saturating_sub(LINE)),
            pattern.as_ptr().wrapping_add(LINE).cast(),
        );
        let from = |byte: usize| _mm512_loadu_si512(places.as_ptr().add(byte).cast());
        let line_at = |byte| _mm512_permutex2var_epi8(low, from(byte), high);
        let mut phase = phase;
        if head > 0 {
            _mm512_mask_storeu_epi8(dst.cast(), first(head.min(width)), line_at(phase));
            phase = places[phase + head] as usize;
        }
        let Some(left) = width.checked_sub(head) else { return };
        let lines = [0, 1, 2, 3].map(|line| line_at(phase + line * LINE));
        let (even, odd) = (from(CHAINS * LINE), from((CHAINS + 1) * LINE));
        // Intel's cores take twice as long over a permute of two registers.
        if length <= LINE {
            store(dst.add(head), left, lines, |a, b| {
                [a, b].map(|line| _mm512_permutexvar_epi8(even, line))
            });
        } else {
            store(dst.add(head), left, lines, |a, b| {
                [even, odd].map(|places| _mm512_permutex2var_epi8(a, places, b))
            });
        }
    }
}

/// Stores `lines`, and then what `advance` makes of each pair of them, until none is `left`.
///
/// # Safety
/// As for [`fill_row`], for bytes that start on a line.
#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi,bmi2")]
unsafe fn store(
    mut dst: *mut u8,
    mut left: usize,
    mut lines: [__m512i; CHAINS],
    advance: impl Fn(__m512i, __m512i) -> [__m512i; 2],
) {
    // SAFETY: each store is a whole line of the bytes that are left, or is masked to them.
    unsafe {
        while left >= CHAINS * LINE {
            dst.cast::<[__m512i; CHAINS]>().write(lines);
            let ([a, b], [c, d]) = (advance(lines[0], lines[1]), advance(lines[2], lines[3]));
            (lines, dst, left) = ([a, b, c, d], dst.add(CHAINS * LINE), left - CHAINS * LINE);
        }
        for (done, line) in (0..left).step_by(LINE).zip(lines) {
            _mm512_mask_storeu_epi8(dst.add(done).cast(), first(left - done), line);
        }
    }
}
