//! Virtual memory, after `context_imp.cpp`. Physical memory is one object with its address, so it
//! has one mapping at most, which binds all of it and does not outlast it.

use urchin_sim_engine::pages::{self, PHYSICAL, check_granules};
use urchin_sim_engine::{Address, Out, Result, require};

use crate::abi::{Desc, INVALID, code};
use crate::{context, device};

const LARGE_PAGE: usize = 2 << 20;

fn page_for(size: usize) -> usize {
    if size < LARGE_PAGE { 64 << 10 } else { LARGE_PAGE }
}

fn is_mapped(physical: usize) -> bool {
    pages::mappings(0..usize::MAX).iter().any(|mapping| mapping.physical == physical)
}

pub fn page_size(context: usize, device: usize, size: usize, page: Out<usize>) -> Result {
    context::get(context).and(device::find(device))?;
    page.set(page_for(size))
}

pub fn reserve(context: usize, _wish: Address, size: usize, start: Out<Address>) -> Result {
    context::get(context)?;
    check_granules(0, size, page_for(size))?;
    start.set_with(|| pages::reserve(size, page_for(size), 0))
}

pub fn free(context: usize, address: Address, size: usize) -> Result {
    context::get(context).and_then(|_| pages::free(address, size))
}

#[repr(C)]
pub struct Physical {
    flags: u32,
    size: usize,
}

pub fn create(
    context: usize,
    device: usize,
    desc: Desc<0x20, Physical>,
    out: Out<usize>,
) -> Result {
    let (_, &Physical { flags, size }) = (context::get(context)?, desc.get()?.checked()?);
    require!(flags == 0, code::UNSUPPORTED_FEATURE, "physical memory's flags are not simulated");
    check_granules(0, size, page_for(size))?;
    out.set_with(|| pages::create(size, device::find(device)?.index))
}

pub fn destroy(context: usize, physical: usize) -> Result {
    context::get(context).and(PHYSICAL.remove(physical))?;
    require!(!is_mapped(physical), code::IN_USE, "the physical memory is still mapped");
    Ok(())
}

pub fn map(
    context: usize,
    address: Address,
    size: usize,
    physical: usize,
    offset: usize,
    access: u32,
) -> Result {
    let (read_write, read_only) = (1, 2);
    context::get(context)?;
    check_granules(address, size, page_for(size))?;
    require!(access <= read_only, code::INVALID_ENUMERATION, "there is no access {access}");
    let is_whole = offset == 0 && size == PHYSICAL.get(physical)?.size;
    require!(is_whole, INVALID, "the driver would bind all of the physical memory");
    require!(!is_mapped(physical), INVALID, "the physical memory is mapped already");
    pages::map(address, size, physical)?;
    pages::whole_mapping(address, size).map(|new| new.allow(access != 0, access == read_write))
}

pub fn unmap(context: usize, address: Address, size: usize) -> Result {
    context::get(context).and_then(|_| pages::unmap(address, size))
}
