//! Device memory between processes.

use urchin_sim_engine::sharing::{self, Name};
use urchin_sim_engine::{Error, Result, is_in_use, memory, require};

use crate::{Address, Out, context, status, stream};

const LAZY_PEER_ACCESS: u32 = 1;

pub fn export(name: Out<Name>, base: Address) -> Result {
    context::current().and_then(|_| name.set_with(|| sharing::export(base)))
}

pub fn open(address: Out<Address>, name: Name, flags: u32) -> Result {
    require!(flags == LAZY_PEER_ACCESS, Error::InvalidValue, "{flags:#x} is not the one flag");
    require!(!name.is_own(), status::INVALID_CONTEXT, "a process opens its own handle");
    let context = context::current()?;
    address.set_with(|| sharing::open_counted(name, context.device, context.handle))
}

/// It waits for kernels, as a free does.
pub fn close(address: Address) -> Result {
    context::current()?;
    let is_in_use = memory::find(address).is_some_and(|mapped| is_in_use(&mapped));
    let finished = if is_in_use { Ok(()) } else { stream::finish_kernels() };
    sharing::close(address).and(finished)
}
