//! Memory that another API, such as Vulkan, has exported.

use std::ffi::c_void;

use urchin_abi::*;
use urchin_hal::image::pixel_size;
use urchin_hal::{Error, Result, ensure};

use super::{ContextAndDevice, file_descriptor};
use crate::api::check::bindless::array;
use crate::api::check::pointers::unknown;
use crate::api::check::rect::{at_least_one, part};
use crate::core::bindless::limits;
use crate::core::device::Device;
use crate::core::external::{self, ExternalMemory};
use crate::core::handle::{Borrowed, Handle};

fn is_opaque_descriptor(kind: ur_exp_external_mem_type_t) -> Result<bool> {
    match kind.0 <= UR_EXP_EXTERNAL_MEM_TYPE_WIN32_NT_DX11_RESOURCE.0 {
        true => Ok(kind == UR_EXP_EXTERNAL_MEM_TYPE_OPAQUE_FD),
        false => Err(unknown("type of external memory", kind.0)),
    }
}

unsafe fn imported_at<'a>(
    on: &ContextAndDevice<'_>,
    handle: ur_exp_external_mem_handle_t,
) -> Result<Borrowed<'a, ExternalMemory>> {
    // SAFETY: the handle is null or live.
    let memory = unsafe { ExternalMemory::from_raw(handle) }?;
    memory.import.check_place(&on.context, &on.device).map(|()| memory)
}

/// Tells whether the device imports memory of this type. At most it takes opaque file descriptors.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urBindlessImagesSupportsImportingHandleTypeExp(
    hDevice: ur_device_handle_t,
    memHandleType: ur_exp_external_mem_type_t,
    pSupportedRet: *mut ur_bool_t,
) -> ur_result_t {
    entry!(urBindlessImagesSupportsImportingHandleTypeExp, {
        // SAFETY: `hDevice` is null or live; `pSupportedRet` is null or writable.
        let (device, place) = unsafe { (Device::from_raw(hDevice)?, output!(pSupportedRet)?) };
        let imports =
            is_opaque_descriptor(memHandleType)? && device.number(external::MEMORY.0)? != 0;
        place.write(imports.into());
        Ok(())
    })
}

/// Imports `size` bytes that another API has exported. The description's chain holds a
/// `ur_exp_file_descriptor_t`. On success CUDA takes the descriptor over, and HIP does not.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urBindlessImagesImportExternalMemoryExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    size: usize,
    memHandleType: ur_exp_external_mem_type_t,
    pExternalMemDesc: *mut ur_exp_external_mem_desc_t,
    phExternalMem: *mut ur_exp_external_mem_handle_t,
) -> ur_result_t {
    entry!(urBindlessImagesImportExternalMemoryExp, {
        // SAFETY: the handles are null or live; the pointers are null or valid.
        let (on, given, place) = unsafe {
            (
                ContextAndDevice::new(hContext, hDevice)?,
                input!(pExternalMemDesc)?,
                output!(phExternalMem)?,
            )
        };
        external::importer(&on.context, &on.device, external::MEMORY)?;
        if !is_opaque_descriptor(memHandleType)? {
            return Err(Error::unsupported("external memory other than opaque file descriptors"));
        }
        // SAFETY: the chain is the caller's own.
        let (descriptor, size) =
            (unsafe { file_descriptor(given.pNext) }?, at_least_one("size", size)?);
        let memory =
            ExternalMemory::import(on.context.share(), on.device.share(), descriptor, size)?;
        place.write(memory.into_raw());
        Ok(())
    })
}

/// Shows the start of external memory as image memory, which has to be described as its exporter
/// made it. It is freed like any other image memory.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urBindlessImagesMapExternalArrayExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    pImageFormat: *const ur_image_format_t,
    pImageDesc: *const ur_image_desc_t,
    hExternalMem: ur_exp_external_mem_handle_t,
    phImageMem: *mut ur_exp_image_mem_native_handle_t,
) -> ur_result_t {
    entry!(urBindlessImagesMapExternalArrayExp, {
        // SAFETY: the handles are null or live; the pointers are null or valid.
        let (memory, on, place, array) = unsafe {
            let on = ContextAndDevice::new(hContext, hDevice)?;
            let memory = imported_at(&on, hExternalMem)?;
            (memory, on, output!(phImageMem)?, array(pImageFormat, pImageDesc)?)
        };
        limits::check_array(&limits::of(&on.device)?, &array)?;
        let pixels = (0..array.levels)
            .map(|level| array.level(level).shape.extent.iter().product::<usize>());
        let (needed, size) = (pixels.sum::<usize>() * pixel_size(array.shape.format), memory.size);
        ensure!(
            needed <= size,
            UR_RESULT_ERROR_INVALID_IMAGE_SIZE,
            "the image has {needed} bytes of pixels, and the external memory has {size}"
        );
        place.write(on.context.images.add_memory(on.index, array, memory.map_array(&array)?));
        Ok(())
    })
}

/// Shows part of external memory as device USM, until `urBindlessImagesFreeMappedLinearMemoryExp`.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urBindlessImagesMapExternalLinearMemoryExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    offset: u64,
    size: u64,
    hExternalMem: ur_exp_external_mem_handle_t,
    ppRetMem: *mut *mut c_void,
) -> ur_result_t {
    entry!(urBindlessImagesMapExternalLinearMemoryExp, {
        // SAFETY: the handles are null or live; `ppRetMem` is null or writable.
        let (memory, place) = unsafe {
            (
                imported_at(&ContextAndDevice::new(hContext, hDevice)?, hExternalMem)?,
                output!(ppRetMem)?,
            )
        };
        let size = at_least_one("size", size as usize)?;
        let range = part("external memory", offset as usize, size, memory.size)?;
        place.write(memory.map(range.start)? as *mut c_void);
        Ok(())
    })
}

/// Ends a linear mapping without waiting. It lasts until the work in flight has ended.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urBindlessImagesFreeMappedLinearMemoryExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    pMem: *mut c_void,
) -> ur_result_t {
    entry!(urBindlessImagesFreeMappedLinearMemoryExp, {
        // SAFETY: the handles are null or live.
        let context = unsafe { ContextAndDevice::new(hContext, hDevice) }?.context;
        context.reaper.release(context.mappings.take(address!(pMem)?)?);
        Ok(())
    })
}

/// Releases external memory. It lasts until what is mapped from it has been freed.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urBindlessImagesReleaseExternalMemoryExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    hExternalMem: ur_exp_external_mem_handle_t,
) -> ur_result_t {
    entry!(urBindlessImagesReleaseExternalMemoryExp, {
        // SAFETY: the handles are null or live.
        unsafe { imported_at(&ContextAndDevice::new(hContext, hDevice)?, hExternalMem) }?.release()
    })
}
