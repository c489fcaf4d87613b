//! A queue's stream, for the application's own work.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use urchin_abi::*;

use crate::{Event, Queue, Result, WaitList, call};

impl Queue {
    /// The driver's handle. Inside a native command it is that of the command's stream.
    pub fn native_handle(&self) -> Result<ur_native_handle_t> {
        let mut handle = 0;
        // SAFETY: the queue is live, and the output is writable.
        unsafe {
            call!(self.adapter(), urQueueGetNativeHandle(self.raw(), null_mut(), &mut handle))
        }?;
        Ok(handle)
    }

    /// Enqueues `work` as a native command. Also gives what it returned, unless it was not called.
    pub fn native_command<T>(
        &self,
        after: &[&Event],
        work: impl FnOnce() -> T,
    ) -> Result<(Event, Option<T>)> {
        unsafe extern "C" fn run(_: ur_queue_handle_t, work: *mut c_void) {
            // SAFETY: the spec has this called before the enqueue returns, while `work` lives.
            unsafe { (*work.cast::<&mut dyn FnMut()>())() }
        }
        let (mut work, mut returned) = (Some(work), None);
        let mut once: &mut dyn FnMut() = &mut || returned = work.take().map(|work| work());
        let (adapter, waits, data) = (self.adapter(), WaitList::new(after), (&raw mut once).cast());
        #[rustfmt::skip]
        // SAFETY: the handles are live, and the call gives a new reference.
        let event = unsafe {
            Event::create(adapter, |event| call!(adapter, urEnqueueNativeCommandExp(
                self.raw(), Some(run), data, 0, null(), null(), waits.count(), waits.events(), event,
            )))
        }?;
        Ok((event, returned))
    }
}
