//! What a program holds: its builds, binaries, functions and device globals.

use std::ffi::{c_char, c_void};

use urchin_abi::*;
use urchin_hal::Result;
use urchin_hal::backend::Stage;
use urchin_hal::memory::Location;
use urchin_hal::transfer::{RectCopy, Transfer};

use super::check::info::Info;
use super::check::pointers::{offer, unknown};
use super::check::rect::part;
use super::destination::{Destination, Enqueue};
use crate::core::device::Device;
use crate::core::event::Event;
use crate::core::handle::Handle;
use crate::core::program::Program;
use crate::schedule::Completion;

/// Answers a query about a program.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urProgramGetInfo(
    hProgram: ur_program_handle_t,
    propName: ur_program_info_t,
    propSize: usize,
    pPropValue: *mut c_void,
    pPropSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urProgramGetInfo, {
        // SAFETY: `hProgram` is null or live; the answer has room for `propSize` bytes.
        let (program, info) = unsafe {
            (Program::from_raw(hProgram)?, Info::new(propSize, pPropValue, pPropSizeRet)?)
        };
        let builds = program.builds();
        let devices = builds.iter().map(|(place, _)| program.context.devices[*place].raw());
        let binaries =
            || builds.iter().map(|(_, build)| build.module.binary()).collect::<Result<Vec<_>>>();
        let kernels = || program.executable_at(program.first_executable())?.kernel_names();
        match propName {
            UR_PROGRAM_INFO_REFERENCE_COUNT => info.value(program.reference_count()),
            UR_PROGRAM_INFO_CONTEXT => info.value(program.context.raw()),
            UR_PROGRAM_INFO_NUM_DEVICES => info.value(builds.len() as u32),
            UR_PROGRAM_INFO_DEVICES => info.list(&devices.collect::<Vec<_>>()),
            UR_PROGRAM_INFO_IL => info.list(&program.il),
            UR_PROGRAM_INFO_BINARY_SIZES => {
                info.list(&binaries()?.iter().map(Vec::len).collect::<Vec<_>>())
            }
            UR_PROGRAM_INFO_BINARIES => {
                // The caller passes an array of pointers, each null or with room for its binary.
                if let Some(targets) = info.reserve(builds.len() * size_of::<*mut u8>())? {
                    // SAFETY: the answer is an array with one pointer for each build.
                    let targets = unsafe { list!(targets.cast::<*mut u8>(), builds.len()) }?;
                    for (target, binary) in
                        targets.iter().zip(binaries()?).filter(|(target, _)| !target.is_null())
                    {
                        // SAFETY: the caller made each target as long as its binary's size.
                        unsafe { target.copy_from_nonoverlapping(binary.as_ptr(), binary.len()) };
                    }
                }
                Ok(())
            }
            UR_PROGRAM_INFO_NUM_KERNELS => info.value(kernels()?.len()),
            UR_PROGRAM_INFO_KERNEL_NAMES => info.text(&kernels()?.join(";")),
            other => Err(unknown("program query", other.0)),
        }
    })
}

/// Answers a query about a program's last build for a device.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urProgramGetBuildInfo(
    hProgram: ur_program_handle_t,
    hDevice: ur_device_handle_t,
    propName: ur_program_build_info_t,
    propSize: usize,
    pPropValue: *mut c_void,
    pPropSizeRet: *mut usize,
) -> ur_result_t {
    entry!(urProgramGetBuildInfo, {
        // SAFETY: `hProgram` and `hDevice` are null or live; the answer has room for `propSize`
        // bytes.
        let (program, device, info) = unsafe {
            (
                Program::from_raw(hProgram)?,
                Device::from_raw(hDevice)?,
                Info::new(propSize, pPropValue, pPropSizeRet)?,
            )
        };
        // libsycl asks for the log of every device in the context.
        let build = program.build_at(program.context.index_of(&device)?).ok();
        match propName {
            UR_PROGRAM_BUILD_INFO_STATUS => {
                info.value(build.map_or(UR_PROGRAM_BUILD_STATUS_NONE, |build| build.status))
            }
            UR_PROGRAM_BUILD_INFO_OPTIONS => {
                info.text(&build.map(|build| build.options).unwrap_or_default())
            }
            UR_PROGRAM_BUILD_INFO_LOG => {
                info.text(&build.map(|build| build.module.log()).unwrap_or_default())
            }
            UR_PROGRAM_BUILD_INFO_BINARY_TYPE => {
                info.value(match build.map(|build| build.module.stage()) {
                    Some(Stage::Executable) => UR_PROGRAM_BINARY_TYPE_EXECUTABLE,
                    Some(Stage::Object) => UR_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                    Some(Stage::Source) | None => UR_PROGRAM_BINARY_TYPE_NONE,
                })
            }
            other => Err(unknown("build query", other.0)),
        }
    })
}

/// Gives a function's address on a device, where the driver tells it.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urProgramGetFunctionPointer(
    hDevice: ur_device_handle_t,
    hProgram: ur_program_handle_t,
    pFunctionName: *const c_char,
    ppFunctionPointer: *mut *mut c_void,
) -> ur_result_t {
    entry!(urProgramGetFunctionPointer, {
        // SAFETY: `hDevice` and `hProgram` are null or live.
        let (device, program) =
            unsafe { (Device::from_raw(hDevice)?, Program::from_raw(hProgram)?) };
        // SAFETY: `ppFunctionPointer` is null or writable; `pFunctionName` is null or a C string.
        let (name, place) = unsafe { (text!(pFunctionName)?, output!(ppFunctionPointer)?) };
        let module = program.executable_at(program.context.index_of(&device)?)?;
        place.write(module.function_pointer(name)? as *mut c_void);
        Ok(())
    })
}

/// Gives a device global's address and, unless `pGlobalVariableSizeRet` is null, its size.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urProgramGetGlobalVariablePointer(
    hDevice: ur_device_handle_t,
    hProgram: ur_program_handle_t,
    pGlobalVariableName: *const c_char,
    pGlobalVariableSizeRet: *mut usize,
    ppGlobalVariablePointerRet: *mut *mut c_void,
) -> ur_result_t {
    entry!(urProgramGetGlobalVariablePointer, {
        // SAFETY: `hDevice` and `hProgram` are null or live.
        let (device, program) =
            unsafe { (Device::from_raw(hDevice)?, Program::from_raw(hProgram)?) };
        // SAFETY: `ppGlobalVariablePointerRet` is null or writable; `pGlobalVariableName` is null
        // or a C string.
        let (name, place) =
            unsafe { (text!(pGlobalVariableName)?, output!(ppGlobalVariablePointerRet)?) };
        let global = program.global(&device, name)?;
        place.write(global.base as *mut c_void);
        // SAFETY: `pGlobalVariableSizeRet` is null or writable.
        unsafe { offer(pGlobalVariableSizeRet, global.size) };
        Ok(())
    })
}

unsafe fn copy_global(
    to: Enqueue<'_>,
    kind: ur_command_t,
    (program, name): (ur_program_handle_t, *const c_char),
    (offset, size): (usize, usize),
    host: *const c_void,
) -> Result<()> {
    // SAFETY: the arguments are a caller's, as they came.
    let (program, name) = unsafe { (Program::from_raw(program)?, text!(name)?) };
    let host = to.locate("host memory", address!(host)?, size)?;
    let global = program.global(to.device(), name)?;
    part("device global", offset, size, global.size)
        .map_err(|error| error.with_code(UR_RESULT_ERROR_INVALID_VALUE))?;
    if size == 0 {
        return to.accept_nothing(kind, &[]);
    }
    let global = Location {
        address: global.base + offset,
        kind: to.context().memory.kind_of(&global, to.device()),
    };
    let (dst, src) = if kind == UR_COMMAND_DEVICE_GLOBAL_VARIABLE_READ {
        (host, global)
    } else {
        (global, host)
    };
    // SAFETY: the caller keeps the memory that it names valid until the command has ended.
    unsafe { to.accept(kind, &Transfer::Copy(RectCopy::linear(dst, src, size)), &[]) }
}

/// Copies `count` bytes into a device global at `offset`.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueDeviceGlobalVariableWrite(
    hQueue: ur_queue_handle_t,
    hProgram: ur_program_handle_t,
    name: *const c_char,
    blockingWrite: bool,
    count: usize,
    offset: usize,
    pSrc: *const c_void,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueDeviceGlobalVariableWrite, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        let to = unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?
            .blocking(blockingWrite);
        // SAFETY: the program is null or live, `name` is null or a C string, and the host memory
        // stays valid until the command has ended.
        unsafe {
            copy_global(
                to,
                UR_COMMAND_DEVICE_GLOBAL_VARIABLE_WRITE,
                (hProgram, name),
                (offset, count),
                pSrc,
            )
        }?;
        if count == size_of::<usize>() && numEventsInWaitList == 0 && !phEvent.is_null() {
            // SAFETY: `phEvent` is null or live.
            wait_unless_gated(&unsafe { Event::from_raw(*phEvent) }?.completion());
        }
        Ok(())
    })
}

/// libsycl uses such a write to point a global at its memory. If it later finds this write pending
/// and an earlier event complete, it releases the wrong event and keeps using it. So the write is
/// waited for here.
fn wait_unless_gated(write: &Completion) {
    if !write.is_gated() {
        // The event reports any failure.
        let _ = write.wait();
    }
}

/// Copies `count` bytes at `offset` out of a device global.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urEnqueueDeviceGlobalVariableRead(
    hQueue: ur_queue_handle_t,
    hProgram: ur_program_handle_t,
    name: *const c_char,
    blockingRead: bool,
    count: usize,
    offset: usize,
    pDst: *mut c_void,
    numEventsInWaitList: u32,
    phEventWaitList: *const ur_event_handle_t,
    phEvent: *mut ur_event_handle_t,
) -> ur_result_t {
    entry!(urEnqueueDeviceGlobalVariableRead, {
        // SAFETY: the queue and the events are null or live, and `phEvent` is null or writable.
        let to = unsafe { Enqueue::new(hQueue, numEventsInWaitList, phEventWaitList, phEvent) }?
            .blocking(blockingRead);
        // SAFETY: the program is null or live, `name` is null or a C string, and the host memory
        // stays valid until the command has ended.
        unsafe {
            copy_global(
                to,
                UR_COMMAND_DEVICE_GLOBAL_VARIABLE_READ,
                (hProgram, name),
                (offset, count),
                pDst,
            )
        }
    })
}
