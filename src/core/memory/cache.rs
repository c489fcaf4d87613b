//! Which freed blocks are kept for reuse. The driver takes some 80 µs to allocate and free one.
//!
//! Every block whose work has ended comes here. Those that are not kept are *surplus*, and stay
//! only until the driver can take them back. A large block *lingers* for a moment first if the
//! program keeps asking for its size, as array libraries do for each result.

use std::collections::{BTreeMap, VecDeque};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use urchin_hal::backend::UsmKind;
use urchin_hal::settings;

const MAX_BLOCK_SIZE: usize = 64 << 20;
/// In whole pages: a small block keeps the driver from giving up the page that it lies in.
const MAX_BYTES: usize = 256 << 20;
const MAX_BLOCKS: usize = 4096;
const MAX_LINGERING_BYTES: usize = 2 << 30;
const LINGER_TIME: Duration = Duration::from_millis(50);
/// How many large blocks are remembered after the driver has taken them back.
const REMEMBERED: usize = 8;

static IS_ON: LazyLock<bool> = LazyLock::new(|| settings::CACHE_MEMORY.read());

/// Whether a block of this size can stay in the cache.
pub fn keeps(size: usize) -> bool {
    size <= MAX_BLOCK_SIZE && *IS_ON
}

/// A reused block wastes at most a sixteenth.
pub fn largest_fit(size: usize) -> usize {
    size.saturating_add(size / 16)
}

/// Blocks of one kind on one device can stand in for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Class {
    pub kind: UsmKind,
    pub device: usize,
}

#[derive(Clone, Copy)]
pub struct Freed {
    pub class: Class,
    pub address: usize,
    pub size: usize,
    /// The unit in which the driver takes memory from the system.
    pub page_size: usize,
    /// What [`Cache::is_recurring`] said when it was allocated.
    pub is_recurring: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Surplus,
    Lingering { until: Instant },
    Kept,
}

/// Orders blocks by when they go back to the driver.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    standing: Standing,
    age: u64,
}

#[derive(Default)]
pub struct Cache {
    by_rank: BTreeMap<Rank, Freed>,
    /// The blocks that may be handed out, by class, size and age.
    by_size: BTreeMap<(Class, usize, u64), Rank>,
    /// How many kept blocks start or end in each page. Only those pages can be shared.
    edge_pages: BTreeMap<usize, usize>,
    /// The pages that kept blocks lie in.
    bytes: usize,
    lingering_bytes: usize,
    /// The last large blocks that went back to the driver, and when.
    given_back: VecDeque<(Class, usize, Instant)>,
    next_age: u64,
}

impl Cache {
    pub fn put(&mut self, block: Freed) {
        // Advice about shared memory, and where its pages are, would pass to its next owner.
        let is_reusable = block.class.kind != UsmKind::Shared && *IS_ON;
        let may_linger =
            block.is_recurring && self.lingering_bytes + block.size <= MAX_LINGERING_BYTES;
        let standing = if is_reusable && keeps(block.size) {
            Standing::Kept
        } else if is_reusable && may_linger {
            self.lingering_bytes += block.size;
            Standing::Lingering { until: Instant::now() + LINGER_TIME }
        } else {
            Standing::Surplus
        };
        let rank = Rank { standing, age: self.next_age };
        self.next_age += 1;
        self.by_rank.insert(rank, block);
        if is_reusable {
            self.by_size.insert((block.class, block.size, rank.age), rank);
        }
        if rank.standing == Standing::Kept {
            self.bytes += block.inner_bytes();
            for page in block.edge_pages() {
                let users = self.edge_pages.entry(page).or_default();
                self.bytes += if *users == 0 { block.page_size } else { 0 };
                *users += 1;
            }
        }
    }

    /// The smallest block that fits.
    pub fn take(&mut self, class: Class, size: usize) -> Option<usize> {
        let fits = (class, size, 0)..=(class, largest_fit(size), u64::MAX);
        let (_, &rank) = self.by_size.range(fits).next()?;
        self.remove(rank)
    }

    /// Whether a block of this size has only just gone back to the driver.
    pub fn is_recurring(&self, class: Class, size: usize) -> bool {
        let mut same = self.given_back.iter().filter(|it| (it.0, it.1) == (class, size));
        same.any(|(.., at)| at.elapsed() < LINGER_TIME)
    }

    pub fn has_lingering(&self) -> bool {
        self.lingering_bytes > 0
    }

    pub fn has_surplus(&self) -> bool {
        self.next_surplus().is_some()
    }

    fn next_surplus(&self) -> Option<Rank> {
        let (&first, _) = self.by_rank.first_key_value()?;
        let is_over_cap = self.bytes > MAX_BYTES || self.by_rank.len() > MAX_BLOCKS;
        match first.standing {
            Standing::Surplus => Some(first),
            Standing::Lingering { until } if until <= Instant::now() => Some(first),
            _ if is_over_cap => {
                let mut kept = self.by_rank.range(Rank { standing: Standing::Kept, age: 0 }..);
                kept.next().map(|(&oldest, _)| oldest)
            }
            _ => None,
        }
    }

    pub fn take_any(&mut self) -> Option<usize> {
        self.remove(*self.by_rank.first_key_value()?.0)
    }

    pub fn take_surplus(&mut self) -> Option<usize> {
        let rank = self.next_surplus()?;
        let Freed { class, size, .. } = self.by_rank[&rank];
        if size > MAX_BLOCK_SIZE {
            self.given_back.truncate(REMEMBERED - 1);
            self.given_back.push_front((class, size, Instant::now()));
        }
        self.remove(rank)
    }

    fn remove(&mut self, rank: Rank) -> Option<usize> {
        let block = self.by_rank.remove(&rank)?;
        self.by_size.remove(&(block.class, block.size, rank.age));
        if let Standing::Lingering { .. } = rank.standing {
            self.lingering_bytes -= block.size;
        }
        if rank.standing == Standing::Kept {
            self.bytes -= block.inner_bytes();
            for page in block.edge_pages() {
                let users = self.edge_pages.get_mut(&page)?;
                *users -= 1;
                if *users == 0 {
                    self.edge_pages.remove(&page);
                    self.bytes -= block.page_size;
                }
            }
        }
        Some(block.address)
    }
}

impl Freed {
    fn first_and_last_page(&self) -> [usize; 2] {
        [self.address, self.address + self.size - 1].map(|byte| byte & !(self.page_size - 1))
    }

    fn edge_pages(&self) -> impl Iterator<Item = usize> + use<> {
        let [first, last] = self.first_and_last_page();
        [first].into_iter().chain((last != first).then_some(last))
    }

    fn inner_bytes(&self) -> usize {
        let [first, last] = self.first_and_last_page();
        (last - first).saturating_sub(self.page_size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DEVICE: Class = Class { kind: UsmKind::Device, device: 1 };
    const PAGE: usize = 2 << 20;

    fn block(address: usize, size: usize) -> Freed {
        Freed { class: DEVICE, address, size, page_size: PAGE, is_recurring: false }
    }

    #[test]
    fn hands_out_only_a_close_fit_of_the_same_class() {
        let mut cache = Cache::default();
        cache.put(block(0xA000, 1700));
        cache.put(block(0xB000, 1650));
        assert_eq!(cache.take(Class { device: 2, ..DEVICE }, 1650), None);
        assert_eq!(cache.take(Class { kind: UsmKind::Host, ..DEVICE }, 1650), None);
        assert_eq!(cache.take(DEVICE, 1701), None);
        assert_eq!(cache.take(DEVICE, 1500), None);
        let taken = [1600; 3].map(|size| cache.take(DEVICE, size));
        assert_eq!((taken, cache.bytes), ([Some(0xB000), Some(0xA000), None], 0));
    }

    #[test]
    fn gives_up_the_oldest_blocks_past_its_cap() {
        let mut cache = Cache::default();
        (1..=4).for_each(|n| cache.put(block(n * MAX_BLOCK_SIZE, MAX_BLOCK_SIZE)));
        assert_eq!(cache.take_surplus(), None);
        cache.put(block(PAGE, 1));
        assert_eq!([cache.take_surplus(), cache.take_surplus()], [Some(MAX_BLOCK_SIZE), None]);
    }

    #[test]
    fn counts_each_page_that_small_blocks_lie_in_once() {
        let mut cache = Cache::default();
        (0..32).for_each(|n| cache.put(block(n << 16, 1 << 16)));
        assert_eq!(cache.bytes, PAGE);
        (1..MAX_BYTES / PAGE).for_each(|n| cache.put(block(n * PAGE, 1)));
        assert!(!cache.has_surplus());
        cache.put(block(MAX_BYTES, 1));
        assert_eq!(std::iter::from_fn(|| cache.take_surplus()).count(), 32);
    }

    #[test]
    fn a_large_block_goes_first_and_shared_memory_is_never_handed_out() {
        let (mut cache, shared) = (Cache::default(), Class { kind: UsmKind::Shared, ..DEVICE });
        cache.put(block(0, 100));
        cache.put(block(1 << 30, MAX_BLOCK_SIZE + 1));
        cache.put(Freed { class: shared, ..block(PAGE, 100) });
        assert_eq!(cache.take(shared, 100), None);
        assert_eq!([(); 3].map(|()| cache.take_surplus()), [Some(1 << 30), Some(PAGE), None]);
    }

    #[test]
    fn a_recurring_large_block_lingers_within_its_own_cap_and_then_goes() {
        let (mut cache, size) = (Cache::default(), MAX_LINGERING_BYTES);
        cache.put(Freed { is_recurring: true, ..block(0, size) });
        cache.put(Freed { is_recurring: true, ..block(size, size) });
        assert_eq!(cache.take_surplus(), Some(size));
        assert!(cache.has_lingering() && !cache.is_recurring(DEVICE, size - 1));
        std::thread::sleep(LINGER_TIME);
        assert!(!cache.is_recurring(DEVICE, size));
        assert_eq!((cache.take_surplus(), cache.has_lingering()), (Some(0), false));
    }
}
