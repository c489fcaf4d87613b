//! Reserved addresses, and the physical memory behind them.

use std::cell::RefCell;
use std::ffi::c_void;
use std::ptr::{null, null_mut};

use urchin_abi::*;

use crate::{Context, Device, Object, Result, call};

pub type Physical = Object<ur_physical_mem_handle_t>;

/// A range of addresses that is unmapped and freed when dropped, so work on it must have ended by
/// then. Offsets and counts in it are in granules.
pub struct Reservation {
    context: Context,
    device: Device,
    start: *mut u8,
    pub granule: usize,
    count: usize,
    /// The place and count of each mapping.
    mapped: RefCell<Vec<(usize, usize)>>,
}

/// Calls a function that takes the context and a range first.
macro_rules! on_range {
    ($self:ident, $function:ident($place:expr, $count:expr $(, $more:expr)*)) => {{
        let (context, start) = (&$self.context, $self.at($place).cast::<c_void>());
        let size = $count * $self.granule;
        // SAFETY: the handles are live, outputs have their room, and the range is not read.
        #[allow(clippy::macro_metavars_in_unsafe)]
        unsafe { call!(context.adapter(), $function(context.raw(), start, size $(, $more)*)) }
    }};
}

impl Context {
    pub fn granularity(
        &self,
        device: &Device,
        query: ur_virtual_mem_granularity_info_t,
    ) -> Result<usize> {
        let (adapter, context, device, mut size) = (self.adapter(), self.raw(), device.raw(), 0);
        let (out, none) = ((&raw mut size).cast(), null_mut());
        // SAFETY: the handles are live, and the output has the room that is stated.
        unsafe {
            call!(adapter, urVirtualMemGranularityGetInfo(context, device, 1, query, 8, out, none))
        }?;
        Ok(size)
    }

    /// `count` granules, for memory of `device`.
    pub fn reserve(&self, device: &Device, count: usize) -> Result<Reservation> {
        let granule = self.granularity(device, UR_VIRTUAL_MEM_GRANULARITY_INFO_MINIMUM)?;
        let (size, mut start) = (count * granule, null_mut());
        // SAFETY: the context is live, and the output is writable.
        unsafe {
            call!(self.adapter(), urVirtualMemReserve(self.raw(), null(), size, &mut start))
        }?;
        let (context, device, mapped) = (self.clone(), device.clone(), RefCell::default());
        Ok(Reservation { context, device, start: start.cast(), granule, count, mapped })
    }
}

impl Reservation {
    pub fn at(&self, place: usize) -> *mut u8 {
        self.start.wrapping_add(place * self.granule)
    }

    pub fn physical(&self, count: usize) -> Result<Physical> {
        self.physical_bytes(count * self.granule)
    }

    pub fn physical_bytes(&self, size: usize) -> Result<Physical> {
        let (adapter, context, device) =
            (self.context.adapter(), self.context.raw(), self.device.raw());
        // SAFETY: the handles are live, and the call writes a new reference.
        unsafe {
            Object::create(adapter, |out| {
                call!(adapter, urPhysicalMemCreate(context, device, size, null(), out))
            })
        }
    }

    pub fn map(&self, place: usize, count: usize, memory: &Physical, flags: u32) -> Result {
        on_range!(self, urVirtualMemMap(place, count, memory.raw(), 0, flags))?;
        self.mapped.borrow_mut().push((place, count));
        Ok(())
    }

    /// Maps new memory, which only the mapping keeps alive.
    pub fn back(&self, place: usize, count: usize, flags: u32) -> Result {
        self.map(place, count, &self.physical(count)?, flags)
    }

    pub fn unmap(&self, place: usize, count: usize) -> Result {
        on_range!(self, urVirtualMemUnmap(place, count))?;
        self.mapped.borrow_mut().retain(|(first, _)| !(place..place + count).contains(first));
        Ok(())
    }

    pub fn free(&self, count: usize) -> Result {
        on_range!(self, urVirtualMemFree(0, count))
    }

    pub fn set_access(&self, place: usize, count: usize, flags: u32) -> Result {
        on_range!(self, urVirtualMemSetAccess(place, count, flags))
    }

    pub fn access(&self, place: usize) -> Result<u32> {
        let (query, mut flags) = (UR_VIRTUAL_MEM_INFO_ACCESS_MODE, 0);
        let out = (&raw mut flags).cast();
        on_range!(self, urVirtualMemGetInfo(place, 1, query, 4, out, null_mut())).map(|()| flags)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // A simulated driver reports what a failure here leaks.
        self.mapped.take().into_iter().for_each(|(place, count)| drop(self.unmap(place, count)));
        let _ = self.free(self.count);
    }
}
