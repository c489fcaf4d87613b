//! The application's kernels.

use std::ffi::CStr;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use parking_lot::Mutex;
use urchin_abi::*;
use urchin_hal::backend::{self, Argument, Arguments, Imported, KernelInfo, LaunchShape};
use urchin_hal::binding::bind;
use urchin_hal::{Error, Result, ensure};

use crate::device::Device;
use crate::error::{call, check, enumerate, failure, get};
use crate::object::Object;
use crate::queries::group_counts;
use crate::sys::*;

pub fn create(api: &Api, module: &Object, name: &CStr) -> Result<Object> {
    let (desc, mut raw) =
        (ze_kernel_desc_t { pKernelName: name.as_ptr(), ..Default::default() }, 0);
    // SAFETY: the module is live and outlives its kernels, and the new one is ours.
    unsafe {
        match (api.zeKernelCreate)(module.raw(), &desc, &mut raw) {
            ZE_RESULT_SUCCESS => Ok(Object::new(raw, api.zeKernelDestroy)),
            result => Err(failure(result, &format!("zeKernelCreate of {name:?}"))),
        }
    }
}

/// A kernel object stores its arguments, so the caller must keep it locked until the launch.
pub fn set_argument(api: &Api, kernel: &Object, index: u32, argument: Argument<'_>) -> Result<()> {
    let (size, value) = match &argument {
        Argument::Value(bytes) => (bytes.len(), bytes.as_ptr().cast()),
        Argument::Pointer(0) => (size_of::<usize>(), null()),
        Argument::Pointer(address) => (size_of::<usize>(), std::ptr::from_ref(address).cast()),
        Argument::Local(size) => (*size, null()),
    };
    // SAFETY: the driver copies the value, and follows no pointer before a launch.
    unsafe { call!(api, zeKernelSetArgumentValue(kernel.raw(), index, size, value)) }
}

#[derive(Clone)]
pub struct Kernel(Arc<Shared>);

struct Shared {
    object: Mutex<Object>,
    info: KernelInfo,
    /// The size of each parameter that is known to be a scalar. Intel's driver takes any for one.
    scalars: Vec<Option<usize>>,
    set_offset: Option<unsafe extern "C" fn(Handle, u32, u32, u32) -> u32>,
    device: Device,
    /// Keeps the module alive for as long as a graph holds this kernel.
    _module: Option<Arc<Object>>,
}

impl Kernel {
    pub fn create(
        device: &Device,
        module: &Arc<Object>,
        name: &CStr,
        scalars: Vec<Option<usize>>,
    ) -> Result<Self> {
        let object = create(device.driver.api, module, name)?;
        // SAFETY: the kernel was just made.
        let info = unsafe { prepare(device, object.raw()) }?;
        Ok(Self::new(device, object, info, scalars, Some(Arc::clone(module))))
    }

    /// # Safety
    /// The handle is a live kernel for this device.
    pub unsafe fn import(device: &Device, kernel: Imported) -> Result<Self> {
        // SAFETY: the caller's promise.
        let (info, object) = unsafe {
            (
                prepare(device, kernel.handle)?,
                Object::import(kernel, device.driver.api.zeKernelDestroy),
            )
        };
        Ok(Self::new(device, object, info, Vec::new(), None))
    }

    fn new(
        device: &Device,
        object: Object,
        info: KernelInfo,
        scalars: Vec<Option<usize>>,
        module: Option<Arc<Object>>,
    ) -> Self {
        let (driver, device, object) = (device.driver, device.clone(), Mutex::new(object));
        let set_offset =
            driver.with(ZE_GLOBAL_OFFSET_EXP_NAME, driver.api.zeKernelSetGlobalOffsetExp);
        Self(Arc::new(Shared { object, info, scalars, set_offset, device, _module: module }))
    }

    /// # Safety
    /// The caller has the list to itself, and the launch's memory lasts as long as it may run.
    pub unsafe fn append(
        &self,
        list: Handle,
        shape: &LaunchShape,
        arguments: &Arguments,
    ) -> Result<()> {
        let (api, object) = (self.0.api(), self.0.object.lock());
        let (kernel, groups) = (object.raw(), &self.0.configure(&object, shape, arguments)?);
        // SAFETY: the caller's promise.
        unsafe {
            if shape.cooperative {
                call!(
                    api,
                    zeCommandListAppendLaunchCooperativeKernel(
                        list,
                        kernel,
                        groups,
                        0,
                        0,
                        null_mut()
                    )
                )
            } else {
                call!(api, zeCommandListAppendLaunchKernel(list, kernel, groups, 0, 0, null_mut()))
            }
        }
    }
}

impl Shared {
    fn api(&self) -> &'static Api {
        self.device.driver.api
    }

    /// Checks a launch and stores its arguments and sizes in the kernel object. Returns the number
    /// of groups.
    fn configure(
        &self,
        object: &Object,
        shape: &LaunchShape,
        arguments: &Arguments,
    ) -> Result<ze_group_count_t> {
        if shape.cluster.is_some() || shape.group_memory > 0 {
            return Err(Error::unsupported("clusters or scratch group memory"));
        }
        self.set_arguments(object, arguments)?;
        self.set_offset(object, shape.offset)?;
        let group = shape.group.map_or_else(|| self.suggest(object, shape), Ok)?;
        self.set_group(object, group)?;
        let counts = [0, 1, 2].map(|axis| (shape.global[axis] / group[axis]) as u64);
        let most = group_counts(&self.device);
        ensure!(
            counts.iter().zip(most).all(|(&count, most)| count <= most),
            UR_RESULT_ERROR_INVALID_VALUE,
            "the launch has {counts:?} groups, and the device takes at most {most:?}"
        );
        if shape.cooperative {
            let most = self.cooperative_groups(object)?;
            ensure!(
                counts.into_iter().fold(1, u64::saturating_mul) <= most.into(),
                UR_RESULT_ERROR_OUT_OF_RESOURCES,
                "a cooperative launch has {counts:?} groups, and only {most} can run at once"
            );
        }
        let [x, y, z] = counts.map(|count| count as u32);
        Ok(ze_group_count_t { groupCountX: x, groupCountY: y, groupCountZ: z })
    }

    fn set_arguments(&self, object: &Object, arguments: &Arguments) -> Result<()> {
        let local_memory = self.device.compute.maxSharedLocalMemory as usize;
        bind(&self.info, arguments, local_memory, |index, argument| {
            if let (Some(&Some(size)), Argument::Value(bytes)) =
                (self.scalars.get(index as usize), argument)
            {
                let (code, given) = (UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE, bytes.len());
                ensure!(given == size, code, "it takes {size} bytes, not {given}");
            }
            set_argument(self.api(), object, index, argument).map_err(|error| {
                match (error.code(), argument) {
                    // This is the code that Intel's driver gives for an argument value that is too
                    // short.
                    (UR_RESULT_ERROR_INVALID_ARGUMENT, Argument::Value(_)) => {
                        error.with_code(UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE)
                    }
                    _ => error,
                }
            })
        })
    }

    /// The kernel object remembers the last offset, so an offset of zero must be set too.
    fn set_offset(&self, object: &Object, offset: [usize; 3]) -> Result<()> {
        let Some(set) = self.set_offset else {
            let is_needed = offset != [0; 3];
            return if is_needed {
                Err(Error::unsupported("global offsets on this driver"))
            } else {
                Ok(())
            };
        };
        ensure!(
            offset.iter().all(|&offset| offset <= u32::MAX as usize),
            UR_RESULT_ERROR_INVALID_VALUE,
            "the global offset {offset:?} does not fit Level Zero's 32 bits"
        );
        let [x, y, z] = offset.map(|offset| offset as u32);
        // SAFETY: the kernel is live and locked.
        check(unsafe { set(object.raw(), x, y, z) }, "zeKernelSetGlobalOffsetExp")
    }

    fn set_group(&self, object: &Object, group: [usize; 3]) -> Result<()> {
        let [x, y, z] = group.map(|size| size.try_into().unwrap_or(u32::MAX));
        // SAFETY: the kernel is live and locked.
        unsafe { call!(self.api(), zeKernelSetGroupSize(object.raw(), x, y, z)) }
    }

    fn suggest(&self, object: &Object, shape: &LaunchShape) -> Result<[usize; 3]> {
        if let Some(required) = self.info.required_group_size {
            return Ok(required);
        }
        // The driver takes 32-bit sizes, so it is asked about a divisor of each size. A group that
        // divides the divisor also divides the size.
        let [x, y, z] = shape.global.map(|size| {
            let divisors = (1..=self.info.max_group_size).rev().filter(|n| size.is_multiple_of(*n));
            size.try_into().unwrap_or_else(|_| { divisors }.next().unwrap_or(1) as u32)
        });
        let mut group = [1; 3];
        let [to_x, to_y, to_z] = &mut group;
        // SAFETY: the kernel is live and locked, and the outputs are writable.
        unsafe {
            call!(self.api(), zeKernelSuggestGroupSize(object.raw(), x, y, z, to_x, to_y, to_z))
        }?;
        Ok(group.map(|size| size.max(1) as usize))
    }

    /// The most groups that a cooperative launch may have, with the group size and local memory now
    /// set in the kernel object.
    fn cooperative_groups(&self, object: &Object) -> Result<u32> {
        if !self.device.group.has(ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS) {
            return Err(Error::unsupported("cooperative launches on this device"));
        }
        // SAFETY: the kernel is live and locked.
        unsafe { get!(self.api(), zeKernelSuggestMaxCooperativeGroupCount(object.raw())) }
    }
}

/// Lets a kernel follow pointers that it finds in memory or inside a value, and describes it.
///
/// # Safety
/// The kernel is live, and no other thread uses it.
unsafe fn prepare(device: &Device, kernel: Handle) -> Result<KernelInfo> {
    let api = device.driver.api;
    let any_usm = ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST
        | ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE
        | ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED;
    let mut preferred = ze_kernel_preferred_group_size_properties_t::default();
    let mut found =
        ze_kernel_properties_t { pNext: (&raw mut preferred).cast(), ..Default::default() };
    // SAFETY: the caller's promise, and each output has its type and room.
    let (name, attributes) = unsafe {
        call!(api, zeKernelSetIndirectAccess(kernel, any_usm))?;
        call!(api, zeKernelGetProperties(kernel, &raw mut found))?;
        let name =
            enumerate(0u8, |size, name| call!(api, zeKernelGetName(kernel, size, name.cast())));
        // Unlike other queries, this one takes the address of a pointer to the caller's buffer.
        let attributes = enumerate(0u8, |size, mut room| {
            let room = if room.is_null() { null_mut() } else { &raw mut room };
            call!(api, zeKernelGetSourceAttributes(kernel, size, room.cast()))
        });
        (name?, attributes?)
    };
    let required = [found.requiredGroupSizeX, found.requiredGroupSizeY, found.requiredGroupSizeZ];
    // A kernel with many registers has fewer sub-groups than the device's largest group needs.
    let max_group_size = match found.maxSubgroupSize.saturating_mul(found.maxNumSubgroups) {
        0 => device.compute.maxTotalGroupSize,
        size => size.min(device.compute.maxTotalGroupSize),
    };
    Ok(KernelInfo {
        name: text(&name),
        attributes: text(&attributes),
        takes_scratch_argument: false,
        is_left_to_driver: false,
        argument_count: Some(found.numKernelArgs),
        registers: None,
        spill_size: Some(found.spillMemSize),
        max_group_size: max_group_size as usize,
        preferred_group_multiple: preferred.preferredMultiple.max(1) as usize,
        required_group_size: (required[0] != 0).then(|| required.map(|size| size.max(1) as usize)),
        local_memory_size: found.localMemSize as usize,
        private_memory_size: found.privateMemSize as usize,
        max_sub_group_size: found.maxSubgroupSize,
        max_sub_groups: found.maxNumSubgroups,
        required_sub_groups: found.requiredNumSubGroups,
        required_sub_group_size: found.requiredSubgroupSize,
    })
}

impl backend::Kernel for Kernel {
    fn info(&self) -> &KernelInfo {
        &self.0.info
    }

    fn check(&self, shape: &LaunchShape, arguments: &Arguments) -> Result<()> {
        self.0.configure(&self.0.object.lock(), shape, arguments).map(drop)
    }

    fn suggest_group_size(&self, shape: &LaunchShape) -> Result<[usize; 3]> {
        self.0.suggest(&self.0.object.lock(), shape)
    }

    /// The driver's answer counts the local memory of the previous launch's arguments, not this
    /// one's. Each core has at least one group's limit of local memory, so the size asked for gives
    /// a safe bound on the groups per core.
    fn max_cooperative_groups(&self, group: [usize; 3], local_memory: usize) -> Result<u32> {
        let (object, device) = (self.0.object.lock(), &self.0.device);
        self.0.set_group(&object, group)?;
        let needed = local_memory.saturating_add(self.0.info.local_memory_size);
        let per_core = (device.compute.maxSharedLocalMemory as usize).checked_div(needed);
        let fitting = per_core.map_or(u32::MAX, |n| (n as u32).saturating_mul(device.sub_slices()));
        Ok(self.0.cooperative_groups(&object)?.min(fitting))
    }

    fn set_cache_config(&self, config: ur_kernel_cache_config_t) -> Result<()> {
        let flags = match config {
            UR_KERNEL_CACHE_CONFIG_LARGE_SLM => ZE_CACHE_CONFIG_FLAG_LARGE_SLM,
            UR_KERNEL_CACHE_CONFIG_LARGE_DATA => ZE_CACHE_CONFIG_FLAG_LARGE_DATA,
            _ => 0,
        };
        let object = self.0.object.lock();
        // SAFETY: the kernel is live and locked.
        match unsafe { (self.0.api().zeKernelSetCacheConfig)(object.raw(), flags) } {
            ZE_RESULT_ERROR_UNSUPPORTED_FEATURE => Ok(()),
            result => check(result, "zeKernelSetCacheConfig"),
        }
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        Ok(self.0.object.lock().raw())
    }
}
