//! Calls into the application's code, which may throw.
//!
//! libsycl runs a host task that takes an `interop_handle` inside a native command, and users'
//! tasks throw. Rust ends the process when it meets a C++ exception, so one frame below it stops
//! any exception, as `catch (...)` would.

use std::ffi::{c_int, c_void};
use std::sync::LazyLock;

use urchin_abi::UR_RESULT_ERROR_UNKNOWN;
use urchin_hal::{Result, bail, driver};

/// Calls `function` with up to three pointers or integers. An exception becomes an error that names it `what`.
///
/// # Safety
/// `function` is a C function that takes these arguments.
pub unsafe fn call(what: &str, function: *const (), arguments: &[usize]) -> Result<()> {
    let [first, second, third] = [0, 1, 2].map(|index| arguments.get(index).copied().unwrap_or(0));
    // SAFETY: the caller vouches for the function, and a caught exception is ours to delete.
    unsafe {
        let exception = call_and_catch(first, second, third, function);
        if exception.is_null() {
            return Ok(());
        }
        UNWINDER.iter().for_each(|unwinder| (unwinder._Unwind_DeleteException)(exception));
    }
    bail!(UR_RESULT_ERROR_UNKNOWN, "the application's {what} threw an exception")
}

/// Like [`call`], for a callback. No call can report its failure, so that is logged.
///
/// # Safety
/// As for [`call`].
pub unsafe fn notify(what: &str, function: *const (), arguments: &[usize]) {
    // SAFETY: the caller's promise is the same.
    if let Err(error) = unsafe { call(what, function, arguments) } {
        log::warn!("{error}");
    }
}

urchin_hal::driver_functions! {
    struct Unwinder;
    required {
        fn _Unwind_DeleteException(exception: *mut c_void) -> ();
        fn _Unwind_SetGR(frame: *mut c_void, register: c_int, value: *mut c_void) -> ();
        fn _Unwind_GetIP(frame: *mut c_void) -> usize;
        fn _Unwind_SetIP(frame: *mut c_void, address: usize) -> ();
    }
    optional {}
}

/// The unwinder that C++ throws with. The wheel's library links a second one for its own panics,
/// and that one's functions would misread these frames.
static UNWINDER: LazyLock<Option<Unwinder>> = LazyLock::new(|| {
    let library = driver::open(&["libgcc_s.so.1"]).ok()?;
    // SAFETY: these are the Itanium C++ ABI's names and signatures.
    unsafe { Unwinder::load(|name| driver::symbol(library, name)) }.ok()
});

/// Returns the exception that was thrown, or null.
#[unsafe(naked)]
unsafe extern "C" fn call_and_catch(
    first: usize,
    second: usize,
    third: usize,
    function: *const (),
) -> *mut c_void {
    std::arch::naked_asm!(
        ".cfi_startproc",
        // 0x1b encodes the routine's address as a 4-byte offset from the place where it is stored.
        ".cfi_personality 0x1b, {personality}",
        "push rax",
        ".cfi_adjust_cfa_offset 8",
        "call rcx",
        "xor eax, eax",
        "pop rcx",
        ".cfi_adjust_cfa_offset -8",
        "ret",
        ".cfi_endproc",
        personality = sym personality,
    )
}

/// The personality routine of the catching frame, as the Itanium C++ ABI defines it.
unsafe extern "C" fn personality(
    _version: c_int,
    actions: c_int,
    _class: u64,
    exception: *mut c_void,
    frame: *mut c_void,
) -> c_int {
    const SEARCH_PHASE: c_int = 1;
    const HANDLER_FRAME: c_int = 4;
    const HANDLER_FOUND: c_int = 6;
    const INSTALL_CONTEXT: c_int = 7;
    const CONTINUE_UNWIND: c_int = 8;
    const RAX: c_int = 0;
    const SIZE_OF_XOR: usize = 2;
    let Some(unwinder) = &*UNWINDER else { return CONTINUE_UNWIND };
    if actions & SEARCH_PHASE != 0 {
        return HANDLER_FOUND;
    } else if actions & HANDLER_FRAME == 0 {
        // This is a thread's cancellation, which must not be caught.
        return CONTINUE_UNWIND;
    }
    // SAFETY: the frame is that of `call_and_catch`, which resumes after its `xor`.
    unsafe {
        (unwinder._Unwind_SetGR)(frame, RAX, exception);
        (unwinder._Unwind_SetIP)(frame, (unwinder._Unwind_GetIP)(frame) + SIZE_OF_XOR);
    }
    INSTALL_CONTEXT
}
