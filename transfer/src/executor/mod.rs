//! Carries plans out on a stream, with memory up to fixed caps.
//!
//! 1. [`Executor::plan`] asks the planner, which says where the transfer [`Runs`].
//! 2. Most transfers go to [`Executor::issue`] during their call, and copy nothing of the caller's.
//! 3. The others go to [`Executor::prepare`], which copies the pattern and takes memory for it, and
//!    later to [`Executor::run`], any number of times.
//!
//! A plan whose memory cannot be had is replaced by the plan for a driver without such memory.

mod background;
mod own_kernels;
mod perform;
mod prepared;
mod ring;
mod slabs;

use std::sync::Arc;

use own_kernels::OwnKernels;
use perform::{on_cpu, perform};
pub use prepared::Prepared;
use prepared::{HostMemory, Memory, copy_pattern};
pub use ring::Ring;
use slabs::Slabs;
use urchin_abi::UR_RESULT_ERROR_INVALID_OPERATION;
use urchin_hal::backend::{Context, Device, Stream, UsmKind, Work};
use urchin_hal::limits::{Limits, Processor};
use urchin_hal::memory::MemoryKind;
use urchin_hal::transfer::Transfer;
use urchin_hal::{Result, bail};

use crate::cpu;
use crate::plan::{
    Kernels, Plan, Resources, Route, Runs, Situation, Staged, StreamState, crossover,
};

/// The most pinned memory that holds patterns, and the most device memory, for one executor.
pub const PATTERN_CAP: usize = 32 << 20;
/// The most pinned memory that copies are staged in, for one executor.
pub const STAGING_CAP: usize = 64 << 20;
/// The most pinned memory that the rings of one executor's streams hold.
pub const RING_CAP: usize = 32 << 20;

/// How far a transfer has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Issued,
    /// It is complete, and so is all that the stream held before it.
    Done,
}

/// Runs the fills and copies of one device in one context. Allocates nothing until a plan needs it.
pub struct Executor {
    limits: Limits,
    seeds: Arc<Slabs>,
    scratch: Arc<Slabs>,
    staging: Arc<Slabs>,
    rings: Arc<Slabs>,
    kernels: OwnKernels,
}

/// Answers the planner's questions about one stream.
struct Actual<'a> {
    executor: &'a Executor,
    state: StreamState,
    /// `None` for a transfer that is issued later.
    ring: Option<(&'a Ring, &'a dyn Stream)>,
}

impl Situation for Actual<'_> {
    #[inline]
    fn state(&self) -> StreamState {
        self.state
    }

    #[inline]
    fn has_ring_room(&self, size: usize) -> bool {
        let idle = self.state == StreamState::Idle;
        self.ring
            .is_some_and(|(ring, stream)| ring.make_room(size, &self.executor.rings, stream, idle))
    }

    #[inline]
    fn kernels(&self) -> Kernels {
        self.executor.kernels.request()
    }
}

impl Executor {
    /// Loads Urchin's kernels, or starts to, on drivers where a later load would wait for the device.
    pub fn new(context: Arc<dyn Context>, device: Arc<dyn Device>) -> Self {
        let slabs = |kind, sizes| Slabs::new(&context, &device, kind, sizes);
        let largest_staging = Staged::BUFFERS * crossover::STAGED_CHUNK_MAX;
        Self {
            limits: device.limits(),
            seeds: slabs(UsmKind::Host, (PATTERN_CAP, 0)),
            scratch: slabs(UsmKind::Device, (PATTERN_CAP, 0)),
            staging: slabs(UsmKind::Host, (STAGING_CAP, largest_staging)),
            rings: slabs(UsmKind::Host, (RING_CAP, 0)),
            kernels: OwnKernels::new(context, device),
        }
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// Plans a transfer for a stream and its ring. Never waits. Unless the plan
    /// [is prepared](Runs::Prepared), it holds only until the stream is given other work.
    #[inline(always)]
    pub fn plan(
        &self,
        transfer: &Transfer<'_>,
        state: StreamState,
        stream: &dyn Stream,
        ring: &Ring,
    ) -> Plan {
        let actual = Actual { executor: self, state, ring: Some((ring, stream)) };
        Plan::new(transfer, &self.limits, &actual)
    }

    /// Carries out any plan that is not [`Runs::Prepared`]. After a failure, none of it is in flight.
    ///
    /// # Safety
    /// The plan was just made for this transfer, stream and ring, with the stream's true state.
    /// The memory that the transfer names stays allocated until it is done.
    #[inline(always)]
    pub unsafe fn issue(
        &self,
        plan: &Plan,
        transfer: &Transfer<'_>,
        stream: &dyn Stream,
        ring: &Ring,
    ) -> Result<Progress> {
        if log::log_enabled!(log::Level::Debug) {
            log_plan(*plan);
        }
        if plan.runs() == Runs::OnCpu {
            // SAFETY: the planner has shown that the CPU reaches this memory, on an idle stream.
            unsafe { on_cpu(transfer) };
            return Ok(Progress::Done);
        }
        if let Some(step) = plan.only_call(pattern_of(transfer)) {
            // SAFETY: the caller keeps the memory.
            let submitted = unsafe { stream.submit(&Work::Step(step)) };
            // A driver may have begun a command although it fails.
            return submitted.map(|()| Progress::Issued).map_err(|error| stream.settled(error));
        }
        // SAFETY: the caller's promise is the same.
        unsafe { self.issue_actions(*plan, pattern_of(transfer), stream, ring) }
    }

    /// # Safety
    /// As for [`Self::issue`].
    #[inline(never)]
    unsafe fn issue_actions(
        &self,
        plan: Plan,
        pattern: &[u8],
        stream: &dyn Stream,
        ring: &Ring,
    ) -> Result<Progress> {
        let idle = plan.runs() == Runs::InCall;
        let host = match plan.route() {
            _ if plan.runs() == Runs::Prepared => None,
            Route::StagedCopy(_) | Route::RingDownload(_) => {
                // SAFETY: the caller keeps the memory, and such a plan is for an idle stream.
                return unsafe { self.copy_through_host(&plan, stream, Some(ring), idle) };
            }
            Route::RingFill(_) | Route::RingUpload(_) => ring.take(plan.needs().ring),
            _ => Some(0),
        };
        let Some(host) = host else {
            bail!(UR_RESULT_ERROR_INVALID_OPERATION, "this plan cannot be issued now: {plan}");
        };
        let resources = Resources { pattern, host, scratch: 0 };
        // SAFETY: the caller keeps its memory, and the ring keeps the slot for this transfer.
        unsafe { perform(&plan, &resources, &Memory::default(), stream, idle) }
    }

    /// Copies the pattern, and takes the memory that the plan holds. Never waits for device work.
    /// With no plan, it makes one that is right on any stream and in a graph.
    pub fn prepare(&self, transfer: &Transfer<'_>, plan: Option<Plan>) -> Result<Prepared> {
        let plan = (plan.filter(|plan| plan.runs() == Runs::Prepared && self.can_launch(plan)))
            .unwrap_or_else(|| self.plan_for_later(transfer, &self.limits));
        let (plan, memory) = match plan.route() {
            // Staging is taken only while a copy runs, so a long backlog holds none.
            Route::StagedCopy(_) => (plan, Memory::default()),
            _ => self.provide(transfer, plan)?,
        };
        log::debug!("{plan}");
        let pattern = pattern_of(transfer);
        if let Some(seed) = &memory.host {
            let write =
                if self.limits.processor == Processor::Gpu { cpu::seed } else { cpu::repeat };
            // SAFETY: the seed is this many bytes of host memory that nothing else uses.
            unsafe { write(pattern, seed.address(), plan.needs().seed) };
        }
        Ok(Prepared { plan, pattern: copy_pattern(&pattern[..plan.pattern_len()])?, memory })
    }

    /// Runs a prepared transfer after all that the stream holds. An exposed stream has no ring.
    /// After a failure, none of it is in flight.
    ///
    /// # Safety
    /// The memory that it names stays allocated until it is done, and so does `prepared` if it
    /// [holds memory](Prepared::holds_memory). The ring is the stream's, and neither is given
    /// other work during this call.
    pub unsafe fn run(
        &self,
        prepared: &Prepared,
        stream: &dyn Stream,
        ring: Option<&Ring>,
    ) -> Result<Progress> {
        let Prepared { plan, pattern, memory } = prepared;
        // SAFETY: the caller keeps all of this memory.
        unsafe {
            match plan.route() {
                Route::StagedCopy(_) | Route::RingDownload(_) => {
                    self.copy_through_host(plan, stream, ring, false)
                }
                _ => perform(plan, &memory.resources(pattern), memory, stream, false),
            }
        }
    }

    /// Gives unused memory back to the driver, which may wait for the device's kernels.
    pub fn trim(&self) {
        [&self.seeds, &self.scratch, &self.staging, &self.rings]
            .into_iter()
            .for_each(|slabs| slabs.trim());
    }

    /// Runs a staged copy or a download through the ring, which take host memory only meanwhile.
    ///
    /// # Safety
    /// As for [`Self::run`]. If `idle`, the stream has nothing in flight.
    unsafe fn copy_through_host(
        &self,
        plan: &Plan,
        stream: &dyn Stream,
        ring: Option<&Ring>,
        mut idle: bool,
    ) -> Result<Progress> {
        let (copy, plan) = match plan.route() {
            Route::RingDownload(via) => {
                let size = plan.needs().ring;
                let roomy = ring.filter(|ring| ring.make_room(size, &self.rings, stream, idle));
                if let Some(host) = roomy.and_then(|ring| ring.take(size)) {
                    let resources = Resources { host, ..Resources::default() };
                    // SAFETY: the caller keeps its memory, and the ring keeps the slot.
                    return unsafe { perform(plan, &resources, &Memory::default(), stream, idle) };
                }
                (via.copy, self.plan_without_ring(&Transfer::Copy(via.copy), *plan.limits()))
            }
            Route::StagedCopy(staged) => (staged.copy, *plan),
            _ => bail!(UR_RESULT_ERROR_INVALID_OPERATION, "no host memory serves {plan}"),
        };
        // Earlier work may take any time, and staging that is held meanwhile serves no other stream.
        if !idle && plan.needs().staging > 0 {
            stream.finish().map_err(|error| stream.settled(error))?;
            idle = true;
        }
        let (plan, memory) = self.provide(&Transfer::Copy(copy), plan)?;
        // SAFETY: the caller keeps its memory, and a copy that takes more is complete on return.
        unsafe { perform(&plan, &memory.resources(&[]), &memory, stream, idle) }
    }

    /// A plan that reads no source early and holds no slot of a ring.
    fn plan_for_later(&self, transfer: &Transfer<'_>, limits: &Limits) -> Plan {
        let later = Actual { executor: self, state: StreamState::Waiting, ring: None };
        let plan = Plan::new(transfer, limits, &later);
        if self.can_launch(&plan) {
            return plan;
        }
        self.kernels.wait();
        Plan::new(transfer, limits, &later)
    }

    fn can_launch(&self, plan: &Plan) -> bool {
        !plan.launches_kernels() || self.kernels.request() == Kernels::Ready
    }

    #[cold]
    fn plan_without_ring(&self, transfer: &Transfer<'_>, limits: Limits) -> Plan {
        self.plan_for_later(transfer, &Limits { has_quick_uploads: false, ..limits })
    }

    /// Finds a plan its memory. What cannot be had is planned around, as on a lesser driver.
    fn provide(&self, transfer: &Transfer<'_>, plan: Plan) -> Result<(Plan, Memory)> {
        let replan = |lesser| self.provide(transfer, self.plan_without_ring(transfer, lesser));
        let needs = plan.needs();
        let mut memory = Memory::default();
        if needs.scratch > 0 {
            memory.scratch = self.scratch.take(needs.scratch);
            if memory.scratch.is_none() {
                return replan(plan.limits().without_scratch());
            }
        }
        let pinned = match (needs.seed, needs.staging, plan.host_kind()) {
            (0, 0, _) => return Ok((plan, memory)),
            (seed, staging, MemoryKind::Pageable) => {
                memory.host = Some(HostMemory::on_heap(seed + staging)?);
                return Ok((plan, memory));
            }
            (seed, 0, _) => self.seeds.take(seed),
            (_, staging, _) => self.staging.take(staging),
        };
        let Some(pinned) = pinned else {
            drop(memory);
            return replan(Limits { has_host_memory: false, ..*plan.limits() });
        };
        memory.host = Some(HostMemory::Pinned(pinned));
        Ok((plan, memory))
    }
}

/// Takes a copy, so that the hot path's own plan need not be written to memory.
#[inline(never)]
fn log_plan(plan: Plan) {
    log::debug!("{plan}");
}

#[inline]
fn pattern_of<'a>(transfer: &Transfer<'a>) -> &'a [u8] {
    match transfer {
        Transfer::Fill(fill) => fill.pattern,
        Transfer::Copy(_) => &[],
    }
}
