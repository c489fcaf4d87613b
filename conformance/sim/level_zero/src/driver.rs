//! The driver object.

use std::ffi::c_char;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use urchin_sim_engine::{Out, Result, Table, Text, settings};

use crate::abi::{Desc, INVALID, Properties, code, enumerate_plain, fixed_text};
use crate::{model, pinning};

pub static DRIVERS: Table<()> = Table::uncounted("driver");
static HANDLE: LazyLock<usize> = LazyLock::new(|| DRIVERS.insert(()));
static INITIALIZED: AtomicBool = AtomicBool::new(false);

const GPU: u32 = 1;

pub fn initialize(flags: u32) -> Result {
    if (flags != 0 && flags & GPU == 0) || settings::get().devices == 0 {
        return Err(code::UNINITIALIZED);
    }
    INITIALIZED.store(true, Relaxed);
    Ok(())
}

pub fn initialize_drivers(count: Out<u32>, all: Out<usize>, desc: Desc<0x2_0021, u32>) -> Result {
    initialize(*desc.get()?.checked()?)?;
    get(count, all)
}

pub fn get(count: Out<u32>, all: Out<usize>) -> Result {
    // The loader itself tries this first, on a driver that lacks `zeInitDrivers`.
    if !INITIALIZED.load(Relaxed) {
        return Err(code::UNINITIALIZED);
    }
    enumerate_plain(vec![*HANDLE], count, all)
}

pub fn api_version(driver: usize, version: Out<u32>) -> Result {
    DRIVERS.get(driver)?;
    version.set(1 << 16 | model::get().minor)
}

#[repr(C)]
pub struct Identity {
    uuid: [u8; 16],
    version: u32,
}

pub fn properties(driver: usize, out: Properties<0x1, Identity>) -> Result {
    DRIVERS.get(driver)?;
    // Intel's stays at 1.3 whatever the driver's real version.
    let version = model::get().release.map_or(0x0200_0007, |release| 0x0103_0000 + release.build);
    out.update(|out| out.set(Identity { uuid: [0x5a; 16], version }))
}

pub fn function(driver: usize, name: Text, address: Out<*const ()>) -> Result {
    DRIVERS.get(driver)?;
    let name = name.get()?;
    if name != "zeIntelGetDriverVersionString" {
        return address.set(pinning::function(&name).ok_or(INVALID)?);
    }
    model::require_extension(model::VERSION_STRING)?;
    address.set(version_string as *const ())
}

/// It is called past the loader, so it takes no handle that the loader has wrapped. It neither
/// counts nor writes a terminator.
extern "C" fn version_string(driver: usize, text: *mut c_char, size: Out<usize>) -> i32 {
    let model::Model { release, minor, .. } = model::get();
    let version = release.map(|it| format!("1.{minor}.{}+{}", it.build, it.hotfix));
    let version = version.unwrap_or_default();
    crate::tables::number(DRIVERS.get(driver).and_then(|_| {
        size.update(|size| {
            match *size {
                0 => *size = version.len(),
                // SAFETY: the caller's buffer has the size that it gave.
                _ => unsafe { text.copy_from(version.as_ptr().cast(), version.len().min(*size)) },
            }
            Ok(())
        })
    }))
}

#[repr(C)]
pub struct Extension {
    name: [u8; 256],
    version: u32,
}

pub fn extensions(driver: usize, count: Out<u32>, all: Out<Extension>) -> Result {
    DRIVERS.get(driver)?;
    let extension = |name| Extension { name: fixed_text(name), version: 1 << 16 };
    enumerate_plain(model::extensions().map(extension).collect(), count, all)
}
