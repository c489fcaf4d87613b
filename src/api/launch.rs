//! Launching a kernel on a queue.

use std::sync::Arc;

use smallvec::SmallVec;
use urchin_abi::*;
use urchin_hal::Result;
use urchin_hal::backend::{Argument, Arguments, LaunchShape};

use super::check::{arguments, range};
use super::destination::{Destination, Enqueue};
use crate::core::buffer::Use;
use crate::core::handle::Handle;
use crate::core::program::{Binding, Kernel, Launch};
use crate::core::queue::Queue;

/// Holds a typical kernel's buffers without allocating.
type Uses = SmallVec<[Use; 8]>;

/// Launches a kernel with the arguments given, which are read before the call returns.
///
/// `pGlobalWorkOffset`, `pLocalWorkSize` and `launchPropList` may be null. A group size has to
/// divide the range; with none, Urchin chooses one.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueKernelLaunchWithArgsExp(
    hQueue: ur_queue_handle_t,
    hKernel: ur_kernel_handle_t,
    workDim: u32,
    pGlobalWorkOffset: *const usize,
    pGlobalWorkSize: *const usize,
    pLocalWorkSize: *const usize,
    numArgs: u32,
    pArgs: *const ur_exp_kernel_arg_properties_t,
    launchPropList: *const ur_kernel_launch_ext_properties_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueKernelLaunchWithArgsExp, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable;
        // `hKernel` is null or live.
        let (to, kernel) = unsafe {
            (
                Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent)?,
                Kernel::from_raw(hKernel)?,
            )
        };
        let mut shape = LaunchShape::ONE_ITEM;
        // SAFETY: each array is null or has `workDim` entries.
        unsafe {
            range::read(&mut shape, workDim, pGlobalWorkOffset, pGlobalWorkSize, pLocalWorkSize)
        }?;
        // SAFETY: each link of the chain is the structure that its type names.
        unsafe { range::add_properties(&mut shape, to.device(), launchPropList) }?;
        let variant = kernel.for_launch(to.context(), to.device())?;
        let (mut values, mut uses) = (Arguments::default(), None);
        if numArgs > 0 {
            // SAFETY: `pArgs` is null or has `numArgs` entries; each argument's value is what its
            // type and size say.
            unsafe { gather(&to.queue, &kernel, list!(pArgs, numArgs)?, &mut values, &mut uses) }?;
        }
        let launch = Launch::new(variant, to.device(), &mut shape, &values)?;
        // SAFETY: the caller keeps the memory that the kernel reaches valid until it has ended.
        unsafe { to.accept(UR_COMMAND_KERNEL_LAUNCH, &launch, uses.as_deref().unwrap_or_default()) }
    })
}

/// Reads the arguments that come with a launch. `uses` stays `None`, which costs nothing to drop,
/// unless one is a buffer.
#[inline(never)]
unsafe fn gather(
    to: &Arc<Queue>,
    kernel: &Kernel,
    given: &[ur_exp_kernel_arg_properties_t],
    values: &mut Arguments,
    uses: &mut Option<Uses>,
) -> Result<()> {
    for argument in given {
        // SAFETY: the argument is a caller's, as it came.
        match unsafe { arguments::read(kernel, argument) }? {
            (index, Binding::Plain(value)) => values.set(index, value),
            (index, Binding::Buffer(used)) => {
                let address = used.buffer.locate(&to.context, &to.device)?.address;
                values.set(index, Argument::Pointer(address));
                uses.get_or_insert_default().push(used);
            }
            (index, Binding::Object(kept)) => kept.pass(values, index),
        }
    }
    Ok(())
}

/// The `urKernelSetArg…` of releases before 2026.2.
pub unsafe fn set_argument(
    kernel: ur_kernel_handle_t,
    argument: &ur_exp_kernel_arg_properties_t,
) -> Result<()> {
    // SAFETY: the arguments are a caller's, as they came.
    unsafe {
        let kernel = Kernel::from_raw(kernel)?;
        let (index, binding) = arguments::read(&kernel, argument)?;
        kernel.bindings.lock().set(index, binding);
    }
    Ok(())
}

/// The `urEnqueueKernelLaunch` of releases before 2026.2.
pub unsafe fn enqueue_with_set_arguments(
    queue: ur_queue_handle_t,
    kernel: ur_kernel_handle_t,
    dimensions: u32,
    offset: *const usize,
    global: *const usize,
    group: *const usize,
    properties: *const ur_kernel_launch_ext_properties_t,
    wait_count: u32,
    waits: *const ur_event_handle_t,
    event: *mut ur_event_handle_t,
) -> Result<()> {
    let mut shape = LaunchShape::ONE_ITEM;
    // SAFETY: the arguments are a caller's, as they came.
    let (to, kernel) = unsafe {
        let (to, kernel) =
            (Enqueue::new(queue, wait_count, waits, event)?, Kernel::from_raw(kernel)?);
        range::read(&mut shape, dimensions, offset, global, group)?;
        range::add_properties(&mut shape, to.device(), properties)?;
        (to, kernel)
    };
    let variant = kernel.for_launch(to.context(), to.device())?;
    let mut bindings = kernel.bindings.lock();
    let uses: Uses = bindings.resolve(to.context(), to.device())?;
    let launch = Launch::new(variant, to.device(), &mut shape, &bindings.arguments)?;
    // SAFETY: the caller keeps the memory that the kernel reaches valid until it has ended.
    unsafe { to.accept(UR_COMMAND_KERNEL_LAUNCH, &launch, &uses) }
}
