//! The granules of a context's virtual memory.

use std::ops::Range;
use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::backend::{self, AddressSpace};
use urchin_hal::{Error, Result, ensure};

use super::device::Device;

pub struct Paging {
    pub space: &'static dyn AddressSpace,
    /// The least granularity that suits every device. It is asked of the driver once, so that a
    /// lost device's addresses can still be freed.
    granule: usize,
    context: Arc<dyn backend::Context>,
    devices: Vec<Arc<Device>>,
}

impl Paging {
    pub fn new(context: &Arc<dyn backend::Context>, devices: &[Arc<Device>]) -> Result<Self> {
        let space =
            devices[0].address_space()?.ok_or_else(|| Error::unsupported("virtual memory"))?;
        let paging =
            Self { space, granule: 1, context: Arc::clone(context), devices: devices.to_vec() };
        Ok(Self { granule: paging.common_granularity(true)?, ..paging })
    }

    fn common_granularity(&self, least: bool) -> Result<usize> {
        self.devices.iter().try_fold(1, |most, device| {
            Ok(self.space.granularity(&*self.context, &*device.backend, least)?.max(most))
        })
    }

    /// With no `device`, one that suits them all.
    pub fn granularity(&self, device: Option<&Device>, least: bool) -> Result<usize> {
        match device {
            Some(device) => {
                device.index_among(&self.devices)?;
                self.space.granularity(&*self.context, &*device.backend, least)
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
