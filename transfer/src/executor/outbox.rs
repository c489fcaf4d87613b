//! Pinned memory through which one stream sends small uploads, and takes small downloads.
//!
//! An upload's bytes are in it when the call returns, so the command needs no worker, no wait
//! and no marker of its own: one marker stands for a whole block.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::pool::{Block, Pool};
use crate::plan::crossover::{CACHE_LINE, OUTBOX_MAX};
use urchin_hal::backend::{Marker, Stream};

/// It is dropped before its stream, once that has nothing in flight.
#[derive(Default)]
pub struct Outbox(Mutex<State>);

#[derive(Default)]
struct State {
    /// The block that is being filled, and its bytes in use.
    open: Option<(Block, usize)>,
    /// Full blocks, oldest first, each with the end of its uploads.
    sent: VecDeque<(Box<dyn Marker>, Block)>,
    is_closed: bool,
}

impl Outbox {
    /// For a stream that the application has, whose work Urchin no longer knows.
    pub fn close(&self) {
        self.0.lock().is_closed = true;
    }

    /// The address of `size` bytes, for a transfer that the stream is given next. Never waits.
    pub(super) fn reserve(
        &self,
        size: usize,
        pool: &Arc<Pool>,
        stream: &dyn Stream,
        idle: bool,
    ) -> Option<usize> {
        let state = &mut *self.0.lock();
        if state.is_closed {
            return None;
        }
        if idle {
            state.sent.clear();
            state.open.iter_mut().for_each(|(_, used)| *used = 0);
        }
        if state.open.as_ref().is_some_and(|(_, used)| used + size > OUTBOX_MAX) {
            let end = stream.record(false).ok()?;
            state.sent.push_back((end, state.open.take()?.0));
        }
        if state.open.is_none() {
            let is_free = |(end, _): &mut (Box<dyn Marker>, _)| end.is_reached().unwrap_or(false);
            let mut free = None;
            while let Some((_, block)) = state.sent.pop_front_if(is_free) {
                free = Some(block);
            }
            state.open = Some((free.or_else(|| pool.take(OUTBOX_MAX))?, 0));
        }
        let (block, used) = state.open.as_mut()?;
        let address = block.address + *used;
        *used += size.next_multiple_of(CACHE_LINE);
        Some(address)
    }
}
