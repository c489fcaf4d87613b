//! The failure that `urAdapterGetLastError` reports on this thread.

use std::cell::{Cell, RefCell};
use std::ffi::{CString, c_char};

use log::Level;
use urchin_abi::UR_RESULT_ERROR_UNSUPPORTED_FEATURE;
use urchin_abi::{UR_RESULT_SUCCESS, ur_result_t};
use urchin_hal::Error;

#[derive(Default)]
struct Failure {
    message: CString,
    code: i32,
    /// A feature is missing, and the message does not yet say where.
    lacks_backend: bool,
}

thread_local! {
    static LAST: RefCell<Failure> = RefCell::default();
    static LAST_RESULT: Cell<ur_result_t> = const { Cell::new(UR_RESULT_SUCCESS) };
}

#[cold]
pub fn set(function: &str, error: &Error) {
    let message = format!("{function}: {error}").replace('\0', "");
    let level = if error.is_an_answer() { Level::Debug } else { Level::Error };
    log::log!(level, "{message} ({})", error.code());
    LAST_RESULT.set(error.code());
    let code = match error.driver_code() {
        0 => error.code().0 as i32,
        driver_code => driver_code,
    };
    let lacks_backend = error.code() == UR_RESULT_ERROR_UNSUPPORTED_FEATURE;
    let failure =
        Failure { message: CString::new(message).unwrap_or_default(), code, lacks_backend };
    // Static destructors may call in after this thread's storage is gone. Nobody will read the
    // error then.
    let _ = LAST.try_with(|last| last.replace(failure));
}

/// The message, valid until this thread's next failure, and the driver's code or else UR's.
/// `backend` is that of the adapter which is asked.
pub fn get(backend: &str) -> (*const c_char, i32) {
    LAST.try_with(|last| {
        let last = &mut *last.borrow_mut();
        if std::mem::take(&mut last.lacks_backend) {
            let named = with_backend(&last.message.to_string_lossy(), backend);
            last.message = CString::new(named).unwrap_or_default();
        }
        (last.message.as_ptr(), last.code)
    })
    .unwrap_or((c"".as_ptr(), 0))
}

fn with_backend(message: &str, backend: &str) -> String {
    match message.split_once(Error::THIS_BACKEND) {
        Some((before, after)) => format!("{before}the {backend} backend{after}"),
        None => format!("{message} (on the {backend} backend)"),
    }
}

/// What the call that failed returned.
pub fn result() -> ur_result_t {
    LAST_RESULT.get()
}
