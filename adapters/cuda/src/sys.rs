//! The part of NVIDIA's driver API that Urchin calls, under the names that the library exports.

pub mod images;

use std::ffi::{c_char, c_void};

use urchin_cuda_like::Handle;
use urchin_cuda_like::sharing::IpcHandle;
use urchin_cuda_like::status::Status;
use urchin_cuda_like::virtual_memory::{AccessRight, MemoryProperties};
use urchin_hal::{driver_constants, driver_functions, driver_structs};

driver_functions! {
    pub struct Api;
    required {
        fn cuInit(flags: u32) -> Status;
        fn cuDriverGetVersion(version: *mut i32) -> Status;
        fn cuGetErrorName(status: Status, name: *mut *const c_char) -> Status;
        fn cuGetErrorString(status: Status, text: *mut *const c_char) -> Status;
        fn cuDeviceGetCount(count: *mut i32) -> Status;
        fn cuDeviceGet(device: *mut i32, ordinal: i32) -> Status;
        fn cuDeviceGetName(name: *mut c_char, capacity: i32, device: i32) -> Status;
        fn cuDeviceGetAttribute(value: *mut i32, attribute: i32, device: i32) -> Status;
        fn cuDeviceTotalMem_v2(size: *mut usize, device: i32) -> Status;
        fn cuDeviceGetUuid_v2(uuid: *mut [u8; 16], device: i32) -> Status;
        fn cuDeviceGetPCIBusId(address: *mut c_char, capacity: i32, device: i32) -> Status;
        fn cuDeviceCanAccessPeer(can: *mut i32, device: i32, peer: i32) -> Status;
        fn cuDeviceGetP2PAttribute(
            value: *mut i32, attribute: i32, device: i32, peer: i32,
        ) -> Status;
        fn cuDevicePrimaryCtxRetain(context: *mut Handle, device: i32) -> Status;
        fn cuDevicePrimaryCtxGetState(device: i32, flags: *mut u32, active: *mut i32) -> Status;
        fn cuDevicePrimaryCtxRelease_v2(device: i32) -> Status;
        fn cuCtxGetCurrent(context: *mut Handle) -> Status;
        fn cuCtxSetCurrent(context: Handle) -> Status;
        fn cuCtxPushCurrent_v2(context: Handle) -> Status;
        fn cuCtxPopCurrent_v2(context: *mut Handle) -> Status;
        fn cuCtxGetDevice(device: *mut i32) -> Status;
        fn cuCtxDestroy_v2(context: Handle) -> Status;
        fn cuCtxGetStreamPriorityRange(least: *mut i32, greatest: *mut i32) -> Status;
        fn cuCtxEnablePeerAccess(peer: Handle, flags: u32) -> Status;
        fn cuCtxDisablePeerAccess(peer: Handle) -> Status;
        fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize) -> Status;
        fn cuMemAlloc_v2(address: *mut usize, size: usize) -> Status;
        fn cuMemHostAlloc(address: *mut usize, size: usize, flags: u32) -> Status;
        fn cuMemAllocManaged(address: *mut usize, size: usize, flags: u32) -> Status;
        fn cuMemFree_v2(address: usize) -> Status;
        fn cuMemFreeHost(address: usize) -> Status;
        fn cuPointerGetAttributes(
            count: u32, attributes: *mut i32, values: *mut *mut c_void, address: usize,
        ) -> Status;
        fn cuMemsetD8Async(address: usize, value: u8, count: usize, stream: Handle) -> Status;
        fn cuMemsetD16Async(address: usize, value: u16, count: usize, stream: Handle) -> Status;
        fn cuMemsetD32Async(address: usize, value: u32, count: usize, stream: Handle) -> Status;
        fn cuMemcpyAsync(dst: usize, src: usize, size: usize, stream: Handle) -> Status;
        fn cuMemcpy2DAsync_v2(copy: *const CUDA_MEMCPY2D, stream: Handle) -> Status;
        fn cuMemPrefetchAsync(address: usize, size: usize, device: i32, stream: Handle) -> Status;
        fn cuMemAdvise(address: usize, size: usize, advice: i32, device: i32) -> Status;
        fn cuStreamCreateWithPriority(stream: *mut Handle, flags: u32, priority: i32) -> Status;
        fn cuStreamDestroy_v2(stream: Handle) -> Status;
        fn cuStreamQuery(stream: Handle) -> Status;
        fn cuStreamSynchronize(stream: Handle) -> Status;
        fn cuStreamWaitEvent(stream: Handle, event: Handle, flags: u32) -> Status;
        fn cuStreamGetCtx(stream: Handle, context: *mut Handle) -> Status;
        fn cuStreamIsCapturing(stream: Handle, state: *mut i32) -> Status;
        fn cuThreadExchangeStreamCaptureMode(mode: *mut i32) -> Status;
        fn cuEventCreate(event: *mut Handle, flags: u32) -> Status;
        fn cuEventDestroy_v2(event: Handle) -> Status;
        fn cuEventRecord(event: Handle, stream: Handle) -> Status;
        fn cuEventQuery(event: Handle) -> Status;
        fn cuEventSynchronize(event: Handle) -> Status;
        fn cuEventElapsedTime(milliseconds: *mut f32, start: Handle, end: Handle) -> Status;
        fn cuModuleLoadDataEx(
            module: *mut Handle, image: *const c_void, count: u32, options: *mut i32,
            values: *mut usize,
        ) -> Status;
        fn cuModuleUnload(module: Handle) -> Status;
        fn cuModuleGetFunction(
            function: *mut Handle, module: Handle, name: *const c_char,
        ) -> Status;
        fn cuModuleGetGlobal_v2(
            address: *mut usize, size: *mut usize, module: Handle, name: *const c_char,
        ) -> Status;
        fn cuLinkCreate_v2(
            count: u32, options: *mut i32, values: *mut usize, link: *mut Handle,
        ) -> Status;
        fn cuLinkAddData_v2(
            link: Handle, kind: i32, data: *mut c_void, size: usize, name: *const c_char,
            count: u32, options: *mut i32, values: *mut usize,
        ) -> Status;
        fn cuLinkComplete(link: Handle, cubin: *mut *mut c_void, size: *mut usize) -> Status;
        fn cuLinkDestroy(link: Handle) -> Status;
        fn cuFuncGetAttribute(value: *mut i32, attribute: i32, function: Handle) -> Status;
        fn cuFuncSetAttribute(function: Handle, attribute: i32, value: i32) -> Status;
        fn cuFuncSetCacheConfig(function: Handle, config: i32) -> Status;
        fn cuFuncGetModule(module: *mut Handle, function: Handle) -> Status;
        fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
            count: *mut i32, function: Handle, size: i32, shared: usize,
        ) -> Status;
        fn cuLaunchKernel(
            function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, x: u32, y: u32, z: u32,
            shared: u32, stream: Handle, parameters: *mut *mut c_void, extra: *mut *mut c_void,
        ) -> Status;
        fn cuLaunchCooperativeKernel(
            function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, x: u32, y: u32, z: u32,
            shared: u32, stream: Handle, parameters: *mut *mut c_void,
        ) -> Status;
        fn cuLaunchKernelEx(
            config: *const CUlaunchConfig, function: Handle, parameters: *mut *mut c_void,
            extra: *mut *mut c_void,
        ) -> Status;
        fn cuGraphCreate(graph: *mut Handle, flags: u32) -> Status;
        fn cuGraphDestroy(graph: Handle) -> Status;
        fn cuGraphAddEmptyNode(
            node: *mut Handle, graph: Handle, after: *const Handle, count: usize,
        ) -> Status;
        fn cuGraphAddMemsetNode(
            node: *mut Handle, graph: Handle, after: *const Handle, count: usize,
            fill: *const CUDA_MEMSET_NODE_PARAMS, context: Handle,
        ) -> Status;
        fn cuGraphAddMemcpyNode(
            node: *mut Handle, graph: Handle, after: *const Handle, count: usize,
            copy: *const CUDA_MEMCPY3D, context: Handle,
        ) -> Status;
        fn cuGraphAddKernelNode_v2(
            node: *mut Handle, graph: Handle, after: *const Handle, count: usize,
            launch: *const CUDA_KERNEL_NODE_PARAMS,
        ) -> Status;
        fn cuGraphInstantiateWithFlags(
            executable: *mut Handle, graph: Handle, flags: u64,
        ) -> Status;
        fn cuGraphExecKernelNodeSetParams_v2(
            executable: Handle, node: Handle, launch: *const CUDA_KERNEL_NODE_PARAMS,
        ) -> Status;
        fn cuGraphLaunch(executable: Handle, stream: Handle) -> Status;
        fn cuGraphExecDestroy(executable: Handle) -> Status;
    }
    // From CUDA 12.3 and 12.4.
    optional {
        fn cuFuncGetName(name: *mut *const c_char, function: Handle) -> Status;
        fn cuFuncGetParamInfo(function: Handle, index: usize, offset: *mut usize, size: *mut usize) -> Status;
        fn cuModuleGetFunctionCount(count: *mut u32, module: Handle) -> Status;
        fn cuModuleEnumerateFunctions(functions: *mut Handle, count: u32, module: Handle) -> Status;
    }
}

driver_functions! {
    /// A driver that lacks any of these has no virtual memory, but is used for everything else.
    pub struct VirtualMemoryApi;
    required {
        fn cuMemGetAllocationGranularity(
            size: *mut usize, properties: *const MemoryProperties, option: i32,
        ) -> Status;
        fn cuMemAddressReserve(
            address: *mut usize, size: usize, alignment: usize, wish: usize, flags: u64,
        ) -> Status;
        fn cuMemAddressFree(address: usize, size: usize) -> Status;
        fn cuMemCreate(
            memory: *mut usize, size: usize, properties: *const MemoryProperties, flags: u64,
        ) -> Status;
        fn cuMemRelease(memory: usize) -> Status;
        fn cuMemMap(address: usize, size: usize, offset: usize, memory: usize, flags: u64) -> Status;
        fn cuMemUnmap(address: usize, size: usize) -> Status;
        fn cuMemSetAccess(
            address: usize, size: usize, rights: *const AccessRight, count: usize,
        ) -> Status;
    }
    optional {}
}

driver_functions! {
    pub struct PinningApi;
    required {
        fn cuMemHostRegister_v2(start: usize, size: usize, flags: u32) -> Status;
        fn cuMemHostUnregister(start: usize) -> Status;
        fn cuMemHostGetDevicePointer_v2(on_device: *mut usize, on_host: usize, flags: u32) -> Status;
    }
    optional {}
}

driver_functions! {
    pub struct SharingApi;
    required {
        fn cuIpcGetMemHandle(handle: *mut IpcHandle, address: usize) -> Status;
        fn cuIpcOpenMemHandle_v2(address: *mut usize, handle: IpcHandle, flags: u32) -> Status;
        fn cuIpcCloseMemHandle(address: usize) -> Status;
    }
    optional {}
}

/// A `CUlaunchAttributeValue`. Those that Urchin sets are a few 32-bit numbers.
#[repr(C, align(8))]
#[derive(Clone, Copy)]
pub struct AttributeValue(pub [u32; 16]);

driver_structs! {
    STRUCTS;

    #[derive(Default)]
    struct CUDA_MEMCPY2D {
        srcXInBytes: usize,
        srcY: usize,
        srcMemoryType: u32,
        srcHost: usize,
        srcDevice: usize,
        srcArray: Handle,
        srcPitch: usize,
        dstXInBytes: usize,
        dstY: usize,
        dstMemoryType: u32,
        dstHost: usize,
        dstDevice: usize,
        dstArray: Handle,
        dstPitch: usize,
        WidthInBytes: usize,
        Height: usize,
    }

    #[derive(Default)]
    struct CUDA_MEMCPY3D {
        srcXInBytes: usize,
        srcY: usize,
        srcZ: usize,
        srcLOD: usize,
        srcMemoryType: u32,
        srcHost: usize,
        srcDevice: usize,
        srcArray: Handle,
        reserved0: usize,
        srcPitch: usize,
        srcHeight: usize,
        dstXInBytes: usize,
        dstY: usize,
        dstZ: usize,
        dstLOD: usize,
        dstMemoryType: u32,
        dstHost: usize,
        dstDevice: usize,
        dstArray: Handle,
        reserved1: usize,
        dstPitch: usize,
        dstHeight: usize,
        WidthInBytes: usize,
        Height: usize,
        Depth: usize,
    }

    struct CUDA_MEMSET_NODE_PARAMS {
        dst: usize,
        pitch: usize,
        value: u32,
        elementSize: u32,
        width: usize,
        height: usize,
    }

    struct CUDA_KERNEL_NODE_PARAMS {
        func: Handle,
        gridDimX: u32,
        gridDimY: u32,
        gridDimZ: u32,
        blockDimX: u32,
        blockDimY: u32,
        blockDimZ: u32,
        sharedMemBytes: u32,
        kernelParams: *mut *mut c_void,
        extra: *mut *mut c_void,
        kern: Handle,
        ctx: Handle,
    }

    struct CUlaunchAttribute {
        id: i32,
        value: AttributeValue,
    }

    struct CUlaunchConfig {
        gridDimX: u32,
        gridDimY: u32,
        gridDimZ: u32,
        blockDimX: u32,
        blockDimY: u32,
        blockDimZ: u32,
        sharedMemBytes: u32,
        hStream: Handle,
        attrs: *const CUlaunchAttribute,
        numAttrs: u32,
    }
}

driver_constants! {
    CONSTANTS;

    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: i32 = 1;
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X: i32 = 2;
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: i32 = 3;
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: i32 = 4;
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: i32 = 5;
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y: i32 = 6;
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: i32 = 7;
    CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY: i32 = 9;
    CU_DEVICE_ATTRIBUTE_WARP_SIZE: i32 = 10;
    CU_DEVICE_ATTRIBUTE_MAX_PITCH: i32 = 11;
    CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK: i32 = 12;
    CU_DEVICE_ATTRIBUTE_CLOCK_RATE: i32 = 13;
    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: i32 = 16;
    CU_DEVICE_ATTRIBUTE_INTEGRATED: i32 = 18;
    CU_DEVICE_ATTRIBUTE_ECC_ENABLED: i32 = 32;
    CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE: i32 = 36;
    CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH: i32 = 37;
    CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: i32 = 38;
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: i32 = 75;
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: i32 = 76;
    CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY: i32 = 83;
    CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED: i32 = 86;
    CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS: i32 = 88;
    CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS: i32 = 89;
    CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH: i32 = 95;
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: i32 = 97;
    CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED: i32 = 102;
    CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH: i32 = 120;
    CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED: i32 = 3;

    CU_MEMHOSTREGISTER_READ_ONLY: u32 = 8;
    CU_MEMORYTYPE_HOST: u32 = 1;
    CU_MEMORYTYPE_DEVICE: u32 = 2;
    CU_MEMORYTYPE_UNIFIED: u32 = 4;
    CU_POINTER_ATTRIBUTE_MEMORY_TYPE: i32 = 2;
    CU_POINTER_ATTRIBUTE_DEVICE_POINTER: i32 = 3;
    CU_POINTER_ATTRIBUTE_IS_MANAGED: i32 = 8;
    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: i32 = 9;
    CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: i32 = 11;
    CU_POINTER_ATTRIBUTE_RANGE_SIZE: i32 = 12;


    CU_JIT_MAX_REGISTERS: i32 = 0;
    CU_JIT_INFO_LOG_BUFFER: i32 = 3;
    CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES: i32 = 4;
    CU_JIT_ERROR_LOG_BUFFER: i32 = 5;
    CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES: i32 = 6;
    CU_JIT_INPUT_CUBIN: i32 = 0;
    CU_JIT_INPUT_PTX: i32 = 1;
    CU_JIT_INPUT_FATBINARY: i32 = 2;

    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: i32 = 8;
    CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED: i32 = 14;
    CU_FUNC_CACHE_PREFER_NONE: i32 = 0;
    CU_FUNC_CACHE_PREFER_SHARED: i32 = 1;
    CU_FUNC_CACHE_PREFER_L1: i32 = 2;
    CU_LAUNCH_ATTRIBUTE_COOPERATIVE: i32 = 2;
    CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION: i32 = 4;
}
