//! Device memory between processes, for which both drivers have the same calls.

use urchin_hal::backend::{Device, Exported, Opened, SharedName, Sharing};
use urchin_hal::{Error, Result, driver_constants, driver_structs};

use super::Driver;
use super::context::GpuContext;
use super::on_device::OnDevice;
use super::owned::Owned;
use super::status::Status;

driver_structs! {
    STRUCTS;
    struct IpcHandle { reserved: SharedName }
}

driver_constants! {
    CONSTANTS;
    LAZY_PEER_ACCESS: u32 = 1;
}

/// What a driver that shares memory gives.
pub struct ShareCalls {
    pub export: unsafe extern "C" fn(*mut IpcHandle, usize) -> Status,
    pub open: unsafe extern "C" fn(*mut usize, IpcHandle, u32) -> Status,
    pub close: unsafe extern "C" fn(usize) -> Status,
}

fn calls<D: Driver>(on_device: OnDevice<D>) -> Result<&'static ShareCalls> {
    on_device.driver.share_calls().ok_or_else(|| Error::unsupported("IPC of memory"))
}

impl<D: Driver> Sharing for GpuContext<D> {
    unsafe fn export(&self, address: usize, device: &dyn Device) -> Result<Box<dyn Exported>> {
        let on_device = self.on(device)?;
        let (calls, mut handle) = (calls(on_device)?, IpcHandle { reserved: [0; _] });
        // SAFETY: the output is writable, and the caller vouches for the address.
        on_device.call("exporting memory", |_| unsafe { (calls.export)(&mut handle, address) })?;
        Ok(Box::new(handle.reserved))
    }

    unsafe fn open(
        &self,
        name: &SharedName,
        _process: u32,
        device: &dyn Device,
    ) -> Result<Box<dyn Opened>> {
        let on_device = self.on(device)?;
        let calls = calls(on_device)?;
        // SAFETY: the output is writable, the caller vouches for the name, and `close` undoes one open.
        Ok(Box::new(unsafe {
            Owned::create(on_device, "opening another process's memory", calls.close, |address| {
                (calls.open)(address, IpcHandle { reserved: *name }, LAZY_PEER_ACCESS)
            })
        }?))
    }
}

impl<D: Driver> Opened for Owned<D> {
    fn address(&self) -> usize {
        self.handle
    }
}
