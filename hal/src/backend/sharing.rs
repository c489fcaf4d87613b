//! A driver's calls that share device memory between processes.

use super::Device;
use crate::Result;

/// What a driver's own handle holds. It has this size in CUDA, HIP and Level Zero.
pub type SharedName = [u8; 64];

pub trait Sharing {
    /// # Safety
    /// `address` came from `allocate` as memory of `device`, and outlives the result.
    unsafe fn export(&self, address: usize, device: &dyn Device) -> Result<Box<dyn Exported>>;

    /// # Safety
    /// The name is that of an export of this backend in `process`, which outlives the result.
    unsafe fn open(
        &self,
        name: &SharedName,
        process: u32,
        device: &dyn Device,
    ) -> Result<Box<dyn Opened>>;
}

/// It is dropped once no other process has the memory open.
pub trait Exported: Send + Sync {
    fn name(&self) -> SharedName;
}

/// For a driver that keeps nothing for an export that the memory's free does not release.
impl Exported for SharedName {
    fn name(&self) -> SharedName {
        *self
    }
}

/// Dropping it unmaps the memory, which may wait for every kernel of the device.
pub trait Opened: Send + Sync {
    /// Where the exported address is in this process. [`Context::find`](super::Context::find)
    /// knows the memory there.
    fn address(&self) -> usize;
}
