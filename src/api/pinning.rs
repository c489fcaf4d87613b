//! Pinning the application's own memory.

use std::ffi::c_void;

use urchin_abi::*;

use super::check::pointers::known_flags;
use crate::core::context::Context;
use crate::core::handle::Handle;

/// Hints that pageable memory will be copied often, which pins it where the backend can.
///
/// The range has any bounds. Call `urUSMReleaseExp` before freeing it. A range that cannot be
/// pinned, or that meets a pinned one, stays as it is, and the call still succeeds.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUSMImportExp(
    hContext: ur_context_handle_t,
    pMem: *mut c_void,
    size: usize,
) -> ur_result_t {
    entry!(urUSMImportExp, {
        // SAFETY: the context is null or live, and the range is the caller's memory.
        unsafe { Context::from_raw(hContext)?.memory.hint_at_copies(address!(pMem)?, size) };
        Ok(())
    })
}

/// Takes back the hint of `urUSMImportExp` that starts at `pMem`, if there is one. Unpinning
/// waits for the copies of the range, and for the device's running kernels.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUSMReleaseExp(
    hContext: ur_context_handle_t,
    pMem: *mut c_void,
) -> ur_result_t {
    entry!(urUSMReleaseExp, {
        // SAFETY: the context is null or live.
        unsafe { Context::from_raw(hContext) }?.memory.end_hint(address!(pMem)?);
        Ok(())
    })
}

/// Makes whole pages of the application's memory host USM. `pProperties` may be null.
///
/// `UR_RESULT_ERROR_INVALID_VALUE` if the range is empty, is not whole pages, or meets USM or
/// another pinned range.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUSMHostAllocRegisterExp(
    hContext: ur_context_handle_t,
    pHostMem: *mut c_void,
    size: usize,
    pProperties: *const ur_exp_usm_host_alloc_register_properties_t,
) -> ur_result_t {
    entry!(urUSMHostAllocRegisterExp, {
        // SAFETY: the context is null or live, and the properties are null or readable.
        let (context, properties) = unsafe { (Context::from_raw(hContext)?, pProperties.as_ref()) };
        let (start, flags) = (address!(pHostMem)?, properties.map_or(0, |it| it.flags));
        known_flags("registration", flags, UR_EXP_USM_HOST_ALLOC_REGISTER_FLAGS_MASK)?;
        let is_read_only = flags & UR_EXP_USM_HOST_ALLOC_REGISTER_FLAG_READ_ONLY != 0;
        // SAFETY: the caller keeps the range until it is unregistered.
        unsafe { context.memory.register(start, size, is_read_only) }
    })
}

/// Ends the registration that starts at `pHostMem`. It waits as `urUSMReleaseExp` does.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUSMHostAllocUnregisterExp(
    hContext: ur_context_handle_t,
    pHostMem: *mut c_void,
) -> ur_result_t {
    entry!(urUSMHostAllocUnregisterExp, {
        // SAFETY: the context is null or live.
        unsafe { Context::from_raw(hContext) }?.memory.unregister(address!(pHostMem)?)
    })
}
