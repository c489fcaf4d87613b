//! A context's events. They are made a pool at a time, and reset and used again.

use std::collections::VecDeque;
use std::ffi::c_void;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use parking_lot::Mutex;
use urchin_hal::Result;

use crate::context::Context;
use crate::device::Device;
use crate::error::{call, check, get};
use crate::object::Object;
use crate::sys::*;

const POOL_SIZE: usize = 256;

/// Waits for an event for up to this many nanoseconds, and tells whether it is signalled.
/// `zeEventQueryStatus` would not do for 0: Intel's driver flushes caches for the host only here.
///
/// # Safety
/// The event is live and visible to the host.
pub unsafe fn synchronize(api: &Api, event: Handle, timeout: u64) -> Result<bool> {
    // SAFETY: the caller's promise.
    match unsafe { (api.zeEventHostSynchronize)(event, timeout) } {
        ZE_RESULT_NOT_READY if timeout != u64::MAX => Ok(false),
        result => check(result, "zeEventHostSynchronize").map(|()| true),
    }
}

pub struct Events {
    api: &'static Api,
    context: Handle,
    devices: Vec<Handle>,
    stock: Mutex<Stock>,
}

/// Events are named by their position in `all`.
#[derive(Default)]
struct Stock {
    /// Before the pools, since they have to be destroyed first.
    all: Vec<Object>,
    /// Imported events that Urchin owns, and that were released before they were signalled.
    orphans: Vec<Object>,
    pools: Vec<Pool>,
    /// Events that the device has finished with.
    spent: Vec<usize>,
    /// Events that were released before Urchin saw them signalled.
    resting: VecDeque<usize>,
}

struct Pool {
    object: Object,
    /// Host memory with a timestamp for each event, once one is needed.
    ticks: Option<usize>,
}

impl Events {
    pub fn new(api: &'static Api, context: Handle, devices: &[Device]) -> Self {
        let mut devices: Vec<_> = devices.iter().map(|device| device.root).collect();
        devices.sort_unstable();
        devices.dedup();
        Self { api, context, devices, stock: Mutex::default() }
    }

    /// Destroys an event of the application's as soon as the device is done with it.
    pub fn dispose_of(&self, event: Object) {
        let mut stock = self.stock.lock();
        stock.orphans.push(event);
        stock.orphans.retain(|orphan| !self.is_signalled(orphan));
    }

    fn is_signalled(&self, event: &Object) -> bool {
        // SAFETY: the event is live, and a timeout of 0 only polls it.
        unsafe { synchronize(self.api, event.raw(), 0) }.unwrap_or(false)
    }

    /// An event that is not signalled, and its position.
    fn take(&self) -> Result<(Handle, usize)> {
        let stock = &mut *self.stock.lock();
        if stock.spent.is_empty() {
            self.collect(stock);
        }
        let Some(&position) = stock.spent.last() else { return self.create(stock) };
        let raw = stock.all[position].raw();
        // SAFETY: no command signals it or waits for it any more.
        unsafe { call!(self.api, zeEventHostReset(raw)) }?;
        stock.spent.pop();
        Ok((raw, position))
    }

    /// Reclaims events that have been signalled. The first one that is still pending moves to the
    /// back of the queue, so that one slow stream does not block the reuse of other streams'
    /// events.
    fn collect(&self, stock: &mut Stock) {
        while let Some(position) = stock.resting.pop_front() {
            if !self.is_signalled(&stock.all[position]) {
                return stock.resting.push_back(position);
            }
            stock.spent.push(position);
        }
    }

    fn create(&self, stock: &mut Stock) -> Result<(Handle, usize)> {
        let (api, position) = (self.api, stock.all.len());
        if position == stock.pools.len() * POOL_SIZE {
            stock.pools.push(Pool { object: self.create_pool()?, ticks: None });
        }
        let pool = stock.pools[position / POOL_SIZE].object.raw();
        let desc = ze_event_desc_t {
            index: (position % POOL_SIZE) as u32,
            // The widest scope, which also serves other devices.
            signal: ZE_EVENT_SCOPE_FLAG_HOST,
            wait: ZE_EVENT_SCOPE_FLAG_HOST,
            ..Default::default()
        };
        // SAFETY: the index is unused, and the context's streams end before its events do.
        let event =
            unsafe { Object::new(get!(api, zeEventCreate(pool, &desc))?, api.zeEventDestroy) };
        Ok((stock.all.push_mut(event).raw(), position))
    }

    fn create_pool(&self) -> Result<Object> {
        let (flags, count) = (ZE_EVENT_POOL_FLAG_HOST_VISIBLE, POOL_SIZE as u32);
        let desc = ze_event_pool_desc_t { flags, count, ..Default::default() };
        let (api, len, devices) = (self.api, self.devices.len() as u32, self.devices.as_ptr());
        // SAFETY: the driver only reads the devices, and the pool outlives its events.
        unsafe {
            let raw = get!(api, zeEventPoolCreate(self.context, &desc, len, devices.cast_mut()))?;
            Ok(Object::new(raw, api.zeEventPoolDestroy))
        }
    }

    fn ticks(&self, position: usize) -> Result<*mut u64> {
        let pool = &mut self.stock.lock().pools[position / POOL_SIZE];
        if pool.ticks.is_none() {
            let (desc, size) = (Default::default(), size_of::<[u64; POOL_SIZE]>());
            // SAFETY: the context is live, and the descriptor has its type.
            let memory = unsafe { get!(self.api, zeMemAllocHost(self.context, &desc, size, 64)) }?;
            pool.ticks = Some(memory as usize);
        }
        Ok((pool.ticks.unwrap_or(0) as *mut u64).wrapping_add(position % POOL_SIZE))
    }
}

impl Drop for Events {
    fn drop(&mut self) {
        for ticks in self.stock.get_mut().pools.iter().filter_map(|pool| pool.ticks) {
            // SAFETY: the context is still live, and its streams have ended.
            unsafe { (self.api.zeMemFree)(self.context, ticks as *mut c_void) };
        }
    }
}

/// An event borrowed from the context's pool, for one command to signal.
pub struct Event {
    raw: Handle,
    position: usize,
    /// Whether a command will signal the event, and Urchin has not yet seen that happen.
    is_pending: AtomicBool,
    context: Context,
}

impl Event {
    /// Borrows an event and passes it to `append`, which attaches it to a command or fails.
    pub fn signalled_by(
        context: &Context,
        append: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<Self> {
        let (raw, position) = context.events.take()?;
        let mut event = Self { raw, position, is_pending: false.into(), context: context.clone() };
        append(&event)?;
        event.is_pending = true.into();
        Ok(event)
    }

    pub fn raw(&self) -> Handle {
        self.raw
    }

    /// Host memory for a timestamp. It belongs to this event until the event returns to the pool.
    pub fn ticks(&self) -> Result<*mut u64> {
        self.context.events.ticks(self.position)
    }

    /// Whether it is signalled within this many nanoseconds.
    pub fn synchronize(&self, timeout: u64) -> Result<bool> {
        // SAFETY: the event is live, and its pool is visible to the host.
        let is_signalled = !self.is_pending.load(Acquire)
            || unsafe { synchronize(self.context.driver.api, self.raw, timeout) }?;
        if is_signalled {
            self.is_pending.store(false, Release);
        }
        Ok(is_signalled)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        let mut stock = self.context.events.stock.lock();
        if *self.is_pending.get_mut() {
            stock.resting.push_back(self.position);
        } else {
            stock.spent.push(self.position);
        }
    }
}
