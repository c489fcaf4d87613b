//! Streams: one immediate command list each, and a second on a copy engine once it is needed.

use std::sync::Arc;

use parking_lot::Mutex;
use urchin_abi::*;
use urchin_hal::backend::{self, Imported, Priority, Work, downcast};
use urchin_hal::memory::MemoryKind;
use urchin_hal::step::Step;
use urchin_hal::{Result, bail, clock, ensure};
use urchin_transfer::relay::{Relay, peer_copy};
use urchin_transfer::side_stream::SideStream;

use crate::context::Context;
use crate::device::{Device, QueueGroup};
use crate::error::check;
use crate::events::Event;
use crate::graph::Graph;
use crate::list::List;
use crate::marker::{Marker, Timing};
use crate::object::Object;
use crate::patterns::Patterns;
use crate::sys::*;

/// The least bytes for a copy engine. They take some 40 µs over PCIe 4, which is several times what
/// it should cost to go to another engine and back.
const COPY_ENGINE_MIN: usize = 1 << 20;

pub struct Stream {
    /// `None` also in a stream that is itself on a copy engine.
    copy_group: Option<QueueGroup>,
    copy_engine: Mutex<Option<SideStream>>,
    /// The spec wants both sides of a copy to be accessible to the list's device.
    relay: Mutex<Relay>,
    shared: Arc<Shared>,
}

/// What a stream shares with its markers.
pub struct Shared {
    pub device: Device,
    /// Only one thread at a time may touch a list. Nobody waits for work while holding this.
    state: Mutex<State>,
}

pub struct State {
    pub list: List,
    /// Whether the list is in the queue group that graphs are recorded for.
    pub takes_graphs: bool,
    patterns: Patterns,
    end: End,
    /// Whether the application has the list, and so may have added to it.
    is_exposed: bool,
    /// Whether there has been work since the driver last found the list idle.
    is_unsettled: bool,
}

/// What is known of the end of the commands so far.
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
        (self.end, self.is_unsettled) = (End::Unmarked, true);
        let Work::Step(Step::NativeFill { dst, size, pattern }) = *work else {
            // SAFETY: the caller's promise.
            return unsafe { self.list.append(work) };
        };
        let pattern = self.patterns.keep(pattern, || self.list.mark())?;
        // SAFETY: the caller's promise, and the copy of the pattern outlasts the fill.
        unsafe { self.list.append(&Work::Step(Step::NativeFill { dst, size, pattern })) }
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

    /// Intel's driver prints what kernels wrote, and frees its copies of patterns, only when it
    /// finds the list itself idle. After the list's last event that is a matter of moments.
    fn settle_after(&mut self, reached: &Event) {
        let is_last = matches!(&self.end, End::Marked(end) if end.raw() == reached.raw());
        let timeout = if is_last && !self.is_exposed { u64::MAX } else { 0 };
        if self.is_unsettled {
            self.is_unsettled = self.list.synchronize(timeout) == Some(ZE_RESULT_NOT_READY);
        }
    }

    fn mark(&mut self) -> Result<Arc<Event>> {
        self.list.mark().map(|event| self.end_with(event))
    }
}

impl Shared {
    /// Whether an event of this stream is signalled within this many nanoseconds.
    pub fn synchronize(&self, event: &Event, timeout: u64) -> Result<bool> {
        if !event.synchronize(timeout)? {
            return self.device.check_for_hang().map(|()| false);
        }
        if let Some(mut state) = self.state.try_lock() {
            state.settle_after(event);
        }
        Ok(true)
    }
}

impl Stream {
    pub fn create(context: &Context, device: &Device, priority: Priority) -> Result<Self> {
        Ok(Self::new(List::immediate(context, device, device.group, priority)?, true, false))
    }

    /// Also gives the list's device. Before Level Zero 1.9 that is taken to be `device`.
    ///
    /// # Safety
    /// The handle is a live immediate list of this context.
    pub unsafe fn import(
        context: &Context,
        device: &Device,
        list: Imported,
    ) -> Result<(Self, Handle)> {
        let (driver, mut raw_device, mut ordinal) = (context.driver, device.raw, None);
        if let Some(get_device) = driver.since(9, driver.api.zeCommandListGetDeviceHandle)
            && let Some(get_ordinal) = driver.since(9, driver.api.zeCommandListGetOrdinal)
        {
            // SAFETY: the caller vouches for the list, and the outputs are writable.
            unsafe {
                check(get_device(list.handle, &mut raw_device), "zeCommandListGetDeviceHandle")?;
                check(get_ordinal(list.handle, ordinal.insert(0)), "zeCommandListGetOrdinal")?;
            }
        }
        let mut known = [device].into_iter().chain(&context.devices);
        let Some(device) = known.find(|device| device.raw == raw_device) else {
            bail!(UR_RESULT_ERROR_INVALID_DEVICE, "the command list's device is not the context's");
        };
        ensure!(
            ordinal.is_none_or(|ordinal| device.can_use_group(ordinal)),
            UR_RESULT_ERROR_INVALID_QUEUE,
            "the command list's queue group cannot run kernels, fills and copies"
        );
        // SAFETY: the caller vouches for the list, and a stream ends its work before it drops.
        let object = unsafe { Object::import(list, driver.api.zeCommandListDestroy) };
        let list = List::foreign(context, device, object);
        Ok((Self::new(list, ordinal == Some(device.group.ordinal), true), device.raw))
    }

    fn new(list: List, takes_graphs: bool, is_exposed: bool) -> Self {
        let peers = list.context.peers_of(&list.device).map(Device::erased);
        let relay = Relay::new(Arc::new(list.context.clone()), list.device.erased(), peers);
        let (device, patterns, end) = (list.device.clone(), Patterns::default(), End::Empty);
        let state = State { list, takes_graphs, patterns, end, is_exposed, is_unsettled: false };
        let copy_group = device.copy_group;
        let shared = Arc::new(Shared { device, state: Mutex::new(state) });
        Self { copy_group, copy_engine: Mutex::default(), relay: Mutex::new(relay), shared }
    }

    /// # Safety
    /// The memory that it names stays allocated until it is done.
    unsafe fn submit_aside(&self, group: QueueGroup, work: &Work<'_>) -> Result<()> {
        let mut engine = self.copy_engine.lock();
        let engine = match &mut *engine {
            Some(engine) => engine,
            absent => {
                let context = self.shared.state.lock().list.context.clone();
                let list = List::immediate(&context, &self.shared.device, group, Priority::Normal)?;
                let mut stream = Self::new(list, false, false);
                stream.copy_group = None;
                absent.insert(SideStream::new(Box::new(stream)))
            }
        };
        // SAFETY: the caller's promise.
        unsafe { engine.submit(self, work) }
    }
}

/// Within the device, and with shared memory, upstream's adapter finds the compute engine faster.
#[inline]
fn suits_copy_engine(work: &Work<'_>) -> bool {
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
            match (peer_copy(work), self.copy_group) {
                (Some(copy), _) => self.relay.lock().copy(self, copy),
                (_, Some(group)) if suits_copy_engine(work) => self.submit_aside(group, work),
                _ => self.shared.state.lock().submit(work),
            }
        }
    }

    unsafe fn launch_graph(&self, graph: &dyn backend::Graph) -> Result<()> {
        let graph = downcast::<Graph>(graph)?;
        if graph.has_peer_copies {
            // SAFETY: the caller's promise is the same.
            return graph.work().try_for_each(|work| unsafe { self.submit(&work) });
        }
        let mut state = self.shared.state.lock();
        (state.end, state.is_unsettled) = (End::Unmarked, true);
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
        let event = state.list.mark_with_time()?;
        Ok(Box::new(Marker::new(state.end_with(event), stream, Some(timing))))
    }

    fn wait_for(&self, marker: &dyn backend::Marker) -> Result<()> {
        let (event, mut state) = (marker.native()?, self.shared.state.lock());
        state.end = End::Unmarked;
        // SAFETY: a marker is not dropped while a stream waits for it.
        unsafe { state.list.wait_for(event) }
    }

    fn finish(&self) -> Result<()> {
        let end = self.shared.state.lock().end()?;
        end.map_or(Ok(()), |event| self.shared.synchronize(&event, u64::MAX).map(drop))
    }

    fn is_idle(&self) -> Result<bool> {
        let mut state = self.shared.state.lock();
        // With each poll marking the end anew, a list that others add to would never be seen idle.
        if state.is_exposed {
            match state.list.synchronize(0) {
                Some(ZE_RESULT_NOT_READY) => {
                    return self.shared.device.check_for_hang().map(|()| false);
                }
                Some(result) => check(result, "zeCommandListHostSynchronize")?,
                None => {}
            }
            drop(state);
            return self.finish().map(|()| true);
        }
        let end = state.end()?;
        drop(state);
        end.map_or(Ok(true), |event| self.shared.synchronize(&event, 0))
    }

    /// The second value tells libsycl that the handle is an immediate list.
    fn native(&self) -> Result<(ur_native_handle_t, Option<i32>)> {
        let mut state = self.shared.state.lock();
        state.list.share()?;
        state.is_exposed = true;
        Ok((state.list.raw(), Some(1)))
    }
}

impl Drop for Stream {
    /// A list must be idle when it is destroyed, and one failed wait does not prove that it is.
    fn drop(&mut self) {
        use backend::Stream as _;
        if let Err(error) = self.finish().or_else(|_| self.finish()) {
            log::debug!("a stream could not be waited for: {error}");
        }
    }
}
