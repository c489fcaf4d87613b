//! When a driver has what came after Level Zero 1.2.
//!
//! The version of the API that Intel's driver claims lagged years behind its functions until 25.40:
//! 1.3 in 24.13, and 1.6 in 25.35. So Intel's goes by its build, the third number of a release's
//! tag in intel/compute-runtime, and any other driver by the version that it claims.

#[derive(Clone, Copy)]
pub struct Feature {
    /// The minor version of the API.
    pub api: u32,
    pub intel_build: u32,
}

/// `zeCommandListHostSynchronize`, from 23.22.
pub const LIST_SYNCHRONIZE: Feature = Feature { api: 6, intel_build: 26516 };
/// `zeDeviceGetStatus`, from 23.26. Before that it fails as unsupported.
pub const DEVICE_STATUS: Feature = Feature { api: 0, intel_build: 26690 };
/// Advice to keep shared memory on the host, from 23.35.
pub const SYSTEM_MEMORY_ADVICE: Feature = Feature { api: 7, intel_build: 27191 };
/// A list or a command queue tells its device and group, from 24.13.
pub const INTROSPECTION: Feature = Feature { api: 9, intel_build: 29138 };
/// Sysman finds a device by its UUID, from 24.22.
pub const SYSMAN_BY_UUID: Feature = Feature { api: 9, intel_build: 29735 };
/// Virtual memory. Intel's driver has the calls from 22.49, and was read from 24.35 on.
pub const VIRTUAL_MEMORY: Feature = Feature { api: 0, intel_build: 30872 };
/// One list takes both cooperative kernels and others, from 24.39. Fills and copies are others.
pub const MIXED_LAUNCHES: Feature = Feature { api: 0, intel_build: 31294 };
/// Intel's driver takes the flag from 23.30. This is the build from which upstream's adapter
/// trusts it.
pub const IN_ORDER_LISTS: Feature = Feature { api: 7, intel_build: 32149 };
/// An immediate list runs a regular one. Intel's driver lists the extension from 24.52, but until
/// 25.18 leaves the run out of the list's order and the engine's lock.
pub const APPENDED_LISTS: Feature = Feature { api: 0, intel_build: 33578 };
/// A 2D copy takes pageable memory. Until 26.01 Intel's driver maps width times height bytes of
/// it, whatever the pitch.
pub const PAGEABLE_2D_COPIES: Feature = Feature { api: 0, intel_build: 36711 };
/// Host memory that the device only reads, from 26.18.
pub const READ_ONLY_HOST_MEMORY: Feature = Feature { api: 17, intel_build: 38308 };
/// From 26.09 Intel's driver remembers the descriptor that it fetched for an IPC handle by the
/// exporter's number for it, even after the close. A later export with that number gets old memory.
pub const CACHED_IPC_DESCRIPTORS: Feature = Feature { api: 0xffff, intel_build: 37435 };
/// From 26.18 it takes a descriptor that the importer has fetched instead.
pub const REPLACED_IPC_DESCRIPTORS: Feature = Feature { api: 0xffff, intel_build: 38308 };
