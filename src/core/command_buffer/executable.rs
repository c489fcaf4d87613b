//! A finalized command buffer. Runs of device work become graphs of the driver's; host work stays
//! between them. Where the driver has no graphs, every command is issued anew on each replay.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;
use urchin_abi::ur_native_handle_t;
use urchin_hal::backend::{self, Graph, GraphBuilder, Work};
use urchin_hal::{Error, Result};
use urchin_transfer::executor::Progress;

use super::Node;
use crate::core::context::Context;
use crate::core::device::Device;
use crate::core::program::RecordedLaunch;
use crate::schedule::{Command, Needs, Target};

pub struct Executable {
    stages: Vec<Stage>,
    /// Each command with its place. Declared after the graphs, so that the graphs are dropped
    /// before the objects that they refer to.
    commands: Vec<(Place, Arc<dyn Command>)>,
    parts: Vec<Part>,
}

/// What is submitted to a queue as one command. Only its first node waits for events, and only its
/// last signals one.
struct Part {
    nodes: Range<usize>,
    stages: Range<usize>,
    has_host_work: bool,
}

enum Stage {
    Graph(Box<dyn Graph>),
    Command(usize),
}

#[derive(Clone, Copy)]
enum Place {
    Replayed,
    /// The command's last node in its stage's graph, and whether that node is a launch.
    Lowered {
        stage: usize,
        node: backend::Node,
        is_launch: bool,
    },
}

impl Executable {
    pub fn lower(context: &Context, device: &Device, nodes: &[Node]) -> Result<Self> {
        let mut lowered = Self { stages: Vec::new(), commands: Vec::new(), parts: Vec::new() };
        let parts = nodes.chunk_by(|a, b| a.signal.is_none() && b.waits.is_empty());
        // An empty command buffer still takes its place in a queue.
        for part in parts.chain(nodes.is_empty().then_some(nodes)) {
            let (first_node, first_stage) = (lowered.commands.len(), lowered.stages.len());
            lowered.add_stages(context, device, part)?;
            lowered.parts.push(Part {
                nodes: first_node..lowered.commands.len(),
                stages: first_stage..lowered.stages.len(),
                has_host_work: part.iter().any(|node| node.command.needs() != Needs::Stream),
            });
        }
        Ok(lowered)
    }

    /// The commands that make up one replay, in the order to submit them, each with its nodes.
    pub fn replays(self: &Arc<Self>) -> impl Iterator<Item = (Replay, Range<usize>)> {
        (0..self.parts.len()).map(|n| (Replay(Arc::clone(self), n), self.parts[n].nodes.clone()))
    }

    fn add_stages(&mut self, context: &Context, device: &Device, nodes: &[Node]) -> Result<()> {
        let is_device_work = |node: &Node| node.command.can_be_lowered();
        for run in nodes.chunk_by(|a, b| is_device_work(a) == is_device_work(b)) {
            let builder =
                is_device_work(&run[0]).then(|| context.backend.create_graph(&*device.backend));
            match builder.transpose()?.flatten() {
                Some(builder) => self.add_graph(builder, run)?,
                None => run.iter().for_each(|node| {
                    self.stages.push(Stage::Command(self.commands.len()));
                    self.commands.push((Place::Replayed, Arc::clone(&node.command)));
                }),
            }
        }
        Ok(())
    }

    fn add_graph(&mut self, mut builder: Box<dyn GraphBuilder>, run: &[Node]) -> Result<()> {
        let (stage, mut count) = (self.stages.len(), 0);
        for node in run {
            // The stream orders this stage after the earlier ones.
            let in_this_graph = |&earlier: &usize| match self.commands[earlier].0 {
                Place::Lowered { stage: other, node, .. } if other == stage => Some(node),
                _ => None,
            };
            let mut after: SmallVec<[_; 4]> = node.after.iter().filter_map(in_this_graph).collect();
            let (first, mut is_launch) = (count, false);
            node.command.lower(&mut |work| {
                // SAFETY: the application keeps recorded memory alive for every replay, and the
                // rest is held by the command.
                unsafe { builder.add(Some(work), &after) }?;
                (after, is_launch) =
                    (SmallVec::from_elem(count, 1), matches!(work, Work::Launch(_)));
                count += 1;
                Ok(())
            })?;
            if count == first {
                // SAFETY: a node without work names no memory.
                unsafe { builder.add(None, &after) }?;
                count += 1;
            }
            self.commands.push((
                Place::Lowered { stage, node: count - 1, is_launch },
                Arc::clone(&node.command),
            ));
        }
        self.stages.push(Stage::Graph(builder.finish()?));
        Ok(())
    }

    /// Swaps a launch in place, while no replay is in flight. `false` if that cannot be done.
    pub fn patch(&mut self, index: usize, launch: &Arc<RecordedLaunch>) -> bool {
        let is_patched = match (self.commands[index].0, launch.work()) {
            (Place::Replayed, _) => true,
            (Place::Lowered { stage, node, is_launch: true }, Some(work)) => {
                match &mut self.stages[stage] {
                    // SAFETY: as when the node was added.
                    Stage::Graph(graph) => unsafe { graph.update(node, &work) }.unwrap_or(false),
                    Stage::Command(_) => false,
                }
            }
            (Place::Lowered { .. }, _) => false,
        };
        if is_patched {
            self.commands[index].1 = Arc::clone(launch) as _;
        }
        is_patched
    }

    pub fn native(&self) -> Result<ur_native_handle_t> {
        match &self.stages[..] {
            [Stage::Graph(graph)] => graph.native(),
            _ => Err(Error::unsupported(
                "a native handle for a command buffer that is not one graph",
            )),
        }
    }
}

/// One run of a part of an executable.
#[derive(Clone)]
pub struct Replay(Arc<Executable>, usize);

impl Command for Replay {
    unsafe fn issue(&self, target: Target<'_>) -> Result<Progress> {
        let stages = &self.0.stages[self.0.parts[self.1].stages.clone()];
        let issued = stages.iter().try_for_each(|stage| match stage {
            // SAFETY: as when the nodes were added. The reaper keeps the executable for its runs.
            Stage::Graph(graph) => unsafe { target.stream.launch_graph(&**graph) },
            // SAFETY: as above.
            Stage::Command(index) => unsafe { self.0.commands[*index].1.issue(target) }.map(drop),
        });
        issued.map(|()| Progress::Issued).map_err(|error| target.stream.settled(error))
    }

    fn needs(&self) -> Needs {
        if self.0.parts[self.1].has_host_work { Needs::ThreadAndStream } else { Needs::Stream }
    }

    fn is_opaque(&self) -> bool {
        true
    }
}
