//! hiprtc, which compiles Urchin's kernels for the device at hand.

use std::ffi::{CString, c_char, c_void};
use std::path::PathBuf;
use std::ptr::null;

use urchin_abi::UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE;
use urchin_cuda_like::status::{self, Status};
use urchin_cuda_like::{Handle, text, text_at};
use urchin_hal::{Error, Result, driver};
use urchin_transfer::kernels;

use crate::sys::CompilerApi;

pub struct Compiler {
    api: CompilerApi,
}

impl Compiler {
    /// Opens the hiprtc of this major version of ROCm, given any address in the runtime.
    ///
    /// It is looked for beside the runtime first: an application that was built with hipcc has
    /// loaded that from a folder which is on no search path of Urchin's.
    pub fn open(major: i32, runtime: *const c_void) -> Result<Self> {
        let name = format!("libhiprtc.so.{major}");
        let beside = file_at(runtime).unwrap_or_default().with_file_name(&name);
        let library = driver::open(&[&beside.to_string_lossy(), &name, "libhiprtc.so"])?;
        // SAFETY: the declarations are checked against `hiprtc.h`.
        Ok(Self { api: unsafe { CompilerApi::load(|name| driver::symbol(library, name)) }? })
    }

    /// Gives a code object for a `gcnArchName`, such as `gfx90a:sramecc+:xnack-`.
    pub fn compile_kernels(&self, architecture: &str) -> Result<Vec<u8>> {
        let api = &self.api;
        let source = CString::new(kernels::SOURCE).unwrap_or_default();
        let target = CString::new(format!("--offload-arch={architecture}")).unwrap_or_default();
        let options = [target.as_ptr(), c"-O3".as_ptr()];
        let mut program = 0;
        // SAFETY: the texts are C strings, and the program is live until it is destroyed.
        unsafe {
            let name = c"urchin.hip".as_ptr();
            status::ok((api.hiprtcCreateProgram)(
                &mut program,
                source.as_ptr(),
                name,
                0,
                null(),
                null(),
            ))
            .map_err(|status| self.failure(status, architecture, &[]))?;
            let code = status::ok((api.hiprtcCompileProgram)(
                program,
                options.len() as i32,
                options.as_ptr(),
            ))
            .and_then(|()| read(program, api.hiprtcGetCodeSize, api.hiprtcGetCode))
            .map_err(|status| {
                let log = read(program, api.hiprtcGetProgramLogSize, api.hiprtcGetProgramLog);
                self.failure(status, architecture, &log.unwrap_or_default())
            });
            (api.hiprtcDestroyProgram)(&mut program);
            code
        }
    }

    fn failure(&self, status: Status, architecture: &str, log: &[u8]) -> Error {
        // SAFETY: it gives a static string for any status.
        let name = unsafe { text_at((self.api.hiprtcGetErrorString)(status)) }.unwrap_or_default();
        let message = format!(
            "compiling Urchin's kernels for {architecture} failed: {name} ({status})\n{}",
            text(log)
        );
        Error::driver(UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE, status, message.trim_end())
    }
}

/// The loaded library that an address lies in.
fn file_at(address: *const c_void) -> Option<PathBuf> {
    // SAFETY: all zeros is a valid `Dl_info`, and `dladdr` leaves a C string or null in it.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(address, &mut info);
        text_at(info.dli_fname).map(PathBuf::from)
    }
}

/// # Safety
/// The program is live, and `size` tells how many bytes `get` writes.
unsafe fn read(
    program: Handle,
    size: unsafe extern "C" fn(Handle, *mut usize) -> Status,
    get: unsafe extern "C" fn(Handle, *mut c_char) -> Status,
) -> Result<Vec<u8>, Status> {
    let mut length = 0;
    // SAFETY: as the caller vouches. There is room for a NUL that the size leaves out.
    unsafe {
        status::ok(size(program, &mut length))?;
        let mut bytes = vec![0; length + 1];
        status::ok(get(program, bytes.as_mut_ptr().cast()))?;
        bytes.truncate(length);
        Ok(bytes)
    }
}
