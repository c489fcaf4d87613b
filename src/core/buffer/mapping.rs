//! The mapped parts of a buffer. A part is mapped in place if the host can reach it, and else is
//! copied.

use std::ops::Range;
use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::backend::UsmKind;
use urchin_hal::limits::Processor;
use urchin_hal::memory::MemoryKind;
use urchin_hal::transfer::{RectCopy, Transfer};
use urchin_hal::{Error, Result, bail};

use super::storage::Storage;
use super::{Buffer, Use};
use crate::core::event::Event;
use crate::core::memory::{ContextMemory, Placement};
use crate::core::queue::Queue;
use crate::core::submission::Submission;
use crate::schedule::{Dependencies, Memory, Nothing};

pub struct Mapping {
    address: usize,
    range: Range<usize>,
    is_copy: bool,
    writes: bool,
    memory: Option<Box<dyn Send + Sync>>,
}

impl Mapping {
    /// Frees its own memory, if it has any, once no command uses that.
    pub fn release(self, context: &ContextMemory) {
        if let Some(own) = self.memory {
            let range = self.address..self.address + self.range.len();
            context.release(own, Memory { ranges: [range].into(), is_host_accessible: true });
        }
    }
}

impl Buffer {
    /// Returns the address at which the host finds `range`, and the event asked for.
    pub fn map(
        self: &Arc<Self>,
        queue: &Arc<Queue>,
        range: Range<usize>,
        flags: ur_map_flags_t,
        order: Submission,
    ) -> Result<(usize, Option<Arc<Event>>)> {
        let bytes = self.locate(&queue.context, &queue.device)?.offset(range.start);
        let is_reached = matches!(bytes.kind, MemoryKind::Host | MemoryKind::Shared)
            || queue.device.facts()?.processor != Processor::Gpu;
        let (address, memory) = match self.host_address {
            Some(address) => (address + range.start, None),
            None if is_reached && matches!(**self.storage, Storage::Fixed(_)) => {
                (bytes.address, None)
            }
            None => host_memory(queue, range.len().max(1))?,
        };
        let (is_copy, writes) = (address != bytes.address, flags != UR_MAP_FLAG_READ);
        let mapping = Mapping { address, range, is_copy, writes, memory };
        let reads =
            flags & UR_MAP_FLAG_WRITE_INVALIDATE_REGION == 0 || flags & UR_MAP_FLAG_READ != 0;
        match self.exchange(queue, &mapping, reads.then_some(Direction::ToHost), order) {
            Ok(event) => {
                self.mappings.lock().push(mapping);
                Ok((address, event))
            }
            Err(error) => {
                mapping.release(&self.context.memory);
                Err(error)
            }
        }
    }

    pub fn unmap(
        self: &Arc<Self>,
        queue: &Arc<Queue>,
        address: usize,
        order: Submission,
    ) -> Result<Option<Arc<Event>>> {
        let mut mappings = self.mappings.lock();
        let Some(index) = mappings.iter().rposition(|mapping| mapping.address == address) else {
            bail!(UR_RESULT_ERROR_INVALID_MEM_OBJECT, "{address:#x} is no mapping of this buffer");
        };
        let direction = mappings[index].writes.then_some(Direction::ToBuffer);
        let event = self.exchange(queue, &mappings[index], direction, order)?;
        let mapping = mappings.remove(index);
        drop(mappings);
        mapping.release(&self.context.memory);
        Ok(event)
    }

    /// Submits the command of a map or an unmap, with the copies that it takes.
    fn exchange(
        self: &Arc<Self>,
        queue: &Arc<Queue>,
        mapping: &Mapping,
        direction: Option<Direction>,
        mut order: Submission,
    ) -> Result<Option<Arc<Event>>> {
        let range = mapping.range.clone();
        let parts = match direction.filter(|_| mapping.is_copy && !range.is_empty()) {
            None => Vec::new(),
            Some(Direction::ToHost) if self.host_address.is_some() => self.newer_than_lent(&range),
            Some(_) => vec![range],
        };
        let writes = direction == Some(Direction::ToBuffer);
        let copy = |part: &Range<usize>, waits: &mut Dependencies| {
            let bytes = self.locate(&queue.context, &queue.device)?.offset(part.start);
            let address = mapping.address + part.start - mapping.range.start;
            let host = self.context.locate(&queue.device, "mapping", address, part.len())?;
            Use::part(Arc::clone(self), part.clone(), writes).acquire(queue, waits)?;
            let (dst, src) = if writes { (bytes, host) } else { (host, bytes) };
            Ok::<_, Error>(Transfer::Copy(RectCopy::linear(dst, src, part.len())))
        };
        let Some((last, others)) = parts.split_last() else {
            // SAFETY: the request names no memory.
            return unsafe { order.submit(queue, &Nothing) };
        };
        // Each copy waits for the one before, so the last one's event stands for all.
        for part in others {
            let copy = copy(part, &mut order.waits)?;
            // SAFETY: the buffer and the mapping are only ever freed through the reaper.
            let copied = unsafe { queue.submit_tracked(&copy, order.waits) }?;
            order.waits = copied.into_iter().collect();
        }
        let copy = copy(last, &mut order.waits)?;
        // SAFETY: the buffer and the mapping are only ever freed through the reaper.
        unsafe { order.submit(queue, &copy) }
    }

    /// The parts of `range` that commands have changed. A map writes no other byte of lent memory,
    /// which the application may have mapped for reading alone.
    fn newer_than_lent(&self, range: &Range<usize>) -> Vec<Range<usize>> {
        let origin = self.range.start;
        let parts = self.storage.newer_than_lent(&(origin + range.start..origin + range.end));
        parts.into_iter().map(|part| part.start - origin..part.end - origin).collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    ToHost,
    ToBuffer,
}

/// Pinned where the device has that, since copies are fastest there.
fn host_memory(queue: &Queue, size: usize) -> Result<(usize, Option<Box<dyn Send + Sync>>)> {
    const ALIGNMENT: usize = 128;
    if queue.device.facts()?.has(UsmKind::Host) {
        let placement =
            Placement { kind: UsmKind::Host, device: &queue.device, size, alignment: ALIGNMENT };
        let block = queue.context.memory.allocate(placement)?;
        return Ok((block.range.start, Some(Box::new(block))));
    }
    let mut bytes = Vec::<u8>::new();
    bytes.try_reserve_exact(size.saturating_add(ALIGNMENT)).map_err(|cause| {
        Error::new(
            UR_RESULT_ERROR_OUT_OF_HOST_MEMORY,
            format!("{size} bytes cannot be mapped: {cause}"),
        )
    })?;
    let address = bytes.as_mut_ptr().expose_provenance().next_multiple_of(ALIGNMENT);
    Ok((address, Some(Box::new(bytes))))
}
