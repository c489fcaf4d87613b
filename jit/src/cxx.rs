//! The system's C++ compiler, which makes a shared library of a kernel for this processor.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

use urchin_abi::{UR_RESULT_ERROR_COMPILER_NOT_AVAILABLE, UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE};
use urchin_hal::{Error, Result};
use urchin_spirv::Target;

use crate::compiler::{folders_in, path_setting};
use crate::{Compiler, file_identity};

const VARIABLE: &str = "URCHIN_CXX";
const NAMES: [&str; 3] = ["c++", "g++", "clang++"];
/// With `-z defs` a missing function fails the link, and not the process when it is first called.
const OPTIONS: [&str; 6] =
    ["-march=native", "-shared", "-fPIC", "-pipe", "-nodefaultlibs", "-Wl,-z,defs"];
/// Leaving out the C++ library saves the linker a third of its time.
const LIBRARIES: [&str; 3] = ["-lm", "-lc", "-lgcc"];

pub struct Cxx {
    path: PathBuf,
    identity: String,
}

impl Cxx {
    /// `processor` tells this machine's from any other that shares the cache.
    pub fn find(processor: &str) -> Result<Self> {
        let (chosen, folders) = (path_setting(VARIABLE), folders_in("PATH"));
        let locate = |name: &Path| match name.components().count() {
            1 => folders.iter().map(|folder| folder.join(name)).find(|file| file.is_file()),
            _ => std::path::absolute(name).ok().filter(|file| file.is_file()),
        };
        let found = match &chosen {
            Some(name) => locate(name)
                .ok_or_else(|| format!("{VARIABLE} names {}, which is no program", name.display())),
            None => NAMES.iter().find_map(|name| locate(name.as_ref())).ok_or_else(|| {
                format!(
                    "SPIR-V kernels on the host need a C++ compiler, and PATH has none: install \
                     the package g++ (gcc-c++ on Fedora and SUSE), or name one in {VARIABLE}"
                )
            }),
        };
        let path = found.map_err(|why| Error::new(UR_RESULT_ERROR_COMPILER_NOT_AVAILABLE, why))?;
        Ok(Self { identity: format!("{} {processor}", file_identity(&path)), path })
    }

    fn run(&self, source: &str) -> io::Result<Vec<u8>> {
        let folder = tempfile::Builder::new().prefix("urchin-").tempdir()?;
        let [input, output, log] =
            ["kernel.cpp", "kernel.so", "log"].map(|name| folder.path().join(name));
        fs::write(&input, source)?;
        let mut command = Command::new(&self.path);
        command.args(Target::Host.compiler_options()).args(OPTIONS);
        command.arg(&input).arg("-o").arg(&output).args(LIBRARIES);
        // A tool that the application runs under has no business in the compiler.
        command.env_remove("LD_PRELOAD");
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(fs::File::create(&log)?);
        let has_failed = match command.spawn()?.wait() {
            // An application that ignores SIGCHLD or reaps every child leaves no status to read.
            Err(error) if error.raw_os_error() == Some(libc::ECHILD) => !output.exists(),
            status => !status?.success(),
        };
        if has_failed {
            return Err(io::Error::other(String::from_utf8_lossy(&fs::read(log)?).trim_end()));
        }
        fs::read(output)
    }
}

impl Compiler for Cxx {
    fn target(&self) -> Target {
        Target::Host
    }

    fn name(&self) -> String {
        self.path.display().to_string()
    }

    fn identity(&self) -> &str {
        &self.identity
    }

    fn compile(&self, source: &str) -> Result<Vec<u8>> {
        self.run(source).map_err(|cause| {
            let message = format!("compiling with {} failed: {cause}", self.name());
            Error::new(UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE, message)
        })
    }
}
