//! What a scheduler needs to know of the things that it runs.

use std::sync::Arc;

use urchin_hal::Result;
use urchin_hal::backend::{Stream, Work};
use urchin_transfer::executor::{Executor, Progress, Ring};
use urchin_transfer::plan::{Runs, StreamState};

use super::reach::Reach;

/// Where a command is issued.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub stream: &'a dyn Stream,
    pub executor: &'a Executor,
    pub ring: &'a Ring,
    /// Whether the application has the stream too.
    pub is_exposed: bool,
}

/// A checked command that still borrows from its caller. Most are issued during the call, and
/// never become a [`Command`].
pub trait Request {
    type Plan;

    /// Decides how it runs on a stream in this state. Called under the queue's lock.
    fn plan(&self, target: Target<'_>, stream: StreamState) -> (Self::Plan, Runs);

    fn reach(&self) -> Reach;

    /// Carries out a plan that does not run as [`Runs::Prepared`].
    ///
    /// # Safety
    /// The memory that it names stays allocated until it is done.
    unsafe fn issue(&self, plan: &Self::Plan, target: Target<'_>) -> Result<Progress>;

    /// Copies what it borrows. There is no plan yet if the stream is not known.
    fn to_command(&self, plan: Option<Self::Plan>, executor: &Executor)
    -> Result<Arc<dyn Command>>;
}

/// What a command takes up while it is issued.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    /// A moment of a stream.
    Stream,
    /// A thread and a stream to itself, since it waits for the stream or works on the CPU.
    ThreadAndStream,
    /// A thread alone, for the application's code. That may be waiting for the caller.
    Thread,
}

/// A command that owns all it needs, to be issued later or many times.
pub trait Command: Send + Sync {
    /// # Safety
    /// The memory that it names stays allocated until it is done.
    unsafe fn issue(&self, target: Target<'_>) -> Result<Progress>;

    fn needs(&self) -> Needs {
        Needs::Stream
    }

    fn reach(&self) -> Reach {
        Reach::Anything
    }

    /// Whether it may hold driver commands of the application's, which can write pageable memory.
    fn is_opaque(&self) -> bool {
        false
    }

    /// Whether it is over in microseconds, so that waking a worker would cost more than running it.
    fn is_short(&self) -> bool {
        false
    }

    /// Whether it has to be kept until the device is done with it.
    fn holds_memory(&self) -> bool {
        false
    }

    /// The bytes of patterns and scratch memory that it keeps.
    fn held_bytes(&self) -> usize {
        0
    }

    /// Whether `lower` gives all that `issue` does.
    fn can_be_lowered(&self) -> bool {
        self.needs() == Needs::Stream
    }

    /// The device work in order, for a driver's graph.
    fn lower(&self, _each: &mut dyn FnMut(&Work<'_>) -> Result<()>) -> Result<()> {
        Ok(())
    }
}

/// A command that borrows nothing is its own request.
impl<C: Command + Clone + 'static> Request for C {
    type Plan = ();

    #[inline]
    fn plan(&self, _: Target<'_>, _: StreamState) -> ((), Runs) {
        let is_plain = self.needs() == Needs::Stream && !self.holds_memory() && !self.is_opaque();
        ((), if is_plain { Runs::OnDevice } else { Runs::Prepared })
    }

    #[inline]
    fn reach(&self) -> Reach {
        Command::reach(self)
    }

    unsafe fn issue(&self, _: &(), target: Target<'_>) -> Result<Progress> {
        // SAFETY: the caller's promise is the same.
        unsafe { Command::issue(self, target) }
    }

    fn to_command(&self, _: Option<()>, _: &Executor) -> Result<Arc<dyn Command>> {
        Ok(Arc::new(self.clone()))
    }
}
