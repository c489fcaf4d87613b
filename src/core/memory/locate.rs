//! What memory a pointer is in, and whether a range stays inside it.
//!
//! Urchin knows its own allocations, and asks the driver about others. What neither knows is
//! pageable host memory.

use std::ops::Range;
use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::backend::{Allocation, UsmKind};
use urchin_hal::limits::Processor;
use urchin_hal::memory::{Location, MemoryKind};
use urchin_hal::{Error, Result, bail};

use super::ContextMemory;
use super::heap::{Found, PoolTag};
use super::recent::View;
use crate::core::device::Device;
use crate::core::handle::Handle;

/// No mapping reaches the kernel's half of the address space, even with five-level paging.
const END_OF_USER_MEMORY: usize = 1 << 56;

/// The USM that an address lies in.
pub struct Described {
    pub range: Range<usize>,
    pub kind: UsmKind,
    /// `None` for host memory, and for a device outside the context.
    pub device: Option<Arc<Device>>,
    pub pool: Option<PoolTag>,
}

impl ContextMemory {
    pub fn find_native_device(&self, native: ur_native_handle_t) -> Option<Arc<Device>> {
        self.devices.iter().find_map(|device| device.find_native(native))
    }

    pub fn describe(&self, address: usize) -> Result<Option<Described>> {
        let own = self.heap.find(address, |found| match found {
            Found::Live(usm) => Some(usm.range.contains(&address).then(|| Described {
                device: (usm.kind != UsmKind::Host).then(|| Arc::clone(usm.device)),
                pool: usm.pool.cloned(),
                range: usm.range,
                kind: usm.kind,
            })),
            Found::Freed => Some(None),
            Found::AtEndOf(_) | Found::Unknown => None,
        });
        if let Some(own) = own {
            return Ok(own);
        }
        if let Some(pinned) = self.pin_meeting(address..address.saturating_add(1)) {
            let (range, kind) = (pinned.range.clone(), UsmKind::Host);
            let usm = Described { range, kind, device: None, pool: None };
            return Ok(pinned.is_registration().then_some(usm));
        }
        Ok(self.backend.find(address)?.map(|found| Described {
            range: found.base..found.base + found.size,
            kind: found.kind,
            device: found.device.and_then(|native| self.find_native_device(native)),
            pool: None,
        }))
    }

    /// Checks `size` bytes at `address`, which messages call `role`, for a command on `device`.
    #[inline(always)]
    pub fn locate(
        &self,
        device: &Device,
        role: &str,
        address: usize,
        size: usize,
    ) -> Result<Location> {
        match self.view(device).recall(address, size) {
            Some(kind) => Ok(Location { address, kind }),
            None => self.look_up(device, role, address, size),
        }
    }

    #[inline]
    fn view(&self, device: &Device) -> View {
        self.heap.epoch.view(device.root().raw() as usize)
    }

    #[inline(never)]
    fn look_up(
        &self,
        device: &Device,
        role: &str,
        address: usize,
        size: usize,
    ) -> Result<Location> {
        let view = self.view(device);
        let mut follows_device_memory = false;
        let own = self.heap.find(address, |found| match found {
            Found::Live(usm) => {
                Ok(Some((usm.range, kind(usm.kind, usm.device.shares_memory_with(device), device))))
            }
            Found::Freed => Err(()),
            Found::AtEndOf(kind) => {
                follows_device_memory = kind == UsmKind::Device;
                Ok(None)
            }
            Found::Unknown => Ok(None),
        });
        let (bounds, kind) = match own {
            Ok(Some((bounds, kind))) => {
                view.remember(bounds.clone(), kind);
                (bounds, kind)
            }
            Ok(None) => self.locate_foreign(device, address, size, follows_device_memory)?,
            Err(()) => bail!(
                UR_RESULT_ERROR_INVALID_MEM_OBJECT,
                "the {role} at {address:#x} has been freed"
            ),
        };
        if !bounds.contains(&address) || size > bounds.end - address {
            return Err(out_of_bounds(role, address, size, bounds, kind));
        }
        Ok(Location { address, kind })
    }

    fn locate_foreign(
        &self,
        device: &Device,
        address: usize,
        size: usize,
        follows_device_memory: bool,
    ) -> Result<(Range<usize>, MemoryKind)> {
        self.end_unmapped_hints(address..address.saturating_add(size));
        if let Some(pinned) = self.pin_meeting(address..address.saturating_add(1)) {
            // A hint sets no bounds: it may cover a part of an array.
            return Ok(match pinned.is_registration() || size <= pinned.range.end - address {
                true => (pinned.range.clone(), MemoryKind::Host),
                false => (0..END_OF_USER_MEMORY, MemoryKind::Pageable),
            });
        }
        Ok(match self.backend.find(address)? {
            Some(found) => (found.base..found.base + found.size, self.kind_of(&found, device)),
            // A GPU's addresses do not border on `malloc`'s: this is one past an allocation's end.
            None if follows_device_memory && device.facts()?.processor == Processor::Gpu => {
                (address..address, MemoryKind::Device)
            }
            None => (0..END_OF_USER_MEMORY, MemoryKind::Pageable),
        })
    }

    /// What memory that the driver told of is to `device`.
    pub fn kind_of(&self, memory: &Allocation, device: &Device) -> MemoryKind {
        let is_local = memory.device.is_none_or(|native| {
            self.find_native_device(native).is_some_and(|owner| owner.shares_memory_with(device))
        });
        kind(memory.kind, is_local, device)
    }
}

/// What USM is to `device`. `is_local`: it was allocated for that, or for a part of the same whole.
#[inline]
pub fn kind(kind: UsmKind, is_local: bool, device: &Device) -> MemoryKind {
    let reaches_all_shared = || device.facts().is_ok_and(|facts| facts.reaches_all_shared);
    match kind {
        UsmKind::Host => MemoryKind::Host,
        UsmKind::Shared if is_local || reaches_all_shared() => MemoryKind::Shared,
        UsmKind::Device if is_local => MemoryKind::Device,
        UsmKind::Shared | UsmKind::Device => MemoryKind::Peer,
    }
}

#[cold]
fn out_of_bounds(
    role: &str,
    address: usize,
    size: usize,
    bounds: Range<usize>,
    kind: MemoryKind,
) -> Error {
    let limit = match kind {
        MemoryKind::Pageable => "the address space".into(),
        _ if bounds.is_empty() => "the allocation that ends there".into(),
        _ => format!("its allocation of {} bytes at {:#x}", bounds.len(), bounds.start),
    };
    let message = format!("the {role}'s extent of {size} bytes at {address:#x} leaves {limit}");
    Error::new(UR_RESULT_ERROR_INVALID_SIZE, message)
}
