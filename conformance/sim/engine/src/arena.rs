//! The address space of simulated memory.
//!
//! The lower half holds the bytes. The upper half mirrors it with no access rights. Device memory
//! gets addresses in the upper half, so the host faults if it touches one. Pages cost nothing until
//! they are written.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::LazyLock;

/// The distance from where a byte is stored to its device address.
pub const MIRROR: usize = 256 << 30;
/// Freed slots of up to this size are not reused at once, so that a late access hits no new
/// allocation.
const MAX_RESTING_SLOT: usize = 64 << 10;
const RESTING_SLOTS: usize = 16;
const MIN_RETURNED_SLOT: usize = 1 << 20;

static BASE: LazyLock<usize> = LazyLock::new(|| {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: a new anonymous mapping, and changes to it alone.
    unsafe {
        let base = libc::mmap(std::ptr::null_mut(), 2 * MIRROR, libc::PROT_NONE, flags, -1, 0);
        let usable = base != libc::MAP_FAILED
            && libc::mprotect(base, MIRROR, libc::PROT_READ | libc::PROT_WRITE) == 0;
        assert!(usable, "no address space to simulate in: {}", std::io::Error::last_os_error());
        libc::madvise(base, 2 * MIRROR, libc::MADV_DONTDUMP);
        base as usize
    }
});

pub fn overlaps(range: Range<usize>) -> bool {
    range.start < *BASE + 2 * MIRROR && *BASE < range.end
}

/// Where the byte at an address is kept.
pub fn backing(address: usize) -> *mut u8 {
    let mirrored = (*BASE + MIRROR..*BASE + 2 * MIRROR).contains(&address);
    (if mirrored { address - MIRROR } else { address }) as *mut u8
}

/// Hands out slots of the lower half, whose sizes are powers of two.
pub struct Arena {
    used: usize,
    /// Freed slots by the logarithm of their size, oldest first.
    free: [VecDeque<usize>; usize::BITS as usize],
}

impl Arena {
    pub const fn new() -> Self {
        Self { used: 0, free: [const { VecDeque::new() }; usize::BITS as usize] }
    }

    pub fn take(&mut self, at_least: usize) -> Option<Range<usize>> {
        let size = at_least.checked_next_power_of_two()?;
        let free = &mut self.free[size.ilog2() as usize];
        let resting = if size <= MAX_RESTING_SLOT { RESTING_SLOTS } else { 0 };
        if free.len() > resting {
            return free.pop_front().map(|start| start..start + size);
        }
        let offset = self.used.next_multiple_of(size.min(MIN_RETURNED_SLOT));
        self.used = offset.checked_add(size).filter(|end| *end <= MIRROR)?;
        Some(*BASE + offset..*BASE + self.used)
    }

    pub fn give_back(&mut self, slot: Range<usize>) {
        if slot.len() >= MIN_RETURNED_SLOT {
            // SAFETY: whole pages of the arena that no allocation holds.
            unsafe { libc::madvise(slot.start as *mut _, slot.len(), libc::MADV_DONTNEED) };
        }
        self.free[slot.len().ilog2() as usize].push_back(slot.start);
    }
}
