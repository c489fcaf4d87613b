//! Markers, over pooled events of the driver's.

use std::sync::Arc;

use parking_lot::Mutex;
use urchin_abi::{
    UR_RESULT_ERROR_INVALID_OPERATION, UR_RESULT_ERROR_PROFILING_INFO_NOT_AVAILABLE,
    ur_native_handle_t,
};

use super::constants::EVENT_DISABLE_TIMING;
use super::event_clock::{Anchor, EventClock};
use super::on_device::OnDevice;
use super::{Driver, Handle, status};
use urchin_hal::backend::{Imported, Marker};
use urchin_hal::{Error, Result, bail};

/// The most idle events kept of each kind.
const POOL_SIZE: usize = 1024;

/// An event, destroyed when dropped if it is Urchin's.
pub(super) struct Event<D: Driver> {
    on_device: OnDevice<D>,
    handle: Handle,
    owned: bool,
}

impl<D: Driver> Event<D> {
    pub fn new(on_device: OnDevice<D>, timed: bool) -> Result<Self> {
        let flags = if timed { 0 } else { EVENT_DISABLE_TIMING };
        // SAFETY: the output is writable.
        let handle = on_device
            .get("making an event", |calls, out| unsafe { (calls.create_event)(out, flags) })?;
        Ok(Self { on_device, handle, owned: true })
    }

    /// # Safety
    /// The stream is live, in this event's context.
    pub unsafe fn record(&self, stream: Handle) -> Result<()> {
        // SAFETY: both handles are live.
        self.on_device.enqueue("recording an event", |calls| unsafe {
            (calls.record_event)(self.handle, stream)
        })
    }

    /// Records the event, and tells if the stream is capturing. Asking afterwards also sees a
    /// capture that another thread began meanwhile, which the record itself does not harm.
    ///
    /// # Safety
    /// As for `record`.
    unsafe fn record_and_look(&self, stream: Handle) -> Result<bool> {
        // SAFETY: the caller vouches for the stream.
        unsafe { self.record(stream).map(|()| self.on_device.is_capturing(stream)) }
    }

    pub fn is_reached(&self) -> Result<bool> {
        // SAFETY: the event is live.
        self.on_device.poll("the event's work", |calls| unsafe { (calls.query_event)(self.handle) })
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the event is live.
        let wait = |_: &_| unsafe { self.on_device.driver.wait_for_event(self.handle) };
        self.on_device.poll("the event's work", wait).map(drop)
    }

    /// The nanoseconds since another event. Both are timed and reached.
    pub fn since(&self, earlier: &Self) -> Result<i64> {
        // SAFETY: both events are live, and the output is writable.
        let milliseconds: f32 =
            self.on_device.get("reading an event's time", |calls, out| unsafe {
                (calls.elapsed_time)(out, earlier.handle, self.handle)
            })?;
        Ok((f64::from(milliseconds) * 1e6) as i64)
    }
}

impl<D: Driver> Drop for Event<D> {
    fn drop(&mut self) {
        if self.owned {
            // SAFETY: the event is ours. The driver keeps one that is pending until it is reached.
            self.on_device.release("destroying an event", |calls| unsafe {
                (calls.destroy_event)(self.handle)
            });
        }
    }
}

/// The idle events of one device in one context, and their clock.
pub(super) struct Events<D: Driver> {
    on_device: OnDevice<D>,
    /// Without timing, then with.
    pools: [Mutex<Vec<Event<D>>>; 2],
    clock: Mutex<EventClock<D>>,
}

impl<D: Driver> Events<D> {
    pub fn new(on_device: OnDevice<D>) -> Self {
        Self { on_device, pools: Default::default(), clock: Mutex::new(EventClock::new(on_device)) }
    }

    fn pool(&self, timed: bool) -> &Mutex<Vec<Event<D>>> {
        &self.pools[usize::from(timed)]
    }
}

/// The driver would refuse the wait too, and spoil the application's capture.
pub(super) fn wait_during_capture() -> Error {
    let cause = "the application is capturing the queue's stream, so it cannot be waited for";
    Error::new(UR_RESULT_ERROR_INVALID_OPERATION, cause)
}

pub(super) struct GpuMarker<D: Driver> {
    event: Event<D>,
    /// The stream that the event was recorded on. Unused for the application's own event.
    stream: Handle,
    /// Whether the stream was capturing then. Such an event marks nodes of a graph, not work.
    is_captured: Mutex<bool>,
    /// What a timed marker's time is measured from.
    anchor: Option<Arc<Anchor<D>>>,
    /// Where the event goes back to, unless it is the application's.
    home: Option<Arc<Events<D>>>,
}

impl<D: Driver> GpuMarker<D> {
    /// # Safety
    /// The stream is live, in the context of `events`.
    pub unsafe fn record(events: &Arc<Events<D>>, stream: Handle, timed: bool) -> Result<Self> {
        let anchor = timed.then(|| events.clock.lock().anchor()).transpose()?;
        let idle = events.pool(timed).lock().pop();
        let event = idle.map_or_else(|| Event::new(events.on_device, timed), Ok)?;
        // SAFETY: the caller vouches for the stream.
        let is_captured = Mutex::new(unsafe { event.record_and_look(stream) }?);
        Ok(Self { event, stream, is_captured, anchor, home: Some(Arc::clone(events)) })
    }

    pub fn imported(events: &Events<D>, event: Imported) -> Self {
        let event = Event { on_device: events.on_device, handle: event.handle, owned: event.owned };
        Self { event, stream: 0, is_captured: Mutex::new(false), anchor: None, home: None }
    }

    /// The event for a stream to wait for. A captured one draws that stream into the capture.
    pub fn event(&self) -> Result<Handle> {
        self.marks_work().map(|_| self.event.handle)
    }

    /// False while the event is part of a capture. Once that has ended, the event is recorded
    /// again, so that it follows the work that the stream had before the capture.
    fn marks_work(&self) -> Result<bool> {
        let mut is_captured = self.is_captured.lock();
        // SAFETY: a marker does not outlive its stream.
        unsafe {
            if *is_captured && !self.event.on_device.is_capturing(self.stream) {
                *is_captured = self.event.record_and_look(self.stream)?;
            }
        }
        Ok(!*is_captured)
    }

    fn would_spoil_a_later_capture(&self) -> bool {
        let on_device = self.event.on_device;
        // SAFETY: a marker of Urchin's own does not outlive its stream.
        let is_capturing = || unsafe { on_device.is_capturing(self.stream) };
        on_device.driver.queries_spoil_later_captures() && self.home.is_some() && is_capturing()
    }

    /// Queries or waits for the event. `None` while that would spoil a capture.
    fn ask<T>(&self, question: impl Fn(&Event<D>) -> Result<T>) -> Result<Option<T>> {
        while self.marks_work()? && !self.would_spoil_a_later_capture() {
            match question(&self.event) {
                // A capture ended between the record and the look that followed it.
                Err(error)
                    if error.driver_code() == status::CAPTURED_EVENT && self.home.is_some() =>
                {
                    *self.is_captured.lock() = true;
                }
                answer => return answer.map(Some),
            }
        }
        Ok(None)
    }
}

impl<D: Driver> Marker for GpuMarker<D> {
    fn is_reached(&self) -> Result<bool> {
        Ok(self.ask(Event::is_reached)? == Some(true))
    }

    fn wait(&self) -> Result<()> {
        self.ask(Event::wait)?.ok_or_else(wait_during_capture)
    }

    fn time(&self) -> Result<u64> {
        let Some(anchor) = &self.anchor else {
            bail!(UR_RESULT_ERROR_PROFILING_INFO_NOT_AVAILABLE, "the event was not timed");
        };
        self.wait()?;
        anchor.time_of(&self.event)
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        self.event()
    }
}

impl<D: Driver> Drop for GpuMarker<D> {
    fn drop(&mut self) {
        let Some(home) = &self.home else { return };
        let mut pool = home.pool(self.anchor.is_some()).lock();
        // Even a pending event can be recorded again: a wait binds to what it held at the time.
        if pool.len() < POOL_SIZE {
            pool.push(Event { ..self.event });
            self.event.owned = false;
        }
    }
}
