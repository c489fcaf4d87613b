//! What CUDA alone demands of arrays, textures and their copies. The limits are an H100's.

use urchin_sim_engine::{Error, Result, require};
use urchin_sim_gpu::array::{self, CUBEMAP, Descriptor, GATHER, LAYERED, SURFACE};
use urchin_sim_gpu::texture::{self, LinearLimits, Resource, Sampler};
use urchin_sim_gpu::{In, Out};

const INVALID: Error = Error::InvalidValue;

const LINEAR: LinearLimits = LinearLimits {
    alignment: 512,
    pitch_alignment: 32,
    line: 1 << 28,
    plane: [131_072, 65_000, 2_097_120],
};

/// `CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC`.
#[repr(C)]
pub struct ImportedMipmap {
    offset: u64,
    array: Descriptor,
    levels: u32,
    reserved: [u32; 16],
}

/// A device attribute about images, or 0 for any other.
pub fn attribute(attribute: i32) -> usize {
    match attribute {
        14 => LINEAR.alignment,
        51 => LINEAR.pitch_alignment,
        69 => LINEAR.line,
        70..=72 => LINEAR.plane[attribute as usize - 70],
        21 | 22 | 56 => 131_072,
        23 | 57 => 65_536,
        24..=26 | 58..=60 => 16_384,
        29 | 43 | 62 | 65 => 2048,
        27 | 28 | 42 | 45 | 46 | 52 | 55 | 61 | 63 | 64 | 66 | 73 | 74 | 77 => 32_768,
        _ => 0,
    }
}

fn within_limits(descriptor: Descriptor, is_mipmap: bool) -> Result<Descriptor> {
    // The attributes that limit each axis, for a texture and for a surface.
    let [texture, surface] = match (descriptor.flags & !SURFACE, descriptor.extent) {
        (LAYERED, [_, 0, _]) => [[42, 0, 43], [61, 0, 62]],
        (LAYERED, _) => [[27, 28, 29], [63, 64, 65]],
        (CUBEMAP, _) => [[52; 3], [66; 3]],
        (GATHER, _) => [[45, 46, 0], [56, 57, 0]],
        (_, [_, 0, _]) => [[if is_mipmap { 77 } else { 21 }, 0, 0], [55, 0, 0]],
        (_, [_, _, 0]) => [if is_mipmap { [73, 74, 0] } else { [22, 23, 0] }, [56, 57, 0]],
        _ => [[24, 25, 26], [58, 59, 60]],
    };
    descriptor.expect_within(texture.map(attribute))?;
    if descriptor.has(SURFACE) {
        descriptor.expect_within(surface.map(attribute))?;
    }
    Ok(descriptor)
}

pub fn create(array: Out<usize>, descriptor: In<Descriptor>) -> Result {
    array::create(array, within_limits(*descriptor.get()?, false)?)
}

pub fn create_mipmap(mipmap: Out<usize>, descriptor: In<Descriptor>, levels: u32) -> Result {
    array::create_mipmap(mipmap, within_limits(*descriptor.get()?, true)?, levels, None)
}

pub fn map_mipmap(mipmap: Out<usize>, memory: usize, given: In<ImportedMipmap>) -> Result {
    let ImportedMipmap { offset, array, levels, reserved } = *given.get()?;
    require!(offset == 0 && reserved == [0; 16], INVALID, "an offset or a reserved field is not 0");
    array::create_mipmap(mipmap, within_limits(array, levels > 1)?, levels, Some(memory))
}

pub fn create_texture(
    texture: Out<usize>,
    resource: In<Resource>,
    sampler: In<Sampler>,
    view: usize,
) -> Result {
    require!(view == 0, INVALID, "views of a resource are not simulated");
    texture::create(texture, resource.get()?, sampler.get()?, &LINEAR)
}

pub fn create_surface(surface: Out<usize>, resource: In<Resource>) -> Result {
    let resource = resource.get()?;
    texture::create_surface(surface, resource.kind, resource.handle)
}
