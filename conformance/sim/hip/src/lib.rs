//! A simulated HIP runtime and hiprtc: a card like the MI210, under the version of ROCm that
//! `URCHIN_SIM_ROCM` names, with that version's enums, layouts and bugs.

mod array;
mod code_object;
mod copy;
mod device;
mod errors;
mod fill;
mod hiprtc;
mod kernel;
mod memory;
mod order;
mod version;
mod virtual_memory;

use urchin_sim_gpu::graph::NewNode;
use urchin_sim_gpu::{self as gpu, Out, Vendor, context, entry_points};
use urchin_sim_gpu::{event, external, graph, launch, module, stream};
use version::since;
use virtual_memory::GRANULE;

const HIP: Vendor = Vendor {
    state: device::state,
    current_context: device::current_context,
    report: errors::report,
    compute_units: 104,
    default_local_memory: 64 << 10,
    max_local_memory: 64 << 10,
    max_global_size: u32::MAX as u64,
};

entry_points! {
    HIP;
    Always hipRuntimeGetVersion = |number: Out<i32>| number.set(version::number());
    Call hipInit = gpu::startup::initialize;

    Call hipGetDeviceCount = gpu::device::count;
    Call hipDeviceGet = gpu::device::get;
    Call hipDeviceGetName = device::name;
    Call hipDeviceGetAttribute = device::attribute;
    Call hipGetDeviceProperties = device::properties::<792, 396>;
    Call hipGetDevicePropertiesR0600 = device::properties::<1472, 1160>, if since(6, 0);
    Call hipDeviceTotalMem = gpu::device::total_memory;
    Call hipDeviceGetUuid = gpu::device::uuid;
    Call hipDeviceGetPCIBusId = gpu::device::pci_address;
    Call hipDeviceCanAccessPeer = device::can_access_peer;
    Call hipDeviceGetP2PAttribute = gpu::device::peer_attribute::<0>;
    Call hipDeviceEnablePeerAccess = |peer, flags| {
        context::enable_peer(gpu::device::index(peer)?, flags)
    };
    Call hipDeviceDisablePeerAccess = |peer| context::disable_peer(gpu::device::index(peer)?);
    Call hipDeviceGetStreamPriorityRange = stream::priority_range;
    Infallible hipGetDevice = device::get_current;
    Infallible hipSetDevice = device::set_current;
    Call hipDevicePrimaryCtxRetain = context::retain_primary;
    // The runtime keeps its one context whatever the count.

    Call hipMemGetInfo = gpu::device::memory_info;
    Call hipMalloc = memory::allocate_device;
    Call hipHostMalloc = gpu::memory::allocate_host;
    Call hipMallocManaged = gpu::memory::allocate_managed;
    Release hipFree = |address| memory::after_work(address, gpu::memory::free);
    Release hipHostFree = |address| memory::after_work(address, gpu::memory::free_host);
    Call hipHostRegister = memory::register;
    Release hipHostUnregister = |address| memory::after_work(address, gpu::memory::unregister);
    Call hipHostGetDevicePointer = memory::device_address;
    Call hipIpcGetMemHandle = gpu::sharing::export;
    Call hipIpcOpenMemHandle = gpu::sharing::open;
    Release hipIpcCloseMemHandle = |address| memory::after_work(address, gpu::sharing::close);
    Call hipMemGetAddressRange = memory::address_range;
    Call hipMemPrefetchAsync = order::prefetch;
    Call hipMemAdvise = gpu::memory::advise;
    Call hipPointerGetAttribute = memory::attribute;
    Call hipPointerGetAttributes = memory::attributes;

    Call hipMemGetAllocationGranularity = gpu::virtual_memory::granularity::<GRANULE>, if since(6, 2);
    Call hipMemAddressReserve = gpu::virtual_memory::reserve::<GRANULE>, if since(6, 2);
    Release hipMemAddressFree = urchin_sim_engine::pages::free, if since(6, 2);
    Call hipMemCreate = virtual_memory::create, if since(6, 2);
    Release hipMemRelease = gpu::virtual_memory::release, if since(6, 2);
    Call hipMemMap = gpu::virtual_memory::map::<GRANULE>, if since(6, 2);
    Release hipMemUnmap = urchin_sim_engine::pages::unmap, if since(6, 2);
    Call hipMemSetAccess = virtual_memory::set_access, if since(6, 2);

    Call hipMemsetD8Async = fill::linear::<u8>;
    Call hipMemsetD16Async = fill::linear::<u16>;
    Call hipMemsetD32Async = fill::linear::<u32>;
    Call hipMemset2DAsync = |address, pitch, byte: i32, width, height, stream| {
        fill::rows(address, pitch, byte as u8, width, height, stream)
    };
    Call hipMemsetD2D8Async = fill::rows::<u8>, if since(7, 1);
    Call hipMemcpy = |dst, src, size, kind| {
        copy::linear(dst, src, size, kind, 0).and(stream::synchronize(0))
    };
    Call hipMemcpyAsync = copy::linear;
    Call hipMemcpy2DAsync = copy::rectangle;

    Call hipArray3DCreate = array::create;
    Release hipArrayDestroy = |handle| array::after_work(handle, gpu::array::destroy);
    Call hipDrvMemcpy3DAsync = array::copy;
    Call hipTexObjectCreate = array::create_texture;
    Release hipTexObjectDestroy = |handle| array::after_work(handle, gpu::texture::destroy);
    Call hipCreateSurfaceObject = array::create_surface;
    Release hipDestroySurfaceObject = |handle| array::after_work(handle, gpu::texture::destroy_surface);

    Call hipImportExternalMemory = external::import_memory::<false>;
    Release hipDestroyExternalMemory = external::destroy_memory;
    Call hipExternalMemoryGetMappedBuffer = external::map_buffer;

    Call hipStreamCreateWithFlags = stream::create;
    Call hipStreamCreateWithPriority = stream::create_with_priority;
    Release hipStreamDestroy = order::destroy;
    Call hipStreamQuery = |handle| stream::query(order::beside_captures(order::by_address(handle)?)?);
    Call hipStreamSynchronize = |handle| stream::synchronize(order::beside_captures(handle)?);
    Call hipStreamWaitEvent = |stream, event, flags| event::hold_up(stream, order::unlocked(event)?, flags);
    Call hipStreamGetDevice = |handle, device: Out<i32>| {
        device.set(stream::get(order::by_address(handle)?)?.device as i32)
    };
    Call hipLaunchHostFunc = stream::call_on_host;
    Call hipStreamBeginCapture = gpu::capture::begin;
    Call hipStreamEndCapture = gpu::capture::end;
    Infallible hipStreamIsCapturing = gpu::capture::state;
    Infallible hipThreadExchangeStreamCaptureMode = gpu::capture::exchange_mode;

    Call hipEventCreateWithFlags = event::create;
    Release hipEventDestroy = event::destroy;
    Call hipEventRecord = event::record;
    Call hipEventQuery = |event| event::query(order::askable(order::unlocked(event)?)?);
    Call hipEventSynchronize = |event| order::synchronize_event(order::askable(event)?);
    Call hipEventElapsedTime = event::elapsed_time;

    Call hipModuleLoadData = |loaded: Out<usize>, image| {
        loaded.set_with(|| module::load(code_object::read(image)?))
    };
    Release hipModuleUnload = module::unload;
    Call hipModuleGetFunction = module::find_function;
    Call hipModuleGetGlobal = module::find_global;
    Call hipFuncGetAttribute = module::function_attribute;
    Call hipModuleOccupancyMaxActiveBlocksPerMultiprocessor = module::occupancy;
    Call hipModuleLaunchKernel = launch::launch;
    Call hipModuleLaunchCooperativeKernel = launch::launch_cooperative;

    Call hipGraphCreate = graph::create;
    Release hipGraphDestroy = graph::destroy;
    Call hipGraphAddEmptyNode = graph::add_empty_node;
    Call hipGraphAddMemsetNode = |node, graph, after, count, memset| {
        NewNode(node, graph, after, count).add_op(fill::node(memset)?)
    };
    Call hipGraphAddMemcpyNode1D = |node, graph, after, count, dst, src, size, kind| {
        NewNode(node, graph, after, count).add_op(copy::linear_node(dst, src, size, kind)?)
    };
    Call hipGraphAddMemcpyNode = |node, graph, after, count, copy| {
        NewNode(node, graph, after, count).add_op(copy::node(copy)?)
    };
    Call hipGraphAddKernelNode = |node, graph, after, count, launch| {
        NewNode(node, graph, after, count).add_launch(kernel::request(launch)?)
    };
    Call hipGraphInstantiateWithFlags = order::instantiate;
    Call hipGraphExecKernelNodeSetParams = |executable, node, launch| {
        graph::update_launch(executable, node, kernel::request(launch)?)
    };
    Call hipGraphLaunch = graph::launch;
    Release hipGraphExecDestroy = graph::destroy_executable;
}
