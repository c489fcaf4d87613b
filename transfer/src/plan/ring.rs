//! Small transfers between host and device that pass through the stream's ring of pinned memory.
//!
//! An upload's bytes are put in the ring during its call, so it needs no worker and no wait. A
//! download lands in the ring, and is unpacked after one wait.

use urchin_hal::Result;
use urchin_hal::limits::Limits;
use urchin_hal::memory::{Location, MemoryKind, Rows};
use urchin_hal::step::Step;
use urchin_hal::transfer::{Fill, RectCopy, Transfer};

use super::copy::{self, split_at};
use super::{
    Action, Area, Route, Sink, Situation, StreamState, cpu_cost, crossover, driver_blocks, fill,
    is_host_to_driver, native,
};

/// Stands for the ring while a route is chosen. It is aligned, and overlaps no real memory.
const ANY_SLOT: Location = Location { address: 1 << (usize::BITS - 1), kind: MemoryKind::Host };

/// A copy with one pageable side, whose rows stop in the ring with no gaps between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ViaRing {
    pub copy: RectCopy,
    /// Whether Urchin's kernel moves the rows between ring and device, rather than the driver.
    pub by_kernel: bool,
}

/// The route through the ring that beats `route`, if there is one.
#[inline(always)]
pub(super) fn improve(route: &Route, limits: &Limits, situation: &impl Situation) -> Option<Route> {
    let has_ring = limits.has_quick_uploads && limits.has_host_memory;
    if !has_ring || situation.state() == StreamState::Exposed {
        return None;
    }
    match route {
        Route::InlineFill(area) | Route::ResidentFill(area) | Route::DoublingFill(area) => {
            let pays = fill::is_one_upload(area)
                && area.width <= crossover::RING_MAX
                && !is_host_to_driver(area.dst.start.kind, limits);
            (pays && situation.has_ring_room(area.width)).then_some(Route::RingFill(*area))
        }
        Route::NativeCopy(copy) => improve_copy(copy, true, limits, situation),
        // A download of several chunks is unpacked while it still arrives, which is quicker.
        Route::StagedCopy(staged) => {
            improve_copy(&staged.copy, staged.chunk_count() == 1, limits, situation)
        }
        _ => None,
    }
}

#[inline]
fn improve_copy(
    copy: &RectCopy,
    suits_download: bool,
    limits: &Limits,
    situation: &impl Situation,
) -> Option<Route> {
    let is_upload = copy.src.start.kind == MemoryKind::Pageable;
    let is_download = copy.dst.start.kind == MemoryKind::Pageable;
    // A driver that does not block on pageable memory keeps the order by itself.
    let pays = is_upload != is_download
        && limits.host_copies_block
        && cpu_cost(copy.width, copy.height) <= crossover::RING_MAX;
    if !pays {
        return None;
    }
    let (into_ring, out_of_ring) = split_at(copy, ANY_SLOT);
    if is_download {
        let by_kernel = suits_download.then(|| moves_by_kernel(&into_ring, limits))??;
        return Some(Route::RingDownload(ViaRing { copy: *copy, by_kernel }));
    }
    // An upload reads its source during the call, ahead of all that the stream holds.
    let source_is_final = match situation.state() {
        StreamState::Idle => true,
        StreamState::Busy => !limits.kernels_write_pageable,
        StreamState::Waiting | StreamState::Exposed => false,
    };
    let by_kernel = source_is_final.then(|| moves_by_kernel(&out_of_ring, limits))??;
    (situation.has_ring_room(copy.width * copy.height))
        .then_some(Route::RingUpload(ViaRing { copy: *copy, by_kernel }))
}

/// Whether a kernel does this copy between ring and device. `None` if it would be host work.
#[inline]
fn moves_by_kernel(pinned: &RectCopy, limits: &Limits) -> Option<bool> {
    match copy::route(pinned, limits) {
        Route::KernelCopy(_) => Some(true),
        Route::NativeCopy(RectCopy { dst, src, .. }) => {
            (!driver_blocks(dst.start.kind, src.start.kind, limits)).then_some(false)
        }
        _ => None,
    }
}

#[inline]
pub(super) fn fill(
    area: &Area,
    pattern: &[u8],
    slot: Location,
    limits: &Limits,
    sink: &mut impl Sink,
) -> Result<()> {
    let dst = Rows { start: slot, pitch: area.width };
    sink(Action::Cpu(Transfer::Fill(Fill { dst, width: area.width, height: 1, pattern })))?;
    native::copy_linear(area.dst.start, slot, area.width, limits, sink)
}

impl ViaRing {
    #[inline]
    pub(super) fn upload(
        &self,
        slot: Location,
        limits: &Limits,
        sink: &mut impl Sink,
    ) -> Result<()> {
        let (pack, send) = split_at(&self.copy, slot);
        sink(Action::Cpu(Transfer::Copy(pack)))?;
        self.on_device(&send, limits, sink)
    }

    #[inline]
    pub(super) fn download(
        &self,
        slot: Location,
        limits: &Limits,
        sink: &mut impl Sink,
    ) -> Result<()> {
        let (fetch, unpack) = split_at(&self.copy, slot);
        self.on_device(&fetch, limits, sink)?;
        sink(Action::Drain)?;
        sink(Action::Cpu(Transfer::Copy(unpack)))
    }

    #[inline]
    fn on_device(&self, pinned: &RectCopy, limits: &Limits, sink: &mut impl Sink) -> Result<()> {
        match self.by_kernel {
            true => sink(Action::Submit(Step::CopyKernel(*pinned))),
            false => native::copy(pinned, limits, sink),
        }
    }
}
