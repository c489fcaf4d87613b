//! Counted handles and their info queries.

use std::ffi::c_void;
use std::{fmt, mem, ptr};

use urchin_abi::*;

use crate::{Adapter, Api, Error, Result};

/// A type for which any bytes are a value.
///
/// # Safety
/// It has no padding and no invalid bit pattern.
pub unsafe trait Plain: Copy {}

macro_rules! plain {
    ($($type:ty),*) => {
        // SAFETY: each is an integer or a transparent wrapper of one.
        $(unsafe impl Plain for $type {})*
    };
}

plain!(u8, u32, i32, u64, usize);
plain!(ur_backend_t, ur_command_t, ur_device_type_t, ur_event_status_t, ur_usm_type_t);
plain!(ur_device_partition_t, ur_program_build_status_t, ur_program_binary_type_t);

// SAFETY: a thin raw pointer may hold any address.
unsafe impl<T> Plain for *mut T {}

type InfoFunction<H, Q> = unsafe extern "C" fn(H, Q, usize, *mut c_void, *mut usize) -> ur_result_t;
type CountFunction<H> = unsafe extern "C" fn(H) -> ur_result_t;

/// One of UR's handle types, with the functions that all of them have.
pub trait Handle: Copy + PartialEq + fmt::Debug {
    type Query: Copy + fmt::Debug;
    const NULL: Self;
    const INFO_NAME: &'static str;

    fn info_function(api: &Api) -> InfoFunction<Self, Self::Query>;

    /// Retain and release, for a type that is counted.
    fn count_functions(api: &Api) -> Option<[CountFunction<Self>; 2]>;
}

macro_rules! handles {
    ($($handle:ty: $info:ident($query:ty) $(, $retain:ident, $release:ident)?;)*) => {$(
        impl Handle for $handle {
            type Query = $query;
            const NULL: Self = ptr::null_mut();
            const INFO_NAME: &'static str = stringify!($info);

            fn info_function(api: &Api) -> InfoFunction<Self, $query> {
                api.$info
            }

            fn count_functions(_api: &Api) -> Option<[CountFunction<Self>; 2]> {
                None $(.or(Some([_api.$retain, _api.$release])))?
            }
        }
    )*};
}

handles! {
    ur_adapter_handle_t: urAdapterGetInfo(ur_adapter_info_t), urAdapterRetain, urAdapterRelease;
    ur_platform_handle_t: urPlatformGetInfo(ur_platform_info_t);
    ur_device_handle_t: urDeviceGetInfo(ur_device_info_t), urDeviceRetain, urDeviceRelease;
    ur_context_handle_t: urContextGetInfo(ur_context_info_t), urContextRetain, urContextRelease;
    ur_queue_handle_t: urQueueGetInfo(ur_queue_info_t), urQueueRetain, urQueueRelease;
    ur_event_handle_t: urEventGetInfo(ur_event_info_t), urEventRetain, urEventRelease;
    ur_mem_handle_t: urMemGetInfo(ur_mem_info_t), urMemRetain, urMemRelease;
    ur_sampler_handle_t: urSamplerGetInfo(ur_sampler_info_t), urSamplerRetain, urSamplerRelease;
    ur_usm_pool_handle_t: urUSMPoolGetInfo(ur_usm_pool_info_t), urUSMPoolRetain, urUSMPoolRelease;
    ur_physical_mem_handle_t: urPhysicalMemGetInfo(ur_physical_mem_info_t), urPhysicalMemRetain,
        urPhysicalMemRelease;
    ur_program_handle_t: urProgramGetInfo(ur_program_info_t), urProgramRetain, urProgramRelease;
    ur_kernel_handle_t: urKernelGetInfo(ur_kernel_info_t), urKernelRetain, urKernelRelease;
    ur_exp_command_buffer_handle_t: urCommandBufferGetInfoExp(ur_exp_command_buffer_info_t),
        urCommandBufferRetainExp, urCommandBufferReleaseExp;
}

/// One reference to a handle. Cloning retains it, and dropping releases it.
#[derive(Debug, PartialEq)]
pub struct Object<H: Handle> {
    adapter: Adapter,
    raw: H,
}

// SAFETY: UR's functions are thread-safe, and a handle belongs to no thread.
unsafe impl<H: Handle> Send for Object<H> {}
// SAFETY: as for `Send`.
unsafe impl<H: Handle> Sync for Object<H> {}

impl<H: Handle> Object<H> {
    /// Takes over a reference.
    ///
    /// # Safety
    /// `raw` is a live handle of this adapter, and the reference is the caller's to give.
    pub unsafe fn from_raw(adapter: Adapter, raw: H) -> Self {
        Self { adapter, raw }
    }

    /// Takes over the handle that `create` writes through the pointer.
    ///
    /// # Safety
    /// On success, `create` writes a new reference to a handle of this adapter, or nothing.
    pub unsafe fn create(adapter: Adapter, create: impl FnOnce(*mut H) -> Result) -> Result<Self> {
        let mut raw = H::NULL;
        create(&raw mut raw)?;
        if raw == H::NULL {
            return Err(Error::new("the call", UR_RESULT_SUCCESS, "it gave no handle"));
        }
        Ok(Self { adapter, raw })
    }

    /// Gives the reference up without releasing it.
    pub fn into_raw(self) -> H {
        mem::ManuallyDrop::new(self).raw
    }

    pub fn raw(&self) -> H {
        self.raw
    }

    pub fn adapter(&self) -> Adapter {
        self.adapter
    }

    pub fn api(&self) -> &'static Api {
        self.adapter.api()
    }

    /// # Safety
    /// `value` is null or has room for `size` bytes, and `needed` is null or writable.
    pub unsafe fn raw_info(
        &self,
        query: H::Query,
        size: usize,
        value: *mut c_void,
        needed: *mut usize,
    ) -> Result {
        // SAFETY: the handle is live, and the caller vouches for the pointers.
        let code = unsafe { H::info_function(self.api())(self.raw, query, size, value, needed) };
        self.adapter.check(H::INFO_NAME, code)
    }

    /// A query whose answer is one `T`.
    pub fn info<T: Plain>(&self, query: H::Query) -> Result<T> {
        // SAFETY: any bytes are a `T`, and it has the room that is stated.
        unsafe {
            let mut value: T = mem::zeroed();
            self.raw_info(query, size_of::<T>(), (&raw mut value).cast(), ptr::null_mut())?;
            Ok(value)
        }
    }

    /// A query whose answer is a boolean.
    pub fn flag(&self, query: H::Query) -> Result<bool> {
        Ok(self.info::<ur_bool_t>(query)? != 0)
    }

    /// A query whose answer is an array.
    pub fn list<T: Plain>(&self, query: H::Query) -> Result<Vec<T>> {
        let mut size = 0;
        // SAFETY: any bytes are a `T`, and the vector has the room that is stated.
        unsafe {
            self.raw_info(query, 0, ptr::null_mut(), &raw mut size)?;
            let mut values = vec![mem::zeroed::<T>(); size.div_ceil(size_of::<T>())];
            if size > 0 {
                self.raw_info(query, size, values.as_mut_ptr().cast(), ptr::null_mut())?;
            }
            Ok(values)
        }
    }

    /// A query whose answer is a string.
    pub fn text(&self, query: H::Query) -> Result<String> {
        let bytes = self.list::<u8>(query)?;
        let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
        Ok(String::from_utf8_lossy(text).into_owned())
    }
}

impl<H: Handle> Clone for Object<H> {
    fn clone(&self) -> Self {
        if let Some([retain, _]) = H::count_functions(self.api()) {
            // SAFETY: the handle is live.
            let _ = unsafe { retain(self.raw) };
        }
        Self { adapter: self.adapter, raw: self.raw }
    }
}

impl<H: Handle> Drop for Object<H> {
    fn drop(&mut self) {
        if let Some([_, release]) = H::count_functions(self.api()) {
            // SAFETY: this reference is ours, and is not used again.
            let _ = unsafe { release(self.raw) };
        }
    }
}
