//! Bindless images, and memory and semaphores that another API exports.

use core::ffi::{c_int, c_void};

use super::{
    ur_rect_offset_t, ur_rect_region_t, ur_sampler_addressing_mode_t, ur_sampler_filter_mode_t,
    ur_structure_type_t,
};

pub type ur_exp_image_native_handle_t = usize;

pub type ur_exp_image_mem_native_handle_t = usize;

pub enum ur_exp_external_mem_handle_t_ {}
pub type ur_exp_external_mem_handle_t = *mut ur_exp_external_mem_handle_t_;

pub enum ur_exp_external_semaphore_handle_t_ {}
pub type ur_exp_external_semaphore_handle_t = *mut ur_exp_external_semaphore_handle_t_;

pub type ur_exp_image_copy_flags_t = u32;
pub const UR_EXP_IMAGE_COPY_FLAG_HOST_TO_DEVICE: ur_exp_image_copy_flags_t = 1 << 0;
pub const UR_EXP_IMAGE_COPY_FLAG_DEVICE_TO_HOST: ur_exp_image_copy_flags_t = 1 << 1;
pub const UR_EXP_IMAGE_COPY_FLAG_DEVICE_TO_DEVICE: ur_exp_image_copy_flags_t = 1 << 2;
pub const UR_EXP_IMAGE_COPY_FLAG_HOST_TO_HOST: ur_exp_image_copy_flags_t = 1 << 3;
pub const UR_EXP_IMAGE_COPY_FLAGS_MASK: ur_exp_image_copy_flags_t = 0xffff_fff0;

#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ur_exp_image_copy_input_types_t(pub u32);
pub const UR_EXP_IMAGE_COPY_INPUT_TYPES_MEM_TO_IMAGE: ur_exp_image_copy_input_types_t =
    ur_exp_image_copy_input_types_t(0);
pub const UR_EXP_IMAGE_COPY_INPUT_TYPES_IMAGE_TO_MEM: ur_exp_image_copy_input_types_t =
    ur_exp_image_copy_input_types_t(1);
pub const UR_EXP_IMAGE_COPY_INPUT_TYPES_MEM_TO_MEM: ur_exp_image_copy_input_types_t =
    ur_exp_image_copy_input_types_t(2);
pub const UR_EXP_IMAGE_COPY_INPUT_TYPES_IMAGE_TO_IMAGE: ur_exp_image_copy_input_types_t =
    ur_exp_image_copy_input_types_t(3);

#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ur_exp_sampler_cubemap_filter_mode_t(pub u32);
pub const UR_EXP_SAMPLER_CUBEMAP_FILTER_MODE_DISJOINTED: ur_exp_sampler_cubemap_filter_mode_t =
    ur_exp_sampler_cubemap_filter_mode_t(0);
pub const UR_EXP_SAMPLER_CUBEMAP_FILTER_MODE_SEAMLESS: ur_exp_sampler_cubemap_filter_mode_t =
    ur_exp_sampler_cubemap_filter_mode_t(1);

#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ur_exp_external_mem_type_t(pub u32);
pub const UR_EXP_EXTERNAL_MEM_TYPE_OPAQUE_FD: ur_exp_external_mem_type_t =
    ur_exp_external_mem_type_t(0);
pub const UR_EXP_EXTERNAL_MEM_TYPE_WIN32_NT: ur_exp_external_mem_type_t =
    ur_exp_external_mem_type_t(1);
pub const UR_EXP_EXTERNAL_MEM_TYPE_WIN32_NT_DX12_RESOURCE: ur_exp_external_mem_type_t =
    ur_exp_external_mem_type_t(2);
pub const UR_EXP_EXTERNAL_MEM_TYPE_DMA_BUF: ur_exp_external_mem_type_t =
    ur_exp_external_mem_type_t(3);
pub const UR_EXP_EXTERNAL_MEM_TYPE_WIN32_NT_DX11_RESOURCE: ur_exp_external_mem_type_t =
    ur_exp_external_mem_type_t(4);

#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ur_exp_external_semaphore_type_t(pub u32);
pub const UR_EXP_EXTERNAL_SEMAPHORE_TYPE_OPAQUE_FD: ur_exp_external_semaphore_type_t =
    ur_exp_external_semaphore_type_t(0);
pub const UR_EXP_EXTERNAL_SEMAPHORE_TYPE_WIN32_NT: ur_exp_external_semaphore_type_t =
    ur_exp_external_semaphore_type_t(1);
pub const UR_EXP_EXTERNAL_SEMAPHORE_TYPE_WIN32_NT_DX12_FENCE: ur_exp_external_semaphore_type_t =
    ur_exp_external_semaphore_type_t(2);
pub const UR_EXP_EXTERNAL_SEMAPHORE_TYPE_TIMELINE_FD: ur_exp_external_semaphore_type_t =
    ur_exp_external_semaphore_type_t(3);
pub const UR_EXP_EXTERNAL_SEMAPHORE_TYPE_TIMELINE_WIN32_NT: ur_exp_external_semaphore_type_t =
    ur_exp_external_semaphore_type_t(4);
pub const UR_EXP_EXTERNAL_SEMAPHORE_TYPE_WIN32_NT_DX11_FENCE: ur_exp_external_semaphore_type_t =
    ur_exp_external_semaphore_type_t(5);

#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ur_exp_image_mem_type_t(pub u32);
pub const UR_EXP_IMAGE_MEM_TYPE_USM_POINTER: ur_exp_image_mem_type_t = ur_exp_image_mem_type_t(0);
pub const UR_EXP_IMAGE_MEM_TYPE_OPAQUE_HANDLE: ur_exp_image_mem_type_t = ur_exp_image_mem_type_t(1);

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ur_exp_file_descriptor_t {
    pub stype: ur_structure_type_t,
    pub pNext: *const c_void,
    pub fd: c_int,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ur_exp_sampler_mip_properties_t {
    pub stype: ur_structure_type_t,
    pub pNext: *mut c_void,
    pub minMipmapLevelClamp: f32,
    pub maxMipmapLevelClamp: f32,
    pub maxAnisotropy: f32,
    pub mipFilterMode: ur_sampler_filter_mode_t,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ur_exp_sampler_addr_modes_t {
    pub stype: ur_structure_type_t,
    pub pNext: *mut c_void,
    pub addrModes: [ur_sampler_addressing_mode_t; 3],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ur_exp_sampler_cubemap_properties_t {
    pub stype: ur_structure_type_t,
    pub pNext: *mut c_void,
    pub cubemapFilterMode: ur_exp_sampler_cubemap_filter_mode_t,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ur_exp_external_mem_desc_t {
    pub stype: ur_structure_type_t,
    pub pNext: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ur_exp_external_semaphore_desc_t {
    pub stype: ur_structure_type_t,
    pub pNext: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ur_exp_image_copy_region_t {
    pub stype: ur_structure_type_t,
    pub pNext: *const c_void,
    pub srcOffset: ur_rect_offset_t,
    pub dstOffset: ur_rect_offset_t,
    pub copyExtent: ur_rect_region_t,
}
