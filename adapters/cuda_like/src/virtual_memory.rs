//! Virtual memory, for which both drivers have the same calls and structs.

use std::ops::Range;

use urchin_hal::address_space::{AddressSpace, Mapping};
use urchin_hal::backend::{self, Access, Device, VirtualMemory};
use urchin_hal::{Result, driver_constants, driver_structs};

use super::device::ask;
use super::on_device::OnDevice;
use super::status::{self, Status};
use super::{Driver, Place};

driver_structs! {
    STRUCTS;
    struct MemoryLocation { r#type: i32, id: i32 }
    struct MemoryProperties {
        r#type: i32, requestedHandleTypes: i32, location: MemoryLocation,
        win32HandleMetaData: usize, allocFlags: [u8; 8],
    }
    struct AccessRight { location: MemoryLocation, flags: i32 }
}

driver_constants! {
    CONSTANTS;
    LOCATION_DEVICE: i32 = 1;
    ALLOCATION_PINNED: i32 = 1;
    GRANULARITY_MINIMUM: i32 = 0;
    GRANULARITY_RECOMMENDED: i32 = 1;
    ACCESS_NONE: i32 = 0;
    ACCESS_READ: i32 = 1;
    ACCESS_READ_WRITE: i32 = 3;
}

/// What a driver that has virtual memory gives.
pub struct Paging {
    pub granularity: unsafe extern "C" fn(*mut usize, *const MemoryProperties, i32) -> Status,
    pub reserve: unsafe extern "C" fn(*mut usize, usize, usize, usize, u64) -> Status,
    pub free: unsafe extern "C" fn(usize, usize) -> Status,
    pub create: unsafe extern "C" fn(*mut usize, usize, *const MemoryProperties, u64) -> Status,
    pub release: unsafe extern "C" fn(usize) -> Status,
    pub map: unsafe extern "C" fn(usize, usize, usize, usize, u64) -> Status,
    pub unmap: unsafe extern "C" fn(usize, usize) -> Status,
    pub set_access: unsafe extern "C" fn(usize, usize, *const AccessRight, usize) -> Status,
    /// The device attribute that tells whether a device has it.
    pub attribute: i32,
    /// Whether `set_access` may take only sizes that the reservation's first mappings add up to,
    /// wherever the range starts.
    pub measures_from_first_mapping: bool,
    pub space: AddressSpace,
}

impl Paging {
    pub(super) fn serves(&self, driver: &impl Driver, device: i32) -> Result<bool> {
        // SAFETY: the output is writable.
        let value = ask(driver, "reading a device attribute", |calls, value: &mut i32| unsafe {
            (calls.device_attribute)(value, self.attribute, device)
        });
        Ok(value? != 0)
    }
}

/// The calls of one context. Each names its devices, and only `allocate` needs one to be current.
pub(super) struct GpuVirtualMemory<D: Driver> {
    on_device: OnDevice<D>,
    paging: &'static Paging,
}

impl<D: Driver> GpuVirtualMemory<D> {
    pub fn new(on_device: OnDevice<D>) -> Option<Self> {
        on_device.driver.paging().map(|paging| Self { on_device, paging })
    }
}

fn location(device: usize) -> MemoryLocation {
    MemoryLocation { r#type: LOCATION_DEVICE, id: device as i32 }
}

fn properties(device: &dyn Device) -> Result<MemoryProperties> {
    Ok(MemoryProperties {
        r#type: ALLOCATION_PINNED,
        requestedHandleTypes: 0,
        location: location(device.native()?),
        win32HandleMetaData: 0,
        allocFlags: [0; 8],
    })
}

impl<D: Driver> VirtualMemory for GpuVirtualMemory<D> {
    fn space(&self) -> &AddressSpace {
        &self.paging.space
    }

    fn granularity(&self, device: &dyn Device, least: bool) -> Result<usize> {
        let properties = properties(device)?;
        let option = if least { GRANULARITY_MINIMUM } else { GRANULARITY_RECOMMENDED };
        // SAFETY: the output is writable, and the properties outlive the call.
        self.on_device.get("reading the granularity", |_, size| unsafe {
            (self.paging.granularity)(size, &properties, option)
        })
    }

    fn reserve(&self, wish: usize, size: usize) -> Result<usize> {
        // SAFETY: the output is writable.
        self.on_device.get("reserving addresses", |_, start| unsafe {
            (self.paging.reserve)(start, size, 0, wish, 0)
        })
    }

    unsafe fn free(&self, range: Range<usize>) -> Result<()> {
        // SAFETY: the caller's promise is the driver's demand.
        self.on_device
            .call("freeing addresses", |_| unsafe { (self.paging.free)(range.start, range.len()) })
    }

    fn allocate(
        &self,
        device: &dyn Device,
        size: usize,
    ) -> Result<Box<dyn backend::PhysicalMemory>> {
        let (&Self { on_device, paging }, properties) = (self, properties(device)?);
        // Revisions of ROCm 7 take the memory from the current device, whatever the properties say.
        let place = Place { device: properties.location.id, ..on_device.place };
        // SAFETY: the output is writable, and the properties outlive the call.
        let handle = OnDevice { place, ..on_device }
            .get("allocating physical memory", |_, handle| unsafe {
                (paging.create)(handle, size, &properties, 0)
            })?;
        Ok(Box::new(PhysicalMemory { on_device, paging, handle }))
    }
}

struct PhysicalMemory<D: Driver> {
    on_device: OnDevice<D>,
    paging: &'static Paging,
    handle: usize,
}

impl<D: Driver> backend::PhysicalMemory for PhysicalMemory<D> {
    unsafe fn map(&self, range: Range<usize>) -> Result<()> {
        // SAFETY: the memory is live, and the caller vouches for the range.
        self.on_device.call("mapping", |_| unsafe {
            (self.paging.map)(range.start, range.len(), 0, self.handle, 0)
        })
    }

    unsafe fn unmap(&self, range: Range<usize>) -> Result<()> {
        // SAFETY: the caller's promise is the driver's demand.
        self.on_device
            .call("unmapping", |_| unsafe { (self.paging.unmap)(range.start, range.len()) })
    }

    fn grant(&self, mapping: &Mapping, run: &dyn Fn() -> Range<usize>) -> Result<()> {
        let flags = match mapping.access {
            Access::None => ACCESS_NONE,
            Access::Read => ACCESS_READ,
            Access::ReadWrite => ACCESS_READ_WRITE,
        };
        let right = |&device: &usize| AccessRight { location: location(device), flags };
        let rights: Vec<_> = mapping.devices().iter().map(right).collect();
        let set = |range: &Range<usize>| {
            // SAFETY: the range is whole mappings, and the list has that many entries.
            self.on_device.call("setting a mapping's access", |_| unsafe {
                (self.paging.set_access)(range.start, range.len(), rights.as_ptr(), rights.len())
            })
        };
        let may_retry = self.paging.measures_from_first_mapping;
        match set(&mapping.range) {
            // A reservation that has been filled from one end is one run.
            Err(error) if may_retry && error.driver_code() == status::INVALID_VALUE => set(&run()),
            outcome => outcome,
        }
    }
}

impl<D: Driver> Drop for PhysicalMemory<D> {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and has no mapping left.
        self.on_device.release("releasing physical memory", |_| unsafe {
            (self.paging.release)(self.handle)
        });
    }
}
