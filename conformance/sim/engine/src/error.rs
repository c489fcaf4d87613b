//! Why a call fails, before a driver gives it its vendor's number.

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    InvalidValue,
    InvalidHandle,
    OutOfDeviceMemory,
    OutOfHostMemory,
    /// The device is gone. Like the next two, every later call fails with it.
    Lost,
    /// A kernel or a command accessed memory out of bounds.
    IllegalAddress,
    MisalignedAddress,
    /// An injected failure of no particular kind.
    Unknown,
    /// One of the vendor's own codes.
    Code(i32),
}

/// Records a broken rule, and evaluates to the error given first.
#[macro_export]
macro_rules! violation {
    ($error:expr, $($message:tt)+) => {{
        $crate::verdict::record(format_args!($($message)+));
        $error
    }};
}

/// Unless the condition holds, records a broken rule and returns the error.
#[macro_export]
macro_rules! require {
    ($condition:expr, $error:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::violation!($error, $($message)+));
        }
    };
}
