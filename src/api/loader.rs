//! The loader's own calls, for programs that link Urchin in its place.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::{Error, bail};

use super::check::info::Info;
use super::check::pointers::{known_flags, unknown};
use crate::core::handle::{Handle, Header, handle};
use crate::diagnostics;

#[repr(C)]
struct LoaderConfig {
    header: Header,
}
handle!(
    LoaderConfig,
    ur_loader_config_handle_t_,
    "loader config",
    UR_RESULT_ERROR_INVALID_ARGUMENT
);

/// Creates a config for `urLoaderInit`. Urchin has no layers, so there is nothing to set in it.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urLoaderConfigCreate(
    phLoaderConfig: *mut ur_loader_config_handle_t,
) -> ur_result_t {
    entry!(urLoaderConfigCreate, {
        // SAFETY: `phLoaderConfig` is null or writable.
        unsafe { output!(phLoaderConfig) }?
            .write(Arc::new(LoaderConfig { header: Header::new::<LoaderConfig>() }).into_raw());
        Ok(())
    })
}

/// Adds a reference to a config.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urLoaderConfigRetain(
    hLoaderConfig: ur_loader_config_handle_t,
) -> ur_result_t {
    // SAFETY: `hLoaderConfig` is null or live.
    entry!(urLoaderConfigRetain, unsafe { LoaderConfig::from_raw(hLoaderConfig) }?.retain())
}

/// Gives up a reference to a config.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urLoaderConfigRelease(
    hLoaderConfig: ur_loader_config_handle_t,
) -> ur_result_t {
    // SAFETY: `hLoaderConfig` is null or live.
    entry!(urLoaderConfigRelease, unsafe { LoaderConfig::from_raw(hLoaderConfig) }?.release())
}

/// Answers a query about a config. The list of layers is empty.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urLoaderConfigGetInfo(
    hLoaderConfig: ur_loader_config_handle_t,
    propName: ur_loader_config_info_t,
    propSize: usize,
    pPropValue: *mut c_void,
    pPropSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urLoaderConfigGetInfo, {
        // SAFETY: `hLoaderConfig` is null or live; the answer has room for `propSize` bytes.
        let (config, info) = unsafe {
            (LoaderConfig::from_raw(hLoaderConfig)?, Info::new(propSize, pPropValue, pPropSizeRet)?)
        };
        match propName {
            UR_LOADER_CONFIG_INFO_AVAILABLE_LAYERS => info.text(""),
            UR_LOADER_CONFIG_INFO_REFERENCE_COUNT => info.value(config.reference_count()),
            other => Err(unknown("loader config query", other.0)),
        }
    })
}

/// Answers `UR_RESULT_ERROR_LAYER_NOT_PRESENT`: Urchin checks every argument itself.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urLoaderConfigEnableLayer(
    hLoaderConfig: ur_loader_config_handle_t,
    pLayerName: *const c_char,
) -> ur_result_t {
    entry!(urLoaderConfigEnableLayer, {
        // SAFETY: `hLoaderConfig` is null or live.
        unsafe { LoaderConfig::from_raw(hLoaderConfig) }?;
        // SAFETY: `pLayerName` is null or a C string.
        let name = unsafe { text!(pLayerName) }?;
        bail!(UR_RESULT_ERROR_LAYER_NOT_PRESENT, "Urchin has no layers, and so no {name:?}")
    })
}

/// Accepts a callback that only the loader's tracing layer would call.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urLoaderConfigSetCodeLocationCallback(
    hLoaderConfig: ur_loader_config_handle_t,
    pfnCodeloc: ur_code_location_callback_t,
    pUserData: *mut c_void,
) -> ur_result_t {
    entry!(urLoaderConfigSetCodeLocationCallback, {
        // SAFETY: `hLoaderConfig` is null or live.
        unsafe { LoaderConfig::from_raw(hLoaderConfig) }?;
        let _ = pUserData;
        input!(pfnCodeloc).map(drop)
    })
}

/// Accepts only `false`: Urchin has no mock adapter.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urLoaderConfigSetMockingEnabled(
    hLoaderConfig: ur_loader_config_handle_t,
    enable: ur_bool_t,
) -> ur_result_t {
    entry!(urLoaderConfigSetMockingEnabled, {
        // SAFETY: `hLoaderConfig` is null or live.
        unsafe { LoaderConfig::from_raw(hLoaderConfig) }?;
        if enable == 0 { Ok(()) } else { Err(Error::unsupported("mocking")) }
    })
}

/// Starts the library. `hLoaderConfig` may be null. Drivers open at the first `urAdapterGet`.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urLoaderInit(
    device_flags: ur_device_init_flags_t,
    hLoaderConfig: ur_loader_config_handle_t,
) -> ur_result_t {
    entry!(urLoaderInit, {
        known_flags("device init", device_flags, UR_DEVICE_INIT_FLAGS_MASK)?;
        // SAFETY: `hLoaderConfig` is null or live.
        unsafe { LoaderConfig::from_optional(hLoaderConfig) }?;
        diagnostics::init();
        Ok(())
    })
}

/// Ends the use that `urLoaderInit` began. Drivers stay open, so live handles keep working.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urLoaderTearDown() -> ur_result_t {
    entry!(urLoaderTearDown, Ok(()))
}
