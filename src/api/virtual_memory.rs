//! Reserved addresses, and the physical memory that is mapped to them.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::backend::Access;
use urchin_hal::{Result, ensure};

use super::check::info::Info;
use super::check::pointers::{known_flags, unknown};
use crate::core::context::Context;
use crate::core::device::Device;
use crate::core::handle::Handle;
use crate::core::virtual_memory::PhysicalMemory;

/// The widest right that the flags name.
fn access(flags: ur_virtual_mem_access_flags_t) -> Result<Access> {
    Ok(match known_flags("access", flags, UR_VIRTUAL_MEM_ACCESS_FLAGS_MASK)? {
        _ if flags & UR_VIRTUAL_MEM_ACCESS_FLAG_READ_WRITE != 0 => Access::ReadWrite,
        _ if flags & UR_VIRTUAL_MEM_ACCESS_FLAG_READ_ONLY != 0 => Access::Read,
        _ => Access::None,
    })
}

/// Tells the size that virtual and physical memory come in multiples of. With a null `hDevice`, it
/// suits every device of the context.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urVirtualMemGranularityGetInfo(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    allocationSize: usize,
    propName: ur_virtual_mem_granularity_info_t,
    propSize: usize,
    pPropValue: *mut c_void,
    pPropSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urVirtualMemGranularityGetInfo, {
        let _ = allocationSize;
        // SAFETY: `hContext` and `hDevice` are null or live.
        let (context, device) =
            unsafe { (Context::from_raw(hContext)?, Device::from_optional(hDevice)?) };
        // SAFETY: the answer has room for `propSize` bytes.
        let info = unsafe { Info::new(propSize, pPropValue, pPropSizeRet) }?;
        let least = match propName {
            UR_VIRTUAL_MEM_GRANULARITY_INFO_MINIMUM => true,
            UR_VIRTUAL_MEM_GRANULARITY_INFO_RECOMMENDED => false,
            other => return Err(unknown("granularity query", other.0)),
        };
        info.value(context.paging()?.granularity(device.as_deref().map(Arc::as_ref), least)?)
    })
}

/// Reserves addresses with no memory behind them. `pStart` is a wish, and may be null.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urVirtualMemReserve(
    hContext: ur_context_handle_t,
    pStart: *const c_void,
    size: usize,
    ppStart: *mut *mut c_void,
) -> ur_result_t {
    entry!(urVirtualMemReserve, {
        // SAFETY: `hContext` is null or live; `ppStart` is null or writable.
        let (context, place) = unsafe { (Context::from_raw(hContext)?, output!(ppStart)?) };
        let start = context.paging()?.reserve(pStart as usize, size)?;
        place.write(start as *mut c_void);
        Ok(())
    })
}

/// Gives up one whole reservation, in which nothing is mapped any more.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urVirtualMemFree(
    hContext: ur_context_handle_t,
    pStart: *const c_void,
    size: usize,
) -> ur_result_t {
    entry!(urVirtualMemFree, {
        // SAFETY: `hContext` is null or live.
        let context = unsafe { Context::from_raw(hContext) }?;
        context.paging()?.free(address!(pStart)?, size)
    })
}

/// Backs part of a reservation with physical memory. Fills, copies and kernels then take it as
/// device memory, also across mappings that touch. `offset` is 0.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urVirtualMemMap(
    hContext: ur_context_handle_t,
    pStart: *const c_void,
    size: usize,
    hPhysicalMem: ur_physical_mem_handle_t,
    offset: usize,
    flags: ur_virtual_mem_access_flags_t,
) -> ur_result_t {
    entry!(urVirtualMemMap, {
        // SAFETY: `hContext` and `hPhysicalMem` are null or live.
        let (context, memory) =
            unsafe { (Context::from_raw(hContext)?, PhysicalMemory::from_raw(hPhysicalMem)?) };
        let (start, access) = (address!(pStart)?, access(flags)?);
        ensure!(
            Arc::ptr_eq(&context, &memory.context),
            UR_RESULT_ERROR_INVALID_MEM_OBJECT,
            "the physical memory belongs to another context"
        );
        memory.map(start, size, offset, access)
    })
}

/// Ends one or more whole mappings, and keeps their addresses reserved. Work that uses them has to
/// be done, and the driver may wait for any other.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urVirtualMemUnmap(
    hContext: ur_context_handle_t,
    pStart: *const c_void,
    size: usize,
) -> ur_result_t {
    entry!(urVirtualMemUnmap, {
        // SAFETY: `hContext` is null or live.
        let context = unsafe { Context::from_raw(hContext) }?;
        let range = context.paging()?.granules(None, address!(pStart)?, size)?;
        // SAFETY: no work that is still running uses the range, as UR asks.
        unsafe { context.paging()?.space()?.unmap(range) }
    })
}

/// Changes what devices may do with one or more whole mappings. A fill or copy into read-only memory
/// is refused. A kernel's write there is a fault of the device, except on Level Zero.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urVirtualMemSetAccess(
    hContext: ur_context_handle_t,
    pStart: *const c_void,
    size: usize,
    flags: ur_virtual_mem_access_flags_t,
) -> ur_result_t {
    entry!(urVirtualMemSetAccess, {
        // SAFETY: `hContext` is null or live.
        let (context, start, access) =
            (unsafe { Context::from_raw(hContext) }?, address!(pStart)?, access(flags)?);
        let range = context.paging()?.granules(None, start, size)?;
        context.paging()?.space()?.set_access(range, access)
    })
}

/// Tells the access mode of the mapping that `pStart` lies in.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urVirtualMemGetInfo(
    hContext: ur_context_handle_t,
    pStart: *const c_void,
    size: usize,
    propName: ur_virtual_mem_info_t,
    propSize: usize,
    pPropValue: *mut c_void,
    pPropSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urVirtualMemGetInfo, {
        let _ = size;
        // SAFETY: `hContext` is null or live.
        let (context, start) = (unsafe { Context::from_raw(hContext) }?, address!(pStart)?);
        // SAFETY: the answer has room for `propSize` bytes.
        let info = unsafe { Info::new(propSize, pPropValue, pPropSizeRet) }?;
        if propName != UR_VIRTUAL_MEM_INFO_ACCESS_MODE {
            return Err(unknown("virtual memory query", propName.0));
        }
        info.value(match context.paging()?.space()?.access(start)? {
            Access::None => UR_VIRTUAL_MEM_ACCESS_FLAG_NONE,
            Access::Read => UR_VIRTUAL_MEM_ACCESS_FLAG_READ_ONLY,
            Access::ReadWrite => UR_VIRTUAL_MEM_ACCESS_FLAG_READ_WRITE,
        })
    })
}

/// Allocates device memory that has no address until it is mapped. `pProperties` may be null.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urPhysicalMemCreate(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    size: usize,
    pProperties: *const ur_physical_mem_properties_t,
    phPhysicalMem: *mut ur_physical_mem_handle_t,
) -> ur_result_t {
    entry!(urPhysicalMemCreate, {
        // SAFETY: `hContext` and `hDevice` are null or live; `phPhysicalMem` is null or writable.
        let (context, device, place) = unsafe {
            (Context::from_raw(hContext)?, Device::from_raw(hDevice)?, output!(phPhysicalMem)?)
        };
        // SAFETY: `pProperties` is null or readable.
        let flags = unsafe { pProperties.as_ref() }.map_or(0, |properties| properties.flags);
        known_flags("physical memory", flags, UR_PHYSICAL_MEM_FLAGS_MASK)?;
        place.write(PhysicalMemory::new(context.share(), device.share(), size, flags)?.into_raw());
        Ok(())
    })
}

/// Adds a reference.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urPhysicalMemRetain(
    hPhysicalMem: ur_physical_mem_handle_t,
) -> ur_result_t {
    // SAFETY: `hPhysicalMem` is null or live.
    entry!(urPhysicalMemRetain, unsafe { PhysicalMemory::from_raw(hPhysicalMem) }?.retain())
}

/// Drops a reference. The bytes stay for as long as they are mapped.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urPhysicalMemRelease(
    hPhysicalMem: ur_physical_mem_handle_t,
) -> ur_result_t {
    // SAFETY: `hPhysicalMem` is null or live.
    entry!(urPhysicalMemRelease, unsafe { PhysicalMemory::from_raw(hPhysicalMem) }?.release())
}

/// Answers a query about physical memory.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urPhysicalMemGetInfo(
    hPhysicalMem: ur_physical_mem_handle_t,
    propName: ur_physical_mem_info_t,
    propSize: usize,
    pPropValue: *mut c_void,
    pPropSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urPhysicalMemGetInfo, {
        // SAFETY: `hPhysicalMem` is null or live; the answer has room for `propSize` bytes.
        let (memory, info) = unsafe {
            (
                PhysicalMemory::from_raw(hPhysicalMem)?,
                Info::new(propSize, pPropValue, pPropSizeRet)?,
            )
        };
        match propName {
            UR_PHYSICAL_MEM_INFO_CONTEXT => info.value(memory.context.raw()),
            UR_PHYSICAL_MEM_INFO_DEVICE => info.value(memory.device.raw()),
            UR_PHYSICAL_MEM_INFO_SIZE => info.value(memory.size),
            UR_PHYSICAL_MEM_INFO_PROPERTIES => info.value(ur_physical_mem_properties_t {
                stype: UR_STRUCTURE_TYPE_PHYSICAL_MEM_PROPERTIES,
                pNext: null_mut(),
                flags: memory.flags,
            }),
            UR_PHYSICAL_MEM_INFO_REFERENCE_COUNT => info.value(memory.reference_count()),
            other => Err(unknown("physical memory query", other.0)),
        }
    })
}
