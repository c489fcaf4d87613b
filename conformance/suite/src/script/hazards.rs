//! Which commands have to wait for which.

use std::ops::Range;

use super::{Op, Script};

struct Access {
    command: usize,
    bytes: Range<usize>,
    writes: bool,
}

/// The accesses so far, for each memory.
pub(super) struct Hazards<'a> {
    script: &'a Script,
    history: Vec<Vec<Access>>,
}

impl<'a> Hazards<'a> {
    pub fn new(script: &'a Script) -> Self {
        Self { script, history: script.memories.iter().map(|_| Vec::new()).collect() }
    }

    /// Notes what `command` does, and gives the earlier commands that it must follow.
    pub fn add(&mut self, command: usize, ops: &[Op]) -> Vec<usize> {
        let mut earlier = Vec::new();
        for op in ops {
            for (place, writes) in op.places().zip([true, false]) {
                // Like OpenCL, UR does not say that two commands may share a buffer.
                let whole = self.script.storage(place).is_buffer();
                let bytes = if whole { 0..usize::MAX } else { place.extent(op.size) };
                let history = &mut self.history[place.memory];
                for past in history.iter().rev().filter(|past| past.command != command) {
                    let meets = past.bytes.start < bytes.end && bytes.start < past.bytes.end;
                    if meets && (writes || past.writes) {
                        earlier.push(past.command);
                    }
                    // That command already waits for all the ones before it.
                    if past.writes && past.bytes.start <= bytes.start && bytes.end <= past.bytes.end
                    {
                        break;
                    }
                }
                history.push(Access { command, bytes, writes });
            }
        }
        earlier.sort_unstable();
        earlier.dedup();
        earlier
    }
}
