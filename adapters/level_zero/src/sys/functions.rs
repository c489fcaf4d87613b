//! The loader's functions. An optional one may be in the loader and still not in the driver.

use std::ffi::{c_char, c_void};

use super::Handle;
use super::structs::*;

urchin_hal::driver_functions! {
    pub struct Api;
    required {
        fn zeInit(flags: u32) -> u32;
        fn zeDriverGet(count: *mut u32, drivers: *mut Handle) -> u32;
        fn zeDriverGetApiVersion(driver: Handle, version: *mut u32) -> u32;
        fn zeDriverGetProperties(
            driver: Handle, driver_properties: *mut ze_driver_properties_t,
        ) -> u32;
        fn zeDriverGetExtensionProperties(
            driver: Handle, count: *mut u32,
            extension_properties: *mut ze_driver_extension_properties_t,
        ) -> u32;
        fn zeDriverGetExtensionFunctionAddress(
            driver: Handle, name: *const c_char, function_address: *mut *mut c_void,
        ) -> u32;
        fn zeDeviceGet(driver: Handle, count: *mut u32, devices: *mut Handle) -> u32;
        fn zeDeviceGetSubDevices(device: Handle, count: *mut u32, subdevices: *mut Handle) -> u32;
        fn zeDeviceGetProperties(
            device: Handle, device_properties: *mut ze_device_properties_t,
        ) -> u32;
        fn zeDeviceGetComputeProperties(
            device: Handle, compute_properties: *mut ze_device_compute_properties_t,
        ) -> u32;
        fn zeDeviceGetModuleProperties(
            device: Handle, module_properties: *mut ze_device_module_properties_t,
        ) -> u32;
        fn zeDeviceGetCommandQueueGroupProperties(
            device: Handle, count: *mut u32,
            command_queue_group_properties: *mut ze_command_queue_group_properties_t,
        ) -> u32;
        fn zeDeviceGetMemoryProperties(
            device: Handle, count: *mut u32, mem_properties: *mut ze_device_memory_properties_t,
        ) -> u32;
        fn zeDeviceGetMemoryAccessProperties(
            device: Handle, mem_access_properties: *mut ze_device_memory_access_properties_t,
        ) -> u32;
        fn zeDeviceGetCacheProperties(
            device: Handle, count: *mut u32, cache_properties: *mut ze_device_cache_properties_t,
        ) -> u32;
        fn zeDeviceGetP2PProperties(
            device: Handle, peer_device: Handle, p2pproperties: *mut ze_device_p2p_properties_t,
        ) -> u32;
        fn zeDeviceCanAccessPeer(device: Handle, peer_device: Handle, value: *mut u8) -> u32;
        fn zeDeviceGetStatus(device: Handle) -> u32;
        fn zeDeviceGetGlobalTimestamps(
            device: Handle, host_timestamp: *mut u64, device_timestamp: *mut u64,
        ) -> u32;
        fn zeContextCreate(
            driver: Handle, desc: *const ze_context_desc_t, context: *mut Handle,
        ) -> u32;
        fn zeContextDestroy(context: Handle) -> u32;
        fn zeContextMakeMemoryResident(
            context: Handle, device: Handle, ptr: *mut c_void, size: usize,
        ) -> u32;
        fn zeMemAllocHost(
            context: Handle, host_desc: *const ze_host_mem_alloc_desc_t, size: usize,
            alignment: usize, pptr: *mut *mut c_void,
        ) -> u32;
        fn zeMemAllocDevice(
            context: Handle, device_desc: *const ze_device_mem_alloc_desc_t, size: usize,
            alignment: usize, device: Handle, pptr: *mut *mut c_void,
        ) -> u32;
        fn zeMemAllocShared(
            context: Handle, device_desc: *const ze_device_mem_alloc_desc_t,
            host_desc: *const ze_host_mem_alloc_desc_t, size: usize, alignment: usize,
            device: Handle, pptr: *mut *mut c_void,
        ) -> u32;
        fn zeMemFree(context: Handle, ptr: *mut c_void) -> u32;
        fn zeMemGetAllocProperties(
            context: Handle, ptr: *const c_void,
            mem_alloc_properties: *mut ze_memory_allocation_properties_t, device: *mut Handle,
        ) -> u32;
        fn zeMemGetAddressRange(
            context: Handle, ptr: *const c_void, base: *mut *mut c_void, size: *mut usize,
        ) -> u32;
        fn zeMemGetIpcHandle(
            context: Handle, ptr: *const c_void, ipc_handle: *mut ze_ipc_mem_handle_t,
        ) -> u32;
        fn zeMemOpenIpcHandle(
            context: Handle, device: Handle, handle: ze_ipc_mem_handle_t, flags: u32,
            pptr: *mut *mut c_void,
        ) -> u32;
        fn zeMemCloseIpcHandle(context: Handle, ptr: *const c_void) -> u32;
        fn zeVirtualMemQueryPageSize(
            context: Handle, device: Handle, size: usize, pagesize: *mut usize,
        ) -> u32;
        fn zeVirtualMemReserve(
            context: Handle, start: *const c_void, size: usize, pptr: *mut *mut c_void,
        ) -> u32;
        fn zeVirtualMemFree(context: Handle, ptr: *const c_void, size: usize) -> u32;
        fn zeVirtualMemMap(
            context: Handle, ptr: *const c_void, size: usize, physical_memory: Handle,
            offset: usize, access: u32,
        ) -> u32;
        fn zeVirtualMemUnmap(context: Handle, ptr: *const c_void, size: usize) -> u32;
        fn zePhysicalMemCreate(
            context: Handle, device: Handle, desc: *mut ze_physical_mem_desc_t,
            physical_memory: *mut Handle,
        ) -> u32;
        fn zePhysicalMemDestroy(context: Handle, physical_memory: Handle) -> u32;
        fn zeCommandQueueDestroy(command_queue: Handle) -> u32;
        fn zeCommandQueueExecuteCommandLists(
            command_queue: Handle, num_command_lists: u32, command_lists: *mut Handle,
            fence: Handle,
        ) -> u32;
        fn zeCommandQueueSynchronize(command_queue: Handle, timeout: u64) -> u32;
        fn zeFenceCreate(
            command_queue: Handle, desc: *const ze_fence_desc_t, fence: *mut Handle,
        ) -> u32;
        fn zeFenceDestroy(fence: Handle) -> u32;
        fn zeFenceHostSynchronize(fence: Handle, timeout: u64) -> u32;
        fn zeFenceReset(fence: Handle) -> u32;
        fn zeCommandListCreate(
            context: Handle, device: Handle, desc: *const ze_command_list_desc_t,
            command_list: *mut Handle,
        ) -> u32;
        fn zeCommandListCreateImmediate(
            context: Handle, device: Handle, altdesc: *const ze_command_queue_desc_t,
            command_list: *mut Handle,
        ) -> u32;
        fn zeCommandListClose(command_list: Handle) -> u32;
        fn zeCommandListReset(command_list: Handle) -> u32;
        fn zeCommandListDestroy(command_list: Handle) -> u32;
        fn zeCommandListAppendBarrier(
            command_list: Handle, signal_event: Handle, num_wait_events: u32,
            wait_events: *mut Handle,
        ) -> u32;
        fn zeCommandListAppendWaitOnEvents(
            command_list: Handle, num_events: u32, events: *mut Handle,
        ) -> u32;
        fn zeCommandListAppendWriteGlobalTimestamp(
            command_list: Handle, dstptr: *mut u64, signal_event: Handle, num_wait_events: u32,
            wait_events: *mut Handle,
        ) -> u32;
        fn zeCommandListAppendMemoryFill(
            command_list: Handle, ptr: *mut c_void, pattern: *const c_void, pattern_size: usize,
            size: usize, signal_event: Handle, num_wait_events: u32, wait_events: *mut Handle,
        ) -> u32;
        fn zeCommandListAppendMemoryCopy(
            command_list: Handle, dstptr: *mut c_void, srcptr: *const c_void, size: usize,
            signal_event: Handle, num_wait_events: u32, wait_events: *mut Handle,
        ) -> u32;
        fn zeCommandListAppendMemoryCopyRegion(
            command_list: Handle, dstptr: *mut c_void, dst_region: *const ze_copy_region_t,
            dst_pitch: u32, dst_slice_pitch: u32, srcptr: *const c_void,
            src_region: *const ze_copy_region_t, src_pitch: u32, src_slice_pitch: u32,
            signal_event: Handle, num_wait_events: u32, wait_events: *mut Handle,
        ) -> u32;
        fn zeCommandListAppendMemoryPrefetch(
            command_list: Handle, ptr: *const c_void, size: usize,
        ) -> u32;
        fn zeCommandListAppendMemAdvise(
            command_list: Handle, device: Handle, ptr: *const c_void, size: usize, advice: u32,
        ) -> u32;
        fn zeCommandListAppendLaunchKernel(
            command_list: Handle, kernel: Handle, launch_func_args: *const ze_group_count_t,
            signal_event: Handle, num_wait_events: u32, wait_events: *mut Handle,
        ) -> u32;
        fn zeCommandListAppendLaunchCooperativeKernel(
            command_list: Handle, kernel: Handle, launch_func_args: *const ze_group_count_t,
            signal_event: Handle, num_wait_events: u32, wait_events: *mut Handle,
        ) -> u32;
        fn zeEventPoolCreate(
            context: Handle, desc: *const ze_event_pool_desc_t, num_devices: u32,
            devices: *mut Handle, event_pool: *mut Handle,
        ) -> u32;
        fn zeEventPoolDestroy(event_pool: Handle) -> u32;
        fn zeEventCreate(
            event_pool: Handle, desc: *const ze_event_desc_t, event: *mut Handle,
        ) -> u32;
        fn zeEventDestroy(event: Handle) -> u32;
        fn zeEventHostSynchronize(event: Handle, timeout: u64) -> u32;
        fn zeEventHostReset(event: Handle) -> u32;
        fn zeModuleCreate(
            context: Handle, device: Handle, desc: *const ze_module_desc_t, module: *mut Handle,
            build_log: *mut Handle,
        ) -> u32;
        fn zeModuleDestroy(module: Handle) -> u32;
        fn zeModuleGetProperties(
            module: Handle, module_properties: *mut ze_module_properties_t,
        ) -> u32;
        fn zeModuleGetNativeBinary(
            module: Handle, size: *mut usize, module_native_binary: *mut u8,
        ) -> u32;
        fn zeModuleGetKernelNames(
            module: Handle, count: *mut u32, names: *mut *const c_char,
        ) -> u32;
        fn zeModuleGetGlobalPointer(
            module: Handle, global_name: *const c_char, size: *mut usize, pptr: *mut *mut c_void,
        ) -> u32;
        fn zeModuleGetFunctionPointer(
            module: Handle, function_name: *const c_char, function: *mut *mut c_void,
        ) -> u32;
        fn zeModuleBuildLogGetString(
            module_build_log: Handle, size: *mut usize, build_log: *mut c_char,
        ) -> u32;
        fn zeModuleBuildLogDestroy(module_build_log: Handle) -> u32;
        fn zeKernelCreate(
            module: Handle, desc: *const ze_kernel_desc_t, kernel: *mut Handle,
        ) -> u32;
        fn zeKernelDestroy(kernel: Handle) -> u32;
        fn zeKernelGetProperties(
            kernel: Handle, kernel_properties: *mut ze_kernel_properties_t,
        ) -> u32;
        fn zeKernelGetName(kernel: Handle, size: *mut usize, name: *mut c_char) -> u32;
        fn zeKernelGetSourceAttributes(
            kernel: Handle, size: *mut u32, string: *mut *mut c_char,
        ) -> u32;
        fn zeKernelSetArgumentValue(
            kernel: Handle, arg_index: u32, arg_size: usize, arg_value: *const c_void,
        ) -> u32;
        fn zeKernelSetGroupSize(
            kernel: Handle, group_size_x: u32, group_size_y: u32, group_size_z: u32,
        ) -> u32;
        fn zeKernelSetIndirectAccess(kernel: Handle, flags: u32) -> u32;
        fn zeKernelSetCacheConfig(kernel: Handle, flags: u32) -> u32;
        fn zeKernelSuggestGroupSize(
            kernel: Handle, global_size_x: u32, global_size_y: u32, global_size_z: u32,
            group_size_x: *mut u32, group_size_y: *mut u32, group_size_z: *mut u32,
        ) -> u32;
        fn zeKernelSuggestMaxCooperativeGroupCount(
            kernel: Handle, total_group_count: *mut u32,
        ) -> u32;
    }
    optional {
        fn zeInitDrivers(
            count: *mut u32, drivers: *mut Handle, desc: *mut ze_init_driver_type_desc_t,
        ) -> u32;
        fn zeDevicePciGetPropertiesExt(
            device: Handle, pci_properties: *mut ze_pci_ext_properties_t,
        ) -> u32;
        fn zeKernelSetGlobalOffsetExp(
            kernel: Handle, offset_x: u32, offset_y: u32, offset_z: u32,
        ) -> u32;
        fn zeCommandListHostSynchronize(command_list: Handle, timeout: u64) -> u32;
        fn zelLoaderTranslateHandle(kind: u32, wrapped: Handle, own: *mut Handle) -> u32;
        fn zeCommandQueueGetOrdinal(command_queue: Handle, ordinal: *mut u32) -> u32;
        fn zeCommandListGetOrdinal(command_list: Handle, ordinal: *mut u32) -> u32;
        fn zeCommandListGetDeviceHandle(command_list: Handle, device: *mut Handle) -> u32;
        fn zeCommandListImmediateAppendCommandListsExp(
            command_list_immediate: Handle, num_command_lists: u32, command_lists: *mut Handle,
            signal_event: Handle, num_wait_events: u32, wait_events: *mut Handle,
        ) -> u32;
    }
}

urchin_hal::driver_functions! {
    /// The system management API, which the same loader exports.
    pub struct Sysman;
    required {
        fn zesDeviceEnumMemoryModules(device: Handle, count: *mut u32, memory: *mut Handle) -> u32;
        fn zesMemoryGetProperties(memory: Handle, properties: *mut zes_mem_properties_t) -> u32;
        fn zesMemoryGetState(memory: Handle, state: *mut zes_mem_state_t) -> u32;
    }
    optional {
        fn zesInit(flags: u32) -> u32;
        fn zesDriverGet(count: *mut u32, drivers: *mut Handle) -> u32;
        fn zesDriverGetDeviceByUuidExp(
            driver: Handle, uuid: zes_uuid_t, device: *mut Handle, on_subdevice: *mut u8,
            subdevice_id: *mut u32,
        ) -> u32;
    }
}
