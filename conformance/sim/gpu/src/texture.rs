//! Texture and surface objects.

use std::sync::Arc;

use urchin_sim_engine::memory;
use urchin_sim_engine::{Error, Result, Table, require};

use crate::array::{self, Array, Descriptor, Format};
use crate::{Address, Out, context, sampling};

const INVALID: Error = Error::InvalidValue;

pub const ARRAY: u32 = 0;
pub const MIPMAP: u32 = 1;
pub const LINEAR: u32 = 2;
pub const PITCHED: u32 = 3;

pub const READ_AS_INTEGER: u32 = 1;
pub const NORMALIZED: u32 = 2;
pub const SEAMLESS: u32 = 0x40;

/// `CUDA_RESOURCE_DESC` and `HIP_RESOURCE_DESC`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Resource {
    pub kind: u32,
    /// An array, a mipmap, or an address.
    pub handle: usize,
    pub format: Format,
    /// The bytes of a linear one, or the width, height and pitch of a pitched one.
    pub sizes: [usize; 3],
    rest: [usize; 11],
    flags: u32,
}

/// `CUDA_TEXTURE_DESC` and `HIP_TEXTURE_DESC`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Sampler {
    pub addressing: [u32; 3],
    pub filter: u32,
    pub flags: u32,
    pub anisotropy: u32,
    pub level_filter: u32,
    pub level_bias: f32,
    pub level_range: [f32; 2],
    pub border: [f32; 4],
    reserved: [i32; 12],
}

/// What a vendor demands of a texture over plain memory.
pub struct LinearLimits {
    pub alignment: usize,
    pub pitch_alignment: usize,
    pub line: usize,
    /// The width, the height and the pitch.
    pub plane: [usize; 3],
}

#[derive(Clone, Copy)]
pub(crate) struct Level {
    pub descriptor: Descriptor,
    pub address: Address,
    pub row_pitch: usize,
}

pub(crate) struct View {
    arrays: Vec<usize>,
    pub levels: Vec<Level>,
    /// `None` for a surface.
    pub sampler: Option<Sampler>,
}

pub(crate) static TEXTURES: Table<View> = Table::new("texture");
pub(crate) static SURFACES: Table<View> = Table::new("surface");

pub(crate) fn is_any_on(arrays: &[usize]) -> bool {
    let mut views = TEXTURES.all().into_iter().chain(SURFACES.all());
    views.any(|(_, view)| view.arrays.iter().any(|array| arrays.contains(array)))
}

fn of_arrays(arrays: Vec<usize>, sampler: Option<Sampler>) -> Result<View> {
    let level = |array: Arc<Array>| {
        let Array { descriptor, address, .. } = *array;
        let row_pitch = descriptor.extent[0] * descriptor.format.pixel_size()?;
        Ok(Level { descriptor, address, row_pitch })
    };
    let levels = arrays.iter().map(|&array| level(array::get(array)?)).collect::<Result<_>>()?;
    sampling::offer_kernels();
    Ok(View { arrays, levels, sampler })
}

fn over_memory(resource: &Resource, limits: &LinearLimits) -> Result<Level> {
    let Resource { kind, handle: address, format, sizes, .. } = *resource;
    let pixel = format.pixel_size()?;
    let (is_allowed, [width, height, row_pitch]) = match kind {
        LINEAR => (sizes[0] / pixel <= limits.line, [sizes[0] / pixel, 0, sizes[0]]),
        _ => {
            let fits = (0..3).all(|axis| (1..=limits.plane[axis]).contains(&sizes[axis]));
            let is_aligned = sizes[2].is_multiple_of(limits.pitch_alignment);
            (fits && is_aligned && sizes[2] >= sizes[0] * pixel, sizes)
        }
    };
    require!(is_allowed, INVALID, "no texture has the sizes {sizes:?}");
    require!(address.is_multiple_of(limits.alignment), INVALID, "a misaligned texture");
    let is_known = memory::locate(address, height.saturating_sub(1) * row_pitch + width * pixel)?;
    require!(is_known.is_some(), INVALID, "a texture over pageable memory");
    context::current()?.expect_reach(address)?;
    let descriptor = Descriptor { extent: [width, height, 0], format, flags: 0 };
    Ok(Level { descriptor, address, row_pitch })
}

pub fn create(
    texture: Out<usize>,
    resource: &Resource,
    sampler: &Sampler,
    limits: &LinearLimits,
) -> Result {
    let is_clean = resource.flags == 0 && sampler.reserved == [0; 12];
    require!(is_clean, INVALID, "a reserved field is not 0");
    let is_known = sampler.addressing.iter().all(|&mode| mode <= 3)
        && sampler.filter | sampler.level_filter <= 1
        && sampler.flags & !0x73 == 0;
    require!(is_known, INVALID, "no sampler is {sampler:?}");
    let view = match resource.kind {
        ARRAY => of_arrays(vec![resource.handle], Some(*sampler))?,
        MIPMAP => {
            let is_normalized = sampler.flags & NORMALIZED != 0;
            require!(is_normalized, INVALID, "a mipmap's coordinates are not normalized");
            of_arrays(array::MIPMAPS.get(resource.handle)?.levels.clone(), Some(*sampler))?
        }
        kind => {
            require!(kind <= PITCHED, INVALID, "no resource is of type {kind}");
            let levels = vec![over_memory(resource, limits)?];
            View { levels, ..of_arrays(Vec::new(), Some(*sampler))? }
        }
    };
    let may_be_seamless = view.levels[0].descriptor.has(array::CUBEMAP);
    require!(may_be_seamless || sampler.flags & SEAMLESS == 0, INVALID, "it is no cubemap");
    texture.set_with(|| Ok(TEXTURES.insert(view)))
}

/// `kind` and `array` start the descriptor of the resource.
pub fn create_surface(surface: Out<usize>, kind: u32, array: usize) -> Result {
    require!(kind == ARRAY, INVALID, "a surface is not over an array");
    let Array { descriptor, is_external, .. } = *array::get(array)?;
    require!(descriptor.has(array::SURFACE) || is_external, INVALID, "the array takes no surface");
    surface.set_with(|| Ok(SURFACES.insert(of_arrays(vec![array], None)?)))
}

pub fn destroy(texture: usize) -> Result {
    context::current().and(TEXTURES.remove(texture)).map(drop)
}

pub fn destroy_surface(surface: usize) -> Result {
    context::current().and(SURFACES.remove(surface)).map(drop)
}
