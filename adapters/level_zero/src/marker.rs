//! Markers: events of Urchin's own, and of the application's.

use std::sync::{Arc, OnceLock};

use urchin_abi::{UR_RESULT_ERROR_PROFILING_INFO_NOT_AVAILABLE, ur_native_handle_t};
use urchin_hal::backend::{self, Imported};
use urchin_hal::{Result, bail, clock};

use crate::context::Context;
use crate::events::{self, Event};
use crate::object::Object;
use crate::stream;
use crate::timer::Reading;

pub struct Marker {
    event: Arc<Event>,
    stream: Arc<stream::Shared>,
    timing: Option<Timing>,
    time: OnceLock<u64>,
}

/// The readings that convert a marker's ticks to the host's clock.
#[derive(Clone, Copy)]
pub struct Timing {
    pub reading: Reading,
    pub recorded: u64,
}

impl Marker {
    pub fn new(event: Arc<Event>, stream: Arc<stream::Shared>, timing: Option<Timing>) -> Self {
        Self { event, stream, timing, time: OnceLock::new() }
    }
}

impl backend::Marker for Marker {
    fn is_reached(&self) -> Result<bool> {
        self.stream.synchronize(&self.event, 0)
    }

    fn wait(&self) -> Result<()> {
        self.stream.synchronize(&self.event, u64::MAX).map(drop)
    }

    fn time(&self) -> Result<u64> {
        let Some(Timing { reading, recorded }) = self.timing else { return untimed() };
        self.wait()?;
        // SAFETY: the memory is this event's, and the device has written it.
        let ticks = unsafe { self.event.ticks()?.read_volatile() };
        let time = self.stream.device.timer.convert(reading, ticks);
        Ok(*self.time.get_or_init(|| time.clamp(recorded, clock::now())))
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        Ok(self.event.raw())
    }
}

fn untimed() -> Result<u64> {
    bail!(UR_RESULT_ERROR_PROFILING_INFO_NOT_AVAILABLE, "the event has no timestamp")
}

pub struct ForeignMarker {
    raw: ur_native_handle_t,
    /// The same event, if the application gave Urchin ownership of it.
    owned: Option<Object>,
    context: Context,
}

impl ForeignMarker {
    /// # Safety
    /// The handle is a live event of this context that the host can wait for.
    pub unsafe fn new(context: &Context, event: Imported) -> Self {
        let destroy = context.driver.api.zeEventDestroy;
        // SAFETY: the caller vouches for the handle, and it is kept until it is signalled.
        let owned = event.owned.then(|| unsafe { Object::new(event.handle, destroy) });
        Self { raw: event.handle, owned, context: context.clone() }
    }

    fn synchronize(&self, timeout: u64) -> Result<bool> {
        // SAFETY: promised when this was made.
        unsafe { events::synchronize(self.context.driver.api, self.raw, timeout) }
    }
}

impl backend::Marker for ForeignMarker {
    fn is_reached(&self) -> Result<bool> {
        if self.synchronize(0)? {
            return Ok(true);
        }
        self.context.devices.iter().try_for_each(|device| device.check_for_hang()).map(|()| false)
    }

    fn wait(&self) -> Result<()> {
        self.synchronize(u64::MAX).map(drop)
    }

    fn time(&self) -> Result<u64> {
        untimed()
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        Ok(self.raw)
    }
}

impl Drop for ForeignMarker {
    fn drop(&mut self) {
        if let Some(event) = self.owned.take() {
            self.context.events.dispose_of(event);
        }
    }
}
