//! Threads for host work.
//!
//! A job may block for as long as the application likes, so none ever waits for a free thread:
//! there are as many threads as jobs, and idle ones end by themselves.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Once};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use urchin_abi::UR_RESULT_ERROR_OUT_OF_RESOURCES;
use urchin_hal::{Error, Result};

const IDLE_TIME: Duration = Duration::from_secs(2);
/// How long the end of the process waits for jobs, one of which may never end.
const EXIT_PATIENCE: Duration = Duration::from_millis(250);
/// Host tasks are the application's code, and expect what a C thread has.
const STACK_SIZE: usize = 8 << 20;

pub type Job = Box<dyn FnOnce() + Send>;

struct Pool {
    jobs: VecDeque<Job>,
    idle: usize,
    busy: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { jobs: VecDeque::new(), idle: 0, busy: 0 });
static JOB_ADDED: Condvar = Condvar::new();

pub fn spawn(job: impl FnOnce() + Send + 'static) -> Result<()> {
    // Handlers run last to first, so this one runs before that of the job's driver.
    static AT_EXIT: Once = Once::new();
    // SAFETY: the library is never unloaded.
    AT_EXIT.call_once(|| _ = unsafe { libc::atexit(let_jobs_end) });
    let mut pool = POOL.lock();
    if pool.jobs.len() >= pool.idle {
        let builder = thread::Builder::new().name("urchin-worker".into()).stack_size(STACK_SIZE);
        builder.spawn(work).map_err(|reason| {
            Error::new(UR_RESULT_ERROR_OUT_OF_RESOURCES, format!("no thread to be had: {reason}"))
        })?;
        pool.idle += 1;
    }
    pool.jobs.push_back(Box::new(job));
    JOB_ADDED.notify_one();
    Ok(())
}

/// A driver that shuts down under a worker's call may crash the process.
extern "C" fn let_jobs_end() {
    let deadline = Instant::now() + EXIT_PATIENCE;
    let is_quiet = || POOL.try_lock().is_some_and(|pool| pool.busy == 0 && pool.jobs.is_empty());
    while !is_quiet() && Instant::now() < deadline {
        thread::sleep(Duration::from_micros(200));
    }
}

fn work() {
    let mut pool = POOL.lock();
    loop {
        if let Some(job) = pool.jobs.pop_front() {
            pool.idle -= 1;
            pool.busy += 1;
            // The panic hook has logged it, and the thread is still good.
            MutexGuard::unlocked(&mut pool, || drop(catch_unwind(AssertUnwindSafe(job))));
            pool.busy -= 1;
            pool.idle += 1;
        } else if JOB_ADDED.wait_for(&mut pool, IDLE_TIME).timed_out() && pool.jobs.is_empty() {
            pool.idle -= 1;
            return;
        }
    }
}

/// Jobs that share one worker, and run in the order given. `None` while no worker has them.
#[derive(Default)]
pub struct Sequence(Mutex<Option<VecDeque<Job>>>);

impl Sequence {
    pub fn push(self: &Arc<Self>, job: Job) {
        let mut jobs = self.0.lock();
        let is_running = jobs.is_some();
        jobs.get_or_insert_default().push_back(job);
        drop(jobs);
        let sequence = Arc::clone(self);
        // With no thread to be had, late is better than never.
        if !is_running && spawn(move || sequence.run()).is_err() {
            self.run();
        }
    }

    fn run(&self) {
        let mut jobs = self.0.lock();
        while let Some(job) = jobs.as_mut().and_then(VecDeque::pop_front) {
            MutexGuard::unlocked(&mut jobs, job);
        }
        *jobs = None;
    }
}
