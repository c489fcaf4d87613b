//! Device memory between processes: the handles that a context gives out, and what it has opened.
//!
//! A handle only says where to find an [`Offer`], so damaged bytes never reach a driver.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use urchin_abi::*;
use urchin_hal::backend::{self, Exported, Opened, SharedName, Sharing};
use urchin_hal::{Error, Result, bail, ensure};

use super::ContextMemory;
use super::lease::{Lease, Offer, Whereabouts};
use crate::core::device::Device;

/// Its last byte is the version of the handle and of the terms.
const MAGIC: [u8; 4] = *b"URC1";
const INVALID: ur_result_t = UR_RESULT_ERROR_INVALID_VALUE;

/// What the application passes between processes. It has no padding.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct IpcHandle {
    magic: [u8; 4],
    backend: ur_backend_t,
    whereabouts: Whereabouts,
    /// From the start of the driver's block.
    offset: usize,
}

/// What an offer's file holds.
struct Terms {
    name: SharedName,
    /// The block in the exporter's process.
    address: usize,
    size: usize,
}

impl Terms {
    const SIZE: usize = size_of::<SharedName>() + 2 * size_of::<usize>();

    fn to_bytes(&self) -> Vec<u8> {
        [&self.name[..], &self.address.to_ne_bytes(), &self.size.to_ne_bytes()].concat()
    }

    fn from_bytes(bytes: &[u8; Self::SIZE]) -> Self {
        let word = |at: usize| usize::from_ne_bytes(std::array::from_fn(|n| bytes[at + n]));
        let after = size_of::<SharedName>();
        let name = std::array::from_fn(|n| bytes[n]);
        Self { name, address: word(after), size: word(after + size_of::<usize>()) }
    }
}

/// A block's export, which lasts until the block is freed and no importer has it open.
pub(super) struct Export {
    pub offer: Offer,
    _exported: Box<dyn Exported>,
}

/// Fields drop in order: the exporter may reuse the memory once the lease has ended.
struct Import {
    /// `None` for memory of this process that the context reaches as it is.
    _opened: Option<Box<dyn Opened>>,
    _lease: Lease,
    _context: Arc<dyn backend::Context>,
}

#[derive(Default)]
pub(super) struct Shared {
    /// By their own addresses. They outlive their memory, so that either may be released first.
    handles: Mutex<HashMap<usize, Box<IpcHandle>>>,
    /// By the address that the application got, once for each open.
    imports: Mutex<HashMap<usize, Vec<Import>>>,
}

impl ContextMemory {
    fn sharing(&self) -> Result<&dyn Sharing> {
        self.backend.sharing().ok_or_else(|| Error::unsupported("IPC of memory"))
    }

    fn backend_id(&self) -> ur_backend_t {
        self.devices[0].platform.adapter.backend.id
    }

    /// The handle of an address in the application's device memory.
    pub fn export(&self, address: usize) -> Result<IpcHandle> {
        let driver = self.sharing()?;
        let (start, whereabouts) = self.heap.export(address, |block, device| {
            // SAFETY: the heap drops an export before it frees the block.
            let exported = unsafe { driver.export(block.start, &*device.backend) }?;
            let terms = Terms { name: exported.name(), address: block.start, size: block.len() };
            let offer = Offer::new(&terms.to_bytes()).map_err(|error| {
                let message = format!("an export needs a file descriptor: {error}");
                Error::new(UR_RESULT_ERROR_OUT_OF_RESOURCES, message)
            })?;
            Ok(Export { offer, _exported: exported })
        })?;
        Ok(IpcHandle {
            magic: MAGIC,
            backend: self.backend_id(),
            whereabouts,
            offset: address - start,
        })
    }

    /// Gives the handle an address, until [`Self::put_handle`] or the end of the context.
    pub fn keep_handle(&self, handle: IpcHandle) -> usize {
        let handle = Box::new(handle);
        let address = (&raw const *handle).expose_provenance();
        self.shared.handles.lock().insert(address, handle);
        address
    }

    pub fn put_handle(&self, address: usize) -> Result<()> {
        self.sharing()?;
        let is_known = self.shared.handles.lock().remove(&address).is_some();
        ensure!(is_known, INVALID, "{address:#x} is no IPC handle that this context has given out");
        Ok(())
    }

    /// # Safety
    /// There are `size` bytes to read.
    pub unsafe fn open(&self, bytes: *const u8, size: usize, device: &Device) -> Result<usize> {
        let driver = self.sharing()?;
        let expected = size_of::<IpcHandle>();
        ensure!(size == expected, INVALID, "an IPC handle has {expected} bytes, not {size}");
        // SAFETY: there are that many bytes, and any are a value of each field.
        let handle = unsafe { bytes.cast::<IpcHandle>().read_unaligned() };
        let IpcHandle { magic, backend, whereabouts, offset } = handle;
        ensure!(magic == MAGIC, INVALID, "the bytes are no IPC handle of this version of Urchin");
        ensure!(backend == self.backend_id(), INVALID, "the IPC handle is of another backend");
        let (mut terms, process) = ([0; Terms::SIZE], whereabouts.process);
        let lease = Lease::take(whereabouts, &mut terms).map_err(|error| {
            let message = format!(
                "the IPC handle is stale: process {process} has freed the memory, has ended or is \
                 out of this one's reach ({error})"
            );
            Error::new(INVALID, message)
        })?;
        let terms = Terms::from_bytes(&terms);
        ensure!(offset < terms.size, INVALID, "the IPC handle is damaged");
        // CUDA and HIP refuse a process's own handles.
        let is_at_hand =
            process == std::process::id() && self.describe(terms.address + offset)?.is_some();
        // SAFETY: the exporter keeps the memory while the lease lasts.
        let open = || unsafe { driver.open(&terms.name, process, &*device.backend) };
        let opened = (!is_at_hand).then(open).transpose()?;
        let address = opened.as_ref().map_or(terms.address, |it| it.address()) + offset;
        let import = Import { _opened: opened, _lease: lease, _context: Arc::clone(&self.backend) };
        self.shared.imports.lock().entry(address).or_default().push(import);
        Ok(address)
    }

    /// The memory stays mapped until the context's work in flight has ended.
    pub fn close(&self, address: usize) -> Result<()> {
        self.sharing()?;
        let mut imports = self.shared.imports.lock();
        let Some(import) = imports.get_mut(&address).and_then(Vec::pop) else {
            bail!(INVALID, "this context has opened no IPC handle at {address:#x}");
        };
        if imports.get(&address).is_some_and(Vec::is_empty) {
            imports.remove(&address);
        }
        drop(imports);
        self.reaper.release(import);
        Ok(())
    }
}
