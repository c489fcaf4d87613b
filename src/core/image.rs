//! Images and samplers that a kernel takes as arguments.

use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::backend::{Argument, Arguments, DriverObject, Images, NativeImage, NativeSampler};
use urchin_hal::image::{ImageKind, ImageShape};
use urchin_hal::{Error, Result, ensure};

use super::context::Context;
use super::device::Device;
use super::handle::{Header, handle};

/// The driver's object, which the reaper gets when its handle is released.
pub struct KeptObject {
    pub object: Arc<dyn DriverObject>,
    pub context: Arc<Context>,
}

impl KeptObject {
    pub fn new(object: &Arc<dyn DriverObject>, context: Arc<Context>) -> Arc<Self> {
        Arc::new(Self { object: Arc::clone(object), context })
    }

    /// Makes it a kernel's argument.
    #[cold]
    pub fn pass(&self, arguments: &mut Arguments, index: usize) {
        arguments.set(index, Argument::Value(&self.object.handle().to_ne_bytes()));
    }

    pub fn check_context(&self, context: &Arc<Context>, code: ur_result_t) -> Result<()> {
        let is_own = Arc::ptr_eq(&self.context, context);
        ensure!(is_own, code, "the handle belongs to another context");
        Ok(())
    }
}

impl Drop for KeptObject {
    fn drop(&mut self) {
        self.context.reaper.release(Arc::clone(&self.object));
    }
}

#[repr(C)]
pub struct Image {
    header: Header,
    pub native: NativeImage,
    pub kept: Arc<KeptObject>,
}
handle!(Image, ur_mem_handle_t_, "image", UR_RESULT_ERROR_INVALID_MEM_OBJECT);

impl Image {
    pub fn new(context: Arc<Context>, native: NativeImage) -> Arc<Self> {
        let kept = KeptObject::new(&native.object, context);
        Arc::new(Self { header: Header::new::<Self>(), native, kept })
    }
}

#[repr(C)]
pub struct Sampler {
    header: Header,
    pub native: NativeSampler,
    pub kept: Arc<KeptObject>,
}
handle!(Sampler, ur_sampler_handle_t_, "sampler", UR_RESULT_ERROR_INVALID_SAMPLER);

impl Sampler {
    pub fn new(context: Arc<Context>, native: NativeSampler) -> Arc<Self> {
        let kept = KeptObject::new(&native.object, context);
        Arc::new(Self { header: Header::new::<Self>(), native, kept })
    }
}

/// Fails unless a device of the context has images.
pub fn images_of(context: &Context) -> Result<&dyn Images> {
    let has_images = |device: &Arc<Device>| {
        device.number(UR_DEVICE_INFO_IMAGE_SUPPORT).is_ok_and(|answer| answer != 0)
    };
    let images = context.backend.images().filter(|_| context.devices.iter().any(has_images));
    images.ok_or_else(|| Error::unsupported("images and samplers as a kernel's arguments"))
}

/// Fails if the image is too large for every device of the context.
pub fn check_extent(context: &Context, shape: &ImageShape) -> Result<()> {
    let queries = match shape.kind {
        ImageKind::Volume => [
            UR_DEVICE_INFO_IMAGE3D_MAX_WIDTH,
            UR_DEVICE_INFO_IMAGE3D_MAX_HEIGHT,
            UR_DEVICE_INFO_IMAGE3D_MAX_DEPTH,
        ],
        _ => [
            UR_DEVICE_INFO_IMAGE2D_MAX_WIDTH,
            UR_DEVICE_INFO_IMAGE2D_MAX_HEIGHT,
            UR_DEVICE_INFO_IMAGE_MAX_ARRAY_SIZE,
        ],
    };
    let mut largest = [1; 3];
    for device in &context.devices {
        for (most, query) in largest.iter_mut().zip(queries) {
            *most = (device.number(query)? as usize).max(*most);
        }
    }
    fits(shape, largest)
}

pub fn fits(shape: &ImageShape, largest: [usize; 3]) -> Result<()> {
    let extent = shape.extent;
    ensure!(
        (0..3).all(|axis| extent[axis] <= largest[axis]),
        UR_RESULT_ERROR_INVALID_IMAGE_SIZE,
        "an image of this kind has at most {largest:?} pixels here, not {extent:?}"
    );
    Ok(())
}
