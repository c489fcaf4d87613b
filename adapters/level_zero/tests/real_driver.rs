//! Intel's real compiler and Level Zero driver, with no GPU.
//!
//! Debug settings make the driver play a card and write its commands to a capture file, here
//! `/dev/null`. So it checks every call and compiles every kernel, but nothing runs.

use std::ffi::OsStr;
use std::fs;
use std::process::Command;

use serde_json::Value;
use urchin_testkit::{Program, Run, Target, cli, dependency, prepend_path, root, scratch};
use urchin_transfer::kernels::{NAMES, SPIRV};

fn with_intels_libraries(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    Target::isolate(&mut command);
    let libraries = dependency("intel-gpu").join("usr/lib/x86_64-linux-gnu");
    prepend_path(&mut command, "LD_LIBRARY_PATH", &libraries);
    command
}

#[test]
#[ignore = "needs a package that only Debian 12 has"]
fn the_gpu_compiler_builds_urchins_kernels_with_no_warning() {
    let folder = scratch("ocloc");
    fs::write(folder.join("kernels.spv"), SPIRV).unwrap();
    for device in ["tgllp", "dg2", "pvc"] {
        let mut ocloc = with_intels_libraries(dependency("intel-gpu").join("usr/bin/ocloc"));
        ocloc.current_dir(&folder).args(["compile", "-spirv_input", "-file", "kernels.spv"]);
        ocloc.args(["-options", "-ze-opt-greater-than-4GB-buffer-required", "-device", device]);
        let log = ocloc.args(["-output", device, "-output_no_suffix"]).succeeds();
        // A spill to memory is a warning.
        assert!(!log.to_lowercase().contains("warning"), "{device}: {log}");
        let binary = fs::read(folder.join(device)).unwrap();
        for name in NAMES {
            let is_there = binary.windows(name.len()).any(|bytes| bytes == name.as_bytes());
            assert!(is_there, "{device} lacks {name}");
        }
    }
}

/// The suite's results on an Arc A770.
fn conform(filters: &[&str]) -> Vec<Value> {
    let driver = dependency("intel-gpu").join("usr/lib/x86_64-linux-gnu/libze_intel_gpu.so.1");
    let wrapper = Program::c(root().join("adapters/level_zero/tests/without_residency.c"))
        .include(&dependency("level-zero-headers").join("usr/include/level_zero"))
        .args(["-std=gnu2x", "-Wno-pedantic", "-Wl,--no-as-needed", "-Wl,--allow-shlib-undefined"])
        .arg(driver)
        .shared()
        .build();
    let mut command = with_intels_libraries(cli());
    prepend_path(&mut command, "LD_LIBRARY_PATH", &dependency("level-zero").join("lib"));
    // Each failure starts a new process, and this cache spares that the compiler.
    let folder = scratch("real-driver");
    fs::create_dir_all(folder.join("l0_cache")).unwrap();
    command.current_dir(folder).env("ZE_ENABLE_ALT_DRIVERS", wrapper).envs([
        ("NEOReadDebugKeys", "1"),
        ("SetCommandStreamReceiver", "1"),
        ("AUBDumpCaptureFileName", "/dev/null"),
        ("ProductFamilyOverride", "dg2"),
        ("HardwareInfoOverride", "8x4x16"),
    ]);
    let run = command.args(["conform", "--backend", "level_zero", "--json"]).args(filters).finish();
    let report: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
    assert_eq!(report["subject"]["driver"], "1.3.24595");
    report["cases"].as_array().unwrap().clone()
}

/// A case of bad input checks its error code first, and then that no byte has changed.
#[test]
#[ignore = "needs a package that only Debian 12 has"]
fn the_suite_finds_nothing_wrong_on_the_real_driver_but_bytes_that_nothing_wrote() {
    let filters = ["bad-input/", "object/", "program/", "launch/", "usm/"];
    let cases = conform(&[&filters[..], &["--skip", "graph/"]].concat());
    let message = |case: &Value| case["message"].as_str().unwrap_or_default().to_owned();
    let (of_bytes, others): (Vec<_>, Vec<_>) = (cases.iter())
        .filter(|case| case["status"] == "failed")
        .partition(|case| message(case).contains("byte ") && message(case).contains(" is 0x"));
    assert!(others.is_empty(), "{others:#?}");
    let passed = cases.iter().filter(|case| case["status"] == "passed").count();
    assert!(passed > 20 && of_bytes.len() > 100, "{passed} passed of {}", cases.len());
    println!("{passed} passed, and {} came as far as their bytes", of_bytes.len());
}
