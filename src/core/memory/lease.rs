//! How two processes agree on whether exported memory is still there, and still in use.
//!
//! No driver tells either. So each export has a file in memory, which an importer opens through
//! `/proc`:
//!
//! 1. The exporter writes the driver's name for the memory into the file.
//! 2. An importer takes a shared lock on the file, and then reads it. An empty file is stale.
//! 3. A free empties the file, and then keeps the block until it can lock the file itself.
//!
//! The kernel drops the lock of an importer that dies, and the file of an exporter that does.

use std::ffi::CString;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::FileExt;

/// What an importer needs to find a file.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Whereabouts {
    pub process: u32,
    descriptor: i32,
    /// Tells the file from a later one with the same descriptor.
    token: u64,
}

impl Whereabouts {
    /// It names the process, because `/proc` also shows the file under each thread's and child's id.
    fn file_name(&self) -> String {
        format!("urchin-ipc-{}-{:016x}", self.process, self.token)
    }
}

/// The exporter's side.
pub struct Offer {
    file: File,
    pub whereabouts: Whereabouts,
}

impl Offer {
    pub fn new(terms: &[u8]) -> io::Result<Self> {
        let process = std::process::id();
        let token = RandomState::new().hash_one(process);
        let mut whereabouts = Whereabouts { process, descriptor: -1, token };
        let name = CString::new(whereabouts.file_name())?;
        // SAFETY: the name is a C string.
        whereabouts.descriptor = unsafe { libc::memfd_create(name.as_ptr(), libc::MFD_CLOEXEC) };
        if whereabouts.descriptor < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the descriptor is new, so nothing else owns it.
        let file = unsafe { File::from_raw_fd(whereabouts.descriptor) };
        file.write_all_at(terms, 0).map(|()| Self { file, whereabouts })
    }

    /// No lease starts after this.
    pub fn withdraw(&self) {
        if let Err(error) = self.file.set_len(0) {
            log::warn!("a handle of freed memory can still be opened: {error}");
        }
    }

    /// Asked after [`Self::withdraw`].
    pub fn is_leased(&self) -> bool {
        matches!(self.file.try_lock(), Err(fs::TryLockError::WouldBlock))
    }

    pub fn wait_for_leases(&self) {
        while self.file.lock().is_err_and(|error| error.kind() == io::ErrorKind::Interrupted) {}
    }
}

/// The importer's side. Closing the file ends the lease.
pub struct Lease(File);

impl Lease {
    /// Fills `terms`, and fails for an offer that is withdrawn or gone.
    pub fn take(whereabouts: Whereabouts, terms: &mut [u8]) -> io::Result<Self> {
        let check_name = |link: &str| {
            let is_offer =
                fs::read_link(link)?.to_string_lossy().contains(&whereabouts.file_name());
            is_offer.then_some(()).ok_or(io::Error::from(io::ErrorKind::NotFound))
        };
        let link = format!("/proc/{}/fd/{}", whereabouts.process, whereabouts.descriptor);
        // The descriptor may have been reused: before the open, for a file whose opening blocks.
        check_name(&link)?;
        let file = File::open(link)?;
        check_name(&format!("/proc/self/fd/{}", file.as_raw_fd()))?;
        file.try_lock_shared()?;
        file.read_exact_at(terms, 0).map(|()| Self(file))
    }
}

impl Drop for Lease {
    /// A child of `fork` may have a copy of the descriptor, which would keep the lock.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_threads_id_does_not_pass_for_its_process() {
        let offer = Offer::new(b"terms").unwrap();
        let take = |process| Lease::take(Whereabouts { process, ..offer.whereabouts }, &mut [0; 5]);
        assert!(take(std::process::id()).is_ok());
        // SAFETY: it has no preconditions.
        let by_thread = || take(unsafe { libc::gettid() } as u32).is_err();
        assert!(std::thread::scope(|scope| scope.spawn(by_thread).join().unwrap()));
    }
}
