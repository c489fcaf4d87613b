//! Threads that help a caller with the parts of one job.
//!
//! The caller takes parts too and waits for no helper to start, so a job gets done when every
//! helper is busy, when no thread can be had, and in the child of a `fork`.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Condvar, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{mem, thread};

use parking_lot::RwLock;

/// More threads than this get no more out of one socket's memory.
const MAX_THREADS: usize = 12;
/// The chunks of a staged copy come this close together, and each wake-up would hold one up.
const WATCH_TIME: Duration = Duration::from_micros(250);
/// The longest that a part takes. A helper that needs more has lost its core.
const PART_TIME: Duration = Duration::from_micros(50);
const IDLE_TIME: Duration = Duration::from_secs(2);

type Work<'a> = dyn Fn(usize) + Sync + 'a;

/// Which parts each thread takes.
#[derive(Clone, Copy)]
pub enum Dealing {
    /// The next of all, so that the threads work close together.
    InOrder,
    /// Those of its own share first, so that repeated work finds its lines in the same core's cache.
    InShares,
}

struct Job {
    /// Called only by whoever has taken a part, and the caller stays until each part is done.
    work: *const Work<'static>,
    /// Not empty.
    shares: Vec<Share>,
    done: AtomicUsize,
}

/// A run of parts, on a cache line of its own.
#[repr(align(64))]
struct Share {
    next: AtomicUsize,
    end: usize,
}

// SAFETY: the work is `Sync`, and is reached only as its field says.
unsafe impl Send for Job {}
// SAFETY: as for `Send`.
unsafe impl Sync for Job {}

static JOBS: RwLock<Vec<Arc<Job>>> = RwLock::new(Vec::new());
static POSTS: AtomicUsize = AtomicUsize::new(0);
// The standard library's, since it wakes all sleepers at once where `parking_lot` has each wake
// the next.
static HELPERS: Mutex<usize> = Mutex::new(0);
static JOB_POSTED: Condvar = Condvar::new();
static THREADS: LazyLock<usize> = LazyLock::new(|| {
    thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS))
});

/// Calls `work`, which must not panic, once with each number below `count`.
pub fn run(count: usize, dealing: Dealing, work: &Work<'_>) {
    // SAFETY: only the lifetime changes, and the field says why that is never overrun.
    let work = unsafe { mem::transmute::<*const Work<'_>, *const Work<'static>>(work) };
    let shares = match dealing {
        Dealing::InOrder => 1,
        Dealing::InShares => *THREADS,
    };
    let bound = |share| count * share / shares;
    let shares = (0..shares).map(|it| Share { next: bound(it).into(), end: bound(it + 1) });
    let job = Arc::new(Job { work, shares: shares.collect(), done: AtomicUsize::new(0) });
    JOBS.write().push(Arc::clone(&job));
    let mut helpers = HELPERS.lock().unwrap_or_else(PoisonError::into_inner);
    POSTS.fetch_add(1, Release);
    let start = |seat| thread::Builder::new().name("urchin-team".into()).spawn(move || help(seat));
    while *helpers + 1 < count.min(*THREADS) && start(*helpers + 1).is_ok() {
        *helpers += 1;
    }
    drop(helpers);
    JOB_POSTED.notify_all();
    job.take_parts(0);
    // Where cores are short, a yield gives this one away for milliseconds.
    let is_pending = || job.done.load(Acquire) < count;
    spin_while(PART_TIME, is_pending);
    while is_pending() {
        thread::yield_now();
    }
    JOBS.write().retain(|other| !Arc::ptr_eq(other, &job));
}

impl Job {
    fn take_parts(&self, seat: usize) {
        let (others, own_first) = self.shares.split_at(seat % self.shares.len());
        for Share { next, end } in own_first.iter().chain(others) {
            let mut taken = 0;
            while let Some(index) = Some(next.fetch_add(1, Relaxed)).filter(|index| index < end) {
                // SAFETY: this part is not done yet, so the caller of `run` is still there.
                unsafe { (*self.work)(index) };
                taken += 1;
            }
            self.done.fetch_add(taken, Release);
        }
    }

    fn has_parts_left(&self) -> bool {
        self.shares.iter().any(|share| share.next.load(Relaxed) < share.end)
    }
}

fn help(seat: usize) {
    loop {
        let posts = POSTS.load(Acquire);
        while let Some(job) = unfinished_job() {
            job.take_parts(seat);
        }
        // Where cores are short, this thread may have woken on the caller's.
        thread::yield_now();
        let is_quiet = || POSTS.load(Relaxed) == posts;
        spin_while(WATCH_TIME, is_quiet);
        if is_quiet() {
            let helpers = HELPERS.lock().unwrap_or_else(PoisonError::into_inner);
            let waited = JOB_POSTED.wait_timeout_while(helpers, IDLE_TIME, |_| is_quiet());
            let (mut helpers, wait) = waited.unwrap_or_else(PoisonError::into_inner);
            if wait.timed_out() {
                *helpers -= 1;
                return;
            }
        }
    }
}

fn spin_while(limit: Duration, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while holds() && start.elapsed() < limit {
        std::hint::spin_loop();
    }
}

fn unfinished_job() -> Option<Arc<Job>> {
    JOBS.read().iter().find(|job| job.has_parts_left()).cloned()
}
