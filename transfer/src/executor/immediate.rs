//! Transfers that are issued during their call, and so need not be captured.

use std::sync::Arc;

use super::perform::{on_cpu, perform, submit_alone};
use super::prepared::{HostMemory, Memory};
use super::{Executor, Outbox, Prepared, pattern_of};
use crate::plan::{self, Action, Needs, Plan, Route};
use urchin_hal::Result;
use urchin_hal::backend::Stream;
use urchin_hal::transfer::Transfer;

/// How far an issued transfer has come.
pub enum Progress {
    Issued,
    /// It is complete, and so is all that the stream held before it.
    Done,
    /// It is issued, and works in memory that has to be kept until its end.
    Holding(Arc<Vec<Prepared>>),
}

impl Executor {
    /// Does the whole transfer on this thread, if it [is such a one](plan::is_done_in_caller).
    ///
    /// # Safety
    /// The memory that it names is allocated, and the stream has nothing in flight.
    #[inline(always)]
    pub unsafe fn try_in_caller(&self, transfer: &Transfer<'_>) -> bool {
        if !plan::is_done_in_caller(transfer, &self.limits) {
            return false;
        }
        log::debug!("in the caller: {}", Action::Cpu(*transfer));
        // SAFETY: the CPU reaches this memory, and no earlier work is using it.
        unsafe { on_cpu(transfer) };
        true
    }

    /// Issues the transfer now, if that needs no wait for earlier work. `idle` says that the stream
    /// has nothing in flight, so that small host work can be done here.
    ///
    /// # Safety
    /// The memory that it names stays allocated until it is done, and so does what it holds.
    #[inline]
    pub unsafe fn try_run(
        &self,
        transfer: &Transfer<'_>,
        (stream, outbox): (&dyn Stream, &Outbox),
        idle: bool,
    ) -> Option<Result<Progress>> {
        let plan = Plan::new(transfer, &self.limits);
        if let Some(step) = plan.only_call(pattern_of(transfer)) {
            log::debug!("{plan}");
            // SAFETY: the caller keeps the memory.
            return Some(unsafe { submit_alone(step, stream) }.map(|()| Progress::Issued));
        }
        if plan.prefers_outbox()
            // SAFETY: the caller keeps the memory.
            && let Some(sent) = unsafe { self.send(transfer, stream, outbox, idle) }
        {
            return Some(sent.map(|()| Progress::Issued));
        }
        // SAFETY: the caller's promise is the same.
        unsafe { self.try_plan(plan, transfer, (stream, outbox), idle) }
    }

    /// # Safety
    /// As for [`Self::try_run`].
    #[inline(never)]
    unsafe fn try_plan(
        &self,
        plan: Plan,
        transfer: &Transfer<'_>,
        (stream, outbox): (&dyn Stream, &Outbox),
        idle: bool,
    ) -> Option<Result<Progress>> {
        let plan = if self.can_run(&plan) { plan } else { self.plan(transfer, &self.limits) };
        // Asking the driver costs far less than a worker, or than capturing a long pattern.
        let is_found_idle = || idle || stream.is_idle().unwrap_or(false);
        if let Some(columns) = plan.columns(pattern_of(transfer)) {
            // SAFETY: the caller keeps the memory.
            return is_found_idle().then(|| unsafe { self.fill_in_columns(columns, stream) });
        }
        let may_wait = || match plan.is_short_copy() {
            true => is_found_idle(),
            false => idle && plan::suits_caller(transfer, &self.limits),
        };
        let is_staged = matches!(plan.route(), Route::StagedCopy(_));
        if (plan.needs() != Needs::default() && !is_staged) || (plan.is_host_work() && !may_wait())
        {
            return None;
        }
        let memory = if is_staged { self.staging_at_hand(&plan)? } else { Memory::default() };
        if let Route::NativeCopy(copy) = plan.route()
            && plan.prefers_pinned_stop()
            // SAFETY: the caller keeps the memory, and this is host work, so the stream is idle.
            && let Some(fetched) = unsafe { self.fetch(copy, stream, outbox) }
        {
            return Some(fetched.map(|()| Progress::Done));
        }
        let plan = if plan.is_host_work() { plan.on_idle_stream() } else { plan };
        log::debug!("{plan}");
        let resources = memory.resources(pattern_of(transfer));
        let progress = if plan.is_host_work() { Progress::Done } else { Progress::Issued };
        // SAFETY: the caller keeps its memory, and a plan with more than that is complete on return.
        let performed = unsafe { perform(&plan, &resources, &memory, stream, idle) };
        Some(performed.map(|()| progress))
    }

    /// A staged copy's memory, unless other queues would have to be waited for.
    fn staging_at_hand(&self, plan: &Plan) -> Option<Memory> {
        let Needs { staging, scratch, .. } = plan.needs();
        let pinned = self.limits.has_host_memory.then(|| self.staging.take(staging))??;
        let scratch = if scratch > 0 { Some(self.scratch.take(scratch)?) } else { None };
        Some(Memory { host: Some(HostMemory::Pinned(pinned)), scratch })
    }
}
