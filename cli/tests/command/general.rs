//! `ls`, `demo`, and what every subcommand shares.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use urchin_testkit::{Run, Target, nvrtc, scratch};

use super::{json, urchin};

#[test]
fn ls_lists_each_device_once_under_its_own_backend() {
    let ls = |setting| {
        let mut ls = urchin(Target::SimCuda, "ls");
        ls.env("URCHIN_NVRTC", nvrtc()).env("URCHIN_SPIRV_PLATFORM", setting).succeeds()
    };
    assert!(ls("off").contains("cuda:0"));
    assert_eq!([ls("only"), ls("both")], [ls("off"), ls("off")]);
}

#[test]
fn ls_lists_devices_and_says_why_a_backend_is_absent() {
    let listing = json(urchin(Target::SimCuda, "ls").env("URCHIN_BACKEND", "host"));
    let backends = listing["backends"].as_array().unwrap();
    let names: Vec<_> = backends.iter().map(|backend| backend["name"].as_str().unwrap()).collect();
    assert_eq!(names, ["cuda", "hip", "level_zero", "opencl", "host"]);
    assert!(
        backends[0]["devices"][0]["driver_version"]
            .as_str()
            .is_some_and(|version| !version.is_empty())
    );
    assert!(
        backends
            .iter()
            .all(|backend| backend["devices"][0].is_object() || backend["reasons"][0].is_string())
    );
    assert!(urchin(Target::Host, "ls").succeeds().contains("opencl        absent: "));
}

#[test]
fn ls_has_one_short_line_for_a_missing_driver_and_lists_its_files_when_asked() {
    let reason = |arguments: &str, folder: &Path| {
        let mut ls = urchin(Target::Host, arguments);
        let listing = json(ls.env("ROCM_PATH", "/nowhere").env("LD_LIBRARY_PATH", folder));
        listing["backends"][1]["reasons"][0].as_str().map(str::to_owned)
    };
    let folder = scratch("broken-driver");
    if reason("ls", &folder).is_none_or(|reason| !reason.starts_with("libamdhip64 ")) {
        return eprintln!("not run: this machine has HIP");
    }
    assert_eq!(reason("ls", &folder).unwrap(), "libamdhip64 is not installed");
    let long = reason("ls --verbose", &folder).unwrap();
    assert!(long.contains("libamdhip64.so.5, ") && long.contains("/nowhere/lib/"), "{long}");
    fs::write(folder.join("libamdhip64.so.6"), "no library").unwrap();
    let broken = reason("ls", &folder).unwrap();
    assert!(broken.contains("cannot be loaded") && broken.contains("broken-driver"), "{broken}");
}

#[test]
fn every_subcommand_reads_a_backends_name_as_the_library_does() {
    for arguments in ["demo --side 8", "explain fill --size 4k"] {
        for typed in [" Host ", "Native-CPU"] {
            let report = json(urchin(Target::SimCuda, arguments).args(["--backend", typed]));
            assert_eq!(report["backend"], "host", "{arguments} {typed:?}");
        }
    }
    for subcommand in ["bench", "conform", "demo", "explain", "install", "run", "translate"] {
        let refusal = urchin(Target::Host, subcommand).args(["--backend", "metal"]).finish();
        let complaint = refusal.exited_with(2).stderr;
        assert!(complaint.contains("choose one of cuda, hip"), "{subcommand}: {complaint}");
    }
}

#[test]
fn a_setting_that_cannot_be_read_is_reported_once_and_ignored() {
    for name in ["CACHE_MEMORY", "CACHE_SIZE", "HOST_SUB_GROUP_SIZE", "LOG", "SPIRV_PLATFORM"] {
        let (name, mut demo) = (format!("URCHIN_{name}"), urchin(Target::Host, "demo --side 8"));
        let complaint = demo.env(&name, "plenty").finish().success().stderr;
        assert!(complaint.starts_with(&format!("urchin: {name}: \"plenty\"")), "{complaint}");
        assert_eq!(complaint.lines().count(), 1, "{complaint}");
    }
}

#[test]
fn demo_verifies_its_image_on_the_best_device() {
    for target in Target::BACKENDS {
        let report = json(&mut urchin(target, "demo --side 301"));
        assert_eq!(
            (&report["backend"], &report["verified_bytes"]),
            (&target.backend().into(), &(301 * 301 * 3).into())
        );
        // The simulated CUDA driver has no NVRTC here, and on HIP the kernel has to be asked for.
        let runs_kernel = !["cuda", "hip"].contains(&target.backend());
        assert_eq!(report["speeds"].as_array().unwrap().len(), 3 + usize::from(runs_kernel));
        assert_eq!(report["kernel_not_run"].is_null(), runs_kernel, "{report}");
    }
    let complaint = urchin(Target::Host, "demo --backend OpenCL").finish().exited_with(1).stderr;
    assert!(complaint.starts_with("urchin: the opencl backend has no device: "), "{complaint}");
}

#[test]
fn every_subcommand_has_help_with_an_example() {
    let help = urchin(Target::Host, "--help").succeeds();
    let listed =
        help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let names: Vec<_> = listed
        .filter_map(|line| line.split_whitespace().next())
        .filter(|&name| name != "help")
        .collect();
    assert!(
        ["ls", "doctor", "run", "explain", "install"].iter().all(|name| names.contains(name)),
        "{names:?}"
    );
    for name in names {
        assert!(
            urchin(Target::Host, name).arg("--help").succeeds().contains("\nExample"),
            "{name}"
        );
    }
}

#[test]
fn a_wrong_command_line_exits_with_2_and_a_failure_with_1() {
    for wrong in [
        "",
        "frobnicate",
        "demo --backend metal",
        "explain fill --size 0",
        "explain fill --size 4x",
    ] {
        assert_ne!(urchin(Target::Host, wrong).finish().exited_with(2).stderr, "");
        let complaint = urchin(Target::Host, wrong).arg("--json").finish().exited_with(2).stderr;
        let complaint: serde_json::Value = serde_json::from_str(&complaint).unwrap();
        assert!(complaint["error"].is_string(), "{wrong}");
    }
    let complaint =
        urchin(Target::Host, "--json install --prefix /nowhere").finish().exited_with(1).stderr;
    assert!(
        serde_json::from_str::<serde_json::Value>(&complaint).unwrap()["error"]
            .as_str()
            .unwrap()
            .contains("/nowhere")
    );
}

#[test]
fn colour_reaches_only_a_terminal_or_whoever_asks() {
    assert!(!urchin(Target::Host, "ls").env_remove("CLICOLOR_FORCE").succeeds().contains('\x1b'));
    assert!(
        urchin(Target::Host, "ls")
            .env_remove("NO_COLOR")
            .env("CLICOLOR_FORCE", "1")
            .succeeds()
            .contains('\x1b')
    );
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    for arguments in ["ls", "ls --json", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ended =
            urchin(Target::Host, arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!(
            (ended.status.signal(), &*ended.stderr),
            (Some(libc::SIGPIPE), &b""[..]),
            "{arguments}"
        );
    }
}

#[test]
fn bash_completes_a_subcommand() {
    let script = urchin(Target::Host, "completions bash").succeeds();
    let ask =
        "COMP_WORDS=(urchin doc); COMP_CWORD=1; _urchin urchin doc urchin; echo ${COMPREPLY[@]}";
    assert_eq!(
        Command::new("bash").arg("-c").arg(format!("{script}\n{ask}")).succeeds(),
        "doctor\n"
    );
}
