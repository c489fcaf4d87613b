//! Device memory between processes.
//!
//! A handle of Intel's driver starts with a file descriptor of the exporter's. The importer has to
//! fetch a copy of that descriptor, and put the copy's number in its place. Some releases also name
//! the exporter in the handle, and fetch the descriptor themselves.

use std::ffi::c_void;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};

use urchin_abi::UR_RESULT_ERROR_UNSUPPORTED_FEATURE;
use urchin_hal::backend::{self, Exported, Opened, SharedName, Sharing, downcast};
use urchin_hal::{Error, Result};

use crate::context::Context;
use crate::device::Device;
use crate::error::{call, get};
use crate::features::{CACHED_IPC_DESCRIPTORS, REPLACED_IPC_DESCRIPTORS};
use crate::oversized;
use crate::sys::*;

/// Where a handle names its exporter, if it does (`IpcOpaqueMemoryData`). Others have 0 there.
const PROCESS_OFFSET: usize = 16;

/// Memory of a GPU with several tiles is a buffer on each, and a handle names only the first.
pub fn shares_memory(device: &Device) -> Result<bool> {
    let mixes_up_exports =
        device.has(CACHED_IPC_DESCRIPTORS) && !device.has(REPLACED_IPC_DESCRIPTORS);
    Ok(!mixes_up_exports && device.sub_devices()?.len() < 2)
}

fn sharing_device(device: &dyn backend::Device) -> Result<&Device> {
    let device = downcast(device)?;
    let refusal = || Error::unsupported("IPC of memory on this driver or on several tiles");
    shares_memory(device)?.then_some(device).ok_or_else(refusal)
}

impl Sharing for Context {
    unsafe fn export(
        &self,
        address: usize,
        device: &dyn backend::Device,
    ) -> Result<Box<dyn Exported>> {
        sharing_device(device)?;
        let (address, mut handle) =
            (address as *const c_void, ze_ipc_mem_handle_t { data: [0; _] });
        // SAFETY: the output is writable, and the caller vouches for the address.
        unsafe { call!(self.driver.api, zeMemGetIpcHandle(self.raw(), address, &mut handle)) }?;
        Ok(Box::new(handle.data))
    }

    unsafe fn open(
        &self,
        name: &SharedName,
        process: u32,
        device: &dyn backend::Device,
    ) -> Result<Box<dyn Opened>> {
        let (api, device, mut data) = (self.driver.api, sharing_device(device)?, *name);
        let word = |at: usize| i32::from_ne_bytes(std::array::from_fn(|n| name[at + n]));
        let takes_descriptor = word(PROCESS_OFFSET) == 0 || device.has(REPLACED_IPC_DESCRIPTORS);
        let descriptor = (device.is_intel() && takes_descriptor).then(|| fetch(process, word(0)));
        let descriptor = descriptor.transpose().map_err(|error| {
            let message = format!(
                "IPC of memory needs Linux 5.6 and the right to trace process {process}, which \
                 that process gives with prctl(PR_SET_PTRACER): {error}"
            );
            Error::new(UR_RESULT_ERROR_UNSUPPORTED_FEATURE, message)
        })?;
        if let Some(descriptor) = &descriptor {
            data[..size_of::<RawFd>()].copy_from_slice(&descriptor.as_raw_fd().to_ne_bytes());
        }
        let handle = ze_ipc_mem_handle_t { data };
        // SAFETY: the caller vouches for the name. The driver does not keep the descriptor.
        let address = unsafe { get!(api, zeMemOpenIpcHandle(self.raw(), device.raw, handle, 0)) }?;
        let import = Import { context: self.clone(), address: address as usize };
        if let Some(found) = backend::Context::find(self, import.address)? {
            let size = found.base + found.size - import.address;
            oversized::note(import.address..import.address + size);
            self.make_resident(device, address, size)?;
        }
        Ok(Box::new(import))
    }
}

/// A copy of another process's descriptor. Its number differs from `theirs`, which is how the
/// driver tells that it has been replaced.
fn fetch(process: u32, theirs: RawFd) -> io::Result<OwnedFd> {
    let owned = |result: libc::c_long| match result {
        // SAFETY: the descriptor is new, so nothing else owns it.
        0.. => Ok(unsafe { OwnedFd::from_raw_fd(result as RawFd) }),
        _ => Err(io::Error::last_os_error()),
    };
    // SAFETY: both calls take only numbers.
    let copy = unsafe {
        let process = owned(libc::syscall(libc::SYS_pidfd_open, process, 0))?;
        owned(libc::syscall(libc::SYS_pidfd_getfd, process.as_raw_fd(), theirs, 0))?
    };
    if copy.as_raw_fd() == theirs { copy.try_clone() } else { Ok(copy) }
}

struct Import {
    context: Context,
    address: usize,
}

impl Opened for Import {
    fn address(&self) -> usize {
        self.address
    }
}

impl Drop for Import {
    fn drop(&mut self) {
        oversized::forget(self.address);
        let (context, address) = (&self.context, self.address as *const c_void);
        // SAFETY: the mapping is ours, and no work in flight uses it.
        let closed =
            unsafe { call!(context.driver.api, zeMemCloseIpcHandle(context.raw(), address)) };
        if let Err(error) = closed {
            log::debug!("{error}");
        }
    }
}
