//! The one time base. Backends convert device times to it, so times of any two queues compare.

/// Nanoseconds on `CLOCK_MONOTONIC`, which is C++'s `steady_clock`.
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable, and Linux always has this clock.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
