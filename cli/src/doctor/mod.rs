//! `urchin doctor`.

mod program;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fmt};

use clap::ValueEnum;
use serde::Serialize;
use urchin_client::abi::releases::RELEASES;
use urchin_client::own_library;
use urchin_hal::settings;
use urchin_jit::Cache;

use crate::adapter_files::{Occupant, as_adapter, occupant};
use crate::backend::Backend;
use crate::output::{BAD, Format, GOOD, NOTICE};
use crate::probe::{self, Seen, Translation};
use crate::runtime::{self, FORCE_LOAD, Runtime, SELECTOR};
use crate::spirv_kernel::Unavailable;

/// Check Urchin and the SYCL runtime, and name the fix for each problem
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  urchin doctor
  urchin doctor ./app
  urchin doctor --prefix /opt/intel/oneapi

The exit status is 1 if there is a problem; a note leaves it 0.")]
pub struct Arguments {
    /// A SYCL program or library: tell which kernels it holds and which device it will get
    #[arg(conflicts_with = "prefix", value_hint = clap::ValueHint::FilePath)]
    program: Option<PathBuf>,
    #[command(flatten)]
    runtime: runtime::Choice,
}

#[derive(Default, Serialize)]
struct Report {
    checks: Vec<Check>,
}

#[derive(Serialize)]
struct Check {
    status: Status,
    finding: String,
    fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Ok,
    Note,
    Problem,
}

pub fn run(arguments: &Arguments, format: Format) -> anyhow::Result<ExitCode> {
    let mut report = Report::default();
    report.examine(arguments);
    format.print(&report)?;
    let healthy = report.checks.iter().all(|check| check.status != Status::Problem);
    Ok(if healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Report {
    /// Stops at a problem that leaves nothing more to check.
    fn examine(&mut self, arguments: &Arguments) -> Option<()> {
        let library = self.require(own_library().map_err(Into::into), "install Urchin again")?;
        self.ok(format!("Urchin {} is {}", env!("CARGO_PKG_VERSION"), library.display()));
        self.check_settings();
        let own_devices = self.try_fills();
        self.check_kernels(&own_devices);
        self.check_cache();
        let (program, runtime) = match &arguments.program {
            Some(path) => self.read_program(path).map(|(it, runtime)| (Some(it), runtime))?,
            None => {
                let fix = "to get one: `pip install intel-sycl-rt`";
                (None, self.require(arguments.runtime.find(), fix)?)
            }
        };
        self.ok(format!("the SYCL runtime is in {}", runtime.lib.display()));
        let releases: Vec<_> = RELEASES.iter().map(|release| release.name).collect();
        let fix =
            format!("use a working runtime of oneAPI {}, or a newer Urchin", releases.join(", "));
        let release = self.require(probe::supported_release(&runtime), &fix)?;
        // A later release whose tables have the same sizes passes for the latest known one.
        match runtime.stamped_release().filter(|&it| Some(it) > runtime::release_number(&release)) {
            Some([year, minor]) => self.note(
                format!("its release, {year}.{minor}, is unknown: Urchin takes it for {release}, which may give wrong answers"),
                &fix,
            ),
            None => self.ok(format!(
                "its release, {release}, is supported, and a fill through its loader works"
            )),
        }
        self.check_copies(&runtime, &library);
        self.check_forced_files();
        if let Some(program) = program {
            self.check_program(&program, &runtime, &own_devices);
            return Some(());
        }
        self.check_allow_list(&runtime, &own_devices);
        let fix = "find the adapter at fault with `UR_LOG_LOADER=level:debug`, and remove it";
        let seen = self.require(probe::runtime(&runtime), fix)?.devices;
        self.check_reach(&runtime, &seen, &own_devices);
        Some(())
    }

    fn check_settings(&mut self) {
        for mistake in settings::mistakes() {
            self.problem(mistake, "correct or unset it");
        }
        for name in settings::unknown_variables() {
            self.note(format!("Urchin has no setting called {name}"), "check its spelling");
        }
    }

    fn try_fills(&mut self) -> Vec<Seen> {
        let fix =
            "find the driver at fault with `URCHIN_BACKEND=NAME urchin doctor`, and repair it";
        let Some(findings) = self.require(probe::urchin(), fix) else { return Vec::new() };
        for Seen { backend, name, fill_error, .. } in &findings.devices {
            match fill_error {
                None => self.ok(format!("a fill works on {backend}: {name}")),
                Some(error) => self.problem(
                    format!("a fill failed on {backend}: {name}: {error}"),
                    "check the driver, and see each step with `URCHIN_LOG=debug urchin demo`",
                ),
            }
        }
        if findings.devices.is_empty() {
            let chosen = env::var(settings::BACKEND.name).unwrap_or_default();
            self.problem(
                format!("URCHIN_BACKEND={chosen} gives no device"),
                "unset it, or choose from `urchin ls`",
            );
        } else if findings.devices.iter().all(|device| device.backend == "host") {
            self.note("only the host backend is in use", "`urchin ls` says why");
        }
        findings.devices
    }

    fn check_kernels(&mut self, devices: &[Seen]) {
        for Seen { backend, name, translation, .. } in devices {
            let device = format!("{backend}: {name}");
            match translation {
                None => {}
                Some(Translation::Works(log)) => self.ok(format!("SPIR-V runs on {device}; {log}")),
                Some(Translation::Unavailable(Unavailable(advice))) => {
                    self.note(format!("programs that hold only SPIR-V do not get {device}"), advice)
                }
                Some(Translation::Failed(error)) => self.problem(
                    format!("a SPIR-V kernel failed on {device}: {error}"),
                    "name another compiler in URCHIN_NVRTC or URCHIN_CXX, or set \
                     URCHIN_SPIRV_PLATFORM=off",
                ),
            }
        }
        if devices.iter().any(is_translating_card) {
            self.note(
                "SPIR-V programs pick the card, where most of oneMKL's BLAS, LAPACK and FFT throws \
                 \"unknown GPU architecture\": in dpnp, `@`, `fft` and much of `dot` and `linalg`",
                "run those on a CPU device, or set URCHIN_SPIRV_PLATFORM=off to hide the card",
            );
        }
    }

    fn check_cache(&mut self) {
        let usable = Cache::of_user().and_then(|it| it.check_private().map_err(|e| e.to_string()));
        if let Err(reason) = usable {
            self.note(
                format!("kernels are compiled anew in each run: {reason}"),
                "correct that, or name a folder of your own in URCHIN_CACHE_DIR",
            );
        }
    }

    fn check_allow_list(&mut self, runtime: &Runtime, devices: &[Seen]) {
        let Some(file) = runtime.allow_list() else { return };
        let finding = format!(
            "{} hides Urchin's devices from programs that hold only SPIR-V",
            file.display()
        );
        let fix = format!("`{}`, or start them with `urchin run`", runtime::ALLOW_LIST_FIX);
        match devices.iter().any(is_translating_card) {
            true => self.problem(finding, &fix),
            false => self.note(finding, &fix),
        }
    }

    fn check_copies(&mut self, runtime: &Runtime, library: &Path) {
        for backend in Backend::value_variants() {
            let file = backend.adapter_file();
            if let Ok(Occupant::Urchin(copy)) = occupant(&runtime.lib.join(&file)) {
                if as_adapter(library).is_ok_and(|own| own == copy) {
                    self.ok(format!("its {file} is this Urchin"));
                } else {
                    self.note(
                        format!("its {file} is another build of Urchin"),
                        &install_command(runtime),
                    );
                }
            }
        }
    }

    fn check_forced_files(&mut self) {
        let forced = env::var(FORCE_LOAD).unwrap_or_default();
        for file in forced.split_terminator(',').map(|file| file.trim_matches(['"', '\''])) {
            if !Path::new(file).exists() {
                self.problem(
                    format!("{FORCE_LOAD} names {file}, which does not exist"),
                    "correct or unset it",
                );
            }
        }
    }

    /// Whether the runtime's programs get the GPUs that Urchin has.
    fn check_reach(&mut self, runtime: &Runtime, seen: &[Seen], own_devices: &[Seen]) {
        for Seen { reported_backend, name, adapter, .. } in seen {
            self.ok(format!("programs get {reported_backend}: {name}, through {adapter}"));
        }
        let is_unseen = |own: &&Seen| {
            is_gpu_backend(&own.backend) && seen.iter().all(|s| s.backend != own.backend)
        };
        for Seen { backend, name, .. } in own_devices.iter().filter(is_unseen) {
            let finding = format!("programs do not get {backend}: {name}");
            let file = runtime.lib.join(format!("libur_adapter_{backend}.so.0"));
            match [FORCE_LOAD, SELECTOR].into_iter().find(|name| env::var_os(name).is_some()) {
                Some(variable) => self.note(finding, &format!("unset {variable}, if you want it")),
                None if file.exists() => {
                    self.problem(finding, &format!("`urchin run --backend {backend} -- PROGRAM`"))
                }
                None => self.problem(finding, &install_command(runtime)),
            }
        }
        if seen.is_empty() {
            self.note(
                "programs get no device from this runtime",
                "`urchin run -- PROGRAM` gives them Urchin's best",
            );
        }
    }

    fn require<T>(&mut self, result: anyhow::Result<T>, fix: &str) -> Option<T> {
        result.map_err(|error| self.problem(format!("{error:#}"), fix)).ok()
    }

    fn ok(&mut self, finding: String) {
        self.checks.push(Check { status: Status::Ok, finding, fix: None });
    }

    fn note(&mut self, finding: impl Into<String>, fix: &str) {
        self.add(Status::Note, finding.into(), fix);
    }

    fn problem(&mut self, finding: String, fix: &str) {
        self.add(Status::Problem, finding, fix);
    }

    fn add(&mut self, status: Status, finding: String, fix: &str) {
        self.checks.push(Check { status, finding, fix: Some(fix.into()) });
    }
}

/// A runtime reaches OpenCL's GPUs without Urchin.
fn is_gpu_backend(backend: &str) -> bool {
    !["host", "opencl"].contains(&backend)
}

fn is_translating_card(device: &Seen) -> bool {
    device.backend != "host" && matches!(device.translation, Some(Translation::Works(_)))
}

fn install_command(runtime: &Runtime) -> String {
    format!("`urchin install --prefix '{}'`", runtime.lib.display())
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Check { status, finding, fix } in &self.checks {
            let (style, label) = match status {
                Status::Ok => (GOOD, "ok"),
                Status::Note => (NOTICE, "note"),
                Status::Problem => (BAD, "problem"),
            };
            writeln!(f, "{style}{label:9}{style:#}{finding}")?;
            if let Some(fix) = fix {
                writeln!(f, "{:9}fix: {fix}", "")?;
            }
        }
        Ok(())
    }
}
