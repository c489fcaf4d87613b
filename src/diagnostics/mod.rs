//! How the library tells what went wrong: the last error of each thread, and a log.

pub mod last_error;
pub mod logger;

use std::sync::Once;

/// Runs before the first handle is given out.
pub fn init() {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        // The hook is this library's own, since it carries its own copy of `std`. The default
        // one would print into the host's stderr.
        std::panic::set_hook(Box::new(|panic| log::error!("{panic}")));
        logger::init();
    });
}
