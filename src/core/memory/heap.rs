//! The blocks that a context has from its driver, in an ordered map that also gives bounds.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::RwLock;
use urchin_abi::*;
use urchin_hal::backend::{self, AllocationRequest, UsmKind};
use urchin_hal::limits::Processor;
use urchin_hal::{Error, Result, bail};

use super::cache::{Cache, Class, Freed};
use super::lease::{Offer, Whereabouts};
use super::recent::Epoch;
use super::sharing::Export;
use crate::core::device::Device;
use crate::core::handle::Handle;
use crate::schedule::{Memory, workers};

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
    /// Freed blocks whose work has ended, and that another process still has open.
    lent: Vec<usize>,
}

struct Entry {
    capacity: usize,
    kind: UsmKind,
    device: Arc<Device>,
    is_recurring: bool,
    /// The part that is in use, and by whom. `None` once it is freed.
    allocation: Option<(Range<usize>, Owner)>,
    export: Option<Box<Export>>,
}

/// The USM pool that an allocation was asked of. The heap only keeps it alive.
pub type PoolTag = Arc<dyn Any + Send + Sync>;

pub(super) enum Owner {
    Application {
        pool: Option<PoolTag>,
        /// Whether it was allocated on a queue, and so is in the pool's counters.
        is_counted: bool,
    },
    /// The storage of a buffer or a mapping, which `urUSMFree` must refuse.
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
    /// Whether another process may have it open, so that only the heap can tell when it is unused.
    pub(super) is_exported: bool,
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
        let entry = Entry {
            capacity,
            kind,
            device: Arc::clone(device),
            is_recurring,
            allocation: None,
            export: None,
        };
        let block = self.block(key, &entry, key..key);
        self.state.write().blocks.insert(key, entry);
        Ok(block)
    }

    fn block(self: &Arc<Self>, key: usize, entry: &Entry, range: Range<usize>) -> Block {
        let (heap, class) = (Some(Arc::clone(self)), class(entry.kind, &entry.device));
        Block {
            heap,
            key,
            class,
            capacity: entry.capacity,
            is_exported: entry.export.is_some(),
            range,
        }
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
            entry.export.iter().for_each(|export| export.offer.withdraw());
            Some((self.block(key, entry, range), owner))
        });
        taken.ok_or_else(|| not_to_free(address, "is already freed"))
    }

    /// The start of the block of the application's device memory around `address`, and where its
    /// export is. `make` is called for a block's first export.
    pub(super) fn export(
        &self,
        address: usize,
        make: impl FnOnce(Range<usize>, &Device) -> Result<Export>,
    ) -> Result<(usize, Whereabouts)> {
        let mut state = self.state.write();
        let is_exportable = |entry: &Entry| {
            entry.kind == UsmKind::Device
                && matches!(&entry.allocation, Some((range, Owner::Application { .. })) if range.contains(&address))
        };
        let found = state.blocks.range_mut(..=address).next_back();
        let Some((&key, entry)) = found.filter(|(_, entry)| is_exportable(entry)) else {
            bail!(
                UR_RESULT_ERROR_INVALID_MEM_OBJECT,
                "{address:#x} is not device USM that was allocated in this context"
            );
        };
        let export = match entry.export.take() {
            Some(export) => export,
            None => Box::new(make(key..key + entry.capacity, &entry.device)?),
        };
        Ok((key, entry.export.insert(export).offer.whereabouts))
    }

    /// Moves the blocks that other processes have closed to the cache.
    pub(super) fn collect_lent(&self) {
        if !self.state.read().lent.is_empty() {
            let state = &mut *self.state.write();
            std::mem::take(&mut state.lent).into_iter().for_each(|key| self.cache_in(state, key));
        }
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
        !state.lent.is_empty() || state.cache.has_lingering() || state.cache.has_surplus()
    }

    pub(super) fn shed(&self) {
        self.evict(Cache::take_surplus);
    }

    /// Gives every cached block back to the driver.
    pub(super) fn empty_cache(&self) {
        self.evict(Cache::take_any);
    }

    fn cache(&self, key: usize) {
        self.cache_in(&mut self.state.write(), key);
    }

    fn cache_in(&self, state: &mut State, key: usize) {
        let Some(entry) = state.blocks.get_mut(&key) else { return };
        if entry.export.as_ref().is_some_and(|export| export.offer.is_leased()) {
            return state.lent.push(key);
        }
        entry.export = None;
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
            entry.free(&*self.backend, key);
        }
    }
}

impl Entry {
    fn free(mut self, backend: &dyn backend::Context, key: usize) {
        self.export = None;
        let request = AllocationRequest {
            kind: self.kind,
            device: &*self.device.backend,
            size: self.capacity,
        };
        // SAFETY: this is how it was allocated, and it left the map once nothing used it.
        if let Err(error) = unsafe { backend.free(key, request) } {
            log::warn!("the driver did not free {key:#x}: {error}");
        }
    }

    /// Has a thread free it once no importer is left. An exit does not wait for that thread.
    fn free_when_closed(self, backend: Arc<dyn backend::Context>, key: usize) {
        let wait_and_free = move || {
            self.export.iter().for_each(|export| export.offer.wait_for_leases());
            if !workers::is_exiting() {
                self.free(&*backend, key);
            }
        };
        if let Err(error) = std::thread::Builder::new().spawn(wait_and_free) {
            log::warn!("{key:#x}, which another process has open, stays taken: {error}");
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
    /// Frees whatever the application did not free before releasing the context.
    fn drop(&mut self) {
        for (key, entry) in std::mem::take(&mut self.state.get_mut().blocks) {
            let offer = entry.export.as_ref().map(|export| &export.offer);
            match offer.inspect(|offer| offer.withdraw()).is_some_and(Offer::is_leased) {
                true => entry.free_when_closed(Arc::clone(&self.backend), key),
                false => entry.free(&*self.backend, key),
            }
        }
    }
}
