//! Building and linking. The simulated driver's log repeats the options and constants that arrive.

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{Program, Result, call};

use crate::{CURRENT, Rig, VERSIONS, on, refusal};

fn log(rig: &Rig, program: &Program) -> String {
    program.build_log(rig.device()).unwrap()
}

fn build(rig: &Rig, program: &Program, options: &CStr) -> Result {
    let context = rig.context.raw();
    unsafe { call!(program.adapter(), urProgramBuild(context, program.raw(), options.as_ptr())) }
}

fn specialize(program: &Program, id: u32, value: &[u8]) -> Result {
    let constant =
        ur_specialization_constant_info_t { id, size: value.len(), pValue: value.as_ptr().cast() };
    unsafe {
        call!(program.adapter(), urProgramSetSpecializationConstants(program.raw(), 1, &constant))
    }
}

/// Compiles each file with its name as an option, and links them. A failed link has a program too.
fn link(rig: &Rig, files: &[&str]) -> (Result, Program) {
    let (adapter, context) = (rig.context.adapter(), rig.context.raw());
    let objects: Vec<_> = files.iter().map(|file| rig.program(file)).collect();
    let handles: Vec<_> = objects.iter().map(Program::raw).collect();
    let (count, mut linked) = (handles.len() as u32, null_mut());
    unsafe {
        for (&object, file) in handles.iter().zip(files) {
            let options = format!("-{file}\0");
            call!(adapter, urProgramCompile(context, object, options.as_ptr().cast())).unwrap();
        }
        let result = call!(
            adapter,
            urProgramLink(context, count, handles.as_ptr(), c"-g".as_ptr(), &mut linked)
        );
        (result, Program::from_raw(adapter, linked))
    }
}

#[test]
fn options_and_constants_arrive() {
    on(&VERSIONS, |rig| {
        let program = rig.program("kernels.cl");
        specialize(&program, 7, &[1, 2, 3, 4]).unwrap();
        build(rig, &program, c"-ze-opt-disable").unwrap();
        assert_eq!(log(rig, &program), "options: -ze-opt-disable\nconstant 7: [1, 2, 3, 4]\n");
        let names = program.text(UR_PROGRAM_INFO_KERNEL_NAMES).unwrap();
        assert_eq!(names, "mixed;plain;counted;fixed;urchin_sim_fault;urchin_sim_print");
        let attributes = program.kernel(c"fixed").unwrap().text(UR_KERNEL_INFO_ATTRIBUTES);
        assert_eq!(attributes.unwrap(), "reqd_work_group_size(8,2,1)");
    });
}

#[test]
fn a_bad_program_gets_its_error_and_the_drivers_log() {
    on(&[CURRENT], |rig| {
        let program = rig.program("kernels.cl");
        assert_eq!(refusal(build(rig, &program, c"oops")), UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE);
        assert!(log(rig, &program).contains("error: unknown option oops"));
        program.build().unwrap();
        assert_eq!(refusal(program.kernel(c"absent")), UR_RESULT_ERROR_INVALID_KERNEL_NAME);

        let program = rig.program("kernels.cl");
        let unknown = specialize(&program, 8, &[0; 4]).and_then(|()| program.build());
        assert_eq!(refusal(unknown), UR_RESULT_ERROR_INVALID_SPEC_ID);
        let unlinked = rig.program("caller.cl").build();
        assert_eq!(refusal(unlinked), UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE);

        let spirv = urchin_transfer::kernels::SPIRV;
        for image in [&spirv[..spirv.len() - 4], b"no binary at all"] {
            let built = rig.context.program_of_binary(rig.device(), image).and_then(|p| p.build());
            assert_eq!(refusal(built), UR_RESULT_ERROR_INVALID_BINARY);
        }
    });
}

#[test]
fn objects_link_with_all_their_options_apart() {
    on(&VERSIONS, |rig| {
        let (linked, program) = link(rig, &["caller.cl", "helper.cl"]);
        linked.unwrap();
        assert_eq!(log(rig, &program), "options: -caller.cl -helper.cl -g\n");
        program.kernel(c"caller").unwrap();

        let (linked, program) = link(rig, &["caller.cl"]);
        assert_eq!(refusal(linked), UR_RESULT_ERROR_PROGRAM_LINK_FAILURE);
        assert!(log(rig, &program).contains("a symbol that it does not define"));
    });
}

#[test]
fn linking_several_needs_the_drivers_extension() {
    on(&[&[("URCHIN_SIM_HIDE", "ZE_experimental_module_program")]], |rig| {
        link(rig, &["kernels.cl"]).0.unwrap();
        let (linked, program) = link(rig, &["caller.cl", "helper.cl"]);
        assert_eq!(refusal(linked), UR_RESULT_ERROR_PROGRAM_LINK_FAILURE);
        assert!(log(rig, &program).contains("ZE_experimental_module_program"));
    });
}

#[test]
fn a_native_binary_makes_the_program_again() {
    on(&[CURRENT], |rig| {
        let program = rig.program("kernels.cl");
        program.build().unwrap();
        let mut binary = vec![0u8; program.info(UR_PROGRAM_INFO_BINARY_SIZES).unwrap()];
        let out = &mut binary.as_mut_ptr() as *mut *mut u8;
        unsafe { program.raw_info(UR_PROGRAM_INFO_BINARIES, 8, out.cast(), null_mut()) }.unwrap();
        assert!(binary.starts_with(b"simulated Level Zero binary"));
        let again = rig.context.program_of_binary(rig.device(), &binary).unwrap();
        again.build().unwrap();
        assert_eq!(
            again.kernel(c"mixed").unwrap().info::<u32>(UR_KERNEL_INFO_NUM_ARGS).unwrap(),
            4
        );
    });
}

#[test]
#[rustfmt::skip]
fn a_device_global_is_written_and_read() {
    on(&[CURRENT], |rig| {
        let program = rig.program("kernels.cl");
        program.build().unwrap();
        let (adapter, queue, mut read) = (rig.queue.adapter(), rig.queue.raw(), [0u8; 2]);
        let write = |name: &CStr| unsafe {
            call!(adapter, urEnqueueDeviceGlobalVariableWrite(
                queue, program.raw(), name.as_ptr(), true, 4, 0, [1u8, 2, 3, 4].as_ptr().cast(),
                0, null(), null_mut(),
            ))
        };
        write(c"counter").unwrap();
        assert_eq!(refusal(write(c"absent")), UR_RESULT_ERROR_INVALID_VALUE);
        unsafe {
            call!(adapter, urEnqueueDeviceGlobalVariableRead(
                queue, program.raw(), c"counter".as_ptr(), true, 2, 1, read.as_mut_ptr().cast(),
                0, null(), null_mut(),
            ))
        }.unwrap();
        assert_eq!(read, [2, 3]);
    });
}
