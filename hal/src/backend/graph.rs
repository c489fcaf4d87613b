//! A run of device work, lowered to the driver's own graph or command list.

use std::any::Any;

use urchin_abi::ur_native_handle_t;

use super::{Launch, Work, no_native_handles};
use crate::Result;

/// A node's position among those added, from 0.
pub type Node = usize;

pub trait GraphBuilder: Send {
    /// Adds the next node, to run after the earlier nodes in `after`, which has no repeats.
    /// Runs nothing, and copies the slices in `work`. With no work, the node only joins others.
    ///
    /// # Safety
    /// The memory that it names is allocated whenever the graph runs.
    unsafe fn add(&mut self, work: Option<&Work<'_>>, after: &[Node]) -> Result<()>;

    fn finish(self: Box<Self>) -> Result<Box<dyn Graph>>;
}

/// An empty graph of the driver's, into which the application records commands of its own.
pub trait NativeGraph {
    fn handle(&self) -> ur_native_handle_t;

    fn finish(self: Box<Self>) -> Result<Box<dyn Graph>>;
}

pub trait Graph: Any + Send + Sync {
    /// Changes a launch node while no launch of the graph is in flight. With `false`, the
    /// library builds the graph anew.
    ///
    /// # Safety
    /// The memory that it names is allocated whenever the graph runs.
    unsafe fn update(&mut self, _node: Node, _launch: &Launch<'_>) -> Result<bool> {
        Ok(false)
    }

    /// Whether it may be launched only on a stream that is idle. Asked only of a native graph.
    fn needs_idle_stream(&self) -> bool {
        false
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        no_native_handles()
    }
}
