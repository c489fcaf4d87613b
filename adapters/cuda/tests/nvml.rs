//! The queries that the CUDA driver does not answer by itself.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use urchin_abi::*;
use urchin_cuda::nvml::{Api, CONSTANTS, STRUCTS};
use urchin_hal::backend::DeviceValue::{self, Number, Text};
use urchin_header_check::Declarations;
use urchin_testkit::{Program, Target, dependency, in_child, prepend_path, root};

fn include() -> PathBuf {
    dependency("nvml").join("targets/x86_64-linux/include")
}

fn ask(query: ur_device_info_t) -> Option<DeviceValue> {
    urchin_cuda::discover().platforms[0].devices()[0].query(query).unwrap()
}

#[test]
fn declarations_match_the_header() {
    let declarations = Declarations::new(Api::DECLARED, STRUCTS, CONSTANTS);
    assert!(declarations.check("#include <nvml.h>", &[&include()]).unwrap() > 30);
}

#[test]
fn the_management_librarys_answers_arrive() {
    let prepare = |child: &mut Command| {
        let source = root().join("adapters/cuda/tests/nvml.c");
        let built = Program::new("cc", source).include(&include()).shared().build();
        fs::copy(&built, built.with_file_name("libnvidia-ml.so.1")).unwrap();
        Target::SimCuda.select(child);
        prepend_path(child, "LD_LIBRARY_PATH", built.parent().unwrap());
    };
    in_child("nvml", prepare, || {
        assert_eq!(ask(UR_DEVICE_INFO_DEVICE_ID), Some(Number(0x2330)));
        assert_eq!(ask(UR_DEVICE_INFO_MIN_POWER_LIMIT), Some(Number(200_000)));
        assert_eq!(ask(UR_DEVICE_INFO_MAX_POWER_LIMIT), Some(Number(700_000)));
        assert_eq!(ask(UR_DEVICE_INFO_FAN_SPEED), None);
        let reasons =
            UR_DEVICE_THROTTLE_REASONS_FLAG_THERMAL_LIMIT | UR_DEVICE_THROTTLE_REASONS_FLAG_OTHER;
        assert_eq!(
            ask(UR_DEVICE_INFO_CURRENT_CLOCK_THROTTLE_REASONS),
            Some(Number(reasons.into()))
        );
    });
}

#[test]
fn the_il_version_is_the_drivers_newest_ptx() {
    for (driver, ptx) in [("12000", "nvptx-8.0"), ("12060", "nvptx-8.5"), ("12080", "nvptx-8.7")] {
        let prepare = |child: &mut Command| {
            Target::SimCuda.select(child);
            child.env("URCHIN_SIM_CUDA", driver);
        };
        in_child(driver, prepare, || {
            assert_eq!(ask(UR_DEVICE_INFO_IL_VERSION), Some(Text(ptx.to_owned())));
        });
    }
}
