//! Unified shared memory.

use core::ffi::c_void;

use super::{ur_device_handle_t, ur_structure_type_t};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ur_usm_desc_t {
    pub stype: ur_structure_type_t,
    pub pNext: *const c_void,
    pub hints: ur_usm_advice_flags_t,
    pub align: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ur_usm_host_desc_t {
    pub stype: ur_structure_type_t,
    pub pNext: *const c_void,
    pub flags: ur_usm_host_mem_flags_t,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ur_usm_device_desc_t {
    pub stype: ur_structure_type_t,
    pub pNext: *const c_void,
    pub flags: ur_usm_device_mem_flags_t,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ur_usm_pool_desc_t {
    pub stype: ur_structure_type_t,
    pub pNext: *const c_void,
    pub flags: ur_usm_pool_flags_t,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ur_usm_pool_limits_desc_t {
    pub stype: ur_structure_type_t,
    pub pNext: *const c_void,
    pub maxPoolableSize: usize,
    pub minDriverAllocSize: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ur_usm_alloc_location_desc_t {
    pub stype: ur_structure_type_t,
    pub pNext: *const c_void,
    pub location: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ur_usm_pool_buffer_desc_t {
    pub stype: ur_structure_type_t,
    pub pNext: *const c_void,
    pub pMem: *mut c_void,
    pub size: usize,
    pub memType: ur_usm_type_t,
    pub device: ur_device_handle_t,
}

pub type ur_device_usm_access_capability_flags_t = u32;
pub type ur_device_usm_access_capability_flag_t = u32;
pub const UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_ACCESS: ur_device_usm_access_capability_flags_t =
    1 << 0;
pub const UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_ATOMIC_ACCESS:
    ur_device_usm_access_capability_flags_t = 1 << 1;
pub const UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_CONCURRENT_ACCESS:
    ur_device_usm_access_capability_flags_t = 1 << 2;
pub const UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_ATOMIC_CONCURRENT_ACCESS:
    ur_device_usm_access_capability_flags_t = 1 << 3;
pub const UR_DEVICE_USM_ACCESS_CAPABILITY_FLAGS_MASK: ur_device_usm_access_capability_flags_t =
    0xffff_fff0;

pub type ur_usm_host_mem_flags_t = u32;
pub type ur_usm_host_mem_flag_t = u32;
pub const UR_USM_HOST_MEM_FLAG_INITIAL_PLACEMENT: ur_usm_host_mem_flags_t = 1 << 0;
pub const UR_USM_HOST_MEM_FLAGS_MASK: ur_usm_host_mem_flags_t = 0xffff_fffe;

pub type ur_usm_device_mem_flags_t = u32;
pub type ur_usm_device_mem_flag_t = u32;
pub const UR_USM_DEVICE_MEM_FLAG_WRITE_COMBINED: ur_usm_device_mem_flags_t = 1 << 0;
pub const UR_USM_DEVICE_MEM_FLAG_INITIAL_PLACEMENT: ur_usm_device_mem_flags_t = 1 << 1;
pub const UR_USM_DEVICE_MEM_FLAG_DEVICE_READ_ONLY: ur_usm_device_mem_flags_t = 1 << 2;
pub const UR_USM_DEVICE_MEM_FLAGS_MASK: ur_usm_device_mem_flags_t = 0xffff_fff8;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ur_exp_async_usm_alloc_properties_t {
    pub stype: ur_structure_type_t,
    pub pNext: *mut c_void,
    pub flags: ur_exp_async_usm_alloc_flags_t,
}

pub type ur_exp_async_usm_alloc_flags_t = u32;
pub type ur_exp_async_usm_alloc_flag_t = u32;
pub const UR_EXP_ASYNC_USM_ALLOC_FLAG_TBD: ur_exp_async_usm_alloc_flags_t = 1 << 0;
pub const UR_EXP_ASYNC_USM_ALLOC_FLAGS_MASK: ur_exp_async_usm_alloc_flags_t = 0xffff_fffe;

pub type ur_usm_pool_flags_t = u32;
pub type ur_usm_pool_flag_t = u32;
pub const UR_USM_POOL_FLAG_ZERO_INITIALIZE_BLOCK: ur_usm_pool_flags_t = 1 << 0;
pub const UR_USM_POOL_FLAG_USE_NATIVE_MEMORY_POOL_EXP: ur_usm_pool_flags_t = 1 << 1;
pub const UR_USM_POOL_FLAG_READ_ONLY_EXP: ur_usm_pool_flags_t = 1 << 2;
pub const UR_USM_POOL_FLAGS_MASK: ur_usm_pool_flags_t = 0xffff_fff8;

#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ur_usm_type_t(pub u32);
pub const UR_USM_TYPE_UNKNOWN: ur_usm_type_t = ur_usm_type_t(0);
pub const UR_USM_TYPE_HOST: ur_usm_type_t = ur_usm_type_t(1);
pub const UR_USM_TYPE_DEVICE: ur_usm_type_t = ur_usm_type_t(2);
pub const UR_USM_TYPE_SHARED: ur_usm_type_t = ur_usm_type_t(3);

#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ur_usm_alloc_info_t(pub u32);
pub const UR_USM_ALLOC_INFO_TYPE: ur_usm_alloc_info_t = ur_usm_alloc_info_t(0);
pub const UR_USM_ALLOC_INFO_BASE_PTR: ur_usm_alloc_info_t = ur_usm_alloc_info_t(1);
pub const UR_USM_ALLOC_INFO_SIZE: ur_usm_alloc_info_t = ur_usm_alloc_info_t(2);
pub const UR_USM_ALLOC_INFO_DEVICE: ur_usm_alloc_info_t = ur_usm_alloc_info_t(3);
pub const UR_USM_ALLOC_INFO_POOL: ur_usm_alloc_info_t = ur_usm_alloc_info_t(4);

pub enum ur_usm_pool_handle_t_ {}
pub type ur_usm_pool_handle_t = *mut ur_usm_pool_handle_t_;

pub type ur_usm_advice_flags_t = u32;
pub type ur_usm_advice_flag_t = u32;
pub const UR_USM_ADVICE_FLAG_DEFAULT: ur_usm_advice_flags_t = 1 << 0;
pub const UR_USM_ADVICE_FLAG_SET_READ_MOSTLY: ur_usm_advice_flags_t = 1 << 1;
pub const UR_USM_ADVICE_FLAG_CLEAR_READ_MOSTLY: ur_usm_advice_flags_t = 1 << 2;
pub const UR_USM_ADVICE_FLAG_SET_PREFERRED_LOCATION: ur_usm_advice_flags_t = 1 << 3;
pub const UR_USM_ADVICE_FLAG_CLEAR_PREFERRED_LOCATION: ur_usm_advice_flags_t = 1 << 4;
pub const UR_USM_ADVICE_FLAG_SET_NON_ATOMIC_MOSTLY: ur_usm_advice_flags_t = 1 << 5;
pub const UR_USM_ADVICE_FLAG_CLEAR_NON_ATOMIC_MOSTLY: ur_usm_advice_flags_t = 1 << 6;
pub const UR_USM_ADVICE_FLAG_BIAS_CACHED: ur_usm_advice_flags_t = 1 << 7;
pub const UR_USM_ADVICE_FLAG_BIAS_UNCACHED: ur_usm_advice_flags_t = 1 << 8;
pub const UR_USM_ADVICE_FLAG_SET_ACCESSED_BY_DEVICE: ur_usm_advice_flags_t = 1 << 9;
pub const UR_USM_ADVICE_FLAG_CLEAR_ACCESSED_BY_DEVICE: ur_usm_advice_flags_t = 1 << 10;
pub const UR_USM_ADVICE_FLAG_SET_ACCESSED_BY_HOST: ur_usm_advice_flags_t = 1 << 11;
pub const UR_USM_ADVICE_FLAG_CLEAR_ACCESSED_BY_HOST: ur_usm_advice_flags_t = 1 << 12;
pub const UR_USM_ADVICE_FLAG_SET_PREFERRED_LOCATION_HOST: ur_usm_advice_flags_t = 1 << 13;
pub const UR_USM_ADVICE_FLAG_CLEAR_PREFERRED_LOCATION_HOST: ur_usm_advice_flags_t = 1 << 14;
pub const UR_USM_ADVICE_FLAG_SET_NON_COHERENT_MEMORY: ur_usm_advice_flags_t = 1 << 15;
pub const UR_USM_ADVICE_FLAG_CLEAR_NON_COHERENT_MEMORY: ur_usm_advice_flags_t = 1 << 16;
pub const UR_USM_ADVICE_FLAGS_MASK: ur_usm_advice_flags_t = 0xfffe_0000;

#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ur_usm_pool_info_t(pub u32);
pub const UR_USM_POOL_INFO_REFERENCE_COUNT: ur_usm_pool_info_t = ur_usm_pool_info_t(0);
pub const UR_USM_POOL_INFO_CONTEXT: ur_usm_pool_info_t = ur_usm_pool_info_t(1);
pub const UR_USM_POOL_INFO_RELEASE_THRESHOLD_EXP: ur_usm_pool_info_t = ur_usm_pool_info_t(0x2050);
pub const UR_USM_POOL_INFO_MAXIMUM_SIZE_EXP: ur_usm_pool_info_t = ur_usm_pool_info_t(0x2051);
pub const UR_USM_POOL_INFO_RESERVED_CURRENT_EXP: ur_usm_pool_info_t = ur_usm_pool_info_t(0x2052);
pub const UR_USM_POOL_INFO_RESERVED_HIGH_EXP: ur_usm_pool_info_t = ur_usm_pool_info_t(0x2053);
pub const UR_USM_POOL_INFO_USED_CURRENT_EXP: ur_usm_pool_info_t = ur_usm_pool_info_t(0x2054);
pub const UR_USM_POOL_INFO_USED_HIGH_EXP: ur_usm_pool_info_t = ur_usm_pool_info_t(0x2055);

pub type ur_usm_migration_flags_t = u32;
pub type ur_usm_migration_flag_t = u32;
pub const UR_USM_MIGRATION_FLAG_HOST_TO_DEVICE: ur_usm_migration_flags_t = 1 << 0;
pub const UR_USM_MIGRATION_FLAG_DEVICE_TO_HOST: ur_usm_migration_flags_t = 1 << 1;
pub const UR_USM_MIGRATION_FLAGS_MASK: ur_usm_migration_flags_t = 0xffff_fffc;

#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ur_exp_peer_info_t(pub u32);
pub const UR_EXP_PEER_INFO_UR_PEER_ACCESS_SUPPORT: ur_exp_peer_info_t = ur_exp_peer_info_t(0);
pub const UR_EXP_PEER_INFO_UR_PEER_ATOMICS_SUPPORT: ur_exp_peer_info_t = ur_exp_peer_info_t(1);

pub type ur_exp_usm_host_alloc_register_flags_t = u32;
pub type ur_exp_usm_host_alloc_register_flag_t = u32;
pub const UR_EXP_USM_HOST_ALLOC_REGISTER_FLAG_READ_ONLY: ur_exp_usm_host_alloc_register_flags_t =
    1 << 0;
pub const UR_EXP_USM_HOST_ALLOC_REGISTER_FLAGS_MASK: ur_exp_usm_host_alloc_register_flags_t =
    0xffff_fffe;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ur_exp_usm_host_alloc_register_properties_t {
    pub stype: ur_structure_type_t,
    pub pNext: *mut c_void,
    pub flags: ur_exp_usm_host_alloc_register_flags_t,
}
