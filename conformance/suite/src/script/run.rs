//! Runs a script on the adapter and compares every byte with the model.

use std::ptr;

use urchin_client::abi::*;
use urchin_client::{Command, Event, Gate, Graph, GraphOptions, Queue, WaitList};

use super::hazards::Hazards;
use super::lifetimes::Memories;
use super::memory::{Held, command};
use super::model::Model;
use super::{Doer, Link, Op, Order, Place, Recording, Script, Step, repeated};
use crate::Outcome;
use crate::rig::{Rig, open};

pub(crate) fn run(rig: &Rig, script: &Script) -> Outcome {
    let mut model = Model::before(script);
    let queues = script.queues.iter().map(|order| match order {
        Order::InOrder => rig.new_queue(0),
        Order::OutOfOrder => rig.new_queue(UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE),
    });
    let mut run = Run {
        rig,
        script,
        events: Vec::new(),
        graphs: Vec::new(),
        queues: queues.collect::<Outcome<_>>()?,
        memories: Memories::new(rig, script, &model)?,
    };
    // A blocking write only has to be done with its source.
    rig.queue.finish()?;
    let gate = script.gated.then(|| run.hold_up()).transpose()?;
    run.submit_all(&model)?;
    if let Some(gate) = gate {
        let held = run.check_held(&model);
        open(&gate)?;
        held.map_err(|stop| stop.during("while the queues were held up"))?;
    }
    model.advance(script);
    run.queues.iter().try_for_each(Queue::finish)?;
    for event in run.events.iter().flatten() {
        require!(
            event.status()? == UR_EVENT_STATUS_COMPLETE,
            "an event outlasts its queue's finish"
        );
    }
    run.compare(&model, |_| true)
}

struct Run<'a> {
    rig: &'a Rig,
    script: &'a Script,
    /// One for each step so far.
    events: Vec<Option<Event>>,
    graphs: Vec<Graph>,
    queues: Vec<Queue>,
    memories: Memories,
}

impl Run<'_> {
    fn hold_up(&self) -> Outcome<Gate> {
        let gate = self.rig.gate(&self.queues[0])?;
        for (index, queue) in self.queues.iter().enumerate() {
            if index > 0 || self.script.queues[0] == Order::OutOfOrder {
                queue.barrier(&[gate.event()])?;
            }
        }
        Ok(gate)
    }

    fn check_held(&self, before: &Model) -> Outcome {
        self.queues.iter().try_for_each(Queue::flush)?;
        // An adapter may keep the read of a buffer behind the commands that wait to use it.
        self.compare(before, |memory| matches!(memory, Held::Pointer(_)))?;
        for event in self.events.iter().flatten() {
            require!(event.status()? != UR_EVENT_STATUS_COMPLETE, "a command's event is complete");
        }
        Ok(())
    }

    fn compare(&self, model: &Model, is_wanted: fn(&Held) -> bool) -> Outcome {
        self.memories.live().filter(|(_, memory)| is_wanted(memory)).try_for_each(
            |(index, memory)| {
                model.compare(self.script, index, &memory.contents(self.rig, model.0[index].len())?)
            },
        )
    }

    fn submit_all(&mut self, before: &Model) -> Outcome {
        let Script { steps, queues, .. } = self.script;
        let is_simple = queues == &[Order::InOrder] && !self.script.frees;
        let mut hazards = Hazards::new(self.script);
        for (index, step) in steps.iter().enumerate() {
            self.memories.allocate_for(self.rig, self.script, index, before, &self.events)?;
            let mut earlier =
                if is_simple { Vec::new() } else { hazards.add(index, &step.commands) };
            let is_in_order = queues[step.queue] == Order::InOrder;
            earlier.retain(|&other| !(is_in_order && steps[other].queue == step.queue));
            let waits = self.link(step, &earlier)?;
            let waits: Vec<_> = waits.iter().collect();
            let event = match (step.graph, step.by) {
                (Some(recording), _) => self.replay(step, recording, &waits)?,
                (None, Doer::HostTask | Doer::NativeCommand) => Some(self.own_work(step, &waits)?),
                (None, Doer::Adapter) => {
                    self.enqueue(step, &waits, !is_simple || self.script.gated)?
                }
            };
            self.events.push(event);
            self.memories.free_after(index);
        }
        Ok(())
    }

    /// Puts `step` after the `earlier` ones, and gives what its wait list still has to hold.
    fn link(&self, step: &Step, earlier: &[usize]) -> Outcome<Vec<Event>> {
        let events: Vec<_> =
            earlier.iter().filter_map(|&step| self.events[step].as_ref()).collect();
        let queue = &self.queues[step.queue];
        Ok(match step.link {
            _ if events.is_empty() => Vec::new(),
            Link::Marker => vec![queue.marker(&events)?],
            Link::Barrier => queue.barrier(&events).map(|_| Vec::new())?,
            Link::Host if !self.script.gated => {
                events.into_iter().try_for_each(Event::wait).map(|()| Vec::new())?
            }
            Link::WaitList | Link::Host => events.into_iter().cloned().collect(),
        })
    }

    /// Passes the pattern in a block of exactly its size, and overwrites the block right after the
    /// call.
    fn with_command<T>(&self, op: &Op, call: impl FnOnce(&Command<'_>) -> T) -> T {
        let mut pattern = op.from.pattern().into_boxed_slice();
        let result = call(&command(op, &pattern, &self.memories));
        std::hint::black_box(&mut pattern).fill(0);
        result
    }

    fn enqueue(&self, step: &Step, waits: &[&Event], wants_event: bool) -> Outcome<Option<Event>> {
        let (queue, list) = (&self.queues[step.queue], WaitList::new(waits));
        // SAFETY: the script stays in its memory, which outlives the work.
        Ok(self.with_command(&step.commands[0], |command| unsafe {
            if wants_event {
                return queue.command(command, waits).map(Some);
            }
            let no_event = ptr::null_mut();
            queue.command_raw(command, false, list.count(), list.events(), no_event).map(|()| None)
        })?)
    }

    /// A step that the application carries out itself, in the queue's order.
    fn own_work(&self, step: &Step, waits: &[&Event]) -> Outcome<Event> {
        let (queue, op) = (&self.queues[step.queue], &step.commands[0]);
        let address = |place: Place| match self.memories.get(place.memory) {
            Held::Pointer(memory) => memory.at(place.offset) as usize,
            Held::Buffer { .. } => unreachable!("a valid step of this kind names no buffer"),
        };
        let (dst, src, size) = (address(op.dst), op.src().map(address), op.size[0]);
        if let (Doer::NativeCommand, Some(src)) = (step.by, src) {
            return self.rig.native_copy(queue, (dst as _, src as _, size), waits);
        }
        let bytes = if src.is_none() { repeated(&op.from.pattern(), size) } else { Vec::new() };
        // SAFETY: both ranges are in host memory that is not reused until the task has ended.
        let task = move || unsafe {
            (dst as *mut u8).copy_from(src.map_or(bytes.as_ptr(), |src| src as _), size)
        };
        Ok(queue.host_task(waits, task)?)
    }

    fn replay(
        &mut self,
        step: &Step,
        recording: Recording,
        waits: &[&Event],
    ) -> Outcome<Option<Event>> {
        let in_order = recording.order == Order::InOrder;
        let graph = self.rig.graph(GraphOptions { in_order, updatable: false })?;
        let (mut hazards, mut points) = (Hazards::new(self.script), Vec::new());
        for (index, op) in step.commands.iter().enumerate() {
            let earlier =
                if in_order { Vec::new() } else { hazards.add(index, std::slice::from_ref(op)) };
            let after: Vec<_> = earlier.into_iter().map(|other| points[other]).collect();
            // SAFETY: as in `enqueue`.
            points.push(self.with_command(op, |command| unsafe { graph.record(command, &after) })?);
        }
        graph.finalize()?;
        let queue = &self.queues[step.queue];
        let mut last = queue.replay(&graph, waits)?;
        for _ in 1..recording.replays {
            last = queue.replay(&graph, &[&last])?;
        }
        self.graphs.push(graph);
        Ok(Some(last))
    }
}

impl Drop for Run<'_> {
    /// After an error, work may still be using the memory.
    fn drop(&mut self) {
        self.queues.iter().for_each(|queue| drop(queue.finish()));
    }
}
