//! A thread's room for a work-group's local memory and its work-items' stacks.

use std::cell::Cell;
use std::io;
use std::ptr::null_mut;

use urchin_abi::UR_RESULT_ERROR_OUT_OF_RESOURCES;
use urchin_hal::{Result, ensure};

/// A larger mapping is not kept for the thread's next launch.
const MAX_KEPT: usize = 256 << 20;

thread_local! {
    static SPARE: Cell<Option<Mapping>> = const { Cell::new(None) };
}

/// Address space, of which a kernel touches few pages.
struct Mapping {
    start: *mut u8,
    size: usize,
}

/// Goes back to its thread when dropped.
pub struct Scratch(Option<Mapping>);

impl Scratch {
    pub fn take(size: usize) -> Result<Self> {
        let spare = SPARE.try_with(Cell::take).ok().flatten().filter(|spare| spare.size >= size);
        spare.map_or_else(|| Mapping::new(size), Ok).map(|mapping| Self(Some(mapping)))
    }

    pub fn start(&self) -> *mut u8 {
        self.0.as_ref().map_or(null_mut(), |mapping| mapping.start)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // A thread that is ending has no spare any more.
        let _ = SPARE.try_with(|spare| spare.set(self.0.take().filter(|it| it.size <= MAX_KEPT)));
    }
}

impl Mapping {
    fn new(size: usize) -> Result<Self> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new anonymous mapping at an address of the kernel's choice touches nothing else.
        let start = unsafe { libc::mmap(null_mut(), size, access, flags, -1, 0) };
        ensure!(
            start != libc::MAP_FAILED,
            UR_RESULT_ERROR_OUT_OF_RESOURCES,
            "{size} bytes for a work-group cannot be mapped: {}",
            io::Error::last_os_error()
        );
        // SAFETY: advice on the new mapping. Huge pages would fill the gaps between the stacks.
        unsafe { libc::madvise(start, size, libc::MADV_NOHUGEPAGE) };
        Ok(Self { start: start.cast(), size })
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and the kernel that used it has returned.
        unsafe { libc::munmap(self.start.cast(), self.size) };
    }
}
