//! Contexts and their memory.

use std::ffi::c_void;
use std::ops::Deref;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::backend::{
    self, Allocation, AllocationRequest, GraphBuilder, Imported, Metadata, NativeBuffer,
    NativeGraph, ProgramBytes, StreamOptions, UsmKind, downcast,
};
use urchin_hal::{Error, Result};

use crate::buffer::Buffer;
use crate::builtin;
use crate::device::Device;
use crate::error::{call, get, is};
use crate::events::Events;
use crate::graph::Graph;
use crate::kernel::Kernel;
use crate::marker::ForeignMarker;
use crate::module::Module;
use crate::object::Object;
use crate::oversized;
use crate::platform::Driver;
use crate::stream::Stream;
use crate::sys::*;

const ALIGNMENT: usize = 256;

#[derive(Clone)]
pub struct Context(Arc<Shared>);

pub struct Shared {
    pub driver: &'static Driver,
    pub devices: Vec<Device>,
    pub events: Events,
    pub builtins: builtin::Cache,
    /// Declared last, so that it is dropped after everything that was created from it.
    object: Object,
}

impl Deref for Context {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Context {
    pub fn new(driver: &'static Driver, object: Object, devices: Vec<Device>) -> Self {
        let events = Events::new(driver.api, object.raw(), &devices);
        Self(Arc::new(Shared { driver, devices, events, builtins: Default::default(), object }))
    }

    pub fn raw(&self) -> Handle {
        self.object.raw()
    }

    /// The devices that have memory of their own.
    pub fn peers_of(&self, device: &Device) -> impl Iterator<Item = &Device> {
        self.devices.iter().filter(|other| other.root != device.root)
    }

    /// # Safety
    /// The driver allocated it in this context, and nothing uses it any more.
    pub unsafe fn release(&self, address: usize) -> Result<()> {
        oversized::forget(address);
        // SAFETY: the caller's promise.
        unsafe { call!(self.driver.api, zeMemFree(self.raw(), address as *mut c_void)) }
    }

    /// Makes device memory resident now, so that a shortage fails the allocation and not a later
    /// command. On a peer device, this also lets kernels reach the memory through pointers that are
    /// not arguments.
    pub fn make_resident(&self, owner: &Device, address: *mut c_void, size: usize) -> Result<()> {
        for device in [owner].into_iter().chain(self.peers_of(owner)) {
            if device.raw == owner.raw || device.support_for(owner)?.access {
                let (api, context) = (self.driver.api, self.raw());
                // SAFETY: the range is an allocation of this context.
                unsafe {
                    call!(api, zeContextMakeMemoryResident(context, device.raw, address, size))
                }?;
            }
        }
        Ok(())
    }
}

impl backend::Context for Context {
    fn allocate(&self, request: AllocationRequest<'_>) -> Result<usize> {
        let AllocationRequest { kind, size, .. } = request;
        let (api, context, owner) =
            (self.driver.api, self.raw(), downcast::<Device>(request.device)?);
        let relaxed = relaxed_limits(owner, size);
        let next = relaxed.as_ref().map_or(null(), std::ptr::from_ref).cast();
        let host = &ze_host_mem_alloc_desc_t { pNext: next, ..Default::default() };
        let device = &ze_device_mem_alloc_desc_t { pNext: next, ..Default::default() };
        // SAFETY: the handles are live, and the descriptors have their types.
        let address = unsafe {
            match kind {
                UsmKind::Host => get!(api, zeMemAllocHost(context, host, size, ALIGNMENT)),
                UsmKind::Device => {
                    get!(api, zeMemAllocDevice(context, device, size, ALIGNMENT, owner.raw))
                }
                UsmKind::Shared => {
                    get!(api, zeMemAllocShared(context, device, host, size, ALIGNMENT, owner.raw))
                }
            }
        };
        let resident = |address| match kind {
            UsmKind::Device => self.make_resident(owner, address, size).inspect_err(|_| {
                // SAFETY: nobody has seen it. The first error is the one to report.
                let _ = unsafe { self.release(address as usize) };
            }),
            UsmKind::Host | UsmKind::Shared => Ok(()),
        };
        address
            .and_then(|address| resident(address).map(|()| address as usize))
            .inspect(|&address| oversized::note(address..address + size))
            .map_err(|error| as_lack_of_memory(error, kind))
    }

    fn alignment(&self) -> usize {
        ALIGNMENT
    }

    unsafe fn free(&self, address: usize, _request: AllocationRequest<'_>) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.release(address) }
    }

    fn find(&self, address: usize) -> Result<Option<Allocation>> {
        if let Some(mapped) = self.driver.space.find(address)? {
            return Ok(Some(mapped));
        }
        let (api, context, address) = (self.driver.api, self.raw(), address as *const c_void);
        let mut found = ze_memory_allocation_properties_t::default();
        // SAFETY: the driver only looks the address up, and the outputs have their types.
        let device = unsafe { get!(api, zeMemGetAllocProperties(context, address, &mut found)) }?;
        let kind = match found.r#type {
            ZE_MEMORY_TYPE_HOST => UsmKind::Host,
            ZE_MEMORY_TYPE_DEVICE => UsmKind::Device,
            ZE_MEMORY_TYPE_SHARED => UsmKind::Shared,
            _ => return Ok(None),
        };
        let mut base = null_mut();
        // SAFETY: as above.
        let size = unsafe { get!(api, zeMemGetAddressRange(context, address, &mut base)) }?;
        let device = (kind != UsmKind::Host && device != 0).then_some(device);
        Ok(Some(Allocation { base: base as usize, size, kind, device }))
    }

    fn virtual_memory(&self) -> Option<&dyn backend::VirtualMemory> {
        Some(self)
    }

    fn pinning(&self) -> Option<&dyn backend::Pinning> {
        Some(self)
    }

    fn sharing(&self) -> Option<&dyn backend::Sharing> {
        Some(self)
    }

    fn create_stream(
        &self,
        device: &dyn backend::Device,
        options: StreamOptions,
    ) -> Result<Box<dyn backend::Stream>> {
        Ok(Box::new(Stream::create(self, downcast(device)?, options.priority)?))
    }

    fn create_graph(&self, device: &dyn backend::Device) -> Result<Option<Box<dyn GraphBuilder>>> {
        Ok(Graph::start(self, downcast(device)?).map(|graph| Box::new(graph) as _))
    }

    fn create_native_graph(&self, device: &dyn backend::Device) -> Result<Box<dyn NativeGraph>> {
        let graph = Graph::start(self, downcast(device)?);
        let feature = "native commands inside a command buffer on this driver";
        Ok(Box::new(graph.ok_or_else(|| Error::unsupported(feature))?.open_to_application()?))
    }

    fn load_own_kernels(&self, device: &dyn backend::Device) -> Result<()> {
        builtin::Builtins::of(self, downcast(device)?).map(drop)
    }

    fn create_module(
        &self,
        device: &dyn backend::Device,
        image: ProgramBytes<'_>,
        _metadata: &Metadata,
    ) -> Result<Box<dyn backend::Module>> {
        Ok(Box::new(Module::create(self, downcast(device)?, image)?))
    }

    fn link(
        &self,
        device: &dyn backend::Device,
        modules: &[&dyn backend::Module],
        options: &str,
    ) -> Result<Box<dyn backend::Module>> {
        let modules = modules.iter().map(|&module| downcast(module)).collect::<Result<Vec<_>>>()?;
        Ok(Box::new(Module::link(self, downcast(device)?, &modules, options)?))
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        Ok(self.raw())
    }

    fn export_buffer(&self, memory: Allocation) -> Result<Box<dyn NativeBuffer>> {
        Ok(Box::new(Buffer::export(memory)))
    }

    unsafe fn import_buffer(&self, buffer: Imported) -> Result<Box<dyn NativeBuffer>> {
        Ok(Box::new(Buffer::import(self, buffer)?))
    }

    unsafe fn import_stream(
        &self,
        device: &dyn backend::Device,
        stream: Imported,
        native_data: Option<i32>,
    ) -> Result<(Box<dyn backend::Stream>, Option<ur_native_handle_t>)> {
        let device = downcast(device)?;
        // SAFETY: the caller vouches for the handle, and says with 0 that it is no immediate list.
        let stream = unsafe {
            match native_data {
                Some(0) => Stream::import_command_queue(self, device, stream),
                _ => Stream::import_list(self, device, stream),
            }
        }?;
        let device = stream.device().raw;
        Ok((Box::new(stream), Some(device)))
    }

    unsafe fn import_marker(&self, event: Imported) -> Result<Box<dyn backend::Marker>> {
        // SAFETY: the caller vouches for the handle.
        Ok(Box::new(unsafe { ForeignMarker::new(self, event) }))
    }

    /// The driver cannot say which device a module was built for, so Urchin assumes the context's
    /// first.
    unsafe fn import_module(
        &self,
        device: &dyn backend::Device,
        program: Imported,
    ) -> Result<Option<Box<dyn backend::Module>>> {
        let device = downcast::<Device>(device)?;
        let is_first = self.devices.first().is_some_and(|first| first.raw == device.raw);
        // SAFETY: the caller vouches for the handle.
        Ok(is_first.then(|| Box::new(unsafe { Module::import(self, device, program) }) as _))
    }

    unsafe fn import_kernel(
        &self,
        device: &dyn backend::Device,
        kernel: Imported,
    ) -> Result<(Box<dyn backend::Kernel>, Option<ur_native_handle_t>)> {
        // SAFETY: the caller vouches for the handle.
        Ok((Box::new(unsafe { Kernel::import(downcast(device)?, kernel) }?), None))
    }
}

/// What an allocation of this size needs in its descriptor's chain.
pub fn relaxed_limits(
    device: &Device,
    size: usize,
) -> Option<ze_relaxed_allocation_limits_exp_desc_t> {
    let flags = ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE;
    (size as u64 > device.properties.maxMemAllocSize && device.has_relaxed_limits())
        .then(|| ze_relaxed_allocation_limits_exp_desc_t { flags, ..Default::default() })
}

pub fn as_lack_of_memory(error: Error, kind: UsmKind) -> Error {
    let lacks = [
        ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY,
        ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
        ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
    ];
    match kind {
        _ if !lacks.into_iter().any(|result| is(&error, result)) => error,
        UsmKind::Host => error.with_code(UR_RESULT_ERROR_OUT_OF_HOST_MEMORY),
        UsmKind::Device | UsmKind::Shared => error.with_code(UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY),
    }
}
