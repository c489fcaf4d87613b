//! The state of one queue, and the limit on what its lanes have in flight.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use smallvec::SmallVec;
use urchin_hal::Error;
use urchin_hal::backend::{self, Stream};

use super::backlog::Backlog;
use super::completion::Completion;
use super::lane::{Lane, StreamSource};
use super::lanes::{Held, Kept, Lanes};
use super::order::Joins;
use super::reach::Memory;
use super::reaper::Reaper;
use super::workers::Job;

/// About what a command in flight or in the backlog takes, in Urchin and in the driver.
pub(super) const COMMAND_WEIGHT: usize = 4 << 10;
/// A lane is marked after this many commands, to learn how far behind the device is.
pub(super) const CHECKPOINT: u64 = 256;
/// Past this weight in a lane, callers wait while the device moves. Some drivers queue without bound.
const LANE_LIMIT: usize = 4 << 20;
/// Work that has not moved for this long may be waiting for the caller.
pub(super) const PATIENCE: Duration = Duration::from_millis(250);
/// The pause between two polls of a marker.
pub(super) const POLL_PAUSE: Duration = Duration::from_micros(50);

pub struct Scheduler {
    pub(super) state: Mutex<State>,
    /// Signalled when a command of the backlog becomes ready or leaves it.
    pub(super) progressed: Condvar,
    pub(super) is_in_order: bool,
    pub identity: Identity,
    pub(super) reaper: Arc<Reaper>,
}

/// The device of a queue. The numbers are addresses, and are only compared.
pub struct Identity {
    /// The device, its parent, and so on up to a root device.
    pub lineage: SmallVec<[usize; 2]>,
    /// The same for all devices that share one memory.
    pub hardware: usize,
}

/// Closing a scheduler empties this, so a worker that still has it holds nothing of the driver's.
#[derive(Default)]
pub(super) struct State {
    pub backlog: Backlog,
    pub joins: Joins,
    /// The first failure of a command whose call had already returned.
    pub failure: Option<Error>,
    /// The process generation in which it joined the list of busy schedulers, or 0.
    pub listed_in: u32,
    /// Closes a released queue once its backlog is empty.
    pub on_drained: Option<Job>,
    pub lanes: Lanes,
}

pub(super) type Locked<'a> = MutexGuard<'a, State>;

impl State {
    pub(super) fn context(&self) -> &Arc<dyn backend::Context> {
        &self.lanes[0].lane.source.context
    }
}

impl Scheduler {
    pub fn new(
        stream: Box<dyn Stream>,
        source: StreamSource,
        is_in_order: bool,
        identity: Identity,
        reaper: Arc<Reaper>,
    ) -> Arc<Self> {
        let lanes = Lanes::new(Lane::new(stream, Arc::new(source)), !is_in_order);
        let (state, progressed) = (Mutex::new(State { lanes, ..State::default() }), Condvar::new());
        Arc::new(Self { state, progressed, is_in_order, identity, reaper })
    }

    /// Keeps what a lane's last command needs until `end`, or else until a new fence. Then waits
    /// while the lane has too much in flight.
    #[inline(never)]
    pub(super) fn hold(
        &self,
        state: &mut Locked<'_>,
        index: usize,
        end: Option<Arc<Completion>>,
        (mut kept, bytes): (Kept, usize),
    ) {
        let lane = &mut state.lanes[index];
        let is_checkpoint = lane.issued.is_multiple_of(CHECKPOINT);
        let weight = bytes + if is_checkpoint { CHECKPOINT as usize * COMMAND_WEIGHT } else { 0 };
        let end = end.filter(|_| lane.refuse_capture().is_ok());
        match end.map_or_else(|| lane.fence(), |end| Ok(Some(end))) {
            Ok(Some(until)) => {
                // Nothing else would let go of so much memory until the next call on the queue.
                if let Some(memory) = kept.0.take_if(|_| bytes >= LANE_LIMIT) {
                    self.reaper.keep_until(Arc::clone(&until), Box::new(memory), Memory::default());
                }
                lane.weight += weight;
                lane.held.push_back(Held { until, weight, kept });
            }
            Ok(None) => MutexGuard::unlocked(state, || drop(kept)),
            Err(_) => return lane.captured.push(kept),
        }
        Self::retire(state, index);
        Self::throttle(state, index);
    }

    /// Lets go of what a lane's finished commands held. That may call the driver, so it happens
    /// outside the lock.
    fn retire(state: &mut Locked<'_>, index: usize) {
        while index < state.lanes.len()
            && let lane = &mut state.lanes[index]
            && let Some(held) = lane.held.pop_front_if(|held| held.until.is_over())
        {
            (lane.weight, lane.is_stalled) = (lane.weight - held.weight, false);
            MutexGuard::unlocked(state, || drop(held));
        }
    }

    /// Waits for the issued commands that hold memory of their own, and lets go of it.
    pub(super) fn retire_scratch(&self) {
        let state = self.state.lock();
        let last_holders = state
            .lanes
            .iter()
            .filter_map(|lane| lane.held.iter().rfind(|held| held.kept.0.is_some()));
        let ends: Vec<_> = last_holders.map(|held| Arc::clone(&held.until)).collect();
        drop(state);
        // A failure is reported on the queue.
        ends.into_iter().for_each(|end| drop(end.wait()));
        Self::retire_all(&mut self.state.lock());
    }

    pub(super) fn retire_all(state: &mut Locked<'_>) {
        (0..state.lanes.len()).for_each(|index| Self::retire(state, index));
    }

    fn throttle(state: &mut Locked<'_>, index: usize) {
        let mut last_move = None;
        while let lane = &mut state.lanes[index]
            && lane.weight > LANE_LIMIT
            && lane.held.len() > 1
            && !lane.is_stalled
        {
            let weight = lane.weight;
            lane.is_stalled = last_move.get_or_insert_with(Instant::now).elapsed() > PATIENCE;
            MutexGuard::unlocked(state, || std::thread::sleep(POLL_PAUSE));
            Self::retire(state, index);
            last_move = last_move.filter(|_| state.lanes[index].weight >= weight);
        }
    }
}
