//! Commands that the application records itself, into a graph of the driver's.

use std::sync::Arc;

use urchin_hal::Result;
use urchin_hal::backend::Graph;
use urchin_transfer::executor::Progress;

use super::CommandBuffer;
use crate::schedule::{Command, Needs, Target};

struct NativeCommand(Box<dyn Graph>);

impl Command for NativeCommand {
    unsafe fn issue(&self, target: Target<'_>) -> Result<Progress> {
        if self.0.needs_idle_stream() {
            target.stream.finish()?;
        }
        // SAFETY: the application keeps recorded memory alive for every replay.
        unsafe { target.stream.launch_graph(&*self.0) }.map(|()| Progress::Issued)
    }

    fn needs(&self) -> Needs {
        if self.0.needs_idle_stream() { Needs::ThreadAndStream } else { Needs::Stream }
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
