//! Events and their pools.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use urchin_sim_engine::{self as engine, In, Out, Result, Signal, Table, require};

use crate::abi::{Desc, INVALID, code};
use crate::context::{self, Context};
use crate::list::Place;
use crate::{device, engine::await_signal};

const HOST_VISIBLE: u32 = 1;
const HOST_SCOPE: u32 = 4;

struct Pool {
    context: Context,
    flags: u32,
    count: u32,
    /// The devices that see its events. With none, all do.
    devices: Vec<usize>,
    taken: Mutex<BTreeSet<u32>>,
}

pub struct Event {
    pool: Arc<Pool>,
    index: u32,
    signal_scope: u32,
    /// A reset puts a new one here, so that one that is set stays set.
    signal: Mutex<Signal>,
    /// Whether it has been given to a command to signal since its last reset.
    is_spent: AtomicBool,
}

static POOLS: Table<Pool> = Table::new("event pool");
static EVENTS: Table<Event> = Table::new("event");

/// An event that a list at this place may use.
pub fn usable(event: usize, place: &Place) -> Result<Arc<Event>> {
    let Place { context, device_index: device, .. } = place;
    let event = EVENTS.get(event)?;
    let Pool { context: own, devices, .. } = &*event.pool;
    require!(own.handle == context.handle, code::INVALID_EVENT, "the event is another context's");
    let is_seen = devices.is_empty() || devices.contains(device);
    require!(is_seen, code::INVALID_EVENT, "the event's pool is not visible to this device");
    Ok(event)
}

impl Event {
    pub fn to_wait_for(&self) -> Signal {
        self.signal.lock().clone()
    }

    pub fn to_signal(&self) -> Result<Signal> {
        let was_spent = self.is_spent.swap(true, Relaxed);
        require!(!was_spent, code::INVALID_EVENT, "the event is signalled again with no reset");
        Ok(self.to_wait_for())
    }

    fn require_host_visible(&self) -> Result {
        let is_visible = self.pool.flags & HOST_VISIBLE != 0;
        require!(is_visible, code::INVALID_EVENT, "the event's pool is not visible to the host");
        Ok(())
    }

    fn require_unused(&self) -> Result {
        let is_unused = !self.to_wait_for().is_in_use();
        require!(is_unused, code::IN_USE, "a command in flight uses the event");
        Ok(())
    }
}

pub fn create_pool(
    context: usize,
    desc: Desc<0x10, [u32; 2]>,
    device_count: u32,
    devices: In<usize>,
    pool: Out<usize>,
) -> Result {
    let (context, [flags, count]) = (context::get(context)?, *desc.get()?.checked()?);
    require!(count > 0, code::INVALID_SIZE, "a pool of no events");
    let index = |&device: &usize| Ok(device::find(device)?.index);
    let devices = devices.first(device_count as usize)?.iter().map(index).collect::<Result<_>>()?;
    let taken = Mutex::default();
    pool.set_with(|| Ok(POOLS.insert(Pool { context, flags, count, devices, taken })))
}

pub fn destroy_pool(pool: usize) -> Result {
    require!(POOLS.remove(pool)?.taken.lock().is_empty(), code::IN_USE, "the pool has events");
    Ok(())
}

pub fn create(pool: usize, desc: Desc<0x11, [u32; 3]>, event: Out<usize>) -> Result {
    let (pool, [index, signal_scope, _]) = (POOLS.get(pool)?, *desc.get()?.checked()?);
    let is_free = index < pool.count && pool.taken.lock().insert(index);
    require!(is_free, INVALID, "index {index} of the pool is taken or past its end");
    let (signal, is_spent) = Default::default();
    event.set_with(|| Ok(EVENTS.insert(Event { pool, index, signal_scope, signal, is_spent })))
}

pub fn destroy(event: usize) -> Result {
    let event = EVENTS.remove(event)?;
    event.pool.taken.lock().remove(&event.index);
    event.require_unused()
}

pub fn signal(event: usize) -> Result {
    let event = EVENTS.get(event)?;
    event.require_host_visible()?;
    event.to_signal().map(|signal| signal.set())
}

pub fn reset(event: usize) -> Result {
    let event = EVENTS.get(event)?;
    event.require_host_visible()?;
    event.require_unused()?;
    *event.signal.lock() = Signal::default();
    event.is_spent.store(false, Relaxed);
    Ok(())
}

/// Like Intel's driver, it finds a hang only in a long wait. A poll just never succeeds.
pub fn synchronize(event: usize, timeout: u64) -> Result {
    let outcome = engine::call("zeEventHostSynchronize", || {
        let event = EVENTS.get(event)?;
        event.require_host_visible()?;
        let is_flushed = event.signal_scope & HOST_SCOPE != 0;
        require!(is_flushed, code::INVALID_EVENT, "the event makes nothing visible to the host");
        await_signal(&event.to_wait_for(), timeout)
    });
    if timeout != u64::MAX && engine::device_state().is_err() {
        Err(code::NOT_READY)
    } else {
        outcome
    }
}
