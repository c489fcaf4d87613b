//! Plays the kernels of conformance/suite/kernels/images.ptx, by the rules for texture fetching
//! in CUDA's programming guide. Only a pixel's first channel is read.

use urchin_sim_engine::{Error, Launch, Result, memory, require, suite, violation};

use crate::array::{CUBEMAP, GATHER, LAYERED};
use crate::code::number;
use crate::texture::{self, Level, NORMALIZED, READ_AS_INTEGER, SEAMLESS, Sampler};

const FAULT: Error = Error::IllegalAddress;

pub(crate) fn offer_kernels() {
    suite::play_also(play);
}

fn play(name: &str, launch: &Launch) -> Result {
    let argument =
        |index: usize| number(&launch.arguments[index], 0, launch.arguments[index].len());
    match name {
        "sample" => {
            let view = texture::TEXTURES.get(argument(0)).map_err(|_| FAULT)?;
            let texture = Texture { levels: &view.levels, sampler: view.sampler.ok_or(FAULT)? };
            for item in 0..(launch.grid[0] * launch.block[0]) as usize {
                let place = bytes_at(argument(2) + 16 * item, 16)?.cast::<[f32; 4]>();
                // SAFETY: the four numbers lie in an allocation.
                unsafe { place.write(texture.instruction(argument(1), place.read())?) };
            }
        }
        "increment" => {
            let level = texture::SURFACES.get(argument(0)).map_err(|_| FAULT)?.levels[0];
            let sides = level.descriptor.sides();
            let range = [0, 1, 2].map(|axis| (launch.grid[axis] * launch.block[axis]) as usize);
            let fits = range == sides && level.descriptor.format.pixel_size()? == 4;
            require!(fits, FAULT, "a surface of {sides:?} is worked on as one of {range:?}");
            for pixel in 0..sides.iter().product() {
                let word = bytes_at(level.address + 4 * pixel, 4)?.cast::<u32>();
                // SAFETY: the word lies in an allocation.
                unsafe { word.write(word.read().wrapping_add(1)) };
            }
        }
        _ => {}
    }
    Ok(())
}

fn bytes_at(address: usize, size: usize) -> Result<*mut u8> {
    memory::locate(address, size).ok().flatten().map(|_| memory::backing(address)).ok_or(FAULT)
}

struct Texture<'a> {
    levels: &'a [Level],
    sampler: Sampler,
}

/// For each face of a cube: the axis and the sign of its normal, its `s` and its `t`.
const FACES: [[(usize, f32); 3]; 6] = [
    [(0, 1.), (2, -1.), (1, -1.)],
    [(0, -1.), (2, 1.), (1, -1.)],
    [(1, 1.), (0, 1.), (2, 1.)],
    [(1, -1.), (0, 1.), (2, -1.)],
    [(2, 1.), (0, 1.), (1, -1.)],
    [(2, -1.), (0, -1.), (1, -1.)],
];

/// The face that a direction points at, and the place on it from 0 to 1.
fn face_of(direction: [f32; 3]) -> (usize, [f32; 2]) {
    let along = |face: usize, part: usize| direction[FACES[face][part].0] * FACES[face][part].1;
    let face = (0..6).max_by(|&a, &b| along(a, 0).total_cmp(&along(b, 0))).unwrap_or(0);
    (face, [1, 2].map(|part| (along(face, part) / along(face, 0) + 1.) / 2.))
}

impl Texture<'_> {
    /// `form` numbers the kernel's instructions.
    fn instruction(&self, form: usize, [x, y, z, _]: [f32; 4]) -> Result<[f32; 4]> {
        let first = &self.levels[0];
        let has_flag = [0, 0, 0, LAYERED, LAYERED, CUBEMAP, 0, GATHER, 0].get(form);
        let flags = first.descriptor.flags & (LAYERED | CUBEMAP | GATHER);
        require!(has_flag == Some(&flags), FAULT, "instruction {form} does not suit the texture");
        let value = match form {
            0..=2 => self.sample(first, &[x, y, z][..=form], 0)?,
            3 | 4 => self.sample(first, &[x, y][..form - 2], z as usize)?,
            5 => {
                let (face, place) = face_of([x, y, z]);
                let scale =
                    if self.has(NORMALIZED) { 1. } else { first.descriptor.extent[0] as f32 };
                self.sample(first, &place.map(|part| part * scale), face)?
            }
            6 => {
                let [least, most] = self.sampler.level_range;
                let level = z.max(least).min(most).clamp(0., (self.levels.len() - 1) as f32);
                let at = |level: f32| self.sample(&self.levels[level as usize], &[x, y], 0);
                match self.sampler.level_filter {
                    0 => at(level.round())?,
                    _ => {
                        at(level.floor())? * (1. - level.fract())
                            + at(level.ceil())? * level.fract()
                    }
                }
            }
            7 => {
                let [i, j] =
                    [0, 1].map(|axis| (self.in_pixels(first, axis, [x, y][axis]) - 0.5).floor());
                let at = |di, dj| self.texel(first, &[i as isize + di, j as isize + dj], 0);
                return Ok([at(0, 1)?, at(1, 1)?, at(1, 0)?, at(0, 0)?]);
            }
            _ => self.texel(first, &[x as isize], 0)?,
        };
        Ok([value, 0., 0., 1.])
    }

    fn has(&self, flag: u32) -> bool {
        self.sampler.flags & flag != 0
    }

    fn in_pixels(&self, level: &Level, axis: usize, coordinate: f32) -> f32 {
        coordinate * if self.has(NORMALIZED) { level.descriptor.sides()[axis] as f32 } else { 1. }
    }

    fn sample(&self, level: &Level, coordinates: &[f32], layer: usize) -> Result<f32> {
        let is_linear = self.sampler.filter == 1;
        let shift = if is_linear { 0.5 } else { 0. };
        let places = coordinates.iter().enumerate();
        let places: Vec<_> =
            places.map(|(axis, &x)| self.in_pixels(level, axis, x) - shift).collect();
        let corner = |bits: usize| {
            let is_upper = |axis: usize| bits >> axis & 1 == 1;
            let (mut weight, mut index) = (1., Vec::new());
            for (axis, place) in places.iter().enumerate() {
                let part = if is_linear { place - place.floor() } else { 0. };
                weight *= if is_upper(axis) { part } else { 1. - part };
                index.push(place.floor() as isize + isize::from(is_upper(axis)));
            }
            Ok(weight * self.texel(level, &index, layer)?)
        };
        (0..1 << places.len()).map(corner).sum()
    }

    fn texel(&self, level: &Level, index: &[isize], layer: usize) -> Result<f32> {
        let sides = level.descriptor.sides();
        let mut place = [0, 0, layer];
        for (axis, &index) in index.iter().enumerate() {
            let (side, repeats) = (sides[axis] as isize, self.has(NORMALIZED));
            place[axis] = match self.sampler.addressing[axis] {
                _ if (0..side).contains(&index) => index,
                _ if self.has(SEAMLESS) => 0,
                0 if repeats => index.rem_euclid(side),
                2 if repeats => index.rem_euclid(2 * side).min((-1 - index).rem_euclid(2 * side)),
                3 => return Ok(self.sampler.border[0]),
                _ => index.clamp(0, side - 1),
            } as usize;
        }
        if self.has(SEAMLESS) {
            // A pixel beyond a face's edge is the one that its centre points at.
            let (mut direction, side) = ([0.; 3], sides[0] as f32);
            let centre = |axis: usize| (2 * index[axis] + 1) as f32 / side - 1.;
            for ((axis, sign), length) in FACES[layer].into_iter().zip([1., centre(0), centre(1)]) {
                direction[axis] = sign * length;
            }
            let (face, [s, t]) = face_of(direction);
            let [x, y] = [s, t].map(|part| ((part * side) as usize).min(sides[0] - 1));
            place = [x, y, face];
        }
        let (format, [x, y, z]) = (level.descriptor.format, place);
        let size = format.pixel_size()?;
        let bytes =
            bytes_at(level.address + x * size + (y + z * sides[1]) * level.row_pitch, size)?;
        // SAFETY: the pixel lies in an allocation.
        unsafe {
            match (format.code, self.has(READ_AS_INTEGER)) {
                (32, _) => Ok(bytes.cast::<f32>().read()),
                (1, true) => Ok(f32::from_bits(bytes.read().into())),
                (1, false) => Ok(f32::from(bytes.read()) / 255.),
                (code, _) => Err(violation!(FAULT, "sampling format {code} is not simulated")),
            }
        }
    }
}
