//! Device memory between processes.

use std::ffi::c_void;

use urchin_abi::*;

use super::check::pointers::{null, offer};
use crate::core::context::Context;
use crate::core::device::Device;
use crate::core::handle::Handle;

/// Gives the bytes with which another process opens `pMem`, any address in device USM of this
/// context. Either output may be null. The bytes last until `urIPCPutMemHandleExp`.
///
/// A copy of them can be opened until the memory is freed. Freed memory is not reused while
/// another process has it open.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urIPCGetMemHandleExp(
    hContext: ur_context_handle_t,
    pMem: *mut c_void,
    ppIPCMemHandleData: *mut *mut c_void,
    pIPCMemHandleDataSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urIPCGetMemHandleExp, {
        // SAFETY: `hContext` is null or live.
        let context = unsafe { Context::from_raw(hContext) }?;
        if ppIPCMemHandleData.is_null() && pIPCMemHandleDataSizeRet.is_null() {
            return Err(null("each output"));
        }
        let handle = context.memory.export(address!(pMem)?)?;
        // SAFETY: each output is null or writable.
        unsafe {
            offer(pIPCMemHandleDataSizeRet, size_of_val(&handle));
            if !ppIPCMemHandleData.is_null() {
                ppIPCMemHandleData.write(context.memory.keep_handle(handle) as *mut c_void);
            }
        }
        Ok(())
    })
}

/// Releases the bytes that `urIPCGetMemHandleExp` gave, before or after their memory is freed.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urIPCPutMemHandleExp(
    hContext: ur_context_handle_t,
    pIPCMemHandleData: *mut c_void,
) -> ur_result_t {
    entry!(urIPCPutMemHandleExp, {
        // SAFETY: `hContext` is null or live.
        unsafe { Context::from_raw(hContext) }?.memory.put_handle(address!(pIPCMemHandleData)?)
    })
}

/// Maps the memory of a handle as device USM. Each open needs its own `urIPCCloseMemHandleExp`.
///
/// `UR_RESULT_ERROR_INVALID_VALUE` for a handle that is cut short, damaged, stale or of another
/// backend.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urIPCOpenMemHandleExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    pIPCMemHandleData: *mut c_void,
    ipcMemHandleDataSize: usize,
    ppMem: *mut *mut c_void,
) -> ur_result_t {
    entry!(urIPCOpenMemHandleExp, {
        // SAFETY: the handles are null or live, and `ppMem` is null or writable.
        let (context, device, place) =
            unsafe { (Context::from_raw(hContext)?, Device::from_raw(hDevice)?, output!(ppMem)?) };
        context.index_of(&device)?;
        let bytes = address!(pIPCMemHandleData)? as *const u8;
        // SAFETY: the caller has that many bytes there.
        let address = unsafe { context.memory.open(bytes, ipcMemHandleDataSize, &device) }?;
        place.write(address as *mut c_void);
        Ok(())
    })
}

/// Undoes one `urIPCOpenMemHandleExp`. The memory is unmapped once the work in flight has ended.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urIPCCloseMemHandleExp(
    hContext: ur_context_handle_t,
    pMem: *mut c_void,
) -> ur_result_t {
    entry!(urIPCCloseMemHandleExp, {
        // SAFETY: `hContext` is null or live.
        unsafe { Context::from_raw(hContext) }?.memory.close(address!(pMem)?)
    })
}
