//! The end of one command: what events, dependencies and deferred frees wait for.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use urchin_abi::*;
use urchin_hal::Result;
use urchin_hal::backend::{self, Marker, Reached};

use super::lane::Lane;
use crate::core::workers::{Job, Sequence};

/// What a command leaves in its stream.
pub struct Marks {
    /// Only a profiled command has one.
    pub start: Option<Box<dyn Marker>>,
    pub end: Box<dyn Marker>,
}

pub enum Source {
    Command {
        lane: Arc<Lane>,
        number: u64,
    },
    /// An event of the application's.
    Imported(Arc<dyn backend::Context>),
}

/// What came of handing a command to the driver.
enum Issue {
    /// Most are, and filling a `OnceLock` would cost each of them two atomic operations.
    Immediate(Result<Marks>),
    Later(OnceLock<Result<Marks>>),
}

impl Issue {
    fn get(&self) -> Option<&Result<Marks>> {
        match self {
            Self::Immediate(marks) => Some(marks),
            Self::Later(marks) => marks.get(),
        }
    }

    fn wait(&self) -> &Result<Marks> {
        match self {
            Self::Immediate(marks) => marks,
            Self::Later(marks) => marks.wait(),
        }
    }
}

pub struct Completion {
    marks: Issue,
    /// Set once it has been seen to end.
    outcome: OnceLock<Result<()>>,
    waiting_for_issue: Mutex<Vec<Job>>,
    /// Last, since markers may not outlive their stream and context.
    source: Source,
}

impl Completion {
    pub fn pending(source: Source) -> Arc<Self> {
        let (marks, outcome, waiting_for_issue) = Default::default();
        Arc::new(Self { marks: Issue::Later(marks), outcome, waiting_for_issue, source })
    }

    pub fn issued(source: Source, marks: Marks) -> Arc<Self> {
        let (outcome, waiting_for_issue) = Default::default();
        Arc::new(Self { marks: Issue::Immediate(Ok(marks)), outcome, waiting_for_issue, source })
    }

    /// Complete from the start, so no stream is ever given its marker.
    pub fn of_nothing(source: Source) -> Arc<Self> {
        let completion =
            Self::issued(source, Marks { start: None, end: Box::new(Reached { time: 0 }) });
        completion.outcome.get_or_init(|| Ok(()));
        completion
    }

    /// Returns the jobs that waited for this, to be dispatched once no lock is held.
    pub(super) fn resolve(&self, marks: Result<Marks>) -> Vec<Job> {
        if let Issue::Later(place) = &self.marks {
            place.get_or_init(|| marks);
        }
        std::mem::take(&mut *self.waiting_for_issue.lock())
    }

    /// Runs a job on a worker once the command is issued. A wait in the job is then for the
    /// device alone, so the jobs of one queue can share a thread.
    pub fn when_issued(&self, job: Job) {
        let mut waiting = self.waiting_for_issue.lock();
        if self.is_issued() {
            drop(waiting);
            self.dispatch(job);
        } else {
            waiting.push(job);
        }
    }

    pub(super) fn dispatch(&self, job: Job) {
        match &self.source {
            Source::Command { lane, .. } => lane.callbacks.push(job),
            Source::Imported(_) => Arc::<Sequence>::default().push(job),
        }
    }

    pub fn is_issued(&self) -> bool {
        self.marks.get().is_some()
    }

    /// Gives a backlog the time to copy some gigabytes, but not to wait for the caller for ever.
    pub fn is_issued_soon(&self) -> bool {
        let deadline = Instant::now() + Duration::from_secs(2);
        while !self.is_issued() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(1));
        }
        self.is_issued()
    }

    /// Waits until the command is issued.
    pub fn marker(&self) -> Result<&dyn Marker> {
        Ok(&*self.marks()?.end)
    }

    fn marks(&self) -> Result<&Marks> {
        self.marks.wait().as_ref().map_err(Clone::clone)
    }

    /// How it ended, if that is known without asking the driver.
    pub fn known_outcome(&self) -> Option<Result<()>> {
        if let Err(error) = self.marks.get()? {
            return Some(Err(error.clone()));
        }
        self.outcome.get().cloned().or_else(|| match &self.source {
            Source::Command { lane, number } => lane.has_passed(*number).then_some(Ok(())),
            Source::Imported(_) => None,
        })
    }

    /// How it ended, or `None` while it has not.
    pub fn poll(&self) -> Option<Result<()>> {
        self.known_outcome().or_else(|| match self.marks.get()?.as_ref().ok()?.end.is_reached() {
            Ok(false) => None,
            reached => Some(self.settle(reached.map(drop))),
        })
    }

    pub fn wait(&self) -> Result<()> {
        let marker = self.marker()?;
        self.known_outcome().unwrap_or_else(|| self.settle(marker.wait()))
    }

    /// Whether the device is surely done with all that came before. An error does not prove
    /// that, so then the whole stream is asked: only one that is itself broken counts as done.
    pub fn is_over(&self) -> bool {
        match (self.poll(), &self.source) {
            (Some(Err(_)), Source::Command { lane, number }) => {
                lane.has_passed(*number) || lane.stream.is_idle().unwrap_or(true)
            }
            (outcome, _) => outcome.is_some(),
        }
    }

    fn settle(&self, outcome: Result<()>) -> Result<()> {
        match (&outcome, &self.source) {
            (Ok(()), Source::Command { lane, number }) => lane.pass(*number),
            (Ok(()), Source::Imported(_)) => {}
            // The wait or the query may be all that failed, and its caller may now free the memory.
            (Err(_), _) => drop(self.marker().and_then(Marker::wait)),
        }
        self.outcome.get_or_init(|| outcome).clone()
    }

    pub(super) fn is_on(&self, other: &Lane) -> bool {
        matches!(&self.source, Source::Command { lane, .. } if std::ptr::eq(&**lane, other))
    }

    /// Whether a stream of this context can be made to wait for the marker.
    pub(super) fn is_in(&self, context: &Arc<dyn backend::Context>) -> bool {
        match &self.source {
            Source::Command { lane, .. } => Arc::ptr_eq(&lane.context, context),
            Source::Imported(own) => Arc::ptr_eq(own, context),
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
