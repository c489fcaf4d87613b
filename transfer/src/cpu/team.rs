//! Threads that help a caller with the parts of one job.
//!
//! The caller takes parts too and waits for no helper to start, so a job gets done when every
//! helper is busy with other callers' jobs, and when no thread can be had. The child of a `fork`
//! starts helpers of its own.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError, RwLock};
use std::time::{Duration, Instant};
use std::{mem, thread};

use urchin_hal::per_process::PerProcess;

/// For fills and copies. More threads than this get no more out of one socket's memory.
pub static FOR_TRANSFERS: Team = Team::new(12);
/// For kernels, with a thread for each core. A long kernel thus takes no helper from a transfer.
pub static FOR_KERNELS: Team = Team::new(usize::MAX);

/// A helper spins this long for the next job before it sleeps. The chunks of a staged copy come
/// this close together, and a wake-up would delay each.
const WATCH_TIME: Duration = Duration::from_micros(250);
/// The longest that a part of a transfer takes. The caller spins this long for the last parts,
/// and then sleeps.
const PART_TIME: Duration = Duration::from_micros(50);
/// A helper that has slept this long ends.
const IDLE_TIME: Duration = Duration::from_secs(2);
/// That of a C thread, since a kernel keeps its private memory on the stack.
const STACK_SIZE: usize = 8 << 20;

type Work<'a> = dyn Fn(usize) + Sync + 'a;

/// Which parts each thread takes.
#[derive(Clone, Copy)]
pub enum Dealing {
    /// The next of all, so that the threads work close together.
    InOrder,
    /// Those of its own share first, so that repeated work finds its lines in the same core's cache.
    InShares,
}

pub struct Team {
    most_threads: usize,
    state: PerProcess<State>,
}

#[derive(Default)]
struct State {
    threads: OnceLock<usize>,
    jobs: RwLock<Vec<Arc<Job>>>,
    /// Counts the jobs ever posted.
    posts: AtomicUsize,
    helpers: Mutex<usize>,
    job_posted: Condvar,
}

struct Job {
    /// Called only by a thread that has taken a part. [`Posted`] keeps it alive until each is done.
    work: *const Work<'static>,
    /// Not empty.
    shares: Vec<Share>,
    unfinished: AtomicUsize,
    /// What the first part that panicked threw.
    panic: Mutex<Option<Box<dyn Any + Send>>>,
    finished: Condvar,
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

/// A job that helpers can see. Dropping this, by a return or an unwind, completes the job.
struct Posted<'a>(&'a State, &'a Arc<Job>);

impl Team {
    const fn new(most_threads: usize) -> Self {
        Self { most_threads, state: PerProcess::new() }
    }

    /// How many threads work on one job at most, with its caller.
    pub fn threads(&'static self) -> usize {
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        *self.state.get().threads.get_or_init(|| cores().min(self.most_threads))
    }

    /// Calls `work` once with each number below `count`. If a call panics, so does this one, after
    /// all the others have ended.
    pub fn run(&'static self, count: usize, dealing: Dealing, work: &Work<'_>) {
        let (state, threads) = (self.state.get(), self.threads());
        let shares = match dealing {
            Dealing::InOrder => 1,
            Dealing::InShares => threads,
        };
        let bound = |share| count / shares * share + (count % shares).min(share);
        let shares = (0..shares).map(|it| Share { next: bound(it).into(), end: bound(it + 1) });
        let job = Arc::new(Job {
            // SAFETY: only the lifetime changes. No other thread sees the job before `posted`
            // exists, and its drop waits for the last call of `work`.
            work: unsafe { mem::transmute::<*const Work<'_>, *const Work<'static>>(work) },
            shares: shares.collect(),
            unfinished: count.into(),
            panic: Mutex::default(),
            finished: Condvar::new(),
        });
        let posted = Posted(state, &job);
        state.post(&job, count.min(threads));
        drop(posted);
        if let Some(payload) = lock(&job.panic).take() {
            resume_unwind(payload);
        }
    }
}

impl Drop for Posted<'_> {
    fn drop(&mut self) {
        let Self(state, job) = *self;
        job.take_parts(0);
        let is_pending = || job.unfinished.load(Acquire) > 0;
        spin_while(PART_TIME, is_pending);
        if is_pending() {
            drop(job.finished.wait_while(lock(&job.panic), |_| is_pending()));
        }
        let mut jobs = state.jobs.write().unwrap_or_else(PoisonError::into_inner);
        jobs.retain(|other| !Arc::ptr_eq(other, job));
    }
}

impl State {
    /// Shows the job to the helpers, and starts more until `threads` can work on it.
    fn post(&'static self, job: &Arc<Job>, threads: usize) {
        self.jobs.write().unwrap_or_else(PoisonError::into_inner).push(Arc::clone(job));
        let mut helpers = lock(&self.helpers);
        self.posts.fetch_add(1, Release);
        let start = |seat| {
            let builder = thread::Builder::new().name("urchin-team".into()).stack_size(STACK_SIZE);
            builder.spawn(move || self.help(seat))
        };
        while *helpers + 1 < threads && start(*helpers + 1).is_ok() {
            *helpers += 1;
        }
        drop(helpers);
        self.job_posted.notify_all();
    }

    /// A helper's life. `seat` picks the share that it starts with.
    fn help(&self, seat: usize) {
        loop {
            let posts = self.posts.load(Acquire);
            while let Some(job) = self.job_with_parts_left() {
                job.take_parts(seat);
            }
            // Where cores are short, this thread may have woken on the caller's core.
            thread::yield_now();
            let is_quiet = || self.posts.load(Relaxed) == posts;
            spin_while(WATCH_TIME, is_quiet);
            if is_quiet() {
                let helpers = lock(&self.helpers);
                let waited = self.job_posted.wait_timeout_while(helpers, IDLE_TIME, |_| is_quiet());
                let (mut helpers, wait) = waited.unwrap_or_else(PoisonError::into_inner);
                if wait.timed_out() {
                    *helpers -= 1;
                    return;
                }
            }
        }
    }

    fn job_with_parts_left(&self) -> Option<Arc<Job>> {
        let has_parts = |share: &Share| share.next.load(Relaxed) < share.end;
        let jobs = self.jobs.read().unwrap_or_else(PoisonError::into_inner);
        jobs.iter().find(|job| job.shares.iter().any(has_parts)).cloned()
    }
}

impl Job {
    /// Does parts until none is left to take. Never unwinds.
    fn take_parts(&self, seat: usize) {
        let (others, own_first) = self.shares.split_at(seat % self.shares.len());
        let mut taken = 0;
        for Share { next, end } in own_first.iter().chain(others) {
            while let Some(index) = Some(next.fetch_add(1, Relaxed)).filter(|index| index < end) {
                // SAFETY: this part is not counted as done yet, so the caller of `run` is waiting.
                let part = || unsafe { (*self.work)(index) };
                if let Err(payload) = catch_unwind(AssertUnwindSafe(part)) {
                    // A later payload is leaked, since dropping it could panic here.
                    mem::forget(self.keep_first_panic(payload));
                }
                taken += 1;
            }
        }
        if taken > 0 && self.unfinished.fetch_sub(taken, AcqRel) == taken && seat > 0 {
            // The lock keeps the caller from falling asleep between its check and this call.
            drop(lock(&self.panic));
            self.finished.notify_one();
        }
    }

    /// Gives the payload back unless it is the first.
    fn keep_first_panic(&self, payload: Box<dyn Any + Send>) -> Option<Box<dyn Any + Send>> {
        let mut first = lock(&self.panic);
        if first.is_some() { Some(payload) } else { first.replace(payload) }
    }
}

/// No code that can panic runs under these locks.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn spin_while(limit: Duration, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while holds() && start.elapsed() < limit {
        std::hint::spin_loop();
    }
}
