//! Device memory between processes, as `getIpcMemHandle` and `openIpcMemHandle` have it.
//!
//! A handle starts with the exporter's descriptor of a dma-buf. Here that is a file in memory which
//! holds the engine's name for the allocation.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;

use parking_lot::Mutex;
use urchin_sim_engine::sharing::{self, Name};
use urchin_sim_engine::{Address, Out, Result, require, violation};

use crate::abi::INVALID;
use crate::{context, device, model};

/// `IpcOpaqueMemoryData`. Before that, the driver writes only the first two fields and a 0.
#[repr(C, packed)]
#[derive(Clone, Copy)]
pub struct Handle {
    descriptor: u64,
    _pool_offset: u64,
    process: u32,
    _types: [u8; 2],
    /// What `descriptor` was in the exporter.
    original: u64,
    _unused: [u8; 34],
}

/// Each export's file, which its free closes.
static FILES: Mutex<BTreeMap<Address, File>> = Mutex::new(BTreeMap::new());
/// Allocations that have a buffer on each tile.
static SPREAD: Mutex<BTreeSet<Address>> = Mutex::new(BTreeSet::new());
/// What the driver has fetched itself, by process and descriptor. No close removes an entry.
static FETCHED: Mutex<BTreeMap<(u32, u64), Name>> = Mutex::new(BTreeMap::new());

pub fn note_spread(base: Address) {
    SPREAD.lock().insert(base);
}

pub fn forget(base: Address) {
    SPREAD.lock().remove(&base);
    FILES.lock().remove(&base);
}

pub fn export(context: usize, base: Address, handle: Out<Handle>) -> Result {
    context::get(context)?;
    require!(!SPREAD.lock().contains(&base), INVALID, "the handle would name one tile's buffer");
    let (name, mut files) = (sharing::export(base)?, FILES.lock());
    let file = files.entry(base).or_insert_with(sharing::new_file);
    // SAFETY: a name is numbers with no padding.
    let bytes = unsafe { std::mem::transmute::<Name, [u8; 64]>(name) };
    file.write_all_at(&bytes, 0).expect("a file in memory takes its bytes");
    handle.update(|handle| {
        handle.descriptor = file.as_raw_fd() as u64;
        if model::has(model::OPAQUE_IPC_HANDLES) {
            (handle.process, handle.original) = (std::process::id(), handle.descriptor);
        }
        Ok(())
    })
}

fn read_name(process: u32, descriptor: u64) -> Result<Name> {
    let path = format!("/proc/{process}/fd/{descriptor}");
    let is_export = fs::metadata(&path).is_ok_and(|it| it.is_file() && it.len() == 64);
    let bytes = is_export.then(|| <[u8; 64]>::try_from(fs::read(path).ok()?).ok()).flatten();
    // SAFETY: any bytes are a name.
    let name = bytes.map(|bytes| unsafe { std::mem::transmute::<[u8; 64], Name>(bytes) });
    name.ok_or_else(|| violation!(INVALID, "descriptor {descriptor} of {process} is no dma-buf"))
}

/// Each open is a mapping of its own.
pub fn open(
    context: usize,
    device: usize,
    handle: Handle,
    flags: u32,
    address: Out<Address>,
) -> Result {
    require!(flags < 4, INVALID, "{flags:#x} are no flags of an open");
    let Handle { descriptor, process, original, .. } = handle;
    let name = match model::has(model::OPAQUE_IPC_HANDLES) && descriptor == original {
        true => *FETCHED.lock().entry((process, original)).or_insert(read_name(process, original)?),
        false => read_name(std::process::id(), descriptor)?,
    };
    let (owner, device) = (context::get(context)?.handle, device::find(device)?.index);
    address.set_with(|| sharing::open(name, device, owner))
}

pub fn close(context: usize, address: Address) -> Result {
    context::get(context).and_then(|_| sharing::close(address))
}
