//! Loads Urchin's kernels for one device, so that no transfer waits for a compiler.
//!
//! Where a compiler has to run, it runs on a thread of its own, and plans go without kernels until
//! it has ended.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock, OnceLock};
use std::thread::JoinHandle;

use parking_lot::Mutex;
use urchin_abi::{UR_RESULT_ERROR_INVALID_BINARY, UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE};
use urchin_hal::backend::{Context, Device, KernelLoading};
use urchin_hal::memory::MemoryKinds;
use urchin_hal::{Error, per_process, settings};

use super::background;
use crate::plan::Kernels;

/// A lack of memory may pass, so a failed load is tried this often.
const ATTEMPTS: u32 = 3;

static WAITS: LazyLock<bool> = LazyLock::new(|| settings::WAIT_FOR_KERNELS.read());

pub(super) struct OwnKernels {
    loader: Arc<Loader>,
    attempts: Mutex<Attempts>,
    /// A child of `fork` has none of its parent's threads to wait for.
    generation: u32,
}

struct Loader {
    context: Arc<dyn Context>,
    device: Arc<dyn Device>,
    /// Whether the kernels are loaded, once that is final.
    verdict: OnceLock<bool>,
}

#[derive(Default)]
struct Attempts {
    count: u32,
    thread: Option<JoinHandle<()>>,
}

impl OwnKernels {
    pub fn new(context: Arc<dyn Context>, device: Arc<dyn Device>) -> Self {
        background::await_at_end_of_main();
        let (loading, reach) = (context.own_kernel_loading(), device.limits().kernel_reach);
        let loader = Arc::new(Loader { context, device, verdict: OnceLock::new() });
        let kernels =
            Self { loader, attempts: Mutex::default(), generation: per_process::generation() };
        if reach != MemoryKinds::NONE && loading != KernelLoading::CompiledOnDemand {
            kernels.start(loading == KernelLoading::AtOnce || *WAITS);
        }
        kernels
    }

    /// Starts to load the kernels, if that has not begun.
    #[inline]
    pub fn request(&self) -> Kernels {
        self.verdict().unwrap_or_else(|| self.start(*WAITS))
    }

    /// Waits until the kernels are ready or given up.
    pub fn wait(&self) {
        while self.request() == Kernels::Loading {
            // Other threads keep planning meanwhile, so the lock is not held for the wait.
            std::thread::sleep(background::POLL_TIME);
        }
    }

    #[inline]
    fn verdict(&self) -> Option<Kernels> {
        self.loader.verdict.get().map(|&is_loaded| match is_loaded {
            true => Kernels::Ready,
            false => Kernels::Absent,
        })
    }

    #[cold]
    fn start(&self, on_this_thread: bool) -> Kernels {
        if self.generation != per_process::generation() {
            return Kernels::Absent;
        }
        let mut attempts = self.attempts.lock();
        if attempts.thread.as_ref().is_some_and(|thread| !thread.is_finished()) {
            return Kernels::Loading;
        }
        if let Some(verdict) = self.verdict() {
            return verdict;
        }
        attempts.count += 1;
        let (loader, is_last) = (Arc::clone(&self.loader), attempts.count >= ATTEMPTS);
        if !on_this_thread && let Ok(thread) = background::spawn(move || loader.load(is_last)) {
            attempts.thread = Some(thread);
            return Kernels::Loading;
        }
        self.loader.load(is_last);
        self.verdict().unwrap_or(Kernels::Absent)
    }
}

impl Loader {
    fn load(&self, is_last_attempt: bool) {
        let load = || self.context.load_own_kernels(&*self.device);
        let outcome = catch_unwind(AssertUnwindSafe(load)).unwrap_or_else(|_| {
            Err(Error::new(UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE, "a fault inside Urchin"))
        });
        let Err(error) = outcome else {
            log::debug!("Urchin's kernels are loaded");
            let _ = self.verdict.set(true);
            return;
        };
        log::warn!("fills and copies go without kernels: {error}");
        let refusals = [UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE, UR_RESULT_ERROR_INVALID_BINARY];
        if is_last_attempt || refusals.contains(&error.code()) {
            let _ = self.verdict.set(false);
        }
    }
}

impl Drop for OwnKernels {
    /// The application may destroy the driver's context as soon as it has released Urchin's.
    fn drop(&mut self) {
        let Some(thread) = self.attempts.get_mut().thread.take() else { return };
        match self.generation == per_process::generation() {
            true => drop(thread.join()),
            false => std::mem::forget(thread),
        }
    }
}
