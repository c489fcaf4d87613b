//! Whole cache lines, moved with the widest stores that this CPU has.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;
use std::sync::LazyLock;

use urchin_hal::memory::Rows;

pub const LINE: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stores {
    Cached,
    /// Past the cache, which spares the read of each line before it is written.
    Streaming,
}

impl Stores {
    /// `touched` is all the bytes that the work reads and writes.
    pub fn for_work(touched: usize, dst: Rows, width: usize) -> Self {
        /// A narrower row has too few whole lines, unless it has nothing else.
        const WIDTH_MIN: usize = 8 * LINE;
        const CACHE_MIN: usize = 8 << 20;
        /// A larger cache is shared by many cores.
        const CACHE_MAX: usize = 32 << 20;
        static CACHE: LazyLock<usize> =
            LazyLock::new(|| last_cache_size().map_or(CACHE_MAX, |size| size.min(CACHE_MAX)));
        let has_lines =
            width >= WIDTH_MIN || (dst.start.address | dst.pitch | width).is_multiple_of(LINE);
        let is_large = touched >= CACHE_MIN && touched >= *CACHE;
        if is_large && has_lines { Self::Streaming } else { Self::Cached }
    }
}

/// The level 3 cache that one core reaches. On AMD's CPUs, `sysconf` adds up the socket's.
fn last_cache_size() -> Option<usize> {
    let size = std::fs::read_to_string("/sys/devices/system/cpu/cpu0/cache/index3/size").ok()?;
    size.trim_end().strip_suffix('K')?.parse::<usize>().ok()?.checked_mul(1 << 10)
}

/// Instruction sets. A value is made only for one that this CPU has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Isa {
    Baseline,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    /// With byte permutes. The CPUs without them slow their clock for 64-byte stores.
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Isa {
    #[inline]
    pub fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx512vbmi") {
            return Self::Avx512;
        } else if is_x86_feature_detected!("avx2") {
            return Self::Avx2;
        }
        Self::Baseline
    }

    /// Writes `count` lines from `dst` on, each from where `source` says next.
    ///
    /// # Safety
    /// `dst` is aligned to a line, those lines are writable, and each source has a line to read.
    #[inline]
    pub unsafe fn write(
        self,
        stores: Stores,
        dst: *mut u8,
        count: usize,
        source: impl FnMut() -> *const u8,
    ) {
        // SAFETY: the caller vouches for the memory, and this CPU has the instructions.
        unsafe {
            match self {
                #[cfg(target_arch = "x86_64")]
                Self::Avx512 => write_avx512(stores, dst, count, source),
                #[cfg(target_arch = "x86_64")]
                Self::Avx2 => write_avx2(stores, dst, count, source),
                Self::Baseline => write_baseline(stores, dst, count, source),
            }
        }
    }
}

/// Starts fetching the line at any address into the second-level cache.
#[inline]
pub fn prefetch(_address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has it, and it never faults.
    unsafe {
        _mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance(_address))
    };
}

/// Asks for a line in order to write it.
#[inline]
pub fn prefetch_to_write(_address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it never faults, and an x86-64 CPU that lacks it passes over it. The intrinsic would
    // give a plain prefetch unless the whole build asked for this instruction.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) _address, options(nomem, nostack, preserves_flags))
    };
}

/// Orders streaming stores before whatever tells another thread that they are done.
#[inline]
pub fn fence(stores: Stores) {
    if stores == Stores::Streaming {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 CPU has it.
        unsafe {
            _mm_sfence()
        };
    }
}

macro_rules! writer {
    ($(#[$attribute:meta])* $name:ident, $vector:ty, $stream:path) => {
        $(#[$attribute])*
        unsafe fn $name(stores: Stores, dst: *mut u8, count: usize, mut source: impl FnMut() -> *const u8) {
            const LANES: usize = LINE / size_of::<$vector>();
            for line in 0..count {
                // SAFETY: as for `Isa::write`.
                unsafe {
                    let vectors = source().cast::<[$vector; LANES]>().read_unaligned();
                    let dst = dst.add(line * LINE).cast::<$vector>();
                    for (lane, vector) in vectors.into_iter().enumerate() {
                        match stores {
                            Stores::Cached => dst.add(lane).write(vector),
                            Stores::Streaming => $stream(dst.add(lane), vector),
                        }
                    }
                }
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
writer!(
    #[target_feature(enable = "avx512f")]
    write_avx512,
    __m512i,
    _mm512_stream_si512
);
#[cfg(target_arch = "x86_64")]
writer!(
    #[target_feature(enable = "avx2")]
    write_avx2,
    __m256i,
    _mm256_stream_si256
);
#[cfg(target_arch = "x86_64")]
writer!(write_baseline, __m128i, _mm_stream_si128);
// Arm's cores notice a run of whole lines by themselves.
#[cfg(not(target_arch = "x86_64"))]
writer!(write_baseline, u128, std::ptr::write);
