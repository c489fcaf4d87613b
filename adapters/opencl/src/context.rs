//! Contexts and their unified shared memory.

use std::ffi::c_void;
use std::ops::Deref;
use std::ptr::null;
use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::backend::{
    self, Allocation, AllocationRequest, DeviceQueue, Imported, Metadata, NativeBuffer,
    NativeGraph, ProgramBytes, StreamOptions, UsmKind, downcast,
};
use urchin_hal::{Error, Result, ensure};
use urchin_transfer::cpu;

use crate::buffer::{Buffer, ForeignBuffers};
use crate::builtin::{Programs, Source};
use crate::device::Device;
use crate::error::{call, create};
use crate::graph::Graph;
use crate::info::info;
use crate::kernel::Kernel;
use crate::marker::Marker;
use crate::object::{Counted, Object};
use crate::peers;
use crate::platform::Driver;
use crate::program::Module;
use crate::stream::Stream;
use crate::sys::*;

#[derive(Clone)]
pub struct Context(Arc<Shared>);

pub struct Shared {
    pub driver: &'static Driver,
    pub programs: Programs,
    pub foreign: ForeignBuffers,
    // Declared after the programs, so that it is released after them.
    object: Object<cl_context>,
    /// Not empty.
    devices: Vec<Device>,
}

impl Deref for Context {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Context {
    pub fn new(
        driver: &'static Driver,
        object: Object<cl_context>,
        devices: Vec<Device>,
    ) -> Result<Self> {
        let code = UR_RESULT_ERROR_INVALID_CONTEXT;
        ensure!(!devices.is_empty(), code, "the OpenCL context has no device with USM");
        let (programs, foreign) = Default::default();
        Ok(Self(Arc::new(Shared { driver, programs, foreign, object, devices })))
    }

    pub fn raw(&self) -> cl_context {
        self.object.raw()
    }

    pub fn devices(&self) -> &[Device] {
        &self.0.devices
    }

    pub fn device_handles(&self) -> Vec<cl_device_id> {
        self.devices().iter().map(Device::raw).collect()
    }

    /// Makes a queue with these properties, which end in 0.
    pub fn create_queue(
        &self,
        device: cl_device_id,
        properties: &[u64],
    ) -> Result<Object<cl_command_queue>> {
        debug_assert_eq!(properties.last(), Some(&0));
        let api = self.driver.api;
        // SAFETY: the driver reads the properties up to their 0, and the new reference is ours.
        unsafe {
            create!(
                api,
                clCreateCommandQueueWithProperties(self.raw(), device, properties.as_ptr())
            )
            .map(|raw| Object::adopt(api, raw))
        }
    }

    /// Wraps the application's object, after checking with the query `owner` that it belongs to
    /// this context.
    ///
    /// # Safety
    /// The handle is a live object of this kind.
    pub unsafe fn import<T: Counted, R>(
        &self,
        imported: Imported,
        owner: u32,
        wrap: impl FnOnce(Object<T>) -> Result<R>,
    ) -> Result<R> {
        let checked = |object: Object<T>| {
            ensure!(
                object.info(owner).value::<cl_context>()? == self.raw(),
                UR_RESULT_ERROR_INVALID_CONTEXT,
                "the native handle belongs to another OpenCL context"
            );
            wrap(object)
        };
        // SAFETY: the caller vouches for the handle.
        unsafe { Object::import(self.driver.api, imported, checked) }
    }
}

impl DeviceQueue for Object<cl_command_queue> {
    fn handle(&self) -> ur_native_handle_t {
        self.native()
    }

    fn size(&self) -> Result<u32> {
        self.info(CL_QUEUE_SIZE).value()
    }
}

fn allocation_failure(error: Error, kind: UsmKind) -> Error {
    let code = match (error.driver_code(), kind) {
        (CL_INVALID_BUFFER_SIZE, _) => UR_RESULT_ERROR_INVALID_USM_SIZE,
        (CL_INVALID_OPERATION, _) => UR_RESULT_ERROR_UNSUPPORTED_FEATURE,
        (CL_OUT_OF_RESOURCES | CL_OUT_OF_HOST_MEMORY | CL_MEM_OBJECT_ALLOCATION_FAILURE, _) => {
            out_of_memory(kind)
        }
        _ => error.code(),
    };
    error.with_code(code)
}

fn out_of_memory(kind: UsmKind) -> ur_result_t {
    match kind {
        UsmKind::Host => UR_RESULT_ERROR_OUT_OF_HOST_MEMORY,
        UsmKind::Device | UsmKind::Shared => UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
    }
}

impl backend::Context for Context {
    fn allocate(&self, request: AllocationRequest<'_>) -> Result<usize> {
        let AllocationRequest { kind, size, .. } = request;
        let (usm, context) = (&self.driver.usm, self.raw());
        let owner = downcast::<Device>(request.device)?;
        let device = owner.raw();
        // SAFETY: the handles are live, and null stands for no properties.
        let allocated = unsafe {
            match kind {
                UsmKind::Host => create!(usm, clHostMemAllocINTEL(context, null(), size, 0)),
                UsmKind::Device => {
                    create!(usm, clDeviceMemAllocINTEL(context, device, null(), size, 0))
                }
                UsmKind::Shared => {
                    create!(usm, clSharedMemAllocINTEL(context, device, null(), size, 0))
                }
            }
        };
        let address = allocated.map_err(|error| allocation_failure(error, kind))?;
        ensure!(!address.is_null(), out_of_memory(kind), "OpenCL has no room for {size} bytes");
        if owner.is(CL_DEVICE_TYPE_CPU) {
            cpu::ask_for_huge_pages(address as usize, size);
        }
        Ok(address as usize)
    }

    fn alignment(&self) -> usize {
        self.devices().iter().map(|device| device.largest_type).min().unwrap_or(1)
    }

    unsafe fn free(&self, address: usize, _request: AllocationRequest<'_>) -> Result<()> {
        // SAFETY: the caller vouches that it is ours and idle, so the free need not wait.
        unsafe { call!(self.driver.usm, clMemFreeINTEL(self.raw(), address as *mut c_void)) }
    }

    fn find(&self, address: usize) -> Result<Option<Allocation>> {
        let (usm, context, pointer) = (&self.driver.usm, self.raw(), address as *const c_void);
        // SAFETY: the driver only looks the address up.
        let ask = |name| unsafe { info!(usm, clGetMemAllocInfoINTEL(context, pointer, name)) };
        let kind = match ask(CL_MEM_ALLOC_TYPE_INTEL).value()? {
            CL_MEM_TYPE_HOST_INTEL => UsmKind::Host,
            CL_MEM_TYPE_DEVICE_INTEL => UsmKind::Device,
            CL_MEM_TYPE_SHARED_INTEL => UsmKind::Shared,
            _ => return Ok(None),
        };
        let device: usize = ask(CL_MEM_ALLOC_DEVICE_INTEL).value()?;
        Ok(Some(Allocation {
            base: ask(CL_MEM_ALLOC_BASE_PTR_INTEL).value()?,
            size: ask(CL_MEM_ALLOC_SIZE_INTEL).value()?,
            kind,
            device: (device != 0 && kind != UsmKind::Host).then_some(device),
        }))
    }

    fn images(&self) -> Option<&dyn backend::Images> {
        Some(self)
    }

    fn create_stream(
        &self,
        device: &dyn backend::Device,
        options: StreamOptions,
    ) -> Result<Box<dyn backend::Stream>> {
        let device = downcast(device)?;
        Ok(peers::cover(self, device, Stream::create(self, device, options)?))
    }

    fn create_device_queue(
        &self,
        device: &dyn backend::Device,
        flags: ur_queue_flags_t,
    ) -> Result<Box<dyn DeviceQueue>> {
        let mut bits = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        for (flag, bit) in [
            (UR_QUEUE_FLAG_ON_DEVICE_DEFAULT, CL_QUEUE_ON_DEVICE_DEFAULT),
            (UR_QUEUE_FLAG_PROFILING_ENABLE, CL_QUEUE_PROFILING_ENABLE),
        ] {
            bits |= if flags & flag != 0 { bit } else { 0 };
        }
        let properties = [CL_QUEUE_PROPERTIES.into(), bits, 0];
        Ok(Box::new(self.create_queue(downcast::<Device>(device)?.raw(), &properties)?))
    }

    fn create_native_graph(&self, device: &dyn backend::Device) -> Result<Box<dyn NativeGraph>> {
        Ok(Box::new(Graph::new(self, downcast(device)?)?))
    }

    fn load_own_kernels(&self, device: &dyn backend::Device) -> Result<()> {
        let device = downcast(device)?;
        let (source, names) = Source::of_transfers(device);
        self.programs.kernel(self, device, source, names[0]).map(drop)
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
        Module::link(self, downcast(device)?, &modules, options)
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        Ok(self.object.native())
    }

    fn export_buffer(&self, memory: Allocation) -> Result<Box<dyn NativeBuffer>> {
        Ok(Box::new(Buffer::over(self, memory)?))
    }

    unsafe fn import_buffer(&self, buffer: Imported) -> Result<Box<dyn NativeBuffer>> {
        // SAFETY: the caller vouches for the handle.
        let buffer =
            unsafe { self.import(buffer, CL_MEM_CONTEXT, |mem| Buffer::locate(self, mem)) };
        Ok(Box::new(buffer?))
    }

    unsafe fn import_stream(
        &self,
        _device: &dyn backend::Device,
        stream: Imported,
        _native_data: Option<i32>,
    ) -> Result<(Box<dyn backend::Stream>, Option<ur_native_handle_t>)> {
        let wrap = |queue: Object<cl_command_queue>| {
            let raw = queue.info(CL_QUEUE_DEVICE).value()?;
            // SAFETY: the queue keeps its device alive.
            let device =
                Device::new(self.driver, unsafe { Object::retain(self.driver.api, raw) }?)?;
            let stream = Stream::wrap(self, &device, queue)?;
            Ok((peers::cover(self, &device, stream), Some(device.raw().0)))
        };
        // SAFETY: the caller vouches for the handle.
        unsafe { self.import(stream, CL_QUEUE_CONTEXT, wrap) }
    }

    unsafe fn import_marker(&self, event: Imported) -> Result<Box<dyn backend::Marker>> {
        // SAFETY: the caller vouches for the handle.
        Ok(Box::new(unsafe { self.import(event, CL_EVENT_CONTEXT, Marker::foreign) }?))
    }

    unsafe fn import_module(
        &self,
        device: &dyn backend::Device,
        program: Imported,
    ) -> Result<Option<Box<dyn backend::Module>>> {
        let device: &Device = downcast(device)?;
        let borrowed = Imported { owned: false, ..program };
        let wrap = |program| Module::wrap(self, device, program);
        let serves = |program| Module::serves(&program, device);
        // SAFETY: the caller vouches for the handle.
        unsafe {
            if !self.import(borrowed, CL_PROGRAM_CONTEXT, serves)? {
                return Ok(None);
            }
            Ok(Some(Box::new(self.import(program, CL_PROGRAM_CONTEXT, wrap)?)))
        }
    }

    unsafe fn import_kernel(
        &self,
        device: &dyn backend::Device,
        kernel: Imported,
    ) -> Result<(Box<dyn backend::Kernel>, Option<ur_native_handle_t>)> {
        let wrap = |kernel: Object<cl_kernel>| {
            let program = kernel.info(CL_KERNEL_PROGRAM).value()?;
            Ok((Box::new(Kernel::foreign(self, downcast(device)?, kernel)?) as _, Some(program)))
        };
        // SAFETY: the caller vouches for the handle.
        unsafe { self.import(kernel, CL_KERNEL_CONTEXT, wrap) }
    }
}
