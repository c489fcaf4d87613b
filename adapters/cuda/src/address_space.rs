//! Virtual memory, through the driver's calls for it.

use std::ops::Range;
use std::sync::LazyLock;

use parking_lot::Mutex;
use urchin_abi::{UR_RESULT_ERROR_UNSUPPORTED_FEATURE, ur_native_handle_t};
use urchin_cuda_like::Driver;
use urchin_cuda_like::status::Status;
use urchin_hal::backend::{Access, AddressSpace, Context, Device, PhysicalMemory, downcast};
use urchin_hal::{Result, driver, ensure};

use crate::driver::Cuda;
use crate::mappings::{MAPPINGS, Mapping};
use crate::sys::*;

/// `None` if the driver lacks a function for it. Asked only once the backend has a device.
pub fn address_space() -> Option<&'static dyn AddressSpace> {
    static SPACE: LazyLock<Option<Space>> = LazyLock::new(|| {
        let (cuda, library) = Cuda::bind().ok()?;
        // SAFETY: the declarations are checked against `cuda.h`.
        let api = unsafe { VirtualMemoryApi::load(|name| driver::symbol(library, name)) }.ok()?;
        Some(Space { cuda, api, changing: Mutex::default() })
    });
    Some(SPACE.as_ref()?)
}

struct Space {
    cuda: Cuda,
    api: VirtualMemoryApi,
    /// Held from the check of a change to its entry in [`MAPPINGS`]. That lock would not do: the
    /// driver may wait for the device in between, and copies look their pointers up under it.
    changing: Mutex<()>,
}

struct Physical {
    space: &'static Space,
    context: ur_native_handle_t,
    handle: u64,
    /// As in [`Mapping`].
    devices: Vec<i32>,
}

impl PhysicalMemory for Physical {}

impl Drop for Physical {
    fn drop(&mut self) {
        // SAFETY: the handle is ours. The driver keeps the bytes while they are mapped.
        let release = |api: &VirtualMemoryApi| unsafe { (api.cuMemRelease)(self.handle) };
        if let Err(error) = self.space.call(self.context, "releasing physical memory", release) {
            log::debug!("{error}");
        }
    }
}

fn location(device: i32) -> CUmemLocation {
    CUmemLocation { r#type: CU_MEM_LOCATION_TYPE_DEVICE, id: device }
}

fn properties(device: &dyn Device) -> Result<CUmemAllocationProp> {
    Ok(CUmemAllocationProp {
        r#type: CU_MEM_ALLOCATION_TYPE_PINNED,
        requestedHandleTypes: CU_MEM_HANDLE_TYPE_NONE,
        location: location(device.native()? as i32),
        win32HandleMetaData: 0,
        allocFlags: [0; 8],
    })
}

impl Space {
    /// Each of these calls names its devices, so any of the context's may be the current one.
    fn call(
        &self,
        context: ur_native_handle_t,
        action: &str,
        call: impl FnOnce(&VirtualMemoryApi) -> Status,
    ) -> Result<()> {
        let status = self.cuda.enter_context(context).map(|previous| {
            let status = self.cuda.calls().beside_captures(|| call(&self.api));
            previous.into_iter().for_each(|previous| self.cuda.leave(previous));
            status
        });
        self.cuda.check(status.unwrap_or_else(|failed| failed), action)
    }

    fn grant(&self, context: ur_native_handle_t, mapping: &Mapping) -> Result<()> {
        let Mapping { range, access, devices } = mapping;
        let flags = match access {
            Access::None => CU_MEM_ACCESS_FLAGS_PROT_NONE,
            Access::Read => CU_MEM_ACCESS_FLAGS_PROT_READ,
            Access::ReadWrite => CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
        };
        let right = |&device: &i32| CUmemAccessDesc { location: location(device), flags };
        let rights: Vec<_> = devices.iter().map(right).collect();
        // SAFETY: the range is one whole mapping, and the list has that many entries.
        self.call(context, "setting a mapping's access", |api| unsafe {
            (api.cuMemSetAccess)(range.start, range.len(), rights.as_ptr(), rights.len())
        })
    }

    /// # Safety
    /// The range is one whole mapping, which nothing uses.
    unsafe fn unmap_one(&self, context: ur_native_handle_t, range: &Range<usize>) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        self.call(context, "unmapping", |api| unsafe { (api.cuMemUnmap)(range.start, range.len()) })
    }
}

impl AddressSpace for Space {
    fn serves(&self, device: &dyn Device) -> Result<bool> {
        let (device, mut value) = (device.native()? as i32, 0);
        let attribute = CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED;
        // SAFETY: the output is writable.
        let status = unsafe { (self.cuda.api.cuDeviceGetAttribute)(&mut value, attribute, device) };
        self.cuda.check(status, "reading a device attribute").map(|()| value != 0)
    }

    fn granularity(
        &self,
        context: &dyn Context,
        device: &dyn Device,
        least: bool,
    ) -> Result<usize> {
        let (properties, mut size) = (properties(device)?, 0);
        let option = match least {
            true => CU_MEM_ALLOC_GRANULARITY_MINIMUM,
            false => CU_MEM_ALLOC_GRANULARITY_RECOMMENDED,
        };
        // SAFETY: the output is writable, and the properties outlive the call.
        self.call(context.native()?, "reading the granularity", |api| unsafe {
            (api.cuMemGetAllocationGranularity)(&mut size, &properties, option)
        })?;
        Ok(size)
    }

    fn reserve(&self, context: &dyn Context, wish: usize, size: usize) -> Result<usize> {
        let mut start = 0;
        // SAFETY: the output is writable.
        self.call(context.native()?, "reserving addresses", |api| unsafe {
            (api.cuMemAddressReserve)(&mut start, size, 0, wish, 0)
        })?;
        MAPPINGS.write().reserve(start..start + size);
        Ok(start)
    }

    fn free(&self, context: &dyn Context, range: Range<usize>) -> Result<()> {
        let _changing = self.changing.lock();
        MAPPINGS.write().free(&range)?;
        // SAFETY: the range is one whole reservation, with no mapping.
        self.call(context.native()?, "freeing addresses", |api| unsafe {
            (api.cuMemAddressFree)(range.start, range.len())
        })
    }

    fn allocate(
        &'static self,
        context: &dyn Context,
        device: &dyn Device,
        users: &[&dyn Device],
        size: usize,
    ) -> Result<Box<dyn PhysicalMemory>> {
        let (context, properties, mut handle) = (context.native()?, properties(device)?, 0);
        let mut devices = vec![properties.location.id];
        for user in users {
            let id = user.native()? as i32;
            if !devices.contains(&id) && user.peer_support(device)?.access {
                devices.push(id);
            }
        }
        // SAFETY: the output is writable, and the properties outlive the call.
        self.call(context, "allocating physical memory", |api| unsafe {
            (api.cuMemCreate)(&mut handle, size, &properties, 0)
        })?;
        Ok(Box::new(Physical { space: self, context, handle, devices }))
    }

    fn map(
        &self,
        range: Range<usize>,
        memory: &dyn PhysicalMemory,
        offset: usize,
        access: Access,
    ) -> Result<()> {
        let Physical { context, handle, devices, .. } = downcast(memory)?;
        ensure!(
            offset == 0,
            UR_RESULT_ERROR_UNSUPPORTED_FEATURE,
            "CUDA maps physical memory from its start, not from offset {offset}"
        );
        let _changing = self.changing.lock();
        MAPPINGS.read().check_vacant(&range)?;
        // SAFETY: the range is reserved and vacant, and the memory is live and as large.
        self.call(*context, "mapping", |api| unsafe {
            (api.cuMemMap)(range.start, range.len(), 0, *handle, 0)
        })?;
        let mapping = Mapping { range, access, devices: devices.clone() };
        // A new mapping allows nothing.
        if access != Access::None {
            // SAFETY: it has just been mapped, and no one was told.
            let undo = |_: &_| drop(unsafe { self.unmap_one(*context, &mapping.range) });
            self.grant(*context, &mapping).inspect_err(undo)?;
        }
        MAPPINGS.write().insert(mapping);
        Ok(())
    }

    unsafe fn unmap(&self, context: &dyn Context, range: Range<usize>) -> Result<()> {
        let (context, _changing, mut outcome) = (context.native()?, self.changing.lock(), Ok(()));
        let mappings = MAPPINGS.read().within(range)?;
        // As with any release, a failure cannot be made good, so every mapping is given up.
        for Mapping { range, .. } in mappings {
            // SAFETY: it is one whole mapping, and the caller vouches that nothing uses it.
            outcome = outcome.and(unsafe { self.unmap_one(context, &range) });
            MAPPINGS.write().remove(range);
        }
        outcome
    }

    fn set_access(&self, context: &dyn Context, range: Range<usize>, access: Access) -> Result<()> {
        let _changing = self.changing.lock();
        let mappings = MAPPINGS.read().within(range)?;
        for mapping in mappings {
            let mapping = Mapping { access, ..mapping };
            self.grant(context.native()?, &mapping)?;
            MAPPINGS.write().insert(mapping);
        }
        Ok(())
    }

    fn access(&self, address: usize) -> Result<Access> {
        Ok(MAPPINGS.read().around(address)?.access)
    }
}
