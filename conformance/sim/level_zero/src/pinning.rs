//! The application's own memory: mapped as a host allocation, or imported by Intel's functions
//! (`HostPointerManager`).

use urchin_sim_engine::memory::{self, Allocation, LOOSELY_PINNED};
use urchin_sim_engine::{Address, Error, Out, Result, call, release, require, violation};

use crate::abi::{INVALID, code};
use crate::driver::DRIVERS;
use crate::{model, tables};

const READ_ONLY: u32 = 1 << 4;

/// Only the driver's first GPU gets the pages (`createUnifiedMemoryAllocation`).
pub fn register(context: usize, [start, size]: [usize; 2], flags: u32) -> Result<Address> {
    model::require_extension(model::MAPS_SYSTEM_MEMORY)?;
    let is_read_only = flags & READ_ONLY != 0;
    let is_known = !is_read_only || model::has(model::READ_ONLY_HOST_MEMORY);
    require!(is_known, code::INVALID_ENUMERATION, "the driver has no read-only host memory");
    require!(size > 0 && (start | size).is_multiple_of(4096), INVALID, "only pages can be mapped");
    if !memory::host_may_access(start..start + size, !is_read_only) {
        return Err(Error::OutOfHostMemory);
    }
    require!(memory::register(start..start + size, 0, context), INVALID, "mappings overlap");
    Ok(start)
}

pub fn function(name: &str) -> Option<*const ()> {
    model::get().release?;
    match name {
        "zexDriverImportExternalPointer" => Some(import as _),
        "zexDriverReleaseImportedPointer" => Some(end_import as _),
        "zexDriverGetHostPointerBaseAddress" => Some(find_base as _),
        _ => None,
    }
}

fn imported(driver: usize, address: Address) -> Result<Allocation> {
    DRIVERS.get(driver)?;
    memory::find(address).filter(|found| found.owner == LOOSELY_PINNED).ok_or(INVALID)
}

/// A range inside an earlier one succeeds, and is not counted.
extern "C" fn import(driver: usize, start: Address, size: usize) -> i32 {
    tables::number(call("zexDriverImportExternalPointer", || {
        require!(start != 0 && size > 0, INVALID, "nothing to import");
        let range = start..start + size;
        match imported(driver, start) {
            Ok(earlier) if range.end <= earlier.range().end => Ok(()),
            _ if !memory::host_may_access(range.clone(), true) => Err(Error::OutOfHostMemory),
            _ if memory::register(range, 0, LOOSELY_PINNED) => Ok(()),
            _ => Err(code::IN_USE),
        }
    }))
}

extern "C" fn end_import(driver: usize, address: Address) -> i32 {
    tables::number(release("zexDriverReleaseImportedPointer", || {
        let found = imported(driver, address);
        let found = found.map_err(|_| violation!(INVALID, "{address:#x} is not imported"))?;
        memory::free(found.base).map(drop)
    }))
}

extern "C" fn find_base(driver: usize, address: Address, base: Out<Address>) -> i32 {
    tables::number(imported(driver, address).and_then(|found| base.set_if_asked(found.base)))
}
