//! A kernel with its range and arguments, as a queue or a command buffer takes it.

use std::sync::Arc;

use urchin_abi::*;
use urchin_common::backend::{self, Arguments, LaunchShape, Work};
use urchin_common::executor::{Executor, Progress};
use urchin_common::{Result, bail, ensure};

use super::Variant;
use crate::core::device::Device;
use crate::core::queue::{Command, Request, Target};

pub struct Launch<'a> {
    kernel: &'a Arc<Variant>,
    /// `None` for an empty range, which launches nothing.
    shape: Option<LaunchShape>,
    arguments: &'a Arguments,
}

impl<'a> Launch<'a> {
    /// Makes the checks that need no driver.
    #[inline(always)]
    pub fn new(
        kernel: &'a Arc<Variant>,
        device: &Device,
        mut shape: LaunchShape,
        arguments: &'a Arguments,
    ) -> Result<Self> {
        let name = &kernel.info.name;
        if let Some(index) = arguments.first_gap().filter(|_| !kernel.info.is_left_to_driver) {
            bail!(
                UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX,
                "argument {index} of kernel {name} is not set"
            );
        }
        if shape.global.contains(&0) {
            return Ok(Self { kernel, shape: None, arguments });
        }
        shape.group = shape.group.or(kernel.info.required_group_size);
        // A driver would choose without regard to a limit that only Urchin knows.
        if shape.group.is_none() && kernel.max_group_size.is_some() {
            shape.group = Some(kernel.suggest_group_size(&shape)?);
        }
        if let Some(group) = shape.group {
            check_group(kernel, device, group, shape.global)?;
        }
        Ok(Self { kernel, shape: Some(shape), arguments })
    }

    /// Makes the driver's checks too, since the launch will be issued after its call has returned.
    pub fn record(&self) -> Result<Arc<RecordedLaunch>> {
        self.shape.iter().try_for_each(|shape| self.kernel.backend.check(shape, self.arguments))?;
        let snapshot = self.leaves_arguments_out().then(|| self.kernel.backend.snapshot());
        let (kernel, arguments) = (Arc::clone(self.kernel), self.arguments.clone());
        let (snapshot, shape) = (snapshot.transpose()?, self.shape);
        Ok(Arc::new(RecordedLaunch { snapshot, kernel, shape, arguments }))
    }

    fn leaves_arguments_out(&self) -> bool {
        let info = &self.kernel.info;
        let declared = info.argument_count.unwrap_or(0) as usize;
        info.is_left_to_driver && self.arguments.iter().count() < declared
    }
}

#[inline(always)]
fn check_group(
    kernel: &Variant,
    device: &Device,
    group: [usize; 3],
    global: [usize; 3],
) -> Result<()> {
    let (code, name) = (UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE, &kernel.info.name);
    let fits = |limit: [usize; 3]| (0..3).all(|axis| group[axis] <= limit[axis]);
    if let Some(required) = kernel.info.required_group_size {
        ensure!(
            group == required,
            code,
            "kernel {name} requires groups of {required:?}, not {group:?}"
        );
        // The code is optimized for its own group, so a driver that lets this pass computes wrongly.
        // With any other error code, libsycl would name a cause of its own.
        let compiled = kernel.backend.info().required_group_size.unwrap_or(required);
        ensure!(
            compiled == required,
            UR_RESULT_ERROR_ADAPTER_SPECIFIC,
            "kernel {name} requires groups of {required:?}, but was compiled for {compiled:?}; \
             DPC++ 2025.3 does that for NVIDIA to a reqd_work_group_size of three dimensions"
        );
    }
    for limit in [Some(device.facts()?.max_item_sizes), kernel.max_group_size].into_iter().flatten()
    {
        ensure!(
            fits(limit),
            code,
            "a group of {group:?} is larger than the {limit:?} that kernel {name} may have"
        );
    }
    let items = group.iter().fold(1usize, |items, &size| items.saturating_mul(size));
    let most = kernel.info.max_group_size.min(kernel.max_linear_group_size.unwrap_or(usize::MAX));
    ensure!(
        items <= most,
        code,
        "a group of {items} items is larger than the {most} that kernel {name} may have"
    );
    let divides = (0..3).all(|axis| group[axis] == 1 || global[axis].is_multiple_of(group[axis]));
    ensure!(
        divides || kernel.info.is_left_to_driver,
        code,
        "a group of {group:?} does not divide the range {global:?}"
    );
    Ok(())
}

impl Request for Launch<'_> {
    #[inline]
    fn try_issue(&self, target: Target<'_>, _idle: bool) -> Option<Result<Progress>> {
        let Some(shape) = &self.shape else { return Some(Ok(Progress::Issued)) };
        let launch =
            backend::Launch { kernel: &*self.kernel.backend, shape, arguments: self.arguments };
        // SAFETY: a request's memory stays live; see the trait.
        Some(unsafe { target.stream.submit(&Work::Launch(launch)) }.map(|()| Progress::Issued))
    }

    fn capture(&self, _: &Executor) -> Result<Arc<dyn Command>> {
        Ok(self.record()?)
    }
}

pub struct RecordedLaunch {
    /// Stands in for a kernel whose own arguments the application may change before the launch.
    snapshot: Option<Box<dyn backend::Kernel>>,
    kernel: Arc<Variant>,
    shape: Option<LaunchShape>,
    arguments: Arguments,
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
    fn issue(&self, target: Target<'_>) -> Result<()> {
        // SAFETY: a request's memory stays live; see `Request`.
        self.lower(&mut |work| unsafe { target.stream.submit(work) })
    }

    fn lower(&self, each: &mut dyn FnMut(&Work<'_>) -> Result<()>) -> Result<()> {
        self.work().map_or(Ok(()), |launch| each(&Work::Launch(launch)))
    }
}
