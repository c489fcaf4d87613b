//! Adapters, their errors and their logs.

use std::ffi::{c_char, c_void};

use log::LevelFilter;
use urchin_abi::*;
use urchin_hal::{Error, Result};

use super::check::info::Info;
use super::check::pointers::{Listing, offer, unknown};
use crate::core::adapter::Adapter;
use crate::core::backends::{self, Backend};
use crate::core::handle::Handle;
use crate::core::process;
use crate::diagnostics::{last_error, logger};

/// Lists one adapter for each backend that has a device, best first, with a reference to each.
///
/// With `URCHIN_BACKEND` set, it lists that one alone. If it has no device it has no platform, and
/// `urAdapterGetLastError` says why after `urPlatformGet`.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urAdapterGet(
    NumEntries: u32,
    phAdapters: *mut ur_adapter_handle_t,
    pNumAdapters: *mut u32,
) -> ur_result_t {
    entry!(urAdapterGet, {
        // SAFETY: `phAdapters` is null or has room for `NumEntries` entries.
        unsafe { Listing::new(NumEntries, phAdapters, pNumAdapters) }?
            .write(backends::for_direct_caller(), Handle::into_raw);
        Ok(())
    })
}

/// `urAdapterGet` as a loader calls it.
pub unsafe fn get_for_loader(
    room: u32,
    adapters: *mut ur_adapter_handle_t,
    count: *mut u32,
) -> Result<()> {
    // SAFETY: the arguments are a caller's, as they came.
    unsafe { Listing::new(room, adapters, count) }?
        .write([backends::for_loader()], Handle::into_raw);
    Ok(())
}

/// Gives up a reference to an adapter. The last one also removes its logger callback.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urAdapterRelease(hAdapter: ur_adapter_handle_t) -> ur_result_t {
    entry!(urAdapterRelease, {
        // SAFETY: `hAdapter` is null or live.
        let adapter = unsafe { Adapter::from_raw(hAdapter) }?;
        let kept = adapter.share();
        adapter.release()?;
        if kept.reference_count() == 0 {
            logger::remove_callback(hAdapter as usize);
        }
        Ok(())
    })
}

/// Adds a reference to an adapter.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urAdapterRetain(hAdapter: ur_adapter_handle_t) -> ur_result_t {
    // SAFETY: `hAdapter` is null or live.
    entry!(urAdapterRetain, unsafe { Adapter::from_raw(hAdapter) }?.retain())
}

/// Tells why the last failed call on this thread failed.
///
/// `*pError` is the driver's own code where a driver call failed, and else UR's. The message lasts
/// until this thread's next failure. In a process with a SYCL runtime, the result is
/// `UR_RESULT_ERROR_ADAPTER_SPECIFIC` if that of the failed call was; the outputs are still set.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urAdapterGetLastError(
    hAdapter: ur_adapter_handle_t,
    ppMessage: *mut *const c_char,
    pError: *mut i32,
) -> ur_result_t {
    let result = entry!(urAdapterGetLastError, {
        // SAFETY: `hAdapter` is null or live.
        let adapter = unsafe { Adapter::from_raw(hAdapter) }?;
        // SAFETY: `ppMessage` and `pError` are null or writable.
        let (message_place, code_place) = unsafe { (output!(ppMessage)?, output!(pError)?) };
        let (message, code) = last_error::get(adapter.backend.name);
        message_place.write(message);
        code_place.write(code);
        Ok(())
    });
    // libsycl's exception shows this call's result in place of the failed call's.
    let is_for_sycl =
        last_error::result() == UR_RESULT_ERROR_ADAPTER_SPECIFIC && process::has_sycl();
    if result == UR_RESULT_SUCCESS && is_for_sycl {
        UR_RESULT_ERROR_ADAPTER_SPECIFIC
    } else {
        result
    }
}

/// Answers a query about an adapter. The host backend calls itself `UR_BACKEND_NATIVE_CPU`.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urAdapterGetInfo(
    hAdapter: ur_adapter_handle_t,
    propName: ur_adapter_info_t,
    propSize: usize,
    pPropValue: *mut c_void,
    pPropSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urAdapterGetInfo, {
        // SAFETY: `hAdapter` is null or live; the answer has room for `propSize` bytes.
        let (adapter, info) = unsafe {
            (Adapter::from_raw(hAdapter)?, Info::new(propSize, pPropValue, pPropSizeRet)?)
        };
        match propName {
            UR_ADAPTER_INFO_BACKEND => info.value(adapter.backend.id),
            UR_ADAPTER_INFO_REFERENCE_COUNT => info.value(adapter.reference_count()),
            UR_ADAPTER_INFO_VERSION => info.value(1u32),
            other => Err(unknown("adapter query", other.0)),
        }
    })
}

/// Sends the log to a callback, on any thread. `UR_LOGGER_LEVEL_DEBUG` shows each call's plan.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urAdapterSetLoggerCallback(
    hAdapter: ur_adapter_handle_t,
    pfnLoggerCallback: ur_logger_callback_t,
    pUserData: *mut c_void,
    level: ur_logger_level_t,
) -> ur_result_t {
    entry!(urAdapterSetLoggerCallback, {
        // SAFETY: `hAdapter` is null or live.
        unsafe { Adapter::from_raw(hAdapter) }?;
        let callback = (*input!(pfnLoggerCallback)?, pUserData as usize);
        let level = filter(level)?;
        // libsycl's own callback would print every warning, though the user asked for no log.
        if !process::is_in_sycl(callback.0 as usize) {
            logger::set_callback(hAdapter as usize, Some(callback), level);
        }
        Ok(())
    })
}

/// Changes the level of an adapter's logger callback.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urAdapterSetLoggerCallbackLevel(
    hAdapter: ur_adapter_handle_t,
    level: ur_logger_level_t,
) -> ur_result_t {
    entry!(urAdapterSetLoggerCallbackLevel, {
        // SAFETY: `hAdapter` is null or live.
        unsafe { Adapter::from_raw(hAdapter) }?;
        logger::set_callback(hAdapter as usize, None, filter(level)?);
        Ok(())
    })
}

fn filter(level: ur_logger_level_t) -> Result<LevelFilter> {
    Ok(match level {
        UR_LOGGER_LEVEL_DEBUG => LevelFilter::Debug,
        UR_LOGGER_LEVEL_INFO => LevelFilter::Info,
        UR_LOGGER_LEVEL_WARN => LevelFilter::Warn,
        UR_LOGGER_LEVEL_ERROR => LevelFilter::Error,
        UR_LOGGER_LEVEL_QUIET => LevelFilter::Off,
        other => return Err(unknown("log level", other.0)),
    })
}

/// Tells whether a backend has a device, whatever `URCHIN_BACKEND` says. Not part of UR.
///
/// `pBackend` is `host`, `cuda`, `hip`, `level_zero` or `opencl`. The result is
/// `UR_RESULT_ERROR_DEVICE_NOT_FOUND` if it has none. Either way `*ppReasons`, which may be null,
/// says why a driver, platform or device is left out, one to a line, and lasts as long as the process.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urchinBackendStatus(
    pBackend: *const c_char,
    ppReasons: *mut *const c_char,
) -> ur_result_t {
    entry!(urchinBackendStatus, {
        // SAFETY: `pBackend` is null or a C string.
        let backend = Backend::named(&unsafe { text!(pBackend) }?.to_string_lossy());
        let adapter =
            backend.map_err(|cause| Error::new(UR_RESULT_ERROR_INVALID_VALUE, cause))?.adapter();
        // SAFETY: `ppReasons` is null or writable.
        unsafe { offer(ppReasons, adapter.reasons.as_ptr()) };
        adapter.absence().map_or(Ok(()), Err)
    })
}
