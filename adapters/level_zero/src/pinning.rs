//! Pinning the application's memory.
//!
//! A registration is a host allocation over the application's pages. A hint may have any bounds, so
//! it uses a function of Intel's instead. The driver maps such a range at another address, which it
//! translates in a fill, a copy and a kernel's pointer argument.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr::null_mut;

use urchin_abi::UR_RESULT_ERROR_INVALID_VALUE;
use urchin_hal::backend::{Pin, PinUse, Pinning, UsmKind};
use urchin_hal::{Error, Result, ensure};

use crate::context::{Context, as_lack_of_memory, relaxed_limits};
use crate::device::Device;
use crate::error::{check, get, list};
use crate::features::READ_ONLY_HOST_MEMORY;
use crate::oversized;
use crate::sys::*;

// From Intel's `zex_driver.h`.
type Import = unsafe extern "C" fn(Handle, usize, usize) -> u32;
type Release = unsafe extern "C" fn(Handle, usize) -> u32;
type FindBase = unsafe extern "C" fn(Handle, usize, *mut usize) -> u32;

/// Intel's driver maps registered memory for its first GPU alone.
pub fn registers_memory(device: &Device) -> Result<bool> {
    let driver = device.driver;
    // SAFETY: the driver is live, and there is room for the devices counted.
    let all = || unsafe { list!(driver.api, zeDeviceGet(driver.raw), 0) };
    Ok(driver.has(ZE_EXTERNAL_MEMORY_MAPPING_EXT_NAME) && all()?.first() == Some(&device.root))
}

impl Pinning for Context {
    fn scope(&self) -> usize {
        self.raw()
    }

    unsafe fn pin(&self, range: Range<usize>, purpose: PinUse) -> Result<Box<dyn Pin>> {
        // SAFETY: the caller's promise is the same.
        let pin: Box<dyn Pin> = unsafe {
            match purpose {
                PinUse::Transfers => Box::new(Hint::new(self, &range)?),
                _ => Box::new(Registration::new(self, &range, purpose == PinUse::ReadOnly)?),
            }
        };
        oversized::note(range);
        Ok(pin)
    }
}

struct Hint {
    driver: Handle,
    release: Release,
    start: usize,
}

impl Hint {
    /// # Safety
    /// The range stays mapped until the result is dropped.
    unsafe fn new(context: &Context, range: &Range<usize>) -> Result<Self> {
        let (driver, start) = (context.driver.own_handle()?, range.start);
        // SAFETY: the functions have these signatures, and the caller vouches for the range.
        unsafe {
            let import: Import = context.driver.own_function(c"zexDriverImportExternalPointer")?;
            let release = context.driver.own_function(c"zexDriverReleaseImportedPointer")?;
            let find: FindBase =
                context.driver.own_function(c"zexDriverGetHostPointerBaseAddress")?;
            // A second import would succeed uncounted, and its release would end the first.
            let is_new = find(driver, start, null_mut()) == ZE_RESULT_ERROR_INVALID_ARGUMENT;
            ensure!(is_new, UR_RESULT_ERROR_INVALID_VALUE, "the driver already knows {start:#x}");
            check(import(driver, start, range.len()), "zexDriverImportExternalPointer")?;
            Ok(Self { driver, release, start })
        }
    }
}

impl Pin for Hint {}

impl Drop for Hint {
    fn drop(&mut self) {
        oversized::forget(self.start);
        // SAFETY: the import is ours, and no work in flight uses it.
        let result = unsafe { (self.release)(self.driver, self.start) };
        if let Err(error) = check(result, "zexDriverReleaseImportedPointer") {
            log::debug!("{error}");
        }
    }
}

struct Registration {
    context: Context,
    start: usize,
}

impl Registration {
    /// # Safety
    /// The range is whole pages, which stay mapped until the result is dropped.
    unsafe fn new(context: &Context, range: &Range<usize>, is_read_only: bool) -> Result<Self> {
        for device in &context.devices {
            if !registers_memory(device)? {
                return Err(Error::unsupported("registered host memory on this driver or GPU"));
            }
        }
        let (device, size) = (&context.devices[0], range.len());
        let relaxed = relaxed_limits(device, size);
        let pages = ze_external_memmap_sysmem_ext_desc_t {
            pSystemMemory: range.start as *mut c_void,
            size: size as u64,
            ..Default::default()
        };
        // The driver looks for the relaxed limits only at the head of the chain.
        let pages = (&raw const pages).cast();
        let relaxed =
            relaxed.map(|it| ze_relaxed_allocation_limits_exp_desc_t { pNext: pages, ..it });
        let desc = ze_host_mem_alloc_desc_t {
            pNext: relaxed.as_ref().map_or(pages, |it| std::ptr::from_ref(it).cast()),
            flags: match is_read_only && device.has(READ_ONLY_HOST_MEMORY) {
                true => ZE_HOST_MEM_ALLOC_FLAG_MEM_READ_ONLY,
                false => 0,
            },
            ..Default::default()
        };
        // SAFETY: the descriptors have their types, and the caller vouches for the range.
        let start =
            unsafe { get!(context.driver.api, zeMemAllocHost(context.raw(), &desc, size, 1)) };
        let start = start.map_err(|error| as_lack_of_memory(error, UsmKind::Host))?;
        Ok(Self { context: context.clone(), start: start as usize })
    }
}

impl Pin for Registration {}

impl Drop for Registration {
    fn drop(&mut self) {
        // SAFETY: the allocation is ours, and no work in flight uses it.
        if let Err(error) = unsafe { self.context.release(self.start) } {
            log::debug!("{error}");
        }
    }
}
