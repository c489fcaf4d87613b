//! Commands that the application records itself, into a graph of the driver's.

use std::sync::Arc;

use urchin_hal::Result;
use urchin_hal::backend::Graph;

use super::CommandBuffer;
use crate::core::queue::{Command, Target};

struct NativeCommand(Box<dyn Graph>);

impl Command for NativeCommand {
    fn issue(&self, target: Target<'_>) -> Result<()> {
        if self.is_host_work() {
            target.stream.finish()?;
        }
        // SAFETY: the application keeps recorded memory alive for every replay.
        unsafe { target.stream.launch_graph(&*self.0) }
    }

    fn is_host_work(&self) -> bool {
        self.0.needs_idle_stream()
    }

    fn can_be_lowered(&self) -> bool {
        false
    }
}

impl CommandBuffer {
    /// While `record` runs, an empty graph is the native handle of this buffer and of `child`.
    pub fn record_native(
        &self,
        child: Option<&Self>,
        record: impl FnOnce() -> Result<()>,
    ) -> Result<Arc<dyn Command>> {
        drop(self.recording()?);
        let graph = self.context.backend.create_native_graph(&*self.device.backend)?;
        let show = |handle| {
            [self].into_iter().chain(child).for_each(|each| each.state.lock().open_graph = handle);
        };
        show(Some(graph.handle()));
        let recorded = record();
        show(None);
        recorded?;
        Ok(Arc::new(NativeCommand(graph.finish()?)))
    }
}
