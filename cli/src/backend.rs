//! The backends, as the command line names them.

use std::ffi::OsStr;
use std::{env, fmt};

use anyhow::bail;
use clap::ValueEnum;
use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};
use serde::Serialize;
use urchin_client::{Device, Source};
use urchin_hal::settings;

/// Best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum Backend {
    Cuda,
    Hip,
    LevelZero,
    Opencl,
    Host,
}

impl Backend {
    /// The one that `URCHIN_BACKEND` names, if it is set.
    pub fn from_environment() -> anyhow::Result<Option<Self>> {
        Ok(settings::BACKEND.try_read().map_err(anyhow::Error::msg)?.map(Self::of))
    }

    fn of(name: &str) -> Self {
        Self::from_str(name, false).expect("the command knows each of the library's backends")
    }

    /// The value of `URCHIN_BACKEND`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cuda => "cuda",
            Self::Hip => "hip",
            Self::LevelZero => "level_zero",
            Self::Opencl => "opencl",
            Self::Host => "host",
        }
    }

    /// The file that a SYCL runtime opens for this backend.
    pub fn adapter_file(self) -> String {
        let name = if self == Self::Host { "native_cpu" } else { self.name() };
        format!("libur_adapter_{name}.so.0")
    }
}

/// Reads `--backend` as the library reads `URCHIN_BACKEND`, and lists the names for `--help`.
#[derive(Clone)]
pub struct Parser;

impl TypedValueParser for Parser {
    type Value = Backend;

    fn parse_ref(
        &self,
        command: &clap::Command,
        option: Option<&clap::Arg>,
        text: &OsStr,
    ) -> Result<Backend, clap::Error> {
        let parse = |text: String| settings::backend(&text).map(Backend::of);
        StringValueParser::new().try_map(parse).parse_ref(command, option, text)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(Backend::value_variants().iter().filter_map(Backend::to_possible_value)))
    }
}

/// The first device of the chosen backend, else of the one in `URCHIN_BACKEND`, else of the best
/// one. Call this before the process starts a second thread.
pub fn first_device(chosen: Option<Backend>) -> anyhow::Result<Device> {
    if let Some(backend) = chosen {
        // SAFETY: no other thread runs yet.
        unsafe { env::set_var(settings::BACKEND.name, backend.name()) };
    }
    let api = Source::Urchin.open()?;
    match api.devices()?.into_iter().next() {
        Some(device) => Ok(device),
        None => bail!("{}", api.adapters()?[0].last_error().trim_start_matches("urPlatformGet: ")),
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
