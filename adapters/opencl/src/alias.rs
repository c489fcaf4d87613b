//! Lets libsycl find OpenCL's functions.
//!
//! To retain a native handle, releases up to 2026.1 look `clRetain…` up in a loaded library named
//! `libur_adapter_opencl.so`, which in their own adapter's case links the OpenCL loader. So Urchin
//! loads a library of that name that has nothing in it but that link.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{FromRawFd, IntoRawFd};

use urchin_hal::driver;

const NAMES: &[u8] = b"\0libOpenCL.so.1\0libur_adapter_opencl.so\0";

/// OpenCL's loader has to be loaded already.
pub fn load() {
    if let Err(error) = open() {
        log::warn!("SYCL's native handles may not work on OpenCL: {error}");
    }
}

fn open() -> io::Result<()> {
    // SAFETY: the name is a C string, and a new descriptor has no other owner.
    let mut file = match unsafe { libc::memfd_create(c"urchin".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => return Err(io::Error::last_os_error()),
        // SAFETY: as above.
        descriptor => unsafe { File::from_raw_fd(descriptor) },
    };
    file.write_all(&shared_object())?;
    // The file stays open. Otherwise its number could be reused, and the dynamic linker would take
    // another library with that path for this one.
    let path = format!("/proc/self/fd/{}", file.into_raw_fd());
    driver::open(&[&path]).map(drop).map_err(io::Error::other)
}

/// An ELF header, three segments, a dynamic table, the null symbol and the names.
fn shared_object() -> Vec<u8> {
    const HEADER: u64 = 64;
    const SEGMENT: u64 = 56;
    const SYMBOL: u64 = 24;
    const DYNAMIC: u64 = HEADER + 3 * SEGMENT;
    const SYMBOLS: u64 = DYNAMIC + 7 * 16;
    const STRINGS: u64 = SYMBOLS + SYMBOL;
    let [needed, string_table, symbol_table, strings_size, symbol_size, soname] =
        [1, 5, 6, 10, 11, 14];
    let header = [
        u64::from_le_bytes(*b"\x7fELF\x02\x01\x01\0"),
        0,
        u64::from(libc::ET_DYN) | u64::from(libc::EM_X86_64) << 16 | 1 << 32,
        0,
        HEADER,
        0,
        HEADER << 32 | SEGMENT << 48,
        3,
    ];
    let segment = |kind: u32, start, size, alignment| {
        let kind_and_access = u64::from(kind) | u64::from(libc::PF_R | libc::PF_W) << 32;
        [kind_and_access, start, start, start, size, size, alignment]
    };
    let segments = [
        segment(libc::PT_LOAD, 0, STRINGS + NAMES.len() as u64, 4096),
        segment(libc::PT_DYNAMIC, DYNAMIC, SYMBOLS - DYNAMIC, 8),
        // Without this segment, the dynamic linker would make the process's stacks executable.
        segment(libc::PT_GNU_STACK, 0, 0, 16),
    ];
    let dynamic = [
        [needed, 1],
        [soname, 16],
        [string_table, STRINGS],
        [strings_size, NAMES.len() as u64],
        [symbol_table, SYMBOLS],
        [symbol_size, SYMBOL],
        [0, 0],
    ];
    let words = [&header, segments.as_flattened(), dynamic.as_flattened(), &[0; 3]].concat();
    words.into_iter().flat_map(u64::to_le_bytes).chain(NAMES.iter().copied()).collect()
}
