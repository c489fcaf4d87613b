//! USM pools. A pool is a name for its allocations, and keeps the blocks that are freed on a queue.
//!
//! Such a block can be handed out at once to an allocation that is ordered after its free, and to
//! others when its work has ended. From then on it stays only while the pool is within its
//! threshold, and otherwise goes to the context's cache.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use urchin_abi::*;
use urchin_hal::{Result, ensure};

use super::ContextMemory;
use super::cache::{self, Class};
use super::heap::{Block, Heap};
use crate::core::handle::{Header, handle};
use crate::schedule::{Position, Reaper};

/// A search gives up after this many blocks whose work goes on.
const MOST_ASKED: usize = 16;

#[repr(C)]
pub struct UsmPool {
    header: Header,
    /// The address of its context's handle.
    pub context: usize,
    pub options: PoolOptions,
    /// Tells its context from a later one at the same address.
    pub(super) heap: Weak<Heap>,
    reaper: Weak<Reaper>,
    state: Mutex<State>,
}
handle!(UsmPool, ur_usm_pool_handle_t_, "USM pool", UR_RESULT_ERROR_INVALID_VALUE);

#[derive(Clone, Copy, Default)]
pub struct PoolOptions {
    pub zeroes_memory: bool,
    /// The most bytes in use on queues, or 0 for no limit.
    pub max_size: usize,
    /// Whether the context made it for a device, so that the application cannot destroy it.
    pub is_default: bool,
}

/// In bytes, of what is allocated on queues.
#[derive(Clone, Copy, Default)]
pub struct PoolUsage {
    pub threshold: usize,
    pub used: usize,
    pub most_used: usize,
    /// What is used, and what is kept.
    pub reserved: usize,
    pub most_reserved: usize,
}

/// A block's class, its capacity, and the order of its arrival.
type Key = (Class, usize, u64);

#[derive(Default)]
struct State {
    usage: PoolUsage,
    /// The blocks whose work may go on, each with the position of its free.
    pending: BTreeMap<Key, (Block, Position)>,
    /// Their keys, in the order in which they are asked. Some may be gone.
    rota: VecDeque<Key>,
    idle: BTreeMap<Key, Block>,
    arrivals: u64,
}

impl UsmPool {
    pub(super) fn new(context: usize, memory: &ContextMemory, options: PoolOptions) -> Arc<Self> {
        let (heap, reaper) = (Arc::downgrade(&memory.heap), Arc::downgrade(&memory.reaper));
        let (header, state) = (Header::new::<Self>(), Mutex::default());
        Arc::new(Self { header, context, options, heap, reaper, state })
    }

    pub fn usage(&self) -> PoolUsage {
        self.state.lock().usage
    }

    pub fn set_threshold(&self, threshold: usize) {
        self.state.lock().usage.threshold = threshold;
        if let Some(reaper) = self.reaper.upgrade().filter(|_| self.is_unsettled()) {
            reaper.watch();
        }
    }

    pub fn reset_most_used(&self) {
        let usage = &mut self.state.lock().usage;
        usage.most_used = usage.used;
    }

    pub fn reset_most_reserved(&self) {
        let usage = &mut self.state.lock().usage;
        usage.most_reserved = usage.reserved;
    }

    /// Counts `size` bytes as used, and gives a kept block for them if one is free or `is_ordered`.
    /// Without one, the caller goes on to [`Self::note_new`] or [`Self::note_gone`].
    pub(super) fn take(
        &self,
        (class, capacity): (Class, usize),
        size: usize,
        is_ordered: impl Fn(&Position) -> bool,
    ) -> Result<Option<Block>> {
        let state = &mut *self.state.lock();
        let (most, used) = (self.options.max_size, state.usage.used);
        ensure!(
            most == 0 || used + size <= most,
            UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
            "{size} bytes do not fit in a pool of {most}, of which {used} are in use"
        );
        let fits = (class, capacity, 0)..=(class, cache::largest_fit(capacity), u64::MAX);
        let mut pending = state.pending.range_mut(fits.clone()).rev().take(MOST_ASKED);
        let ready =
            pending.find_map(|(key, (_, at))| (is_ordered(at) || at.has_ended()).then_some(*key));
        let block = match ready {
            Some(key) => state.pending.remove(&key).map(|(block, _)| block),
            None => state.idle.extract_if(fits, |_, _| true).next().map(|(_, block)| block),
        };
        // A loop of allocations and frees leaves nothing behind.
        state.rota.pop_back_if(|last| Some(*last) == ready);
        state.usage.used += size;
        if block.is_some() {
            state.usage.note_peaks();
        }
        Ok(block)
    }

    pub(super) fn note_new(&self, capacity: usize) {
        let mut state = self.state.lock();
        state.usage.reserved += capacity;
        if self.options.max_size > 0 {
            state.trim_to(self.options.max_size);
        }
        state.usage.note_peaks();
    }

    /// For an allocation that ends without leaving the pool its block.
    pub(super) fn note_gone(&self, size: usize, capacity: usize) {
        let usage = &mut self.state.lock().usage;
        (usage.used, usage.reserved) = (usage.used - size, usage.reserved - capacity);
    }

    pub(super) fn keep(&self, block: Block, freed_at: Position) {
        let state = &mut *self.state.lock();
        state.usage.used -= block.range.len();
        state.arrivals += 1;
        let key = (block.class, block.capacity, state.arrivals);
        state.pending.insert(key, (block, freed_at));
        state.rota.push_back(key);
    }

    /// Whether [`Self::collect`] has more to do, now or later. A pool that is in use may have.
    pub(super) fn is_unsettled(&self) -> bool {
        let Some(state) = self.state.try_lock() else { return true };
        !state.pending.is_empty()
            || (!state.idle.is_empty() && state.usage.reserved > state.usage.threshold)
    }

    /// Finds the blocks whose work has ended, and gives up those beyond `most` or else the threshold.
    pub(super) fn collect(&self, most: Option<usize>) {
        let state = &mut *self.state.lock();
        let mut to_ask = MOST_ASKED.min(state.rota.len());
        while to_ask > 0
            && let Some(key) = state.rota.pop_front()
        {
            if state.pending.get_mut(&key).is_some_and(|(_, at)| !at.has_ended()) {
                state.rota.push_back(key);
                to_ask -= 1;
            } else if let Some((block, _)) = state.pending.remove(&key) {
                state.idle.insert(key, block);
            }
        }
        let threshold = if cache::keeps(0) { state.usage.threshold } else { 0 };
        state.trim_to(most.unwrap_or(threshold));
    }

    /// Gives up all that it keeps. Work may still be using the blocks that it returns.
    pub(super) fn empty(&self) -> Vec<Block> {
        let state = &mut *self.state.lock();
        state.trim_to(0);
        state.rota.clear();
        let blocks = std::mem::take(&mut state.pending).into_values().map(|(block, _)| block);
        blocks.inspect(|block| state.usage.reserved -= block.capacity).collect()
    }
}

impl State {
    fn trim_to(&mut self, most: usize) {
        while self.usage.reserved > most
            && let Some((_, block)) = self.idle.pop_last()
        {
            self.usage.reserved -= block.capacity;
        }
    }
}

impl PoolUsage {
    fn note_peaks(&mut self) {
        self.most_used = self.most_used.max(self.used);
        self.most_reserved = self.most_reserved.max(self.reserved);
    }
}
