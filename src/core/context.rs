//! Contexts: a set of devices, and the memory that they share.

use std::panic::catch_unwind;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Once, OnceLock, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use urchin_abi::*;
use urchin_hal::backend::{self, Imported, StreamOptions};
use urchin_hal::memory::Location;
use urchin_hal::transfer::Transfer;
use urchin_hal::{Error, Result, ensure};

use super::adapter::Adapter;
use super::bindless::Registry;
use super::device::Device;
use super::external::Mappings;
use super::handle::{Handle, Header, handle};
use super::memory::ContextMemory;
use super::paging::Paging;
use super::spirv_platform::onemkl;
use crate::schedule::workers::Job;
use crate::schedule::{Closing, Reaper, Scheduler, StandIn, reclaiming};

/// How long the exit waits for released queues, whose work may wait for an event that nobody sets.
const EXIT_PATIENCE: Duration = Duration::from_secs(5);

static CONTEXTS: Mutex<Vec<Weak<Context>>> = Mutex::new(Vec::new());
/// The process whose exit will wait for released queues, or 0 once it has. A child of `fork` has
/// none of their work.
static WAITER: AtomicU32 = AtomicU32::new(0);

type SpareStream = (Arc<Device>, Box<dyn backend::Stream>);

/// Fields drop in order, so everything created from the driver's context is declared before it.
#[repr(C)]
pub struct Context {
    header: Header,
    pub closing: Closing,
    pub images: Registry,
    pub mappings: Mappings,
    pub reaper: Arc<Reaper>,
    pub memory: Arc<ContextMemory>,
    spare_streams: Mutex<Vec<SpareStream>>,
    /// Takes the place of a queue for events that belong to none.
    pub stand_in: StandIn,
    paging: OnceLock<Paging>,
    pub backend: Arc<dyn backend::Context>,
    /// At least one, all of one platform.
    pub devices: Vec<Arc<Device>>,
    deleters: Mutex<Vec<Job>>,
}
handle!(Context, ur_context_handle_t_, "context", UR_RESULT_ERROR_INVALID_CONTEXT);

impl Context {
    /// The devices are at least one, all of one platform.
    pub fn create(devices: Vec<Arc<Device>>) -> Result<Arc<Self>> {
        if devices[0].platform.is_second {
            onemkl::load_opencl();
        }
        Ok(Self::new(devices[0].platform.backend.create_context(&backends(&devices))?, devices))
    }

    /// If `devices` is empty, the context gets the native context's devices.
    ///
    /// # Safety
    /// The handle is a live context of the adapter's driver.
    pub unsafe fn import(
        adapter: &Adapter,
        native: Imported,
        mut devices: Vec<Arc<Device>>,
    ) -> Result<Arc<Self>> {
        let mut imported =
            Err(Error::new(UR_RESULT_ERROR_INVALID_DEVICE, "the devices are of another adapter"));
        for platform in adapter.platforms() {
            if imported.is_err()
                && devices.iter().all(|device| Arc::ptr_eq(&device.platform, platform))
            {
                // SAFETY: the caller's promise is the same.
                imported = unsafe { platform.backend.import_context(native, &backends(&devices)) };
            }
        }
        let (backend, natives) = imported?;
        if devices.is_empty() {
            for handle in natives {
                // SAFETY: the driver has just named it as a device of the live context.
                devices
                    .extend(unsafe { adapter.import_device(Imported { handle, owned: false }) }?);
            }
        }
        ensure!(
            !devices.is_empty(),
            UR_RESULT_ERROR_INVALID_CONTEXT,
            "the native context has no device of this adapter"
        );
        Ok(Self::new(backend, devices))
    }

    fn new(backend: Arc<dyn backend::Context>, devices: Vec<Arc<Device>>) -> Arc<Self> {
        let memory = ContextMemory::new(Arc::clone(&backend), devices.clone());
        let context = Arc::new(Self {
            header: Header::new::<Self>(),
            closing: Closing::default(),
            images: Registry::default(),
            mappings: Mappings::default(),
            reaper: Arc::clone(&memory.reaper),
            memory,
            spare_streams: Mutex::default(),
            stand_in: StandIn::default(),
            paging: OnceLock::new(),
            backend,
            devices,
            deleters: Mutex::default(),
        });
        CONTEXTS.lock().push(Arc::downgrade(&context));
        context
    }

    /// The index of a device in the context, or else that of its nearest ancestor in the context.
    #[inline]
    pub fn index_of(&self, device: &Device) -> Result<usize> {
        device.index_among(&self.devices)
    }

    /// Checks `size` bytes at `address`, which messages call `role`, for a command on `device`.
    #[inline(always)]
    pub fn locate(
        &self,
        device: &Device,
        role: &str,
        address: usize,
        size: usize,
    ) -> Result<Location> {
        self.memory.locate(device, role, address, size)
    }

    /// Fails if the context's devices have no virtual memory.
    pub fn paging(&self) -> Result<&Paging> {
        if let Some(paging) = self.paging.get() {
            return Ok(paging);
        }
        let paging = Paging::new(&self.backend, &self.devices)?;
        Ok(self.paging.get_or_init(|| paging))
    }

    /// Carries a transfer out and waits for it, apart from every queue.
    ///
    /// # Safety
    /// The memory that it names is allocated, and nothing else is using it.
    pub unsafe fn transfer_now(&self, device: &Arc<Device>, transfer: &Transfer<'_>) -> Result<()> {
        let executor = self.memory.executor(device);
        let prepared = reclaiming(|| executor.prepare(transfer, None))?;
        let spare =
            self.spare_streams.lock().extract_if(.., |(own, _)| Arc::ptr_eq(own, device)).next();
        let stream = match spare {
            Some((_, stream)) => stream,
            None => reclaiming(|| {
                self.backend.create_stream(&*device.backend, StreamOptions::default())
            })?,
        };
        // SAFETY: the caller vouches for the memory, and the stream is waited for before the return.
        let issued = unsafe { executor.run(&prepared, &*stream, None) };
        issued.and(stream.finish().map_err(|error| stream.settled(error)))?;
        self.spare_streams.lock().push((Arc::clone(device), stream));
        Ok(())
    }

    /// Closes a released queue, or leaves that to the context's last release or to the exit.
    pub fn close_queue(&self, scheduler: Arc<Scheduler>) {
        self.closing.close(scheduler, || {
            // Handlers run last to first, so this one runs before the driver's.
            static AT_EXIT: Once = Once::new();
            AT_EXIT.call_once(|| {
                WAITER.store(std::process::id(), Relaxed);
                // SAFETY: the library is never unloaded.
                unsafe { libc::atexit(close_queues_at_exit) };
            });
            self.reference_count() > 0 && WAITER.load(Relaxed) != 0
        });
    }

    pub fn on_destruction(&self, deleter: Job) {
        self.deleters.lock().push(deleter);
    }
}

/// A driver that shuts down under its own work may crash the process.
extern "C" fn close_queues_at_exit() {
    if WAITER.swap(0, Relaxed) != std::process::id() {
        return;
    }
    let deadline = Instant::now() + EXIT_PATIENCE;
    let _ = catch_unwind(|| {
        let contexts: Vec<_> = CONTEXTS.lock().iter().filter_map(Weak::upgrade).collect();
        // Dropping a context would free memory that its unfinished work uses.
        let held_up = contexts.into_iter().filter(|context| !context.closing.close_by(deadline));
        held_up.for_each(std::mem::forget);
    });
}

fn backends(devices: &[Arc<Device>]) -> Vec<Arc<dyn backend::Device>> {
    devices.iter().map(|device| Arc::clone(&device.backend)).collect()
}

impl Drop for Context {
    fn drop(&mut self) {
        CONTEXTS.lock().retain(|context| context.strong_count() > 0);
        self.deleters.get_mut().drain(..).for_each(|deleter| deleter());
    }
}
