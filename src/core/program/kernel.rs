//! Kernels: one of the backend's for each device, made when that device first needs it.

use std::ffi::{CStr, CString};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use urchin_abi::*;
use urchin_hal::backend::{
    self, Argument, Arguments, DriverObject, Imported, KernelInfo, LaunchShape, Metadata, Module,
};
use urchin_hal::{Error, Result};

use super::Program;
use crate::core::buffer::{Buffer, Use};
use crate::core::context::Context;
use crate::core::device::Device;
use crate::core::handle::{Handle, Header, handle};
use crate::core::image::KeptObject;
use crate::core::spirv_platform;

#[repr(C)]
pub struct Kernel {
    header: Header,
    /// By the context's devices.
    variants: Vec<OnceLock<Arc<Variant>>>,
    /// The one that answers queries which name no device.
    pub first: Arc<Variant>,
    /// The address of its device, which the context keeps alive.
    first_device: usize,
    /// For the launch calls that carry no arguments.
    pub bindings: Mutex<Bindings>,
    /// A native kernel may come without one.
    pub program: Option<Arc<Program>>,
    pub context: Arc<Context>,
}
handle!(Kernel, ur_kernel_handle_t_, "kernel", UR_RESULT_ERROR_INVALID_KERNEL);

/// A kernel on one device, with what the program's metadata adds to the driver's knowledge.
pub struct Variant {
    pub backend: Box<dyn backend::Kernel>,
    pub info: KernelInfo,
    pub max_group_size: Option<[usize; 3]>,
    pub max_linear_group_size: Option<usize>,
    /// Whether it has either of those limits, or a required group.
    pub has_declared_groups: bool,
    /// Last, since it has to outlive the kernel.
    _module: Option<Arc<dyn Module>>,
}

impl Variant {
    fn new(
        backend: Box<dyn backend::Kernel>,
        module: Option<Arc<dyn Module>>,
        metadata: &Metadata,
    ) -> Arc<Self> {
        let mut info = backend.info().clone();
        let name = &info.name;
        let max_group_size = metadata.max_group_size.get(name).copied();
        let max_linear_group_size = metadata.max_linear_group_size.get(name).copied();
        if let Some(&size) = metadata.required_sub_group_size.get(name) {
            info.required_sub_group_size = size;
        }
        info.required_group_size =
            metadata.required_group_size.get(name).copied().or(info.required_group_size);
        let has_declared_groups = info.required_group_size.or(max_group_size).is_some()
            || max_linear_group_size.is_some();
        Arc::new(Self {
            backend,
            info,
            max_group_size,
            max_linear_group_size,
            has_declared_groups,
            _module: module,
        })
    }

    /// The required group, or else the backend's choice within the declared limits.
    pub fn suggest_group_size(&self, shape: &LaunchShape) -> Result<[usize; 3]> {
        if let Some(required) = self.info.required_group_size {
            return Ok(required);
        }
        let wish = self.backend.suggest_group_size(shape)?;
        let limit = self.max_group_size.unwrap_or(wish);
        let mut room = self.max_linear_group_size.unwrap_or(usize::MAX);
        Ok(std::array::from_fn(|axis| {
            let mut sizes = (1..=wish[axis].min(limit[axis]).min(room)).rev();
            let size = sizes.find(|&size| shape.global[axis].is_multiple_of(size)).unwrap_or(1);
            room /= size;
            size
        }))
    }

    fn find(program: &Program, place: usize, name: &CStr) -> Result<Arc<Self>> {
        let module = program.executable_at(place)?;
        let kernel = module.kernel(name).map_err(|error| {
            let is_second = program.context.devices[place].platform.is_second;
            match is_second && error.code() != UR_RESULT_ERROR_INVALID_KERNEL_NAME {
                true => spirv_platform::with_cause_for_sycl(error),
                false => error,
            }
        })?;
        Ok(Self::new(kernel, Some(module), &program.metadata))
    }
}

impl Kernel {
    pub fn new(program: Arc<Program>, name: &CStr) -> Result<Arc<Self>> {
        let place = program.first_executable();
        let first = Variant::find(&program, place, name)?;
        Ok(Self::of(Arc::clone(&program.context), Some(program), place, first))
    }

    /// # Safety
    /// The handle is a live kernel of the context's driver.
    pub unsafe fn import(
        context: Arc<Context>,
        program: Option<Arc<Program>>,
        native: Imported,
    ) -> Result<Arc<Self>> {
        let place = program.as_ref().map_or(0, |program| program.first_executable());
        // SAFETY: the caller's promise is the same.
        let (kernel, native_program) =
            unsafe { context.backend.import_kernel(&*context.devices[place].backend, native) }?;
        let program = program.or_else(|| {
            let native = Imported { handle: native_program?, owned: false };
            // SAFETY: the driver has just named it as the live kernel's program.
            unsafe { Program::import(Arc::clone(&context), native) }.ok()
        });
        let module = program.as_ref().and_then(|program| program.executable_at(place).ok());
        let no_metadata = Metadata::default();
        let first = Variant::new(
            kernel,
            module,
            program.as_ref().map_or(&no_metadata, |program| &program.metadata),
        );
        Ok(Self::of(context, program, place, first))
    }

    fn of(
        context: Arc<Context>,
        program: Option<Arc<Program>>,
        place: usize,
        first: Arc<Variant>,
    ) -> Arc<Self> {
        let mut variants = vec![OnceLock::new(); context.devices.len()];
        variants[place] = OnceLock::from(Arc::clone(&first));
        let (header, bindings) = (Header::new::<Self>(), Mutex::default());
        let first_device = context.devices[place].raw() as usize;
        Arc::new(Self { header, variants, first, first_device, bindings, program, context })
    }

    #[inline(always)]
    pub fn on(&self, device: &Device) -> Result<&Arc<Variant>> {
        if device.raw() as usize == self.first_device {
            Ok(&self.first)
        } else {
            self.on_another(device)
        }
    }

    fn on_another(&self, device: &Device) -> Result<&Arc<Variant>> {
        let place = self.context.index_of(device)?;
        self.variants[place].get().map_or_else(|| self.add_variant(place), Ok)
    }

    #[cold]
    fn add_variant(&self, place: usize) -> Result<&Arc<Variant>> {
        let program = self.program.as_ref().ok_or_else(|| {
            Error::new(
                UR_RESULT_ERROR_INVALID_KERNEL,
                "the native kernel belongs to another device",
            )
        })?;
        let name = CString::new(self.first.info.name.as_str()).unwrap_or_default();
        let variant = Variant::find(program, place, &name)?;
        Ok(self.variants[place].get_or_init(|| variant))
    }

    /// The variant for a launch on a queue or in a command buffer.
    #[inline(always)]
    pub fn for_launch(&self, context: &Arc<Context>, device: &Device) -> Result<&Arc<Variant>> {
        if !Arc::ptr_eq(context, &self.context) {
            return Err(Error::new(
                UR_RESULT_ERROR_INVALID_KERNEL,
                "the kernel belongs to another context",
            ));
        }
        self.on(device)
    }

    pub fn variants(&self) -> impl Iterator<Item = &Arc<Variant>> {
        self.variants.iter().filter_map(OnceLock::get)
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.context.reaper.release(std::mem::take(&mut self.variants));
    }
}

/// An argument whose place is not known until a device is.
pub enum Binding<'a> {
    Plain(Argument<'a>),
    Buffer(Use),
    /// An image or a sampler.
    Object(Arc<KeptObject>),
}

/// Arguments that are set one at a time. They keep no buffer alive: libsycl keeps its kernels
/// for ever, and would so keep the last buffers that each was given.
#[derive(Clone, Default)]
pub struct Bindings {
    pub arguments: Arguments,
    buffers: Vec<(usize, Weak<Buffer>, bool)>,
    objects: Vec<(usize, Weak<KeptObject>)>,
}

impl Bindings {
    pub fn set(&mut self, index: usize, binding: Binding<'_>) {
        self.buffers.retain(|(bound, ..)| *bound != index);
        self.objects.retain(|(bound, _)| *bound != index);
        match binding {
            Binding::Object(kept) => {
                kept.pass(&mut self.arguments, index);
                self.objects.push((index, Arc::downgrade(&kept)));
            }
            Binding::Plain(argument) => self.arguments.set(index, argument),
            Binding::Buffer(used) => {
                self.buffers.push((index, Arc::downgrade(&used.buffer), used.writes()))
            }
        }
    }

    /// The images and samplers among the arguments. Fails if one has been released.
    pub fn objects(&self) -> Result<Vec<Arc<dyn DriverObject>>> {
        let object = |(index, kept): &(usize, Weak<KeptObject>)| {
            kept.upgrade().map(|kept| Arc::clone(&kept.object)).ok_or_else(|| {
                let message = format!("the image or sampler of argument {index} has been released");
                Error::new(UR_RESULT_ERROR_INVALID_MEM_OBJECT, message)
            })
        };
        self.objects.iter().map(object).collect()
    }

    /// Puts each buffer's address on `device` into the arguments, and returns the buffers.
    pub fn resolve<Uses: FromIterator<Use>>(
        &mut self,
        context: &Arc<Context>,
        device: &Arc<Device>,
    ) -> Result<Uses> {
        if !self.objects.is_empty() {
            self.objects()?;
        }
        let resolve = |(index, buffer, writes): &(usize, Weak<Buffer>, bool)| {
            let buffer = buffer.upgrade().ok_or_else(|| {
                Error::new(
                    UR_RESULT_ERROR_INVALID_MEM_OBJECT,
                    format!("the buffer of argument {index} has been released"),
                )
            })?;
            self.arguments.set(*index, Argument::Pointer(buffer.locate(context, device)?.address));
            Ok(Use::whole(buffer, *writes))
        };
        self.buffers.iter().map(resolve).collect()
    }
}
