//! Event times on the host's clock.
//!
//! The drivers only give the time between two events, as `f32` milliseconds, which an hour on
//! are a quarter of a millisecond apart. So each marker is measured from a recent anchor: an
//! event on an idle stream, whose time the host saw.

use std::sync::Arc;

use super::constants::STREAM_NON_BLOCKING;
use super::marker::Event;
use super::on_device::OnDevice;
use super::stream::create_handle;
use super::{Driver, Handle};
use urchin_hal::backend::Priority;
use urchin_hal::{Result, clock};

/// Within a second of an anchor, times are exact to 60 ns.
const RENEW_AFTER_NS: u64 = 1_000_000_000;
/// How long a renewal may hold its caller up. Streams share hardware queues, so even an idle
/// one can be stuck behind a kernel.
const PATIENCE_NS: u64 = 200_000;

pub(super) struct Anchor<D: Driver> {
    event: Event<D>,
    time: u64,
}

impl<D: Driver> Anchor<D> {
    pub fn time_of(&self, event: &Event<D>) -> Result<u64> {
        Ok(self.time.saturating_add_signed(event.since(&self.event)?))
    }
}

pub(super) struct EventClock<D: Driver> {
    on_device: OnDevice<D>,
    stream: Option<Handle>,
    anchor: Option<Arc<Anchor<D>>>,
    renew_at: u64,
}

impl<D: Driver> EventClock<D> {
    pub fn new(on_device: OnDevice<D>) -> Self {
        Self { on_device, stream: None, anchor: None, renew_at: 0 }
    }

    /// An anchor that has been reached.
    pub fn anchor(&mut self) -> Result<Arc<Anchor<D>>> {
        let now = clock::now();
        let anchor = match self.anchor.clone() {
            Some(anchor) if now < self.renew_at => return Ok(anchor),
            Some(old) => self.renew(old)?,
            None => self.start()?,
        };
        self.renew_at = now + RENEW_AFTER_NS;
        Ok(Arc::clone(self.anchor.insert(anchor)))
    }

    fn start(&mut self) -> Result<Arc<Anchor<D>>> {
        let (event, before) = self.record()?;
        event.wait()?;
        let first = Arc::new(Anchor { event, time: before.midpoint(clock::now()) });
        // A stream's first use is slow, so a second sighting is much closer.
        self.renew(first)
    }

    fn renew(&mut self, old: Arc<Anchor<D>>) -> Result<Arc<Anchor<D>>> {
        let (event, before) = self.record()?;
        while !event.is_reached()? {
            if clock::now() > before + PATIENCE_NS {
                return Ok(old);
            }
        }
        let after = clock::now();
        // Times run on without a step, unless the two clocks have drifted apart.
        let time = old.time_of(&event)?.clamp(before, after);
        Ok(Arc::new(Anchor { event, time }))
    }

    /// Records a new event, and gives the time just before.
    fn record(&mut self) -> Result<(Event<D>, u64)> {
        let stream = match self.stream {
            Some(stream) => stream,
            None => *self.stream.insert(create_handle(
                self.on_device,
                STREAM_NON_BLOCKING,
                Priority::High,
            )?),
        };
        let event = Event::new(self.on_device, true)?;
        let before = clock::now();
        // SAFETY: the stream is this clock's own.
        unsafe { event.record(stream) }?;
        Ok((event, before))
    }
}

impl<D: Driver> Drop for EventClock<D> {
    fn drop(&mut self) {
        self.anchor = None;
        if let Some(stream) = self.stream {
            // SAFETY: the stream is ours, and is not used again.
            self.on_device
                .release("destroying a stream", |calls| unsafe { (calls.destroy_stream)(stream) });
        }
    }
}
