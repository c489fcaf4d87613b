//! Markers, over pooled events of the driver's.

use std::sync::Arc;

use parking_lot::Mutex;
use urchin_abi::{UR_RESULT_ERROR_PROFILING_INFO_NOT_AVAILABLE, ur_native_handle_t};

use super::constants::EVENT_DISABLE_TIMING;
use super::event_clock::{Anchor, EventClock};
use super::on_device::OnDevice;
use super::{Driver, Handle};
use urchin_hal::backend::{Imported, Marker};
use urchin_hal::{Result, bail};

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
        self.on_device.call("recording an event", |calls| unsafe {
            (calls.record_event)(self.handle, stream)
        })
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

pub(super) struct GpuMarker<D: Driver> {
    event: Event<D>,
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
        unsafe { event.record(stream) }?;
        Ok(Self { event, anchor, home: Some(Arc::clone(events)) })
    }

    pub fn imported(events: &Events<D>, event: Imported) -> Self {
        let event = Event { on_device: events.on_device, handle: event.handle, owned: event.owned };
        Self { event, anchor: None, home: None }
    }

    pub fn event(&self) -> Handle {
        self.event.handle
    }
}

impl<D: Driver> Marker for GpuMarker<D> {
    fn is_reached(&self) -> Result<bool> {
        self.event.is_reached()
    }

    fn wait(&self) -> Result<()> {
        self.event.wait()
    }

    fn time(&self) -> Result<u64> {
        let Some(anchor) = &self.anchor else {
            bail!(UR_RESULT_ERROR_PROFILING_INFO_NOT_AVAILABLE, "the event was not timed");
        };
        self.event.wait()?;
        anchor.time_of(&self.event)
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        Ok(self.event.handle)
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
