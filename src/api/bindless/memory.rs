//! The memory of bindless images: arrays, mipmaps, and USM with a pitch.

use std::ffi::c_void;

use urchin_abi::*;
use urchin_hal::backend::{ImageLimits, UsmKind};
use urchin_hal::image::{ArrayShape, pixel_size};
use urchin_hal::{Result, ensure};

use super::ContextAndDevice;
use crate::api::check::bindless::array;
use crate::api::check::info::{Info, unanswered};
use crate::api::check::pointers::unknown;
use crate::api::{image, usm};
use crate::core::bindless::{backend_of, limits};
use crate::core::context::Context;
use crate::core::handle::Handle;
use crate::schedule::reclaiming;

/// A row starts on a cache line of any device.
const LEAST_PITCH_ALIGNMENT: usize = 128;

/// Allocates device USM for `height` rows, and gives the bytes from each row to the next.
///
/// Every row is aligned as a sampled image over USM has to be. `urUSMFree` frees it. `pUSMDesc` and
/// `pool` may be null.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urUSMPitchedAllocExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    pUSMDesc: *const ur_usm_desc_t,
    pool: ur_usm_pool_handle_t,
    widthInBytes: usize,
    height: usize,
    elementSizeBytes: usize,
    ppMem: *mut *mut c_void,
    pResultPitch: *mut usize,
) -> ur_result_t {
    entry!(urUSMPitchedAllocExp, {
        // SAFETY: the handles are null or live; `pResultPitch` is null or writable.
        let (on, place) =
            unsafe { (ContextAndDevice::new(hContext, hDevice)?, output!(pResultPitch)?) };
        address!(ppMem)?;
        ensure!(
            height > 0 && elementSizeBytes > 0,
            UR_RESULT_ERROR_INVALID_VALUE,
            "the height of {height} or the element size of {elementSizeBytes} is 0"
        );
        let alignment = limits::find(&on.device)?
            .map_or(0, |limits| limits.base_alignment.max(limits.pitch_alignment))
            .max(LEAST_PITCH_ALIGNMENT);
        let pitch = widthInBytes.checked_next_multiple_of(alignment).unwrap_or(usize::MAX);
        let (kind, size) = (UsmKind::Device, (pitch.saturating_mul(height), alignment));
        // SAFETY: the arguments are the caller's own.
        unsafe {
            usm::allocate_aligned(kind, hContext, Some(hDevice), pUSMDesc, pool, size, ppMem)
        }?;
        place.write(pitch);
        Ok(())
    })
}

/// Allocates an image in a layout that only the driver knows. With `numMipLevel` above 1 it is a
/// mipmap. A cubemap is square, and has an `arraySize` of 6.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urBindlessImagesImageAllocateExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    pImageFormat: *const ur_image_format_t,
    pImageDesc: *const ur_image_desc_t,
    phImageMem: *mut ur_exp_image_mem_native_handle_t,
) -> ur_result_t {
    entry!(urBindlessImagesImageAllocateExp, {
        // SAFETY: the handles are null or live; the pointers are null or valid.
        let (on, place, array) = unsafe {
            (
                ContextAndDevice::new(hContext, hDevice)?,
                output!(phImageMem)?,
                array(pImageFormat, pImageDesc)?,
            )
        };
        let (limits, backend) = (limits::of(&on.device)?, backend_of(&on.context)?);
        limits::check_array(&limits, &array)?;
        let is_writable = limits.unsampled.holds(&array.shape);
        let native =
            reclaiming(|| backend.allocate_array(&*on.device.backend, &array, is_writable))?;
        place.write(on.context.images.add_memory(on.index, array, native));
        Ok(())
    })
}

fn free(
    ContextAndDevice { context, device, .. }: ContextAndDevice<'_>,
    handle: usize,
) -> Result<()> {
    let memory = context.images.memory(handle)?;
    memory.check_device(&context, &device)?;
    context.reaper.release(context.images.take_memory(memory)?);
    Ok(())
}

/// Frees image memory without waiting. It lasts until the work in flight has ended, and until its
/// sampled and unsampled handles are destroyed. For a mipmap's level, this does nothing.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urBindlessImagesImageFreeExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    hImageMem: ur_exp_image_mem_native_handle_t,
) -> ur_result_t {
    entry!(urBindlessImagesImageFreeExp, {
        // SAFETY: the handles are null or live.
        free(unsafe { ContextAndDevice::new(hContext, hDevice) }?, hImageMem)
    })
}

/// Frees a mipmap with its levels, on the terms of `urBindlessImagesImageFreeExp`.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urBindlessImagesMipmapFreeExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    hMem: ur_exp_image_mem_native_handle_t,
) -> ur_result_t {
    entry!(urBindlessImagesMipmapFreeExp, {
        // SAFETY: the handles are null or live.
        free(unsafe { ContextAndDevice::new(hContext, hDevice) }?, hMem)
    })
}

/// Gives one level of a mipmap as image memory, which lasts as long as the mipmap.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urBindlessImagesMipmapGetLevelExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    hImageMem: ur_exp_image_mem_native_handle_t,
    mipmapLevel: u32,
    phImageMem: *mut ur_exp_image_mem_native_handle_t,
) -> ur_result_t {
    entry!(urBindlessImagesMipmapGetLevelExp, {
        // SAFETY: the handles are null or live; `phImageMem` is null or writable.
        let (on, place) =
            unsafe { (ContextAndDevice::new(hContext, hDevice)?, output!(phImageMem)?) };
        let memory = on.context.images.memory(hImageMem)?;
        memory.check_device(&on.context, &on.device)?;
        place.write(memory.level(mipmapLevel)?);
        Ok(())
    })
}

/// Answers a query about image memory. `pPropValue` has room for the answer's type. A size along an
/// axis that the image lacks is 0.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urBindlessImagesImageGetInfoExp(
    hContext: ur_context_handle_t,
    hImageMem: ur_exp_image_mem_native_handle_t,
    propName: ur_image_info_t,
    pPropValue: *mut c_void,
    pPropSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urBindlessImagesImageGetInfoExp, {
        let room = if pPropValue.is_null() { 0 } else { usize::MAX };
        // SAFETY: `hContext` is null or live; the answer has room for its type.
        let (context, info) =
            unsafe { (Context::from_raw(hContext)?, Info::new(room, pPropValue, pPropSizeRet)?) };
        let ArrayShape { shape, levels } = context.images.memory(hImageMem)?.array;
        match propName {
            UR_IMAGE_INFO_ELEMENT_SIZE => info.value(pixel_size(shape.format)),
            UR_IMAGE_INFO_NUM_MIP_LEVELS => info.value(levels),
            UR_IMAGE_INFO_ROW_PITCH | UR_IMAGE_INFO_SLICE_PITCH => {
                Err(unanswered("the pitch of an image in the driver's layout"))
            }
            other => image::describe(&shape, other, info),
        }
    })
}

/// Answers whether the device has such an image, or with `is_unsampled`, such a handle to one.
unsafe fn answer_support(
    (hContext, hDevice): (ur_context_handle_t, ur_device_handle_t),
    (format, given): (*const ur_image_format_t, *const ur_image_desc_t),
    memory: ur_exp_image_mem_type_t,
    is_unsampled: bool,
    pSupportedRet: *mut ur_bool_t,
) -> Result<()> {
    // SAFETY: the handles and pointers are null or valid.
    let (on, place, array) = unsafe {
        (ContextAndDevice::new(hContext, hDevice)?, output!(pSupportedRet)?, array(format, given)?)
    };
    let check: Option<fn(&ImageLimits, &ArrayShape) -> Result<()>> = match (memory, is_unsampled) {
        (UR_EXP_IMAGE_MEM_TYPE_OPAQUE_HANDLE, false) => Some(limits::check_array),
        (UR_EXP_IMAGE_MEM_TYPE_OPAQUE_HANDLE, true) => Some(limits::check_unsampled),
        (UR_EXP_IMAGE_MEM_TYPE_USM_POINTER, false) => Some(limits::check_linear),
        (UR_EXP_IMAGE_MEM_TYPE_USM_POINTER, true) => None,
        (other, _) => return Err(unknown("type of image memory", other.0)),
    };
    let both = check.zip(limits::find(&on.device)?);
    place.write(both.is_some_and(|(check, limits)| check(&limits, &array).is_ok()).into());
    Ok(())
}

/// Tells whether the device can keep such an image in that type of memory.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urBindlessImagesGetImageMemoryHandleTypeSupportExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    pImageDesc: *const ur_image_desc_t,
    pImageFormat: *const ur_image_format_t,
    imageMemHandleType: ur_exp_image_mem_type_t,
    pSupportedRet: *mut ur_bool_t,
) -> ur_result_t {
    entry!(urBindlessImagesGetImageMemoryHandleTypeSupportExp, {
        let (on, image) = ((hContext, hDevice), (pImageFormat, pImageDesc));
        // SAFETY: the arguments are the caller's own.
        unsafe { answer_support(on, image, imageMemHandleType, false, pSupportedRet) }
    })
}

/// Tells whether such an image in that type of memory can have an unsampled handle.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urBindlessImagesGetImageUnsampledHandleSupportExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    pImageDesc: *const ur_image_desc_t,
    pImageFormat: *const ur_image_format_t,
    imageMemHandleType: ur_exp_image_mem_type_t,
    pSupportedRet: *mut ur_bool_t,
) -> ur_result_t {
    entry!(urBindlessImagesGetImageUnsampledHandleSupportExp, {
        let (on, image) = ((hContext, hDevice), (pImageFormat, pImageDesc));
        // SAFETY: the arguments are the caller's own.
        unsafe { answer_support(on, image, imageMemHandleType, true, pSupportedRet) }
    })
}

/// Tells whether such an image in that type of memory can have a sampled handle.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urBindlessImagesGetImageSampledHandleSupportExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    pImageDesc: *const ur_image_desc_t,
    pImageFormat: *const ur_image_format_t,
    imageMemHandleType: ur_exp_image_mem_type_t,
    pSupportedRet: *mut ur_bool_t,
) -> ur_result_t {
    entry!(urBindlessImagesGetImageSampledHandleSupportExp, {
        let (on, image) = ((hContext, hDevice), (pImageFormat, pImageDesc));
        // SAFETY: the arguments are the caller's own.
        unsafe { answer_support(on, image, imageMemHandleType, false, pSupportedRet) }
    })
}
