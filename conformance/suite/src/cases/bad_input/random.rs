//! Fuzzes the argument checks with boundary values, and compares each result with the spec's rules,
//! computed without overflow.

use fastrand::Rng;
use urchin_client::abi::*;
use urchin_client::{Command, Side, Transfer};

use super::{SIZE, Scene};
use crate::cases::Seeds;
use crate::outcome::{Outcome, same};
use crate::rig::Rig;
use crate::script::{noise, repeated};

const CALLS_PER_SEED: usize = 50;

/// One side of a box. All numbers are the caller's.
#[derive(Clone, Copy, Debug, Default)]
struct End {
    origin: [usize; 3],
    /// Between rows and between slices.
    pitches: [usize; 2],
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Call {
    Fill,
    Fill2D,
    BufferFill,
    Copy,
    Copy2D,
    BufferCopy,
    BoxCopy,
}

#[derive(Debug)]
struct Request {
    call: Call,
    dst: End,
    src: End,
    size: [usize; 3],
    pattern: usize,
}

pub fn transfers(rig: &Rig, seeds: Seeds) -> Outcome {
    let scene = Scene::new(rig)?;
    let (mut memory, mut buffer) = (noise(0, SIZE), noise(3, SIZE));
    for seed in (0..seeds.count).map(|n| seeds.first.wrapping_add(n)) {
        let mut random = Rng::with_seed(seed);
        for request in std::iter::repeat_with(|| Request::new(&mut random)).take(CALLS_PER_SEED) {
            let model = if request.is_on_buffers() { &mut buffer } else { &mut memory };
            request
                .judge(&scene, model)
                .map_err(|stop| stop.during(format!("seed {seed}, {request:?}")))?;
        }
    }
    Ok(())
}

fn number(random: &mut Rng) -> usize {
    let edges = [0, SIZE / 64, SIZE / 2, SIZE, 1 << 31, 1 << 32, 1 << 52, 1 << 63];
    match random.u8(..10) {
        0..4 => random.usize(..5),
        4..7 => random.usize(..70),
        _ => edges[random.usize(..edges.len())].wrapping_add(random.usize(..5)).wrapping_sub(2),
    }
}

impl Request {
    fn new(random: &mut Rng) -> Self {
        use Call::*;
        let call = [Fill, Fill2D, BufferFill, Copy, Copy2D, BufferCopy, BoxCopy][random.usize(..7)];
        let axes = match call {
            BoxCopy => 3,
            Fill2D | Copy2D => 2,
            _ => 1,
        };
        let size = [0, 1, 2].map(|axis| if axis < axes { number(random) } else { 1 });
        let mut end = || {
            // Half of all pitches are near what fits.
            let row = if random.bool() {
                number(random)
            } else {
                size[0].wrapping_add(random.usize(..3))
            };
            let slice = if random.bool() {
                number(random)
            } else {
                row.wrapping_mul(size[1].wrapping_add(random.usize(..2)))
            };
            let mut origin = [0, 1, 2].map(|axis| {
                if axis == 0 || (axes == 3 && random.bool()) { number(random) } else { 0 }
            });
            if !matches!(call, BufferFill | BufferCopy | BoxCopy) {
                // A pointer outside its allocation might happen to be valid pageable memory.
                origin[0] %= SIZE;
            }
            End { origin, pitches: [row, slice] }
        };
        Self { call, dst: end(), src: end(), size, pattern: random.usize(..5) }
    }

    fn is_on_buffers(&self) -> bool {
        matches!(self.call, Call::BufferFill | Call::BufferCopy | Call::BoxCopy)
    }

    fn is_fill(&self) -> bool {
        matches!(self.call, Call::Fill | Call::Fill2D | Call::BufferFill)
    }

    /// Where each row starts, or `None` if this side breaks a rule.
    fn rows(&self, end: End) -> Option<Vec<usize>> {
        let [width, height, depth] = self.size.map(|size| size as u128);
        let [mut row, mut slice] = end.pitches.map(|pitch| pitch as u128);
        let may_be_empty = matches!(self.call, Call::Copy2D | Call::BufferCopy);
        if height == 0 || depth == 0 || (width == 0 && !may_be_empty) {
            return None;
        }
        match self.call {
            Call::BoxCopy => {
                row = if row == 0 { width } else { row };
                slice = if slice == 0 { row * height } else { slice };
                (row >= width
                    && slice >= row * height
                    && slice % row == 0
                    && slice <= u64::MAX.into())
                .then_some(())?;
            }
            Call::Fill2D | Call::Copy2D => (row >= width.max(1)).then_some(())?,
            _ => {}
        }
        let [x, y, z] = end.origin.map(|index| index as u128);
        let at = |y: u128, z: u128| {
            y.saturating_mul(row).saturating_add(z.saturating_mul(slice)).saturating_add(x)
        };
        let past = at(y + height - 1, z + depth - 1).saturating_add(width);
        if self.call == Call::Copy2D && width == 0 {
            return (past - x <= u64::MAX.into()).then(Vec::new);
        }
        (past <= SIZE as u128).then(|| {
            (0..height * depth).map(|n| at(y + n % height, z + n / height) as usize).collect()
        })
    }

    /// Changes the model, unless the request has to be refused.
    fn predict(&self, pattern: &[u8], model: &mut [u8]) -> Option<()> {
        let (rows, width) = (self.rows(self.dst)?, self.size[0]);
        let dense = if self.is_fill() {
            let size = rows.len() * width;
            (size.is_multiple_of(pattern.len())).then(|| repeated(pattern, size))?
        } else {
            let source = noise(if self.is_on_buffers() { 4 } else { 1 }, SIZE);
            self.rows(self.src)?
                .into_iter()
                .flat_map(|row| source[row..row + width].to_vec())
                .collect()
        };
        rows.into_iter().enumerate().for_each(|(n, row)| {
            model[row..row + width].copy_from_slice(&dense[n * width..][..width])
        });
        Some(())
    }

    fn command<'a>(&self, scene: &Scene<'_>, pattern: &'a [u8]) -> Command<'a> {
        let ([width, height, depth], [to, from]) =
            (self.size, [self.dst, self.src].map(|end| end.origin[0]));
        let (dst, src, size) = (scene.dst.at(to), scene.src.at(from), width);
        let [dst_pitch, src_pitch] = [self.dst, self.src].map(|end| end.pitches[0]);
        let side = |End { origin, pitches: [row_pitch, slice_pitch] }| {
            let [x, y, z] = origin.map(|index| index as u64);
            Side { origin: ur_rect_offset_t { x, y, z }, row_pitch, slice_pitch }
        };
        match self.call {
            Call::Fill => Command::Usm(Transfer::Fill { dst, pattern, size }),
            Call::Fill2D => {
                Command::Usm(Transfer::Fill2D { dst, pitch: dst_pitch, pattern, width, height })
            }
            Call::Copy => Command::Usm(Transfer::Copy { dst, src, size }),
            Call::Copy2D => {
                Command::Usm(Transfer::Copy2D { dst, dst_pitch, src, src_pitch, width, height })
            }
            Call::BufferFill => {
                Command::BufferFill { buffer: scene.buffer.raw(), pattern, offset: to, size }
            }
            Call::BufferCopy => {
                Command::BufferCopy { dst: (scene.inner(), to), src: (scene.other(), from), size }
            }
            Call::BoxCopy => Command::BoxCopy {
                dst: (scene.inner(), side(self.dst)),
                src: (scene.other(), side(self.src)),
                region: ur_rect_region_t {
                    width: width as _,
                    height: height as _,
                    depth: depth as _,
                },
            },
        }
    }

    fn judge(&self, scene: &Scene<'_>, model: &mut [u8]) -> Outcome {
        let pattern = &[9, 8, 7, 6][..self.pattern];
        let expected = self
            .predict(pattern, model)
            .map_or(UR_RESULT_ERROR_INVALID_SIZE, |()| UR_RESULT_SUCCESS);
        let result = trusting!(scene.rig.queue.command(&self.command(scene, pattern), &[]));
        if let Err(error) = &result
            && error.is_unsupported()
        {
            return Err(error.clone().into());
        }
        same(
            "the result",
            result.map_or_else(|error| error.code, |_| UR_RESULT_SUCCESS).to_string(),
            expected.to_string(),
        )?;
        match self.is_on_buffers() {
            true => scene.rig.buffer_holds("the buffer", &scene.buffer, model),
            false => scene.rig.holds("the memory", &scene.dst, model),
        }
    }
}
