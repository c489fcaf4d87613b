//! Finding the drivers behind the loader. Each is a platform.

use std::ffi::{CStr, c_void};
use std::sync::Arc;

use urchin_abi::{UR_RESULT_ERROR_UNSUPPORTED_VERSION, ur_native_handle_t};
use urchin_hal::address_space::AddressSpace;
use urchin_hal::backend::{self, Discovery, Imported, PlatformInfo, downcast};
use urchin_hal::{Result, driver, ensure};

use crate::context::Context;
use crate::device::Device;
use crate::error::{call, check, enumerate, get, list};
use crate::object::Object;
use crate::sys::*;
use crate::virtual_memory;

/// The first version that gives the timer's rate.
const OLDEST_VERSION: u32 = version(1, 2);

/// An extension of Intel's, from `ze_intel_gpu.h`.
const VERSION_STRING: &str = "ZE_intel_get_driver_version_string";

/// The loader's functions.
type Tables = (&'static Api, Option<&'static Sysman>);

/// One driver. It lasts as long as the process.
pub struct Driver {
    pub api: &'static Api,
    pub sysman: Option<&'static Sysman>,
    pub raw: Handle,
    pub api_version: u32,
    /// The driver's version, in the vendor's own numbering.
    pub version: u32,
    extensions: Vec<String>,
    pub space: AddressSpace,
}

impl Driver {
    fn new((api, sysman): Tables, raw: Handle) -> Result<Self> {
        let blank = ze_driver_extension_properties_t { name: [0; 256], version: 0 };
        // SAFETY: the loader gave the handle, and each output has its type and room.
        let (api_version, properties, extensions) = unsafe {
            (
                get!(api, zeDriverGetApiVersion(raw))?,
                get!(api, zeDriverGetProperties(raw))?,
                list!(api, zeDriverGetExtensionProperties(raw), blank)?,
            )
        };
        let extensions = extensions.iter().map(|extension| text(&extension.name)).collect();
        let driver = Self {
            api,
            sysman,
            raw,
            api_version,
            version: properties.driverVersion,
            extensions,
            space: AddressSpace::new(virtual_memory::LIMITS),
        };
        ensure!(
            api_version >= OLDEST_VERSION,
            UR_RESULT_ERROR_UNSUPPORTED_VERSION,
            "it is too old: it has Level Zero {}, and 1.2 is needed",
            driver.api_version_text()
        );
        Ok(driver)
    }

    pub fn has(&self, extension: &str) -> bool {
        self.extensions.iter().any(|listed| listed == extension)
    }

    /// An optional function of the loader's, if this driver has its extension.
    pub fn with<F>(&self, extension: &str, function: Option<F>) -> Option<F> {
        function.filter(|_| self.has(extension))
    }

    pub fn api_version_text(&self) -> String {
        format!("{}.{}", self.api_version >> 16, self.api_version & 0xffff)
    }

    /// The number of Intel's driver stays at 1.3, and only an extension tells its real version.
    pub fn version_text(&self) -> Result<String> {
        type Tell = unsafe extern "C" fn(Handle, *mut u8, *mut usize) -> u32;
        let number = self.version;
        if self.with(VERSION_STRING, self.api.zelLoaderTranslateHandle).is_none() {
            return Ok(format!("{}.{}.{}", number >> 24, number >> 16 & 0xff, number & 0xffff));
        }
        let own = self.own_handle()?;
        // SAFETY: the driver is live, and the function has that signature. It is called past the
        // loader, so it gets the driver's own handle and room for the bytes that it counted.
        unsafe {
            let tell: Tell = self.own_function(c"zeIntelGetDriverVersionString")?;
            let ask = |size, bytes| check(tell(own, bytes, size), "reading the driver's version");
            enumerate(0u8, ask).map(|bytes| text(&bytes))
        }
    }

    /// The handle that the driver's own functions take, since the loader does not see those calls.
    pub fn own_handle(&self) -> Result<Handle> {
        let (name, mut own) = ("zelLoaderTranslateHandle", self.raw);
        let translate = self.api.zelLoaderTranslateHandle;
        let translate = translate.ok_or_else(|| driver::missing_symbol(name))?;
        // SAFETY: the driver is live, and the output is writable.
        check(unsafe { translate(ZEL_HANDLE_DRIVER, self.raw, &mut own) }, name).map(|()| own)
    }

    /// # Safety
    /// `F` is the type of a pointer to that function.
    pub unsafe fn own_function<F>(&self, name: &CStr) -> Result<F> {
        // SAFETY: the driver is live, and the caller vouches for the type.
        let function = unsafe {
            let address: *mut c_void =
                get!(self.api, zeDriverGetExtensionFunctionAddress(self.raw, name.as_ptr()))?;
            std::mem::transmute_copy::<_, Option<F>>(&address)
        };
        function.ok_or_else(|| driver::missing_symbol(&name.to_string_lossy()))
    }
}

pub fn discover() -> Discovery {
    let (tables, drivers) = match open() {
        Ok(found) => found,
        Err(error) => return Discovery::absent(error),
    };
    let mut discovery = Discovery::default();
    for (index, raw) in drivers.into_iter().enumerate() {
        match Platform::new(tables, raw, &mut discovery.reasons) {
            Ok(platform) if platform.devices.is_empty() => {}
            Ok(platform) => discovery.platforms.push(Arc::new(platform)),
            Err(error) => discovery.reasons.push(format!("driver {index} is left out: {error}")),
        }
    }
    if discovery.platforms.is_empty() {
        discovery.reasons.push("no Level Zero driver has a GPU that can be used".to_owned());
    }
    discovery
}

fn open() -> Result<(Tables, Vec<Handle>)> {
    let library = driver::open(&["libze_loader.so.1"])?;
    // SAFETY: tests check the signatures against the header.
    let api = driver::keep(unsafe { Api::load(|name| driver::symbol(library, name)) }?);
    // SAFETY: as above.
    let sysman = unsafe { Sysman::load(|name| driver::symbol(library, name)) };
    let tables = (api, sysman.ok().map(driver::keep));
    // A new loader has this function even when its drivers do not.
    let drivers = api.zeInitDrivers.and_then(|init| {
        let ask = |count, drivers| {
            let flags = ZE_INIT_DRIVER_TYPE_FLAG_GPU;
            let mut kinds = ze_init_driver_type_desc_t { flags, ..Default::default() };
            // SAFETY: there is room for `count` drivers.
            check(unsafe { init(count, drivers, &raw mut kinds) }, "zeInitDrivers")
        };
        enumerate(0, ask).ok().filter(|drivers| !drivers.is_empty())
    });
    if let Some(drivers) = drivers {
        return Ok((tables, drivers));
    }
    // SAFETY: there is room for the drivers counted.
    unsafe {
        call!(api, zeInit(ZE_INIT_FLAG_GPU_ONLY))?;
        Ok((tables, list!(api, zeDriverGet(), 0)?))
    }
}

struct Platform {
    driver: &'static Driver,
    devices: Vec<Device>,
}

impl Platform {
    fn new(tables: Tables, raw: Handle, reasons: &mut Vec<String>) -> Result<Self> {
        let (api, driver) = (tables.0, driver::keep(Driver::new(tables, raw)?));
        let mut devices = Vec::new();
        // SAFETY: the loader gave the handle, and there is room for the devices counted.
        for (index, raw) in unsafe { list!(api, zeDeviceGet(raw), 0) }?.into_iter().enumerate() {
            match Device::new(driver, raw, None) {
                Ok(device) => devices.push(device),
                Err(error) => reasons.push(format!("device {index} is left out: {error}")),
            }
        }
        Ok(Self { driver, devices })
    }
}

fn own_devices(devices: &[Arc<dyn backend::Device>]) -> Result<Vec<Device>> {
    devices.iter().map(|device| downcast::<Device>(&**device).cloned()).collect()
}

impl backend::Platform for Platform {
    fn info(&self) -> PlatformInfo {
        // oneDNN lists no GPU unless the name has "Intel", and its older releases "Level-Zero" too.
        let is_intel = self.devices.iter().all(Device::is_intel);
        let maker = if is_intel { " for Intel(R) GPUs" } else { "" };
        PlatformInfo {
            name: format!("Urchin over Level-Zero{maker}"),
            vendor: self.devices.first().map(Device::vendor).unwrap_or_default(),
            version: self.driver.api_version_text(),
            extensions: self.driver.extensions.join(" "),
        }
    }

    fn devices(&self) -> Vec<Arc<dyn backend::Device>> {
        self.devices.iter().map(Device::erased).collect()
    }

    fn create_context(
        &self,
        devices: &[Arc<dyn backend::Device>],
    ) -> Result<Arc<dyn backend::Context>> {
        let (Driver { api, raw, .. }, devices) = (self.driver, own_devices(devices)?);
        // SAFETY: the new context is ours, and outlives what is made from it.
        let object = unsafe {
            let raw = get!(api, zeContextCreate(*raw, &ze_context_desc_t::default()))?;
            Object::new(raw, api.zeContextDestroy)
        };
        Ok(Arc::new(Context::new(self.driver, object, devices)))
    }

    fn optimization_option(&self, level: u8) -> &'static CStr {
        if level == 0 { c"-ze-opt-disable" } else { c"-ze-opt-level=2" }
    }

    fn precise_division_option(&self) -> &'static CStr {
        c"-ze-fp32-correctly-rounded-divide-sqrt"
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        Ok(self.driver.raw)
    }

    unsafe fn import_context(
        &self,
        context: Imported,
        devices: &[Arc<dyn backend::Device>],
    ) -> Result<(Arc<dyn backend::Context>, Vec<ur_native_handle_t>)> {
        let devices = if devices.is_empty() { self.devices.clone() } else { own_devices(devices)? };
        let handles = devices.iter().map(|device| device.raw).collect();
        // SAFETY: the caller vouches for the handle.
        let object = unsafe { Object::import(context, self.driver.api.zeContextDestroy) };
        Ok((Arc::new(Context::new(self.driver, object, devices)), handles))
    }
}
