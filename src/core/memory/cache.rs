//! Which freed blocks are kept for reuse. The driver takes some 80 µs to allocate and free one.

use std::collections::BTreeMap;

use urchin_hal::backend::UsmKind;

const MAX_BLOCK_SIZE: usize = 64 << 20;
const MAX_BYTES: usize = 256 << 20;
const MAX_BLOCKS: usize = 4096;

/// Blocks of one kind on one device can stand in for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Class {
    pub kind: UsmKind,
    pub device: usize,
}

#[derive(Default)]
pub struct Cache {
    /// The address of each block, by class, size and age.
    by_size: BTreeMap<(Class, usize, u64), usize>,
    by_age: BTreeMap<u64, (Class, usize)>,
    next_age: u64,
    bytes: usize,
}

impl Cache {
    /// Shared memory is not kept: advice and residence would pass to its next owner.
    pub fn accepts(class: Class, size: usize) -> bool {
        class.kind != UsmKind::Shared && size <= MAX_BLOCK_SIZE
    }

    pub fn put(&mut self, class: Class, size: usize, address: usize) {
        self.by_size.insert((class, size, self.next_age), address);
        self.by_age.insert(self.next_age, (class, size));
        self.next_age += 1;
        self.bytes += size;
    }

    /// The smallest block that fits and wastes at most a sixteenth.
    pub fn take(&mut self, class: Class, size: usize) -> Option<usize> {
        let fits = (class, size, 0)..=(class, size.saturating_add(size / 16), u64::MAX);
        let (&(_, _, age), _) = self.by_size.range(fits).next()?;
        self.remove(age)
    }

    pub fn take_oldest(&mut self) -> Option<usize> {
        self.remove(*self.by_age.first_key_value()?.0)
    }

    /// The oldest block, while the cache is over its caps.
    pub fn take_excess(&mut self) -> Option<usize> {
        (self.bytes > MAX_BYTES || self.by_age.len() > MAX_BLOCKS).then(|| self.take_oldest())?
    }

    fn remove(&mut self, age: u64) -> Option<usize> {
        let (class, size) = self.by_age.remove(&age)?;
        self.bytes -= size;
        self.by_size.remove(&(class, size, age))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DEVICE: Class = Class { kind: UsmKind::Device, device: 1 };

    #[test]
    fn hands_out_only_a_close_fit_of_the_same_class() {
        let mut cache = Cache::default();
        cache.put(DEVICE, 1700, 0xA);
        cache.put(DEVICE, 1650, 0xB);
        assert_eq!(cache.take(Class { device: 2, ..DEVICE }, 1650), None);
        assert_eq!(cache.take(Class { kind: UsmKind::Host, ..DEVICE }, 1650), None);
        assert_eq!(cache.take(DEVICE, 1701), None);
        assert_eq!(cache.take(DEVICE, 1500), None);
        assert_eq!([1600; 3].map(|size| cache.take(DEVICE, size)), [Some(0xB), Some(0xA), None]);
    }

    #[test]
    fn gives_up_the_oldest_blocks_past_its_cap() {
        let mut cache = Cache::default();
        (1..=4).for_each(|address| cache.put(DEVICE, MAX_BLOCK_SIZE, address));
        assert_eq!(cache.take_excess(), None);
        cache.put(DEVICE, 1, 5);
        assert_eq!([cache.take_excess(), cache.take_excess()], [Some(1), None]);
    }
}
