//! The simulator catches mistakes: a naive caller is refused, or gets wrong bytes, on the same
//! versions of ROCm as on hardware.

use urchin_testkit::{Finished, Program, Run, Simulator, Target, dependency, root};

const VERSIONS: [&str; 6] = ["5.6.0", "5.7.1", "6.0.2", "6.1.0", "6.2.2", "7.0.0"];

fn make(mistake: &str, version: &'static str) -> Finished {
    let target = Target::SimHip(version);
    let program = Program::c(root().join("conformance/sim/hip/tests/naive.c"))
        .args(["-std=gnu11", "-D__HIP_PLATFORM_AMD__"])
        .include(&dependency("hip-5.2").join("usr/include"))
        .arg(target.simulator().unwrap())
        .arg("-rdynamic")
        .build();
    target.command(program).arg(mistake).finish()
}

/// What each of [`VERSIONS`] prints, with `!` after it where the process is failed.
fn outcomes(mistake: &str) -> [String; 6] {
    VERSIONS.map(|version| match make(mistake, version) {
        run if run.status.code() == Some(Simulator::VERDICT) => run.stdout + "!",
        run => run.success().stdout.trim_end().to_owned(),
    })
}

#[test]
#[ignore = "needs a package that only Debian 12 has"]
fn the_default_kind_applies_an_offset_twice_before_6_1() {
    assert_eq!(outcomes("named_kind"), ["16 16"; 6]);
    assert_eq!(outcomes("default_kind"), ["32 32", "32 32", "32 32", "16 16", "16 16", "16 16"]);
    assert_eq!(outcomes("default_kind_to_the_upper_half"), ["1", "1", "1", "0", "0", "0"]);
}

#[test]
#[ignore = "needs a package that only Debian 12 has"]
fn a_broken_rule_fails_the_call_and_the_process() {
    for (mistake, status, cause) in [
        ("pageable_named_device", "1 ", "names pageable memory as the device's"),
        ("node_from_pageable_to_pinned_named_host", "1 ", "cannot have copy kind 0"),
        ("narrow_pitch", "12 ", "a pitch of 3"),
        ("huge_pitch", "1 ", "cut to 32 bits"),
        ("misaligned_fill", "1 ", "a misaligned memset"),
        ("three_byte_fill", "1 ", "a memset has no elements of 3 bytes"),
        ("fill_of_pageable", "1 ", "a fill of pageable memory"),
        ("singular_query", "1 ", "as an array"),
        ("legacy_stream", "1 ", "would read hipStreamLegacy as a stream"),
        ("long_chain", "1 ", "a chain of 20000 nodes"),
        ("query_during_a_wait", "1 ", "another thread waits for the event"),
    ] {
        for version in VERSIONS {
            let run = make(mistake, version).exited_with(Simulator::VERDICT);
            assert_eq!(run.stdout, status, "{mistake} on {version}");
            assert!(run.stderr.contains(cause), "{mistake} on {version}: {}", run.stderr);
        }
    }
}

#[test]
#[ignore = "needs a package that only Debian 12 has"]
fn a_pitched_fill_of_pinned_memory_stops_after_a_row_but_in_6_0_and_6_1() {
    let outcomes = outcomes("pitched_fill_of_pinned");
    assert_eq!(outcomes, ["7 0 !", "7 0 !", "7 7", "7 7", "7 0 !", "7 0 !"]);
}

#[test]
#[ignore = "needs a package that only Debian 12 has"]
fn a_graphs_copy_in_pageable_memory_ignores_the_pitches() {
    assert_eq!(outcomes("pitched_node_in_pageable"), ["72 !"; 6], "the second row should be 8");
}

#[test]
#[ignore = "needs a package that only Debian 12 has"]
fn a_graphs_copy_is_lost_from_6_4_if_it_names_managed_memory_device() {
    let outcomes = outcomes("node_that_names_managed_device");
    assert_eq!(outcomes, ["77", "77", "77", "77", "77", "8 !"]);
}

#[test]
#[ignore = "needs a package that only Debian 12 has"]
fn a_missing_barrier_gives_wrong_bytes() {
    assert_eq!(outcomes("missing_barrier"), ["205"; 6], "the fill writes 1 over dirt");
}

#[test]
#[ignore = "needs a package that only Debian 12 has"]
fn an_odd_pitch_costs_a_command_for_each_row() {
    assert_eq!(outcomes("odd_pitch"), ["1000"; 6]);
    assert_eq!(outcomes("odd_pitch_from_managed"), ["1000"; 6]);
}

#[test]
#[ignore = "needs a package that only Debian 12 has"]
fn a_copy_within_managed_memory_and_a_prefetch_wait_for_the_stream() {
    assert_eq!(outcomes("calls_that_block"), ["1 2"; 6]);
}

#[test]
#[ignore = "needs a package that only Debian 12 has"]
fn each_version_has_its_own_enums_errors_and_symbols() {
    let from_6 = "1 2 3 0";
    assert_eq!(outcomes("memory_types"), ["0 1 0 1", "0 1 4 1", from_6, from_6, from_6, from_6]);
    assert_eq!(outcomes("ignore_an_error"), ["1 0 1", "1 0 1", "1 0 1", "1 0 1", "1 0 1", "1 1 0"]);
    assert_eq!(outcomes("newer_symbols"), ["0 0 1", "0 0 1", "1 0 1", "1 0 1", "1 0 1", "1 0 0"]);
    assert_eq!(make("newer_symbols", "7.1.0").success().stdout, "1 1 0 ");
    assert_eq!(outcomes("old_properties"), ["gfx90a:sramecc+:xnack-"; 6]);
}
