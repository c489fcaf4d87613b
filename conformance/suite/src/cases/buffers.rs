//! What buffers do beside fills and copies: mapping, sub-buffers and host pointers.

use std::ops::Range;
use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{Buffer, Event, Kind, Queue};

use super::ordering::is_pending;
use crate::Demand::{Spec, Urchin};
use crate::case::Catalog;
use crate::outcome::{Outcome, same, same_bytes};
use crate::rig::{Rig, open};
use crate::script::{Held, Storage, noise, repeated};

const SIZE: usize = 16 << 10;

pub fn add(catalog: &mut Catalog) {
    for storage in Storage::BUFFERS {
        let rule =
            "A mapping shows a buffer's bytes, and what the host writes to it reaches the buffer.";
        catalog.code(format!("buffer/map/{storage}"), Spec, rule, move |rig| mapping(rig, storage));
    }
    let rule = "A mapping that does not block shows what the commands before it wrote.";
    catalog.code("buffer/map-in-order", Spec, rule, map_in_order);
    let rule = "A buffer over the host's memory is mapped there.";
    catalog.code("buffer/use-host-pointer", Urchin, rule, use_host_pointer);
    let rule = "A sub-buffer is a part of its buffer, also once that has been released.";
    catalog.code("buffer/sub-buffer", Spec, rule, |rig| sub_buffer(rig, 4096));
    catalog.code("buffer/sub-buffer-at-any-offset", Urchin, rule, |rig| sub_buffer(rig, 1001));
    catalog.code("buffer/info", Spec, "A buffer tells its size and its context.", info);
    let rule = "Work goes on when its buffer has been released.";
    catalog.code("buffer/release-in-flight", Spec, rule, release_in_flight);
}

pub struct Mapping<'a> {
    queue: &'a Queue,
    buffer: &'a Buffer,
    start: *mut u8,
    size: usize,
    event: Event,
}

impl<'a> Mapping<'a> {
    /// It does not block.
    pub fn new(
        queue: &'a Queue,
        buffer: &'a Buffer,
        flags: ur_map_flags_t,
        range: Range<usize>,
    ) -> urchin_client::Result<Self> {
        let (mut start, mut event, size) = (null_mut(), null_mut(), range.len());
        ur!(
            queue,
            urEnqueueMemBufferMap(
                queue.raw(),
                buffer.raw(),
                false,
                flags,
                range.start,
                size,
                0,
                null(),
                &mut event,
                &mut start
            )
        )?;
        Ok(Self {
            queue,
            buffer,
            start: start.cast(),
            size,
            event: trusting!(Event::from_raw(queue.adapter(), event)),
        })
    }

    pub fn bytes(&mut self) -> Outcome<&mut [u8]> {
        self.event.wait()?;
        // SAFETY: the mapping has this size, and is complete.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.start, self.size) })
    }

    pub fn unmap(self) -> Outcome {
        let Self { queue, buffer, start, .. } = self;
        ur!(
            queue,
            urEnqueueMemUnmap(queue.raw(), buffer.raw(), start.cast(), 0, null(), null_mut())
        )?;
        Ok(queue.finish()?)
    }
}

fn mapping(rig: &Rig, storage: Storage) -> Outcome {
    let mut expected = noise(0, SIZE);
    let held = Held::new(rig, storage, &expected)?;
    let Held::Buffer { buffer, .. } = &held else { unreachable!("the storage is a buffer") };
    let map = |flags, range: &Range<usize>| Mapping::new(&rig.queue, buffer, flags, range.clone());
    for (flags, range) in [
        (UR_MAP_FLAG_READ, 0..SIZE),
        (UR_MAP_FLAG_WRITE, 3..1000),
        (UR_MAP_FLAG_READ | UR_MAP_FLAG_WRITE, 4096..SIZE),
        (UR_MAP_FLAG_WRITE_INVALIDATE_REGION, 501..777),
    ] {
        rig.queue.fill_buffer(buffer, &[flags as u8], 400, 4000)?;
        expected[400..4400].fill(flags as u8);
        let mut mapping = map(flags, &range)?;
        let (bytes, expected_part) = (mapping.bytes()?, &mut expected[range]);
        if flags != UR_MAP_FLAG_WRITE_INVALIDATE_REGION {
            same_bytes("the mapping", bytes, expected_part)?;
        }
        if flags != UR_MAP_FLAG_READ {
            bytes.copy_from_slice(&noise(flags as usize, bytes.len()));
            expected_part.copy_from_slice(bytes);
        }
        mapping.unmap()?;
        same_bytes("the buffer after the unmap", &held.contents(rig, SIZE)?, &expected)?;
    }
    let ranges = [0..100, 8000..8100];
    for (range, mapping) in
        ranges.iter().zip(ranges.each_ref().map(|range| map(UR_MAP_FLAG_WRITE, range)))
    {
        let mut mapping = mapping?;
        mapping.bytes()?.fill(9);
        expected[range.clone()].fill(9);
        mapping.unmap()?;
    }
    same_bytes("the buffer after two mappings at once", &held.contents(rig, SIZE)?, &expected)
}

fn map_in_order(rig: &Rig) -> Outcome {
    let (buffer, queue) = (rig.buffer_of(&[0; SIZE])?, rig.new_queue(0)?);
    let gate = rig.gate(&queue)?;
    queue.fill_buffer(&buffer, &[1, 2], 0, SIZE)?;
    let mut mapping = Mapping::new(&queue, &buffer, UR_MAP_FLAG_READ, 0..SIZE)?;
    is_pending(&mapping.event)?;
    open(&gate)?;
    same_bytes("the mapping", mapping.bytes()?, &repeated(&[1, 2], SIZE))?;
    mapping.unmap()
}

fn use_host_pointer(rig: &Rig) -> Outcome {
    let host = rig.holding(Kind::Pageable, &[0; SIZE])?;
    let buffer =
        trusting!(rig.context.buffer_with(UR_MEM_FLAG_USE_HOST_POINTER, SIZE, host.start()))?;
    rig.queue.fill_buffer(&buffer, &[5], 0, SIZE)?;
    let mut mapping = Mapping::new(&rig.queue, &buffer, UR_MAP_FLAG_READ, 64..128)?;
    same("the mapping's address", mapping.start, host.at(64))?;
    same_bytes("the mapping", mapping.bytes()?, &[5; 64])?;
    mapping.unmap()
}

fn sub_buffer(rig: &Rig, origin: usize) -> Outcome {
    let mut expected = noise(0, SIZE);
    let (whole, range) = (rig.buffer_of(&expected)?, origin..origin + 512);
    let part = whole.part(origin, 512)?;
    same("the sub-buffer's size", part.info(UR_MEM_INFO_SIZE)?, 512usize)?;
    rig.queue.fill_buffer(&part, &[1, 2], 0, 512)?;
    rig.queue.write_buffer(&whole, origin + 100, &[7; 10])?;
    expected[range.clone()].copy_from_slice(&repeated(&[1, 2], 512));
    expected[origin + 100..][..10].fill(7);
    rig.buffer_holds("the buffer", &whole, &expected)?;
    drop(whole);
    rig.buffer_holds("the sub-buffer", &part, &expected[range])
}

fn info(rig: &Rig) -> Outcome {
    for access in [UR_MEM_FLAG_READ_WRITE, UR_MEM_FLAG_READ_ONLY, UR_MEM_FLAG_WRITE_ONLY] {
        let buffer = trusting!(rig.context.buffer_with(access, 1001, null_mut()))?;
        same("the size", buffer.info(UR_MEM_INFO_SIZE)?, 1001usize)?;
        same("the context", buffer.info(UR_MEM_INFO_CONTEXT)?, rig.context.raw())?;
        // The access flags restrict only kernels, not copies.
        rig.queue.write_buffer(&buffer, 0, &noise(0, 1001))?;
        rig.buffer_holds("the buffer", &buffer, &noise(0, 1001))?;
    }
    Ok(())
}

fn release_in_flight(rig: &Rig) -> Outcome {
    let (src, dst) = (rig.buffer_of(&noise(1, SIZE))?, rig.buffer_of(&[0; SIZE])?);
    let queue = rig.new_queue(0)?;
    let gate = rig.gate(&queue)?;
    ur!(
        rig,
        urEnqueueMemBufferCopy(
            queue.raw(),
            src.raw(),
            dst.raw(),
            0,
            0,
            SIZE,
            0,
            null(),
            null_mut()
        )
    )?;
    drop(src);
    let _successor = rig.buffer_of(&[3; SIZE])?;
    open(&gate)?;
    queue.finish()?;
    rig.buffer_holds("the copy", &dst, &noise(1, SIZE))
}
