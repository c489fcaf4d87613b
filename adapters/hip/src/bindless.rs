//! HIP's calls and limits for bindless images and external memory.
//!
//! On Linux the runtime has no mipmaps, cubemaps or external semaphores. An image in external memory
//! is a mipmap to it.

use urchin_cuda_like::Handle;
use urchin_cuda_like::external::Importing;
use urchin_cuda_like::images::{ImageCalls, ImageDriver};
use urchin_cuda_like::status::Status;
use urchin_hal::Result;
use urchin_hal::backend::{Extents, ImageLimits};
use urchin_hal::image::{CopyEnd, ImageCopy, ImageKind};
use urchin_hal::memory::MemoryKind;

use crate::sys::images::*;
use crate::sys::{from_6, hipDeviceAttributeMaxPitch};

/// No attribute tells the number of layers. HSA demands this many of every device with images.
const MAX_LAYERS: usize = 2048;
/// The limit of a line over USM is told in bytes, for pixels of this size.
const WIDEST_PIXEL: usize = 16;

impl ImageDriver for ImageApi {
    fn calls(&self) -> ImageCalls {
        ImageCalls {
            create_array: self.hipArray3DCreate,
            destroy_array: self.hipArrayDestroy,
            create_texture: self.hipTexObjectCreate,
            destroy_texture: self.hipTexObjectDestroy,
            create_surface: self.hipCreateSurfaceObject,
            destroy_surface: self.hipDestroySurfaceObject,
            mipmaps: None,
        }
    }

    fn limits(&self, read: &dyn Fn(i32) -> Result<usize>) -> Result<Option<ImageLimits>> {
        if read(hipDeviceAttributeImageSupport)? == 0 {
            return Ok(None);
        }
        let line = read(hipDeviceAttributeMaxTexture1DWidth)?;
        let width = read(hipDeviceAttributeMaxTexture2DWidth)?;
        let height = read(hipDeviceAttributeMaxTexture2DHeight)?;
        let arrays = Extents {
            line: [line, 1, 1],
            plane: [width, height, 1],
            volume: [
                read(hipDeviceAttributeMaxTexture3DWidth)?,
                read(hipDeviceAttributeMaxTexture3DHeight)?,
                read(hipDeviceAttributeMaxTexture3DDepth)?,
            ],
            line_array: [line, 1, MAX_LAYERS],
            plane_array: [width, height, MAX_LAYERS],
            ..Extents::default()
        };
        // A texture over USM has to stay below each limit.
        let [line, width, height] =
            [read(hipDeviceAttributeMaxTexture1DLinear)? / WIDEST_PIXEL, width, height]
                .map(|limit| limit.saturating_sub(1));
        Ok(Some(ImageLimits {
            sampled: arrays,
            unsampled: arrays,
            mipmapped: Extents::default(),
            linear: Extents { line: [line, 1, 1], plane: [width, height, 1], ..Extents::default() },
            base_alignment: read(hipDeviceAttributeTextureAlignment)?,
            pitch_alignment: read(hipDeviceAttributeTexturePitchAlignment)?,
            max_pitch: read(hipDeviceAttributeMaxPitch)?,
            max_anisotropy: 0,
            addresses_each_axis: false,
            // DPC++ has no such instructions for AMD.
            fetches_sampled: false,
        }))
    }

    /// The runtime's kernel counts the start and the pitches in pixels, and reaches no peer.
    fn copies_directly(&self, copy: &ImageCopy) -> bool {
        copy.memory().is_none_or(|pixels| {
            pixels.start.kind != MemoryKind::Peer
                && (pixels.start.address | pixels.row_pitch).is_multiple_of(copy.pixel_size)
        })
    }

    unsafe fn copy(&self, copy: &ImageCopy, stream: Handle) -> Status {
        // SAFETY: the caller vouches for the stream and both sides.
        unsafe { (self.hipDrvMemcpy3DAsync)(&mut image_copy(copy), stream) }
    }
}

/// The runtime counts the layers of a 1D array along the second axis.
fn image_copy(copy: &ImageCopy) -> HIP_MEMCPY3D {
    let is_of_lines = [copy.dst, copy.src]
        .iter()
        .any(|end| matches!(end, CopyEnd::Image { kind: ImageKind::LineArray, .. }));
    let axes = |[x, y, z]: [usize; 3]| match is_of_lines {
        true => [x * copy.pixel_size, z, y],
        false => [x * copy.pixel_size, y, z],
    };
    let side = |end| match end {
        CopyEnd::Image { handle, origin, .. } => CopySide {
            origin: axes(origin),
            memory_type: hipMemoryTypeArray,
            array: handle,
            ..CopySide::default()
        },
        CopyEnd::Memory(pixels) => {
            let pitch = if is_of_lines { pixels.slice_pitch } else { pixels.row_pitch };
            let (address, height) = (pixels.start.address, pixels.slice_pitch / pitch);
            let memory_type = match pixels.start.kind {
                MemoryKind::Pageable => from_6::hipMemoryTypeHost,
                _ => from_6::hipMemoryTypeDevice,
            };
            let (host, device) = (address, address);
            CopySide { memory_type, host, device, pitch, height, ..CopySide::default() }
        }
    };
    HIP_MEMCPY3D { src: side(copy.src), dst: side(copy.dst), extent: axes(copy.extent) }
}

pub fn importing(api: ExternalApi) -> Importing {
    Importing {
        import_memory: api.hipImportExternalMemory,
        destroy_memory: api.hipDestroyExternalMemory,
        map_buffer: api.hipExternalMemoryGetMappedBuffer,
        map_mipmap: None,
        semaphores: None,
        mapped: Default::default(),
    }
}
