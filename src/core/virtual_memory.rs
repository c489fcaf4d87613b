//! The granules of a context's virtual memory, and the physical memory that backs it.

use std::ops::Range;
use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::backend::{self, Access, AddressSpace};
use urchin_hal::{Error, Result, ensure};

use super::context::Context;
use super::device::Device;
use super::handle::{Header, handle};
use super::memory::reclaiming;

impl Device {
    /// `None` if the device has no virtual memory.
    pub fn address_space(&self) -> Result<Option<&'static dyn AddressSpace>> {
        let Some(space) = self.platform.adapter.backend.address_space() else { return Ok(None) };
        Ok(space.serves(&*self.backend)?.then_some(space))
    }
}

/// What a context asks of the driver once, so that a lost device's addresses can still be freed.
pub(super) struct Paging {
    space: &'static dyn AddressSpace,
    /// The least granularity that suits every device.
    granule: usize,
}

impl Context {
    fn paging(&self) -> Result<&Paging> {
        if let Some(paging) = self.paging.get() {
            return Ok(paging);
        }
        let space =
            self.devices[0].address_space()?.ok_or_else(|| Error::unsupported("virtual memory"))?;
        let granule = self.common_granularity(space, true)?;
        Ok(self.paging.get_or_init(|| Paging { space, granule }))
    }

    fn common_granularity(&self, space: &dyn AddressSpace, least: bool) -> Result<usize> {
        self.devices.iter().try_fold(1, |most, device| {
            Ok(space.granularity(&*self.backend, &*device.backend, least)?.max(most))
        })
    }

    pub fn address_space(&self) -> Result<&'static dyn AddressSpace> {
        Ok(self.paging()?.space)
    }

    /// With no `device`, one that suits them all.
    pub fn granularity(&self, device: Option<&Device>, least: bool) -> Result<usize> {
        let &Paging { space, granule } = self.paging()?;
        match device {
            Some(device) => {
                self.index_of(device)?;
                space.granularity(&*self.backend, &*device.backend, least)
            }
            None if least => Ok(granule),
            None => self.common_granularity(space, least),
        }
    }

    /// Checks that a range is whole granules of `device`, or else of every device.
    pub fn granules(
        &self,
        device: Option<&Device>,
        start: usize,
        size: usize,
    ) -> Result<Range<usize>> {
        let granule = self.granularity(device, true)?;
        ensure!(
            start.is_multiple_of(granule),
            UR_RESULT_ERROR_INVALID_VALUE,
            "{start:#x} is not aligned to the granularity of {granule} bytes"
        );
        let code = UR_RESULT_ERROR_INVALID_SIZE;
        ensure!(
            size > 0 && size.is_multiple_of(granule),
            code,
            "{size} bytes are not one or more granules of {granule}"
        );
        ensure!(start.checked_add(size).is_some(), code, "{size} bytes at {start:#x} wrap around");
        Ok(start..start + size)
    }
}

#[repr(C)]
pub struct PhysicalMemory {
    header: Header,
    backend: Box<dyn backend::PhysicalMemory>,
    pub size: usize,
    pub flags: ur_physical_mem_flags_t,
    pub device: Arc<Device>,
    /// Last, since it has to outlive the memory.
    pub context: Arc<Context>,
}
handle!(
    PhysicalMemory,
    ur_physical_mem_handle_t_,
    "physical memory",
    UR_RESULT_ERROR_INVALID_MEM_OBJECT
);

impl PhysicalMemory {
    pub fn new(
        context: Arc<Context>,
        device: Arc<Device>,
        size: usize,
        flags: ur_physical_mem_flags_t,
    ) -> Result<Arc<Self>> {
        context.granules(Some(&device), 0, size)?;
        let space = context.address_space()?;
        let users: Vec<_> = context.devices.iter().map(|user| &*user.backend).collect();
        let backend =
            reclaiming(|| space.allocate(&*context.backend, &*device.backend, &users, size))?;
        Ok(Arc::new(Self { header: Header::new::<Self>(), backend, size, flags, device, context }))
    }

    pub fn map(&self, start: usize, size: usize, offset: usize, access: Access) -> Result<()> {
        let range = self.context.granules(Some(&self.device), start, size)?;
        ensure!(
            offset.checked_add(size).is_some_and(|end| end <= self.size),
            UR_RESULT_ERROR_INVALID_SIZE,
            "{size} bytes at offset {offset} leave the physical memory of {} bytes",
            self.size
        );
        self.context.address_space()?.map(range, &*self.backend, offset, access)
    }
}
