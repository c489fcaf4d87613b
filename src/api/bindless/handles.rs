//! The handles by which a kernel reaches a bindless image.

use urchin_abi::*;
use urchin_hal::backend::{ImageLimits, Texels};
use urchin_hal::image::{ArrayShape, ImageKind, channel_count, pixel_size};
use urchin_hal::memory::MemoryKinds;
use urchin_hal::{Result, ensure};

use super::ContextAndDevice;
use crate::api::check::bindless::{array, texture_sampling};
use crate::api::check::image::BAD_DESCRIPTOR;
use crate::api::check::rect::extent;
use crate::core::bindless::{ImageMemory, ViewKind, backend_of, limits, no_memory};
use crate::schedule::reclaiming;

/// The memory's own shape, read in the caller's format. That may differ in being normalized.
fn view_of(
    on: &ContextAndDevice<'_>,
    memory: &ImageMemory,
    format: ur_image_format_t,
) -> Result<ArrayShape> {
    memory.check_device(&on.context, &on.device)?;
    let layout = |format| (channel_count(format), pixel_size(format));
    let (mut array, given) = (memory.array, layout(format));
    let own = layout(array.shape.format);
    ensure!(
        own == given,
        BAD_DESCRIPTOR,
        "the image's pixels have {} channels in {} bytes, not {} in {}",
        own.0,
        own.1,
        given.0,
        given.1
    );
    array.shape.format = format;
    Ok(array)
}

/// An image over USM. A pitch of 0 is that of packed pixels.
fn over_usm(
    on: &ContextAndDevice<'_>,
    limits: &ImageLimits,
    array: &ArrayShape,
    (address, pitch): (usize, usize),
) -> Result<Texels> {
    if on.context.memory.describe(address)?.is_none() {
        return Err(no_memory(address));
    }
    limits::check_linear(limits, array)?;
    let ([width, height, _], is_line) = (array.shape.extent, array.shape.kind == ImageKind::Line);
    let row = width * pixel_size(array.shape.format);
    let pitch = if pitch == 0 || is_line { row } else { pitch };
    let size = extent("image", pitch, row, height)?;
    let ImageLimits { base_alignment, pitch_alignment, max_pitch, .. } = *limits;
    let code = UR_RESULT_ERROR_INVALID_VALUE;
    ensure!(
        MemoryKinds::USM.contains(on.context.locate(&on.device, "image", address, size)?.kind),
        UR_RESULT_ERROR_INVALID_DEVICE,
        "the image's USM is another device's"
    );
    ensure!(
        address.is_multiple_of(base_alignment),
        code,
        "an image over USM starts at a multiple of {base_alignment} bytes, not at {address:#x}"
    );
    ensure!(
        is_line || pitch.is_multiple_of(pitch_alignment) && pitch <= max_pitch,
        code,
        "an image's pitch is a multiple of {pitch_alignment} up to {max_pitch}, not {pitch}"
    );
    Ok(Texels::Linear { address, pitch })
}

/// Creates the handle by which a kernel samples an image.
///
/// `hImageMem` is image memory, or the address of USM for a 1D or 2D image with the description's
/// `rowPitch`. The sampler's chain may hold `ur_exp_sampler_addr_modes_t`,
/// `ur_exp_sampler_mip_properties_t` and `ur_exp_sampler_cubemap_properties_t`.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urBindlessImagesSampledImageCreateExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    hImageMem: ur_exp_image_mem_native_handle_t,
    pImageFormat: *const ur_image_format_t,
    pImageDesc: *const ur_image_desc_t,
    pSamplerDesc: *const ur_sampler_desc_t,
    phImage: *mut ur_exp_image_native_handle_t,
) -> ur_result_t {
    entry!(urBindlessImagesSampledImageCreateExp, {
        // SAFETY: the handles are null or live; the pointers are null or valid.
        let (on, place, sampler, given) = unsafe {
            let on = ContextAndDevice::new(hContext, hDevice)?;
            (on, output!(phImage)?, input!(pSamplerDesc)?, array(pImageFormat, pImageDesc)?)
        };
        let (limits, backend) = (limits::of(&on.device)?, backend_of(&on.context)?);
        let memory = on.context.images.find_memory(hImageMem);
        let (texels, array) = match &memory {
            Some(memory) => (memory.texels(), view_of(&on, memory, given.shape.format)?),
            None => {
                // SAFETY: `array` has found the pointer not to be null.
                let pitch = unsafe { (*pImageDesc).rowPitch };
                (over_usm(&on, &limits, &given, (hImageMem, pitch))?, given)
            }
        };
        // SAFETY: the sampler's chain is the caller's own.
        let sampling = unsafe { texture_sampling(sampler, &array, &limits) }?;
        // SAFETY: the pixels are on the device, and the registry keeps their array.
        let object = reclaiming(|| unsafe {
            backend.create_sampled(&*on.device.backend, texels, &array.shape, &sampling)
        })?;
        let kind = ViewKind { is_sampled: true, device: on.index };
        place.write(on.context.images.add_view(kind, object, memory));
        Ok(())
    })
}

/// Creates the handle by which a kernel reads and writes the pixels of image memory.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urBindlessImagesUnsampledImageCreateExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    hImageMem: ur_exp_image_mem_native_handle_t,
    pImageFormat: *const ur_image_format_t,
    pImageDesc: *const ur_image_desc_t,
    phImage: *mut ur_exp_image_native_handle_t,
) -> ur_result_t {
    entry!(urBindlessImagesUnsampledImageCreateExp, {
        // SAFETY: the handles are null or live; the pointers are null or valid.
        let (on, place, given) = unsafe {
            (
                ContextAndDevice::new(hContext, hDevice)?,
                output!(phImage)?,
                array(pImageFormat, pImageDesc)?,
            )
        };
        let (limits, backend) = (limits::of(&on.device)?, backend_of(&on.context)?);
        let memory = on.context.images.memory(hImageMem)?;
        limits::check_unsampled(&limits, &view_of(&on, &memory, given.shape.format)?)?;
        // SAFETY: the array is on the device, and the registry keeps it.
        let object =
            reclaiming(|| unsafe { backend.create_unsampled(&*on.device.backend, memory.handle) })?;
        let kind = ViewKind { is_sampled: false, device: on.index };
        place.write(on.context.images.add_view(kind, object, Some(memory)));
        Ok(())
    })
}

fn destroy(on: ContextAndDevice<'_>, is_sampled: bool, handle: usize) -> Result<()> {
    let view = on.context.images.take_view(ViewKind { is_sampled, device: on.index }, handle)?;
    on.context.reaper.release(view);
    Ok(())
}

/// Destroys a sampled handle without waiting. It lasts until the work in flight has ended.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urBindlessImagesSampledImageHandleDestroyExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    hImage: ur_exp_image_native_handle_t,
) -> ur_result_t {
    entry!(urBindlessImagesSampledImageHandleDestroyExp, {
        // SAFETY: the handles are null or live.
        destroy(unsafe { ContextAndDevice::new(hContext, hDevice) }?, true, hImage)
    })
}

/// Destroys an unsampled handle without waiting. It lasts until the work in flight has ended.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urBindlessImagesUnsampledImageHandleDestroyExp(
    hContext: ur_context_handle_t,
    hDevice: ur_device_handle_t,
    hImage: ur_exp_image_native_handle_t,
) -> ur_result_t {
    entry!(urBindlessImagesUnsampledImageHandleDestroyExp, {
        // SAFETY: the handles are null or live.
        destroy(unsafe { ContextAndDevice::new(hContext, hDevice) }?, false, hImage)
    })
}
