//! Queues. Each is one in-order stream, which is also a correct out-of-order queue.

mod backlog;
mod closing;
mod command;
mod completion;
mod lane;
mod stand_in;
mod timeline;

use std::sync::Arc;

pub use closing::Closing;
pub use command::{Command, Dependencies, Hint, HostTask, Nothing, Order, Request, Slices, Target};
pub use completion::{Completion, Marks, Source};
use lane::Lane;
pub use stand_in::StandIn;
pub use timeline::Timeline;
use timeline::{Tracking, Turn, refuse_own_turn};
use urchin_abi::*;
use urchin_hal::backend::{DeviceQueue, Priority, Stream, StreamOptions};
use urchin_hal::{Result, clock};
use urchin_transfer::executor::Progress;
use urchin_transfer::plan::StreamState;

use super::context::Context;
use super::device::Device;
use super::event::Event;
use super::handle::{Header, handle};
use super::memory::reclaiming;

#[repr(C)]
pub struct Queue {
    header: Header,
    pub timeline: Arc<Timeline>,
    pub flags: ur_queue_flags_t,
    /// What a queue on the device is to the driver. The host's commands still go to the stream.
    pub on_device: Option<Box<dyn DeviceQueue>>,
    pub device: Arc<Device>,
    pub context: Arc<Context>,
    /// Each worker holds this a moment longer than it holds the queue.
    workers: Arc<()>,
    pub stand_in: StandIn,
}
handle!(Queue, ur_queue_handle_t_, "queue", UR_RESULT_ERROR_INVALID_QUEUE);

impl Queue {
    pub fn new(
        context: Arc<Context>,
        device: Arc<Device>,
        flags: ur_queue_flags_t,
    ) -> Result<Arc<Self>> {
        let has = |flag| flags & flag != 0;
        let options = StreamOptions {
            priority: match (has(UR_QUEUE_FLAG_PRIORITY_LOW), has(UR_QUEUE_FLAG_PRIORITY_HIGH)) {
                (true, _) => Priority::Low,
                (_, true) => Priority::High,
                _ => Priority::Normal,
            },
            profiling: has(UR_QUEUE_FLAG_PROFILING_ENABLE),
            use_default_stream: has(UR_QUEUE_FLAG_USE_DEFAULT_STREAM),
            sync_with_default_stream: has(UR_QUEUE_FLAG_SYNC_WITH_DEFAULT_STREAM),
        };
        let stream = reclaiming(|| context.backend.create_stream(&*device.backend, options))?;
        let on_device = has(UR_QUEUE_FLAG_ON_DEVICE)
            .then(|| context.backend.create_device_queue(&*device.backend, flags));
        let on_device = on_device.transpose()?;
        let queue = Self::with_stream(context, device, flags, stream, on_device);
        if options.use_default_stream || options.sync_with_default_stream {
            queue.timeline.expose();
        }
        Ok(queue)
    }

    pub fn with_stream(
        context: Arc<Context>,
        device: Arc<Device>,
        flags: ur_queue_flags_t,
        stream: Box<dyn Stream>,
        on_device: Option<Box<dyn DeviceQueue>>,
    ) -> Arc<Self> {
        let lane = Lane::new(stream, Arc::clone(&context.backend));
        let timeline = Timeline::new(lane, context.executor(&device));
        context.reaper.watch(&timeline, &device);
        let (header, workers, stand_in) =
            (Header::new::<Self>(), Arc::default(), StandIn::default());
        Arc::new(Self { header, timeline, flags, on_device, device, context, workers, stand_in })
    }

    /// Takes a request's place in the order. Returns its event, if the order asks for one.
    #[inline]
    pub fn submit(
        self: &Arc<Self>,
        request: &impl Request,
        order: Order,
    ) -> Result<Option<Arc<Event>>> {
        self.with_event(order, |order, tracking| self.place(request, order, tracking))
    }

    /// Submits a step of Urchin's own, which later commands of any queue can wait for.
    pub fn submit_tracked(
        self: &Arc<Self>,
        request: &impl Request,
        waits: Dependencies,
    ) -> Result<Option<Arc<Completion>>> {
        self.place(request, Order { waits, event: None, blocking: false }, Tracking::Tracked)
    }

    /// Lets the application put work of its own on the stream, at this place in the order. Its
    /// data lives only for the call, so this waits for a backlog that it cannot join.
    pub fn submit_native(
        self: &Arc<Self>,
        enqueue: impl FnOnce() -> Result<()>,
        order: Order,
    ) -> Result<Option<Arc<Event>>> {
        self.with_event(order, |order, tracking| {
            let state = self.timeline.state.lock();
            self.issue_in_turn(state, Arc::new(Nothing), order.waits, tracking, |_| enqueue())
        })
    }

    #[inline(never)]
    fn with_event(
        self: &Arc<Self>,
        order: Order,
        place: impl FnOnce(Order, Tracking) -> Result<Option<Arc<Completion>>>,
    ) -> Result<Option<Arc<Event>>> {
        let (command, blocking) = (order.event, order.blocking);
        let is_profiled = self.flags & UR_QUEUE_FLAG_PROFILING_ENABLE != 0;
        let tracking = match command {
            Some(UR_COMMAND_TIMESTAMP_RECORDING_EXP) => Tracking::Timed,
            Some(_) if is_profiled => Tracking::Timed,
            None if !blocking => Tracking::Untracked,
            _ => Tracking::Tracked,
        };
        let queued_at = (tracking == Tracking::Timed).then(clock::now);
        let Some(completion) = place(order, tracking)? else { return Ok(None) };
        if blocking {
            completion.wait()?;
        }
        Ok(command.map(|command| Event::of_command(self, command, completion, queued_at)))
    }

    fn place(
        self: &Arc<Self>,
        request: &impl Request,
        order: Order,
        tracking: Tracking,
    ) -> Result<Option<Arc<Completion>>> {
        let timeline = &self.timeline;
        let device_waits = timeline.device_waits(&order.waits)?;
        let state = timeline.state.lock();
        if let (None, Some(waits)) = (state.turn, &device_waits) {
            let issue = |target: Target<'_>, idle| {
                let is_waiting = !waits.is_empty() && target.state == StreamState::Busy;
                let state = if is_waiting { StreamState::Waiting } else { target.state };
                request.try_issue(Target { state, ..target }, idle)
            };
            if let Some(result) = timeline.issue_now(state, waits, tracking, None, issue) {
                return result;
            }
        } else {
            drop(state);
        }
        self.place_command(request.capture(&timeline.executor)?, order, device_waits, tracking)
    }

    fn place_command(
        self: &Arc<Self>,
        command: Arc<dyn Command>,
        order: Order,
        device_waits: Option<Dependencies>,
        tracking: Tracking,
    ) -> Result<Option<Arc<Completion>>> {
        let timeline = &self.timeline;
        let mut state = timeline.state.lock();
        if let (None, Some(waits)) = (state.turn, &device_waits) {
            if !command.is_host_work() {
                let kept = command.holds_memory().then(|| Arc::clone(&command));
                let issue =
                    |target: Target<'_>, _| Some(command.issue(target).map(|()| Progress::Issued));
                return timeline.issue_now(state, waits, tracking, kept, issue).unwrap_or(Ok(None));
            }
            // What the application puts on an exposed stream next expects to find a copy there
            // before it, as it would with the driver's own call.
            if order.blocking || state.is_exposed && !command.may_wait_for_caller() {
                let issue = |target: Target<'_>| command.issue(target);
                return self.issue_in_turn(
                    state,
                    Arc::clone(&command),
                    order.waits,
                    tracking,
                    issue,
                );
            }
        }
        if order.blocking {
            refuse_own_turn(&state)?;
        }
        timeline.wait_for_room(&mut state);
        self.engage_worker(&mut state)?;
        Ok(timeline.postpone(&mut state, command, order.waits, tracking))
    }

    pub fn finish(&self) -> Result<()> {
        let finished = self.timeline.finish();
        self.context.reaper.collect();
        finished
    }

    /// The stream's handle, with every earlier command in it.
    pub fn native(&self) -> Result<(ur_native_handle_t, Option<i32>)> {
        if let Some(on_device) = &self.on_device {
            return Ok((on_device.handle(), None));
        }
        let native = self.timeline.lane.stream.native()?;
        self.timeline.expose();
        if self.timeline.state.lock().turn != Some(Turn::of_this_thread()) {
            self.timeline.await_issue()?;
        }
        Ok(native)
    }
}

impl Drop for Queue {
    /// A worker holds the queue while there is a backlog, so only the device can have work left.
    fn drop(&mut self) {
        self.context.close(&self.timeline);
    }
}
