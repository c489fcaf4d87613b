//! Copies, and what the kind that a caller names does to them.

use urchin_sim_engine::memory::{self, Kind};
use urchin_sim_engine::{Error, Op, Rect, Result, count_commands, require, violation};
use urchin_sim_gpu::device::MAX_PITCH;
use urchin_sim_gpu::transfer::{kind_of, side};
use urchin_sim_gpu::{Address, In, context, stream};

use crate::device;
use crate::version::since;
use crate::virtual_memory::expect_one_mapping;

const HOST_TO_HOST: i32 = 0;
const HOST_TO_DEVICE: i32 = 1;
const DEVICE_TO_HOST: i32 = 2;
const DEVICE_TO_DEVICE: i32 = 3;
const DEFAULT: i32 = 4;

const INVALID: Error = Error::InvalidValue;
const INVALID_PITCH: Error = Error::Code(12);
const INVALID_DIRECTION: Error = Error::Code(21);

#[repr(C)]
struct Side {
    array: usize,
    origin: [usize; 2],
    z: usize,
    start: Address,
    pitch: usize,
    size: [usize; 2],
}

/// `hipMemcpy3DParms`.
#[repr(C)]
pub struct Node {
    src: Side,
    dst: Side,
    size: [usize; 2],
    depth: usize,
    kind: i32,
}

/// A copy whose kind fits its pointers, and the memory on its sides. `None` is pageable.
struct Copy {
    dst: Rect,
    src: Rect,
    to: Option<Kind>,
    from: Option<Kind>,
}

impl Copy {
    /// For memory that the runtime knows, the copy works whether the caller calls it host or
    /// device.
    fn new(dst: Rect, src: Rect, kind: i32) -> Result<Self> {
        require!((0..=DEFAULT).contains(&kind), INVALID_DIRECTION, "no copy kind is {kind}");
        let (to, from) = (kind_of(&dst)?, kind_of(&src)?);
        let is_misnamed = to.is_none() && matches!(kind, HOST_TO_DEVICE | DEVICE_TO_DEVICE)
            || from.is_none() && matches!(kind, DEVICE_TO_HOST | DEVICE_TO_DEVICE);
        require!(!is_misnamed, INVALID, "copy kind {kind} names pageable memory as the device's");
        Ok(Self { dst, src, to, from })
    }

    fn pitched(dst: Rect, src: Rect, kind: i32) -> Result<Self> {
        for Rect { pitch, width, height, .. } in [dst, src] {
            require!(pitch >= width.max(1), INVALID_PITCH, "a pitch of {pitch} for {width} bytes");
            let fits = pitch.max(height) <= MAX_PITCH;
            require!(fits, INVALID, "{height} rows {pitch} bytes apart are cut to 32 bits");
        }
        expect_one_mapping(&dst).and(expect_one_mapping(&src))?;
        let copy = Self::new(dst, src, kind)?;
        let here = context::current()?.device;
        let mut known = [dst, src].into_iter().filter_map(|rect| memory::find(rect.address));
        let is_remote = known.any(|it| it.kind == Kind::Device && it.device != here);
        require!(!is_remote || device::are_linked(), INVALID, "a 2D copy faults on a far device");
        if kind == DEFAULT && !since(6, 1) {
            return Ok(Self { dst: offset_twice(dst)?, src: offset_twice(src)?, ..copy });
        }
        Ok(copy)
    }

    fn op(&self) -> Op {
        Op::Copy { dst: self.dst, src: self.src }
    }

    /// How many of the two sides are host memory. Managed memory counts, wherever its pages are.
    fn host_sides(&self) -> usize {
        [self.to, self.from].into_iter().filter(|&kind| kind != Some(Kind::Device)).count()
    }

    /// A copy between two host sides is done by the CPU, so it blocks too.
    fn submit(&self, stream: usize, blocks: bool) -> Result {
        let stream = stream::for_work(stream)?;
        stream.submit(self.op())?;
        if blocks || self.host_sides() == 2 { stream.finish() } else { Ok(()) }
    }
}

/// The bug of ROCm 5.6 to 6.0. The caller broke no rule, so nothing is recorded.
fn offset_twice(rect: Rect) -> Result<Rect> {
    let Some(allocation) = memory::find(rect.address).filter(|it| it.kind != Kind::Device) else {
        return Ok(rect);
    };
    let address = rect.address + (rect.address - allocation.base);
    let fits = address + rect.extent() <= allocation.range().end;
    if fits { Ok(Rect { address, ..rect }) } else { Err(INVALID) }
}

pub fn linear(dst: Address, src: Address, size: usize, kind: i32, stream: usize) -> Result {
    if size == 0 {
        return Ok(());
    }
    let copy = Copy::new(Rect::linear(dst, size), Rect::linear(src, size), kind)?;
    let returns_early = since(6, 4) && size <= 1 << 20;
    copy.submit(stream, copy.to.is_none() || copy.from.is_none() && !returns_early)
}

#[expect(clippy::too_many_arguments, reason = "the vendor's signature")]
pub fn rectangle(
    dst: Address,
    dst_pitch: usize,
    src: Address,
    src_pitch: usize,
    width: usize,
    height: usize,
    kind: i32,
    stream: usize,
) -> Result {
    if width == 0 || height == 0 {
        return Ok(());
    }
    let rect = |address, pitch| Rect { address, pitch, width, height };
    let copy = Copy::pitched(rect(dst, dst_pitch), rect(src, src_pitch), kind)?;
    // Such a copy is sent row by row.
    if copy.host_sides() == 1 && !(dst_pitch | src_pitch).is_multiple_of(4) {
        count_commands(height as u64 - 1);
    }
    copy.submit(stream, copy.to.is_none() || kind == HOST_TO_HOST)
}

pub fn linear_node(dst: Address, src: Address, size: usize, kind: i32) -> Result<Op> {
    let copy = Copy::new(Rect::linear(dst, size), Rect::linear(src, size), kind)?;
    // Unlike a stream, a node wants the known side of a pageable copy named the device's, even if
    // it is pinned or managed (`GraphMemcpyNode1D::ValidateParams`).
    let demanded = match (copy.to, copy.from) {
        (Some(_), None) => HOST_TO_DEVICE,
        (None, Some(_)) => DEVICE_TO_HOST,
        _ => kind,
    };
    require!(
        [demanded, DEFAULT].contains(&kind),
        INVALID,
        "this node cannot have copy kind {kind}"
    );
    Ok(copy.op())
}

pub fn node(node: In<Node>) -> Result<Op> {
    let node = node.get()?;
    let rect = |it: &Side| {
        require!(node.depth == 1 && it.array | it.z == 0, INVALID, "only one plane is simulated");
        Ok(side(it.start, it.origin, it.pitch, node.size))
    };
    let Copy { dst, src, to, from } = Copy::pitched(rect(&node.dst)?, rect(&node.src)?, node.kind)?;
    // Its kernel is captured. Any other transfer is done once, when the graph is instantiated.
    let is_captured = since(6, 4) && node.kind == DEVICE_TO_DEVICE;
    if is_captured && [to, from] != [Some(Kind::Device); 2] {
        return Ok(violation!(Op::Nothing, "a copy that is no kernel is left out of each launch"));
    }
    let size = dst.width * dst.height;
    if (to, from) == (None, None) && dst.extent().max(src.extent()) > size {
        let (dst, src) = (Rect::linear(dst.address, size), Rect::linear(src.address, size));
        return Ok(violation!(Op::Copy { dst, src }, "a node in pageable memory has no pitch"));
    }
    Ok(Op::Copy { dst, src })
}
