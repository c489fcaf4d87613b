//! Bindless images, which a kernel reaches through a handle that it gets as plain data.

use std::sync::Arc;

use urchin_abi::ur_native_handle_t;

use super::{Device, DriverObject};
use crate::Result;
use crate::image::{ArrayShape, ImageCopy, ImageKind, ImageShape, TextureSampling};

/// The largest image of each kind, in pixels. All are 0 for a kind that the device lacks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extents {
    pub line: [usize; 3],
    pub plane: [usize; 3],
    pub volume: [usize; 3],
    pub line_array: [usize; 3],
    pub plane_array: [usize; 3],
    pub cubemap: [usize; 3],
    pub gather: [usize; 3],
}

impl Extents {
    pub fn of(&self, kind: ImageKind) -> [usize; 3] {
        match kind {
            ImageKind::Line => self.line,
            ImageKind::Plane => self.plane,
            ImageKind::Volume => self.volume,
            ImageKind::LineArray => self.line_array,
            ImageKind::PlaneArray => self.plane_array,
            ImageKind::Cubemap => self.cubemap,
            ImageKind::Gather => self.gather,
        }
    }

    pub fn has(&self, kind: ImageKind) -> bool {
        self.of(kind)[0] > 0
    }

    pub fn holds(&self, shape: &ImageShape) -> bool {
        shape.extent.into_iter().zip(self.of(shape.kind)).all(|(size, most)| size <= most)
    }
}

/// What a device's bindless images can be.
#[derive(Clone, Copy, Debug)]
pub struct ImageLimits {
    /// Arrays of one level.
    pub sampled: Extents,
    /// Those of them that a kernel can also write.
    pub unsampled: Extents,
    pub mipmapped: Extents,
    /// Sampled images over USM.
    pub linear: Extents,
    /// These three are in bytes, for an image over USM.
    pub base_alignment: usize,
    pub pitch_alignment: usize,
    pub max_pitch: usize,
    /// 0 if the device has no anisotropic filter.
    pub max_anisotropy: u32,
    /// Whether each axis can have an addressing mode of its own.
    pub addresses_each_axis: bool,
    /// Whether kernels can fetch a sampled image's pixels by their index.
    pub fetches_sampled: bool,
}

/// Image memory in a layout that only the driver knows.
pub struct NativeArray {
    /// With more than one level, its handle is the mipmap's.
    pub object: Arc<dyn DriverObject>,
    /// The array of each level, which lasts as long as `object`.
    pub levels: Vec<ur_native_handle_t>,
}

/// Where a sampled image's pixels are.
#[derive(Clone, Copy, Debug)]
pub enum Texels {
    Array(ur_native_handle_t),
    Mipmap(ur_native_handle_t),
    Linear { address: usize, pitch: usize },
}

/// Everything that is asked for lies within the device's [`ImageLimits`], and has 1, 2 or 4
/// channels of one size.
pub trait BindlessImages: Send + Sync {
    /// `is_writable`: it may get an unsampled handle.
    fn allocate_array(
        &self,
        device: &dyn Device,
        array: &ArrayShape,
        is_writable: bool,
    ) -> Result<NativeArray>;

    /// # Safety
    /// The pixels are on this device, and an array or a mipmap outlives the handle.
    unsafe fn create_sampled(
        &self,
        device: &dyn Device,
        texels: Texels,
        shape: &ImageShape,
        sampling: &TextureSampling,
    ) -> Result<Arc<dyn DriverObject>>;

    /// # Safety
    /// The array is on this device, and outlives the handle.
    unsafe fn create_unsampled(
        &self,
        device: &dyn Device,
        array: ur_native_handle_t,
    ) -> Result<Arc<dyn DriverObject>>;

    /// Whether a stream takes this copy as it is. Each takes packed pixels in its device's memory.
    fn copies_directly(&self, copy: &ImageCopy) -> bool;
}
