use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The module breaks SPIR-V's rules, or a specialization constant has the wrong size.
    Invalid,
    /// Valid SPIR-V that the translator lacks. The message names the instruction.
    Unsupported,
    /// Past one of the [`crate::limits`].
    TooLarge,
    /// A symbol is defined twice, or a kernel needs one that no module defines.
    Link,
    NoSuchKernel,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
}

pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

macro_rules! error {
    ($kind:ident, $($message:tt)*) => {
        $crate::Error { kind: $crate::ErrorKind::$kind, message: format!($($message)*) }
    };
}

macro_rules! bail {
    ($($error:tt)*) => { return Err($crate::error::error!($($error)*)) };
}

macro_rules! ensure {
    ($condition:expr, $($error:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            $crate::error::bail!($($error)*);
        }
    };
}

pub(crate) use {bail, ensure, error};
