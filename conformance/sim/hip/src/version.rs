//! The version of ROCm that is simulated.

use std::sync::LazyLock;

use urchin_sim_engine::{settings, violation};

const DEFAULT: [i32; 3] = [6, 3, 3];

/// The major, minor and patch number.
pub fn get() -> [i32; 3] {
    static VERSION: LazyLock<[i32; 3]> = LazyLock::new(|| {
        let Some(text) = settings::variable::<String>("URCHIN_SIM_ROCM") else { return DEFAULT };
        match text.split('.').map(str::parse).collect::<Result<Vec<i32>, _>>().as_deref() {
            Ok(&[major]) => [major, 0, 0],
            Ok(&[major, minor]) => [major, minor, 0],
            Ok(&[major, minor, patch]) => [major, minor, patch],
            _ => violation!(DEFAULT, "URCHIN_SIM_ROCM cannot be {text:?}"),
        }
    });
    *VERSION
}

pub fn since(major: i32, minor: i32) -> bool {
    get() >= [major, minor, 0]
}

/// As `hipRuntimeGetVersion` gives it, with a build number where one might look for the patch.
pub fn number() -> i32 {
    let [major, minor, _] = get();
    major * 10_000_000 + minor * 100_000 + 42_134
}
