//! The `urchin` command, as a user meets it.

mod doctor;
mod explain;
mod general;
mod install;
mod kernels;
mod run;

use std::process::Command;

use serde_json::Value;
use urchin_testkit::{Run, Target, cli};

/// The command on one driver, with no backend chosen and no SYCL runtime active.
fn urchin(target: Target, arguments: &str) -> Command {
    let mut command = target.command(cli());
    for variable in ["URCHIN_BACKEND", "VIRTUAL_ENV", "CONDA_PREFIX", "CMPLR_ROOT", "ONEAPI_ROOT"] {
        command.env_remove(variable);
    }
    command.args(arguments.split_whitespace());
    command
}

#[track_caller]
fn json(command: &mut Command) -> Value {
    serde_json::from_str(&command.arg("--json").succeeds()).unwrap()
}
