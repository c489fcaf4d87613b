//! CUDA's calls and limits for bindless images, external memory and external semaphores.

use urchin_cuda_like::Handle;
use urchin_cuda_like::external::{Importing, SemaphoreCalls};
use urchin_cuda_like::images::{ImageCalls, ImageDriver, MipmapCalls};
use urchin_cuda_like::status::Status;
use urchin_hal::Result;
use urchin_hal::backend::{Extents, ImageLimits};
use urchin_hal::image::ImageCopy;
use urchin_hal::memory::MemoryKind;

use crate::commands;
use crate::sys::images::*;

/// The driver clamps a texture's anisotropy to this.
const MAX_ANISOTROPY: u32 = 16;

impl ImageDriver for ImageApi {
    fn calls(&self) -> ImageCalls {
        ImageCalls {
            create_array: self.cuArray3DCreate_v2,
            destroy_array: self.cuArrayDestroy,
            create_texture: self.cuTexObjectCreate,
            destroy_texture: self.cuTexObjectDestroy,
            create_surface: self.cuSurfObjectCreate,
            destroy_surface: self.cuSurfObjectDestroy,
            mipmaps: Some(MipmapCalls {
                create: self.cuMipmappedArrayCreate,
                level: self.cuMipmappedArrayGetLevel,
                destroy: self.cuMipmappedArrayDestroy,
            }),
        }
    }

    fn limits(&self, read: &dyn Fn(i32) -> Result<usize>) -> Result<Option<ImageLimits>> {
        let line = |width| read(width).map(|width| [width, 1, 1]);
        let plane = |width, height| Result::<_>::Ok([read(width)?, read(height)?, 1]);
        let lines = |width, layers| plane(width, layers).map(|[x, layers, _]| [x, 1, layers]);
        let solid = |[x, y, z]: [i32; 3]| Result::<_>::Ok([read(x)?, read(y)?, read(z)?]);
        let cube = |width| read(width).map(|width| [width, width, 6]);
        let sampled = Extents {
            line: line(TEXTURE1D_WIDTH)?,
            plane: plane(TEXTURE2D_WIDTH, TEXTURE2D_HEIGHT)?,
            volume: solid([TEXTURE3D_WIDTH, TEXTURE3D_HEIGHT, TEXTURE3D_DEPTH])?,
            line_array: lines(TEXTURE1D_LAYERED_WIDTH, TEXTURE1D_LAYERED_LAYERS)?,
            plane_array: solid([
                TEXTURE2D_LAYERED_WIDTH,
                TEXTURE2D_LAYERED_HEIGHT,
                TEXTURE2D_LAYERED_LAYERS,
            ])?,
            cubemap: cube(TEXTURECUBEMAP_WIDTH)?,
            gather: plane(TEXTURE2D_GATHER_WIDTH, TEXTURE2D_GATHER_HEIGHT)?,
        };
        let surface = plane(SURFACE2D_WIDTH, SURFACE2D_HEIGHT)?;
        let unsampled = Extents {
            line: line(SURFACE1D_WIDTH)?,
            plane: surface,
            volume: solid([SURFACE3D_WIDTH, SURFACE3D_HEIGHT, SURFACE3D_DEPTH])?,
            line_array: lines(SURFACE1D_LAYERED_WIDTH, SURFACE1D_LAYERED_LAYERS)?,
            plane_array: solid([
                SURFACE2D_LAYERED_WIDTH,
                SURFACE2D_LAYERED_HEIGHT,
                SURFACE2D_LAYERED_LAYERS,
            ])?,
            cubemap: cube(SURFACECUBEMAP_WIDTH)?,
            gather: surface,
        };
        Ok(Some(ImageLimits {
            sampled,
            unsampled,
            mipmapped: Extents {
                line: line(TEXTURE1D_MIPMAPPED_WIDTH)?,
                plane: plane(TEXTURE2D_MIPMAPPED_WIDTH, TEXTURE2D_MIPMAPPED_HEIGHT)?,
                volume: sampled.volume,
                ..Extents::default()
            },
            linear: Extents {
                line: line(TEXTURE1D_LINEAR_WIDTH)?,
                plane: plane(TEXTURE2D_LINEAR_WIDTH, TEXTURE2D_LINEAR_HEIGHT)?,
                ..Extents::default()
            },
            base_alignment: read(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT)?,
            pitch_alignment: read(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT)?,
            max_pitch: read(TEXTURE2D_LINEAR_PITCH)?,
            max_anisotropy: MAX_ANISOTROPY,
            addresses_each_axis: true,
            fetches_sampled: true,
        }))
    }

    /// A copy's pitch has 31 bits, and another device's memory needs a call of its own.
    fn copies_directly(&self, copy: &ImageCopy) -> bool {
        copy.memory().is_none_or(|pixels| {
            pixels.start.kind != MemoryKind::Peer && i32::try_from(pixels.row_pitch).is_ok()
        })
    }

    unsafe fn copy(&self, copy: &ImageCopy, stream: Handle) -> Status {
        // SAFETY: the caller vouches for the stream and both sides.
        unsafe { (self.cuMemcpy3DAsync_v2)(&commands::image_copy(copy), stream) }
    }
}

pub fn importing(api: ExternalApi) -> Importing {
    Importing {
        import_memory: api.cuImportExternalMemory,
        destroy_memory: api.cuDestroyExternalMemory,
        map_buffer: api.cuExternalMemoryGetMappedBuffer,
        map_mipmap: Some(api.cuExternalMemoryGetMappedMipmappedArray),
        semaphores: Some(SemaphoreCalls {
            import: api.cuImportExternalSemaphore,
            destroy: api.cuDestroyExternalSemaphore,
            wait: api.cuWaitExternalSemaphoresAsync,
            signal: api.cuSignalExternalSemaphoresAsync,
        }),
        mapped: Default::default(),
    }
}
