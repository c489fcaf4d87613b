//! Linking, constants, globals and binaries, on the host.

use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{Object, Program, call};
use urchin_testkit::Target;

use super::{Rig, spirv};

fn compiled(rig: &Rig, il: &[u8], factor: Option<i32>) -> Program {
    let program = rig.context.program_of_il(il).unwrap();
    let (adapter, raw) = (program.adapter(), program.raw());
    if let Some(factor) = &factor {
        let value = std::ptr::from_ref(factor).cast();
        let constant = ur_specialization_constant_info_t { id: 3, size: 4, pValue: value };
        unsafe { call!(adapter, urProgramSetSpecializationConstants(raw, 1, &constant)) }.unwrap();
    }
    unsafe { call!(adapter, urProgramCompile(rig.context.raw(), raw, null())) }.unwrap();
    program
}

fn linked(rig: &Rig, programs: [&Program; 2]) -> Program {
    let (adapter, context, raw) =
        (rig.context.adapter(), rig.context.raw(), programs.map(Object::raw));
    unsafe {
        Object::create(adapter, |out| {
            call!(adapter, urProgramLink(context, 2, raw.as_ptr(), null(), out))
        })
    }
    .unwrap()
}

fn binary(program: &Program) -> Vec<u8> {
    let mut bytes = vec![0u8; program.info(UR_PROGRAM_INFO_BINARY_SIZES).unwrap()];
    let (mut start, query) = (bytes.as_mut_ptr(), UR_PROGRAM_INFO_BINARIES);
    let (adapter, place) = (program.adapter(), (&raw mut start).cast());
    unsafe { call!(adapter, urProgramGetInfo(program.raw(), query, 8, place, null_mut())) }
        .unwrap();
    bytes
}

#[test]
fn a_binary_keeps_a_links_modules_and_their_constants() {
    Target::Host.in_child(|| {
        let rig = Rig::new();
        let (main, library) = (compiled(&rig, &spirv(&[]), None), spirv(&["-DLIBRARY"]));
        for (factor, expected) in [(None, 14), (Some(6), 42)] {
            let program = linked(&rig, [&main, &compiled(&rig, &library, factor)]);
            assert_eq!(rig.output(&program, c"imports", 1), expected);
            let bytes = binary(&program);
            let again = rig.context.program_of_binary(&rig.device, &bytes).unwrap();
            again.build().unwrap();
            assert_eq!(rig.output(&again, c"imports", 1), expected);
            let cut = rig.context.program_of_binary(&rig.device, &bytes[..bytes.len() - 1]);
            assert_eq!(cut.unwrap_err().code, UR_RESULT_ERROR_INVALID_BINARY);
        }
    });
}

#[test]
fn a_kernel_that_cannot_be_made_says_why_and_its_neighbours_run() {
    Target::Host.in_child(|| {
        let rig = Rig::new();
        let program = rig.built();
        let error = program.kernel(c"imports").unwrap_err();
        assert_eq!(error.code, UR_RESULT_ERROR_PROGRAM_LINK_FAILURE);
        assert!(error.to_string().contains("scaled"), "{error}");
        assert!(program.build_log(&rig.device).unwrap().contains("scaled"));
        assert_eq!(rig.output(&program, c"first", 1), 1);
    });
}

#[test]
fn a_programs_kernels_share_its_globals_and_another_program_has_its_own() {
    Target::Host.in_child(|| {
        let rig = Rig::new();
        let (program, other) = (rig.built(), rig.built());
        let outputs = [c"raise", c"raise", c"read"].map(|name| rig.output(&program, name, 1));
        assert_eq!((outputs, rig.output(&other, c"read", 1)), ([41, 42, 42], 40));
    });
}

#[test]
fn a_kernel_may_have_more_variables_than_a_threads_stack() {
    Target::Host.in_child(|| {
        let rig = Rig::new();
        assert_eq!(rig.output(&rig.built(), c"deep", 64), 2048);
    });
}
