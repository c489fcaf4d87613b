//! Address ranges that the application backs with device memory itself.

use std::any::Any;
use std::ops::Range;

use super::{Context, Device};
use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    None,
    Read,
    ReadWrite,
}

/// Device memory with no address. Its mappings keep the bytes after it is dropped.
pub trait PhysicalMemory: Any + Send + Sync {}

/// A driver's one address space, which all its contexts share.
///
/// Each range is a whole number of granules, at least one. The backend refuses a range that is
/// not reserved or mapped as its driver demands, and its [`Context::find`] knows what is mapped.
pub trait AddressSpace: Send + Sync {
    fn serves(&self, device: &dyn Device) -> Result<bool>;

    /// A power of two: the least size that works, or else the one that works best.
    fn granularity(&self, context: &dyn Context, device: &dyn Device, least: bool)
    -> Result<usize>;

    /// `wish` is the address that the caller would like, or 0.
    fn reserve(&self, context: &dyn Context, wish: usize, size: usize) -> Result<usize>;

    fn free(&self, context: &dyn Context, range: Range<usize>) -> Result<()>;

    /// `users` are the context's devices. Those that can reach `device` get its mappings' access.
    fn allocate(
        &'static self,
        context: &dyn Context,
        device: &dyn Device,
        users: &[&dyn Device],
        size: usize,
    ) -> Result<Box<dyn PhysicalMemory>>;

    /// The memory has as many bytes after `offset` as the range.
    fn map(
        &self,
        range: Range<usize>,
        memory: &dyn PhysicalMemory,
        offset: usize,
        access: Access,
    ) -> Result<()>;

    /// # Safety
    /// No work in flight uses the range.
    unsafe fn unmap(&self, context: &dyn Context, range: Range<usize>) -> Result<()>;

    fn set_access(&self, context: &dyn Context, range: Range<usize>, access: Access) -> Result<()>;

    /// That of the mapping around an address.
    fn access(&self, address: usize) -> Result<Access>;
}
