//! Finding the platforms and devices that have unified shared memory.

use std::ffi::CStr;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use urchin_abi::{UR_RESULT_ERROR_INVALID_CONTEXT, ur_native_handle_t};
use urchin_hal::backend::{self, Discovery, Imported, PlatformInfo, downcast};
use urchin_hal::{Result, driver, ensure};

use crate::context::Context;
use crate::device::Device;
use crate::error::{call, create};
use crate::info::{enumerate, info};
use crate::object::Object;
use crate::sys::*;

/// The functions that serve one platform.
pub struct Driver {
    pub api: &'static Api,
    pub usm: UsmApi,
    pub symbols: SymbolApi,
    pub recording: Option<RecordingApi>,
}

struct Platform {
    raw: cl_platform_id,
    driver: &'static Driver,
    info: PlatformInfo,
    devices: Vec<Device>,
}

/// Finds this backend's platforms.
pub fn discover() -> Discovery {
    let (api, platforms) = match open_loader() {
        Ok(found) => found,
        Err(reason) => return Discovery::absent(reason),
    };
    if platforms.is_empty() {
        return Discovery::absent("the OpenCL loader found no platform: no ICD is installed");
    }
    let mut discovery = Discovery::default();
    for raw in platforms {
        let info = describe(api, raw);
        let mut leave_out = |reason: String| {
            discovery.reasons.push(format!("OpenCL platform \"{}\": {reason}", info.name));
        };
        match Platform::open(api, raw, info.clone(), &mut leave_out) {
            Ok(Some(platform)) => discovery.platforms.push(Arc::new(platform)),
            Ok(None) => {}
            Err(error) => leave_out(error.to_string()),
        }
    }
    if !discovery.platforms.is_empty() {
        crate::alias::load();
    }
    discovery
}

fn open_loader() -> Result<(&'static Api, Vec<cl_platform_id>)> {
    let library = driver::open(&["libOpenCL.so.1"])?;
    // SAFETY: these are OpenCL's names, declared with OpenCL's signatures.
    let api = unsafe { Api::load(|name| driver::symbol(library, name)) }?;
    let api: &'static Api = driver::keep(api);
    // SAFETY: `enumerate` passes an array of the capacity that it names.
    match enumerate(|room, list, count| unsafe { call!(api, clGetPlatformIDs(room, list, count)) })
    {
        Err(error) if error.driver_code() == CL_PLATFORM_NOT_FOUND_KHR => Ok((api, Vec::new())),
        platforms => Ok((api, platforms?)),
    }
}

fn describe(api: &'static Api, raw: cl_platform_id) -> PlatformInfo {
    // SAFETY: the loader listed the platform, and platforms live for ever.
    let text =
        |name| unsafe { info!(api, clGetPlatformInfo(raw, name)) }.text().unwrap_or_default();
    PlatformInfo {
        name: text(CL_PLATFORM_NAME),
        vendor: text(CL_PLATFORM_VENDOR),
        version: text(CL_PLATFORM_VERSION),
        extensions: text(CL_PLATFORM_EXTENSIONS),
    }
}

impl Platform {
    /// `None` if every device was left out.
    fn open(
        api: &'static Api,
        raw: cl_platform_id,
        info: PlatformInfo,
        leave_out: &mut dyn FnMut(String),
    ) -> Result<Option<Self>> {
        // SAFETY: `enumerate` passes an array of the capacity that it names.
        let listed = enumerate(|room, list, count| unsafe {
            call!(api, clGetDeviceIDs(raw, CL_DEVICE_TYPE_ALL, room, list, count))
        })?;
        let mut usable = Vec::new();
        for device in listed {
            // SAFETY: the platform listed the device, and root devices live for ever.
            let device = unsafe { Object::retain(api, device) }?;
            match Device::shortcoming(&device)? {
                Some(reason) => leave_out(reason),
                None => usable.push(device),
            }
        }
        if usable.is_empty() {
            return Ok(None);
        }
        let driver = Driver::load(api, raw)?;
        let devices = usable.into_iter().map(|device| Device::new(driver, device));
        Ok(Some(Self { raw, driver, info, devices: devices.collect::<Result<_>>()? }))
    }

    fn wrap_context(&self, context: Object<cl_context>) -> Result<Context> {
        let mut devices = Vec::new();
        for raw in context.info(CL_CONTEXT_DEVICES).list()? {
            // SAFETY: the context keeps its devices alive.
            let device: Object<cl_device_id> = unsafe { Object::retain(self.driver.api, raw) }?;
            ensure!(
                device.info(CL_DEVICE_PLATFORM).value::<cl_platform_id>()? == self.raw,
                UR_RESULT_ERROR_INVALID_CONTEXT,
                "the OpenCL context belongs to another platform than \"{}\"",
                self.info.name
            );
            if Device::shortcoming(&device)?.is_none() {
                devices.push(Device::new(self.driver, device)?);
            }
        }
        Context::new(self.driver, context, devices)
    }
}

impl Driver {
    fn load(api: &'static Api, platform: cl_platform_id) -> Result<&'static Self> {
        // SAFETY: the loader listed the platform, and the name is NUL-terminated.
        let find = |name: &CStr| unsafe {
            (api.clGetExtensionFunctionAddressForPlatform)(platform, name.as_ptr())
        };
        // SAFETY: these are the extensions' names, declared with their signatures.
        let (usm, symbols) = unsafe { (UsmApi::load(find)?, SymbolApi::load(find)?) };
        // SAFETY: as above.
        let recording = unsafe { RecordingApi::load(find) }.ok();
        Ok(driver::keep(Self { api, usm, symbols, recording }))
    }
}

fn handles(devices: &[Arc<dyn backend::Device>]) -> Result<Vec<cl_device_id>> {
    devices.iter().map(|device| Ok(downcast::<Device>(device.as_ref())?.raw())).collect()
}

impl backend::Platform for Platform {
    fn info(&self) -> PlatformInfo {
        self.info.clone()
    }

    fn devices(&self) -> Vec<Arc<dyn backend::Device>> {
        self.devices.iter().map(|device| Arc::new(device.clone()) as _).collect()
    }

    fn create_context(
        &self,
        devices: &[Arc<dyn backend::Device>],
    ) -> Result<Arc<dyn backend::Context>> {
        let (api, devices) = (self.driver.api, handles(devices)?);
        let properties = [CL_CONTEXT_PLATFORM, self.raw.0 as isize, 0];
        let (count, list) = (devices.len() as u32, devices.as_ptr());
        // SAFETY: the properties end in 0, the devices are live, and the new reference is ours.
        let context = unsafe {
            let raw = create!(
                api,
                clCreateContext(properties.as_ptr(), count, list, null(), null_mut())
            )?;
            Object::adopt(api, raw)
        };
        Ok(Arc::new(self.wrap_context(context)?))
    }

    fn precise_division_option(&self) -> &'static std::ffi::CStr {
        c"-cl-fp32-correctly-rounded-divide-sqrt"
    }

    fn optimization_option(&self, level: u8) -> &'static CStr {
        if level == 0 { c"-cl-opt-disable" } else { c"" }
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        Ok(self.raw.0)
    }

    unsafe fn import_context(
        &self,
        context: Imported,
        devices: &[Arc<dyn backend::Device>],
    ) -> Result<(Arc<dyn backend::Context>, Vec<ur_native_handle_t>)> {
        let wrap = |object| {
            let context = self.wrap_context(object)?;
            let (own, named) = (context.device_handles(), handles(devices)?);
            ensure!(
                named.iter().all(|device| own.contains(device)),
                UR_RESULT_ERROR_INVALID_CONTEXT,
                "the OpenCL context lacks one of the devices given for it"
            );
            let used = if named.is_empty() { own } else { named };
            Ok((Arc::new(context) as _, used.iter().map(|device| device.0).collect()))
        };
        // SAFETY: the caller vouches for the handle.
        unsafe { Object::import(self.driver.api, context, wrap) }
    }
}
