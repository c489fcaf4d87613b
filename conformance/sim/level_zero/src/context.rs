//! Contexts and their memory.

use std::sync::Arc;

use urchin_sim_engine::memory::{self, Allocation, Kind, Request};
use urchin_sim_engine::{Address, Out, Result, Table, pages, require, settings};

use crate::abi::{Desc, INVALID, Properties, code};
use crate::driver::DRIVERS;
use crate::{device, model, pinning, sharing};

static CONTEXTS: Table<()> = Table::new("context");

/// Each object created from a context holds a reference to it, and must be destroyed first.
#[derive(Clone)]
pub struct Context {
    pub handle: usize,
    _hold: Arc<()>,
}

pub fn get(handle: usize) -> Result<Context> {
    Ok(Context { handle, _hold: CONTEXTS.get(handle)? })
}

impl Context {
    /// Checks a range that a device is to use. `None` is pageable memory.
    pub fn reach(
        &self,
        device: usize,
        address: Address,
        size: usize,
    ) -> Result<Option<Allocation>> {
        let Some(found) = memory::locate(address, size)? else { return Ok(None) };
        if found.owner == memory::LOOSELY_PINNED {
            return Ok(Some(found));
        }
        if found.owner == pages::NO_CONTEXT {
            // A peer would import the mapping, and keep that after it is unmapped.
            let is_own = pages::mapping_around(address).is_some_and(|it| it.device == device);
            require!(is_own, INVALID, "{address:#x} is not mapped to this device's memory");
            return Ok(Some(found));
        }
        require!(found.owner == self.handle, INVALID, "{address:#x} is another context's");
        let near = match found.kind {
            Kind::Device => device::reaches(device, found.device),
            Kind::Shared | Kind::Registered => device == found.device,
            Kind::Host => true,
        };
        require!(near, INVALID, "{address:#x} is on a device that this one cannot reach");
        Ok(Some(found))
    }

    /// Another context's memory is unknown to this one.
    fn find(&self, address: Address) -> Option<Allocation> {
        memory::find(address).filter(|found| found.owner == self.handle)
    }
}

pub fn create(driver: usize, desc: Desc<0xd, u32>, context: Out<usize>) -> Result {
    DRIVERS.get(driver)?;
    desc.get()?.checked()?;
    context.set_with(|| Ok(CONTEXTS.insert(())))
}

pub fn destroy(context: usize) -> Result {
    let is_alone = Arc::strong_count(&CONTEXTS.remove(context)?) == 1;
    require!(is_alone, code::IN_USE, "the context still has lists, event pools or modules");
    require!(memory::owned_by(context).is_empty(), code::IN_USE, "the context still has memory");
    Ok(())
}

const RELAXED_LIMITS: u32 = 0x2_0001;
const SYSTEM_MEMORY: u32 = 0x2_0037;

type HostDesc = Desc<0x16, u32>;
/// Its flags, and which of the device's memories.
type DeviceDesc = Desc<0x15, [u32; 2]>;

fn allocate(
    context: usize,
    kind: Kind,
    size: usize,
    alignment: usize,
    device: usize,
    relaxed_limits: Option<u32>,
) -> Result<Address> {
    require!(size > 0, code::UNSUPPORTED_SIZE, "an allocation of no bytes");
    require!(alignment == 0 || alignment.is_power_of_two(), INVALID, "alignment {alignment}");
    if let Some(flags) = relaxed_limits {
        model::require_extension(model::RELAXED_LIMITS)?;
        require!(flags == 1, INVALID, "the relaxed limits have flags {flags}");
    }
    let most =
        relaxed_limits.map_or(model::get().card.max_allocation(), |_| settings::get().memory);
    if size > most {
        return Err(code::UNSUPPORTED_SIZE);
    }
    let owner = get(context)?.handle;
    memory::allocate(Request { kind, size, alignment: alignment.max(8), device, owner })
}

pub fn allocate_host(
    context: usize,
    desc: HostDesc,
    size: usize,
    alignment: usize,
    address: Out<Address>,
) -> Result {
    let flags = *desc.get()?.checked()?;
    let relaxed = desc.get()?.flags_of(RELAXED_LIMITS);
    // SAFETY: that extension's fields are an address and a size.
    let pages = unsafe { desc.get()?.extension::<[usize; 2]>(SYSTEM_MEMORY).map(|it| it.read()) };
    if let Some(pages) = pages {
        return address.set_with(|| pinning::register(get(context)?.handle, pages, flags));
    }
    address.set_with(|| allocate(context, Kind::Host, size, alignment, 0, relaxed))
}

pub fn allocate_device(
    context: usize,
    desc: DeviceDesc,
    size: usize,
    alignment: usize,
    device: usize,
    address: Out<Address>,
) -> Result {
    desc.get()?.checked()?;
    let device = device::find(device)?;
    let relaxed = desc.get()?.flags_of(RELAXED_LIMITS);
    address.set_with(|| {
        let base = allocate(context, Kind::Device, size, alignment, device.index, relaxed)?;
        if device.tile.is_none() && model::get().card.tiles > 1 {
            sharing::note_spread(base);
        }
        Ok(base)
    })
}

pub fn allocate_shared(
    context: usize,
    device_desc: DeviceDesc,
    host_desc: HostDesc,
    size: usize,
    alignment: usize,
    device: usize,
    address: Out<Address>,
) -> Result {
    device_desc.get()?.checked()?;
    host_desc.get()?.checked()?;
    let index = if device == 0 { 0 } else { device::find(device)?.index };
    let relaxed = device_desc.get()?.flags_of(RELAXED_LIMITS);
    address.set_with(|| allocate(context, Kind::Shared, size, alignment, index, relaxed))
}

pub fn free(context: usize, address: Address) -> Result {
    let owner = memory::starting_at(address)?.owner;
    require!(owner == get(context)?.handle, INVALID, "{address:#x} is another context's");
    sharing::forget(address);
    memory::free(address).map(drop)
}

pub fn make_resident(context: usize, device: usize, address: Address, size: usize) -> Result {
    let found = get(context)?.reach(device::find(device)?.index, address, size)?;
    require!(found.is_some(), INVALID, "{address:#x} is not the driver's memory");
    Ok(())
}

#[repr(C)]
pub struct Facts {
    kind: u32,
    id: usize,
    page_size: usize,
}

pub fn allocation_properties(
    context: usize,
    address: Address,
    out: Properties<0x17, Facts>,
    device: Out<usize>,
) -> Result {
    let found = get(context)?.find(address);
    let kind = found.map_or(0, |found| match found.kind {
        Kind::Host | Kind::Registered => 1,
        Kind::Device => 2,
        Kind::Shared => 3,
    });
    let id = found.map_or(0, |found| found.base);
    out.update(|out| out.set(Facts { kind, id, page_size: 64 << 10 }))?;
    match found {
        None => Ok(()),
        Some(Allocation { kind: Kind::Host | Kind::Registered, .. }) => device.set_if_asked(0),
        Some(found) => device.set_if_asked(device::root(found.device)),
    }
}

pub fn address_range(
    context: usize,
    address: Address,
    base: Out<Address>,
    size: Out<usize>,
) -> Result {
    let found = get(context)?.find(address).ok_or(code::UNKNOWN)?;
    base.set_if_asked(found.base)?;
    size.set_if_asked(found.size)
}
