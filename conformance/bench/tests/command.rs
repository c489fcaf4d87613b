//! `urchin bench` at small sizes. Nothing here depends on a time.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use urchin_testkit::{Program, Run, Sycl, Target, cli, library, scratch};

fn bench(target: Target, arguments: &[&str]) -> Command {
    let mut command = target.command(cli());
    command.args(["bench", "--rounds", "1", "--max-size", "64 KiB"]).args(arguments);
    command
}

fn rows(command: &mut Command) -> Vec<Value> {
    let mut report: Value = serde_json::from_str(&command.arg("--json").succeeds()).unwrap();
    serde_json::from_value(report["rows"].take()).unwrap()
}

fn outcome<'a>(row: &'a Value, name: &str) -> &'a Value {
    let all = row["measurements"].as_array().unwrap();
    &all.iter().find(|measurement| measurement["name"] == name).unwrap()["outcome"]
}

fn is_timed(row: &Value, name: &str) -> bool {
    outcome(row, name)["timed"]["median_ns"].as_f64().is_some_and(|time| time > 0.0)
}

#[test]
fn every_row_of_cuda_and_of_the_host_is_timed_and_judged() {
    for target in [Target::Host, Target::SimCuda] {
        for row in rows(&mut bench(target, &["--sweep"])) {
            assert!(is_timed(&row, "Urchin") && !row.to_string().contains("failed"), "{row}");
            let has_target =
                ["fill", "copy", "pinned", "pageable", "launch", "allocation", "overlap"];
            let is_judged = !row["verdicts"].as_array().unwrap().is_empty();
            assert!(is_judged || !has_target.iter().any(|group| row["group"] == *group), "{row}");
        }
    }
}

#[test]
fn each_raw_driver_is_timed() {
    for target in [Target::SimHip("5.7.1"), Target::SimLevelZero, Target::Pocl] {
        let filters = ["by-pattern: fill 64 KiB, pattern 4", "by-width: 2D copy 64 x"];
        let rows = rows(&mut bench(target, &filters));
        assert!(is_timed(&rows[0], "driver"), "{target}: {}", rows[0]);
        let copy = rows.last().unwrap();
        assert!(is_timed(copy, "linear copy") && !copy.to_string().contains("failed"), "{copy}");
    }
}

#[test]
fn a_released_adapter_is_timed_beside_urchin() {
    let lib = Sycl("2026.1.2").lib();
    let peer = format!("upstream={}/libur_adapter_opencl.so.0@2026.1", lib.display());
    let mut command = bench(Target::IntelOpenCl, &["--beside", &peer, "launch:", "small:"]);
    urchin_testkit::prepend_path(&mut command, "LD_LIBRARY_PATH", &lib);
    for row in rows(&mut command) {
        assert!(is_timed(&row, "upstream"), "{row}");
        assert_eq!(row["verdicts"][0]["target"], "speed ≥ upstream");
    }
}

#[test]
fn a_saved_run_gives_the_same_table_and_plots() {
    let [first, second] = ["bench-first", "bench-second"].map(scratch);
    let table = bench(Target::Host, &["by-", "--output"]).arg(&first).succeeds();
    assert!(table.contains("| fill 64 KiB, pattern 4096 ") && table.contains("memset"), "{table}");
    let mut again = Command::new(cli());
    again.args(["bench", "--from"]).arg(first.join("bench.json")).arg("--output").arg(&second);
    assert_eq!(again.succeeds(), table);
    for plot in ["fill-by-pattern.svg", "copy-by-width.svg"] {
        let svg = fs::read_to_string(first.join(plot)).unwrap();
        assert!(svg.starts_with("<svg") && svg.contains("Urchin") && svg.contains("<circle"));
        assert_eq!(fs::read_to_string(second.join(plot)).unwrap(), svg);
    }
}

#[test]
fn a_row_without_an_adapter_leaves_its_column_empty() {
    let timed = |name, role, time: f64| {
        let timing = json!({"median_ns": time, "lower_quartile_ns": time,
            "upper_quartile_ns": time, "samples": 1, "batch": 1});
        json!({"name": name, "role": role, "outcome": {"timed": timing}})
    };
    let row = |work, measurements: &[Value]| json!({"group": "fill", "work": work, "measurements": measurements, "verdicts": []});
    let (own, yardstick) = (timed("Urchin", "urchin", 100.0), timed("memset", "yardstick", 300.0));
    let rows = [
        row("alone", &[own.clone(), yardstick.clone()]),
        row("joint", &[own, timed("other", "peer", 200.0), yardstick]),
    ];
    let report =
        json!({"device": "", "backend": "", "driver_version": "", "cores": 1, "rows": rows});
    let file = scratch("bench-columns").join("bench.json");
    fs::write(&file, report.to_string()).unwrap();
    let table = Command::new(cli()).args(["bench", "--from"]).arg(file).succeeds();
    assert!(table.contains("| alone | 100 ns |        | memset 300 ns |"), "{table}");
    assert!(table.contains("| joint | 100 ns | 200 ns | memset 300 ns |"), "{table}");
}

#[test]
fn wrong_bytes_are_reported_in_place_of_a_time() {
    let forgetful = "#include <stddef.h>
        void *memset(void *at, int byte, size_t size) {
          for (size_t i = 0; i < size; i++)
            if (size != 4096 || i != 100 || byte == 0) ((volatile char *)at)[i] = byte;
          return at;
        }";
    let preload = Program::c(Program::source("forgetful.c", forgetful)).shared().build();
    let mut command = bench(Target::Host, &["small: fill 4 KiB, pattern 1", "--json"]);
    let report: Value =
        serde_json::from_str(&command.env("LD_PRELOAD", preload).finish().stdout).unwrap();
    assert_eq!(outcome(&report["rows"][0], "libc")["failed"], "byte 100 is wrong");
}

#[test]
fn the_stencil_reports_its_own_time_and_its_failure_fails_the_run() {
    let source = r#"#include <stdio.h>
        #include <stdlib.h>
        int main(void) {
          printf("%s\n12.5 us per step\n", getenv("UR_ADAPTERS_FORCE_LOAD"));
          return getenv("WRONG") != NULL;
        }"#;
    let program = Program::c(Program::source("stencil.c", source)).build();
    let arguments = ["stencil:", "--stencil", program.to_str().unwrap()];
    let rows = rows(&mut bench(Target::Host, &arguments));
    assert_eq!(outcome(&rows[0], "Urchin")["timed"]["median_ns"], 12500.0);
    let failed = bench(Target::Host, &arguments).env("WRONG", "1").finish().exited_with(1);
    let missed = bench(Target::Host, &arguments).arg("--missed").succeeds();
    assert!(!missed.contains("stencil"), "{missed}");
    assert!(failed.stdout.contains("Urchin failed at stencil:"), "{}", failed.stdout);
}

#[test]
fn bad_arguments_name_their_cause() {
    let unreleased = format!("{}@2019.1", library().display());
    for (arguments, status, cause) in [
        (["nothing", "such"], 1, "no row's name holds"),
        (["--beside", &unreleased], 2, "the release is one of 2025.3"),
        (["--beside", "absent.so@2026.1"], 2, "no file absent.so"),
        (["--backend", "HIP"], 1, "Urchin finds no hip device"),
    ] {
        let finished = bench(Target::Host, &arguments).finish().exited_with(status);
        assert!(finished.stderr.contains(cause), "{}", finished.stderr);
    }
}

#[test]
fn whole_programs_are_judged_by_their_geometric_mean_and_a_failure_fails_the_run() {
    // The stock build takes 64 times as long as the others for one of the six.
    let source = r#"#include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        int main(int count, char **words) {
          printf("stream %d\n", strstr(words[count - 1], "whole_spirv") ? 640 : 10);
          puts("solver 10\nstencil 10\nproduct 10\npipeline 10\ngraph 10\nread-back 10");
          return getenv("WRONG") != NULL;
        }"#;
    let (program, folder) =
        (Program::c(Program::source("whole.c", source)).build(), scratch("whole"));
    for name in ["whole_spirv", "whole_native", "whole_cuda"] {
        std::os::unix::fs::symlink(&program, folder.join(name)).unwrap();
    }
    let run = || {
        let mut command = Target::Host.command(cli());
        command.arg("bench").arg("--programs").arg(&folder).arg("--output").arg(&folder);
        command
    };
    let printed = run().succeeds();
    assert!(printed.contains("speed ≥ 0.95 × CUDA: 0.500 MISSED"), "{printed}");
    assert!(printed.contains("2 of 3 targets are met") && folder.join("programs.svg").exists());
    assert!(run().env("WRONG", "1").finish().exited_with(1).stdout.contains("stock SPIR-V failed"));
}
