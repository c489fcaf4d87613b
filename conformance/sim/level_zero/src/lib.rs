//! A simulated Level Zero driver, which the real loader takes from `ZE_ENABLE_ALT_DRIVERS`. It
//! demands what version 1.17 of the spec demands, and behaves as a release of Intel's driver does.
//!
//! [`model`] has the variables that choose the release and the card.

mod abi;
mod command;
mod context;
mod device;
mod driver;
mod engine;
mod event;
mod kernel;
mod list;
mod model;
mod module;
mod pinning;
mod queue;
mod sharing;
mod spirv;
mod sysman;
mod tables;
mod virtual_memory;

use urchin_sim_engine::Out;

// Each number is a function's place in its table in `ze_ddi.h` or `zes_ddi.h`.
tables::tables! {
    zeGetGlobalProcAddrTable {
        0 call zeInit = driver::initialize;
        1 call zeInitDrivers = driver::initialize_drivers, since INIT_DRIVERS;
    }
    zeGetDriverProcAddrTable {
        0 call zeDriverGet = driver::get;
        1 call zeDriverGetApiVersion = driver::api_version;
        2 call zeDriverGetProperties = driver::properties;
        4 call zeDriverGetExtensionProperties = driver::extensions;
        5 call zeDriverGetExtensionFunctionAddress = driver::function;
    }
    zeGetDeviceProcAddrTable {
        0 call zeDeviceGet = device::get;
        1 call zeDeviceGetSubDevices = device::sub_devices;
        2 call zeDeviceGetProperties = device::properties;
        3 call zeDeviceGetComputeProperties = device::compute;
        4 call zeDeviceGetModuleProperties = device::modules;
        5 call zeDeviceGetCommandQueueGroupProperties = device::queue_groups;
        6 call zeDeviceGetMemoryProperties = device::memories;
        7 call zeDeviceGetMemoryAccessProperties = device::access;
        8 call zeDeviceGetCacheProperties = device::caches;
        11 call zeDeviceGetP2PProperties = device::peer;
        12 call zeDeviceCanAccessPeer = device::can_access_peer;
        13 infallible zeDeviceGetStatus = device::status;
        14 call zeDeviceGetGlobalTimestamps = device::timestamps;
        17 call zeDevicePciGetPropertiesExt = device::pci, since PCI_PROPERTIES;
    }
    zeGetContextProcAddrTable {
        0 call zeContextCreate = context::create;
        1 release zeContextDestroy = context::destroy;
        4 call zeContextMakeMemoryResident = context::make_resident;
    }
    zeGetMemProcAddrTable {
        0 call zeMemAllocShared = context::allocate_shared;
        1 call zeMemAllocDevice = context::allocate_device;
        2 call zeMemAllocHost = context::allocate_host;
        3 release zeMemFree = context::free;
        4 call zeMemGetAllocProperties = context::allocation_properties;
        5 call zeMemGetAddressRange = context::address_range;
        6 call zeMemGetIpcHandle = sharing::export;
        7 call zeMemOpenIpcHandle = sharing::open;
        8 release zeMemCloseIpcHandle = sharing::close;
    }
    zeGetVirtualMemProcAddrTable {
        0 call zeVirtualMemReserve = virtual_memory::reserve, since VIRTUAL_MEMORY;
        1 release zeVirtualMemFree = virtual_memory::free, since VIRTUAL_MEMORY;
        2 call zeVirtualMemQueryPageSize = virtual_memory::page_size, since VIRTUAL_MEMORY;
        3 call zeVirtualMemMap = virtual_memory::map, since VIRTUAL_MEMORY;
        4 release zeVirtualMemUnmap = virtual_memory::unmap, since VIRTUAL_MEMORY;
    }
    zeGetPhysicalMemProcAddrTable {
        0 call zePhysicalMemCreate = virtual_memory::create, since VIRTUAL_MEMORY;
        1 release zePhysicalMemDestroy = virtual_memory::destroy, since VIRTUAL_MEMORY;
    }
    zeGetCommandListProcAddrTable {
        0 call zeCommandListCreate = list::create;
        1 call zeCommandListCreateImmediate = list::create_immediate;
        2 release zeCommandListDestroy = list::destroy;
        3 call zeCommandListClose = list::close;
        4 call zeCommandListReset = list::reset;
        5 call zeCommandListAppendWriteGlobalTimestamp = command::write_timestamp;
        6 call zeCommandListAppendBarrier = command::barrier;
        8 call zeCommandListAppendMemoryCopy = command::copy;
        9 call zeCommandListAppendMemoryFill = command::fill;
        10 call zeCommandListAppendMemoryCopyRegion = command::copy_region;
        16 call zeCommandListAppendMemoryPrefetch = command::prefetch;
        17 call zeCommandListAppendMemAdvise = command::advise;
        19 call zeCommandListAppendWaitOnEvents = command::wait;
        22 call zeCommandListAppendLaunchKernel = command::launch::<false>;
        23 call zeCommandListAppendLaunchCooperativeKernel = command::launch::<true>;
        28 call zeCommandListHostSynchronize = list::synchronize, since LIST_SYNCHRONIZE;
        29 call zeCommandListGetDeviceHandle =
            |list, device: Out<usize>| device.set(list::get(list)?.place.device), since INTROSPECTION;
        31 call zeCommandListGetOrdinal =
            |list, ordinal: Out<u32>| ordinal.set(list::get(list)?.place.ordinal), since INTROSPECTION;
    }
    zeGetCommandListExpProcAddrTable {
        1 call zeCommandListImmediateAppendCommandListsExp = list::run_lists, since RUNS_LISTS;
    }
    zeGetCommandQueueProcAddrTable {
        0 call zeCommandQueueCreate = queue::create;
        1 release zeCommandQueueDestroy = queue::destroy;
        2 call zeCommandQueueExecuteCommandLists = queue::execute;
        3 call zeCommandQueueSynchronize = queue::synchronize;
        4 call zeCommandQueueGetOrdinal = |queue, ordinal: Out<u32>| {
            ordinal.set(queue::QUEUES.get(queue)?.place.ordinal)
        }, since INTROSPECTION;
    }
    zeGetFenceProcAddrTable {
        0 call zeFenceCreate = queue::create_fence;
        1 release zeFenceDestroy = queue::destroy_fence;
        2 call zeFenceHostSynchronize = queue::synchronize_fence;
        4 call zeFenceReset = queue::reset_fence;
    }
    zeGetEventPoolProcAddrTable {
        0 call zeEventPoolCreate = event::create_pool;
        1 release zeEventPoolDestroy = event::destroy_pool;
    }
    zeGetEventProcAddrTable {
        0 call zeEventCreate = event::create;
        1 release zeEventDestroy = event::destroy;
        2 call zeEventHostSignal = event::signal;
        3 infallible zeEventHostSynchronize = event::synchronize;
        4 infallible zeEventQueryStatus = |event| event::synchronize(event, 0);
        5 call zeEventHostReset = event::reset;
    }
    zeGetModuleProcAddrTable {
        0 call zeModuleCreate = module::create;
        1 release zeModuleDestroy = module::destroy;
        3 call zeModuleGetNativeBinary = module::native_binary;
        4 call zeModuleGetGlobalPointer = module::global;
        5 call zeModuleGetKernelNames = module::kernel_names;
        6 call zeModuleGetProperties = module::properties;
        7 call zeModuleGetFunctionPointer = module::function_pointer;
    }
    zeGetModuleBuildLogProcAddrTable {
        0 release zeModuleBuildLogDestroy = module::destroy_log;
        1 call zeModuleBuildLogGetString = module::log_text;
    }
    zeGetKernelProcAddrTable {
        0 call zeKernelCreate = kernel::create;
        1 release zeKernelDestroy = kernel::destroy;
        2 call zeKernelSetCacheConfig = kernel::set_cache_config;
        3 call zeKernelSetGroupSize = kernel::set_group_size;
        4 call zeKernelSuggestGroupSize = kernel::suggest_group_size;
        5 call zeKernelSuggestMaxCooperativeGroupCount = kernel::cooperative_groups;
        6 call zeKernelSetArgumentValue = kernel::set_argument;
        7 call zeKernelSetIndirectAccess = kernel::set_indirect_access;
        9 call zeKernelGetSourceAttributes = kernel::attributes;
        10 call zeKernelGetProperties = kernel::properties;
        11 call zeKernelGetName = kernel::name;
    }
    zeGetKernelExpProcAddrTable {
        0 call zeKernelSetGlobalOffsetExp = kernel::set_offset;
    }
    zesGetGlobalProcAddrTable {
        0 call zesInit = sysman::initialize, since SYSMAN_BY_UUID;
    }
    zesGetDriverProcAddrTable {
        2 call zesDriverGet = sysman::drivers, since SYSMAN_BY_UUID;
    }
    zesGetDriverExpProcAddrTable {
        0 call zesDriverGetDeviceByUuidExp = sysman::device_by_uuid, since SYSMAN_BY_UUID;
    }
    zesGetDeviceProcAddrTable {
        16 call zesDeviceEnumMemoryModules = sysman::memories;
    }
    zesGetMemoryProcAddrTable {
        0 call zesMemoryGetProperties = sysman::memory_properties;
        1 call zesMemoryGetState = sysman::memory_state;
    }
}
