//! Adapters and platforms. Both last as long as the process, as their drivers do.

use std::ffi::CString;
use std::sync::{Arc, OnceLock};

use urchin_abi::*;
use urchin_hal::backend::{self, Discovery, Imported, PlatformInfo};
use urchin_hal::{Error, Result};

use super::backends::Backend;
use super::device::Device;
use super::handle::{Header, handle};
use super::spirv_platform::{self, Caller, Listing};

#[repr(C)]
pub struct Adapter {
    header: Header,
    pub backend: &'static Backend,
    /// Why a driver, platform or device is left out, one to a line.
    pub reasons: CString,
    platforms: OnceLock<Vec<Arc<Platform>>>,
    second_platform: OnceLock<Option<Arc<Platform>>>,
    /// By [`Caller`]. Each is decided once, so that a count and the list after it agree.
    listed: [OnceLock<Vec<Arc<Platform>>>; 2],
}
handle!(Adapter, ur_adapter_handle_t_, "adapter", UR_RESULT_ERROR_INVALID_ARGUMENT);

impl Adapter {
    pub fn new(backend: &'static Backend, discovery: Discovery) -> Arc<Self> {
        for reason in &discovery.reasons {
            log::info!("{}: {reason}", backend.name);
        }
        let reasons = CString::new(discovery.reasons.join("\n")).unwrap_or_default();
        let header = Header::new::<Self>();
        let (platforms, second_platform, listed) = Default::default();
        let adapter =
            Arc::new(Self { header, backend, reasons, platforms, second_platform, listed });
        let platforms = discovery.platforms.into_iter();
        adapter
            .platforms
            .get_or_init(|| platforms.map(|p| Platform::new(&adapter, p, false)).collect());
        adapter
    }

    /// The driver's own.
    pub fn platforms(&self) -> &[Arc<Platform>] {
        self.platforms.get().map_or(&[], Vec::as_slice)
    }

    /// Those that `urPlatformGet` gives.
    pub fn listed(&self, caller: Caller) -> &[Arc<Platform>] {
        self.listed[caller as usize].get_or_init(|| {
            let listing = spirv_platform::listing(self.backend, caller);
            let second = (listing != Listing::Native).then(|| self.second_platform()).flatten();
            let has_native = listing == Listing::Both || second.is_none();
            self.platforms().iter().filter(|_| has_native).chain(second).cloned().collect()
        })
    }

    /// `None` without a compiler.
    fn second_platform(&self) -> Option<&Arc<Platform>> {
        let make = || {
            let native = self.platforms().first()?;
            let second = Platform::new(&native.adapter, Arc::clone(&native.backend), true);
            (!second.devices().is_empty()).then_some(second)
        };
        self.second_platform.get_or_init(make).as_ref()
    }

    /// The device that has a native handle, which may be a sub-device of the application's.
    ///
    /// # Safety
    /// The handle is a live device of this driver.
    pub unsafe fn import_device(&self, native: Imported) -> Result<Option<Arc<Device>>> {
        let roots = || self.platforms().iter().flat_map(Platform::devices);
        // Fails here if the backend has no native handles.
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
                // The host backend always has a device, so this adapter must be the stand-in for a
                // misspelt name.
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
    /// See [`spirv_platform`].
    pub is_second: bool,
    devices: OnceLock<Vec<Arc<Device>>>,
}
handle!(Platform, ur_platform_handle_t_, "platform", UR_RESULT_ERROR_INVALID_PLATFORM);

impl Platform {
    fn new(
        adapter: &Arc<Adapter>,
        backend: Arc<dyn backend::Platform>,
        is_second: bool,
    ) -> Arc<Self> {
        Arc::new(Self {
            header: Header::new::<Self>(),
            adapter: Arc::clone(adapter),
            info: match is_second {
                true => spirv_platform::queries::platform_info(adapter.backend.name),
                false => backend.info(),
            },
            is_second,
            backend,
            devices: OnceLock::new(),
        })
    }

    /// The backend that it reports.
    pub fn backend_id(&self) -> ur_backend_t {
        if self.is_second { UR_BACKEND_OPENCL } else { self.adapter.backend.id }
    }

    /// Comes first in each call that gives or takes a native handle.
    pub fn check_native_handles(&self) -> Result<()> {
        if self.is_second { Err(spirv_platform::no_native_handles()) } else { Ok(()) }
    }

    pub fn devices(self: &Arc<Self>) -> &[Arc<Device>] {
        self.devices.get_or_init(|| {
            let translates = |device: &dyn backend::Device| {
                device.check_translation().inspect_err(|reason| log::info!("{reason}")).is_ok()
            };
            // A card is one object of the backend's on both platforms.
            let devices = match self.adapter.platforms().first().filter(|_| self.is_second) {
                Some(native) => native.devices().iter().map(|it| Arc::clone(&it.backend)).collect(),
                None => self.backend.devices(),
            };
            let devices = devices.into_iter();
            let devices = devices.filter(|device| !self.is_second || translates(&**device));
            devices.map(|backend| Device::new(Arc::clone(self), backend, None)).collect()
        })
    }
}
