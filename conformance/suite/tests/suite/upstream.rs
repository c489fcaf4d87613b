//! What docs/maintainers/conformance.md says of upstream's released OpenCL adapter still holds.

use serde_json::json;
use urchin_testkit::{Sycl, Target, prepend_path};

use crate::{Results, conform, text};

#[test]
fn the_suite_judges_upstreams_opencl_adapter() {
    let lib = Sycl("2026.1.2").lib();
    let mut command = conform(Target::IntelOpenCl);
    prepend_path(&mut command, "LD_LIBRARY_PATH", &lib);
    command.env("UR_ADAPTERS_FORCE_LOAD", lib.join("libur_adapter_opencl.so.0"));
    command.arg("--loader").arg(lib.join("libur_loader.so.0"));
    command.args([
        "report/ur-2273",
        "event/info",
        "program/build",
        "order/host-task",
        "fill2d/powers-of-two/host",
    ]);
    let results = Results::of(&mut command);
    assert_eq!(results.names("passed"), ["report/ur-2273"]);
    assert_eq!(results.names("failed"), ["graph/report/ur-2273", "event/info", "program/build"]);
    assert_eq!(results.names("unsupported"), ["fill2d/powers-of-two/host"]);
    assert_eq!(results.names("not_run"), ["order/host-task"]);
    let fill = results.case("graph/report/ur-2273");
    assert!(text(fill, "message").contains("INVALID_VALUE"), "{fill}");
    assert_eq!(fill["script"]["steps"][0]["commands"][0]["size"], json!([3, 1, 1]));
}
