//! Running the ready entries of a backlog: on a worker, on a thread that waits for them, or on the
//! thread that submitted them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use parking_lot::MutexGuard;
use smallvec::SmallVec;
use urchin_abi::UR_RESULT_ERROR_UNKNOWN;
use urchin_hal::{Error, Result, clock, per_process};
use urchin_transfer::executor::Progress;

use super::backlog::Traits;
use super::command::{Needs, Target};
use super::completion::{self, Completion, Dependencies, Issued};
use super::lane::{Marks, Tracking};
use super::lanes::SHARED_LANES;
use super::order::{Placement, Waits};
use super::scheduler::{CHECKPOINT, Locked, Scheduler, State};
use super::submit::Submitted;
use super::workers;

type Issue<'a> = &'a dyn Fn(Target<'_>) -> Result<Progress>;

/// The threads that are at work on one backlog.
#[derive(Default)]
pub(super) struct Crew {
    pub running: SmallVec<[Running; 2]>,
    /// Workers that will look at the ready entries without being called again.
    looking: usize,
    /// Whether a worker will look at them soon.
    is_visit_due: bool,
    /// Threads whose entry has left the backlog, and that still hold objects of the driver's.
    pub tidying: usize,
    generation: u32,
}

pub(super) struct Running {
    pub thread: libc::pthread_t,
    pub ticket: u64,
    /// A host task has none.
    pub lane: Option<usize>,
}

impl Crew {
    /// A child of `fork` has none of its parent's workers.
    pub fn forget_parent(&mut self) {
        if self.generation != per_process::generation() {
            *self = Self { generation: per_process::generation(), ..Self::default() };
        }
    }
}

pub(super) fn this_thread() -> libc::pthread_t {
    // SAFETY: it has no preconditions. Unlike `std`'s thread identity, it works during exit.
    unsafe { libc::pthread_self() }
}

impl State {
    /// The lane for a ready entry, if it can be run now. A host task takes none.
    fn lane_to_run(&mut self, ticket: u64) -> Option<Option<usize>> {
        let entry = self.backlog.entries.get(&ticket)?;
        let is_transfer = entry.traits.needs == Needs::ThreadAndStream && !entry.traits.is_gate;
        if entry.traits.needs == Needs::Thread {
            Some(None)
        } else if is_transfer && self.running_transfers() >= SHARED_LANES {
            None
        } else {
            self.lanes.choose(&entry.waits.all).map(Some)
        }
    }

    fn running_transfers(&self) -> usize {
        if self.lanes.claimed() < SHARED_LANES {
            return 0;
        }
        let running = self.backlog.crew.running.iter();
        let entries = running.filter_map(|running| self.backlog.entries.get(&running.ticket));
        entries.filter(|entry| !entry.traits.is_gate).count()
    }

    /// Takes a ready entry of one of these kinds that can be run now, with its lane.
    fn take_ready(
        &mut self,
        kinds: &[Needs],
        tickets: std::ops::RangeInclusive<u64>,
    ) -> Option<(u64, Option<usize>)> {
        kinds.iter().find_map(|&needs| {
            let ticket = *self.backlog.ready[needs as usize].range(tickets.clone()).next()?;
            let lane = self.lane_to_run(ticket)?;
            self.backlog.ready[needs as usize].remove(&ticket);
            Some((ticket, lane))
        })
    }
}

impl Scheduler {
    /// Makes sure that a worker will look at the ready entries.
    pub(super) fn call_worker(self: &Arc<Self>, state: &mut State) {
        let backlog = &mut state.backlog;
        let mut ready = backlog.ready.iter().flatten().map(|ticket| &backlog.entries[ticket]);
        let Some(first) = ready.next().filter(|_| backlog.crew.looking == 0) else { return };
        // The caller is likely to wait for it next, and then runs it sooner than a worker could wake.
        let can_wait = (first.traits.is_short || first.is_awaited) && ready.next().is_none();
        let can_wait = can_wait && !first.traits.is_gate;
        let (crew, scheduler) = (&mut backlog.crew, Arc::clone(self));
        let called = match can_wait {
            true if crew.is_visit_due => return,
            true => {
                workers::spawn_soon(move || scheduler.work(true)).map(|()| crew.is_visit_due = true)
            }
            false => workers::spawn(move || scheduler.work(false)).map(|()| crew.looking += 1),
        };
        // Every wait for the queue tries again.
        called.unwrap_or_else(|error| log::error!("a queue's commands are held up: {error}"));
    }

    fn work(self: &Arc<Self>, is_visit: bool) {
        const ALL: [Needs; 3] = [Needs::Stream, Needs::ThreadAndStream, Needs::Thread];
        let mut state = self.state.lock();
        if is_visit {
            let crew = &mut state.backlog.crew;
            (crew.is_visit_due, crew.looking) = (false, crew.looking + 1);
        }
        while let Some((ticket, lane)) = state.take_ready(&ALL, 0..=u64::MAX) {
            self.run_entry(&mut state, ticket, lane, true);
        }
        // Closing the queue has reset the count.
        state.backlog.crew.looking = state.backlog.crew.looking.saturating_sub(1);
    }

    /// Waits until `is_done`, and meanwhile runs the ready entries among `tickets` but host tasks.
    pub(super) fn help_until(
        self: &Arc<Self>,
        state: &mut Locked<'_>,
        tickets: std::ops::RangeInclusive<u64>,
        mut is_done: impl FnMut(&mut State) -> bool,
    ) {
        while !is_done(state) {
            match state.take_ready(&[Needs::Stream, Needs::ThreadAndStream], tickets.clone()) {
                Some((ticket, lane)) => self.run_entry(state, ticket, lane, false),
                None => {
                    self.call_worker(state);
                    self.progressed.wait(state);
                }
            }
        }
    }

    /// The entries that a thread may run while it waits for this one. In an out-of-order queue the
    /// others might take longer than the one that it waits for.
    fn on_the_way_to(&self, ticket: u64) -> std::ops::RangeInclusive<u64> {
        (if self.is_in_order { 0 } else { ticket })..=ticket
    }

    /// Runs a command that borrows from its caller. With no `lane`, it waits for its turn first.
    #[inline(never)]
    pub(super) fn run_in_call(
        self: &Arc<Self>,
        mut state: Locked<'_>,
        mut lane: Option<usize>,
        placement: Placement,
        traits: Traits,
        issue: Issue<'_>,
    ) -> Submitted {
        let is_tracked = placement.tracking != Tracking::Untracked;
        let (ticket, completion) = self.enter(&mut state, None, placement, traits)?;
        let completion = is_tracked.then_some(completion);
        self.help_until(&mut state, self.on_the_way_to(ticket), |state| {
            if lane.is_none() && state.backlog.entries[&ticket].is_ready {
                lane = state.lane_to_run(ticket).flatten();
            }
            lane.is_some()
        });
        self.run(&mut state, ticket, lane, false, issue).map(|()| completion)
    }

    fn run_entry(
        self: &Arc<Self>,
        state: &mut Locked<'_>,
        ticket: u64,
        lane: Option<usize>,
        is_worker: bool,
    ) {
        let Some(command) = &state.backlog.entries[&ticket].command else { return };
        // Weak, so that the entry's own reference is the last and goes while the thread tidies up.
        let command = Arc::downgrade(command);
        let issue = |target: Target<'_>| {
            // SAFETY: whoever deferred the command promised that its memory lasts.
            command
                .upgrade()
                .map_or(Ok(Progress::Issued), |command| unsafe { command.issue(target) })
        };
        if let Err(error) = self.run(state, ticket, lane, is_worker, &issue) {
            log::error!("a queued command failed: {error}");
        }
    }

    /// Issues a ready entry outside the lock, and takes it out of the backlog.
    fn run(
        self: &Arc<Self>,
        state: &mut Locked<'_>,
        ticket: u64,
        lane: Option<usize>,
        is_worker: bool,
        issue: Issue<'_>,
    ) -> Result<()> {
        let may_block = state.backlog.entries[&ticket].traits.needs != Needs::Stream;
        let leaves = usize::from(is_worker && may_block);
        let crew = &mut state.backlog.crew;
        crew.running.push(Running { thread: this_thread(), ticket, lane });
        crew.looking -= leaves;
        self.call_worker(state);

        let waits =
            state.backlog.entries.get_mut(&ticket).map(|entry| std::mem::take(&mut entry.waits));
        let waits = waits.unwrap_or_default();
        let guarded = |target: Target<'_>| {
            catch_unwind(AssertUnwindSafe(|| issue(target))).unwrap_or_else(|_| {
                Err(Error::new(
                    UR_RESULT_ERROR_UNKNOWN,
                    "a fault inside Urchin failed this command",
                ))
            })
        };
        let (issued, awaited) = match lane {
            Some(index) => self.issue_on_lane(state, ticket, index, &waits, &guarded),
            None => (Some(self.run_host_task(state, &waits, &guarded)), Dependencies::new()),
        };
        let result =
            issued.as_ref().map_or(Ok(()), |it| it.marks.as_ref().map(drop).map_err(Clone::clone));
        state.backlog.crew.looking += leaves;
        self.conclude(state, ticket, lane, issued, (waits, awaited));
        result
    }

    fn run_host_task(&self, state: &mut Locked<'_>, waits: &Waits, issue: Issue<'_>) -> Issued {
        let first = &state.lanes[0];
        let (lane, number, is_exposed) = (Arc::clone(&first.lane), first.issued, first.is_exposed);
        let follows_stream = self.is_in_order && !first.is_known_idle();
        MutexGuard::unlocked(state, move || {
            let run = || {
                // First, since whoever waits for the task takes it to follow the stream's work.
                follows_stream.then(|| lane.finish(number)).transpose()?;
                waits.refuse_failed()?;
                let start = clock::now();
                issue(lane.target(is_exposed)).map(|_| (start, clock::now()))
            };
            Issued::on_host(run())
        })
    }

    /// Returns what came of it, unless nobody can ask, and the waits that the stream was given.
    fn issue_on_lane(
        &self,
        state: &mut Locked<'_>,
        ticket: u64,
        index: usize,
        waits: &Waits,
        issue: Issue<'_>,
    ) -> (Option<Issued>, Dependencies) {
        let State { backlog, lanes, .. } = &mut **state;
        let (entry, own) = (&backlog.entries[&ticket], &mut lanes[index]);
        let (traits, tracking) = (entry.traits.clone(), entry.tracking);
        let is_relied_on = entry.command.is_some() || waits.has_implied();
        let (lane, is_exposed) = (Arc::clone(&own.lane), own.is_exposed);
        let awaited = own.lacking(&waits.all);
        let start = lane.begin(awaited.iter().map(|wait| wait.marker()), tracking);
        // The queue has no other stream, so a native command that blocks must not keep this one.
        let shares_lane = traits.is_gate && is_exposed && !self.is_in_order;
        own.claimant = (!shares_lane).then(|| Arc::clone(&entry.completion));

        let begun = MutexGuard::unlocked(state, || {
            let begun = start.and_then(|start| {
                waits.refuse_failed()?;
                Ok((start, issue(lane.target(is_exposed))?))
            });
            // Later commands, and the next owner of a freed block, take a command that has failed
            // to have ended. So what it follows has to have ended too.
            begun.map_err(|error| {
                if is_relied_on {
                    awaited.iter().for_each(|wait| drop(wait.wait()));
                    return lane.stream.settled(error);
                }
                error
            })
        });
        if shares_lane {
            self.progressed.wait_while(state, |state| state.lanes[index].claimant.is_some());
        }
        state.lanes[index].claimant = None;

        // A free, a barrier or another command may have taken the completion meanwhile.
        let is_wanted = tracking != Tracking::Untracked
            || Arc::strong_count(&state.backlog.entries[&ticket].completion) > 1;
        let is_done = matches!(begun, Ok((_, Progress::Done))) && tracking != Tracking::Timed;
        let marks = match begun {
            Ok(_) if !is_wanted => None,
            Ok((start, progress)) => {
                Some(lane.end(progress, tracking).map(|end| Marks { start, end }))
            }
            Err(error) => Some(Err(error)),
        };
        let own = &mut state.lanes[index];
        own.count(&traits.reach, traits.is_opaque || !awaited.is_empty(), is_done);
        (marks.map(|marks| Issued { marks, origin: own.origin() }), awaited)
    }

    /// Takes an entry that has been run out of the backlog, and moves on what waited for it.
    fn conclude(
        self: &Arc<Self>,
        state: &mut Locked<'_>,
        ticket: u64,
        lane: Option<usize>,
        issued: Option<Issued>,
        (waits, awaited): (Waits, Dependencies),
    ) {
        let Some(entry) = state.backlog.remove(ticket) else { return };
        let crew = &mut state.backlog.crew;
        crew.running.retain(|running| running.ticket != ticket);
        crew.tidying += 1;
        let failure = issued.as_ref().and_then(|issued| issued.marks.as_ref().err()).cloned();
        let end = (issued.is_some() && failure.is_none()).then(|| Arc::clone(&entry.completion));
        if state.failure.is_none() && !entry.is_awaited {
            state.failure = failure;
        }
        let subscribers = issued.map(|issued| entry.completion.resolve(issued));
        if let Some((index, end)) = lane.zip(end.as_ref()) {
            state.lanes[index].note_waits(&awaited);
            state.lanes[index].note_latest(end);
        }
        if let Some((&next, _)) =
            state.backlog.entries.first_key_value().filter(|_| self.is_in_order)
        {
            self.advance(state, next);
        }
        self.progressed.notify_all();

        let stream = lane.map(|index| Arc::clone(&state.lanes[index].lane));
        let is_followed =
            self.is_in_order && !state.backlog.ready[Needs::Stream as usize].is_empty();
        if let Some(index) = lane {
            let memory = entry.command.clone().filter(|command| command.holds_memory());
            let is_checkpoint = state.lanes[index].issued.is_multiple_of(CHECKPOINT);
            if memory.is_some() || !awaited.is_empty() || is_checkpoint {
                let bytes = memory.as_ref().map_or(0, |_| entry.traits.bytes);
                let kept = (memory.map(|command| command as _), awaited);
                self.hold(state, index, end.clone(), (kept, bytes));
            }
        }
        MutexGuard::unlocked(state, move || {
            // The application may have flushed before the command reached its stream. Were this
            // flush to fail, the next wait would say why.
            let _ = stream.as_ref().filter(|_| !is_followed).map(|lane| lane.stream.flush());
            subscribers.into_iter().flatten().for_each(|job| job());
            drop((entry, waits, end, stream));
        });
        state.backlog.crew.tidying -= 1;
        self.progressed.notify_all();
        self.call_worker(state);
        let is_drained = state.backlog.is_empty() && state.backlog.crew.tidying == 0;
        if let Some(close) = state.on_drained.take_if(|_| is_drained) {
            MutexGuard::unlocked(state, close);
        }
    }
}

impl completion::Backlog for Scheduler {
    fn issue_up_to(self: Arc<Self>, ticket: u64) -> Result<()> {
        let mut state = self.state.lock();
        let Some(entry) = state.backlog.entries.get(&ticket) else { return Ok(()) };
        let holds_up = |running: &Arc<Completion>| {
            entry.completion.gates(state.context()).any(|gate| Arc::ptr_eq(gate, running))
        };
        self.refuse_own_gate(&state, holds_up)?;
        let is_issued = |state: &mut State| !state.backlog.entries.contains_key(&ticket);
        self.help_until(&mut state, self.on_the_way_to(ticket), is_issued);
        Ok(())
    }
}
