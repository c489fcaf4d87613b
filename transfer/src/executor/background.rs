//! Threads that run a driver's compiler, and that the end of the process waits for.
//!
//! A compiler crashes if `exit` destroys its static objects under it. It makes some of them as it
//! runs, so their destructors come before any exit handler of Urchin's. Only the exiting thread's
//! thread-local destructors come earlier still, so the wait is one of those.

use std::sync::Once;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use urchin_hal::per_process::PerProcess;

pub(super) const POLL_TIME: Duration = Duration::from_millis(1);
/// A compiler takes about a second. A load that lasts this long is waiting for a kernel.
const EXIT_PATIENCE: Duration = Duration::from_secs(20);
/// Compilers expect what a C thread has.
const STACK_SIZE: usize = 8 << 20;

static RUNNING: PerProcess<AtomicUsize> = PerProcess::new();

/// Counts one job in [`RUNNING`] while it lives.
struct Running;

struct AwaitOnDrop;

thread_local!(static AT_THREAD_EXIT: AwaitOnDrop = const { AwaitOnDrop });

/// The calling thread also waits for the job when it ends, since the process may end next.
pub(super) fn spawn(job: impl FnOnce() + Send + 'static) -> std::io::Result<JoinHandle<()>> {
    // For a process that is ended by a thread which never used Urchin.
    static AT_EXIT: Once = Once::new();
    // SAFETY: the library is never unloaded.
    AT_EXIT.call_once(|| _ = unsafe { libc::atexit(await_jobs) });
    // A thread whose thread-locals are gone is exiting, and has no later chance to wait.
    AT_THREAD_EXIT.try_with(|_| ()).map_err(std::io::Error::other)?;
    RUNNING.get().fetch_add(1, Relaxed);
    let running = Running;
    thread::Builder::new().name("urchin-compile".into()).stack_size(STACK_SIZE).spawn(move || {
        job();
        drop(running);
    })
}

/// On the main thread, makes its return from `main` wait for the jobs of all threads.
pub(super) fn await_at_end_of_main() {
    // Notes the process, so that a later `fork` is seen.
    RUNNING.get();
    // SAFETY: neither call has a precondition.
    if unsafe { libc::syscall(libc::SYS_gettid) == libc::getpid().into() } {
        let _ = AT_THREAD_EXIT.try_with(|_| ());
    }
}

extern "C" fn await_jobs() {
    let deadline = Instant::now() + EXIT_PATIENCE;
    while RUNNING.get().load(Acquire) > 0 && Instant::now() < deadline {
        thread::sleep(POLL_TIME);
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        RUNNING.get().fetch_sub(1, Release);
    }
}

impl Drop for AwaitOnDrop {
    fn drop(&mut self) {
        await_jobs();
    }
}
