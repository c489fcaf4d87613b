//! Every declared signature, layout and constant is that of AMD's headers, in each version.

use std::mem::offset_of;
use std::path::{Path, PathBuf};
use std::process::Command;

use urchin_cuda_like::images::descriptors;
use urchin_cuda_like::{constants, external, status, virtual_memory};
use urchin_header_check::Declarations;
use urchin_hip::sys::images::{CopySide, ExternalApi, HIP_MEMCPY3D, IMAGE_CONSTANTS, ImageApi};
use urchin_hip::sys::{self, Api, CompilerApi, VirtualMemoryApi, before_6, from_6};
use urchin_testkit::{Run, dependency};

/// The headers, and their names for what Urchin declares under its own.
const PRELUDE: &str = r#"
    #define __HIP_PLATFORM_AMD__
    #define __HIP_DISABLE_CPP_FUNCTIONS__
    #include <hip/hip_runtime_api.h>
    #if __has_include(<hip/hiprtc.h>)
    #include <hip/hiprtc.h>
    #endif
    #if HIP_VERSION_MAJOR == 5 && HIP_VERSION_MINOR < 5
    #define type memoryType
    #endif

    constexpr long
        ARCHITECTURE_OFFSET = offsetof(hipDeviceProp_t, gcnArchName),
        PROPERTIES_SIZE = sizeof(hipDeviceProp_t),
        STREAM_NON_BLOCKING = hipStreamNonBlocking,
        EVENT_DISABLE_TIMING = hipEventDisableTiming,
        CAPTURE_STATUS_NONE = hipStreamCaptureStatusNone,
        CAPTURE_MODE_RELAXED = hipStreamCaptureModeRelaxed,
        HOST_PORTABLE = hipHostMallocPortable,
        HOST_MAPPED = hipHostMallocMapped,
        ATTACH_GLOBAL = hipMemAttachGlobal,
        CPU_DEVICE = hipCpuDeviceId,
        SET_READ_MOSTLY = hipMemAdviseSetReadMostly,
        UNSET_READ_MOSTLY = hipMemAdviseUnsetReadMostly,
        SET_PREFERRED_LOCATION = hipMemAdviseSetPreferredLocation,
        UNSET_PREFERRED_LOCATION = hipMemAdviseUnsetPreferredLocation,
        SET_ACCESSED_BY = hipMemAdviseSetAccessedBy,
        UNSET_ACCESSED_BY = hipMemAdviseUnsetAccessedBy,
        MAX_THREADS_PER_BLOCK = HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
        SHARED_SIZE_BYTES = HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
        LOCAL_SIZE_BYTES = HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
        NUM_REGS = HIP_FUNC_ATTRIBUTE_NUM_REGS,
        SUCCESS = hipSuccess,
        INVALID_VALUE = hipErrorInvalidValue,
        OUT_OF_MEMORY = hipErrorOutOfMemory,
        DEINITIALIZED = hipErrorDeinitialized,
        NOT_FOUND = hipErrorNotFound,
        NOT_READY = hipErrorNotReady,
        CAPTURE_UNSUPPORTED = hipErrorStreamCaptureUnsupported,
        CAPTURE_IMPLICIT = hipErrorStreamCaptureImplicit,
        CAPTURED_EVENT = hipErrorCapturedEvent,
        NOT_SUPPORTED = hipErrorNotSupported;"#;

/// All that the backend uses on this major version.
fn declarations(major: u32) -> Declarations {
    let functions = [Api::DECLARED, CompilerApi::DECLARED].concat();
    let by_version = if major < 6 { before_6::CONSTANTS } else { from_6::CONSTANTS };
    let constants = [sys::CONSTANTS, by_version, constants::CONSTANTS, status::CONSTANTS];
    let unused = if major < 6 { "hipGetDevicePropertiesR0600" } else { "hipGetDeviceProperties" };
    Declarations::new(&functions, sys::STRUCTS, &constants.concat()).only(|name| name != unused)
}

#[track_caller]
fn check(declarations: &Declarations, include: &Path) {
    let facts = declarations.check(PRELUDE, &[include]);
    assert!(facts.unwrap_or_else(|errors| panic!("{}:\n{errors}", include.display())) > 400);
}

#[test]
#[ignore = "needs a package that only Debian 12 has"]
fn declarations_match_hip_5_2() {
    let later = ["hipStreamGetDevice", "hipModuleLaunchCooperativeKernel"];
    let declarations = declarations(5).only(|name| !later.contains(&name));
    check(&declarations, &dependency("hip-5.2").join("usr/include"));
}

#[test]
fn declarations_match_hip_6_1_and_6_2() {
    for package in ["hip-headers-6.1", "hip-headers-6.2"] {
        check(&declarations(6), &dependency(package).join("include"));
    }
}

#[test]
fn declarations_match_hip_7_1() {
    // This package leaves `hiprtc.h` out.
    let declarations = declarations(7).only(|name| !name.starts_with("hiprtc"));
    check(&declarations, &dependency("hip-headers-7.1").join("include"));
}

#[test]
fn virtual_memory_matches_hip_6_2_and_7_1() {
    const NAMES: &str = "
        #if HIP_VERSION_MAJOR < 7
        #define requestedHandleTypes requestedHandleType
        #endif
        using MemoryLocation = hipMemLocation;
        using MemoryProperties = hipMemAllocationProp;
        using AccessRight = hipMemAccessDesc;
        constexpr long
            LOCATION_DEVICE = hipMemLocationTypeDevice,
            ALLOCATION_PINNED = hipMemAllocationTypePinned,
            GRANULARITY_MINIMUM = hipMemAllocationGranularityMinimum,
            GRANULARITY_RECOMMENDED = hipMemAllocationGranularityRecommended,
            ACCESS_NONE = hipMemAccessFlagsProtNone,
            ACCESS_READ = hipMemAccessFlagsProtRead,
            ACCESS_READ_WRITE = hipMemAccessFlagsProtReadWrite;";
    // HIP's `allocFlags`, the last field, are 4 bytes and 4 of padding. All are zero.
    let mut structs = virtual_memory::STRUCTS.to_vec();
    structs.iter_mut().for_each(|it| it.fields = &it.fields[..it.fields.len().min(4)]);
    let constants = [sys::VIRTUAL_MEMORY_CONSTANTS, virtual_memory::CONSTANTS].concat();
    let declarations = Declarations::new(VirtualMemoryApi::DECLARED, &structs, &constants);
    for package in ["hip-headers-6.2", "hip-headers-7.1"] {
        let include = dependency(package).join("include");
        let facts = declarations.check(&format!("{PRELUDE}\n{NAMES}"), &[&include]);
        assert!(facts.unwrap_or_else(|errors| panic!("{package}:\n{errors}")) > 50);
    }
}

#[test]
fn pinning_and_sharing_match_hip_6_1_and_7_1() {
    use urchin_cuda_like::{pinning, sharing};
    const NAMES: &str = "
        using IpcHandle = hipIpcMemHandle_t;
        constexpr long
            REGISTER_PORTABLE = hipHostRegisterPortable,
            REGISTER_MAPPED = hipHostRegisterMapped,
            ALREADY_REGISTERED = hipErrorHostMemoryAlreadyRegistered,
            LAZY_PEER_ACCESS = hipIpcMemLazyEnablePeerAccess;";
    let functions = [sys::PinningApi::DECLARED, sys::SharingApi::DECLARED].concat();
    let constants = [pinning::CONSTANTS, sharing::CONSTANTS].concat();
    let declarations = Declarations::new(&functions, sharing::STRUCTS, &constants);
    for package in ["hip-headers-6.1", "hip-headers-7.1"] {
        let include = dependency(package).join("include");
        let facts = declarations.check(&format!("{PRELUDE}\n{NAMES}"), &[&include]);
        assert!(facts.unwrap_or_else(|errors| panic!("{package}:\n{errors}")) > 25);
    }
}

#[test]
fn images_and_imports_match_hip_6_2_and_7_1() {
    const NAMES: &str = "
        using ArrayDescriptor = HIP_ARRAY3D_DESCRIPTOR;
        using ResourceDescriptor = HIP_RESOURCE_DESC;
        using PitchedResource = decltype(HIP_RESOURCE_DESC::res.pitch2D);
        using TextureDescriptor = HIP_TEXTURE_DESC;
        using ImportedMemory = hipExternalMemoryHandleDesc;
        using MappedBuffer = hipExternalMemoryBufferDesc;
        static_assert(sizeof(hipResourceDesc) <= sizeof(ResourceDescriptor));
        static_assert(offsetof(hipResourceDesc, res.array.array) == offsetof(ResourceDescriptor, res));
        static_assert(int(hipResourceTypeArray) == HIP_RESOURCE_TYPE_ARRAY);
        constexpr long
            MEMORY_OPAQUE_FD = hipExternalMemoryHandleTypeOpaqueFd,
            HIP_ARRAY3D_LAYERED = hipArrayLayered,
            HIP_ARRAY3D_SURFACE_LDST = hipArraySurfaceLoadStore,
            HIP_ARRAY3D_CUBEMAP = hipArrayCubemap,
            HIP_ARRAY3D_TEXTURE_GATHER = hipArrayTextureGather;";
    let mut prelude = format!("{PRELUDE}{NAMES}");
    let mut constants = descriptors::CONSTANTS.to_vec();
    constants.retain(|(name, _)| *name != "TRSF_SEAMLESS_CUBEMAP");
    for (name, _) in &constants {
        let prefix = match name.split('_').next().unwrap() {
            "FORMAT" => "HIP_AD",
            "ADDRESS" | "FILTER" => "HIP_TR",
            _ => "HIP",
        };
        prelude += &format!("constexpr long {name} = {prefix}_{name};");
    }
    let mut offsets = vec![("WidthInBytes".to_owned(), offset_of!(HIP_MEMCPY3D, extent))];
    for (side, start) in [("src", 0), ("dst", offset_of!(HIP_MEMCPY3D, dst))] {
        let fields = [
            ("XInBytes", offset_of!(CopySide, origin)),
            ("MemoryType", offset_of!(CopySide, memory_type)),
            ("Host", offset_of!(CopySide, host)),
            ("Device", offset_of!(CopySide, device)),
            ("Array", offset_of!(CopySide, array)),
            ("Pitch", offset_of!(CopySide, pitch)),
            ("Height", offset_of!(CopySide, height)),
        ];
        offsets.extend(fields.map(|(field, offset)| (format!("{side}{field}"), start + offset)));
    }
    for (field, offset) in offsets {
        prelude += &format!("static_assert(offsetof(HIP_MEMCPY3D, {field}) == {offset});");
    }
    let declarations = Declarations::new(
        &[ImageApi::DECLARED, ExternalApi::DECLARED].concat(),
        &[descriptors::STRUCTS, external::MEMORY_STRUCTS].concat(),
        &[&constants, IMAGE_CONSTANTS, external::MEMORY_CONSTANTS].concat(),
    );
    for package in ["hip-headers-6.2", "hip-headers-7.1"] {
        let facts = declarations.check(&prelude, &[&dependency(package).join("include")]);
        assert!(facts.unwrap_or_else(|errors| panic!("{package}:\n{errors}")) > 100);
    }
}

/// No package has the headers of ROCm 5.6, 5.7, 6.0, 6.3 or 6.4, so tables record the declarations
/// that were checked against them. To check and rewrite a table, set `URCHIN_TEST_HIP_5_HEADERS` or
/// `URCHIN_TEST_HIP_6_HEADERS` to a list of include folders.
#[test]
fn declarations_match_the_tables_for_other_versions() {
    for (major, file) in [(5, "tests/rocm-5.6.txt"), (6, "tests/rocm-6.txt")] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
        let (declarations, variable) =
            (declarations(major), format!("URCHIN_TEST_HIP_{major}_HEADERS"));
        declarations.assert_table(&path, &variable, |include| check(&declarations, include));
    }
}

#[test]
fn released_runtimes_export_every_function() {
    for package in ["hip-6.0.2", "hip-6.1.0", "hip-6.3.3"] {
        let libraries: [PathBuf; 2] = ["lib/libamdhip64.so.6", "lib/libhiprtc.so.6"]
            .map(|file| dependency(package).join(file));
        for (library, functions) in libraries.iter().zip([Api::DECLARED, CompilerApi::DECLARED]) {
            let exports = Command::new("nm").args(["-D", "--defined-only"]).arg(library).succeeds();
            for function in functions {
                let name = function.name;
                let mut symbols = exports.split([' ', '@', '\n']);
                assert!(symbols.any(|symbol| symbol == name), "{package} lacks {name}");
            }
        }
    }
}
