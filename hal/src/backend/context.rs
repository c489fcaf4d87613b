//! Contexts: memory, and the maker of every other object.

use std::any::Any;

use urchin_abi::{ur_native_handle_t, ur_queue_flags_t};

use super::{
    Device, DeviceQueue, GraphBuilder, Imported, Kernel, Marker, Metadata, Module, NativeGraph,
    ProgramBytes, Stream, StreamOptions, no_native_handles,
};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum UsmKind {
    Host,
    Device,
    Shared,
}

#[derive(Clone, Copy)]
pub struct AllocationRequest<'a> {
    pub kind: UsmKind,
    /// The owner. For host memory, any device of the context.
    pub device: &'a dyn Device,
    /// At least 1.
    pub size: usize,
}

/// A range of memory that the driver knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocation {
    pub base: usize,
    pub size: usize,
    pub kind: UsmKind,
    /// The owner's [`Device::native`] handle. `None` for host memory, or where none is known.
    pub device: Option<ur_native_handle_t>,
}

/// A buffer as the driver's own API has it. Dropping it releases what Urchin owns of that.
pub trait NativeBuffer: Any + Send + Sync {
    fn handle(&self) -> ur_native_handle_t;

    /// Where steps and kernel arguments find its bytes. `base` is its first byte.
    fn memory(&self) -> Allocation;
}

/// When Urchin's own kernels are loaded on a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KernelLoading {
    /// Before the context's first command there: a load is quick, but waits for running kernels.
    AtOnce,
    /// A compiler starts in the background before that command, for the same reason.
    CompiledEarly,
    /// A compiler starts in the background when a transfer first has a use for them.
    CompiledOnDemand,
}

pub trait Context: Any + Send + Sync {
    /// Allocates at the driver's own alignment. The library pads for a larger one, and caches.
    /// A lack of memory is `OUT_OF_DEVICE_MEMORY`, or `OUT_OF_HOST_MEMORY` for host memory.
    fn allocate(&self, request: AllocationRequest<'_>) -> Result<usize>;

    /// The alignment that every allocation is sure to have.
    fn alignment(&self) -> usize;

    /// # Safety
    /// `address` came from `allocate` with this request, and nothing uses it any more.
    unsafe fn free(&self, address: usize, request: AllocationRequest<'_>) -> Result<()>;

    /// Whether `free` first waits for every kernel that the device is running, on any stream.
    fn free_waits_for_kernels(&self) -> bool {
        false
    }

    /// Asks the driver about an address that Urchin did not allocate. `None` is pageable memory.
    fn find(&self, address: usize) -> Result<Option<Allocation>>;

    /// `None` if the driver has no virtual memory. [`Context::find`] knows what is mapped.
    fn virtual_memory(&self) -> Option<&dyn super::VirtualMemory> {
        None
    }

    /// `None` if the driver cannot pin the application's memory.
    fn pinning(&self) -> Option<&dyn super::Pinning> {
        None
    }

    /// `None` if the driver cannot share memory with other processes.
    fn sharing(&self) -> Option<&dyn super::Sharing> {
        None
    }

    /// `None` if the driver has no images that a kernel takes as arguments.
    fn images(&self) -> Option<&dyn super::Images> {
        None
    }

    /// `None` if the driver has no bindless images. [`Device::image_limits`] tells of each device.
    fn bindless_images(&self) -> Option<&dyn super::BindlessImages> {
        None
    }

    /// `None` if the driver imports nothing. A device's queries tell what it may be asked for.
    fn importer(&self) -> Option<&dyn super::Importer> {
        None
    }

    fn create_stream(&self, device: &dyn Device, options: StreamOptions)
    -> Result<Box<dyn Stream>>;

    /// Asked only of a device that has `UR_DEVICE_INFO_QUEUE_ON_DEVICE_PROPERTIES`.
    fn create_device_queue(
        &self,
        _device: &dyn Device,
        _flags: ur_queue_flags_t,
    ) -> Result<Box<dyn DeviceQueue>> {
        Err(Error::unsupported("queues on the device"))
    }

    fn own_kernel_loading(&self) -> KernelLoading {
        KernelLoading::CompiledOnDemand
    }

    /// Gets Urchin's kernels ready ahead of their first launch, on any thread. Until that has
    /// succeeded, plans do without.
    fn load_own_kernels(&self, _device: &dyn Device) -> Result<()> {
        Ok(())
    }

    /// Starts a graph of the driver's. With `None`, the library replays command buffers itself.
    fn create_graph(&self, _device: &dyn Device) -> Result<Option<Box<dyn GraphBuilder>>> {
        Ok(None)
    }

    fn create_native_graph(&self, _device: &dyn Device) -> Result<Box<dyn NativeGraph>> {
        Err(Error::unsupported("native commands inside a command buffer"))
    }

    /// Takes in a program's code for one device, without building it.
    fn create_module(
        &self,
        _device: &dyn Device,
        _code: ProgramBytes<'_>,
        _metadata: &Metadata,
    ) -> Result<Box<dyn Module>> {
        Err(Error::unsupported("kernels"))
    }

    /// Links compiled modules, which may be dropped afterwards. A failed link gives a module that
    /// is still at [`Stage::Source`](super::Stage::Source) and has the reason in its log.
    fn link(
        &self,
        _device: &dyn Device,
        _modules: &[&dyn Module],
        _options: &str,
    ) -> Result<Box<dyn Module>> {
        Err(Error::unsupported("kernels"))
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        no_native_handles()
    }

    /// Shows part of an allocation to the driver's own API, as a buffer over the same bytes.
    fn export_buffer(&self, _memory: Allocation) -> Result<Box<dyn NativeBuffer>> {
        no_native_handles()
    }

    /// # Safety
    /// The handle is a live buffer of this context.
    unsafe fn import_buffer(&self, _buffer: Imported) -> Result<Box<dyn NativeBuffer>> {
        no_native_handles()
    }

    /// `native_data` is the `pNativeData` of the caller's descriptor, where it gave one. Returns
    /// the stream and, where the driver tells it, the native handle of its device.
    ///
    /// # Safety
    /// The handle is a live queue of this context.
    unsafe fn import_stream(
        &self,
        _device: &dyn Device,
        _stream: Imported,
        _native_data: Option<i32>,
    ) -> Result<(Box<dyn Stream>, Option<ur_native_handle_t>)> {
        no_native_handles()
    }

    /// # Safety
    /// The handle is a live event of this context.
    unsafe fn import_marker(&self, _event: Imported) -> Result<Box<dyn Marker>> {
        no_native_handles()
    }

    /// Called for each device of the context. `None` if the program has no code for that one.
    /// Only the first module made is passed `owned`.
    ///
    /// # Safety
    /// The handle is a live program of this context.
    unsafe fn import_module(
        &self,
        _device: &dyn Device,
        _program: Imported,
    ) -> Result<Option<Box<dyn Module>>> {
        no_native_handles()
    }

    /// Returns the kernel and, where the driver tells it, the native handle of its program.
    ///
    /// # Safety
    /// The handle is a live kernel of this context.
    unsafe fn import_kernel(
        &self,
        _device: &dyn Device,
        _kernel: Imported,
    ) -> Result<(Box<dyn Kernel>, Option<ur_native_handle_t>)> {
        no_native_handles()
    }
}
