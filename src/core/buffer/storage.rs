//! A buffer's bytes: in one place where all devices reach it, or else in a copy on each device
//! that has used it, which is brought up to date before a command needs it.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use urchin_hal::Result;
use urchin_hal::backend::{Allocation, NativeBuffer, UsmKind};
use urchin_hal::limits::Processor;
use urchin_hal::memory::{Location, MemoryKind};
use urchin_hal::transfer::{RectCopy, Transfer};

use super::currency::Currency;
use crate::core::context::Context;
use crate::core::device::Device;
use crate::core::memory::{self, Block, Placement};
use crate::core::queue::Queue;
use crate::schedule::{Completion, Dependencies, Memory};

/// That of `long16`, the widest type that a kernel may find in a buffer.
const ALIGNMENT: usize = 128;
/// That of `malloc`. Kernels get a copy of lent memory that has less.
const LENT_ALIGNMENT: usize = 16;

/// One copy of all the bytes.
#[derive(Clone)]
pub struct Replica {
    address: usize,
    /// `None` is the application's pageable memory.
    kind: Option<UsmKind>,
    device: Arc<Device>,
    owner: Owner,
}

#[derive(Clone)]
enum Owner {
    Application,
    Block(Arc<Block>),
    Native { _buffer: Arc<dyn NativeBuffer> },
}

impl Replica {
    pub fn allocate(
        context: &Context,
        device: &Arc<Device>,
        kind: UsmKind,
        size: usize,
    ) -> Result<Self> {
        let block =
            context.memory.allocate(Placement { kind, device, size, alignment: ALIGNMENT })?;
        let (address, device) = (block.range.start, Arc::clone(device));
        Ok(Self { address, kind: Some(kind), device, owner: Owner::Block(Arc::new(block)) })
    }

    pub fn pageable(context: &Context, address: usize) -> Self {
        Self {
            address,
            kind: None,
            device: Arc::clone(&context.devices[0]),
            owner: Owner::Application,
        }
    }

    pub fn native(context: &Context, native: Arc<dyn NativeBuffer>) -> Self {
        let Allocation { base, kind, device, .. } = native.memory();
        let owner = device.and_then(|device| context.memory.find_native_device(device));
        let device = owner.unwrap_or_else(|| Arc::clone(&context.devices[0]));
        Self { address: base, kind: Some(kind), device, owner: Owner::Native { _buffer: native } }
    }

    #[inline]
    pub fn location(&self, device: &Device) -> Location {
        let kind = self
            .kind
            .map(|kind| memory::kind(kind, self.device.shares_memory_with(device), device));
        Location { address: self.address, kind: kind.unwrap_or(MemoryKind::Pageable) }
    }

    pub fn allocation(&self, range: &Range<usize>) -> Allocation {
        let kind = self.kind.unwrap_or(UsmKind::Host);
        let device = self.device.backend.native().ok().filter(|_| kind != UsmKind::Host);
        Allocation { base: self.address + range.start, size: range.len(), kind, device }
    }

    fn serves(&self, device: &Device) -> bool {
        match self.location(device).kind {
            MemoryKind::Peer => false,
            MemoryKind::Pageable => device.facts().is_ok_and(|facts| {
                let is_aligned = self.address.is_multiple_of(LENT_ALIGNMENT);
                facts.works_on_pageable && (is_aligned || facts.processor == Processor::Host)
            }),
            MemoryKind::Device | MemoryKind::Shared | MemoryKind::Host => true,
        }
    }
}

pub enum Storage {
    Fixed(Replica),
    Roaming(Mutex<Roaming>),
}

pub struct Roaming {
    size: usize,
    /// Each with the migrations into it that may still be under way.
    replicas: Vec<(Replica, Vec<Arc<Completion>>)>,
    currency: Currency,
}

impl Storage {
    /// `first` holds the initial bytes. Without it, nothing is allocated until a device needs it.
    pub fn new(context: &Context, size: usize, first: Option<Replica>) -> Self {
        match first {
            Some(only) if context.devices.iter().all(|device| only.serves(device)) => {
                Self::Fixed(only)
            }
            first => {
                let currency = Currency::new(size, first.as_ref().map(|_| 0));
                let replicas = first.into_iter().map(|first| (first, Vec::new())).collect();
                Self::Roaming(Mutex::new(Roaming { size, replicas, currency }))
            }
        }
    }

    /// Reads the copy that `device` uses, whether or not it is up to date.
    #[inline]
    pub fn with_replica<T>(
        &self,
        context: &Context,
        device: &Arc<Device>,
        read: impl FnOnce(&Replica) -> T,
    ) -> Result<T> {
        match self {
            Self::Fixed(only) => Ok(read(only)),
            Self::Roaming(roaming) => {
                let mut roaming = roaming.lock();
                let index = roaming.replica_for(context, device)?;
                Ok(read(&roaming.replicas[index].0))
            }
        }
    }

    /// The blocks that it owns, unless it also owns a buffer of the driver's.
    pub fn blocks(&self) -> Option<Memory> {
        let mut memory = Memory::default();
        let mut add = |replica: &Replica| {
            if let Owner::Block(block) = &replica.owner {
                memory.ranges.push(block.range.clone());
                memory.is_host_accessible |= replica.kind != Some(UsmKind::Device);
            }
            !matches!(replica.owner, Owner::Native { .. })
        };
        let has_only_blocks = match self {
            Self::Fixed(only) => add(only),
            Self::Roaming(roaming) => {
                roaming.lock().replicas.iter().all(|(replica, _)| add(replica))
            }
        };
        has_only_blocks.then_some(memory)
    }

    /// The device on which the byte at `offset` is up to date, if any is.
    pub fn home(&self, offset: usize) -> Option<Arc<Device>> {
        match self {
            Self::Fixed(only) => Some(Arc::clone(&only.device)),
            Self::Roaming(roaming) => {
                let roaming = roaming.lock();
                Some(Arc::clone(&roaming.replicas[roaming.currency.holder(offset)?].0.device))
            }
        }
    }

    /// Brings `range` to the queue's device ahead of a command, and adds to that command's `waits`.
    /// The application orders its own commands, so those waits also cover the last write.
    #[inline]
    pub fn acquire(
        &self,
        queue: &Arc<Queue>,
        range: &Range<usize>,
        writes: bool,
        waits: &mut Dependencies,
    ) -> Result<()> {
        let Self::Roaming(roaming) = self else { return Ok(()) };
        roaming.lock().migrate(
            &queue.context,
            &queue.device,
            range,
            writes,
            waits,
            // SAFETY: the copy is between replicas, which are only ever freed through the reaper.
            |copy, waits| unsafe { queue.submit_tracked(copy, waits.clone()) },
        )
    }

    /// Brings `range` to a device now, for the application's own driver calls.
    pub fn acquire_now(
        &self,
        context: &Context,
        device: &Arc<Device>,
        range: &Range<usize>,
    ) -> Result<()> {
        let Self::Roaming(roaming) = self else { return Ok(()) };
        let mut waits = Dependencies::new();
        roaming.lock().migrate(context, device, range, true, &mut waits, |copy, waits| {
            waits.iter().try_for_each(|wait| wait.wait())?;
            // SAFETY: the copy is between live replicas, and earlier work on them has ended.
            unsafe { context.transfer_now(device, copy) }.map(|()| None)
        })?;
        waits.iter().try_for_each(|wait| wait.wait())
    }
}

impl Roaming {
    fn replica_for(&mut self, context: &Context, device: &Arc<Device>) -> Result<usize> {
        // Lent memory only holds the first bytes here. Maps, which return it, take it to be a copy.
        let is_used = |replica: &Replica| replica.kind.is_some() && replica.serves(device);
        if let Some(index) = self.replicas.iter().position(|(replica, _)| is_used(replica)) {
            return Ok(index);
        }
        let replica = Replica::allocate(context, device, UsmKind::Device, self.size)?;
        self.replicas.push((replica, Vec::new()));
        Ok(self.replicas.len() - 1)
    }

    fn migrate(
        &mut self,
        context: &Context,
        device: &Arc<Device>,
        range: &Range<usize>,
        writes: bool,
        waits: &mut Dependencies,
        mut copy: impl FnMut(&Transfer<'_>, &Dependencies) -> Result<Option<Arc<Completion>>>,
    ) -> Result<()> {
        let target = self.replica_for(context, device)?;
        // libsycl ends a sub-buffer early by its accessor's offset, and kernels go past that end.
        // So the application's bytes move all at once, to the first device that needs any.
        let is_lent = self.currency.holder(0).is_some_and(|at| self.replicas[at].0.kind.is_none());
        let (range, writes) = if is_lent { (&(0..self.size), true) } else { (range, writes) };
        self.await_arrivals(target, waits);
        for (part, source) in self.currency.missing(range, target) {
            self.await_arrivals(source, waits);
            let at = |index: usize| self.replicas[index].0.location(device).offset(part.start);
            let arrival =
                copy(&Transfer::Copy(RectCopy::linear(at(target), at(source), part.len())), waits)?;
            self.replicas[target].1.extend(arrival);
        }
        self.currency.grant(range, target, writes);
        Ok(())
    }

    fn await_arrivals(&mut self, replica: usize, waits: &mut Dependencies) {
        let arrivals = &mut self.replicas[replica].1;
        arrivals.retain(|arrival| !arrival.is_over());
        waits.extend(arrivals.iter().cloned());
    }
}
