//! What a device's bindless images can be: as checks, and as answers to its queries.

use urchin_abi::*;
use urchin_hal::backend::{Extents, ImageLimits};
use urchin_hal::image::{ArrayShape, ImageKind, ImageShape, channel_count, pixel_size};
use urchin_hal::{Error, Result, ensure};

use crate::core::device::Device;
use crate::core::image::fits;

/// Translated kernels cannot use images, so the platform that translates has none.
pub fn find(device: &Device) -> Result<Option<ImageLimits>> {
    if device.platform.is_second { Ok(None) } else { device.backend.image_limits() }
}

pub fn of(device: &Device) -> Result<ImageLimits> {
    find(device)?.ok_or_else(|| match device.platform.is_second {
        true => Error::unsupported("bindless images on its SPIR-V platform"),
        false => Error::unsupported("bindless images on this device"),
    })
}

fn check(extents: &Extents, shape: &ImageShape, what: &str) -> Result<()> {
    let ur_image_format_t { channelOrder: order, channelType: channel } = shape.format;
    ensure!(
        matches!(channel_count(shape.format), 1 | 2 | 4) && pixel_size(shape.format) > 0,
        UR_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT,
        "a bindless image has 1, 2 or 4 plain channels, not order {} of type {}",
        order.0,
        channel.0
    );
    if !extents.has(shape.kind) {
        return Err(Error::unsupported(&format!("a {} {what}", shape.kind)));
    }
    fits(shape, extents.of(shape.kind))
}

pub fn check_array(limits: &ImageLimits, array: &ArrayShape) -> Result<()> {
    match array.levels {
        1 => check(&limits.sampled, &array.shape, "as a bindless image"),
        _ => check(&limits.mipmapped, &array.shape, "with mipmap levels"),
    }
}

pub fn check_unsampled(limits: &ImageLimits, array: &ArrayShape) -> Result<()> {
    ensure!(
        array.levels == 1,
        UR_RESULT_ERROR_INVALID_VALUE,
        "a mipmap has no unsampled handle, but each of its levels has"
    );
    check_array(limits, array)?;
    check(&limits.unsampled, &array.shape, "with an unsampled handle")
}

/// For a sampled image over USM.
pub fn check_linear(limits: &ImageLimits, array: &ArrayShape) -> Result<()> {
    ensure!(
        array.levels == 1 && matches!(array.shape.kind, ImageKind::Line | ImageKind::Plane),
        UR_RESULT_ERROR_INVALID_VALUE,
        "an image over USM is 1D or 2D, and has one level"
    );
    check(&limits.linear, &array.shape, "over USM")
}

/// `None` for any other query, and for a device with no bindless images.
pub fn answer(device: &Device, query: ur_device_info_t) -> Result<Option<u64>> {
    let Some(read) = reader(query) else { return Ok(None) };
    Ok(find(device)?.map(|limits| read(&limits) as u64))
}

/// The smaller of the sampled and the unsampled limit.
fn common(limits: &ImageLimits, kind: ImageKind, axis: usize) -> usize {
    limits.sampled.of(kind)[axis].min(limits.unsampled.of(kind)[axis])
}

fn reader(query: ur_device_info_t) -> Option<fn(&ImageLimits) -> usize> {
    use ImageKind::*;
    Some(match query {
        UR_DEVICE_INFO_BINDLESS_IMAGES_SUPPORT_EXP
        | UR_DEVICE_INFO_BINDLESS_IMAGES_SHARED_USM_SUPPORT_EXP
        | UR_DEVICE_INFO_BINDLESS_IMAGES_1D_USM_SUPPORT_EXP
        | UR_DEVICE_INFO_BINDLESS_IMAGES_2D_USM_SUPPORT_EXP
        | UR_DEVICE_INFO_BINDLESS_SAMPLE_2D_USM_SUPPORT_EXP
        | UR_DEVICE_INFO_IMAGE_ARRAY_SUPPORT_EXP => |_| 1,
        UR_DEVICE_INFO_BINDLESS_SAMPLED_IMAGE_FETCH_1D_USM_SUPPORT_EXP
        | UR_DEVICE_INFO_BINDLESS_SAMPLED_IMAGE_FETCH_2D_USM_SUPPORT_EXP
        | UR_DEVICE_INFO_BINDLESS_SAMPLED_IMAGE_FETCH_2D_SUPPORT_EXP
        | UR_DEVICE_INFO_BINDLESS_SAMPLED_IMAGE_FETCH_3D_SUPPORT_EXP => {
            |it| it.fetches_sampled.into()
        }
        // A texture of one dimension is fetched from if it is over USM, and else only sampled.
        UR_DEVICE_INFO_BINDLESS_SAMPLED_IMAGE_FETCH_1D_SUPPORT_EXP
        | UR_DEVICE_INFO_BINDLESS_SAMPLE_1D_USM_SUPPORT_EXP => |_| 0,
        UR_DEVICE_INFO_MIPMAP_SUPPORT_EXP | UR_DEVICE_INFO_MIPMAP_LEVEL_REFERENCE_SUPPORT_EXP => {
            |it| it.mipmapped.has(Plane).into()
        }
        UR_DEVICE_INFO_MIPMAP_ANISOTROPY_SUPPORT_EXP => |it| (it.max_anisotropy > 0).into(),
        UR_DEVICE_INFO_MIPMAP_MAX_ANISOTROPY_EXP => |it| it.max_anisotropy as usize,
        UR_DEVICE_INFO_CUBEMAP_SUPPORT_EXP
        | UR_DEVICE_INFO_CUBEMAP_SEAMLESS_FILTERING_SUPPORT_EXP => {
            |it| it.sampled.has(Cubemap).into()
        }
        UR_DEVICE_INFO_BINDLESS_IMAGES_GATHER_SUPPORT_EXP => |it| it.sampled.has(Gather).into(),
        UR_DEVICE_INFO_BINDLESS_UNIQUE_ADDRESSING_PER_DIM_SUPPORT_EXP => {
            |it| it.addresses_each_axis.into()
        }
        UR_DEVICE_INFO_IMAGE_PITCH_ALIGN_EXP => |it| it.pitch_alignment,
        UR_DEVICE_INFO_MAX_IMAGE_LINEAR_WIDTH_EXP => |it| it.linear.plane[0],
        UR_DEVICE_INFO_MAX_IMAGE_LINEAR_HEIGHT_EXP => |it| it.linear.plane[1],
        UR_DEVICE_INFO_MAX_IMAGE_LINEAR_PITCH_EXP => |it| it.max_pitch,
        UR_DEVICE_INFO_IMAGE_MAX_BUFFER_SIZE => |it| common(it, Line, 0),
        UR_DEVICE_INFO_IMAGE2D_MAX_WIDTH => |it| common(it, Plane, 0),
        UR_DEVICE_INFO_IMAGE2D_MAX_HEIGHT => |it| common(it, Plane, 1),
        UR_DEVICE_INFO_IMAGE3D_MAX_WIDTH => |it| common(it, Volume, 0),
        UR_DEVICE_INFO_IMAGE3D_MAX_HEIGHT => |it| common(it, Volume, 1),
        UR_DEVICE_INFO_IMAGE3D_MAX_DEPTH => |it| common(it, Volume, 2),
        UR_DEVICE_INFO_IMAGE_MAX_ARRAY_SIZE => |it| common(it, PlaneArray, 2),
        _ => return None,
    })
}
