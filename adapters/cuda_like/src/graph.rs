//! The driver's graphs, built node by node. Stream capture is not used: it restricts what other
//! threads may call, and HIP records some commands wrongly.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};
use urchin_abi::{UR_RESULT_ERROR_INVALID_VALUE, ur_native_handle_t};

use super::kernel;
use super::lowering::Lowering;
use super::{Driver, Handle, list, status};
use urchin_hal::backend::{Graph, GraphBuilder, Launch, NativeGraph, Node, Work};
use urchin_hal::{Error, Result};

pub(super) struct GpuGraphBuilder<D: Driver> {
    lowering: Arc<Lowering<D>>,
    /// Not empty. Where a chain is too long for one graph, they run one after the other.
    graphs: Vec<Handle>,
    nodes: Vec<Handle>,
}

impl<D: Driver> GpuGraphBuilder<D> {
    pub fn new(lowering: &Arc<Lowering<D>>) -> Result<Self> {
        let mut builder =
            Self { lowering: Arc::clone(lowering), graphs: Vec::new(), nodes: Vec::new() };
        builder.start_graph().map(|()| builder)
    }

    fn start_graph(&mut self) -> Result<()> {
        // SAFETY: the output is writable.
        let create =
            |calls: &super::Calls, out: &mut Handle| unsafe { (calls.create_graph)(out, 0) };
        self.graphs.push(self.lowering.on_device.get("making a graph", create)?);
        Ok(())
    }

    /// The index of the graph that holds a node.
    fn graph_of(node: Node) -> usize {
        D::VENDOR.longest_chain.map_or(0, |length| node / length)
    }

    fn node(&self, node: Node) -> Result<Handle> {
        let missing = || Error::new(UR_RESULT_ERROR_INVALID_VALUE, "the graph has no such node");
        self.nodes.get(node).copied().ok_or_else(missing)
    }
}

impl<D: Driver> GraphBuilder for GpuGraphBuilder<D> {
    unsafe fn add(&mut self, work: Option<&Work<'_>>, after: &[Node]) -> Result<()> {
        const ACTION: &str = "adding a node to a graph";
        let on_device = self.lowering.on_device;
        let index = Self::graph_of(self.nodes.len());
        if index == self.graphs.len() {
            self.start_graph()?;
        }
        let graph = self.graphs[index];
        let mut after: SmallVec<[Handle; 8]> = match D::VENDOR.longest_chain {
            None => after.iter().map(|&node| self.node(node)).collect::<Result<_>>()?,
            Some(length) => self.nodes[index * length..].last().copied().into_iter().collect(),
        };
        let handle = match work {
            // Graphs have no node for a hint.
            None | Some(Work::Prefetch { .. } | Work::Advise { .. }) => {
                let (after, count) = list(&after);
                // SAFETY: the graph and its nodes are live, and the output is writable.
                on_device.get(ACTION, |calls, node| unsafe {
                    (calls.add_empty_node)(node, graph, after, count)
                })
            }
            // Several commands make a chain, whose last node stands for the work.
            Some(work) => self
                .lowering
                .lower(work, |command| {
                    // SAFETY: the graph and its nodes are live, and the caller vouches for the memory.
                    let node = on_device.get(ACTION, |_, node| unsafe {
                        on_device.driver.add_node(node, graph, &after, command, on_device.place)
                    })?;
                    after = smallvec![node];
                    Ok(())
                })
                .map(|()| after[0]),
        }?;
        self.nodes.push(handle);
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Box<dyn Graph>> {
        let on_device = self.lowering.on_device;
        let mut finished = GpuGraph { executables: Vec::new(), source: *self };
        for &graph in &finished.source.graphs {
            // SAFETY: the graph is live, and the output is writable.
            finished.executables.push(
                on_device.get("finalizing a graph", |calls, out| unsafe {
                    (calls.instantiate_graph)(out, graph, 0)
                })?,
            );
        }
        Ok(Box::new(finished))
    }
}

impl<D: Driver> NativeGraph for GpuGraphBuilder<D> {
    fn handle(&self) -> ur_native_handle_t {
        self.graphs[0]
    }

    fn finish(self: Box<Self>) -> Result<Box<dyn Graph>> {
        GraphBuilder::finish(self)
    }
}

impl<D: Driver> Drop for GpuGraphBuilder<D> {
    fn drop(&mut self) {
        let on_device = self.lowering.on_device;
        for &graph in &self.graphs {
            // SAFETY: the graph is ours, and is not used again.
            on_device
                .release("destroying a graph", |calls| unsafe { (calls.destroy_graph)(graph) });
        }
    }
}

pub(super) struct GpuGraph<D: Driver> {
    /// One for each graph of the source.
    executables: Vec<Handle>,
    /// An update names a node of the graph that an executable came from.
    source: GpuGraphBuilder<D>,
}

impl<D: Driver> GpuGraph<D> {
    pub fn executables(&self) -> &[Handle] {
        &self.executables
    }
}

impl<D: Driver> Graph for GpuGraph<D> {
    unsafe fn update(&mut self, node: Node, launch: &Launch<'_>) -> Result<bool> {
        let (on_device, handle) = (self.source.lowering.on_device, self.source.node(node)?);
        let executable = self.executables[GpuGraphBuilder::<D>::graph_of(node)];
        kernel::dispatch::<D, _>(launch, |new| {
            // SAFETY: the handles are live, and the caller vouches for the memory.
            let updated = on_device.call("updating a graph", |_| unsafe {
                on_device.driver.update_node(executable, handle, new)
            });
            match updated {
                Err(error) if status::is_lost(&error) => Err(error),
                // The driver refuses some changes that a new graph can have.
                outcome => Ok(outcome.is_ok()),
            }
        })
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        match self.source.graphs[..] {
            [only] => Ok(only),
            _ => Err(Error::unsupported("a native handle for more nodes than one graph takes")),
        }
    }
}

impl<D: Driver> Drop for GpuGraph<D> {
    fn drop(&mut self) {
        for &executable in &self.executables {
            // SAFETY: the executable is ours, and no launch of it is in flight.
            self.source.lowering.on_device.release("destroying a graph", |calls| unsafe {
                (calls.destroy_executable_graph)(executable)
            });
        }
    }
}
