//! The one way into a queue.

use std::sync::Arc;

use urchin_hal::Result;
use urchin_transfer::executor::Progress;
use urchin_transfer::plan::Runs;

use super::backlog::{Traits, is_ready};
use super::command::{Command, Needs, Request, Target};
use super::completion::{Completion, Issued};
use super::lane::{Marks, Tracking};
use super::order::{Order, Placement, Span, Waits};
use super::reach::Reach;
use super::scheduler::{CHECKPOINT, Locked, Scheduler};

/// A command's completion, if its order asked for one.
pub type Submitted = Result<Option<Arc<Completion>>>;

impl Scheduler {
    /// Takes a request's place in the queue's order.
    ///
    /// # Safety
    /// The memory that it names is allocated now, and is only ever freed through a reaper or after
    /// the command has ended.
    #[inline(never)]
    pub unsafe fn submit(self: &Arc<Self>, request: &impl Request, order: Order) -> Submitted {
        let mut placement = self.placement(order)?;
        let mut state = self.state.lock();
        let planned = self.lane_for_now(&mut state, &mut placement).map(|index| {
            let lane = &state.lanes[index];
            (index, lane.plan(request, placement.waits.all.iter().any(|wait| lane.lacks(wait))))
        });
        // SAFETY: the caller's promise is the same.
        unsafe { self.carry_out(state, request, planned, placement) }
    }

    /// The same for a request with no wait list and no event, where a tenth of a microsecond shows
    /// beside the driver's call.
    ///
    /// # Safety
    /// As for [`Self::submit`].
    #[inline(always)]
    pub unsafe fn submit_plain(self: &Arc<Self>, request: &impl Request) -> Result<()> {
        let mut state = self.state.lock();
        let is_held =
            if self.is_in_order { !state.backlog.is_empty() } else { state.joins.has_barrier() };
        let Some(index) = (!is_held).then(|| state.lanes.choose(&[])).flatten() else {
            drop(state);
            // SAFETY: the caller's promise is the same.
            return unsafe { self.submit(request, Order::default()) }.map(drop);
        };
        let (plan, runs) = state.lanes[index].plan(request, false);
        if !matches!(runs, Runs::OnCpu | Runs::OnDevice) {
            let planned = Some((index, (plan, runs)));
            // SAFETY: the caller's promise is the same.
            return unsafe { self.carry_out(state, request, planned, Placement::default()) }
                .map(drop);
        }
        // SAFETY: the caller's promise is the same.
        let progress = unsafe { request.issue(&plan, state.lanes[index].target()) };
        if runs == Runs::OnDevice {
            self.list_as_busy(&mut state);
            if state.lanes[index].count(&request.reach(), false, false).is_multiple_of(CHECKPOINT) {
                self.hold(&mut state, index, None, Default::default());
            }
        }
        progress.map(drop)
    }

    /// Runs a request where its plan says. With no lane and plan, it is held up.
    ///
    /// # Safety
    /// As for [`Self::submit`].
    #[inline(never)]
    unsafe fn carry_out<R: Request>(
        self: &Arc<Self>,
        state: Locked<'_>,
        request: &R,
        planned: Option<(usize, (R::Plan, Runs))>,
        placement: Placement,
    ) -> Submitted {
        if let Some((index, (plan, runs))) = &planned {
            // SAFETY: the caller's promise is the same.
            let issue = |target: Target<'_>| unsafe { request.issue(plan, target) };
            match runs {
                // Its end needs no marker of the driver's, which would cost far more than the work.
                Runs::OnCpu if placement.tracking != Tracking::Timed => {
                    issue(state.lanes[*index].target())?;
                    return Ok((placement.tracking == Tracking::Tracked).then(Completion::done));
                }
                Runs::OnCpu | Runs::OnDevice => {
                    return self.issue_now(
                        state,
                        *index,
                        &placement,
                        &request.reach(),
                        None,
                        &issue,
                    );
                }
                Runs::InCall => {
                    let traits = Traits::of_transfer_in_call(request.reach());
                    return self.run_in_call(state, Some(*index), placement, traits, &issue);
                }
                Runs::Prepared => {}
            }
        }
        let executor = Arc::clone(&state.lanes[0].lane.source.executor);
        drop(state);
        let command = request.to_command(planned.map(|(_, (plan, _))| plan), &executor)?;
        // SAFETY: the caller's promise is the same.
        unsafe { self.submit_command(command, placement) }
    }

    /// Lets the application put work of its own on a stream, at this place in the order. Its data
    /// lives only for the call, so this waits for whatever holds the command up.
    pub fn submit_native(
        self: &Arc<Self>,
        enqueue: &dyn Fn() -> Result<()>,
        order: Order,
    ) -> Submitted {
        let mut placement = self.placement(order)?;
        let mut state = self.state.lock();
        state.add_implied_waits(&mut placement.waits, placement.span);
        let issue = |target: Target<'_>| {
            target.stream.with_device_current(&mut || enqueue()).map(|()| Progress::Issued)
        };
        self.run_in_call(state, None, placement, Traits::OF_NATIVE_COMMAND, &issue)
    }

    #[inline(always)]
    fn placement(&self, order: Order) -> Result<Placement> {
        let Order { waits, mut tracking, mut span, is_awaited } = order;
        if self.is_in_order {
            span = Span::default();
        } else if span.follows_all_earlier || span.precedes_all_later {
            tracking = tracking.max(Tracking::Tracked);
        }
        let waits = Waits::new(waits);
        waits.refuse_failed()?;
        Ok(Placement { waits, tracking, span, is_awaited })
    }

    /// Adds the waits that the queue implies, and picks a lane unless the command is held up.
    #[inline(always)]
    fn lane_for_now(&self, state: &mut Locked<'_>, placement: &mut Placement) -> Option<usize> {
        if !self.is_in_order {
            state.add_implied_waits(&mut placement.waits, placement.span);
        } else if !state.backlog.is_empty() {
            return None;
        }
        let waits = &placement.waits.all;
        let are_ready = waits.iter().all(|wait| is_ready(wait, Needs::Stream, state.context()));
        are_ready.then(|| state.lanes.choose(waits))?
    }

    /// # Safety
    /// As for [`Self::submit`].
    #[inline(never)]
    unsafe fn submit_command(
        self: &Arc<Self>,
        command: Arc<dyn Command>,
        mut placement: Placement,
    ) -> Submitted {
        placement.waits.forget_implied();
        let mut state = self.state.lock();
        self.wait_for_room(&mut state);
        if command.needs() != Needs::Stream {
            state.add_implied_waits(&mut placement.waits, placement.span);
        } else if let Some(index) = self.lane_for_now(&mut state, &mut placement) {
            // SAFETY: the caller keeps the memory, and the lane keeps the command.
            let issue = |target: Target<'_>| unsafe { command.issue(target) };
            return self.issue_now(
                state,
                index,
                &placement,
                &command.reach(),
                Some(&command),
                &issue,
            );
        }
        // SAFETY: the caller's promise is the same.
        unsafe { self.defer(state, command, placement) }
    }

    /// Issues a command under the lock, on a lane that can take all its waits.
    fn issue_now(
        self: &Arc<Self>,
        mut state: Locked<'_>,
        index: usize,
        placement: &Placement,
        reach: &Reach,
        command: Option<&Arc<dyn Command>>,
        issue: &dyn Fn(Target<'_>) -> Result<Progress>,
    ) -> Submitted {
        self.list_as_busy(&mut state);
        let lane = &mut state.lanes[index];
        let waits = lane.lacking(&placement.waits.all);
        let memory = command.filter(|command| command.holds_memory());
        let holds = memory.is_some() || !waits.is_empty();
        let tracking = match holds && lane.refuse_capture().is_ok() {
            true => placement.tracking.max(Tracking::Tracked),
            false => placement.tracking,
        };

        let mut is_done = false;
        let stream = &*lane.lane;
        let marks =
            stream.begin(waits.iter().map(|wait| wait.marker()), tracking).and_then(|start| {
                let progress = issue(lane.target())?;
                is_done = matches!(progress, Progress::Done) && tracking != Tracking::Timed;
                let end = (tracking != Tracking::Untracked).then(|| stream.end(progress, tracking));
                Ok(end.transpose()?.map(|end| Marks { start, end }))
            });
        let is_opaque = !waits.is_empty() || command.is_some_and(|command| command.is_opaque());
        let number = lane.count(reach, is_opaque, is_done);
        let issued = |marks| Completion::issued(Issued { marks: Ok(marks), origin: lane.origin() });
        let submitted = marks.map(|marks| marks.map(issued));

        let end = submitted.as_ref().ok().and_then(Option::as_ref);
        if submitted.is_ok() {
            lane.note_waits(&waits);
        }
        if let Some(end) = end {
            lane.note_latest(end);
            let next_ticket = state.backlog.ticket_after_last();
            self.note_order(&mut state.joins, placement, end, next_ticket);
        }
        if holds || number.is_multiple_of(CHECKPOINT) {
            let bytes = memory.map_or(0, |command| command.held_bytes());
            let memory = memory.map(|command| Arc::clone(command) as _);
            self.hold(&mut state, index, end.cloned(), ((memory, waits), bytes));
        }
        submitted
    }
}
