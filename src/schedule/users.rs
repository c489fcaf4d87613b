//! Waiting for the work on a range, for memory that cannot be kept until later as a freed block is.

use std::ops::Range;
use std::sync::Arc;

use super::completion::{Completion, Dependencies};
use super::reach::{Memory, Reach};
use super::reaper::Reaper;
use super::stamp::{Stamp, Subject, busy_schedulers};
use super::workers::Job;

/// A fill or copy that names a range, and may be waiting for the caller.
#[derive(Clone)]
pub struct GatedUser(Arc<Completion>);

impl GatedUser {
    pub fn is_over(&self) -> bool {
        self.0.is_over()
    }

    /// Has a worker run `job`, which may block, once the command has ended.
    pub fn then(&self, job: Job) {
        self.0.on_end(Box::new(|| {
            if let Err(error) = super::workers::spawn(job) {
                log::warn!("released memory stays pinned for now: {error}");
            }
        }));
    }
}

/// Waits for the fills and copies that name the range, and for the kernels of the reaper's devices
/// that are behind no gate. Waits for nothing if one of those fills and copies is behind a gate.
pub fn finish_work_on(reaper: &Reaper, range: Range<usize>) -> Result<(), GatedUser> {
    let memory = Memory { ranges: [range].into(), is_host_accessible: false };
    let mut deferred = Dependencies::new();
    for scheduler in busy_schedulers() {
        let is_own_hardware = reaper.hardware.contains(&scheduler.identity.hardware);
        for entry in scheduler.state.lock().backlog.entries.values().rev() {
            let end = || Arc::clone(&entry.completion);
            match (&entry.traits.reach, entry.completion.is_gated()) {
                (Reach::Ranges(ranges), true) if memory.overlaps(ranges) => {
                    return Err(GatedUser(end()));
                }
                (Reach::Ranges(ranges), false) if memory.overlaps(ranges) => deferred.push(end()),
                (Reach::Anything, false) if is_own_hardware => deferred.push(end()),
                _ => {}
            }
        }
    }
    // No ticket comes before 0, so the stamp has the streams alone.
    let issued = Stamp::new(reaper, &Subject::Memory(memory), 0).ends;
    // A failure is its queue's to report.
    deferred.iter().chain(&issued).for_each(|end| drop(end.wait()));
    Ok(())
}
