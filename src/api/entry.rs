//! The wrapper around every function that C calls: it turns errors and panics into result codes.

use std::panic::{AssertUnwindSafe, catch_unwind};

use urchin_abi::*;
use urchin_hal::{Error, Result};

use crate::diagnostics::last_error;

/// Turns a body's error or panic into a result code, and keeps the message for this thread.
#[inline(always)]
pub fn guard(function: &str, body: impl FnOnce() -> Result<()>) -> ur_result_t {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => UR_RESULT_SUCCESS,
        Ok(Err(error)) => fail(function, &error),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let cause = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            let message = format!("a fault inside Urchin: {cause}");
            fail(function, &Error::new(UR_RESULT_ERROR_UNKNOWN, message))
        }
    }
}

#[cold]
fn fail(function: &str, error: &Error) -> ur_result_t {
    last_error::set(function, error);
    error.code()
}

/// The body of a function that C calls through a table only.
macro_rules! guarded {
    ($function:ident, $body:expr) => {
        $crate::api::guard(stringify!($function), || $body)
    };
}

/// The body of an exported function.
///
/// Each export gets a symbol version, because otherwise it would capture libsycl's calls to the
/// loader's function of the same name. The `.symver` directive must be in the object file that
/// defines the function. That is why it is inside the body, and why exports are never inlined.
macro_rules! entry {
    ($function:ident, $body:expr) => {{
        #[cfg(not(test))]
        // SAFETY: a directive to the assembler, with no instruction.
        unsafe {
            std::arch::asm!(
                concat!(
                    ".symver ",
                    stringify!($function),
                    ", ",
                    stringify!($function),
                    "@@@URCHIN_1"
                ),
                options(nomem, nostack, preserves_flags)
            );
        }
        $crate::api::guard(stringify!($function), || $body)
    }};
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::*;

    #[test]
    fn a_panic_becomes_an_error_code_and_a_message() {
        assert_eq!(guarded!(urAnything, panic!("out of {}", "order")), UR_RESULT_ERROR_UNKNOWN);
        // SAFETY: the message lasts until this thread's next failure.
        let message = unsafe { CStr::from_ptr(last_error::get("host").0) };
        assert_eq!(message, c"urAnything: a fault inside Urchin: out of order");
    }
}
