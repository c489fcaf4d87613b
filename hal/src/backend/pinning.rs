//! A driver's calls that pin the application's own memory in place.

use std::ops::Range;

use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PinUse {
    /// A hint. Only fills and copies name the range, which has any bounds.
    Transfers,
    /// Whole pages, which kernels use as host USM.
    ReadWrite,
    /// The same, for pages that the host may not be allowed to write.
    ReadOnly,
}

pub trait Pinning {
    /// The same number for all contexts that see each other's pins, and for no others.
    fn scope(&self) -> usize;

    /// Afterwards the range is [`MemoryKind::Host`](crate::memory::MemoryKind::Host). A copy that
    /// names it, or lies across its ends, may still call it pageable.
    ///
    /// # Safety
    /// The range meets no other pin of the scope, and is mapped whenever a command uses the pin.
    unsafe fn pin(&self, range: Range<usize>, purpose: PinUse) -> Result<Box<dyn Pin>>;
}

/// Dropping it unpins the range, which may wait for every kernel of the device.
pub trait Pin: Send + Sync {}
