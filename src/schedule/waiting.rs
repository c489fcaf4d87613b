//! What concerns a whole queue: waiting for it, handing its stream out, and closing it.

use std::sync::Arc;

use smallvec::SmallVec;
use urchin_abi::ur_native_handle_t;
use urchin_hal::Result;

use super::commands::Nothing;
use super::completion::Dependencies;
use super::lane::{Lane, Tracking};
use super::order::Order;
use super::run::this_thread;
use super::scheduler::{Locked, Scheduler, State};
use super::workers::Job;

impl State {
    /// The lanes that may have work, each with the number of its last command. The first is among
    /// them if no other is, so that a lost device is reported.
    fn lanes_to_ask(&self) -> SmallVec<[(Arc<Lane>, u64); 2]> {
        let are_all_idle = self.lanes.iter().all(|lane| lane.is_known_idle());
        let lanes = self.lanes.iter().enumerate();
        let asked =
            lanes.filter(|(index, lane)| !lane.is_known_idle() || (are_all_idle && *index == 0));
        asked.map(|(_, lane)| (Arc::clone(&lane.lane), lane.issued)).collect()
    }
}

impl Scheduler {
    /// Waits until the commands so far have left the backlog.
    fn await_issue(self: &Arc<Self>, state: &mut Locked<'_>) -> Result<()> {
        let Some((&last, _)) = state.backlog.entries.last_key_value() else { return Ok(()) };
        self.refuse_own_gate(state, |_| true)?;
        self.help_until(state, 0..=last, |state| {
            state.backlog.entries.range(..=last).next().is_none()
        });
        Ok(())
    }

    /// Waits for the commands so far. Reports the first that failed after its call had returned.
    pub fn finish(self: &Arc<Self>) -> Result<()> {
        let mut state = self.state.lock();
        self.await_issue(&mut state)?;
        let lanes = state.lanes_to_ask();
        drop(state);
        let finished =
            lanes.iter().map(|(lane, number)| lane.finish(*number)).fold(Ok(()), Result::and);
        let mut state = self.state.lock();
        let failure = state.failure.take();
        Self::retire_all(&mut state);
        drop(state);
        self.reaper.catch_up();
        failure.map_or(finished, Err)
    }

    pub fn is_empty(&self) -> Result<bool> {
        let mut state = self.state.lock();
        if !state.backlog.is_empty() {
            return Ok(false);
        }
        for (lane, number) in state.lanes_to_ask() {
            if !lane.stream.is_idle()? {
                return Ok(false);
            }
            lane.pass(number);
        }
        Self::retire_all(&mut state);
        Ok(true)
    }

    pub fn flush(&self) -> Result<()> {
        let lanes = self.state.lock().lanes_to_ask();
        lanes.iter().try_for_each(|(lane, _)| lane.stream.flush())
    }

    /// Keeps the queue on its first stream, to which the application may add work at any time.
    pub fn expose(self: &Arc<Self>) {
        let mut state = self.state.lock();
        state.lanes.expose();
        self.list_as_busy(&mut state);
    }

    /// Inside a native command, that command's stream. Elsewhere, one stream that follows all the
    /// commands so far, and that gets all later ones.
    pub fn native(self: &Arc<Self>) -> Result<(ur_native_handle_t, Option<i32>)> {
        let state = self.state.lock();
        let own =
            state.backlog.crew.running.iter().rfind(|running| running.thread == this_thread());
        let (is_in_command, own_lane) = (own.is_some(), own.and_then(|running| running.lane));
        let lane = Arc::clone(&state.lanes[own_lane.unwrap_or(0)].lane);
        drop(state);
        let native = lane.stream.native()?;
        if own_lane.is_some() && !self.is_in_order {
            return Ok(native);
        }
        self.expose();
        let mut state = self.state.lock();
        if !is_in_command {
            self.await_issue(&mut state)?;
        }
        let others = state.lanes.iter_mut().skip(1).filter(|lane| lane.claimant.is_none());
        let others: Dependencies = others.filter_map(|lane| lane.fence().ok()?).collect();
        drop(state);
        if !others.is_empty() {
            // SAFETY: the command names no memory.
            unsafe { self.submit(&Nothing, Order::new(others, Tracking::Untracked)) }?;
        }
        Ok(native)
    }

    /// Runs the job that closes a released queue: now, or once the backlog is empty.
    pub fn when_drained(&self, close: Job) {
        let mut state = self.state.lock();
        state.backlog.crew.forget_parent();
        if !state.backlog.is_empty() {
            state.on_drained = Some(close);
            return;
        }
        // Were a worker the last to hold the streams, it could destroy them while the process exits.
        self.progressed.wait_while(&mut state, |state| state.backlog.crew.tidying > 0);
        drop(state);
        close();
    }

    /// The ends of work that may go on without its queue. An exposed stream may be destroyed next.
    pub(super) fn ends_for_closing(&self) -> Option<Dependencies> {
        let mut state = self.state.lock();
        let first = &state.lanes[0];
        if first.is_exposed || !first.lane.stream.works_on_after_release() {
            return None;
        }
        let ends: Dependencies =
            state.lanes.iter_mut().filter_map(|lane| lane.fence().ok()?).collect();
        drop(state);
        (!ends.is_empty() && self.flush().is_ok()).then_some(ends)
    }

    /// Waits for the device, and lets go of the streams. The backlog is empty.
    pub(super) fn close(self: &Arc<Self>) {
        let is_idle = self.state.lock().lanes.iter().all(|lane| lane.is_known_idle());
        if !is_idle && let Err(error) = self.finish() {
            log::warn!("a released queue's work failed: {error}");
        }
        let mut state = self.state.lock();
        self.unlist(&mut state);
        let remains = std::mem::take(&mut *state);
        drop(state);
        // A free may have put a fence in an exposed stream since the wait above.
        remains
            .lanes
            .iter()
            .filter(|lane| lane.is_exposed)
            .for_each(|lane| lane.lane.pass(lane.issued));
        drop(remains);
        self.reaper.collect();
    }
}
