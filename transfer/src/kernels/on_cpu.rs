//! The kernels for a CPU behind OpenCL, and the shape of their launches.
//!
//! They cut their work and choose their stores as [Urchin's own threads](crate::cpu) do.

use super::KernelCall;
use super::params::{Params, period, resident_address};
use crate::cpu::{COARSE, LINE, Parts, Stores};
use urchin_hal::memory::Rows;
use urchin_hal::step::{KernelFill, KernelPattern, Step};
use urchin_hal::transfer::RectCopy;

/// OpenCL C 1.2. It needs no options.
pub const SOURCE: &str = include_str!("../../kernels/cpu.cl");

pub const NAMES: &[&str] = &["urchin_cpu_fill", "urchin_cpu_copy"];
const FILL: usize = 0;
const COPY: usize = 1;

/// The launch that carries a step out, or `None` for a step that is the driver's own.
pub fn lower(step: &Step<'_>) -> Option<KernelCall> {
    match step {
        Step::FillKernel(step) => Some(fill(step)),
        Step::CopyKernel(step) => Some(copy(step)),
        Step::NativeFill { .. } | Step::NativeCopy { .. } | Step::NativeCopy2D(_) => None,
    }
}

fn fill(&KernelFill { dst, width, height, pattern }: &KernelFill<'_>) -> KernelCall {
    let (parts, mut params) = layout(dst, width, height, width * height);
    let period = LINE.next_multiple_of(period(pattern));
    let stride = parts.in_bytes(period);
    params.push(&[stride, period]);
    params.push_repeats(pattern, KernelPattern::MAX_INLINE + LINE);
    let groups = parts.count().next_multiple_of(stride) as u32;
    let (dst, src) = (dst.start.address, resident_address(pattern));
    KernelCall { kernel: FILL, groups, group_size: 1, dst, src, params }
}

fn copy(&RectCopy { dst, src, width, height }: &RectCopy) -> KernelCall {
    let (parts, mut params) = layout(dst, width, height, 2 * width * height);
    params.push(&[src.pitch]);
    let (dst, src) = (dst.start.address, src.start.address);
    KernelCall { kernel: COPY, groups: parts.count() as u32, group_size: 1, dst, src, params }
}

/// The parts, and the `layout` that both kernels' parameters start with.
fn layout(dst: Rows, width: usize, height: usize, touched: usize) -> (Parts, Params) {
    let (parts, mut params) = (Parts::of(width, height, COARSE), Params::new());
    let streams = Stores::for_work(touched, dst, width) == Stores::Streaming;
    params.push(&[width, height, dst.pitch, streams.into()]);
    params.push(&[parts.size, parts.rows_each, parts.per_row]);
    (parts, params)
}
