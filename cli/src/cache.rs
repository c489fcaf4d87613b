//! `urchin cache`.

use std::fmt;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use bytesize::ByteSize;
use serde::Serialize;
use urchin_jit::{Cache, Usage};

use crate::output::Format;

/// Show or clear the cache of compiled SPIR-V kernels
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  urchin cache
  urchin cache clear

URCHIN_CACHE_DIR moves the cache, and URCHIN_CACHE_SIZE changes its cap.")]
pub struct Arguments {
    #[arg(default_value = "show", ignore_case = true)]
    action: Action,
}

#[derive(Clone, Copy, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
enum Action {
    /// Print its folder and its size
    Show,
    /// Remove every kernel; running programs are not disturbed
    Clear,
}

/// After `clear`, the counts are of what was removed.
#[derive(Serialize)]
struct Report {
    action: Action,
    folder: PathBuf,
    kernels: usize,
    bytes: u64,
    cap_bytes: u64,
}

pub fn run(&Arguments { action }: &Arguments, format: Format) -> anyhow::Result<ExitCode> {
    let cache = Cache::of_user().map_err(anyhow::Error::msg)?;
    let folder = cache.folder().to_owned();
    let Usage { kernels, bytes } = match action {
        Action::Show => cache.usage().with_context(|| format!("cannot read {}", folder.display())),
        Action::Clear => {
            cache.clear().with_context(|| format!("cannot clear {}", folder.display()))
        }
    }?;
    format.print(&Report { action, folder, kernels, bytes, cap_bytes: cache.cap() })?;
    Ok(ExitCode::SUCCESS)
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (folder, size) = (self.folder.display(), ByteSize(self.bytes));
        let kernels =
            format!("{} kernel{}", self.kernels, if self.kernels == 1 { "" } else { "s" });
        match self.action {
            Action::Show => {
                writeln!(f, "{folder} holds {kernels}, {size} of {}", ByteSize(self.cap_bytes))
            }
            Action::Clear => writeln!(f, "removed {kernels}, {size}, from {folder}"),
        }
    }
}
