//! Allocation, and what each version tells of a pointer.

use urchin_sim_engine::memory::{self, Allocation, Kind};
use urchin_sim_engine::{Error, Result, require, settings, violation};
use urchin_sim_gpu::{self as gpu, Address, Out, context, status, stream};

use crate::version::{self, since};

/// `hipPointerAttribute_t`.
#[repr(C)]
#[derive(Default)]
pub struct Attributes {
    memory_type: u32,
    device: i32,
    on_device: Address,
    on_host: Address,
    is_managed: i32,
    flags: u32,
}

pub fn allocate_device(address: Out<Address>, size: usize) -> Result {
    if size == 0 { address.set(0) } else { gpu::memory::allocate_device(address, size) }
}

/// A free first waits for every stream of the device that owns the memory.
pub fn after_work(address: Address, free: fn(Address) -> Result) -> Result {
    if address == 0 {
        return Ok(());
    }
    let owner = memory::find(address).map(|allocation| context::get(allocation.owner));
    let finished = owner.map_or(Ok(()), |owner| stream::finish_context(&*owner?));
    free(address).and(finished)
}

/// The runtime pins for writing whatever the flags say. It takes an overlap, and then loses one
/// of the two ranges. A later ROCm 7 refuses both the overlap and the flag.
pub fn register(address: Address, size: usize, flags: u32) -> Result {
    const READ_ONLY: u32 = 8;
    if since(7, 0) && flags & READ_ONLY != 0 {
        return Err(violation!(Error::InvalidValue, "ROCm 7 has no read-only registration"));
    }
    match gpu::memory::register(address, size, flags & !READ_ONLY) {
        Err(status::ALREADY_REGISTERED) => {
            Err(violation!(status::ALREADY_REGISTERED, "{address:#x} is registered twice"))
        }
        outcome => outcome,
    }
}

/// Registered memory has the address that `hsa_amd_memory_lock_to_pool` gives, which need not be
/// the host's.
pub fn device_address(on_device: Out<Address>, on_host: Address, flags: u32) -> Result {
    gpu::memory::device_address(on_device, on_host, flags)?;
    let is_registered = memory::find(on_host).is_some_and(|it| it.kind == Kind::Registered);
    match is_registered && settings::flag("URCHIN_SIM_PINS_ELSEWHERE") {
        true => on_device.set(on_host ^ 1 << 46),
        false => Ok(()),
    }
}

/// `hipMemoryType`, which was renumbered in ROCm 6.
fn memory_type(kind: Kind) -> u32 {
    let [host, device, managed] = if since(6, 0) { [1, 2, 3] } else { [0, 1, 4] };
    match kind {
        Kind::Device => device,
        Kind::Shared if version::get() >= [5, 7, 1] => managed,
        Kind::Shared | Kind::Host | Kind::Registered => host,
    }
}

/// The kind, the device, the base and the size that the runtime has for an address.
fn look_up(address: Address) -> Option<(Kind, usize, Address, usize)> {
    // With XNACK on, ROCm 5.6 takes all other memory for one block of the device's.
    let has_arena = !since(5, 7) && settings::get().pageable_access;
    let arena = has_arena.then_some((Kind::Device, 0, 0x100, usize::MAX));
    let known = memory::find(address);
    known.map(|Allocation { kind, device, base, size, .. }| (kind, device, base, size)).or(arena)
}

pub fn address_range(base: Out<Address>, size: Out<usize>, address: Address) -> Result {
    let (kind, _, start, bytes) = look_up(address).ok_or(status::NOT_FOUND)?;
    // The base is that of the runtime's own allocation, which registered and imported memory lack.
    let has_base = kind != Kind::Registered && !gpu::external::is_mapped(address);
    base.set(if has_base { start } else { 0 }).and(size.set(bytes))
}

pub fn attributes(attributes: Out<Attributes>, address: Address) -> Result {
    let Some((kind, device, ..)) = look_up(address) else {
        // The type is left at 0, which in ROCm 5 means host memory.
        attributes.set(Attributes { device: -2, ..Attributes::default() })?;
        let succeeds = since(if address == 0 { 7 } else { 6 }, 0);
        return if succeeds { Ok(()) } else { Err(Error::InvalidValue) };
    };
    attributes.set(Attributes {
        memory_type: memory_type(kind),
        device: device as i32,
        on_device: address,
        on_host: if kind == Kind::Device { 0 } else { address },
        is_managed: (kind == Kind::Shared).into(),
        flags: 0,
    })
}

pub fn attribute(value: Out<u32>, attribute: i32, address: Address) -> Result {
    const MEMORY_TYPE: i32 = 2;
    const INVALID: Error = Error::InvalidValue;
    require!(attribute == MEMORY_TYPE, INVALID, "pointer attribute {attribute} is not simulated");
    let known = memory::find(address)
        .ok_or_else(|| violation!(INVALID, "the runtime would read {address:#x} as an array"))?;
    value.set(memory_type(known.kind))
}
