//! The one error type: a UR code, a message that names the cause, and the driver's own code.

use std::fmt;

use urchin_abi::{
    UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION, UR_RESULT_ERROR_UNSUPPORTED_FEATURE, ur_result_t,
};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Boxed, so that a `Result<()>` on the hot path is one register.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    code: ur_result_t,
    driver_code: i32,
    message: String,
    is_an_answer: bool,
}

impl Error {
    /// In a message about a missing feature, it stands for the backend's name.
    pub const THIS_BACKEND: &str = "this backend";

    #[cold]
    pub fn new(code: ur_result_t, message: impl Into<String>) -> Self {
        Self::driver(code, 0, message)
    }

    /// A failed driver call. `code` is the nearest UR code, and `message` has the driver's text.
    #[cold]
    pub fn driver(code: ur_result_t, driver_code: i32, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details { code, driver_code, message, is_an_answer: false }))
    }

    /// Keeps a message's code, and the copies of the values that it names, off the usual path.
    #[cold]
    #[inline(never)]
    pub fn out_of_line(make: impl FnOnce() -> Self) -> Self {
        make()
    }

    #[cold]
    pub fn unsupported(feature: &str) -> Self {
        let message = format!("{} does not support {feature}", Self::THIS_BACKEND);
        Self::new(UR_RESULT_ERROR_UNSUPPORTED_FEATURE, message)
    }

    /// The same failure, under the code that the spec gives it in the call at hand.
    pub fn with_code(mut self, code: ur_result_t) -> Self {
        self.0.code = code;
        self
    }

    /// Marks a plain "no" to a question, which healthy programs get too.
    pub fn into_answer(mut self) -> Self {
        self.0.is_an_answer = true;
        self
    }

    pub fn is_an_answer(&self) -> bool {
        self.0.is_an_answer || self.0.code == UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION
    }

    pub fn code(&self) -> ur_result_t {
        self.0.code
    }

    /// The driver's own code, or 0 where no driver call failed.
    pub fn driver_code(&self) -> i32 {
        self.0.driver_code
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

/// Returns an [`Error`] with this code and formatted message.
#[macro_export]
macro_rules! bail {
    ($code:expr, $($message:tt)+) => {
        return Err($crate::Error::out_of_line(move || {
            $crate::Error::new($code, format!($($message)+))
        }))
    };
}

/// Returns an [`Error`] with this code and formatted message unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $code:expr, $($message:tt)+) => {
        if !$condition {
            $crate::bail!($code, $($message)+);
        }
    };
}
