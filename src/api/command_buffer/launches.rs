//! Recording and updating kernel launches.

use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::backend::{Argument, LaunchShape};
use urchin_hal::{Result, ensure};

use crate::api::check::pointers::handles;
use crate::api::check::{arguments, range};
use crate::api::destination::{Append, Destination};
use crate::core::command_buffer::{CommandBuffer, LaunchRecipe, RecordedCommand};
use crate::core::handle::Handle;
use crate::core::program::{Binding, Bindings, Kernel};

unsafe fn append(
    to: Append<'_>,
    kernel: Arc<Kernel>,
    shape: LaunchShape,
    bindings: Bindings,
    (alternatives, count): (*mut ur_kernel_handle_t, u32),
) -> Result<()> {
    let code = UR_RESULT_ERROR_INVALID_VALUE;
    ensure!(
        alternatives.is_null() == (count == 0),
        code,
        "the list of alternative kernels is at {alternatives:?}, but its length is {count}"
    );
    // SAFETY: the list has that many handles, each null or live.
    let mut choices = unsafe { handles::<Kernel>(list!(alternatives, count)?) }?;
    for choice in &choices {
        ensure!(!Arc::ptr_eq(choice, &kernel), code, "the kernel is among its own alternatives");
        choice.for_launch(to.context(), to.device())?;
    }
    choices.push(Arc::clone(&kernel));
    let choices = choices.into_iter().map(|choice| (choice, None)).collect();
    let mut recipe = LaunchRecipe { kernel, choices, shape, bindings };
    let (launch, uses) = recipe.record(&to.buffer)?;
    to.node(UR_COMMAND_KERNEL_LAUNCH, launch, uses, Some(recipe))
}

/// Records a launch with the arguments that were set on the kernel through an older release.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urCommandBufferAppendKernelLaunchExp(
    hCommandBuffer: ur_exp_command_buffer_handle_t,
    hKernel: ur_kernel_handle_t,
    workDim: u32,
    pGlobalWorkOffset: *const usize,
    pGlobalWorkSize: *const usize,
    pLocalWorkSize: *const usize,
    numKernelAlternatives: u32,
    phKernelAlternatives: *mut ur_kernel_handle_t,
    numSyncPointsInWaitList: u32,
    pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
    phEvent: *mut ur_event_handle_t,
    phCommand: *mut ur_exp_command_buffer_command_handle_t,
) -> ur_result_t {
    entry!(urCommandBufferAppendKernelLaunchExp, {
        // SAFETY: the handles are null or live, the lists have their lengths, and outputs are
        // writable; `hKernel` is null or live.
        let (to, kernel) = unsafe {
            (
                Append::new(
                    hCommandBuffer,
                    (numSyncPointsInWaitList, pSyncPointWaitList),
                    (numEventsInWaitList, phEventWaitList),
                    pSyncPoint,
                    phEvent,
                    phCommand,
                )?,
                Kernel::from_raw(hKernel)?.share(),
            )
        };
        // SAFETY: each array is null or has `workDim` entries.
        let shape =
            unsafe { range::shape(workDim, pGlobalWorkOffset, pGlobalWorkSize, pLocalWorkSize) }?;
        let bindings = kernel.bindings.lock().clone();
        // SAFETY: the list is null or has that many handles, each null or live.
        unsafe {
            append(to, kernel, shape, bindings, (phKernelAlternatives, numKernelAlternatives))
        }
    })
}

/// Records what `urEnqueueKernelLaunchWithArgsExp` does. An update may swap the kernel for one of
/// `phKernelAlternatives`.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urCommandBufferAppendKernelLaunchWithArgsExp(
    hCommandBuffer: ur_exp_command_buffer_handle_t,
    hKernel: ur_kernel_handle_t,
    workDim: u32,
    pGlobalWorkOffset: *const usize,
    pGlobalWorkSize: *const usize,
    pLocalWorkSize: *const usize,
    numArgs: u32,
    pArgs: *const ur_exp_kernel_arg_properties_t,
    numKernelAlternatives: u32,
    phKernelAlternatives: *mut ur_kernel_handle_t,
    numSyncPointsInWaitList: u32,
    pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
    phEvent: *mut ur_event_handle_t,
    phCommand: *mut ur_exp_command_buffer_command_handle_t,
) -> ur_result_t {
    entry!(urCommandBufferAppendKernelLaunchWithArgsExp, {
        // SAFETY: the handles are null or live, the lists have their lengths, and outputs are
        // writable; `hKernel` is null or live.
        let (to, kernel) = unsafe {
            (
                Append::new(
                    hCommandBuffer,
                    (numSyncPointsInWaitList, pSyncPointWaitList),
                    (numEventsInWaitList, phEventWaitList),
                    pSyncPoint,
                    phEvent,
                    phCommand,
                )?,
                Kernel::from_raw(hKernel)?.share(),
            )
        };
        // SAFETY: each array is null or has `workDim` entries.
        let shape =
            unsafe { range::shape(workDim, pGlobalWorkOffset, pGlobalWorkSize, pLocalWorkSize) }?;
        let mut bindings = Bindings::default();
        // SAFETY: `pArgs` is null or has `numArgs` entries.
        for argument in unsafe { list!(pArgs, numArgs) }? {
            // SAFETY: each argument's value is what its type and size say.
            let (index, binding) = unsafe { arguments::read(&kernel, argument) }?;
            bindings.set(index, binding);
        }
        // SAFETY: the list is null or has that many handles, each null or live.
        unsafe {
            append(to, kernel, shape, bindings, (phKernelAlternatives, numKernelAlternatives))
        }
    })
}

/// Changes the kernels, arguments and ranges of a finalized command buffer, without waiting.
///
/// Replays that were already submitted keep the old ones. If any change is refused, none is made.
/// A new kernel needs all its arguments given, unless this launch has had that kernel before.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urCommandBufferUpdateKernelLaunchExp(
    hCommandBuffer: ur_exp_command_buffer_handle_t,
    numKernelUpdates: u32,
    pUpdateKernelLaunch: *const ur_exp_command_buffer_update_kernel_launch_desc_t,
) -> ur_result_t {
    entry!(urCommandBufferUpdateKernelLaunchExp, {
        // SAFETY: `hCommandBuffer` is null or live.
        let buffer = unsafe { CommandBuffer::from_raw(hCommandBuffer) }?;
        // SAFETY: `pUpdateKernelLaunch` is null or has `numKernelUpdates` entries.
        let updates = unsafe { filled_list!(pUpdateKernelLaunch, numKernelUpdates) }?;
        let commands: Vec<_> = updates.iter().map(|update| update.hCommand).collect();
        // SAFETY: each listed handle is null or live.
        buffer.update(&unsafe { handles::<RecordedCommand>(&commands) }?, |index, recipe| {
            // SAFETY: the update's handles are null or live, and its arrays have the lengths that
            // it gives.
            unsafe { update_kernel(recipe, updates[index].hNewKernel) }?;
            // SAFETY: the update's handles are null or live, and its arrays have the lengths that
            // it gives.
            unsafe { update_range(recipe, &updates[index]) }?;
            // SAFETY: the update's handles are null or live, and its arrays have the lengths that
            // it gives.
            unsafe { update_arguments(recipe, &updates[index]) }
        })
    })
}

type Update = ur_exp_command_buffer_update_kernel_launch_desc_t;

unsafe fn update_kernel(recipe: &mut LaunchRecipe, kernel: ur_kernel_handle_t) -> Result<()> {
    // SAFETY: the handle is null or live.
    let kernel = unsafe { Kernel::from_optional(kernel) }?;
    let Some(kernel) = kernel.filter(|kernel| !Arc::ptr_eq(kernel, &recipe.kernel)) else {
        return Ok(());
    };
    recipe.switch_to(&kernel)
}

unsafe fn update_range(recipe: &mut LaunchRecipe, update: &Update) -> Result<()> {
    let (old, dimensions) = (recipe.shape, range::dimensions(update.newWorkDim)?);
    let given = [
        (update.pNewGlobalWorkOffset, 0),
        (update.pNewGlobalWorkSize, 1),
        (update.pNewLocalWorkSize, 1),
    ];
    // SAFETY: each array is null or has one size for each dimension.
    let [offset, global, group] =
        given.map(|(sizes, unused)| unsafe { range::axes(dimensions, sizes, unused) });
    ensure!(
        dimensions == old.dimensions || offset.is_some() && global.is_some(),
        UR_RESULT_ERROR_INVALID_VALUE,
        "a new number of dimensions needs a new range and a new offset"
    );
    // A new range with no group size leaves the choice to the backend again.
    let group = group.or(old.group.filter(|_| global.is_none()));
    let (offset, global) = (offset.unwrap_or(old.offset), global.unwrap_or(old.global));
    let shape = LaunchShape { dimensions, offset, global, group, ..old };
    range::check(&shape).map(|()| recipe.shape = shape)
}

unsafe fn update_arguments(recipe: &mut LaunchRecipe, update: &Update) -> Result<()> {
    let mut set = |index, binding| {
        arguments::index(&recipe.kernel, index, &binding)
            .map(|index| recipe.bindings.set(index, binding))
    };
    // SAFETY: each list has the length given, and each entry points to what the spec says.
    unsafe {
        for new in list!(update.pNewMemObjArgList, update.numNewMemObjArgs)? {
            let access =
                new.pProperties.as_ref().map_or(UR_MEM_FLAG_READ_WRITE, |given| given.memoryAccess);
            set(new.argIndex, arguments::memory(&recipe.kernel, new.hNewMemObjArg, access)?)?;
        }
        for new in list!(update.pNewPointerArgList, update.numNewPointerArgs)? {
            // In an update, unlike in a launch, the caller passes the address of the pointer.
            let pointer = new.pNewPointerArg.cast::<usize>();
            let address = if pointer.is_null() { 0 } else { pointer.read_unaligned() };
            set(new.argIndex, Binding::Plain(Argument::Pointer(address)))?;
        }
        for new in list!(update.pNewValueArgList, update.numNewValueArgs)? {
            let binding = match new.pNewValueArg {
                value if value.is_null() => arguments::local(new.argSize)?,
                value => arguments::value(value, new.argSize)?,
            };
            set(new.argIndex, binding)?;
        }
    }
    Ok(())
}
