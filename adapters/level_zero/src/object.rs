//! A driver's handle that is destroyed with its owner.

use urchin_hal::backend::Imported;

use crate::error::check;
use crate::sys::Handle;

type Destroy = unsafe extern "C" fn(Handle) -> u32;

pub struct Object {
    raw: Handle,
    destroy: Option<Destroy>,
}

impl Object {
    /// # Safety
    /// The handle is live and of the kind that `destroy` takes. It is out of use when this drops.
    pub unsafe fn new(raw: Handle, destroy: Destroy) -> Self {
        Self { raw, destroy: Some(destroy) }
    }

    /// # Safety
    /// As for `new`.
    pub unsafe fn import(imported: Imported, destroy: Destroy) -> Self {
        Self { raw: imported.handle, destroy: imported.owned.then_some(destroy) }
    }

    pub fn raw(&self) -> Handle {
        self.raw
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        let Some(destroy) = self.destroy else { return };
        // SAFETY: promised when this was made. A loader that has shut down answers with an error.
        if let Err(error) = check(unsafe { destroy(self.raw) }, "destroying an object") {
            log::debug!("{error}");
        }
    }
}
