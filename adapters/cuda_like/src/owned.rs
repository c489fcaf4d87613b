//! An object of the driver's that one call destroys.

use std::sync::Arc;

use urchin_abi::ur_native_handle_t;
use urchin_hal::Result;
use urchin_hal::backend::DriverObject;

use super::on_device::OnDevice;
use super::status::Status;
use super::{Driver, Handle};

pub(super) type Destroy = unsafe extern "C" fn(Handle) -> Status;

pub(super) struct Owned<D: Driver> {
    on_device: OnDevice<D>,
    pub handle: Handle,
    destroy: Destroy,
    /// What it was made from, which has to outlive it.
    parent: Option<Arc<dyn DriverObject>>,
}

impl<D: Driver> Owned<D> {
    /// # Safety
    /// `destroy` is the call for the kind of handle that `create` writes.
    pub unsafe fn create(
        on_device: OnDevice<D>,
        action: &str,
        destroy: Destroy,
        create: impl FnOnce(&mut Handle) -> Status,
    ) -> Result<Self> {
        let handle = on_device.get(action, |_, handle| create(handle))?;
        Ok(Self { on_device, handle, destroy, parent: None })
    }

    pub fn keeping(mut self, parent: &Arc<dyn DriverObject>) -> Self {
        self.parent = Some(Arc::clone(parent));
        self
    }
}

impl<D: Driver> DriverObject for Owned<D> {
    fn handle(&self) -> ur_native_handle_t {
        self.handle
    }
}

impl<D: Driver> Drop for Owned<D> {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and no work that uses it is in flight.
        self.on_device.release("destroying an object", |_| unsafe { (self.destroy)(self.handle) });
    }
}
