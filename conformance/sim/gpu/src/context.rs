//! Contexts: the owners of memory, streams, events and modules on one device.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::Mutex;
use urchin_sim_engine::memory::{self, Allocation, Kind};
use urchin_sim_engine::{Error, Result, Table, require, violation};

use crate::stream::{self, Stream};
use crate::{Out, capture, device, status, vendor};

pub struct Context {
    pub handle: usize,
    pub device: usize,
    pub(crate) null_stream: Arc<Stream>,
    /// The devices whose memory it has been given access to.
    peers: Mutex<BTreeSet<usize>>,
}

/// Counts the contexts that are not primary, which must be destroyed.
static CREATED: Table<()> = Table::new("context");
static PRIMARY_HANDLES: Table<()> = Table::uncounted("context");
static LIVE: Mutex<BTreeMap<usize, Arc<Context>>> = Mutex::new(BTreeMap::new());
/// Each device's primary context, and how often it is retained.
static PRIMARY: Mutex<BTreeMap<usize, (usize, usize)>> = Mutex::new(BTreeMap::new());

fn open(handle: usize, device: usize) -> usize {
    let null_stream = Arc::new(Stream::null(handle, device));
    let context = Context { handle, device, null_stream, peers: Mutex::default() };
    LIVE.lock().insert(handle, Arc::new(context));
    handle
}

/// Frees the context's memory too. Its other objects count as leaked.
fn close(handle: usize) -> Result {
    let finished = stream::finish_context(&*get(handle)?);
    LIVE.lock().remove(&handle);
    memory::owned_by(handle).iter().try_for_each(|owned| memory::free(owned.base).map(drop))?;
    finished
}

pub fn get(handle: usize) -> Result<Arc<Context>> {
    let found = LIVE.lock().get(&handle).cloned();
    found.ok_or_else(|| violation!(status::INVALID_CONTEXT, "{handle:#x} is not a live context"))
}

pub fn current() -> Result<Arc<Context>> {
    get((vendor().current_context)()?)
}

pub fn create(device: i32) -> Result<usize> {
    device::index(device).map(|device| open(CREATED.insert(()), device))
}

pub fn destroy(handle: usize) -> Result {
    CREATED.remove(handle).and_then(|_| close(handle))
}

/// A device's primary context, after adding `references` to its count.
pub fn primary(device: i32, references: usize) -> Result<usize> {
    let device = device::index(device)?;
    let mut primary = PRIMARY.lock();
    let (handle, count) =
        primary.entry(device).or_insert_with(|| (open(PRIMARY_HANDLES.insert(()), device), 0));
    *count += references;
    Ok(*handle)
}

/// A reference that is never released is no leak: runtimes hold one until the process ends.
pub fn retain_primary(context: Out<usize>, device: i32) -> Result {
    context.set_with(|| primary(device, 1))
}

pub fn release_primary(device: i32) -> Result {
    let device = device::index(device)?;
    let mut primary = PRIMARY.lock();
    let Some((handle, count @ 1..)) = primary.remove(&device) else {
        return Err(violation!(status::INVALID_CONTEXT, "the primary context is not retained"));
    };
    if count == 1 {
        return close(handle);
    }
    primary.insert(device, (handle, count - 1));
    Ok(())
}

pub fn primary_state(device: i32, flags: Out<u32>, active: Out<i32>) -> Result {
    flags.set(0)?;
    active.set(PRIMARY.lock().contains_key(&device::index(device)?).into())
}

pub fn current_device(device: Out<i32>) -> Result {
    device.set(current()?.device as i32)
}

pub fn synchronize() -> Result {
    let context = current()?;
    capture::expect_none_in(context.handle)?;
    stream::finish_context(&context)
}

pub fn enable_peer(peer: usize, flags: u32) -> Result {
    let context = current()?;
    require!(flags == 0, Error::InvalidValue, "the flags are {flags}, not 0");
    require!(peer != context.device, status::INVALID_DEVICE, "a device is its own peer");
    let is_new = context.peers.lock().insert(peer);
    if is_new { Ok(()) } else { Err(status::PEER_ALREADY_ENABLED) }
}

pub fn disable_peer(peer: usize) -> Result {
    if current()?.peers.lock().remove(&peer) { Ok(()) } else { Err(status::PEER_NOT_ENABLED) }
}

impl Context {
    /// Refuses an object of another context.
    pub fn expect_own(&self, owner: usize, kind: &str) -> Result {
        require!(owner == self.handle, Error::InvalidHandle, "the {kind} is of another context");
        Ok(())
    }

    /// Refuses memory that a kernel or a fill cannot touch from this context.
    pub(crate) fn expect_reach(&self, address: usize) -> Result {
        let Some(Allocation { kind: Kind::Device, device, .. }) = memory::find(address) else {
            return Ok(());
        };
        require!(
            device == self.device || self.peers.lock().contains(&device),
            Error::InvalidValue,
            "device {} has no access to {address:#x}, on device {device}",
            self.device
        );
        Ok(())
    }
}
