//! Each way to install, tried outside the checkout, with the main job run from the installed copy.
//!
//! The two that take a git URL install the last commit, not the working tree.

mod builds;
mod manual;

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::tempdir;
use urchin_sycl::{COMPILERS_RUNTIME, spir64_only};
use urchin_testkit::{Program, Run, Sycl, Target, dependency, prepend_path, root};

use crate::builds::{SharedBuild, with_tools};

/// A Python that has pip.
fn installer() -> PathBuf {
    dependency("installer").join("bin/python")
}

fn url() -> String {
    format!("file://{}", root().display())
}

#[track_caller]
fn assert_runs_the_main_job(urchin: &Path, home: &Path) {
    let mut demo = Target::SimCuda.command(urchin);
    let printed = demo
        .env("XDG_CACHE_HOME", home.join("cache"))
        .current_dir("/")
        .args(["demo", "--side", "200"])
        .succeeds();
    assert!(
        printed.starts_with("cuda: ") && printed.ends_with("verified all 120000 bytes\n"),
        "{printed}"
    );
}

/// Runs a program that `icpx -fsycl` built with no other option. Only the host executes its kernel.
#[track_caller]
fn assert_runs_a_spirv_program(urchin: &Path, home: &Path) {
    let mut run = Target::Host.command(urchin);
    prepend_path(&mut run, "LD_LIBRARY_PATH", &COMPILERS_RUNTIME.lib());
    run.env("XDG_CACHE_HOME", home.join("cache")).env_remove("URCHIN_CACHE_DIR").current_dir("/");
    assert_eq!(run.arg("run").arg(spir64_only()).succeeds(), "opencl 42\n");
}

#[track_caller]
fn assert_pkg_config_builds_the_example(prefix: &Path) {
    let (folder, script) =
        (tempdir().unwrap(), "cc \"$0\" $(pkg-config --cflags --libs urchin) -o fill && ./fill");
    let mut shell = with_tools("sh");
    shell.current_dir(&folder).env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig"));
    assert!(
        shell
            .args(["-c", script])
            .arg(root().join("examples/fill.c"))
            .succeeds()
            .contains("orange")
    );
}

#[test]
fn a_prefix_serves_pkg_config_and_cmake_even_after_a_move() {
    let home = tempdir().unwrap();
    let (first, prefix, build) =
        (home.path().join("first"), home.path().join("prefix"), home.path().join("build"));
    let installer = root().join("scripts/install.py");
    SharedBuild::take().command(installer).arg("--prefix").arg(&first).succeeds();
    fs::rename(first, &prefix).unwrap();
    assert_runs_the_main_job(&prefix.join("bin/urchin"), home.path());
    assert_pkg_config_builds_the_example(&prefix);

    let cmake = || with_tools("cmake");
    cmake()
        .env("CMAKE_PREFIX_PATH", &prefix)
        .arg("-S")
        .arg(root().join("examples"))
        .arg("-B")
        .arg(&build)
        .succeeds();
    cmake().arg("--build").arg(&build).succeeds();
    assert!(Target::Host.command(build.join("rectangle")).succeeds().contains("...#####...."));
    assert!(
        Command::new("readelf")
            .arg("--dynamic")
            .arg(build.join("fill"))
            .succeeds()
            .contains("[liburchin.so.1]")
    );
}

#[test]
fn cargo_installs_a_command_that_works_by_itself() {
    let home = tempdir().unwrap();
    // This build puts the library inside the command, which the other tests must not get.
    let mut cargo = SharedBuild::take().command_on_a_copy(env!("CARGO"), home.path());
    cargo
        .current_dir(&home)
        .args(["install", "--locked", "--git", &url(), "urchin-cli", "--root=.", "--profile=dist"])
        .succeeds();
    let urchin = home.path().join("bin/urchin");
    assert_runs_the_main_job(&urchin, home.path());
    assert_runs_a_spirv_program(&urchin, home.path());
    let mut run = Target::SimCuda.command(urchin);
    run.env("XDG_CACHE_HOME", home.path().join("cache"))
        .args(["run", "--"])
        .arg(Sycl::LATEST.example());
    assert!(run.succeeds().ends_with("every byte is right\n"));
}

fn files(folder: &Path) -> BTreeSet<PathBuf> {
    let listing = Command::new("find")
        .arg(folder)
        .args(["-not", "-path", "*/__pycache__*", "-not", "-type", "d"])
        .succeeds();
    listing.lines().map(PathBuf::from).collect()
}

/// Both extras must refuse a runtime that is older or newer than those that the tests cover.
#[track_caller]
fn assert_extras_cap_the_runtime(environment: &Path) {
    let script = "import importlib.metadata as m; print(*m.requires('urchin-ur'), sep='\\n')";
    let required = Command::new(environment.join("bin/python")).args(["-c", script]).succeeds();
    let [year, minor] = [0, 1].map(|n| Sycl::LATEST.0.split('.').nth(n).unwrap());
    let (oldest, next) = (&Sycl::ALL[0].0[..6], minor.parse::<u32>().unwrap() + 1);
    for extra in ["sycl", "nvidia"] {
        let line = format!("intel-sycl-rt<{year}.{next},>={oldest}; extra == '{extra}'");
        assert!(required.lines().any(|found| found == line), "{line} is not in:\n{required}");
    }
}

fn pip_installs_and_uninstalls(source: impl AsRef<OsStr>, runtime: Sycl) {
    let home = tempdir().unwrap();
    let environment = home.path().join("environment");
    Command::new("python3").args(["-m", "venv", "--without-pip"]).arg(&environment).succeeds();
    runtime.install_into(&environment);
    let example = Sycl::place(&runtime.example(), &environment);
    let before = files(&environment);
    let pip = |mut python: Command| {
        python.current_dir(&home).args(["-m", "pip", "--python"]).arg(&environment);
        python
    };
    let build = SharedBuild::take();
    pip(build.command(installer())).arg("install").arg(source).succeeds();
    drop(build);

    assert_runs_the_main_job(&environment.join("bin/urchin"), home.path());
    assert_runs_a_spirv_program(&environment.join("bin/urchin"), home.path());
    assert_pkg_config_builds_the_example(&environment);
    assert_extras_cap_the_runtime(&environment);
    // The wheel's library links its own unwinder, so exceptions need a test here too.
    let throwing = Program::cpp(root().join("tests/interface/throwing.cpp"))
        .include(&environment.join("include"));
    assert_eq!(
        Target::Host.command(throwing.link(&environment.join("lib"), "urchin").build()).succeeds(),
        "1 1 alive\n"
    );
    for gpu in [Target::SimCuda, Target::SimHip("6.3.3")] {
        let printed = gpu.command(&example).env_remove("URCHIN_BACKEND").succeeds();
        assert!(
            printed.contains(&format!("{}: ", gpu.backend())) && printed.ends_with("is right\n"),
            "{printed}"
        );
    }
    let report = Target::SimCuda
        .command(environment.join("bin/urchin"))
        .env_remove("VIRTUAL_ENV")
        .arg("doctor")
        .succeeds();
    assert!(report.contains("libur_adapter_cuda.so.0 is this Urchin"), "{report}");
    for file in ["bin/urchin", "lib/liburchin.so.1"] {
        let needs =
            Command::new("readelf").arg("--version-info").arg(environment.join(file)).succeeds();
        let minor =
            |word: &str| word.strip_prefix("GLIBC_2.")?.split('.').next()?.parse::<u32>().ok();
        assert!(
            needs.split_whitespace().filter_map(minor).max().is_some_and(|minor| minor <= 28),
            "{needs}"
        );
    }

    pip(Command::new(installer())).args(["uninstall", "--yes", "urchin-ur"]).succeeds();
    assert_eq!(files(&environment), before);
    assert!(!environment.join("lib/cmake/Urchin").exists());
}

#[test]
fn pip_installs_a_manylinux_wheel_that_the_environments_runtime_finds() {
    let wheels = tempdir().unwrap();
    SharedBuild::take()
        .command(installer())
        .args(["-m", "pip", "wheel", "--wheel-dir"])
        .arg(wheels.path())
        .arg(root())
        .succeeds();
    let wheel = files(wheels.path()).pop_first().unwrap();
    assert!(wheel.to_string_lossy().contains("-py3-none-manylinux_2_28_"), "{wheel:?}");
    pip_installs_and_uninstalls(wheel, Sycl::LATEST);
}

#[test]
fn pip_installs_from_a_git_url() {
    pip_installs_and_uninstalls(format!("git+{}", url()), Sycl::ALL[0]);
}
