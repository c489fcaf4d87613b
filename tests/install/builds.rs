//! Lets every way to install reuse what another has compiled.
//!
//! Urchin is compiled once with the machine's linker, and once with Zig's for the wheel.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use urchin_testkit::{Run, Target, dependency, prepend_path, root};

/// A command that finds pkg-config, make and CMake.
pub fn with_tools(program: impl AsRef<OsStr>) -> Command {
    let mut command = Target::Host.command(program);
    for package in ["build-tools", "cmake"] {
        prepend_path(&mut command, "PATH", &dependency(package).join("bin"));
    }
    command
}

/// The build folder, which no other test uses while this lives.
pub struct SharedBuild {
    folder: PathBuf,
    _turn: MutexGuard<'static, ()>,
}

impl SharedBuild {
    pub fn take() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("installs");
        Self { folder, _turn }
    }

    /// A command that builds Urchin here.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = with_tools(program);
        command.env("CARGO_TARGET_DIR", &self.folder).envs([
            // Optimizing changes no file's name or place, and takes minutes.
            ("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0"),
            ("CARGO_PROFILE_RELEASE_LTO", "off"),
            ("CARGO_PROFILE_RELEASE_STRIP", "true"),
            ("CARGO_INCREMENTAL", "0"),
            // Compares files by content, so that a fresh clone is not compiled again.
            ("CARGO_UNSTABLE_CHECKSUM_FRESHNESS", "true"),
            ("RUSTC_BOOTSTRAP", "1"),
            // Zig's path is part of a build's fingerprint, and isolation gives it a new one each
            // time. pip still checks these tools against the ones that `pyproject.toml` requires.
            ("PIP_NO_BUILD_ISOLATION", "0"),
            ("PIP_CHECK_BUILD_DEPENDENCIES", "1"),
        ]);
        command.env("PYTHONPATH", dependency("wheel"));
        prepend_path(&mut command, "PATH", &dependency("wheel").join("bin"));
        command
    }

    /// The same, on a copy under `home` of a build that lacks only the `urchin` command.
    pub fn command_on_a_copy(&self, program: impl AsRef<OsStr>, home: &Path) -> Command {
        let mut cargo = self.command(env!("CARGO"));
        cargo.current_dir(root()).args(["build", "--locked", "--profile=dist", "--bin", "urchin"]);
        cargo.succeeds();
        let copy = home.join("target");
        fs::create_dir(&copy).unwrap();
        Command::new("cp").arg("-a").arg(self.folder.join("dist")).arg(&copy).succeeds();
        let mut clean = self.command(env!("CARGO"));
        clean.current_dir(root()).env("CARGO_TARGET_DIR", &copy);
        clean.args(["clean", "--profile=dist", "--package=urchin-cli"]).succeeds();
        let mut command = self.command(program);
        command.env("CARGO_TARGET_DIR", copy);
        command
    }
}
