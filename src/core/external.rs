//! Memory and semaphores that another API has exported.

use std::os::fd::RawFd;
use std::sync::Arc;

use parking_lot::Mutex;
use urchin_abi::*;
use urchin_hal::backend::{DriverObject, Importer, NativeArray};
use urchin_hal::image::ArrayShape;
use urchin_hal::{Error, Result, ensure};

use super::context::Context;
use super::device::Device;
use super::handle::{Header, handle};
use super::image::KeptObject;
use crate::schedule::reclaiming;

/// Fails unless `query` says that the device imports `what`.
pub fn importer<'a>(
    context: &'a Context,
    device: &Device,
    (query, what): (ur_device_info_t, &str),
) -> Result<&'a dyn Importer> {
    let has_it = device.number(query)? != 0;
    context.backend.importer().filter(|_| has_it).ok_or_else(|| Error::unsupported(what))
}

pub const MEMORY: (ur_device_info_t, &str) =
    (UR_DEVICE_INFO_EXTERNAL_MEMORY_IMPORT_SUPPORT_EXP, "external memory");
pub const SEMAPHORES: (ur_device_info_t, &str) =
    (UR_DEVICE_INFO_EXTERNAL_SEMAPHORE_IMPORT_SUPPORT_EXP, "external semaphores");

/// The driver's object for something exported, on the device that imported it.
pub struct Import {
    pub kept: Arc<KeptObject>,
    device: Arc<Device>,
}

impl Import {
    pub fn check_place(&self, context: &Arc<Context>, device: &Device) -> Result<()> {
        self.kept.check_context(context, UR_RESULT_ERROR_INVALID_CONTEXT)?;
        ensure!(
            context.index_of(device)? == context.index_of(&self.device)?,
            UR_RESULT_ERROR_INVALID_DEVICE,
            "the memory or semaphore was imported for another device"
        );
        Ok(())
    }
}

#[repr(C)]
pub struct ExternalMemory {
    header: Header,
    /// All its bytes, from the first linear mapping on.
    whole: Mutex<Option<Arc<KeptObject>>>,
    pub import: Import,
    pub size: usize,
}
handle!(
    ExternalMemory,
    ur_exp_external_mem_handle_t_,
    "external memory",
    UR_RESULT_ERROR_INVALID_MEM_OBJECT
);

impl ExternalMemory {
    pub fn import(
        context: Arc<Context>,
        device: Arc<Device>,
        descriptor: RawFd,
        size: usize,
    ) -> Result<Arc<Self>> {
        let object = importer(&context, &device, MEMORY)?.import_memory(
            &*device.backend,
            descriptor,
            size,
        )?;
        let import = Import { kept: KeptObject::new(&object, context), device };
        Ok(Arc::new(Self { header: Header::new::<Self>(), whole: Mutex::default(), import, size }))
    }

    /// The address of the byte at `offset`, which lasts until [`Mappings::take`].
    pub fn map(&self, offset: usize) -> Result<usize> {
        let (Import { kept, device }, mut whole) = (&self.import, self.whole.lock());
        let whole = match &*whole {
            Some(whole) => whole,
            None => {
                let importer = importer(&kept.context, device, MEMORY)?;
                // SAFETY: it is that importer's memory, with its own device and size.
                let map =
                    || unsafe { importer.map_whole(&*device.backend, &kept.object, self.size) };
                whole.insert(KeptObject::new(&reclaiming(map)?, Arc::clone(&kept.context)))
            }
        };
        let address = whole.object.handle() + offset;
        kept.context.mappings.0.lock().push((address, Arc::clone(&whole.object)));
        Ok(address)
    }

    pub fn map_array(&self, array: &ArrayShape) -> Result<NativeArray> {
        let Import { kept, device } = &self.import;
        let importer = importer(&kept.context, device, MEMORY)?;
        // SAFETY: it is that importer's memory, with its own device.
        reclaiming(|| unsafe { importer.map_array(&*device.backend, &kept.object, array) })
    }
}

/// The addresses in external memory that a context has given out, each as often as it has.
#[derive(Default)]
pub struct Mappings(Mutex<Vec<(usize, Arc<dyn DriverObject>)>>);

impl Mappings {
    pub fn take(&self, address: usize) -> Result<Arc<dyn DriverObject>> {
        let taken = self.0.lock().extract_if(.., |(own, _)| *own == address).next();
        taken.map(|(_, whole)| whole).ok_or_else(|| {
            let message = format!("{address:#x} is no live mapping of external memory here");
            Error::new(UR_RESULT_ERROR_INVALID_VALUE, message)
        })
    }
}

#[repr(C)]
pub struct ExternalSemaphore {
    header: Header,
    pub import: Import,
    pub is_timeline: bool,
}
handle!(
    ExternalSemaphore,
    ur_exp_external_semaphore_handle_t_,
    "external semaphore",
    UR_RESULT_ERROR_INVALID_VALUE
);

impl ExternalSemaphore {
    pub fn import(
        context: Arc<Context>,
        device: Arc<Device>,
        descriptor: RawFd,
        is_timeline: bool,
    ) -> Result<Arc<Self>> {
        let importer = importer(&context, &device, SEMAPHORES)?;
        let object = importer.import_semaphore(&*device.backend, descriptor, is_timeline)?;
        let import = Import { kept: KeptObject::new(&object, context), device };
        Ok(Arc::new(Self { header: Header::new::<Self>(), import, is_timeline }))
    }
}
