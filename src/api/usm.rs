//! Unified shared memory and its pools.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::backend::UsmKind;
use urchin_hal::transfer::{Fill, RectCopy, Transfer};
use urchin_hal::{Result, bail, ensure};

use super::check::info::Info;
use super::check::pointers::{chained, known_flags, unknown};
use super::check::rect::at_least_one;
use crate::core::context::Context;
use crate::core::device::Device;
use crate::core::handle::Handle;
use crate::core::memory::{Placement, UsmPool};

/// The alignment that a descriptor asks for. Its flags are hints.
unsafe fn alignment(descriptor: *const ur_usm_desc_t) -> Result<usize> {
    // SAFETY: the descriptor is null or readable, and these are the spec's structures in its chain.
    unsafe {
        let Some(&ur_usm_desc_t { pNext, hints, align, .. }) = descriptor.as_ref() else {
            return Ok(1);
        };
        known_flags("advice", hints, UR_USM_ADVICE_FLAGS_MASK)?;
        let host = chained::<ur_usm_host_desc_t>(pNext, UR_STRUCTURE_TYPE_USM_HOST_DESC);
        known_flags("host memory", host.map_or(0, |host| host.flags), UR_USM_HOST_MEM_FLAGS_MASK)?;
        let device = chained::<ur_usm_device_desc_t>(pNext, UR_STRUCTURE_TYPE_USM_DEVICE_DESC);
        known_flags(
            "device memory",
            device.map_or(0, |device| device.flags),
            UR_USM_DEVICE_MEM_FLAGS_MASK,
        )?;
        ensure!(
            align.max(1).is_power_of_two(),
            UR_RESULT_ERROR_INVALID_VALUE,
            "the alignment {align} is no power of two"
        );
        Ok(align.max(1) as usize)
    }
}

pub(super) fn check_allocation(device: &Device, kind: UsmKind, size: usize) -> Result<()> {
    let facts = device.facts()?;
    ensure!(facts.has(kind), UR_RESULT_ERROR_INVALID_OPERATION, "the device has no {kind:?} USM");
    let most = facts.max_allocation;
    ensure!(
        (1..=most).contains(&size),
        UR_RESULT_ERROR_INVALID_USM_SIZE,
        "an allocation on this device has 1 to {most} bytes, not {size}"
    );
    Ok(())
}

/// `device` is `None` for host memory.
unsafe fn allocate(
    kind: UsmKind,
    context: ur_context_handle_t,
    device: Option<ur_device_handle_t>,
    descriptor: *const ur_usm_desc_t,
    pool: ur_usm_pool_handle_t,
    size: usize,
    ppMem: *mut *mut c_void,
) -> Result<()> {
    // SAFETY: the arguments are a caller's, as they came.
    unsafe { allocate_aligned(kind, context, device, descriptor, pool, (size, 1), ppMem) }
}

/// The same, at no less than an alignment that is a power of two.
pub(super) unsafe fn allocate_aligned(
    kind: UsmKind,
    context: ur_context_handle_t,
    device: Option<ur_device_handle_t>,
    descriptor: *const ur_usm_desc_t,
    pool: ur_usm_pool_handle_t,
    (size, least_alignment): (usize, usize),
    ppMem: *mut *mut c_void,
) -> Result<()> {
    // SAFETY: the arguments are a caller's, as they came.
    let (context, device, pool, place, alignment) = unsafe {
        let (context, device) = (
            Context::from_raw(context)?,
            device.map(|device| Device::from_raw(device)).transpose()?,
        );
        (context, device, UsmPool::from_optional(pool)?, output!(ppMem)?, alignment(descriptor)?)
    };
    let alignment = alignment.max(least_alignment);
    let device = match &device {
        Some(device) => context.index_of(device).map(|_| &**device)?,
        None => {
            let has_it = |device: &&Arc<Device>| device.facts().is_ok_and(|facts| facts.has(kind));
            context.devices.iter().find(has_it).unwrap_or(&context.devices[0])
        }
    };
    check_allocation(device, kind, size)?;
    let pool = pool.map(|pool| pool.share());
    pool.iter().try_for_each(|pool| context.memory.check_pool(pool))?;
    let zeroes = pool.as_ref().is_some_and(|pool| pool.options.zeroes_memory);
    let address = context
        .memory
        .allocate_usm(Placement { kind, device, size, alignment }, pool.map(|pool| pool as _))?;
    if zeroes {
        let fill = Fill::linear(context.locate(device, "allocation", address, size)?, size, &[0]);
        // SAFETY: the allocation is new, and nobody else has its address.
        unsafe { context.transfer_now(device, &Transfer::Fill(fill)) }
            .inspect_err(|_| drop(context.memory.free(address)))?;
    }
    place.write(address as *mut c_void);
    Ok(())
}

/// Allocates pinned host memory. `pUSMDesc` and `pool` may be null.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUSMHostAlloc(
    hContext: ur_context_handle_t,
    pUSMDesc: *const ur_usm_desc_t,
    pool: ur_usm_pool_handle_t,
    size: usize,
    ppMem: *mut *mut c_void,
) -> ur_result_t {
    // SAFETY: the handles are null or live, `pUSMDesc` is null or readable, and `ppMem` is null or
    // writable.
    entry!(urUSMHostAlloc, unsafe {
        allocate(UsmKind::Host, hContext, None, pUSMDesc, pool, size, ppMem)
    })
}

/// Allocates device memory, at any power-of-two alignment. `pUSMDesc` and `pool` may be null.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUSMDeviceAlloc(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    pUSMDesc: *const ur_usm_desc_t,
    pool: ur_usm_pool_handle_t,
    size: usize,
    ppMem: *mut *mut c_void,
) -> ur_result_t {
    // SAFETY: the handles are null or live, `pUSMDesc` is null or readable, and `ppMem` is null or
    // writable.
    entry!(urUSMDeviceAlloc, unsafe {
        allocate(UsmKind::Device, hContext, Some(hDevice), pUSMDesc, pool, size, ppMem)
    })
}

/// Allocates memory that migrates between host and device. `pUSMDesc` and `pool` may be null.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUSMSharedAlloc(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    pUSMDesc: *const ur_usm_desc_t,
    pool: ur_usm_pool_handle_t,
    size: usize,
    ppMem: *mut *mut c_void,
) -> ur_result_t {
    // SAFETY: the handles are null or live, `pUSMDesc` is null or readable, and `ppMem` is null or
    // writable.
    entry!(urUSMSharedAlloc, unsafe {
        allocate(UsmKind::Shared, hContext, Some(hDevice), pUSMDesc, pool, size, ppMem)
    })
}

/// Frees USM without waiting. The memory is not reused before the work in flight now has ended.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUSMFree(
    hContext: ur_context_handle_t,
    pMem: *mut c_void,
) -> ur_result_t {
    entry!(urUSMFree, {
        // SAFETY: `hContext` is null or live.
        let context = unsafe { Context::from_raw(hContext) }?;
        context.memory.free(address!(pMem)?)
    })
}

/// Answers a query about the allocation that `pMem` lies in, be it Urchin's or the driver's.
/// The type of any other memory is `UR_USM_TYPE_UNKNOWN`.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUSMGetMemAllocInfo(
    hContext: ur_context_handle_t,
    pMem: *const c_void,
    propName: ur_usm_alloc_info_t,
    propSize: usize,
    pPropValue: *mut c_void,
    pPropSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urUSMGetMemAllocInfo, {
        // SAFETY: `hContext` is null or live; the answer has room for `propSize` bytes.
        let (context, address, info) = unsafe {
            (
                Context::from_raw(hContext)?,
                address!(pMem)?,
                Info::new(propSize, pPropValue, pPropSizeRet)?,
            )
        };
        if propName.0 > UR_USM_ALLOC_INFO_POOL.0 {
            return Err(unknown("allocation query", propName.0));
        }
        match (propName, context.memory.describe(address)?) {
            (UR_USM_ALLOC_INFO_TYPE, usm) => info.value(match usm.map(|usm| usm.kind) {
                Some(UsmKind::Host) => UR_USM_TYPE_HOST,
                Some(UsmKind::Device) => UR_USM_TYPE_DEVICE,
                Some(UsmKind::Shared) => UR_USM_TYPE_SHARED,
                None => UR_USM_TYPE_UNKNOWN,
            }),
            (_, None) => {
                bail!(UR_RESULT_ERROR_INVALID_MEM_OBJECT, "{address:#x} is not USM of this context")
            }
            (UR_USM_ALLOC_INFO_BASE_PTR, Some(usm)) => info.value(usm.range.start),
            (UR_USM_ALLOC_INFO_SIZE, Some(usm)) => info.value(usm.range.len()),
            (UR_USM_ALLOC_INFO_DEVICE, Some(usm)) => {
                info.value(usm.device.map_or(null_mut(), |device| device.raw()))
            }
            (_, Some(usm)) => {
                let pool = usm.pool.as_ref().and_then(|pool| pool.downcast_ref::<UsmPool>());
                info.value(pool.map_or(null_mut(), UsmPool::raw))
            }
        }
    })
}

/// Copies between any two kinds of memory, apart from every queue, and waits for that.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUSMContextMemcpyExp(
    hContext: ur_context_handle_t,
    pDst: *mut c_void,
    pSrc: *const c_void,
    size: usize,
) -> ur_result_t {
    entry!(urUSMContextMemcpyExp, {
        // SAFETY: `hContext` is null or live.
        let context = unsafe { Context::from_raw(hContext) }?;
        let (dst, src, size) = (address!(pDst)?, address!(pSrc)?, at_least_one("size", size)?);
        let owner = [context.memory.describe(dst)?, context.memory.describe(src)?]
            .into_iter()
            .find_map(|usm| usm?.device);
        let device = owner.as_ref().unwrap_or(&context.devices[0]);
        let (dst, src) = (
            context.locate(device, "destination", dst, size)?,
            context.locate(device, "source", src, size)?,
        );
        // SAFETY: both ranges have been checked, and the caller has no work on them.
        unsafe { context.transfer_now(device, &Transfer::Copy(RectCopy::linear(dst, src, size))) }
    })
}
