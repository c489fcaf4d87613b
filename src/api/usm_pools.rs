//! USM pools, and allocating and freeing in a queue's order.

use std::ffi::c_void;
use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::backend::UsmKind;
use urchin_hal::transfer::{Fill, Transfer};
use urchin_hal::{Error, Result, ensure};

use super::check::info::Info;
use super::check::pointers::{chained, known_flags, unknown};
use super::destination::{Destination, Enqueue};
use super::usm::check_allocation;
use crate::core::context::Context;
use crate::core::device::Device;
use crate::core::handle::{Borrowed, Handle};
use crate::core::memory::{Placement, PoolOptions, UsmPool};

/// That of `long16`, the widest type of a kernel.
const ALIGNMENT: usize = 128;

/// With `has_limits`, the descriptor's limits are the pool's largest size and its threshold.
unsafe fn create(
    context: &Context,
    descriptor: *const ur_usm_pool_desc_t,
    has_limits: bool,
    place: *mut ur_usm_pool_handle_t,
) -> Result<()> {
    // SAFETY: the arguments are a caller's, as they came.
    let (descriptor, place) = unsafe { (input!(descriptor)?, output!(place)?) };
    // SAFETY: the chain holds the spec's structures.
    let limits = unsafe {
        chained::<ur_usm_pool_limits_desc_t>(
            descriptor.pNext,
            UR_STRUCTURE_TYPE_USM_POOL_LIMITS_DESC,
        )
    };
    let limits = limits.filter(|_| has_limits);
    let flags = known_flags("pool", descriptor.flags, UR_USM_POOL_FLAGS_MASK)?;
    let options = PoolOptions {
        zeroes_memory: flags & UR_USM_POOL_FLAG_ZERO_INITIALIZE_BLOCK != 0,
        max_size: limits.map_or(0, |limits| limits.maxPoolableSize),
        is_default: false,
    };
    let pool = context.memory.create_pool(context.raw().addr(), options);
    pool.set_threshold(limits.map_or(0, |limits| limits.minDriverAllocSize));
    place.write(pool.into_raw());
    Ok(())
}

unsafe fn context_and_device<'a>(
    context: ur_context_handle_t,
    device: ur_device_handle_t,
) -> Result<(Borrowed<'a, Context>, Borrowed<'a, Device>)> {
    // SAFETY: the handles are a caller's, as they came.
    let (context, device) = unsafe { (Context::from_raw(context)?, Device::from_raw(device)?) };
    context.index_of(&device)?;
    Ok((context, device))
}

unsafe fn pool_of<'a>(
    context: &Context,
    pool: ur_usm_pool_handle_t,
) -> Result<Borrowed<'a, UsmPool>> {
    // SAFETY: the handle is a caller's, as it came.
    let pool = unsafe { UsmPool::from_raw(pool) }?;
    context.memory.check_pool(&pool).map(|()| pool)
}

fn answer(pool: &UsmPool, query: ur_usm_pool_info_t, info: Info) -> Result<()> {
    let usage = pool.usage();
    match query {
        UR_USM_POOL_INFO_REFERENCE_COUNT => info.value(pool.reference_count()),
        UR_USM_POOL_INFO_CONTEXT => info.value(pool.context),
        UR_USM_POOL_INFO_RELEASE_THRESHOLD_EXP => info.value(usage.threshold),
        UR_USM_POOL_INFO_MAXIMUM_SIZE_EXP => info.value(pool.options.max_size),
        UR_USM_POOL_INFO_RESERVED_CURRENT_EXP => info.value(usage.reserved),
        UR_USM_POOL_INFO_RESERVED_HIGH_EXP => info.value(usage.most_reserved),
        UR_USM_POOL_INFO_USED_CURRENT_EXP => info.value(usage.used),
        UR_USM_POOL_INFO_USED_HIGH_EXP => info.value(usage.most_used),
        other => Err(unknown("pool query", other.0)),
    }
}

unsafe fn allocate(
    to: Enqueue<'_>,
    (kind, command): (UsmKind, ur_command_t),
    pool: ur_usm_pool_handle_t,
    size: usize,
    properties: *const ur_exp_async_usm_alloc_properties_t,
    ppMem: *mut *mut c_void,
) -> Result<()> {
    let queue = to.queue.share();
    let (context, device) = (&queue.context, &queue.device);
    // SAFETY: the arguments are a caller's, as they came.
    let (place, properties) = unsafe { (output!(ppMem)?, properties.as_ref()) };
    let flags = properties.map_or(0, |given| given.flags);
    known_flags("allocation", flags, UR_EXP_ASYNC_USM_ALLOC_FLAGS_MASK)?;
    check_allocation(device, kind, size)?;
    let pool = if pool.is_null() {
        context
            .memory
            .with_pools_of(context.raw().addr(), device, |pools| Arc::clone(&pools.current))
    } else {
        // SAFETY: the handle is a caller's, as it came.
        unsafe { pool_of(context, pool) }?.share()
    };
    let waits = to.waits();
    let is_ordered = |freed_at: &_| queue.scheduler.follows(freed_at, &waits);
    let placement = Placement { kind, device, size, alignment: ALIGNMENT };
    let address = context.memory.allocate_in_order(placement, &pool, is_ordered)?;
    let submitted = if pool.options.zeroes_memory {
        to.locate("allocation", address, size).and_then(|start| {
            // SAFETY: the fill covers the new allocation, which is only freed through the reaper.
            unsafe { to.accept(command, &Transfer::Fill(Fill::linear(start, size, &[0])), &[]) }
        })
    } else if to.is_plain() {
        Ok(())
    } else {
        to.accept_nothing(command, &[])
    };
    submitted.inspect_err(|_| drop(context.memory.free(address)))?;
    place.write(address as *mut c_void);
    Ok(())
}

/// Creates a pool. The limits in its descriptor are hints.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUSMPoolCreate(
    hContext: ur_context_handle_t,
    pPoolDesc: *mut ur_usm_pool_desc_t,
    ppPool: *mut ur_usm_pool_handle_t,
) -> ur_result_t {
    entry!(urUSMPoolCreate, {
        // SAFETY: the handle is null or live, and each pointer is null or valid.
        unsafe { create(&Context::from_raw(hContext)?.share(), pPoolDesc, false, ppPool) }
    })
}

/// Creates a pool for allocations on queues.
///
/// In a chained `ur_usm_pool_limits_desc_t`, `maxPoolableSize` is the most that may be in use, or 0 for
/// no limit, and `minDriverAllocSize` is the release threshold.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUSMPoolCreateExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    pPoolDesc: *mut ur_usm_pool_desc_t,
    pPool: *mut ur_usm_pool_handle_t,
) -> ur_result_t {
    entry!(urUSMPoolCreateExp, {
        // SAFETY: the handles are null or live, and each pointer is null or valid.
        unsafe { create(&context_and_device(hContext, hDevice)?.0, pPoolDesc, true, pPool) }
    })
}

/// Adds a reference to a pool.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUSMPoolRetain(pPool: ur_usm_pool_handle_t) -> ur_result_t {
    entry!(urUSMPoolRetain, {
        // SAFETY: `pPool` is null or live.
        unsafe { UsmPool::from_raw(pPool) }?.retain()
    })
}

/// Gives up a reference to a pool, and with the last one what it keeps. Its allocations stay valid.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUSMPoolRelease(pPool: ur_usm_pool_handle_t) -> ur_result_t {
    entry!(urUSMPoolRelease, {
        // SAFETY: `pPool` is null or live.
        let pool = unsafe { UsmPool::from_raw(pPool) }?;
        let own = pool.share();
        pool.release()?;
        if own.reference_count() == 0 && !own.options.is_default {
            own.set_threshold(0);
        }
        Ok(())
    })
}

/// Gives up what a pool keeps, and a reference to it. Its allocations stay valid.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUSMPoolDestroyExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    hPool: ur_usm_pool_handle_t,
) -> ur_result_t {
    entry!(urUSMPoolDestroyExp, {
        // SAFETY: the handles are null or live.
        let (context, _) = unsafe { context_and_device(hContext, hDevice) }?;
        // SAFETY: `hPool` is null or live.
        let pool = unsafe { pool_of(&context, hPool) }?;
        ensure!(
            !pool.options.is_default,
            UR_RESULT_ERROR_INVALID_VALUE,
            "a device's default pool cannot be destroyed"
        );
        context.memory.retire_pool(&pool);
        pool.release()
    })
}

/// Gives a device's own pool, with no new reference. It lasts as long as the context.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUSMPoolGetDefaultDevicePoolExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    pPool: *mut ur_usm_pool_handle_t,
) -> ur_result_t {
    entry!(urUSMPoolGetDefaultDevicePoolExp, {
        // SAFETY: the handles are null or live, and `pPool` is null or writable.
        let ((context, device), place) =
            unsafe { (context_and_device(hContext, hDevice)?, output!(pPool)?) };
        place.write(
            context.memory.with_pools_of(hContext.addr(), &device, |pools| pools.default.raw()),
        );
        Ok(())
    })
}

/// Gives the pool that a device's queues use when they are given none, with no new reference.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUSMPoolGetDevicePoolExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    pPool: *mut ur_usm_pool_handle_t,
) -> ur_result_t {
    entry!(urUSMPoolGetDevicePoolExp, {
        // SAFETY: the handles are null or live, and `pPool` is null or writable.
        let ((context, device), place) =
            unsafe { (context_and_device(hContext, hDevice)?, output!(pPool)?) };
        place.write(
            context.memory.with_pools_of(hContext.addr(), &device, |pools| pools.current.raw()),
        );
        Ok(())
    })
}

/// Sets the pool that a device's queues use when they are given none.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUSMPoolSetDevicePoolExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    hPool: ur_usm_pool_handle_t,
) -> ur_result_t {
    entry!(urUSMPoolSetDevicePoolExp, {
        // SAFETY: the handles are null or live.
        let (context, device) = unsafe { context_and_device(hContext, hDevice) }?;
        // SAFETY: `hPool` is null or live.
        let pool = unsafe { pool_of(&context, hPool) }?.share();
        context.memory.with_pools_of(hContext.addr(), &device, |pools| pools.current = pool);
        Ok(())
    })
}

/// Gives up kept blocks whose work has ended, until the pool has at most `minBytesToKeep` bytes.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUSMPoolTrimToExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    hPool: ur_usm_pool_handle_t,
    minBytesToKeep: usize,
) -> ur_result_t {
    entry!(urUSMPoolTrimToExp, {
        // SAFETY: the handles are null or live.
        let (context, _) = unsafe { context_and_device(hContext, hDevice) }?;
        // SAFETY: `hPool` is null or live.
        let pool = unsafe { pool_of(&context, hPool) }?;
        context.memory.trim_pool(&pool, minBytesToKeep);
        Ok(())
    })
}

/// Answers a query about a pool. Its counters are of what is allocated on queues.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUSMPoolGetInfo(
    hPool: ur_usm_pool_handle_t,
    propName: ur_usm_pool_info_t,
    propSize: usize,
    pPropValue: *mut c_void,
    pPropSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urUSMPoolGetInfo, {
        // SAFETY: `hPool` is null or live; the answer has room for `propSize` bytes.
        let (pool, info) =
            unsafe { (UsmPool::from_raw(hPool)?, Info::new(propSize, pPropValue, pPropSizeRet)?) };
        answer(&pool, propName, info)
    })
}

/// Like `urUSMPoolGetInfo`, with room for the answer's type.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUSMPoolGetInfoExp(
    hPool: ur_usm_pool_handle_t,
    propName: ur_usm_pool_info_t,
    pPropValue: *mut c_void,
    pPropSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urUSMPoolGetInfoExp, {
        let size = if pPropValue.is_null() { 0 } else { size_of::<usize>() };
        // SAFETY: `hPool` is null or live, and no answer is written beyond its own type.
        let (pool, info) =
            unsafe { (UsmPool::from_raw(hPool)?, Info::new(size, pPropValue, pPropSizeRet)?) };
        answer(&pool, propName, info)
    })
}

/// Sets a pool's release threshold, or with a value of 0 resets one of its two high-water marks.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUSMPoolSetInfoExp(
    hPool: ur_usm_pool_handle_t,
    propName: ur_usm_pool_info_t,
    pPropValue: *mut c_void,
    propSize: usize,
) -> ur_result_t {
    entry!(urUSMPoolSetInfoExp, {
        // SAFETY: `hPool` is null or live.
        let pool = unsafe { UsmPool::from_raw(hPool) }?;
        address!(pPropValue)?;
        ensure!(
            propSize >= size_of::<usize>(),
            UR_RESULT_ERROR_INVALID_SIZE,
            "the value is a size_t, and does not fit in {propSize} bytes"
        );
        // SAFETY: the value has `propSize` bytes.
        let value = unsafe { pPropValue.cast::<usize>().read_unaligned() };
        match propName {
            UR_USM_POOL_INFO_RELEASE_THRESHOLD_EXP => pool.set_threshold(value),
            UR_USM_POOL_INFO_RESERVED_HIGH_EXP if value == 0 => pool.reset_most_reserved(),
            UR_USM_POOL_INFO_USED_HIGH_EXP if value == 0 => pool.reset_most_used(),
            UR_USM_POOL_INFO_RESERVED_HIGH_EXP | UR_USM_POOL_INFO_USED_HIGH_EXP => {
                return Err(Error::new(
                    UR_RESULT_ERROR_INVALID_VALUE,
                    "a high-water mark can only be set to 0",
                ));
            }
            other if other.0 > UR_USM_POOL_INFO_USED_HIGH_EXP.0 => {
                return Err(unknown("pool query", other.0));
            }
            _ => {
                return Err(Error::new(
                    UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION,
                    "this property of a pool cannot be set",
                ));
            }
        }
        Ok(())
    })
}

/// Allocates device memory that may be used once this command has ended.
///
/// With no `pPool`, it uses the device's current one. It may get a block whose free it follows: in an
/// in-order queue, through its wait list, or through a barrier.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueUSMDeviceAllocExp(
    hQueue: ur_queue_handle_t,
    pPool: ur_usm_pool_handle_t,
    size: usize,
    pProperties: *const ur_exp_async_usm_alloc_properties_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    ppMem: *mut *mut c_void,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueUSMDeviceAllocExp, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        let to = unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?;
        let kind = (UsmKind::Device, UR_COMMAND_ENQUEUE_USM_DEVICE_ALLOC_EXP);
        // SAFETY: the pool is null or live, and each pointer is null or valid.
        unsafe { allocate(to, kind, pPool, size, pProperties, ppMem) }
    })
}

/// Like `urEnqueueUSMDeviceAllocExp`, for shared memory.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueUSMSharedAllocExp(
    hQueue: ur_queue_handle_t,
    pPool: ur_usm_pool_handle_t,
    size: usize,
    pProperties: *const ur_exp_async_usm_alloc_properties_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    ppMem: *mut *mut c_void,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueUSMSharedAllocExp, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        let to = unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?;
        let kind = (UsmKind::Shared, UR_COMMAND_ENQUEUE_USM_SHARED_ALLOC_EXP);
        // SAFETY: the pool is null or live, and each pointer is null or valid.
        unsafe { allocate(to, kind, pPool, size, pProperties, ppMem) }
    })
}

/// Like `urEnqueueUSMDeviceAllocExp`, for host memory.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueUSMHostAllocExp(
    hQueue: ur_queue_handle_t,
    pPool: ur_usm_pool_handle_t,
    size: usize,
    pProperties: *const ur_exp_async_usm_alloc_properties_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    ppMem: *mut *mut c_void,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueUSMHostAllocExp, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        let to = unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?;
        let kind = (UsmKind::Host, UR_COMMAND_ENQUEUE_USM_HOST_ALLOC_EXP);
        // SAFETY: the pool is null or live, and each pointer is null or valid.
        unsafe { allocate(to, kind, pPool, size, pProperties, ppMem) }
    })
}

/// Frees any USM once this command's turn has come. All work on the memory has to come before it.
///
/// `pPool` may be null: the memory goes back to the pool that it came from.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueUSMFreeExp(
    hQueue: ur_queue_handle_t,
    pPool: ur_usm_pool_handle_t,
    pMem: *mut c_void,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueUSMFreeExp, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        let to = unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?;
        let queue = to.queue.share();
        // SAFETY: `pPool` is null or live.
        let pool = unsafe { UsmPool::from_optional(pPool) }?;
        pool.map_or(Ok(()), |pool| queue.context.memory.check_pool(&pool))?;
        queue
            .context
            .memory
            .free_in_order(address!(pMem)?, || to.take_position(UR_COMMAND_ENQUEUE_USM_FREE_EXP))
    })
}
