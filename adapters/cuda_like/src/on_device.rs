//! Driver calls on one device of one context, and the modules loaded there.

use std::ffi::CStr;

use urchin_abi::UR_RESULT_ERROR_INVALID_KERNEL_NAME;

use super::constants::CAPTURE_STATUS_NONE;
use super::status::{self, Status};
use super::{Calls, Driver, Handle, Place};
use urchin_hal::Result;

/// Makes driver calls with one device and its context current, and leaves the thread as it was.
pub(super) struct OnDevice<D: Driver> {
    pub driver: &'static D,
    pub place: Place,
}

impl<D: Driver> Clone for OnDevice<D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D: Driver> Copy for OnDevice<D> {}

impl<D: Driver> OnDevice<D> {
    #[inline]
    fn entered<T>(&self, work: impl FnOnce() -> T) -> Result<T, Status> {
        let previous = self.driver.enter(self.place)?;
        let outcome = work();
        if let Some(previous) = previous {
            self.driver.leave(previous);
        }
        Ok(outcome)
    }

    #[inline]
    fn try_with<T>(&self, work: impl FnOnce() -> T) -> Result<T, Status> {
        self.entered(|| self.driver.calls().beside_captures(work))
    }

    /// Runs the application's own calls, under the capture mode that the application chose.
    pub fn lend(&self, calls: impl FnOnce() -> Result<()>) -> Result<()> {
        self.entered(calls)
            .unwrap_or_else(|failed| Err(status::error(self.driver, failed, "choosing the device")))
    }

    /// Makes a call that only appends to a stream, which no capture forbids.
    #[inline]
    pub fn enqueue(&self, action: &str, call: impl FnOnce(&Calls) -> Status) -> Result<()> {
        let status = self.entered(|| call(self.driver.calls())).unwrap_or_else(|failed| failed);
        self.driver.check(status, action)
    }

    /// Whether any query of the stream would spoil a capture.
    ///
    /// # Safety
    /// The stream is live.
    #[inline]
    pub unsafe fn is_capturing(&self, stream: Handle) -> bool {
        let mut state = CAPTURE_STATUS_NONE;
        // SAFETY: the stream is live, and the output is writable.
        let ask = || unsafe { (self.driver.calls().stream_capture_state)(stream, &mut state) };
        match self.entered(ask).unwrap_or_else(|failed| failed) {
            status::SUCCESS => state != CAPTURE_STATUS_NONE,
            failed => {
                self.driver.forget(failed);
                // It is the default stream, and a stream that keeps in order with it is capturing.
                failed == status::CAPTURE_IMPLICIT
            }
        }
    }

    pub fn with<T>(&self, work: impl FnOnce(&D) -> Result<T>) -> Result<T> {
        self.try_with(|| work(self.driver))
            .unwrap_or_else(|failed| Err(status::error(self.driver, failed, "choosing the device")))
    }

    #[inline]
    pub fn status(&self, call: impl FnOnce(&Calls) -> Status) -> Status {
        self.try_with(|| call(self.driver.calls())).unwrap_or_else(|failed| failed)
    }

    #[inline]
    pub fn call(&self, action: &str, call: impl FnOnce(&Calls) -> Status) -> Result<()> {
        self.driver.check(self.status(call), action)
    }

    /// Makes a call that has one output.
    pub fn get<T: Default>(
        &self,
        action: &str,
        call: impl FnOnce(&Calls, &mut T) -> Status,
    ) -> Result<T> {
        let mut output = T::default();
        self.call(action, |calls| call(calls, &mut output)).map(|()| output)
    }

    /// Makes a query or a wait, and tells if it is done. After the driver's shutdown, all is.
    pub fn poll(&self, action: &str, call: impl FnOnce(&Calls) -> Status) -> Result<bool> {
        match self.status(call) {
            status::SUCCESS | status::DEINITIALIZED => Ok(true),
            status::NOT_READY => {
                self.driver.forget(status::NOT_READY);
                Ok(false)
            }
            failed => Err(status::error(self.driver, failed, action)),
        }
    }

    /// Makes a call from a destructor, where a failure can only be logged.
    pub fn release(&self, action: &str, call: impl FnOnce(&Calls) -> Status) {
        if let Err(error) = self.poll(action, call) {
            log::debug!("{error}");
        }
    }

    /// # Safety
    /// `module` is loaded.
    pub unsafe fn function(&self, module: Handle, name: &CStr) -> Result<Handle> {
        // SAFETY: the module is loaded, the name is a C string and the output is writable.
        let found = self.get(&format!("finding kernel {name:?}"), |calls, function| unsafe {
            (calls.module_function)(function, module, name.as_ptr())
        });
        found.map_err(|error| match error.driver_code() {
            status::NOT_FOUND => error.with_code(UR_RESULT_ERROR_INVALID_KERNEL_NAME),
            _ => error,
        })
    }
}

/// A loaded module, unloaded when dropped if it is Urchin's.
pub(super) struct Loaded<D: Driver> {
    pub on_device: OnDevice<D>,
    pub handle: Handle,
    pub owned: bool,
}

impl<D: Driver> Drop for Loaded<D> {
    fn drop(&mut self) {
        if self.owned {
            // SAFETY: the module is ours, and no work that uses it is in flight.
            self.on_device.release("unloading a module", |calls| unsafe {
                (calls.unload_module)(self.handle)
            });
        }
    }
}
