//! What a queue can be asked to do.

use std::ffi::c_void;
use std::sync::Arc;

use smallvec::SmallVec;
use urchin_abi::ur_command_t;
use urchin_hal::Result;
use urchin_hal::backend::{Stream, Work};
use urchin_hal::transfer::{RectCopy, Transfer};
use urchin_transfer::executor::{Executor, Prepared, Progress, Ring};
use urchin_transfer::plan::{Runs, StreamState};

use super::Completion;
use crate::core::memory::reclaiming;
use crate::foreign;

pub type Dependencies = SmallVec<[Arc<Completion>; 4]>;

/// How a command is to be submitted.
pub struct Order {
    pub waits: Dependencies,
    /// The type of the event that the caller asks for, if any.
    pub event: Option<ur_command_t>,
    pub blocking: bool,
}

/// Where a command is issued.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub stream: &'a dyn Stream,
    pub executor: &'a Executor,
    pub ring: &'a Ring,
    /// The stream's state, unless it is idle.
    pub state: StreamState,
}

/// A checked request that still borrows from its caller. Most never become a [`Command`].
///
/// Checks have shown its memory to be live, and a free waits for the queue: that is what lets
/// these safe methods issue it.
pub trait Request {
    /// Issues it if that needs no capture and no wait for earlier work. `idle`: there is none.
    fn try_issue(&self, target: Target<'_>, idle: bool) -> Option<Result<Progress>>;

    fn capture(&self, executor: &Executor) -> Result<Arc<dyn Command>>;
}

/// A request that owns all it needs, to be issued later or many times.
pub trait Command: Send + Sync {
    fn issue(&self, target: Target<'_>) -> Result<()>;

    /// Whether `issue` waits for the stream or does the work itself.
    fn is_host_work(&self) -> bool {
        false
    }

    /// Whether `issue` runs the application's code, which may be waiting for the caller.
    fn may_wait_for_caller(&self) -> bool {
        false
    }

    /// Whether it has to be kept until the device is done with it.
    fn holds_memory(&self) -> bool {
        false
    }

    /// Whether `lower` gives all that `issue` does.
    fn can_be_lowered(&self) -> bool {
        !self.is_host_work()
    }

    /// The device work in order, for a driver's graph. Not asked of host work.
    fn lower(&self, _each: &mut dyn FnMut(&Work<'_>) -> Result<()>) -> Result<()> {
        Ok(())
    }
}

impl Request for Transfer<'_> {
    #[inline]
    fn try_issue(&self, target: Target<'_>, idle: bool) -> Option<Result<Progress>> {
        let Target { stream, executor, ring, state } = target;
        let plan = executor.plan(self, if idle { StreamState::Idle } else { state }, stream, ring);
        // SAFETY: a request's memory stays live; see the trait.
        (plan.runs() != Runs::Prepared)
            .then(|| unsafe { executor.issue(&plan, self, stream, ring) })
    }

    fn capture(&self, executor: &Executor) -> Result<Arc<dyn Command>> {
        Ok(Arc::new(reclaiming(|| executor.prepare(self, None))?))
    }
}

impl Command for Prepared {
    fn issue(&self, target: Target<'_>) -> Result<()> {
        let ring = (target.state != StreamState::Exposed).then_some(target.ring);
        // SAFETY: a request's memory stays live; see `Request`.
        unsafe { target.executor.run(self, target.stream, ring) }.map(drop)
    }

    fn is_host_work(&self) -> bool {
        Prepared::is_host_work(self)
    }

    fn holds_memory(&self) -> bool {
        Prepared::holds_memory(self)
    }

    fn lower(&self, each: &mut dyn FnMut(&Work<'_>) -> Result<()>) -> Result<()> {
        self.steps(&mut |step| each(&Work::Step(*step)))
    }
}

/// `count` copies like `first`, each a step further on: the slices of a box.
pub struct Slices {
    pub first: RectCopy,
    pub count: usize,
    pub dst_step: usize,
    pub src_step: usize,
}

impl Request for Slices {
    fn try_issue(&self, target: Target<'_>, idle: bool) -> Option<Result<Progress>> {
        (self.count == 1).then(|| Transfer::Copy(self.first).try_issue(target, idle))?
    }

    fn capture(&self, executor: &Executor) -> Result<Arc<dyn Command>> {
        let RectCopy { dst, src, .. } = self.first;
        let slices = (0..self.count).map(|index| {
            let (dst, src) = (dst.at(0, index * self.dst_step), src.at(0, index * self.src_step));
            Transfer::Copy(RectCopy { dst, src, ..self.first }).capture(executor)
        });
        Ok(Arc::new(Series(slices.collect::<Result<_>>()?)))
    }
}

/// Commands that go one after the other, as one.
struct Series(Vec<Arc<dyn Command>>);

impl Command for Series {
    fn issue(&self, target: Target<'_>) -> Result<()> {
        self.0.iter().try_for_each(|command| command.issue(target))
    }

    fn is_host_work(&self) -> bool {
        self.0.iter().any(|command| command.is_host_work())
    }

    fn holds_memory(&self) -> bool {
        self.0.iter().any(|command| command.holds_memory())
    }

    fn lower(&self, each: &mut dyn FnMut(&Work<'_>) -> Result<()>) -> Result<()> {
        self.0.iter().try_for_each(|command| command.lower(each))
    }
}

/// A command that borrows nothing is its own request.
impl<C: Command + Clone + 'static> Request for C {
    fn try_issue(&self, target: Target<'_>, _idle: bool) -> Option<Result<Progress>> {
        let is_plain = !self.is_host_work() && !self.holds_memory();
        is_plain.then(|| self.issue(target).map(|()| Progress::Issued))
    }

    fn capture(&self, _: &Executor) -> Result<Arc<dyn Command>> {
        Ok(Arc::new(self.clone()))
    }
}

/// Only takes its place in the order. In one in-order stream that is also a barrier.
#[derive(Clone, Copy)]
pub struct Nothing;

impl Command for Nothing {
    fn issue(&self, _: Target<'_>) -> Result<()> {
        Ok(())
    }
}

/// A prefetch or an advice.
#[derive(Clone, Copy)]
pub struct Hint {
    pub work: Work<'static>,
    /// Whether the driver's call waits for the stream.
    pub blocks: bool,
}

impl Command for Hint {
    fn issue(&self, target: Target<'_>) -> Result<()> {
        // SAFETY: a request's memory stays live; see `Request`.
        self.lower(&mut |work| unsafe { target.stream.submit(work) })
    }

    fn is_host_work(&self) -> bool {
        self.blocks
    }

    fn can_be_lowered(&self) -> bool {
        true
    }

    fn lower(&self, each: &mut dyn FnMut(&Work<'_>) -> Result<()>) -> Result<()> {
        each(&self.work)
    }
}

#[derive(Clone, Copy)]
pub struct HostTask {
    pub function: unsafe extern "C" fn(*mut c_void),
    pub data: usize,
}

impl Command for HostTask {
    fn issue(&self, target: Target<'_>) -> Result<()> {
        target.stream.finish()?;
        // SAFETY: the application gave this function and its data, to be called on any thread.
        unsafe { foreign::call("host task", self.function as _, &[self.data]) }
    }

    fn is_host_work(&self) -> bool {
        true
    }

    fn may_wait_for_caller(&self) -> bool {
        true
    }
}
