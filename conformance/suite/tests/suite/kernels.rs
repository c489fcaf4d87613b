//! The committed kernels.

use std::fs;
use std::process::Command;

use urchin_testkit::{Run, dependency, root, scratch};

#[test]
fn they_are_what_their_source_compiles_to() {
    dependency("dpcpp");
    let (committed, fresh) = (root().join("conformance/suite/kernels"), scratch("suite-kernels"));
    Command::new(committed.join("make.py")).arg(&fresh).succeeds();
    for name in ["kernels.ptx", "kernels.hsaco", "kernels.spv", "global.spv"] {
        let [committed, fresh] =
            [&committed, &fresh].map(|folder| fs::read(folder.join(name)).unwrap());
        assert!(committed == fresh, "{name} is stale: run conformance/suite/kernels/make.py");
    }
}
