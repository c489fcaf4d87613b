//! Small transfers between the host and the device that go through a stream's [`Outbox`].

use std::fmt;

use super::perform::{on_cpu, perform, submit_alone};
use super::prepared::Memory;
use super::{Executor, Outbox};
use crate::cpu;
use crate::plan::{Action, Plan, Resources, Route};
use urchin_hal::Result;
use urchin_hal::backend::Stream;
use urchin_hal::memory::{Location, MemoryKind, Rows};
use urchin_hal::step::Step;
use urchin_hal::transfer::{Fill, RectCopy, Transfer};

impl Executor {
    /// Puts the transfer's bytes into the outbox, and uploads them from there.
    ///
    /// # Safety
    /// As for [`Self::try_run`], with a transfer that [prefers](Plan::prefers_outbox) this.
    #[inline(never)]
    pub(super) unsafe fn send(
        &self,
        transfer: &Transfer<'_>,
        stream: &dyn Stream,
        outbox: &Outbox,
        idle: bool,
    ) -> Option<Result<()>> {
        let (dst, width, height) = match *transfer {
            Transfer::Fill(Fill { dst, width, height, .. }) => (dst, width, height),
            // The source is read now. Of earlier work, only a kernel could still write to it.
            Transfer::Copy(_) if self.has_system_usm && !idle => return None,
            Transfer::Copy(RectCopy { dst, width, height, .. }) => (dst, width, height),
        };
        let size = width * height;
        let dense = pinned_rows(outbox.reserve(size, &self.outboxes, stream, idle)?, width);
        let upload = self.leg(RectCopy { dst, src: dense, width, height })?;
        let pack = match *transfer {
            Transfer::Fill(fill) => Transfer::Fill(Fill { dst: dense, ..fill }),
            Transfer::Copy(copy) => Transfer::Copy(RectCopy { dst: dense, ..copy }),
        };
        log::debug!("through the outbox: {}, then {upload}", Action::Cpu(pack));
        // SAFETY: the outbox keeps its bytes for this upload alone, and the caller keeps the rest.
        unsafe {
            match &pack {
                Transfer::Fill(fill) => cpu::fill(fill),
                Transfer::Copy(copy) => cpu::pack(copy, copy),
            }
            // The next upload's lines come back from the device's side during the driver's call.
            cpu::claim(dense.start.address + size, size);
            Some(upload.submit(stream))
        }
    }

    /// Downloads into the outbox, and unpacks from there.
    ///
    /// # Safety
    /// The memory that it names is allocated, and the stream has nothing in flight.
    pub(super) unsafe fn fetch(
        &self,
        copy: &RectCopy,
        stream: &dyn Stream,
        outbox: &Outbox,
    ) -> Option<Result<()>> {
        let size = copy.width * copy.height;
        let dense = pinned_rows(outbox.reserve(size, &self.outboxes, stream, true)?, copy.width);
        let download = self.leg(RectCopy { dst: dense, ..*copy })?;
        let unpack = Transfer::Copy(RectCopy { src: dense, ..*copy });
        log::debug!("through the outbox: {download}, then {}", Action::Cpu(unpack));
        // SAFETY: the outbox keeps its bytes for this download alone, and the caller the rest.
        let arrived = unsafe { download.submit(stream) }
            .and_then(|()| stream.finish().map_err(|error| stream.settled(error)));
        // SAFETY: both sides are the host's, and the stream is done with them.
        Some(arrived.map(|()| unsafe { on_cpu(&unpack) }))
    }

    /// The way between the outbox and the device, unless it would hold the caller up.
    #[inline(always)]
    fn leg(&self, copy: RectCopy) -> Option<Leg> {
        let RectCopy { dst, src, width: size, height } = copy;
        let on_device = [dst, src].iter().any(|rows| rows.start.kind == MemoryKind::Device);
        if height == 1 && on_device && size <= self.limits.max_copy_size {
            return Some(Leg::Row(copy));
        }
        let plan = self.plan(&Transfer::Copy(copy), &self.limits);
        (!plan.is_host_work()).then_some(Leg::Plan(plan))
    }
}

fn pinned_rows(address: usize, pitch: usize) -> Rows {
    Rows { start: Location { address, kind: MemoryKind::Host }, pitch }
}

/// One row needs no planning, which would show beside the driver's call.
enum Leg {
    Row(RectCopy),
    Plan(Plan),
}

impl Leg {
    /// # Safety
    /// The memory that it names stays allocated until it is done.
    #[inline(always)]
    unsafe fn submit(&self, stream: &dyn Stream) -> Result<()> {
        // SAFETY: the caller keeps the memory, and a copy with a pinned side needs no more.
        unsafe {
            match self {
                &Self::Row(RectCopy { dst, src, width: size, .. }) => {
                    submit_alone(Step::NativeCopy { dst: dst.start, src: src.start, size }, stream)
                }
                Self::Plan(plan) => {
                    perform(plan, &Resources::default(), &Memory::default(), stream, false)
                }
            }
        }
    }
}

impl fmt::Display for Leg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Row(copy) => write!(f, "{}: {copy}", Route::NativeCopy(*copy).name()),
            Self::Plan(plan) => fmt::Display::fmt(plan, f),
        }
    }
}
