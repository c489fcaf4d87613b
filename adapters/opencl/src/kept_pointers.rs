//! Pointer arguments that a kernel still has from its last launch.
//!
//! Setting one costs Intel's CPU runtime a sixth of a launch. A driver may remember the allocation
//! that it found, so a pointer is kept only while Urchin knows that allocation to be the same.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::RwLock;
use urchin_hal::Result;
use urchin_hal::backend::Argument;

/// What a context has allocated. The application's own memory may be freed unseen.
#[derive(Default)]
pub struct OwnMemory {
    sizes: RwLock<BTreeMap<usize, usize>>,
    /// An address reaches a launch only after its allocation, and so after the free before that.
    frees: AtomicU64,
}

impl OwnMemory {
    pub fn add(&self, base: usize, size: usize) {
        self.sizes.write().insert(base, size);
    }

    /// Called before the driver can give the address out again.
    pub fn remove(&self, base: usize) {
        self.sizes.write().remove(&base);
        self.frees.fetch_add(1, Relaxed);
    }

    fn contains(&self, address: usize) -> bool {
        let sizes = self.sizes.read();
        sizes.range(..=address).next_back().is_some_and(|(base, size)| address - base < *size)
    }
}

/// The default keeps none, for a kernel whose arguments the application can set too.
#[derive(Default)]
pub struct KeptPointers {
    by_index: Vec<Option<usize>>,
    frees: u64,
}

impl KeptPointers {
    pub fn new(argument_count: u32) -> Self {
        Self { by_index: vec![None; argument_count as usize], frees: 0 }
    }

    /// Calls `set` unless the kernel has this argument already.
    #[inline]
    pub fn set(
        &mut self,
        memory: &OwnMemory,
        index: u32,
        argument: Argument<'_>,
        set: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let frees = memory.frees.load(Relaxed);
        if std::mem::replace(&mut self.frees, frees) != frees {
            self.by_index.fill(None);
        }
        let Some(kept) = self.by_index.get_mut(index as usize) else { return set() };
        let before = kept.take();
        let Argument::Pointer(address) = argument else { return set() };
        if before != Some(address) {
            set()?;
            if !memory.contains(address) {
                return Ok(());
            }
        }
        *kept = Some(address);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use urchin_hal::Error;

    use super::*;

    #[test]
    fn only_the_same_address_in_the_same_allocation_of_urchins_is_skipped() {
        let (memory, mut kept) = (OwnMemory::default(), KeptPointers::new(2));
        memory.add(0x100, 0x10);
        // A driver that fails shows that it was called.
        let mut is_skipped = |index, before: &[Argument<'_>], between: &dyn Fn(), address| {
            for &argument in before {
                kept.set(&memory, 0, argument, || Ok(())).unwrap();
            }
            between();
            let fail = || Err(Error::unsupported("this"));
            kept.set(&memory, index, Argument::Pointer(address), fail).is_ok()
        };
        let [last, past] = [0x10f, 0x110].map(Argument::Pointer);
        let reallocate = || {
            memory.remove(0x100);
            memory.add(0x100, 0x10);
        };
        assert!(is_skipped(0, &[last], &|| (), 0x10f));
        assert!(!is_skipped(1, &[last], &|| (), 0x10f), "another index");
        assert!(!is_skipped(0, &[last], &|| (), 0x10e), "another address");
        assert!(!is_skipped(0, &[], &|| (), 0x10f), "after a failure");
        assert!(!is_skipped(0, &[last, Argument::Local(4)], &|| (), 0x10f), "after another kind");
        assert!(!is_skipped(0, &[past], &|| (), 0x110), "the application's memory");
        assert!(!is_skipped(0, &[last], &reallocate, 0x10f), "a new allocation");
        assert!(is_skipped(0, &[last], &|| (), 0x10f));
    }
}
