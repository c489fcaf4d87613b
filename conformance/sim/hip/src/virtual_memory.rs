//! What ROCm's virtual memory has that CUDA's has not, after `hip_vm.cpp`. Each mapping is a buffer
//! of its own to the runtime.

use urchin_sim_engine::{Error, Rect, Result, memory, pages, require};
use urchin_sim_gpu::virtual_memory::{self, Properties, Right};
use urchin_sim_gpu::{Address, In, Out};

use crate::device;
use crate::version::since;

pub const GRANULE: usize = 4096;

/// Revisions of ROCm 7 take the memory from the current device, whichever the properties name.
/// Nothing tells the caller, so it is fatal here.
pub fn create(handle: Out<usize>, size: usize, properties: In<Properties>, flags: u64) -> Result {
    let (named, current) = (properties.get()?.device()?, device::current() as usize);
    require!(
        named == current || !since(7, 0),
        Error::InvalidValue,
        "memory for device {named} would come from device {current}"
    );
    virtual_memory::create::<GRANULE>(handle, size, properties, flags)
}

/// Only a linear copy is checked against the reservation. All else is checked against the buffer.
pub fn expect_one_mapping(rect: &Rect) -> Result {
    require!(!pages::leaves_its_mapping(rect), Error::InvalidValue, "{rect:x?} leaves its mapping");
    Ok(())
}

/// ROCm 7 adds up the sizes of the reservation's mappings, oldest first, and wants to meet `size`,
/// wherever the range starts. The caller breaks no rule there.
pub fn set_access(address: Address, size: usize, rights: In<Right>, count: usize) -> Result {
    if let Some(reservation) = memory::find(address).filter(|_| since(7, 0)) {
        let (mut mappings, mut sum) = (pages::mappings(reservation.range()), 0);
        mappings.sort_by_key(|mapping| mapping.serial);
        let mut sums = mappings.iter().map(|mapping| {
            sum += mapping.range.len();
            sum
        });
        sums.find(|&sum| sum == size).ok_or(Error::InvalidValue)?;
    }
    virtual_memory::set_access(address, size, rights, count)
}
