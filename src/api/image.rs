//! Images that a kernel takes as arguments, and copies of their pixels.

use std::ffi::c_void;

use urchin_abi::*;
use urchin_hal::backend::InitialPixels;
use urchin_hal::image::{CopyEnd, ImageCopy, ImageKind};
use urchin_hal::limits::Processor;
use urchin_hal::memory::MemoryKind;
use urchin_hal::{Result, bail, ensure};

use super::check::image::{self as check, BAD_DESCRIPTOR};
use super::check::info::Info;
use super::check::pointers::{known_flags, unknown};
use super::check::rect::Side;
use super::destination::{Destination, Enqueue, role};
use crate::core::context::Context;
use crate::core::handle::Handle;
use crate::core::image::{Image, check_extent, images_of};
use crate::schedule::reclaiming;

/// Creates an image for the devices of the context that have `UR_DEVICE_INFO_IMAGE_SUPPORT`.
///
/// With `UR_MEM_FLAG_USE_HOST_POINTER` or `UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER`, it starts as the
/// pixels at `pHost`, with the description's pitches. With the first, that memory has to outlive
/// the image. `urMemRelease` releases it.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urMemImageCreate(
    hContext: ur_context_handle_t,
    flags: ur_mem_flags_t,
    pImageFormat: *const ur_image_format_t,
    pImageDesc: *const ur_image_desc_t,
    pHost: *mut c_void,
    phMem: *mut ur_mem_handle_t,
) -> ur_result_t {
    entry!(urMemImageCreate, {
        // SAFETY: `hContext` is null or live; the other pointers are null or valid.
        let (context, format, given, place) = unsafe {
            let context = Context::from_raw(hContext)?;
            (context, input!(pImageFormat)?, input!(pImageDesc)?, output!(phMem)?)
        };
        known_flags("memory", flags, UR_MEM_FLAGS_MASK)?;
        let images = images_of(&context)?;
        let (row_pitch, slice_pitch) = (given.rowPitch, given.slicePitch);
        ensure!(
            given.stype == UR_STRUCTURE_TYPE_IMAGE_DESC,
            BAD_DESCRIPTOR,
            "the description's stype is not that of an image"
        );
        ensure!(
            given.numMipLevel == 0 && given.numSamples == 0,
            BAD_DESCRIPTOR,
            "an image of this call has neither mip levels nor samples"
        );
        ensure!(
            !pHost.is_null() || (row_pitch, slice_pitch) == (0, 0),
            BAD_DESCRIPTOR,
            "a pitch is given, but no host pointer"
        );
        let takes_host =
            flags & (UR_MEM_FLAG_USE_HOST_POINTER | UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER) != 0;
        ensure!(
            takes_host != pHost.is_null(),
            UR_RESULT_ERROR_INVALID_HOST_PTR,
            "a host pointer and a flag that asks for one go together, and only one is given"
        );
        ensure!(
            !matches!(check::kind(given.r#type)?, ImageKind::Cubemap | ImageKind::Gather),
            BAD_DESCRIPTOR,
            "only a bindless image has this type"
        );
        let shape = check::shape(format, given)?;
        check_extent(&context, &shape)?;
        let host =
            takes_host.then_some(InitialPixels { address: pHost as usize, row_pitch, slice_pitch });
        // SAFETY: the caller gave that memory for these flags.
        let native = reclaiming(|| unsafe { images.create_image(&shape, flags, host) })?;
        place.write(Image::new(context.share(), native).into_raw());
        Ok(())
    })
}

/// Wraps an image of the application's. Its format and size are asked of the driver.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urMemImageCreateWithNativeHandle(
    hNativeMem: ur_native_handle_t,
    hContext: ur_context_handle_t,
    pImageFormat: *const ur_image_format_t,
    pImageDesc: *const ur_image_desc_t,
    pProperties: *const ur_mem_native_properties_t,
    phMem: *mut ur_mem_handle_t,
) -> ur_result_t {
    entry!(urMemImageCreateWithNativeHandle, {
        // SAFETY: `hContext` is null or live; `phMem` is null or writable.
        let (context, place) = unsafe { (Context::from_raw(hContext)?, output!(phMem)?) };
        address!(pImageFormat).and(address!(pImageDesc))?;
        let images = images_of(&context)?;
        // SAFETY: `pProperties` is null or readable; the native handle is a live memory object.
        let native = unsafe { images.import_image(imported!(nonzero hNativeMem, pProperties)) }?;
        let Some(native) = native else {
            bail!(Image::INVALID, "the native handle is a buffer, and no image");
        };
        place.write(Image::new(context.share(), native).into_raw());
        Ok(())
    })
}

/// Answers a query about an image. A size along an axis that it lacks is 0.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urMemImageGetInfo(
    hMemory: ur_mem_handle_t,
    propName: ur_image_info_t,
    propSize: usize,
    pPropValue: *mut c_void,
    pPropSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urMemImageGetInfo, {
        // SAFETY: `hMemory` is null or live; the answer has room for `propSize` bytes.
        let (image, info) =
            unsafe { (Image::from_raw(hMemory)?, Info::new(propSize, pPropValue, pPropSizeRet)?) };
        match propName {
            UR_IMAGE_INFO_ELEMENT_SIZE => info.value(image.native.pixel_size),
            UR_IMAGE_INFO_ROW_PITCH => info.value(image.native.row_pitch),
            UR_IMAGE_INFO_SLICE_PITCH => info.value(image.native.slice_pitch),
            UR_IMAGE_INFO_NUM_MIP_LEVELS => info.value(0u32),
            other => describe(&image.native.shape, other, info),
        }
    })
}

/// Answers what an image's shape tells.
pub(super) fn describe(
    shape: &urchin_hal::image::ImageShape,
    query: ur_image_info_t,
    info: Info,
) -> Result<()> {
    let ([width, height, depth], kind) = (shape.extent, shape.kind);
    match query {
        UR_IMAGE_INFO_FORMAT => info.value(shape.format),
        UR_IMAGE_INFO_WIDTH => info.value(width),
        UR_IMAGE_INFO_HEIGHT => info.value(if kind.axes()[1] { height } else { 0 }),
        UR_IMAGE_INFO_DEPTH => info.value(if kind == ImageKind::Volume { depth } else { 0 }),
        UR_IMAGE_INFO_ARRAY_SIZE => info.value(if kind.is_layered() { depth } else { 0 }),
        UR_IMAGE_INFO_NUM_SAMPLES => info.value(0u32),
        other => Err(unknown("image query", other.0)),
    }
}

/// These calls count the layers of a 1D array along the second axis, as OpenCL does.
fn axes(image: &Image, sizes: [u64; 3]) -> [usize; 3] {
    image.native.shape.kind.swap_line_layers(sizes.map(|size| size as usize))
}

/// An image's side of a copy, and the copy's extent as that image counts it.
fn end(
    to: &Enqueue<'_>,
    role: &str,
    image: &Image,
    origin: ur_rect_offset_t,
    region: ur_rect_region_t,
) -> Result<(CopyEnd, [usize; 3])> {
    image.kept.check_context(to.context(), Image::INVALID)?;
    let origin = axes(image, [origin.x, origin.y, origin.z]);
    let extent = axes(image, [region.width, region.height, region.depth]);
    let whole = (image.native.object.handle(), &image.native.shape);
    Ok((check::image_end(role, whole, origin, extent)?, extent))
}

/// Copies between an image and the host's memory at `address`, in the direction that `kind` names.
unsafe fn read_or_write(
    to: Enqueue<'_>,
    kind: ur_command_t,
    (image, origin): (ur_mem_handle_t, ur_rect_offset_t),
    (address, row_pitch, slice_pitch): (usize, usize, usize),
    region: ur_rect_region_t,
) -> Result<()> {
    // SAFETY: the handle is null or live.
    let image = unsafe { Image::from_raw(image) }?;
    let is_read = kind == UR_COMMAND_MEM_IMAGE_READ;
    let [own_role, host_role] = [!is_read, is_read].map(role);
    let (own, extent) = end(&to, own_role, &image, origin, region)?;
    let pixel_size = image.native.pixel_size;
    let [width, height, depth] = [extent[0] * pixel_size, extent[1], extent[2]].map(|n| n as u64);
    let (row_pitch, slice_pitch) = match image.native.shape.kind {
        ImageKind::Line | ImageKind::Plane => (row_pitch, 0),
        ImageKind::LineArray if slice_pitch != 0 => (slice_pitch, 0),
        _ => (row_pitch, slice_pitch),
    };
    let side = Side::new(ur_rect_offset_t { x: 0, y: 0, z: 0 }, row_pitch, slice_pitch);
    let bytes = ur_rect_region_t { width, height, depth };
    let pixels = check::memory_end(&to, is_read, (address, side), bytes)?;
    ensure!(
        !matches!(pixels.start.kind, MemoryKind::Device | MemoryKind::Peer)
            || to.device().facts()?.processor != Processor::Gpu,
        UR_RESULT_ERROR_INVALID_HOST_PTR,
        "the {host_role} is a GPU's memory, and this call takes the host's"
    );
    let host = CopyEnd::Memory(pixels);
    let (dst, src) = if is_read { (host, own) } else { (own, host) };
    // SAFETY: the caller keeps the host's memory until the command has ended.
    unsafe { to.accept(kind, &ImageCopy { dst, src, extent, pixel_size }, &[]) }
}

/// Copies a box of an image to the host. `origin` and `region` are in pixels.
///
/// A pitch of 0 is that of packed pixels. The layers of a 1D array count along the second axis.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueMemImageRead(
    hQueue: ur_queue_handle_t,
    hImage: ur_mem_handle_t,
    blockingRead: bool,
    origin: ur_rect_offset_t,
    region: ur_rect_region_t,
    rowPitch: usize,
    slicePitch: usize,
    pDst: *mut c_void,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    // SAFETY: the arguments are the caller's own.
    entry!(urEnqueueMemImageRead, unsafe {
        let to = Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent)?;
        let (to, host) = (to.blocking(blockingRead), (address!(pDst)?, rowPitch, slicePitch));
        read_or_write(to, UR_COMMAND_MEM_IMAGE_READ, (hImage, origin), host, region)
    })
}

/// Copies the host's pixels into a box of an image, on the terms of `urEnqueueMemImageRead`.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueMemImageWrite(
    hQueue: ur_queue_handle_t,
    hImage: ur_mem_handle_t,
    blockingWrite: bool,
    origin: ur_rect_offset_t,
    region: ur_rect_region_t,
    rowPitch: usize,
    slicePitch: usize,
    pSrc: *mut c_void,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    // SAFETY: the arguments are the caller's own.
    entry!(urEnqueueMemImageWrite, unsafe {
        let to = Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent)?;
        let (to, host) = (to.blocking(blockingWrite), (address!(pSrc)?, rowPitch, slicePitch));
        read_or_write(to, UR_COMMAND_MEM_IMAGE_WRITE, (hImage, origin), host, region)
    })
}

/// Copies a box of pixels between two images of one format, or between two parts of one image.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueMemImageCopy(
    hQueue: ur_queue_handle_t,
    hImageSrc: ur_mem_handle_t,
    hImageDst: ur_mem_handle_t,
    srcOrigin: ur_rect_offset_t,
    dstOrigin: ur_rect_offset_t,
    region: ur_rect_region_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueMemImageCopy, {
        // SAFETY: the handles are null or live, and `phEvent` is null or writable.
        let (to, source, destination) = unsafe {
            let to = Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent)?;
            (to, Image::from_raw(hImageSrc)?, Image::from_raw(hImageDst)?)
        };
        let (src, extent) = end(&to, "source", &source, srcOrigin, region)?;
        let (dst, _) = end(&to, "destination", &destination, dstOrigin, region)?;
        ensure!(
            source.native.shape.format == destination.native.shape.format,
            BAD_DESCRIPTOR,
            "the two images have different formats"
        );
        let copy = ImageCopy { dst, src, extent, pixel_size: source.native.pixel_size };
        check::refuse_overlap(&copy)?;
        // SAFETY: the copy names no memory but the images, which the reaper keeps.
        unsafe { to.accept(UR_COMMAND_MEM_IMAGE_COPY, &copy, &[]) }
    })
}
