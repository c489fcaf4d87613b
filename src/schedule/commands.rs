//! Commands that move no bytes.

use std::ffi::c_void;

use urchin_hal::Result;
use urchin_hal::backend::Work;
use urchin_transfer::executor::Progress;

use super::command::{Command, Needs, Target};
use super::reach::Reach;
use crate::foreign;

/// Only takes its place in the order.
#[derive(Clone, Copy)]
pub struct Nothing;

impl Command for Nothing {
    unsafe fn issue(&self, _: Target<'_>) -> Result<Progress> {
        Ok(Progress::Issued)
    }

    fn reach(&self) -> Reach {
        Reach::Nothing
    }
}

/// A prefetch or an advice.
#[derive(Clone, Copy)]
pub struct Hint {
    pub work: Work<'static>,
    /// Whether the driver's call waits for the stream.
    pub blocks: bool,
}

impl Command for Hint {
    unsafe fn issue(&self, target: Target<'_>) -> Result<Progress> {
        // SAFETY: the caller keeps the memory.
        unsafe { target.stream.submit(&self.work) }.map(|()| Progress::Issued)
    }

    fn needs(&self) -> Needs {
        if self.blocks { Needs::ThreadAndStream } else { Needs::Stream }
    }

    fn reach(&self) -> Reach {
        match self.work {
            Work::Prefetch { address, size, .. } | Work::Advise { address, size, .. } => {
                Reach::Ranges([address..address + size, address..address + size])
            }
            _ => Reach::Anything,
        }
    }

    fn can_be_lowered(&self) -> bool {
        true
    }

    fn lower(&self, each: &mut dyn FnMut(&Work<'_>) -> Result<()>) -> Result<()> {
        each(&self.work)
    }
}

#[derive(Clone, Copy)]
pub struct HostTask {
    pub function: unsafe extern "C" fn(*mut c_void),
    pub data: usize,
}

impl Command for HostTask {
    unsafe fn issue(&self, target: Target<'_>) -> Result<Progress> {
        // SAFETY: the application gave this function and its data, to be called on any thread.
        let mut call = || unsafe { foreign::call("host task", self.function as _, &[self.data]) };
        target.stream.with_device_current(&mut call).map(|()| Progress::Done)
    }

    fn needs(&self) -> Needs {
        Needs::Thread
    }

    fn reach(&self) -> Reach {
        Reach::HostMemory
    }
}
