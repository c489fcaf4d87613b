//! Runs of commands that nobody waits between.
//!
//! A CPU's driver frees a command on the thread that lets go of it last. Without an event that is
//! its worker, which then contends with the submitting thread for the heap. Holding the latest
//! events makes the thread that allocated each command free it too.

use std::collections::VecDeque;

use crate::device::Device;
use crate::marker::Event;
use crate::sys::CL_DEVICE_TYPE_CPU;

/// So many commands of a run get no event, which costs 4% where a wait follows at once.
const LEAD: usize = 2;
/// Intel's worker keeps close behind. Older events have left the cache, and cost more to free.
const INTEL_DEPTH: usize = 3;
/// PoCL's lags far. Holding fewer than 128 gains nothing.
const POCL_DEPTH: usize = 1024;

pub struct Burst {
    /// How many events are held. None on a GPU, where no gain has been measured.
    depth: usize,
    length: usize,
    events: VecDeque<Event>,
}

impl Burst {
    pub fn new(device: &Device) -> Self {
        let depth = match (device.is(CL_DEVICE_TYPE_CPU), device.is_intel) {
            (false, _) => 0,
            (true, true) => INTEL_DEPTH,
            (true, false) => POCL_DEPTH,
        };
        Self { depth, length: 0, events: VecDeque::with_capacity(depth) }
    }

    #[inline]
    pub fn wants_event(&self) -> bool {
        self.depth > 0 && self.length >= LEAD
    }

    /// Counts a command, with its event if one was wanted.
    #[inline]
    pub fn add(&mut self, event: Option<Event>) {
        self.length += 1;
        let Some(event) = event else { return };
        if self.events.len() == self.depth {
            self.events.pop_front();
        }
        self.events.push_back(event);
    }

    /// Called before anything can wait for the run, so that no held event keeps the application's
    /// objects alive past that wait.
    pub fn end(&mut self) {
        self.length = 0;
        self.events.clear();
    }
}
