//! The structs of `ze_api.h` and `zes_api.h` that the backend uses.

use std::ffi::{c_char, c_void};

use super::constants::*;

urchin_hal::driver_structs! {
    STRUCTS;
    struct ze_init_driver_type_desc_t { stype: u32, pNext: *const c_void, flags: u32 }
    struct ze_driver_properties_t {
        stype: u32, pNext: *mut c_void, uuid: [u8; 16], driverVersion: u32,
    }
    struct ze_driver_extension_properties_t { name: [u8; 256], version: u32 }
    struct ze_device_properties_t {
        stype: u32, pNext: *mut c_void, r#type: u32, vendorId: u32, deviceId: u32, flags: u32,
        subdeviceId: u32, coreClockRate: u32, maxMemAllocSize: u64, maxHardwareContexts: u32,
        maxCommandQueuePriority: u32, numThreadsPerEU: u32, physicalEUSimdWidth: u32,
        numEUsPerSubslice: u32, numSubslicesPerSlice: u32, numSlices: u32, timerResolution: u64,
        timestampValidBits: u32, kernelTimestampValidBits: u32, uuid: [u8; 16], name: [u8; 256],
    }
    struct ze_device_ip_version_ext_t { stype: u32, pNext: *const c_void, ipVersion: u32 }
    struct ze_device_usablemem_size_ext_properties_t {
        stype: u32, pNext: *mut c_void, currUsableMemSize: u64,
    }
    struct ze_eu_count_ext_t { stype: u32, pNext: *const c_void, numTotalEUs: u32 }
    struct ze_device_compute_properties_t {
        stype: u32, pNext: *mut c_void, maxTotalGroupSize: u32, maxGroupSizeX: u32,
        maxGroupSizeY: u32, maxGroupSizeZ: u32, maxGroupCountX: u32, maxGroupCountY: u32,
        maxGroupCountZ: u32, maxSharedLocalMemory: u32, numSubGroupSizes: u32,
        subGroupSizes: [u32; 8],
    }
    struct ze_device_module_properties_t {
        stype: u32, pNext: *mut c_void, spirvVersionSupported: u32, flags: u32, fp16flags: u32,
        fp32flags: u32, fp64flags: u32, maxArgumentsSize: u32, printfBufferSize: u32,
        nativeKernelSupported: [u8; 16],
    }
    struct ze_command_queue_group_properties_t {
        stype: u32, pNext: *mut c_void, flags: u32, maxMemoryFillPatternSize: usize, numQueues: u32,
    }
    struct ze_device_memory_properties_t {
        stype: u32, pNext: *mut c_void, flags: u32, maxClockRate: u32, maxBusWidth: u32,
        totalSize: u64, name: [u8; 256],
    }
    struct ze_device_memory_access_properties_t {
        stype: u32, pNext: *mut c_void, hostAllocCapabilities: u32, deviceAllocCapabilities: u32,
        sharedSingleDeviceAllocCapabilities: u32, sharedCrossDeviceAllocCapabilities: u32,
        sharedSystemAllocCapabilities: u32,
    }
    struct ze_device_cache_properties_t {
        stype: u32, pNext: *mut c_void, flags: u32, cacheSize: usize,
    }
    struct ze_device_p2p_properties_t { stype: u32, pNext: *mut c_void, flags: u32 }
    struct ze_pci_address_ext_t { domain: u32, bus: u32, device: u32, function: u32 }
    struct ze_pci_speed_ext_t { genVersion: i32, width: i32, maxBandwidth: i64 }
    struct ze_pci_ext_properties_t {
        stype: u32, pNext: *mut c_void, address: ze_pci_address_ext_t, maxSpeed: ze_pci_speed_ext_t,
    }
    struct ze_context_desc_t { stype: u32, pNext: *const c_void, flags: u32 }
    struct ze_command_queue_desc_t {
        stype: u32, pNext: *const c_void, ordinal: u32, index: u32, flags: u32, mode: u32,
        priority: u32,
    }
    struct ze_command_list_desc_t {
        stype: u32, pNext: *const c_void, commandQueueGroupOrdinal: u32, flags: u32,
    }
    struct ze_copy_region_t {
        originX: u32, originY: u32, originZ: u32, width: u32, height: u32, depth: u32,
    }
    struct ze_event_pool_desc_t { stype: u32, pNext: *const c_void, flags: u32, count: u32 }
    struct ze_event_desc_t { stype: u32, pNext: *const c_void, index: u32, signal: u32, wait: u32 }
    struct ze_fence_desc_t { stype: u32, pNext: *const c_void, flags: u32 }
    struct ze_relaxed_allocation_limits_exp_desc_t { stype: u32, pNext: *const c_void, flags: u32 }
    struct ze_device_mem_alloc_desc_t { stype: u32, pNext: *const c_void, flags: u32, ordinal: u32 }
    struct ze_host_mem_alloc_desc_t { stype: u32, pNext: *const c_void, flags: u32 }
    struct ze_external_memmap_sysmem_ext_desc_t {
        stype: u32, pNext: *const c_void, pSystemMemory: *mut c_void, size: u64,
    }
    struct ze_ipc_mem_handle_t { data: [u8; 64] }
    struct ze_physical_mem_desc_t { stype: u32, pNext: *const c_void, flags: u32, size: usize }
    struct ze_memory_allocation_properties_t {
        stype: u32, pNext: *mut c_void, r#type: u32, id: u64, pageSize: u64,
    }
    struct ze_module_constants_t {
        numConstants: u32, pConstantIds: *const u32, pConstantValues: *mut *const c_void,
    }
    struct ze_module_desc_t {
        stype: u32, pNext: *const c_void, format: u32, inputSize: usize, pInputModule: *const u8,
        pBuildFlags: *const c_char, pConstants: *const ze_module_constants_t,
    }
    struct ze_module_program_exp_desc_t {
        stype: u32, pNext: *const c_void, count: u32, inputSizes: *const usize,
        pInputModules: *mut *const u8, pBuildFlags: *mut *const c_char,
        pConstants: *mut *const ze_module_constants_t,
    }
    struct ze_module_properties_t { stype: u32, pNext: *mut c_void, flags: u32 }
    struct ze_kernel_desc_t {
        stype: u32, pNext: *const c_void, flags: u32, pKernelName: *const c_char,
    }
    struct ze_kernel_properties_t {
        stype: u32, pNext: *mut c_void, numKernelArgs: u32, requiredGroupSizeX: u32,
        requiredGroupSizeY: u32, requiredGroupSizeZ: u32, requiredNumSubGroups: u32,
        requiredSubgroupSize: u32, maxSubgroupSize: u32, maxNumSubgroups: u32, localMemSize: u32,
        privateMemSize: u32, spillMemSize: u32, uuid: [u8; 32],
    }
    struct ze_kernel_preferred_group_size_properties_t {
        stype: u32, pNext: *mut c_void, preferredMultiple: u32,
    }
    struct ze_group_count_t { groupCountX: u32, groupCountY: u32, groupCountZ: u32 }
    struct zes_uuid_t { id: [u8; 16] }
    struct zes_mem_properties_t {
        stype: u32, pNext: *mut c_void, r#type: u32, onSubdevice: u8, subdeviceId: u32,
        location: u32, physicalSize: u64, busWidth: i32, numChannels: i32,
    }
    struct zes_mem_state_t { stype: u32, pNext: *const c_void, health: u32, free: u64, size: u64 }
}

/// Makes a struct's default all zeros but for its `stype`.
macro_rules! structure_types {
    ($($name:ident: $stype:ident;)*) => {$(
        impl Default for $name {
            fn default() -> Self {
                // SAFETY: its fields are integers and raw pointers.
                Self { stype: $stype, ..unsafe { std::mem::zeroed() } }
            }
        }
    )*};
}

structure_types! {
    ze_init_driver_type_desc_t: ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC;
    ze_driver_properties_t: ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES;
    // With this type, `timerResolution` is in ticks a second.
    ze_device_properties_t: ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
    ze_device_ip_version_ext_t: ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT;
    ze_device_usablemem_size_ext_properties_t:
        ZE_STRUCTURE_TYPE_DEVICE_USABLEMEM_SIZE_EXT_PROPERTIES;
    ze_eu_count_ext_t: ZE_STRUCTURE_TYPE_EU_COUNT_EXT;
    ze_device_compute_properties_t: ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES;
    ze_device_module_properties_t: ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES;
    ze_command_queue_group_properties_t: ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES;
    ze_device_memory_properties_t: ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES;
    ze_device_memory_access_properties_t: ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES;
    ze_device_cache_properties_t: ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES;
    ze_device_p2p_properties_t: ZE_STRUCTURE_TYPE_DEVICE_P2P_PROPERTIES;
    ze_pci_ext_properties_t: ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES;
    ze_context_desc_t: ZE_STRUCTURE_TYPE_CONTEXT_DESC;
    ze_command_queue_desc_t: ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC;
    ze_command_list_desc_t: ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC;
    ze_event_pool_desc_t: ZE_STRUCTURE_TYPE_EVENT_POOL_DESC;
    ze_event_desc_t: ZE_STRUCTURE_TYPE_EVENT_DESC;
    ze_fence_desc_t: ZE_STRUCTURE_TYPE_FENCE_DESC;
    ze_relaxed_allocation_limits_exp_desc_t: ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC;
    ze_device_mem_alloc_desc_t: ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC;
    ze_host_mem_alloc_desc_t: ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC;
    ze_external_memmap_sysmem_ext_desc_t: ZE_STRUCTURE_TYPE_EXTERNAL_MEMMAP_SYSMEM_EXT_DESC;
    ze_physical_mem_desc_t: ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC;
    ze_memory_allocation_properties_t: ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES;
    ze_module_desc_t: ZE_STRUCTURE_TYPE_MODULE_DESC;
    ze_module_program_exp_desc_t: ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC;
    ze_module_properties_t: ZE_STRUCTURE_TYPE_MODULE_PROPERTIES;
    ze_kernel_desc_t: ZE_STRUCTURE_TYPE_KERNEL_DESC;
    ze_kernel_properties_t: ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES;
    ze_kernel_preferred_group_size_properties_t:
        ZE_STRUCTURE_TYPE_KERNEL_PREFERRED_GROUP_SIZE_PROPERTIES;
    zes_mem_properties_t: ZES_STRUCTURE_TYPE_MEM_PROPERTIES;
    zes_mem_state_t: ZES_STRUCTURE_TYPE_MEM_STATE;
}
