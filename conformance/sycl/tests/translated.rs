//! Programs that hold SPIR-V alone, and the platforms that each kind of program sees.

use std::path::Path;
use std::process::Command;

use urchin_sycl::*;
use urchin_testkit::{Run, Sycl, Target, cli, dependency, nvrtc, prepend_path};

/// `urchin run`, with a compiler for the simulated card too.
fn run(program: &Path, lib: &Path, target: Target) -> Command {
    let mut command = target.command(cli());
    prepend_path(&mut command, "LD_LIBRARY_PATH", lib);
    command.env("URCHIN_NVRTC", nvrtc()).args(["run", "--"]).arg(program);
    command
}

fn on_host(program: &Path) -> Command {
    run(program, &COMPILERS_RUNTIME.lib(), Target::Host)
}

#[test]
fn clients_run_on_the_host() {
    let printed = on_host(&clients()).succeeds();
    print!("{printed}");
    let mut not_run = printed.lines().filter_map(|line| line.strip_prefix("not run "));
    let causes = ["needs CUDA", "needs OpenCL", "needs two devices"];
    assert!(not_run.all(|line| causes.iter().any(|cause| line.ends_with(cause))), "{printed}");
}

#[test]
fn a_healthy_program_logs_no_error() {
    for (program, target) in [(spir64_only(), Target::Host), (stencil(), Target::IntelOpenCl)] {
        let mut command = run(&program, &COMPILERS_RUNTIME.lib(), target);
        let finished = command.env("URCHIN_LOG", "warning").arg("67").finish().success();
        assert_eq!(finished.stderr, "", "{target}");
    }
}

#[test]
fn an_exception_holds_urchins_message_and_does_not_speak_of_success() {
    let text = on_host(&spir64_only()).arg("native").finish().exited_with(1).stderr;
    assert!(text.contains("has no OpenCL handles") && !text.contains("SUCCESS"), "{text}");
}

#[test]
fn groups_work_with_the_waves_of_amds_cards() {
    let mut command = on_host(&clients());
    command.env("URCHIN_HOST_SUB_GROUP_SIZE", "64").arg("sub_groups|groups_reduce").succeeds();
}

#[test]
fn the_stencil_matches_on_the_host() {
    assert!(on_host(&stencil()).arg("67").succeeds().contains(" us per step, "));
}

#[test]
fn the_benchmarks_whole_programs_are_right_on_the_host() {
    let printed = on_host(&whole_spirv()).args(["--shrink", "32"]).succeeds();
    let names = Vec::from_iter(printed.lines().filter_map(|line| line.split(' ').next()));
    assert_eq!(names, ["graph", "pipeline", "product", "read-back", "solver", "stencil", "stream"]);
}

#[test]
fn a_program_with_kernels_sees_each_device_once_unless_it_is_told_otherwise() {
    const SETTING: &str = "URCHIN_SPIRV_PLATFORM";
    const HIP: Target = Target::SimHip("6.3.3");
    for (target, variable, value, listed) in [
        (Target::SimCuda, SETTING, "", "opencl"),
        (Target::SimCuda, SETTING, "off", "cuda"),
        (Target::SimCuda, SETTING, " Both", "cuda opencl"),
        (Target::SimCuda, "URCHIN_NVRTC", "/gone.so", "cuda"),
        (Target::SimCuda, "ONEAPI_DEVICE_SELECTOR", "cuda:0", "cuda"),
        (Target::SimCuda, "ONEAPI_DEVICE_SELECTOR", "*:gpu", "opencl"),
        (HIP, SETTING, "", "hip"),
        (HIP, SETTING, "on", "opencl"),
        (Target::Host, SETTING, "", "opencl"),
        (Target::Host, "URCHIN_CXX", "/gone", "native_cpu"),
    ] {
        let mut command = run(&spir64_only(), &COMPILERS_RUNTIME.lib(), target);
        let printed = command.env(variable, value).arg("list").succeeds();
        assert_eq!(
            printed.replace("ext_oneapi_", "").trim(),
            listed,
            "{target} {variable}={value}"
        );
    }
}

#[test]
fn a_program_with_code_for_the_card_or_with_no_kernel_keeps_the_native_platform() {
    let on_card = |program: &Path, release: Sycl| run(program, &release.lib(), Target::SimCuda);
    let mut launcher = on_card(&launch_kernels(), COMPILERS_RUNTIME);
    let launches =
        launcher.env("URCHIN_TEST_SIMULATOR", Target::SimCuda.simulator().unwrap()).succeeds();
    assert!(launches.contains("_ZTS7Reverse"), "{launches}");
    let examples = Sycl::ALL.map(|release| (copy_example(release), release));
    for (program, release) in
        examples.into_iter().chain([(stock_copy_example(), COMPILERS_RUNTIME)])
    {
        let printed = on_card(&program, release).succeeds();
        assert!(printed.contains("cuda: ") && printed.ends_with("is right\n"), "{printed}");
    }
}

#[test]
fn urchin_run_gets_past_a_compilers_allow_list_but_not_the_users() {
    let command = || run(&spir64_only(), &dependency("dpcpp").join("lib"), Target::Host);
    assert_eq!(command().succeeds(), "opencl 42\n");
    let finished = command().env("SYCL_DEVICE_ALLOWLIST", "BackendName:cuda").finish();
    assert!(finished.exited_with(1).stderr.contains("No device"));
}
