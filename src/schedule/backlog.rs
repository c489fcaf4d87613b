//! Commands that cannot go to a stream yet, and how they become ready.
//!
//! An entry is ready once a stream can take each of its waits. Until then it has no thread and no
//! stream: it is subscribed to the first wait that holds it up. In an in-order queue only the
//! oldest entry can be ready.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use urchin_abi::UR_RESULT_ERROR_INVALID_OPERATION;
use urchin_hal::{Result, backend, ensure};

use super::command::{Command, Needs};
use super::completion::{Completion, Gates};
use super::lane::Tracking;
use super::order::{Placement, Waits};
use super::reach::{Footprint, Reach};
use super::run::{Crew, this_thread};
use super::scheduler::{COMMAND_WEIGHT, Locked, PATIENCE, Scheduler, State};
use super::submit::Submitted;

/// Past this weight, callers wait for the backlog while it moves, which keeps memory flat.
const WEIGHT_LIMIT: usize = 16 << 20;
/// How long they wait for a backlog that is behind a gate to move.
pub(super) const GATE_PATIENCE: Duration = Duration::from_millis(50);

/// Tickets order the entries of all backlogs, so one number tells which came before a free.
static NEXT_TICKET: AtomicU64 = AtomicU64::new(1);

pub(super) fn next_ticket() -> u64 {
    NEXT_TICKET.load(Relaxed)
}

#[derive(Default)]
pub(super) struct Backlog {
    /// By ticket. An entry stays while it is being run.
    pub entries: BTreeMap<u64, Entry>,
    /// The ready entries that any thread may run, for each kind of [`Needs`].
    pub ready: [BTreeSet<u64>; 3],
    pub crew: Crew,
    /// Covers what its fills and copies reach, since it was last empty.
    pub footprint: Footprint,
    /// How many entries may reach more than ranges.
    pub unbounded: usize,
    weight: usize,
    /// Whether no entry has left since a caller gave up waiting for room.
    is_stalled: bool,
}

pub(super) struct Entry {
    /// `None` if the thread that submitted it runs it.
    pub command: Option<Arc<dyn Command>>,
    pub waits: Waits,
    /// How many of the waits are known to be ready.
    checked: usize,
    pub is_ready: bool,
    pub traits: Traits,
    pub tracking: Tracking,
    /// Whether its own call reports a failure, so that no later finish has to.
    pub is_awaited: bool,
    pub completion: Arc<Completion>,
}

/// What the backlog knows of a command.
#[derive(Clone)]
pub(super) struct Traits {
    pub needs: Needs,
    pub reach: Reach,
    /// Whether it runs the application's code.
    pub is_gate: bool,
    pub is_opaque: bool,
    pub is_short: bool,
    pub bytes: usize,
}

impl Traits {
    pub const OF_NATIVE_COMMAND: Self = Self {
        needs: Needs::ThreadAndStream,
        reach: Reach::Anything,
        is_gate: true,
        is_opaque: true,
        is_short: false,
        bytes: 0,
    };

    pub fn of_transfer_in_call(reach: Reach) -> Self {
        Self { reach, is_gate: false, is_opaque: false, ..Self::OF_NATIVE_COMMAND }
    }

    fn of(command: &dyn Command) -> Self {
        Self {
            needs: command.needs(),
            reach: command.reach(),
            is_gate: command.needs() == Needs::Thread,
            is_opaque: command.is_opaque(),
            is_short: command.is_short(),
            bytes: command.held_bytes(),
        }
    }
}

/// Whether a command with these needs can be run although it waits for `wait`.
#[inline]
pub(super) fn is_ready(
    wait: &Completion,
    needs: Needs,
    context: &Arc<dyn backend::Context>,
) -> bool {
    (needs != Needs::Thread && wait.is_in(context)) || wait.known_outcome().is_some()
}

impl Backlog {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// No entry so far has this ticket or a later one.
    pub fn ticket_after_last(&self) -> u64 {
        self.entries.last_key_value().map_or(0, |(ticket, _)| ticket + 1)
    }

    pub fn since(&self, ticket: u64) -> impl Iterator<Item = &Arc<Completion>> {
        self.entries.range(ticket..).map(|(_, entry)| &entry.completion)
    }

    fn insert(&mut self, ticket: u64, entry: Entry) {
        match &entry.traits.reach {
            Reach::Ranges(ranges) => self.footprint.add_both(ranges),
            Reach::HostMemory | Reach::Anything => self.unbounded += 1,
            Reach::Nothing => {}
        }
        self.weight += COMMAND_WEIGHT + entry.traits.bytes;
        self.entries.insert(ticket, entry);
    }

    pub fn remove(&mut self, ticket: u64) -> Option<Entry> {
        let entry = self.entries.remove(&ticket)?;
        self.unbounded -=
            usize::from(matches!(entry.traits.reach, Reach::HostMemory | Reach::Anything));
        self.weight -= COMMAND_WEIGHT + entry.traits.bytes;
        self.is_stalled = false;
        if self.entries.is_empty() {
            self.footprint.clear();
        }
        Some(entry)
    }
}

impl Scheduler {
    /// Puts a command in the backlog.
    ///
    /// # Safety
    /// As for [`Self::submit`]. Whoever runs the entry relies on that.
    pub(super) unsafe fn defer(
        self: &Arc<Self>,
        mut state: Locked<'_>,
        command: Arc<dyn Command>,
        placement: Placement,
    ) -> Submitted {
        let (tracking, traits) = (placement.tracking, Traits::of(&*command));
        let (ticket, completion) = self.enter(&mut state, Some(command), placement, traits)?;
        // What the application puts on an exposed stream next expects to find this command before
        // it, as it would with the driver's own call.
        if state.lanes[0].is_exposed && !completion.is_gated() {
            state.backlog.entries.entry(ticket).and_modify(|entry| entry.is_awaited = true);
            drop(state);
            completion.marker()?;
        } else {
            self.call_worker(&mut state);
        }
        Ok((tracking != Tracking::Untracked).then_some(completion))
    }

    /// Makes an entry, and returns its ticket and completion.
    pub(super) fn enter(
        self: &Arc<Self>,
        state: &mut State,
        command: Option<Arc<dyn Command>>,
        placement: Placement,
        traits: Traits,
    ) -> Result<(u64, Arc<Completion>)> {
        state.backlog.crew.forget_parent();
        let gates = self.gates_before(state, &placement.waits);
        let is_awaited = placement.is_awaited || command.is_none();
        if is_awaited {
            self.refuse_own_gate(state, |running| {
                gates.iter().any(|gate| Arc::ptr_eq(gate, running))
            })?;
        }
        self.list_as_busy(state);
        let ticket = NEXT_TICKET.fetch_add(1, Relaxed);
        let gates = if traits.is_gate { Gates::Itself } else { Gates::Behind(gates) };
        let completion = Completion::deferred(Arc::<Self>::downgrade(self), ticket, gates);
        self.note_order(&mut state.joins, &placement, &completion, ticket + 1);
        let Placement { waits, tracking, .. } = placement;
        let is_next = !self.is_in_order || state.backlog.is_empty();
        let entry = Entry {
            command,
            waits,
            checked: 0,
            is_ready: false,
            traits,
            tracking,
            is_awaited,
            completion: Arc::clone(&completion),
        };
        state.backlog.insert(ticket, entry);
        if is_next {
            self.advance(state, ticket);
        }
        Ok((ticket, completion))
    }

    /// The shut gates that a new entry with these waits is behind.
    fn gates_before(&self, state: &State, waits: &Waits) -> Arc<[Arc<Completion>]> {
        let previous = state.backlog.entries.values().next_back().filter(|_| self.is_in_order);
        let earlier = || waits.all.iter().chain(previous.map(|entry| &entry.completion));
        let mut gated = earlier().filter(|wait| wait.gates(state.context()).next().is_some());
        // A chain shares one list, however long that is.
        if let (Some(only), None) = (gated.next(), gated.next())
            && let Some(list) = only.gate_list()
        {
            return Arc::clone(list);
        }
        let mut gates: Vec<_> = earlier().flat_map(|wait| wait.gates(state.context())).collect();
        gates.sort_unstable_by_key(|gate| Arc::as_ptr(gate));
        gates.dedup_by_key(|gate| Arc::as_ptr(gate));
        gates.into_iter().cloned().collect()
    }

    /// Refuses a wait that could only end after this thread's own host task or native command.
    /// In an out-of-order queue, `holds_up` tells whether a command of this thread's is in the way.
    pub(super) fn refuse_own_gate(
        &self,
        state: &State,
        holds_up: impl Fn(&Arc<Completion>) -> bool,
    ) -> Result<()> {
        let (backlog, thread) = (&state.backlog, this_thread());
        let own = backlog.crew.running.iter().filter(|running| running.thread == thread);
        let mut own = own.filter_map(|running| backlog.entries.get(&running.ticket));
        ensure!(
            !own.any(|entry| self.is_in_order || holds_up(&entry.completion)),
            UR_RESULT_ERROR_INVALID_OPERATION,
            "a host task or native command cannot wait for its own queue"
        );
        Ok(())
    }

    /// Makes an entry ready, or subscribes it to the first wait that holds it up.
    pub(super) fn advance(self: &Arc<Self>, state: &mut State, ticket: u64) {
        let State { backlog, lanes, .. } = state;
        let Some(entry) = backlog.entries.get_mut(&ticket) else { return };
        while let Some(wait) = entry.waits.all.get(entry.checked) {
            let was_issued = wait.is_issued();
            if is_ready(wait, entry.traits.needs, &lanes[0].lane.source.context) {
                entry.checked += 1;
                continue;
            }
            let scheduler = Arc::clone(self);
            let resume = Box::new(move || {
                let mut state = scheduler.state.lock();
                scheduler.advance(&mut state, ticket);
                scheduler.call_worker(&mut state);
            });
            if was_issued {
                return wait.on_end(resume);
            }
            if wait.on_issue(resume).is_none() {
                return;
            }
        }
        entry.is_ready = true;
        if entry.command.is_some() {
            backlog.ready[entry.traits.needs as usize].insert(ticket);
        }
        self.progressed.notify_all();
    }

    pub(super) fn wait_for_room(&self, state: &mut Locked<'_>) {
        if state.backlog.weight < WEIGHT_LIMIT {
            return;
        }
        while let backlog = &state.backlog
            && backlog.weight > WEIGHT_LIMIT / 2
            && !backlog.is_stalled
            && let Some(newest) =
                backlog.entries.values().next_back().filter(|_| backlog.entries.len() > 1)
        {
            let patience = if newest.completion.is_gated() { GATE_PATIENCE } else { PATIENCE };
            if self.progressed.wait_for(state, patience).timed_out() {
                state.backlog.is_stalled = true;
            }
        }
    }
}
