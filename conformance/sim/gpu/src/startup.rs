//! The drivers' start, and their shutdown at exit.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use urchin_sim_engine::{Error, Result, memory, require, settings, verdict};

static SHUT_DOWN: AtomicBool = AtomicBool::new(false);

pub fn initialize(flags: u32) -> Result {
    static REGISTERED: Once = Once::new();
    extern "C" fn shut_down() {
        SHUT_DOWN.store(true, Relaxed);
        verdict::forgive_leaks();
    }
    require!(flags == 0, Error::InvalidValue, "the flags are {flags}, not 0");
    crate::device::any()?;
    memory::set_device_page_size(settings::variable("URCHIN_SIM_PAGE").unwrap_or(2 << 20).max(1));
    // The real drivers shut down at exit, before the destructors of objects that were created
    // earlier.
    if settings::flag("URCHIN_SIM_SHUT_DOWN_EARLY") {
        // SAFETY: the handler is a function of this library.
        REGISTERED.call_once(|| _ = unsafe { libc::atexit(shut_down) });
    }
    Ok(())
}

pub fn has_shut_down() -> bool {
    SHUT_DOWN.load(Relaxed)
}
