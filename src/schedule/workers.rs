//! Threads for host work.
//!
//! A job may block for as long as the application likes, so none ever waits for a free thread:
//! there are as many threads as jobs, and idle ones end by themselves.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Once, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use urchin_abi::UR_RESULT_ERROR_OUT_OF_RESOURCES;
use urchin_hal::per_process::PerProcess;
use urchin_hal::{Error, Result};

const IDLE_TIME: Duration = Duration::from_secs(2);
/// After a job of [`spawn_soon`], a worker looks for the next this often, `NAPS` times.
const NAP: Duration = Duration::from_micros(100);
const NAPS: u32 = 20;
/// How long the end of the process waits for jobs, one of which may never end.
const EXIT_PATIENCE: Duration = Duration::from_millis(250);
/// Host tasks are the application's code, and expect what a C thread has.
const STACK_SIZE: usize = 8 << 20;

pub type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Workers {
    state: Mutex<State>,
    job_added: Condvar,
}

#[derive(Default)]
struct State {
    /// Each with the number of naps that its worker takes afterwards.
    jobs: VecDeque<(Job, u32)>,
    idle: usize,
    /// The idle workers that will look for jobs without being woken.
    napping: usize,
    busy: usize,
}

static WORKERS: PerProcess<Workers> = PerProcess::new();
static IS_EXITING: AtomicBool = AtomicBool::new(false);

pub fn spawn(job: impl FnOnce() + Send + 'static) -> Result<()> {
    WORKERS.get().add(Box::new(job), 0)
}

/// For a job that may start some 100 µs late. In a run of such jobs, no caller pays for waking a
/// thread.
pub fn spawn_soon(job: impl FnOnce() + Send + 'static) -> Result<()> {
    WORKERS.get().add(Box::new(job), NAPS)
}

/// Whether the process has begun to exit, after which the drivers may shut down at any moment.
pub fn is_exiting() -> bool {
    IS_EXITING.load(Relaxed)
}

impl Workers {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn add(&'static self, job: Job, naps: u32) -> Result<()> {
        // Handlers run last to first, so this one runs before that of the job's driver.
        static AT_EXIT: Once = Once::new();
        // SAFETY: the library is never unloaded.
        AT_EXIT.call_once(|| _ = unsafe { libc::atexit(let_jobs_end) });
        let mut state = self.lock();
        if state.jobs.len() >= state.idle {
            let thread = thread::Builder::new().name("urchin-worker".into()).stack_size(STACK_SIZE);
            thread.spawn(|| self.work()).map_err(|reason| {
                let message = format!("no thread could be started: {reason}");
                Error::new(UR_RESULT_ERROR_OUT_OF_RESOURCES, message)
            })?;
            state.idle += 1;
        }
        state.jobs.push_back((job, naps));
        if naps == 0 || state.jobs.len() > state.napping {
            self.job_added.notify_one();
        }
        Ok(())
    }

    fn work(&self) {
        let (mut state, mut naps_left) = (self.lock(), 0);
        loop {
            if let Some((job, naps)) = state.jobs.pop_front() {
                (state.idle, state.busy) = (state.idle - 1, state.busy + 1);
                // This thread may have been counted on for a later job, and woken for this one.
                if !state.jobs.is_empty() {
                    self.job_added.notify_one();
                }
                drop(state);
                // The panic hook has logged it, and the thread is still good.
                drop(catch_unwind(AssertUnwindSafe(job)));
                (state, naps_left) = (self.lock(), naps);
                (state.idle, state.busy) = (state.idle + 1, state.busy - 1);
                continue;
            }
            let is_napping = naps_left > 0;
            naps_left -= u32::from(is_napping);
            state.napping += usize::from(is_napping);
            let woken =
                self.job_added.wait_timeout(state, if is_napping { NAP } else { IDLE_TIME });
            let (guard, wait) = woken.unwrap_or_else(PoisonError::into_inner);
            state = guard;
            state.napping -= usize::from(is_napping);
            if !is_napping && wait.timed_out() && state.jobs.is_empty() {
                state.idle -= 1;
                return;
            }
        }
    }
}

/// A driver that shuts down under a worker's call may crash the process.
extern "C" fn let_jobs_end() {
    IS_EXITING.store(true, Relaxed);
    let (deadline, state) = (Instant::now() + EXIT_PATIENCE, &WORKERS.get().state);
    let is_quiet = || state.try_lock().is_ok_and(|state| state.busy == 0 && state.jobs.is_empty());
    while !is_quiet() && Instant::now() < deadline {
        thread::sleep(Duration::from_micros(200));
    }
}

/// The jobs that wait for the commands of one stream. They share threads, since those commands
/// end in order.
#[derive(Default)]
pub(super) struct Followers {
    callbacks: Arc<Sequence>,
    /// Urchin's own jobs, which the application's callbacks must not hold up, and the number of
    /// the command that the last of them waits for.
    watchers: parking_lot::Mutex<(Arc<Sequence>, u64)>,
}

impl Followers {
    pub fn call_back(&self, job: Job) {
        self.callbacks.push(job);
    }

    /// Runs a job that waits for the command with this number, and never behind a wait for a later one.
    pub fn watch(&self, number: u64, job: Job) {
        let (sequence, last) = &mut *self.watchers.lock();
        if number < std::mem::replace(last, number) {
            *sequence = Arc::default();
        }
        sequence.push(job);
    }
}

/// Jobs that share one worker, and run in the order given.
#[derive(Default)]
struct Sequence(parking_lot::Mutex<(VecDeque<Job>, HasWorker)>);

type HasWorker = bool;

impl Sequence {
    fn push(self: &Arc<Self>, job: Job) {
        let (jobs, has_worker) = &mut *self.0.lock();
        jobs.push_back(job);
        if !*has_worker {
            let sequence = Arc::clone(self);
            // Running it here could block under a queue's lock. The next push tries again.
            let spawned = spawn(move || sequence.run());
            *has_worker = spawned.inspect_err(|error| log::error!("{error}")).is_ok();
        }
    }

    fn run(&self) {
        let mut state = self.0.lock();
        while let Some(job) = state.0.pop_front() {
            parking_lot::MutexGuard::unlocked(&mut state, job);
        }
        state.1 = false;
    }
}
