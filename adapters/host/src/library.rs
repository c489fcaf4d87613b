//! A compiled kernel, loaded from memory: the temporary folder may forbid running code.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use urchin_abi::UR_RESULT_ERROR_OUT_OF_RESOURCES;
use urchin_hal::driver::Library;
use urchin_hal::{Error, Result};
use urchin_spirv::{ENTRY, HostEntry};

pub struct KernelLibrary {
    /// Valid while the library is loaded.
    pub entry: HostEntry,
    _library: Library,
}

impl KernelLibrary {
    /// `binary` is what the compiler made of a translated kernel.
    pub fn load(binary: &[u8]) -> Result<Self> {
        Self::try_load(binary).map_err(|cause| {
            let message = format!("loading the compiled kernel failed: {cause}");
            Error::new(UR_RESULT_ERROR_OUT_OF_RESOURCES, message)
        })
    }

    fn try_load(binary: &[u8]) -> io::Result<Self> {
        // SAFETY: the name is a C string, and nothing else owns a new descriptor.
        let mut file = unsafe {
            match libc::memfd_create(c"urchin-kernel".as_ptr(), libc::MFD_CLOEXEC) {
                -1 => return Err(io::Error::last_os_error()),
                descriptor => File::from_raw_fd(descriptor),
            }
        };
        file.write_all(binary)?;
        // SAFETY: a translated kernel has no constructors, and its entry has this signature.
        unsafe {
            let library = Library::new(unique_path(&file)?).map_err(io::Error::other)?;
            let entry = *library.get(ENTRY.to_bytes_with_nul()).map_err(io::Error::other)?;
            Ok(Self { entry, _library: library })
        }
    }
}

/// The dynamic linker takes a path that it has seen for the library that it loaded then, and
/// descriptors are reused. So each path spells a new number in binary, as `/` and `./`.
fn unique_path(file: &File) -> io::Result<String> {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    let bits = format!("{:b}", NEXT.fetch_add(1, Relaxed)).replace('0', "/").replace('1', "./");
    // A debugger would open `/proc/self` as its own.
    let process = std::fs::canonicalize("/proc/self")?;
    Ok(format!("{}/fd/{bits}{}", process.display(), file.as_raw_fd()))
}
