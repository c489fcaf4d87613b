//! Virtual memory: address ranges that the application backs with device memory itself.
//!
//! The rules are the same on every backend, and no driver is left to check them. A mapping lies in
//! one reservation, starts at the start of its physical memory, and is unmapped or given another
//! access only as a whole. It keeps its physical memory alive.

mod records;
mod seams;

pub use seams::cut_at_seams;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::{Mutex, RwLock};
use records::Records;
use urchin_abi::{UR_RESULT_ERROR_UNSUPPORTED_FEATURE, ur_native_handle_t};

use crate::backend::{Access, Allocation, Context, Device, PhysicalMemory, VirtualMemory};
use crate::{Result, ensure};

static HAS_HAD_READ_ONLY: AtomicBool = AtomicBool::new(false);

/// Whether the process has ever had a read-only mapping. Other processes skip the search for one.
#[inline]
pub fn has_had_read_only() -> bool {
    HAS_HAD_READ_ONLY.load(Relaxed)
}

/// What differs between drivers.
#[derive(Clone, Copy)]
pub struct MappingLimits {
    /// Whether a mapping may leave out part of its physical memory, or share it with another.
    pub maps_freely: bool,
    /// Whether the devices that reach a device's allocations also reach its mappings.
    pub peers_reach_mappings: bool,
    /// Whether one fill or copy of the driver's may cross from a mapping into the next.
    pub commands_cross_mappings: bool,
}

/// Physical memory, and what its mappings need to know.
pub struct Backing {
    memory: Box<dyn PhysicalMemory>,
    size: usize,
    /// The memory's own device, and then the others that get its mappings' access.
    devices: Vec<ur_native_handle_t>,
    /// Last, since it has to outlive the memory.
    _context: Arc<dyn Send + Sync>,
}

#[derive(Clone)]
pub struct Mapping {
    pub range: Range<usize>,
    pub access: Access,
    backing: Arc<Backing>,
}

impl Mapping {
    /// The memory's own device, and then the others that get the access.
    pub fn devices(&self) -> &[ur_native_handle_t] {
        &self.backing.devices
    }
}

/// What is reserved and mapped in one driver. Each range is a whole number of granules.
pub struct AddressSpace {
    limits: MappingLimits,
    records: RwLock<Records>,
    /// Held from the check of a change to its record. The records' lock would not do: the driver
    /// may wait for the device in between, and copies look their pointers up under that lock.
    changing: Mutex<()>,
}

impl AddressSpace {
    pub fn new(limits: MappingLimits) -> Self {
        Self { limits, records: RwLock::default(), changing: Mutex::default() }
    }

    /// The memory that a command can reach from an address. `None` outside all reservations.
    /// Drivers would give the bounds of the reservation, mapped or not, or those of one mapping.
    pub fn find(&self, address: usize) -> Result<Option<Allocation>> {
        self.records.read().find(address)
    }

    /// Whether the address is in a mapping that only its own device reaches.
    pub fn is_closed_to_peers(&self, address: usize) -> bool {
        !self.limits.peers_reach_mappings && self.records.read().around(address).is_ok()
    }

    /// Refuses a destination that has a byte in a read-only mapping.
    pub fn check_writable(&self, range: Range<usize>) -> Result<()> {
        self.records.read().check_writable(range)
    }

    /// That of the mapping around an address.
    pub fn access(&self, address: usize) -> Result<Access> {
        Ok(self.records.read().around(address)?.access)
    }

    /// `wish` is the address that the caller would like, or 0.
    pub fn reserve(&self, driver: &dyn VirtualMemory, wish: usize, size: usize) -> Result<usize> {
        let start = driver.reserve(wish, size)?;
        self.records.write().reserve(start..start + size);
        Ok(start)
    }

    pub fn free(&self, driver: &dyn VirtualMemory, range: Range<usize>) -> Result<()> {
        let _changing = self.changing.lock();
        self.records.write().free(&range)?;
        // SAFETY: the records have just shown it to be one whole reservation, with no mapping.
        unsafe { driver.free(range) }
    }

    /// Takes on new memory of `device`. `users` are the devices of its context.
    pub fn adopt(
        &self,
        memory: Box<dyn PhysicalMemory>,
        size: usize,
        device: &dyn Device,
        users: &[&dyn Device],
        context: Arc<dyn Context>,
    ) -> Result<Arc<Backing>> {
        let mut devices = vec![device.native()?];
        for user in users.iter().filter(|_| self.limits.peers_reach_mappings) {
            let handle = user.native()?;
            if !devices.contains(&handle) && user.peer_support(device)?.access {
                devices.push(handle);
            }
        }
        Ok(Arc::new(Backing { memory, size, devices, _context: context }))
    }

    /// The memory has as many bytes after `offset` as the range.
    pub fn map(
        &self,
        range: Range<usize>,
        backing: &Arc<Backing>,
        offset: usize,
        access: Access,
    ) -> Result<()> {
        let code = UR_RESULT_ERROR_UNSUPPORTED_FEATURE;
        ensure!(offset == 0, code, "physical memory is mapped from its start, not from {offset}");
        let _changing = self.changing.lock();
        self.records.read().check_vacant(&range)?;
        if !self.limits.maps_freely {
            let (size, is_whole) = (backing.size, range.len() == backing.size);
            ensure!(is_whole, code, "this driver maps all {size} bytes of physical memory or none");
            // The application holds one reference, and each mapping another.
            let is_unmapped = Arc::strong_count(backing) == 1;
            ensure!(is_unmapped, code, "this driver maps physical memory at one address at a time");
        }
        // SAFETY: the range was just found vacant, and the caller vouches for its length.
        unsafe { backing.memory.map(range.clone()) }?;
        let mapping = Mapping { range, access, backing: Arc::clone(backing) };
        if access != Access::None {
            // SAFETY: it has just been mapped, and no one was told.
            let undo = |_: &_| drop(unsafe { backing.memory.unmap(mapping.range.clone()) });
            self.grant(&mapping).inspect_err(undo)?;
        }
        self.records.write().insert(mapping);
        Ok(())
    }

    /// # Safety
    /// No work in flight uses the range.
    pub unsafe fn unmap(&self, range: Range<usize>) -> Result<()> {
        let (_changing, mut outcome) = (self.changing.lock(), Ok(()));
        let mappings = self.records.read().within(range)?;
        // As with any release, a failure cannot be made good, so every mapping is given up.
        for Mapping { range, backing, .. } in mappings {
            // SAFETY: it is one whole mapping, and the caller vouches that nothing uses it.
            outcome = outcome.and(unsafe { backing.memory.unmap(range.clone()) });
            self.records.write().remove(range);
        }
        outcome
    }

    pub fn set_access(&self, range: Range<usize>, access: Access) -> Result<()> {
        let _changing = self.changing.lock();
        let mappings = self.records.read().within(range)?;
        for mapping in mappings {
            let mapping = Mapping { access, ..mapping };
            self.grant(&mapping)?;
            self.records.write().insert(mapping);
        }
        Ok(())
    }

    fn grant(&self, mapping: &Mapping) -> Result<()> {
        HAS_HAD_READ_ONLY.fetch_or(mapping.access == Access::Read, Relaxed);
        mapping.backing.memory.grant(mapping, &|| self.records.read().run_with(mapping))
    }
}
