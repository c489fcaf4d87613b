//! Urchin's own fill and copy kernels, and how a step becomes a launch of one.
//!
//! Every kernel is `void name(global uchar *dst, global const uchar *src, struct params)` over a
//! one-dimensional grid. That is all that a backend knows of them.

mod copy;
mod fill;
pub mod on_cpu;
mod params;

use params::Params;

use urchin_hal::step::Step;

/// The kernels as one text with no includes, for CUDA, HIP and OpenCL C 1.2. It needs no options.
pub const SOURCE: &str = concat!(
    include_str!("../../kernels/prelude.h"),
    include_str!("../../kernels/fill.h"),
    include_str!("../../kernels/copy.h"),
);

/// [`SOURCE`] compiled for sm_70 and later.
pub const PTX: &std::ffi::CStr = {
    let text = concat!(include_str!("../../kernels/kernels.ptx"), "\0");
    match std::ffi::CStr::from_bytes_with_nul(text.as_bytes()) {
        Ok(ptx) => ptx,
        Err(_) => panic!("PTX is text"),
    }
};

/// [`SOURCE`] compiled to SPIR-V 1.1, for Level Zero.
pub const SPIRV: &[u8] = include_bytes!("../../kernels/kernels.spv");

pub const NAMES: &[&str] = &[
    "urchin_fill",
    "urchin_copy_1",
    "urchin_copy_2",
    "urchin_copy_4",
    "urchin_copy_8",
    "urchin_copy_16",
    "urchin_copy_shifted",
];

/// The kernels, in the order of [`NAMES`].
#[derive(Clone, Copy)]
enum Entry {
    Fill,
    Copy1,
    Copy2,
    Copy4,
    Copy8,
    Copy16,
    CopyShifted,
}

/// The bytes that a thread moves in one access.
const SLOT: usize = 16;
/// The bytes that a GPU's caches and its bus like to move whole.
const LINE: usize = 128;
/// Every GPU takes groups of this size.
const GROUP_SIZE: usize = 256;
/// HIP and Level Zero count a launch's threads in 32 bits.
const MAX_THREADS: usize = 1 << 31;

/// What a launch is shaped for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub compute_units: u32,
}

/// One launch.
#[derive(Clone, Debug)]
pub struct KernelCall {
    /// An index into [`NAMES`], or into [`on_cpu::NAMES`].
    pub kernel: usize,
    pub groups: u32,
    /// At most 256. With `groups` it makes fewer than 2^32 threads.
    pub group_size: u32,
    pub dst: usize,
    /// Null for a fill whose pattern is among the parameters.
    pub src: usize,
    params: Params,
}

impl KernelCall {
    /// The third argument's bytes, aligned to 8. At most 512.
    pub fn params(&self) -> &[u8] {
        self.params.bytes()
    }

    /// The launch whose parameters start with the count of `threads`.
    fn new(entry: Entry, threads: usize, group_size: usize, dst: usize, src: usize) -> Self {
        let mut params = Params::new();
        params.push(&[threads]);
        let groups = threads.min(MAX_THREADS).div_ceil(group_size) as u32;
        Self { kernel: entry as usize, groups, group_size: group_size as u32, dst, src, params }
    }
}

/// The launch that carries a step out, or `None` for a step that is the driver's own.
pub fn lower(step: &Step<'_>, target: &Target) -> Option<KernelCall> {
    match step {
        Step::FillKernel(fill) => Some(fill::lower(fill, target)),
        Step::CopyKernel(copy) => Some(copy::lower(copy)),
        Step::NativeFill { .. } | Step::NativeCopy { .. } | Step::NativeCopy2D(_) => None,
    }
}

/// The largest power of two up to `limit` that divides all of `values`.
fn common_alignment(values: &[usize], limit: usize) -> usize {
    1 << values.iter().fold(limit, |bits, value| bits | value).trailing_zeros()
}
