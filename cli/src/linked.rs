//! A SYCL program and the libraries that it links, read without running it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};
use urchin_hal::offload::{self, Kernels};
use urchin_hal::settings::EXAMINED_FILES;

use crate::runtime::Runtime;

pub struct Linked {
    /// Empty where the user named a shared library.
    executable: PathBuf,
    libraries: Vec<PathBuf>,
    /// The libraries that the dynamic linker did not find.
    missing: Vec<String>,
}

impl Linked {
    pub fn read(named: &Path) -> anyhow::Result<Self> {
        let mut start = Vec::new();
        let opened = File::open(named).and_then(|file| file.take(4).read_to_end(&mut start));
        opened.with_context(|| format!("cannot read {}", named.display()))?;
        ensure!(start == b"\x7fELF", "{} is not a compiled program or library", named.display());

        // The dynamic linker resolves `$ORIGIN` from the file itself, and not from a link to it.
        let file = named.canonicalize()?;
        let ldd = Command::new("ldd").arg(&file).env("LC_ALL", "C").output();
        let listing = ldd.context("cannot run ldd")?.stdout;
        let (mut libraries, mut missing) = (Vec::new(), Vec::new());
        for line in String::from_utf8_lossy(&listing).lines() {
            let Some((name, place)) = line.trim().split_once(" => ") else { continue };
            match place.rsplit_once(" (0x") {
                Some((path, _address)) => libraries.push(path.into()),
                None => missing.push(name.to_owned()),
            }
        }
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        if name.ends_with(".so") || name.contains(".so.") {
            libraries.insert(0, file);
            return Ok(Self { executable: PathBuf::new(), libraries, missing });
        }
        Ok(Self { executable: file, libraries, missing })
    }

    pub fn check_complete(&self) -> anyhow::Result<()> {
        let missing = self.missing.join(", ");
        ensure!(missing.is_empty(), "it cannot start: the dynamic linker does not find {missing}");
        Ok(())
    }

    pub fn runtime(&self) -> anyhow::Result<Runtime> {
        let sycl = self.libraries.iter().find(|library| offload::is_libsycl(library));
        let sycl = sycl.context("it does not link a SYCL runtime")?;
        let runtime = sycl.parent().and_then(Runtime::under);
        runtime.with_context(|| format!("{} has no Unified Runtime loader", sycl.display()))
    }

    fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.executable].into_iter().chain(&self.libraries)
    }

    /// Each file that holds kernels, with their targets.
    pub fn holders(&self) -> Vec<(&PathBuf, Vec<String>)> {
        let all = self.files().map(|file| (file, offload::targets(file)));
        all.filter(|(_, targets)| !targets.is_empty()).collect()
    }

    /// Whether its only kernels are those that SYCL's headers add for fills and copies.
    pub fn has_only_copy_kernels(&self) -> bool {
        offload::kernels(&self.executable, &self.libraries, "") == Kernels::OnlyForCopies
    }

    /// Makes Urchin list the platforms in `command`'s process as it would in this program.
    pub fn impersonate(&self, command: &mut Command) {
        let files = Vec::from_iter(self.files().map(|file| file.to_string_lossy()));
        command.env(EXAMINED_FILES, files.join("\n"));
    }
}
