//! hiprtc, which compiles Urchin's kernels and translated SPIR-V for the device at hand.

use std::ffi::c_void;
use std::path::PathBuf;

use urchin_abi::UR_RESULT_ERROR_COMPILER_NOT_AVAILABLE;
use urchin_hal::{Error, Result, driver};
use urchin_jit::{Rtc, file_at, file_identity};
use urchin_spirv::Target;
use urchin_transfer::kernels;

use crate::sys::CompilerApi;

#[derive(Clone)]
pub struct Compiler {
    calls: Rtc,
    path: PathBuf,
}

impl Compiler {
    /// Opens the hiprtc of this major version of ROCm, given any address in the runtime.
    ///
    /// It is looked for beside the runtime first: an application that was built with hipcc has
    /// loaded that from a folder which is on no search path of Urchin's.
    pub fn open(major: i32, runtime: *const c_void) -> Result<Self> {
        let name = format!("libhiprtc.so.{major}");
        let beside = file_at(runtime as usize).unwrap_or_default().with_file_name(&name);
        let library =
            driver::open(&[&beside.to_string_lossy(), &name, "libhiprtc.so"]).map_err(|cause| {
                let message =
                    format!("hiprtc is missing: install ROCm's package hip-runtime-amd ({cause})");
                Error::new(UR_RESULT_ERROR_COMPILER_NOT_AVAILABLE, message)
            })?;
        // SAFETY: the declarations are checked against `hiprtc.h`.
        let api = unsafe { CompilerApi::load(|name| driver::symbol(library, name)) }?;
        let calls = Rtc {
            create: api.hiprtcCreateProgram,
            compile: api.hiprtcCompileProgram,
            destroy: api.hiprtcDestroyProgram,
            explain: api.hiprtcGetErrorString,
            log: (api.hiprtcGetProgramLogSize, api.hiprtcGetProgramLog),
            code: (api.hiprtcGetCodeSize, api.hiprtcGetCode),
        };
        Ok(Self { calls, path: file_at(api.hiprtcCompileProgram as usize).unwrap_or_default() })
    }

    /// Gives a code object for a `gcnArchName`, such as `gfx90a:sramecc+:xnack-`.
    pub fn compile_kernels(&self, architecture: &str) -> Result<Vec<u8>> {
        self.compile(kernels::SOURCE, architecture, &["-O3"])
    }

    pub fn for_spirv(&self, architecture: &str) -> impl urchin_jit::Compiler + use<> {
        let identity = format!("{} {architecture}", file_identity(&self.path));
        ForSpirv { hiprtc: self.clone(), architecture: architecture.to_owned(), identity }
    }

    fn compile(&self, source: &str, architecture: &str, options: &[&str]) -> Result<Vec<u8>> {
        let target = format!("--offload-arch={architecture}");
        // SAFETY: the functions are those of one hiprtc, which stays loaded.
        unsafe { self.calls.build(c"urchin.hip", source, &[&[&*target], options].concat()) }
    }
}

struct ForSpirv {
    hiprtc: Compiler,
    architecture: String,
    identity: String,
}

impl urchin_jit::Compiler for ForSpirv {
    fn target(&self) -> Target {
        Target::Hip
    }

    fn name(&self) -> String {
        format!("{} for {}", self.hiprtc.path.display(), self.architecture)
    }

    fn identity(&self) -> &str {
        &self.identity
    }

    fn compile(&self, source: &str) -> Result<Vec<u8>> {
        self.hiprtc.compile(source, &self.architecture, Target::Hip.compiler_options())
    }
}
