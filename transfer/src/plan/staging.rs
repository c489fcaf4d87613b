//! A copy between host and device through two buffers, so that the CPU packs one while the
//! device moves the other.

use super::copy::{
    copy_engine_takes, driver_splits_rows, is_tall_and_narrow, join_dense_rows, kernel_is_fastest,
    kernel_reaches, split_at,
};
use super::{Action, Needs, Sink, crossover, host_kind, is_host_to_driver, native};
use urchin_hal::Result;
use urchin_hal::limits::Limits;
use urchin_hal::memory::{Location, MemoryKind};
use urchin_hal::step::Step;
use urchin_hal::transfer::{RectCopy, Transfer};

/// A copy with one host side, and the chunks that it is cut into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Staged {
    pub copy: RectCopy,
    /// A chunk is some whole rows, or part of one row.
    chunk_width: usize,
    chunk_height: usize,
    /// Whether chunks stop in device memory, because nothing spreads rows straight from the host.
    via_scratch: bool,
}

impl Staged {
    pub const BUFFERS: usize = 2;

    /// For a copy on a GPU with at most one host side.
    #[inline]
    pub(super) fn where_it_pays(copy: &RectCopy, limits: &Limits) -> Option<Self> {
        let (host, device) = match (copy.dst, copy.src) {
            (host, device) | (device, host) if is_host_to_driver(host.start.kind, limits) => {
                (host, device)
            }
            _ => return None,
        };
        let pinning_helps = host.start.kind == MemoryKind::Pageable && limits.has_host_memory;
        if copy.height == 1 {
            let large = copy.width >= crossover::STAGED_MIN;
            return (pinning_helps && large && limits.host_copies_block)
                .then(|| Self::new(copy, false));
        }
        let reach = limits.kernel_reach;
        let device_is_dense = device.pitch == copy.width;
        if !pinning_helps && kernel_reaches(copy, limits) {
            None
        } else if limits.copy_2d.is_some() {
            let pays = match pinning_helps {
                true => !driver_stages_well(copy, limits),
                false if device_is_dense => is_slow_on_copy_engine(copy, limits),
                false => takes_too_many_transfers(copy, limits),
            };
            // The copy between staging and device has the same pitches in either direction.
            let staging = Location { address: 0, kind: host_kind(limits) };
            let pinned = split_at(&RectCopy { dst: device, ..*copy }, staging).1;
            let via_scratch =
                driver_splits_rows(&pinned, limits) && !kernel_reaches(&pinned, limits);
            pays.then(|| Self::new(copy, via_scratch))
        } else if device_is_dense {
            Some(Self::new(copy, false))
        } else if reach.contains(device.start.kind) {
            let via_scratch = !reach.contains(host_kind(limits));
            (!via_scratch || reach.contains(MemoryKind::Device))
                .then(|| Self::new(copy, via_scratch))
        } else {
            None
        }
    }

    fn new(copy: &RectCopy, via_scratch: bool) -> Self {
        let size = (copy.width * copy.height)
            .div_ceil(crossover::STAGED_CHUNKS)
            .next_multiple_of(crossover::CACHE_LINE)
            .clamp(crossover::STAGED_CHUNK_MIN, crossover::STAGED_CHUNK_MAX);
        let chunk_width = copy.width.min(size);
        let chunk_height = copy.height.min(size / chunk_width);
        Self {
            copy: *copy,
            chunk_width,
            chunk_height,
            via_scratch: via_scratch && chunk_height > 1,
        }
    }

    pub fn chunk_count(&self) -> usize {
        self.copy.width.div_ceil(self.chunk_width) * self.copy.height.div_ceil(self.chunk_height)
    }

    pub fn buffer_size(&self) -> usize {
        (self.chunk_width * self.chunk_height).next_multiple_of(crossover::CACHE_LINE)
    }

    pub(super) fn needs(&self) -> Needs {
        let staging = self.buffer_size() * self.chunk_count().min(Self::BUFFERS);
        let scratch = if self.via_scratch { self.buffer_size() } else { 0 };
        Needs { staging, scratch, ..Needs::default() }
    }

    pub(super) fn launches_kernels(&self, limits: &Limits) -> bool {
        let staging = Location { address: 0, kind: host_kind(limits) };
        let scratch = Location { address: 0, kind: MemoryKind::Device };
        let mut launches = false;
        let listed = self.actions(staging, scratch, limits, &mut |action: Action<'_>| {
            launches |= matches!(action, Action::Submit(Step::CopyKernel(_)));
            Ok(())
        });
        listed.is_ok() && launches
    }

    pub(super) fn actions(
        &self,
        staging: Location,
        scratch: Location,
        limits: &Limits,
        sink: &mut impl Sink,
    ) -> Result<()> {
        let scratch = self.via_scratch.then_some(scratch);
        let pipeline = Pipeline { staged: self, staging, scratch, limits };
        if is_host_to_driver(self.copy.src.start.kind, limits) {
            pipeline.upload(sink)
        } else {
            pipeline.download(sink)
        }
    }

    fn chunk(&self, index: usize) -> RectCopy {
        let RectCopy { dst, src, width, height } = self.copy;
        let per_row = width.div_ceil(self.chunk_width);
        let (row, column) =
            (index / per_row * self.chunk_height, index % per_row * self.chunk_width);
        RectCopy {
            dst: dst.at(row, column),
            src: src.at(row, column),
            width: self.chunk_width.min(width - column),
            height: self.chunk_height.min(height - row),
        }
    }
}

fn driver_stages_well(copy: &RectCopy, limits: &Limits) -> bool {
    let is_aligned = (copy.dst.pitch | copy.src.pitch).is_multiple_of(16);
    let most_rows = if is_aligned { crossover::DMA_FEW_ROWS } else { crossover::STAGED_ODD_ROWS };
    copy.height <= most_rows
        && copy.width * copy.height < crossover::STAGED_MIN
        && copy_engine_takes(copy, limits)
}

fn is_slow_on_copy_engine(copy: &RectCopy, limits: &Limits) -> bool {
    is_tall_and_narrow(copy) || !copy_engine_takes(copy, limits)
}

fn takes_too_many_transfers(copy: &RectCopy, limits: &Limits) -> bool {
    copy.height > crossover::SPLIT_ROWS_MAX
        && copy.width < crossover::SPLIT_WIDTH_MIN
        && driver_splits_rows(copy, limits)
}

struct Pipeline<'a> {
    staged: &'a Staged,
    staging: Location,
    scratch: Option<Location>,
    limits: &'a Limits,
}

impl Pipeline<'_> {
    fn upload(&self, sink: &mut impl Sink) -> Result<()> {
        for index in 0..self.staged.chunk_count() {
            let (pack, send) = self.halves(index);
            if index >= Staged::BUFFERS {
                sink(Action::Await(index % Staged::BUFFERS))?;
            }
            sink(Action::Cpu(Transfer::Copy(pack)))?;
            self.through_scratch(&send, sink)?;
            self.mark(index, sink)?;
        }
        Ok(())
    }

    fn download(&self, sink: &mut impl Sink) -> Result<()> {
        let count = self.staged.chunk_count();
        (0..count.min(Staged::BUFFERS)).try_for_each(|index| self.fetch(index, sink))?;
        for index in 0..count {
            let is_last = index + 1 == count;
            sink(if is_last { Action::Drain } else { Action::Await(index % Staged::BUFFERS) })?;
            sink(Action::Cpu(Transfer::Copy(self.halves(index).1)))?;
            if index + Staged::BUFFERS < count {
                self.fetch(index + Staged::BUFFERS, sink)?;
            }
        }
        Ok(())
    }

    fn fetch(&self, index: usize, sink: &mut impl Sink) -> Result<()> {
        self.through_scratch(&self.halves(index).0, sink)?;
        self.mark(index, sink)
    }

    /// The last chunk needs no mark, since the stream is drained after it.
    fn mark(&self, index: usize, sink: &mut impl Sink) -> Result<()> {
        if index + 1 == self.staged.chunk_count() {
            return Ok(());
        }
        sink(Action::Mark(index % Staged::BUFFERS))
    }

    /// The copy of a chunk into its buffer, and the copy out of that.
    fn halves(&self, index: usize) -> (RectCopy, RectCopy) {
        let buffer = self.staging.offset(index % Staged::BUFFERS * self.staged.buffer_size());
        split_at(&self.staged.chunk(index), buffer)
    }

    fn through_scratch(&self, pinned: &RectCopy, sink: &mut impl Sink) -> Result<()> {
        let Some(scratch) = self.scratch else { return self.on_device(pinned, sink) };
        let (first, second) = split_at(pinned, scratch);
        self.on_device(&first, sink)?;
        self.on_device(&second, sink)
    }

    fn on_device(&self, pinned: &RectCopy, sink: &mut impl Sink) -> Result<()> {
        if kernel_is_fastest(&join_dense_rows(pinned), self.limits) {
            sink(Action::Submit(Step::CopyKernel(*pinned)))
        } else {
            native::copy(pinned, self.limits, sink)
        }
    }
}
