//! The part of HIP that Urchin calls. What differs between versions of ROCm is in a module
//! named for the versions that have it.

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
        fn hipGetErrorName(status: Status) -> *const c_char;
        fn hipGetErrorString(status: Status) -> *const c_char;
        fn hipInit(flags: u32) -> Status;
        fn hipRuntimeGetVersion(version: *mut i32) -> Status;
        fn hipPeekAtLastError() -> Status;
        fn hipGetLastError() -> Status;
        fn hipGetDeviceCount(count: *mut i32) -> Status;
        fn hipDeviceGet(device: *mut i32, ordinal: i32) -> Status;
        fn hipGetDevice(device: *mut i32) -> Status;
        fn hipSetDevice(device: i32) -> Status;
        fn hipDeviceGetName(name: *mut c_char, capacity: i32, device: i32) -> Status;
        fn hipDeviceGetAttribute(value: *mut i32, attribute: i32, device: i32) -> Status;
        fn hipDeviceTotalMem(size: *mut usize, device: i32) -> Status;
        fn hipDeviceGetUuid(uuid: *mut [u8; 16], device: i32) -> Status;
        fn hipDeviceGetPCIBusId(address: *mut c_char, capacity: i32, device: i32) -> Status;
        fn hipDeviceCanAccessPeer(can: *mut i32, device: i32, peer: i32) -> Status;
        fn hipDeviceGetP2PAttribute(
            value: *mut i32, attribute: i32, device: i32, peer: i32,
        ) -> Status;
        fn hipDeviceEnablePeerAccess(peer: i32, flags: u32) -> Status;
        fn hipDeviceDisablePeerAccess(peer: i32) -> Status;
        fn hipDevicePrimaryCtxRetain(context: *mut Handle, device: i32) -> Status;
        fn hipDeviceGetStreamPriorityRange(least: *mut i32, greatest: *mut i32) -> Status;
        fn hipMemGetInfo(free: *mut usize, total: *mut usize) -> Status;
        fn hipMalloc(address: *mut usize, size: usize) -> Status;
        fn hipHostMalloc(address: *mut usize, size: usize, flags: u32) -> Status;
        fn hipMallocManaged(address: *mut usize, size: usize, flags: u32) -> Status;
        fn hipFree(address: usize) -> Status;
        fn hipHostFree(address: usize) -> Status;
        fn hipPointerGetAttributes(
            attributes: *mut hipPointerAttribute_t, address: usize,
        ) -> Status;
        fn hipMemGetAddressRange(base: *mut usize, size: *mut usize, address: usize) -> Status;
        fn hipMemsetD8Async(address: usize, value: u8, count: usize, stream: Handle) -> Status;
        fn hipMemsetD16Async(address: usize, value: u16, count: usize, stream: Handle) -> Status;
        fn hipMemsetD32Async(address: usize, value: u32, count: usize, stream: Handle) -> Status;
        fn hipMemcpyAsync(dst: usize, src: usize, size: usize, kind: i32, stream: Handle) -> Status;
        fn hipMemcpy2DAsync(
            dst: usize, dst_pitch: usize, src: usize, src_pitch: usize, width: usize, height: usize,
            kind: i32, stream: Handle,
        ) -> Status;
        fn hipMemPrefetchAsync(address: usize, size: usize, device: i32, stream: Handle) -> Status;
        fn hipMemAdvise(address: usize, size: usize, advice: i32, device: i32) -> Status;
        fn hipStreamCreateWithPriority(stream: *mut Handle, flags: u32, priority: i32) -> Status;
        fn hipStreamDestroy(stream: Handle) -> Status;
        fn hipStreamQuery(stream: Handle) -> Status;
        fn hipStreamSynchronize(stream: Handle) -> Status;
        fn hipStreamWaitEvent(stream: Handle, event: Handle, flags: u32) -> Status;
        fn hipStreamGetDevice(stream: Handle, device: *mut i32) -> Status;
        fn hipStreamIsCapturing(stream: Handle, state: *mut i32) -> Status;
        fn hipThreadExchangeStreamCaptureMode(mode: *mut i32) -> Status;
        fn hipEventCreateWithFlags(event: *mut Handle, flags: u32) -> Status;
        fn hipEventDestroy(event: Handle) -> Status;
        fn hipEventRecord(event: Handle, stream: Handle) -> Status;
        fn hipEventQuery(event: Handle) -> Status;
        fn hipEventElapsedTime(milliseconds: *mut f32, start: Handle, end: Handle) -> Status;
        fn hipModuleLoadData(module: *mut Handle, image: *const c_void) -> Status;
        fn hipModuleUnload(module: Handle) -> Status;
        fn hipModuleGetFunction(
            function: *mut Handle, module: Handle, name: *const c_char,
        ) -> Status;
        fn hipModuleGetGlobal(
            address: *mut usize, size: *mut usize, module: Handle, name: *const c_char,
        ) -> Status;
        fn hipFuncGetAttribute(value: *mut i32, attribute: i32, function: Handle) -> Status;
        fn hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
            count: *mut i32, function: Handle, size: i32, shared: usize,
        ) -> Status;
        fn hipModuleLaunchKernel(
            function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, x: u32, y: u32, z: u32,
            shared: u32, stream: Handle, parameters: *mut *mut c_void, extra: *mut *mut c_void,
        ) -> Status;
        fn hipModuleLaunchCooperativeKernel(
            function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, x: u32, y: u32, z: u32,
            shared: u32, stream: Handle, parameters: *mut *mut c_void,
        ) -> Status;
        fn hipGraphCreate(graph: *mut Handle, flags: u32) -> Status;
        fn hipGraphDestroy(graph: Handle) -> Status;
        fn hipGraphAddEmptyNode(
            node: *mut Handle, graph: Handle, after: *const Handle, count: usize,
        ) -> Status;
        fn hipGraphAddMemsetNode(
            node: *mut Handle, graph: Handle, after: *const Handle, count: usize,
            fill: *const hipMemsetParams,
        ) -> Status;
        fn hipGraphAddMemcpyNode1D(
            node: *mut Handle, graph: Handle, after: *const Handle, count: usize, dst: usize,
            src: usize, size: usize, kind: i32,
        ) -> Status;
        fn hipGraphAddMemcpyNode(
            node: *mut Handle, graph: Handle, after: *const Handle, count: usize,
            copy: *const hipMemcpy3DParms,
        ) -> Status;
        fn hipGraphAddKernelNode(
            node: *mut Handle, graph: Handle, after: *const Handle, count: usize,
            launch: *const hipKernelNodeParams,
        ) -> Status;
        fn hipGraphInstantiateWithFlags(
            executable: *mut Handle, graph: Handle, flags: u64,
        ) -> Status;
        fn hipGraphExecKernelNodeSetParams(
            executable: Handle, node: Handle, launch: *const hipKernelNodeParams,
        ) -> Status;
        fn hipGraphLaunch(executable: Handle, stream: Handle) -> Status;
        fn hipGraphExecDestroy(executable: Handle) -> Status;
    }
    optional {
        // ROCm 5 fills its struct with the first function, and ROCm 6 and later with the second.
        fn hipGetDeviceProperties(properties: *mut c_void, device: i32) -> Status;
        fn hipGetDevicePropertiesR0600(properties: *mut c_void, device: i32) -> Status;
        fn hipKernelNameRef(function: Handle) -> *const c_char;
    }
}

driver_functions! {
    pub struct CompilerApi;
    required {
        fn hiprtcGetErrorString(status: Status) -> *const c_char;
        fn hiprtcCreateProgram(
            program: *mut Handle, source: *const c_char, name: *const c_char, count: i32,
            headers: *const *const c_char, header_names: *const *const c_char,
        ) -> Status;
        fn hiprtcCompileProgram(
            program: Handle, count: i32, options: *const *const c_char,
        ) -> Status;
        fn hiprtcGetProgramLogSize(program: Handle, size: *mut usize) -> Status;
        fn hiprtcGetProgramLog(program: Handle, log: *mut c_char) -> Status;
        fn hiprtcGetCodeSize(program: Handle, size: *mut usize) -> Status;
        fn hiprtcGetCode(program: Handle, code: *mut c_char) -> Status;
        fn hiprtcDestroyProgram(program: *mut Handle) -> Status;
    }
    optional {}
}

driver_functions! {
    pub struct PinningApi;
    required {
        fn hipHostRegister(hostPtr: usize, sizeBytes: usize, flags: u32) -> Status;
        fn hipHostUnregister(hostPtr: usize) -> Status;
        fn hipHostGetDevicePointer(devPtr: *mut usize, hstPtr: usize, flags: u32) -> Status;
    }
    optional {}
}

driver_functions! {
    pub struct SharingApi;
    required {
        fn hipIpcGetMemHandle(handle: *mut IpcHandle, devPtr: usize) -> Status;
        fn hipIpcOpenMemHandle(devPtr: *mut usize, handle: IpcHandle, flags: u32) -> Status;
        fn hipIpcCloseMemHandle(devPtr: usize) -> Status;
    }
    optional {}
}

driver_functions! {
    /// Used from ROCm 6.2.
    pub struct VirtualMemoryApi;
    required {
        fn hipMemGetAllocationGranularity(
            granularity: *mut usize, prop: *const MemoryProperties, option: i32,
        ) -> Status;
        fn hipMemAddressReserve(
            ptr: *mut usize, size: usize, alignment: usize, addr: usize, flags: u64,
        ) -> Status;
        fn hipMemAddressFree(ptr: usize, size: usize) -> Status;
        fn hipMemCreate(
            handle: *mut usize, size: usize, prop: *const MemoryProperties, flags: u64,
        ) -> Status;
        fn hipMemRelease(handle: usize) -> Status;
        fn hipMemMap(ptr: usize, size: usize, offset: usize, handle: usize, flags: u64) -> Status;
        fn hipMemUnmap(ptr: usize, size: usize) -> Status;
        fn hipMemSetAccess(ptr: usize, size: usize, desc: *const AccessRight, count: usize) -> Status;
    }
    optional {}
}

driver_constants! {
    VIRTUAL_MEMORY_CONSTANTS;
    hipDeviceAttributeVirtualMemoryManagementSupported: i32 = 89;
}

driver_structs! {
    STRUCTS;

    #[derive(Default)]
    struct hipPointerAttribute_t {
        r#type: i32,
        device: i32,
        devicePointer: usize,
        hostPointer: usize,
        isManaged: i32,
        allocationFlags: u32,
    }

    struct hipPitchedPtr {
        ptr: usize,
        pitch: usize,
        xsize: usize,
        ysize: usize,
    }

    struct hipMemcpy3DParms {
        srcArray: Handle,
        srcPos: [usize; 3],
        srcPtr: hipPitchedPtr,
        dstArray: Handle,
        dstPos: [usize; 3],
        dstPtr: hipPitchedPtr,
        extent: [usize; 3],
        kind: i32,
    }

    /// The notes on moving to ROCm 7 give another order, but its header keeps this one.
    struct hipMemsetParams {
        dst: usize,
        elementSize: u32,
        height: usize,
        pitch: usize,
        value: u32,
        width: usize,
    }

    struct hipKernelNodeParams {
        blockDim: [u32; 3],
        extra: *mut *mut c_void,
        func: Handle,
        gridDim: [u32; 3],
        kernelParams: *mut *mut c_void,
        sharedMemBytes: u32,
    }
}

driver_constants! {
    CONSTANTS;

    hipDeviceAttributeEccEnabled: i32 = 0;
    hipDeviceAttributeClockRate: i32 = 5;
    hipDeviceAttributeConcurrentManagedAccess: i32 = 9;
    hipDeviceAttributeCooperativeLaunch: i32 = 10;
    hipDeviceAttributeHostNativeAtomicSupported: i32 = 15;
    hipDeviceAttributeIntegrated: i32 = 16;
    hipDeviceAttributeL2CacheSize: i32 = 19;
    hipDeviceAttributeComputeCapabilityMajor: i32 = 23;
    hipDeviceAttributeManagedMemory: i32 = 24;
    hipDeviceAttributeMaxBlockDimX: i32 = 26;
    hipDeviceAttributeMaxBlockDimY: i32 = 27;
    hipDeviceAttributeMaxBlockDimZ: i32 = 28;
    hipDeviceAttributeMaxGridDimX: i32 = 29;
    hipDeviceAttributeMaxGridDimY: i32 = 30;
    hipDeviceAttributeMaxGridDimZ: i32 = 31;
    hipDeviceAttributeMaxThreadsPerBlock: i32 = 56;
    hipDeviceAttributeMaxPitch: i32 = 58;
    hipDeviceAttributeMemoryBusWidth: i32 = 59;
    hipDeviceAttributeMemoryClockRate: i32 = 60;
    hipDeviceAttributeComputeCapabilityMinor: i32 = 61;
    hipDeviceAttributeMultiprocessorCount: i32 = 63;
    hipDeviceAttributePageableMemoryAccess: i32 = 65;
    hipDeviceAttributeMaxRegistersPerBlock: i32 = 71;
    hipDeviceAttributeMaxSharedMemoryPerBlock: i32 = 74;
    hipDeviceAttributeTotalConstantMemory: i32 = 83;
    hipDeviceAttributeWarpSize: i32 = 87;
    hipDevP2PAttrNativeAtomicSupported: i32 = 2;

    hipMemcpyHostToHost: i32 = 0;
    hipMemcpyHostToDevice: i32 = 1;
    hipMemcpyDeviceToHost: i32 = 2;
    hipMemcpyDeviceToDevice: i32 = 3;
}

/// ROCm 5.
pub mod before_6 {
    use super::*;

    driver_constants! {
        CONSTANTS;
        hipMemoryTypeHost: i32 = 0;
        hipMemoryTypeDevice: i32 = 1;
        /// The offset of `gcnArchName` in `hipDeviceProp_t`.
        ARCHITECTURE_OFFSET: usize = 396;
        PROPERTIES_SIZE: usize = 792;
    }
}

/// ROCm 6 and later.
pub mod from_6 {
    use super::*;

    driver_constants! {
        CONSTANTS;
        hipMemoryTypeHost: i32 = 1;
        hipMemoryTypeDevice: i32 = 2;
        ARCHITECTURE_OFFSET: usize = 1160;
        PROPERTIES_SIZE: usize = 1472;
    }
}
