//! Does a plan's actions, on the stream and on the CPU.

use super::Progress;
use super::prepared::Memory;
use crate::cpu;
use crate::plan::{Action, Plan, Resources, Route, Staged};
use urchin_hal::Result;
use urchin_hal::backend::{Marker, Stream, Work};
use urchin_hal::memory::MemoryKind;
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
fn staged_download(plan: &Plan) -> Option<&RectCopy> {
    let Route::StagedCopy(Staged { copy, .. }) = plan.route() else { return None };
    matches!(copy.dst.start.kind, MemoryKind::Host | MemoryKind::Pageable).then_some(copy)
}

/// Does one of a plan's CPU actions, with the kind of stores that suits the bytes' next reader.
///
/// # Safety
/// As for [`on_cpu`].
#[inline]
unsafe fn on_cpu_for(plan: &Plan, transfer: &Transfer<'_>) {
    // SAFETY: the caller vouches for the memory.
    unsafe {
        match (plan.route(), transfer) {
            (Route::StagedCopy(staged), Transfer::Copy(chunk)) => match staged_download(plan) {
                Some(whole) => cpu::copy_chunk(chunk, whole),
                None => cpu::pack(chunk, &staged.copy),
            },
            (Route::RingUpload(_), Transfer::Copy(copy)) => cpu::pack(copy, copy),
            _ => on_cpu(transfer),
        }
    }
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
) -> Result<Progress> {
    let mut marks: [Option<Box<dyn Marker>>; Staged::BUFFERS] = Default::default();
    let mut unpacked = staged_download(plan);
    let outcome = plan.actions(resources, &mut |action: Action<'_>| {
        match action {
            Action::Submit(step) => {
                idle = false;
                // SAFETY: the caller keeps the memory.
                unsafe { stream.submit(&Work::Step(step)) }?;
            }
            Action::Cpu(transfer) => {
                // SAFETY: a plan gives the CPU only memory that it reaches and nothing else uses.
                unsafe { on_cpu_for(plan, &transfer) };
                if matches!(plan.route(), Route::RingFill(_) | Route::RingUpload(_)) {
                    // Prefetches the next slot's cache lines while the driver's call runs.
                    let size = plan.needs().ring;
                    cpu::prefetch_to_write(resources.host + size, size);
                }
            }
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
        wait_or_leak(stream, memory);
    }
    outcome.map(|()| if plan.ends_complete() { Progress::Done } else { Progress::Issued })
}

/// Waits for the steps of a plan that failed halfway, so that their memory can be released.
#[cold]
fn wait_or_leak(stream: &dyn Stream, memory: &Memory) {
    if let Err(error) = stream.settle() {
        log::warn!("a failed transfer could not be waited for, so its memory is kept: {error}");
        memory.leak();
    }
}
