//! The failure that `urAdapterGetLastError` reports on this thread.

use std::cell::RefCell;
use std::ffi::{CString, c_char};

use urchin_hal::Error;

thread_local! {
    static LAST: RefCell<(CString, i32)> = RefCell::default();
}

#[cold]
pub fn set(function: &str, error: &Error) {
    let message = format!("{function}: {error}").replace('\0', "");
    log::error!("{message} ({})", error.code());
    let code = match error.driver_code() {
        0 => error.code().0 as i32,
        driver_code => driver_code,
    };
    // Static destructors call in after this thread's storage is gone. Nobody is left to ask.
    let _ = LAST.try_with(|last| last.replace((CString::new(message).unwrap_or_default(), code)));
}

/// The message, valid until this thread's next failure, and the driver's code or else UR's.
pub fn get() -> (*const c_char, i32) {
    LAST.try_with(|last| {
        let (message, code) = &*last.borrow();
        (message.as_ptr(), *code)
    })
    .unwrap_or((c"".as_ptr(), 0))
}
