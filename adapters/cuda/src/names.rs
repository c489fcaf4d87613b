//! CUDA's names for the calls and the attributes that the shared backend uses.

use urchin_cuda_like::pinning::PinCalls;
use urchin_cuda_like::sharing::ShareCalls;
use urchin_cuda_like::virtual_memory::Paging;
use urchin_cuda_like::{Attribute, Calls};
use urchin_hal::address_space::{AddressSpace, MappingLimits};

use crate::sys::*;

pub fn calls(api: &Api) -> Calls {
    Calls {
        device_count: api.cuDeviceGetCount,
        device: api.cuDeviceGet,
        device_name: api.cuDeviceGetName,
        device_attribute: api.cuDeviceGetAttribute,
        device_memory: api.cuDeviceTotalMem_v2,
        device_uuid: api.cuDeviceGetUuid_v2,
        device_pci_address: api.cuDeviceGetPCIBusId,
        can_access_peer: api.cuDeviceCanAccessPeer,
        peer_attribute: api.cuDeviceGetP2PAttribute,
        retain_primary_context: api.cuDevicePrimaryCtxRetain,
        memory_info: api.cuMemGetInfo_v2,
        allocate_device: api.cuMemAlloc_v2,
        allocate_host: api.cuMemHostAlloc,
        allocate_managed: api.cuMemAllocManaged,
        free: api.cuMemFree_v2,
        free_host: api.cuMemFreeHost,
        fill_8: api.cuMemsetD8Async,
        fill_16: api.cuMemsetD16Async,
        fill_32: api.cuMemsetD32Async,
        prefetch: api.cuMemPrefetchAsync,
        advise: api.cuMemAdvise,
        priority_range: api.cuCtxGetStreamPriorityRange,
        create_stream: api.cuStreamCreateWithPriority,
        destroy_stream: api.cuStreamDestroy_v2,
        query_stream: api.cuStreamQuery,
        synchronize_stream: api.cuStreamSynchronize,
        stream_wait_event: api.cuStreamWaitEvent,
        stream_capture_state: api.cuStreamIsCapturing,
        exchange_capture_mode: api.cuThreadExchangeStreamCaptureMode,
        create_event: api.cuEventCreate,
        destroy_event: api.cuEventDestroy_v2,
        record_event: api.cuEventRecord,
        query_event: api.cuEventQuery,
        elapsed_time: api.cuEventElapsedTime,
        unload_module: api.cuModuleUnload,
        module_function: api.cuModuleGetFunction,
        module_global: api.cuModuleGetGlobal_v2,
        function_attribute: api.cuFuncGetAttribute,
        groups_per_compute_unit: api.cuOccupancyMaxActiveBlocksPerMultiprocessor,
        launch: api.cuLaunchKernel,
        launch_cooperative: api.cuLaunchCooperativeKernel,
        create_graph: api.cuGraphCreate,
        destroy_graph: api.cuGraphDestroy,
        add_empty_node: api.cuGraphAddEmptyNode,
        instantiate_graph: api.cuGraphInstantiateWithFlags,
        launch_graph: api.cuGraphLaunch,
        destroy_executable_graph: api.cuGraphExecDestroy,
    }
}

pub fn attribute_id(attribute: Attribute) -> Option<i32> {
    Some(match attribute {
        Attribute::ClockKilohertz => CU_DEVICE_ATTRIBUTE_CLOCK_RATE,
        Attribute::ClusterLaunch => CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH,
        Attribute::ComputeUnits => CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
        Attribute::ConcurrentManagedAccess => CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS,
        Attribute::ConstantMemory => CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY,
        Attribute::CooperativeLaunch => CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH,
        Attribute::ErrorCorrection => CU_DEVICE_ATTRIBUTE_ECC_ENABLED,
        Attribute::HostAtomics => CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED,
        Attribute::Integrated => CU_DEVICE_ATTRIBUTE_INTEGRATED,
        Attribute::L2CacheSize => CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE,
        Attribute::LocalMemory => CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
        Attribute::ManagedMemory => CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY,
        Attribute::MaxGridX => CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X,
        Attribute::MaxGridY => CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
        Attribute::MaxGridZ => CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z,
        Attribute::MaxGroupSize => CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
        Attribute::MaxGroupX => CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X,
        Attribute::MaxGroupY => CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
        Attribute::MaxGroupZ => CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z,
        Attribute::MaxPitch => CU_DEVICE_ATTRIBUTE_MAX_PITCH,
        Attribute::MemoryBusWidth => CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH,
        Attribute::MemoryClockKilohertz => CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE,
        Attribute::PageableAccess => CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS,
        Attribute::RegistersPerGroup => CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK,
        Attribute::VersionMajor => CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
        Attribute::VersionMinor => CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
        Attribute::WarpSize => CU_DEVICE_ATTRIBUTE_WARP_SIZE,
    })
}

pub fn paging(api: VirtualMemoryApi) -> Paging {
    Paging {
        granularity: api.cuMemGetAllocationGranularity,
        reserve: api.cuMemAddressReserve,
        free: api.cuMemAddressFree,
        create: api.cuMemCreate,
        release: api.cuMemRelease,
        map: api.cuMemMap,
        unmap: api.cuMemUnmap,
        set_access: api.cuMemSetAccess,
        attribute: CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED,
        measures_from_first_mapping: false,
        space: AddressSpace::new(MappingLimits {
            maps_freely: true,
            peers_reach_mappings: true,
            commands_cross_mappings: true,
        }),
    }
}

pub fn pin_calls(api: PinningApi) -> PinCalls {
    PinCalls {
        register: api.cuMemHostRegister_v2,
        unregister: api.cuMemHostUnregister,
        device_address: api.cuMemHostGetDevicePointer_v2,
        read_only_flag: CU_MEMHOSTREGISTER_READ_ONLY,
        pinned: Default::default(),
    }
}

pub fn share_calls(api: SharingApi) -> ShareCalls {
    ShareCalls {
        export: api.cuIpcGetMemHandle,
        open: api.cuIpcOpenMemHandle_v2,
        close: api.cuIpcCloseMemHandle,
    }
}
