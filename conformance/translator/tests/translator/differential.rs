//! Each family of kernels on the host backend, against Intel's CPU OpenCL.
//!
//! The folders stay in the build tree, for `urchin-differential check` on a machine with a GPU.

use urchin_differential::Family;
use urchin_testkit::{Run, Target, library, scratch};

fn compare(family: &str, waves: &[u32]) {
    let folder = scratch(&format!("differential/{family}"));
    Family::named(family).write_into(&folder);
    let command = |target: Target, mode: &str| {
        let mut command = target.command(env!("CARGO_BIN_EXE_urchin-differential"));
        command.arg(mode).arg(library()).arg(&folder);
        command
    };
    command(Target::IntelOpenCl, "record").succeeds();
    for wave in waves {
        let mut check = command(Target::Host, "check");
        print!("{}", check.env("URCHIN_HOST_SUB_GROUP_SIZE", wave.to_string()).succeeds());
    }
}

macro_rules! families {
    ($($family:ident $waves:expr),* $(,)?) => {$(
        #[test]
        fn $family() {
            compare(stringify!($family), &$waves);
        }
    )*};
}

families! {
    char [32], short [32], int [32], long [32],
    half [32], float [32], double [32],
    memory [32], memory_debug [64],
    groups [32, 64],
    lanes_8 [32], lanes_16_debug [64], lanes_32 [32], lanes_64 [64],
}
