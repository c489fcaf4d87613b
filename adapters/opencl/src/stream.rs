//! Streams, which are OpenCL command queues.
//!
//! An OpenCL command takes a wait list and gives an event. So a stream saves its waits for the next
//! command, and uses the last command's event as a marker. A wait, a command and a marker then cost
//! one driver command instead of three.

use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use urchin_abi::ur_native_handle_t;
use urchin_hal::backend::{self, Launch, Priority, StreamOptions, Work, downcast};
use urchin_hal::image::ImageCopy;
use urchin_hal::{Result, clock};

use crate::context::Context;
use crate::device::Device;
use crate::error::{call, check, failure};
use crate::graph::Graph;
use crate::kernel::Kernel;
use crate::marker::{Event, Marker, Start};
use crate::object::Object;
use crate::sys::*;
use crate::timer::Reading;
use crate::transfer::Transfers;

/// How long to wait for a marker on an empty queue, which has to pass through the driver's threads.
const MARKER_LATENCY: Duration = Duration::from_millis(2);

type Queue = Object<cl_command_queue>;

/// Where a command goes, what it waits for, and where its event is to be put.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    queue: cl_command_queue,
    waits: &'a [cl_event],
    event: *mut cl_event,
}

impl Slot<'_> {
    pub fn plain(queue: cl_command_queue) -> Self {
        Self { queue, waits: &[], event: null_mut() }
    }

    /// The first argument of every `clEnqueue…` function, and the last three.
    pub fn parts(self) -> (cl_command_queue, u32, *const cl_event, *mut cl_event) {
        let waits = if self.waits.is_empty() { null() } else { self.waits.as_ptr() };
        (self.queue, self.waits.len() as u32, waits, self.event)
    }
}

pub struct Stream {
    state: Mutex<State>,
    queue: Queue,
    properties: u64,
    device: Device,
    context: Context,
}

struct State {
    transfers: Transfers,
    /// What the next command waits for.
    waits: Waits,
    /// The application's events that were waited for. `clFinish` does not tell if one failed.
    fallible: Vec<Event>,
    tail: Tail,
    /// Counts commands, so that `finish` can tell whether more came while it waited.
    commands: u64,
    wants_event: bool,
    /// The application has the queue, and may add work at any time.
    is_exposed: bool,
    /// A second queue with profiling on. It takes timestamps if the main queue has profiling off.
    stopwatch: Option<Queue>,
}

/// Events, and their handles in the form of a wait list.
#[derive(Default)]
struct Waits {
    events: Vec<Event>,
    list: Vec<cl_event>,
}

impl Waits {
    fn push(&mut self, event: Event) {
        self.list.push(event.raw());
        self.events.push(event);
    }

    fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    fn clear(&mut self) {
        self.list.clear();
        self.events.clear();
    }
}

/// What the stream knows about the completion of its last command.
enum Tail {
    Done,
    Event(Event),
    Unmarked,
}

impl Stream {
    pub fn create(context: &Context, device: &Device, options: StreamOptions) -> Result<Self> {
        let flags = if options.profiling { CL_QUEUE_PROFILING_ENABLE } else { 0 };
        let priority = match options.priority {
            Priority::Low => Some(CL_QUEUE_PRIORITY_LOW_KHR),
            Priority::Normal => None,
            Priority::High => Some(CL_QUEUE_PRIORITY_HIGH_KHR),
        };
        let mut properties = vec![CL_QUEUE_PROPERTIES.into(), flags];
        if let Some(priority) = priority.filter(|_| device.has("cl_khr_priority_hints")) {
            properties.extend([CL_QUEUE_PRIORITY_KHR, priority.into()]);
        }
        properties.push(0);
        Self::new(context, device, context.create_queue(device.raw(), &properties)?, false)
    }

    pub fn wrap(context: &Context, device: &Device, queue: Queue) -> Result<Self> {
        Self::new(context, device, queue, true)
    }

    fn new(context: &Context, device: &Device, queue: Queue, is_exposed: bool) -> Result<Self> {
        let state = Mutex::new(State {
            transfers: Transfers::new(context, device),
            waits: Waits::default(),
            fallible: Vec::new(),
            tail: Tail::Done,
            commands: 0,
            wants_event: false,
            is_exposed,
            stopwatch: None,
        });
        let properties = queue.info(CL_QUEUE_PROPERTIES).value()?;
        Ok(Self { state, queue, properties, device: device.clone(), context: context.clone() })
    }

    /// Issues one command after the pending waits, and makes it the tail.
    #[inline(always)]
    fn issue(
        &self,
        state: &mut State,
        wants_event: bool,
        command: impl FnOnce(&mut Transfers, Slot<'_>) -> Result<()>,
    ) -> Result<()> {
        if self.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
            barrier(self.queue.api, Slot::plain(self.queue.raw()))?;
        }
        let mut raw = cl_event::default();
        let event = if wants_event { &raw mut raw } else { null_mut() };
        command(
            &mut state.transfers,
            Slot { queue: self.queue.raw(), waits: &state.waits.list, event },
        )?;
        if !state.waits.is_empty() {
            state.waits.clear();
        }
        state.commands += 1;
        // SAFETY: the command made the event, with one reference.
        let event = (raw.0 != 0).then(|| unsafe { Event::adopt(self.queue.api, raw) });
        state.tail = event.map_or(Tail::Unmarked, Tail::Event);
        Ok(())
    }

    #[inline(always)]
    fn issue_work(&self, work: impl FnOnce(&mut Transfers, Slot<'_>) -> Result<()>) -> Result<()> {
        let state = &mut *self.state.lock();
        self.issue(state, state.wants_event, work)
    }

    fn issue_waits(&self, state: &mut State) -> Result<()> {
        if state.waits.is_empty() {
            return Ok(());
        }
        self.issue(state, true, |_, slot| barrier(self.queue.api, slot))
    }

    /// An event that follows all work so far. With `reuse`, the last command's may serve.
    fn end(&self, state: &mut State, mut reuse: bool) -> Result<Event> {
        reuse &= state.waits.is_empty() && !state.is_exposed;
        if !(reuse && matches!(state.tail, Tail::Event(_))) {
            self.issue(state, true, |_, slot| barrier(self.queue.api, slot))?;
        }
        match &state.tail {
            Tail::Event(event) => event.share(),
            _ => Err(failure(CL_INVALID_EVENT, "making a barrier's event")),
        }
    }

    /// Enqueues a marker after `end` on the profiling queue, and makes later work wait for that
    /// marker.
    fn time_aside(&self, state: &mut State, end: &Event) -> Result<(Event, cl_command_queue)> {
        let stopwatch = match &mut state.stopwatch {
            Some(queue) => queue,
            absent => {
                let properties = [CL_QUEUE_PROPERTIES.into(), CL_QUEUE_PROFILING_ENABLE, 0];
                absent.insert(self.context.create_queue(self.device.raw(), &properties)?)
            }
        };
        let (api, queue, mut raw) = (self.queue.api, stopwatch.raw(), cl_event::default());
        self.queue.flush()?;
        barrier(api, Slot { queue, waits: &[end.raw()], event: &raw mut raw })?;
        // SAFETY: the barrier made the event, with one reference.
        let event = unsafe { Event::adopt(api, raw) };
        stopwatch.flush()?;
        state.waits.push(event.share()?);
        self.issue_waits(state)?;
        Ok((event, queue))
    }

    fn prefetch(&self, slot: Slot<'_>, address: usize, size: usize, to_host: bool) -> Result<()> {
        let flags = if to_host { CL_MIGRATE_MEM_OBJECT_HOST } else { 0 };
        let (queue, count, waits, event) = slot.parts();
        // SAFETY: a migration changes no byte.
        let migrated = self.context.driver.usm.clEnqueueMigrateMemINTEL.map(|migrate| unsafe {
            migrate(queue, address as *const _, size, flags, count, waits, event)
        });
        if migrated == Some(CL_SUCCESS) { Ok(()) } else { barrier(self.queue.api, slot) }
    }
}

impl Queue {
    fn flush(&self) -> Result<()> {
        // SAFETY: this reference keeps the queue alive.
        unsafe { call!(self.api, clFlush(self.raw())) }
    }
}

fn barrier(api: &Api, slot: Slot<'_>) -> Result<()> {
    let (queue, count, waits, event) = slot.parts();
    // SAFETY: a slot's queue and events are live.
    let status = unsafe { (api.clEnqueueBarrierWithWaitList)(queue, count, waits, event) };
    check(status, "clEnqueueBarrierWithWaitList")
}

impl backend::Stream for Stream {
    unsafe fn submit(&self, work: &Work<'_>) -> Result<()> {
        // SAFETY: the caller vouches for the memory.
        unsafe {
            match *work {
                Work::Step(ref step) => self.issue_work(|own, slot| own.enqueue(slot, step)),
                Work::Launch(Launch { kernel, shape, arguments }) => {
                    let kernel = downcast::<Kernel>(kernel)?;
                    self.issue_work(|_, slot| kernel.launch(slot, shape, arguments))
                }
                Work::Prefetch { .. } if self.device.is(CL_DEVICE_TYPE_CPU) => Ok(()),
                Work::Prefetch { address, size, to_host } => {
                    self.issue_work(|_, slot| self.prefetch(slot, address, size, to_host))
                }
                // The extension defines no advice.
                Work::Advise { .. } => Ok(()),
            }
        }
    }

    unsafe fn launch_graph(&self, graph: &dyn backend::Graph) -> Result<()> {
        // SAFETY: the caller vouches for the memory.
        unsafe { downcast::<Graph>(graph)?.run() }
    }

    unsafe fn copy_image(&self, copy: &ImageCopy) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        self.issue_work(|_, slot| unsafe { crate::image::enqueue_copy(self.queue.api, slot, copy) })
    }

    fn expect_marker(&self, is_expected: bool) {
        let mut state = self.state.lock();
        state.wants_event = is_expected && !state.is_exposed;
        // If no command follows, the marker must not report the time of an earlier command.
        if self.properties & CL_QUEUE_PROFILING_ENABLE != 0 {
            state.tail = Tail::Unmarked;
        }
    }

    fn record(&self, timed: bool) -> Result<Box<dyn backend::Marker>> {
        let state = &mut *self.state.lock();
        let follows_command = std::mem::take(&mut state.wants_event);
        let start = match timed {
            // SAFETY: the stream keeps its device alive.
            true => unsafe { Reading::take(self.queue.api, self.device.raw()) }
                .map_or_else(|| Start::Queued(clock::now()), Start::Read),
            false => Start::Untimed,
        };
        let mut end = (self.end(state, follows_command || !timed)?, self.queue.raw());
        if timed && self.properties & CL_QUEUE_PROFILING_ENABLE == 0 {
            end = self.time_aside(state, &end.0)?;
        }
        Ok(Box::new(Marker::new(end.0, end.1, start)))
    }

    fn wait_for(&self, marker: &dyn backend::Marker) -> Result<()> {
        let marker: &Marker = downcast(marker)?;
        if marker.poll()? {
            return Ok(());
        }
        let state = &mut *self.state.lock();
        state.waits.push(marker.event.share()?);
        if marker.is_foreign {
            state.fallible.retain(|event| !matches!(event.is_complete(), Ok(true)));
            state.fallible.push(marker.event.share()?);
        }
        if state.is_exposed { self.issue_waits(state) } else { Ok(()) }
    }

    fn flush(&self) -> Result<()> {
        self.queue.flush()
    }

    fn finish(&self) -> Result<()> {
        let (commands, fallible) = {
            let state = &mut *self.state.lock();
            self.issue_waits(state)?;
            (state.commands, std::mem::take(&mut state.fallible))
        };
        // SAFETY: this reference keeps the queue alive.
        unsafe { call!(self.queue.api, clFinish(self.queue.raw())) }?;
        let mut state = self.state.lock();
        if state.commands == commands {
            state.tail = Tail::Done;
        }
        fallible.iter().try_for_each(|event| event.is_complete().map(drop))
    }

    fn works_on_after_release(&self) -> bool {
        true
    }

    fn is_idle(&self) -> Result<bool> {
        let mut state = self.state.lock();
        let is_known = state.waits.is_empty() && !state.is_exposed;
        match &state.tail {
            Tail::Event(event) if !event.is_complete()? => {
                return self.queue.flush().map(|()| false);
            }
            Tail::Done | Tail::Event(_) if is_known => return Ok(true),
            _ => {}
        }
        let patience = Instant::now() + MARKER_LATENCY;
        let end = self.end(&mut state, false)?;
        drop(state);
        self.queue.flush()?;
        while !end.is_complete()? && Instant::now() < patience {
            std::thread::yield_now();
        }
        end.is_complete()
    }

    fn native(&self) -> Result<(ur_native_handle_t, Option<i32>)> {
        let state = &mut *self.state.lock();
        state.is_exposed = true;
        self.issue_waits(state)?;
        Ok((self.queue.native(), None))
    }
}
