//! Allocating and freeing in a queue's order, and the pools of one context.

use std::sync::Arc;

use parking_lot::Mutex;
use urchin_abi::*;
use urchin_hal::{Result, ensure};

use super::ContextMemory;
use super::heap::{Block, Heap, Owner, Placement};
use super::pool::{PoolOptions, UsmPool};
use crate::core::device::Device;
use crate::core::handle::Handle;
use crate::schedule::{Position, Surplus};

/// All that a context holds for reuse: its cache, and what its pools keep.
pub(super) struct Holdings {
    /// The pools that may keep blocks. They stay here until their blocks' work has ended.
    pools: Mutex<Vec<Arc<UsmPool>>>,
    heap: Arc<Heap>,
}

/// The pools of one device: the context's own, and the one that allocations with no pool use.
#[derive(Clone)]
pub struct DevicePools {
    device: usize,
    pub default: Arc<UsmPool>,
    pub current: Arc<UsmPool>,
}

impl Holdings {
    pub fn new(heap: Arc<Heap>) -> Arc<Self> {
        Arc::new(Self { pools: Mutex::default(), heap })
    }

    /// Gives the cache the blocks whose work has ended. `most` overrides the pools' thresholds.
    pub fn collect_pools(&self, most: Option<usize>) {
        let pools = self.pools.lock().clone();
        pools.iter().for_each(|pool| pool.collect(most));
        drop(pools);
        self.pools.lock().retain(|pool| Arc::strong_count(pool) > 1 || pool.usage().reserved > 0);
    }
}

impl Surplus for Holdings {
    fn collect(&self) {
        self.heap.collect_lent();
        self.collect_pools(None);
    }

    fn has_surplus(&self) -> bool {
        self.heap.has_surplus()
    }

    fn will_have_surplus(&self) -> bool {
        self.heap.will_have_surplus()
            || self
                .pools
                .try_lock()
                .is_none_or(|pools| pools.iter().any(|pool| pool.is_unsettled()))
    }

    fn shed(&self) {
        self.heap.shed();
    }

    fn shedding_waits(&self) -> bool {
        self.heap.backend.free_waits_for_kernels()
    }
}

impl ContextMemory {
    /// `context` is the address of the context's handle.
    pub fn create_pool(&self, context: usize, options: PoolOptions) -> Arc<UsmPool> {
        self.holdings.collect_pools(None);
        Arc::clone(self.holdings.pools.lock().push_mut(UsmPool::new(context, self, options)))
    }

    pub fn check_pool(&self, pool: &UsmPool) -> Result<()> {
        let is_own = pool.heap.as_ptr() == Arc::as_ptr(&self.heap);
        ensure!(is_own, UR_RESULT_ERROR_INVALID_VALUE, "the pool belongs to another context");
        Ok(())
    }

    /// Reads or changes a device's pools, which are made on first use.
    pub fn with_pools_of<T>(
        &self,
        context: usize,
        device: &Device,
        using: impl FnOnce(&mut DevicePools) -> T,
    ) -> T {
        let (mut all, device) = (self.device_pools.lock(), device.root().raw().addr());
        match all.iter().position(|pools| pools.device == device) {
            Some(index) => using(&mut all[index]),
            None => {
                let default = self.create_pool(
                    context,
                    PoolOptions { is_default: true, ..PoolOptions::default() },
                );
                using(all.push_mut(DevicePools { device, current: Arc::clone(&default), default }))
            }
        }
    }

    /// A device whose current pool this is goes back to its default one.
    pub fn retire_pool(&self, pool: &Arc<UsmPool>) {
        let mut all = self.device_pools.lock();
        let users = all.iter_mut().filter(|pools| Arc::ptr_eq(&pools.current, pool));
        users.for_each(|pools| pools.current = Arc::clone(&pools.default));
        drop(all);
        pool.set_threshold(0);
        self.trim_pool(pool, 0);
    }

    /// Gives up blocks whose work has ended, until the pool has at most `most` bytes.
    pub fn trim_pool(&self, pool: &UsmPool, most: usize) {
        pool.collect(Some(most));
        self.reaper.shed_when_quiet(&*self.holdings, true);
    }

    /// `is_ordered` tells whether the allocation follows a position, and so may have what was freed there.
    pub fn allocate_in_order(
        &self,
        placement: Placement<'_>,
        pool: &Arc<UsmPool>,
        is_ordered: impl Fn(&Position) -> bool,
    ) -> Result<usize> {
        let owner = Owner::Application { pool: Some(Arc::clone(pool) as _), is_counted: true };
        let wanted = (placement.class(), self.heap.capacity_for(placement));
        if let Some(block) = pool.take(wanted, placement.size, is_ordered)? {
            return Ok(block.allocate(placement, owner));
        }
        let block = self.obtain(placement).inspect_err(|_| pool.note_gone(placement.size, 0))?;
        pool.note_new(block.capacity);
        Ok(block.allocate(placement, owner))
    }

    /// Frees an allocation at the position that `take_place` gives. Its failure changes nothing.
    pub fn free_in_order(
        &self,
        address: usize,
        take_place: impl FnOnce() -> Result<Position>,
    ) -> Result<()> {
        self.heap.check_free(address)?;
        let position = take_place()?;
        let (block, owner) = self.heap.take_back(address)?;
        match counting_pool(&owner) {
            Some(pool) if block.is_exported => {
                pool.note_gone(block.range.len(), block.capacity);
                self.release_after(block, position);
            }
            Some(pool) => {
                pool.keep(block, position);
                self.reaper.watch();
            }
            None => self.release_after(block, position),
        }
        Ok(())
    }

    /// For the end of the context, or a lack of memory: no pool keeps anything afterwards.
    pub(super) fn empty_pools(&self) {
        self.holdings.collect_pools(Some(0));
        let pools = self.holdings.pools.lock().clone();
        pools.iter().flat_map(|pool| pool.empty()).for_each(|block| self.release_block(block));
    }

    fn release_after(&self, block: Block, position: Position) {
        let memory = block.memory();
        match position.into_end() {
            Some(end) => self.reaper.keep_until(end, Box::new(block), memory),
            None => self.release(block, memory),
        }
    }

    pub(super) fn release_block(&self, block: Block) {
        let memory = block.memory();
        self.release(block, memory);
    }
}

/// The pool whose counters have the allocation.
pub(super) fn counting_pool(owner: &Owner) -> Option<&UsmPool> {
    let Owner::Application { pool: Some(pool), is_counted: true } = owner else { return None };
    pool.downcast_ref()
}
