//! Command buffers: the queue's own commands, recorded once above the backends.

mod executable;
mod native;
mod update;

use std::collections::HashMap;
use std::sync::Arc;

use executable::Executable;
use parking_lot::{Mutex, MutexGuard};
pub use update::{LaunchRecipe, RecordedCommand};
use urchin_abi::*;
use urchin_hal::{Result, ensure};
use urchin_transfer::executor::Executor;

use super::buffer::Use;
use super::context::Context;
use super::device::Device;
use super::event::Event;
use super::handle::{Handle, Header, handle};
use super::queue::Queue;
use super::submission::Submission;
use crate::schedule::{Command, Completion, reclaiming};

#[derive(Clone, Copy)]
pub struct Options {
    pub is_updatable: bool,
    pub is_in_order: bool,
    pub is_profiled: bool,
}

#[repr(C)]
pub struct CommandBuffer {
    header: Header,
    pub options: Options,
    state: Mutex<State>,
    pub executor: Arc<Executor>,
    pub device: Arc<Device>,
    pub context: Arc<Context>,
}
handle!(
    CommandBuffer,
    ur_exp_command_buffer_handle_t_,
    "command buffer",
    UR_RESULT_ERROR_INVALID_COMMAND_BUFFER_EXP
);

#[derive(Default)]
struct State {
    /// Indexed by sync point.
    nodes: Vec<Node>,
    handles: Vec<Arc<RecordedCommand>>,
    is_finalized: bool,
    /// Absent before finalizing, and after an update that could not be made in place.
    executable: Option<Arc<Executable>>,
    /// What the nodes do to each buffer, summed up so that a replay does not walk them.
    uses: Vec<Use>,
    last_run: Option<Arc<Completion>>,
    /// The driver's graph that the application is recording a native command into.
    open_graph: Option<ur_native_handle_t>,
}

pub struct Node {
    pub command: Arc<dyn Command>,
    /// Earlier nodes.
    pub after: Vec<usize>,
    /// At each replay, the node waits for the commands that these events stand for at that time.
    pub waits: Vec<Arc<Event>>,
    pub signal: Option<Arc<Event>>,
    pub uses: Vec<Use>,
    /// For a launch that may be updated.
    pub recipe: Option<Box<LaunchRecipe>>,
}

impl CommandBuffer {
    pub fn new(context: Arc<Context>, device: Arc<Device>, options: Options) -> Arc<Self> {
        let (header, executor) = (Header::new::<Self>(), context.memory.executor(&device));
        Arc::new(Self { header, options, state: Mutex::default(), executor, device, context })
    }

    fn recording(&self) -> Result<MutexGuard<'_, State>> {
        let state = self.state.lock();
        ensure!(
            !state.is_finalized,
            UR_RESULT_ERROR_INVALID_OPERATION,
            "the command buffer is already finalized"
        );
        Ok(state)
    }

    /// Returns the node's sync point and, if one is asked for, its handle.
    pub fn append(
        &self,
        mut node: Node,
        wants_handle: bool,
    ) -> Result<(u32, ur_exp_command_buffer_command_handle_t)> {
        let mut state = self.recording()?;
        let index = state.nodes.len();
        ensure!(
            index < u32::MAX as usize,
            UR_RESULT_ERROR_OUT_OF_RESOURCES,
            "the command buffer is full"
        );
        if self.options.is_in_order {
            // The spec says to ignore sync points in an in-order command buffer.
            node.after = index.checked_sub(1).into_iter().collect();
        }
        node.after.sort_unstable();
        node.after.dedup();
        if let Some(&unknown) = node.after.last().filter(|&&last| last >= index) {
            urchin_hal::bail!(
                UR_RESULT_ERROR_INVALID_COMMAND_BUFFER_SYNC_POINT_EXP,
                "sync point {unknown} does not exist: the command buffer has {index} commands"
            );
        }
        state.nodes.push(node);
        let handle =
            wants_handle.then(|| state.handles.push_mut(RecordedCommand::new(self, index)).raw());
        Ok((index as u32, handle.unwrap_or_default()))
    }

    pub fn finalize(&self) -> Result<()> {
        let mut state = self.recording()?;
        self.executable(&mut state)?;
        state.sum_up_uses();
        state.is_finalized = true;
        Ok(())
    }

    fn finalized(&self) -> Result<MutexGuard<'_, State>> {
        let state = self.state.lock();
        ensure!(
            state.is_finalized,
            UR_RESULT_ERROR_INVALID_OPERATION,
            "the command buffer has not been finalized"
        );
        Ok(state)
    }

    fn executable(&self, state: &mut State) -> Result<Arc<Executable>> {
        if let Some(executable) = &state.executable {
            return Ok(Arc::clone(executable));
        }
        let lowered = reclaiming(|| Executable::lower(&self.context, &self.device, &state.nodes))?;
        Ok(Arc::clone(state.executable.insert(Arc::new(lowered))))
    }

    /// Each run starts after the one before has ended, whichever queue that was on.
    pub fn replay(&self, queue: &Arc<Queue>, mut order: Submission) -> Result<Option<Arc<Event>>> {
        ensure!(
            Arc::ptr_eq(&queue.context, &self.context) && Arc::ptr_eq(&queue.device, &self.device),
            UR_RESULT_ERROR_INVALID_QUEUE,
            "the queue's device or context is not that of the command buffer"
        );
        let mut state = self.finalized()?;
        let executable = self.executable(&mut state)?;
        order.waits.extend(state.last_run.clone().filter(|run| run.known_outcome().is_none()));
        state.uses.iter().try_for_each(|used| used.acquire(queue, &mut order.waits))?;
        let mut last = None;
        for (replay, nodes) in executable.replays() {
            let nodes = &state.nodes[nodes];
            let mut waits = std::mem::take(&mut order.waits);
            let events = nodes.first().into_iter().flat_map(|first| &first.waits);
            waits.extend(events.map(|event| event.completion()));
            let event = Some(UR_COMMAND_ENQUEUE_COMMAND_BUFFER_EXP);
            let part = Submission { waits, event, ..Submission::default() };
            // SAFETY: the application keeps recorded memory alive for every replay.
            last = unsafe { part.submit(queue, &replay) }?;
            let end = last.as_ref().map(|event| event.completion());
            if let Some((signal, end)) =
                nodes.last().and_then(|n| n.signal.as_ref().zip(end.clone()))
            {
                signal.follow(end);
            }
            order.waits.extend(end.clone());
            state.last_run = end;
        }
        Ok(last.filter(|_| order.event.is_some()))
    }

    pub fn native(&self) -> Result<ur_native_handle_t> {
        let mut state = self.state.lock();
        if let Some(graph) = state.open_graph {
            return Ok(graph);
        }
        if !state.is_finalized {
            return Err(urchin_hal::Error::unsupported("a native handle before finalizing"));
        }
        self.executable(&mut state)?.native()
    }
}

impl State {
    fn sum_up_uses(&mut self) {
        let mut by_buffer = HashMap::<_, Use>::new();
        for used in self.nodes.iter().flat_map(|node| &node.uses) {
            let sum = by_buffer.entry((used.buffer.raw(), used.access));
            sum.and_modify(|sum| sum.include(used)).or_insert_with(|| used.clone());
        }
        self.uses = by_buffer.into_values().collect();
    }
}

impl Drop for CommandBuffer {
    fn drop(&mut self) {
        let executable = self.state.get_mut().executable.take();
        self.context.reaper.release(executable);
    }
}
