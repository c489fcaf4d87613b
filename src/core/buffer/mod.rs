//! Buffers and sub-buffers. Their bytes are USM, so every plan and kernel serves them as it is.

mod holders;
mod mapping;
mod replica;
mod roaming;
mod spans;
mod storage;

use std::mem::ManuallyDrop;
use std::ops::Range;
use std::sync::Arc;

use mapping::Mapping;
use parking_lot::Mutex;
use replica::Replica;
pub use roaming::Access;
use roaming::Wanted;
pub use spans::{Solid, Strided};
use storage::Storage;
use urchin_abi::*;
use urchin_hal::backend::{NativeBuffer, UsmKind};
use urchin_hal::memory::Location;
use urchin_hal::transfer::{RectCopy, Transfer};
use urchin_hal::{Result, ensure};

use super::context::Context;
use super::device::Device;
use super::handle::{Header, handle};
use super::process;
use super::queue::Queue;
use crate::schedule::Dependencies;

#[repr(C)]
pub struct Buffer {
    header: Header,
    pub flags: ur_mem_flags_t,
    /// Its part of the storage.
    range: Range<usize>,
    /// How many bytes from its start a command may touch. See [`Self::reach`].
    reach: usize,
    pub is_sub_buffer: bool,
    /// The application's memory behind `UR_MEM_FLAG_USE_HOST_POINTER`, where mappings go.
    host_address: Option<usize>,
    mappings: Mutex<Vec<Mapping>>,
    natives: Mutex<Vec<Arc<dyn NativeBuffer>>>,
    /// Taken out only by the drop, which has to hand on its last reference.
    storage: ManuallyDrop<Arc<Storage>>,
    pub context: Arc<Context>,
}
handle!(Buffer, ur_mem_handle_t_, "buffer", UR_RESULT_ERROR_INVALID_MEM_OBJECT);

/// The bytes of a buffer that a command reads or writes.
#[derive(Clone)]
pub struct Use {
    pub buffer: Arc<Buffer>,
    /// From the first byte to the last.
    range: Range<usize>,
    /// The bytes themselves, unless they are all of the range.
    solids: Vec<Solid>,
    pub access: Access,
}

impl Use {
    /// By a fill or a copy.
    pub fn part(buffer: Arc<Buffer>, range: Range<usize>, writes: bool) -> Self {
        let access = if writes { Access::Write } else { Access::Read };
        Self { buffer, range, solids: Vec::new(), access }
    }

    /// Leaves out the gaps between the rows of a box.
    pub fn narrowed_to(self, solid: Solid) -> Self {
        Self { solids: vec![solid], ..self }
    }

    /// Adds another use of the same buffer, with the same access.
    pub fn include(&mut self, other: &Self) {
        if self.solids.is_empty() {
            if other.range == self.range {
                return;
            }
            self.solids.push(Solid::single(self.range.clone()));
        }
        self.solids.extend_from_slice(&other.solids);
        self.solids.extend(other.solids.is_empty().then(|| Solid::single(other.range.clone())));
        self.range = self.range.start.min(other.range.start)..self.range.end.max(other.range.end);
    }

    /// By a kernel or a native command.
    pub fn whole(buffer: Arc<Buffer>, writes: bool) -> Self {
        let access = if writes { buffer.opaque_access() } else { Access::Read };
        Self { range: 0..buffer.reach, solids: Vec::new(), buffer, access }
    }

    pub fn writes(&self) -> bool {
        self.access != Access::Read
    }

    /// Makes the bytes ready for a command on `queue`, and adds what it has to wait for.
    #[inline]
    pub fn acquire(&self, queue: &Arc<Queue>, waits: &mut Dependencies) -> Result<()> {
        let start = self.buffer.range.start;
        let extent = start + self.range.start..start + self.range.end;
        let wanted = Wanted { extent, solids: &self.solids, origin: start, access: self.access };
        self.buffer.storage.acquire(queue, &wanted, waits)
    }
}

impl Buffer {
    /// `host` is the application's memory, which holds the initial bytes.
    pub fn new(
        context: Arc<Context>,
        flags: ur_mem_flags_t,
        size: usize,
        host: Option<usize>,
    ) -> Result<Arc<Self>> {
        let device = &context.devices[0];
        let host_address = host.filter(|_| flags & UR_MEM_FLAG_USE_HOST_POINTER != 0);
        let is_pinned =
            flags & UR_MEM_FLAG_ALLOC_HOST_POINTER != 0 && device.facts()?.has(UsmKind::Host);
        let has_one_memory = context.devices.iter().all(|other| other.shares_memory_with(device));
        // Among several devices, memory is taken only on those that come to use the buffer. Lent
        // memory is read no earlier than a device needs its bytes.
        let first = if host_address.is_none() && (is_pinned || has_one_memory || host.is_some()) {
            let kind = if is_pinned { UsmKind::Host } else { UsmKind::Device };
            let replica = Replica::allocate(&context, device, kind, size)?;
            if let Some(host) = host {
                let src = context.locate(device, "host pointer", host, size)?;
                let copy = RectCopy::linear(replica.location(device), src, size);
                // SAFETY: the source has been checked, and the replica is new.
                unsafe { context.transfer_now(device, &Transfer::Copy(copy)) }?;
            }
            Some(replica)
        } else {
            host.map(|host| Replica::lent(&context, host, size))
        };
        let storage = Arc::new(Storage::new(&context, size, first));
        Ok(Arc::new(Self::over(context, storage, 0..size, flags, host_address)))
    }

    pub fn imported(context: Arc<Context>, native: Arc<dyn NativeBuffer>) -> Arc<Self> {
        let size = native.memory().size;
        let storage =
            Storage::new(&context, size, Some(Replica::native(&context, Arc::clone(&native))));
        let buffer = Self::over(context, Arc::new(storage), 0..size, UR_MEM_FLAG_READ_WRITE, None);
        buffer.natives.lock().push(native);
        Arc::new(buffer)
    }

    pub fn partition(&self, flags: ur_mem_flags_t, range: Range<usize>) -> Arc<Self> {
        let host_address = self.host_address.map(|address| address + range.start);
        let (context, storage) = (Arc::clone(&self.context), Arc::clone(&self.storage));
        let reach = if process::has_sycl() { self.size() - range.start } else { range.len() };
        let flags = flags | self.flags & UR_MEM_FLAG_READ_ONLY;
        let mut part = Self::over(context, storage, range, flags, host_address);
        part.reach = reach;
        part.is_sub_buffer = true;
        Arc::new(part)
    }

    fn over(
        context: Arc<Context>,
        storage: Arc<Storage>,
        range: Range<usize>,
        flags: ur_mem_flags_t,
        host_address: Option<usize>,
    ) -> Self {
        let (header, (mappings, natives)) = (Header::new::<Self>(), Default::default());
        Self {
            header,
            flags,
            reach: range.len(),
            range,
            is_sub_buffer: false,
            host_address,
            mappings,
            natives,
            storage: ManuallyDrop::new(storage),
            context,
        }
    }

    pub fn size(&self) -> usize {
        self.range.len()
    }

    /// How many bytes from its start a command may touch.
    ///
    /// That is its size, except for a sub-buffer under libsycl. libsycl gives a sub-buffer the size
    /// of its accessor's range, and then adds the accessor's offset in each command. Such a
    /// sub-buffer reaches to its parent's end.
    pub fn reach(&self) -> usize {
        self.reach
    }

    /// The access of a kernel, or of the application's own work, that is allowed to write.
    fn opaque_access(&self) -> Access {
        match self.flags & UR_MEM_FLAG_READ_ONLY {
            0 => Access::Write,
            _ => Access::WriteOnDevices,
        }
    }

    /// Where commands of `context` on `device` find the first byte.
    #[inline]
    pub fn locate(&self, context: &Arc<Context>, device: &Arc<Device>) -> Result<Location> {
        ensure!(
            Arc::ptr_eq(context, &self.context),
            UR_RESULT_ERROR_INVALID_MEM_OBJECT,
            "the buffer belongs to another context"
        );
        let start =
            self.storage.with_replica(context, device, |replica| replica.location(device))?;
        Ok(start.offset(self.range.start))
    }

    /// The driver's own handle for the bytes on `device`. With no device, it is the handle of the
    /// copy that is up to date.
    pub fn native(&self, device: Option<Arc<Device>>) -> Result<ur_native_handle_t> {
        let device = device.or_else(|| self.storage.home(self.range.start));
        let device = device.as_ref().unwrap_or(&self.context.devices[0]);
        let extent = self.range.start..self.range.start + self.reach;
        let wanted = Wanted { extent, solids: &[], origin: 0, access: self.opaque_access() };
        self.storage.acquire_now(&self.context, device, &wanted)?;
        let memory = self
            .storage
            .with_replica(&self.context, device, |replica| replica.allocation(&self.range))?;
        let mut natives = self.natives.lock();
        if let Some(known) = natives.iter().find(|native| native.memory().base == memory.base) {
            return Ok(known.handle());
        }
        Ok(natives.push_mut(self.context.backend.export_buffer(memory)?.into()).handle())
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let (memory, natives) = (&self.context.memory, std::mem::take(self.natives.get_mut()));
        self.mappings.get_mut().drain(..).for_each(|mapping| mapping.release(memory));
        // SAFETY: the field is not used again.
        let storage = unsafe { ManuallyDrop::take(&mut self.storage) };
        match storage.blocks().filter(|_| natives.is_empty()) {
            Some(blocks) => memory.release(storage, blocks),
            // In this order: a native buffer goes before the memory that it lies over.
            None => memory.release_with_objects((natives, storage)),
        }
    }
}
