//! Every declared signature, layout and constant is that of NVIDIA's `cuda.h`.

use urchin_cuda::sys::images::{ExternalApi, IMAGE_CONSTANTS, ImageApi, MAXIMUMS};
use urchin_cuda::sys::{Api, CONSTANTS, STRUCTS, VirtualMemoryApi};
use urchin_cuda_like::images::descriptors;
use urchin_cuda_like::{constants, external, status, virtual_memory};
use urchin_header_check::Declarations;
use urchin_testkit::dependency;

/// The header, and its names for what the shared backend declares.
const PRELUDE: &str = "
    #include <cuda.h>
    using MemoryLocation = CUmemLocation;
    using MemoryProperties = CUmemAllocationProp;
    using AccessRight = CUmemAccessDesc;
    constexpr long
        LOCATION_DEVICE = CU_MEM_LOCATION_TYPE_DEVICE,
        ALLOCATION_PINNED = CU_MEM_ALLOCATION_TYPE_PINNED,
        GRANULARITY_MINIMUM = CU_MEM_ALLOC_GRANULARITY_MINIMUM,
        GRANULARITY_RECOMMENDED = CU_MEM_ALLOC_GRANULARITY_RECOMMENDED,
        ACCESS_NONE = CU_MEM_ACCESS_FLAGS_PROT_NONE,
        ACCESS_READ = CU_MEM_ACCESS_FLAGS_PROT_READ,
        ACCESS_READ_WRITE = CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
        STREAM_NON_BLOCKING = CU_STREAM_NON_BLOCKING,
        EVENT_DISABLE_TIMING = CU_EVENT_DISABLE_TIMING,
        CAPTURE_STATUS_NONE = CU_STREAM_CAPTURE_STATUS_NONE,
        CAPTURE_MODE_RELAXED = CU_STREAM_CAPTURE_MODE_RELAXED,
        HOST_PORTABLE = CU_MEMHOSTALLOC_PORTABLE,
        HOST_MAPPED = CU_MEMHOSTALLOC_DEVICEMAP,
        ATTACH_GLOBAL = CU_MEM_ATTACH_GLOBAL,
        CPU_DEVICE = CU_DEVICE_CPU,
        SET_READ_MOSTLY = CU_MEM_ADVISE_SET_READ_MOSTLY,
        UNSET_READ_MOSTLY = CU_MEM_ADVISE_UNSET_READ_MOSTLY,
        SET_PREFERRED_LOCATION = CU_MEM_ADVISE_SET_PREFERRED_LOCATION,
        UNSET_PREFERRED_LOCATION = CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION,
        SET_ACCESSED_BY = CU_MEM_ADVISE_SET_ACCESSED_BY,
        UNSET_ACCESSED_BY = CU_MEM_ADVISE_UNSET_ACCESSED_BY,
        MAX_THREADS_PER_BLOCK = CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
        SHARED_SIZE_BYTES = CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
        LOCAL_SIZE_BYTES = CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
        NUM_REGS = CU_FUNC_ATTRIBUTE_NUM_REGS,
        SUCCESS = CUDA_SUCCESS,
        INVALID_VALUE = CUDA_ERROR_INVALID_VALUE,
        OUT_OF_MEMORY = CUDA_ERROR_OUT_OF_MEMORY,
        DEINITIALIZED = CUDA_ERROR_DEINITIALIZED,
        NOT_FOUND = CUDA_ERROR_NOT_FOUND,
        NOT_READY = CUDA_ERROR_NOT_READY,
        CAPTURE_UNSUPPORTED = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
        CAPTURE_IMPLICIT = CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
        CAPTURED_EVENT = CUDA_ERROR_CAPTURED_EVENT,
        NOT_SUPPORTED = CUDA_ERROR_NOT_SUPPORTED;";

#[test]
fn declarations_match_cuda_12_8() {
    let constants =
        [CONSTANTS, constants::CONSTANTS, status::CONSTANTS, virtual_memory::CONSTANTS].concat();
    let structs = [STRUCTS, virtual_memory::STRUCTS].concat();
    let include = dependency("dpcpp").join("targets/x86_64-linux/include");
    let functions = [Api::DECLARED, VirtualMemoryApi::DECLARED].concat();
    let checked = Declarations::new(&functions, &structs, &constants).check(PRELUDE, &[&include]);
    assert!(checked.unwrap_or_else(|errors| panic!("{errors}")) > 500);
}

#[test]
fn pinning_and_sharing_match_cuda_12_8() {
    use urchin_cuda::sys::{PinningApi, SharingApi};
    use urchin_cuda_like::{pinning, sharing};
    const NAMES: &str = "
        #include <cuda.h>
        using IpcHandle = CUipcMemHandle;
        constexpr long
            REGISTER_PORTABLE = CU_MEMHOSTREGISTER_PORTABLE,
            REGISTER_MAPPED = CU_MEMHOSTREGISTER_DEVICEMAP,
            ALREADY_REGISTERED = CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED,
            LAZY_PEER_ACCESS = CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS;";
    let functions = [PinningApi::DECLARED, SharingApi::DECLARED].concat();
    let constants = [pinning::CONSTANTS, sharing::CONSTANTS].concat();
    let include = dependency("dpcpp").join("targets/x86_64-linux/include");
    let facts =
        Declarations::new(&functions, sharing::STRUCTS, &constants).check(NAMES, &[&include]);
    assert!(facts.unwrap_or_else(|errors| panic!("{errors}")) > 25);
}

#[test]
fn images_and_imports_match_cuda_12_8() {
    const NAMES: &str = "
        #include <cuda.h>
        using ArrayDescriptor = CUDA_ARRAY3D_DESCRIPTOR;
        using ResourceDescriptor = CUDA_RESOURCE_DESC;
        using PitchedResource = decltype(CUDA_RESOURCE_DESC::res.pitch2D);
        using TextureDescriptor = CUDA_TEXTURE_DESC;
        using ImportedMemory = CUDA_EXTERNAL_MEMORY_HANDLE_DESC;
        using MappedBuffer = CUDA_EXTERNAL_MEMORY_BUFFER_DESC;
        using MappedMipmap = CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC;
        using ImportedSemaphore = CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC;
        using SemaphoreParameters = CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS;
        static_assert(offsetof(CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS, params.fence.value) == 0);
        static_assert(offsetof(SemaphoreParameters, params.fence.value) == 0);
        static_assert(offsetof(ResourceDescriptor, res.linear.sizeInBytes) ==
                      offsetof(ResourceDescriptor, res.pitch2D.width));
        constexpr long
            MEMORY_OPAQUE_FD = CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD,
            SEMAPHORE_OPAQUE_FD = CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD,
            SEMAPHORE_TIMELINE_FD = CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD;";
    let mut prelude = NAMES.to_owned();
    for (name, _) in [descriptors::CONSTANTS, MAXIMUMS].concat() {
        let prefix = match name.split('_').next().unwrap() {
            "FORMAT" => "CU_AD",
            "ARRAY3D" => "CUDA",
            "RESOURCE" | "TRSF" => "CU",
            "ADDRESS" | "FILTER" => "CU_TR",
            _ => "CU_DEVICE_ATTRIBUTE_MAXIMUM",
        };
        prelude += &format!("constexpr long {name} = {prefix}_{name};");
    }
    let functions = [ImageApi::DECLARED, ExternalApi::DECLARED].concat();
    let structs =
        [STRUCTS, descriptors::STRUCTS, external::MEMORY_STRUCTS, external::CUDA_STRUCTS].concat();
    let shared = [descriptors::CONSTANTS, external::MEMORY_CONSTANTS, external::CUDA_CONSTANTS];
    let constants = [IMAGE_CONSTANTS, MAXIMUMS, &shared.concat()].concat();
    let include = dependency("dpcpp").join("targets/x86_64-linux/include");
    let checked = Declarations::new(&functions, &structs, &constants).check(&prelude, &[&include]);
    assert!(checked.unwrap_or_else(|errors| panic!("{errors}")) > 250);
}
