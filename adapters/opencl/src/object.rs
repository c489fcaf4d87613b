//! Counted references to the driver's objects.

use urchin_abi::ur_native_handle_t;
use urchin_hal::Result;
use urchin_hal::backend::Imported;

use crate::error::call;
use crate::info::{Ask, Info, info};
use crate::sys::*;

/// A kind of object that OpenCL counts references to.
///
/// Each method needs a live object.
pub trait Counted: Copy {
    fn from_native(handle: ur_native_handle_t) -> Self;
    fn native(self) -> ur_native_handle_t;
    unsafe fn retain(self, api: &Api) -> Result<()>;
    unsafe fn release(self, api: &Api) -> Result<()>;
    unsafe fn info(self, api: &'static Api, name: u32) -> Info<impl Ask>;
}

macro_rules! counted {
    ($($handle:ident: $retain:ident, $release:ident, $info:ident;)*) => {$(
        impl Counted for $handle {
            fn from_native(handle: ur_native_handle_t) -> Self {
                Self(handle)
            }

            fn native(self) -> ur_native_handle_t {
                self.0
            }

            unsafe fn retain(self, api: &Api) -> Result<()> {
                // SAFETY: the caller vouches for the object.
                unsafe { call!(api, $retain(self)) }
            }

            unsafe fn release(self, api: &Api) -> Result<()> {
                // SAFETY: the caller vouches for the object.
                unsafe { call!(api, $release(self)) }
            }

            unsafe fn info(self, api: &'static Api, name: u32) -> Info<impl Ask> {
                // SAFETY: the caller vouches for the object.
                unsafe { info!(api, $info(self, name)) }
            }
        }
    )*};
}

counted! {
    cl_device_id: clRetainDevice, clReleaseDevice, clGetDeviceInfo;
    cl_context: clRetainContext, clReleaseContext, clGetContextInfo;
    cl_command_queue: clRetainCommandQueue, clReleaseCommandQueue, clGetCommandQueueInfo;
    cl_event: clRetainEvent, clReleaseEvent, clGetEventInfo;
    cl_mem: clRetainMemObject, clReleaseMemObject, clGetMemObjectInfo;
    cl_sampler: clRetainSampler, clReleaseSampler, clGetSamplerInfo;
    cl_program: clRetainProgram, clReleaseProgram, clGetProgramInfo;
    cl_kernel: clRetainKernel, clReleaseKernel, clGetKernelInfo;
}

/// One reference to an object, released on drop.
pub struct Object<T: Counted> {
    pub api: &'static Api,
    raw: T,
}

impl<T: Counted> Object<T> {
    /// # Safety
    /// The caller gives up one reference to a live object.
    pub unsafe fn adopt(api: &'static Api, raw: T) -> Self {
        Self { api, raw }
    }

    /// # Safety
    /// The object is live.
    pub unsafe fn retain(api: &'static Api, raw: T) -> Result<Self> {
        // SAFETY: the caller vouches for the object.
        unsafe { raw.retain(api) }?;
        Ok(Self { api, raw })
    }

    /// Wraps the application's object. `wrap` gets a new reference. A reference that the
    /// application hands over is released only after `wrap` has succeeded.
    ///
    /// # Safety
    /// The handle is a live object of this kind.
    pub unsafe fn import<R>(
        api: &'static Api,
        imported: Imported,
        wrap: impl FnOnce(Self) -> Result<R>,
    ) -> Result<R> {
        let raw = T::from_native(imported.handle);
        // SAFETY: the caller vouches for the object.
        let wrapped = wrap(unsafe { Self::retain(api, raw) }?)?;
        if imported.owned {
            drop(Self { api, raw });
        }
        Ok(wrapped)
    }

    pub fn share(&self) -> Result<Self> {
        // SAFETY: this reference keeps the object alive.
        unsafe { Self::retain(self.api, self.raw) }
    }

    pub fn raw(&self) -> T {
        self.raw
    }

    pub fn native(&self) -> ur_native_handle_t {
        self.raw.native()
    }

    pub fn info(&self, name: u32) -> Info<impl Ask + '_> {
        // SAFETY: the question borrows this reference, which keeps the object alive.
        unsafe { self.raw.info(self.api, name) }
    }
}

impl<T: Counted> Drop for Object<T> {
    fn drop(&mut self) {
        // SAFETY: this reference is Urchin's, and is not used again.
        if let Err(error) = unsafe { self.raw.release(self.api) } {
            log::debug!("{error}");
        }
    }
}
