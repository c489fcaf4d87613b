//! Images and samplers.

pub mod bindless;
pub mod bound;
mod model;
mod sampled;

use std::ptr::null;

use urchin_client::abi::*;

use crate::case::Catalog;

pub fn add(catalog: &mut Catalog) {
    bound::add(catalog);
    bindless::add(catalog);
    sampled::add(catalog);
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

pub fn describe(kind: ur_mem_type_t, extent: [usize; 3]) -> ur_image_desc_t {
    urchin_client::Layout::new(kind, RGBA8, extent).description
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
