//! The physical memory that backs virtual memory.

use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::address_space::Backing;
use urchin_hal::backend::Access;
use urchin_hal::{Result, ensure};

use super::context::Context;
use super::device::Device;
use super::handle::{Header, handle};
use crate::schedule::reclaiming;

#[repr(C)]
pub struct PhysicalMemory {
    header: Header,
    backing: Arc<Backing>,
    pub size: usize,
    pub flags: ur_physical_mem_flags_t,
    pub device: Arc<Device>,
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
        context.paging()?.granules(Some(&device), 0, size)?;
        let driver = context.paging()?.driver()?;
        let users: Vec<_> = context.devices.iter().map(|user| &*user.backend).collect();
        let memory = reclaiming(|| driver.allocate(&*device.backend, size))?;
        let backing = driver.space().adopt(
            memory,
            size,
            &*device.backend,
            &users,
            Arc::clone(&context.backend),
        )?;
        Ok(Arc::new(Self { header: Header::new::<Self>(), backing, size, flags, device, context }))
    }

    pub fn map(&self, start: usize, size: usize, offset: usize, access: Access) -> Result<()> {
        let range = self.context.paging()?.granules(Some(&self.device), start, size)?;
        ensure!(
            offset.checked_add(size).is_some_and(|end| end <= self.size),
            UR_RESULT_ERROR_INVALID_SIZE,
            "{size} bytes at offset {offset} leave the physical memory of {} bytes",
            self.size
        );
        self.context.paging()?.space()?.map(range, &self.backing, offset, access)
    }
}
