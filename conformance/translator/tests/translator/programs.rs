//! A SYCL program that checks itself, built as users build theirs, on the host backend.

use urchin_differential::source;
use urchin_testkit::{Program, Run, Sycl, Target, dependency, library, prepend_path};

fn run(options: &[&str], wave: &str) {
    let compiler = dependency("dpcpp").join("bin/icpx");
    let program =
        Program::new(compiler, source("programs/features.cpp")).arg("-fsycl").args(options).build();
    let mut command = Target::Host.command(program);
    prepend_path(&mut command, "LD_LIBRARY_PATH", &Sycl::ALL[0].lib());
    command.env("UR_ADAPTERS_FORCE_LOAD", library()).env("URCHIN_HOST_SUB_GROUP_SIZE", wave);
    assert_eq!(command.succeeds(), "-7  3.50 text 18446744073709551615 \"%\\\n0 checks failed\n");
}

#[test]
fn an_optimized_program_runs() {
    run(&["-O2"], "64");
}

#[test]
fn a_debug_program_runs() {
    run(&["-O0", "-g"], "32");
}
