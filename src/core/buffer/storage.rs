//! A buffer's bytes: in one place that all devices reach, or else [`Roaming`] between them.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use urchin_hal::Result;

use super::replica::Replica;
use super::roaming::{Roaming, Wanted};
use crate::core::context::Context;
use crate::core::device::Device;
use crate::core::queue::Queue;
use crate::schedule::{Dependencies, Memory};

pub enum Storage {
    Fixed(Replica),
    Roaming(Mutex<Roaming>),
}

impl Storage {
    /// `first` holds the initial bytes. Without it, nothing is allocated until a device needs it.
    pub fn new(context: &Context, size: usize, first: Option<Replica>) -> Self {
        match first {
            Some(only) if context.devices.iter().all(|device| only.serves(device)) => {
                Self::Fixed(only)
            }
            first => Self::Roaming(Mutex::new(Roaming::new(size, first))),
        }
    }

    /// Reads the copy that `device` uses, whether or not it is up to date.
    #[inline]
    pub fn with_replica<T>(
        &self,
        context: &Context,
        device: &Arc<Device>,
        read: impl FnOnce(&Replica) -> T,
    ) -> Result<T> {
        match self {
            Self::Fixed(only) => Ok(read(only)),
            Self::Roaming(roaming) => roaming.lock().replica(context, device).map(read),
        }
    }

    /// The blocks that it owns, unless it also owns a buffer of the driver's.
    pub fn blocks(&self) -> Option<Memory> {
        let mut memory = Memory::default();
        let mut add = |replica: &Replica| replica.add_block_to(&mut memory);
        let has_only_blocks = match self {
            Self::Fixed(only) => add(only),
            Self::Roaming(roaming) => roaming.lock().replicas().iter().all(add),
        };
        has_only_blocks.then_some(memory)
    }

    /// The device on which the byte at `offset` is up to date, if any is.
    pub fn home(&self, offset: usize) -> Option<Arc<Device>> {
        match self {
            Self::Fixed(only) => Some(Arc::clone(&only.device)),
            Self::Roaming(roaming) => roaming.lock().home(offset),
        }
    }

    /// For a buffer over lent memory, the parts of `range` that this memory lacks.
    pub fn newer_than_lent(&self, range: &Range<usize>) -> Vec<Range<usize>> {
        match self {
            Self::Fixed(_) => Vec::new(),
            Self::Roaming(roaming) => roaming.lock().newer_than_lent(range),
        }
    }

    /// Brings bytes to the queue's device ahead of a command, and adds to that command's `waits`.
    #[inline]
    pub fn acquire(
        &self,
        queue: &Arc<Queue>,
        wanted: &Wanted<'_>,
        waits: &mut Dependencies,
    ) -> Result<()> {
        let Self::Roaming(roaming) = self else { return Ok(()) };
        roaming.lock().acquire(
            &queue.context,
            &queue.device,
            wanted,
            waits,
            // SAFETY: the copy is between replicas, which are only ever freed through the reaper.
            |copy, waits| unsafe { queue.submit_tracked(copy, waits) },
        )
    }

    /// Brings bytes to a device now, for the application's own driver calls.
    pub fn acquire_now(
        &self,
        context: &Context,
        device: &Arc<Device>,
        wanted: &Wanted<'_>,
    ) -> Result<()> {
        let Self::Roaming(roaming) = self else { return Ok(()) };
        let mut waits = Dependencies::new();
        roaming.lock().acquire(context, device, wanted, &mut waits, |copy, waits| {
            waits.iter().try_for_each(|wait| wait.wait())?;
            // SAFETY: the copy is between live replicas, and earlier work on them has ended.
            unsafe { context.transfer_now(device, copy) }.map(|()| None)
        })?;
        waits.iter().try_for_each(|wait| wait.wait())
    }
}
