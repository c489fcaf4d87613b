//! The simulator catches mistakes: a naive caller is refused, or gets wrong bytes.

use std::os::unix::process::ExitStatusExt;

use urchin_testkit::{Finished, Program, Run, Simulator, Target, dependency, root};

fn make(mistake: &str) -> Finished {
    make_on("26.31", mistake)
}

fn make_on(release: &str, mistake: &str) -> Finished {
    let program = Program::c(root().join("conformance/sim/level_zero/tests/naive.c"))
        .include(&dependency("level-zero-headers").join("usr/include/level_zero"))
        .arg(dependency("level-zero").join("lib/libze_loader.so.1"))
        .args(["-std=gnu11", "-rdynamic", "-Wl,--allow-shlib-undefined"])
        .build();
    Target::SimLevelZero
        .command(program)
        .envs([("URCHIN_SIM_DEVICES", "3"), ("URCHIN_SIM_ZE", release)])
        .arg(mistake)
        .finish()
}

#[test]
#[ignore = "needs a package that only Debian 12 has"]
fn a_broken_rule_fails_the_call_and_the_process() {
    for (mistake, result, cause) in [
        ("three_byte_fill", "78000008", "a pattern of 3 bytes is no power of two"),
        ("misaligned_fill", "78000004", "is not aligned to the pattern"),
        ("fill_of_pageable", "78000004", "a fill of pageable memory"),
        ("fill_past_the_end", "78000004", "leave their"),
        ("word_on_a_byte_engine", "78000008", "no power of two up to 1\n"),
        ("long_pattern_on_a_copy_engine", "78000008", "no power of two up to 16"),
        ("empty_region", "78000008", "the region is empty"),
        ("unequal_regions", "78000004", "differ in extent"),
        ("region_of_4_gib", "78000008", "past 32 bits"),
        ("copy_from_out_of_reach", "78000004", "a device that this one cannot reach"),
        ("free_in_use", "78000004", "freed while work in flight uses it"),
        ("reset_in_use", "78000006", "a command in flight uses the event"),
        ("signal_twice", "7800000b", "signalled again with no reset"),
        ("wait_with_no_host_scope", "7800000b", "nothing visible to the host"),
        ("run_while_open", "78000004", "still open"),
        ("run_while_running", "78000006", "still running"),
        ("run_in_another_group", "78000019", "another context, device or group"),
        ("wrong_type", "78000004", "stype is 0x3, not 0x4"),
    ] {
        let run = make(mistake).exited_with(Simulator::VERDICT);
        assert_eq!(run.stdout.trim_end(), result, "{mistake}");
        assert!(run.stderr.contains(cause), "{mistake}: {}", run.stderr);
    }
    assert_eq!(make("run_once").success().stdout, "0 ");
}

#[test]
#[ignore = "needs a package that only Debian 12 has"]
fn an_older_release_has_its_own_faults() {
    for (release, mistake, cause) in [
        ("25.18", "pitched_region_of_pageable", "only width x height pageable bytes are mapped"),
        ("25.09", "run_once", "escapes the order of its immediate list"),
    ] {
        let run = make_on(release, mistake).exited_with(Simulator::VERDICT);
        assert!(run.stderr.contains(cause), "{mistake}: {}", run.stderr);
        assert_eq!(make(mistake).success().stdout, "0 ");
    }
}

/// This call never reaches the driver, so the process passes.
#[test]
#[ignore = "needs a package that only Debian 12 has"]
fn the_loaders_validation_layer_is_on() {
    assert_eq!(make("ragged_fill").success().stdout, "78000008 ");
}

#[test]
#[ignore = "needs a package that only Debian 12 has"]
fn a_missing_barrier_gives_wrong_bytes() {
    assert_eq!(make("with_barriers").success().stdout, "1 ");
    assert_eq!(make("missing_barrier").success().stdout, "0 ");
}

#[test]
#[ignore = "needs a package that only Debian 12 has"]
fn a_pattern_is_read_when_its_fill_runs() {
    assert_eq!(make("pattern_changed_after_the_call").success().stdout, "99 ");
}

#[test]
#[ignore = "needs a package that only Debian 12 has"]
fn the_host_faults_on_device_memory() {
    assert_eq!(make("read_device_memory").status.signal(), Some(11));
}
