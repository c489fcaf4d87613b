//! Adapters and platforms. Both last as long as the process, as their drivers do.

use std::ffi::CString;
use std::sync::{Arc, OnceLock};

use urchin_abi::*;
use urchin_hal::backend::{self, Discovery, Imported, PlatformInfo};
use urchin_hal::{Error, Result};

use super::backends::Backend;
use super::device::Device;
use super::handle::{Header, handle};

#[repr(C)]
pub struct Adapter {
    header: Header,
    pub backend: &'static Backend,
    /// Why a driver, platform or device is left out, one to a line.
    pub reasons: CString,
    platforms: OnceLock<Vec<Arc<Platform>>>,
}
handle!(Adapter, ur_adapter_handle_t_, "adapter", UR_RESULT_ERROR_INVALID_ARGUMENT);

impl Adapter {
    pub fn new(backend: &'static Backend, discovery: Discovery) -> Arc<Self> {
        for reason in &discovery.reasons {
            log::info!("{}: {reason}", backend.name);
        }
        let reasons = CString::new(discovery.reasons.join("\n")).unwrap_or_default();
        let header = Header::new::<Self>();
        let adapter = Arc::new(Self { header, backend, reasons, platforms: OnceLock::new() });
        let platforms = discovery.platforms.into_iter();
        adapter.platforms.get_or_init(|| platforms.map(|p| Platform::new(&adapter, p)).collect());
        adapter
    }

    pub fn platforms(&self) -> &[Arc<Platform>] {
        self.platforms.get().map_or(&[], Vec::as_slice)
    }

    /// The device that has a native handle, which may be a sub-device of the application's.
    ///
    /// # Safety
    /// The handle is a live device of this driver.
    pub unsafe fn import_device(&self, native: Imported) -> Result<Option<Arc<Device>>> {
        let roots = || self.platforms().iter().flat_map(Platform::devices);
        // A backend that has no native handles says so.
        roots().take(1).try_for_each(|root| root.backend.native().map(drop))?;
        if let Some(known) = roots().find_map(|root| root.find_native(native.handle)) {
            return Ok(Some(known));
        }
        // SAFETY: the caller's promise is the same.
        roots().find_map(|root| unsafe { root.import_sub_device(native) }.transpose()).transpose()
    }

    /// Why there is no device, if there is none.
    pub fn absence(&self) -> Option<Error> {
        self.platforms().is_empty().then(|| {
            let reasons = self.reasons.to_string_lossy();
            let message = match self.backend.id {
                // The host is always there: this adapter stands in for a misspelt backend.
                UR_BACKEND_NATIVE_CPU => reasons.into_owned(),
                _ => format!("the {} backend has no device: {reasons}", self.backend.name),
            };
            Error::new(UR_RESULT_ERROR_DEVICE_NOT_FOUND, message)
        })
    }
}

#[repr(C)]
pub struct Platform {
    header: Header,
    pub adapter: Arc<Adapter>,
    pub backend: Arc<dyn backend::Platform>,
    pub info: PlatformInfo,
    devices: OnceLock<Vec<Arc<Device>>>,
}
handle!(Platform, ur_platform_handle_t_, "platform", UR_RESULT_ERROR_INVALID_PLATFORM);

impl Platform {
    fn new(adapter: &Arc<Adapter>, backend: Arc<dyn backend::Platform>) -> Arc<Self> {
        Arc::new(Self {
            header: Header::new::<Self>(),
            adapter: Arc::clone(adapter),
            info: backend.info(),
            backend,
            devices: OnceLock::new(),
        })
    }

    pub fn devices(self: &Arc<Self>) -> &[Arc<Device>] {
        self.devices.get_or_init(|| {
            let devices = self.backend.devices().into_iter();
            devices.map(|backend| Device::new(Arc::clone(self), backend, None)).collect()
        })
    }
}
