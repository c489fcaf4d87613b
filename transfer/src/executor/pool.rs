//! A capped pool of pinned or device memory, cut from slabs because the driver's calls are slow.

use std::sync::Arc;

use parking_lot::{Condvar, Mutex};

use urchin_hal::backend::{AllocationRequest, Context, Device, UsmKind};

/// Every block starts on a multiple of this.
const ALIGNMENT: usize = 64;
const MIN_SLAB: usize = 1 << 20;
/// A slab has one unit for each bit of its mask.
const UNITS: usize = u128::BITS as usize;

pub(super) struct Pool {
    context: Arc<dyn Context>,
    device: Arc<dyn Device>,
    kind: UsmKind,
    cap: usize,
    slabs: Mutex<Vec<Slab>>,
    released: Condvar,
}

struct Slab {
    base: usize,
    size: usize,
    used: u128,
}

/// Part of a slab. Dropping it makes it free for other work.
pub(super) struct Block {
    pool: Arc<Pool>,
    slab_base: usize,
    units: u128,
    pub address: usize,
}

impl Pool {
    pub fn new(
        context: &Arc<dyn Context>,
        device: &Arc<dyn Device>,
        kind: UsmKind,
        cap: usize,
    ) -> Arc<Self> {
        let (context, device) = (context.clone(), device.clone());
        let (slabs, released) = Default::default();
        Arc::new(Self { context, device, kind, cap, slabs, released })
    }

    /// A block, unless the cap or the driver refuses. Never waits for one.
    pub fn take(self: &Arc<Self>, size: usize) -> Option<Block> {
        self.take_from(&mut self.slabs.lock(), size)
    }

    /// Like `take`, but at the cap it waits for blocks that others hold. They must not be waiting
    /// for the caller.
    pub fn take_or_wait(self: &Arc<Self>, size: usize) -> Option<Block> {
        let mut slabs = self.slabs.lock();
        loop {
            let had_room = self.has_room(&slabs, size);
            let block = self.take_from(&mut slabs, size);
            if block.is_some() || had_room || slabs.is_empty() {
                return block;
            }
            if slabs.iter().any(|slab| slab.used == 0) {
                slabs.extract_if(.., |slab| slab.used == 0).for_each(|slab| self.free(&slab));
            } else {
                self.released.wait(&mut slabs);
            }
        }
    }

    /// Gives the slabs that nothing uses back to the driver.
    pub fn trim(&self) {
        let unused: Vec<Slab> = self.slabs.lock().extract_if(.., |slab| slab.used == 0).collect();
        unused.iter().for_each(|slab| self.free(slab));
    }

    fn take_from(self: &Arc<Self>, slabs: &mut Vec<Slab>, size: usize) -> Option<Block> {
        if let Some(block) = slabs.iter_mut().find_map(|slab| self.cut(slab, size)) {
            return Some(block);
        }
        if !self.has_room(slabs, size) {
            return None;
        }
        let size_of_slab = slab_size(size);
        let base = (self.context.allocate(self.request(size_of_slab)))
            .inspect_err(|error| log::info!("no {:?} memory for a transfer: {error}", self.kind))
            .ok()?;
        slabs.push(Slab { base, size: size_of_slab, used: 0 });
        self.cut(slabs.last_mut()?, size)
    }

    fn has_room(&self, slabs: &[Slab], size: usize) -> bool {
        slabs.iter().map(|slab| slab.size).sum::<usize>() + slab_size(size) <= self.cap
    }

    fn cut(self: &Arc<Self>, slab: &mut Slab, size: usize) -> Option<Block> {
        let unit = slab.size / UNITS;
        let spare = UNITS.checked_sub(size.div_ceil(unit).max(1))?;
        if slab.used == u128::MAX {
            return None;
        }
        let run = u128::MAX >> spare;
        let first = (0..=spare).find(|first| slab.used & run << first == 0)?;
        let units = run << first;
        slab.used |= units;
        let address = slab.base.next_multiple_of(ALIGNMENT) + first * unit;
        Some(Block { pool: self.clone(), slab_base: slab.base, units, address })
    }

    fn request(&self, slab_size: usize) -> AllocationRequest<'_> {
        let padding = ALIGNMENT.saturating_sub(self.context.alignment());
        AllocationRequest { kind: self.kind, device: &*self.device, size: slab_size + padding }
    }

    fn free(&self, slab: &Slab) {
        // SAFETY: the slab came from this request, and a block is only dropped once its work is done.
        if let Err(error) = unsafe { self.context.free(slab.base, self.request(slab.size)) } {
            log::warn!("pooled memory could not be freed: {error}");
        }
    }
}

fn slab_size(block_size: usize) -> usize {
    block_size.next_power_of_two().max(MIN_SLAB)
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.trim();
    }
}

impl Block {
    /// Takes its slab out of the pool for good, because work that may use it cannot be waited for.
    pub fn abandon(&self) {
        self.pool.slabs.lock().retain(|slab| slab.base != self.slab_base);
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let mut slabs = self.pool.slabs.lock();
        if let Some(slab) = slabs.iter_mut().find(|slab| slab.base == self.slab_base) {
            slab.used &= !self.units;
        }
        self.pool.released.notify_all();
    }
}
