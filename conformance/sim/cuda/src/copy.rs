//! Memsets and copies, on a stream and as a graph's nodes.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use urchin_sim_engine::memory::Kind;
use urchin_sim_engine::{Error, Op, Pattern, Rect, Result, require, settings};
use urchin_sim_gpu::array::{self, Corner};
use urchin_sim_gpu::device::MAX_PITCH;
use urchin_sim_gpu::transfer::{Memset, is_on_host, kind_of, side};
use urchin_sim_gpu::{Address, In, context, stream};

pub const HOST: u32 = 1;
pub const DEVICE: u32 = 2;
const ARRAY: u32 = 3;
pub const UNIFIED: u32 = 4;

const INVALID: Error = Error::InvalidValue;
/// An upload of up to this much pageable memory takes its bytes along at the call, so it misses
/// what earlier work of its stream has yet to write there.
const MAX_INLINE_UPLOAD: usize = 64 << 10;

/// `CUDA_MEMSET_NODE_PARAMS`.
#[repr(C)]
pub struct MemsetNode {
    address: Address,
    pitch: usize,
    value: u32,
    element_size: u32,
    width: usize,
    height: usize,
}

/// The fields of a copy's side that name its memory.
#[repr(C)]
struct Pointer {
    memory_type: u32,
    host: Address,
    device: Address,
    array: usize,
}

#[repr(C)]
struct Side2D {
    origin: [usize; 2],
    pointer: Pointer,
    pitch: usize,
}

/// `CUDA_MEMCPY2D`.
#[repr(C)]
pub struct Copy2D {
    src: Side2D,
    dst: Side2D,
    size: [usize; 2],
}

#[repr(C)]
struct Side3D {
    origin: [usize; 2],
    z: usize,
    level_of_detail: usize,
    pointer: Pointer,
    reserved: usize,
    pitch: usize,
    height: usize,
}

/// `CUDA_MEMCPY3D`.
#[repr(C)]
pub struct Copy3D {
    src: Side3D,
    dst: Side3D,
    size: [usize; 2],
    depth: usize,
}

pub fn memset<T: Into<u32>>(address: Address, value: T, count: usize, stream: usize) -> Result {
    stream::for_work(stream)?.submit(Memset::linear(address, value, count).op()?)
}

pub fn memset_2d<T: Into<u32>>(
    address: Address,
    pitch: usize,
    value: T,
    width: usize,
    height: usize,
    stream: usize,
) -> Result {
    stream::for_work(stream)?.submit(Memset::rows(address, pitch, value, [width, height]).op()?)
}

pub fn memset_node(node: In<MemsetNode>, context: usize) -> Result<Op> {
    context::current()?.expect_own(context, "node")?;
    let MemsetNode { address, pitch, value, element_size, width, height } = *node.get()?;
    Memset { address, pitch, value, element_size: element_size as usize, width, height }.op()
}

/// Refuses a memory type that does not match the pointer.
fn expect_type(rect: Rect, memory_type: u32) -> Result<Rect> {
    if rect.is_empty() {
        return Ok(rect);
    }
    let kind = kind_of(&rect)?;
    let matches = match memory_type {
        HOST => kind != Some(Kind::Device),
        DEVICE => !is_on_host(kind),
        other => other == UNIFIED,
    };
    require!(matches, INVALID, "memory type {memory_type} is given for {kind:?} memory");
    Ok(rect)
}

fn submit(dst: Rect, src: Rect, stream: usize) -> Result {
    static BLOCKED_LAST: AtomicBool = AtomicBool::new(false);
    let stream = stream::for_work(stream)?;
    if dst.is_empty() {
        return Ok(());
    }
    let kinds = [kind_of(&dst)?, kind_of(&src)?];
    let is_small = src.height == 1 && src.width <= MAX_INLINE_UPLOAD;
    if kinds == [Some(Kind::Device), None] && is_small && !stream.is_idle() {
        // SAFETY: the caller's pageable memory is valid during the call.
        let bytes = unsafe { std::slice::from_raw_parts(src.address as *const u8, src.width) };
        return stream.submit(Op::Fill { dst, pattern: Pattern::Value(bytes.to_vec()) });
    }
    stream.submit(Op::Copy { dst, src })?;
    // The real driver may or may not block in a copy with a pageable side. The simulator blocks in
    // every second one.
    let blocks = kinds.into_iter().all(is_on_host)
        || kinds.contains(&None) && BLOCKED_LAST.fetch_not(Relaxed);
    if blocks { stream.finish() } else { Ok(()) }
}

pub fn linear<const DST: u32, const SRC: u32>(
    dst: Address,
    src: Address,
    size: usize,
    stream: usize,
) -> Result {
    let dst = expect_type(Rect::linear(dst, size), DST)?;
    submit(dst, expect_type(Rect::linear(src, size), SRC)?, stream)
}

pub fn blocking<const DST: u32, const SRC: u32>(dst: Address, src: Address, size: usize) -> Result {
    linear::<DST, SRC>(dst, src, size, 0).and_then(|()| stream::synchronize(0))
}

impl Pointer {
    fn rect(&self, origin: [usize; 2], pitch: usize, size: [usize; 2]) -> Result<Rect> {
        let [width, height] = size;
        // A single row has no use for its pitch, and may leave it out.
        let fits = height == 1 && pitch == 0
            || (origin[0].saturating_add(width)..=MAX_PITCH).contains(&pitch);
        require!(fits, INVALID, "a pitch of {pitch} for {width} bytes from {}", origin[0]);
        let start = if self.memory_type == HOST { self.host } else { self.device };
        expect_type(side(start, origin, pitch, size), self.memory_type)
    }
}

pub fn rectangle(copy: In<Copy2D>, stream: usize) -> Result {
    let copy = copy.get()?;
    let rect = |side: &Side2D| side.pointer.rect(side.origin, side.pitch, copy.size);
    let (dst, src) = (rect(&copy.dst)?, rect(&copy.src)?);
    // The header lets a copy on the device fail for a pitch that cuMemAllocPitch did not give.
    if !(dst.pitch | src.pitch).is_multiple_of(512)
        && settings::flag("URCHIN_SIM_REFUSE_PITCHES")
        && [kind_of(&dst)?, kind_of(&src)?] == [Some(Kind::Device); 2]
    {
        return Err(INVALID);
    }
    submit(dst, src, stream)
}

pub fn node(copy: In<Copy3D>, context: usize) -> Result<Op> {
    context::get(context)?;
    let copy = copy.get()?;
    let rect = |side: &Side3D| {
        let is_flat = copy.depth == 1 && side.z | side.level_of_detail | side.reserved == 0;
        require!(is_flat, INVALID, "only copies of one plane are simulated");
        let has_rows = side.height == 0 || side.height >= side.origin[1] + copy.size[1];
        require!(has_rows, INVALID, "a side's height is below the copy's");
        side.pointer.rect(side.origin, side.pitch, copy.size)
    };
    Ok(Op::Copy { dst: rect(&copy.dst)?, src: rect(&copy.src)? })
}

impl Side3D {
    fn corner(&self, extent: [usize; 3]) -> Result<Corner> {
        let Self { origin: [x, y], z, pitch, height, ref pointer, .. } = *self;
        require!(self.level_of_detail | self.reserved == 0, INVALID, "a reserved field is not 0");
        if pointer.memory_type == ARRAY {
            return array::get(pointer.array)?.corner([x, y, z], extent);
        }
        require!(height >= y + extent[1], INVALID, "a side's height is below the copy's");
        let first = pointer.rect([x, y], pitch, [extent[0], extent[1]])?;
        let own = context::current()?.device;
        let is_local = first.locate()?.is_none_or(|it| it.kind != Kind::Device || it.device == own);
        require!(is_local, INVALID, "another device's memory is for cuMemcpy3DPeer");
        let corner =
            Corner { address: first.address, row_pitch: pitch, slice_pitch: pitch * height };
        Ok(corner.at([0, 0, z]))
    }
}

pub fn of_array(copy: In<Copy3D>, stream: usize) -> Result {
    let Copy3D { src, dst, size: [width, height], depth } = copy.get()?;
    let has_array = [src, dst].iter().any(|side| side.pointer.memory_type == ARRAY);
    require!(has_array, INVALID, "only 3D copies of arrays are simulated");
    let extent = [*width, *height, *depth];
    array::copy(dst.corner(extent)?, src.corner(extent)?, extent, stream)
}
