//! Kernels and what they can be asked.

use std::ffi::{c_char, c_void};
use std::ptr::{null, null_mut};

use urchin_abi::*;
use urchin_hal::{Error, Result, ensure};

use super::check::info::{Info, unanswered};
use super::check::pointers::unknown;
use super::check::{arguments, range};
use crate::core::context::Context;
use crate::core::device::Device;
use crate::core::handle::Handle;
use crate::core::program::{Kernel, Program};
use crate::core::queue::Queue;

/// Finds a kernel in a program that has been built.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urKernelCreate(
    hProgram: ur_program_handle_t,
    pKernelName: *const c_char,
    phKernel: *mut ur_kernel_handle_t,
) -> ur_result_t {
    entry!(urKernelCreate, {
        // SAFETY: `hProgram` is null or live; `phKernel` is null or writable; `pKernelName` is null
        // or a C string.
        let (program, name, place) =
            unsafe { (Program::from_raw(hProgram)?, text!(pKernelName)?, output!(phKernel)?) };
        place.write(Kernel::new(program.share(), name)?.into_raw());
        Ok(())
    })
}

/// Adds a reference to a kernel.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urKernelRetain(hKernel: ur_kernel_handle_t) -> ur_result_t {
    // SAFETY: `hKernel` is null or live.
    entry!(urKernelRetain, unsafe { Kernel::from_raw(hKernel) }?.retain())
}

/// Gives up a reference to a kernel. Its launches still run.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urKernelRelease(hKernel: ur_kernel_handle_t) -> ur_result_t {
    // SAFETY: `hKernel` is null or live.
    entry!(urKernelRelease, unsafe { Kernel::from_raw(hKernel) }?.release())
}

/// Answers a query about a kernel.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urKernelGetInfo(
    hKernel: ur_kernel_handle_t,
    propName: ur_kernel_info_t,
    propSize: usize,
    pPropValue: *mut c_void,
    pPropSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urKernelGetInfo, {
        // SAFETY: `hKernel` is null or live; the answer has room for `propSize` bytes.
        let (kernel, info) =
            unsafe { (Kernel::from_raw(hKernel)?, Info::new(propSize, pPropValue, pPropSizeRet)?) };
        let known = &kernel.first.info;
        match propName {
            UR_KERNEL_INFO_FUNCTION_NAME => info.text(&known.name),
            UR_KERNEL_INFO_NUM_ARGS => info
                .value(known.argument_count.ok_or_else(|| unanswered("the number of arguments"))?),
            UR_KERNEL_INFO_REFERENCE_COUNT => info.value(kernel.reference_count()),
            UR_KERNEL_INFO_CONTEXT => info.value(kernel.context.raw()),
            UR_KERNEL_INFO_PROGRAM => {
                info.value(kernel.program.as_ref().map_or(null_mut(), |program| program.raw()))
            }
            UR_KERNEL_INFO_ATTRIBUTES => info.text(&known.attributes),
            UR_KERNEL_INFO_NUM_REGS => {
                info.value(known.registers.ok_or_else(|| unanswered("the number of registers"))?)
            }
            UR_KERNEL_INFO_SPILL_MEM_SIZE => {
                let sizes = kernel
                    .context
                    .devices
                    .iter()
                    .map(|device| kernel.on(device).ok()?.info.spill_size);
                info.list(
                    &sizes
                        .collect::<Option<Vec<_>>>()
                        .ok_or_else(|| unanswered("the size of spills"))?,
                )
            }
            other => Err(unknown("kernel query", other.0)),
        }
    })
}

/// Answers a query about a kernel's work-groups on a device.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urKernelGetGroupInfo(
    hKernel: ur_kernel_handle_t,
    hDevice: ur_device_handle_t,
    propName: ur_kernel_group_info_t,
    propSize: usize,
    pPropValue: *mut c_void,
    pPropSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urKernelGetGroupInfo, {
        // SAFETY: `hKernel` and `hDevice` are null or live; the answer has room for `propSize`
        // bytes.
        let (kernel, device, info) = unsafe {
            (
                Kernel::from_raw(hKernel)?,
                Device::from_raw(hDevice)?,
                Info::new(propSize, pPropValue, pPropSizeRet)?,
            )
        };
        let variant = kernel.on(&device)?;
        match propName {
            UR_KERNEL_GROUP_INFO_GLOBAL_WORK_SIZE => {
                info.value(device.max_range()?.ok_or_else(|| unanswered("the largest range"))?)
            }
            UR_KERNEL_GROUP_INFO_WORK_GROUP_SIZE => info.value(variant.info.max_group_size),
            UR_KERNEL_GROUP_INFO_COMPILE_WORK_GROUP_SIZE => {
                info.value(variant.info.required_group_size.unwrap_or_default())
            }
            UR_KERNEL_GROUP_INFO_LOCAL_MEM_SIZE => info.value(variant.info.local_memory_size),
            UR_KERNEL_GROUP_INFO_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
                info.value(variant.info.preferred_group_multiple)
            }
            UR_KERNEL_GROUP_INFO_PRIVATE_MEM_SIZE => info.value(variant.info.private_memory_size),
            UR_KERNEL_GROUP_INFO_COMPILE_MAX_WORK_GROUP_SIZE => {
                info.value(variant.max_group_size.unwrap_or_default())
            }
            UR_KERNEL_GROUP_INFO_COMPILE_MAX_LINEAR_WORK_GROUP_SIZE => {
                info.value(variant.max_linear_group_size.unwrap_or_default())
            }
            other => Err(unknown("group query", other.0)),
        }
    })
}

/// Answers a query about a kernel's sub-groups on a device.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urKernelGetSubGroupInfo(
    hKernel: ur_kernel_handle_t,
    hDevice: ur_device_handle_t,
    propName: ur_kernel_sub_group_info_t,
    propSize: usize,
    pPropValue: *mut c_void,
    pPropSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urKernelGetSubGroupInfo, {
        // SAFETY: `hKernel` and `hDevice` are null or live; the answer has room for `propSize`
        // bytes.
        let (kernel, device, info) = unsafe {
            (
                Kernel::from_raw(hKernel)?,
                Device::from_raw(hDevice)?,
                Info::new(propSize, pPropValue, pPropSizeRet)?,
            )
        };
        let known = &kernel.on(&device)?.info;
        info.value(match propName {
            UR_KERNEL_SUB_GROUP_INFO_MAX_SUB_GROUP_SIZE => known.max_sub_group_size,
            UR_KERNEL_SUB_GROUP_INFO_MAX_NUM_SUB_GROUPS => known.max_sub_groups,
            UR_KERNEL_SUB_GROUP_INFO_COMPILE_NUM_SUB_GROUPS => known.required_sub_groups,
            UR_KERNEL_SUB_GROUP_INFO_SUB_GROUP_SIZE_INTEL => known.required_sub_group_size,
            other => return Err(unknown("sub-group query", other.0)),
        })
    })
}

/// Sets a kernel's cache preference. Every kernel may already reach all USM, directly or not.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urKernelSetExecInfo(
    hKernel: ur_kernel_handle_t,
    propName: ur_kernel_exec_info_t,
    propSize: usize,
    pProperties: *const ur_kernel_exec_info_properties_t,
    pPropValue: *const c_void,
) -> ur_result_t {
    entry!(urKernelSetExecInfo, {
        // SAFETY: `hKernel` is null or live.
        let kernel = unsafe { Kernel::from_raw(hKernel) }?;
        let _ = (address!(pPropValue)?, pProperties);
        match propName {
            UR_KERNEL_EXEC_INFO_USM_INDIRECT_ACCESS | UR_KERNEL_EXEC_INFO_USM_PTRS => Ok(()),
            UR_KERNEL_EXEC_INFO_CACHE_CONFIG => {
                ensure!(
                    propSize >= size_of::<ur_kernel_cache_config_t>(),
                    UR_RESULT_ERROR_INVALID_SIZE,
                    "a cache config does not fit in {propSize} bytes"
                );
                // SAFETY: `pPropValue` is not null, and holds this property's type.
                let config =
                    unsafe { pPropValue.cast::<ur_kernel_cache_config_t>().read_unaligned() };
                ensure!(
                    config.0 <= UR_KERNEL_CACHE_CONFIG_LARGE_DATA.0,
                    UR_RESULT_ERROR_INVALID_VALUE,
                    "{} is no cache config",
                    config.0
                );
                kernel.variants().try_for_each(|variant| variant.backend.set_cache_config(config))
            }
            other => Err(unknown("execution setting", other.0)),
        }
    })
}

/// Answers `UR_RESULT_ERROR_UNSUPPORTED_FEATURE`. Set them on the program, before its build.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urKernelSetSpecializationConstants(
    hKernel: ur_kernel_handle_t,
    count: u32,
    pSpecConstants: *const ur_specialization_constant_info_t,
) -> ur_result_t {
    entry!(urKernelSetSpecializationConstants, {
        // SAFETY: `hKernel` is null or live.
        unsafe { Kernel::from_raw(hKernel) }?;
        // SAFETY: `pSpecConstants` is null or has `count` entries.
        unsafe { filled_list!(pSpecConstants, count) }?;
        Err(Error::unsupported("specialization constants set on a kernel"))
    })
}

/// Gives the driver's own kernel or function.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urKernelGetNativeHandle(
    hKernel: ur_kernel_handle_t,
    phNativeKernel: *mut ur_native_handle_t,
) -> ur_result_t {
    entry!(urKernelGetNativeHandle, {
        // SAFETY: `hKernel` is null or live.
        let kernel = unsafe { Kernel::from_raw(hKernel) }?;
        kernel.context.devices[0].platform.check_native_handles()?;
        // SAFETY: `phNativeKernel` is null or writable.
        unsafe { output!(phNativeKernel) }?.write(kernel.first.backend.native()?);
        Ok(())
    })
}

/// Wraps a kernel or function of the application's. `hProgram` may be null.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urKernelCreateWithNativeHandle(
    hNativeKernel: ur_native_handle_t,
    hContext: ur_context_handle_t,
    hProgram: ur_program_handle_t,
    pProperties: *const ur_kernel_native_properties_t,
    phKernel: *mut ur_kernel_handle_t,
) -> ur_result_t {
    entry!(urKernelCreateWithNativeHandle, {
        // SAFETY: `hContext` and `hProgram` are null or live; `phKernel` is null or writable.
        let (context, program, place) = unsafe {
            (Context::from_raw(hContext)?, Program::from_optional(hProgram)?, output!(phKernel)?)
        };
        context.devices[0].platform.check_native_handles()?;
        let program = program.map(|program| program.share());
        program.iter().try_for_each(|program| program.belongs_to(&context))?;
        // SAFETY: `pProperties` is null or readable; the native handle is a live object of this
        // kind.
        let made = unsafe {
            Kernel::import(context.share(), program, imported!(nonzero hNativeKernel, pProperties))
        }?;
        place.write(made.into_raw());
        Ok(())
    })
}

unsafe fn suggest(
    kernel: ur_kernel_handle_t,
    queue: ur_queue_handle_t,
    dimensions: u32,
    pGlobalWorkOffset: *const usize,
    global: *const usize,
    pSuggestedLocalWorkSize: *mut usize,
) -> Result<()> {
    // SAFETY: the arguments are a caller's, as they came, so the result has one size per dimension.
    unsafe {
        let (kernel, queue) = (Kernel::from_raw(kernel)?, Queue::from_raw(queue)?);
        let _ = (address!(pGlobalWorkOffset)?, address!(pSuggestedLocalWorkSize)?);
        let mut shape = range::shape(dimensions, pGlobalWorkOffset, global, null())?;
        shape.global = shape.global.map(|size| size.max(1));
        let variant = kernel.for_launch(&queue.context, &queue.device)?;
        let group = variant.suggest_group_size(&shape)?;
        pSuggestedLocalWorkSize.copy_from_nonoverlapping(group.as_ptr(), dimensions as usize);
    }
    Ok(())
}

/// Suggests a group size that divides a range.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urKernelGetSuggestedLocalWorkSize(
    hKernel: ur_kernel_handle_t,
    hQueue: ur_queue_handle_t,
    numWorkDim: u32,
    pGlobalWorkOffset: *const usize,
    pGlobalWorkSize: *const usize,
    pSuggestedLocalWorkSize: *mut usize,
) -> ur_result_t {
    entry!(urKernelGetSuggestedLocalWorkSize, {
        // SAFETY: the handles are null or live, and each array is null or has `numWorkDim` entries.
        unsafe {
            suggest(
                hKernel,
                hQueue,
                numWorkDim,
                pGlobalWorkOffset,
                pGlobalWorkSize,
                pSuggestedLocalWorkSize,
            )
        }
    })
}

/// Like `urKernelGetSuggestedLocalWorkSize`. The arguments are checked, and do not change the answer.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urKernelGetSuggestedLocalWorkSizeWithArgs(
    hKernel: ur_kernel_handle_t,
    hQueue: ur_queue_handle_t,
    numWorkDim: u32,
    pGlobalWorkOffset: *const usize,
    pGlobalWorkSize: *const usize,
    numArgs: u32,
    pArgs: *const ur_exp_kernel_arg_properties_t,
    pSuggestedLocalWorkSize: *mut usize,
) -> ur_result_t {
    entry!(urKernelGetSuggestedLocalWorkSizeWithArgs, {
        // SAFETY: `hKernel` is null or live.
        let kernel = unsafe { Kernel::from_raw(hKernel) }?;
        // SAFETY: `pArgs` is null or has `numArgs` entries.
        unsafe { list!(pArgs, numArgs) }?
            .iter()
            // SAFETY: each argument's value is what its type and size say.
            .try_for_each(|argument| unsafe { arguments::read(&kernel, argument) }.map(drop))?;
        // SAFETY: the handles are null or live, and each array is null or has `numWorkDim` entries.
        unsafe {
            suggest(
                hKernel,
                hQueue,
                numWorkDim,
                pGlobalWorkOffset,
                pGlobalWorkSize,
                pSuggestedLocalWorkSize,
            )
        }
    })
}

/// Tells how many groups of a size a cooperative launch may have.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urKernelSuggestMaxCooperativeGroupCount(
    hKernel: ur_kernel_handle_t,
    hDevice: ur_device_handle_t,
    workDim: u32,
    pLocalWorkSize: *const usize,
    dynamicSharedMemorySize: usize,
    pGroupCountRet: *mut u32,
) -> ur_result_t {
    entry!(urKernelSuggestMaxCooperativeGroupCount, {
        // SAFETY: `hKernel` and `hDevice` are null or live; `pGroupCountRet` is null or writable.
        let (kernel, device, place) = unsafe {
            (Kernel::from_raw(hKernel)?, Device::from_raw(hDevice)?, output!(pGroupCountRet)?)
        };
        address!(pLocalWorkSize)?;
        // SAFETY: each array is null or has `workDim` entries.
        let group = unsafe { range::axes(range::dimensions(workDim)?, pLocalWorkSize, 1) }
            .unwrap_or_default();
        ensure!(
            !group.contains(&0),
            UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE,
            "the group {group:?} is empty"
        );
        place.write(
            kernel.on(&device)?.backend.max_cooperative_groups(group, dynamicSharedMemorySize)?,
        );
        Ok(())
    })
}
