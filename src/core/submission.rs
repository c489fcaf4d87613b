//! A caller's terms for one command: what it waits for, and what the caller wants back.

use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::{Result, clock};

use super::event::Event;
use super::queue::Queue;
use crate::schedule::{Completion, Dependencies, Order, Request, Span, Tracking};

#[derive(Default)]
pub struct Submission {
    pub waits: Dependencies,
    /// The type of the event that the caller asks for, if any.
    pub event: Option<ur_command_t>,
    pub blocking: bool,
    pub span: Span,
}

impl Submission {
    /// Returns the command's event, if one is asked for.
    ///
    /// # Safety
    /// As for [`Scheduler::submit`](crate::schedule::Scheduler::submit).
    #[inline(never)]
    pub unsafe fn submit(
        self,
        queue: &Arc<Queue>,
        request: &impl Request,
    ) -> Result<Option<Arc<Event>>> {
        // SAFETY: the caller's promise is the same.
        self.place(queue, |order| unsafe { queue.scheduler.submit(request, order) })
    }

    /// Lets the application put work of its own on a stream of the queue.
    pub fn submit_native(
        self,
        queue: &Arc<Queue>,
        enqueue: &dyn Fn() -> Result<()>,
    ) -> Result<Option<Arc<Event>>> {
        self.place(queue, |order| queue.scheduler.submit_native(enqueue, order))
    }

    #[inline(always)]
    fn place(
        self,
        queue: &Arc<Queue>,
        place: impl FnOnce(Order) -> Result<Option<Arc<Completion>>>,
    ) -> Result<Option<Arc<Event>>> {
        let Self { waits, event, blocking, span } = self;
        let tracking = match event {
            Some(UR_COMMAND_TIMESTAMP_RECORDING_EXP) => Tracking::Timed,
            Some(_) if queue.flags & UR_QUEUE_FLAG_PROFILING_ENABLE != 0 => Tracking::Timed,
            None if !blocking => Tracking::Untracked,
            _ => Tracking::Tracked,
        };
        let queued_at = (tracking == Tracking::Timed).then(clock::now);
        let order = Order { waits, tracking, span, is_awaited: blocking };
        let Some(completion) = place(order)? else { return Ok(None) };
        if blocking {
            completion.wait()?;
        }
        Ok(event.map(|command| Event::of_command(queue, command, completion, queued_at)))
    }
}
