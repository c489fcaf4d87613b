//! A plan together with the pattern and the memory that it holds.

use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;
use urchin_abi::{UR_RESULT_ERROR_INVALID_OPERATION, UR_RESULT_ERROR_OUT_OF_HOST_MEMORY};

use super::slabs::Block;
use crate::plan::{Action, Plan, Resources};
use urchin_hal::step::{KernelPattern, Step};
use urchin_hal::{Error, Result, bail};

/// A transfer that no longer depends on its caller's pattern, and can be run any number of times.
pub struct Prepared {
    pub(super) plan: Plan,
    pub(super) pattern: SmallVec<[u8; KernelPattern::MAX_INLINE]>,
    pub(super) memory: Memory,
}

/// The extra memory that a plan's steps name.
#[derive(Default)]
pub(super) struct Memory {
    pub host: Option<HostMemory>,
    pub scratch: Option<Block>,
}

pub(super) enum HostMemory {
    Pinned(Block),
    /// The vector's spare capacity, which is only ever reached through the address.
    Heap(Arc<Vec<u8>>, usize),
}

impl Prepared {
    /// Whether running it may wait for the stream, or does the transfer on the CPU.
    pub fn is_host_work(&self) -> bool {
        self.plan.is_host_work()
    }

    /// Whether it is host work that takes microseconds once the stream is idle.
    pub fn is_short(&self) -> bool {
        self.plan.is_short()
    }

    /// The bytes of pattern, heap, pinned and device memory that it keeps while it lives.
    pub fn held_bytes(&self) -> usize {
        let pattern = if self.pattern.spilled() { self.pattern.len() } else { 0 };
        let host = self.memory.host.as_ref().map_or(0, HostMemory::size);
        pattern + host + self.memory.scratch.as_ref().map_or(0, |block| block.size)
    }

    /// Whether it must be kept until the stream has passed it.
    pub fn holds_memory(&self) -> bool {
        self.memory.host.is_some() || self.memory.scratch.is_some()
    }

    /// The steps in order, for a graph. Host work has none to give.
    pub fn steps(&self, each: &mut dyn FnMut(&Step<'_>) -> Result<()>) -> Result<()> {
        let resources = self.memory.resources(&self.pattern);
        self.plan.actions(&resources, &mut |action: Action<'_>| match action {
            Action::Submit(step) => each(&step),
            _ => bail!(UR_RESULT_ERROR_INVALID_OPERATION, "host work cannot be put in a graph"),
        })
    }
}

impl fmt::Display for Prepared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.plan, f)
    }
}

impl fmt::Debug for Prepared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Memory {
    pub fn resources<'a>(&self, pattern: &'a [u8]) -> Resources<'a> {
        let host = self.host.as_ref().map_or(0, HostMemory::address);
        let scratch = self.scratch.as_ref().map_or(0, |block| block.address);
        Resources { pattern, host, scratch }
    }

    /// Keeps all of it from being freed or reused, ever.
    pub fn leak(&self) {
        match &self.host {
            Some(HostMemory::Pinned(block)) => block.leak(),
            Some(HostMemory::Heap(bytes, _)) => std::mem::forget(bytes.clone()),
            None => {}
        }
        self.scratch.iter().for_each(Block::leak);
    }
}

impl HostMemory {
    pub fn on_heap(size: usize) -> Result<Self> {
        let mut bytes = with_capacity(size)?;
        let address = bytes.as_mut_ptr().expose_provenance();
        Ok(Self::Heap(Arc::new(bytes), address))
    }

    pub fn address(&self) -> usize {
        match self {
            Self::Pinned(block) => block.address,
            Self::Heap(_, address) => *address,
        }
    }

    fn size(&self) -> usize {
        match self {
            Self::Pinned(block) => block.size,
            Self::Heap(bytes, _) => bytes.capacity(),
        }
    }
}

/// Copies a pattern, of any size that a caller may give, without aborting.
pub(super) fn copy_pattern(pattern: &[u8]) -> Result<SmallVec<[u8; KernelPattern::MAX_INLINE]>> {
    if pattern.len() <= KernelPattern::MAX_INLINE {
        return Ok(SmallVec::from_slice(pattern));
    }
    let mut bytes = with_capacity(pattern.len())?;
    bytes.extend_from_slice(pattern);
    Ok(SmallVec::from_vec(bytes))
}

fn with_capacity(size: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size).map_err(|_| {
        let message = format!("the {size} bytes that this transfer works in cannot be allocated");
        Error::new(UR_RESULT_ERROR_OUT_OF_HOST_MEMORY, message)
    })?;
    Ok(bytes)
}
