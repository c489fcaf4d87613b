//! The released SYCL runtimes.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex_lite::Regex;

use crate::{Program, Run, dependency, root};

/// One version of the `intel-sycl-rt` package.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sycl(pub &'static str);

impl Sycl {
    /// One runtime of each release that Urchin serves, oldest first.
    pub const ALL: [Sycl; 4] = [Sycl("2025.3.3"), Sycl("2026.0.0"), Sycl("2026.1.2"), Self::LATEST];
    pub const LATEST: Sycl = Sycl("2026.2.1");
    /// A runtime that Urchin must refuse.
    pub const TOO_OLD: Sycl = Sycl("2025.2.1");

    pub fn prefix(self) -> PathBuf {
        dependency(&format!("sycl-{}", self.0))
    }

    /// The folder of `libsycl.so` and `libur_loader.so`.
    pub fn lib(self) -> PathBuf {
        self.prefix().join("lib")
    }

    /// `examples/sycl_copy.cpp`, built for this runtime.
    pub fn example(self) -> PathBuf {
        Program::sycl(root().join("examples/sycl_copy.cpp"), self).build()
    }

    /// Makes an installation of this runtime that a test may change. Only the libraries that look
    /// beside themselves for adapters are real copies.
    pub fn install_into(self, prefix: &Path) {
        let searches = Regex::new(r"^lib(sycl|ur_loader)\.so\.\d+$").unwrap();
        fs::create_dir_all(prefix.join("lib")).unwrap();
        for file in fs::read_dir(self.lib()).unwrap().map(Result::unwrap) {
            let copy = prefix.join("lib").join(file.file_name());
            if searches.is_match(&file.file_name().to_string_lossy()) {
                fs::copy(file.path(), copy).unwrap();
            } else if file.path().is_file() {
                symlink(file.path(), copy).unwrap();
            }
        }
    }

    /// Copies a SYCL program into an installation's `bin`, where it uses that installation.
    pub fn place(program: &Path, prefix: &Path) -> PathBuf {
        let copy = prefix.join("bin").join(program.file_name().unwrap());
        // If this process wrote the file, another thread's child could inherit the open descriptor,
        // and the file could then not be run.
        Command::new("install").arg("-D").args([program, &copy]).succeeds();
        copy
    }

    /// The path of one of Unified Runtime's headers, such as `ur_api.h`.
    pub fn ur_header(self, name: &str) -> PathBuf {
        let folder = if self.0 < "2026" { "include" } else { "include/unified-runtime" };
        self.prefix().join(folder).join(name)
    }
}
