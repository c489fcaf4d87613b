//! What installing Urchin does for a program that holds only SPIR-V.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use urchin_sycl::{COMPILERS_RUNTIME, spir64_only};
use urchin_testkit::{Run, Target, cli, dependency, prepend_path, scratch};

#[test]
fn a_program_for_spir64_alone_gets_the_card_only_where_there_is_nvrtc() {
    let (prefix, program) = (scratch("installed"), spir64_only());
    COMPILERS_RUNTIME.install_into(&prefix);
    Target::Host.command(cli()).args(["install", "--prefix"]).arg(&prefix).succeeds();
    let beside_cuda = |other: Target| {
        let mut command = Command::new(&program);
        Target::isolate(&mut command);
        [Target::SimCuda, other].iter().for_each(|driver| driver.add_driver(&mut command));
        prepend_path(&mut command, "LD_LIBRARY_PATH", &prefix.join("lib"));
        command
    };
    let without_nvrtc = |other| beside_cuda(other).finish();
    assert_eq!(without_nvrtc(Target::IntelOpenCl).success().stdout, "opencl 42\n");
    let complaint = without_nvrtc(Target::Host).exited_with(1).stderr;
    assert!(complaint.contains("No kernel named"), "{complaint}");

    let packages = prefix.join("lib/python3.12/site-packages");
    fs::create_dir_all(&packages).unwrap();
    symlink(dependency("nvrtc-12").join("nvidia"), packages.join("nvidia")).unwrap();
    assert_eq!(
        beside_cuda(Target::Host).env_remove("URCHIN_NVRTC").arg("list").succeeds(),
        "opencl "
    );
}
