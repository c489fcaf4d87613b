//! Choosing, building and asking about programs.

use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{Argument, Kernel, Launch, Plain, Program};

use super::objects::counts;
use crate::Demand::{Spec, Urchin};
use crate::case::Catalog;
use crate::kernels::{IMAGES, Image, built, bytes_of};
use crate::outcome::{Outcome, Stop, same, same_bytes, supported};
use crate::rig::Rig;

pub fn add(catalog: &mut Catalog) {
    catalog.code(
        "program/select",
        Spec,
        "A device picks its own binary from a list, wherever that stands.",
        selection,
    );
    catalog.code("program/build", Spec, "A built program says so, and its kernels run.", build);
    catalog.code(
        "program/compile-and-link",
        Spec,
        "A program that is compiled and then linked runs.",
        link,
    );
    catalog.code("program/binary", Spec, "A program made from another's binary runs.", binary);
    catalog.code(
        "program/specialization",
        Spec,
        "A specialization constant has the value that was set before the build.",
        specialization,
    );
    catalog.code(
        "program/device-global",
        Spec,
        "Copies and kernels reach the same bytes of a device global.",
        global,
    );
    catalog.code(
        "program/required-group",
        Urchin,
        "The group size in a program's metadata binds its kernel.",
        required_group,
    );
    catalog.code(
        "program/release-order",
        Spec,
        "A kernel outlives the release of its program.",
        release_order,
    );
    catalog.code(
        "program/none-on-the-host",
        Urchin,
        "A device either builds a program or says why it does not.",
        no_kernels,
    );
}

fn selection(rig: &Rig) -> Outcome {
    Image::of(&rig.device)?;
    let mut targets = [c"spir64", c"nvptx64", c"amdgcn", c"some-other-target"];
    let own = targets[rig.device.select_binary(&targets)?];
    (0..targets.len()).try_for_each(|_| {
        targets.rotate_left(1);
        same("the chosen target", targets[rig.device.select_binary(&targets)?], own)
    })
}

fn build(rig: &Rig) -> Outcome {
    let (program, device, mut size) = (rig.program()?, rig.device.raw(), 0);
    let mut status = UR_PROGRAM_BUILD_STATUS_NONE;
    let (room, out) = (size_of_val(&status), (&raw mut status).cast());
    ur!(
        rig,
        urProgramGetBuildInfo(
            program.raw(),
            device,
            UR_PROGRAM_BUILD_INFO_STATUS,
            room,
            out,
            null_mut()
        )
    )?;
    same("the build's status", status, UR_PROGRAM_BUILD_STATUS_SUCCESS)?;
    ur!(
        rig,
        urProgramGetBuildInfo(
            program.raw(),
            device,
            UR_PROGRAM_BUILD_INFO_LOG,
            0,
            null_mut(),
            &mut size
        )
    )?;
    require!(size > 0, "the log is not even an empty string");
    same("the program's context", program.info(UR_PROGRAM_INFO_CONTEXT)?, rig.context.raw())?;
    same("the program's devices", program.list(UR_PROGRAM_INFO_DEVICES)?, vec![device])?;
    counts("program", program, UR_PROGRAM_INFO_REFERENCE_COUNT)?;
    rig.check_program(program)
}

fn link(rig: &Rig) -> Outcome {
    let (object, context) =
        (Image::of(&rig.device)?.program(&rig.context, &rig.device)?, rig.context.raw());
    ur!(rig, urProgramCompile(context, object.raw(), null()))?;
    let linked: Program =
        rig.create(|out| ur!(rig, urProgramLink(context, 1, &object.raw(), null(), out)))?;
    drop(object);
    rig.check_program(&linked)
}

fn binary(rig: &Rig) -> Outcome {
    let program = rig.program()?;
    let mut bytes = vec![0u8; program.info(UR_PROGRAM_INFO_BINARY_SIZES)?];
    let mut places = [bytes.as_mut_ptr()];
    trusting!(program.raw_info(
        UR_PROGRAM_INFO_BINARIES,
        size_of_val(&places),
        places.as_mut_ptr().cast(),
        null_mut()
    ))?;
    let copy = rig.context.program_of_binary(&rig.device, &bytes)?;
    bytes.fill(0);
    copy.build()?;
    rig.check_program(&copy)
}

fn specialization(rig: &Rig) -> Outcome {
    let image = Image::of(&rig.device)?;
    supported(
        image.is_spirv(),
        "specialization constants but those that the SYCL runtime emulates",
    )?;
    rig.needs(UR_DEVICE_INFO_PROGRAM_SET_SPECIALIZATION_CONSTANTS, "specialization constants")?;
    let (program, value) = (image.program(&rig.context, &rig.device)?, 1234u32);
    let constant =
        ur_specialization_constant_info_t { id: 7, size: 4, pValue: (&raw const value).cast() };
    ur!(rig, urProgramSetSpecializationConstants(program.raw(), 1, &constant))?;
    program.build()?;
    for (program, expected) in [(&program, value), (rig.program()?, 1)] {
        let (kernel, out) = (program.kernel(c"conform_specialized")?, rig.counting()?);
        trusting!(
            rig.queue.launch(&Launch::new(&kernel, &[Argument::Pointer(out.start())], &[1]), &[])
        )?;
        same_bytes("the constant", &rig.queue.read(&out, 0, 4)?, &expected.to_le_bytes())?;
    }
    Ok(())
}

fn global(rig: &Rig) -> Outcome {
    let holder = match Image::of(&rig.device)?.is_spirv() {
        true => {
            let program = rig.context.program_of_il(include_bytes!("../../kernels/global.spv"))?;
            program.build().map(|()| program)?
        }
        false => rig.program()?.clone(),
    };
    let (program, queue, name) = (holder.raw(), rig.queue.raw(), c"conform_table".as_ptr());
    let (mut size, mut pointer, mut found) = (0, null_mut(), [0u8; 12]);
    ur!(
        rig,
        urProgramGetGlobalVariablePointer(rig.device.raw(), program, name, &mut size, &mut pointer)
    )?;
    same("the global's size", size, 16)?;
    let written = bytes_of(&[1, 2, 3, 4]);
    ur!(
        rig,
        urEnqueueDeviceGlobalVariableWrite(
            queue,
            program,
            name,
            true,
            16,
            0,
            written.as_ptr().cast(),
            0,
            null(),
            null_mut()
        )
    )?;
    let arguments = [Argument::Pointer(pointer.cast()), Argument::Value(&10u32.to_le_bytes())];
    let kernel = rig.kernel(c"conform_multiply")?;
    trusting!(rig.queue.launch(&Launch::new(&kernel, &arguments, &[3]), &[]))?;
    ur!(
        rig,
        urEnqueueDeviceGlobalVariableRead(
            queue,
            program,
            name,
            true,
            12,
            4,
            found.as_mut_ptr().cast(),
            0,
            null(),
            null_mut()
        )
    )?;
    same_bytes("the global", &found, &bytes_of(&[20, 30, 4]))
}

pub fn group_info<T: Plain + Default, const N: usize>(
    rig: &Rig,
    kernel: &Kernel,
    query: ur_kernel_group_info_t,
) -> Outcome<[T; N]> {
    let mut answer = [T::default(); N];
    let (size, out) = (size_of_val(&answer), answer.as_mut_ptr().cast());
    ur!(rig, urKernelGetGroupInfo(kernel.raw(), rig.device.raw(), query, size, out, null_mut()))?;
    Ok(answer)
}

/// The suite's program with `metadata`, built.
pub fn program_with(
    rig: &Rig,
    metadata: &[ur_program_metadata_t],
) -> Outcome<urchin_client::Result<Program>> {
    rig.program()?;
    let (image, context) = (Image::of(&rig.device)?, rig.context.raw());
    let (stype, count) = (UR_STRUCTURE_TYPE_PROGRAM_PROPERTIES, metadata.len() as u32);
    let properties =
        &ur_program_properties_t { stype, pNext: null_mut(), count, pMetadatas: metadata.as_ptr() };
    let (mut start, mut length, mut raw) = (image.bytes.as_ptr(), image.bytes.len(), null_mut());
    let created = match image.is_spirv() {
        true => {
            ur!(rig, urProgramCreateWithIL(context, start.cast(), length, properties, &mut raw))
        }
        false => ur!(
            rig,
            urProgramCreateWithBinary(
                context,
                1,
                &mut rig.device.raw(),
                &mut length,
                &mut start,
                properties,
                &mut raw
            )
        ),
    };
    let program = created.map(|()| trusting!(Program::from_raw(rig.adapter(), raw)));
    Ok(program.and_then(|program| program.build().map(|()| program)))
}

/// DPC++ puts a size of eight bytes before the value.
pub fn group_metadata(value: &mut [u32]) -> ur_program_metadata_t {
    ur_program_metadata_t {
        pName: c"conform_add@reqd_work_group_size".as_ptr(),
        r#type: UR_PROGRAM_METADATA_TYPE_BYTE_ARRAY,
        size: size_of_val(value),
        value: ur_program_metadata_value_t { pData: value.as_mut_ptr().cast() },
    }
}

fn required_group(rig: &Rig) -> Outcome {
    let program = program_with(rig, &[group_metadata(&mut [96, 0, 8, 1, 1])])??;
    let (kernel, data) = (program.kernel(c"conform_add")?, rig.counting()?);
    same(
        "the required group",
        group_info(rig, &kernel, UR_KERNEL_GROUP_INFO_COMPILE_WORK_GROUP_SIZE)?,
        [8usize, 1, 1],
    )?;
    let arguments = [Argument::Pointer(data.start()), Argument::Value(&[0; 4])];
    let launch = Launch { group: &[16], ..Launch::new(&kernel, &arguments, &[64]) };
    let code = trusting!(rig.queue.launch(&launch, &[])).err().map(|error| error.code);
    same("the error for another group", code, Some(UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE))?;
    rig.check_program(&program)
}

fn release_order(rig: &Rig) -> Outcome {
    let (kernel, data) =
        (built(&rig.context, &rig.device)?.kernel(c"conform_add")?, rig.counting()?);
    crate::kernels::apply(&rig.queue, &kernel, Argument::Pointer(data.start()), 1, &[])?;
    drop(kernel);
    rig.holds("the kernel's output", &data, &crate::kernels::words(|index| index + 1))
}

fn no_kernels(rig: &Rig) -> Outcome {
    let Err(Stop::Unsupported(_)) = Image::of(&rig.device) else { return rig.program().map(drop) };
    let error =
        rig.context.program_of_il(IMAGES[0].bytes).and_then(|program| program.build()).err();
    require!(
        error.is_some_and(|error| error.message.contains("kernel")),
        "a program is not refused for what it is"
    );
    Ok(())
}
