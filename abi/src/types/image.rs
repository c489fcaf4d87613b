//! Images and samplers.

use core::ffi::c_void;

use super::ur_structure_type_t;

#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ur_mem_type_t(pub u32);
pub const UR_MEM_TYPE_IMAGE2D: ur_mem_type_t = ur_mem_type_t(0);
pub const UR_MEM_TYPE_IMAGE3D: ur_mem_type_t = ur_mem_type_t(1);
pub const UR_MEM_TYPE_IMAGE2D_ARRAY: ur_mem_type_t = ur_mem_type_t(2);
pub const UR_MEM_TYPE_IMAGE1D: ur_mem_type_t = ur_mem_type_t(3);
pub const UR_MEM_TYPE_IMAGE1D_ARRAY: ur_mem_type_t = ur_mem_type_t(4);
pub const UR_MEM_TYPE_IMAGE_CUBEMAP_EXP: ur_mem_type_t = ur_mem_type_t(0x2000);
pub const UR_MEM_TYPE_IMAGE_GATHER_EXP: ur_mem_type_t = ur_mem_type_t(0x2001);

#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ur_image_channel_order_t(pub u32);
pub const UR_IMAGE_CHANNEL_ORDER_A: ur_image_channel_order_t = ur_image_channel_order_t(0);
pub const UR_IMAGE_CHANNEL_ORDER_R: ur_image_channel_order_t = ur_image_channel_order_t(1);
pub const UR_IMAGE_CHANNEL_ORDER_RG: ur_image_channel_order_t = ur_image_channel_order_t(2);
pub const UR_IMAGE_CHANNEL_ORDER_RA: ur_image_channel_order_t = ur_image_channel_order_t(3);
pub const UR_IMAGE_CHANNEL_ORDER_RGB: ur_image_channel_order_t = ur_image_channel_order_t(4);
pub const UR_IMAGE_CHANNEL_ORDER_RGBA: ur_image_channel_order_t = ur_image_channel_order_t(5);
pub const UR_IMAGE_CHANNEL_ORDER_BGRA: ur_image_channel_order_t = ur_image_channel_order_t(6);
pub const UR_IMAGE_CHANNEL_ORDER_ARGB: ur_image_channel_order_t = ur_image_channel_order_t(7);
pub const UR_IMAGE_CHANNEL_ORDER_ABGR: ur_image_channel_order_t = ur_image_channel_order_t(8);
pub const UR_IMAGE_CHANNEL_ORDER_INTENSITY: ur_image_channel_order_t = ur_image_channel_order_t(9);
pub const UR_IMAGE_CHANNEL_ORDER_LUMINANCE: ur_image_channel_order_t = ur_image_channel_order_t(10);
pub const UR_IMAGE_CHANNEL_ORDER_RX: ur_image_channel_order_t = ur_image_channel_order_t(11);
pub const UR_IMAGE_CHANNEL_ORDER_RGX: ur_image_channel_order_t = ur_image_channel_order_t(12);
pub const UR_IMAGE_CHANNEL_ORDER_RGBX: ur_image_channel_order_t = ur_image_channel_order_t(13);
pub const UR_IMAGE_CHANNEL_ORDER_SRGBA: ur_image_channel_order_t = ur_image_channel_order_t(14);

#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ur_image_channel_type_t(pub u32);
pub const UR_IMAGE_CHANNEL_TYPE_SNORM_INT8: ur_image_channel_type_t = ur_image_channel_type_t(0);
pub const UR_IMAGE_CHANNEL_TYPE_SNORM_INT16: ur_image_channel_type_t = ur_image_channel_type_t(1);
pub const UR_IMAGE_CHANNEL_TYPE_UNORM_INT8: ur_image_channel_type_t = ur_image_channel_type_t(2);
pub const UR_IMAGE_CHANNEL_TYPE_UNORM_INT16: ur_image_channel_type_t = ur_image_channel_type_t(3);
pub const UR_IMAGE_CHANNEL_TYPE_UNORM_SHORT_565: ur_image_channel_type_t =
    ur_image_channel_type_t(4);
pub const UR_IMAGE_CHANNEL_TYPE_UNORM_SHORT_555: ur_image_channel_type_t =
    ur_image_channel_type_t(5);
pub const UR_IMAGE_CHANNEL_TYPE_INT_101010: ur_image_channel_type_t = ur_image_channel_type_t(6);
pub const UR_IMAGE_CHANNEL_TYPE_SIGNED_INT8: ur_image_channel_type_t = ur_image_channel_type_t(7);
pub const UR_IMAGE_CHANNEL_TYPE_SIGNED_INT16: ur_image_channel_type_t = ur_image_channel_type_t(8);
pub const UR_IMAGE_CHANNEL_TYPE_SIGNED_INT32: ur_image_channel_type_t = ur_image_channel_type_t(9);
pub const UR_IMAGE_CHANNEL_TYPE_UNSIGNED_INT8: ur_image_channel_type_t =
    ur_image_channel_type_t(10);
pub const UR_IMAGE_CHANNEL_TYPE_UNSIGNED_INT16: ur_image_channel_type_t =
    ur_image_channel_type_t(11);
pub const UR_IMAGE_CHANNEL_TYPE_UNSIGNED_INT32: ur_image_channel_type_t =
    ur_image_channel_type_t(12);
pub const UR_IMAGE_CHANNEL_TYPE_HALF_FLOAT: ur_image_channel_type_t = ur_image_channel_type_t(13);
pub const UR_IMAGE_CHANNEL_TYPE_FLOAT: ur_image_channel_type_t = ur_image_channel_type_t(14);

#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ur_image_info_t(pub u32);
pub const UR_IMAGE_INFO_FORMAT: ur_image_info_t = ur_image_info_t(0);
pub const UR_IMAGE_INFO_ELEMENT_SIZE: ur_image_info_t = ur_image_info_t(1);
pub const UR_IMAGE_INFO_ROW_PITCH: ur_image_info_t = ur_image_info_t(2);
pub const UR_IMAGE_INFO_SLICE_PITCH: ur_image_info_t = ur_image_info_t(3);
pub const UR_IMAGE_INFO_WIDTH: ur_image_info_t = ur_image_info_t(4);
pub const UR_IMAGE_INFO_HEIGHT: ur_image_info_t = ur_image_info_t(5);
pub const UR_IMAGE_INFO_DEPTH: ur_image_info_t = ur_image_info_t(6);
pub const UR_IMAGE_INFO_ARRAY_SIZE: ur_image_info_t = ur_image_info_t(7);
pub const UR_IMAGE_INFO_NUM_MIP_LEVELS: ur_image_info_t = ur_image_info_t(8);
pub const UR_IMAGE_INFO_NUM_SAMPLES: ur_image_info_t = ur_image_info_t(9);

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ur_image_format_t {
    pub channelOrder: ur_image_channel_order_t,
    pub channelType: ur_image_channel_type_t,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ur_image_desc_t {
    pub stype: ur_structure_type_t,
    pub pNext: *const c_void,
    pub r#type: ur_mem_type_t,
    pub width: usize,
    pub height: usize,
    pub depth: usize,
    pub arraySize: usize,
    pub rowPitch: usize,
    pub slicePitch: usize,
    pub numMipLevel: u32,
    pub numSamples: u32,
}

#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ur_sampler_filter_mode_t(pub u32);
pub const UR_SAMPLER_FILTER_MODE_NEAREST: ur_sampler_filter_mode_t = ur_sampler_filter_mode_t(0);
pub const UR_SAMPLER_FILTER_MODE_LINEAR: ur_sampler_filter_mode_t = ur_sampler_filter_mode_t(1);

#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ur_sampler_addressing_mode_t(pub u32);
pub const UR_SAMPLER_ADDRESSING_MODE_NONE: ur_sampler_addressing_mode_t =
    ur_sampler_addressing_mode_t(0);
pub const UR_SAMPLER_ADDRESSING_MODE_CLAMP_TO_EDGE: ur_sampler_addressing_mode_t =
    ur_sampler_addressing_mode_t(1);
pub const UR_SAMPLER_ADDRESSING_MODE_CLAMP: ur_sampler_addressing_mode_t =
    ur_sampler_addressing_mode_t(2);
pub const UR_SAMPLER_ADDRESSING_MODE_REPEAT: ur_sampler_addressing_mode_t =
    ur_sampler_addressing_mode_t(3);
pub const UR_SAMPLER_ADDRESSING_MODE_MIRRORED_REPEAT: ur_sampler_addressing_mode_t =
    ur_sampler_addressing_mode_t(4);

#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ur_sampler_info_t(pub u32);
pub const UR_SAMPLER_INFO_REFERENCE_COUNT: ur_sampler_info_t = ur_sampler_info_t(0);
pub const UR_SAMPLER_INFO_CONTEXT: ur_sampler_info_t = ur_sampler_info_t(1);
pub const UR_SAMPLER_INFO_NORMALIZED_COORDS: ur_sampler_info_t = ur_sampler_info_t(2);
pub const UR_SAMPLER_INFO_ADDRESSING_MODE: ur_sampler_info_t = ur_sampler_info_t(3);
pub const UR_SAMPLER_INFO_FILTER_MODE: ur_sampler_info_t = ur_sampler_info_t(4);

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ur_sampler_desc_t {
    pub stype: ur_structure_type_t,
    pub pNext: *const c_void,
    pub normalizedCoords: bool,
    pub addressingMode: ur_sampler_addressing_mode_t,
    pub filterMode: ur_sampler_filter_mode_t,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ur_sampler_native_properties_t {
    pub stype: ur_structure_type_t,
    pub pNext: *mut c_void,
    pub isNativeHandleOwned: bool,
}
