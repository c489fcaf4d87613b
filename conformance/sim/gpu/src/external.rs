//! Imported memory and semaphores. Any file plays the exporter's object: memory is the file's
//! bytes, and a semaphore is its first 64-bit word.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use urchin_sim_engine::memory::{self, Kind, Request};
use urchin_sim_engine::{Error, Op, Result, Table, device_state, pages, require, violation};

use crate::{Address, In, Out, context, stream};

const INVALID: Error = Error::InvalidValue;
const PAGE: usize = 4096;
const OPAQUE_FD: u32 = 1;
const TIMELINE_FD: u32 = 9;

/// The start of a memory's and of a semaphore's descriptor.
#[repr(C)]
struct Exported {
    kind: u32,
    _padding: u32,
    descriptor: RawFd,
    _rest: [u32; 3],
}

/// The end of every descriptor.
#[repr(C)]
struct Tail {
    flags: u32,
    reserved: [u32; 16],
}

impl Tail {
    fn check(&self) -> Result {
        require!(self.flags == 0 && self.reserved == [0; 16], INVALID, "a reserved field is not 0");
        Ok(())
    }
}

#[repr(C)]
pub struct MemoryDescriptor(Exported, u64, Tail);

/// An offset and a size.
#[repr(C)]
pub struct BufferDescriptor(usize, usize, Tail);

#[repr(C)]
pub struct SemaphoreDescriptor(Exported, Tail);

/// The first word is a timeline's value.
#[repr(C)]
pub struct Parameters([u64; 9], Tail);

struct Memory {
    file: File,
    size: usize,
    context: usize,
}

struct Semaphore {
    file: File,
    is_timeline: bool,
    context: usize,
}

static MEMORIES: Table<Memory> = Table::new("external memory");
static SEMAPHORES: Table<Semaphore> = Table::new("external semaphore");
/// The memory that each mapping is of, and the mapping's size.
static MAPPED: Mutex<BTreeMap<Address, (usize, usize)>> = Mutex::new(BTreeMap::new());

/// A file that is too short stands for one that no GPU exported, which only a driver can tell.
fn open(descriptor: RawFd, size: u64, takes_it: bool) -> Result<File> {
    require!(descriptor >= 0 && size > 0, INVALID, "no descriptor, or no size");
    // SAFETY: the descriptor is only duplicated, which fails if it is not open.
    let own = unsafe { BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned();
    let file = File::from(own.map_err(|_| violation!(INVALID, "{descriptor} is no open file"))?);
    if !file.metadata().is_ok_and(|facts| facts.len() >= size) {
        return Err(Error::Unknown);
    }
    if takes_it {
        // SAFETY: the caller has handed the descriptor over.
        unsafe { libc::close(descriptor) };
    }
    Ok(file)
}

pub fn import_memory<const TAKES_DESCRIPTOR: bool>(
    memory: Out<usize>,
    given: In<MemoryDescriptor>,
) -> Result {
    let (MemoryDescriptor(exported, size, tail), context) = (given.get()?, context::current()?);
    tail.check()?;
    require!(exported.kind == OPAQUE_FD, INVALID, "memory of type {}", exported.kind);
    memory.set_with(|| {
        let file = open(exported.descriptor, *size, TAKES_DESCRIPTOR)?;
        Ok(MEMORIES.insert(Memory { file, size: *size as usize, context: context.handle }))
    })
}

pub fn destroy_memory(handle: usize) -> Result {
    let is_mapped = MAPPED.lock().values().any(|(memory, _)| *memory == handle);
    require!(!is_mapped, INVALID, "external memory is destroyed while it is mapped");
    MEMORIES.remove(handle).map(drop)
}

pub(crate) fn map(handle: usize, offset: usize, size: usize) -> Result<Address> {
    let (imported, context) = (MEMORIES.get(handle)?, context::current()?);
    context.expect_own(imported.context, "external memory")?;
    let fits = size > 0 && offset.saturating_add(size) <= imported.size;
    require!(fits && offset.is_multiple_of(PAGE), INVALID, "{size} bytes at {offset} are mapped");
    let (size, device, owner) = (size.next_multiple_of(PAGE), context.device, context.handle);
    let address =
        memory::reserve(Request { kind: Kind::Device, size, alignment: PAGE, device, owner })?;
    pages::replace(address, size, Some((&imported.file, offset)));
    MAPPED.lock().insert(address, (handle, size));
    Ok(address)
}

pub fn map_buffer(address: Out<Address>, memory: usize, given: In<BufferDescriptor>) -> Result {
    let BufferDescriptor(offset, size, tail) = given.get()?;
    tail.check().and_then(|()| address.set_with(|| map(memory, *offset, *size)))
}

pub fn is_mapped(address: Address) -> bool {
    memory::find(address).is_some_and(|found| MAPPED.lock().contains_key(&found.base))
}

/// Parts an allocation that is about to be freed from the exporter's bytes, if it has any.
pub(crate) fn unmap(address: Address) {
    if let Some((_, size)) = MAPPED.lock().remove(&address) {
        pages::replace(address, size, None);
    }
}

pub fn import_semaphore(semaphore: Out<usize>, given: In<SemaphoreDescriptor>) -> Result {
    let (SemaphoreDescriptor(exported, tail), context) = (given.get()?, context::current()?.handle);
    tail.check()?;
    let is_timeline = exported.kind == TIMELINE_FD;
    require!(is_timeline || exported.kind == OPAQUE_FD, INVALID, "type {}", exported.kind);
    let file = || open(exported.descriptor, 8, true);
    semaphore.set_with(|| Ok(SEMAPHORES.insert(Semaphore { file: file()?, is_timeline, context })))
}

pub fn destroy_semaphore(handle: usize) -> Result {
    let is_idle = Arc::strong_count(&SEMAPHORES.remove(handle)?) == 1 || device_state().is_err();
    require!(is_idle, INVALID, "a semaphore is destroyed while work in flight uses it");
    Ok(())
}

impl Semaphore {
    fn value(&self) -> u64 {
        let mut bytes = [0; 8];
        self.file.read_exact_at(&mut bytes, 0).map_or(0, |()| u64::from_ne_bytes(bytes))
    }

    fn set(&self, value: u64) {
        self.file.write_all_at(&value.to_ne_bytes(), 0).expect("the file takes writes");
    }

    /// A binary one is reset by the wait.
    fn wait(&self, value: u64) {
        while self.value() < value && device_state().is_ok() {
            std::thread::sleep(Duration::from_micros(200));
        }
        if !self.is_timeline {
            self.set(0);
        }
    }
}

pub fn use_semaphores<const SIGNALS: bool>(
    handles: In<usize>,
    parameters: In<Parameters>,
    count: u32,
    stream: usize,
) -> Result {
    let (stream, count) = (stream::for_work(stream)?, count as usize);
    for (&handle, Parameters(words, tail)) in
        handles.first(count)?.iter().zip(parameters.first(count)?)
    {
        let semaphore = SEMAPHORES.get(handle)?;
        context::current()?.expect_own(semaphore.context, "semaphore")?;
        tail.check()?;
        let value = if semaphore.is_timeline { words[0] } else { 1 };
        if SIGNALS {
            // The scheduler keeps a command for a moment after it has ended.
            let once = Mutex::new(Some(semaphore));
            let signal = move || once.lock().take().into_iter().for_each(|it| it.set(value));
            stream.submit(Op::Call(Arc::new(signal)))?;
        } else {
            stream.ordered()?.call_on_host(move || semaphore.wait(value));
        }
    }
    Ok(())
}
