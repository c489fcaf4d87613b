//! Images that cannot be made, and boxes that leave their image or their memory.

use std::ptr::{null, null_mut};

use urchin_client::Result;
use urchin_client::abi::*;

use super::{Refusals, SIZE, Scene};
use crate::Demand::{self, Spec, Urchin};
use crate::cases::images::bound::Image;
use crate::cases::images::{NEAREST, RGBA_FLOAT, RGBA8, describe};

/// The call gets an image of 8 by 8 pixels of 4 bytes.
type Row = (&'static str, Demand, ur_result_t, fn(&Scene<'_>, &Image) -> Result);

const BAD_SIZE: ur_result_t = UR_RESULT_ERROR_INVALID_SIZE;
const BAD_EXTENT: ur_result_t = UR_RESULT_ERROR_INVALID_IMAGE_SIZE;
const DESCRIPTOR: ur_result_t = UR_RESULT_ERROR_INVALID_IMAGE_FORMAT_DESCRIPTOR;
const MEMORY: ur_result_t = UR_RESULT_ERROR_INVALID_MEM_OBJECT;

fn plane() -> ur_image_desc_t {
    describe(UR_MEM_TYPE_IMAGE2D, [8, 8, 1])
}

fn create(scene: &Scene<'_>, format: ur_image_format_t, given: ur_image_desc_t) -> Result<Image> {
    Image::create(scene.rig, 0, format, given, null())
}

fn read(scene: &Scene<'_>, image: &Image, at: [usize; 3], size: [usize; 3], row: usize) -> Result {
    image.transfer(&scene.rig.queue, true, (at, size), (scene.plain.start(), row, 0))
}

#[rustfmt::skip]
const ROWS: &[Row] = &[
    ("create/type", Spec, DESCRIPTOR, |s, _| create(s, RGBA8, ur_image_desc_t { r#type: ur_mem_type_t(9), ..plane() }).map(drop)),
    ("create/levels", Spec, DESCRIPTOR, |s, _| create(s, RGBA8, ur_image_desc_t { numMipLevel: 2, ..plane() }).map(drop)),
    ("create/pitch-alone", Spec, DESCRIPTOR, |s, _| create(s, RGBA8, ur_image_desc_t { rowPitch: 32, ..plane() }).map(drop)),
    ("create/empty", Urchin, BAD_EXTENT, |s, _| create(s, RGBA8, ur_image_desc_t { height: 0, ..plane() }).map(drop)),
    ("create/too-wide", Spec, BAD_EXTENT, |s, _| create(s, RGBA8, ur_image_desc_t { width: usize::MAX, ..plane() }).map(drop)),
    ("create/no-format", Urchin, DESCRIPTOR, |s, _| create(s, ur_image_format_t { channelType: ur_image_channel_type_t(15), ..RGBA8 }, plane()).map(drop)),
    ("create/absent-format", Spec, UR_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT, |s, _| create(s, ur_image_format_t { channelOrder: UR_IMAGE_CHANNEL_ORDER_RGB, ..RGBA_FLOAT }, plane()).map(drop)),
    ("create/no-host-pointer", Spec, UR_RESULT_ERROR_INVALID_HOST_PTR, |s, _| Image::create(s.rig, UR_MEM_FLAG_USE_HOST_POINTER, RGBA8, plane(), null()).map(drop)),
    ("read/empty", Spec, BAD_SIZE, |s, i| read(s, i, [0; 3], [8, 0, 1], 0)),
    ("read/past-the-edge", Spec, BAD_SIZE, |s, i| read(s, i, [1, 0, 0], [8, 8, 1], 0)),
    ("read/third-axis", Spec, BAD_SIZE, |s, i| read(s, i, [0, 0, 1], [8, 8, 1], 0)),
    ("read/wraps", Urchin, BAD_SIZE, |s, i| read(s, i, [usize::MAX, 0, 0], [2, 1, 1], 0)),
    ("read/short-pitch", Urchin, BAD_SIZE, |s, i| read(s, i, [0; 3], [8, 8, 1], 31)),
    ("read/past-the-allocation", Urchin, BAD_SIZE, |s, i| i.transfer(&s.rig.queue, true, ([0; 3], [8, 8, 1]), (s.dst.at(SIZE - 255), 0, 0))),
    ("copy/overlap", Urchin, UR_RESULT_ERROR_OVERLAPPING_REGIONS, |s, i| i.copy_from(&s.rig.queue, i, [[0; 3], [3, 3, 0], [4, 4, 1]])),
    ("copy/formats", Urchin, DESCRIPTOR, |s, i| i.copy_from(&s.rig.queue, &create(s, RGBA_FLOAT, plane())?, [[0; 3], [0; 3], [1; 3]])),
    ("other-context", Urchin, MEMORY, |s, i| i.transfer(&s.rig.device.context()?.queue(&s.rig.device, 0)?, true, ([0; 3], [1; 3]), (s.plain.start(), 0, 0))),
    ("as-a-buffer", Urchin, MEMORY, |s, i| s.rig.queue.read_buffer(&i.memory, 0, 4).map(drop)),
    ("info-of-a-buffer", Urchin, MEMORY, |s, _| ur!(s.rig, urMemImageGetInfo(s.buffer.raw(), UR_IMAGE_INFO_WIDTH, 0, null_mut(), &mut 0))),
    ("sampler/filter", Spec, UR_RESULT_ERROR_INVALID_ENUMERATION, |s, _| ur!(s.rig, urSamplerCreate(s.rig.context.raw(), &ur_sampler_desc_t { filterMode: ur_sampler_filter_mode_t(2), ..NEAREST }, &mut null_mut()))),
];

pub fn add(list: &mut Refusals) {
    for &(name, demand, code, call) in ROWS {
        list.add(&format!("images/{name}"), demand, code, move |scene| {
            Ok(call(scene, &Image::new(scene.rig, RGBA8, plane())?))
        });
    }
}
