//! A driver's calls for virtual memory. The rules for them are in [`AddressSpace`].

use std::ops::Range;

use super::Device;
use crate::Result;
use crate::address_space::{AddressSpace, Mapping};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    None,
    Read,
    ReadWrite,
}

/// One context's calls. Each range and size is a whole number of granules, at least one.
pub trait VirtualMemory {
    /// The driver's one address space, which all its contexts share.
    fn space(&self) -> &AddressSpace;

    /// A power of two: the least size that works, or else the one that works best.
    fn granularity(&self, device: &dyn Device, least: bool) -> Result<usize>;

    /// `wish` is the address that the caller would like, or 0.
    fn reserve(&self, wish: usize, size: usize) -> Result<usize>;

    /// # Safety
    /// The range is one whole reservation, with no mapping.
    unsafe fn free(&self, range: Range<usize>) -> Result<()>;

    fn allocate(&self, device: &dyn Device, size: usize) -> Result<Box<dyn PhysicalMemory>>;
}

/// Device memory with no address. It is dropped after its last mapping and before its context.
pub trait PhysicalMemory: Send + Sync {
    /// Maps its first bytes, at first with no access.
    ///
    /// # Safety
    /// The range is reserved and vacant, and no longer than the memory.
    unsafe fn map(&self, range: Range<usize>) -> Result<()>;

    /// # Safety
    /// The range is one of its mappings, which no work in flight uses.
    unsafe fn unmap(&self, range: Range<usize>) -> Result<()>;

    /// Gives one of its mappings that mapping's access, on that mapping's devices. `run` gives its
    /// range together with those of its neighbours that have both already.
    fn grant(&self, mapping: &Mapping, run: &dyn Fn() -> Range<usize>) -> Result<()>;
}
