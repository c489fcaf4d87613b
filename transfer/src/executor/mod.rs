//! Carries plans out on a stream, with memory from capped pools.

mod columns;
mod immediate;
mod outbox;
mod own_kernels;
mod perform;
mod pool;
mod prepared;
mod short_cut;

use std::sync::Arc;

pub use immediate::Progress;
pub use outbox::Outbox;
use own_kernels::OwnKernels;
use perform::perform;
use pool::Pool;
pub use prepared::Prepared;
use prepared::{HostMemory, Memory};
use urchin_abi::UR_DEVICE_INFO_USM_SYSTEM_SHARED_SUPPORT;

use crate::cpu;
use crate::plan::{Plan, Route};
use urchin_hal::Result;
use urchin_hal::backend::{Context, Device, DeviceValue, Stream, UsmKind};
use urchin_hal::limits::{Limits, Processor};
use urchin_hal::memory::{MemoryKind, MemoryKinds};
use urchin_hal::transfer::Transfer;

/// The most pinned memory that holds patterns, and the most device memory, for one executor.
pub const PATTERN_CAP: usize = 32 << 20;
/// The most pinned memory that copies are staged in, for one executor.
pub const STAGING_CAP: usize = 64 << 20;
/// The most pinned memory that the outboxes of one executor's streams hold.
pub const OUTBOX_CAP: usize = 32 << 20;

/// Runs the fills and copies of one device in one context. Allocates nothing until a plan needs it.
pub struct Executor {
    limits: Limits,
    seeds: Arc<Pool>,
    scratch: Arc<Pool>,
    staging: Arc<Pool>,
    outboxes: Arc<Pool>,
    /// Whether the application's kernels may write pageable memory.
    has_system_usm: bool,
    kernels: OwnKernels,
}

impl Executor {
    pub fn new(context: Arc<dyn Context>, device: Arc<dyn Device>) -> Self {
        let pool = |kind, cap| Pool::new(&context, &device, kind, cap);
        Self {
            limits: device.limits(),
            seeds: pool(UsmKind::Host, PATTERN_CAP),
            scratch: pool(UsmKind::Device, PATTERN_CAP),
            staging: pool(UsmKind::Host, STAGING_CAP),
            outboxes: pool(UsmKind::Host, OUTBOX_CAP),
            has_system_usm: !matches!(
                device.query(UR_DEVICE_INFO_USM_SYSTEM_SHARED_SUPPORT),
                Ok(None | Some(DeviceValue::Number(0)))
            ),
            kernels: OwnKernels::new(context, device),
        }
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// Captures the pattern. Never waits for device work.
    pub fn prepare(&self, transfer: &Transfer<'_>) -> Result<Prepared> {
        let mut plan = self.plan(transfer, &self.limits);
        let mut memory = Memory::default();
        // Staging is taken only while a copy runs, so a long backlog holds none.
        if !matches!(plan.route(), Route::StagedCopy(_)) {
            (plan, memory) = self.provide(transfer, plan)?;
        }
        log::debug!("{plan}");
        let pattern = pattern_of(transfer);
        if let Some(seed) = &memory.host {
            let write =
                if self.limits.processor == Processor::Gpu { cpu::seed } else { cpu::repeat };
            // SAFETY: the seed is this many bytes of host memory that nothing else uses.
            unsafe { write(pattern, seed.address(), plan.needs().seed) };
        }
        Ok(Prepared { plan, pattern: prepared::capture(&pattern[..plan.pattern_len()])?, memory })
    }

    /// After a failure, none of it is in flight.
    ///
    /// # Safety
    /// The memory that it names stays allocated until it is done, and so does `prepared` if it
    /// [holds memory](Prepared::holds_memory).
    pub unsafe fn run(&self, prepared: &Prepared, stream: &dyn Stream) -> Result<()> {
        let Route::StagedCopy(staged) = prepared.plan.route() else {
            let resources = prepared.memory.resources(&prepared.pattern);
            // SAFETY: the caller keeps all of this memory.
            return unsafe { perform(&prepared.plan, &resources, &prepared.memory, stream, false) };
        };
        // Earlier work may take any time, and other queues must not wait that long for staging.
        stream.finish()?;
        let (plan, memory) = self.provide(&Transfer::Copy(staged.copy), prepared.plan)?;
        // SAFETY: a plan that has staging is host work, so it is complete on return.
        unsafe { perform(&plan, &memory.resources(&[]), &memory, stream, true) }?;
        // A plan made for want of staging need not be, but the caller was promised that.
        if plan.is_host_work() {
            Ok(())
        } else {
            stream.finish().map_err(|error| stream.settled(error))
        }
    }

    /// Gives unused pooled memory back to the driver.
    pub fn trim(&self) {
        [&self.seeds, &self.scratch, &self.staging, &self.outboxes]
            .into_iter()
            .for_each(|pool| pool.trim());
    }

    #[inline]
    fn plan(&self, transfer: &Transfer<'_>, limits: &Limits) -> Plan {
        let plan = Plan::new(transfer, limits);
        if self.can_run(&plan) {
            return plan;
        }
        Plan::new(transfer, &Limits { kernel_reach: MemoryKinds::NONE, ..*limits })
    }

    #[inline]
    fn can_run(&self, plan: &Plan) -> bool {
        self.kernels.are_loaded() || !plan.launches_kernels() || self.kernels.load()
    }

    /// Finds a plan its memory. What cannot be had is planned around, as on a lesser driver.
    fn provide(&self, transfer: &Transfer<'_>, plan: Plan) -> Result<(Plan, Memory)> {
        let replan = |lesser: Limits| self.provide(transfer, self.plan(transfer, &lesser));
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
            (_, staging, _) => self.staging.take_or_wait(staging),
        };
        let Some(pinned) = pinned else {
            drop(memory);
            return replan(Limits { has_host_memory: false, ..*plan.limits() });
        };
        memory.host = Some(HostMemory::Pinned(pinned));
        Ok((plan, memory))
    }
}

fn pattern_of<'a>(transfer: &Transfer<'a>) -> &'a [u8] {
    match transfer {
        Transfer::Fill(fill) => fill.pattern,
        Transfer::Copy(_) => &[],
    }
}
