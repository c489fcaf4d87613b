//! `urchin bench`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use urchin_bench::{Bench, Peer, Report, Row, Selection, Setup};
use urchin_hal::settings::WAIT_FOR_KERNELS;

use crate::backend::Backend;
use crate::output::Format;

/// Measure Urchin beside the raw driver and beside other adapters
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  urchin bench                          every target, on the best device
  urchin bench small: 'pattern 3'       the rows whose names hold one of these texts
  urchin bench --sweep --output out     also look for cliffs; write JSON and plots
  urchin bench --beside upstream=lib/libur_adapter_opencl.so.0@2026.1 --backend opencl
  urchin bench --from out/bench.json    the table of an earlier run

Exit status: 1 if Urchin gave an error or wrong bytes. A missed target does not change it.")]
pub struct Arguments {
    /// Keep the rows whose names hold one of these texts
    filters: Vec<String>,
    /// The backend to measure [default: the best one present]
    #[arg(long, short, value_parser = crate::backend::Parser)]
    backend: Option<Backend>,
    /// Also measure this adapter, built for this oneAPI release; may be repeated
    #[arg(long, value_name = "[NAME=]PATH@RELEASE")]
    beside: Vec<Peer>,
    /// Also sweep alignments, sizes and widths for cliffs
    #[arg(long)]
    sweep: bool,
    /// Also fill with every pattern size from 1 to 4096
    #[arg(long)]
    every_pattern: bool,
    /// Also time this build of conformance/sycl/programs/stencil.cpp
    #[arg(long, value_name = "PROGRAM")]
    stencil: Option<PathBuf>,
    /// Also time translated SPIR-V beside nvcc: a folder with kernel_speed and kernel_speed_nvcc,
    /// the builds of conformance/sycl/programs/kernel_speed.cpp and .cu
    #[arg(long, value_name = "FOLDER")]
    kernels: Option<PathBuf>,
    /// Time only whole programs beside CUDA: a folder with whole_spirv, whole_native and whole_cuda,
    /// the builds of conformance/sycl/programs/whole
    #[arg(long, value_name = "FOLDER", conflicts_with_all = [
        "filters", "beside", "sweep", "every_pattern", "stencil", "kernels", "rounds", "max_size",
        "list", "from",
    ])]
    programs: Option<PathBuf>,
    /// Samples of each contender in each row
    #[arg(long, default_value_t = 21, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// Shrink the large rows to this size, such as 64MiB
    #[arg(long, value_name = "SIZE", value_parser = crate::size::parse)]
    max_size: Option<usize>,
    /// Print the rows' names and measure nothing
    #[arg(long)]
    list: bool,
    /// Print only the rows that miss a target
    #[arg(long)]
    missed: bool,
    /// Write bench.json and the SVG plots into this folder
    #[arg(long, short, value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// Measure nothing, and take the results from this JSON file
    #[arg(long, value_name = "FILE", conflicts_with_all = [
        "backend", "beside", "sweep", "every_pattern", "stencil", "kernels", "rounds", "max_size",
        "list",
    ])]
    from: Option<PathBuf>,
    /// The child of a row that times a new process.
    #[arg(long, hide = true, num_args = 2, value_names = ["PATTERN", "SIZE"])]
    first_fill: Vec<usize>,
}

pub fn run(arguments: &Arguments, format: Format) -> Result<ExitCode> {
    if let [pattern, size] = arguments.first_fill[..] {
        println!("{}", urchin_bench::first_fill(arguments.beside.first(), pattern, size)?);
        return Ok(ExitCode::SUCCESS);
    }
    // The rows measure the routes that a process takes once Urchin's kernels are loaded.
    // SAFETY: no other thread has started.
    unsafe { env::set_var(WAIT_FOR_KERNELS.name, "1") };
    if let Some(folder) = &arguments.output {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    }
    let mut report = match &arguments.from {
        Some(file) => {
            let mut report =
                read(file).with_context(|| format!("cannot read {}", file.display()))?;
            report.rows = arguments.filter(report.rows, |row| row.name())?;
            report
        }
        None => {
            let (bench, rows) = arguments.open()?;
            if arguments.list {
                let names: Vec<String> = rows.iter().map(Row::to_string).collect();
                match format {
                    Format::Text => println!("{}", names.join("\n")),
                    Format::Json => println!("{}", serde_json::to_string_pretty(&names)?),
                }
                return Ok(ExitCode::SUCCESS);
            }
            match &arguments.programs {
                Some(folder) => {
                    let mut report = bench.report(None)?;
                    report.rows = urchin_bench::measure_programs(
                        &std::path::absolute(folder)?,
                        &report.backend,
                    );
                    report
                }
                None => measure(&bench, &rows, arguments.max_size)?,
            }
        }
    };
    if let Some(folder) = &arguments.output {
        write(&report, folder)
            .with_context(|| format!("cannot write into {}", folder.display()))?;
    }
    let status = if report.rows.iter().any(|row| row.has_failed()) {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    };
    if arguments.missed {
        report.keep_missed();
    }
    format.print(&report)?;
    Ok(status)
}

impl Arguments {
    fn open(&self) -> Result<(Bench, Vec<Row>)> {
        let max_size = self.max_size;
        ensure!(max_size.is_none_or(|size| size >= 1 << 16), "--max-size is at least 64 KiB");
        let bench = Bench::open(Setup {
            backend: self.backend.map(Backend::name),
            peers: self.beside.clone(),
            rounds: self.rounds.into(),
            first_fill: first_fill_command,
        })?;
        let stencil = self.stencil.as_deref().map(std::path::absolute).transpose()?;
        let kernels = self.kernels.as_deref().map(std::path::absolute).transpose()?;
        let selection = Selection {
            sweep: self.sweep,
            every_pattern: self.every_pattern,
            max_size,
            stencil,
            kernels,
        };
        let rows = self.filter(urchin_bench::rows(bench.device()?, &selection), Row::to_string)?;
        Ok((bench, rows))
    }

    fn filter<R>(&self, mut rows: Vec<R>, name: impl Fn(&R) -> String) -> Result<Vec<R>> {
        let plain = |text: &str| text.to_lowercase().replace('×', "x").replace(' ', "");
        let wanted = |name: String| self.filters.iter().any(|text| name.contains(&plain(text)));
        rows.retain(|row| self.filters.is_empty() || wanted(plain(&name(row))));
        ensure!(!rows.is_empty(), "no row's name holds {:?}; --list shows them", self.filters);
        Ok(rows)
    }
}

fn measure(bench: &Bench, rows: &[Row], max_size: Option<usize>) -> Result<Report> {
    let mut report = bench.report(max_size)?;
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")?;
    let progress = ProgressBar::new(rows.len() as u64).with_style(style);
    for row in rows {
        progress.set_message(row.to_string());
        report.rows.push(bench.measure(row));
        progress.inc(1);
    }
    progress.finish_and_clear();
    Ok(report)
}

fn first_fill_command(peer: Option<&Peer>, pattern: usize, size: usize) -> Result<Command> {
    let mut command = Command::new(env::current_exe()?);
    command.args(["bench", "--first-fill", &pattern.to_string(), &size.to_string()]);
    command.env_remove(WAIT_FOR_KERNELS.name);
    if let Some(Peer { path, release, .. }) = peer {
        let parts = [path.as_os_str(), "@".as_ref(), release.name.as_ref()];
        command.arg("--beside").arg(OsString::from_iter(parts));
    }
    Ok(command)
}

fn read(file: &Path) -> Result<Report> {
    Ok(serde_json::from_slice(&fs::read(file)?)?)
}

fn write(report: &Report, folder: &Path) -> Result<()> {
    fs::write(folder.join("bench.json"), serde_json::to_string(report)? + "\n")?;
    for (name, svg) in urchin_bench::plots(report)? {
        fs::write(folder.join(name), svg)?;
    }
    Ok(())
}
