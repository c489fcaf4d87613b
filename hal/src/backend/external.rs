//! Memory and semaphores that another API, such as Vulkan, has exported.

use std::os::fd::RawFd;
use std::sync::Arc;

use urchin_abi::ur_native_handle_t;

use super::{Device, DriverObject, NativeArray};
use crate::Result;
use crate::image::ArrayShape;

/// A stream's wait for a semaphore, or its signal.
#[derive(Clone, Copy, Debug)]
pub struct SemaphoreStep {
    pub semaphore: ur_native_handle_t,
    pub is_signal: bool,
    /// `None` for a binary semaphore.
    pub value: Option<u64>,
}

/// For each unsafe method, `memory` came from `import_memory` for the same device. What is made
/// from it keeps it alive.
#[allow(clippy::missing_safety_doc)]
pub trait Importer: Send + Sync {
    fn import_memory(
        &self,
        device: &dyn Device,
        descriptor: RawFd,
        size: usize,
    ) -> Result<Arc<dyn DriverObject>>;

    /// Maps all `size` bytes. The handle is their address, which [`find`](super::Context::find)
    /// knows as device memory.
    unsafe fn map_whole(
        &self,
        device: &dyn Device,
        memory: &Arc<dyn DriverObject>,
        size: usize,
    ) -> Result<Arc<dyn DriverObject>>;

    unsafe fn map_array(
        &self,
        device: &dyn Device,
        memory: &Arc<dyn DriverObject>,
        array: &ArrayShape,
    ) -> Result<NativeArray>;

    fn import_semaphore(
        &self,
        device: &dyn Device,
        descriptor: RawFd,
        is_timeline: bool,
    ) -> Result<Arc<dyn DriverObject>>;
}
