//! Reservations, physical memory and the mappings between them.
//!
//! A reservation is an allocation whose bytes are mapped anew: to nothing, or to a file in memory.
//! So two mappings share their bytes, and work that oversteps its rights kills the process.

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use libc::{MAP_ANONYMOUS, MAP_FIXED, MAP_NORESERVE, MAP_PRIVATE, MAP_SHARED};
use libc::{PROT_NONE, PROT_READ, PROT_WRITE};
use parking_lot::Mutex;

use crate::memory::{self, Allocation, Kind, Request};
use crate::{Address, Error, Rect, Result, Table, is_in_use, require, violation};

const INVALID: Error = Error::InvalidValue;
/// The owner of reservations, which belong to no context.
pub const NO_CONTEXT: usize = 0;

pub struct Physical {
    file: File,
    pub size: usize,
    pub device: usize,
}

#[derive(Clone)]
pub struct Mapping {
    pub range: Range<Address>,
    /// The handle of its physical memory, which may have been released since.
    pub physical: usize,
    pub device: usize,
    /// Counts up with each mapping made.
    pub serial: u64,
}

pub static PHYSICAL: Table<Physical> = Table::new("physical memory");
static MAPPINGS: Mutex<BTreeMap<Address, Mapping>> = Mutex::new(BTreeMap::new());

pub fn check_granules(address: Address, size: usize, granule: usize) -> Result {
    let is_whole = size > 0 && (address | size).is_multiple_of(granule);
    require!(is_whole, INVALID, "{size} bytes at {address:#x} are not whole granules");
    Ok(())
}

/// The mappings that start in a range.
pub fn mappings(range: Range<Address>) -> Vec<Mapping> {
    MAPPINGS.lock().range(range).map(|(_, mapping)| mapping.clone()).collect()
}

/// The last mapping that has a byte in the range.
fn touching(range: Range<Address>) -> Option<Mapping> {
    let last = MAPPINGS.lock().range(..range.end).next_back()?.1.clone();
    (range.start < last.range.end).then_some(last)
}

pub fn mapping_around(address: Address) -> Option<Mapping> {
    touching(address..address.saturating_add(1))
}

/// Whether a rectangle starts in a mapping and ends past it.
pub fn leaves_its_mapping(rect: &Rect) -> bool {
    mapping_around(rect.address).is_some_and(|it| rect.extent() > it.range.end - rect.address)
}

/// The mapping that has exactly this range.
pub fn whole_mapping(address: Address, size: usize) -> Result<Mapping> {
    let found = mapping_around(address).filter(|it| it.range == (address..address + size));
    found.ok_or_else(|| violation!(INVALID, "{size} bytes at {address:#x} are no whole mapping"))
}

/// The reservation that holds a range in which nothing is mapped.
fn vacancy(address: Address, size: usize) -> Result<Allocation> {
    let found = memory::locate(address, size)?.filter(|found| found.owner == NO_CONTEXT);
    let reservation = found.ok_or_else(|| violation!(INVALID, "{address:#x} is not reserved"))?;
    require!(touching(address..address + size).is_none(), INVALID, "{address:#x} is still mapped");
    Ok(reservation)
}

/// Puts part of a file, from an offset, or else fresh pages behind whole pages of the arena.
fn back(address: Address, size: usize, rights: i32, file: Option<(&File, usize)>) {
    let (flags, file, offset) = match file {
        Some((file, offset)) => (MAP_SHARED, file.as_raw_fd(), offset as i64),
        None => (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
    };
    let bytes = memory::backing(address).cast();
    // SAFETY: these are whole pages of the arena, and no work uses them.
    assert_eq!(unsafe { libc::mmap(bytes, size, rights, flags | MAP_FIXED, file, offset) }, bytes);
}

/// Replaces whole pages with part of a file, or with fresh ones. They can be read and written.
pub fn replace(address: Address, size: usize, file: Option<(&File, usize)>) {
    back(address, size, PROT_READ | PROT_WRITE, file);
}

/// The reservation counts as memory of `device`.
pub fn reserve(size: usize, alignment: usize, device: usize) -> Result<Address> {
    let request = Request { kind: Kind::Device, size, alignment, device, owner: NO_CONTEXT };
    memory::reserve(request).inspect(|&at| back(at, size, PROT_NONE, None))
}

pub fn free(address: Address, size: usize) -> Result {
    let is_whole = vacancy(address, size)?.size == size;
    require!(is_whole, INVALID, "{size} bytes at {address:#x} are no whole reservation");
    replace(address, size, None);
    memory::free(address).map(drop)
}

/// Gives the handle of new physical memory.
pub fn create(size: usize, device: usize) -> Result<usize> {
    if size > memory::available(device) {
        return Err(Error::OutOfDeviceMemory);
    }
    // SAFETY: the name is a C string.
    let descriptor = unsafe { libc::memfd_create(c"physical".as_ptr(), libc::MFD_CLOEXEC) };
    // SAFETY: the descriptor is new, so nothing else owns it.
    let file = (descriptor >= 0).then(|| unsafe { File::from_raw_fd(descriptor) });
    let file = file.filter(|file| file.set_len(size as u64).is_ok());
    Ok(PHYSICAL.insert(Physical { file: file.ok_or(Error::OutOfDeviceMemory)?, size, device }))
}

/// The new mapping allows nothing.
pub fn map(address: Address, size: usize, handle: usize) -> Result {
    static SERIAL: AtomicU64 = AtomicU64::new(0);
    let physical = PHYSICAL.get(handle)?;
    require!(size <= physical.size, INVALID, "{size} bytes leave their physical memory");
    vacancy(address, size)?;
    back(address, size, PROT_NONE, Some((&physical.file, 0)));
    let (range, serial) = (address..address + size, SERIAL.fetch_add(1, Relaxed));
    let mapping = Mapping { range, physical: handle, device: physical.device, serial };
    MAPPINGS.lock().insert(address, mapping);
    Ok(())
}

pub fn unmap(address: Address, size: usize) -> Result {
    let Mapping { device, .. } = whole_mapping(address, size)?;
    let mapped = Allocation { base: address, size, kind: Kind::Device, device, owner: NO_CONTEXT };
    require!(!is_in_use(&mapped), INVALID, "{address:#x} is unmapped while work in flight uses it");
    MAPPINGS.lock().remove(&address);
    back(address, size, PROT_NONE, None);
    Ok(())
}

impl Mapping {
    pub fn allow(&self, reads: bool, writes: bool) {
        let rights = if reads { PROT_READ } else { 0 } | if writes { PROT_WRITE } else { 0 };
        let bytes = memory::backing(self.range.start).cast();
        // SAFETY: these are the pages of one mapping.
        assert_eq!(unsafe { libc::mprotect(bytes, self.range.len(), rights) }, 0);
    }
}
