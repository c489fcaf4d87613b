//! `urchin install` and `urchin uninstall`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::{fmt, fs, io};

use anyhow::{Context, ensure};
use clap::ValueEnum;
use serde::Serialize;
use urchin_client::own_library;

use crate::adapter_files::{Folder, Occupant, as_adapter, occupant};
use crate::backend::Backend;
use crate::output::Format;
use crate::probe;
use crate::runtime::{self, Runtime};

/// Add Urchin to a SYCL runtime, for the backends that it lacks
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  urchin install
  urchin install --prefix /opt/intel/oneapi --backend cuda

No file that is not Urchin's is ever changed. To use Urchin in place of one of the runtime's own
adapters, see `urchin run`.")]
pub struct Install {
    #[command(flatten)]
    runtime: runtime::Choice,
    /// [default: those of cuda, hip and level_zero that the runtime lacks]
    #[arg(long, short, value_delimiter = ',', value_parser = crate::backend::Parser)]
    backend: Vec<Backend>,
}

/// Take Urchin out of a SYCL runtime
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  urchin uninstall\n  urchin uninstall --prefix \"$CONDA_PREFIX\" --backend hip"
)]
pub struct Uninstall {
    #[command(flatten)]
    runtime: runtime::Choice,
    /// [default: all]
    #[arg(long, short, value_delimiter = ',', value_parser = crate::backend::Parser)]
    backend: Vec<Backend>,
}

#[derive(Serialize)]
struct Report {
    folder: PathBuf,
    backends: Vec<Outcome>,
    /// The file whose allow-list keeps SPIR-V programs from the cards.
    allow_list: Option<PathBuf>,
}

#[derive(Serialize)]
struct Outcome {
    name: Backend,
    action: Action,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Installed,
    Updated,
    UpToDate,
    Removed,
    LeftToRuntime,
}

pub fn install(arguments: &Install, format: Format) -> anyhow::Result<ExitCode> {
    let runtime = arguments.runtime.find()?;
    probe::supported_release(&runtime)
        .with_context(|| format!("installed nothing in {}", runtime.lib.display()))?;
    let folder = Folder::open(&runtime.lib).with_context(|| cannot_change(&runtime))?;
    for &backend in &arguments.backend {
        ensure!(
            !folder.has_its_own(backend)?,
            "installed nothing: the runtime has its own {backend} adapter; to use Urchin's \
             instead, start programs with `urchin run --backend {backend}`"
        );
    }
    // A CPU device would change what programs see on every machine, so it has to be asked for.
    let is_default = |backend| match backend {
        Backend::Host => matches!(occupant(&folder.file(backend)), Ok(Occupant::Urchin(_))),
        _ => backend != Backend::Opencl,
    };
    let library = as_adapter(&own_library()?)?;
    let mut backends = Vec::new();
    for name in chosen(&arguments.backend, is_default) {
        let action = add(&folder, name, &library).with_context(|| cannot_change(&runtime))?;
        backends.push(Outcome { name, action });
    }
    format.print(&Report { allow_list: runtime.allow_list(), folder: runtime.lib, backends })?;
    Ok(ExitCode::SUCCESS)
}

fn add(folder: &Folder, backend: Backend, library: &[u8]) -> io::Result<Action> {
    if folder.has_its_own(backend)? {
        return Ok(Action::LeftToRuntime);
    }
    match occupant(&folder.file(backend))? {
        Occupant::Urchin(bytes) if bytes == library => Ok(Action::UpToDate),
        Occupant::Urchin(_) => folder.put(backend, library, true).map(|()| Action::Updated),
        _ => folder.put(backend, library, false).map(|()| Action::Installed),
    }
}

pub fn uninstall(arguments: &Uninstall, format: Format) -> anyhow::Result<ExitCode> {
    let runtime = arguments.runtime.find()?;
    let folder = Folder::open(&runtime.lib).with_context(|| cannot_change(&runtime))?;
    let mut backends = Vec::new();
    for name in chosen(&arguments.backend, |_| true) {
        if let Occupant::Urchin(_) = occupant(&folder.file(name))? {
            fs::remove_file(folder.file(name)).with_context(|| cannot_change(&runtime))?;
            backends.push(Outcome { name, action: Action::Removed });
        }
    }
    format.print(&Report { allow_list: None, folder: runtime.lib, backends })?;
    Ok(ExitCode::SUCCESS)
}

fn chosen(
    named: &[Backend],
    is_default: impl Fn(Backend) -> bool,
) -> impl Iterator<Item = Backend> {
    let all = Backend::value_variants().iter().copied();
    all.filter(
        move |backend| {
            if named.is_empty() { is_default(*backend) } else { named.contains(backend) }
        },
    )
}

fn cannot_change(runtime: &Runtime) -> String {
    format!("cannot change {} (`urchin run` needs no installation)", runtime.lib.display())
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "SYCL runtime in {}", self.folder.display())?;
        if self.backends.is_empty() {
            writeln!(f, "nothing of Urchin's to remove")?;
        }
        for Outcome { name, action } in &self.backends {
            let file = name.adapter_file();
            match action {
                Action::Installed => writeln!(f, "{name:12}installed {file}"),
                Action::Updated => writeln!(f, "{name:12}updated {file}"),
                Action::UpToDate => writeln!(f, "{name:12}{file} is up to date"),
                Action::Removed => writeln!(f, "{name:12}removed {file}"),
                Action::LeftToRuntime => writeln!(f, "{name:12}left to the runtime's own adapter"),
            }?;
        }
        if let Some(file) = &self.allow_list {
            writeln!(f, "{} hides the card from programs that hold only SPIR-V.", file.display())?;
            writeln!(f, "To let them see it: {}", runtime::ALLOW_LIST_FIX)?;
        }
        Ok(())
    }
}
