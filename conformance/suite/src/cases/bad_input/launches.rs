//! Programs and launches that must be refused.

use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{Argument, Command, Extras, Launch, Result};

use super::{Refusals, Scene};
use crate::Demand::{self, Spec, Urchin};
use crate::Outcome;
use crate::cases::programs::{group_metadata, program_with};
use crate::kernels::{IMAGES, Image};
use crate::outcome::Stop;
use crate::rig::Rig;
use crate::script::noise;

const ONE: Argument<'_> = Argument::Value(&[1, 0, 0, 0]);
const BAD_GROUP: ur_result_t = UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE;
const BAD_RANGE: ur_result_t = UR_RESULT_ERROR_INVALID_WORK_DIMENSION;
const BAD_INDEX: ur_result_t = UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX;
const BAD_ARGUMENT: ur_result_t = UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE;

/// The range, the offset and the group of a launch of `conform_add`.
#[rustfmt::skip]
const RANGES: [(&str, Demand, ur_result_t, [&[usize]; 3]); 8] = [
    ("no-dimension", Spec, BAD_RANGE, [&[], &[], &[]]),
    ("four-dimensions", Spec, BAD_RANGE, [&[1; 4], &[], &[]]),
    ("empty-range", Spec, BAD_RANGE, [&[8, 0], &[], &[]]),
    ("empty-group", Spec, BAD_GROUP, [&[8], &[], &[0]]),
    ("ragged-group", Spec, BAD_GROUP, [&[10], &[], &[4]]),
    ("long-group", Spec, BAD_GROUP, [&[1 << 20], &[], &[1 << 20]]),
    ("large-group", Spec, BAD_GROUP, [&[64; 3], &[], &[64; 3]]),
    ("offset-wraps", Urchin, UR_RESULT_ERROR_INVALID_VALUE, [&[8], &[usize::MAX - 3], &[]]),
];

/// What follows its first argument.
#[rustfmt::skip]
const ARGUMENTS: [(&str, Demand, ur_result_t, &[Argument<'_>]); 5] = [
    ("missing-argument", Urchin, BAD_INDEX, &[]),
    ("extra-argument", Spec, BAD_INDEX, &[ONE, ONE]),
    ("empty-argument", Spec, BAD_ARGUMENT, &[Argument::Value(&[])]),
    ("long-argument", Spec, BAD_ARGUMENT, &[Argument::Value(&[1; 24])]),
    ("empty-local-argument", Urchin, BAD_ARGUMENT, &[Argument::Local(0)]),
];

pub fn add(list: &mut Refusals) {
    for (name, demand, code, [global, offset, group]) in RANGES {
        list.twins(&format!("launch/{name}"), demand, code, move |s, submit| {
            let (kernel, arguments) =
                (s.rig.kernel(c"conform_add")?, [Argument::Pointer(s.dst.start()), ONE]);
            submit(s, &Launch { offset, group, ..Launch::new(&kernel, &arguments, global) }.into())
        });
    }
    for (name, demand, code, rest) in ARGUMENTS {
        list.twins(&format!("launch/{name}"), demand, code, move |s, submit| {
            let arguments = [&[Argument::Pointer(s.dst.start())], rest].concat();
            submit(s, &Launch::new(&s.rig.kernel(c"conform_add")?, &arguments, &[8]).into())
        });
    }
    list.twins(
        "launch/too-much-local-memory",
        Urchin,
        UR_RESULT_ERROR_OUT_OF_RESOURCES,
        |s, submit| {
            let arguments = [
                Argument::Pointer(s.dst.start()),
                Argument::Local(32),
                Argument::Local(1 << 30),
                ONE,
            ];
            submit(
                s,
                &Launch {
                    group: &[8],
                    ..Launch::new(&s.rig.kernel(c"conform_reverse")?, &arguments, &[8])
                }
                .into(),
            )
        },
    );
    list.add("launch/skipped-argument", Urchin, BAD_INDEX, skip_an_argument);
    list.add("launch/flags", Spec, UR_RESULT_ERROR_INVALID_ENUMERATION, |s| with_flags(s, 1 << 30));
    list.add("launch/property-not-offered", Spec, UR_RESULT_ERROR_INVALID_OPERATION, |s| {
        let offered = s.rig.device.info::<u32>(UR_DEVICE_INFO_KERNEL_LAUNCH_CAPABILITIES)?;
        if offered & UR_KERNEL_LAUNCH_PROPERTIES_FLAG_COOPERATIVE != 0 {
            return Err(Stop::NotRun("the device offers the property".to_owned()));
        }
        with_flags(s, UR_KERNEL_LAUNCH_FLAG_COOPERATIVE)
    });
    programs(list);
}

/// Gives only the last of two.
#[rustfmt::skip]
fn skip_an_argument(s: &Scene<'_>) -> Outcome<Result> {
    let (kernel, queue, last) = (s.rig.kernel(c"conform_add")?, s.rig.queue.raw(), ONE.at(1));
    Ok(ur!(s.rig, urEnqueueKernelLaunchWithArgsExp(
        queue, kernel.raw(), 1, null(), &8, null(), 1, &last, null(), 0, null(), null_mut())))
}

fn with_flags(s: &Scene<'_>, flags: ur_kernel_launch_flags_t) -> Outcome<Result> {
    let (kernel, arguments) =
        (s.rig.kernel(c"conform_add")?, [Argument::Pointer(s.dst.start()), ONE]);
    let stype = UR_STRUCTURE_TYPE_KERNEL_LAUNCH_EXT_PROPERTIES;
    let properties = Some(&ur_kernel_launch_ext_properties_t { stype, pNext: null_mut(), flags });
    s.enqueue(&Command::Launch(
        Launch::new(&kernel, &arguments, &[8]),
        Extras { properties, ..Extras::default() },
    ))
}

fn programs(list: &mut Refusals) {
    let bad_binary = UR_RESULT_ERROR_INVALID_BINARY;
    list.add("program/no-target", Spec, bad_binary, |s| {
        Ok(s.rig.device.select_binary(&[c"some-other-target"]).map(drop))
    });
    list.add("program/empty", Spec, UR_RESULT_ERROR_INVALID_SIZE, |s| {
        Ok(s.rig.context.program_of_il(&[]).map(drop))
    });
    list.add("program/noise", Urchin, bad_binary, |s| build(s.rig, &noise(0, 4096)));
    list.add("program/wrong-target", Urchin, bad_binary, |s| {
        let own = Image::of(&s.rig.device)?;
        build(
            s.rig,
            IMAGES.iter().rfind(|other| other.bytes != own.bytes).map_or(&[], |other| other.bytes),
        )
    });
    list.add("program/metadata", Urchin, BAD_GROUP, |s| {
        Ok(program_with(s.rig, &[group_metadata(&mut [32, 0, 0])])?.map(drop))
    });
    list.add("kernel/unknown-name", Spec, UR_RESULT_ERROR_INVALID_KERNEL_NAME, |s| {
        Ok(s.rig.program()?.kernel(c"absent").map(drop))
    });
    list.add("kernel/not-built", Urchin, UR_RESULT_ERROR_INVALID_PROGRAM_EXECUTABLE, |s| {
        Ok(Image::of(&s.rig.device)?
            .program(&s.rig.context, &s.rig.device)?
            .kernel(c"conform_add")
            .map(drop))
    });
}

fn build(rig: &Rig, bytes: &[u8]) -> Outcome<Result> {
    Ok(Image::of(&rig.device)?
        .create(&rig.context, &rig.device, bytes)
        .and_then(|program| program.build()))
}

pub fn cut_short(rig: &Rig) -> Outcome {
    let image = Image::of(&rig.device)?;
    let whole = image.bytes;
    rig.program()?;
    for length in [1, 4, 20, 63, 200, whole.len() / 3 / 4 * 4 + 2] {
        // The start of PTX may be a program with no kernels.
        let program = image.create(&rig.context, &rig.device, &whole[..length]);
        let kernel = program
            .and_then(|program| program.build().and_then(|()| program.kernel(c"conform_reverse")));
        require!(kernel.is_err(), "the first {length} bytes of a binary give its last kernel");
    }
    rig.check_program(rig.program()?)
}
