//! Addresses that the caller reserves, and backs with physical memory.

use urchin_client::abi::*;
use urchin_client::{Argument, Context, GraphOptions, Queue, Reservation, Result, Transfer};

use super::devices::{Pair, two_devices};
use crate::Demand::{Spec, Urchin};
use crate::case::Catalog;
use crate::kernels::{WORDS, apply, words};
use crate::outcome::{Outcome, same, same_bytes};
use crate::rig::Rig;
use crate::script::{noise, repeated};

pub const NO_ACCESS: u32 = UR_VIRTUAL_MEM_ACCESS_FLAG_NONE;
pub const READ_WRITE: u32 = UR_VIRTUAL_MEM_ACCESS_FLAG_READ_WRITE;
const READ_ONLY: u32 = UR_VIRTUAL_MEM_ACCESS_FLAG_READ_ONLY;

pub fn add(catalog: &mut Catalog) {
    let rule = "Physical memory tells its context, device and size, and counts its references.";
    catalog.code("virtual/info", Spec, rule, info);
    let rule = "Fills and copies are exact in mapped memory, also across two mappings.";
    catalog.code("virtual/fill-and-copy", Spec, rule, |rig| {
        fills_and_copies(&reserve(rig, &rig.context, 2)?, &rig.queue)
    });
    let rule = "Another device of the context fills and copies mapped memory too.";
    catalog.code("virtual/two-devices", Urchin, rule, |rig| {
        let pair = Pair::new(two_devices(rig)?)?;
        fills_and_copies(&reserve(rig, &pair.context, 2)?, &pair.queues[1])
    });
    let rule = "A kernel and a recorded fill reach mapped memory.";
    catalog.code("virtual/kernel-and-graph", Spec, rule, kernel_and_graph);
    let rule = "The bytes belong to the physical memory, wherever it is mapped.";
    catalog.code("virtual/remap", Spec, rule, remap);
    let rule = "A mapping tells its access mode, and keeps its bytes when that changes.";
    catalog.code("virtual/access", Spec, rule, access);
    let rule = "A reservation grows by mappings of different sizes, and a replay crosses them all.";
    catalog.code("virtual/growth", Urchin, rule, growth);
    let rule = "A fill or copy that reaches into read-only memory is refused, and changes nothing.";
    catalog.code("virtual/read-only", Urchin, rule, read_only);
}

/// Granules of the rig's device in a context.
pub fn reserve(rig: &Rig, context: &Context, count: usize) -> Outcome<Reservation> {
    rig.needs(UR_DEVICE_INFO_VIRTUAL_MEMORY_SUPPORT, "virtual memory")?;
    Ok(context.reserve(&rig.device, count)?)
}

pub fn run(queue: &Queue, transfer: Transfer<'_>) -> Result {
    trusting!(queue.submit(&transfer)).and_then(|()| queue.finish())
}

pub fn write(queue: &Queue, dst: *mut u8, bytes: &[u8]) -> Result {
    run(queue, Transfer::Copy { dst, src: bytes.as_ptr(), size: bytes.len() })
}

fn holds(queue: &Queue, what: &str, src: *const u8, expected: &[u8]) -> Outcome {
    let mut found = vec![0; expected.len()];
    run(queue, Transfer::Copy { dst: found.as_mut_ptr(), src, size: found.len() })?;
    same_bytes(what, &found, expected)
}

fn info(rig: &Rig) -> Outcome {
    let range = reserve(rig, &rig.context, 1)?;
    let best = rig.context.granularity(&rig.device, UR_VIRTUAL_MEM_GRANULARITY_INFO_RECOMMENDED)?;
    require!(best > 0 && best.is_multiple_of(range.granule), "{best} bytes are recommended");
    let memory = range.physical(3)?;
    same("the context", memory.info(UR_PHYSICAL_MEM_INFO_CONTEXT)?, rig.context.raw())?;
    same("the device", memory.info(UR_PHYSICAL_MEM_INFO_DEVICE)?, rig.device.raw())?;
    same("the size", memory.info(UR_PHYSICAL_MEM_INFO_SIZE)?, 3 * range.granule)?;
    let second = memory.clone();
    same("the count", second.info(UR_PHYSICAL_MEM_INFO_REFERENCE_COUNT)?, 2u32)
}

/// Works on the bytes on both sides of the seam between two mappings.
fn fills_and_copies(range: &Reservation, queue: &Queue) -> Outcome {
    (0..2).try_for_each(|place| range.back(place, 1, READ_WRITE))?;
    let half = range.granule.min(super::KIB * 64);
    let (start, mut model) = (range.at(0).wrapping_add(range.granule - half), noise(0, 2 * half));
    write(queue, start, &model)?;
    for (length, offset) in [(1, 1), (3, 2), (4, 4), (12, 5), (1000, 3)] {
        let (pattern, size) = (noise(length, length), (2 * half - 9) / length * length);
        run(queue, Transfer::Fill { dst: start.wrapping_add(offset), pattern: &pattern, size })?;
        model[offset..][..size].copy_from_slice(&repeated(&pattern, size));
        holds(queue, &format!("the fill of {length}-byte patterns"), start, &model)?;
    }
    // The left part of each row goes to its right part.
    let (pitch, width, height) = (101, 47, 2 * half / 101);
    let (dst, src) = (start.wrapping_add(width), start.cast_const());
    let mut rows = vec![0; width * height];
    let packed = rows.as_mut_ptr();
    run(
        queue,
        Transfer::Copy2D { dst: packed, dst_pitch: width, src, src_pitch: pitch, width, height },
    )?;
    run(
        queue,
        Transfer::Copy2D { dst, dst_pitch: pitch, src: packed, src_pitch: width, width, height },
    )?;
    model.chunks_exact_mut(pitch).for_each(|row| row.copy_within(..width, width));
    holds(queue, "the rectangle", start, &model)?;
    run(queue, Transfer::Copy { dst: start.wrapping_add(half + 1), src, size: half - 1 })?;
    model.copy_within(..half - 1, half + 1);
    holds(queue, "the copy from one mapping to the other", start, &model)
}

fn kernel_and_graph(rig: &Rig) -> Outcome {
    let range = reserve(rig, &rig.context, 1)?;
    range.back(0, 1, READ_WRITE)?;
    let (graph, dst) = (rig.graph(GraphOptions::default())?, range.at(0));
    let fill = Transfer::Fill { dst, pattern: &7u32.to_le_bytes(), size: 4 * WORDS };
    trusting!(graph.append(&fill, &[]))?;
    graph.finalize()?;
    rig.queue.replay(&graph, &[])?;
    apply(&rig.queue, &rig.kernel(c"conform_add")?, Argument::Pointer(dst), 5, &[])?;
    holds(&rig.queue, "the kernel's output", dst, &words(|_| 12))
}

fn growth(rig: &Rig) -> Outcome {
    let range = reserve(rig, &rig.context, 6)?;
    for (place, count) in [(0, 2), (2, 1), (3, 3)] {
        range.back(place, count, READ_WRITE)?;
    }
    let (dst, size) = (range.at(2).wrapping_sub(8), range.granule + 16);
    let graph = rig.graph(GraphOptions::default())?;
    trusting!(graph.append(&Transfer::Fill { dst, pattern: &[9], size }, &[]))?;
    graph.finalize()?;
    rig.queue.replay(&graph, &[])?.wait()?;
    range.set_access(0, 6, READ_ONLY)?;
    holds(&rig.queue, "the recorded fill", dst, &vec![9; size])
}

fn remap(rig: &Rig) -> Outcome {
    let (range, queue) = (reserve(rig, &rig.context, 2)?, &rig.queue);
    let memories = [range.physical(1)?, range.physical(1)?];
    let bytes = [noise(0, 999), noise(1, 999)];
    for place in 0..2 {
        range.map(place, 1, &memories[place], READ_WRITE)?;
        write(queue, range.at(place), &bytes[place])?;
    }
    range.unmap(0, 2)?;
    (0..2).try_for_each(|place| range.map(place, 1, &memories[1 - place], READ_WRITE))?;
    drop(memories);
    (0..2).try_for_each(|place| {
        holds(queue, "the memory at its new address", range.at(place), &bytes[1 - place])
    })
}

fn read_only(rig: &Rig) -> Outcome {
    let (range, queue, bytes) = (reserve(rig, &rig.context, 2)?, &rig.queue, noise(0, 200));
    (0..2).try_for_each(|place| range.back(place, 1, READ_WRITE))?;
    let across = range.at(1).wrapping_sub(100);
    write(queue, across, &bytes)?;
    range.set_access(1, 1, READ_ONLY)?;
    for dst in [across, range.at(1)] {
        let fill = run(queue, Transfer::Fill { dst, pattern: &[1], size: 200 });
        let codes = [fill, write(queue, dst, &[2; 200])].map(|it| it.map_err(|error| error.code));
        same("the results", codes, [Err(UR_RESULT_ERROR_INVALID_OPERATION); 2])?;
    }
    write(queue, across, &bytes[..100])?;
    holds(queue, "the memory", across, &bytes)
}

fn access(rig: &Rig) -> Outcome {
    let (range, queue, bytes) = (reserve(rig, &rig.context, 2)?, &rig.queue, noise(0, 999));
    (0..2).try_for_each(|place| range.back(place, 1, NO_ACCESS))?;
    let change = |flags: u32| {
        range.set_access(0, 2, flags)?;
        // No flag at all also means no access.
        (0..2).try_for_each(|place| same("the mode", range.access(place)?.max(NO_ACCESS), flags))
    };
    change(READ_WRITE)?;
    write(queue, range.at(1), &bytes)?;
    change(NO_ACCESS)?;
    change(READ_ONLY)?;
    holds(queue, "read-only memory", range.at(1), &bytes)
}
