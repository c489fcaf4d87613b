//! Pinned memory that one stream's small uploads and downloads pass through.
//!
//! Slots are cut from a block in order. One marker stands for all the slots of a full block, so a
//! transfer needs no marker of its own.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use urchin_hal::backend::{Marker, Stream};

use super::slabs::{Block, Slabs};
use crate::plan::crossover::{CACHE_LINE, RING_MAX};

/// A stream that sends little keeps only a block of this size.
const FIRST_BLOCK: usize = 32 << 10;

/// One for each stream. It is dropped before its stream, once that has nothing in flight.
#[derive(Default)]
pub struct Ring(Mutex<State>);

#[derive(Default)]
struct State {
    /// The block that slots are cut from, and how many of its bytes are taken.
    open: Option<Block>,
    used: usize,
    /// Full blocks, oldest first, each with the end of its transfers.
    full: VecDeque<(Box<dyn Marker>, Block)>,
}

impl Ring {
    /// Tries to make sure that the next [`take`](Self::take) of `size` bytes succeeds. `idle` says
    /// that the stream has nothing in flight. Never waits.
    #[inline]
    pub(super) fn make_room(
        &self,
        size: usize,
        slabs: &Arc<Slabs>,
        stream: &dyn Stream,
        idle: bool,
    ) -> bool {
        let state = &mut *self.0.lock();
        if idle {
            state.full.clear();
            state.used = 0;
        }
        state.slot(size).is_some() || state.open_next(size, slabs, stream).is_some()
    }

    /// The address of `size` bytes, for the transfer that the stream is given next.
    #[inline]
    pub(super) fn take(&self, size: usize) -> Option<usize> {
        let state = &mut *self.0.lock();
        let address = state.slot(size)?;
        state.used += size.next_multiple_of(CACHE_LINE);
        Some(address)
    }
}

impl State {
    #[inline]
    fn slot(&self, size: usize) -> Option<usize> {
        let block = self.open.as_ref()?;
        (self.used + size <= block.size).then_some(block.address + self.used)
    }

    /// Closes the open block. The next is larger, so that a stream that sends much needs few markers.
    #[cold]
    fn open_next(&mut self, size: usize, slabs: &Arc<Slabs>, stream: &dyn Stream) -> Option<()> {
        let last = self.open.as_ref().or(self.full.back().map(|(_, block)| block));
        let grown = last.map_or(FIRST_BLOCK, |block| (4 * block.size).min(RING_MAX));
        if self.used > 0 {
            let end = stream.record(false).ok()?;
            self.full.push_back((end, self.open.take()?));
        }
        (self.open, self.used) = (None, 0);
        while self.full.pop_front_if(|(end, _)| end.is_reached().unwrap_or(false)).is_some() {}
        self.open = Some(slabs.take(grown.max(size.next_power_of_two()))?);
        Some(())
    }
}
