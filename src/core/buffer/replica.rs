//! One copy of all of a buffer's bytes.

use std::ops::Range;
use std::sync::Arc;

use urchin_hal::Result;
use urchin_hal::backend::{Allocation, NativeBuffer, UsmKind};
use urchin_hal::limits::Processor;
use urchin_hal::memory::{Location, MemoryKind};

use crate::core::context::Context;
use crate::core::device::Device;
use crate::core::memory::{self, Block, Placement};
use crate::schedule::Memory;

/// The alignment of `long16`, the widest type that a kernel may find in a buffer.
const ALIGNMENT: usize = 128;
/// The alignment of `malloc`. Kernels get a copy of lent memory that has less.
const LENT_ALIGNMENT: usize = 16;

pub struct Replica {
    address: usize,
    /// `None` is memory that the application has lent.
    kind: Option<UsmKind>,
    pub device: Arc<Device>,
    owner: Owner,
}

enum Owner {
    Application,
    Block(Block),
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
        Ok(Self { address, kind: Some(kind), device, owner: Owner::Block(block) })
    }

    pub fn lent(context: &Context, address: usize, size: usize) -> Self {
        context.memory.end_unmapped_hints(address..address.saturating_add(size));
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

    pub fn is_lent(&self) -> bool {
        self.kind.is_none()
    }

    /// Adds the block that it owns, if any. False if it owns a buffer of the driver's instead.
    pub fn add_block_to(&self, memory: &mut Memory) -> bool {
        if let Owner::Block(block) = &self.owner {
            memory.ranges.push(block.range.clone());
            memory.is_host_accessible |= self.kind != Some(UsmKind::Device);
        }
        !matches!(self.owner, Owner::Native { .. })
    }

    /// Whether the device's commands can work on this copy.
    pub fn serves(&self, device: &Device) -> bool {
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
