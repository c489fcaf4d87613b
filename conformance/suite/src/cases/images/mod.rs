//! Images and samplers.

pub mod bound;
mod model;

use std::ptr::null;

use urchin_client::abi::*;

use crate::case::Catalog;

pub fn add(catalog: &mut Catalog) {
    bound::add(catalog);
}

pub const RGBA8: ur_image_format_t = ur_image_format_t {
    channelOrder: UR_IMAGE_CHANNEL_ORDER_RGBA,
    channelType: UR_IMAGE_CHANNEL_TYPE_UNSIGNED_INT8,
};
pub const RGBA_FLOAT: ur_image_format_t =
    ur_image_format_t { channelType: UR_IMAGE_CHANNEL_TYPE_FLOAT, ..RGBA8 };

/// A name, a type, and an extent whose last axis is the depth or the layers.
type Shape = (&'static str, ur_mem_type_t, [usize; 3]);

const SHAPES: [Shape; 5] = [
    ("1d", UR_MEM_TYPE_IMAGE1D, [37, 1, 1]),
    ("2d", UR_MEM_TYPE_IMAGE2D, [13, 9, 1]),
    ("3d", UR_MEM_TYPE_IMAGE3D, [11, 7, 5]),
    ("1d-array", UR_MEM_TYPE_IMAGE1D_ARRAY, [17, 1, 5]),
    ("2d-array", UR_MEM_TYPE_IMAGE2D_ARRAY, [9, 6, 4]),
];

pub fn describe(r#type: ur_mem_type_t, [width, height, last]: [usize; 3]) -> ur_image_desc_t {
    let is_line = [UR_MEM_TYPE_IMAGE1D, UR_MEM_TYPE_IMAGE1D_ARRAY].contains(&r#type);
    let is_volume = r#type == UR_MEM_TYPE_IMAGE3D;
    ur_image_desc_t {
        stype: UR_STRUCTURE_TYPE_IMAGE_DESC,
        pNext: null(),
        r#type,
        width,
        height: if is_line { 0 } else { height },
        depth: if is_volume { last } else { 0 },
        arraySize: if is_volume || last == 1 { 0 } else { last },
        rowPitch: 0,
        slicePitch: 0,
        numMipLevel: 0,
        numSamples: 0,
    }
}

pub const NEAREST: ur_sampler_desc_t = ur_sampler_desc_t {
    stype: UR_STRUCTURE_TYPE_SAMPLER_DESC,
    pNext: null(),
    normalizedCoords: false,
    addressingMode: UR_SAMPLER_ADDRESSING_MODE_CLAMP_TO_EDGE,
    filterMode: UR_SAMPLER_FILTER_MODE_NEAREST,
};

pub fn offset([x, y, z]: [usize; 3]) -> ur_rect_offset_t {
    ur_rect_offset_t { x: x as u64, y: y as u64, z: z as u64 }
}

pub fn region([width, height, depth]: [usize; 3]) -> ur_rect_region_t {
    ur_rect_region_t { width: width as u64, height: height as u64, depth: depth as u64 }
}
