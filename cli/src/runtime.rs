//! Finds a SYCL runtime, and sets the variables that control its loader.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, ensure};
use urchin_client::own_library;

use crate::backend::Backend;

pub const FORCE_LOAD: &str = "UR_ADAPTERS_FORCE_LOAD";
pub const SELECTOR: &str = "ONEAPI_DEVICE_SELECTOR";
pub const ALLOW_LIST: &str = "SYCL_DEVICE_ALLOWLIST";
/// Names a file that libsycl reads in place of its `sycl.conf`.
const CONFIG_FILE: &str = "SYCL_CONFIG_FILE_NAME";
pub const ALLOW_LIST_FIX: &str = "export SYCL_DEVICE_ALLOWLIST=\"\"";
const LOADER: &str = "libur_loader.so.0";

/// The option that names a runtime.
#[derive(clap::Args)]
pub struct Choice {
    /// The SYCL runtime: a Python or conda environment, a oneAPI folder, or the `lib` of either
    /// [default: the active one]
    #[arg(long, value_name = "FOLDER", value_hint = clap::ValueHint::DirPath)]
    prefix: Option<PathBuf>,
}

/// An installed SYCL runtime.
pub struct Runtime {
    /// The folder of its loader, which is also where that looks for adapters.
    pub lib: PathBuf,
}

impl Choice {
    pub fn find(&self) -> anyhow::Result<Runtime> {
        match &self.prefix {
            Some(prefix) => Runtime::under(prefix).with_context(|| {
                format!("{} holds no SYCL runtime: it has no {LOADER}", prefix.display())
            }),
            None => likely_places().find_map(|place| Runtime::under(&place)).context(
                "found no SYCL runtime; activate its environment, or name it with --prefix",
            ),
        }
    }
}

/// What a program would load comes first, then the active environment, then the usual place.
fn likely_places() -> impl Iterator<Item = PathBuf> {
    let listed =
        |name| env::split_paths(&env::var_os(name).unwrap_or_default()).collect::<Vec<_>>();
    let variables = ["LD_LIBRARY_PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "CMPLR_ROOT", "ONEAPI_ROOT"];
    let own_bin = env::current_exe().ok().and_then(|command| Some(command.parent()?.to_owned()));
    let prefixes =
        own_bin.into_iter().chain(listed("PATH")).filter_map(|bin| Some(bin.parent()?.to_owned()));
    let places = variables.into_iter().flat_map(listed).chain(prefixes);
    places.chain(["/opt/intel/oneapi".into()]).filter(|place| place.is_absolute())
}

impl Runtime {
    pub fn under(prefix: &Path) -> Option<Self> {
        let folders = ["", "lib", "compiler/latest/lib"].map(|folder| prefix.join(folder));
        let lib = folders.into_iter().find(|folder| folder.join(LOADER).exists())?;
        Some(Self { lib: lib.canonicalize().ok()? })
    }

    pub fn loader(&self) -> PathBuf {
        self.lib.join(LOADER)
    }

    /// The year and minor number that Intel's compiler stamped the loader with, if it built it.
    pub fn stamped_release(&self) -> Option<[u32; 2]> {
        let loader = fs::read(self.loader()).ok()?;
        let (_, version) = loader
            .split(|&byte| byte == 0)
            .find_map(|text| str::from_utf8(text).ok()?.split_once("oneAPI DPC++/C++ Compiler "))?;
        release_number(version)
    }

    /// Its `sycl.conf`, if that has an allow-list in force. A compiler's admits only Intel's
    /// OpenCL devices, and so hides the platform that runs translated SPIR-V.
    pub fn allow_list(&self) -> Option<PathBuf> {
        let file = self.lib.join("sycl.conf");
        let text = fs::read_to_string(&file).ok().filter(|_| !has_own_allow_list())?;
        let mut lists =
            text.lines().filter_map(|line| line.strip_prefix(ALLOW_LIST)?.strip_prefix('='));
        lists.any(|list| !list.trim().is_empty()).then_some(file)
    }
}

/// The year and the minor number that a version starts with.
pub fn release_number(version: &str) -> Option<[u32; 2]> {
    let mut numbers = version.split('.').map(|number| number.parse().ok());
    Some([numbers.next()??, numbers.next()??])
}

fn has_own_allow_list() -> bool {
    [ALLOW_LIST, CONFIG_FILE].iter().any(|name| env::var_os(name).is_some())
}

/// Gets the command's runtime past its installation's allow-list, but not past the user's.
pub fn admit_all_devices(command: &mut Command) {
    if !has_own_allow_list() {
        command.env(ALLOW_LIST, "");
    }
}

/// Makes the command's SYCL runtime load Urchin and no other adapter.
pub fn force_urchin(command: &mut Command, backend: Option<Backend>) -> anyhow::Result<()> {
    let library = own_library()?;
    // The loader splits the variable at commas, and takes a colon only inside quotes.
    let text = library.to_string_lossy();
    ensure!(
        !text.contains(','),
        "a SYCL runtime cannot load {text}: move it to a path with no comma"
    );
    let quote = if text.contains([':', ';']) { "'" } else { "" };
    command.env(
        FORCE_LOAD,
        OsString::from_iter([quote.as_ref(), library.as_os_str(), quote.as_ref()]),
    );
    command.envs(backend.map(|backend| (urchin_hal::settings::BACKEND.name, backend.name())));
    Ok(())
}
