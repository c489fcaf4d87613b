//! Commands that cannot go to the stream yet, and the thread that takes them there.
//!
//! Holding work back here, and not in the driver, makes host tasks work alike on every backend.
//! Nothing in a stream ever waits for the application, so a driver call that synchronises behind
//! Urchin's back (a free, a module load, a pageable copy) cannot deadlock with a host task.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::MutexGuard;
use urchin_abi::*;
use urchin_hal::{Error, Result};

use super::command::{Command, Dependencies, Target};
use super::timeline::{Held, Locked, State, Timeline, Tracking, Turn, refuse_own_turn};
use super::{Completion, Queue};
use crate::core::workers;

/// Past this length, callers wait for the backlog while it moves, which keeps memory flat.
const LENGTH_LIMIT: usize = 4096;
/// A backlog that has not moved for this long may be held up by the caller itself.
const PATIENCE: Duration = Duration::from_millis(50);

pub(super) struct Entry {
    number: u64,
    command: Arc<dyn Command>,
    waits: Dependencies,
    tracking: Tracking,
    completion: Option<Arc<Completion>>,
}

impl Timeline {
    fn entry(
        &self,
        state: &mut State,
        command: Arc<dyn Command>,
        waits: Dependencies,
        mut tracking: Tracking,
    ) -> Entry {
        if command.holds_memory() || !waits.is_empty() {
            tracking = tracking.at_least_tracked();
        }
        state.submitted += 1;
        let number = state.submitted;
        let is_tracked = tracking != Tracking::Untracked;
        let completion = is_tracked.then(|| Completion::pending(self.source(number)));
        Entry { number, command, waits, tracking, completion }
    }

    /// Adds to a backlog whose turn is taken.
    pub(super) fn postpone(
        &self,
        state: &mut State,
        command: Arc<dyn Command>,
        waits: Dependencies,
        tracking: Tracking,
    ) -> Option<Arc<Completion>> {
        let entry = self.entry(state, command, waits, tracking);
        let completion = entry.completion.clone();
        state.backlog.push_back(entry);
        completion
    }

    /// The waits that are left for the stream, or `None` if one of them needs the host to wait.
    #[inline]
    pub(super) fn device_waits(&self, waits: &[Arc<Completion>]) -> Result<Option<Dependencies>> {
        let mut left = Some(Dependencies::new());
        for wait in waits {
            match wait.known_outcome() {
                Some(outcome) => outcome.map_err(failed_dependency)?,
                None if wait.is_on(&self.lane) => {}
                None if wait.is_issued() && wait.is_in(&self.lane.context) => {
                    left.iter_mut().for_each(|left| left.push(Arc::clone(wait)));
                }
                None => left = None,
            }
        }
        Ok(left)
    }

    /// Blocks until only waits that the stream can take are left.
    fn await_dependencies(&self, waits: &[Arc<Completion>]) -> Result<Dependencies> {
        for wait in waits {
            let is_native = wait.is_in(&self.lane.context);
            if is_native { wait.marker().map(drop) } else { wait.wait() }
                .map_err(failed_dependency)?;
        }
        Ok(self.device_waits(waits)?.unwrap_or_default())
    }

    /// Issues one entry. The caller has the turn and not the lock.
    fn run(&self, entry: Entry, issue: impl FnOnce(Target<'_>) -> Result<()>) -> Result<()> {
        let attempt = || {
            let waits = self.await_dependencies(&entry.waits)?;
            let issue = |target: Target<'_>| Some(issue(target).map(|()| false));
            self.bracket(&waits, entry.tracking, issue).unwrap_or(Ok(None))
        };
        let marks = catch_unwind(AssertUnwindSafe(attempt)).unwrap_or_else(|_| {
            Err(Error::new(UR_RESULT_ERROR_UNKNOWN, "a fault inside Urchin failed this command"))
        });
        let result = marks.as_ref().map(drop).map_err(Clone::clone);
        let mut state = self.state.lock();
        self.note_issued(&mut state, entry.number);
        if let Err(error) = &result {
            state.failure.get_or_insert_with(|| error.clone());
        }
        // Both happen under the lock, so that whoever sees one of them also sees the other.
        let callbacks = entry.completion.as_ref().zip(marks.transpose());
        let callbacks = callbacks.map(|(completion, marks)| completion.resolve(marks));
        self.progressed.notify_all();
        match entry.completion {
            Some(ref until) if entry.command.holds_memory() || !entry.waits.is_empty() => {
                let until = Arc::clone(until);
                self.hold(state, Held { until, _memory: Some(entry.command), _waits: entry.waits });
            }
            _ => drop(state),
        }
        if let Some((completion, callbacks)) = entry.completion.zip(callbacks) {
            callbacks.into_iter().for_each(|job| completion.dispatch(job));
        }
        result
    }

    /// Issues the backlog until it is empty, and gives up the turn.
    fn drain(&self) {
        let mut state = self.state.lock();
        state.turn = Some(Turn::of_this_thread());
        while let Some(entry) = state.backlog.pop_front() {
            MutexGuard::unlocked(&mut state, || {
                let command = Arc::clone(&entry.command);
                if let Err(error) = self.run(entry, |target| command.issue(target)) {
                    log::error!("a queued command failed: {error}");
                }
            });
        }
        // The application flushed before these commands reached the stream. Were the flush to
        // fail, the next wait would say why.
        let _ = self.lane.stream.flush();
        state.backlog.shrink_to(LENGTH_LIMIT);
        state.turn = None;
        self.progressed.notify_all();
    }

    pub(super) fn wait_for_room(&self, state: &mut Locked<'_>) {
        if state.backlog.len() < LENGTH_LIMIT {
            return;
        }
        while state.backlog.len() > LENGTH_LIMIT / 2 && state.stalled_at != Some(state.issued) {
            if self.progressed.wait_for(state, PATIENCE).timed_out() {
                state.stalled_at = Some(state.issued);
            }
        }
    }
}

impl Queue {
    /// Makes sure that someone has the turn, so that the backlog can be added to.
    pub(super) fn engage_worker(self: &Arc<Self>, state: &mut State) -> Result<()> {
        if state.turn.is_none() {
            let (queue, presence) = (Arc::clone(self), Arc::clone(&self.workers));
            workers::spawn(move || {
                queue.timeline.drain();
                drop((queue, presence));
            })?;
            state.turn = Some(Turn::Promised);
        }
        Ok(())
    }

    /// Waits for a worker that has issued its last command to let go of the queue. Were it the
    /// last to do so, it would destroy the stream and the context while the process exits.
    pub fn outlast_idle_worker(&self) {
        let has_no_work = || {
            let state = self.timeline.state.lock();
            state.issued == state.submitted && state.turn != Some(Turn::of_this_thread())
        };
        while Arc::strong_count(&self.workers) > 1 && has_no_work() {
            std::thread::yield_now();
        }
    }

    /// Issues a command on this thread, once earlier ones are in the stream. Commands that
    /// arrive meanwhile go behind it.
    pub(super) fn issue_in_turn(
        self: &Arc<Self>,
        mut state: Locked<'_>,
        command: Arc<dyn Command>,
        waits: Dependencies,
        tracking: Tracking,
        issue: impl FnOnce(Target<'_>) -> Result<()>,
    ) -> Result<Option<Arc<Completion>>> {
        let timeline = &self.timeline;
        refuse_own_turn(&state)?;
        timeline.progressed.wait_while(&mut state, |state| state.turn.is_some());
        state.turn = Some(Turn::of_this_thread());
        let earlier_failure = state.failure.clone();
        let entry = timeline.entry(&mut state, command, waits, tracking);
        let completion = entry.completion.clone();
        let result = MutexGuard::unlocked(&mut state, || timeline.run(entry, issue));
        if result.is_err() {
            // This call reports it, so no later one has to.
            state.failure = earlier_failure;
        }
        state.turn = None;
        timeline.progressed.notify_all();
        if !state.backlog.is_empty() && self.engage_worker(&mut state).is_err() {
            state.turn = Some(Turn::Promised);
            drop(state);
            timeline.drain();
        }
        result.map(|()| completion)
    }
}

fn failed_dependency(cause: Error) -> Error {
    let message = format!("an event that the command waits for has failed: {cause}");
    Error::driver(UR_RESULT_ERROR_IN_EVENT_LIST_EXEC_STATUS, cause.driver_code(), message)
}
