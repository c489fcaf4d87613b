//! Fills and copies as requests and commands.

use std::ops::Range;
use std::sync::Arc;

use urchin_hal::Result;
use urchin_hal::backend::Work;
use urchin_hal::transfer::{RectCopy, Transfer};
use urchin_transfer::executor::{Executor, Prepared, Progress};
use urchin_transfer::plan::{Plan, Runs, StreamState};

use super::command::{Command, Needs, Request, Target};
use super::pressure::reclaiming;
use super::reach::Reach;

#[inline(always)]
fn extents(transfer: &Transfer<'_>) -> [Range<usize>; 2] {
    match transfer {
        Transfer::Fill(fill) => [fill.dst; 2].map(|rows| rows.extent(fill.width, fill.height)),
        Transfer::Copy(copy) => {
            [copy.dst, copy.src].map(|rows| rows.extent(copy.width, copy.height))
        }
    }
}

impl Request for Transfer<'_> {
    type Plan = Plan;

    #[inline(always)]
    fn plan(&self, target: Target<'_>, stream: StreamState) -> (Plan, Runs) {
        let plan = target.executor.plan(self, stream, target.stream, target.ring);
        let runs = plan.runs();
        (plan, runs)
    }

    #[inline(always)]
    fn reach(&self) -> Reach {
        Reach::Ranges(extents(self))
    }

    #[inline(always)]
    unsafe fn issue(&self, plan: &Plan, target: Target<'_>) -> Result<Progress> {
        // SAFETY: the caller keeps the memory.
        unsafe { target.executor.issue(plan, self, target.stream, target.ring) }
    }

    fn to_command(&self, plan: Option<Plan>, executor: &Executor) -> Result<Arc<dyn Command>> {
        let part = reclaiming(|| executor.prepare(self, plan))?;
        Ok(Arc::new(Transfers { parts: [part], extents: extents(self) }))
    }
}

/// `count` copies like `first`, each a step further on: the slices of a box.
pub struct Slices {
    pub first: RectCopy,
    pub count: usize,
    pub dst_step: usize,
    pub src_step: usize,
}

impl Slices {
    fn slice(&self, index: usize) -> Transfer<'static> {
        let RectCopy { dst, src, .. } = self.first;
        let (dst, src) = (dst.at(0, index * self.dst_step), src.at(0, index * self.src_step));
        Transfer::Copy(RectCopy { dst, src, ..self.first })
    }

    fn extents(&self) -> [Range<usize>; 2] {
        let [first, last] = [0, self.count - 1].map(|index| extents(&self.slice(index)));
        [0, 1].map(|side| first[side].start..last[side].end)
    }
}

impl Request for Slices {
    /// That of the first slice.
    type Plan = Plan;

    fn plan(&self, target: Target<'_>, stream: StreamState) -> (Plan, Runs) {
        let (plan, runs) = self.slice(0).plan(target, stream);
        (plan, if self.count == 1 { runs } else { Runs::Prepared })
    }

    fn reach(&self) -> Reach {
        Reach::Ranges(self.extents())
    }

    unsafe fn issue(&self, plan: &Plan, target: Target<'_>) -> Result<Progress> {
        // SAFETY: the caller's promise is the same, and only a single slice gets here.
        unsafe { self.slice(0).issue(plan, target) }
    }

    fn to_command(&self, plan: Option<Plan>, executor: &Executor) -> Result<Arc<dyn Command>> {
        if self.count == 1 {
            return self.slice(0).to_command(plan, executor);
        }
        let prepare = |index| reclaiming(|| executor.prepare(&self.slice(index), None));
        let parts: Vec<_> = (0..self.count).map(prepare).collect::<Result<_>>()?;
        Ok(Arc::new(Transfers { parts, extents: self.extents() }))
    }
}

/// Transfers that go one after the other, as one command.
struct Transfers<Parts> {
    parts: Parts,
    extents: [Range<usize>; 2],
}

impl<Parts: AsRef<[Prepared]> + Send + Sync> Command for Transfers<Parts> {
    unsafe fn issue(&self, target: Target<'_>) -> Result<Progress> {
        let ring = (!target.is_exposed).then_some(target.ring);
        // SAFETY: the caller keeps the memory, and this command too if it holds any.
        let run = |_, part| unsafe { target.executor.run(part, target.stream, ring) };
        self.parts.as_ref().iter().try_fold(Progress::Issued, run)
    }

    fn needs(&self) -> Needs {
        let is_host_work = self.parts.as_ref().iter().any(Prepared::is_host_work);
        if is_host_work { Needs::ThreadAndStream } else { Needs::Stream }
    }

    fn reach(&self) -> Reach {
        Reach::Ranges(self.extents.clone())
    }

    fn is_short(&self) -> bool {
        matches!(self.parts.as_ref(), [only] if only.is_short())
    }

    fn holds_memory(&self) -> bool {
        self.parts.as_ref().iter().any(Prepared::holds_memory)
    }

    fn held_bytes(&self) -> usize {
        self.parts.as_ref().iter().map(Prepared::held_bytes).sum()
    }

    fn lower(&self, each: &mut dyn FnMut(&Work<'_>) -> Result<()>) -> Result<()> {
        let mut parts = self.parts.as_ref().iter();
        parts.try_for_each(|part| part.steps(&mut |step| each(&Work::Step(*step))))
    }
}
