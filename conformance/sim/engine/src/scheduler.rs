//! Decides which command runs next.
//!
//! A stream's commands start in order, and those that have started end in any order. Work advances
//! only during a wait, a poll or a submission to a full queue, and then by little more than is
//! needed.

use std::collections::{BTreeMap, VecDeque};

use crate::{Command, Op, Signal, device_state, lose_device};

/// How many commands of an unordered stream may be under way at once.
const WINDOW: usize = 32;

pub type StreamId = u64;

#[derive(Default)]
struct Queue {
    pending: VecDeque<Command>,
    started: Vec<Command>,
}

impl Queue {
    fn len(&self) -> usize {
        self.pending.len() + self.started.len()
    }

    fn start_ready(&mut self) {
        while let Some(next) = self.pending.front_mut() {
            // Nothing overtakes a barrier or a wait.
            let is_fenced = self.started.last().is_some_and(|last| matches!(last.op, Op::Nothing));
            if is_fenced || self.started.len() >= if next.after_all { 1 } else { WINDOW } {
                return;
            }
            while next.waits.pop_if(|signal| signal.is_set()).is_some() {}
            if !next.waits.is_empty() {
                return;
            }
            self.started.extend(self.pending.pop_front());
        }
    }

    /// The signal that the next command is held up by.
    fn awaited(&self) -> Option<&Signal> {
        self.pending.front()?.waits.last().filter(|signal| !signal.is_set())
    }
}

pub struct Scheduler {
    /// The streams that have work.
    queues: BTreeMap<StreamId, Queue>,
    pub random: fastrand::Rng,
}

impl Scheduler {
    pub fn new(seed: u64) -> Self {
        Self { queues: BTreeMap::new(), random: fastrand::Rng::with_seed(seed) }
    }

    pub fn push(&mut self, stream: StreamId, command: Command) {
        self.queues.entry(stream).or_default().pending.push_back(command);
    }

    pub fn backlog(&self, stream: StreamId) -> usize {
        self.queues.get(&stream).map_or(0, Queue::len)
    }

    pub fn busy_streams(&self) -> Vec<StreamId> {
        self.queues.keys().copied().collect()
    }

    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.queues.values().flat_map(|queue| queue.started.iter().chain(&queue.pending))
    }

    /// Ends one command on the way to `goal`, or to the end of `stream`. `false` if none can end.
    pub fn advance(&mut self, mut stream: StreamId, goal: Option<&Signal>) -> bool {
        let mut goal = goal.cloned();
        for _ in 0..self.queues.len() {
            if self.step(stream, goal.as_ref()) {
                return true;
            }
            let Some(awaited) = self.queues.get(&stream).and_then(Queue::awaited) else { break };
            (stream, goal) = (awaited.producer(), Some(awaited.clone()));
        }
        self.advance_any()
    }

    /// Ends one command of any stream.
    pub fn advance_any(&mut self) -> bool {
        let mut streams = self.busy_streams();
        self.random.shuffle(&mut streams);
        streams.into_iter().any(|stream| self.step(stream, None))
    }

    fn step(&mut self, stream: StreamId, goal: Option<&Signal>) -> bool {
        let Some(queue) = self.queues.get_mut(&stream) else { return false };
        queue.start_ready();
        let can_end = |index: &usize| !queue.started[*index].op.waits_for_host();
        let ready: Vec<usize> = (0..queue.started.len()).filter(can_end).collect();
        if ready.is_empty() || device_state().is_err() {
            return false;
        }
        // To expose the most ordering bugs, end the awaited command first, or else the latest.
        let awaited = goal.and_then(|goal| {
            ready.iter().position(|&index| queue.started[index].signal.as_ref() == Some(goal))
        });
        let chosen = match self.random.u8(..4) {
            0 => self.random.usize(..ready.len()),
            _ => awaited.unwrap_or(ready.len() - 1),
        };
        let command = queue.started.remove(ready[chosen]);
        if queue.len() == 0 {
            self.queues.remove(&stream);
        }
        self.run(&command.op, command.signal.as_ref());
        true
    }

    fn run(&mut self, op: &Op, signal: Option<&Signal>) {
        let start = crate::now();
        // SAFETY: whoever submitted the command vouched for its pageable memory.
        match unsafe { op.run(&mut self.random) } {
            Ok(()) => signal.into_iter().for_each(|signal| signal.mark(start)),
            Err(fault) => lose_device(fault),
        }
    }
}
