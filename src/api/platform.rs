//! Platforms.

use std::ffi::{c_char, c_void};

use urchin_abi::*;
use urchin_hal::{Result, bail, ensure};

use super::check::info::Info;
use super::check::pointers::{Listing, unknown};
use crate::core::adapter::{Adapter, Platform};
use crate::core::handle::Handle;
use crate::core::spirv_platform::Caller;
use crate::diagnostics::last_error;

/// Lists an adapter's platforms. With none, `urAdapterGetLastError` says why.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urPlatformGet(
    hAdapter: ur_adapter_handle_t,
    NumEntries: u32,
    phPlatforms: *mut ur_platform_handle_t,
    pNumPlatforms: *mut u32,
) -> ur_result_t {
    entry!(urPlatformGet, {
        // SAFETY: the arguments are a caller's, as they came.
        unsafe { list(Caller::Direct, hAdapter, NumEntries, phPlatforms, pNumPlatforms) }
    })
}

/// `urPlatformGet` as a loader calls it.
pub(crate) unsafe extern "C" fn get_for_loader(
    adapter: ur_adapter_handle_t,
    room: u32,
    platforms: *mut ur_platform_handle_t,
    count: *mut u32,
) -> ur_result_t {
    // SAFETY: the arguments are a caller's, as they came.
    guarded!(urPlatformGet, unsafe { list(Caller::Loader, adapter, room, platforms, count) })
}

unsafe fn list(
    caller: Caller,
    hAdapter: ur_adapter_handle_t,
    NumEntries: u32,
    phPlatforms: *mut ur_platform_handle_t,
    pNumPlatforms: *mut u32,
) -> Result<()> {
    // SAFETY: `hAdapter` is null or live.
    let adapter = unsafe { Adapter::from_raw(hAdapter) }?;
    ensure!(
        !(phPlatforms.is_null() && pNumPlatforms.is_null()),
        UR_RESULT_ERROR_INVALID_VALUE,
        "phPlatforms and pNumPlatforms are both null"
    );
    // SAFETY: `phPlatforms` is null or has room for `NumEntries` entries.
    unsafe { Listing::new(NumEntries, phPlatforms, pNumPlatforms) }?
        .write(adapter.listed(caller), |platform| platform.raw());
    adapter.absence().inspect(|absence| last_error::set("urPlatformGet", absence));
    Ok(())
}

/// Answers a query about a platform.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urPlatformGetInfo(
    hPlatform: ur_platform_handle_t,
    propName: ur_platform_info_t,
    propSize: usize,
    pPropValue: *mut c_void,
    pPropSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urPlatformGetInfo, {
        // SAFETY: `hPlatform` is null or live; the answer has room for `propSize` bytes.
        let (platform, info) = unsafe {
            (Platform::from_raw(hPlatform)?, Info::new(propSize, pPropValue, pPropSizeRet)?)
        };
        match propName {
            UR_PLATFORM_INFO_NAME => info.text(&platform.info.name),
            UR_PLATFORM_INFO_VENDOR_NAME => info.text(&platform.info.vendor),
            UR_PLATFORM_INFO_VERSION => info.text(&platform.info.version),
            UR_PLATFORM_INFO_EXTENSIONS => info.text(&platform.info.extensions),
            UR_PLATFORM_INFO_PROFILE => info.text("FULL_PROFILE"),
            UR_PLATFORM_INFO_BACKEND => info.value(platform.backend_id()),
            UR_PLATFORM_INFO_ADAPTER => info.value(platform.adapter.raw()),
            other => Err(unknown("platform query", other.0)),
        }
    })
}

/// Gives the version of UR's interface, which is 0.12.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urPlatformGetApiVersion(
    hPlatform: ur_platform_handle_t,
    pVersion: *mut ur_api_version_t,
) -> ur_result_t {
    entry!(urPlatformGetApiVersion, {
        // SAFETY: `hPlatform` is null or live.
        unsafe { Platform::from_raw(hPlatform) }?;
        // SAFETY: `pVersion` is null or writable.
        unsafe { output!(pVersion) }?.write(UR_API_VERSION_CURRENT);
        Ok(())
    })
}

/// Gives the driver's own handle for a platform, where the driver has one.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urPlatformGetNativeHandle(
    hPlatform: ur_platform_handle_t,
    phNativePlatform: *mut ur_native_handle_t,
) -> ur_result_t {
    entry!(urPlatformGetNativeHandle, {
        // SAFETY: `hPlatform` is null or live.
        let platform = unsafe { Platform::from_raw(hPlatform) }?;
        platform.check_native_handles()?;
        // SAFETY: `phNativePlatform` is null or writable.
        unsafe { output!(phNativePlatform) }?.write(platform.backend.native()?);
        Ok(())
    })
}

/// Finds the platform that has this native handle.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urPlatformCreateWithNativeHandle(
    hNativePlatform: ur_native_handle_t,
    hAdapter: ur_adapter_handle_t,
    pProperties: *const ur_platform_native_properties_t,
    phPlatform: *mut ur_platform_handle_t,
) -> ur_result_t {
    entry!(urPlatformCreateWithNativeHandle, {
        // SAFETY: `hAdapter` is null or live; `phPlatform` is null or writable.
        let (adapter, place) = unsafe { (Adapter::from_raw(hAdapter)?, output!(phPlatform)?) };
        // No driver counts references to a platform, so there is no ownership to take.
        let _ = pProperties;
        for platform in adapter.platforms() {
            if platform.backend.native()? == hNativePlatform {
                place.write(platform.raw());
                return Ok(());
            }
        }
        bail!(
            UR_RESULT_ERROR_INVALID_PLATFORM,
            "{hNativePlatform:#x} is no platform of this adapter"
        )
    })
}

/// Gives the driver's compiler option for one of a front end's, such as `-O0`. It may be empty.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urPlatformGetBackendOption(
    hPlatform: ur_platform_handle_t,
    pFrontendOption: *const c_char,
    ppPlatformOption: *mut *const c_char,
) -> ur_result_t {
    entry!(urPlatformGetBackendOption, {
        // SAFETY: `hPlatform` is null or live.
        let platform = unsafe { Platform::from_raw(hPlatform) }?;
        // SAFETY: `ppPlatformOption` is null or writable; `pFrontendOption` is null or a C string.
        let (option, place) = unsafe { (text!(pFrontendOption)?, output!(ppPlatformOption)?) };
        let translated = match option.to_bytes() {
            &[b'-', b'O', level @ b'0'..=b'3'] => {
                platform.backend.optimization_option(level - b'0')
            }
            b"-foffload-fp32-prec-div" | b"-foffload-fp32-prec-sqrt" => {
                platform.backend.precise_division_option()
            }
            b"" | b"-ftarget-compile-fast" => c"",
            _ => bail!(UR_RESULT_ERROR_INVALID_VALUE, "{option:?} is no option of a front end"),
        };
        place.write(translated.as_ptr());
        Ok(())
    })
}
