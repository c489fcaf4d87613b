//! Detects that a call is blocked, so that a case does not have to guess with a sleep.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::{fs, thread};

/// A call that has used this much CPU time, in hundredths of a second, is taken to be spinning.
const SPINNING: u64 = 50;

/// Makes `call` on this thread. Another runs `release` once the call waits or has returned.
pub fn release_once_stalled<T, U: Send>(
    call: impl FnOnce() -> T,
    release: impl FnOnce() -> U + Send,
) -> (T, U) {
    let status = fs::canonicalize("/proc/thread-self/stat").expect("Linux has /proc");
    // Whether the thread sleeps, and the time that it has run for.
    let look = || {
        let text = fs::read_to_string(&status).expect("the thread outlives the scope");
        let fields: Vec<_> = text.rsplit(") ").next().unwrap_or_default().split(' ').collect();
        (fields[0] == "S", fields[11..13].iter().flat_map(|time| time.parse::<u64>()).sum::<u64>())
    };
    let (has_begun, (_, before)) = (AtomicBool::new(false), look());
    thread::scope(|scope| {
        let releaser = scope.spawn(|| {
            let is_stalled = |(sleeps, time)| sleeps || time > before + SPINNING;
            while !(has_begun.load(SeqCst) && is_stalled(look())) {
                thread::yield_now();
            }
            release()
        });
        has_begun.store(true, SeqCst);
        // After the call, the thread sleeps in the join.
        (call(), releaser.join().expect("a case does not panic"))
    })
}
