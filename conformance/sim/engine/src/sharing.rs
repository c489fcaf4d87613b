//! Device memory between processes.
//!
//! An export moves the pages behind an allocation into a file in memory, which importers map. Each
//! export also has a file that its importers lock, so that a free under one of them is seen.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::sync::LazyLock;

use parking_lot::Mutex;

use crate::memory::{self, Allocation, Kind, Request};
use crate::pages::replace;
use crate::{Address, Error, Result, require, violation};

const INVALID: Error = Error::InvalidValue;
const PAGE: usize = 4096;

/// The 64 bytes of a driver's handle.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name {
    process: usize,
    pages: usize,
    lock: usize,
    lock_inode: usize,
    /// Of the first byte, in the file of pages.
    offset: usize,
    size: usize,
    unused: [usize; 2],
}

impl Name {
    pub fn is_own(&self) -> bool {
        self.process == std::process::id() as usize
    }

    fn open(&self, descriptor: usize) -> Option<File> {
        let path = format!("/proc/{}/fd/{descriptor}", self.process);
        fs::metadata(&path).ok().filter(fs::Metadata::is_file)?;
        File::options().read(true).write(true).open(path).ok()
    }
}

struct Import {
    name: Name,
    owner: usize,
    opens: usize,
    _lock: File,
}

/// Holds each exported page at the offset that is its address.
static PAGES: LazyLock<File> = LazyLock::new(new_file);
static EXPORTS: Mutex<BTreeMap<Address, (Name, File)>> = Mutex::new(BTreeMap::new());
static IMPORTS: Mutex<BTreeMap<Address, Import>> = Mutex::new(BTreeMap::new());

pub fn new_file() -> File {
    // SAFETY: the name is a C string.
    let descriptor = unsafe { libc::memfd_create(c"shared".as_ptr(), libc::MFD_CLOEXEC) };
    assert!(descriptor >= 0, "no file to share: {}", std::io::Error::last_os_error());
    // SAFETY: the descriptor is new, so nothing else owns it.
    unsafe { File::from_raw_fd(descriptor) }
}

pub fn export(base: Address) -> Result<Name> {
    let Allocation { size, kind, .. } = memory::starting_at(base)?;
    require!(kind == Kind::Device, INVALID, "{kind:?} memory cannot be exported");
    let mut exports = EXPORTS.lock();
    let (name, _) = exports.entry(base).or_insert_with(|| {
        let offset = memory::backing(base).addr();
        let (start, end) = (offset / PAGE * PAGE, (offset + size).next_multiple_of(PAGE));
        // SAFETY: these are pages of the arena, which are all readable.
        let bytes = unsafe { std::slice::from_raw_parts(start as *const u8, end - start) }.to_vec();
        PAGES.write_all_at(&bytes, start as u64).expect("a file in memory takes its bytes");
        replace(start, end - start, Some((&PAGES, start)));
        let lock = new_file();
        let name = Name {
            process: std::process::id() as usize,
            pages: PAGES.as_raw_fd() as usize,
            lock: lock.as_raw_fd() as usize,
            lock_inode: lock.metadata().expect("an open file has an inode").ino() as usize,
            offset,
            size,
            unused: [0; 2],
        };
        (name, lock)
    });
    Ok(*name)
}

/// Called for each allocation that is freed.
pub(crate) fn end_export(base: Address) {
    if EXPORTS.lock().remove(&base).is_some_and(|(_, lock)| lock.try_lock().is_err()) {
        violation!((), "{base:#x} is freed while another process has it open");
    }
}

/// Opening a name again in one context counts, and gives the same address.
pub fn open_counted(name: Name, device: usize, owner: usize) -> Result<Address> {
    if let Some((&at, import)) =
        IMPORTS.lock().iter_mut().find(|(_, it)| (it.name, it.owner) == (name, owner))
    {
        import.opens += 1;
        return Ok(at);
    }
    open(name, device, owner)
}

/// Maps the memory at a new address.
pub fn open(name: Name, device: usize, owner: usize) -> Result<Address> {
    let is_named =
        |file: &File| file.metadata().is_ok_and(|it| it.ino() as usize == name.lock_inode);
    let lock = name.open(name.lock).filter(|lock| is_named(lock) && lock.try_lock_shared().is_ok());
    let Some((lock, pages)) = lock.zip(name.open(name.pages)) else {
        return Err(violation!(INVALID, "the handle names no live allocation"));
    };
    let inside = name.offset % PAGE;
    let size = (inside + name.size).next_multiple_of(PAGE);
    let base =
        memory::reserve(Request { kind: Kind::Device, size, alignment: PAGE, device, owner })?;
    replace(base, size, Some((&pages, name.offset - inside)));
    IMPORTS.lock().insert(base + inside, Import { name, owner, opens: 1, _lock: lock });
    Ok(base + inside)
}

pub fn close(address: Address) -> Result {
    let mut imports = IMPORTS.lock();
    let (Some(import), Some(mapped)) = (imports.get_mut(&address), memory::find(address)) else {
        return Err(violation!(INVALID, "no handle is open at {address:#x}"));
    };
    if import.opens > 1 {
        import.opens -= 1;
        return Ok(());
    }
    require!(!crate::is_in_use(&mapped), INVALID, "{address:#x} is closed under work in flight");
    replace(mapped.base, mapped.size, None);
    imports.remove(&address);
    memory::free(mapped.base).map(drop)
}
