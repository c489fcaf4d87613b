//! The `urchin` command. Each subcommand is a module with its `Arguments` and a `run`.

mod adapter_files;
mod backend;
mod bench;
mod bundle;
mod cache;
mod completions;
mod conform;
mod conform_report;
mod demo;
mod doctor;
mod explain;
mod install;
mod linked;
mod ls;
mod output;
mod probe;
mod run;
mod runtime;
mod size;
mod spirv_kernel;
mod translate;

use std::env;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::output::Format;

/// Runs SYCL programs, and fast fills and copies, on CUDA, HIP, Level Zero, OpenCL and the host.
#[derive(Parser)]
#[command(
    name = "urchin",
    version,
    after_help = "\
Examples:
  urchin ls                 what this machine has
  urchin demo               run fills, a copy and a kernel on the best device
  urchin doctor ./app       which device a SYCL program will get, and why
  urchin run -- ./app       run a SYCL program on the best device

Exit status: 0 on success, 1 on a failure or a problem found, 2 on a wrong command line."
)]
struct Cli {
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Ls(ls::Arguments),
    Doctor(doctor::Arguments),
    Demo(demo::Arguments),
    Explain(explain::Arguments),
    Run(run::Arguments),
    Cache(cache::Arguments),
    Translate(translate::Arguments),
    Bench(bench::Arguments),
    Conform(conform::Arguments),
    Install(install::Install),
    Uninstall(install::Uninstall),
    Completions(completions::Arguments),
    #[command(hide = true)]
    Probe(probe::Arguments),
}

fn main() -> ExitCode {
    // SAFETY: no other thread runs yet. Rust ignores SIGPIPE, which makes `println!` panic on a
    // closed pipe; the default action ends the process quietly, as other commands end.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return refuse(&error),
    };
    let format = if cli.json { Format::Json } else { Format::Text };
    dispatch(cli.command, format).unwrap_or_else(|error| {
        format.print_error(&error);
        ExitCode::FAILURE
    })
}

/// Reports a wrong command line, as JSON if that was asked for.
fn refuse(error: &clap::Error) -> ExitCode {
    let wants_json = env::args_os().take_while(|word| word != "--").any(|word| word == "--json");
    if !(wants_json && error.use_stderr()) {
        error.exit();
    }
    let text = error.to_string();
    Format::Json.print_error(&anyhow::anyhow!("{}", text.trim().trim_start_matches("error: ")));
    ExitCode::from(2)
}

fn dispatch(command: Command, format: Format) -> anyhow::Result<ExitCode> {
    bundle::unpack()?;
    match command {
        Command::Ls(arguments) => ls::run(&arguments, format),
        Command::Doctor(arguments) => doctor::run(&arguments, format),
        Command::Demo(arguments) => demo::run(&arguments, format),
        Command::Explain(arguments) => explain::run(&arguments, format),
        Command::Run(arguments) => run::run(&arguments, format),
        Command::Cache(arguments) => cache::run(&arguments, format),
        Command::Translate(arguments) => translate::run(&arguments, format),
        Command::Bench(arguments) => bench::run(&arguments, format),
        Command::Conform(arguments) => conform::run(&arguments, format),
        Command::Install(arguments) => install::install(&arguments, format),
        Command::Uninstall(arguments) => install::uninstall(&arguments, format),
        Command::Completions(arguments) => completions::run(&arguments),
        Command::Probe(arguments) => probe::run(&arguments),
    }
}
