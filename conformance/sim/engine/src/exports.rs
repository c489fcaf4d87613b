//! Exports that exist or not, depending on the simulator's settings.
//!
//! Each is a GNU indirect function: the dynamic linker asks a resolver for its address, and `dlsym`
//! returns null if the resolver does. So one file can simulate many versions of a driver.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::settings;

static LOADED: AtomicBool = AtomicBool::new(false);

#[used]
#[unsafe(link_section = ".init_array")]
static NOTE_LOADED: extern "C" fn() = {
    extern "C" fn note() {
        LOADED.store(true, Relaxed);
    }
    note
};

#[doc(hidden)]
pub fn resolve(name: &str, exists: fn() -> bool, function: *const ()) -> *const () {
    // With immediate binding, the resolver runs before the environment can be read.
    if LOADED.load(Relaxed) && (is_hidden(name) || !exists()) { std::ptr::null() } else { function }
}

/// Whether `URCHIN_SIM_HIDE` names this symbol.
pub fn is_hidden(name: &str) -> bool {
    settings::get().hidden.iter().any(|hidden| match hidden.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix),
        None => name == hidden,
    })
}

/// Exports an `extern "C"` function under a name, where a condition holds and it is not hidden.
#[macro_export]
macro_rules! export {
    ($name:ident = $function:expr, if $exists:expr) => {
        const _: () = {
            extern "C" fn resolver() -> *const () {
                $crate::exports::resolve(stringify!($name), || $exists, $function as *const ())
            }

            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            extern "C" fn $name() {
                ::std::arch::naked_asm!(
                    concat!(".type ", stringify!($name), ", @gnu_indirect_function"),
                    "jmp {}",
                    sym resolver,
                )
            }
        };
    };
}
