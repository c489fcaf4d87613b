//! The calls that NVRTC and hiprtc share: AMD modelled its library on NVIDIA's.

use std::ffi::{CStr, CString, c_char};
use std::ptr::null;

use urchin_abi::UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE;
use urchin_hal::{Error, Result};

type Program = usize;
type Status = i32;
type Texts = *const *const c_char;
/// One function tells a size, and the other writes that many bytes.
type Output = (
    unsafe extern "C" fn(Program, *mut usize) -> Status,
    unsafe extern "C" fn(Program, *mut c_char) -> Status,
);

#[derive(Clone, Copy)]
pub struct Rtc {
    pub create: unsafe extern "C" fn(
        *mut Program,
        *const c_char,
        *const c_char,
        i32,
        Texts,
        Texts,
    ) -> Status,
    pub compile: unsafe extern "C" fn(Program, i32, Texts) -> Status,
    pub destroy: unsafe extern "C" fn(*mut Program) -> Status,
    pub explain: unsafe extern "C" fn(Status) -> *const c_char,
    pub log: Output,
    pub code: Output,
}

impl Rtc {
    /// Gives the code, or an error that holds the compiler's log.
    ///
    /// # Safety
    /// The functions are those of one loaded NVRTC or hiprtc.
    pub unsafe fn build(&self, file: &CStr, source: &str, options: &[&str]) -> Result<Vec<u8>> {
        let text = |text: &str| CString::new(text).unwrap_or_default();
        let (source, owned) = (text(source), Vec::from_iter(options.iter().copied().map(text)));
        let pointers = Vec::from_iter(owned.iter().map(|option| option.as_ptr()));
        let (mut program, mut log) = (0, Vec::new());
        // SAFETY: the texts are C strings, the program is live until it is destroyed, and the name
        // of a status is a static string.
        unsafe {
            let made =
                (self.create)(&mut program, source.as_ptr(), file.as_ptr(), 0, null(), null());
            let code = ok(made).and_then(|()| {
                let code = ok((self.compile)(program, pointers.len() as i32, pointers.as_ptr()))
                    .and_then(|()| read(program, self.code))
                    .inspect_err(|_| log = read(program, self.log).unwrap_or_default());
                (self.destroy)(&mut program);
                code
            });
            code.map_err(|status| {
                let name = (self.explain)(status).as_ref().map(|name| CStr::from_ptr(name));
                let message = format!(
                    "compiling with {} failed: {} ({status})\n{}",
                    options.join(" "),
                    name.unwrap_or_default().to_string_lossy(),
                    String::from_utf8_lossy(&log)
                );
                let message = message.trim_end_matches(['\0', '\n']);
                Error::driver(UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE, status, message)
            })
        }
    }
}

fn ok(status: Status) -> Result<(), Status> {
    if status == 0 { Ok(()) } else { Err(status) }
}

/// # Safety
/// The program is live.
unsafe fn read(program: Program, (size, get): Output) -> Result<Vec<u8>, Status> {
    let mut length = 0;
    // SAFETY: the program is live. There is room for a NUL that the size leaves out.
    unsafe {
        ok(size(program, &mut length))?;
        let mut bytes = vec![0; length + 1];
        ok(get(program, bytes.as_mut_ptr().cast()))?;
        bytes.truncate(length);
        Ok(bytes)
    }
}
