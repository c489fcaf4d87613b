//! Markers: OpenCL events.

use std::sync::OnceLock;

use urchin_abi::{UR_RESULT_ERROR_PROFILING_INFO_NOT_AVAILABLE, ur_native_handle_t};
use urchin_hal::{Result, backend, clock, ensure};

use crate::error::{call, failure};
use crate::info::info;
use crate::object::{Counted, Object};
use crate::sys::*;
use crate::timer::Reading;

pub type Event = Object<cl_event>;

impl Event {
    /// Whether the command is done. One that failed has its error as its status.
    pub fn is_complete(&self) -> Result<bool> {
        match self.info(CL_EVENT_COMMAND_EXECUTION_STATUS).value()? {
            CL_COMPLETE => Ok(true),
            status @ ..0 => Err(failure(status, "an OpenCL command")),
            _ => Ok(false),
        }
    }

    fn profile(&self, name: u32) -> Result<u64> {
        // SAFETY: this reference keeps the event alive.
        unsafe { info!(self.api, clGetEventProfilingInfo(self.raw(), name)) }.value()
    }
}

pub struct Marker {
    pub event: Event,
    /// Null for a user event.
    pub queue: cl_command_queue,
    /// Whether the application created the event, and so may set it to an error.
    pub is_foreign: bool,
    start: Start,
    time: OnceLock<u64>,
}

/// The reading that converts a marker's device time to the host's clock.
#[derive(Clone, Copy)]
pub enum Start {
    Untimed,
    /// A reading of both clocks from about when the marker was recorded.
    Read(Reading),
    /// The host's time when the marker was recorded, for a device whose clock the host cannot read.
    Queued(u64),
}

impl Marker {
    pub fn new(event: Event, queue: cl_command_queue, start: Start) -> Self {
        Self { event, queue, is_foreign: false, start, time: OnceLock::new() }
    }

    pub fn foreign(event: Event) -> Result<Self> {
        let queue = event.info(CL_EVENT_COMMAND_QUEUE).value()?;
        Ok(Self { is_foreign: true, ..Self::new(event, queue, Start::Untimed) })
    }

    /// Whether the marker is reached. If not, this flushes the queue, so that it will be reached
    /// without another call.
    pub fn poll(&self) -> Result<bool> {
        let complete = self.event.is_complete()?;
        if !complete && self.queue.0 != 0 {
            // SAFETY: a queue lives until its commands are done.
            unsafe { call!(self.event.api, clFlush(self.queue)) }?;
        }
        Ok(complete)
    }

    fn read_clocks(&self) -> Option<Reading> {
        // SAFETY: an event keeps its queue alive, and that its device.
        unsafe {
            let device = self.queue.info(self.event.api, CL_QUEUE_DEVICE).value().ok()?;
            Reading::take(self.event.api, device)
        }
    }

    fn measure(&self) -> Result<u64> {
        let end = self.event.profile(CL_PROFILING_COMMAND_END)?;
        let now = self.read_clocks();
        let start = match self.start {
            Start::Read(reading) => Some(reading),
            Start::Queued(host) => {
                Some(Reading { host, device: self.event.profile(CL_PROFILING_COMMAND_QUEUED)? })
            }
            Start::Untimed => now,
        };
        let code = UR_RESULT_ERROR_PROFILING_INFO_NOT_AVAILABLE;
        ensure!(start.is_some(), code, "the host cannot read this OpenCL device's clock");
        let now = now.unwrap_or(Reading { host: clock::now(), device: 0 });
        Ok(start.unwrap_or(now).convert(now, end))
    }
}

impl backend::Marker for Marker {
    fn is_reached(&self) -> Result<bool> {
        self.poll()
    }

    fn is_running(&self) -> bool {
        let status = self.event.info(CL_EVENT_COMMAND_EXECUTION_STATUS).value();
        // The command may have ended since it was polled, and must not appear to go back to not
        // started.
        matches!(status, Ok(CL_RUNNING | CL_COMPLETE))
    }

    fn wait(&self) -> Result<()> {
        // SAFETY: the list is one live event.
        let waited = unsafe { call!(self.event.api, clWaitForEvents(1, &self.event.raw())) };
        // The event's status says why a command failed. The wait says at most that it failed.
        self.event.is_complete().and(waited)
    }

    fn time(&self) -> Result<u64> {
        match self.time.get() {
            Some(&time) => Ok(time),
            None => self.measure().map(|time| *self.time.get_or_init(|| time)),
        }
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        Ok(self.event.native())
    }
}
