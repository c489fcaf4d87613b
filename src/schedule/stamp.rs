//! Finding the unfinished commands that could use something which the application has released.
//!
//! Only queues that have had work since they were last found idle are asked, and a marker is
//! recorded only in a stream whose work could reach the thing.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::SmallVec;
use urchin_hal::per_process::{self, PerProcess};

use super::completion::Dependencies;
use super::lanes::{Capturing, LaneState};
use super::reach::{Memory, Reach};
use super::reaper::Reaper;
use super::scheduler::{Scheduler, State};

/// A stamp takes at most this many entries of one backlog, and is made again once they have ended.
const ENTRIES_AT_ONCE: usize = 8;

/// By address. A scheduler's own lock is taken before this one.
static BUSY: PerProcess<Mutex<BTreeMap<usize, Arc<Scheduler>>>> = PerProcess::new();

/// The schedulers that may have unfinished commands, what those hold, or a failure to report.
pub fn busy_schedulers() -> SmallVec<[Arc<Scheduler>; 4]> {
    BUSY.get().lock().values().cloned().collect()
}

/// What the commands are sought for.
pub(super) enum Subject {
    Memory(Memory),
    /// A module, a graph or another object of the driver's. Only its own context can use it.
    Object,
    /// The driver's free, which waits for the kernels that have been issued.
    DriverFree,
}

/// What has to end before a subject is unused.
#[derive(Default)]
pub(super) struct Stamp {
    pub ends: Dependencies,
    /// Whether there may be more: a stream was capturing, or a backlog had too many.
    pub is_partial: bool,
}

impl Stamp {
    /// Looks at the streams as they are now, and at backlog entries with a ticket before `before`.
    pub fn new(reaper: &Reaper, subject: &Subject, before: u64) -> Self {
        let mut stamp = Self::default();
        for scheduler in busy_schedulers() {
            let query = Query { reaper, subject, queue: &scheduler };
            let mut state = scheduler.state.lock();
            stamp.add_backlog(&state, &query, before, scheduler.is_in_order);
            for lane in state.lanes.iter_mut().filter(|lane| query.concerns_lane(lane)) {
                match lane.fence() {
                    Ok(fence) => stamp.ends.extend(fence),
                    Err(Capturing) => stamp.is_partial = true,
                }
            }
            let is_at_rest = |lane: &LaneState| lane.is_known_idle() && lane.held.is_empty();
            if state.backlog.is_empty()
                && state.lanes.iter().all(is_at_rest)
                && state.failure.is_none()
            {
                scheduler.unlist(&mut state);
            }
        }
        stamp
    }

    fn add_backlog(&mut self, state: &State, query: &Query<'_>, before: u64, is_in_order: bool) {
        let backlog = &state.backlog;
        let may_concern = match query.subject {
            Subject::Memory(memory) => {
                backlog.unbounded > 0 || memory.overlaps(backlog.footprint.ranges())
            }
            Subject::Object => query.is_of_context(),
            Subject::DriverFree => false,
        };
        if may_concern {
            let newest_first = backlog.entries.range(..before).rev().map(|(_, entry)| entry);
            let mut users = newest_first.filter(|entry| query.concerns(&entry.traits.reach));
            // In order, the last one ends after all the others.
            let taken = users.by_ref().take(if is_in_order { 1 } else { ENTRIES_AT_ONCE });
            self.ends.extend(taken.map(|entry| Arc::clone(&entry.completion)));
            self.is_partial |= !is_in_order && users.next().is_some();
        }
    }
}

struct Query<'a> {
    reaper: &'a Reaper,
    subject: &'a Subject,
    queue: &'a Scheduler,
}

impl Query<'_> {
    fn is_of_context(&self) -> bool {
        std::ptr::eq(&*self.queue.reaper, self.reaper)
    }

    fn concerns(&self, reach: &Reach) -> bool {
        match (self.subject, reach) {
            (_, Reach::Nothing) => false,
            (Subject::Memory(memory), Reach::Ranges(ranges)) => memory.overlaps(ranges),
            (Subject::Memory(memory), Reach::HostMemory) => memory.is_host_accessible,
            (Subject::Object, Reach::Ranges(_) | Reach::Anything) => self.is_of_context(),
            (_, Reach::Anything) => self.reaper.hardware.contains(&self.queue.identity.hardware),
            _ => false,
        }
    }

    fn concerns_lane(&self, lane: &LaneState) -> bool {
        (lane.may_run_kernels() && self.concerns(&Reach::Anything))
            || match self.subject {
                Subject::Memory(memory) => memory.overlaps(lane.footprint()),
                Subject::Object => self.is_of_context() && !lane.footprint().is_empty(),
                Subject::DriverFree => false,
            }
    }
}

impl Scheduler {
    #[inline(always)]
    pub(super) fn list_as_busy(self: &Arc<Self>, state: &mut State) {
        if state.listed_in != per_process::generation() {
            self.list(state);
        }
    }

    #[cold]
    fn list(self: &Arc<Self>, state: &mut State) {
        BUSY.get().lock().insert(Arc::as_ptr(self).addr(), Arc::clone(self));
        state.listed_in = per_process::generation();
    }

    pub(super) fn unlist(self: &Arc<Self>, state: &mut State) {
        BUSY.get().lock().remove(&Arc::as_ptr(self).addr());
        state.listed_in = 0;
    }
}
