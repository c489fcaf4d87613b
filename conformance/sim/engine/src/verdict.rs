//! Records broken rules, and makes the process exit with a failure if there were any.

use std::fmt::Arguments;
use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::{call, memory, settings, table};

/// The status of a process that broke a rule or leaked.
pub const EXIT_STATUS: i32 = 86;
const MAX_PRINTED: u64 = 50;

static VIOLATIONS: AtomicU64 = AtomicU64::new(0);
static LEAKS_FORGIVEN: AtomicBool = AtomicBool::new(false);

#[doc(hidden)]
pub fn record(cause: Arguments<'_>) {
    if VIOLATIONS.fetch_add(1, Relaxed) < MAX_PRINTED {
        print(format_args!("violation in {}: {cause}", call::current()));
    }
}

/// Turns the leak check off, for a driver that has shut down and no longer accepts releases.
pub fn forgive_leaks() {
    LEAKS_FORGIVEN.store(true, Relaxed);
}

fn violations() -> u64 {
    VIOLATIONS.load(Relaxed)
}

/// Allocations and handles that their owner has yet to release.
pub fn live_objects() -> u64 {
    live_by_kind().iter().map(|(_, count)| *count as u64).sum()
}

fn live_by_kind() -> Vec<(&'static str, usize)> {
    let mut live = table::census();
    live.push(("allocation", memory::count()));
    live.retain(|(_, count)| *count > 0);
    live
}

/// Writes one line at once, past any capture by a test harness.
pub(crate) fn print(text: Arguments<'_>) {
    let _ = std::io::stderr().write_all(format!("urchin-sim: {text}\n").as_bytes());
}

// A library's destructors run after the program's own, which may still release handles.
#[used]
#[unsafe(link_section = ".fini_array")]
static JUDGE_AT_EXIT: extern "C" fn() = judge;

extern "C" fn judge() {
    call::name_call("exit", || {
        memory::check_guards();
        if !settings::get().allow_leaks && !LEAKS_FORGIVEN.load(Relaxed) {
            for (kind, count) in live_by_kind() {
                record(format_args!("leaked {count} of kind {kind}"));
            }
        }
    });
    if violations() > 0 {
        print(format_args!("{} violations with seed {}", violations(), settings::get().seed));
        // SAFETY: both may be called during exit, and null flushes every stream.
        unsafe {
            libc::fflush(std::ptr::null_mut());
            libc::_exit(EXIT_STATUS);
        }
    }
}
