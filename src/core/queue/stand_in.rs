//! A complete event of the driver's, for commands that the driver never saw.

use std::sync::{Arc, OnceLock};

use urchin_hal::Result;

use super::{Completion, Queue};
use crate::core::context::Context;
use crate::core::device::Device;

#[derive(Default)]
pub struct StandIn(OnceLock<Arc<Completion>>);

impl StandIn {
    /// It comes from a stream of its own, since any other may hold later work.
    pub fn get(&self, context: &Arc<Context>, device: &Arc<Device>) -> Result<&Completion> {
        if let Some(stand_in) = self.0.get() {
            return Ok(stand_in);
        }
        let empty = Queue::new(Arc::clone(context), Arc::clone(device), 0)?;
        let end = empty.timeline.mark(1);
        end.wait()?;
        Ok(self.0.get_or_init(|| end))
    }
}
