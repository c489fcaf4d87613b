//! Bindless images that cannot be made, copies that leave them, and imports of nothing.

use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{Layout, PixelSide, Result};

use super::{Refusals, SIZE, Scene};
use crate::Demand::{self, Spec, Urchin};
use crate::cases::images::bindless::{Image, allocate_pitched};
use crate::cases::images::{NEAREST, RGBA_FLOAT, RGBA8};

/// The call gets an image of 8 by 8 pixels of 4 bytes.
type Row = (&'static str, Demand, ur_result_t, fn(&Scene<'_>, &Image) -> Result);

const VALUE: ur_result_t = UR_RESULT_ERROR_INVALID_VALUE;
const BAD_SIZE: ur_result_t = UR_RESULT_ERROR_INVALID_SIZE;
const BAD_EXTENT: ur_result_t = UR_RESULT_ERROR_INVALID_IMAGE_SIZE;
const DESCRIPTOR: ur_result_t = UR_RESULT_ERROR_INVALID_IMAGE_FORMAT_DESCRIPTOR;
const ENUMERATION: ur_result_t = UR_RESULT_ERROR_INVALID_ENUMERATION;
const WHOLE: [usize; 3] = [32, 8, 1];
const CLOSED: i32 = 1 << 30;

fn plane(format: ur_image_format_t, width: usize) -> Layout {
    Layout::new(UR_MEM_TYPE_IMAGE2D, format, [width, 8, 1])
}

fn allocate(scene: &Scene<'_>, layout: Layout) -> Result {
    scene.rig.context.allocate_image(&scene.rig.device, layout).map(drop)
}

fn freed(scene: &Scene<'_>, image: &Image) -> Result<usize> {
    Ok(scene.rig.context.allocate_image(&scene.rig.device, image.layout)?.handle)
}

fn copy(scene: &Scene<'_>, dst: PixelSide, src: PixelSide, extent: [usize; 3]) -> Result {
    trusting!(scene.rig.queue.copy_pixels(dst, src, extent))
}

fn read(scene: &Scene<'_>, src: PixelSide, extent: [usize; 3]) -> Result {
    copy(scene, PixelSide::memory(scene.plain.start(), plane(src.layout.format, 16)), src, extent)
}

fn sampled(scene: &Scene<'_>, source: (usize, Layout), sampler: ur_sampler_desc_t) -> Result {
    trusting!(scene.rig.context.sampled_image(&scene.rig.device, source, &sampler)).map(drop)
}

/// A sampled image over aligned USM of [`SIZE`] bytes.
fn over_usm(scene: &Scene<'_>, offset: usize, layout: Layout) -> Result {
    let (context, device) = (&scene.rig.context, &scene.rig.device);
    let memory = context.allocate_with(device, urchin_client::Kind::Device, SIZE, 512, None)?;
    sampled(scene, (memory.at(offset).addr(), layout), NEAREST)
}

#[rustfmt::skip]
const ROWS: &[Row] = &[
    ("allocate/type", Spec, DESCRIPTOR, |s, _| allocate(s, Layout::new(ur_mem_type_t(9), RGBA8, [8, 8, 1]))),
    ("allocate/empty", Spec, BAD_EXTENT, |s, _| allocate(s, plane(RGBA8, 0))),
    ("allocate/too-wide", Spec, BAD_EXTENT, |s, _| allocate(s, plane(RGBA8, usize::MAX))),
    ("allocate/three-channels", Urchin, UR_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT, |s, _| allocate(s, plane(ur_image_format_t { channelOrder: UR_IMAGE_CHANNEL_ORDER_RGB, ..RGBA8 }, 8))),
    ("allocate/packed-channels", Urchin, UR_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT, |s, _| allocate(s, plane(ur_image_format_t { channelType: UR_IMAGE_CHANNEL_TYPE_INT_101010, ..RGBA8 }, 8))),
    ("allocate/too-many-levels", Urchin, DESCRIPTOR, |s, i| allocate(s, i.layout.with_levels(5))),
    ("allocate/uneven-faces", Urchin, BAD_EXTENT, |s, _| allocate(s, Layout::new(UR_MEM_TYPE_IMAGE_CUBEMAP_EXP, RGBA8, [8, 4, 6]))),
    ("free/twice", Urchin, VALUE, |s, i| ur!(s.rig, urBindlessImagesImageFreeExp(s.rig.context.raw(), s.rig.device.raw(), freed(s, i)?))),
    ("level/absent", Urchin, VALUE, |s, i| s.rig.context.mipmap_level(&s.rig.device, i.memory.handle, 1).map(drop)),
    ("info/query", Spec, ENUMERATION, |s, i| ur!(s.rig, urBindlessImagesImageGetInfoExp(s.rig.context.raw(), i.memory.handle, ur_image_info_t(99), null_mut(), &mut 0))),
    ("other-context", Urchin, VALUE, |s, i| s.rig.device.context()?.unsampled_image(&s.rig.device, i.source()).map(drop)),
    ("unsampled/usm", Urchin, VALUE, |s, i| s.rig.context.unsampled_image(&s.rig.device, (s.dst.start().addr(), i.layout)).map(drop)),
    ("unsampled/destroyed-as-sampled", Urchin, VALUE, |s, i| { let made = s.rig.context.unsampled_image(&s.rig.device, i.source())?; ur!(s.rig, urBindlessImagesSampledImageHandleDestroyExp(s.rig.context.raw(), s.rig.device.raw(), made.handle)) }),
    ("sampled/freed", Urchin, VALUE, |s, i| sampled(s, (freed(s, i)?, i.layout), NEAREST)),
    ("sampled/format", Urchin, DESCRIPTOR, |s, i| sampled(s, (i.memory.handle, plane(RGBA_FLOAT, 8)), NEAREST)),
    ("sampled/addressing", Spec, ENUMERATION, |s, i| sampled(s, i.source(), ur_sampler_desc_t { addressingMode: ur_sampler_addressing_mode_t(5), ..NEAREST })),
    ("sampled/pageable", Urchin, VALUE, |s, i| sampled(s, (s.plain.start().addr(), i.layout), NEAREST)),
    ("sampled/misaligned", Urchin, VALUE, |s, i| over_usm(s, 4, i.layout.with_pitch(256))),
    ("sampled/pitch", Urchin, VALUE, |s, i| over_usm(s, 0, i.layout.with_pitch(36))),
    ("sampled/past-the-allocation", Urchin, BAD_SIZE, |s, i| over_usm(s, 0, i.layout.with_pitch(1024))),
    ("sampled/3d-usm", Urchin, VALUE, |s, _| over_usm(s, 0, Layout::new(UR_MEM_TYPE_IMAGE3D, RGBA8, [4; 3]))),
    ("copy/empty", Urchin, BAD_SIZE, |s, i| read(s, i.side(), [0, 8, 1])),
    ("copy/past-the-edge", Urchin, BAD_SIZE, |s, i| read(s, i.side().at([4, 0, 0]), WHOLE)),
    ("copy/third-axis", Urchin, BAD_SIZE, |s, i| read(s, i.side(), [32, 8, 2])),
    ("copy/wraps", Urchin, BAD_SIZE, |s, i| read(s, i.side().at([0, usize::MAX, 0]), WHOLE)),
    ("copy/part-of-a-pixel", Urchin, VALUE, |s, i| read(s, i.side(), [30, 8, 1])),
    ("copy/freed", Urchin, VALUE, |s, i| read(s, PixelSide::image(freed(s, i)?, i.layout), WHOLE)),
    ("copy/false-format", Urchin, DESCRIPTOR, |s, i| read(s, PixelSide::image(i.memory.handle, plane(RGBA_FLOAT, 2)), WHOLE)),
    ("copy/two-formats", Urchin, UR_RESULT_ERROR_INVALID_ARGUMENT, |s, i| copy(s, PixelSide::memory(s.dst.start(), plane(RGBA_FLOAT, 8)), i.side(), WHOLE)),
    ("copy/short-pitch", Urchin, BAD_SIZE, |s, i| copy(s, PixelSide::memory(s.dst.start(), i.layout.with_pitch(28)), i.side(), WHOLE)),
    ("copy/past-the-allocation", Urchin, BAD_SIZE, |s, i| copy(s, PixelSide::memory(s.dst.at(SIZE - 255), i.layout), i.side(), WHOLE)),
    ("copy/overlap", Urchin, UR_RESULT_ERROR_OVERLAPPING_REGIONS, |s, i| copy(s, i.side(), i.side().at([12, 3, 0]), [16, 4, 1])),
    ("copy/null", Spec, UR_RESULT_ERROR_INVALID_NULL_POINTER, |s, i| copy(s, i.side(), PixelSide::memory(null(), i.layout), WHOLE)),
    ("import/type", Spec, ENUMERATION, |s, _| s.rig.context.import_memory(&s.rig.device, ur_exp_external_mem_type_t(9), CLOSED, 64).map(drop)),
    ("import/closed", Urchin, VALUE, |s, _| s.rig.context.import_memory(&s.rig.device, UR_EXP_EXTERNAL_MEM_TYPE_OPAQUE_FD, CLOSED, 64).map(drop)),
    ("import/never-mapped", Urchin, VALUE, |s, _| ur!(s.rig, urBindlessImagesFreeMappedLinearMemoryExp(s.rig.context.raw(), s.rig.device.raw(), s.dst.start().cast()))),
    ("import/wrong-handle", Urchin, UR_RESULT_ERROR_INVALID_MEM_OBJECT, |s, _| ur!(s.rig, urBindlessImagesReleaseExternalMemoryExp(s.rig.context.raw(), s.rig.device.raw(), s.buffer.raw().cast()))),
    ("semaphore/type", Spec, ENUMERATION, |s, _| s.rig.context.import_semaphore(&s.rig.device, ur_exp_external_semaphore_type_t(9), CLOSED).map(drop)),
    ("semaphore/closed", Urchin, VALUE, |s, _| s.rig.context.import_semaphore(&s.rig.device, UR_EXP_EXTERNAL_SEMAPHORE_TYPE_TIMELINE_FD, -1).map(drop)),
];

pub fn add(list: &mut Refusals) {
    for &(name, demand, code, call) in ROWS {
        list.add(&format!("bindless/{name}"), demand, code, move |scene| {
            Ok(call(scene, &Image::new(scene.rig, plane(RGBA8, 8))?))
        });
    }
    for (name, code, width, height) in [
        ("no-width", UR_RESULT_ERROR_INVALID_USM_SIZE, 0, 4),
        ("no-height", VALUE, 4, 0),
        ("wraps", UR_RESULT_ERROR_INVALID_USM_SIZE, usize::MAX - 1, 1 << 40),
    ] {
        list.add(&format!("pitched/{name}"), Urchin, code, move |scene| {
            Ok(allocate_pitched(scene.rig, width, height).map(drop))
        });
    }
}
