//! What can be appended to a list, and what the spec asks of each.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use urchin_sim_engine::memory::{self, Kind};
use urchin_sim_engine::{
    Address, Command, In, Op, Pattern, Rect, Result, count_commands, pages, require,
};

use crate::abi::{INVALID, code};
use crate::list::{self, Events, List};
use crate::{device, kernel, model};

/// Intel's driver does a pageable copy of up to this size on the CPU, inside the append.
const CPU_COPY_SIZE: usize = 256;

static COPY_ENGINE_BYTES: AtomicU64 = AtomicU64::new(0);

fn append(list: &List, command: impl Into<Command>, events: Events) -> Result {
    list.append(command.into(), Some(events), &[]).map(drop)
}

fn is_pageable(list: &List, rect: &Rect) -> Result<bool> {
    Ok(list.place.context.reach(list.place.device_index, rect.address, rect.extent())?.is_none())
}

/// That of the allocation or the mapping around an address.
pub fn size_around(address: Address) -> usize {
    let mapped = pages::mapping_around(address).map(|mapping| mapping.range.len());
    mapped.or_else(|| memory::find(address).map(|found| found.size)).unwrap_or(0)
}

/// Checks one side of a fill or copy, and tells whether it is pageable.
///
/// On a compute group those are kernels, which for less than 4 GiB reach memory through a surface.
/// Its length is cut to 32 bits (`forceStateless`, and `EncodeSurfaceState::encodeBuffer`).
fn check_side(list: &List, rect: &Rect) -> Result<bool> {
    let size = size_around(rect.address);
    let uses_surface = list.place.group.is_compute && rect.extent() < 4 << 30;
    let is_cut = uses_surface && model::get().card.outgrows_surfaces(size);
    require!(!is_cut, INVALID, "the driver's kernels miss part of an allocation of {size} bytes");
    is_pageable(list, rect)
}

/// A compute group fills with a pattern of more than a byte in groups whose size divides the count
/// of words (`setupFillKernelArguments`). Each group of a single word counts as a command here.
fn charge_for_pattern(list: &List, dst: Address, size: usize) -> Result {
    let count = if dst.is_multiple_of(4) { size / 4 } else { size };
    if (2..=count.min(1024)).all(|group| !count.is_multiple_of(group)) {
        count_commands(count.saturating_sub(1) as u64);
    }
    if model::has(model::REUSES_PATTERNS) { Ok(()) } else { list.keep_pattern() }
}

/// With events to wait for, it waits for those alone.
pub fn barrier(list: usize, signal: usize, count: u32, waits: In<usize>) -> Result {
    let command = Command { after_all: count == 0, ..Command::default() };
    append(&*list::get(list)?, command, Events(signal, count, waits))
}

pub fn wait(list: usize, count: u32, waits: In<usize>) -> Result {
    append(&*list::get(list)?, Op::Nothing, Events(0, count, waits))
}

pub fn write_timestamp(
    list: usize,
    dst: Address,
    signal: usize,
    count: u32,
    waits: In<usize>,
) -> Result {
    let list = list::get(list)?;
    let is_good = dst.is_multiple_of(8) && !is_pageable(&list, &Rect::linear(dst, 8))?;
    require!(is_good, INVALID, "a timestamp cannot go to {dst:#x}");
    let write = move || {
        if let Ok(Some(_)) = memory::locate(dst, 8) {
            // SAFETY: these are 8 aligned bytes of a live allocation.
            unsafe { memory::backing(dst).cast::<u64>().write(device::ticks()) };
        }
    };
    append(&list, Op::Call(Arc::new(write)), Events(signal, count, waits))
}

#[allow(clippy::too_many_arguments)]
pub fn fill(
    list: usize,
    dst: Address,
    pattern: Address,
    pattern_size: usize,
    size: usize,
    signal: usize,
    count: u32,
    waits: In<usize>,
) -> Result {
    let list = list::get(list)?;
    let most = list.place.group.max_pattern;
    require!(
        pattern_size.is_power_of_two() && pattern_size <= most,
        code::INVALID_SIZE,
        "a pattern of {pattern_size} bytes is no power of two up to {most}"
    );
    require!(
        size > 0 && size.is_multiple_of(pattern_size),
        code::INVALID_SIZE,
        "{size} bytes are no multiple of the pattern's {pattern_size}"
    );
    require!(dst.is_multiple_of(pattern_size), INVALID, "{dst:#x} is not aligned to the pattern");
    if pattern_size > 1 && list.place.group.is_compute && model::get().release.is_some() {
        charge_for_pattern(&list, dst, size)?;
    }
    let dst = Rect::linear(dst, size);
    check_side(&list, &dst)?;
    let pattern = Pattern::Borrowed { address: pattern, size: pattern_size };
    append(&list, Op::Fill { dst, pattern }, Events(signal, count, waits))
}

/// The bytes that copy groups have been given to copy.
#[unsafe(no_mangle)]
extern "C" fn urchin_sim_copy_engine_bytes() -> u64 {
    COPY_ENGINE_BYTES.load(Relaxed)
}

fn append_copy(list: &List, dst: Rect, src: Rect, events: Events) -> Result {
    let has_pageable_side = check_side(list, &dst)? | check_side(list, &src)?;
    if !list.place.group.is_compute {
        COPY_ENGINE_BYTES.fetch_add((dst.width * dst.height) as u64, Relaxed);
    }
    append(list, Op::Copy { dst, src }, events)?;
    let blocks = list.in_order && has_pageable_side && dst.extent() <= CPU_COPY_SIZE;
    list.client.iter().filter(|_| blocks).try_for_each(|client| client.stream.finish())
}

pub fn copy(
    list: usize,
    dst: Address,
    src: Address,
    size: usize,
    signal: usize,
    count: u32,
    waits: In<usize>,
) -> Result {
    require!(size > 0, code::INVALID_SIZE, "a copy of no bytes");
    let (dst, src) = (Rect::linear(dst, size), Rect::linear(src, size));
    append_copy(&*list::get(list)?, dst, src, Events(signal, count, waits))
}

#[repr(C)]
pub struct Region {
    origin: [u32; 3],
    extent: [u32; 3],
}

impl Region {
    fn at(&self, base: Address, pitch: u32) -> Result<Rect> {
        let ([x, y, z], [width, height, depth]) = (self.origin, self.extent);
        require!(z == 0 && depth <= 1, code::UNSUPPORTED_FEATURE, "3D copies are not simulated");
        require!(width > 0 && height > 0, code::INVALID_SIZE, "the region is empty");
        let [x, y, width, height, pitch] = [x, y, width, height, pitch].map(|n| n as usize);
        let span = x + (y + height) * pitch;
        require!(span < 1 << 32, code::INVALID_SIZE, "the region spans {span} bytes, past 32 bits");
        Ok(Rect { address: base + y * pitch + x, pitch, width, height })
    }
}

#[allow(clippy::too_many_arguments)]
pub fn copy_region(
    list: usize,
    dst: Address,
    dst_region: In<Region>,
    dst_pitch: u32,
    _dst_slice_pitch: u32,
    src: Address,
    src_region: In<Region>,
    src_pitch: u32,
    _src_slice_pitch: u32,
    signal: usize,
    count: u32,
    waits: In<usize>,
) -> Result {
    let (to, from) = (dst_region.get()?, src_region.get()?);
    require!(to.extent == from.extent, INVALID, "the regions differ in extent");
    let (dst, src) = (to.at(dst, dst_pitch)?, from.at(src, src_pitch)?);
    let list = list::get(list)?;
    for side in [dst, src].iter().filter(|_| !model::has(model::MAPS_PITCHED_HOST_MEMORY)) {
        let is_mapped = side.extent() <= side.width * side.height || !is_pageable(&list, side)?;
        require!(is_mapped, INVALID, "before 26.01, only width x height pageable bytes are mapped");
    }
    append_copy(&list, dst, src, Events(signal, count, waits))
}

pub fn prefetch(list: usize, address: Address, size: usize) -> Result {
    let list = list::get(list)?;
    let found = list.place.context.reach(list.place.device_index, address, size)?;
    let is_shared = found.is_some_and(|found| found.kind == Kind::Shared);
    require!(is_shared, INVALID, "a hint about {address:#x}, which is not shared memory");
    list.append(Command::default(), None, &[]).map(drop)
}

pub fn advise(list: usize, device: usize, address: Address, size: usize, advice: u32) -> Result {
    device::find(device)?;
    let last = if model::has(model::SYSTEM_MEMORY_ADVICE) { 9 } else { 7 };
    require!(advice <= last, code::INVALID_ENUMERATION, "there is no advice {advice}");
    prefetch(list, address, size)
}

pub fn launch<const COOPERATIVE: bool>(
    list: usize,
    kernel: usize,
    groups: In<[u32; 3]>,
    signal: usize,
    count: u32,
    waits: In<usize>,
) -> Result {
    let (list, kernel) = (list::get(list)?, kernel::get(kernel)?);
    require!(list.place.group.is_compute, code::INVALID_LIST_TYPE, "a kernel on a copy group");
    let op = Op::Launch(Arc::new(kernel.capture(&list, *groups.get()?, COOPERATIVE)?));
    list.append(op.into(), Some(Events(signal, count, waits)), &[kernel]).map(drop)
}
