//! The descriptions of images and samplers, and the boxes that copies name.

use urchin_abi::*;
use urchin_hal::image::{CopyEnd, ImageCopy, ImageKind, ImageShape, Pixels, Sampling};
use urchin_hal::{Result, bail, ensure};

use super::pointers::unknown;
use super::rect::Side;
use crate::api::destination::{Destination, role};

pub const BAD_DESCRIPTOR: ur_result_t = UR_RESULT_ERROR_INVALID_IMAGE_FORMAT_DESCRIPTOR;

pub fn kind(given: ur_mem_type_t) -> Result<ImageKind> {
    Ok(match given {
        UR_MEM_TYPE_IMAGE1D => ImageKind::Line,
        UR_MEM_TYPE_IMAGE2D => ImageKind::Plane,
        UR_MEM_TYPE_IMAGE3D => ImageKind::Volume,
        UR_MEM_TYPE_IMAGE1D_ARRAY => ImageKind::LineArray,
        UR_MEM_TYPE_IMAGE2D_ARRAY => ImageKind::PlaneArray,
        UR_MEM_TYPE_IMAGE_CUBEMAP_EXP => ImageKind::Cubemap,
        UR_MEM_TYPE_IMAGE_GATHER_EXP => ImageKind::Gather,
        other => bail!(BAD_DESCRIPTOR, "{} is no type of image", other.0),
    })
}

pub fn shape(format: &ur_image_format_t, given: &ur_image_desc_t) -> Result<ImageShape> {
    let kind = kind(given.r#type)?;
    let last = if kind.is_layered() { given.arraySize } else { given.depth };
    let sizes = [given.width, given.height, last];
    let extent = [0, 1, 2].map(|axis| if kind.axes()[axis] { sizes[axis] } else { 1 });
    ensure!(
        kind != ImageKind::Cubemap || extent == [given.width, given.width, 6],
        UR_RESULT_ERROR_INVALID_IMAGE_SIZE,
        "a cubemap has 6 square faces, not {extent:?} pixels"
    );
    ensure!(
        !extent.contains(&0),
        UR_RESULT_ERROR_INVALID_IMAGE_SIZE,
        "an image of {extent:?} pixels is empty"
    );
    Ok(ImageShape { kind, format: known_format(format)?, extent })
}

pub fn known_format(format: &ur_image_format_t) -> Result<ur_image_format_t> {
    let (order, channel) = (format.channelOrder.0, format.channelType.0);
    ensure!(
        order <= UR_IMAGE_CHANNEL_ORDER_SRGBA.0 && channel <= UR_IMAGE_CHANNEL_TYPE_FLOAT.0,
        BAD_DESCRIPTOR,
        "channel order {order} with channel type {channel} is no format"
    );
    Ok(*format)
}

pub fn addressing(mode: ur_sampler_addressing_mode_t) -> Result<ur_sampler_addressing_mode_t> {
    let is_known = mode.0 <= UR_SAMPLER_ADDRESSING_MODE_MIRRORED_REPEAT.0;
    if is_known { Ok(mode) } else { Err(unknown("addressing mode", mode.0)) }
}

pub fn filter(mode: ur_sampler_filter_mode_t) -> Result<ur_sampler_filter_mode_t> {
    let is_known = mode.0 <= UR_SAMPLER_FILTER_MODE_LINEAR.0;
    if is_known { Ok(mode) } else { Err(unknown("filter", mode.0)) }
}

pub fn sampling(given: &ur_sampler_desc_t) -> Result<Sampling> {
    Ok(Sampling {
        is_normalized: given.normalizedCoords,
        addressing: addressing(given.addressingMode)?,
        filter: filter(given.filterMode)?,
    })
}

/// The side of a copy that is a box of `extent` pixels at `origin` in an image.
pub fn image_end(
    role: &str,
    (handle, shape): (ur_native_handle_t, &ImageShape),
    origin: [usize; 3],
    extent: [usize; 3],
) -> Result<CopyEnd> {
    let (whole, code) = (shape.extent, UR_RESULT_ERROR_INVALID_SIZE);
    ensure!(!extent.contains(&0), code, "the region of {extent:?} pixels is empty");
    ensure!(
        (0..3)
            .all(|axis| origin[axis] <= whole[axis] && extent[axis] <= whole[axis] - origin[axis]),
        code,
        "{extent:?} pixels at {origin:?} leave the {role}, an image of {whole:?}"
    );
    Ok(CopyEnd::Image { handle, kind: shape.kind, origin })
}

/// The side of a copy that is plain memory. The region's width is in bytes.
pub fn memory_end(
    to: &impl Destination,
    is_written: bool,
    (address, side): (usize, Side),
    region: ur_rect_region_t,
) -> Result<Pixels> {
    let placed = side.place(role(is_written), region)?;
    let (address, size) = (address.saturating_add(placed.offset), placed.extent);
    let start = to.locate_side(is_written, address, size)?;
    Ok(Pixels { start, row_pitch: placed.row_pitch, slice_pitch: placed.slice_pitch })
}

pub fn refuse_overlap(copy: &ImageCopy) -> Result<()> {
    if let (
        CopyEnd::Image { handle: dst, origin: to, .. },
        CopyEnd::Image { handle: src, origin: from, .. },
    ) = (copy.dst, copy.src)
    {
        ensure!(
            dst != src || (0..3).any(|axis| to[axis].abs_diff(from[axis]) >= copy.extent[axis]),
            UR_RESULT_ERROR_OVERLAPPING_REGIONS,
            "the boxes at {from:?} and {to:?} of one image overlap"
        );
    }
    Ok(())
}
