//! In-order streams of device work, and markers in them.
//!
//! A stream never holds host work. The library keeps a host task, and all that follows it, in a
//! backlog of its own, so a backend needs no callback and no gate.

use std::any::Any;

use urchin_abi::{UR_RESULT_ERROR_DEVICE_LOST, ur_native_handle_t, ur_usm_advice_flags_t};

use super::{Graph, Launch, no_native_handles};
use crate::image::ImageCopy;
use crate::step::Step;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Priority {
    Low,
    #[default]
    Normal,
    High,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct StreamOptions {
    pub priority: Priority,
    /// Whether timed markers will be asked for as a rule. One may be asked for all the same.
    pub profiling: bool,
    /// Be the driver's default stream, where it has one.
    pub use_default_stream: bool,
    /// Keep in order with the driver's default stream, where it has one.
    pub sync_with_default_stream: bool,
}

/// A queue that kernels add work to, and the host cannot.
pub trait DeviceQueue: Send + Sync {
    fn handle(&self) -> ur_native_handle_t;

    /// In bytes.
    fn size(&self) -> Result<u32>;
}

/// One piece of device work.
#[derive(Clone, Copy)]
pub enum Work<'a> {
    Step(Step<'a>),
    Launch(Launch<'a>),
    /// A hint about shared memory. One that the driver cannot take does nothing.
    Prefetch {
        address: usize,
        size: usize,
        to_host: bool,
    },
    /// A hint about shared memory. One that the driver cannot take does nothing.
    Advise {
        address: usize,
        size: usize,
        advice: ur_usm_advice_flags_t,
    },
}

/// Each piece of work starts after the one before has ended, and sees its writes.
///
/// `finish`, `is_idle`, `flush` and `native` may be called at any time. The library makes the
/// other calls one at a time.
pub trait Stream: Any + Send + Sync {
    /// Issues work without waiting for earlier work, except as
    /// [`host_copies_block`](crate::limits::Limits::host_copies_block) allows.
    ///
    /// # Safety
    /// The memory that it names stays allocated until it is done.
    unsafe fn submit(&self, work: &Work<'_>) -> Result<()>;

    /// The library lets one launch of a graph end before the next starts on another stream.
    ///
    /// # Safety
    /// The memory that it names stays allocated until it is done.
    unsafe fn launch_graph(&self, _graph: &dyn Graph) -> Result<()> {
        Err(Error::unsupported("graphs of the driver's"))
    }

    /// Issues a copy to or from an image. With a pageable side, the stream is idle and it may block.
    ///
    /// # Safety
    /// The images and the memory that it names stay until it is done.
    unsafe fn copy_image(&self, _copy: &ImageCopy) -> Result<()> {
        Err(Error::unsupported("images"))
    }

    /// # Safety
    /// The semaphore is one of this device's, and stays until the step is done.
    unsafe fn use_semaphore(&self, _step: &super::SemaphoreStep) -> Result<()> {
        Err(Error::unsupported("external semaphores"))
    }

    /// Says whether `record` follows the next work, for drivers whose commands bring an event.
    fn expect_marker(&self, _is_expected: bool) {}

    /// Marks the end of all work so far. Only a `timed` marker is asked for its time.
    fn record(&self, timed: bool) -> Result<Box<dyn Marker>>;

    /// Makes later work wait for a marker of this context, without blocking the caller.
    fn wait_for(&self, marker: &dyn Marker) -> Result<()>;

    /// Makes sure that the work so far will run without another call.
    fn flush(&self) -> Result<()> {
        Ok(())
    }

    /// Waits for the work so far, and makes its writes visible to the host.
    fn finish(&self) -> Result<()>;

    /// After a failure, waits until what the work so far uses may be released. Nothing is in
    /// flight on a lost device.
    fn settle(&self) -> Result<()> {
        match self.finish() {
            Err(error) if error.code() == UR_RESULT_ERROR_DEVICE_LOST => Ok(()),
            outcome => outcome,
        }
    }

    /// Settles the stream, and gives `error` back. Whoever is told of it may free the work's memory.
    #[cold]
    fn settled(&self, error: Error) -> Error {
        if let Err(cause) = self.settle() {
            log::warn!("the work before a failure could not be waited for: {cause}");
        }
        error
    }

    /// Whether a queue's release leaves its work in flight, as programs for this driver expect.
    /// Those for the others may count on the wait that upstream's adapters make.
    fn works_on_after_release(&self) -> bool {
        false
    }

    /// Whether the work so far is done. Polling alone gets it done.
    fn is_idle(&self) -> Result<bool>;

    /// Whether the application is recording the stream into a graph of the driver's. Querying the
    /// stream then, or a marker recorded meanwhile, would spoil that graph.
    fn is_capturing(&self) -> bool {
        false
    }

    /// Runs the application's own driver calls with the stream's device current on this thread,
    /// for drivers that have such a notion, and then puts the thread's own choice back.
    fn with_device_current(&self, calls: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        calls()
    }

    /// The handle, and the value for a descriptor's `pNativeData` where the backend has one.
    /// From here on the application may put work of its own on the stream.
    fn native(&self) -> Result<(ur_native_handle_t, Option<i32>)> {
        no_native_handles()
    }
}

/// A point in a stream. It may be dropped before it is reached, but not while a stream waits
/// for it or after its own stream. Work that failed before it gives an error.
pub trait Marker: Any + Send + Sync {
    /// Polling alone gets it reached. Once it is, the writes before it are visible to the host.
    fn is_reached(&self) -> Result<bool>;

    /// Whether the command that it ends has started. False where the driver does not tell.
    fn is_running(&self) -> bool {
        false
    }

    fn wait(&self) -> Result<()>;

    /// When a timed marker was reached, on the clock of [`clock::now`](crate::clock::now).
    fn time(&self) -> Result<u64>;

    fn native(&self) -> Result<ur_native_handle_t> {
        no_native_handles()
    }
}

/// The marker of work that was done when it was issued, or of none.
pub struct Reached {
    pub time: u64,
}

impl Marker for Reached {
    fn is_reached(&self) -> Result<bool> {
        Ok(true)
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn time(&self) -> Result<u64> {
        Ok(self.time)
    }
}
