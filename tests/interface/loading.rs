//! Released SYCL runtimes load the library unchanged.

use std::fs;
use std::path::Path;
use std::process::Command;

use urchin_testkit::{Program, Run, Sycl, Target, library, root, scratch};

fn forced(target: Target, program: &Path) -> Command {
    let mut command = target.command(program);
    command.env("UR_ADAPTERS_FORCE_LOAD", library());
    command
}

/// Asserts that the example ran on `backend` and that nothing was printed unasked.
#[track_caller]
fn assert_runs_on(command: &mut Command, backend: &str) {
    let finished = command.finish().success();
    let (device, verdict) = finished.stdout.split_once('\n').unwrap();
    assert!(
        device.contains(&format!("{}: ", backend.replace("host", "native_cpu"))),
        "{command:?}\n{device}"
    );
    assert_eq!((verdict, &*finished.stderr), ("every byte is right\n", ""), "{command:?}");
}

#[test]
fn every_release_fills_and_copies_on_every_backend() {
    for program in Sycl::ALL.map(Sycl::example) {
        for target in Target::BACKENDS.into_iter().chain([Target::Pocl, Target::SimHip("5.7.1")]) {
            assert_runs_on(forced(target, &program).env("URCHIN_LOG", "error"), target.backend());
        }
    }
}

#[test]
fn an_unknown_release_is_refused_with_a_message() {
    let complaint = forced(Target::Host, &Sycl::TOO_OLD.example()).finish().exited_with(1).stderr;
    assert!(
        complaint.contains("unsupported release") && complaint.contains("2025.3, 2026.0"),
        "{complaint}"
    );
}

#[test]
fn the_variable_picks_the_backend_and_unset_the_best_is_taken() {
    let program = Sycl::LATEST.example();
    let with_two_drivers = || {
        let mut command = forced(Target::SimHip("6.3.3"), &program);
        Target::SimCuda.add_driver(&mut command);
        command
    };
    for (value, backend) in [(" Hip ", "hip"), ("HOST", "host"), ("", "cuda")] {
        assert_runs_on(with_two_drivers().env("URCHIN_BACKEND", value), backend);
    }
    assert_runs_on(with_two_drivers().env_remove("URCHIN_BACKEND"), "cuda");
}

#[test]
fn a_wrong_or_absent_backend_gives_no_device_and_says_why() {
    for program in Sycl::ALL.map(Sycl::example) {
        for (value, cause) in
            [("metal", "choose one of cuda, hip"), ("opencl", "the opencl backend has no device")]
        {
            let complaint = forced(Target::Host, &program)
                .env("URCHIN_BACKEND", value)
                .finish()
                .exited_with(1)
                .stderr;
            assert!(complaint.contains(cause) && complaint.contains("No device"), "{complaint}");
        }
    }
}

#[test]
fn a_copy_under_a_loaders_name_serves_that_backend_whatever_the_variable_says() {
    let copy = scratch("named-copy").join("libur_adapter_cuda.so.0");
    fs::copy(library(), &copy).unwrap();
    let mut command = Target::SimCuda.command(Sycl::LATEST.example());
    assert_runs_on(
        command.env("URCHIN_BACKEND", "host").env("UR_ADAPTERS_FORCE_LOAD", copy),
        "cuda",
    );
}

#[test]
fn one_process_uses_both_the_library_and_sycl_on_every_release() {
    for runtime in Sycl::ALL {
        let program =
            Program::sycl(root().join("tests/interface/both.cpp"), runtime).link_urchin().build();
        assert_eq!(forced(Target::SimCuda, &program).succeeds(), "abcabczzz 0\n", "{runtime:?}");
        // Here SYCL has the runtime's own OpenCL adapter, whose calls Urchin must not capture.
        let mut beside = Target::IntelOpenCl.command(&program);
        assert_eq!(beside.env("URCHIN_BACKEND", "host").succeeds(), "abcabczzz 0\n", "{runtime:?}");
    }
}

#[test]
fn the_log_shows_each_calls_plan_only_when_asked() {
    let (program, file) = (Sycl::LATEST.example(), scratch("log").join("urchin.log"));
    let log =
        forced(Target::SimCuda, &program).env("URCHIN_LOG", "debug").finish().success().stderr;
    assert!(log.contains("ring-fill: ") && log.contains("ring-download: 6000 bytes"), "{log}");
    let setting = format!("level:debug;output:file,{}", file.display());
    assert_runs_on(forced(Target::SimCuda, &program).env("UR_LOG_CUDA", setting), "cuda");
    assert!(fs::read_to_string(file).unwrap().contains("ring-fill"));
}

/// libsycl registers a logger callback that prints warnings. A lost device gives some.
#[test]
fn warnings_are_printed_only_with_the_log_on() {
    for program in [Sycl::ALL[0], Sycl::LATEST].map(Sycl::example) {
        let stderr = |call: u32, level: &str| {
            let mut command = forced(Target::SimCuda, &program);
            command.env("URCHIN_SIM_FAIL_KIND", "2").env("URCHIN_SIM_FAIL_CALL", call.to_string());
            command.env("URCHIN_LOG", level).finish().stderr
        };
        let mut calls = (1..400).step_by(4);
        let call = calls.find(|&call| stderr(call, "warning").contains("<urchin>[WARNING]"));
        let unasked = stderr(call.expect("no failure gave a warning"), "");
        assert!(!unasked.contains("<urchin>"), "{unasked}");
    }
}
