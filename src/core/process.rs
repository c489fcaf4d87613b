//! What the dynamic linker knows of the process that the library lives in.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr::null_mut;
use std::sync::LazyLock;

use urchin_hal::{offload, settings};

/// The name under which this library was opened.
pub fn own_path() -> Option<String> {
    Some(urchin_jit::file_at(own_path as *const () as usize)?.to_string_lossy().into_owned())
}

/// The executable and the loaded libraries, or those of the program that `urchin doctor` examines.
pub fn files() -> (PathBuf, Vec<PathBuf>) {
    settings::examined_files().unwrap_or_else(|| ("/proc/self/exe".into(), libraries()))
}

pub fn libraries() -> Vec<PathBuf> {
    unsafe extern "C" fn add(info: *mut libc::dl_phdr_info, _: usize, list: *mut c_void) -> c_int {
        // SAFETY: the linker passes a record whose name is a C string, and the list from below.
        let (name, list) =
            unsafe { (CStr::from_ptr((*info).dlpi_name), &mut *list.cast::<Vec<PathBuf>>()) };
        list.push(OsStr::from_bytes(name.to_bytes()).into());
        0
    }
    let mut list = Vec::new();
    // SAFETY: the callback has the signature asked for, and the list outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut list).cast()) };
    list
}

/// Whether a SYCL runtime is loaded. It departs from UR's spec in a few calls.
pub fn has_sycl() -> bool {
    static IS_EXAMINING: LazyLock<bool> = LazyLock::new(|| settings::examined_files().is_some());
    unsafe extern "C" fn is_sycl(info: *mut libc::dl_phdr_info, _: usize, _: *mut c_void) -> c_int {
        // SAFETY: the linker passes a record whose name is a C string.
        let path = unsafe { CStr::from_ptr((*info).dlpi_name) }.to_bytes();
        offload::is_libsycl(OsStr::from_bytes(path).as_ref()).into()
    }
    // SAFETY: the callback has the signature asked for, and takes no data.
    unsafe { libc::dl_iterate_phdr(Some(is_sycl), null_mut()) != 0 || *IS_EXAMINING }
}

/// The file of each of the nearest functions on this thread's stack.
pub fn callers() -> impl Iterator<Item = PathBuf> {
    let mut frames = [null_mut(); 32];
    // SAFETY: the array has the room that is stated.
    let count = unsafe { libc::backtrace(frames.as_mut_ptr(), frames.len() as c_int) };
    frames.into_iter().take(count as usize).filter_map(|frame| urchin_jit::file_at(frame.addr()))
}

/// Whether a function is the SYCL runtime's own.
pub fn is_in_sycl(function: usize) -> bool {
    urchin_jit::file_at(function).is_some_and(|file| offload::is_libsycl(&file))
}
