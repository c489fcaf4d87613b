//! What HIP alone demands of arrays, textures and their copies, as ROCm 6.3 to 7 do on Linux.

use urchin_sim_engine::memory::{self, Kind};
use urchin_sim_engine::{Error, Result, require, settings, violation};
use urchin_sim_gpu::array::{self, CUBEMAP, Corner, Descriptor, LAYERED};
use urchin_sim_gpu::texture::{self, ARRAY, LinearLimits, MIPMAP, Resource, Sampler};
use urchin_sim_gpu::{Address, In, Out, context, stream};

use crate::device::architecture;

const INVALID: Error = Error::InvalidValue;
const NOT_SUPPORTED: Error = Error::Code(801);

const SIDE: usize = 16_384;
const LAYERS: usize = 8192;
const LINEAR: LinearLimits = LinearLimits {
    alignment: 256,
    pitch_alignment: 256,
    line: (1 << 27) - 1,
    plane: [SIDE - 1, SIDE - 1, usize::MAX],
};

const HOST: u32 = 1;
const DEVICE: u32 = 2;
const IN_ARRAY: u32 = 10;

/// The start of `hipResourceDesc`.
#[repr(C)]
pub struct RuntimeResource(u32, usize, [usize; 6]);

#[repr(C)]
struct Side {
    origin: [usize; 3],
    level: usize,
    memory_type: u32,
    host: Address,
    device: Address,
    array: usize,
    pitch: usize,
    height: usize,
}

/// `HIP_MEMCPY3D`.
#[repr(C)]
pub struct Copy3D {
    src: Side,
    dst: Side,
    extent: [usize; 3],
}

/// The MI300 has no texture unit.
fn has_images() -> bool {
    !architecture().starts_with("gfx94")
}

/// A device attribute about images, if it is one.
pub fn attribute(attribute: i32) -> Option<i32> {
    Some(match attribute {
        10014 => has_images().into(),
        39 | 43 | 44 | 49 | 50 => SIDE as i32,
        51 => LAYERS as i32,
        // In bytes, for pixels of 16.
        41 => i32::MAX,
        81 => LINEAR.alignment as i32,
        82 => LINEAR.pitch_alignment as i32,
        _ => return None,
    })
}

pub fn create(array: Out<usize>, descriptor: In<Descriptor>) -> Result {
    let descriptor = *descriptor.get()?;
    require!(has_images(), NOT_SUPPORTED, "the device has no images");
    require!(!descriptor.has(CUBEMAP), INVALID, "the runtime has no cubemaps");
    descriptor.expect_within([SIDE, SIDE, LAYERS])?;
    array::create(array, descriptor)
}

/// Destroying an array or either kind of object first waits for every stream.
pub fn after_work(handle: usize, destroy: fn(usize) -> Result) -> Result {
    let finished = stream::finish_context(&*context::current()?);
    destroy(handle).and(finished)
}

pub fn create_texture(
    texture: Out<usize>,
    resource: In<Resource>,
    sampler: In<Sampler>,
    view: usize,
) -> Result {
    let (resource, sampler) = (resource.get()?, sampler.get()?);
    let is_plain = view == 0 && sampler.anisotropy == 0 && sampler.level_bias == 0.;
    require!(is_plain && resource.kind != MIPMAP, NOT_SUPPORTED, "{sampler:?} for {resource:?}");
    if resource.kind == ARRAY && sampler.filter == 1 && architecture().starts_with("gfx90a") {
        // Only the runtime knows this limit, so passing it is no violation.
        if array::get(resource.handle)?.descriptor.extent[2] > 0 {
            return Err(NOT_SUPPORTED);
        }
    }
    texture::create(texture, resource, sampler, &LINEAR)
}

pub fn create_surface(surface: Out<usize>, resource: In<RuntimeResource>) -> Result {
    let RuntimeResource(kind, array, _) = *resource.get()?;
    texture::create_surface(surface, kind, array)
}

/// A 1D array has its layers along the second axis, and the memory's slice pitch leads to the next.
pub fn copy(copy: In<Copy3D>, stream: usize) -> Result {
    let Copy3D { src, dst, extent } = copy.get()?;
    let side = [src, dst].into_iter().find(|side| side.memory_type == IN_ARRAY);
    let side = side.ok_or_else(|| violation!(INVALID, "only copies of arrays are simulated"))?;
    let descriptor = array::get(side.array)?.descriptor;
    let is_of_lines = descriptor.has(LAYERED) && descriptor.extent[1] == 0;
    let axes = |[x, y, z]: [usize; 3]| if is_of_lines { [x, z, y] } else { [x, y, z] };
    let (extent, pixel) = (axes(*extent), descriptor.format.pixel_size()?);
    let mut is_pageable = false;
    let mut corner = |side: &Side| {
        if side.memory_type == IN_ARRAY {
            return array::get(side.array)?.corner(axes(side.origin), extent);
        }
        let address = if side.memory_type == HOST { side.host } else { side.device };
        let found = memory::find(address);
        let is_named_rightly =
            side.memory_type == HOST || side.memory_type == DEVICE && found.is_some();
        require!(
            is_named_rightly,
            INVALID,
            "memory type {} is given for {found:?}",
            side.memory_type
        );
        let own = context::current()?.device;
        let is_local = found.is_none_or(|it| it.kind != Kind::Device || it.device == own);
        require!(is_local, INVALID, "an image is copied to or from another device's memory");
        require!(side.level == 0 && side.height >= extent[1], INVALID, "a level, or too few rows");
        is_pageable |= found.is_none() && !settings::get().pageable_access;
        // The kernel that copies counts in pixels, and drops what is left over.
        let [address, row_pitch, slice_pitch] =
            [address, side.pitch, side.pitch * side.height].map(|bytes| bytes - bytes % pixel);
        Ok(Corner { address, row_pitch, slice_pitch }.at(axes(side.origin)))
    };
    array::copy(corner(dst)?, corner(src)?, extent, stream)?;
    if is_pageable && dst.memory_type == HOST { stream::get(stream)?.finish() } else { Ok(()) }
}
