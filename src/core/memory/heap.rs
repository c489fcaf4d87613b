//! The blocks that a context has from its driver, in an ordered map that also gives bounds.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::RwLock;
use urchin_abi::*;
use urchin_hal::backend::{self, AllocationRequest, UsmKind};
use urchin_hal::limits::Processor;
use urchin_hal::{Error, Result};

use super::cache::{Cache, Class, Freed};
use super::recent::Epoch;
use crate::core::device::Device;
use crate::core::handle::Handle;
use crate::schedule::Memory;

/// GPU drivers cut small allocations, pinned ones too, out of pages of this size.
const GPU_PAGE: usize = 2 << 20;
const CPU_PAGE: usize = 4 << 10;

pub struct Heap {
    state: RwLock<State>,
    pub(super) epoch: Epoch,
    pub(super) backend: Arc<dyn backend::Context>,
}

#[derive(Default)]
struct State {
    /// By the address that the driver gave. Freed blocks stay, so that they are known as freed.
    blocks: BTreeMap<usize, Entry>,
    cache: Cache,
}

struct Entry {
    capacity: usize,
    kind: UsmKind,
    device: Arc<Device>,
    is_recurring: bool,
    /// The part that is in use, and by whom. `None` once it is freed.
    allocation: Option<(Range<usize>, Owner)>,
}

/// The USM pool that an allocation was asked of. The heap only keeps it alive.
pub type PoolTag = Arc<dyn Any + Send + Sync>;

pub(super) enum Owner {
    Application {
        pool: Option<PoolTag>,
        /// Whether it was allocated on a queue, and so is in the pool's counters.
        is_counted: bool,
    },
    /// A buffer or a mapping, which `urUSMFree` must not take.
    Urchin,
}

#[derive(Clone, Copy)]
pub struct Placement<'a> {
    pub kind: UsmKind,
    pub device: &'a Arc<Device>,
    pub size: usize,
    /// A power of two.
    pub alignment: usize,
}

/// A live allocation.
pub(super) struct Usm<'a> {
    pub range: Range<usize>,
    pub kind: UsmKind,
    pub device: &'a Arc<Device>,
    pub pool: Option<&'a PoolTag>,
}

/// What the heap knows of an address.
pub(super) enum Found<'a> {
    /// In a live allocation's block: inside the allocation, or in the padding around it.
    Live(Usm<'a>),
    Freed,
    /// Just past a block of this kind, and in no other.
    AtEndOf(UsmKind),
    Unknown,
}

/// Owns a block. Dropping it moves the block to the cache, and never calls the driver.
pub struct Block {
    /// `None` once the application has the block.
    heap: Option<Arc<Heap>>,
    key: usize,
    pub(super) class: Class,
    pub(super) capacity: usize,
    /// The allocation in it, or the last one.
    pub range: Range<usize>,
}

impl Placement<'_> {
    pub(super) fn class(&self) -> Class {
        class(self.kind, self.device)
    }
}

impl Heap {
    pub(super) fn new(backend: Arc<dyn backend::Context>) -> Arc<Self> {
        Arc::new(Self { state: RwLock::default(), epoch: Epoch::default(), backend })
    }

    pub(super) fn capacity_for(&self, placement: Placement<'_>) -> usize {
        placement.size.saturating_add(placement.alignment.saturating_sub(self.backend.alignment()))
    }

    pub(super) fn take_cached(self: &Arc<Self>, placement: Placement<'_>) -> Option<Block> {
        let mut state = self.state.write();
        let key = state.cache.take(placement.class(), self.capacity_for(placement))?;
        Some(self.block(key, state.blocks.get(&key)?, key..key))
    }

    pub(super) fn take_new(self: &Arc<Self>, placement: Placement<'_>) -> Result<Block> {
        let (Placement { kind, device, .. }, capacity) = (placement, self.capacity_for(placement));
        let request = AllocationRequest { kind, device: &*device.backend, size: capacity };
        let is_recurring = self.state.read().cache.is_recurring(placement.class(), capacity);
        let key = self.backend.allocate(request)?;
        let entry =
            Entry { capacity, kind, device: Arc::clone(device), is_recurring, allocation: None };
        let block = self.block(key, &entry, key..key);
        self.state.write().blocks.insert(key, entry);
        Ok(block)
    }

    fn block(self: &Arc<Self>, key: usize, entry: &Entry, range: Range<usize>) -> Block {
        let (heap, class) = (Some(Arc::clone(self)), class(entry.kind, &entry.device));
        Block { heap, key, class, capacity: entry.capacity, range }
    }

    /// Refuses an address that [`Self::take_back`] would refuse.
    pub(super) fn check_free(&self, address: usize) -> Result<()> {
        self.state.read().key_to_free(address).map(drop)
    }

    /// Ends the application's use of an allocation. The block lives until it is dropped.
    pub(super) fn take_back(self: &Arc<Self>, address: usize) -> Result<(Block, Owner)> {
        let mut state = self.state.write();
        let key = state.key_to_free(address)?;
        self.epoch.advance();
        let taken = state.blocks.get_mut(&key).and_then(|entry| {
            let (range, owner) = entry.allocation.take()?;
            Some((self.block(key, entry, range), owner))
        });
        taken.ok_or_else(|| not_to_free(address, "is already freed"))
    }

    #[inline]
    pub(super) fn find<T>(&self, address: usize, read: impl FnOnce(Found<'_>) -> T) -> T {
        let state = self.state.read();
        read(match state.blocks.range(..=address).next_back() {
            Some((key, entry)) if address - key < entry.capacity => match &entry.allocation {
                None => Found::Freed,
                Some((range, owner)) => Found::Live(Usm {
                    range: range.clone(),
                    kind: entry.kind,
                    device: &entry.device,
                    pool: if let Owner::Application { pool, .. } = owner {
                        pool.as_ref()
                    } else {
                        None
                    },
                }),
            },
            Some((key, entry)) if address - key == entry.capacity => Found::AtEndOf(entry.kind),
            _ => Found::Unknown,
        })
    }

    pub(super) fn has_surplus(&self) -> bool {
        self.state.read().cache.has_surplus()
    }

    pub(super) fn will_have_surplus(&self) -> bool {
        let state = self.state.read();
        state.cache.has_lingering() || state.cache.has_surplus()
    }

    pub(super) fn shed(&self) {
        self.evict(Cache::take_surplus);
    }

    /// Gives every cached block back to the driver.
    pub(super) fn empty_cache(&self) {
        self.evict(Cache::take_any);
    }

    fn cache(&self, key: usize) {
        let state = &mut *self.state.write();
        let Some(entry) = state.blocks.get_mut(&key) else { return };
        if entry.allocation.take().is_some() {
            self.epoch.advance();
        }
        let is_gpu = entry.device.facts().is_ok_and(|facts| facts.processor == Processor::Gpu);
        let (class, page_size) =
            (class(entry.kind, &entry.device), if is_gpu { GPU_PAGE } else { CPU_PAGE });
        state.cache.put(Freed {
            class,
            address: key,
            size: entry.capacity,
            page_size,
            is_recurring: entry.is_recurring,
        });
    }

    /// The driver's free can block, so it is called outside the lock.
    fn evict(&self, pick: impl Fn(&mut Cache) -> Option<usize>) {
        let next = || {
            let mut state = self.state.write();
            let key = pick(&mut state.cache)?;
            state.blocks.remove_entry(&key)
        };
        while let Some((key, entry)) = next() {
            self.free(key, &entry);
        }
    }

    fn free(&self, key: usize, entry: &Entry) {
        let request = AllocationRequest {
            kind: entry.kind,
            device: &*entry.device.backend,
            size: entry.capacity,
        };
        // SAFETY: this is how it was allocated, and it left the map once nothing used it.
        if let Err(error) = unsafe { self.backend.free(key, request) } {
            log::warn!("the driver did not free {key:#x}: {error}");
        }
    }
}

impl State {
    /// The block of the application's allocation that starts at `address`.
    fn key_to_free(&self, address: usize) -> Result<usize> {
        let found = self.blocks.range(..=address).next_back();
        let (&key, entry) =
            found.filter(|(key, entry)| address - **key < entry.capacity).ok_or_else(|| {
                not_to_free(address, "was not allocated in this context, or is already freed")
            })?;
        match &entry.allocation {
            None => Err(not_to_free(address, "is already freed")),
            Some((_, Owner::Urchin)) => Err(not_to_free(address, "belongs to a buffer")),
            Some((range, _)) if range.start == address => Ok(key),
            Some((range, _)) => {
                let cause =
                    format!("is not the start of its allocation, which is {:#x}", range.start);
                Err(not_to_free(address, &cause))
            }
        }
    }
}

fn not_to_free(address: usize, cause: &str) -> Error {
    Error::new(UR_RESULT_ERROR_INVALID_MEM_OBJECT, format!("{address:#x} {cause}"))
}

fn class(kind: UsmKind, device: &Device) -> Class {
    Class { kind, device: device.raw() as usize }
}

impl Block {
    /// Makes it an allocation of Urchin's own, which ends when the block is dropped.
    pub(super) fn into_own(mut self, placement: Placement<'_>) -> Self {
        self.assign(placement, Owner::Urchin);
        self
    }

    /// Gives it to the application until [`Heap::take_back`], and returns the address.
    pub(super) fn allocate(mut self, placement: Placement<'_>, owner: Owner) -> usize {
        self.assign(placement, owner);
        self.heap = None;
        self.range.start
    }

    fn assign(&mut self, placement: Placement<'_>, owner: Owner) {
        let start = self.key.next_multiple_of(placement.alignment);
        self.range = start..start + placement.size;
        if let Some(heap) = &self.heap {
            let allocation = Some((self.range.clone(), owner));
            heap.state
                .write()
                .blocks
                .entry(self.key)
                .and_modify(|entry| entry.allocation = allocation);
        }
    }

    pub(super) fn memory(&self) -> Memory {
        Memory {
            ranges: [self.range.clone()].into(),
            is_host_accessible: self.class.kind != UsmKind::Device,
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        self.heap.iter().for_each(|heap| heap.cache(self.key));
    }
}

impl Drop for Heap {
    /// What the application has not freed goes with its context.
    fn drop(&mut self) {
        for (key, entry) in std::mem::take(&mut self.state.get_mut().blocks) {
            self.free(key, &entry);
        }
    }
}
