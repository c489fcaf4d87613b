//! Where the runtime is found, with none on the loader's path.

use std::os::unix::fs::symlink;
use std::process::Command;

use urchin_hal::driver;
use urchin_testkit::{Target, dependency, in_child, scratch};

#[test]
fn under_rocm_path() {
    let prepare = |child: &mut Command| {
        let (root, simulator) =
            (scratch("rocm-path"), Target::SimHip("6.3.3").simulator().unwrap());
        std::fs::create_dir(root.join("lib")).unwrap();
        symlink(simulator, root.join("lib/libamdhip64.so.6")).unwrap();
        Target::isolate(child);
        child.env("ROCM_PATH", root);
    };
    in_child("ROCM_PATH", prepare, || {
        let found = urchin_hip::discover();
        assert_eq!(found.platforms.len(), 1, "{:?}", found.reasons);
    });
}

/// The application has loaded the real ROCm 6, and a simulated ROCm 7 is on the loader's path.
#[test]
fn the_one_that_is_loaded_comes_before_a_newer_one() {
    in_child(
        "loaded",
        |child| Target::SimHip("7.0.0").select(child),
        || {
            let own = dependency("hip-6.3.3").join("lib/libamdhip64.so.6");
            driver::open(&[own.to_str().unwrap()]).unwrap();
            drop(urchin_hip::discover());
            let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
            assert!(
                maps.contains("libamdhip64.so.6") && !maps.contains("urchin_sim_hip"),
                "{maps}"
            );
        },
    );
}
