//! Memory and semaphores that another API has exported as file descriptors.

use std::os::fd::RawFd;
use std::sync::Arc;

use parking_lot::RwLock;
use urchin_abi::ur_native_handle_t;
use urchin_hal::backend::{
    Allocation, Device, DriverObject, Importer, NativeArray, SemaphoreStep, UsmKind,
};
use urchin_hal::image::ArrayShape;
use urchin_hal::{Error, Result, driver_constants, driver_structs};

use super::context::GpuContext;
use super::images::descriptors::ArrayDescriptor;
use super::images::mipmap;
use super::on_device::OnDevice;
use super::owned::{Destroy, Owned};
use super::status::Status;
use super::{Driver, Handle};

/// The union of an exporter's handles, as a file descriptor.
#[repr(C, align(8))]
#[derive(Clone, Copy, Default)]
pub struct Exported([RawFd; 4]);

driver_structs! {
    MEMORY_STRUCTS;
    #[derive(Default)]
    struct ImportedMemory { r#type: u32, handle: Exported, size: u64, flags: u32, reserved: [u32; 16] }
    #[derive(Default)]
    struct MappedBuffer { offset: u64, size: u64, flags: u32, reserved: [u32; 16] }
}

driver_structs! {
    CUDA_STRUCTS;
    struct MappedMipmap { offset: u64, arrayDesc: ArrayDescriptor, numLevels: u32, reserved: [u32; 16] }
    #[derive(Default)]
    struct ImportedSemaphore { r#type: u32, handle: Exported, flags: u32, reserved: [u32; 16] }
    /// Those of a wait and of a signal. The first of `params` is a timeline's value.
    #[derive(Default)]
    struct SemaphoreParameters { params: [u64; 9], flags: u32, reserved: [u32; 16] }
}

driver_constants! {
    MEMORY_CONSTANTS;
    MEMORY_OPAQUE_FD: u32 = 1;
}

driver_constants! {
    CUDA_CONSTANTS;
    SEMAPHORE_OPAQUE_FD: u32 = 1;
    SEMAPHORE_TIMELINE_FD: u32 = 9;
}

type UseSemaphores =
    unsafe extern "C" fn(*const Handle, *const SemaphoreParameters, u32, Handle) -> Status;

/// What a driver that imports memory gives.
pub struct Importing {
    pub import_memory: unsafe extern "C" fn(*mut Handle, *const ImportedMemory) -> Status,
    pub destroy_memory: Destroy,
    pub map_buffer: unsafe extern "C" fn(*mut usize, Handle, *const MappedBuffer) -> Status,
    pub map_mipmap:
        Option<unsafe extern "C" fn(*mut Handle, Handle, *const MappedMipmap) -> Status>,
    pub semaphores: Option<SemaphoreCalls>,
    /// What is mapped now. HIP does not tell the bounds of such memory.
    pub mapped: RwLock<Vec<Allocation>>,
}

pub struct SemaphoreCalls {
    pub import: unsafe extern "C" fn(*mut Handle, *const ImportedSemaphore) -> Status,
    pub destroy: Destroy,
    pub wait: UseSemaphores,
    pub signal: UseSemaphores,
}

impl Importing {
    pub(super) fn find(&self, address: usize) -> Option<Allocation> {
        self.mapped.read().iter().find(|it| address.wrapping_sub(it.base) < it.size).copied()
    }
}

fn importing<D: Driver>(driver: &D) -> Result<&Importing> {
    driver.importing().ok_or_else(|| Error::unsupported("external memory"))
}

fn semaphore_calls<D: Driver>(driver: &D) -> Result<&SemaphoreCalls> {
    let calls = driver.importing().and_then(|importing| importing.semaphores.as_ref());
    calls.ok_or_else(|| Error::unsupported("external semaphores"))
}

/// # Safety
/// The stream and the semaphore are live.
pub(super) unsafe fn use_semaphore<D: Driver>(
    on_device: OnDevice<D>,
    step: &SemaphoreStep,
    stream: Handle,
) -> Result<()> {
    let calls = semaphore_calls(on_device.driver)?;
    let (action, call) = match step.is_signal {
        true => ("signalling a semaphore", calls.signal),
        false => ("waiting for a semaphore", calls.wait),
    };
    let mut parameters = SemaphoreParameters::default();
    parameters.params[0] = step.value.unwrap_or(0);
    // SAFETY: the caller vouches for the handles, and both lists have one entry.
    on_device.call(action, |_| unsafe { call(&step.semaphore, &parameters, 1, stream) })
}

struct Mapping<D: Driver> {
    importing: &'static Importing,
    buffer: Owned<D>,
}

impl<D: Driver> DriverObject for Mapping<D> {
    fn handle(&self) -> ur_native_handle_t {
        self.buffer.handle
    }
}

impl<D: Driver> Drop for Mapping<D> {
    fn drop(&mut self) {
        self.importing.mapped.write().retain(|mapped| mapped.base != self.buffer.handle);
    }
}

impl<D: Driver> Importer for GpuContext<D> {
    fn import_memory(
        &self,
        device: &dyn Device,
        descriptor: RawFd,
        size: usize,
    ) -> Result<Arc<dyn DriverObject>> {
        let (on_device, calls) = (self.on(device)?, importing(self.driver())?);
        let (handle, size) = (Exported([descriptor, 0, 0, 0]), size as u64);
        let given = ImportedMemory { r#type: MEMORY_OPAQUE_FD, handle, size, ..Default::default() };
        // SAFETY: the driver checks the descriptor, and the output is writable.
        let memory = unsafe {
            Owned::create(on_device, "importing memory", calls.destroy_memory, |out| {
                (calls.import_memory)(out, &given)
            })
        };
        Ok(Arc::new(memory?))
    }

    /// HIP takes any mapping's address for the memory's start, so none begins further in.
    unsafe fn map_whole(
        &self,
        device: &dyn Device,
        memory: &Arc<dyn DriverObject>,
        size: usize,
    ) -> Result<Arc<dyn DriverObject>> {
        let (on_device, importing) = (self.on(device)?, importing(self.driver())?);
        let whole = MappedBuffer { size: size as u64, ..Default::default() };
        // SAFETY: the caller vouches for the memory, and a mapping is freed as an allocation is.
        let buffer = unsafe {
            Owned::create(on_device, "mapping imported memory", self.driver().calls().free, |out| {
                (importing.map_buffer)(out, memory.handle(), &whole)
            })
        }?;
        let (base, device) = (buffer.handle, Some(on_device.place.device as usize));
        importing.mapped.write().push(Allocation { base, size, kind: UsmKind::Device, device });
        Ok(Arc::new(Mapping { importing, buffer: buffer.keeping(memory) }))
    }

    unsafe fn map_array(
        &self,
        device: &dyn Device,
        memory: &Arc<dyn DriverObject>,
        array: &ArrayShape,
    ) -> Result<NativeArray> {
        let map = importing(self.driver())?.map_mipmap;
        let map = map.ok_or_else(|| Error::unsupported("images in external memory"))?;
        let given = MappedMipmap {
            offset: 0,
            // The exporter has fixed the layout, and a surface needs no flag here.
            arrayDesc: ArrayDescriptor::new(&array.shape, false),
            numLevels: array.levels,
            reserved: [0; _],
        };
        // SAFETY: the caller vouches for the memory, and the call makes a mipmap of those levels.
        let (object, levels) =
            unsafe { mipmap(self.on(device)?, array, |_, out| map(out, memory.handle(), &given)) }?;
        Ok(NativeArray { object: Arc::new(object.keeping(memory)), levels })
    }

    fn import_semaphore(
        &self,
        device: &dyn Device,
        descriptor: RawFd,
        is_timeline: bool,
    ) -> Result<Arc<dyn DriverObject>> {
        let (on_device, calls) = (self.on(device)?, semaphore_calls(self.driver())?);
        let given = ImportedSemaphore {
            r#type: if is_timeline { SEMAPHORE_TIMELINE_FD } else { SEMAPHORE_OPAQUE_FD },
            handle: Exported([descriptor, 0, 0, 0]),
            ..Default::default()
        };
        // SAFETY: the driver checks the descriptor, and the output is writable.
        let semaphore = unsafe {
            Owned::create(on_device, "importing a semaphore", calls.destroy, |out| {
                (calls.import)(out, &given)
            })
        };
        Ok(Arc::new(semaphore?))
    }
}
