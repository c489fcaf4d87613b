//! Images and samplers that a kernel takes as arguments.

use std::sync::Arc;

use urchin_abi::{ur_mem_flags_t, ur_native_handle_t};

use super::Imported;
use crate::Result;
use crate::image::{ImageShape, Sampling};

/// Something of the driver's that is released when this is dropped. A kernel takes it as a value:
/// the bytes of its handle.
pub trait DriverObject: Send + Sync {
    fn handle(&self) -> ur_native_handle_t;
}

/// An image, with what the driver says of it. Sizes are in bytes.
pub struct NativeImage {
    pub object: Arc<dyn DriverObject>,
    pub shape: ImageShape,
    pub pixel_size: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
    pub size: usize,
}

pub struct NativeSampler {
    pub object: Arc<dyn DriverObject>,
    pub sampling: Sampling,
}

/// The application's memory that an image starts with. A pitch of 0 is that of packed pixels.
#[derive(Clone, Copy, Default)]
pub struct InitialPixels {
    pub address: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

/// An image serves every device of its context that has images.
pub trait Images: Send + Sync {
    /// A format that the driver lacks is `UNSUPPORTED_IMAGE_FORMAT`.
    ///
    /// # Safety
    /// `host` has the image's pixels, and lasts as long as the flags say.
    unsafe fn create_image(
        &self,
        shape: &ImageShape,
        flags: ur_mem_flags_t,
        host: Option<InitialPixels>,
    ) -> Result<NativeImage>;

    /// `None` if it is a buffer, of which nothing is then released.
    ///
    /// # Safety
    /// The handle is a live image or buffer of this context.
    unsafe fn import_image(&self, memory: Imported) -> Result<Option<NativeImage>>;

    fn create_sampler(&self, sampling: Sampling) -> Result<NativeSampler>;

    /// # Safety
    /// The handle is a live sampler of this context.
    unsafe fn import_sampler(&self, sampler: Imported) -> Result<NativeSampler>;
}
