//! A kernel's parameter struct, built field by field. Every field is made of 64-bit words.

use urchin_hal::step::KernelPattern;

/// The size of `fill_pattern::words` in the kernels' source.
const INLINE_BYTES: usize = KernelPattern::MAX_INLINE + 16;
const CAPACITY: usize = 280;

#[derive(Clone, Debug)]
#[repr(C, align(8))]
pub struct Params {
    bytes: [u8; CAPACITY],
    len: usize,
}

impl Params {
    pub fn new() -> Self {
        Self { bytes: [0; CAPACITY], len: 0 }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    pub fn push(&mut self, words: &[usize]) {
        for &word in words {
            self.grow(8).copy_from_slice(&(word as u64).to_le_bytes());
        }
    }

    /// A `divisor`.
    pub fn push_divisor(&mut self, value: usize) {
        self.push(&[value, usize::MAX / value]);
    }

    /// A `fill_pattern`.
    pub fn push_pattern(&mut self, pattern: KernelPattern<'_>) {
        self.push_divisor(period(pattern));
        self.push_repeats(pattern, INLINE_BYTES);
    }

    /// `size` bytes, which hold the pattern over and over unless it is resident.
    pub fn push_repeats(&mut self, pattern: KernelPattern<'_>, size: usize) {
        let words = self.grow(size);
        if let KernelPattern::Inline(bytes) = pattern {
            let mut filled = bytes.len();
            words[..filled].copy_from_slice(bytes);
            while filled < size {
                words.copy_within(..filled.min(size - filled), filled);
                filled *= 2;
            }
        }
    }

    fn grow(&mut self, size: usize) -> &mut [u8] {
        self.len += size;
        &mut self.bytes[self.len - size..self.len]
    }
}

pub fn period(pattern: KernelPattern<'_>) -> usize {
    match pattern {
        KernelPattern::Inline(bytes) => bytes.len(),
        KernelPattern::Resident { len, .. } => len,
    }
}

/// The kernel's second argument.
pub fn resident_address(pattern: KernelPattern<'_>) -> usize {
    match pattern {
        KernelPattern::Inline(_) => 0,
        KernelPattern::Resident { start, .. } => start.address,
    }
}
