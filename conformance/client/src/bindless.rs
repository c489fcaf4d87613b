//! Bindless images.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use urchin_abi::*;

use crate::{Context, Device, Queue, Result, call};

/// A format and a description, as most of these calls take them.
#[derive(Clone, Copy)]
pub struct Layout {
    pub format: ur_image_format_t,
    pub description: ur_image_desc_t,
}

impl Layout {
    /// The last axis of `extent` is the depth or the layers.
    pub fn new(r#type: ur_mem_type_t, format: ur_image_format_t, extent: [usize; 3]) -> Self {
        let [width, height, last] = extent;
        let is_line = [UR_MEM_TYPE_IMAGE1D, UR_MEM_TYPE_IMAGE1D_ARRAY].contains(&r#type);
        let is_volume = r#type == UR_MEM_TYPE_IMAGE3D;
        let description = ur_image_desc_t {
            stype: UR_STRUCTURE_TYPE_IMAGE_DESC,
            pNext: null(),
            r#type,
            width,
            height: if is_line { 0 } else { height },
            depth: if is_volume { last } else { 0 },
            arraySize: if is_volume || last == 1 { 0 } else { last },
            rowPitch: 0,
            slicePitch: 0,
            numMipLevel: 0,
            numSamples: 0,
        };
        Self { format, description }
    }

    pub fn with_levels(mut self, levels: u32) -> Self {
        self.description.numMipLevel = levels;
        self
    }

    pub fn with_pitch(mut self, row_pitch: usize) -> Self {
        self.description.rowPitch = row_pitch;
        self
    }
}

type Release = unsafe extern "C" fn(ur_context_handle_t, ur_device_handle_t, usize) -> ur_result_t;

/// Image memory, or a sampled or unsampled handle. It is given back when dropped.
pub struct Bindless {
    pub handle: usize,
    context: Context,
    device: Device,
    release: Release,
}

impl Drop for Bindless {
    fn drop(&mut self) {
        // SAFETY: the handle came from this context and device, and is not used again.
        unsafe { (self.release)(self.context.raw(), self.device.raw(), self.handle) };
    }
}

impl Context {
    fn bindless(
        &self,
        device: &Device,
        release: Release,
        create: impl FnOnce(&mut usize) -> Result,
    ) -> Result<Bindless> {
        let mut handle = 0;
        create(&mut handle)?;
        Ok(Bindless { handle, context: self.clone(), device: device.clone(), release })
    }

    pub fn allocate_image(&self, device: &Device, layout: Layout) -> Result<Bindless> {
        let free = match layout.description.numMipLevel {
            0 | 1 => self.api().urBindlessImagesImageFreeExp,
            _ => self.api().urBindlessImagesMipmapFreeExp,
        };
        let (context, on, Layout { format, description }) = (self.raw(), device.raw(), &layout);
        // SAFETY: the handles are live, and the pointers outlive the call.
        self.bindless(device, free, |out| unsafe {
            call!(
                self.adapter(),
                urBindlessImagesImageAllocateExp(context, on, format, description, out)
            )
        })
    }

    /// # Safety
    /// The external memory is live.
    pub unsafe fn map_image(
        &self,
        device: &Device,
        layout: Layout,
        memory: ur_exp_external_mem_handle_t,
    ) -> Result<Bindless> {
        let (context, on, Layout { format, description }) = (self.raw(), device.raw(), &layout);
        // SAFETY: the handles are live, and the pointers outlive the call.
        self.bindless(device, self.api().urBindlessImagesImageFreeExp, |out| unsafe {
            call!(
                self.adapter(),
                urBindlessImagesMapExternalArrayExp(context, on, format, description, memory, out)
            )
        })
    }

    /// # Safety
    /// The sampler's chain is valid.
    pub unsafe fn sampled_image(
        &self,
        device: &Device,
        (memory, layout): (usize, Layout),
        sampler: &ur_sampler_desc_t,
    ) -> Result<Bindless> {
        let (context, on, Layout { format, description }) = (self.raw(), device.raw(), &layout);
        // SAFETY: the handles are live, and the pointers outlive the call.
        self.bindless(
            device,
            self.api().urBindlessImagesSampledImageHandleDestroyExp,
            |out| unsafe {
                call!(
                    self.adapter(),
                    urBindlessImagesSampledImageCreateExp(
                        context,
                        on,
                        memory,
                        format,
                        description,
                        sampler,
                        out
                    )
                )
            },
        )
    }

    pub fn unsampled_image(
        &self,
        device: &Device,
        (memory, layout): (usize, Layout),
    ) -> Result<Bindless> {
        let (context, on, Layout { format, description }) = (self.raw(), device.raw(), &layout);
        // SAFETY: the handles are live, and the pointers outlive the call.
        self.bindless(
            device,
            self.api().urBindlessImagesUnsampledImageHandleDestroyExp,
            |out| unsafe {
                call!(
                    self.adapter(),
                    urBindlessImagesUnsampledImageCreateExp(
                        context,
                        on,
                        memory,
                        format,
                        description,
                        out
                    )
                )
            },
        )
    }

    pub fn mipmap_level(&self, device: &Device, mipmap: usize, level: u32) -> Result<usize> {
        let (context, on, mut handle) = (self.raw(), device.raw(), 0);
        // SAFETY: the handles are live, and the output is writable.
        unsafe {
            call!(
                self.adapter(),
                urBindlessImagesMipmapGetLevelExp(context, on, mipmap, level, &mut handle)
            )
        }?;
        Ok(handle)
    }
}

/// One side of a copy of pixels.
#[derive(Clone, Copy)]
pub struct PixelSide {
    pub address: usize,
    pub layout: Layout,
    /// The first is in bytes.
    pub origin: [usize; 3],
    pub is_image: bool,
}

impl PixelSide {
    pub fn image(handle: usize, layout: Layout) -> Self {
        Self { address: handle, layout, origin: [0; 3], is_image: true }
    }

    pub fn memory(address: *const u8, layout: Layout) -> Self {
        Self { is_image: false, ..Self::image(address as usize, layout) }
    }

    pub fn at(self, origin: [usize; 3]) -> Self {
        Self { origin, ..self }
    }
}

impl Queue {
    /// `extent` counts bytes along the first axis. Plain memory is said to be the host's.
    ///
    /// # Safety
    /// Pageable memory stays valid until the copy has ended.
    pub unsafe fn copy_pixels(&self, dst: PixelSide, src: PixelSide, extent: [usize; 3]) -> Result {
        let offset = |origin: [usize; 3]| {
            let [x, y, z] = origin.map(|index| index as u64);
            ur_rect_offset_t { x, y, z }
        };
        let ur_rect_offset_t { x: width, y: height, z: depth } = offset(extent);
        let mut region = ur_exp_image_copy_region_t {
            stype: UR_STRUCTURE_TYPE_EXP_IMAGE_COPY_REGION,
            pNext: null(),
            srcOffset: offset(src.origin),
            dstOffset: offset(dst.origin),
            copyExtent: ur_rect_region_t { width, height, depth },
        };
        let (direction, sides) = match (src.is_image, dst.is_image) {
            (false, true) => {
                (UR_EXP_IMAGE_COPY_FLAG_HOST_TO_DEVICE, UR_EXP_IMAGE_COPY_INPUT_TYPES_MEM_TO_IMAGE)
            }
            (true, false) => {
                (UR_EXP_IMAGE_COPY_FLAG_DEVICE_TO_HOST, UR_EXP_IMAGE_COPY_INPUT_TYPES_IMAGE_TO_MEM)
            }
            (true, true) => (
                UR_EXP_IMAGE_COPY_FLAG_DEVICE_TO_DEVICE,
                UR_EXP_IMAGE_COPY_INPUT_TYPES_IMAGE_TO_IMAGE,
            ),
            (false, false) => {
                (UR_EXP_IMAGE_COPY_FLAG_HOST_TO_HOST, UR_EXP_IMAGE_COPY_INPUT_TYPES_MEM_TO_MEM)
            }
        };
        let (from, to) = (&src.layout, &dst.layout);
        // SAFETY: the queue is live, and the caller vouches for the memory.
        let code = unsafe {
            (self.api().urBindlessImagesImageCopyExp)(
                self.raw(),
                src.address as *const c_void,
                dst.address as *mut c_void,
                &from.description,
                &to.description,
                &from.format,
                &to.format,
                &mut region,
                direction,
                sides,
                0,
                null(),
                null_mut(),
            )
        };
        self.adapter().check("urBindlessImagesImageCopyExp", code)
    }
}
