//! Buffers.

use std::ffi::c_void;

use urchin_abi::*;
use urchin_hal::{Result, ensure};

use super::check::info::Info;
use super::check::mem::Mem;
use super::check::pointers::{known_flags, unknown};
use super::check::rect::part;
use crate::core::buffer::Buffer;
use crate::core::context::Context;
use crate::core::device::Device;
use crate::core::handle::Handle;
use crate::core::image::Image;

const ONE_WAY: ur_mem_flags_t = UR_MEM_FLAG_READ_ONLY | UR_MEM_FLAG_WRITE_ONLY;
const ACCESS: ur_mem_flags_t = ONE_WAY | UR_MEM_FLAG_READ_WRITE;

/// Creates a buffer that every device of the context can use.
///
/// With `UR_MEM_FLAG_USE_HOST_POINTER` or `UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER`, it starts as the
/// bytes at `pProperties->pHost`. With the first, that memory has to outlive the buffer, and is up
/// to date only where it is mapped. `UR_MEM_FLAG_ALLOC_HOST_POINTER` puts it in pinned host memory.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urMemBufferCreate(
    hContext: ur_context_handle_t,
    flags: ur_mem_flags_t,
    size: usize,
    pProperties: *const ur_buffer_properties_t,
    phBuffer: *mut ur_mem_handle_t,
) -> ur_result_t {
    entry!(urMemBufferCreate, {
        // SAFETY: `hContext` is null or live; `phBuffer` is null or writable.
        let (context, place) = unsafe { (Context::from_raw(hContext)?, output!(phBuffer)?) };
        known_flags("memory", flags, UR_MEM_FLAGS_MASK)?;
        let limits = context.devices.iter().map(|device| Ok(device.facts()?.max_allocation));
        let most = limits.collect::<Result<Vec<_>>>()?.into_iter().max().unwrap_or(0);
        ensure!(
            (1..=most).contains(&size),
            UR_RESULT_ERROR_INVALID_BUFFER_SIZE,
            "a buffer in this context has 1 to {most} bytes, not {size}"
        );
        // SAFETY: `pProperties` is null or readable.
        let host = unsafe { pProperties.as_ref() }
            .map(|given| given.pHost as usize)
            .filter(|&host| host != 0);
        let needs_host =
            flags & (UR_MEM_FLAG_USE_HOST_POINTER | UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER) != 0;
        let code = UR_RESULT_ERROR_INVALID_HOST_PTR;
        ensure!(
            host.is_some() || !needs_host,
            code,
            "the flags ask for a host pointer, but none is given"
        );
        // libsycl gives a pinned buffer's initial bytes this way.
        let takes_host = needs_host
            || flags & UR_MEM_FLAG_ALLOC_HOST_POINTER != 0 && crate::core::process::has_sycl();
        ensure!(
            host.is_none() || takes_host,
            code,
            "a host pointer is given, but no flag asks for one"
        );
        place.write(Buffer::new(context.share(), flags, size, host)?.into_raw());
        Ok(())
    })
}

/// Adds a reference to a buffer or an image.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urMemRetain(hMem: ur_mem_handle_t) -> ur_result_t {
    entry!(urMemRetain, {
        // SAFETY: `hMem` is null or live.
        match unsafe { Mem::from_raw(hMem) }? {
            Mem::Buffer(buffer) => buffer.retain(),
            Mem::Image(image) => image.retain(),
        }
    })
}

/// Gives up a reference to a buffer or an image. Its memory lasts until the work in flight has ended.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urMemRelease(hMem: ur_mem_handle_t) -> ur_result_t {
    entry!(urMemRelease, {
        // SAFETY: `hMem` is null or live.
        match unsafe { Mem::from_raw(hMem) }? {
            Mem::Buffer(buffer) => buffer.release(),
            Mem::Image(image) => image.release(),
        }
    })
}

/// Creates a sub-buffer over part of a buffer's bytes, at any offset.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urMemBufferPartition(
    hBuffer: ur_mem_handle_t,
    flags: ur_mem_flags_t,
    bufferCreateType: ur_buffer_create_type_t,
    pRegion: *const ur_buffer_region_t,
    phMem: *mut ur_mem_handle_t,
) -> ur_result_t {
    entry!(urMemBufferPartition, {
        // SAFETY: `hBuffer` is null or live; `phMem` is null or writable; `pRegion` is null or
        // readable.
        let (buffer, region, place) =
            unsafe { (Buffer::from_raw(hBuffer)?, input!(pRegion)?, output!(phMem)?) };
        let access = known_flags("memory", flags, UR_MEM_FLAGS_MASK)? & ACCESS;
        if bufferCreateType != UR_BUFFER_CREATE_TYPE_REGION {
            return Err(unknown("kind of sub-buffer", bufferCreateType.0));
        }
        ensure!(
            !buffer.is_sub_buffer,
            UR_RESULT_ERROR_INVALID_MEM_OBJECT,
            "a sub-buffer cannot be divided further"
        );
        let code = UR_RESULT_ERROR_INVALID_BUFFER_SIZE;
        ensure!(region.size > 0, code, "the region is empty");
        let range = part("buffer", region.origin, region.size, buffer.size())
            .map_err(|error| error.with_code(code))?;
        ensure!(
            buffer.flags & ONE_WAY == 0 || access & !buffer.flags == 0,
            UR_RESULT_ERROR_INVALID_VALUE,
            "a sub-buffer cannot allow an access that its buffer does not"
        );
        place.write(buffer.partition(flags, range).into_raw());
        Ok(())
    })
}

/// Gives the driver's own handle for a buffer's bytes: a `cl_mem` on OpenCL, and else a pointer.
///
/// With a null `hDevice`, it is for the device that has the latest bytes. The handle is not
/// retained, and lasts as long as the buffer. An image gives its `cl_mem`.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urMemGetNativeHandle(
    hMem: ur_mem_handle_t,
    hDevice: ur_device_handle_t,
    phNativeMem: *mut ur_native_handle_t,
) -> ur_result_t {
    entry!(urMemGetNativeHandle, {
        // SAFETY: `hMem` and `hDevice` are null or live; `phNativeMem` is null or writable.
        let (memory, device, place) = unsafe {
            (Mem::from_raw(hMem)?, Device::from_optional(hDevice)?, output!(phNativeMem)?)
        };
        let buffer = match memory {
            Mem::Buffer(buffer) => buffer,
            Mem::Image(image) => {
                place.write(image.native.object.handle());
                return Ok(());
            }
        };
        buffer.context.devices[0].platform.check_native_handles()?;
        device.iter().try_for_each(|device| buffer.context.index_of(device).map(drop))?;
        place.write(buffer.native(device.map(|device| device.share()))?);
        Ok(())
    })
}

/// Wraps a buffer or an allocation of the application's.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urMemBufferCreateWithNativeHandle(
    hNativeMem: ur_native_handle_t,
    hContext: ur_context_handle_t,
    pProperties: *const ur_mem_native_properties_t,
    phMem: *mut ur_mem_handle_t,
) -> ur_result_t {
    entry!(urMemBufferCreateWithNativeHandle, {
        // SAFETY: `hContext` is null or live; `phMem` is null or writable.
        let (context, place) = unsafe { (Context::from_raw(hContext)?, output!(phMem)?) };
        context.devices[0].platform.check_native_handles()?;
        // SAFETY: `pProperties` is null or readable.
        let given = unsafe { imported!(nonzero hNativeMem, pProperties) };
        // libsycl wraps an OpenCL image through this call too.
        if let Some(images) = context.backend.images()
            // SAFETY: the native handle is a live memory object.
            && let Some(image) = unsafe { images.import_image(given) }?
        {
            place.write(Image::new(context.share(), image).into_raw());
            return Ok(());
        }
        // SAFETY: the native handle is a live buffer.
        let native = unsafe { context.backend.import_buffer(given) }?;
        place.write(Buffer::imported(context.share(), native.into()).into_raw());
        Ok(())
    })
}

/// Answers a query about a buffer or an image.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urMemGetInfo(
    hMemory: ur_mem_handle_t,
    propName: ur_mem_info_t,
    propSize: usize,
    pPropValue: *mut c_void,
    pPropSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urMemGetInfo, {
        // SAFETY: `hMemory` is null or live; the answer has room for `propSize` bytes.
        let (memory, info) =
            unsafe { (Mem::from_raw(hMemory)?, Info::new(propSize, pPropValue, pPropSizeRet)?) };
        let (size, context, references) = match memory {
            Mem::Buffer(buffer) => (buffer.size(), buffer.context.raw(), buffer.reference_count()),
            Mem::Image(image) => {
                (image.native.size, image.kept.context.raw(), image.reference_count())
            }
        };
        match propName {
            UR_MEM_INFO_SIZE => info.value(size),
            UR_MEM_INFO_CONTEXT => info.value(context),
            UR_MEM_INFO_REFERENCE_COUNT => info.value(references),
            other => Err(unknown("buffer query", other.0)),
        }
    })
}
