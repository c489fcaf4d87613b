//! Arrays, textures and imported memory, which are used from ROCm 6.3.

use std::ffi::c_void;

use urchin_cuda_like::Handle;
use urchin_cuda_like::external::{ImportedMemory, MappedBuffer};
use urchin_cuda_like::images::descriptors::{
    ArrayDescriptor, ResourceDescriptor, TextureDescriptor,
};
use urchin_cuda_like::status::Status;
use urchin_hal::{driver_constants, driver_functions};

driver_functions! {
    pub struct ImageApi;
    required {
        fn hipArray3DCreate(array: *mut Handle, descriptor: *const ArrayDescriptor) -> Status;
        fn hipArrayDestroy(array: Handle) -> Status;
        fn hipTexObjectCreate(
            texture: *mut Handle, resource: *const ResourceDescriptor,
            descriptor: *const TextureDescriptor, view: *const c_void,
        ) -> Status;
        fn hipTexObjectDestroy(texture: Handle) -> Status;
        fn hipCreateSurfaceObject(surface: *mut Handle, resource: *const c_void) -> Status;
        fn hipDestroySurfaceObject(surface: Handle) -> Status;
        // The runtime writes to the struct, whatever its header says.
        fn hipDrvMemcpy3DAsync(copy: *mut HIP_MEMCPY3D, stream: Handle) -> Status;
    }
    optional {}
}

driver_functions! {
    pub struct ExternalApi;
    required {
        fn hipImportExternalMemory(memory: *mut Handle, given: *const ImportedMemory) -> Status;
        fn hipDestroyExternalMemory(memory: Handle) -> Status;
        fn hipExternalMemoryGetMappedBuffer(
            address: *mut usize, memory: Handle, part: *const MappedBuffer,
        ) -> Status;
    }
    optional {}
}

/// The fields that `HIP_MEMCPY3D` has for each side.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct CopySide {
    /// The first is in bytes.
    pub origin: [usize; 3],
    pub level: usize,
    pub memory_type: i32,
    pub host: usize,
    pub device: usize,
    pub array: Handle,
    pub pitch: usize,
    pub height: usize,
}

#[repr(C)]
#[allow(non_camel_case_types)]
pub struct HIP_MEMCPY3D {
    pub src: CopySide,
    pub dst: CopySide,
    /// The first is in bytes.
    pub extent: [usize; 3],
}

driver_constants! {
    IMAGE_CONSTANTS;
    hipDeviceAttributeMaxTexture1DWidth: i32 = 39;
    hipDeviceAttributeMaxTexture1DLinear: i32 = 41;
    hipDeviceAttributeMaxTexture2DWidth: i32 = 43;
    hipDeviceAttributeMaxTexture2DHeight: i32 = 44;
    hipDeviceAttributeMaxTexture3DWidth: i32 = 49;
    hipDeviceAttributeMaxTexture3DHeight: i32 = 50;
    hipDeviceAttributeMaxTexture3DDepth: i32 = 51;
    hipDeviceAttributeTextureAlignment: i32 = 81;
    hipDeviceAttributeTexturePitchAlignment: i32 = 82;
    hipDeviceAttributeImageSupport: i32 = 10014;
    hipMemoryTypeArray: i32 = 10;
}
