//! What a command has to follow: its wait list and, in an out-of-order queue, barriers.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use urchin_abi::UR_RESULT_ERROR_IN_EVENT_LIST_EXEC_STATUS;
use urchin_hal::{Error, Result};

use super::completion::{Completion, Dependencies};
use super::lane::Tracking;
use super::scheduler::{Scheduler, State};

/// How a command is to be submitted.
#[derive(Default)]
pub struct Order {
    pub waits: Dependencies,
    pub tracking: Tracking,
    pub span: Span,
    /// Whether the caller waits for the command next, and so hears of its failure.
    pub is_awaited: bool,
}

impl Order {
    #[inline(always)]
    pub fn new(waits: Dependencies, tracking: Tracking) -> Self {
        Self { waits, tracking, span: Span::default(), is_awaited: false }
    }
}

/// An [`Order`], with the waits that the queue adds to it.
#[derive(Default)]
pub(super) struct Placement {
    pub waits: Waits,
    pub tracking: Tracking,
    pub span: Span,
    pub is_awaited: bool,
}

/// How a command is ordered with the rest of an out-of-order queue. An in-order queue gives every
/// command both.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub follows_all_earlier: bool,
    pub precedes_all_later: bool,
}

/// All that one command waits for.
#[derive(Default)]
pub(super) struct Waits {
    /// The caller's own, and then those that the queue's order implies.
    pub all: Dependencies,
    /// How many are the caller's. Only their failure fails the command.
    given: usize,
}

impl Waits {
    #[inline(always)]
    pub fn new(given: Dependencies) -> Self {
        Self { given: given.len(), all: given }
    }

    pub fn has_implied(&self) -> bool {
        self.all.len() > self.given
    }

    pub fn forget_implied(&mut self) {
        self.all.truncate(self.given);
    }

    #[inline]
    pub fn refuse_failed(&self) -> Result<()> {
        let mut outcomes = self.all[..self.given].iter().filter_map(|wait| wait.known_outcome());
        outcomes.try_for_each(|outcome| outcome.map_err(failed_dependency))
    }
}

#[cold]
fn failed_dependency(cause: Error) -> Error {
    let message = format!("an event that the command waits for has failed: {cause}");
    Error::driver(UR_RESULT_ERROR_IN_EVENT_LIST_EXEC_STATUS, cause.driver_code(), message)
}

/// The commands of a queue that stand for many others.
#[derive(Default)]
pub(super) struct Joins {
    /// The last command that precedes all later ones.
    barrier: Option<Arc<Completion>>,
    /// The last command that follows all earlier ones, and the first ticket after it. With this,
    /// a run of barriers does not walk the same backlog again and again.
    latest: Option<(Arc<Completion>, u64)>,
    /// How many commands have been both.
    pub full_barriers: u64,
    /// The last few commands, of any queue, that all later ones of this queue follow.
    pub followed: VecDeque<Weak<Completion>>,
}

impl Joins {
    #[inline]
    pub fn has_barrier(&self) -> bool {
        self.barrier.is_some()
    }
}

impl Scheduler {
    /// Notes what the queue's latest command means for the order of later ones. `next_ticket` is
    /// past those of the backlog's entries, its own included.
    pub(super) fn note_order(
        &self,
        joins: &mut Joins,
        Placement { waits, span, .. }: &Placement,
        completion: &Arc<Completion>,
        next_ticket: u64,
    ) {
        const REMEMBERED: usize = 8;
        joins.full_barriers += u64::from(span.precedes_all_later && span.follows_all_earlier);
        if span.precedes_all_later {
            joins.barrier = Some(Arc::clone(completion));
        }
        if span.follows_all_earlier {
            joins.latest = Some((Arc::clone(completion), next_ticket));
        }
        if self.is_in_order || span.precedes_all_later {
            for wait in waits.all[..waits.given].iter().take(REMEMBERED) {
                joins.followed.truncate(REMEMBERED - 1);
                joins.followed.push_front(Arc::downgrade(wait));
            }
        }
    }
}

impl State {
    /// Adds the waits that the order of an out-of-order queue implies. The barrier comes last.
    #[inline(always)]
    pub(super) fn add_implied_waits(&mut self, waits: &mut Waits, span: Span) {
        if span.follows_all_earlier {
            self.add_all_earlier(&mut waits.all);
        }
        if self.joins.has_barrier() {
            self.joins.barrier.take_if(|barrier| barrier.known_outcome().is_some());
            waits.all.extend(self.joins.barrier.clone());
        }
    }

    fn add_all_earlier(&mut self, waits: &mut Dependencies) {
        let (latest, first_ticket) = self.joins.latest.clone().unzip();
        waits.extend(latest);
        waits.extend(self.backlog.since(first_ticket.unwrap_or(0)).cloned());
        // An exposed lane is the one that the command goes to, so it needs no fence.
        let others = self.lanes.iter_mut().filter(|lane| !lane.is_exposed);
        waits.extend(others.filter_map(|lane| lane.fence().ok()?));
    }
}
