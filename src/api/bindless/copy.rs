//! Copies of a box of pixels, where each side is image memory or any other memory.

use std::ffi::c_void;
use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::backend::UsmKind;
use urchin_hal::image::{CopyEnd, ImageCopy, ImageKind, Pixels, pixel_size};
use urchin_hal::memory::{Location, MemoryKind};
use urchin_hal::{Result, ensure};

use crate::api::check::image::{self as check, BAD_DESCRIPTOR};
use crate::api::check::pointers::{known_flags, unknown};
use crate::api::check::rect::{self, Placed, Side};
use crate::api::destination::{Destination, Enqueue, role};
use crate::core::bindless::{ImageMemory, backend_of, no_memory};
use crate::core::memory::Placement;
use crate::schedule::{Command, Repacked, Request, Slices};

const KIND: ur_command_t = UR_COMMAND_MEM_IMAGE_COPY;

/// One side, as the caller gave it.
pub struct Given<'a> {
    is_written: bool,
    address: usize,
    description: &'a ur_image_desc_t,
    pub pixel_size: usize,
    /// Whether the caller says that it is image memory.
    pub is_image: bool,
}

impl Given<'_> {
    /// The source and the destination, which each array has in that order.
    pub unsafe fn both(
        addresses: [*const c_void; 2],
        descriptions: [*const ur_image_desc_t; 2],
        formats: [*const ur_image_format_t; 2],
    ) -> Result<[Self; 2]> {
        // SAFETY: the arguments are a caller's, as they came.
        let side =
            |n: usize| unsafe { Self::new(n == 1, addresses[n], descriptions[n], formats[n]) };
        Ok([side(0)?, side(1)?])
    }

    unsafe fn new(
        is_written: bool,
        address: *const c_void,
        description: *const ur_image_desc_t,
        format: *const ur_image_format_t,
    ) -> Result<Self> {
        let role = role(is_written);
        let null = |part| crate::api::check::pointers::null(&format!("the {role}{part}"));
        // SAFETY: each pointer is null or readable.
        let (description, format) = unsafe { (description.as_ref(), format.as_ref()) };
        let address = Some(address as usize).filter(|&it| it != 0).ok_or_else(|| null(""))?;
        let description = description.ok_or_else(|| null("'s description"))?;
        check::kind(description.r#type)?;
        let pixel_size = pixel_size(check::known_format(format.ok_or_else(|| null("'s format"))?)?);
        ensure!(
            pixel_size > 0,
            UR_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT,
            "the {role}'s format is none of a bindless image"
        );
        Ok(Self { is_written, address, description, pixel_size, is_image: false })
    }

    /// For a side that is said to be on the device. A freed image is then not read as memory.
    pub fn can_only_be_an_image(&self, to: &Enqueue<'_>) -> Result<bool> {
        Ok(self.description.rowPitch == 0 && to.context().memory.describe(self.address)?.is_none())
    }

    /// The description of plain memory tells its pitches, or else its width and height.
    fn side(&self, origin: ur_rect_offset_t, region: ur_rect_region_t) -> Result<Side> {
        let ur_image_desc_t { width, height, rowPitch, slicePitch, .. } = *self.description;
        let has_slices = region.depth > 1 || origin.z > 0;
        if !has_slices && region.height == 1 && origin.y == 0 {
            return Ok(Side::new(origin, 0, 0));
        }
        let row = if rowPitch == 0 { width.saturating_mul(self.pixel_size) } else { rowPitch };
        let name = format!("{}'s row", role(self.is_written));
        rect::part(&name, origin.x as usize, region.width as usize, row)?;
        let slice = match (has_slices, slicePitch) {
            (false, _) => 0,
            (true, 0) => row.saturating_mul(height.max(1)),
            (true, pitch) => pitch,
        };
        Ok(Side::new(origin, row, slice))
    }

    fn check(
        &self,
        to: &Enqueue<'_>,
        origin: ur_rect_offset_t,
        region: ur_rect_region_t,
    ) -> Result<CopyEnd> {
        match to.context().images.find_memory(self.address) {
            Some(memory) => self.in_image(to, &memory, origin, region),
            None if self.is_image => Err(no_memory(self.address)),
            None => {
                let side = self.side(origin, region)?;
                check::memory_end(to, self.is_written, (self.address, side), region)
                    .map(CopyEnd::Memory)
            }
        }
    }

    fn in_image(
        &self,
        to: &Enqueue<'_>,
        memory: &ImageMemory,
        origin: ur_rect_offset_t,
        region: ur_rect_region_t,
    ) -> Result<CopyEnd> {
        let role = role(self.is_written);
        memory.check_device(to.context(), to.device())?;
        let (shape, code) = (&memory.array.shape, UR_RESULT_ERROR_INVALID_VALUE);
        let (pixel, given) = (pixel_size(shape.format), self.pixel_size);
        ensure!(memory.array.levels == 1, code, "the {role} is a mipmap, not one of its levels");
        ensure!(
            pixel == given,
            BAD_DESCRIPTOR,
            "the {role} has pixels of {pixel} bytes, not {given}"
        );
        let (x, width) = (origin.x as usize, region.width as usize);
        ensure!(
            x.is_multiple_of(pixel) && width.is_multiple_of(pixel),
            code,
            "{width} bytes from byte {x} are no whole pixels of the {role}, which have {pixel}"
        );
        let origin = [x / pixel, origin.y as usize, origin.z as usize];
        check::image_end(role, (memory.handle, shape), origin, in_pixels(region, pixel))
    }
}

fn in_pixels(region: ur_rect_region_t, pixel_size: usize) -> [usize; 3] {
    [region.width as usize / pixel_size, region.height as usize, region.depth as usize]
}

/// The planner's part of a copy.
fn between(dst: Pixels, src: Pixels, region: ur_rect_region_t) -> Slices {
    let placed = |Pixels { row_pitch, slice_pitch, .. }| Placed {
        offset: 0,
        extent: 0,
        row_pitch,
        slice_pitch,
    };
    rect::slices(region, (dst.start, &placed(dst)), (src.start, &placed(src)))
}

/// Drivers refuse a copy of which only a part is pinned. The planner cuts it into pieces.
fn is_direct(to: &Enqueue<'_>, copy: &ImageCopy) -> Result<bool> {
    let is_partly_pinned = |(pixels, range): (Pixels, _)| {
        pixels.start.kind == MemoryKind::Pageable && to.context().memory.meets_a_pin(range)
    };
    let direct = backend_of(to.context())?.copies_directly(copy);
    Ok(direct && !copy.memory().zip(copy.memory_range()).is_some_and(is_partly_pinned))
}

/// For memory that the driver cannot copy an image to or from: the planner takes the pixels
/// between that memory and a packed block on the device.
fn repacked(
    to: &Enqueue<'_>,
    copy: ImageCopy,
    pixels: Pixels,
    region: ur_rect_region_t,
) -> Result<Repacked> {
    let (memory, device) = (&to.context().memory, to.device());
    let Placed { extent: size, row_pitch, slice_pitch, .. } =
        Side::new(ur_rect_offset_t { x: 0, y: 0, z: 0 }, 0, 0).place("copy", region)?;
    let alignment = copy.pixel_size;
    let block = memory.allocate(Placement { kind: UsmKind::Device, device, size, alignment })?;
    let start = Location { address: block.range.start, kind: MemoryKind::Device };
    let packed = Pixels { start, row_pitch, slice_pitch };
    let planned = |dst, src| between(dst, src, region).to_command(None, &memory.executor(device));
    let steps: [Arc<dyn Command>; 2] = match copy.src {
        CopyEnd::Memory(_) => {
            [planned(packed, pixels)?, Arc::new(ImageCopy { src: CopyEnd::Memory(packed), ..copy })]
        }
        CopyEnd::Image { .. } => {
            [Arc::new(ImageCopy { dst: CopyEnd::Memory(packed), ..copy }), planned(pixels, packed)?]
        }
    };
    Ok(Repacked { steps, whole: copy, _block: Arc::new(block), size })
}

/// The offsets and the extent count bytes along the first axis.
///
/// # Safety
/// The plain memory that it names stays valid until the command has ended.
pub unsafe fn enqueue(
    to: Enqueue<'_>,
    [source, destination]: [Given<'_>; 2],
    given: &ur_exp_image_copy_region_t,
    direction: ur_exp_image_copy_flags_t,
) -> Result<()> {
    known_flags("image copy", direction, UR_EXP_IMAGE_COPY_FLAGS_MASK)?;
    let (code, pixel_size) = (UR_RESULT_ERROR_INVALID_VALUE, source.pixel_size);
    ensure!(direction.is_power_of_two(), code, "the flags {direction:#x} are not one direction");
    let other_size = destination.pixel_size;
    ensure!(
        pixel_size == other_size,
        UR_RESULT_ERROR_INVALID_ARGUMENT,
        "the source has pixels of {pixel_size} bytes, and the destination of {other_size}"
    );
    // libsycl gives 0 for an axis that the image lacks.
    let ur_rect_region_t { width, height, depth } = given.copyExtent;
    let region = ur_rect_region_t { width, height: height.max(1), depth: depth.max(1) };
    let src = source.check(&to, given.srcOffset, region)?;
    let dst = destination.check(&to, given.dstOffset, region)?;
    let copy = ImageCopy { dst, src, extent: in_pixels(region, pixel_size), pixel_size };
    check::refuse_overlap(&copy)?;
    // SAFETY: the caller keeps the plain memory, and the reaper the images.
    unsafe {
        match (dst, src) {
            (CopyEnd::Memory(dst), CopyEnd::Memory(src)) => {
                to.accept(KIND, &between(dst, src, region), &[])
            }
            (CopyEnd::Image { kind: into, .. }, CopyEnd::Image { kind: from, .. }) => {
                ensure!(
                    (into == ImageKind::LineArray) == (from == ImageKind::LineArray),
                    BAD_DESCRIPTOR,
                    "a {from} cannot be copied to a {into}"
                );
                to.accept(KIND, &copy, &[])
            }
            _ if is_direct(&to, &copy)? => to.accept(KIND, &copy, &[]),
            (CopyEnd::Memory(pixels), _) | (_, CopyEnd::Memory(pixels)) => {
                let repacked = repacked(&to, copy, pixels, region)?;
                to.accept(KIND, &repacked, &[])
            }
        }
    }
}

/// Copies a box of pixels. Each side is image memory, any USM, or `malloc` memory.
///
/// The offsets and the extent count bytes along the first axis. Layers and a cubemap's faces count
/// along the third. Plain memory has the pitches of its description, or else those of packed pixels
/// of that width and height. Urchin finds the direction itself.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urBindlessImagesImageCopyExp(
    hQueue: ur_queue_handle_t,
    pSrc: *const c_void,
    pDst: *mut c_void,
    pSrcImageDesc: *const ur_image_desc_t,
    pDstImageDesc: *const ur_image_desc_t,
    pSrcImageFormat: *const ur_image_format_t,
    pDstImageFormat: *const ur_image_format_t,
    pCopyRegion: *mut ur_exp_image_copy_region_t,
    imageCopyFlags: ur_exp_image_copy_flags_t,
    imageCopyInputTypes: ur_exp_image_copy_input_types_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urBindlessImagesImageCopyExp, {
        // SAFETY: the handles are null or live; the pointers are null or valid.
        let (to, mut sides, region) = unsafe {
            let to = Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent)?;
            let descriptions = [pSrcImageDesc, pDstImageDesc];
            let sides =
                Given::both([pSrc, pDst], descriptions, [pSrcImageFormat, pDstImageFormat])?;
            (to, sides, input!(pCopyRegion)?)
        };
        [sides[0].is_image, sides[1].is_image] = match imageCopyInputTypes {
            UR_EXP_IMAGE_COPY_INPUT_TYPES_MEM_TO_IMAGE => [false, true],
            UR_EXP_IMAGE_COPY_INPUT_TYPES_IMAGE_TO_MEM => [true, false],
            UR_EXP_IMAGE_COPY_INPUT_TYPES_MEM_TO_MEM => [false, false],
            UR_EXP_IMAGE_COPY_INPUT_TYPES_IMAGE_TO_IMAGE => [true, true],
            other => return Err(unknown("pair of sides of a copy", other.0)),
        };
        // SAFETY: the caller keeps its memory until the command has ended.
        unsafe { enqueue(to, sides, region, imageCopyFlags) }
    })
}
