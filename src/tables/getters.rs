//! The `urGet…ProcAddrTable` exports of every release.

use parking_lot::Mutex;
use urchin_abi::*;
use urchin_hal::{Error, Result, ensure};

use super::handshake::{self, Handshake};
use crate::api::adapter;

static HANDSHAKE: Mutex<Handshake> = Mutex::new(Handshake::Closed);

macro_rules! getters {
    ($($getter:ident)*) => {$(
        #[unsafe(no_mangle)]
        #[inline(never)]
        unsafe extern "C" fn $getter(version: ur_api_version_t, table: *mut usize) -> ur_result_t {
            // SAFETY: the loader passes its table of this getter's name.
            entry!($getter, { unsafe { fill(stringify!($getter), version, table) } })
        }
    )*};
}

// Only releases up to 2025.2 have the Global table. They ask for it first, and are refused.
getters! {
    urGetGlobalProcAddrTable urGetAdapterProcAddrTable urGetBindlessImagesExpProcAddrTable
    urGetCommandBufferExpProcAddrTable urGetContextProcAddrTable urGetDeviceProcAddrTable
    urGetDeviceExpProcAddrTable urGetEnqueueProcAddrTable urGetEnqueueExpProcAddrTable
    urGetEventProcAddrTable urGetEventExpProcAddrTable urGetGraphExpProcAddrTable
    urGetIPCExpProcAddrTable urGetKernelProcAddrTable urGetMemProcAddrTable
    urGetMemoryExportExpProcAddrTable urGetPhysicalMemProcAddrTable urGetPlatformProcAddrTable
    urGetProgramProcAddrTable urGetProgramExpProcAddrTable urGetQueueProcAddrTable
    urGetQueueExpProcAddrTable urGetSamplerProcAddrTable urGetUSMProcAddrTable
    urGetUSMExpProcAddrTable urGetUsmP2PExpProcAddrTable urGetVirtualMemProcAddrTable
}

/// # Safety
/// `table` is null or points to the table that `getter` names, inside a loader's `ur_dditable_t`.
unsafe fn fill(getter: &str, version: ur_api_version_t, table: *mut usize) -> Result<()> {
    ensure!(!table.is_null(), UR_RESULT_ERROR_INVALID_NULL_POINTER, "pDdiTable is null");
    let name = getter.trim_start_matches("urGet").trim_end_matches("ProcAddrTable");
    let mut handshake = HANDSHAKE.lock();
    let entries = if version == UR_API_VERSION_CURRENT {
        handshake.request(name, table as usize)
    } else {
        *handshake = Handshake::Closed;
        let (major, minor) = (version.0 >> 16, version.0 & 0xffff);
        Err(handshake::unknown(&format!("its API version is {major}.{minor}")))
    };
    let entries = entries.inspect_err(announce)?;
    // SAFETY: the table's place matches a known layout, which gives it this many slots.
    unsafe { table.copy_from_nonoverlapping(entries.as_ptr(), entries.len()) };
    Ok(())
}

/// The tables' `urAdapterGet`. A loader with one adapter calls it even after a refusal.
pub unsafe extern "C" fn adapter_get(
    entries: u32,
    adapters: *mut ur_adapter_handle_t,
    count: *mut u32,
) -> ur_result_t {
    guarded!(urAdapterGet, {
        if HANDSHAKE.lock().confirm().inspect_err(announce).unwrap_or(false) {
            // SAFETY: these are the arguments of `urAdapterGet`.
            return unsafe { adapter::get_for_loader(entries, adapters, count) };
        }
        // SAFETY: the count is optional, and otherwise writable.
        if let Some(count) = unsafe { count.as_mut() } {
            *count = 0;
        }
        Ok(())
    })
}

/// A loader drops a refused adapter in silence, and leaves no handle to ask for the last error.
fn announce(refusal: &Error) {
    urchin_hal::settings::tell_user(&refusal.to_string());
}
