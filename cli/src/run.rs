//! `urchin run`.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::anyhow;

use crate::backend::Backend;
use crate::output::Format;
use crate::runtime;

/// Run a SYCL program on Urchin, in place of the runtime's own adapters
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  urchin run -- ./app --size 4096
  urchin run --backend cuda -- mpiexec -n 2 ./app

The exit status is the program's; 127 if it is not found, 126 if it cannot be run.")]
pub struct Arguments {
    /// [default: URCHIN_BACKEND, else the best one present]
    #[arg(long, short, value_parser = crate::backend::Parser)]
    backend: Option<Backend>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    program: Vec<OsString>,
}

pub fn run(arguments: &Arguments, format: Format) -> anyhow::Result<ExitCode> {
    let mut command = Command::new(&arguments.program[0]);
    command.args(&arguments.program[1..]);
    runtime::force_urchin(&mut command, arguments.backend)?;
    runtime::admit_all_devices(&mut command);
    // The program takes this process over, so signals and its status need no passing on.
    let error = command.exec();
    format.print_error(&anyhow!("cannot run {}: {error}", arguments.program[0].display()));
    Ok(ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }))
}
