//! NVRTC: finding the one that suits the driver and the card, and compiling with it.

use std::env;
use std::ffi::c_char;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use urchin_abi::UR_RESULT_ERROR_COMPILER_NOT_AVAILABLE;
use urchin_hal::{Error, Result, driver, driver_functions, ensure};
use urchin_spirv::Target;

use crate::compiler::{folders_in, path_setting};
use crate::{Compiler, Rtc, file_at, file_identity};

const VARIABLE: &str = "URCHIN_NVRTC";
/// Each major version, newest first, with the oldest architecture that it compiles for.
const MAJORS: [(i32, i32); 2] = [(13, 75), (12, 50)];

driver_functions! {
    struct Api;
    required {
        fn nvrtcVersion(major: *mut i32, minor: *mut i32) -> i32;
        fn nvrtcGetErrorString(status: i32) -> *const c_char;
        fn nvrtcGetNumSupportedArchs(count: *mut i32) -> i32;
        fn nvrtcGetSupportedArchs(architectures: *mut i32) -> i32;
        fn nvrtcCreateProgram(
            program: *mut usize,
            source: *const c_char,
            name: *const c_char,
            header_count: i32,
            headers: *const *const c_char,
            header_names: *const *const c_char,
        ) -> i32;
        fn nvrtcCompileProgram(program: usize, count: i32, options: *const *const c_char) -> i32;
        fn nvrtcDestroyProgram(program: *mut usize) -> i32;
        fn nvrtcGetProgramLogSize(program: usize, size: *mut usize) -> i32;
        fn nvrtcGetProgramLog(program: usize, log: *mut c_char) -> i32;
        fn nvrtcGetCUBINSize(program: usize, size: *mut usize) -> i32;
        fn nvrtcGetCUBIN(program: usize, cubin: *mut c_char) -> i32;
        fn nvrtcGetPTXSize(program: usize, size: *mut usize) -> i32;
        fn nvrtcGetPTX(program: usize, ptx: *mut c_char) -> i32;
    }
    optional {}
}

pub struct Nvrtc {
    path: PathBuf,
    /// Such as 90, for compute capability 9.0.
    architecture: i32,
    identity: String,
    opened: OnceLock<Result<Opened>>,
}

struct Opened {
    calls: Rtc,
    options: Vec<String>,
}

impl Nvrtc {
    /// A cubin loads on any driver of NVRTC's major version or a later one.
    pub fn find(driver_major: i32, architecture: i32) -> Result<Self> {
        let path = match path_setting(VARIABLE) {
            Some(path) => path,
            None => search(driver_major, architecture)?,
        };
        if !path.is_file() {
            return Err(missing(format!("{VARIABLE} names {}, which is no file", path.display())));
        }
        Ok(Self::at(path, architecture))
    }

    pub fn at(path: PathBuf, architecture: i32) -> Self {
        let identity = format!("{} sm_{architecture}", file_identity(&path));
        Self { path, architecture, identity, opened: OnceLock::new() }
    }

    fn open(&self) -> Result<Opened> {
        let library = driver::open(&[&self.path.to_string_lossy()])?;
        // SAFETY: the declarations are those of `nvrtc.h`.
        let api = unsafe { Api::load(|name| driver::symbol(library, name)) }?;
        let (mut major, mut minor, mut count) = (0, 0, 0);
        // SAFETY: the outputs are writable, and the list has the length that NVRTC gave.
        let known = unsafe {
            (api.nvrtcVersion)(&mut major, &mut minor);
            (api.nvrtcGetNumSupportedArchs)(&mut count);
            let mut known = vec![0; count.max(0) as usize];
            (api.nvrtcGetSupportedArchs)(known.as_mut_ptr());
            known
        };
        // NVRTC opens this by its bare name, which finds pip's copy only once that is loaded.
        let builtins = self.path.with_file_name(format!("libnvrtc-builtins.so.{major}.{minor}"));
        let _ = driver::open(&[&builtins.to_string_lossy()]);
        let wanted = self.architecture;
        let nearest = known.into_iter().filter(|&known| known <= wanted).max().unwrap_or(0);
        ensure!(
            nearest > 0,
            UR_RESULT_ERROR_COMPILER_NOT_AVAILABLE,
            "NVRTC {major}.{minor} cannot compile for sm_{wanted}: use NVRTC 12"
        );
        // For a card that is newer than NVRTC, the driver finishes the work from PTX.
        let (target, code) = match nearest == wanted {
            true => ("sm", (api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN)),
            false => ("compute", (api.nvrtcGetPTXSize, api.nvrtcGetPTX)),
        };
        let mut options = vec![format!("--gpu-architecture={target}_{nearest}")];
        // Otherwise it starts the driver, to keep a second copy in the driver's own cache.
        options.extend(((major, minor) >= (12, 9)).then(|| "--no-cache".to_owned()));
        let calls = Rtc {
            create: api.nvrtcCreateProgram,
            compile: api.nvrtcCompileProgram,
            destroy: api.nvrtcDestroyProgram,
            explain: api.nvrtcGetErrorString,
            log: (api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog),
            code,
        };
        Ok(Opened { calls, options })
    }
}

impl Compiler for Nvrtc {
    fn target(&self) -> Target {
        Target::Cuda
    }

    fn name(&self) -> String {
        format!("{} for sm_{}", self.path.display(), self.architecture)
    }

    fn identity(&self) -> &str {
        &self.identity
    }

    fn compile(&self, source: &str) -> Result<Vec<u8>> {
        let opened = self.opened.get_or_init(|| self.open()).as_ref().map_err(Clone::clone)?;
        let mut options = Target::Cuda.compiler_options().to_vec();
        options.extend(opened.options.iter().map(String::as_str));
        // SAFETY: the functions are this NVRTC's, which stays loaded.
        unsafe { opened.calls.build(c"urchin.cu", source, &options) }
    }
}

fn missing(message: String) -> Error {
    Error::new(UR_RESULT_ERROR_COMPILER_NOT_AVAILABLE, message)
}

fn suitable_majors(driver_major: i32, architecture: i32) -> impl Iterator<Item = i32> {
    let suits = move |&(major, oldest): &_| major <= driver_major && oldest <= architecture;
    MAJORS.into_iter().filter(suits).map(|(major, _)| major)
}

fn search(driver_major: i32, architecture: i32) -> Result<PathBuf> {
    let folders = likely_folders();
    let find = |major| {
        let name = format!("libnvrtc.so.{major}");
        let mut files = folders.iter().map(|folder| folder.join(&name));
        files.find(|file| file.is_file()).or_else(|| {
            // Only the dynamic linker knows the system's folders.
            file_at(driver::symbol(driver::open(&[&name]).ok()?, c"nvrtcVersion") as usize)
        })
    };
    suitable_majors(driver_major, architecture).find_map(find).ok_or_else(|| {
        missing(format!(
            "SPIR-V kernels need NVRTC, and none was found that suits the driver and the card: \
             `pip install nvidia-cuda-nvrtc-cu12`, install conda's or NVIDIA's package \
             cuda-nvrtc, or name its libnvrtc.so in {VARIABLE}"
        ))
    })
}

/// The library path, then the environment that Urchin is installed in, the active one, and CUDA's.
fn likely_folders() -> Vec<PathBuf> {
    let examined = urchin_hal::settings::examined_files().map(|(executable, _)| executable);
    let executable = examined.or_else(|| env::current_exe().ok());
    let own_files = [file_at(likely_folders as *const () as usize), executable];
    let own = own_files.into_iter().flatten();
    let own = own.filter_map(|file| Some(file.canonicalize().ok()?.ancestors().nth(2)?.to_owned()));
    let named = ["VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"].map(folders_in).concat();
    let prefixes = own.chain(named).chain(["/usr/local/cuda".into()]);
    let mut folders = folders_in("LD_LIBRARY_PATH");
    folders.extend(prefixes.flat_map(|prefix| folders_under(&prefix)));
    folders
}

fn folders_under(prefix: &Path) -> Vec<PathBuf> {
    let mut folders = vec![prefix.join("lib"), prefix.join("lib64")];
    let entries = folders.iter().flat_map(|lib| lib.read_dir().into_iter().flatten().flatten());
    let pythons =
        entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("python3"));
    for python in Vec::from_iter(pythons.map(|entry| entry.path())) {
        for packages in ["site-packages", "dist-packages"].map(|name| python.join(name)) {
            folders
                .extend(["nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib"].map(|it| packages.join(it)));
        }
    }
    folders
}

#[cfg(test)]
mod tests {
    use urchin_testkit::scratch;

    use super::*;

    const SOURCE: &str = "extern \"C\" __global__ void store(int *out) { *out = 1; }";

    fn nvrtc(architecture: i32) -> Nvrtc {
        Nvrtc::at(urchin_testkit::nvrtc(), architecture)
    }

    #[test]
    fn the_newest_that_suits_the_driver_and_the_card_comes_first() {
        let majors = |driver, card| Vec::from_iter(suitable_majors(driver, card));
        assert_eq!([majors(13, 90), majors(14, 120)], [[13, 12]; 2]);
        assert_eq!([majors(12, 90), majors(13, 70)], [[12]; 2]);
    }

    #[test]
    fn pips_copy_is_among_an_environments_folders() {
        let prefix = scratch("nvrtc-prefix");
        let pips = prefix.join("lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib");
        std::fs::create_dir_all(&pips).unwrap();
        assert!(folders_under(&prefix).contains(&pips));
    }

    #[test]
    fn a_known_card_gets_a_cubin_and_a_newer_one_ptx() {
        assert!(nvrtc(90).compile(SOURCE).unwrap().starts_with(b"\x7fELF"));
        let ptx = String::from_utf8(nvrtc(990).compile(SOURCE).unwrap()).unwrap();
        assert!(ptx.contains(".target sm_121"), "{ptx}");
    }

    #[test]
    fn a_failure_holds_the_log() {
        let error = nvrtc(90).compile("int broken = undeclared;").unwrap_err();
        assert!(error.to_string().contains("\"undeclared\" is undefined"), "{error}");
    }
}
