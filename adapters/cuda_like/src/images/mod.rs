//! Bindless images. Their memory is an array, a sampled handle is a texture object, and an
//! unsampled one is a surface object.

pub mod descriptors;

use std::ffi::c_void;
use std::ptr::{from_ref, null};
use std::sync::Arc;

use descriptors::{ArrayDescriptor, ResourceDescriptor, TextureDescriptor};
use urchin_hal::backend::{BindlessImages, Device, DriverObject, ImageLimits, NativeArray, Texels};
use urchin_hal::image::{ArrayShape, ImageCopy, ImageShape, TextureSampling};
use urchin_hal::{Error, Result};

use super::context::GpuContext;
use super::on_device::OnDevice;
use super::owned::{Destroy, Owned};
use super::status::Status;
use super::{Driver, Handle};

pub struct ImageCalls {
    pub create_array: unsafe extern "C" fn(*mut Handle, *const ArrayDescriptor) -> Status,
    pub destroy_array: Destroy,
    pub create_texture: unsafe extern "C" fn(
        *mut Handle,
        *const ResourceDescriptor,
        *const TextureDescriptor,
        *const c_void,
    ) -> Status,
    pub destroy_texture: Destroy,
    /// HIP takes a shorter struct here, which names an array as a [`ResourceDescriptor`] does.
    pub create_surface: unsafe extern "C" fn(*mut Handle, *const c_void) -> Status,
    pub destroy_surface: Destroy,
    pub mipmaps: Option<MipmapCalls>,
}

pub struct MipmapCalls {
    pub create: unsafe extern "C" fn(*mut Handle, *const ArrayDescriptor, u32) -> Status,
    pub level: unsafe extern "C" fn(*mut Handle, Handle, u32) -> Status,
    pub destroy: Destroy,
}

/// What a driver that has images gives.
pub trait ImageDriver: Send + Sync {
    fn calls(&self) -> ImageCalls;

    /// `attribute` reads one of the device's attributes. `None` if the device has no images.
    fn limits(&self, attribute: &dyn Fn(i32) -> Result<usize>) -> Result<Option<ImageLimits>>;

    /// See [`BindlessImages::copies_directly`].
    fn copies_directly(&self, copy: &ImageCopy) -> bool;

    /// # Safety
    /// The stream is live, and both sides stay until the copy is done.
    unsafe fn copy(&self, copy: &ImageCopy, stream: Handle) -> Status;
}

pub(super) fn image_driver<D: Driver>(driver: &D) -> Result<&dyn ImageDriver> {
    driver.images().ok_or_else(|| Error::unsupported("bindless images"))
}

/// Makes a mipmap with `create`, and finds its levels.
///
/// # Safety
/// `create` writes the handle of a new mipmap with `array`'s levels.
pub(super) unsafe fn mipmap<D: Driver>(
    on_device: OnDevice<D>,
    array: &ArrayShape,
    create: impl FnOnce(&MipmapCalls, &mut Handle) -> Status,
) -> Result<(Owned<D>, Vec<Handle>)> {
    let calls = image_driver(on_device.driver)?.calls().mipmaps;
    let calls = calls.ok_or_else(|| Error::unsupported("mipmaps"))?;
    // SAFETY: the caller's promise makes it a mipmap that has each of these levels.
    unsafe {
        let mipmap =
            Owned::create(on_device, "making a mipmap", calls.destroy, |out| create(&calls, out))?;
        let level = |index| {
            on_device
                .get("finding a mipmap's level", |_, out| (calls.level)(out, mipmap.handle, index))
        };
        let levels = (0..array.levels).map(level).collect::<Result<_>>()?;
        Ok((mipmap, levels))
    }
}

impl<D: Driver> GpuContext<D> {
    fn image_calls(&self, device: &dyn Device) -> Result<(OnDevice<D>, ImageCalls)> {
        let on_device = self.on(device)?;
        Ok((on_device, image_driver(on_device.driver)?.calls()))
    }
}

impl<D: Driver> BindlessImages for GpuContext<D> {
    fn allocate_array(
        &self,
        device: &dyn Device,
        array: &ArrayShape,
        is_writable: bool,
    ) -> Result<NativeArray> {
        let (on_device, calls) = self.image_calls(device)?;
        let descriptor = ArrayDescriptor::new(&array.shape, is_writable);
        // SAFETY: each output is writable, and each object is given its own way to be destroyed.
        let (object, levels) = unsafe {
            if array.levels > 1 {
                mipmap(on_device, array, |calls, out| {
                    (calls.create)(out, &descriptor, array.levels)
                })?
            } else {
                let create = |out: &mut Handle| (calls.create_array)(out, &descriptor);
                let made =
                    Owned::create(on_device, "making an array", calls.destroy_array, create)?;
                let levels = vec![made.handle];
                (made, levels)
            }
        };
        Ok(NativeArray { object: Arc::new(object), levels })
    }

    unsafe fn create_sampled(
        &self,
        device: &dyn Device,
        texels: Texels,
        shape: &ImageShape,
        sampling: &TextureSampling,
    ) -> Result<Arc<dyn DriverObject>> {
        let (on_device, calls) = self.image_calls(device)?;
        let (resource, texture) =
            (ResourceDescriptor::new(texels, shape), TextureDescriptor::new(shape, sampling));
        // SAFETY: the caller vouches for the pixels, and the output is writable.
        let made = unsafe {
            Owned::create(on_device, "making a texture", calls.destroy_texture, |out| {
                (calls.create_texture)(out, &resource, &texture, null())
            })
        };
        Ok(Arc::new(made?))
    }

    unsafe fn create_unsampled(
        &self,
        device: &dyn Device,
        array: Handle,
    ) -> Result<Arc<dyn DriverObject>> {
        let (on_device, calls) = self.image_calls(device)?;
        let resource = ResourceDescriptor::of_array(array);
        // SAFETY: the caller vouches for the array, and the output is writable.
        let made = unsafe {
            Owned::create(on_device, "making a surface", calls.destroy_surface, |out| {
                (calls.create_surface)(out, from_ref(&resource).cast())
            })
        };
        Ok(Arc::new(made?))
    }

    fn copies_directly(&self, copy: &ImageCopy) -> bool {
        self.driver().images().is_none_or(|images| images.copies_directly(copy))
    }
}
