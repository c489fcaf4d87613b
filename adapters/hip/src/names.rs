//! HIP's names for the calls and the attributes that the shared backend uses.

use urchin_cuda_like::pinning::PinCalls;
use urchin_cuda_like::sharing::ShareCalls;
use urchin_cuda_like::virtual_memory::Paging;
use urchin_cuda_like::{Attribute, Calls};
use urchin_hal::address_space::{AddressSpace, MappingLimits};

use crate::sys::*;

pub fn calls(api: &Api) -> Calls {
    Calls {
        device_count: api.hipGetDeviceCount,
        device: api.hipDeviceGet,
        device_name: api.hipDeviceGetName,
        device_attribute: api.hipDeviceGetAttribute,
        device_memory: api.hipDeviceTotalMem,
        device_uuid: api.hipDeviceGetUuid,
        device_pci_address: api.hipDeviceGetPCIBusId,
        can_access_peer: api.hipDeviceCanAccessPeer,
        peer_attribute: api.hipDeviceGetP2PAttribute,
        retain_primary_context: api.hipDevicePrimaryCtxRetain,
        memory_info: api.hipMemGetInfo,
        allocate_device: api.hipMalloc,
        allocate_host: api.hipHostMalloc,
        allocate_managed: api.hipMallocManaged,
        free: api.hipFree,
        free_host: api.hipHostFree,
        fill_8: api.hipMemsetD8Async,
        fill_16: api.hipMemsetD16Async,
        fill_32: api.hipMemsetD32Async,
        prefetch: api.hipMemPrefetchAsync,
        advise: api.hipMemAdvise,
        priority_range: api.hipDeviceGetStreamPriorityRange,
        create_stream: api.hipStreamCreateWithPriority,
        destroy_stream: api.hipStreamDestroy,
        query_stream: api.hipStreamQuery,
        synchronize_stream: api.hipStreamSynchronize,
        stream_wait_event: api.hipStreamWaitEvent,
        stream_capture_state: api.hipStreamIsCapturing,
        exchange_capture_mode: api.hipThreadExchangeStreamCaptureMode,
        create_event: api.hipEventCreateWithFlags,
        destroy_event: api.hipEventDestroy,
        record_event: api.hipEventRecord,
        query_event: api.hipEventQuery,
        elapsed_time: api.hipEventElapsedTime,
        unload_module: api.hipModuleUnload,
        module_function: api.hipModuleGetFunction,
        module_global: api.hipModuleGetGlobal,
        function_attribute: api.hipFuncGetAttribute,
        groups_per_compute_unit: api.hipModuleOccupancyMaxActiveBlocksPerMultiprocessor,
        launch: api.hipModuleLaunchKernel,
        launch_cooperative: api.hipModuleLaunchCooperativeKernel,
        create_graph: api.hipGraphCreate,
        destroy_graph: api.hipGraphDestroy,
        add_empty_node: api.hipGraphAddEmptyNode,
        instantiate_graph: api.hipGraphInstantiateWithFlags,
        launch_graph: api.hipGraphLaunch,
        destroy_executable_graph: api.hipGraphExecDestroy,
    }
}

pub fn attribute_id(attribute: Attribute, major: i32) -> Option<i32> {
    Some(match attribute {
        Attribute::ClockKilohertz => hipDeviceAttributeClockRate,
        Attribute::ClusterLaunch => return None,
        Attribute::ComputeUnits => hipDeviceAttributeMultiprocessorCount,
        Attribute::ConcurrentManagedAccess => hipDeviceAttributeConcurrentManagedAccess,
        Attribute::ConstantMemory => hipDeviceAttributeTotalConstantMemory,
        Attribute::CooperativeLaunch => hipDeviceAttributeCooperativeLaunch,
        Attribute::ErrorCorrection => hipDeviceAttributeEccEnabled,
        Attribute::HostAtomics if major < 6 => return None,
        Attribute::HostAtomics => hipDeviceAttributeHostNativeAtomicSupported,
        Attribute::Integrated => hipDeviceAttributeIntegrated,
        Attribute::L2CacheSize => hipDeviceAttributeL2CacheSize,
        Attribute::LocalMemory => hipDeviceAttributeMaxSharedMemoryPerBlock,
        Attribute::ManagedMemory => hipDeviceAttributeManagedMemory,
        Attribute::MaxGridX => hipDeviceAttributeMaxGridDimX,
        Attribute::MaxGridY => hipDeviceAttributeMaxGridDimY,
        Attribute::MaxGridZ => hipDeviceAttributeMaxGridDimZ,
        Attribute::MaxGroupSize => hipDeviceAttributeMaxThreadsPerBlock,
        Attribute::MaxGroupX => hipDeviceAttributeMaxBlockDimX,
        Attribute::MaxGroupY => hipDeviceAttributeMaxBlockDimY,
        Attribute::MaxGroupZ => hipDeviceAttributeMaxBlockDimZ,
        Attribute::MaxPitch => hipDeviceAttributeMaxPitch,
        Attribute::MemoryBusWidth => hipDeviceAttributeMemoryBusWidth,
        Attribute::MemoryClockKilohertz => hipDeviceAttributeMemoryClockRate,
        Attribute::PageableAccess => hipDeviceAttributePageableMemoryAccess,
        Attribute::RegistersPerGroup => hipDeviceAttributeMaxRegistersPerBlock,
        Attribute::VersionMajor => hipDeviceAttributeComputeCapabilityMajor,
        Attribute::VersionMinor => hipDeviceAttributeComputeCapabilityMinor,
        Attribute::WarpSize => hipDeviceAttributeWarpSize,
    })
}

pub fn paging(api: VirtualMemoryApi, major: i32) -> Paging {
    Paging {
        granularity: api.hipMemGetAllocationGranularity,
        reserve: api.hipMemAddressReserve,
        free: api.hipMemAddressFree,
        create: api.hipMemCreate,
        release: api.hipMemRelease,
        map: api.hipMemMap,
        unmap: api.hipMemUnmap,
        set_access: api.hipMemSetAccess,
        attribute: hipDeviceAttributeVirtualMemoryManagementSupported,
        measures_from_first_mapping: major >= 7,
        space: AddressSpace::new(MappingLimits {
            maps_freely: true,
            peers_reach_mappings: true,
            // A fill or a 2D copy is checked against the mapping that it starts in.
            commands_cross_mappings: false,
        }),
    }
}

pub fn pin_calls(api: PinningApi) -> PinCalls {
    PinCalls {
        register: api.hipHostRegister,
        unregister: api.hipHostUnregister,
        device_address: api.hipHostGetDevicePointer,
        // The runtime only stores `hipHostRegisterReadOnly`.
        read_only_flag: 0,
        pinned: Default::default(),
    }
}

pub fn share_calls(api: SharingApi) -> ShareCalls {
    ShareCalls {
        export: api.hipIpcGetMemHandle,
        open: api.hipIpcOpenMemHandle,
        close: api.hipIpcCloseMemHandle,
    }
}
