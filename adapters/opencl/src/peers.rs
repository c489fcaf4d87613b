//! A GPU's streams in a context that has other devices. Intel's driver ends the process when a
//! copy names memory of another GPU, so those copies are relayed.

use std::sync::Arc;

use parking_lot::Mutex;
use urchin_abi::ur_native_handle_t;
use urchin_hal::Result;
use urchin_hal::backend::{self, Graph, Marker, Work};
use urchin_hal::image::ImageCopy;
use urchin_hal::limits::Processor;
use urchin_transfer::relay::{Relay, peer_copy};

use crate::context::Context;
use crate::device::Device;
use crate::stream::Stream;

/// Wraps `stream` where needed, so that it can copy any memory of the context.
pub fn cover(context: &Context, device: &Device, stream: Stream) -> Box<dyn backend::Stream> {
    let mut peers = context.devices().iter().filter(|other| other.root != device.root).peekable();
    if device.processor() == Processor::Cpu || peers.peek().is_none() {
        return Box::new(stream);
    }
    let peers = peers.map(|peer| Arc::new(peer.clone()) as _);
    let relay = Relay::new(Arc::new(context.clone()), Arc::new(device.clone()), peers);
    Box::new(Relayed { relay: Mutex::new(relay), stream })
}

struct Relayed {
    /// Declared before the stream, so that the markers it holds are dropped first.
    relay: Mutex<Relay>,
    stream: Stream,
}

impl backend::Stream for Relayed {
    unsafe fn submit(&self, work: &Work<'_>) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        unsafe {
            match peer_copy(work) {
                Some(copy) => self.relay.lock().copy(&self.stream, copy),
                None => self.stream.submit(work),
            }
        }
    }

    unsafe fn launch_graph(&self, graph: &dyn Graph) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.stream.launch_graph(graph) }
    }

    unsafe fn copy_image(&self, copy: &ImageCopy) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.stream.copy_image(copy) }
    }

    fn expect_marker(&self, is_expected: bool) {
        self.stream.expect_marker(is_expected);
    }

    fn record(&self, timed: bool) -> Result<Box<dyn Marker>> {
        self.stream.record(timed)
    }

    fn wait_for(&self, marker: &dyn Marker) -> Result<()> {
        self.stream.wait_for(marker)
    }

    fn flush(&self) -> Result<()> {
        self.stream.flush()
    }

    fn finish(&self) -> Result<()> {
        self.stream.finish()
    }

    fn works_on_after_release(&self) -> bool {
        self.stream.works_on_after_release()
    }

    fn is_idle(&self) -> Result<bool> {
        self.stream.is_idle()
    }

    fn native(&self) -> Result<(ur_native_handle_t, Option<i32>)> {
        self.stream.native()
    }
}
