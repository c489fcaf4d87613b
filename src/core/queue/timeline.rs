//! The order of one queue's commands.
//!
//! Device work goes straight to the stream, on the caller's thread. Host work, and everything
//! behind it, waits in a backlog for whoever has the turn: see [`super::backlog`].

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::{Condvar, Mutex, MutexGuard};
use urchin_abi::*;
use urchin_hal::backend::Reached;
use urchin_hal::limits::Processor;
use urchin_hal::{Error, Result, ensure};
use urchin_transfer::executor::{Executor, Progress, Ring};
use urchin_transfer::plan::StreamState;

use super::backlog::Entry;
use super::command::{Command, Dependencies, Nothing, Request, Target};
use super::completion::{Completion, Marks, Source};
use super::lane::Lane;

pub struct Timeline {
    pub(super) state: Mutex<State>,
    /// Signalled whenever `State::issued` moves under a turn.
    pub(super) progressed: Condvar,
    pub executor: Arc<Executor>,
    /// On the host backend a command that has been issued is done.
    is_synchronous: bool,
    ring: Ring,
    has_no_ring: AtomicBool,
    pub lane: Arc<Lane>,
}

#[derive(Default)]
pub(super) struct State {
    /// The last number given out.
    pub submitted: u64,
    /// The last number handed to the driver.
    pub issued: u64,
    /// Set while some thread issues commands without holding the lock. The backlog is empty
    /// whenever this is not.
    pub turn: Option<Turn>,
    pub backlog: VecDeque<Entry>,
    /// The value of `issued` at which the backlog was last found not to move.
    pub stalled_at: Option<u64>,
    /// The first failure of a command whose call had already returned.
    pub failure: Option<Error>,
    /// The application has the stream, and may have work of its own in it.
    pub is_exposed: bool,
    retiring: VecDeque<Held>,
    /// Stands for all commands up to its number, so that a run of frees shares one marker.
    pub last_fence: Option<(u64, Arc<Completion>)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Turn {
    /// A worker has been asked for.
    Promised,
    Thread(libc::pthread_t),
}

impl Turn {
    pub fn of_this_thread() -> Self {
        // SAFETY: it has no preconditions. Unlike `std`'s thread identity, it works during exit.
        Self::Thread(unsafe { libc::pthread_self() })
    }
}

/// What an issued command still needs.
pub(super) struct Held {
    pub until: Arc<Completion>,
    pub _memory: Option<Arc<dyn Send + Sync>>,
    pub _waits: Dependencies,
}

/// Whether a command's end is to be marked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tracking {
    Untracked,
    Tracked,
    Timed,
}

pub(super) type Locked<'a> = MutexGuard<'a, State>;

impl Timeline {
    pub fn new(lane: Arc<Lane>, executor: Arc<Executor>) -> Arc<Self> {
        let is_synchronous = executor.limits().processor == Processor::Host;
        let (state, progressed, ring, has_no_ring) = Default::default();
        Arc::new(Self { state, progressed, executor, is_synchronous, ring, has_no_ring, lane })
    }

    #[inline]
    pub(super) fn target(&self) -> Target<'_> {
        let state =
            if self.has_no_ring.load(Relaxed) { StreamState::Exposed } else { StreamState::Busy };
        Target { stream: &*self.lane.stream, executor: &self.executor, ring: &self.ring, state }
    }

    pub(super) fn source(&self, number: u64) -> Source {
        Source::Command { lane: Arc::clone(&self.lane), number }
    }

    /// The hot path: a request with no dependency and no event, on a queue with no backlog.
    #[inline(always)]
    pub fn try_plain(&self, request: &impl Request) -> Option<Result<()>> {
        let mut state = self.state.lock();
        if state.turn.is_some() {
            return None;
        }
        let idle = self.is_known_idle(&state);
        let result = request.try_issue(self.target(), idle)?;
        let number = self.count_issued(&mut state);
        match result {
            Ok(Progress::Issued) => {}
            Ok(Progress::Done) => self.lane.pass_latest(number),
            Err(error) => return Some(Err(error)),
        }
        Some(Ok(()))
    }

    /// Issues a command under the lock, unless `issue` declines.
    pub(super) fn issue_now(
        &self,
        mut state: Locked<'_>,
        waits: &[Arc<Completion>],
        tracking: Tracking,
        kept: Option<Arc<dyn Command>>,
        issue: impl FnOnce(Target<'_>, bool) -> Option<Result<Progress>>,
    ) -> Option<Result<Option<Arc<Completion>>>> {
        let idle = self.is_known_idle(&state) && waits.is_empty();
        let holds = kept.is_some() || !waits.is_empty();
        let tracking = if holds { tracking.at_least_tracked() } else { tracking };
        let mut progress = Progress::Issued;
        let marks = self.bracket(waits, tracking, |target| {
            Some(issue(target, idle)?.map(|reached| {
                progress = reached;
                matches!(progress, Progress::Done)
            }))
        });
        if marks.is_none() && waits.is_empty() {
            return None;
        }
        // Declined or failed, its waits and first steps may be in the stream all the same.
        let number = self.count_issued(&mut state);
        let result = marks
            .map(|marks| Ok(marks?.map(|marks| Completion::issued(self.source(number), marks))));
        let memory: Option<Arc<dyn Send + Sync>> = kept.map(|command| command as _);
        // A timed command has yet to reach its marker.
        if progress == Progress::Done && tracking != Tracking::Timed {
            self.lane.pass_latest(number);
        }
        if holds || memory.is_some() {
            let until = match &result {
                Some(Ok(Some(completion))) => Arc::clone(completion),
                _ => self.mark(number),
            };
            self.hold(state, Held { until, _memory: memory, _waits: waits.into() });
        }
        result
    }

    /// Puts a command's waits and markers around it. Every wait is one that the stream can take.
    /// `issue` says whether the command is done, and the lane then has to be told.
    pub(super) fn bracket(
        &self,
        waits: &[Arc<Completion>],
        tracking: Tracking,
        issue: impl FnOnce(Target<'_>) -> Option<Result<bool>>,
    ) -> Option<Result<Option<Marks>>> {
        let stream = &*self.lane.stream;
        let is_timed = tracking == Tracking::Timed;
        let begin = || {
            waits.iter().try_for_each(|wait| stream.wait_for(wait.marker()?))?;
            is_timed.then(|| stream.record(true)).transpose()
        };
        let start = match begin() {
            Ok(start) => start,
            Err(error) => return Some(Err(stream.settled(error))),
        };
        if tracking == Tracking::Untracked {
            return Some(issue(self.target())?.map(|_| None));
        }
        stream.expect_marker(true);
        let end = issue(self.target())?.and_then(|is_done| match is_done && !is_timed {
            true => {
                stream.expect_marker(false);
                Ok(Box::new(Reached { time: 0 }) as _)
            }
            false => stream.record(is_timed).map_err(|error| stream.settled(error)),
        });
        Some(end.map(|end| Some(Marks { start, end })))
    }

    /// The end of all that has been issued, which is the commands up to `number`.
    pub(super) fn mark(&self, number: u64) -> Arc<Completion> {
        let completion = Completion::pending(self.source(number));
        completion.resolve(self.lane.stream.record(false).map(|end| Marks { start: None, end }));
        completion
    }

    #[inline]
    pub(super) fn is_known_idle(&self, state: &State) -> bool {
        !state.is_exposed && self.lane.has_passed(state.submitted)
    }

    #[inline]
    fn count_issued(&self, state: &mut State) -> u64 {
        state.submitted += 1;
        self.note_issued(state, state.submitted);
        state.submitted
    }

    #[inline]
    pub(super) fn note_issued(&self, state: &mut State, number: u64) {
        state.issued = number;
        if self.is_synchronous {
            self.lane.pass_latest(number);
        }
    }

    pub(super) fn hold(&self, mut state: Locked<'_>, held: Held) {
        state.retiring.push_back(held);
        self.retire(state);
    }

    /// Lets go of what completed commands held. That can free memory, which takes every queue's
    /// lock, so it happens outside this one.
    fn retire(&self, mut state: Locked<'_>) {
        while let Some(held) = state.retiring.pop_front_if(|held| held.until.is_over()) {
            MutexGuard::unlocked(&mut state, || drop(held));
        }
    }

    /// Waits for the issued commands that hold something, and lets go of it.
    pub fn retire_patiently(&self) {
        let last = self.state.lock().retiring.back().map(|held| Arc::clone(&held.until));
        // A failure is reported on the queue.
        let _ = last.map(|until| until.wait());
        self.retire(self.state.lock());
    }

    /// Something to wait on for all commands so far, or `None` if they are known to be done.
    pub fn fence(&self) -> Option<Arc<Completion>> {
        let mut state = self.state.lock();
        if self.is_known_idle(&state) {
            return None;
        }
        if let Some((number, fence)) = &state.last_fence
            && *number == state.submitted
            && !state.is_exposed
        {
            return Some(Arc::clone(fence));
        }
        let fence = if state.turn.is_some() {
            self.postpone(&mut state, Arc::new(Nothing), Dependencies::new(), Tracking::Tracked)?
        } else {
            self.mark(self.count_issued(&mut state))
        };
        state.last_fence = Some((state.submitted, Arc::clone(&fence)));
        Some(fence)
    }

    /// Waits until the commands so far are in the stream, and returns the last one's number.
    pub fn await_issue(&self) -> Result<u64> {
        let mut state = self.state.lock();
        let number = state.submitted;
        refuse_own_turn(&state)?;
        self.progressed.wait_while(&mut state, |state| state.issued < number);
        // A worker that is about to leave would take the caller's next command into its backlog.
        // It is polled for, since nothing signals the new command that may keep it.
        while state.turn.is_some() && state.issued == state.submitted {
            MutexGuard::unlocked(&mut state, std::thread::yield_now);
        }
        Ok(number)
    }

    pub fn finish(&self) -> Result<()> {
        let number = self.await_issue()?;
        let stream = &self.lane.stream;
        let finished = stream.finish().map_err(|error| stream.settled(error));
        if finished.is_ok() {
            self.lane.pass(number);
        }
        let mut state = self.state.lock();
        let failure = state.failure.take();
        self.retire(state);
        failure.map_or(finished, Err)
    }

    pub fn is_empty(&self) -> Result<bool> {
        let state = self.state.lock();
        let number = state.submitted;
        if state.issued < number || !self.lane.stream.is_idle()? {
            return Ok(false);
        }
        self.lane.pass(number);
        self.retire(state);
        Ok(true)
    }

    pub fn expose(&self) {
        self.has_no_ring.store(true, Relaxed);
        self.state.lock().is_exposed = true;
    }

    /// The end of work that goes on without its queue. An exposed stream may be destroyed next.
    pub(super) fn fence_for_closing(&self) -> Option<Arc<Completion>> {
        let stream = &self.lane.stream;
        let works_on = stream.works_on_after_release() && !self.state.lock().is_exposed;
        works_on.then(|| self.fence())?.filter(|_| stream.flush().is_ok())
    }

    /// Ends the life of a queue whose backlog is empty.
    pub(super) fn close(&self) {
        if !self.is_known_idle(&self.state.lock())
            && let Err(error) = self.finish()
        {
            log::warn!("a released queue's work failed: {error}");
        }
        let held = std::mem::take(&mut self.state.lock().retiring);
        drop(held);
    }
}

impl Tracking {
    pub(super) fn at_least_tracked(self) -> Self {
        if self == Self::Untracked { Self::Tracked } else { self }
    }
}

pub(super) fn refuse_own_turn(state: &State) -> Result<()> {
    ensure!(
        state.turn != Some(Turn::of_this_thread()),
        UR_RESULT_ERROR_INVALID_OPERATION,
        "a host task or native command cannot wait for its own queue"
    );
    Ok(())
}
