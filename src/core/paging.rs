//! The granules of a context's virtual memory.

use std::ops::Range;
use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::address_space::AddressSpace;
use urchin_hal::backend::{self, DeviceValue, VirtualMemory};
use urchin_hal::{Error, Result, ensure};

use super::device::Device;

pub struct Paging {
    /// The least granularity that suits every device. It is asked of the driver once, so that a
    /// lost device's addresses can still be freed.
    granule: usize,
    context: Arc<dyn backend::Context>,
    devices: Vec<Arc<Device>>,
}

impl Paging {
    pub fn new(context: &Arc<dyn backend::Context>, devices: &[Arc<Device>]) -> Result<Self> {
        for device in devices {
            let support = device.query(UR_DEVICE_INFO_VIRTUAL_MEMORY_SUPPORT)?;
            if !matches!(support, Some(DeviceValue::Number(1..))) {
                return Err(Error::unsupported("virtual memory"));
            }
        }
        let paging = Self { granule: 1, context: Arc::clone(context), devices: devices.to_vec() };
        Ok(Self { granule: paging.common_granularity(true)?, ..paging })
    }

    pub fn driver(&self) -> Result<&dyn VirtualMemory> {
        self.context.virtual_memory().ok_or_else(|| Error::unsupported("virtual memory"))
    }

    pub fn space(&self) -> Result<&AddressSpace> {
        self.driver().map(VirtualMemory::space)
    }

    /// `wish` is the address that the caller would like, or 0.
    pub fn reserve(&self, wish: usize, size: usize) -> Result<usize> {
        self.granules(None, wish, size)?;
        self.space()?.reserve(self.driver()?, wish, size)
    }

    pub fn free(&self, start: usize, size: usize) -> Result<()> {
        self.space()?.free(self.driver()?, self.granules(None, start, size)?)
    }

    fn common_granularity(&self, least: bool) -> Result<usize> {
        self.devices.iter().try_fold(1, |most, device| {
            Ok(self.driver()?.granularity(&*device.backend, least)?.max(most))
        })
    }

    /// With no `device`, one that suits them all.
    pub fn granularity(&self, device: Option<&Device>, least: bool) -> Result<usize> {
        match device {
            Some(device) => {
                device.index_among(&self.devices)?;
                self.driver()?.granularity(&*device.backend, least)
            }
            None if least => Ok(self.granule),
            None => self.common_granularity(least),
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
