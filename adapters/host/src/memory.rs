//! Allocation: the heap for small blocks, huge pages for large ones.

use std::ffi::c_void;
use std::io;
use std::ptr::null_mut;

use urchin_transfer::cpu::{HUGE_PAGE, ask_for_huge_pages};

/// The alignment of `long16`, the widest type that a SYCL program may keep in a buffer.
pub const ALIGNMENT: usize = 128;

pub fn allocate(size: usize) -> io::Result<usize> {
    if size < HUGE_PAGE { allocate_small(size) } else { map_huge_pages(size) }
}

/// # Safety
/// `address` came from [`allocate`] with this size, and nothing uses it any more.
pub unsafe fn free(address: usize, size: usize) {
    if size < HUGE_PAGE {
        // SAFETY: a block of this size came from the C heap.
        unsafe { libc::free(address as *mut c_void) }
    } else {
        // SAFETY: a block of this size is a mapping of whole huge pages.
        unsafe { unmap(address, size.next_multiple_of(HUGE_PAGE)) }
    }
}

fn allocate_small(size: usize) -> io::Result<usize> {
    let mut block = null_mut();
    // SAFETY: `block` is writable, and the alignment is a power of two of at least a pointer.
    match unsafe { libc::posix_memalign(&mut block, ALIGNMENT, size) } {
        0 => Ok(block as usize),
        code => Err(io::Error::from_raw_os_error(code)),
    }
}

/// Maps one huge page too many and cuts the ends off, since `mmap` aligns only to small pages.
fn map_huge_pages(size: usize) -> io::Result<usize> {
    // Linux may grant more than the machine has, and kill the process when it is used.
    if crate::machine::total_memory().is_none_or(|total| size as u64 > total) {
        return Err(io::Error::other("the machine has less memory than that"));
    }
    let kept = size.next_multiple_of(HUGE_PAGE);
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: a new anonymous mapping at an address of the kernel's choice touches nothing else.
    let mapped = unsafe { libc::mmap(null_mut(), kept + HUGE_PAGE, access, flags, -1, 0) };
    if mapped == libc::MAP_FAILED {
        return Err(io::Error::last_os_error());
    }
    let base = (mapped as usize).next_multiple_of(HUGE_PAGE);
    let lead = base - mapped as usize;
    // SAFETY: both ranges are parts of the new mapping.
    unsafe {
        unmap(mapped as usize, lead);
        unmap(base + kept, HUGE_PAGE - lead);
    }
    ask_for_huge_pages(base, kept);
    Ok(base)
}

/// # Safety
/// The range is empty, or mapped and unused.
unsafe fn unmap(address: usize, size: usize) {
    if size > 0 {
        // SAFETY: the caller vouches for the range.
        unsafe { libc::munmap(address as *mut c_void, size) };
    }
}
