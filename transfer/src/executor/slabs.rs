//! Pinned or device memory up to a cap, cut from slabs because the driver's calls are slow.
//!
//! Taking a block never waits and never frees. Another block's holder may be behind a kernel, and
//! a driver's free may wait for every kernel of the device.

use std::sync::Arc;

use parking_lot::Mutex;
use urchin_hal::backend::{AllocationRequest, Context, Device, UsmKind};

/// Every block starts on a multiple of this.
const ALIGNMENT: usize = 64;
const MIN_SLAB: usize = 1 << 20;
/// A slab has one unit for each bit of its mask.
const UNITS: usize = u128::BITS as usize;

pub(super) struct Slabs {
    context: Arc<dyn Context>,
    device: Arc<dyn Device>,
    kind: UsmKind,
    cap: usize,
    /// Each new slab is twice the largest so far, up to this size. Small slabs then cannot use up
    /// the cap and leave no room for a large block.
    doubles_to: usize,
    slabs: Mutex<Vec<Slab>>,
}

struct Slab {
    base: usize,
    size: usize,
    used: u128,
}

/// Part of a slab. Dropping it makes it free for other work.
pub(super) struct Block {
    owner: Arc<Slabs>,
    slab_base: usize,
    units: u128,
    pub address: usize,
    pub size: usize,
}

impl Slabs {
    pub fn new(
        context: &Arc<dyn Context>,
        device: &Arc<dyn Device>,
        kind: UsmKind,
        (cap, doubles_to): (usize, usize),
    ) -> Arc<Self> {
        let (context, device) = (context.clone(), device.clone());
        Arc::new(Self { context, device, kind, cap, doubles_to, slabs: Mutex::default() })
    }

    /// A block, unless the cap or the driver refuses.
    pub fn take(self: &Arc<Self>, size: usize) -> Option<Block> {
        let mut slabs = self.slabs.lock();
        if let Some(block) = slabs.iter_mut().find_map(|slab| self.cut(slab, size)) {
            return Some(block);
        }
        let doubled = slabs.iter().map(|slab| 2 * slab.size).max().unwrap_or(0);
        let slab_size = size.next_power_of_two().max(doubled.min(self.doubles_to)).max(MIN_SLAB);
        if slabs.iter().map(|slab| slab.size).sum::<usize>() + slab_size > self.cap {
            return None;
        }
        let base = (self.context.allocate(self.request(slab_size)))
            .inspect_err(|error| log::info!("no {:?} memory for a transfer: {error}", self.kind))
            .ok()?;
        self.cut(slabs.push_mut(Slab { base, size: slab_size, used: 0 }), size)
    }

    /// Gives the slabs that nothing uses back to the driver.
    pub fn trim(&self) {
        let unused: Vec<Slab> = self.slabs.lock().extract_if(.., |slab| slab.used == 0).collect();
        unused.iter().for_each(|slab| self.free(slab));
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
        let size = (UNITS - spare) * unit;
        Some(Block { owner: self.clone(), slab_base: slab.base, units, address, size })
    }

    fn request(&self, slab_size: usize) -> AllocationRequest<'_> {
        let padding = ALIGNMENT.saturating_sub(self.context.alignment());
        AllocationRequest { kind: self.kind, device: &*self.device, size: slab_size + padding }
    }

    fn free(&self, slab: &Slab) {
        // SAFETY: the slab came from this request, and a block is only dropped once its work is done.
        if let Err(error) = unsafe { self.context.free(slab.base, self.request(slab.size)) } {
            log::warn!("memory for transfers could not be freed: {error}");
        }
    }
}

impl Drop for Slabs {
    fn drop(&mut self) {
        self.trim();
    }
}

impl Block {
    /// Keeps its slab from ever being reused or freed, for work whose end cannot be waited for.
    pub fn leak(&self) {
        self.owner.slabs.lock().retain(|slab| slab.base != self.slab_base);
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let mut slabs = self.owner.slabs.lock();
        if let Some(slab) = slabs.iter_mut().find(|slab| slab.base == self.slab_base) {
            slab.used &= !self.units;
        }
    }
}
