//! Notices that the application has unmapped a range, as `free` may do.
//!
//! The range is locked in memory. A lock goes with its mapping, and `msync` tells whether a page has
//! one. A lock also stops an allocator from discarding pages that it keeps mapped.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use parking_lot::Mutex;

/// x86-64 has no other base page size.
pub const PAGE: usize = 4 << 10;

/// How many watches begin or end in each page. The kernel does not count locks.
static END_PAGES: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());

pub struct PageWatch {
    pages: Range<usize>,
    /// Whether the application has a lock of its own in the range, which has to stay.
    was_locked: bool,
}

impl PageWatch {
    pub fn new(range: &Range<usize>) -> io::Result<Self> {
        let end = range.end.checked_next_multiple_of(PAGE).ok_or(io::ErrorKind::InvalidInput)?;
        let pages = range.start / PAGE * PAGE..end;
        let mut counts = END_PAGES.lock();
        let was_locked = has_lock(unshared(&pages, &counts));
        let ends = end_pages(&pages);
        ends.iter().for_each(|page| *counts.entry(page.start).or_default() += 1);
        drop(counts);
        let watch = Self { pages: pages.clone(), was_locked };
        // `RLIMIT_MEMLOCK` is often 8 MiB.
        lock(pages).or_else(|_| ends.into_iter().try_for_each(lock))?;
        if watch.is_intact() { Ok(watch) } else { Err(io::ErrorKind::Unsupported.into()) }
    }

    /// Whether both ends of the range still have the mapping that they had.
    pub fn is_intact(&self) -> bool {
        end_pages(&self.pages).into_iter().all(has_lock)
    }
}

impl Drop for PageWatch {
    fn drop(&mut self) {
        let mut counts = END_PAGES.lock();
        for page in end_pages(&self.pages) {
            if let Some(count @ 2..) = counts.remove(&page.start) {
                counts.insert(page.start, count - 1);
            }
        }
        if !self.was_locked {
            let pages = unshared(&self.pages, &counts);
            // SAFETY: it changes no byte. Sanitizers replace libc's function with one that does nothing.
            unsafe { libc::syscall(libc::SYS_munlock, pages.start, pages.len()) };
        }
    }
}

fn end_pages(pages: &Range<usize>) -> [Range<usize>; 2] {
    [pages.start..pages.start + PAGE, pages.end - PAGE..pages.end]
}

/// The pages without those at either end that another watch has.
fn unshared(pages: &Range<usize>, counts: &BTreeMap<usize, usize>) -> Range<usize> {
    let [first, last] = end_pages(pages).map(|page| counts.contains_key(&page.start));
    pages.start + usize::from(first) * PAGE..pages.end - usize::from(last) * PAGE
}

fn lock(pages: Range<usize>) -> io::Result<()> {
    // SAFETY: it changes no byte, and faults no page in.
    match unsafe { libc::syscall(libc::SYS_mlock2, pages.start, pages.len(), libc::MLOCK_ONFAULT) }
    {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Whether any of the pages is locked.
fn has_lock(pages: Range<usize>) -> bool {
    let flags = libc::MS_ASYNC | libc::MS_INVALIDATE;
    // SAFETY: with these flags, Linux only looks at the mappings.
    let result = unsafe { libc::msync(pages.start as *mut _, pages.len(), flags) };
    result != 0 && io::Error::last_os_error().raw_os_error() == Some(libc::EBUSY)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Maps new pages, over earlier ones unless `start` is 0.
    fn map(start: usize, pages: usize) -> usize {
        let fixed = if start == 0 { 0 } else { libc::MAP_FIXED };
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | fixed;
        // SAFETY: the pages are new, or the test's own.
        unsafe { libc::mmap(start as *mut _, pages * PAGE, libc::PROT_READ, flags, -1, 0) as usize }
    }

    #[test]
    fn a_new_mapping_at_either_end_is_noticed() {
        for replaced in [0, 2] {
            let start = map(0, 3);
            let watch = PageWatch::new(&(start + 16..start + 2 * PAGE + 16)).unwrap();
            assert!(watch.is_intact());
            map(start + replaced * PAGE, 1);
            assert!(!watch.is_intact());
        }
    }

    #[test]
    fn a_drop_leaves_the_locks_of_a_neighbour_and_of_the_application() {
        let start = map(0, 3);
        let (middle, end) = (start + PAGE + 16, start + 3 * PAGE);
        let [first, second] = [start..middle, middle..end].map(|it| PageWatch::new(&it).unwrap());
        drop(first);
        assert!(second.is_intact());
        drop(second);
        assert!(!has_lock(start..end));
        lock(start..end).unwrap();
        drop(PageWatch::new(&(start..end)));
        assert!(has_lock(start..end));
    }
}
