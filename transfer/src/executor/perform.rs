//! Does a plan's actions, on the stream and on the CPU.

use super::prepared::Memory;
use crate::cpu;
use crate::plan::{Action, Plan, Resources, Route, Staged};
use urchin_hal::Result;
use urchin_hal::backend::{Marker, Stream, Work};
use urchin_hal::memory::MemoryKind;
use urchin_hal::step::Step;
use urchin_hal::transfer::{RectCopy, Transfer};

/// # Safety
/// The CPU reaches the memory that it names, and no other work is using that.
#[inline(always)]
pub(super) unsafe fn on_cpu(transfer: &Transfer<'_>) {
    match transfer {
        // SAFETY: the caller vouches for the memory.
        Transfer::Fill(fill) => unsafe { cpu::fill(fill) },
        // SAFETY: as above.
        Transfer::Copy(copy) => unsafe { cpu::copy(copy) },
    }
}

/// The whole copy, if the plan is a staged download.
#[inline]
fn unpacked_by(plan: &Plan) -> Option<&RectCopy> {
    let Route::StagedCopy(Staged { copy, .. }) = plan.route() else { return None };
    matches!(copy.dst.start.kind, MemoryKind::Host | MemoryKind::Pageable).then_some(copy)
}

/// # Safety
/// As for [`on_cpu`].
unsafe fn on_cpu_for(plan: &Plan, transfer: &Transfer<'_>) {
    // SAFETY: the caller vouches for the memory.
    unsafe {
        match (plan.route(), transfer) {
            (Route::StagedCopy(staged), Transfer::Copy(chunk)) => match unpacked_by(plan) {
                Some(whole) => cpu::copy_chunk(chunk, whole),
                None => cpu::pack(chunk, &staged.copy),
            },
            _ => on_cpu(transfer),
        }
    }
}

/// Submits a plan's only step, which a driver may have begun although it fails.
///
/// # Safety
/// The memory that it names stays allocated until it is done.
#[inline(always)]
pub(super) unsafe fn submit_alone(step: Step<'_>, stream: &dyn Stream) -> Result<()> {
    // SAFETY: the caller keeps the memory.
    unsafe { stream.submit(&Work::Step(step)) }.map_err(|error| stream.settled(error))
}

/// Does a plan's actions. `idle` says that the stream has nothing in flight.
///
/// # Safety
/// All memory that the plan and `resources` name stays allocated until the plan is done.
#[inline]
pub(super) unsafe fn perform(
    plan: &Plan,
    resources: &Resources<'_>,
    memory: &Memory,
    stream: &dyn Stream,
    mut idle: bool,
) -> Result<()> {
    let mut marks: [Option<Box<dyn Marker>>; Staged::BUFFERS] = Default::default();
    let mut unpacked = unpacked_by(plan);
    let outcome = plan.actions(resources, &mut |action: Action<'_>| {
        match action {
            Action::Submit(step) => {
                idle = false;
                // SAFETY: the caller keeps the memory.
                unsafe { stream.submit(&Work::Step(step)) }?;
            }
            // SAFETY: a plan gives the CPU only memory that it reaches, after waiting for its users.
            Action::Cpu(transfer) => unsafe { on_cpu_for(plan, &transfer) },
            Action::Drain if idle => {}
            Action::Drain => {
                stream.finish()?;
                idle = true;
            }
            Action::Mark(buffer) => {
                marks[buffer] = Some(stream.record(false)?);
                stream.flush()?;
            }
            Action::Await(buffer) => {
                if let Some(whole) = unpacked.take() {
                    cpu::rouse_for(whole);
                }
                marks[buffer].take().map_or(Ok(()), |mark| mark.wait())?;
            }
        }
        Ok(())
    });
    if outcome.is_err() {
        settle(stream, [memory]);
    }
    outcome
}

/// Waits for the steps of a plan that failed halfway, so that their memory can be released.
#[cold]
pub(super) fn settle<'a>(stream: &dyn Stream, memory: impl IntoIterator<Item = &'a Memory>) {
    if let Err(error) = stream.settle() {
        log::warn!("a failed transfer could not be waited for, so its memory is kept: {error}");
        memory.into_iter().for_each(Memory::abandon);
    }
}
