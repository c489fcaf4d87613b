//! Contexts.

use std::ffi::c_void;
use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::{Result, ensure};

use super::check::info::Info;
use super::check::pointers::{handles, known_flags, unknown};
use crate::core::adapter::Adapter;
use crate::core::context::Context;
use crate::core::device::Device;
use crate::core::handle::Handle;
use crate::core::process;
use crate::foreign;

unsafe fn of_one_platform(devices: &[ur_device_handle_t]) -> Result<Vec<Arc<Device>>> {
    // SAFETY: each handle is null or live.
    let devices = unsafe { handles::<Device>(devices) }?;
    ensure!(
        devices.iter().all(|device| Arc::ptr_eq(&device.platform, &devices[0].platform)),
        UR_RESULT_ERROR_INVALID_DEVICE,
        "the devices of a context must be of one platform"
    );
    Ok(devices)
}

/// Creates a context over devices of one platform. On CUDA and HIP it uses their primary contexts.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urContextCreate(
    DeviceCount: u32,
    phDevices: *const ur_device_handle_t,
    pProperties: *const ur_context_properties_t,
    phContext: *mut ur_context_handle_t,
) -> ur_result_t {
    entry!(urContextCreate, {
        // SAFETY: `phContext` is null or writable; `phDevices` is null or has `DeviceCount`
        // entries; each listed device is null or live.
        let (devices, place) = unsafe {
            (of_one_platform(filled_list!(phDevices, DeviceCount)?)?, output!(phContext)?)
        };
        known_flags(
            "context",
            // SAFETY: `pProperties` is null or readable.
            unsafe { pProperties.as_ref() }.map_or(0, |given| given.flags),
            UR_CONTEXT_FLAGS_MASK,
        )?;
        place.write(Context::create(devices)?.into_raw());
        Ok(())
    })
}

/// Adds a reference to a context.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urContextRetain(hContext: ur_context_handle_t) -> ur_result_t {
    // SAFETY: `hContext` is null or live.
    entry!(urContextRetain, unsafe { Context::from_raw(hContext) }?.retain())
}

/// Gives up a reference to a context. USM that is still allocated goes with the context.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urContextRelease(hContext: ur_context_handle_t) -> ur_result_t {
    entry!(urContextRelease, {
        // SAFETY: `hContext` is null or live.
        let handle = unsafe { Context::from_raw(hContext) }?;
        let context = handle.share();
        handle.release()?;
        if context.reference_count() == 0 {
            context.closing.close_all();
        }
        Ok(())
    })
}

/// Answers a query about a context.
///
/// `UR_CONTEXT_INFO_USM_FILL2D_SUPPORT` is false in a process that has libsycl, which would pass
/// `urEnqueueUSMFill2D` its sizes in elements, and would leave the fill out of a recorded graph.
/// The call itself always works, and takes bytes.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urContextGetInfo(
    hContext: ur_context_handle_t,
    propName: ur_context_info_t,
    propSize: usize,
    pPropValue: *mut c_void,
    pPropSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urContextGetInfo, {
        // SAFETY: `hContext` is null or live; the answer has room for `propSize` bytes.
        let (context, info) = unsafe {
            (Context::from_raw(hContext)?, Info::new(propSize, pPropValue, pPropSizeRet)?)
        };
        match propName {
            UR_CONTEXT_INFO_NUM_DEVICES => info.value(context.devices.len() as u32),
            UR_CONTEXT_INFO_DEVICES => {
                info.list(&context.devices.iter().map(|device| device.raw()).collect::<Vec<_>>())
            }
            UR_CONTEXT_INFO_REFERENCE_COUNT => info.value(context.reference_count()),
            UR_CONTEXT_INFO_USM_MEMCPY2D_SUPPORT => info.value(true),
            UR_CONTEXT_INFO_USM_FILL2D_SUPPORT => info.value(!process::has_sycl()),
            other => Err(unknown("context query", other.0)),
        }
    })
}

/// Gives the driver's own handle for a context.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urContextGetNativeHandle(
    hContext: ur_context_handle_t,
    phNativeContext: *mut ur_native_handle_t,
) -> ur_result_t {
    entry!(urContextGetNativeHandle, {
        // SAFETY: `hContext` is null or live.
        let context = unsafe { Context::from_raw(hContext) }?;
        context.devices[0].platform.check_native_handles()?;
        // SAFETY: `phNativeContext` is null or writable.
        unsafe { output!(phNativeContext) }?.write(context.backend.native()?);
        Ok(())
    })
}

/// Wraps a context of the application's. With no devices given, it has those of the native one.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urContextCreateWithNativeHandle(
    hNativeContext: ur_native_handle_t,
    hAdapter: ur_adapter_handle_t,
    numDevices: u32,
    phDevices: *const ur_device_handle_t,
    pProperties: *const ur_context_native_properties_t,
    phContext: *mut ur_context_handle_t,
) -> ur_result_t {
    entry!(urContextCreateWithNativeHandle, {
        // SAFETY: `hAdapter` is null or live; `phContext` is null or writable.
        let (adapter, place) = unsafe { (Adapter::from_raw(hAdapter)?, output!(phContext)?) };
        // SAFETY: `phDevices` is null or has `numDevices` entries; each listed device is null or
        // live.
        let devices = unsafe { of_one_platform(list!(phDevices, numDevices)?) }?;
        devices.iter().try_for_each(|device| device.platform.check_native_handles())?;
        // SAFETY: `pProperties` is null or readable; the native handle is a live object of this
        // kind.
        let made = unsafe {
            Context::import(&adapter, imported!(nonzero hNativeContext, pProperties), devices)
        }?;
        place.write(made.into_raw());
        Ok(())
    })
}

/// Adds a function to be called when the context is destroyed, while its native handle is valid.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urContextSetExtendedDeleter(
    hContext: ur_context_handle_t,
    pfnDeleter: ur_context_extended_deleter_t,
    pUserData: *mut c_void,
) -> ur_result_t {
    entry!(urContextSetExtendedDeleter, {
        // SAFETY: `hContext` is null or live.
        let (context, deleter, data) =
            (unsafe { Context::from_raw(hContext) }?, *input!(pfnDeleter)?, pUserData as usize);
        // SAFETY: the caller gave this function and its data, to be called on any thread.
        context.on_destruction(Box::new(move || unsafe {
            foreign::notify("deleter", deleter as _, &[data])
        }));
        Ok(())
    })
}
