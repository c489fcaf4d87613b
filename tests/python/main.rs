//! Real Python clients of SYCL 2026.2, on the OpenCL backend with Intel's CPU runtime, and on the
//! host backend, which translates their kernels.

use std::process::Command;

use urchin_testkit::{
    Program, Run, Sycl, Target, dependency, library, nvrtc, prepend_path, root, scratch,
};

/// What dpctl 0.22.1 passes on upstream's OpenCL adapter. Its other tests skip, for want of a GPU.
const PASSED_UPSTREAM: usize = 1423;

fn python(target: Target) -> Command {
    let mut command = target.command(dependency("dpnp").join("bin/python"));
    command.env("UR_ADAPTERS_FORCE_LOAD", library()).arg("-B");
    command
}

#[test]
fn dpctl_passes_its_own_tests() {
    let mut pytest = python(Target::IntelOpenCl);
    pytest.current_dir(scratch("dpctl")).args(["-m", "pytest", "-q", "-p", "no:cacheprovider"]);
    let report = pytest.args(["--pyargs", "dpctl.tests"]).succeeds();
    assert!(passed(&report) >= PASSED_UPSTREAM, "{report}");
}

#[test]
fn dpnp_creates_slices_reduces_and_multiplies() {
    let finished = python(Target::IntelOpenCl)
        .env("URCHIN_LOG", "debug")
        .arg(root().join("tests/python/arrays.py"))
        .finish()
        .success();
    assert_eq!(finished.stdout, "opencl create range slice reduce largest multiply\n");
    assert!(finished.stderr.contains("<urchin>[DEBUG]"), "it did not run on Urchin");
}

/// Runs a seeded sample of these tests of `dpnp.tests.tensor` on the host.
fn sample_tensor_tests(modules: &[&str], count: usize, sub_group_size: &str) {
    let mut pytest = python(Target::Host);
    pytest.current_dir(scratch(&format!("dpnp-{sub_group_size}")));
    pytest.env("PYTHONPATH", root().join("tests/python"));
    pytest.env("URCHIN_HOST_SUB_GROUP_SIZE", sub_group_size);
    pytest.args(["-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "sample", "--pyargs"]);
    pytest.args(modules.iter().map(|module| format!("dpnp.tests.tensor{module}")));
    let report = pytest.arg(format!("--sample={count}")).succeeds();
    // A test skips where it finds no device.
    assert!(passed(&report) >= count * 3 / 4, "{report}");
}

#[test]
fn a_sample_of_dpnps_tensor_tests_passes_on_the_host() {
    sample_tensor_tests(&[""], 60, "32");
}

#[test]
fn dpnps_group_algorithms_pass_with_sub_groups_of_64() {
    let modules = [".test_tensor_sum", ".test_tensor_accumulation", ".test_usm_ndarray_sorting"];
    sample_tensor_tests(&modules, 12, "64");
}

fn python_on_runtime(target: Target, release: &Sycl) -> Command {
    let shim = Program::c(root().join("tests/python/newer_runtime.c")).shared().build();
    // dpnp's files name their environment's runtime ahead of any library path.
    let preloaded = [release.lib().join("libsycl.so.9"), shim];
    let mut command = python(target);
    command.env("LD_PRELOAD", std::env::join_paths(preloaded).unwrap());
    command
}

#[test]
fn dpnp_runs_on_the_host_under_each_2026_runtime() {
    for release in &Sycl::ALL[1..] {
        let mut script = python_on_runtime(Target::Host, release);
        let printed = script.arg(root().join("tests/python/translated.py")).succeeds();
        assert_eq!(printed, "Urchin SPIR-V on host\n", "{release:?}");
    }
}

#[test]
fn onemkl_throws_each_time_on_the_simulated_card_and_names_the_cause() {
    // An earlier libsycl reaches OpenCL in another way. Its folder here lacks OpenCL's loader.
    let mut earlier = python_on_runtime(Target::SimCuda, &Sycl::ALL[1]);
    for folder in [dependency("dpnp").join("lib"), Sycl::ALL[1].lib()] {
        prepend_path(&mut earlier, "LD_LIBRARY_PATH", &folder);
    }
    for mut script in [python(Target::SimCuda), earlier] {
        script.env("URCHIN_NVRTC", nvrtc()).env("URCHIN_SIM_ALLOW_LEAKS", "1");
        let printed = script.arg(root().join("tests/python/refused.py")).succeeds();
        assert_eq!(printed, "refused\n".repeat(6));
    }
}

fn passed(report: &str) -> usize {
    report.rsplit_once(" passed").unwrap().0.rsplit([' ', '\n']).next().unwrap().parse().unwrap()
}
