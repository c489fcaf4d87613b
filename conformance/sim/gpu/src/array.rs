//! Arrays and mipmaps. Their pixels are packed in device memory whose address no caller learns.

use std::sync::Arc;

use urchin_sim_engine::memory::{self, Kind, Request};
use urchin_sim_engine::{Error, Op, Rect, Result, Table, require, violation};

use crate::{Address, Out, capture, context, external, stream};

const INVALID: Error = Error::InvalidValue;

pub const LAYERED: u32 = 1;
pub const SURFACE: u32 = 2;
pub const CUBEMAP: u32 = 4;
pub const GATHER: u32 = 8;

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Format {
    pub code: u32,
    pub channels: u32,
}

impl Format {
    pub fn pixel_size(self) -> Result<usize> {
        require!(matches!(self.channels, 1 | 2 | 4), INVALID, "{} channels", self.channels);
        let channel = match self.code {
            1 | 8 => 1,
            2 | 9 | 16 => 2,
            3 | 10 | 32 => 4,
            other => return Err(violation!(INVALID, "no format is {other:#x}")),
        };
        Ok(channel * self.channels as usize)
    }
}

/// `CUDA_ARRAY3D_DESCRIPTOR` and `HIP_ARRAY3D_DESCRIPTOR`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Descriptor {
    /// 0 along an axis that it lacks.
    pub extent: [usize; 3],
    pub format: Format,
    pub flags: u32,
}

impl Descriptor {
    pub fn has(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }

    pub fn sides(&self) -> [usize; 3] {
        self.extent.map(|side| side.max(1))
    }

    /// What both drivers demand of the extent and the flags.
    fn check(&self) -> Result {
        let [width, height, depth] = self.extent;
        let is_sound = match self.flags & !SURFACE {
            0 => height > 0 || depth == 0,
            LAYERED => depth > 0,
            CUBEMAP => height == width && depth == 6,
            GATHER => height > 0 && depth == 0,
            _ => false,
        };
        require!(width > 0 && is_sound, INVALID, "no array is {self:?}");
        Ok(())
    }

    pub fn expect_within(&self, largest: [usize; 3]) -> Result {
        let fits = (0..3).all(|axis| self.extent[axis] <= largest[axis]);
        require!(fits, INVALID, "{self:?} is larger than {largest:?}");
        Ok(())
    }

    fn level(mut self, level: u32) -> Self {
        let axes = if self.has(LAYERED | CUBEMAP) { 2 } else { 3 };
        let sides = self.extent[..axes].iter_mut().filter(|side| **side > 0);
        sides.for_each(|side| *side = (*side >> level).max(1));
        self
    }

    fn size(&self) -> Result<usize> {
        Ok(self.sides().iter().product::<usize>() * self.format.pixel_size()?)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Array {
    pub descriptor: Descriptor,
    pub address: Address,
    pub context: usize,
    pub is_external: bool,
}

pub(crate) struct Mipmap {
    pub levels: Vec<usize>,
}

static ARRAYS: Table<Array> = Table::new("array");
static LEVELS: Table<Array> = Table::uncounted("array");
pub(crate) static MIPMAPS: Table<Mipmap> = Table::new("mipmap");

/// An array or a mipmap's level, of whichever context.
pub(crate) fn any(handle: usize) -> Result<Arc<Array>> {
    LEVELS.find(handle).map_or_else(|| ARRAYS.get(handle), Ok)
}

pub fn get(handle: usize) -> Result<Arc<Array>> {
    let array = any(handle)?;
    context::current()?.expect_own(array.context, "array").map(|()| array)
}

/// The levels of one allocation, which is `imported` memory if that is given.
fn allocate(descriptor: Descriptor, count: u32, imported: Option<usize>) -> Result<Vec<Array>> {
    descriptor.check()?;
    capture::permit_unsafe_call()?;
    let longest = descriptor.extent.into_iter().max().unwrap_or(1);
    require!((1..=longest.ilog2() + 1).contains(&count), INVALID, "{count} levels");
    let levels = || (0..count).map(|level| descriptor.level(level));
    let size = levels().map(|level| level.size()).sum::<Result<usize>>()?;
    let context = context::current()?;
    let (device, owner) = (context.device, context.handle);
    let mut next = match imported {
        Some(memory) => external::map(memory, 0, size),
        None => {
            memory::allocate(Request { kind: Kind::Device, size, alignment: 256, device, owner })
        }
    }?;
    let place = |descriptor: Descriptor| {
        let address = next;
        next += descriptor.size()?;
        Ok(Array { descriptor, address, context: owner, is_external: imported.is_some() })
    };
    levels().map(place).collect()
}

pub fn create(array: Out<usize>, descriptor: Descriptor) -> Result {
    array.set_with(|| Ok(ARRAYS.insert(allocate(descriptor, 1, None)?[0])))
}

pub fn create_mipmap(
    mipmap: Out<usize>,
    descriptor: Descriptor,
    count: u32,
    imported: Option<usize>,
) -> Result {
    mipmap.set_with(|| {
        let levels = allocate(descriptor, count, imported)?;
        let levels = levels.into_iter().map(|level| LEVELS.insert(level)).collect();
        Ok(MIPMAPS.insert(Mipmap { levels }))
    })
}

pub fn level(array: Out<usize>, mipmap: usize, level: u32) -> Result {
    let found = MIPMAPS.get(mipmap)?.levels.get(level as usize).copied();
    array.set(found.ok_or_else(|| violation!(INVALID, "the mipmap has no level {level}"))?)
}

fn release(arrays: &[usize], address: Address) -> Result {
    let is_free = !crate::texture::is_any_on(arrays);
    require!(is_free, INVALID, "an array is destroyed before its texture or surface");
    crate::memory::free(address)
}

pub fn destroy(handle: usize) -> Result {
    release(&[handle], ARRAYS.remove(handle)?.address)
}

pub fn destroy_mipmap(handle: usize) -> Result {
    let mipmap = MIPMAPS.remove(handle)?;
    let levels = mipmap.levels.iter().map(|&level| LEVELS.remove(level));
    release(&mipmap.levels, levels.collect::<Result<Vec<_>>>()?[0].address)
}

/// Where a box of bytes starts, with its pitches.
#[derive(Clone, Copy)]
pub struct Corner {
    pub address: Address,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl Array {
    /// `origin` and `extent` count bytes along the first axis.
    pub fn corner(&self, origin: [usize; 3], extent: [usize; 3]) -> Result<Corner> {
        let ([width, height, depth], pixel) =
            (self.descriptor.sides(), self.descriptor.format.pixel_size()?);
        let is_whole = (origin[0] | extent[0]).is_multiple_of(pixel);
        require!(is_whole, INVALID, "a copy splits a pixel of {pixel} bytes");
        let sides = [width * pixel, height, depth];
        let is_inside = (0..3).all(|axis| origin[axis].saturating_add(extent[axis]) <= sides[axis]);
        require!(is_inside, INVALID, "{extent:?} at {origin:?} leave an array of {sides:?}");
        let start =
            Corner { address: self.address, row_pitch: sides[0], slice_pitch: sides[0] * height };
        Ok(start.at(origin))
    }
}

impl Corner {
    pub fn at(self, [x, y, z]: [usize; 3]) -> Self {
        Self { address: self.address + x + y * self.row_pitch + z * self.slice_pitch, ..self }
    }

    pub fn slice(self, index: usize, [width, height, _]: [usize; 3]) -> Rect {
        Rect { address: self.at([0, 0, index]).address, pitch: self.row_pitch, width, height }
    }
}

pub fn copy(dst: Corner, src: Corner, extent: [usize; 3], stream: usize) -> Result {
    let stream = stream::for_work(stream)?;
    let slice = |index| Op::Copy { dst: dst.slice(index, extent), src: src.slice(index, extent) };
    (0..extent[2]).try_for_each(|index| stream.submit(slice(index)))
}
