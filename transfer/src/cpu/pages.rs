//! Huge pages, which spare large work most of its misses in the TLB.

pub const HUGE_PAGE: usize = 2 << 20;

/// For the whole ones that lie in a range of host memory. The kernel may decline.
pub fn ask_for_huge_pages(address: usize, size: usize) {
    let (start, end) = (address.next_multiple_of(HUGE_PAGE), (address + size) & !(HUGE_PAGE - 1));
    if start < end {
        // SAFETY: this advice changes no byte and no access right.
        unsafe { libc::madvise(start as *mut _, end - start, libc::MADV_HUGEPAGE) };
    }
}
