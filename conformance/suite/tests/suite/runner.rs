//! The suite finds each fault of a deliberately faulty adapter, and keeps running after it.

use std::process::Command;

use serde_json::json;
use urchin_testkit::{Program, Run, Target, cli, prepend_path, root, scratch};

use crate::{Results, conform, text};

fn faulty(fault: &str) -> Command {
    let source = Program::c(root().join("conformance/suite/tests/suite/faulty.c"));
    let adapter =
        source.shared().args(["-Wno-pedantic", "-Wl,--no-as-needed"]).link_urchin().build();
    let mut command = conform(Target::Host);
    command.env("FAULT", fault).arg("--loader").arg(adapter);
    command
}

/// The case fails, and the next one passes.
fn failure_of(command: &mut Command, name: &str) -> serde_json::Value {
    let results = Results::of(command.args(["--exact", name, "buffer/info"]));
    assert_eq!(
        (results.names("failed"), results.names("passed")),
        (vec![name], vec!["buffer/info", "exit"])
    );
    results.case(name).clone()
}

#[test]
fn a_crash_fails_one_case_and_is_shrunk() {
    let case = failure_of(&mut faulty("crash"), "fill/patterns/device");
    let message = text(&case, "message");
    assert!(message.contains("SIGABRT") && message.ends_with("the last words"), "{message}");
    let command =
        json!({"dst": {"memory": 0, "offset": 128}, "from": {"ramp": [1, 1]}, "size": [9, 1, 1]});
    assert_eq!(case["script"]["steps"], json!([{"commands": [command]}]));
}

#[test]
fn the_file_to_send_back_has_the_failing_script_and_nothing_of_the_machines_owner() {
    let file = scratch("report").join("report.json");
    let case = failure_of(faulty("crash").arg("--report").arg(&file), "fill/patterns/device");
    let written = std::fs::read_to_string(file).unwrap();
    let report: serde_json::Value = serde_json::from_str(&written).unwrap();
    assert_eq!(report["urchin"], env!("CARGO_PKG_VERSION"));
    assert!(text(&report, "linux").contains('.'), "{report}");
    assert!(report["subject"]["devices"][0]["memory_bytes"].as_u64() > Some(0), "{report}");
    assert_eq!((&report["passed"], &report["failed"]), (&json!(2), &json!(1)));
    let failing = json!({"case": "fill/patterns/device", "script": case["script"]});
    assert_eq!(report["first_failing_script"], failing);
    assert!(text(&report["cases"][0], "message").contains("SIGABRT"), "{report}");
    // The run's own report has both the adapter's path and its output.
    assert!(text(&case, "repeat").contains(root().to_str().unwrap()));
    for private in [root().to_str().unwrap(), "the last words"] {
        assert!(!written.contains(private), "{written}");
    }
}

#[test]
fn a_hang_fails_one_case() {
    let case = failure_of(faulty("hang").args(["--timeout", "10"]), "report/ur-2273");
    assert!(text(&case, "message").contains("hung"), "{case}");
    assert!(text(&case, "repeat").contains(" --timeout 10 "), "{case}");
}

#[test]
fn a_poisoned_context_fails_one_case() {
    let case = failure_of(&mut faulty("poison"), "report/ur-2273");
    assert!(text(&case, "message").contains("no longer works"), "{case}");
}

#[test]
fn work_done_too_early_shows_behind_the_gate() {
    let case = failure_of(&mut faulty("early"), "order/chain/device");
    assert!(text(&case, "message").starts_with("while the queues were held up"), "{case}");
}

#[test]
fn a_write_between_rows_has_its_row_and_column() {
    let case = failure_of(&mut faulty("gap"), "copy2d/shapes/device-to-host");
    assert!(
        text(&case, "message").ends_with("row 2, column 5, outside the target of command 1"),
        "{case}"
    );
    assert_eq!(case["script"]["steps"][0]["commands"][0]["size"], json!([5, 3, 1]));
}

#[test]
fn a_seeded_program_shrinks_to_one_command_that_the_printed_line_repeats() {
    let results = Results::of(faulty("short").arg("seeded/anything"));
    let case = results.case("seeded/anything");
    let script = &case["script"];
    assert_eq!(
        (&script["queues"], script["steps"].as_array().unwrap().len()),
        (&json!(["in-order"]), 1)
    );
    assert_eq!(script["steps"][0]["commands"][0]["size"], json!([101, 1, 1]));
    assert!(text(case, "message").contains("row 0, column 100, in the target"), "{case}");
    for (fault, status) in [("short", 1), ("none", 0)] {
        let mut shell = Target::Host.command("sh");
        prepend_path(&mut shell, "PATH", cli().parent().unwrap());
        let printed = shell
            .env("FAULT", fault)
            .args(["-c", text(case, "repeat")])
            .finish()
            .exited_with(status)
            .stdout;
        assert_eq!(printed.contains(text(case, "message")), status == 1, "{printed}");
    }
}

#[test]
fn what_is_unsupported_is_no_pass() {
    let results = Results::of(faulty("unsupported").args(["--exact", "report/ur-2273"]));
    assert_eq!(
        (results.names("unsupported"), results.names("passed")),
        (vec!["report/ur-2273"], vec!["exit"])
    );
}

#[test]
fn a_bad_exit_is_a_failure_and_its_words_stay_text_in_junit() {
    let file = scratch("suite-junit").join("report.xml");
    let results = Results::of(
        faulty("exit").args(["buffer/info", "virtual/free/null", "--junit"]).arg(&file),
    );
    assert_eq!(results.names("failed"), ["exit"]);
    let read = "import sys, xml.etree.ElementTree as tree
for case in tree.parse(sys.argv[1]).iter('testcase'):
    print(case.get('name'), *[part.tag for part in case if part.tag != 'properties'])
print(next(case.iter('failure')).get('message'))";
    let printed = Command::new("python3").args(["-c", read]).arg(&file).succeeds();
    let cases = "buffer/info\nbad-input/virtual/free/null skipped\nexit failure\n";
    assert!(printed.starts_with(cases) && printed.ends_with("<leaked> & \"lost\"\n"), "{printed}");
}
