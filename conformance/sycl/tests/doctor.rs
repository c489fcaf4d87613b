//! `urchin doctor PROGRAM` names the device that the program really gets.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use urchin_sycl::{COMPILERS_RUNTIME, launch_kernels, spir64_only, stock_copy_example};
use urchin_testkit::{Run, Target, cli, dependency, nvrtc, prepend_path, scratch};

const CARD: Target = Target::SimCuda;
const CPU: Target = Target::IntelOpenCl;

fn runtime_with_urchin(name: &str) -> PathBuf {
    let prefix = scratch(name);
    COMPILERS_RUNTIME.install_into(&prefix);
    let mut install = Target::Host.command(cli());
    install.args(["install", "--backend", "cuda", "--prefix"]).arg(&prefix).succeeds();
    prefix.join("lib")
}

fn command(program: &Path, lib: &Path, drivers: &[Target]) -> Command {
    let mut command = Command::new(program);
    Target::isolate(&mut command);
    drivers.iter().for_each(|driver| driver.add_driver(&mut command));
    prepend_path(&mut command, "LD_LIBRARY_PATH", lib);
    command.env("URCHIN_NVRTC", nvrtc());
    command
}

/// The report's line that holds `words`, with the line after it, which has the fix.
#[track_caller]
fn finding(report: &str, words: &str) -> String {
    let lines = Vec::from_iter(report.lines().skip_while(|line| !line.contains(words)).take(2));
    assert!(!lines.is_empty(), "{words:?} is not in:\n{report}");
    lines.join("\n")
}

#[test]
fn it_foretells_the_default_device_and_names_what_keeps_the_gpu_away() {
    let (program, installed) = (spir64_only(), runtime_with_urchin("doctor-installed"));
    let (bare, restricted) = (COMPILERS_RUNTIME.lib(), runtime_with_urchin("doctor-allow-list"));
    fs::copy(dependency("dpcpp").join("lib/sycl.conf"), restricted.join("sycl.conf")).unwrap();
    for (lib, drivers, setting, reason) in [
        (&installed, &[CARD, CPU][..], None, "Urchin compiles its SPIR-V for that GPU"),
        (&installed, &[CARD, CPU], Some(("URCHIN_NVRTC", "/gone.so")), "URCHIN_NVRTC"),
        (&installed, &[CARD], Some(("URCHIN_SPIRV_PLATFORM", "Off")), "cannot run its kernels"),
        (&installed, &[CARD, CPU], Some(("ONEAPI_DEVICE_SELECTOR", "*:cpu")), "unset ONEAPI"),
        (&installed, &[CARD], Some(("ONEAPI_DEVICE_SELECTOR", "opencl:gpu")), "unset ONEAPI"),
        (&restricted, &[CARD, CPU], None, "export SYCL_DEVICE_ALLOWLIST"),
        (&bare, &[CARD, CPU], None, "urchin install --prefix"),
        (&bare, &[], None, "start it with `urchin run`"),
    ] {
        let start = |program: &Path| {
            let mut command = command(program, lib, drivers);
            command.envs(setting);
            command
        };
        let report = start(&cli()).arg("doctor").arg(&program).finish().stdout;
        assert!(finding(&report, "holds kernels for").contains("spir64 (SPIR-V)"), "{report}");
        assert!(finding(&report, "started directly").contains(reason), "{report}");
        let mut under_run = start(&cli());
        under_run.arg("run").arg(&program);
        for (way, mut real) in
            [("started directly", start(&program)), ("under `urchin run`", under_run)]
        {
            let printed = real.arg("default").finish().stdout;
            let device = if printed.is_empty() { "no device" } else { &printed };
            let expected = format!("{way}, it gets {}", device.replace("native_cpu", "host"));
            finding(&report, &expected.replace("ext_oneapi_", ""));
        }
    }
}

#[test]
fn it_tries_a_card_that_is_on_the_spirv_platform_alone() {
    let lib = runtime_with_urchin("doctor-only");
    let mut doctor = command(&cli(), &lib, &[CARD]);
    doctor.env("URCHIN_SPIRV_PLATFORM", "only").args(["doctor", "--prefix"]).arg(&lib);
    let report = doctor.finish().stdout;
    finding(&report, "a fill works on cuda");
    finding(&report, "programs get opencl");
    assert!(!report.contains("programs do not get"), "{report}");
}

#[test]
fn it_tells_native_code_and_the_headers_own_kernels_from_spirv() {
    let lib = runtime_with_urchin("doctor-targets");
    let doctor = |program: PathBuf| {
        command(&cli(), &lib, &[CARD, CPU]).arg("doctor").arg(program).finish().stdout
    };
    let report = doctor(launch_kernels());
    assert!(finding(&report, "holds kernels for").contains("nvptx64 (NVIDIA GPUs)"), "{report}");
    assert!(finding(&report, "started directly").contains("it gets cuda: "), "{report}");
    let report = doctor(stock_copy_example());
    assert!(finding(&report, "started directly").contains("'*:gpu'"), "{report}");
}

#[test]
fn it_says_why_a_file_cannot_be_examined() {
    for (file, cause) in [
        ("/nowhere".into(), "cannot read /nowhere"),
        (dependency("dpcpp").join("lib/sycl.conf"), "is not a compiled program"),
        (cli(), "does not link a SYCL runtime"),
        (spir64_only(), "does not find libsycl"),
    ] {
        let report = Target::Host.command(cli()).arg("doctor").arg(file).finish().exited_with(1);
        assert!(finding(&report.stdout, cause).contains("fix: "), "{}", report.stdout);
    }
}
