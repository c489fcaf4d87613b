//! Virtual memory.
//!
//! Intel's driver keeps one access for a whole reservation, and changes a mapping's, if at all, by
//! unmapping it under the work in flight. So every mapping allows all, and only Urchin's commands
//! heed its access.

use std::ffi::c_void;
use std::ops::Range;

use urchin_abi::UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
use urchin_hal::address_space::{AddressSpace, Mapping, MappingLimits};
use urchin_hal::backend::{self, UsmKind, VirtualMemory, downcast};
use urchin_hal::{Result, ensure};

use crate::context::{Context, as_lack_of_memory};
use crate::device::Device;
use crate::error::{call, get};
use crate::oversized::SURFACE_SIZE;
use crate::sys::*;

/// Intel's driver has one object for physical memory and its address, and binds all of it. What a
/// peer has imported of a mapping outlasts that mapping.
pub const LIMITS: MappingLimits = MappingLimits {
    maps_freely: false,
    peers_reach_mappings: false,
    commands_cross_mappings: false,
};

/// A size has to be whole pages, and a larger size has larger pages: 2 MiB from 2 MiB on. Only the
/// page of a large size makes a granule of which every multiple works.
const LARGE: usize = 1 << 30;

impl VirtualMemory for Context {
    fn space(&self) -> &AddressSpace {
        &self.driver.space
    }

    fn granularity(&self, device: &dyn backend::Device, _least: bool) -> Result<usize> {
        let device = downcast::<Device>(device)?.raw;
        // SAFETY: both handles are live.
        unsafe { get!(self.driver.api, zeVirtualMemQueryPageSize(self.raw(), device, LARGE)) }
    }

    fn reserve(&self, wish: usize, size: usize) -> Result<usize> {
        let wish = wish as *const c_void;
        // SAFETY: the context is live, and the driver only reads the wish as a number.
        let start = unsafe { get!(self.driver.api, zeVirtualMemReserve(self.raw(), wish, size)) };
        Ok(start? as usize)
    }

    unsafe fn free(&self, range: Range<usize>) -> Result<()> {
        let start = range.start as *const c_void;
        // SAFETY: the caller's promise is the driver's demand.
        unsafe { call!(self.driver.api, zeVirtualMemFree(self.raw(), start, range.len())) }
    }

    fn allocate(
        &self,
        device: &dyn backend::Device,
        size: usize,
    ) -> Result<Box<dyn backend::PhysicalMemory>> {
        let device = downcast::<Device>(device)?;
        ensure!(
            size <= SURFACE_SIZE || !device.has_surfaces(),
            UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
            "physical memory on this card comes in pieces of up to 4 GiB, not of {size} bytes"
        );
        let mut desc = ze_physical_mem_desc_t { size, ..Default::default() };
        // SAFETY: both handles are live, and the descriptor has its type.
        let raw = unsafe {
            get!(self.driver.api, zePhysicalMemCreate(self.raw(), device.raw, &mut desc))
        };
        let raw = raw.map_err(|error| as_lack_of_memory(error, UsmKind::Device))?;
        Ok(Box::new(PhysicalMemory { raw, context: self.clone() }))
    }
}

struct PhysicalMemory {
    raw: Handle,
    context: Context,
}

impl backend::PhysicalMemory for PhysicalMemory {
    unsafe fn map(&self, range: Range<usize>) -> Result<()> {
        let (api, context, start) = (self.context.driver.api, self.context.raw(), range.start as _);
        let access = ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE;
        // SAFETY: the memory is live, and the caller vouches for the range.
        unsafe { call!(api, zeVirtualMemMap(context, start, range.len(), self.raw, 0, access)) }
    }

    unsafe fn unmap(&self, range: Range<usize>) -> Result<()> {
        let (api, context, start) = (self.context.driver.api, self.context.raw(), range.start as _);
        // SAFETY: the caller's promise is the driver's demand.
        unsafe { call!(api, zeVirtualMemUnmap(context, start, range.len())) }
    }

    fn grant(&self, _mapping: &Mapping, _run: &dyn Fn() -> Range<usize>) -> Result<()> {
        Ok(())
    }
}

impl Drop for PhysicalMemory {
    fn drop(&mut self) {
        let (api, context) = (self.context.driver.api, self.context.raw());
        // SAFETY: the handle is ours, and has no mapping left.
        if let Err(error) = unsafe { call!(api, zePhysicalMemDestroy(context, self.raw)) } {
            log::debug!("{error}");
        }
    }
}
