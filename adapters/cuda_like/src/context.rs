//! A context: memory, and the maker of streams, modules and graphs.

use std::sync::Arc;

use urchin_abi::{
    UR_RESULT_ERROR_INVALID_DEVICE, UR_RESULT_ERROR_INVALID_MEM_OBJECT,
    UR_RESULT_ERROR_INVALID_QUEUE, UR_RESULT_ERROR_OUT_OF_HOST_MEMORY, ur_native_handle_t,
};

use super::constants::{ATTACH_GLOBAL, HOST_MAPPED, HOST_PORTABLE};
use super::device::GpuDevice;
use super::graph::GpuGraphBuilder;
use super::kernel::GpuKernel;
use super::lowering::Lowering;
use super::marker::{Events, GpuMarker};
use super::module::GpuModule;
use super::on_device::OnDevice;
use super::pinning::GpuPinning;
use super::stream::GpuStream;
use super::virtual_memory::GpuVirtualMemory;
use super::{Driver, Place, status};
use urchin_hal::backend::{
    Allocation, AllocationRequest, BindlessImages, Context, Device, GraphBuilder, Imported,
    Importer, Kernel, KernelLoading, Marker, Metadata, Module, NativeBuffer, NativeGraph, Pinning,
    ProgramBytes, Sharing, Stream, StreamOptions, UsmKind, VirtualMemory, downcast,
};
use urchin_hal::{Error, Result, bail, ensure};
use urchin_jit::TranslatedModule;

/// What a context keeps for one of its devices.
struct Member<D: Driver> {
    lowering: Arc<Lowering<D>>,
    events: Arc<Events<D>>,
}

impl<D: Driver> Member<D> {
    fn new(on_device: OnDevice<D>, device: Arc<GpuDevice<D>>) -> Self {
        Self { lowering: Lowering::of(on_device, device), events: Arc::new(Events::new(on_device)) }
    }

    fn on_device(&self) -> OnDevice<D> {
        self.lowering.on_device
    }
}

/// The application's reference to a context, which it gave to Urchin.
struct Adopted<D: Driver> {
    on_device: OnDevice<D>,
    primary: bool,
}

impl<D: Driver> Drop for Adopted<D> {
    fn drop(&mut self) {
        // SAFETY: the reference is ours, and all that was made in the context is gone.
        unsafe { self.on_device.driver.release_context(self.on_device.place, self.primary) };
    }
}

pub(super) struct GpuContext<D: Driver> {
    /// Not empty.
    members: Vec<Member<D>>,
    virtual_memory: Option<GpuVirtualMemory<D>>,
    pinning: Option<GpuPinning<D>>,
    _adopted: Option<Adopted<D>>,
}

impl<D: Driver> GpuContext<D> {
    pub fn primary(devices: Vec<Arc<GpuDevice<D>>>) -> Result<Self> {
        ensure!(!devices.is_empty(), UR_RESULT_ERROR_INVALID_DEVICE, "a context needs a device");
        let members = devices.into_iter().map(|device| Ok(Member::new(device.primary()?, device)));
        Ok(Self::new(members.collect::<Result<_>>()?, None))
    }

    fn new(members: Vec<Member<D>>, adopted: Option<Adopted<D>>) -> Self {
        let virtual_memory = GpuVirtualMemory::new(members[0].on_device());
        let pinning = GpuPinning::new(members[0].on_device());
        Self { members, virtual_memory, pinning, _adopted: adopted }
    }

    pub fn imported(device: Arc<GpuDevice<D>>, context: Imported) -> Self {
        let place = Place { device: device.id, context: context.handle };
        let on_device = OnDevice { driver: device.driver, place };
        let adopted = context
            .owned
            .then(|| Adopted { on_device, primary: device.has_primary(context.handle) });
        Self::new(vec![Member::new(on_device, device)], adopted)
    }

    fn member(&self, device: &dyn Device) -> Result<&Member<D>> {
        let id = downcast::<GpuDevice<D>>(device)?.id;
        match self.members.iter().find(|member| member.lowering.device.id == id) {
            Some(member) => Ok(member),
            None => bail!(UR_RESULT_ERROR_INVALID_DEVICE, "device {id} is not in this context"),
        }
    }

    pub fn on(&self, device: &dyn Device) -> Result<OnDevice<D>> {
        self.member(device).map(Member::on_device)
    }

    pub fn driver(&self) -> &'static D {
        self.first().on_device().driver
    }

    fn first(&self) -> &Member<D> {
        &self.members[0]
    }
}

/// # Safety
/// `address` starts an allocation of this kind, which nothing uses any more.
unsafe fn free<D: Driver>(on_device: OnDevice<D>, address: usize, kind: UsmKind) -> Result<()> {
    let calls = on_device.driver.calls();
    let free = if kind == UsmKind::Host { calls.free_host } else { calls.free };
    // SAFETY: the caller vouches for the address.
    on_device.poll("freeing memory", |_| unsafe { free(address) }).map(drop)
}

impl<D: Driver> Context for GpuContext<D> {
    fn allocate(&self, request: AllocationRequest<'_>) -> Result<usize> {
        let AllocationRequest { kind, size, device } = request;
        // SAFETY: the output is writable.
        let address = self.member(device)?.on_device().get("allocating", |calls, address| unsafe {
            match kind {
                UsmKind::Device => (calls.allocate_device)(address, size),
                UsmKind::Shared => (calls.allocate_managed)(address, size, ATTACH_GLOBAL),
                UsmKind::Host => (calls.allocate_host)(address, size, HOST_PORTABLE | HOST_MAPPED),
            }
        });
        address.map_err(|error| match (kind, error.driver_code()) {
            // CUDA calls a size that it cannot pin an invalid value.
            (UsmKind::Host, status::OUT_OF_MEMORY | status::INVALID_VALUE) => {
                error.with_code(UR_RESULT_ERROR_OUT_OF_HOST_MEMORY)
            }
            _ => error,
        })
    }

    fn alignment(&self) -> usize {
        256
    }

    unsafe fn free(&self, address: usize, request: AllocationRequest<'_>) -> Result<()> {
        // SAFETY: the caller vouches for the address.
        unsafe { free(self.member(request.device)?.on_device(), address, request.kind) }
    }

    fn free_waits_for_kernels(&self) -> bool {
        true
    }

    fn find(&self, address: usize) -> Result<Option<Allocation>> {
        let mapped = self.virtual_memory.as_ref().map(|memory| memory.space().find(address));
        let imported = || self.driver().importing()?.find(address);
        match mapped.transpose()?.flatten().or_else(imported) {
            None => self.first().on_device().with(|driver| driver.find(address)),
            mapped => Ok(mapped),
        }
    }

    fn virtual_memory(&self) -> Option<&dyn VirtualMemory> {
        Some(self.virtual_memory.as_ref()?)
    }

    fn pinning(&self) -> Option<&dyn Pinning> {
        Some(self.pinning.as_ref()?)
    }

    fn sharing(&self) -> Option<&dyn Sharing> {
        self.first().on_device().driver.share_calls().map(|_| self as _)
    }

    fn bindless_images(&self) -> Option<&dyn BindlessImages> {
        Some(self)
    }

    fn importer(&self) -> Option<&dyn Importer> {
        Some(self)
    }

    fn create_stream(
        &self,
        device: &dyn Device,
        options: StreamOptions,
    ) -> Result<Box<dyn Stream>> {
        let Member { lowering, events } = self.member(device)?;
        Ok(Box::new(GpuStream::create(lowering, events, options)?))
    }

    fn own_kernel_loading(&self) -> KernelLoading {
        if D::COMPILES_OWN_KERNELS { KernelLoading::CompiledEarly } else { KernelLoading::AtOnce }
    }

    fn load_own_kernels(&self, device: &dyn Device) -> Result<()> {
        self.member(device)?.lowering.own_kernels().map(drop)
    }

    fn create_graph(&self, device: &dyn Device) -> Result<Option<Box<dyn GraphBuilder>>> {
        Ok(Some(Box::new(GpuGraphBuilder::new(&self.member(device)?.lowering)?)))
    }

    fn create_native_graph(&self, device: &dyn Device) -> Result<Box<dyn NativeGraph>> {
        Ok(Box::new(GpuGraphBuilder::new(&self.member(device)?.lowering)?))
    }

    fn create_module(
        &self,
        device: &dyn Device,
        image: ProgramBytes<'_>,
        _metadata: &Metadata,
    ) -> Result<Box<dyn Module>> {
        let lowering = &self.member(device)?.lowering;
        Ok(match TranslatedModule::takes(image) {
            true => Box::new(TranslatedModule::new(Arc::clone(lowering) as _, image)?),
            false => Box::new(GpuModule::new(lowering, image)?),
        })
    }

    fn link(
        &self,
        device: &dyn Device,
        modules: &[&dyn Module],
        options: &str,
    ) -> Result<Box<dyn Module>> {
        let lowering = &self.member(device)?.lowering;
        Ok(match TranslatedModule::is_among(modules) {
            true => Box::new(TranslatedModule::link(Arc::clone(lowering) as _, modules, options)?),
            false => Box::new(GpuModule::link(lowering, modules, options)?),
        })
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        Ok(self.first().on_device().place.context)
    }

    fn export_buffer(&self, memory: Allocation) -> Result<Box<dyn NativeBuffer>> {
        Ok(Box::new(Pointer::<D> { memory, owner: None }))
    }

    unsafe fn import_buffer(&self, buffer: Imported) -> Result<Box<dyn NativeBuffer>> {
        let base = buffer.handle;
        let Some(found) = self.find(base)? else {
            bail!(UR_RESULT_ERROR_INVALID_MEM_OBJECT, "the driver knows no memory at {base:#x}");
        };
        ensure!(
            !buffer.owned || found.base == base,
            UR_RESULT_ERROR_INVALID_MEM_OBJECT,
            "{base:#x} cannot be owned: it lies inside an allocation that starts at {:#x}",
            found.base
        );
        let memory = Allocation { base, size: found.base + found.size - base, ..found };
        Ok(Box::new(Pointer { memory, owner: buffer.owned.then(|| self.first().on_device()) }))
    }

    unsafe fn import_stream(
        &self,
        device: &dyn Device,
        stream: Imported,
        _native_data: Option<i32>,
    ) -> Result<(Box<dyn Stream>, Option<ur_native_handle_t>)> {
        let stream = Imported { handle: D::usable_stream(stream.handle), ..stream };
        // The default stream is on every device, so the caller's choice is tried first.
        for member in [self.member(device)?].into_iter().chain(&self.members) {
            let on_device = member.on_device();
            // SAFETY: the caller vouches for the handle.
            let runs_here =
                |driver: &D| unsafe { driver.stream_runs_at(stream.handle, on_device.place) };
            if on_device.with(runs_here)? {
                let stream = GpuStream::wrap(&member.lowering, &member.events, stream);
                return Ok((Box::new(stream), Some(on_device.place.device as ur_native_handle_t)));
            }
        }
        Err(Error::new(UR_RESULT_ERROR_INVALID_QUEUE, "the stream belongs to another context"))
    }

    unsafe fn import_marker(&self, event: Imported) -> Result<Box<dyn Marker>> {
        Ok(Box::new(GpuMarker::imported(&self.first().events, event)))
    }

    unsafe fn import_module(
        &self,
        device: &dyn Device,
        program: Imported,
    ) -> Result<Option<Box<dyn Module>>> {
        // No driver tells a module's device. It is taken to be that of the native context.
        let member = self.member(device)?;
        let first = std::ptr::eq(member, self.first());
        Ok(first.then(|| Box::new(GpuModule::imported(&member.lowering, program)) as _))
    }

    unsafe fn import_kernel(
        &self,
        device: &dyn Device,
        kernel: Imported,
    ) -> Result<(Box<dyn Kernel>, Option<ur_native_handle_t>)> {
        // SAFETY: the caller vouches for the handle. A function is freed only with its module.
        let (kernel, module) =
            unsafe { GpuKernel::imported(&self.member(device)?.lowering, kernel.handle) }?;
        Ok((Box::new(kernel), module))
    }
}

/// A buffer's native form is its device address.
struct Pointer<D: Driver> {
    memory: Allocation,
    /// Where to free it, if it is Urchin's.
    owner: Option<OnDevice<D>>,
}

impl<D: Driver> NativeBuffer for Pointer<D> {
    fn handle(&self) -> ur_native_handle_t {
        self.memory.base
    }

    fn memory(&self) -> Allocation {
        self.memory
    }
}

impl<D: Driver> Drop for Pointer<D> {
    fn drop(&mut self) {
        let Some(on_device) = self.owner else { return };
        // SAFETY: the application gave up the allocation, and no work uses a dropped buffer.
        if let Err(error) = unsafe { free(on_device, self.memory.base, self.memory.kind) } {
            log::debug!("{error}");
        }
    }
}
