//! Arrays, textures and imports. A driver that lacks a table's function serves for all else.

use std::ffi::c_void;

use urchin_cuda_like::Handle;
use urchin_cuda_like::external::*;
use urchin_cuda_like::images::descriptors::{
    ArrayDescriptor, ResourceDescriptor, TextureDescriptor,
};
use urchin_cuda_like::status::Status;
use urchin_hal::{driver_constants, driver_functions};

use super::CUDA_MEMCPY3D;

driver_functions! {
    pub struct ImageApi;
    required {
        fn cuArray3DCreate_v2(array: *mut Handle, descriptor: *const ArrayDescriptor) -> Status;
        fn cuArrayDestroy(array: Handle) -> Status;
        fn cuMipmappedArrayCreate(
            mipmap: *mut Handle, descriptor: *const ArrayDescriptor, levels: u32,
        ) -> Status;
        fn cuMipmappedArrayGetLevel(array: *mut Handle, mipmap: Handle, level: u32) -> Status;
        fn cuMipmappedArrayDestroy(mipmap: Handle) -> Status;
        fn cuTexObjectCreate(
            texture: *mut Handle, resource: *const ResourceDescriptor,
            descriptor: *const TextureDescriptor, view: *const c_void,
        ) -> Status;
        fn cuTexObjectDestroy(texture: Handle) -> Status;
        fn cuSurfObjectCreate(surface: *mut Handle, resource: *const c_void) -> Status;
        fn cuSurfObjectDestroy(surface: Handle) -> Status;
        fn cuMemcpy3DAsync_v2(copy: *const CUDA_MEMCPY3D, stream: Handle) -> Status;
    }
    optional {}
}

driver_functions! {
    pub struct ExternalApi;
    required {
        fn cuImportExternalMemory(memory: *mut Handle, given: *const ImportedMemory) -> Status;
        fn cuDestroyExternalMemory(memory: Handle) -> Status;
        fn cuExternalMemoryGetMappedBuffer(
            address: *mut usize, memory: Handle, part: *const MappedBuffer,
        ) -> Status;
        fn cuExternalMemoryGetMappedMipmappedArray(
            mipmap: *mut Handle, memory: Handle, part: *const MappedMipmap,
        ) -> Status;
        fn cuImportExternalSemaphore(
            semaphore: *mut Handle, given: *const ImportedSemaphore,
        ) -> Status;
        fn cuDestroyExternalSemaphore(semaphore: Handle) -> Status;
        fn cuWaitExternalSemaphoresAsync(
            semaphores: *const Handle, parameters: *const SemaphoreParameters, count: u32,
            stream: Handle,
        ) -> Status;
        fn cuSignalExternalSemaphoresAsync(
            semaphores: *const Handle, parameters: *const SemaphoreParameters, count: u32,
            stream: Handle,
        ) -> Status;
    }
    optional {}
}

driver_constants! {
    IMAGE_CONSTANTS;
    CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT: i32 = 14;
    CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT: i32 = 51;
    CU_MEMORYTYPE_ARRAY: u32 = 3;
}

// In the header each of these starts with `CU_DEVICE_ATTRIBUTE_MAXIMUM_`.
driver_constants! {
    MAXIMUMS;
    TEXTURE1D_WIDTH: i32 = 21;
    TEXTURE2D_WIDTH: i32 = 22;
    TEXTURE2D_HEIGHT: i32 = 23;
    TEXTURE3D_WIDTH: i32 = 24;
    TEXTURE3D_HEIGHT: i32 = 25;
    TEXTURE3D_DEPTH: i32 = 26;
    TEXTURE2D_LAYERED_WIDTH: i32 = 27;
    TEXTURE2D_LAYERED_HEIGHT: i32 = 28;
    TEXTURE2D_LAYERED_LAYERS: i32 = 29;
    TEXTURE1D_LAYERED_WIDTH: i32 = 42;
    TEXTURE1D_LAYERED_LAYERS: i32 = 43;
    TEXTURE2D_GATHER_WIDTH: i32 = 45;
    TEXTURE2D_GATHER_HEIGHT: i32 = 46;
    TEXTURECUBEMAP_WIDTH: i32 = 52;
    SURFACE1D_WIDTH: i32 = 55;
    SURFACE2D_WIDTH: i32 = 56;
    SURFACE2D_HEIGHT: i32 = 57;
    SURFACE3D_WIDTH: i32 = 58;
    SURFACE3D_HEIGHT: i32 = 59;
    SURFACE3D_DEPTH: i32 = 60;
    SURFACE1D_LAYERED_WIDTH: i32 = 61;
    SURFACE1D_LAYERED_LAYERS: i32 = 62;
    SURFACE2D_LAYERED_WIDTH: i32 = 63;
    SURFACE2D_LAYERED_HEIGHT: i32 = 64;
    SURFACE2D_LAYERED_LAYERS: i32 = 65;
    SURFACECUBEMAP_WIDTH: i32 = 66;
    TEXTURE1D_LINEAR_WIDTH: i32 = 69;
    TEXTURE2D_LINEAR_WIDTH: i32 = 70;
    TEXTURE2D_LINEAR_HEIGHT: i32 = 71;
    TEXTURE2D_LINEAR_PITCH: i32 = 72;
    TEXTURE2D_MIPMAPPED_WIDTH: i32 = 73;
    TEXTURE2D_MIPMAPPED_HEIGHT: i32 = 74;
    TEXTURE1D_MIPMAPPED_WIDTH: i32 = 77;
}
