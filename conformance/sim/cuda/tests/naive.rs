//! The simulator catches mistakes: a naive caller is refused, or gets wrong bytes.

use std::os::unix::process::ExitStatusExt;

use urchin_testkit::{Finished, Program, Run, Simulator, Target, dependency, root};

fn make(mistake: &str) -> Finished {
    let program = Program::c(root().join("conformance/sim/cuda/tests/naive.c"))
        .include(&dependency("dpcpp").join("targets/x86_64-linux/include"))
        .arg(Target::SimCuda.simulator().unwrap())
        .args(["-rdynamic", "-pthread"])
        .build();
    Target::SimCuda.command(program).arg(mistake).finish()
}

#[test]
fn a_careful_caller_gets_its_bytes() {
    assert_eq!(make("none").success().stdout, "9 ");
    assert_eq!(make("destroy_a_busy_stream").success().stdout, "2 ");
}

#[test]
fn a_broken_rule_fails_the_call_and_the_process() {
    for (mistake, status, cause) in [
        ("misaligned_fill", "1 ", "a misaligned memset"),
        ("misaligned_pitch", "1 ", "a misaligned memset"),
        ("three_byte_fill", "1 ", "no elements of 3 bytes"),
        ("fill_of_pageable", "1 ", "a fill of pageable memory"),
        ("fill_past_the_end", "1 ", "leave their Allocation"),
        ("overlapping_copy", "1 ", "a copy overlaps"),
        ("wrong_memory_type", "1 ", "memory type 2 is given for None"),
        ("narrow_pitch", "1 ", "a pitch of 7"),
        ("huge_pitch", "1 ", "a pitch of 2147483648"),
        ("old_symbol", "1 ", "cuMemAlloc: the name is superseded"),
        ("no_context", "201 ", "no context is current"),
        ("stale_handle", "400 ", "is not a live event"),
        ("tall_grid", "1 ", "a grid of [1, 65536, 1]"),
        ("wide_arguments", "1 ", "4104 bytes of arguments"),
        ("call_from_host_function", "1 ", "a host function called the driver"),
        ("free_in_flight", "1 ", "is freed while work in flight uses it"),
        ("unload_in_flight", "1 ", "a module is unloaded while its kernels run"),
        ("ragged_granule", "1 ", "are not whole granules"),
        ("partial_unmap", "1 ", "are no whole mapping"),
        ("free_of_mapped", "1 ", "is still mapped"),
        ("unmap_in_flight", "1 ", "is unmapped while work in flight uses it"),
        ("split_pixel", "1 ", "a copy splits a pixel"),
        ("copy_past_the_array", "1 ", "leave an array"),
        ("array_in_flight", "1 ", "is freed while work in flight uses it"),
        ("array_before_texture", "1 ", "an array is destroyed before its texture"),
        ("surface_without_flag", "1 ", "the array takes no surface"),
        ("misaligned_texture", "1 ", "a misaligned texture"),
        ("leak", "0 ", "leaked 1 of kind event"),
        ("overrun", "", "the guard bytes after"),
    ] {
        let run = make(mistake).exited_with(Simulator::VERDICT);
        assert_eq!(run.stdout, status, "{mistake}");
        assert!(run.stderr.contains(cause), "{mistake}: {}", run.stderr);
    }
}

#[test]
fn work_runs_so_late_that_a_missing_wait_gives_wrong_bytes() {
    assert_eq!(make("read_before_the_wait").success().stdout, "1 ", "the fill writes 2");
    assert_eq!(make("reuse_the_source").success().stdout, "2 ", "1 was meant to be copied");
    assert_eq!(make("missing_barrier").success().stdout, "205 ", "the fill writes 1 over dirt");
}

#[test]
fn a_small_upload_misses_what_a_host_function_ahead_of_it_writes() {
    assert_eq!(make("upload_behind_a_host_function").success().stdout, "1 ");
}

#[test]
fn a_free_and_a_load_wait_for_every_kernel_and_a_kernel_may_wait_for_the_host() {
    assert_eq!(make("calls_that_wait_for_kernels").success().stdout, "0 0 600 ");
    assert_eq!(make("kernel_that_waits_for_the_host").success().stdout, "600 0 ");
}

#[test]
fn device_memory_is_taken_in_whole_pages() {
    assert_eq!(make("small_blocks_keep_their_pages").success().stdout, "1 1 0 ");
}

#[test]
fn a_query_spoils_a_capture_unless_it_is_unrelated_and_its_thread_relaxed() {
    assert_eq!(make("spoil_a_capture").success().stdout, "900 901 900 901 ");
    let relaxed = make("spoil_a_capture_on_a_relaxed_thread").success().stdout;
    assert_eq!(relaxed, "0 0 900 901 907 901 ");
}

#[test]
fn the_host_cannot_touch_device_memory() {
    assert_eq!(make("touch_device_memory").status.signal(), Some(11));
}

#[test]
fn work_cannot_overstep_the_rights_of_virtual_memory() {
    for mistake in ["fill_of_read_only", "fill_of_unmapped"] {
        assert_eq!(make(mistake).status.signal(), Some(11), "{mistake}");
    }
}

#[test]
fn a_kernels_fault_is_found_late_and_sticks() {
    assert_eq!(make("work_after_a_fault").success().stdout, "0 700 700 ");
}
