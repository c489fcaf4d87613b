//! The planner: a transfer, a device's limits and a stream's state become a list of actions. It
//! needs no device.
//!
//! [`Plan::new`] picks a [`Route`] and where that [`Runs`], [`Plan::needs`] says what memory it
//! takes, and [`Plan::actions`] spells it out one action at a time. None of them allocates.

mod copy;
pub mod crossover;
mod describe;
mod doubling;
mod fill;
mod native;
mod period;
mod ring;
mod situation;
mod staging;

pub use fill::Area;
pub use period::shortest_period;
pub use ring::ViaRing;
pub use situation::{Kernels, Runs, Situation, StreamState};
pub use staging::Staged;

use urchin_hal::Result;
use urchin_hal::limits::{Limits, Processor};
use urchin_hal::memory::{Location, MemoryKind, MemoryKinds};
use urchin_hal::step::{KernelPattern, Step};
use urchin_hal::transfer::{Fill, RectCopy, Transfer};

/// How one transfer is carried out on one device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    limits: Limits,
    route: Route,
    runs: Runs,
}

/// A way to do a transfer. Dense rectangles have become single rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    CpuFill(Area),
    NativeFill(Area),
    /// The kernel, with the pattern in its arguments.
    InlineFill(Area),
    /// The kernel, with the pattern in memory: on a GPU, after an upload.
    ResidentFill(Area),
    /// An upload of the first bytes, then copies of what is already there.
    DoublingFill(Area),
    /// The CPU fills a slot of the ring, and the driver uploads that.
    RingFill(Area),
    CpuCopy(RectCopy),
    NativeCopy(RectCopy),
    KernelCopy(RectCopy),
    StagedCopy(Staged),
    RingUpload(ViaRing),
    RingDownload(ViaRing),
    /// An overlapping copy that only the driver could do. Its result is unspecified and drivers
    /// forbid it, so the destination stays as it is.
    Skip(RectCopy),
}

/// The bytes of extra memory that a plan needs. None grows with the size of the transfer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    /// Host memory that holds the pattern, repeated to this length.
    pub seed: usize,
    /// Host memory that a copy is packed into.
    pub staging: usize,
    /// Device memory, aligned to 16 bytes.
    pub scratch: usize,
    /// A slot in the stream's ring of pinned memory.
    pub ring: usize,
}

/// What a plan works with. Only the parts that it [`Needs`] are looked at.
#[derive(Clone, Copy, Debug, Default)]
pub struct Resources<'a> {
    /// At least the first [`Plan::pattern_len`] bytes of the pattern.
    pub pattern: &'a [u8],
    /// The seed, the staging memory or the slot in the ring, of the kind [`Plan::host_kind`].
    pub host: usize,
    pub scratch: usize,
}

/// One thing to do. Only a plan that [is host work](Plan::is_host_work) waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action<'a> {
    Submit(Step<'a>),
    /// Done on the CPU before the next action starts.
    Cpu(Transfer<'a>),
    /// Waits for all that the stream holds.
    Drain,
    /// Marks the end of the steps so far, which use this staging buffer.
    Mark(usize),
    /// Waits for this staging buffer's last mark.
    Await(usize),
}

/// Takes a plan's actions in order. An error ends the plan.
pub trait Sink: FnMut(Action<'_>) -> Result<()> {}

impl<F: FnMut(Action<'_>) -> Result<()>> Sink for F {}

impl Plan {
    #[inline(always)]
    pub fn new(transfer: &Transfer<'_>, limits: &Limits, situation: &impl Situation) -> Self {
        if situation.state() == StreamState::Idle
            && let Some(runs) = situation::on_calling_cpu(transfer, limits)
        {
            let route = match transfer {
                Transfer::Fill(fill) => Route::CpuFill(Area::of(fill, fill.pattern.len())),
                Transfer::Copy(copy) => Route::CpuCopy(copy::join_dense_rows(copy)),
            };
            return Self { limits: *limits, route, runs };
        }
        let plan = Self::fastest(transfer, limits, situation);
        let kernels = if plan.launches_kernels() { situation.kernels() } else { Kernels::Ready };
        match kernels {
            Kernels::Ready => plan,
            _ => plan.while_kernels_are(kernels, transfer, situation),
        }
    }

    #[inline(always)]
    fn fastest(transfer: &Transfer<'_>, limits: &Limits, situation: &impl Situation) -> Self {
        let route = match transfer {
            Transfer::Fill(request) => fill::route(request, limits),
            Transfer::Copy(request) => copy::route(request, limits),
        };
        let route = ring::improve(&route, limits, situation).unwrap_or(route);
        let mut plan = Self { limits: *limits, route, runs: Runs::Prepared };
        plan.runs = plan.choose_runs(situation.state());
        plan
    }

    /// What takes the place of this plan, whose kernels are not ready.
    #[cold]
    fn while_kernels_are(
        self,
        kernels: Kernels,
        transfer: &Transfer<'_>,
        situation: &impl Situation,
    ) -> Self {
        let limits = Limits { kernel_reach: MemoryKinds::NONE, ..self.limits };
        let lesser = Self::fastest(transfer, &limits, situation);
        let commands = match &lesser.route {
            Route::NativeCopy(copy) => copy.height / native::rows_per_call(copy, &limits),
            Route::DoublingFill(area) if limits.copy_2d.is_none() => area.height,
            _ => 1,
        };
        let waits = kernels == Kernels::Loading
            && commands > crossover::COMMANDS_WORTH_A_COMPILE
            && self.needs().ring == 0;
        if waits { Self { runs: Runs::Prepared, ..self } } else { lesser }
    }

    #[inline(always)]
    fn choose_runs(&self, state: StreamState) -> Runs {
        if !self.is_host_work() {
            let holds_seed = matches!(self.route, Route::ResidentFill(_) | Route::DoublingFill(_));
            return if holds_seed { Runs::Prepared } else { Runs::OnDevice };
        }
        // The caller is held up only as long as the driver's own copy would hold it.
        let most = match self.route {
            Route::NativeCopy(_) | Route::StagedCopy(_) | Route::RingDownload(_) => {
                crossover::COPY_IN_CALLER_MAX
            }
            Route::CpuCopy(_) => crossover::in_caller_max(self.limits.processor),
            _ => 0,
        };
        let is_in_call = state == StreamState::Idle && self.route.cpu_cost() <= most;
        if is_in_call { Runs::InCall } else { Runs::Prepared }
    }

    #[inline]
    pub fn runs(&self) -> Runs {
        self.runs
    }

    pub fn route(&self) -> &Route {
        &self.route
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The kind of the seed or staging memory: pinned where the driver has that.
    pub fn host_kind(&self) -> MemoryKind {
        host_kind(&self.limits)
    }

    /// How much of the pattern the actions themselves carry.
    pub fn pattern_len(&self) -> usize {
        match self.route {
            Route::CpuFill(area)
            | Route::NativeFill(area)
            | Route::InlineFill(area)
            | Route::RingFill(area) => area.period,
            _ => 0,
        }
    }

    #[inline]
    pub fn needs(&self) -> Needs {
        match &self.route {
            Route::ResidentFill(area) => {
                let size = area.period + KernelPattern::PADDING;
                let scratch = if kernel_reads_seed(&self.limits) { 0 } else { size };
                Needs { seed: size, scratch, ..Needs::default() }
            }
            Route::DoublingFill(area) => doubling::needs(area, &self.limits),
            Route::StagedCopy(staged) => staged.needs(),
            Route::RingFill(area) => Needs { ring: area.width, ..Needs::default() },
            Route::RingUpload(ViaRing { copy, .. }) | Route::RingDownload(ViaRing { copy, .. }) => {
                Needs { ring: copy.width * copy.height, ..Needs::default() }
            }
            _ => Needs::default(),
        }
    }

    /// Whether one of its steps is a launch of Urchin's kernels.
    #[inline]
    pub fn launches_kernels(&self) -> bool {
        match self.route {
            Route::InlineFill(_) | Route::ResidentFill(_) | Route::KernelCopy(_) => true,
            Route::RingUpload(via) | Route::RingDownload(via) => via.by_kernel,
            Route::StagedCopy(staged) => staged.launches_kernels(&self.limits),
            _ => false,
        }
    }

    /// Whether it may wait for the stream, or does the transfer on the CPU.
    #[inline]
    pub fn is_host_work(&self) -> bool {
        let blocks = |dst, src| driver_blocks(dst, src, &self.limits);
        match &self.route {
            Route::CpuFill(_)
            | Route::CpuCopy(_)
            | Route::StagedCopy(_)
            | Route::RingDownload(_) => true,
            Route::NativeCopy(copy) => blocks(copy.dst.start.kind, copy.src.start.kind),
            Route::ResidentFill(_) => blocks(MemoryKind::Device, self.host_kind()),
            Route::DoublingFill(area) => blocks(area.dst.start.kind, self.host_kind()),
            Route::NativeFill(_)
            | Route::InlineFill(_)
            | Route::RingFill(_)
            | Route::KernelCopy(_)
            | Route::RingUpload(_)
            | Route::Skip(_) => false,
        }
    }

    /// Whether the transfer, and all before it on the stream, is complete when the actions end.
    ///
    /// That holds for all host work but the driver's own upload. Nothing on the host depends on
    /// an upload's end, and a wait for it would last through other streams' transfers.
    #[inline]
    pub fn ends_complete(&self) -> bool {
        let is_native_upload =
            matches!(&self.route, Route::NativeCopy(copy) if !is_host_side(copy.dst.start.kind));
        self.is_host_work() && !is_native_upload
    }

    /// Whether it is host work that takes microseconds once the stream is idle.
    pub fn is_short(&self) -> bool {
        self.is_host_work() && self.route.cpu_cost() <= crossover::SHORT_MAX
    }

    /// The plan's one action, if that is a single call of the driver's. An application could make
    /// that call itself, so the way there is kept short.
    #[inline(always)]
    pub fn only_call<'a>(&self, pattern: &'a [u8]) -> Option<Step<'a>> {
        match self.route {
            Route::NativeFill(Area { dst, width: size, period, .. }) => {
                let step = Step::NativeFill { dst: dst.start, size, pattern: &pattern[..period] };
                (size <= self.limits.fill?.max_size).then_some(step)
            }
            Route::NativeCopy(RectCopy { dst, src, width: size, height: 1 }) => {
                let step = Step::NativeCopy { dst: dst.start, src: src.start, size };
                (size <= self.limits.max_copy_size && !self.is_host_work()).then_some(step)
            }
            Route::NativeCopy(copy) => {
                let is_whole = copy.height <= native::rows_per_call(&copy, &self.limits);
                (is_whole && !self.is_host_work()).then_some(Step::NativeCopy2D(copy))
            }
            _ => None,
        }
    }

    /// Gives `sink` each action in order.
    #[inline]
    pub fn actions(&self, resources: &Resources<'_>, sink: &mut impl Sink) -> Result<()> {
        if !self.is_host_work() {
            return self.body(resources, sink);
        }
        let starts_idle = matches!(self.runs, Runs::OnCpu | Runs::InCall);
        let (drains_first, drains_last) = match &self.route {
            Route::CpuFill(_) | Route::CpuCopy(_) => (true, false),
            // A download follows earlier work by itself, since it reads the device in its turn.
            Route::RingDownload(_) => (false, false),
            Route::NativeCopy(copy) => (is_host_side(copy.src.start.kind), self.ends_complete()),
            _ => (true, true),
        };
        if drains_first && !starts_idle {
            sink(Action::Drain)?;
        }
        self.body(resources, sink)?;
        if drains_last { sink(Action::Drain) } else { Ok(()) }
    }

    #[inline]
    fn body(&self, resources: &Resources<'_>, sink: &mut impl Sink) -> Result<()> {
        let limits = &self.limits;
        let pattern = &resources.pattern[..self.pattern_len()];
        let host = Location { address: resources.host, kind: self.host_kind() };
        let scratch = Location { address: resources.scratch, kind: MemoryKind::Device };
        match &self.route {
            &Route::CpuFill(Area { dst, width, height, .. }) => {
                sink(Action::Cpu(Transfer::Fill(Fill { dst, width, height, pattern })))
            }
            Route::NativeFill(area) => native::fill(area, pattern, limits, sink),
            Route::InlineFill(area) => sink(area.launch(KernelPattern::Inline(pattern))),
            Route::ResidentFill(area) => {
                let start = if kernel_reads_seed(limits) { host } else { scratch };
                if start == scratch {
                    native::copy_linear(scratch, host, self.needs().seed, limits, sink)?;
                }
                sink(area.launch(KernelPattern::Resident { start, len: area.period }))
            }
            Route::DoublingFill(area) => doubling::actions(area, host, scratch, limits, sink),
            Route::RingFill(area) => ring::fill(area, pattern, host, limits, sink),
            Route::CpuCopy(copy) => sink(Action::Cpu(Transfer::Copy(*copy))),
            Route::NativeCopy(copy) => native::copy(copy, limits, sink),
            Route::KernelCopy(copy) => sink(Action::Submit(Step::CopyKernel(*copy))),
            Route::StagedCopy(staged) => staged.actions(host, scratch, limits, sink),
            Route::RingUpload(via) => via.upload(host, limits, sink),
            Route::RingDownload(via) => via.download(host, limits, sink),
            Route::Skip(_) => Ok(()),
        }
    }
}

impl Route {
    /// What moving all of its bytes would cost the CPU.
    #[inline]
    fn cpu_cost(&self) -> usize {
        match self {
            Self::CpuFill(area)
            | Self::NativeFill(area)
            | Self::InlineFill(area)
            | Self::ResidentFill(area)
            | Self::DoublingFill(area)
            | Self::RingFill(area) => cpu_cost(area.width, area.height),
            Self::CpuCopy(copy)
            | Self::NativeCopy(copy)
            | Self::KernelCopy(copy)
            | Self::StagedCopy(Staged { copy, .. })
            | Self::RingUpload(ViaRing { copy, .. })
            | Self::RingDownload(ViaRing { copy, .. })
            | Self::Skip(copy) => cpu_cost(copy.width, copy.height),
        }
    }
}

/// What rows cost the CPU, in bytes.
#[inline]
fn cpu_cost(width: usize, height: usize) -> usize {
    width.max(crossover::CACHE_LINE).saturating_mul(height)
}

/// Whether the kernel reads a pattern as fast from the seed as from the device's own memory.
fn kernel_reads_seed(limits: &Limits) -> bool {
    limits.processor == Processor::Cpu
        && limits.has_host_memory
        && limits.kernel_reach.contains(MemoryKind::Host)
}

fn host_kind(limits: &Limits) -> MemoryKind {
    if limits.has_host_memory { MemoryKind::Host } else { MemoryKind::Pageable }
}

fn is_host_side(kind: MemoryKind) -> bool {
    matches!(kind, MemoryKind::Host | MemoryKind::Pageable)
}

fn is_host_to_driver(kind: MemoryKind, limits: &Limits) -> bool {
    is_host_side(kind) || (kind == MemoryKind::Shared && limits.shared_is_host_side)
}

/// Whether the CPU reaches this memory at full speed.
fn cpu_reaches(kind: MemoryKind, limits: &Limits) -> bool {
    is_host_side(kind) || limits.processor != Processor::Gpu
}

/// Whether the CPU reaches this memory at all. Shared memory has to migrate first.
fn cpu_may_touch(kind: MemoryKind, limits: &Limits) -> bool {
    cpu_reaches(kind, limits) || kind == MemoryKind::Shared
}

fn driver_blocks(dst: MemoryKind, src: MemoryKind, limits: &Limits) -> bool {
    let pageable = dst == MemoryKind::Pageable || src == MemoryKind::Pageable;
    let is_host = |kind| is_host_to_driver(kind, limits);
    limits.host_copies_block && (pageable || (is_host(dst) && is_host(src)))
}
