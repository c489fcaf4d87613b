//! Streams: one immediate command list each, and a second on a copy engine once it is needed. One
//! that the application hands in may be a command queue instead.
//!
//! Only events are waited for without limit. Intel's driver may turn a wait for a list or a queue
//! into one for its whole engine, which the device's other streams share.

use std::sync::Arc;

use parking_lot::Mutex;
use urchin_abi::*;
use urchin_hal::backend::{self, Imported, Priority, Work, downcast};
use urchin_hal::memory::MemoryKind;
use urchin_hal::step::Step;
use urchin_hal::{Result, bail, clock, ensure};
use urchin_transfer::relay::{Relay, peer_copy};
use urchin_transfer::side_stream::SideStream;

use crate::command_queue::CommandQueue;
use crate::context::Context;
use crate::device::{Device, QueueGroup};
use crate::error::check;
use crate::events::Event;
use crate::features::{INTROSPECTION, MIXED_LAUNCHES};
use crate::graph::Graph;
use crate::list::List;
use crate::marker::{Marker, Timing};
use crate::object::Object;
use crate::sys::*;

/// The smallest copy that goes to a copy engine. It takes about 40 µs over PCIe 4, several times
/// the expected cost of switching engines and back.
const COPY_ENGINE_MIN: usize = 1 << 20;
/// Nanoseconds in which an engine with no other work should answer: a few round trips to it.
const MOMENT: u64 = 200_000;

pub struct Stream {
    /// `None` in a stream that is itself a detour.
    detours: Option<Detours>,
    /// The spec wants both sides of a copy to be accessible to the list's device.
    relay: Mutex<Relay>,
    shared: Arc<Shared>,
    /// Whether the application is the one to destroy the lane.
    is_borrowed: bool,
    context: Context,
}

/// A further list, which is made when it is first needed.
type Detour = Mutex<Option<SideStream>>;

#[derive(Default)]
struct Detours {
    copies: Detour,
    cooperative: Detour,
}

/// What a stream shares with its markers.
pub struct Shared {
    pub device: Device,
    /// Only one thread at a time may touch a list. A marker never waits for this lock.
    state: Mutex<State>,
}

pub struct State {
    pub lane: Lane,
    /// Whether the lane is an immediate list in the queue group that graphs are recorded for.
    pub takes_graphs: bool,
    end: End,
    /// Whether the application has the lane, and so may have added to it.
    is_exposed: bool,
    /// Whether there has been a launch since the driver last found the lane idle.
    may_have_output: bool,
}

/// Where a stream's commands go.
pub enum Lane {
    Immediate(List),
    Queue(CommandQueue),
}

impl Lane {
    /// Submits what `append` puts into a list.
    #[inline]
    pub fn append<T>(&mut self, append: impl FnOnce(&mut List) -> Result<T>) -> Result<T> {
        match self {
            Self::Immediate(list) => append(list),
            Self::Queue(queue) => queue.run(append),
        }
    }

    /// The result of waiting for it to be idle. `None` if the driver cannot.
    fn synchronize(&self, timeout: u64) -> Option<u32> {
        match self {
            Self::Immediate(list) => list.synchronize(timeout),
            Self::Queue(queue) => Some(queue.synchronize(timeout)),
        }
    }
}

/// What the stream knows about the completion of its last command.
enum End {
    Empty,
    Marked(Arc<Event>),
    Unmarked,
}

impl State {
    /// # Safety
    /// The memory that it names stays allocated until it is done.
    #[inline]
    pub unsafe fn submit(&mut self, work: &Work<'_>) -> Result<()> {
        self.end = End::Unmarked;
        self.may_have_output |= matches!(work, Work::Launch(_));
        // SAFETY: the caller's promise.
        self.lane.append(|list| unsafe { list.append(work) })
    }

    pub fn end_with(&mut self, event: Event) -> Arc<Event> {
        let event = Arc::new(event);
        self.end = End::Marked(Arc::clone(&event));
        event
    }

    /// An event for the end of the commands so far, unless there have been none.
    fn end(&mut self) -> Result<Option<Arc<Event>>> {
        match &self.end {
            End::Empty if !self.is_exposed => Ok(None),
            End::Marked(event) if !self.is_exposed => Ok(Some(Arc::clone(event))),
            _ => self.mark().map(Some),
        }
    }

    /// Intel's driver prints what kernels wrote only when it finds the lane itself idle. After the
    /// lane's last event that takes a moment, unless another lane keeps the engine busy. The output
    /// then comes with a later wait or poll.
    fn print_after(&mut self, reached: &Event, timeout: u64) {
        if self.may_have_output {
            let is_last = self.ends_with(reached);
            let result = self.lane.synchronize(if is_last { timeout.min(MOMENT) } else { 0 });
            self.may_have_output = result == Some(ZE_RESULT_NOT_READY);
        }
    }

    /// Notes that the lane has been seen idle. One of the application's is not touched again until
    /// it is given more work: a stream may be dropped some time after its queue is released.
    fn note_idle(&mut self) -> Result<()> {
        if let Lane::Queue(queue) = &mut self.lane {
            queue.drop_fences()?;
        }
        (self.end, self.may_have_output) = (End::Empty, false);
        Ok(())
    }

    fn ends_with(&self, event: &Event) -> bool {
        matches!(&self.end, End::Marked(end) if end.raw() == event.raw())
    }

    fn mark(&mut self) -> Result<Arc<Event>> {
        self.lane.append(List::mark).map(|event| self.end_with(event))
    }
}

impl Shared {
    /// Whether an event of this stream is signalled within this many nanoseconds.
    pub fn synchronize(&self, event: &Event, timeout: u64) -> Result<bool> {
        if !event.synchronize(timeout)? {
            return self.device.check_for_hang().map(|()| false);
        }
        if let Some(mut state) = self.state.try_lock() {
            state.print_after(event, timeout);
        }
        Ok(true)
    }
}

impl Stream {
    pub fn create(context: &Context, device: &Device, priority: Priority) -> Result<Self> {
        let list = List::immediate(context, device, device.group, priority)?;
        Ok(Self::new(context, device, Lane::Immediate(list), true, false))
    }

    /// Where the driver does not tell the list's device, that is taken to be `device`.
    ///
    /// # Safety
    /// The handle is a live immediate list of this context.
    pub unsafe fn import_list(context: &Context, device: &Device, list: Imported) -> Result<Self> {
        let (api, mut raw_device) = (context.driver.api, device.raw);
        if let Some(get_device) = device.with(INTROSPECTION, api.zeCommandListGetDeviceHandle) {
            // SAFETY: the caller vouches for the list, and the output is writable.
            let result = unsafe { get_device(list.handle, &mut raw_device) };
            check(result, "zeCommandListGetDeviceHandle")?;
        }
        let mut known = [device].into_iter().chain(&context.devices);
        let Some(device) = known.find(|device| device.raw == raw_device) else {
            bail!(UR_RESULT_ERROR_INVALID_DEVICE, "the command list's device is not the context's");
        };
        // SAFETY: the caller vouches for the list, and a stream ends its work before it drops.
        let (ordinal, object) = unsafe {
            let ordinal = usable_group(device, api.zeCommandListGetOrdinal, list.handle)?;
            (ordinal, Object::import(list, api.zeCommandListDestroy))
        };
        let lane = Lane::Immediate(List::foreign(context, device, object));
        let mut stream =
            Self::new(context, device, lane, ordinal == Some(device.group.ordinal), true);
        stream.is_borrowed = !list.owned;
        Ok(stream)
    }

    /// Where the driver does not tell the queue's group, that is taken to be Urchin's own.
    ///
    /// # Safety
    /// The handle is a live command queue of this context and device.
    pub unsafe fn import_command_queue(
        context: &Context,
        device: &Device,
        queue: Imported,
    ) -> Result<Self> {
        let api = context.driver.api;
        // SAFETY: the caller vouches for the queue, and a stream ends its work before it drops.
        let (ordinal, object) = unsafe {
            let ordinal = usable_group(device, api.zeCommandQueueGetOrdinal, queue.handle)?;
            (ordinal, Object::import(queue, api.zeCommandQueueDestroy))
        };
        let ordinal = ordinal.unwrap_or(device.group.ordinal);
        let lane = Lane::Queue(CommandQueue::new(context, device, ordinal, object));
        let mut stream = Self::new(context, device, lane, false, true);
        stream.is_borrowed = !queue.owned;
        Ok(stream)
    }

    fn new(
        context: &Context,
        device: &Device,
        lane: Lane,
        takes_graphs: bool,
        is_exposed: bool,
    ) -> Self {
        let peers = context.peers_of(device).map(Device::erased);
        let relay = Mutex::new(Relay::new(Arc::new(context.clone()), device.erased(), peers));
        let state =
            State { lane, takes_graphs, end: End::Empty, is_exposed, may_have_output: false };
        let shared = Arc::new(Shared { device: device.clone(), state: Mutex::new(state) });
        Self {
            detours: Some(Detours::default()),
            relay,
            shared,
            is_borrowed: false,
            context: context.clone(),
        }
    }

    pub fn device(&self) -> &Device {
        &self.shared.device
    }

    /// The list and the group for work that the stream's own lane would refuse or do badly.
    #[inline]
    fn detour_for(&self, work: &Work<'_>) -> Option<(&Detour, QueueGroup)> {
        let (device, detours) = (self.device(), self.detours.as_ref()?);
        if let Work::Launch(launch) = work {
            let is_refused = launch.shape.cooperative && !device.has(MIXED_LAUNCHES);
            return is_refused.then_some((&detours.cooperative, device.group));
        }
        let suits_copy_engine =
            is_large_across_the_bus(work) && device.is_discrete() || device.needs_copy_engine(work);
        device.copy_group.filter(|_| suits_copy_engine).map(|group| (&detours.copies, group))
    }

    /// # Safety
    /// The memory that it names stays allocated until it is done.
    unsafe fn submit_aside(
        &self,
        detour: &Detour,
        group: QueueGroup,
        work: &Work<'_>,
    ) -> Result<()> {
        let mut side = detour.lock();
        let side = match &mut *side {
            Some(side) => side,
            absent => {
                let (context, device) = (&self.context, self.device());
                let list = List::immediate(context, device, group, Priority::Normal)?;
                let mut stream = Self::new(context, device, Lane::Immediate(list), false, false);
                stream.detours = None;
                absent.insert(SideStream::new(Box::new(stream)))
            }
        };
        // SAFETY: the caller's promise.
        unsafe { side.submit(self, work) }
    }
}

/// The group of an application's list or queue, if the driver tells. It has to take all work.
///
/// # Safety
/// The handle is live, and of the kind that `get` takes.
unsafe fn usable_group(
    device: &Device,
    get: Option<unsafe extern "C" fn(Handle, *mut u32) -> u32>,
    handle: Handle,
) -> Result<Option<u32>> {
    let (Some(get), mut ordinal) = (device.with(INTROSPECTION, get), 0) else { return Ok(None) };
    // SAFETY: the caller's promise, and the output is writable.
    check(unsafe { get(handle, &mut ordinal) }, "reading a native queue's group")?;
    ensure!(
        device.can_use_group(ordinal),
        UR_RESULT_ERROR_INVALID_QUEUE,
        "queue group {ordinal} cannot run kernels, fills and copies"
    );
    Ok(Some(ordinal))
}

/// For copies within the device, and for shared memory, upstream's adapter finds the compute engine
/// faster.
#[inline]
fn is_large_across_the_bus(work: &Work<'_>) -> bool {
    use MemoryKind::{Device, Host};
    matches!(
        *work,
        Work::Step(Step::NativeCopy { dst, src, size: COPY_ENGINE_MIN.. })
            if matches!((dst.kind, src.kind), (Device, Host) | (Host, Device))
    )
}

impl backend::Stream for Stream {
    unsafe fn submit(&self, work: &Work<'_>) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        unsafe {
            match (peer_copy(work), self.detour_for(work)) {
                (Some(copy), _) => self.relay.lock().copy(self, copy),
                (_, Some((detour, group))) => self.submit_aside(detour, group, work),
                _ => self.shared.state.lock().submit(work),
            }
        }
    }

    unsafe fn launch_graph(&self, graph: &dyn backend::Graph) -> Result<()> {
        let graph = downcast::<Graph>(graph)?;
        if graph.leaves_its_engine {
            // SAFETY: the caller's promise is the same.
            return graph.work().try_for_each(|work| unsafe { self.submit(&work) });
        }
        let mut state = self.shared.state.lock();
        (state.end, state.may_have_output) = (End::Unmarked, true);
        // SAFETY: the caller's promise is the same.
        unsafe { graph.launch(&mut state) }
    }

    fn record(&self, timed: bool) -> Result<Box<dyn backend::Marker>> {
        let stream = Arc::clone(&self.shared);
        if !timed {
            let event = self.shared.state.lock().mark()?;
            return Ok(Box::new(Marker::new(event, stream, None)));
        }
        let timing = Timing { reading: self.shared.device.timer.read()?, recorded: clock::now() };
        let mut state = self.shared.state.lock();
        state.end = End::Unmarked;
        let event = state.lane.append(List::mark_with_time)?;
        Ok(Box::new(Marker::new(state.end_with(event), stream, Some(timing))))
    }

    fn wait_for(&self, marker: &dyn backend::Marker) -> Result<()> {
        let (event, mut state) = (marker.native()?, self.shared.state.lock());
        state.end = End::Unmarked;
        // SAFETY: a marker is not dropped while a stream waits for it.
        state.lane.append(|list| unsafe { list.wait_for(event) })
    }

    fn finish(&self) -> Result<()> {
        let end = self.shared.state.lock().end()?;
        let Some(event) = end else { return Ok(()) };
        self.shared.synchronize(&event, u64::MAX)?;
        let mut state = self.shared.state.lock();
        if self.is_borrowed && state.ends_with(&event) { state.note_idle() } else { Ok(()) }
    }

    fn is_idle(&self) -> Result<bool> {
        let mut state = self.shared.state.lock();
        // With each poll marking the end anew, a lane that others add to would never be seen idle.
        // So the driver is asked, and one that cannot tell gets a moment to reach the mark.
        let timeout = match state.is_exposed.then(|| state.lane.synchronize(0)) {
            Some(Some(ZE_RESULT_NOT_READY)) => {
                return self.device().check_for_hang().map(|()| false);
            }
            Some(Some(result)) => {
                check(result, "polling a native queue")?;
                return if self.is_borrowed { state.note_idle() } else { Ok(()) }.map(|()| true);
            }
            Some(None) => MOMENT,
            None => 0,
        };
        let end = state.end()?;
        drop(state);
        end.map_or(Ok(true), |event| self.shared.synchronize(&event, timeout))
    }

    /// The second value tells libsycl whether the handle is an immediate list.
    fn native(&self) -> Result<(ur_native_handle_t, Option<i32>)> {
        let state = &mut *self.shared.state.lock();
        let handle = match &mut state.lane {
            Lane::Immediate(list) => list.share().map(|()| (list.raw(), Some(1)))?,
            Lane::Queue(queue) => (queue.raw(), Some(0)),
        };
        state.is_exposed = true;
        Ok(handle)
    }
}

impl Drop for Stream {
    /// A list must be idle when it is destroyed, and one failed wait does not prove that it is.
    fn drop(&mut self) {
        use backend::Stream as _;
        if self.is_borrowed && matches!(self.shared.state.lock().end, End::Empty) {
            return;
        }
        if let Err(error) = self.finish().or_else(|_| self.finish()) {
            log::debug!("a stream could not be waited for: {error}");
        }
    }
}
