//! Graphs that are built node by node, and their executable forms.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::Mutex;
use urchin_sim_engine::{self as engine, Command, Error, Op, Result, Signal, Table};
use urchin_sim_engine::{device_state, require, violation};

use crate::launch::{Checked, Request};
use crate::{In, Out, module, stream};

const INVALID: Error = Error::InvalidValue;

#[derive(Clone, Default)]
struct Contents {
    work: Arc<engine::Graph>,
    /// Each node's position, by its handle.
    positions: BTreeMap<usize, usize>,
    /// The module behind each kernel node, by its position.
    modules: BTreeMap<usize, usize>,
    /// The end of an executable's last launch.
    last_launch: Option<Signal>,
}

static GRAPHS: Table<Mutex<Contents>> = Table::new("graph");
static EXECUTABLES: Table<Mutex<Contents>> = Table::new("executable graph");
static NODES: Table<()> = Table::uncounted("graph node");

impl Contents {
    fn position(&self, node: usize) -> Result<usize> {
        NODES.get(node)?;
        let found = self.positions.get(&node).copied();
        found.ok_or_else(|| violation!(INVALID, "{node:#x} is a node of another graph"))
    }

    fn set_launch(&mut self, position: usize, Checked { launch, module }: Checked) {
        Arc::make_mut(&mut self.work).nodes[position].op = Op::Launch(Arc::new(launch));
        self.modules.insert(position, module);
    }
}

pub fn create(graph: Out<usize>, flags: u32) -> Result {
    require!(flags == 0, INVALID, "the flags are {flags}, not 0");
    graph.set_with(|| Ok(GRAPHS.insert(Mutex::default())))
}

/// A new graph that runs `ops` one after another.
pub(crate) fn chain(ops: Vec<Op>) -> usize {
    let nodes = ops.into_iter().enumerate();
    let nodes = nodes.map(|(n, op)| engine::Node { op, after: Vec::from_iter(n.checked_sub(1)) });
    let work = engine::Graph { nodes: nodes.collect() };
    let positions = (0..work.nodes.len()).map(|position| (NODES.insert(()), position)).collect();
    GRAPHS.insert(Mutex::new(Contents { work: Arc::new(work), positions, ..Contents::default() }))
}

pub fn destroy(graph: usize) -> Result {
    let graph = GRAPHS.remove(graph)?;
    graph.lock().positions.keys().try_for_each(|node| NODES.remove(*node).map(drop))
}

/// The first four arguments of every call that adds a node.
pub struct NewNode(pub Out<usize>, pub usize, pub In<usize>, pub usize);

impl NewNode {
    pub fn add_op(self, op: Op) -> Result {
        self.add_then(op, |_, _| ())
    }

    pub fn add_launch(self, request: Request) -> Result {
        let launch = request.check()?;
        self.add_then(Op::Nothing, |graph, position| graph.set_launch(position, launch))
    }

    fn add_then(self, op: Op, finish: impl FnOnce(&mut Contents, usize)) -> Result {
        let Self(node, graph, after, count) = self;
        op.check()?;
        let is_empty = matches!(op, Op::Fill { dst, .. } | Op::Copy { dst, .. } if dst.is_empty());
        require!(!is_empty, INVALID, "a node of no bytes");
        let graph = GRAPHS.get(graph)?;
        let mut graph = graph.lock();
        let after = after.first(count)?.iter().map(|node| graph.position(*node));
        let after = after.collect::<Result<BTreeSet<usize>>>()?;
        require!(after.len() == count, INVALID, "a dependency is named twice");
        node.set_with(|| {
            let (handle, position) = (NODES.insert(()), graph.positions.len());
            let after = after.into_iter().collect();
            Arc::make_mut(&mut graph.work).nodes.push(engine::Node { op, after });
            graph.positions.insert(handle, position);
            finish(&mut graph, position);
            Ok(handle)
        })
    }
}

pub fn add_empty_node(node: Out<usize>, graph: usize, after: In<usize>, count: usize) -> Result {
    NewNode(node, graph, after, count).add_op(Op::Nothing)
}

/// The most nodes that follow one another.
pub fn longest_chain(graph: usize) -> Result<usize> {
    let mut depths: Vec<usize> = Vec::new();
    for node in &GRAPHS.get(graph)?.lock().work.nodes {
        depths.push(1 + node.after.iter().map(|&earlier| depths[earlier]).max().unwrap_or(0));
    }
    Ok(depths.into_iter().max().unwrap_or(0))
}

pub fn instantiate(executable: Out<usize>, graph: usize, flags: u64) -> Result {
    require!(flags == 0, INVALID, "the flags {flags:#x} are not simulated");
    let contents = GRAPHS.get(graph)?.lock().clone();
    executable.set_with(|| Ok(EXECUTABLES.insert(Mutex::new(contents))))
}

/// CUDA would put this off until the launch has ended, but older HIP frees at once.
pub fn destroy_executable(executable: usize) -> Result {
    let last_launch = EXECUTABLES.remove(executable)?.lock().last_launch.clone();
    let is_idle = device_state().is_err() || last_launch.is_none_or(|end| end.is_set());
    require!(is_idle, INVALID, "a graph is destroyed while it runs");
    Ok(())
}

/// Launches in flight keep the old arguments.
pub fn update_launch(executable: usize, node: usize, request: Request) -> Result {
    let executable = EXECUTABLES.get(executable)?;
    let mut executable = executable.lock();
    let position = executable.position(node)?;
    let is_launch = matches!(executable.work.nodes[position].op, Op::Launch(_));
    require!(is_launch, INVALID, "node {position} is no kernel node");
    executable.set_launch(position, request.check()?);
    Ok(())
}

/// Launches of one executable run one after another, whatever their streams.
pub fn launch(executable: usize, handle: usize) -> Result {
    let (executable, stream) = (EXECUTABLES.get(executable)?, stream::for_work(handle)?);
    let (mut executable, end) = (executable.lock(), Signal::default());
    let modules: BTreeSet<usize> = executable.modules.values().copied().collect();
    modules.into_iter().try_for_each(|module| module::note_use(module, handle, &end))?;
    let waits = executable.last_launch.replace(end.clone()).into_iter().collect();
    stream.submit(Command { waits, signal: Some(end), ..Op::Graph(executable.work.clone()).into() })
}
