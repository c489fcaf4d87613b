//! The calls for virtual memory. A mapping has the rights of its memory's own device.

use urchin_sim_engine::pages::{self, Mapping, PHYSICAL, check_granules};
use urchin_sim_engine::{Error, Result, require};

use crate::{Address, In, Out, context, device};

const INVALID: Error = Error::InvalidValue;

/// `CUmemLocation`.
#[repr(C)]
pub struct Location([i32; 2]);

/// `CUmemAllocationProp`.
#[repr(C)]
pub struct Properties {
    kind: i32,
    handle_types: i32,
    location: Location,
    rest: [usize; 2],
}

/// `CUmemAccessDesc`.
#[repr(C)]
pub struct Right {
    location: Location,
    flags: i32,
}

impl Location {
    fn device(&self) -> Result<usize> {
        let [kind, id] = self.0;
        require!(kind == 1, INVALID, "a location of type {kind} is no device");
        device::index(id)
    }
}

impl Properties {
    pub fn device(&self) -> Result<usize> {
        let is_plain = (self.kind, self.handle_types, self.rest) == (1, 0, [0; 2]);
        require!(is_plain, INVALID, "only pinned memory with no flags is simulated");
        self.location.device()
    }
}

pub fn granularity<const GRANULE: usize>(
    size: Out<usize>,
    properties: In<Properties>,
    option: u32,
) -> Result {
    require!(option <= 1, INVALID, "there is no granularity {option}");
    properties.get()?.device().and_then(|_| size.set(GRANULE))
}

/// The caller's wish is never granted, and it has no right to that.
pub fn reserve<const GRANULE: usize>(
    start: Out<Address>,
    size: usize,
    align: usize,
    wish: Address,
    flags: u64,
) -> Result {
    let is_plain = flags == 0 && (align == 0 || GRANULE.is_multiple_of(align));
    require!(is_plain, INVALID, "a reservation has flags or a strange alignment");
    check_granules(wish, size, GRANULE)?;
    start.set_with(|| pages::reserve(size, GRANULE, context::current()?.device))
}

pub fn create<const GRANULE: usize>(
    handle: Out<usize>,
    size: usize,
    properties: In<Properties>,
    flags: u64,
) -> Result {
    require!(flags == 0, INVALID, "physical memory has no flags");
    check_granules(0, size, GRANULE)?;
    handle.set_with(|| pages::create(size, properties.get()?.device()?))
}

/// Its mappings keep the bytes.
pub fn release(handle: usize) -> Result {
    PHYSICAL.remove(handle).map(drop)
}

pub fn map<const GRANULE: usize>(
    address: Address,
    size: usize,
    offset: usize,
    handle: usize,
    flags: u64,
) -> Result {
    require!((offset, flags) == (0, 0), INVALID, "a mapping's offset and flags must be 0");
    check_granules(address, size, GRANULE)?;
    pages::map(address, size, handle)
}

/// The range is one or more whole mappings.
pub fn set_access(address: Address, size: usize, rights: In<Right>, count: usize) -> Result {
    let mappings = pages::mappings(address..address + size);
    let covered: usize = mappings.iter().map(|mapping| mapping.range.len()).sum();
    let is_whole =
        covered == size && mappings.last().is_some_and(|it| it.range.end == address + size);
    require!(is_whole, INVALID, "{size} bytes at {address:#x} are no whole mappings");
    for Right { location, flags } in rights.first(count)? {
        require!(matches!(flags, 0 | 1 | 3), INVALID, "{flags} is no access");
        let device = location.device()?;
        let own = mappings.iter().filter(|mapping: &&Mapping| mapping.device == device);
        own.for_each(|mapping| mapping.allow(flags & 1 != 0, flags & 2 != 0));
    }
    Ok(())
}
