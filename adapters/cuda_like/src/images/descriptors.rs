//! Arrays and textures, in the structs that both drivers take.

use urchin_abi::*;
use urchin_hal::backend::Texels;
use urchin_hal::image::{ImageKind, ImageShape, TextureSampling, channel_count, pixel_size};
use urchin_hal::{driver_constants, driver_structs};

/// The union in a resource's descriptor. Every other member is laid out as the start of this one.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Resource(PitchedResource, [usize; 11]);

driver_structs! {
    STRUCTS;
    struct ArrayDescriptor {
        Width: usize, Height: usize, Depth: usize, Format: u32, NumChannels: u32, Flags: u32,
    }
    #[derive(Default)]
    struct PitchedResource {
        devPtr: usize, format: u32, numChannels: u32, width: usize, height: usize,
        pitchInBytes: usize,
    }
    struct ResourceDescriptor { resType: u32, res: Resource, flags: u32 }
    #[derive(Default)]
    struct TextureDescriptor {
        addressMode: [u32; 3], filterMode: u32, flags: u32, maxAnisotropy: u32,
        mipmapFilterMode: u32, mipmapLevelBias: f32, minMipmapLevelClamp: f32,
        maxMipmapLevelClamp: f32, borderColor: [f32; 4], reserved: [i32; 12],
    }
}

driver_constants! {
    CONSTANTS;
    FORMAT_UNSIGNED_INT8: u32 = 0x01;
    FORMAT_UNSIGNED_INT16: u32 = 0x02;
    FORMAT_UNSIGNED_INT32: u32 = 0x03;
    FORMAT_SIGNED_INT8: u32 = 0x08;
    FORMAT_SIGNED_INT16: u32 = 0x09;
    FORMAT_SIGNED_INT32: u32 = 0x0a;
    FORMAT_HALF: u32 = 0x10;
    FORMAT_FLOAT: u32 = 0x20;
    ARRAY3D_LAYERED: u32 = 1;
    ARRAY3D_SURFACE_LDST: u32 = 2;
    ARRAY3D_CUBEMAP: u32 = 4;
    ARRAY3D_TEXTURE_GATHER: u32 = 8;
    RESOURCE_TYPE_ARRAY: u32 = 0;
    RESOURCE_TYPE_MIPMAPPED_ARRAY: u32 = 1;
    RESOURCE_TYPE_LINEAR: u32 = 2;
    RESOURCE_TYPE_PITCH2D: u32 = 3;
    ADDRESS_MODE_WRAP: u32 = 0;
    ADDRESS_MODE_CLAMP: u32 = 1;
    ADDRESS_MODE_MIRROR: u32 = 2;
    ADDRESS_MODE_BORDER: u32 = 3;
    FILTER_MODE_POINT: u32 = 0;
    FILTER_MODE_LINEAR: u32 = 1;
    TRSF_READ_AS_INTEGER: u32 = 1;
    TRSF_NORMALIZED_COORDINATES: u32 = 2;
    TRSF_SEAMLESS_CUBEMAP: u32 = 0x40;
}

/// A normalized channel is stored as an integer. The texture's flags decide how it is read.
fn storage(channel: ur_image_channel_type_t) -> u32 {
    match channel {
        UR_IMAGE_CHANNEL_TYPE_UNSIGNED_INT8 | UR_IMAGE_CHANNEL_TYPE_UNORM_INT8 => {
            FORMAT_UNSIGNED_INT8
        }
        UR_IMAGE_CHANNEL_TYPE_UNSIGNED_INT16 | UR_IMAGE_CHANNEL_TYPE_UNORM_INT16 => {
            FORMAT_UNSIGNED_INT16
        }
        UR_IMAGE_CHANNEL_TYPE_SIGNED_INT8 | UR_IMAGE_CHANNEL_TYPE_SNORM_INT8 => FORMAT_SIGNED_INT8,
        UR_IMAGE_CHANNEL_TYPE_SIGNED_INT16 | UR_IMAGE_CHANNEL_TYPE_SNORM_INT16 => {
            FORMAT_SIGNED_INT16
        }
        UR_IMAGE_CHANNEL_TYPE_UNSIGNED_INT32 => FORMAT_UNSIGNED_INT32,
        UR_IMAGE_CHANNEL_TYPE_SIGNED_INT32 => FORMAT_SIGNED_INT32,
        UR_IMAGE_CHANNEL_TYPE_HALF_FLOAT => FORMAT_HALF,
        _ => FORMAT_FLOAT,
    }
}

fn flag(holds: bool, flag: u32) -> u32 {
    if holds { flag } else { 0 }
}

fn filter(mode: ur_sampler_filter_mode_t) -> u32 {
    if mode == UR_SAMPLER_FILTER_MODE_LINEAR { FILTER_MODE_LINEAR } else { FILTER_MODE_POINT }
}

impl ArrayDescriptor {
    pub(crate) fn new(shape: &ImageShape, is_writable: bool) -> Self {
        let ImageShape { kind, format, extent } = *shape;
        let [width, height, depth] =
            [0, 1, 2].map(|axis| if kind.axes()[axis] { extent[axis] } else { 0 });
        let kind_flag = match kind {
            ImageKind::Line | ImageKind::Plane | ImageKind::Volume => 0,
            ImageKind::LineArray | ImageKind::PlaneArray => ARRAY3D_LAYERED,
            ImageKind::Cubemap => ARRAY3D_CUBEMAP,
            ImageKind::Gather => ARRAY3D_TEXTURE_GATHER,
        };
        Self {
            Width: width,
            Height: height,
            Depth: depth,
            Format: storage(format.channelType),
            NumChannels: channel_count(format) as u32,
            Flags: kind_flag | flag(is_writable, ARRAY3D_SURFACE_LDST),
        }
    }
}

impl ResourceDescriptor {
    fn of(kind: u32, resource: PitchedResource) -> Self {
        Self { resType: kind, res: Resource(resource, [0; _]), flags: 0 }
    }

    pub(super) fn of_array(array: usize) -> Self {
        Self::of(RESOURCE_TYPE_ARRAY, PitchedResource { devPtr: array, ..Default::default() })
    }

    pub(super) fn new(texels: Texels, shape: &ImageShape) -> Self {
        let (address, pitch) = match texels {
            Texels::Array(array) => return Self::of_array(array),
            Texels::Mipmap(mipmap) => {
                return Self { resType: RESOURCE_TYPE_MIPMAPPED_ARRAY, ..Self::of_array(mipmap) };
            }
            Texels::Linear { address, pitch } => (address, pitch),
        };
        let ImageShape { kind, format, extent: [width, height, _] } = *shape;
        let start = PitchedResource {
            devPtr: address,
            format: storage(format.channelType),
            numChannels: channel_count(format) as u32,
            ..Default::default()
        };
        match kind {
            // A line's size in bytes stands where a plane has its width.
            ImageKind::Line => Self::of(
                RESOURCE_TYPE_LINEAR,
                PitchedResource { width: width * pixel_size(format), ..start },
            ),
            _ => Self::of(
                RESOURCE_TYPE_PITCH2D,
                PitchedResource { width, height, pitchInBytes: pitch, ..start },
            ),
        }
    }
}

impl TextureDescriptor {
    pub(super) fn new(shape: &ImageShape, sampling: &TextureSampling) -> Self {
        let address_mode = |axis: usize| match sampling.addressing[axis] {
            // A border along an axis that the image lacks would be blended into every sample.
            _ if axis >= shape.kind.dimensions() => ADDRESS_MODE_WRAP,
            UR_SAMPLER_ADDRESSING_MODE_CLAMP => ADDRESS_MODE_BORDER,
            UR_SAMPLER_ADDRESSING_MODE_REPEAT => ADDRESS_MODE_WRAP,
            UR_SAMPLER_ADDRESSING_MODE_MIRRORED_REPEAT => ADDRESS_MODE_MIRROR,
            _ => ADDRESS_MODE_CLAMP,
        };
        let reads_fractions = matches!(
            shape.format.channelType,
            UR_IMAGE_CHANNEL_TYPE_UNORM_INT8
                | UR_IMAGE_CHANNEL_TYPE_UNORM_INT16
                | UR_IMAGE_CHANNEL_TYPE_SNORM_INT8
                | UR_IMAGE_CHANNEL_TYPE_SNORM_INT16
        );
        let levels = sampling.levels.unwrap_or_default();
        Self {
            addressMode: [0, 1, 2].map(address_mode),
            filterMode: filter(sampling.filter),
            flags: flag(!reads_fractions, TRSF_READ_AS_INTEGER)
                | flag(sampling.is_normalized, TRSF_NORMALIZED_COORDINATES)
                | flag(sampling.is_seamless, TRSF_SEAMLESS_CUBEMAP),
            maxAnisotropy: levels.anisotropy,
            mipmapFilterMode: filter(levels.filter),
            minMipmapLevelClamp: levels.range[0],
            maxMipmapLevelClamp: levels.range[1],
            ..Self::default()
        }
    }
}
