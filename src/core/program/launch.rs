//! A kernel with its range and arguments, as a queue or a command buffer takes it.

use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::backend::{self, Arguments, DriverObject, LaunchShape, Work};
use urchin_hal::limits::Processor;
use urchin_hal::{Result, bail};
use urchin_transfer::executor::{Executor, Progress};
use urchin_transfer::plan::{Runs, StreamState};

use super::{Variant, group};
use crate::core::device::Device;
use crate::schedule::{Command, Needs, Reach, Request, Target};

pub struct Launch<'a> {
    kernel: &'a Arc<Variant>,
    /// `None` for an empty range, which launches nothing.
    shape: Option<&'a LaunchShape>,
    arguments: &'a Arguments,
}

impl<'a> Launch<'a> {
    /// Makes the checks that need no driver, and gives `shape` a group where Urchin has to choose.
    #[inline(always)]
    pub fn new(
        kernel: &'a Arc<Variant>,
        device: &Device,
        shape: &'a mut LaunchShape,
        arguments: &'a Arguments,
    ) -> Result<Self> {
        if let Some(index) = arguments.first_gap().filter(|_| !kernel.info.is_left_to_driver) {
            bail!(
                UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX,
                "argument {index} of kernel {} is not set",
                kernel.info.name
            );
        }
        if let [0, _, _] | [_, 0, _] | [_, _, 0] = shape.global {
            return Ok(Self { kernel, shape: None, arguments });
        }
        group::decide(kernel, device, shape)?;
        Ok(Self { kernel, shape: Some(shape), arguments })
    }

    /// Makes the driver's checks too, since the launch will be issued after its call has returned.
    pub fn record(
        &self,
        executor: &Executor,
        objects: Vec<Arc<dyn DriverObject>>,
    ) -> Result<Arc<RecordedLaunch>> {
        self.shape.iter().try_for_each(|shape| self.kernel.backend.check(shape, self.arguments))?;
        let snapshot = self.leaves_arguments_out().then(|| self.kernel.backend.snapshot());
        let (kernel, arguments) = (Arc::clone(self.kernel), self.arguments.clone());
        let (snapshot, shape) = (snapshot.transpose()?, self.shape.copied());
        Ok(Arc::new(RecordedLaunch {
            snapshot,
            kernel,
            shape,
            arguments,
            _objects: objects,
            is_synchronous: is_synchronous(executor),
        }))
    }

    fn leaves_arguments_out(&self) -> bool {
        let info = &self.kernel.info;
        let declared = info.argument_count.unwrap_or(0) as usize;
        info.is_left_to_driver && self.arguments.iter().count() < declared
    }
}

/// Whether a launch returns only once its kernel has ended, as on the host backend.
#[inline]
fn is_synchronous(executor: &Executor) -> bool {
    executor.limits().processor == Processor::Host
}

impl Request for Launch<'_> {
    type Plan = ();

    #[inline(always)]
    fn plan(&self, target: Target<'_>, _: StreamState) -> ((), Runs) {
        ((), if is_synchronous(target.executor) { Runs::Prepared } else { Runs::OnDevice })
    }

    #[inline(always)]
    fn reach(&self) -> Reach {
        Reach::Anything
    }

    #[inline(always)]
    unsafe fn issue(&self, _: &(), target: Target<'_>) -> Result<Progress> {
        let Some(shape) = self.shape else { return Ok(Progress::Issued) };
        let launch =
            backend::Launch { kernel: &*self.kernel.backend, shape, arguments: self.arguments };
        // SAFETY: the caller keeps the memory.
        unsafe { target.stream.submit(&Work::Launch(launch)) }.map(|()| Progress::Issued)
    }

    fn to_command(&self, _: Option<()>, executor: &Executor) -> Result<Arc<dyn Command>> {
        Ok(self.record(executor, Vec::new())?)
    }
}

pub struct RecordedLaunch {
    /// Stands in for a kernel whose own arguments the application may change before the launch.
    snapshot: Option<Box<dyn backend::Kernel>>,
    kernel: Arc<Variant>,
    shape: Option<LaunchShape>,
    arguments: Arguments,
    /// The images and samplers of a launch in a command buffer. On a queue the reaper keeps them.
    _objects: Vec<Arc<dyn DriverObject>>,
    is_synchronous: bool,
}

impl RecordedLaunch {
    /// `None` for an empty range.
    pub fn work(&self) -> Option<backend::Launch<'_>> {
        Some(backend::Launch {
            kernel: self.snapshot.as_deref().unwrap_or(&*self.kernel.backend),
            shape: self.shape.as_ref()?,
            arguments: &self.arguments,
        })
    }
}

impl Command for RecordedLaunch {
    unsafe fn issue(&self, target: Target<'_>) -> Result<Progress> {
        // SAFETY: the caller keeps the memory.
        self.lower(&mut |work| unsafe { target.stream.submit(work) }).map(|()| Progress::Issued)
    }

    fn needs(&self) -> Needs {
        if self.is_synchronous { Needs::ThreadAndStream } else { Needs::Stream }
    }

    fn lower(&self, each: &mut dyn FnMut(&Work<'_>) -> Result<()>) -> Result<()> {
        self.work().map_or(Ok(()), |launch| each(&Work::Launch(launch)))
    }
}
