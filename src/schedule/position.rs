//! A place in a queue's order, for memory that is freed there.

use std::sync::{Arc, Weak};

use super::completion::Completion;
use super::lane::Lane;
use super::scheduler::Scheduler;

pub struct Position {
    scheduler: Weak<Scheduler>,
    /// How many barriers over all earlier commands the queue had had by then.
    full_barriers: u64,
    /// The lane and the number of the last command, for a position that no marker was recorded at.
    unmarked: Option<(Weak<Lane>, u64)>,
    /// A command at the position or after it.
    end: Option<Arc<Completion>>,
}

impl Scheduler {
    /// The end of an in-order queue, where that can be told without a call to the driver.
    #[inline]
    pub fn position(self: &Arc<Self>) -> Option<Position> {
        let state = self.state.lock();
        let first = &state.lanes[0];
        (self.is_in_order && state.backlog.is_empty() && !first.is_exposed).then(|| Position {
            scheduler: Arc::downgrade(self),
            full_barriers: 0,
            unmarked: Some((Arc::downgrade(&first.lane), first.issued)),
            end: None,
        })
    }

    /// The end of a command of this queue.
    pub fn position_after(self: &Arc<Self>, end: Arc<Completion>) -> Position {
        let full_barriers = self.state.lock().joins.full_barriers;
        Position { scheduler: Arc::downgrade(self), full_barriers, unmarked: None, end: Some(end) }
    }

    /// Whether the queue's next command, with this wait list, is sure to start after `position`.
    #[inline]
    pub fn follows(self: &Arc<Self>, position: &Position, waits: &[Arc<Completion>]) -> bool {
        let is_own = position.scheduler.as_ptr() == Arc::as_ptr(self);
        if (is_own && self.is_in_order) || waits.iter().any(|wait| position.precedes(wait)) {
            return true;
        }
        let state = self.state.lock();
        let (full_barriers, followed) = (state.joins.full_barriers, state.joins.followed.clone());
        drop(state);
        (is_own && full_barriers > position.full_barriers)
            || followed.iter().filter_map(Weak::upgrade).any(|wait| position.precedes(&wait))
    }
}

impl Position {
    /// `None` if no command was needed to take the position.
    pub fn into_end(self) -> Option<Arc<Completion>> {
        self.end
    }

    fn precedes(&self, command: &Arc<Completion>) -> bool {
        let place = |(lane, number): (&Lane, u64)| (std::ptr::from_ref(lane), number);
        let own = match &self.unmarked {
            Some((lane, number)) => Some((lane.as_ptr(), *number)),
            None => self.end.as_ref().and_then(|end| end.place()).map(place),
        };
        let is_later =
            own.zip(command.place().map(place)).is_some_and(|(a, b)| a.0 == b.0 && a.1 <= b.1);
        // No stream waits for a command that has failed.
        let has_failed = matches!(command.known_outcome(), Some(Err(_)));
        (is_later || self.end.as_ref().is_some_and(|end| Arc::ptr_eq(end, command))) && !has_failed
    }

    /// Whether the work before it has ended. The first call may record a marker to find out.
    pub fn has_ended(&mut self) -> bool {
        if let Some((lane, number)) = &self.unmarked {
            if lane.upgrade().is_none_or(|lane| lane.has_passed(*number)) {
                return true;
            }
            if let (None, Some(scheduler)) = (&self.end, self.scheduler.upgrade()) {
                let mut state = scheduler.state.lock();
                self.end = state.lanes.iter_mut().next().and_then(|lane| lane.fence().ok()?);
            }
        }
        self.end.as_ref().is_some_and(|end| end.is_over())
    }
}
