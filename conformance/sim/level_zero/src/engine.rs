//! An engine of a device, which every immediate list and command queue of its group shares.
//!
//! Intel's driver waits for a list by a tag that it has the engine write. It asks for that tag only
//! when the host first waits, so the tag comes behind all that any list has submitted by then
//! (`hostSynchronize` in `cmdlist_hw_immediate.inl`, and `baseWaitFunction`).

use std::collections::BTreeMap;
use std::io::Write;

use parking_lot::Mutex;
use urchin_sim_engine::{Command, Op, Result, Signal, Stream, device_state};

use crate::abi::code;
use crate::model;

/// How often a wait with a timeout polls.
const POLLS: usize = 256;

/// By device and queue group.
static IN_FLIGHT: Mutex<BTreeMap<(usize, u32), Vec<Submission>>> = Mutex::new(BTreeMap::new());

struct Submission {
    end: Signal,
    /// Whether the driver has mapped pageable memory for it.
    has_temporary: bool,
}

/// One immediate list's or command queue's share of its engine.
pub struct Client {
    pub stream: Stream,
    engine: (usize, u32),
    in_order: bool,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    /// What the tag is behind, once there is one after the last command.
    tag: Option<Vec<Signal>>,
    /// Whether the last command signals an event, and so flushes the caches.
    is_flushed: bool,
    unprinted: Vec<String>,
}

impl Client {
    pub fn new(device: usize, ordinal: u32, in_order: bool) -> Self {
        let progress = Mutex::new(Progress { tag: Some(Vec::new()), ..Progress::default() });
        Self { stream: Stream::new(in_order), engine: (device, ordinal), in_order, progress }
    }

    /// Gives the command's end.
    pub fn submit(&self, mut command: Command) -> Result<Signal> {
        let is_flushed = command.signal.is_some();
        let end = command.signal.get_or_insert_default().clone();
        let has_temporary = match &command.op {
            Op::Copy { dst, src } => dst.locate()?.is_none() || src.locate()?.is_none(),
            _ => false,
        };
        // SAFETY: whoever appends a command vouches for its pageable memory.
        unsafe { self.stream.submit(command) }?;
        let mut progress = self.progress.lock();
        (progress.tag, progress.is_flushed) = (None, is_flushed);
        let mut engines = IN_FLIGHT.lock();
        let in_flight = engines.entry(self.engine).or_default();
        if in_flight.len() == in_flight.capacity() {
            in_flight.retain(|submission| !submission.end.is_set());
        }
        in_flight.push(Submission { end: end.clone(), has_temporary });
        Ok(end)
    }

    /// Notes kernels whose names are printed when the host next finds this idle.
    pub fn will_print(&self, names: impl Iterator<Item = String>) {
        self.progress.lock().unprinted.extend(names);
    }

    /// What a wait has to see ended besides this client's own commands.
    fn tag(&self) -> Vec<Signal> {
        let (mut progress, engines) = (self.progress.lock(), IN_FLIGHT.lock());
        let in_flight =
            || engines.get(&self.engine).into_iter().flatten().filter(|other| !other.end.is_set());
        let is_visible = progress.is_flushed || !model::get().card.is_before_xe_hpc;
        if self.in_order && is_visible && !in_flight().any(|other| other.has_temporary) {
            return Vec::new();
        }
        let ask_for_tag = || in_flight().map(|other| other.end.clone()).collect();
        progress.tag.get_or_insert_with(ask_for_tag).clone()
    }

    pub fn synchronize(&self, timeout: u64) -> Result {
        let tag = self.tag();
        if timeout == u64::MAX {
            self.stream.finish()?;
            tag.iter().try_for_each(Signal::wait)?;
        } else {
            within(timeout, || self.stream.poll())?;
            // Only a poll moves other clients' work, so that a finish leaves it as late as ever.
            let has_ended = |end: &Signal| if timeout == 0 { end.poll() } else { Ok(end.is_set()) };
            for end in tag.iter().filter(|end| !end.is_set()) {
                has_ended(end)?.then_some(()).ok_or(code::NOT_READY)?;
            }
        }
        for name in self.progress.lock().unprinted.drain(..) {
            let _ = writeln!(std::io::stdout(), "{name} printed this");
        }
        device_state()
    }
}

/// A wait that gives up.
pub fn within(timeout: u64, poll: impl Fn() -> Result<bool>) -> Result {
    for _ in 0..if timeout == 0 { 1 } else { POLLS } {
        if poll()? {
            return Ok(());
        }
    }
    Err(code::NOT_READY)
}

/// Waits for a signal for up to this many nanoseconds.
pub fn await_signal(signal: &Signal, timeout: u64) -> Result {
    if timeout == u64::MAX { signal.wait() } else { within(timeout, || signal.poll()) }
}
