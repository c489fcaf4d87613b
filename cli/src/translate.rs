//! `urchin translate`.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use serde::Serialize;
use urchin_spirv::{Module, Options, Program, Target, limits};

use crate::output::Format;

/// Print the C++ that Urchin compiles for the kernels of SPIR-V files
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  urchin translate kernels.spv --list
  urchin translate kernels.spv --kernel add > add.cu
  urchin translate kernels.spv library.spv --backend host

Each kernel is a whole source file. SYCL_DUMP_IMAGES=1 makes a SYCL program write its SPIR-V.
The exit status is 1 if a kernel cannot be translated; the others are still printed.")]
pub struct Arguments {
    /// Several are linked
    #[arg(required = true, value_hint = clap::ValueHint::FilePath)]
    files: Vec<PathBuf>,
    /// Only this kernel; may be repeated [default: all]
    #[arg(long, short, value_name = "NAME")]
    kernel: Vec<String>,
    /// cuda, hip (with waves of 64) or host
    #[arg(long, short, default_value = "cuda", value_parser = target)]
    backend: Target,
    /// Print the kernels' names and translate nothing
    #[arg(long)]
    list: bool,
}

fn target(backend: &str) -> Result<Target, String> {
    match urchin_hal::settings::backend(backend)? {
        "cuda" => Ok(Target::Cuda),
        "hip" => Ok(Target::Hip),
        "host" => Ok(Target::Host),
        name => Err(format!("Urchin translates nothing for {name}, whose drivers load SPIR-V")),
    }
}

#[derive(Serialize)]
struct Report {
    kernels: Vec<Kernel>,
}

#[derive(Serialize)]
struct Kernel {
    name: String,
    source: Option<String>,
}

pub fn run(arguments: &Arguments, format: Format) -> anyhow::Result<ExitCode> {
    let modules = arguments.files.iter().map(|file| {
        read(file).with_context(|| format!("cannot read {} as SPIR-V", file.display()))
    });
    let program = Program::link(&modules.collect::<anyhow::Result<Vec<_>>>()?)?;
    let wave_size = if arguments.backend == Target::Hip { 64 } else { 32 };
    let options = Options::new(arguments.backend, wave_size);
    let mut names = arguments.kernel.clone();
    if names.is_empty() {
        names.extend(program.kernel_names().map(str::to_owned));
    }
    ensure!(!names.is_empty(), "the SPIR-V has no kernel");
    let (mut kernels, mut status) = (Vec::new(), ExitCode::SUCCESS);
    for name in names {
        match (!arguments.list).then(|| program.translate(&name, &options)).transpose() {
            Ok(kernel) => kernels.push(Kernel { name, source: kernel.map(|it| it.source) }),
            Err(error) => {
                format.print_error(&anyhow::anyhow!("kernel {name:?}: {error}"));
                status = ExitCode::FAILURE;
            }
        }
    }
    format.print(&Report { kernels })?;
    Ok(status)
}

/// Reads one byte past the limit, so that the translator refuses an endless file quickly.
fn read(file: &Path) -> anyhow::Result<Module> {
    let mut bytes = Vec::new();
    File::open(file)?.take(limits::MODULE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(Module::read(&bytes)?)
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kernels.iter().try_for_each(|Kernel { name, source }| match source {
            // The quotes keep a name from ending the comment or joining the next line to it.
            Some(source) => writeln!(f, "// kernel {name:?}\n{}", source.trim_end()),
            None => writeln!(f, "{}", name.escape_debug()),
        })
    }
}
