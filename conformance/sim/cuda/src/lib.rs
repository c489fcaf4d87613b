//! A simulated CUDA driver: a card like the H100, as `cuda.h` 12.8 describes its interface.
//!
//! `URCHIN_SIM_CUDA` gives an older driver's version, such as 11080, which lacks the later symbols.

mod array;
mod context;
mod copy;
mod device;
mod image;
mod jit;
mod kernel;
mod pointer;
mod ptx;

use std::ffi::c_char;

use device::since;
use urchin_sim_engine::{Error, Result, violation};
use urchin_sim_gpu::graph::NewNode;
use urchin_sim_gpu::{self as gpu, Out, Vendor, entry_points, status};
use urchin_sim_gpu::{capture, event, external, graph, launch, memory, module, stream};

/// That of virtual memory.
const GRANULE: usize = 2 << 20;

const CUDA: Vendor = Vendor {
    state: device::state,
    current_context: context::current,
    report: status::number,
    compute_units: 132,
    default_local_memory: 48 << 10,
    max_local_memory: 227 << 10,
    max_global_size: u64::MAX,
};

fn error_name(number: i32, name: Out<*const c_char>) -> Result {
    let known = status::NAMES.iter().find(|(known, ..)| *known == number);
    name.set(known.map_or(c"CUDA_ERROR", |(_, name, _)| name).as_ptr())
}

entry_points! {
    CUDA;
    Always cuDriverGetVersion = |version: Out<i32>| version.set(device::version());
    Always cuGetErrorName = error_name;
    Always cuGetErrorString = |_: i32, text: Out<_>| text.set(status::TEXT.as_ptr());
    Always cuInit = device::initialize;

    Call cuDeviceGetCount = gpu::device::count;
    Call cuDeviceGet = gpu::device::get;
    Call cuDeviceGetName = device::name;
    Call cuDeviceGetAttribute = device::attribute;
    Call cuDeviceTotalMem_v2 = gpu::device::total_memory;
    Call cuDeviceGetUuid_v2 = gpu::device::uuid, if since(11040);
    Call cuDeviceGetPCIBusId = gpu::device::pci_address;
    Call cuDeviceCanAccessPeer = gpu::device::can_access_peer;
    Call cuDeviceGetP2PAttribute = gpu::device::peer_attribute::<1>;

    Call cuDevicePrimaryCtxRetain = gpu::context::retain_primary;
    Release cuDevicePrimaryCtxRelease_v2 = gpu::context::release_primary;
    Call cuDevicePrimaryCtxGetState = gpu::context::primary_state;
    Call cuCtxCreate_v2 = context::create;
    Release cuCtxDestroy_v2 = context::destroy;
    Infallible cuCtxGetCurrent = context::get_current;
    Infallible cuCtxSetCurrent = context::set_current;
    Infallible cuCtxPushCurrent_v2 = context::push;
    Infallible cuCtxPopCurrent_v2 = context::pop;
    Infallible cuCtxGetDevice = gpu::context::current_device;
    Call cuCtxSynchronize = gpu::context::synchronize;
    Call cuCtxEnablePeerAccess = context::enable_peer;
    Call cuCtxDisablePeerAccess = context::disable_peer;
    Call cuCtxGetStreamPriorityRange = stream::priority_range;

    Call cuMemGetInfo_v2 = gpu::device::memory_info;
    Call cuMemAlloc_v2 = memory::allocate_device;
    Call cuMemAllocHost_v2 = |address, size| memory::allocate_host(address, size, 0);
    Call cuMemHostAlloc = memory::allocate_host;
    Call cuMemAllocManaged = memory::allocate_managed;
    Call cuMemHostRegister_v2 = memory::register;
    Release cuMemHostUnregister = memory::unregister;
    Call cuMemHostGetDevicePointer_v2 = memory::device_address;
    Call cuIpcGetMemHandle = gpu::sharing::export;
    Call cuIpcOpenMemHandle_v2 = gpu::sharing::open;
    Release cuIpcCloseMemHandle = gpu::sharing::close;
    Release cuMemFree_v2 = memory::free;
    Call cuMemAllocAsync = memory::allocate_on_stream;
    Release cuMemFreeAsync = memory::free_on_stream;
    Release cuMemFreeHost = memory::free_host;
    Call cuMemPrefetchAsync = memory::prefetch;
    Call cuMemAdvise = memory::advise;
    Call cuPointerGetAttributes = pointer::attributes;

    Call cuMemGetAllocationGranularity = gpu::virtual_memory::granularity::<GRANULE>;
    Call cuMemAddressReserve = gpu::virtual_memory::reserve::<GRANULE>;
    Release cuMemAddressFree = urchin_sim_engine::pages::free;
    Call cuMemCreate = gpu::virtual_memory::create::<GRANULE>;
    Release cuMemRelease = gpu::virtual_memory::release;
    Call cuMemMap = gpu::virtual_memory::map::<GRANULE>;
    Release cuMemUnmap = urchin_sim_engine::pages::unmap;
    Call cuMemSetAccess = gpu::virtual_memory::set_access;

    Call cuMemsetD8Async = copy::memset::<u8>;
    Call cuMemsetD16Async = copy::memset::<u16>;
    Call cuMemsetD32Async = copy::memset::<u32>;
    Call cuMemsetD2D8Async = copy::memset_2d::<u8>;
    Call cuMemsetD2D16Async = copy::memset_2d::<u16>;
    Call cuMemsetD2D32Async = copy::memset_2d::<u32>;
    Call cuMemcpyAsync = copy::linear::<{ copy::UNIFIED }, { copy::UNIFIED }>;
    Call cuMemcpyHtoDAsync_v2 = copy::linear::<{ copy::DEVICE }, { copy::HOST }>;
    Call cuMemcpyDtoHAsync_v2 = copy::linear::<{ copy::HOST }, { copy::DEVICE }>;
    Call cuMemcpyDtoH_v2 = copy::blocking::<{ copy::HOST }, { copy::DEVICE }>;
    Call cuMemcpy2DAsync_v2 = copy::rectangle;

    Call cuArray3DCreate_v2 = array::create;
    Release cuArrayDestroy = gpu::array::destroy;
    Call cuMipmappedArrayCreate = array::create_mipmap;
    Call cuMipmappedArrayGetLevel = gpu::array::level;
    Release cuMipmappedArrayDestroy = gpu::array::destroy_mipmap;
    Call cuMemcpy3DAsync_v2 = copy::of_array;
    Call cuTexObjectCreate = array::create_texture;
    Release cuTexObjectDestroy = gpu::texture::destroy;
    Call cuSurfObjectCreate = array::create_surface;
    Release cuSurfObjectDestroy = gpu::texture::destroy_surface;

    Call cuImportExternalMemory = external::import_memory::<true>;
    Release cuDestroyExternalMemory = external::destroy_memory;
    Call cuExternalMemoryGetMappedBuffer = external::map_buffer;
    Call cuExternalMemoryGetMappedMipmappedArray = array::map_mipmap;
    Call cuImportExternalSemaphore = external::import_semaphore;
    Release cuDestroyExternalSemaphore = external::destroy_semaphore;
    Call cuWaitExternalSemaphoresAsync = external::use_semaphores::<false>;
    Call cuSignalExternalSemaphoresAsync = external::use_semaphores::<true>;

    Call cuStreamCreate = stream::create;
    Call cuStreamCreateWithPriority = stream::create_with_priority;
    Release cuStreamDestroy_v2 = stream::destroy;
    Call cuStreamQuery = stream::query;
    Call cuStreamSynchronize = stream::synchronize;
    Call cuStreamWaitEvent = event::hold_up;
    Call cuStreamGetCtx = |handle, context: Out<usize>| context.set(stream::get(handle)?.context);
    Call cuLaunchHostFunc = stream::call_on_host;
    Call cuStreamBeginCapture_v2 = capture::begin;
    Call cuStreamEndCapture = capture::end;
    Infallible cuStreamIsCapturing = capture::state;
    Always cuThreadExchangeStreamCaptureMode = capture::exchange_mode;

    Call cuEventCreate = event::create;
    Release cuEventDestroy_v2 = event::destroy;
    Call cuEventRecord = event::record;
    Call cuEventQuery = event::query;
    Call cuEventSynchronize = event::synchronize;
    Call cuEventElapsedTime = event::elapsed_time;

    Call cuModuleLoadData = jit::load;
    Call cuModuleLoadDataEx = jit::load_with_options;
    Release cuModuleUnload = module::unload;
    Call cuModuleGetFunction = module::find_function;
    Call cuModuleGetGlobal_v2 = module::find_global;
    Call cuModuleGetFunctionCount = kernel::count, if since(12040);
    Call cuModuleEnumerateFunctions = kernel::enumerate, if since(12040);
    Call cuLinkCreate_v2 = jit::create_link;
    Call cuLinkAddData_v2 = jit::add_to_link;
    Call cuLinkComplete = jit::complete_link;
    Release cuLinkDestroy = jit::destroy_link;

    Call cuFuncGetAttribute = module::function_attribute;
    Call cuFuncSetAttribute = kernel::set_attribute;
    Call cuFuncSetCacheConfig = kernel::set_cache_config;
    Call cuFuncGetModule = kernel::module;
    Call cuFuncGetName = kernel::name, if since(12030);
    Call cuFuncGetParamInfo = kernel::parameter, if since(12040);
    Call cuOccupancyMaxActiveBlocksPerMultiprocessor = module::occupancy;
    Call cuLaunchKernel = launch::launch;
    Call cuLaunchCooperativeKernel = launch::launch_cooperative;
    Call cuLaunchKernelEx = kernel::launch, if since(11080);

    Call cuGraphCreate = graph::create;
    Release cuGraphDestroy = graph::destroy;
    Call cuGraphAddEmptyNode = graph::add_empty_node;
    Call cuGraphAddMemsetNode = |node, graph, after, count, memset, context| {
        NewNode(node, graph, after, count).add_op(copy::memset_node(memset, context)?)
    };
    Call cuGraphAddMemcpyNode = |node, graph, after, count, copy, context| {
        NewNode(node, graph, after, count).add_op(copy::node(copy, context)?)
    };
    Call cuGraphAddKernelNode = kernel::add_node;
    Call cuGraphAddKernelNode_v2 = kernel::add_node, if since(12000);
    Call cuGraphInstantiateWithFlags = graph::instantiate, if since(11040);
    Call cuGraphExecKernelNodeSetParams_v2 = kernel::update_node, if since(12000);
    Call cuGraphLaunch = graph::launch;
    Release cuGraphExecDestroy = graph::destroy_executable;
}

/// The real driver still exports these names, with the interfaces of CUDA 3 and 10.
macro_rules! superseded {
    ($($name:ident)*) => {
        entry_points! {
            CUDA;
            $(Always $name = || Err(violation!(Error::InvalidValue, "the name is superseded"));)*
        }
    };
}

superseded! {
    cuMemAlloc cuMemAllocHost cuMemFree cuMemGetInfo cuMemGetAddressRange cuMemHostRegister
    cuMemcpy2DAsync cuMemcpy3DAsync cuMemcpyHtoD cuMemcpyDtoH cuMemcpyHtoDAsync cuMemcpyDtoHAsync
    cuMemcpyDtoDAsync cuDeviceTotalMem cuCtxCreate cuCtxDestroy cuCtxPushCurrent cuCtxPopCurrent
    cuDevicePrimaryCtxRelease cuStreamDestroy cuEventDestroy cuModuleGetGlobal cuLinkCreate
    cuLinkAddData cuGraphInstantiate cuStreamBeginCapture cuArray3DCreate
}
