//! The drivers that tests run on.

use std::ffi::OsStr;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt, fs};

use crate::paths::{cache, lock};
use crate::{Program, Sycl, cdylib, dependency, in_child, library, prepend_path, root};

/// A backend together with the driver under it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Host,
    SimCuda,
    /// The simulated HIP runtime, playing this version of ROCm.
    SimHip(&'static str),
    /// The simulated driver, under the real loader and its validation layer.
    SimLevelZero,
    IntelOpenCl,
    Pocl,
    /// PoCL, under a layer that makes it behave as Intel's driver does with two GPUs.
    SimOpenClGpu,
}

impl Target {
    pub const ALL: [Target; 14] = [
        Self::Host,
        Self::SimCuda,
        Self::SimHip("5.6.0"),
        Self::SimHip("5.7.1"),
        Self::SimHip("6.0.2"),
        Self::SimHip("6.1.0"),
        Self::SimHip("6.2.2"),
        Self::SimHip("6.3.3"),
        Self::SimHip("6.4.0"),
        Self::SimHip("7.0.0"),
        Self::SimLevelZero,
        Self::IntelOpenCl,
        Self::Pocl,
        Self::SimOpenClGpu,
    ];

    /// One target for each backend.
    pub const BACKENDS: [Target; 5] =
        [Self::Host, Self::SimCuda, Self::SimHip("6.3.3"), Self::SimLevelZero, Self::IntelOpenCl];

    /// The value of `URCHIN_BACKEND`.
    pub fn backend(self) -> &'static str {
        match self {
            Self::Host => "host",
            Self::SimCuda => "cuda",
            Self::SimHip(_) => "hip",
            Self::SimLevelZero => "level_zero",
            Self::IntelOpenCl | Self::Pocl | Self::SimOpenClGpu => "opencl",
        }
    }

    /// The file of the simulated driver, built if need be, for its `urchin_sim_*` functions.
    pub fn simulator(self) -> Option<PathBuf> {
        match self {
            Self::SimCuda => Some(cdylib("urchin-sim-cuda")),
            Self::SimHip(_) => Some(cdylib("urchin-sim-hip")),
            Self::SimLevelZero => Some(cdylib("urchin-sim-level-zero")),
            Self::SimOpenClGpu => {
                let layer = Program::new("cc", root().join("conformance/sim/opencl_gpu.c"));
                let layer = layer.args(["-std=gnu2x", "-Wall", "-Wextra", "-Werror"]).shared();
                Some(layer.include(&Sycl::LATEST.prefix().join("include")).build())
            }
            Self::Host | Self::IntelOpenCl | Self::Pocl => None,
        }
    }

    /// A command that sees this driver, has its backend chosen, and inherits no settings.
    pub fn command(self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        self.select(&mut command);
        command
    }

    /// Runs `body` in a new process of the calling `#[test]`, on this target. See [`in_child`].
    pub fn in_child(self, body: impl FnOnce()) {
        library();
        in_child(&self.to_string(), |child| self.select(child), body);
    }

    /// Does to a command what [`Target::command`] does.
    pub fn select(self, command: &mut Command) {
        Self::isolate(command);
        self.add_driver(command);
        command.env("URCHIN_BACKEND", self.backend());
    }

    /// Keeps the settings of whoever runs the tests, and the machine's OpenCL, from a command.
    pub fn isolate(command: &mut Command) {
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            let families = ["URCHIN_", "UR_", "SYCL_", "ONEAPI_", "OCL_ICD_", "OPENCL_", "ZE_"];
            if families.iter().any(|f| text.starts_with(f)) && !text.starts_with("URCHIN_TEST_") {
                command.env_remove(name);
            }
        }
        // Cargo puts the build tree here, where it would hide the copy that a test means to use.
        command.env_remove("LD_LIBRARY_PATH");
        // Otherwise the speed of a compiler would decide which routes a test covers.
        command.env("URCHIN_WAIT_FOR_KERNELS", "1");
        command.env("OCL_ICD_VENDORS", cache("no-opencl-vendors"));
        command.env("URCHIN_CACHE_DIR", cache("kernel-cache").join("kernels"));
        // A machine's own NVRTC would give the simulated card a second platform.
        command.env("URCHIN_NVRTC", "/none");
    }

    /// Makes this driver present, beside any other, and chooses no backend.
    pub fn add_driver(self, command: &mut Command) {
        command.envs(env::var_os("URCHIN_TEST_SEED").map(|seed| ("URCHIN_SIM_SEED", seed)));
        let folder = match self {
            Self::Host => return,
            Self::SimCuda => self.simulator_as(&["libcuda.so.1"], &[]),
            Self::SimHip(version) => {
                command.env("URCHIN_SIM_ROCM", version);
                let major = &version[..1];
                let [runtime, hiprtc] =
                    ["libamdhip64", "libhiprtc"].map(|name| format!("{name}.so.{major}"));
                match major {
                    "5" | "6" => self.simulator_as(&[&runtime, &hiprtc], &[]),
                    _ => self.simulator_as(&[&runtime], &[&hiprtc]),
                }
            }
            Self::SimLevelZero => {
                command.env("ZE_ENABLE_ALT_DRIVERS", self.simulator().unwrap());
                command.env("ZE_ENABLE_VALIDATION_LAYER", "1");
                command.env("ZE_ENABLE_PARAMETER_VALIDATION", "1");
                dependency("level-zero").join("lib")
            }
            Self::SimOpenClGpu => {
                command.env("OPENCL_LAYERS", self.simulator().unwrap());
                command.env("POCL_DEVICES", "cpu cpu");
                return Self::Pocl.add_driver(command);
            }
            Self::IntelOpenCl | Self::Pocl => {
                // Intel's package brings the ICD loader that serves for both.
                let lib = dependency("intel-opencl").join("lib");
                let runtime = match self {
                    Self::Pocl => dependency("pocl").join("lib/libpocl.so.2"),
                    _ => lib.join("libintelocl.so"),
                };
                prepend_path(command, "OCL_ICD_FILENAMES", &runtime);
                command.env("POCL_CACHE_DIR", cache("pocl"));
                lib
            }
        };
        prepend_path(command, "LD_LIBRARY_PATH", &folder);
    }

    /// A folder in which the simulated driver has the vendor's file names. All of `links` load
    /// as one library, and each of `copies` as one of its own.
    fn simulator_as(self, links: &[&str], copies: &[&str]) -> PathBuf {
        let (simulator, folder) = (self.simulator().unwrap(), cache(&format!("drivers/{self}")));
        let _lock = lock(&folder);
        // Relative, so that the build tree may move.
        let target = Path::new("../../..").join(simulator.file_name().unwrap());
        for link in links.iter().map(|soname| folder.join(soname)) {
            if fs::symlink_metadata(&link).is_err() {
                symlink(&target, link).unwrap();
            }
        }
        let modified = |file: &Path| fs::symlink_metadata(file).and_then(|it| it.modified()).ok();
        for copy in copies.iter().map(|soname| folder.join(soname)) {
            if copy.is_symlink() || modified(&copy) < modified(&simulator) {
                // A process may have the old one mapped.
                let _ = fs::remove_file(&copy);
                fs::copy(&simulator, copy).unwrap();
            }
        }
        folder
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host => f.write_str("host"),
            Self::SimCuda => f.write_str("sim-cuda"),
            Self::SimHip(version) => write!(f, "sim-hip-{version}"),
            Self::SimLevelZero => f.write_str("sim-level-zero"),
            Self::IntelOpenCl => f.write_str("intel-opencl"),
            Self::Pocl => f.write_str("pocl"),
            Self::SimOpenClGpu => f.write_str("sim-opencl-gpu"),
        }
    }
}
