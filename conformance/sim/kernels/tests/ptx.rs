//! The committed PTX.

use std::process::Command;

use urchin_testkit::{Run, dependency, root};
use urchin_transfer::kernels::PTX;

const FOLDER: &str = "transfer/kernels";

#[test]
fn it_is_what_the_source_compiles_to() {
    dependency("nvrtc");
    let script = root().join(FOLDER).join("make_ptx.py");
    let compiled = Command::new(&script).arg("--print").succeeds();
    assert!(compiled.as_bytes() == PTX.to_bytes(), "the PTX is stale: run {}", script.display());
}

/// `ptxas` also refuses instructions that are newer than the ISA that the file names.
#[test]
fn it_assembles_for_old_and_new_cards_without_local_memory() {
    for card in ["sm_70", "sm_90", "sm_120"] {
        Command::new(dependency("dpcpp").join("bin/ptxas"))
            .args(["--gpu-name", card, "--warn-on-local-memory-usage", "--warning-as-error"])
            .args(["--output-file", "/dev/null"])
            .arg(root().join(FOLDER).join("kernels.ptx"))
            .succeeds();
    }
}
