//! The blocks that a context has from its driver, in an ordered map that also gives bounds.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::RwLock;
use urchin_abi::*;
use urchin_hal::backend::{self, AllocationRequest, UsmKind};
use urchin_hal::limits::Processor;
use urchin_hal::{Error, Result, ensure};

use super::cache::{Cache, Class, Freed};
use super::recent::Epoch;
use crate::core::device::Device;
use crate::core::handle::Handle;
use crate::schedule::{Memory, Surplus};

/// GPU drivers cut small allocations, pinned ones too, out of pages of this size.
const GPU_PAGE: usize = 2 << 20;
const CPU_PAGE: usize = 4 << 10;

pub struct Heap {
    state: RwLock<State>,
    pub(super) epoch: Epoch,
    backend: Arc<dyn backend::Context>,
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

#[derive(Clone)]
pub(super) enum Owner {
    Application(Option<PoolTag>),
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
    heap: Arc<Heap>,
    key: usize,
    pub range: Range<usize>,
}

impl Placement<'_> {
    /// The allocation within a block that starts at `key`.
    fn range_in(&self, key: usize) -> Range<usize> {
        let start = key.next_multiple_of(self.alignment);
        start..start + self.size
    }
}

impl Heap {
    pub(super) fn new(backend: Arc<dyn backend::Context>) -> Arc<Self> {
        Arc::new(Self { state: RwLock::default(), epoch: Epoch::default(), backend })
    }

    fn capacity_for(&self, placement: Placement<'_>) -> usize {
        placement.size.saturating_add(placement.alignment.saturating_sub(self.backend.alignment()))
    }

    /// A block from the cache: its key, and the allocation's address.
    pub(super) fn take_cached(
        &self,
        placement: Placement<'_>,
        owner: &Owner,
    ) -> Option<(usize, usize)> {
        let capacity = self.capacity_for(placement);
        let mut state = self.state.write();
        let key = state.cache.take(class(placement.kind, placement.device), capacity)?;
        let range = placement.range_in(key);
        let (range, _) = state.blocks.get_mut(&key)?.allocation.insert((range, owner.clone()));
        Some((key, range.start))
    }

    /// The same, from the driver.
    pub(super) fn take_new(
        &self,
        placement: Placement<'_>,
        owner: &Owner,
    ) -> Result<(usize, usize)> {
        let (Placement { kind, device, .. }, capacity) = (placement, self.capacity_for(placement));
        let request = AllocationRequest { kind, device: &*device.backend, size: capacity };
        let is_recurring = self.state.read().cache.is_recurring(class(kind, device), capacity);
        let key = self.backend.allocate(request)?;
        let allocation = Some((placement.range_in(key), owner.clone()));
        let entry = Entry { capacity, kind, device: Arc::clone(device), is_recurring, allocation };
        self.state.write().blocks.insert(key, entry);
        Ok((key, placement.range_in(key).start))
    }

    /// Ends the application's use of an allocation. The block lives until the result is dropped.
    pub(super) fn take_back(self: &Arc<Self>, address: usize) -> Result<(Block, Memory)> {
        let invalid =
            |cause| Error::new(UR_RESULT_ERROR_INVALID_MEM_OBJECT, format!("{address:#x} {cause}"));
        let mut state = self.state.write();
        let found = state.blocks.range_mut(..=address).next_back();
        let (&key, entry) = found
            .filter(|(key, entry)| address - **key < entry.capacity)
            .ok_or_else(|| invalid("was not allocated in this context, or is already freed"))?;
        let range = match &entry.allocation {
            None => return Err(invalid("is already freed")),
            Some((_, Owner::Urchin)) => return Err(invalid("belongs to a buffer")),
            Some((range, Owner::Application(_))) => range.clone(),
        };
        let start = range.start;
        ensure!(
            start == address,
            UR_RESULT_ERROR_INVALID_MEM_OBJECT,
            "{address:#x} is not the start of its allocation, which is {start:#x}"
        );
        let is_host_accessible = entry.kind != UsmKind::Device;
        let allocation = entry.allocation.take();
        self.epoch.advance();
        drop(state);
        drop(allocation);
        let memory = Memory { ranges: [range.clone()].into(), is_host_accessible };
        Ok((Block::new(self, key, range), memory))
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
                    pool: if let Owner::Application(pool) = owner { pool.as_ref() } else { None },
                }),
            },
            Some((key, entry)) if address - key == entry.capacity => Found::AtEndOf(entry.kind),
            _ => Found::Unknown,
        })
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

impl Surplus for Heap {
    fn has_surplus(&self) -> bool {
        self.state.read().cache.has_surplus()
    }

    fn will_have_surplus(&self) -> bool {
        let state = self.state.read();
        state.cache.has_lingering() || state.cache.has_surplus()
    }

    fn shed(&self) {
        self.evict(Cache::take_surplus);
    }

    fn shedding_waits(&self) -> bool {
        self.backend.free_waits_for_kernels()
    }
}

fn class(kind: UsmKind, device: &Device) -> Class {
    Class { kind, device: device.raw() as usize }
}

impl Block {
    pub(super) fn new(heap: &Arc<Heap>, key: usize, range: Range<usize>) -> Self {
        Self { heap: Arc::clone(heap), key, range }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        self.heap.cache(self.key);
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
