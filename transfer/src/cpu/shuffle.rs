//! What [`super::permute`] does, for CPUs whose byte shuffles stay within 16 bytes.

use std::arch::x86_64::*;

use super::lines::LINE;
use super::permute::PLACES;

pub const MAX_PATTERN: usize = 16;
/// The ends of a row are whole stores, which overlap the aligned ones.
pub const MIN_WIDTH: usize = LINE;

/// Fills one row, starting at byte `phase` of the pattern.
///
/// # Safety
/// The CPU has AVX2, the row is writable and wide enough, and `phase` lies in a pattern that fits.
#[target_feature(enable = "avx2")]
pub unsafe fn fill_row(dst: *mut u8, width: usize, pattern: &[u8], phase: usize) {
    let (padded, places) = (padded(pattern), PLACES[pattern.len() - 1].as_ptr());
    // SAFETY: each store lies in the row, and the places reach two lines past a phase.
    unsafe {
        let bytes = _mm256_broadcastsi128_si256(_mm_set_epi64x((padded >> 64) as _, padded as _));
        let advance = _mm256_broadcastsi128_si256(_mm_loadu_si128(places.add(LINE).cast()));
        let line_at = |byte| {
            let places = places.add(byte).cast::<[__m256i; 2]>().read_unaligned();
            places.map(|half| _mm256_shuffle_epi8(bytes, half))
        };
        let store = |column, line| dst.add(column).cast::<[__m256i; 2]>().write_unaligned(line);
        let (head, last) = (LINE - dst.addr() % LINE, width - LINE);
        store(0, line_at(phase));
        let mut line = line_at(phase + head);
        for index in 0..(width - head) / LINE {
            store(head + index * LINE, line);
            // Any 16 bytes of the row hold the whole pattern.
            line = line.map(|half| _mm256_shuffle_epi8(half, advance));
        }
        store(last, line_at((phase + last) % pattern.len()));
    }
}

/// The pattern and then zeros, from two loads that overlap. A copy into a padded array would stall
/// the load that follows it.
#[inline]
fn padded(pattern: &[u8]) -> u128 {
    fn from_ends<const PIECE: usize>(pattern: &[u8]) -> u128 {
        let piece = |at: usize| {
            let mut bytes = [0; 8];
            bytes[..PIECE].copy_from_slice(&pattern[at..][..PIECE]);
            u128::from(u64::from_le_bytes(bytes)) << (8 * at)
        };
        piece(0) | piece(pattern.len() - PIECE)
    }
    match pattern.len() {
        ..2 => from_ends::<1>(pattern),
        2..4 => from_ends::<2>(pattern),
        4..8 => from_ends::<4>(pattern),
        8.. => from_ends::<8>(pattern),
    }
}
