//! `urchin conform`: runs the conformance suite on an adapter.

use std::fmt::{self, Display, Formatter};
use std::path::{self, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use urchin_client::abi::releases::{RELEASES, Release};
use urchin_suite::{
    Case, Choice, Demand, Entry, Report, Runner, Script, Seeds, Settings, Status, all_cases,
};

use crate::backend::Backend;
use crate::conform_report;
use crate::output::{BAD, DIM, Format, NOTICE};

/// In seconds.
const DEFAULT_TIMEOUT: u64 = 120;

/// Check Urchin, or any other adapter, byte for byte
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  urchin conform                            every case, on the best device
  urchin conform -b hip fill2d --skip large the cases whose names hold \"fill2d\" but not \"large\"
  urchin conform --report card.json         and a file to send back
  urchin conform --list                     each case with its rule
  urchin conform seeded --seed 7 --programs 1000
  urchin conform --spec --loader $PREFIX/lib/libur_loader.so.0 --junit report.xml
  urchin conform --adapter ./libur_adapter_mine.so --release 2026.1

Exit status: 0 if no case failed, else 1. A case that is unsupported or not run is never a pass.")]
pub struct Arguments {
    /// Run only the cases whose names hold one of these
    filters: Vec<String>,
    /// Leave out the cases whose names hold this
    #[arg(long, value_name = "TEXT")]
    skip: Vec<String>,
    /// Take the filters as whole names
    #[arg(long)]
    exact: bool,
    /// Run only what the spec demands, not what Urchin promises beyond it
    #[arg(long)]
    spec: bool,
    /// Print the cases and their rules, and run none
    #[arg(long)]
    list: bool,
    #[command(flatten)]
    target: Target,
    /// The seed of the first generated program
    #[arg(long, default_value_t = Seeds::default().first)]
    seed: u64,
    /// How many programs each seeded case generates
    #[arg(long, value_name = "COUNT", default_value_t = Seeds::default().count)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=100_000))]
    programs: u64,
    /// Run this script, as the report of a failure prints it, in place of the cases
    #[arg(long, value_name = "JSON", conflicts_with_all = ["filters", "skip", "spec"])]
    script: Option<Script>,
    /// Count a case as hung if it gives no answer for this many seconds
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIMEOUT)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    /// Also write the results to this file as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write a file to send to Urchin's developers: versions, devices, results and the first
    /// failing script, with nothing personal
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Print the cases that pass too, and what the adapter prints
    #[arg(long, short)]
    verbose: bool,
    #[arg(long, hide = true)]
    worker: bool,
}

#[derive(clap::Args)]
struct Target {
    /// Test the adapters that this released loader finds, in place of Urchin
    #[arg(long, value_name = "FILE", conflicts_with = "adapter")]
    loader: Option<PathBuf>,
    /// Test this adapter, in place of Urchin
    #[arg(long, value_name = "FILE", requires = "release")]
    adapter: Option<PathBuf>,
    /// The release of oneAPI that the adapter was built for, such as 2026.1
    #[arg(long, requires = "adapter", value_parser = release)]
    release: Option<&'static Release>,
    /// Test a device of this backend
    #[arg(long, short, value_parser = crate::backend::Parser)]
    backend: Option<Backend>,
    /// Which device, counted from 0
    #[arg(long, short, value_name = "INDEX", default_value_t = 0)]
    device: usize,
}

fn release(name: &str) -> anyhow::Result<&'static Release> {
    let known: Vec<_> = RELEASES.iter().map(|release| release.name).collect();
    Release::named(name.trim()).with_context(|| format!("the releases are {}", known.join(", ")))
}

pub fn run(arguments: &Arguments, format: Format) -> anyhow::Result<ExitCode> {
    if arguments.worker {
        return urchin_suite::serve().map(|()| ExitCode::SUCCESS);
    }
    let cases = arguments.cases()?;
    if arguments.list {
        return format.print(&Listing(cases)).map(|()| ExitCode::SUCCESS);
    }
    let write = |path: &Option<PathBuf>, text: &str| {
        let write = |path| fs::write(path, text).with_context(|| format!("cannot write {path:?}"));
        path.as_ref().map(write).transpose()
    };
    // Before the run, so that a wrong path does not cost its results.
    write(&arguments.junit, "")?;
    write(&arguments.report, "")?;
    let report = run_cases(arguments, &cases, format)?;
    write(&arguments.junit, &report.junit()?)?;
    write(&arguments.report, &conform_report::json(&report)?)?;
    format.print(&report)?;
    Ok(if report.failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn run_cases(arguments: &Arguments, cases: &[Case], format: Format) -> anyhow::Result<Report> {
    let (command, choice) = (env::current_exe()?, arguments.target.choice()?);
    let worker = move || {
        let mut worker = Command::new(&command);
        worker.args(["conform", "--worker"]);
        worker
    };
    let timeout = Duration::from_secs(arguments.timeout);
    let settings =
        Settings { choice, seeds: arguments.seeds(), timeout, shows_output: arguments.verbose };
    let (mut runner, subject) = Runner::start(worker, settings.clone())?;
    if format == Format::Text {
        println!("{subject}");
    }
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")?;
    let progress = ProgressBar::new(cases.len() as u64).with_style(style);
    let show = |entry: &Entry| {
        let colour = match entry.status {
            _ if format == Format::Json => return,
            Status::Passed if !arguments.verbose => return,
            Status::Passed => DIM,
            Status::Failed => BAD,
            Status::Unsupported | Status::NotRun => NOTICE,
        };
        let text = entry.to_string();
        let (first, rest) = text.split_once('\n').unwrap_or_default();
        progress.suspend(|| anstream::print!("{colour}{first}{colour:#}\n{rest}"));
    };
    let mut entries = Vec::new();
    for case in cases {
        progress.set_message(case.name.clone());
        let mut entry = runner.run(case);
        if entry.status == Status::Failed {
            entry.repeat = Some(repeat_command(&settings, &subject.backend, &entry)?);
        }
        show(&entry);
        entries.push(entry);
        progress.inc(1);
    }
    entries.extend(runner.finish().inspect(show));
    progress.finish_and_clear();
    Ok(Report::new(subject, entries))
}

fn repeat_command(settings: &Settings, backend: &str, entry: &Entry) -> anyhow::Result<String> {
    let Settings { choice, seeds, timeout, .. } = settings;
    let mut words = vec!["urchin".to_owned(), "conform".to_owned()];
    let mut add = |option: &str, value: String| words.extend([format!("--{option}"), value]);
    if let Some(library) = &choice.library {
        let option = if choice.release.is_some() { "adapter" } else { "loader" };
        add(option, library.display().to_string());
    }
    choice.release.iter().for_each(|release| add("release", release.clone()));
    // An index without a backend counts the devices of all.
    if choice.backend.is_some() || (choice.device == 0 && choice.library.is_none()) {
        add("backend", backend.to_owned());
    }
    if choice.device > 0 {
        add("device", choice.device.to_string());
    }
    if timeout.as_secs() != DEFAULT_TIMEOUT {
        add("timeout", timeout.as_secs().to_string());
    }
    if entry.script.is_none() && *seeds != Seeds::default() {
        add("seed", seeds.first.to_string());
        add("programs", seeds.count.to_string());
    }
    match &entry.script {
        Some(script) => add("script", serde_json::to_string(script)?),
        None => add("exact", entry.name.clone()),
    }
    Ok(shell_words::join(words))
}

impl Arguments {
    fn seeds(&self) -> Seeds {
        Seeds { first: self.seed, count: self.programs }
    }

    fn cases(&self) -> anyhow::Result<Vec<Case>> {
        if let Some(script) = &self.script {
            return Ok(vec![Case::of_script(script.clone())]);
        }
        let mut cases = all_cases(self.seeds());
        let tidy = |text: &String| text.trim().to_lowercase();
        let matches = |case: &Case, filter| match self.exact {
            true => case.name == tidy(filter),
            false => case.name.contains(&tidy(filter)),
        };
        if let Some(filter) = self.filters.iter().find(|f| !cases.iter().any(|c| matches(c, f))) {
            bail!("no case matches {filter:?}; `urchin conform --list` names them all");
        }
        cases.retain(|case| {
            (self.filters.is_empty() || self.filters.iter().any(|filter| matches(case, filter)))
                && !self.skip.iter().any(|text| case.name.contains(&tidy(text)))
                && (!self.spec || case.demand == Demand::Spec)
        });
        ensure!(!cases.is_empty(), "the filters leave no case");
        Ok(cases)
    }
}

impl Target {
    fn choice(&self) -> anyhow::Result<Choice> {
        // Without a slash, a name would be looked for on the library path.
        let library = self.loader.as_ref().or(self.adapter.as_ref());
        let library =
            library.map(|file| if file.exists() { path::absolute(file) } else { Ok(file.clone()) });
        Ok(Choice {
            library: library.transpose()?,
            release: self.release.map(|release| release.name.to_owned()),
            backend: self.backend.map(|backend| backend.name().to_owned()),
            device: self.device,
        })
    }
}

#[derive(Serialize)]
struct Listing(Vec<Case>);

impl Display for Listing {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let width = self.0.iter().map(|case| case.name.len()).max().unwrap_or(0);
        self.0.iter().try_for_each(|Case { name, demand, rule, .. }| {
            writeln!(f, "{name:<width$}  {demand:<6}  {DIM}{rule}{DIM:#}")
        })
    }
}
