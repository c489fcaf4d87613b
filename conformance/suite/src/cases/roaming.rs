//! Buffers whose bytes move by themselves: out of the memory that was lent to them, and between
//! the devices of a context.

use std::ptr::null_mut;

use urchin_client::abi::*;
use urchin_client::{Buffer, Command, End, Event, GraphOptions, Kind, Queue, Side, WaitList};

use super::buffers::Mapping;
use super::devices::{Pair, two_devices};
use crate::Demand::Urchin;
use crate::case::Catalog;
use crate::outcome::{Outcome, same_bytes};
use crate::rig::{Rig, open};
use crate::script::noise;

const SIZE: usize = 64 << 10;
const OUT_OF_ORDER: ur_queue_flags_t = UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE;

pub fn add(catalog: &mut Catalog) {
    let rule = "A mapping writes no byte of lent memory that no command has changed.";
    catalog.code("buffer/write-protected-host-pointer", Urchin, rule, write_protected);
    let rule = "A read of a buffer does not wait for another queue's read that is held up.";
    catalog.code("buffer/first-use-held-up", Urchin, rule, first_use_held_up);
    catalog.code("devices/buffer-fetch-held-up", Urchin, rule, fetch_held_up);
    let rule = "On an out-of-order queue, a command sees the bytes that another device wrote.";
    catalog.code("devices/buffer-out-of-order", Urchin, rule, out_of_order);
    let rule = "Unordered commands of two devices on interleaved bytes of a buffer lose none.";
    catalog.code("devices/buffer-interleaved/boxes", Urchin, rule, interleaved_boxes);
    catalog.code("devices/buffer-interleaved/recorded", Urchin, rule, interleaved_replay);
}

/// Pages whose second half cannot be written.
struct Protected(*mut u8);

impl Protected {
    fn holding(bytes: &[u8]) -> Outcome<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: the mapping is new, and both `bytes` and it have this size.
        unsafe {
            let start =
                libc::mmap(null_mut(), SIZE, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
            require!(start != libc::MAP_FAILED, "no memory can be mapped");
            start.cast::<u8>().copy_from_nonoverlapping(bytes[..SIZE].as_ptr(), SIZE);
            let status = libc::mprotect(start.add(SIZE / 2), SIZE / 2, libc::PROT_READ);
            require!(status == 0, "the memory cannot be protected");
            Ok(Self(start.cast()))
        }
    }
}

impl Drop for Protected {
    fn drop(&mut self) {
        // SAFETY: the mapping is this value's, and outlives the buffer over it.
        unsafe { libc::munmap(self.0.cast(), SIZE) };
    }
}

fn write_protected(rig: &Rig) -> Outcome {
    let mut expected = noise(0, SIZE);
    let pages = Protected::holding(&expected)?;
    let flags = UR_MEM_FLAG_READ_ONLY | UR_MEM_FLAG_USE_HOST_POINTER;
    let buffer = trusting!(rig.context.buffer_with(flags, SIZE, pages.0))?;
    let maps = |what, expected: &[u8]| {
        let mut mapping = Mapping::new(&rig.queue, &buffer, UR_MAP_FLAG_READ, 7..SIZE)?;
        same_bytes(what, mapping.bytes()?, &expected[7..])?;
        mapping.unmap()
    };
    maps("the first mapping", &expected)?;
    rig.buffer_holds("the buffer", &buffer, &expected)?;
    maps("the mapping after a read", &expected)?;
    // A native handle, like a kernel, could write any byte. Not every backend has one.
    let _ = ur!(rig, urMemGetNativeHandle(buffer.raw(), rig.device.raw(), &mut 0));
    maps("the mapping after a native handle was taken", &expected)?;
    for start in [0, 1000, 9000] {
        rig.queue.fill_buffer(&buffer, &[9], start, 100)?;
        expected[start..][..100].fill(9);
    }
    maps("the mapping after three fills", &expected)
}

/// Reads all of a buffer into `dst`, without blocking.
fn read(queue: &Queue, buffer: &Buffer, dst: *mut u8, after: &[&Event]) -> Outcome<Event> {
    let (dst, src) = ((End::Host(dst), 0), (End::Buffer(buffer.raw()), 0));
    let (copy, waits, mut event) =
        (Command::BufferCopy { dst, src, size: SIZE }, WaitList::new(after), null_mut());
    trusting!(queue.command_raw(&copy, false, waits.count(), waits.events(), &mut event))?;
    Ok(trusting!(Event::from_raw(queue.adapter(), event)))
}

/// Has `held` and then `free` read a buffer that their device has not used yet.
fn reads_beside_a_held_read(rig: &Rig, [held, free]: [&Queue; 2], buffer: &Buffer) -> Outcome {
    let late = rig.allocate(Kind::Pageable, SIZE)?;
    let gate = rig.gate(held)?;
    let late_read = read(held, buffer, late.start(), &[])?;
    let early = free.read_buffer(buffer, 0, SIZE);
    let opened = open(&gate);
    late_read.wait()?;
    opened?;
    same_bytes("the read that went ahead", &early?, &noise(0, SIZE))?;
    rig.holds("the read that was held up", &late, &noise(0, SIZE))
}

fn first_use_held_up(rig: &Rig) -> Outcome {
    let host = rig.holding(Kind::Pageable, &noise(0, SIZE))?;
    let flags = UR_MEM_FLAG_USE_HOST_POINTER;
    let buffer = trusting!(rig.context.buffer_with(flags, SIZE, host.start()))?;
    reads_beside_a_held_read(rig, [&rig.new_queue(0)?, &rig.queue], &buffer)
}

fn fetch_held_up(rig: &Rig) -> Outcome {
    let Pair { queues, context, devices } = &Pair::new(two_devices(rig)?)?;
    let buffer = context.buffer(SIZE)?;
    queues[0].write_buffer(&buffer, 0, &noise(0, SIZE))?;
    reads_beside_a_held_read(rig, [&queues[1], &context.queue(&devices[1], 0)?], &buffer)
}

fn out_of_order(rig: &Rig) -> Outcome {
    let Pair { queues, context, devices } = &Pair::new(two_devices(rig)?)?;
    // Ends the case where there are no such queues.
    rig.new_queue(OUT_OF_ORDER)?;
    let (buffer, reader) = (context.buffer(SIZE)?, context.queue(&devices[1], OUT_OF_ORDER)?);
    let copies = [rig.allocate(Kind::Pageable, SIZE)?, rig.allocate(Kind::Pageable, SIZE)?];
    let mut expected = noise(0, SIZE);
    queues[0].write_buffer(&buffer, 0, &expected)?;
    for round in 1..=8 {
        for start in [0, 4096 * usize::from(round)] {
            queues[0].fill_buffer(&buffer, &[round], start, 2000)?;
            expected[start..][..2000].fill(round);
        }
        let written = queues[0].marker(&[])?;
        queues[0].flush()?;
        let reads = copies.each_ref().map(|copy| read(&reader, &buffer, copy.start(), &[&written]));
        reader.finish()?;
        for (read, copy) in reads.into_iter().zip(&copies) {
            read?;
            rig.holds("the buffer on the other device", copy, &expected)?;
        }
    }
    Ok(())
}

/// Lets `late` write on the first device, after a later write of the second has ended.
fn writes_in_reverse(
    rig: &Rig,
    Pair { queues, .. }: &Pair,
    buffer: &Buffer,
    late: impl FnOnce(&Queue) -> Outcome,
    early: impl FnOnce(&Queue) -> Outcome,
) -> Outcome<[Vec<u8>; 2]> {
    let gate = rig.gate(&queues[0])?;
    let written = late(&queues[0]).and_then(|()| early(&queues[1]));
    let finished = queues[1].finish();
    open(&gate)?;
    queues[0].finish().and(finished)?;
    written?;
    Ok([queues[0].read_buffer(buffer, 0, SIZE)?, queues[1].read_buffer(buffer, 0, SIZE)?])
}

fn interleaved_boxes(rig: &Rig) -> Outcome {
    const ROW: usize = 256;
    const SLICE: usize = SIZE / 4;
    const REGION: [usize; 3] = [100, 50, 3];
    let pair = &Pair::new(two_devices(rig)?)?;
    let (buffer, mut expected) = (pair.context.buffer(SIZE)?, noise(0, SIZE));
    pair.queues[0].write_buffer(&buffer, 0, &expected)?;
    // In the second round, each device's rows are partly the other's.
    for (salt, columns) in [(1, [0, 100]), (2, [150, 20])] {
        let new = noise(salt, SIZE);
        let source = rig.holding(Kind::Pageable, &new)?;
        let write = |queue: &Queue, x: usize| {
            let origin = ur_rect_offset_t { x: x as u64, y: 2, z: 1 };
            let side = Side { origin, row_pitch: ROW, slice_pitch: SLICE };
            let [width, height, depth] = REGION.map(|size| size as u64);
            let copy = Command::BoxCopy {
                dst: (End::Buffer(buffer.raw()), side),
                src: (End::Host(source.start()), side),
                region: ur_rect_region_t { width, height, depth },
            };
            Ok(trusting!(queue.command_raw(&copy, false, 0, null_mut(), null_mut()))?)
        };
        let [late, early] = columns.map(|x| move |queue: &Queue| write(queue, x));
        let found = writes_in_reverse(rig, pair, &buffer, late, early)?;
        for (row, x) in (0..REGION[1] * REGION[2]).flat_map(|row| columns.map(|x| (row, x))) {
            let start = (1 + row / REGION[1]) * SLICE + (2 + row % REGION[1]) * ROW + x;
            expected[start..][..REGION[0]].copy_from_slice(&new[start..][..REGION[0]]);
        }
        found.iter().try_for_each(|found| same_bytes("the buffer", found, &expected))?;
    }
    Ok(())
}

fn interleaved_replay(rig: &Rig) -> Outcome {
    let pair = &Pair::new(two_devices(rig)?)?;
    // Ends the case where there are no command buffers.
    rig.graph(GraphOptions::default())?;
    let (buffer, mut expected) = (pair.context.buffer(SIZE)?, noise(0, SIZE));
    pair.queues[0].write_buffer(&buffer, 0, &expected)?;
    let graph = pair.context.graph(&pair.devices[1], GraphOptions::default())?;
    for offset in [2000, 0] {
        let fill = Command::BufferFill { buffer: buffer.raw(), pattern: &[1], offset, size: 1000 };
        trusting!(graph.record(&fill, &[]))?;
    }
    graph.finalize()?;
    let late = |queue: &Queue| Ok(queue.fill_buffer(&buffer, &[2], 1000, 1000).map(drop)?);
    let early = |queue: &Queue| Ok(queue.replay(&graph, &[]).map(drop)?);
    let found = writes_in_reverse(rig, pair, &buffer, late, early)?;
    expected[..3000].fill(1);
    expected[1000..2000].fill(2);
    found.iter().try_for_each(|found| same_bytes("the buffer", found, &expected))
}
