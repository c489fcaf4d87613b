//! What the command does for SPIR-V kernels: `translate`, `cache`, and the checks of `doctor`.

use std::fs;

use urchin_testkit::{Run, Sycl, Target, dependency, root, scratch};

use super::{json, urchin};

#[test]
fn translate_prints_the_chosen_kernel_and_names_what_is_wrong() {
    let translate = |options: &str| {
        let mut command = urchin(Target::Host, &format!("translate {options}"));
        command.arg(root().join("conformance/suite/kernels/kernels.spv"));
        command
    };
    assert!(translate("--list").succeeds().lines().any(|name| name == "conform_add"));
    let source = translate("--kernel conform_add --backend HOST").succeeds();
    assert!(source.starts_with("// kernel \"conform_add\"\n") && source.contains("urchin_kernel"));
    assert!(translate("--kernel nothing").finish().exited_with(1).stderr.contains("nothing"));
    let endless = urchin(Target::Host, "translate /dev/zero").finish().exited_with(1);
    assert!(endless.stderr.contains("cannot read /dev/zero as SPIR-V"), "{}", endless.stderr);
}

#[test]
fn cache_shows_and_clears_what_doctor_compiled() {
    let folder = scratch("cache-command").join("kernels");
    let command = |arguments| {
        let mut command = urchin(Target::Host, arguments);
        command.env("URCHIN_CACHE_DIR", &folder).env("VIRTUAL_ENV", Sycl::LATEST.prefix());
        command
    };
    let kernels = || json(&mut command("cache"))["kernels"].as_u64().unwrap();
    assert_eq!(kernels(), 0);
    assert!(command("doctor").succeeds().contains("SPIR-V runs on host"));
    assert_eq!(kernels(), 1);
    assert!(command("cache clear").succeeds().starts_with("removed 1 kernel,"));
    assert_eq!(kernels(), 0);
}

#[test]
fn doctor_names_the_package_of_a_missing_compiler() {
    let mut doctor = urchin(Target::Host, "doctor --prefix");
    let report = doctor.arg(Sycl::LATEST.prefix()).env("PATH", "/nowhere").succeeds();
    assert!(report.contains("install the package g++"), "{report}");
}

#[test]
fn install_and_doctor_give_the_line_that_lifts_a_compilers_allow_list() {
    const LINE: &str = "export SYCL_DEVICE_ALLOWLIST=\"\"";
    let prefix = scratch("allow-list");
    Sycl::LATEST.install_into(&prefix);
    fs::copy(dependency("dpcpp").join("lib/sycl.conf"), prefix.join("lib/sycl.conf")).unwrap();
    for arguments in ["install --prefix", "doctor --prefix"] {
        let mut command = urchin(Target::Host, arguments);
        assert!(command.arg(&prefix).succeeds().contains(LINE), "{arguments}");
        assert!(!command.env("SYCL_DEVICE_ALLOWLIST", "").succeeds().contains(LINE), "{arguments}");
    }
}
