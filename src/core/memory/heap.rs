//! The blocks that a context has from its driver, in an ordered map that also gives bounds.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::RwLock;
use urchin_abi::*;
use urchin_hal::backend::{self, AllocationRequest, UsmKind};
use urchin_hal::{Error, Result, ensure};

use super::cache::{Cache, Class};
use super::{Pool, recent, reclaiming};
use crate::core::device::Device;
use crate::core::handle::Handle;

pub struct Heap {
    state: RwLock<State>,
    backend: Arc<dyn backend::Context>,
}

#[derive(Default)]
struct State {
    /// By the address that the driver gave. Cached blocks stay, so that they are known as freed.
    blocks: BTreeMap<usize, Entry>,
    cache: Cache,
}

struct Entry {
    capacity: usize,
    kind: UsmKind,
    device: Arc<Device>,
    tenant: Tenant,
}

enum Tenant {
    Freed,
    Usm {
        range: Range<usize>,
        pool: Option<Arc<Pool>>,
    },
    /// A buffer or a mapping, which `urUSMFree` must not take.
    Internal {
        range: Range<usize>,
    },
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
pub struct Usm<'a> {
    pub range: Range<usize>,
    pub kind: UsmKind,
    pub device: &'a Arc<Device>,
    pub pool: Option<&'a Arc<Pool>>,
}

/// What the heap knows of an address.
pub enum Found<'a> {
    /// In a live allocation's block: inside the allocation, or in the padding around it.
    Live(Usm<'a>),
    Freed,
    /// Just past a block of this kind, and in no other.
    AtEndOf(UsmKind),
    Unknown,
}

/// Owns a block until it is dropped, by when nothing may be using it.
pub struct Block {
    heap: Arc<Heap>,
    key: usize,
    pub address: usize,
}

impl Heap {
    pub fn new(backend: Arc<dyn backend::Context>) -> Arc<Self> {
        Arc::new(Self { state: RwLock::default(), backend })
    }

    pub fn allocate(self: &Arc<Self>, placement: Placement<'_>) -> Result<Block> {
        let (key, address) = self.obtain(placement, |range| Tenant::Internal { range })?;
        Ok(Block { heap: Arc::clone(self), key, address })
    }

    /// Allocates for the application, which frees through [`Self::take_usm`].
    pub fn allocate_usm(&self, placement: Placement<'_>, pool: Option<Arc<Pool>>) -> Result<usize> {
        Ok(self.obtain(placement, |range| Tenant::Usm { range, pool })?.1)
    }

    fn obtain(
        &self,
        placement: Placement<'_>,
        tenant: impl FnOnce(Range<usize>) -> Tenant,
    ) -> Result<(usize, usize)> {
        let Placement { kind, device, size, alignment } = placement;
        let capacity = size.saturating_add(alignment.saturating_sub(self.backend.alignment()));
        let range_in = |key: usize| {
            let start = key.next_multiple_of(alignment);
            start..start + size
        };
        {
            let mut state = self.state.write();
            if let Some(key) = state.cache.take(class(kind, device), capacity)
                && let Some(entry) = state.blocks.get_mut(&key)
            {
                entry.tenant = tenant(range_in(key));
                return Ok((key, range_in(key).start));
            }
        }
        let request = AllocationRequest { kind, device: &*device.backend, size: capacity };
        let key = reclaiming(|| self.backend.allocate(request))?;
        let entry =
            Entry { capacity, kind, device: Arc::clone(device), tenant: tenant(range_in(key)) };
        self.state.write().blocks.insert(key, entry);
        Ok((key, range_in(key).start))
    }

    /// Ends the application's use of an allocation. The block lives until the result is dropped.
    pub fn take_usm(self: &Arc<Self>, address: usize) -> Result<Block> {
        let invalid =
            |cause| Error::new(UR_RESULT_ERROR_INVALID_MEM_OBJECT, format!("{address:#x} {cause}"));
        let mut state = self.state.write();
        let found = state.blocks.range_mut(..=address).next_back();
        let (&key, entry) = found
            .filter(|(key, entry)| address - **key < entry.capacity)
            .ok_or_else(|| invalid("was not allocated in this context, or is already freed"))?;
        match &entry.tenant {
            Tenant::Freed => return Err(invalid("is already freed")),
            Tenant::Internal { .. } => return Err(invalid("belongs to a buffer")),
            Tenant::Usm { range, .. } => ensure!(
                range.start == address,
                UR_RESULT_ERROR_INVALID_MEM_OBJECT,
                "{address:#x} is not the start of its allocation, which is {:#x}",
                range.start
            ),
        }
        let tenant = std::mem::replace(&mut entry.tenant, Tenant::Freed);
        recent::forget_all();
        drop(state);
        drop(tenant);
        Ok(Block { heap: Arc::clone(self), key, address })
    }

    #[inline]
    pub fn find<T>(&self, address: usize, read: impl FnOnce(Found<'_>) -> T) -> T {
        let state = self.state.read();
        read(match state.blocks.range(..=address).next_back() {
            Some((key, entry)) if address - key < entry.capacity => {
                let live = |range: &Range<usize>, pool| {
                    Found::Live(Usm {
                        range: range.clone(),
                        kind: entry.kind,
                        device: &entry.device,
                        pool,
                    })
                };
                match &entry.tenant {
                    Tenant::Freed => Found::Freed,
                    Tenant::Usm { range, pool } => live(range, pool.as_ref()),
                    Tenant::Internal { range } => live(range, None),
                }
            }
            Some((key, entry)) if address - key == entry.capacity => Found::AtEndOf(entry.kind),
            _ => Found::Unknown,
        })
    }

    /// Gives every cached block back to the driver.
    pub fn trim(&self) {
        self.evict(Cache::take_oldest);
    }

    fn give_back(&self, key: usize) {
        let mut state = self.state.write();
        let Some(entry) = state.blocks.get_mut(&key) else { return };
        if !matches!(std::mem::replace(&mut entry.tenant, Tenant::Freed), Tenant::Freed) {
            recent::forget_all();
        }
        let (class, capacity) = (class(entry.kind, &entry.device), entry.capacity);
        if Cache::accepts(class, capacity) {
            state.cache.put(class, capacity, key);
            drop(state);
            self.evict(Cache::take_excess);
        } else if let Some(entry) = state.blocks.remove(&key) {
            drop(state);
            self.free(key, &entry);
        }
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

fn class(kind: UsmKind, device: &Device) -> Class {
    Class { kind, device: device.raw() as usize }
}

impl Drop for Block {
    fn drop(&mut self) {
        self.heap.give_back(self.key);
    }
}

impl Drop for Heap {
    /// What the application has not freed goes with its context.
    fn drop(&mut self) {
        recent::forget_all();
        for (key, entry) in std::mem::take(&mut self.state.get_mut().blocks) {
            self.free(key, &entry);
        }
    }
}
