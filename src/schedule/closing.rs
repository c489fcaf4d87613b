//! Queues that were released with work in flight, which may be waiting for the caller.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::completion::Dependencies;
use super::scheduler::Scheduler;

/// Past this many, a release waits, which keeps the number of the driver's queues flat.
const LIMIT: usize = 64;

/// Those of one context, each with the ends of its work.
#[derive(Default)]
pub struct Closing(Mutex<Vec<(Arc<Scheduler>, Dependencies)>>);

impl Closing {
    /// Closes a scheduler whose backlog is empty. That is put off if its driver allows it and
    /// `will_be_awaited`, which is asked under the lock that [`Self::close_all`] takes.
    pub fn close(&self, scheduler: Arc<Scheduler>, will_be_awaited: impl FnOnce() -> bool) {
        self.close_finished();
        if let Some(ends) = scheduler.ends_for_closing() {
            let mut closing = self.0.lock();
            if closing.len() < LIMIT && will_be_awaited() {
                return closing.push((scheduler, ends));
            }
        }
        scheduler.close();
    }

    /// Waits for them all. Their commands may hold the context, which would then never end.
    pub fn close_all(&self) {
        let all = std::mem::take(&mut *self.0.lock());
        all.iter().for_each(|(scheduler, _)| scheduler.close());
    }

    /// Closes those that end before the deadline, and forgets the others. Tells if there were none.
    pub fn close_by(&self, deadline: Instant) -> bool {
        self.close_finished();
        while !self.0.lock().is_empty() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_micros(200));
            self.close_finished();
        }
        let held_up = std::mem::take(&mut *self.0.lock());
        let are_all_closed = held_up.is_empty();
        std::mem::forget(held_up);
        are_all_closed
    }

    /// Closing can release another queue, so it happens outside the lock.
    fn close_finished(&self) {
        let has_ended = |(_, ends): &mut (_, Dependencies)| ends.iter().all(|end| end.is_over());
        let finished: Vec<_> = self.0.lock().extract_if(.., has_ended).collect();
        finished.iter().for_each(|(scheduler, _)| scheduler.close());
    }
}
