//! A cache of the allocations that this thread used last. A hit takes no lock. The lock would be a
//! third of a small fill's cost, and would make threads contend for a cache line.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use urchin_hal::memory::MemoryKind;

/// Moves on whenever an allocation of one heap ends, which makes every thread's entries for that
/// heap stale.
pub struct Epoch {
    /// No two heaps ever have the same.
    heap: u64,
    ended: AtomicU64,
}

impl Default for Epoch {
    fn default() -> Self {
        static NEXT_HEAP: AtomicU64 = AtomicU64::new(1);
        Self { heap: NEXT_HEAP.fetch_add(1, Relaxed), ended: AtomicU64::new(0) }
    }
}

impl Epoch {
    /// Called once an allocation can no longer be found in the heap.
    pub fn advance(&self) {
        self.ended.fetch_add(1, Release);
    }

    /// Taken before the heap is asked, so that a free in between is not missed.
    #[inline]
    pub fn view(&self, root_device: usize) -> View {
        View { epoch: self.ended.load(Acquire), heap: self.heap, root_device }
    }
}

/// Identifies the heap that an entry came from, and the heap's state at that time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct View {
    epoch: u64,
    heap: u64,
    root_device: usize,
}

#[derive(Clone, Copy)]
struct Entry {
    view: View,
    start: usize,
    end: usize,
    kind: MemoryKind,
}

const STALE: Entry = Entry {
    view: View { epoch: 0, heap: 0, root_device: 0 },
    start: 0,
    end: 0,
    kind: MemoryKind::Pageable,
};

thread_local! {
    /// The newest first. A copy uses two allocations, and a stencil code swaps its two each step.
    static ENTRIES: [Cell<Entry>; 4] = const { [const { Cell::new(STALE) }; 4] };
}

impl View {
    /// The kind of a recent allocation that holds all of the range.
    #[inline(always)]
    pub fn recall(self, address: usize, size: usize) -> Option<MemoryKind> {
        let holds = |entry: &Entry| {
            (entry.start..entry.end).contains(&address) && size <= entry.end - address
        };
        // SAFETY: they have no destructor, so they last as long as this thread. A search inside
        // `with` is not inlined, and spills all that it uses.
        let entries = unsafe { &*ENTRIES.with(std::ptr::from_ref) };
        let mut entries = entries.iter().map(Cell::get);
        entries.find(|entry| holds(entry) && entry.view == self).map(|entry| entry.kind)
    }

    pub fn remember(self, Range { start, end }: Range<usize>, kind: MemoryKind) {
        let newest = Entry { view: self, start, end, kind };
        ENTRIES.with(|entries| entries.iter().fold(newest, |entry, place| place.replace(entry)));
    }
}
