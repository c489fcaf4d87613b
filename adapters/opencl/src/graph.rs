//! Commands that the application records itself, in a buffer of `cl_khr_command_buffer`.
//!
//! Such a buffer runs only on a queue with the properties of the one that it was made for, and not
//! twice at once. So it has a queue of its own, and runs between two waits.

use std::ptr::{null, null_mut};

use urchin_abi::ur_native_handle_t;
use urchin_hal::backend::{self, NativeGraph};
use urchin_hal::{Error, Result};

use crate::context::Context;
use crate::device::Device;
use crate::error::{call, create};
use crate::object::Object;
use crate::sys::{RecordingApi, cl_command_queue};

pub struct Graph {
    api: &'static RecordingApi,
    raw: usize,
    queue: Object<cl_command_queue>,
}

impl Graph {
    pub fn new(context: &Context, device: &Device) -> Result<Self> {
        let api = device.driver.recording.as_ref().filter(|_| device.has("cl_khr_command_buffer"));
        let feature = "native commands inside a command buffer without cl_khr_command_buffer";
        let api = api.ok_or_else(|| Error::unsupported(feature))?;
        let queue = context.create_queue(device.raw(), &[0])?;
        // SAFETY: there is one live queue, and the new reference is ours.
        let raw = unsafe { create!(api, clCreateCommandBufferKHR(1, &queue.raw(), null())) }?;
        Ok(Self { api, raw, queue })
    }

    /// # Safety
    /// The memory that its commands name is allocated.
    pub unsafe fn run(&self) -> Result<()> {
        let (api, none) = (self.api, null_mut());
        // SAFETY: the buffer is finalized and idle. With no queue given it runs on its own.
        unsafe {
            call!(api, clEnqueueCommandBufferKHR(0, none, self.raw, 0, null(), null_mut()))?;
            call!(self.queue.api, clFinish(self.queue.raw()))
        }
    }
}

impl NativeGraph for Graph {
    fn handle(&self) -> ur_native_handle_t {
        self.raw
    }

    fn finish(self: Box<Self>) -> Result<Box<dyn backend::Graph>> {
        // SAFETY: the buffer is live.
        unsafe { call!(self.api, clFinalizeCommandBufferKHR(self.raw)) }?;
        Ok(self)
    }
}

impl backend::Graph for Graph {
    fn needs_idle_stream(&self) -> bool {
        true
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: the reference is ours.
        unsafe { (self.api.clReleaseCommandBufferKHR)(self.raw) };
    }
}
