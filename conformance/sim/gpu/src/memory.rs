//! Allocation, and hints about managed memory.

use urchin_sim_engine::memory::{self, Allocation, Kind, Request};
use urchin_sim_engine::{Error, Result, is_in_use, require, settings};

use crate::{Address, Out, capture, context, device, status, stream};

const ALIGNMENT: usize = 256;
/// The host, where a call takes a device.
const HOST: i32 = -1;

fn allocate(address: Out<Address>, size: usize, kind: Kind) -> Result {
    require!(size > 0, Error::InvalidValue, "an allocation of no bytes");
    let context = context::current()?;
    capture::permit_unsafe_call()?;
    let (device, owner) = (context.device, context.handle);
    address
        .set_with(|| memory::allocate(Request { kind, size, alignment: ALIGNMENT, device, owner }))
}

pub fn allocate_device(address: Out<Address>, size: usize) -> Result {
    allocate(address, size, Kind::Device)
}

pub fn allocate_host(address: Out<Address>, size: usize, flags: u32) -> Result {
    require!(flags & 0x00ff_fff8 == 0, Error::InvalidValue, "{flags:#x} are no allocation's flags");
    allocate(address, size, Kind::Host)
}

pub fn allocate_managed(address: Out<Address>, size: usize, attach: u32) -> Result {
    require!(matches!(attach, 1 | 2), Error::InvalidValue, "{attach} is neither global nor host");
    allocate(address, size, Kind::Shared)
}

/// It returns only when every kernel of the context has ended, as measured on an H100.
fn free_of(kinds: &[Kind], address: Address) -> Result {
    context::current()?;
    capture::permit_unsafe_call()?;
    let kind = memory::starting_at(address)?.kind;
    require!(kinds.contains(&kind), Error::InvalidValue, "this call cannot free {kind:?} memory");
    // Work that names the memory has to be over before the call, since that wait is no promise.
    let is_in_use = is_in_use(&memory::starting_at(address)?);
    let finished = if is_in_use { Ok(()) } else { stream::finish_kernels() };
    crate::external::unmap(address);
    memory::free(address).and(finished)
}

pub fn free(address: Address) -> Result {
    free_of(&[Kind::Device, Kind::Shared], address)
}

/// There is no pool, so each allocation on a stream is new memory.
pub fn allocate_on_stream(address: Out<Address>, size: usize, stream: usize) -> Result {
    stream::for_work(stream).and_then(|_| allocate(address, size, Kind::Device))
}

/// It waits for the stream's work, which the real call only follows.
pub fn free_on_stream(address: Address, stream: usize) -> Result {
    stream::synchronize(stream).and_then(|()| memory::free(address).map(drop))
}

pub fn free_host(address: Address) -> Result {
    free_of(&[Kind::Host], address)
}

/// Pages that the host cannot write need the flag for that.
pub fn register(address: Address, size: usize, flags: u32) -> Result {
    const READ_ONLY: u32 = 8;
    require!(address != 0 && size > 0, Error::InvalidValue, "nothing to register");
    require!(flags < 16, Error::InvalidValue, "{flags:#x} are no registration's flags");
    let context = context::current()?;
    capture::permit_unsafe_call()?;
    if !memory::host_may_access(address..address + size, flags & READ_ONLY == 0) {
        return Err(Error::InvalidValue);
    }
    let is_new = memory::register(address..address + size, context.device, context.handle);
    if is_new { Ok(()) } else { Err(status::ALREADY_REGISTERED) }
}

pub fn unregister(address: Address) -> Result {
    free_of(&[Kind::Registered], address)
}

pub fn device_address(on_device: Out<Address>, on_host: Address, flags: u32) -> Result {
    require!(flags == 0, Error::InvalidValue, "the flags must be 0");
    context::current()?;
    match memory::find(on_host) {
        Some(Allocation { kind: Kind::Host | Kind::Registered, .. }) => on_device.set(on_host),
        _ => Err(Error::InvalidValue),
    }
}

/// A hint about memory that cannot migrate gives an error, but breaks no rule.
fn check_hint(address: Address, size: usize, location: i32) -> Result {
    if location != HOST {
        device::index(location)?;
    }
    match memory::locate(address, size)? {
        Some(Allocation { kind: Kind::Shared, .. }) if size > 0 => Ok(()),
        None if settings::get().pageable_access => Ok(()),
        _ => Err(Error::InvalidValue),
    }
}

pub fn prefetch(address: Address, size: usize, location: i32, stream: usize) -> Result {
    stream::for_work(stream).and_then(|_| check_hint(address, size, location))
}

pub fn advise(address: Address, size: usize, advice: i32, location: i32) -> Result {
    require!((1..=6).contains(&advice), Error::InvalidValue, "there is no advice {advice}");
    context::current().and_then(|_| check_hint(address, size, location))
}
