//! A complete event of the driver's, for commands that the driver never saw.

use std::sync::OnceLock;

use urchin_hal::Result;
use urchin_hal::backend::{Context, Device, Marker, Stream, StreamOptions};

/// Dropped before its context. The marker goes before the stream.
#[derive(Default)]
pub struct StandIn(OnceLock<(Box<dyn Marker>, Box<dyn Stream>)>);

impl StandIn {
    /// It comes from a stream of its own, since any other may hold later work.
    pub fn get(&self, context: &dyn Context, device: &dyn Device) -> Result<&dyn Marker> {
        if let Some((marker, _)) = self.0.get() {
            return Ok(&**marker);
        }
        let stream = context.create_stream(device, StreamOptions::default())?;
        let marker = stream.record(false)?;
        marker.wait()?;
        Ok(&*self.0.get_or_init(|| (marker, stream)).0)
    }
}
