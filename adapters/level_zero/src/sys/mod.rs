//! The part of `ze_api.h` and `zes_api.h` that the backend uses. Tests check all of it against the real header.

mod constants;
mod functions;
mod structs;

pub use constants::*;
pub use functions::{Api, Sysman};
pub use structs::*;

/// Any of the driver's handles, or 0 for none.
pub type Handle = usize;

/// `ZE_MAKE_VERSION`.
pub const fn version(major: u32, minor: u32) -> u32 {
    major << 16 | minor
}

/// The text in a buffer, up to its first NUL.
pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}
