//! Contexts: a set of devices, and the memory that they share.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use urchin_abi::*;
use urchin_hal::backend::{self, Imported, StreamOptions};
use urchin_hal::transfer::Transfer;
use urchin_hal::{Error, Result, ensure};
use urchin_transfer::executor::{Executor, Ring};
use urchin_transfer::plan::StreamState;

use super::adapter::Adapter;
use super::device::Device;
use super::event::Event;
use super::handle::{Header, handle};
use super::memory::{Heap, Reaper, reclaiming};
use super::queue::{Closing, Request, StandIn, Target};
use super::virtual_memory::Paging;
use super::workers::Job;

static CONTEXTS: Mutex<Vec<Weak<Context>>> = Mutex::new(Vec::new());

type ByDevice<T> = Mutex<Vec<(Arc<Device>, T)>>;

/// Fields drop in order: what was made from the driver's context goes before it.
#[repr(C)]
pub struct Context {
    header: Header,
    pub reaper: Reaper,
    pub closing: Closing,
    pub heap: Arc<Heap>,
    spare_streams: ByDevice<Box<dyn backend::Stream>>,
    executors: ByDevice<Arc<Executor>>,
    /// For events of no queue.
    pub stand_in: StandIn,
    pub backend: Arc<dyn backend::Context>,
    /// At least one, all of one platform.
    pub devices: Vec<Arc<Device>>,
    /// By their native handles.
    pub exported_events: Mutex<HashMap<ur_native_handle_t, Weak<Event>>>,
    pub(super) paging: OnceLock<Paging>,
    deleters: Mutex<Vec<Job>>,
}
handle!(Context, ur_context_handle_t_, "context", UR_RESULT_ERROR_INVALID_CONTEXT);

impl Context {
    /// The devices are at least one, all of one platform.
    pub fn create(devices: Vec<Arc<Device>>) -> Result<Arc<Self>> {
        Ok(Self::new(devices[0].platform.backend.create_context(&backends(&devices))?, devices))
    }

    /// With no `devices`, it has those of the native context.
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
        let context = Arc::new(Self {
            header: Header::new::<Self>(),
            reaper: Reaper::default(),
            closing: Closing::default(),
            heap: Heap::new(Arc::clone(&backend)),
            spare_streams: Mutex::default(),
            executors: Mutex::default(),
            stand_in: StandIn::default(),
            backend,
            devices,
            exported_events: Mutex::default(),
            paging: OnceLock::new(),
            deleters: Mutex::default(),
        });
        CONTEXTS.lock().push(Arc::downgrade(&context));
        context
    }

    pub fn all() -> Vec<Arc<Self>> {
        CONTEXTS.lock().iter().filter_map(Weak::upgrade).collect()
    }

    /// The place of a device in the context, or else of its nearest ancestor there.
    #[inline]
    pub fn index_of(&self, device: &Device) -> Result<usize> {
        let place =
            |device: &Device| self.devices.iter().position(|own| std::ptr::eq(&**own, device));
        device.lineage().find_map(place).ok_or_else(|| {
            Error::new(UR_RESULT_ERROR_INVALID_DEVICE, "the device is not one of the context's")
        })
    }

    pub fn find_native_device(&self, native: ur_native_handle_t) -> Option<Arc<Device>> {
        self.devices.iter().find_map(|device| device.find_native(native))
    }

    /// One for each device, so that its queues share their staging memory.
    pub fn executor(&self, device: &Arc<Device>) -> Arc<Executor> {
        let mut executors = self.executors.lock();
        if let Some((_, executor)) = executors.iter().find(|(own, _)| Arc::ptr_eq(own, device)) {
            return Arc::clone(executor);
        }
        let executor =
            Arc::new(Executor::new(Arc::clone(&self.backend), Arc::clone(&device.backend)));
        executors.push((Arc::clone(device), Arc::clone(&executor)));
        executor
    }

    /// Carries a transfer out and waits for it, apart from every queue.
    pub fn transfer_now(&self, device: &Arc<Device>, transfer: &Transfer<'_>) -> Result<()> {
        let executor = self.executor(device);
        let command = transfer.capture(&executor)?;
        let spare =
            self.spare_streams.lock().extract_if(.., |(own, _)| Arc::ptr_eq(own, device)).next();
        let stream = match spare {
            Some((_, stream)) => stream,
            None => reclaiming(|| {
                self.backend.create_stream(&*device.backend, StreamOptions::default())
            })?,
        };
        let issued = command.issue(Target {
            stream: &*stream,
            executor: &executor,
            ring: &Ring::default(),
            state: StreamState::Exposed,
        });
        issued.and(stream.finish().map_err(|error| stream.settled(error)))?;
        self.spare_streams.lock().push((Arc::clone(device), stream));
        Ok(())
    }

    /// Gives the driver back all memory that is only kept for speed.
    pub fn reclaim(&self) {
        self.reaper.collect_patiently();
        self.heap.trim();
        let executors = self.executors.lock().clone();
        executors.iter().for_each(|(_, executor)| executor.trim());
    }

    pub fn on_destruction(&self, deleter: Job) {
        self.deleters.lock().push(deleter);
    }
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
