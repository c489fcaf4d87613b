//! A context's memory: which allocations exist, which are kept for reuse, and when one may go.

mod cache;
mod heap;
mod lease;
mod locate;
mod ordered;
mod page_watch;
mod pins;
mod pool;
mod recent;
mod sharing;

use std::sync::Arc;

pub use heap::{Block, Placement, PoolTag};
use heap::{Heap, Owner};
pub use locate::kind;
use ordered::{DevicePools, Holdings};
use parking_lot::Mutex;
pub use pool::{PoolOptions, UsmPool};
use urchin_hal::Result;
use urchin_hal::backend;
use urchin_transfer::executor::Executor;

use super::device::Device;
use crate::schedule::{self, Memory, Reaper, Reclaim};

/// Fields drop in order: what was made from the driver's context goes before it.
pub struct ContextMemory {
    pub reaper: Arc<Reaper>,
    shared: sharing::Shared,
    device_pools: Mutex<Vec<DevicePools>>,
    holdings: Arc<Holdings>,
    heap: Arc<Heap>,
    executors: Mutex<Vec<(Arc<Device>, Arc<Executor>)>>,
    backend: Arc<dyn backend::Context>,
    devices: Vec<Arc<Device>>,
}

impl ContextMemory {
    pub fn new(backend: Arc<dyn backend::Context>, devices: Vec<Arc<Device>>) -> Arc<Self> {
        let heap = Heap::new(Arc::clone(&backend));
        let hardware = devices.iter().map(|device| device.hardware()).collect();
        let holdings = Holdings::new(Arc::clone(&heap));
        let reaper = Reaper::new(hardware, Arc::clone(&holdings) as _);
        let (shared, device_pools, executors) = Default::default();
        let memory = Arc::new(Self {
            reaper,
            shared,
            device_pools,
            holdings,
            heap,
            executors,
            backend,
            devices,
        });
        schedule::register(Arc::<Self>::downgrade(&memory));
        memory
    }

    /// For a buffer or a mapping. Nothing may be using the block when it is dropped.
    pub fn allocate(&self, placement: Placement<'_>) -> Result<Block> {
        Ok(self.obtain(placement)?.into_own(placement))
    }

    /// For the application, which gives it back to [`Self::free`].
    pub fn allocate_usm(&self, placement: Placement<'_>, pool: Option<PoolTag>) -> Result<usize> {
        Ok(self
            .obtain(placement)?
            .allocate(placement, Owner::Application { pool, is_counted: false }))
    }

    fn obtain(&self, placement: Placement<'_>) -> Result<Block> {
        if let Some(cached) = self.heap.take_cached(placement) {
            return Ok(cached);
        }
        self.reaper.make_room();
        let cached = self.heap.take_cached(placement);
        self.reaper.shed_when_quiet(&*self.holdings, false);
        cached.map_or_else(|| schedule::reclaiming(|| self.heap.take_new(placement)), Ok)
    }

    /// Ends the application's use of an allocation, and never waits for the work on it.
    pub fn free(&self, address: usize) -> Result<()> {
        let (block, owner) = self.heap.take_back(address)?;
        if let Some(pool) = ordered::counting_pool(&owner) {
            pool.note_gone(block.range.len(), block.capacity);
        }
        self.release_block(block);
        Ok(())
    }

    /// Drops something that owns blocks and nothing else of the driver's, once no work reaches them.
    pub fn release(&self, blocks: impl Send + 'static, memory: Memory) {
        // Another library may ask the driver for that much next.
        let is_urgent = !cache::keeps(memory.size());
        self.reaper.release_memory(blocks, memory, is_urgent);
        self.reaper.shed_when_quiet(&*self.holdings, is_urgent);
    }

    /// Drops something that owns blocks and objects of the driver's, once the context's work has ended.
    pub fn release_with_objects(&self, thing: impl Send + 'static) {
        self.reaper.release(thing);
        self.reaper.shed_when_quiet(&*self.holdings, true);
    }

    /// One for each device, so that its queues share their staging memory.
    pub fn executor(&self, device: &Arc<Device>) -> Arc<Executor> {
        let mut executors = self.executors.lock();
        if let Some((_, executor)) = executors.iter().find(|(own, _)| Arc::ptr_eq(own, device)) {
            return Arc::clone(executor);
        }
        let executor = Executor::new(Arc::clone(&self.backend), Arc::clone(&device.backend));
        Arc::clone(&executors.push_mut((Arc::clone(device), Arc::new(executor))).1)
    }
}

impl Reclaim for ContextMemory {
    fn reclaim(&self) {
        self.empty_pools();
        self.reaper.reclaim();
        self.heap.empty_cache();
        let executors = self.executors.lock().clone();
        executors.iter().for_each(|(_, executor)| executor.trim());
    }
}

impl Drop for ContextMemory {
    fn drop(&mut self) {
        self.release_pins();
        self.empty_pools();
        self.reaper.close();
    }
}
