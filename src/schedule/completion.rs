//! The end of one command: what events, other commands and frees wait for.

use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use smallvec::SmallVec;
use urchin_abi::*;
use urchin_hal::Result;
use urchin_hal::backend::{self, Marker, Reached};

use super::lane::{Lane, Marks};
use super::workers::{Followers, Job};

pub type Dependencies = SmallVec<[Arc<Completion>; 4]>;

pub struct Completion {
    /// Set once the command has been seen to end.
    outcome: OnceLock<Result<()>>,
    issue: Issue,
}

enum Issue {
    /// Most commands are issued in their call, and need none of [`Deferred`]'s synchronization.
    Immediate(Issued),
    Deferred(Box<Deferred>),
}

/// What came of handing a command to the driver.
pub(super) struct Issued {
    pub marks: Result<Marks>,
    /// After the marks, which may not outlive their stream and context.
    pub origin: Origin,
}

pub(super) enum Origin {
    Lane {
        lane: Arc<Lane>,
        number: u64,
    },
    /// An event of the application's.
    Imported {
        followers: Followers,
        context: Arc<dyn backend::Context>,
    },
    /// Work that ended on the host, of which the driver knows nothing.
    Host,
}

struct Deferred {
    issued: OnceLock<Issued>,
    on_issue: Mutex<Vec<Job>>,
    backlog: Weak<dyn Backlog>,
    ticket: u64,
    gates: Gates,
}

/// Where a deferred command waits.
pub(super) trait Backlog: Send + Sync {
    /// Returns once the command with this ticket has been issued, by this thread if it can.
    fn issue_up_to(self: Arc<Self>, ticket: u64) -> Result<()>;
}

/// What a deferred command depends on that may itself be waiting for the caller. Urchin never
/// waits for such a *gate* on its own account.
#[derive(Clone)]
pub(super) enum Gates {
    /// The command is a gate itself: a host task or a native command.
    Itself,
    /// The nearest gates among all that it depends on. There may be none.
    Behind(Arc<[Arc<Completion>]>),
}

impl Issued {
    pub fn on_host(times: Result<(u64, u64)>) -> Self {
        let at = |time| Box::new(Reached { time }) as Box<dyn Marker>;
        let marks = times.map(|(start, end)| Marks { start: Some(at(start)), end: at(end) });
        Self { marks, origin: Origin::Host }
    }
}

impl Completion {
    pub(super) fn issued(issued: Issued) -> Arc<Self> {
        Arc::new(Self { outcome: OnceLock::new(), issue: Issue::Immediate(issued) })
    }

    pub(super) fn deferred(backlog: Weak<dyn Backlog>, ticket: u64, gates: Gates) -> Arc<Self> {
        let (issued, on_issue) = Default::default();
        let deferred = Box::new(Deferred { issued, on_issue, backlog, ticket, gates });
        Arc::new(Self { outcome: OnceLock::new(), issue: Issue::Deferred(deferred) })
    }

    /// Complete from the start.
    pub fn done() -> Arc<Self> {
        let marks = Ok(Marks { start: None, end: Box::new(Reached { time: 0 }) });
        Self::issued(Issued { marks, origin: Origin::Host })
    }

    pub fn imported(context: Arc<dyn backend::Context>, end: Box<dyn Marker>) -> Arc<Self> {
        let origin = Origin::Imported { followers: Followers::default(), context };
        Self::issued(Issued { marks: Ok(Marks { start: None, end }), origin })
    }

    /// Ends the wait for a deferred command's issue. The caller runs the jobs, holding no lock.
    pub(super) fn resolve(&self, issued: Issued) -> Vec<Job> {
        let Issue::Deferred(deferred) = &self.issue else { return Vec::new() };
        deferred.issued.get_or_init(|| issued);
        std::mem::take(&mut *deferred.on_issue.lock())
    }

    #[inline]
    fn issue(&self) -> Option<&Issued> {
        match &self.issue {
            Issue::Immediate(issued) => Some(issued),
            Issue::Deferred(deferred) => deferred.issued.get(),
        }
    }

    fn await_issue(&self) -> Result<&Issued> {
        match &self.issue {
            Issue::Immediate(issued) => Ok(issued),
            Issue::Deferred(deferred) => {
                if let (None, Some(backlog)) = (deferred.issued.get(), deferred.backlog.upgrade()) {
                    backlog.issue_up_to(deferred.ticket)?;
                }
                Ok(deferred.issued.wait())
            }
        }
    }

    #[inline]
    pub fn is_issued(&self) -> bool {
        self.issue().is_some()
    }

    /// Has the thread that issues the command run a job that does not block. Gives the job back if
    /// the command is issued already.
    pub(super) fn on_issue(&self, job: Job) -> Option<Job> {
        let Issue::Deferred(deferred) = &self.issue else { return Some(job) };
        let mut jobs = deferred.on_issue.lock();
        if self.is_issued() {
            return Some(job);
        }
        jobs.push(job);
        None
    }

    /// Has a worker wait for an issued command, and then run a job that does not block.
    pub(super) fn on_end(self: &Arc<Self>, job: Job) {
        let this = Arc::clone(self);
        let wait_then_run = Box::new(move || {
            // The job finds a failure in the outcome.
            let _ = this.wait();
            drop(this);
            job();
        });
        match self.issue().map(|issued| &issued.origin) {
            Some(Origin::Lane { lane, number }) => lane.followers.watch(*number, wait_then_run),
            Some(Origin::Imported { followers, .. }) => followers.watch(0, wait_then_run),
            _ => Followers::default().watch(0, wait_then_run),
        }
    }

    /// Runs the application's callback on a worker, once the command is issued. Any wait in the
    /// callback is then for the device alone, so the callbacks of one stream can share a thread.
    pub fn call_back_when_issued(self: &Arc<Self>, callback: Job) {
        let this = Arc::clone(self);
        let dispatch = move || match this.issue().map(|issued| &issued.origin) {
            Some(Origin::Lane { lane, .. }) => lane.followers.call_back(callback),
            Some(Origin::Imported { followers, .. }) => followers.call_back(callback),
            _ => Followers::default().call_back(callback),
        };
        if let Some(dispatch) = self.on_issue(Box::new(dispatch)) {
            dispatch();
        }
    }

    /// Waits until the command is issued.
    pub fn marker(&self) -> Result<&dyn Marker> {
        Ok(&*self.marks()?.end)
    }

    fn marks(&self) -> Result<&Marks> {
        self.await_issue()?.marks.as_ref().map_err(Clone::clone)
    }

    /// How it ended, if that is known without asking the driver.
    pub fn known_outcome(&self) -> Option<Result<()>> {
        let Issued { marks, origin } = self.issue()?;
        if let Err(error) = marks {
            return Some(Err(error.clone()));
        }
        self.outcome.get().cloned().or_else(|| match origin {
            Origin::Lane { lane, number } => lane.has_passed(*number).then_some(Ok(())),
            Origin::Imported { .. } => None,
            Origin::Host => Some(Ok(())),
        })
    }

    /// How it ended, or `None` while it has not.
    pub fn poll(&self) -> Option<Result<()>> {
        self.known_outcome().or_else(|| match self.issue()?.marks.as_ref().ok()?.end.is_reached() {
            Ok(false) => None,
            reached => Some(self.conclude(reached.map(drop))),
        })
    }

    pub fn wait(&self) -> Result<()> {
        let marker = self.marker()?;
        self.known_outcome().unwrap_or_else(|| self.conclude(marker.wait()))
    }

    /// Whether the device is surely done with the command and all before it in its stream. An
    /// error does not prove that, so the stream is then asked. A broken stream counts as done.
    pub fn is_over(&self) -> bool {
        match (self.poll(), self.place()) {
            (Some(Err(_)), Some((lane, number))) => {
                let is_idle =
                    || !lane.stream.is_capturing() && lane.stream.is_idle().unwrap_or(true);
                lane.has_passed(number) || is_idle()
            }
            (outcome, _) => outcome.is_some(),
        }
    }

    fn conclude(&self, outcome: Result<()>) -> Result<()> {
        match (&outcome, self.place()) {
            (Ok(()), Some((lane, number))) => lane.pass(number),
            (Ok(()), None) => {}
            // The query may be all that failed, and whoever hears of it may free the memory.
            (Err(_), _) => drop(self.marker().and_then(Marker::wait)),
        }
        self.outcome.get_or_init(|| outcome).clone()
    }

    /// The lane that the command went to, and its number there.
    #[inline]
    pub(super) fn place(&self) -> Option<(&Lane, u64)> {
        match &self.issue()?.origin {
            Origin::Lane { lane, number } => Some((lane, *number)),
            _ => None,
        }
    }

    /// Whether it is issued, and a stream of this context can be made to wait for its marker.
    pub(super) fn is_in(&self, context: &Arc<dyn backend::Context>) -> bool {
        match self.issue().map(|issued| &issued.origin) {
            Some(Origin::Lane { lane, .. }) => Arc::ptr_eq(&lane.source.context, context),
            Some(Origin::Imported { context: own, .. }) => Arc::ptr_eq(own, context),
            _ => false,
        }
    }

    /// The gates, not yet known to be open, that a command of `context` gets by waiting for this one.
    pub(super) fn gates<'a>(
        self: &'a Arc<Self>,
        context: &Arc<dyn backend::Context>,
    ) -> impl Iterator<Item = &'a Arc<Self>> + use<'a> {
        let gates = match (&self.issue, self.issue().map(|issued| &issued.origin)) {
            (Issue::Deferred(deferred), None) => match &deferred.gates {
                Gates::Itself => std::slice::from_ref(self),
                Gates::Behind(gates) => gates,
            },
            (_, Some(Origin::Imported { .. })) if !self.is_in(context) => {
                std::slice::from_ref(self)
            }
            _ => &[],
        };
        gates.iter().filter(|gate| gate.is_shut())
    }

    /// Whether its issue waits for something that may be waiting for the caller.
    pub fn is_gated(&self) -> bool {
        match &self.issue {
            Issue::Deferred(deferred) if !self.is_issued() => match &deferred.gates {
                Gates::Itself => true,
                Gates::Behind(gates) => gates.iter().any(|gate| gate.is_shut()),
            },
            _ => false,
        }
    }

    /// Asked of a gate.
    fn is_shut(&self) -> bool {
        match self.issue().map(|issued| &issued.origin) {
            Some(Origin::Imported { .. }) => self.known_outcome().is_none(),
            origin => origin.is_none(),
        }
    }

    /// Its list of gates, for a later command that has the same to share.
    pub(super) fn gate_list(&self) -> Option<&Arc<[Arc<Self>]>> {
        match &self.issue {
            Issue::Deferred(deferred) => match &deferred.gates {
                Gates::Behind(gates) => Some(gates),
                Gates::Itself => None,
            },
            Issue::Immediate(_) => None,
        }
    }

    pub fn status(&self) -> ur_event_status_t {
        match self.poll() {
            Some(Ok(())) => UR_EVENT_STATUS_COMPLETE,
            Some(Err(_)) => UR_EVENT_STATUS_ERROR,
            None if !self.is_issued() => UR_EVENT_STATUS_QUEUED,
            None if self.marker().is_ok_and(Marker::is_running) => UR_EVENT_STATUS_RUNNING,
            None => UR_EVENT_STATUS_SUBMITTED,
        }
    }

    /// Waits for a timed command, and returns when it started and ended.
    pub fn times(&self) -> Result<(u64, u64)> {
        self.wait()?;
        let Marks { start, end } = self.marks()?;
        Ok((start.as_ref().unwrap_or(end).time()?, end.time()?))
    }
}
