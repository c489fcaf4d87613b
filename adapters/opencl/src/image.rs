//! Images and samplers, which are the driver's own.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::backend::{
    DriverObject, Images, Imported, InitialPixels, NativeImage, NativeSampler,
};
use urchin_hal::image::{CopyEnd, ImageCopy, ImageKind, ImageShape, Pixels, Sampling};
use urchin_hal::{Error, Result};

use crate::context::Context;
use crate::device::Device;
use crate::error::{call, create};
use crate::info::{enumerate, info};
use crate::object::{Counted, Object};
use crate::stream::Slot;
use crate::sys::*;

/// OpenCL's value for each of UR's, which count up from 0.
struct Values(&'static [u32]);

impl Values {
    fn of(&self, ur: u32) -> u32 {
        self.0.get(ur as usize).copied().unwrap_or(0)
    }

    /// The application's own image may have a format that UR has no name for.
    fn in_ur(&self, value: u32) -> u32 {
        self.0.iter().position(|&own| own == value).map_or(i32::MAX as u32, |ur| ur as u32)
    }
}

#[rustfmt::skip]
const ORDERS: Values = Values(&[
    CL_A, CL_R, CL_RG, CL_RA, CL_RGB, CL_RGBA, CL_BGRA, CL_ARGB, CL_ABGR, CL_INTENSITY,
    CL_LUMINANCE, CL_Rx, CL_RGx, CL_RGBx, CL_sRGBA,
]);
#[rustfmt::skip]
const TYPES: Values = Values(&[
    CL_SNORM_INT8, CL_SNORM_INT16, CL_UNORM_INT8, CL_UNORM_INT16, CL_UNORM_SHORT_565,
    CL_UNORM_SHORT_555, CL_UNORM_INT_101010, CL_SIGNED_INT8, CL_SIGNED_INT16, CL_SIGNED_INT32,
    CL_UNSIGNED_INT8, CL_UNSIGNED_INT16, CL_UNSIGNED_INT32, CL_HALF_FLOAT, CL_FLOAT,
]);
const ADDRESSING: Values = Values(&[
    CL_ADDRESS_NONE,
    CL_ADDRESS_CLAMP_TO_EDGE,
    CL_ADDRESS_CLAMP,
    CL_ADDRESS_REPEAT,
    CL_ADDRESS_MIRRORED_REPEAT,
]);
const FILTERS: Values = Values(&[CL_FILTER_NEAREST, CL_FILTER_LINEAR]);
const KINDS: [(ImageKind, u32); 6] = [
    (ImageKind::Line, CL_MEM_OBJECT_IMAGE1D),
    (ImageKind::Line, CL_MEM_OBJECT_IMAGE1D_BUFFER),
    (ImageKind::Plane, CL_MEM_OBJECT_IMAGE2D),
    (ImageKind::Volume, CL_MEM_OBJECT_IMAGE3D),
    (ImageKind::LineArray, CL_MEM_OBJECT_IMAGE1D_ARRAY),
    (ImageKind::PlaneArray, CL_MEM_OBJECT_IMAGE2D_ARRAY),
];

impl<T: Counted + Send + Sync> DriverObject for Object<T> {
    fn handle(&self) -> ur_native_handle_t {
        self.native()
    }
}

/// `None` for a buffer.
fn kind_of(memory: &Object<cl_mem>) -> Result<Option<ImageKind>> {
    let value: u32 = memory.info(CL_MEM_TYPE).value()?;
    Ok(KINDS.iter().find(|(_, own)| *own == value).map(|(kind, _)| *kind))
}

fn describe_image(image: Object<cl_mem>, kind: ImageKind) -> Result<NativeImage> {
    let (api, raw) = (image.api, image.raw());
    // SAFETY: the image outlives the questions.
    let ask = |name| unsafe { info!(api, clGetImageInfo(raw, name)) };
    let [order, channel]: [u32; 2] = ask(CL_IMAGE_FORMAT).value()?;
    let format = ur_image_format_t {
        channelOrder: ur_image_channel_order_t(ORDERS.in_ur(order)),
        channelType: ur_image_channel_type_t(TYPES.in_ur(channel)),
    };
    let last = if kind.is_layered() { CL_IMAGE_ARRAY_SIZE } else { CL_IMAGE_DEPTH };
    let mut extent = [1; 3];
    for (axis, name) in [CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, last].into_iter().enumerate() {
        if kind.axes()[axis] {
            extent[axis] = ask(name).value()?;
        }
    }
    Ok(NativeImage {
        shape: ImageShape { kind, format, extent },
        pixel_size: ask(CL_IMAGE_ELEMENT_SIZE).value()?,
        row_pitch: ask(CL_IMAGE_ROW_PITCH).value()?,
        slice_pitch: if kind.axes()[2] { ask(CL_IMAGE_SLICE_PITCH).value()? } else { 0 },
        size: image.info(CL_MEM_SIZE).value()?,
        object: Arc::new(image.share()?),
    })
}

fn describe_sampler(sampler: Object<cl_sampler>) -> Result<NativeSampler> {
    let ask = |name| sampler.info(name).value::<u32>();
    let sampling = Sampling {
        is_normalized: ask(CL_SAMPLER_NORMALIZED_COORDS)? != 0,
        addressing: ur_sampler_addressing_mode_t(
            ADDRESSING.in_ur(ask(CL_SAMPLER_ADDRESSING_MODE)?),
        ),
        filter: ur_sampler_filter_mode_t(FILTERS.in_ur(ask(CL_SAMPLER_FILTER_MODE)?)),
    };
    Ok(NativeSampler { object: Arc::new(sampler), sampling })
}

impl Images for Context {
    unsafe fn create_image(
        &self,
        shape: &ImageShape,
        flags: ur_mem_flags_t,
        host: Option<InitialPixels>,
    ) -> Result<NativeImage> {
        let ImageShape { kind, format, extent: [width, height, depth] } = *shape;
        let host = host.unwrap_or_default();
        let format = cl_image_format {
            image_channel_order: ORDERS.of(format.channelOrder.0),
            image_channel_data_type: TYPES.of(format.channelType.0),
        };
        let description = cl_image_desc {
            image_type: KINDS.iter().find(|(own, _)| *own == kind).map_or(0, |(_, value)| *value),
            image_width: width,
            image_height: if kind.axes()[1] { height } else { 0 },
            image_depth: if kind == ImageKind::Volume { depth } else { 0 },
            image_array_size: if kind.is_layered() { depth } else { 0 },
            image_row_pitch: host.row_pitch,
            image_slice_pitch: if kind.axes()[2] { host.slice_pitch } else { 0 },
            num_mip_levels: 0,
            num_samples: 0,
            buffer: null_mut(),
        };
        // UR's memory flags have OpenCL's values.
        let (api, flags, host) = (self.driver.api, flags.into(), host.address as *mut c_void);
        // PoCL calls a format that it lacks an invalid operation.
        let name_cause = |error: Error| {
            let pair = [format.image_channel_order, format.image_channel_data_type];
            // SAFETY: the context is live.
            match unsafe { has_format(api, self.raw(), description.image_type, pair) } {
                Ok(false) if error.code() == UR_RESULT_ERROR_INVALID_OPERATION => {
                    error.with_code(UR_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT)
                }
                _ => error,
            }
        };
        // SAFETY: the caller vouches for the host's memory, and the new reference is ours.
        let image = unsafe {
            let made = create!(api, clCreateImage(self.raw(), flags, &format, &description, host));
            Object::adopt(api, made.map_err(name_cause)?)
        };
        describe_image(image, kind)
    }

    unsafe fn import_image(&self, memory: Imported) -> Result<Option<NativeImage>> {
        let borrowed = Imported { owned: false, ..memory };
        // SAFETY: the caller vouches for the handle.
        unsafe {
            let kind = self.import(borrowed, CL_MEM_CONTEXT, |memory| kind_of(&memory))?;
            kind.map(|kind| self.import(memory, CL_MEM_CONTEXT, |own| describe_image(own, kind)))
                .transpose()
        }
    }

    fn create_sampler(&self, sampling: Sampling) -> Result<NativeSampler> {
        let (api, normalized) = (self.driver.api, sampling.is_normalized.into());
        let (addressing, filter) =
            (ADDRESSING.of(sampling.addressing.0), FILTERS.of(sampling.filter.0));
        // SAFETY: the context is live, and the new reference is ours.
        let sampler = unsafe {
            let raw = create!(api, clCreateSampler(self.raw(), normalized, addressing, filter))?;
            Object::adopt(api, raw)
        };
        Ok(NativeSampler { object: Arc::new(sampler), sampling })
    }

    unsafe fn import_sampler(&self, sampler: Imported) -> Result<NativeSampler> {
        // SAFETY: the caller vouches for the handle.
        unsafe { self.import(sampler, CL_SAMPLER_CONTEXT, describe_sampler) }
    }
}

/// Whether kernels read sRGB pixels. Only a context tells its formats.
pub fn reads_srgb(device: &Device) -> Result<bool> {
    let (api, raw) = (device.driver.api, device.raw());
    let none = std::ptr::null();
    // SAFETY: the device is live, and the new reference is ours.
    unsafe {
        let context = create!(api, clCreateContext(none, 1, &raw, none.cast(), null_mut()))?;
        let (context, srgb) = (Object::adopt(api, context), [CL_sRGBA, CL_UNORM_INT8]);
        has_format(api, context.raw(), CL_MEM_OBJECT_IMAGE2D, srgb)
    }
}

/// Whether kernels read such an image. `format` is its channels' order and type.
///
/// # Safety
/// The context is live.
unsafe fn has_format(api: &Api, context: cl_context, kind: u32, format: [u32; 2]) -> Result<bool> {
    // SAFETY: the context is live, and the list has the room stated.
    let formats = enumerate(|room, list: *mut [u32; 2], count| unsafe {
        let flags = CL_MEM_READ_ONLY;
        call!(api, clGetSupportedImageFormats(context, flags, kind, room, list.cast(), count))
    });
    Ok(formats?.contains(&format))
}

/// Drivers disagree on which pitch leads to the next layer of a 1D array, so both do.
fn pitches(kind: ImageKind, pixels: Pixels) -> (usize, usize) {
    match kind {
        ImageKind::LineArray => (pixels.slice_pitch, pixels.slice_pitch),
        _ => (pixels.row_pitch, if kind.axes()[2] { pixels.slice_pitch } else { 0 }),
    }
}

/// # Safety
/// The images and the memory stay until the copy is done.
pub unsafe fn enqueue_copy(api: &Api, slot: Slot<'_>, copy: &ImageCopy) -> Result<()> {
    let (queue, count, waits, event) = slot.parts();
    match (copy.dst, copy.src) {
        (CopyEnd::Image { handle, kind, origin }, CopyEnd::Memory(pixels))
        | (CopyEnd::Memory(pixels), CopyEnd::Image { handle, kind, origin }) => {
            let (image, host) = (cl_mem(handle), pixels.start.address as *mut c_void);
            let (origin, region) =
                (kind.swap_line_layers(origin), kind.swap_line_layers(copy.extent));
            let (at, size, (row, slice)) =
                (origin.as_ptr(), region.as_ptr(), pitches(kind, pixels));
            macro_rules! transfer {
                ($function:ident) => {
                    call!(
                        api,
                        $function(
                            queue, image, CL_FALSE, at, size, row, slice, host, count, waits, event
                        )
                    )
                };
            }
            // SAFETY: the caller vouches for both sides, and each array has three sizes.
            unsafe {
                match copy.dst {
                    CopyEnd::Memory(_) => transfer!(clEnqueueReadImage),
                    CopyEnd::Image { .. } => transfer!(clEnqueueWriteImage),
                }
            }
        }
        (
            CopyEnd::Image { handle: dst, kind: dst_kind, origin: to },
            CopyEnd::Image { handle: src, kind: src_kind, origin: from },
        ) => {
            let (to, from) = (dst_kind.swap_line_layers(to), src_kind.swap_line_layers(from));
            let (dst, src, region) =
                (cl_mem(dst), cl_mem(src), src_kind.swap_line_layers(copy.extent));
            let (to, from, size) = (to.as_ptr(), from.as_ptr(), region.as_ptr());
            // SAFETY: as above.
            unsafe {
                call!(api, clEnqueueCopyImage(queue, src, dst, from, to, size, count, waits, event))
            }
        }
        (CopyEnd::Memory(_), CopyEnd::Memory(_)) => {
            Err(Error::unsupported("an image copy with no image"))
        }
    }
}
