//! The planner: a transfer and a device's limits become a list of actions. It needs no device.
//!
//! [`Plan::new`] picks a [`Route`], [`Plan::needs`] says what memory that takes, and
//! [`Plan::actions`] spells it out one action at a time. None of them allocates.

mod columns;
mod copy;
pub mod crossover;
mod describe;
mod doubling;
mod fill;
mod native;
mod period;
mod staging;

pub use columns::Columns;
pub use fill::Area;
pub use period::shortest_period;
pub use staging::Staged;

use urchin_hal::Result;
use urchin_hal::limits::{Limits, Processor};
use urchin_hal::memory::{Location, MemoryKind};
use urchin_hal::step::{KernelPattern, Step};
use urchin_hal::transfer::{Fill, RectCopy, Transfer};

/// How one transfer is carried out on one device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    limits: Limits,
    route: Route,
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
    CpuCopy(RectCopy),
    NativeCopy(RectCopy),
    KernelCopy(RectCopy),
    StagedCopy(Staged),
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
}

/// What a plan works with. Only the parts that it [`Needs`] are looked at.
#[derive(Clone, Copy, Debug, Default)]
pub struct Resources<'a> {
    /// At least the first [`Plan::pattern_len`] bytes of the pattern.
    pub pattern: &'a [u8],
    /// The seed or the staging memory, of the kind [`Plan::host_kind`].
    pub host: usize,
    pub scratch: usize,
}

/// One thing to do. Only a plan that [is host work](Plan::is_host_work) has more than steps.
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
    #[inline]
    pub fn new(transfer: &Transfer<'_>, limits: &Limits) -> Self {
        let route = match transfer {
            Transfer::Fill(request) => fill::route(request, limits),
            Transfer::Copy(request) => copy::route(request, limits),
        };
        Self { limits: *limits, route }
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
            Route::CpuFill(area) | Route::NativeFill(area) | Route::InlineFill(area) => area.period,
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
            _ => Needs::default(),
        }
    }

    /// Whether one of its steps is a launch of Urchin's kernels.
    #[inline]
    pub fn launches_kernels(&self) -> bool {
        match self.route {
            Route::InlineFill(_) | Route::ResidentFill(_) | Route::KernelCopy(_) => true,
            Route::StagedCopy(_) => {
                let mut launches = false;
                let _ = self.actions(&Resources::default(), &mut |action: Action<'_>| {
                    launches |= matches!(action, Action::Submit(Step::CopyKernel(_)));
                    Ok(())
                });
                launches
            }
            _ => false,
        }
    }

    /// Whether it waits for the stream or works on the CPU. If so, it is complete when its
    /// actions end.
    #[inline]
    pub fn is_host_work(&self) -> bool {
        let blocks = |dst, src| driver_blocks(dst, src, &self.limits);
        match &self.route {
            Route::CpuFill(_) | Route::CpuCopy(_) | Route::StagedCopy(_) => true,
            Route::NativeCopy(copy) => blocks(copy.dst.start.kind, copy.src.start.kind),
            Route::ResidentFill(_) => blocks(MemoryKind::Device, self.host_kind()),
            Route::DoublingFill(area) => blocks(area.dst.start.kind, self.host_kind()),
            Route::NativeFill(_) | Route::InlineFill(_) | Route::KernelCopy(_) | Route::Skip(_) => {
                false
            }
        }
    }

    /// Whether it is a copy that may hold its caller up, as the driver's own call would.
    #[inline]
    pub fn is_short_copy(&self) -> bool {
        matches!(&self.route, Route::NativeCopy(copy) | Route::StagedCopy(Staged { copy, .. })
            if cpu_cost(copy.width, copy.height) <= crossover::COPY_IN_CALLER_MAX)
    }

    /// What is left of it on an idle stream. The driver's own copy then has nothing to wait for,
    /// and its end matters only if a later command's caller may read what it writes. The wait would
    /// last through other streams' transfers.
    pub fn on_idle_stream(mut self) -> Self {
        if matches!(&self.route, Route::NativeCopy(copy) if !is_host_side(copy.dst.start.kind)) {
            self.limits.host_copies_block = false;
        }
        self
    }

    /// Whether it is the driver's own copy out of a device's memory.
    #[inline]
    fn is_native_download(&self) -> bool {
        matches!(&self.route, Route::NativeCopy(copy) if !is_host_side(copy.src.start.kind))
    }

    /// Whether one upload from pinned memory is quicker, where the stream has an
    /// [outbox](crate::executor::Outbox) with room for the bytes.
    #[inline]
    pub fn prefers_outbox(&self) -> bool {
        self.limits.has_quick_uploads
            && match &self.route {
                Route::InlineFill(area) | Route::ResidentFill(area) | Route::DoublingFill(area) => {
                    fill::is_one_upload(area) && area.width <= crossover::OUTBOX_MAX
                }
                Route::NativeCopy(copy) | Route::StagedCopy(Staged { copy, .. }) => {
                    copy.src.start.kind == MemoryKind::Pageable
                        && cpu_cost(copy.width, copy.height) <= crossover::OUTBOX_MAX
                }
                _ => false,
            }
    }

    /// Whether it is a download that ends sooner with a stop in the stream's outbox.
    #[inline]
    pub fn prefers_pinned_stop(&self) -> bool {
        self.limits.has_quick_uploads
            && self.is_host_work()
            && matches!(&self.route, Route::NativeCopy(copy)
                if copy.dst.start.kind == MemoryKind::Pageable
                    && cpu_cost(copy.width, copy.height) <= crossover::OUTBOX_MAX)
    }

    /// Fills that together do this one sooner, if each is issued as soon as its pattern is taken.
    #[inline]
    pub fn columns<'a>(&self, pattern: &'a [u8]) -> Option<Columns<'a>> {
        let area = match &self.route {
            Route::ResidentFill(area) => area,
            Route::DoublingFill(area) if fill::is_one_upload(area) => area,
            _ => return None,
        };
        let overlaps = self.limits.processor == Processor::Gpu && self.limits.has_host_memory;
        overlaps.then(|| Columns::where_they_pay(area, pattern))?
    }

    /// All of its actions, if they are one call of the driver's. An application could make that
    /// call itself, so the way there is kept short.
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
        // A download follows earlier work by itself, since it reads the device in its turn.
        if !self.is_native_download() {
            sink(Action::Drain)?;
        }
        self.body(resources, sink)?;
        match self.route {
            Route::CpuFill(_) | Route::CpuCopy(_) => Ok(()),
            _ => sink(Action::Drain),
        }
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
            Route::CpuCopy(copy) => sink(Action::Cpu(Transfer::Copy(*copy))),
            Route::NativeCopy(copy) => native::copy(copy, limits, sink),
            Route::KernelCopy(copy) => sink(Action::Submit(Step::CopyKernel(*copy))),
            Route::StagedCopy(staged) => staged.actions(host, scratch, limits, sink),
            Route::Skip(_) => Ok(()),
        }
    }
}

/// Whether the calling thread should do this transfer itself, given a stream with nothing in
/// flight: it would be done before a worker or a device had started.
#[inline(always)]
pub fn is_done_in_caller(transfer: &Transfer<'_>, limits: &Limits) -> bool {
    let reaches = |location: Location| cpu_reaches(location.kind, limits);
    let is_reached = match transfer {
        Transfer::Fill(fill) => reaches(fill.dst.start),
        Transfer::Copy(copy) => reaches(copy.dst.start) && reaches(copy.src.start),
    };
    is_reached && suits_caller(transfer, limits)
}

/// Whether a caller may be held up for the length of this transfer, with its pattern read in place.
#[inline(always)]
pub fn suits_caller(transfer: &Transfer<'_>, limits: &Limits) -> bool {
    let most = crossover::in_caller_max(limits.processor);
    match transfer {
        Transfer::Fill(fill) => {
            let cost = cpu_cost(fill.width, fill.height);
            let has_few_repeats = || cost / crossover::IN_CALLER_REPEATS <= fill.pattern.len();
            (cost <= most || has_few_repeats()) && !fill.spans_its_pattern()
        }
        Transfer::Copy(copy) => cpu_cost(copy.width, copy.height) <= most,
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
