//! Adapters, platforms, devices and contexts.

use std::ffi::CStr;
use std::{fmt, mem, ptr};

use urchin_abi::*;

use crate::{Api, Error, Handle, Object, Result, call};

pub type Platform = Object<ur_platform_handle_t>;
pub type Device = Object<ur_device_handle_t>;
pub type Context = Object<ur_context_handle_t>;

/// An adapter that is kept until the process ends.
#[derive(Clone, Copy)]
pub struct Adapter {
    api: &'static Api,
    raw: ur_adapter_handle_t,
}

// SAFETY: UR's functions are thread-safe, and a handle belongs to no thread.
unsafe impl Send for Adapter {}
// SAFETY: as for `Send`.
unsafe impl Sync for Adapter {}

/// Asks for the number of handles, then for the handles.
fn enumerate<H: Handle>(get: impl Fn(u32, *mut H, *mut u32) -> Result) -> Result<Vec<H>> {
    let mut count = 0;
    get(0, ptr::null_mut(), &raw mut count)?;
    let mut handles = vec![H::NULL; count as usize];
    if count > 0 {
        get(count, handles.as_mut_ptr(), ptr::null_mut())?;
    }
    Ok(handles)
}

impl Api {
    pub fn adapters(&'static self) -> Result<Vec<Adapter>> {
        let handles = enumerate(|room, handles, count| {
            // SAFETY: `enumerate` gives the room that it states.
            match unsafe { (self.urAdapterGet)(room, handles, count) } {
                UR_RESULT_SUCCESS => Ok(()),
                code => Err(Error::new("urAdapterGet", code, "")),
            }
        })?;
        Ok(handles.into_iter().map(|raw| Adapter { api: self, raw }).collect())
    }

    /// The devices of all adapters, in the library's order: Urchin's best comes first.
    pub fn devices(&'static self) -> Result<Vec<Device>> {
        let mut devices = Vec::new();
        for adapter in self.adapters()? {
            for platform in adapter.platforms()? {
                devices.extend(platform.devices()?);
            }
        }
        Ok(devices)
    }
}

impl Adapter {
    #[inline]
    pub fn api(self) -> &'static Api {
        self.api
    }

    pub fn raw(self) -> ur_adapter_handle_t {
        self.raw
    }

    /// A counted reference, for info queries.
    pub fn object(self) -> Object<ur_adapter_handle_t> {
        // SAFETY: the handle is live, and the borrowed reference is never released.
        let borrowed = mem::ManuallyDrop::new(unsafe { Object::from_raw(self, self.raw) });
        Object::clone(&borrowed)
    }

    /// Turns the code that `call` gave into a result.
    #[inline]
    pub fn check(self, call: &'static str, code: ur_result_t) -> Result {
        match code {
            UR_RESULT_SUCCESS => Ok(()),
            _ => Err(Error::new(call, code, self.last_error())),
        }
    }

    /// This thread's message from `urAdapterGetLastError`.
    pub fn last_error(self) -> String {
        let (mut message, mut native_code) = (ptr::null(), 0);
        // SAFETY: the outputs are writable, and a message is a string that lasts until the next call.
        unsafe {
            let _ = (self.api.urAdapterGetLastError)(self.raw, &mut message, &mut native_code);
            if message.is_null() {
                return String::new();
            }
            CStr::from_ptr(message).to_string_lossy().into_owned()
        }
    }

    pub fn platforms(self) -> Result<Vec<Platform>> {
        // SAFETY: `enumerate` gives the room that it states, and platforms are not counted.
        unsafe {
            let handles = enumerate(|room, handles, count| {
                call!(self, urPlatformGet(self.raw, room, handles, count))
            })?;
            Ok(handles.into_iter().map(|raw| Object::from_raw(self, raw)).collect())
        }
    }
}

impl PartialEq for Adapter {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl fmt::Debug for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.raw.fmt(f)
    }
}

impl Platform {
    pub fn devices(&self) -> Result<Vec<Device>> {
        // SAFETY: `list_devices` gives the room that it states.
        self.list_devices(|kind, room, handles, count| unsafe {
            call!(self.adapter(), urDeviceGet(self.raw(), kind, room, handles, count))
        })
    }

    /// The devices that `ONEAPI_DEVICE_SELECTOR` admits.
    pub fn selected_devices(&self) -> Result<Vec<Device>> {
        // SAFETY: `list_devices` gives the room that it states.
        self.list_devices(|kind, room, handles, count| unsafe {
            call!(self.adapter(), urDeviceGetSelected(self.raw(), kind, room, handles, count))
        })
    }

    fn list_devices(
        &self,
        get: impl Fn(ur_device_type_t, u32, *mut ur_device_handle_t, *mut u32) -> Result,
    ) -> Result<Vec<Device>> {
        let handles = enumerate(|room, all, count| get(UR_DEVICE_TYPE_ALL, room, all, count))?;
        // SAFETY: the adapter gave the handles, and releasing a root device does nothing.
        let device = |raw| unsafe { Object::from_raw(self.adapter(), raw) };
        Ok(handles.into_iter().map(device).collect())
    }
}

/// A backend's name as `URCHIN_BACKEND` takes it.
pub fn backend_name(backend: ur_backend_t) -> &'static str {
    match backend {
        UR_BACKEND_LEVEL_ZERO => "level_zero",
        UR_BACKEND_OPENCL => "opencl",
        UR_BACKEND_CUDA => "cuda",
        UR_BACKEND_HIP => "hip",
        UR_BACKEND_NATIVE_CPU => "host",
        UR_BACKEND_OFFLOAD => "offload",
        _ => "unknown",
    }
}

impl Device {
    pub fn name(&self) -> Result<String> {
        self.text(UR_DEVICE_INFO_NAME)
    }

    pub fn platform(&self) -> Result<Platform> {
        let raw = self.info(UR_DEVICE_INFO_PLATFORM)?;
        // SAFETY: the adapter gave the handle, and platforms are not counted.
        Ok(unsafe { Object::from_raw(self.adapter(), raw) })
    }

    /// The backend that drives it, on whichever platform it is listed.
    pub fn backend(&self) -> Result<ur_backend_t> {
        self.adapter().object().info(UR_ADAPTER_INFO_BACKEND)
    }

    /// The backend that a SYCL program sees. Urchin's SPIR-V platform reports OpenCL.
    pub fn reported_backend(&self) -> Result<ur_backend_t> {
        self.platform()?.info(UR_PLATFORM_INFO_BACKEND)
    }

    pub fn is_on_spirv_platform(&self) -> Result<bool> {
        Ok(self.platform()?.text(UR_PLATFORM_INFO_NAME)?.starts_with("Urchin SPIR-V"))
    }

    /// The index of the target whose binary it would take.
    pub fn select_binary(&self, targets: &[&CStr]) -> Result<usize> {
        let describe = |target: &&CStr| ur_device_binary_t {
            stype: UR_STRUCTURE_TYPE_DEVICE_BINARY,
            pNext: ptr::null(),
            pDeviceTargetSpec: target.as_ptr(),
        };
        let (binaries, mut index) = (Vec::from_iter(targets.iter().map(describe)), 0);
        let (list, count) = (binaries.as_ptr(), binaries.len() as u32);
        // SAFETY: the device is live, the list has that many entries, and the output is writable.
        unsafe {
            call!(self.adapter(), urDeviceSelectBinary(self.raw(), list, count, &mut index))
        }?;
        Ok(index as usize)
    }

    /// A context of this device alone.
    pub fn context(&self) -> Result<Context> {
        self.context_with(&[])
    }

    /// A context of this device and `others`.
    pub fn context_with(&self, others: &[Device]) -> Result<Context> {
        let adapter = self.adapter();
        let devices: Vec<_> = [self].into_iter().chain(others).map(Device::raw).collect();
        let count = devices.len() as u32;
        // SAFETY: the devices are live, and the call gives a new reference.
        unsafe {
            Object::create(adapter, |context| {
                call!(adapter, urContextCreate(count, devices.as_ptr(), ptr::null(), context))
            })
        }
    }
}
