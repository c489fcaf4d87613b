//! Creating and building programs.

use std::ffi::{c_char, c_void};

use urchin_abi::*;
use urchin_hal::backend::{ProgramBytes, SpecConstant, Stage};
use urchin_hal::{Error, Result, ensure};

use super::check::metadata;
use super::check::pointers::{handles, known_flags, options};
use crate::core::context::Context;
use crate::core::device::Device;
use crate::core::handle::Handle;
use crate::core::program::Program;

/// Each device's index in the context, in the order given.
unsafe fn places(
    context: &Context,
    phDevices: *mut ur_device_handle_t,
    numDevices: u32,
) -> Result<Vec<usize>> {
    // SAFETY: the list has that many handles, each null or live.
    let devices = unsafe { handles::<Device>(filled_list!(phDevices, numDevices)?) }?;
    devices.iter().map(|device| context.index_of(device)).collect()
}

/// Creates a program for every device of a context: from SPIR-V, or on CUDA also from PTX.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urProgramCreateWithIL(
    hContext: ur_context_handle_t,
    pIL: *const c_void,
    length: usize,
    pProperties: *const ur_program_properties_t,
    phProgram: *mut ur_program_handle_t,
) -> ur_result_t {
    entry!(urProgramCreateWithIL, {
        // SAFETY: `hContext` is null or live; `phProgram` is null or writable.
        let (context, place) = unsafe { (Context::from_raw(hContext)?, output!(phProgram)?) };
        address!(pIL)?;
        // SAFETY: `pIL` is null or has `length` entries.
        let il = ProgramBytes::Il(unsafe { filled_list!(pIL.cast::<u8>(), length) }?);
        let codes: Vec<_> = (0..context.devices.len()).map(|place| (place, il)).collect();
        // SAFETY: `pProperties` is null or readable, with the entries that it counts.
        let made = Program::new(context.share(), &codes, unsafe { metadata::read(pProperties) }?)?;
        place.write(made.into_raw());
        Ok(())
    })
}

/// Creates a program from one binary for each device: PTX, a cubin or a fatbin on CUDA, a code
/// object on HIP, and SPIR-V or the driver's own format on Level Zero and OpenCL.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urProgramCreateWithBinary(
    hContext: ur_context_handle_t,
    numDevices: u32,
    phDevices: *mut ur_device_handle_t,
    pLengths: *mut usize,
    ppBinaries: *mut *const u8,
    pProperties: *const ur_program_properties_t,
    phProgram: *mut ur_program_handle_t,
) -> ur_result_t {
    entry!(urProgramCreateWithBinary, {
        // SAFETY: `hContext` is null or live; `phProgram` is null or writable.
        let (context, place) = unsafe { (Context::from_raw(hContext)?, output!(phProgram)?) };
        // SAFETY: `ppBinaries` is null or has `numDevices` entries.
        let binaries = unsafe { filled_list!(ppBinaries, numDevices) }?
            .iter()
            .zip(unsafe { filled_list!(pLengths, numDevices) }?);
        // SAFETY: `phDevices` is null or has `numDevices` handles, each null or live.
        let codes = unsafe { places(&context, phDevices, numDevices) }?.into_iter().zip(binaries);
        let codes = codes.map(|(place, (&binary, &length))| {
            // SAFETY: `binary` is null or has `length` entries.
            Ok((place, ProgramBytes::Binary(unsafe { filled_list!(binary, length) }?)))
        });
        let codes = codes.collect::<Result<Vec<_>>>()?;
        // SAFETY: `pProperties` is null or readable, with the entries that it counts.
        let made = Program::new(context.share(), &codes, unsafe { metadata::read(pProperties) }?)?;
        place.write(made.into_raw());
        Ok(())
    })
}

unsafe fn build_all(
    context: ur_context_handle_t,
    program: ur_program_handle_t,
    goal: Stage,
    text: *const c_char,
) -> Result<()> {
    // SAFETY: the arguments are a caller's, as they came.
    let (context, program, options) =
        unsafe { (Context::from_raw(context)?, Program::from_raw(program)?, options(text)) };
    program.belongs_to(&context)?;
    program.build(&program.places(), goal, &options)
}

unsafe fn build_some(
    program: ur_program_handle_t,
    (devices, count): (*mut ur_device_handle_t, u32),
    flags: ur_exp_program_flags_t,
    goal: Stage,
    text: *const c_char,
) -> Result<()> {
    // SAFETY: the arguments are a caller's, as they came.
    unsafe {
        let program = Program::from_raw(program)?;
        known_flags("program", flags, UR_EXP_PROGRAM_FLAGS_MASK)?;
        program.build(&places(&program.context, devices, count)?, goal, &options(text))
    }
}

/// Builds a program for all its devices. The last error of a failure holds the driver's log.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urProgramBuild(
    hContext: ur_context_handle_t,
    hProgram: ur_program_handle_t,
    pOptions: *const c_char,
) -> ur_result_t {
    // SAFETY: the handles are null or live, lists have their lengths, and `pOptions` is null or a C
    // string.
    entry!(urProgramBuild, unsafe { build_all(hContext, hProgram, Stage::Executable, pOptions) })
}

/// Builds a program for some of its devices.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urProgramBuildExp(
    hProgram: ur_program_handle_t,
    numDevices: u32,
    phDevices: *mut ur_device_handle_t,
    flags: ur_exp_program_flags_t,
    pOptions: *const c_char,
) -> ur_result_t {
    // SAFETY: the handles are null or live, lists have their lengths, and `pOptions` is null or a C
    // string.
    entry!(urProgramBuildExp, unsafe {
        build_some(hProgram, (phDevices, numDevices), flags, Stage::Executable, pOptions)
    })
}

/// Compiles a program for all its devices, to be linked.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urProgramCompile(
    hContext: ur_context_handle_t,
    hProgram: ur_program_handle_t,
    pOptions: *const c_char,
) -> ur_result_t {
    // SAFETY: the handles are null or live, lists have their lengths, and `pOptions` is null or a C
    // string.
    entry!(urProgramCompile, unsafe { build_all(hContext, hProgram, Stage::Object, pOptions) })
}

/// Compiles a program for some of its devices, to be linked.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urProgramCompileExp(
    hProgram: ur_program_handle_t,
    numDevices: u32,
    phDevices: *mut ur_device_handle_t,
    flags: ur_exp_program_flags_t,
    pOptions: *const c_char,
) -> ur_result_t {
    // SAFETY: the handles are null or live, lists have their lengths, and `pOptions` is null or a C
    // string.
    entry!(urProgramCompileExp, unsafe {
        build_some(hProgram, (phDevices, numDevices), flags, Stage::Object, pOptions)
    })
}

unsafe fn link(
    context: ur_context_handle_t,
    devices: Option<(*mut ur_device_handle_t, u32)>,
    flags: ur_exp_program_flags_t,
    (phPrograms, count): (*const ur_program_handle_t, u32),
    text: *const c_char,
    phProgram: *mut ur_program_handle_t,
) -> Result<()> {
    // SAFETY: the arguments are a caller's, as they came.
    unsafe {
        // The spec requires a null program after any failure that has no build log.
        let linked = output!(phProgram).map(|place| place.write(std::ptr::null_mut()));
        let (context, linked) = (Context::from_raw(context)?, linked?);
        known_flags("program", flags, UR_EXP_PROGRAM_FLAGS_MASK)?;
        let programs = handles::<Program>(filled_list!(phPrograms, count)?)?;
        programs.iter().try_for_each(|program| program.belongs_to(&context))?;
        let places = devices.map_or_else(
            || Ok(programs[0].places()),
            |(devices, count)| places(&context, devices, count),
        )?;
        let (program, outcome) =
            Program::link(context.share(), &places, &programs, &options(text))?;
        *linked = program.into_raw();
        outcome
    }
}

/// Links compiled programs into a new one. After `UR_RESULT_ERROR_PROGRAM_LINK_FAILURE`,
/// `*phProgram` holds the log and has to be released.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urProgramLink(
    hContext: ur_context_handle_t,
    count: u32,
    phPrograms: *const ur_program_handle_t,
    pOptions: *const c_char,
    phProgram: *mut ur_program_handle_t,
) -> ur_result_t {
    // SAFETY: the handles are null or live, lists have their lengths, and `pOptions` is null or a C
    // string.
    entry!(urProgramLink, unsafe {
        link(hContext, None, 0, (phPrograms, count), pOptions, phProgram)
    })
}

/// Like `urProgramLink`, for some of the programs' devices.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urProgramLinkExp(
    hContext: ur_context_handle_t,
    numDevices: u32,
    phDevices: *mut ur_device_handle_t,
    flags: ur_exp_program_flags_t,
    count: u32,
    phPrograms: *const ur_program_handle_t,
    pOptions: *const c_char,
    phProgram: *mut ur_program_handle_t,
) -> ur_result_t {
    // SAFETY: the handles are null or live, lists have their lengths, and `pOptions` is null or a C
    // string.
    entry!(urProgramLinkExp, unsafe {
        link(
            hContext,
            Some((phDevices, numDevices)),
            flags,
            (phPrograms, count),
            pOptions,
            phProgram,
        )
    })
}

/// Adds a reference to a program.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urProgramRetain(hProgram: ur_program_handle_t) -> ur_result_t {
    // SAFETY: `hProgram` is null or live.
    entry!(urProgramRetain, unsafe { Program::from_raw(hProgram) }?.retain())
}

/// Gives up a reference to a program. Its kernels stay usable.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urProgramRelease(hProgram: ur_program_handle_t) -> ur_result_t {
    // SAFETY: `hProgram` is null or live.
    entry!(urProgramRelease, unsafe { Program::from_raw(hProgram) }?.release())
}

/// Sets specialization constants of a SPIR-V program, for its next build.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urProgramSetSpecializationConstants(
    hProgram: ur_program_handle_t,
    count: u32,
    pSpecConstants: *const ur_specialization_constant_info_t,
) -> ur_result_t {
    entry!(urProgramSetSpecializationConstants, {
        // SAFETY: `hProgram` is null or live; `pSpecConstants` is null or has `count` entries.
        let (program, given) =
            unsafe { (Program::from_raw(hProgram)?, filled_list!(pSpecConstants, count)?) };
        if !program.takes_constants()? {
            return Err(Error::unsupported("specialization constants set on a program"));
        }
        let constants =
            given.iter().map(|&ur_specialization_constant_info_t { id, size, pValue }| {
                // SPIR-V's constants are scalars.
                let is_given = !pValue.is_null() && (1..=size_of::<u128>()).contains(&size);
                ensure!(
                    is_given,
                    UR_RESULT_ERROR_INVALID_VALUE,
                    "specialization constant {id} is null, or no scalar with {size} bytes"
                );
                Ok(SpecConstant {
                    id,
                    // SAFETY: `pValue` is null or has `size` entries.
                    value: unsafe { list!(pValue.cast::<u8>(), size) }?.to_vec(),
                })
            });
        program.specialize(constants.collect::<Result<_>>()?)
    })
}

/// Gives the driver's own program or module, for the first device that it is built for. Where only
/// a built program has one, this builds it.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urProgramGetNativeHandle(
    hProgram: ur_program_handle_t,
    phNativeProgram: *mut ur_native_handle_t,
) -> ur_result_t {
    entry!(urProgramGetNativeHandle, {
        // SAFETY: `hProgram` is null or live; `phNativeProgram` is null or writable.
        let (program, place) = unsafe { (Program::from_raw(hProgram)?, output!(phNativeProgram)?) };
        program.context.devices[0].platform.check_native_handles()?;
        place.write(program.native()?);
        Ok(())
    })
}

/// Wraps a program or module of the application's.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn urProgramCreateWithNativeHandle(
    hNativeProgram: ur_native_handle_t,
    hContext: ur_context_handle_t,
    pProperties: *const ur_program_native_properties_t,
    phProgram: *mut ur_program_handle_t,
) -> ur_result_t {
    entry!(urProgramCreateWithNativeHandle, {
        // SAFETY: `hContext` is null or live; `phProgram` is null or writable.
        let (context, place) = unsafe { (Context::from_raw(hContext)?, output!(phProgram)?) };
        context.devices[0].platform.check_native_handles()?;
        // SAFETY: `pProperties` is null or readable; the native handle is a live object of this
        // kind.
        let made = unsafe {
            Program::import(context.share(), imported!(nonzero hNativeProgram, pProperties))
        }?;
        place.write(made.into_raw());
        Ok(())
    })
}
