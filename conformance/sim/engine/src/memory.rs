//! Allocations. Each starts with garbage in it, lies between guard bytes, and is aligned no better
//! than the driver promises.

use std::collections::BTreeMap;
use std::ops::Range;

use parking_lot::Mutex;

use crate::arena::{self, Arena};
use crate::{Error, Result, require, settings, violation};

const GUARD_SIZE: usize = 64;
const GUARD_BYTE: u8 = 0xfd;
pub const DIRTY_BYTE: u8 = 0xcd;
const FREED_BYTE: u8 = 0xdd;
/// How many bytes at each end get garbage. The limit keeps a huge allocation cheap.
const DIRTY_SPAN: usize = 2 << 20;
/// The owner of registered memory that a range may leave. Such a range counts as pageable.
pub const LOOSELY_PINNED: usize = usize::MAX - 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Device,
    Shared,
    /// Pinned host memory of the driver's.
    Host,
    /// The application's own memory, pinned in place.
    Registered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocation {
    pub base: usize,
    pub size: usize,
    pub kind: Kind,
    pub device: usize,
    /// An id that the driver chooses, such as a context's handle.
    pub owner: usize,
}

impl Allocation {
    pub fn range(&self) -> Range<usize> {
        self.base..self.base + self.size
    }

    /// The device whose capacity the allocation counts against, or `None` for the host's.
    fn pool(&self) -> Option<usize> {
        matches!(self.kind, Kind::Device | Kind::Shared).then_some(self.device)
    }

    fn guards(&self) -> [*mut u8; 2] {
        let bytes = arena::backing(self.base);
        [bytes.wrapping_sub(GUARD_SIZE), bytes.wrapping_add(self.size)]
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub kind: Kind,
    pub size: usize,
    /// A power of two. The address is an odd multiple of it.
    pub alignment: usize,
    pub device: usize,
    pub owner: usize,
}

struct Block {
    allocation: Allocation,
    /// Registered memory has none.
    slot: Option<Range<usize>>,
    /// Its size, or 0 for addresses alone.
    cost: usize,
}

struct Memory {
    arena: Arena,
    blocks: BTreeMap<usize, Block>,
    /// The capacity that is taken of each device, and of the host.
    used: BTreeMap<Option<usize>, usize>,
    page_size: usize,
    /// How many small blocks lie in each page, by its device and its number.
    shared_pages: BTreeMap<(usize, usize), usize>,
    capacity: Option<usize>,
}

static MEMORY: Mutex<Memory> = Mutex::new(Memory {
    arena: Arena::new(),
    blocks: BTreeMap::new(),
    used: BTreeMap::new(),
    page_size: 1,
    shared_pages: BTreeMap::new(),
    capacity: None,
});

impl Memory {
    fn available(&self, pool: Option<usize>) -> usize {
        let capacity = self.capacity.unwrap_or(settings::get().memory);
        capacity.saturating_sub(self.used.get(&pool).copied().unwrap_or(0))
    }

    /// The page that a block shares with its neighbours, if it is a small one on a device.
    fn shared_page(&self, Block { allocation, cost, .. }: &Block) -> Option<(usize, usize)> {
        let is_small = allocation.kind == Kind::Device && (1..=self.page_size / 2).contains(cost);
        is_small.then(|| (allocation.device, allocation.base / self.page_size))
    }

    /// The capacity that a block takes beyond what all others take. It is not counted in yet.
    fn price(&self, block: &Block) -> usize {
        match self.shared_page(block) {
            Some(page) if self.shared_pages.contains_key(&page) => 0,
            _ if block.allocation.kind == Kind::Device => {
                block.cost.next_multiple_of(self.page_size)
            }
            _ => block.cost,
        }
    }

    fn add(&mut self, block: Block) {
        *self.used.entry(block.allocation.pool()).or_default() += self.price(&block);
        if let Some(page) = self.shared_page(&block) {
            *self.shared_pages.entry(page).or_default() += 1;
        }
        self.blocks.insert(block.allocation.base, block);
    }

    fn remove(&mut self, base: usize) -> Option<Block> {
        let block = self.blocks.remove(&base)?;
        if let Some(page) = self.shared_page(&block)
            && let Some(count @ 2..) = self.shared_pages.remove(&page)
        {
            self.shared_pages.insert(page, count - 1);
        }
        *self.used.entry(block.allocation.pool()).or_default() -= self.price(&block);
        Some(block)
    }

    /// The last allocation that overlaps the range.
    fn touching(&self, range: Range<usize>) -> Option<Allocation> {
        let (_, block) = self.blocks.range(..range.end).next_back()?;
        (range.start < block.allocation.range().end).then_some(block.allocation)
    }
}

/// Running out of memory is an error, but does not count as a broken rule.
pub fn allocate(request: Request) -> Result<usize> {
    place(request, request.size)
}

/// Reserves addresses only, which does not count against any capacity.
pub fn reserve(request: Request) -> Result<usize> {
    place(request, 0)
}

fn place(request: Request, cost: usize) -> Result<usize> {
    let Request { kind, size, alignment, device, owner } = request;
    let mut allocation = Allocation { base: 0, size, kind, device, owner };
    let exhausted = allocation.pool().map_or(Error::OutOfHostMemory, |_| Error::OutOfDeviceMemory);
    let mut memory = MEMORY.lock();
    let available = memory.available(allocation.pool());
    if cost > available.saturating_add(memory.page_size) {
        return Err(exhausted);
    }
    let padded = size.saturating_add(2 * GUARD_SIZE).saturating_add(alignment.saturating_mul(2));
    let slot = memory.arena.take(padded).ok_or(exhausted)?;
    let bytes = (slot.start + GUARD_SIZE).next_multiple_of(alignment) | alignment;
    allocation.base = if kind == Kind::Device { bytes + arena::MIRROR } else { bytes };
    let block = Block { allocation, slot: Some(slot.clone()), cost };
    if memory.price(&block) > available {
        memory.arena.give_back(slot);
        return Err(exhausted);
    }
    smear(&allocation, DIRTY_BYTE, DIRTY_SPAN);
    for guard in allocation.guards() {
        // SAFETY: the slot has room for a guard on each side.
        unsafe { guard.write_bytes(GUARD_BYTE, GUARD_SIZE) };
    }
    memory.add(block);
    Ok(allocation.base)
}

/// Whether the host has the range mapped for reading, or for writing too.
pub fn host_may_access(range: Range<usize>, writes: bool) -> bool {
    let start = range.start & !4095;
    let advice = if writes { libc::MADV_POPULATE_WRITE } else { libc::MADV_POPULATE_READ };
    // SAFETY: it only faults pages in, and changes no byte.
    unsafe { libc::madvise(start as *mut _, range.end - start, advice) == 0 }
}

/// Makes the application's own memory known. `false` if some of it already is.
pub fn register(range: Range<usize>, device: usize, owner: usize) -> bool {
    let mut memory = MEMORY.lock();
    if arena::overlaps(range.clone()) || memory.touching(range.clone()).is_some() {
        return false;
    }
    let (base, size, kind) = (range.start, range.len(), Kind::Registered);
    let allocation = Allocation { base, size, kind, device, owner };
    memory.add(Block { allocation, slot: None, cost: size });
    true
}

/// Frees or unregisters at once. Doing so under work in flight is a violation.
pub fn free(base: usize) -> Result<Allocation> {
    let allocation = starting_at(base)?;
    let in_use = crate::is_in_use(&allocation);
    require!(!in_use, Error::InvalidValue, "{base:#x} is freed while work in flight uses it");
    crate::sharing::end_export(base);
    let mut memory = MEMORY.lock();
    let block = memory.remove(base).ok_or(Error::InvalidValue)?;
    if let Some(slot) = block.slot {
        check_guards_of(&allocation);
        smear(&allocation, FREED_BYTE, 4096);
        memory.arena.give_back(slot);
    }
    Ok(allocation)
}

/// The allocation that an address lies in.
pub fn find(address: usize) -> Option<Allocation> {
    MEMORY.lock().touching(address..address.saturating_add(1))
}

/// Any address but the first of a live allocation is a violation.
pub fn starting_at(base: usize) -> Result<Allocation> {
    let found = find(base).filter(|allocation| allocation.base == base);
    found.ok_or_else(|| violation!(Error::InvalidValue, "no live allocation starts at {base:#x}"))
}

/// The allocation that holds all of a range, or `None` for pageable memory. A range that is
/// null, wraps, leaves its allocation or lies in a freed one is a violation.
pub fn locate(address: usize, size: usize) -> Result<Option<Allocation>> {
    const INVALID: Error = Error::InvalidValue;
    require!(address != 0, INVALID, "a null pointer");
    let Some(end) = address.checked_add(size.max(1)) else {
        return Err(violation!(INVALID, "{size} bytes at {address:#x} wrap around"));
    };
    let Some(allocation) = find(address) else {
        require!(!arena::overlaps(address..end), INVALID, "{address:#x} is in no live allocation");
        return Ok(None);
    };
    let inside = end <= allocation.range().end;
    if !inside && allocation.owner == LOOSELY_PINNED {
        return Ok(None);
    }
    require!(inside, INVALID, "{size} bytes at {address:#x} leave their {allocation:x?}");
    Ok(Some(allocation))
}

/// Where the driver itself reads and writes the byte at an address.
pub fn backing(address: usize) -> *mut u8 {
    arena::backing(address)
}

/// The live allocations of one owner.
pub fn owned_by(owner: usize) -> Vec<Allocation> {
    let memory = MEMORY.lock();
    memory.blocks.values().map(|block| block.allocation).filter(|a| a.owner == owner).collect()
}

/// The bytes that a device has left.
pub fn available(device: usize) -> usize {
    MEMORY.lock().available(Some(device))
}

/// From now on device memory takes whole pages. Blocks of up to half a page share one, which
/// stays taken until the last of them is freed. Call it before the first allocation.
pub fn set_device_page_size(bytes: usize) {
    MEMORY.lock().page_size = bytes;
}

pub(crate) fn set_capacity(bytes: usize) {
    MEMORY.lock().capacity = Some(bytes);
}

pub(crate) fn used() -> usize {
    MEMORY.lock().blocks.values().map(|block| block.cost).sum()
}

pub(crate) fn count() -> usize {
    MEMORY.lock().blocks.len()
}

pub(crate) fn check_guards() {
    let memory = MEMORY.lock();
    let guarded = memory.blocks.values().filter(|block| block.slot.is_some());
    guarded.for_each(|block| check_guards_of(&block.allocation));
}

fn check_guards_of(allocation: &Allocation) {
    for (guard, side) in allocation.guards().into_iter().zip(["before", "after"]) {
        // SAFETY: the guards lie in the allocation's slot.
        if unsafe { std::slice::from_raw_parts(guard, GUARD_SIZE) } != [GUARD_BYTE; GUARD_SIZE] {
            violation!((), "the guard bytes {side} {allocation:x?} were overwritten");
        }
    }
}

/// Sets up to `span` bytes at each end of an allocation.
fn smear(allocation: &Allocation, byte: u8, span: usize) {
    let (bytes, span) = (arena::backing(allocation.base), allocation.size.min(span));
    // SAFETY: both runs lie inside the allocation, which the caller alone holds.
    unsafe {
        bytes.write_bytes(byte, span);
        bytes.add(allocation.size - span).write_bytes(byte, span);
    }
}
