//! An application's kernel, and the checks that make its launch one that the driver takes.

use std::any::Any;
use std::ffi::{CStr, CString};

use urchin_abi::*;

use super::constants::{LOCAL_SIZE_BYTES, MAX_THREADS_PER_BLOCK, NUM_REGS, SHARED_SIZE_BYTES};
use super::device::LaunchLimits;
use super::lowering::Lowering;
use super::on_device::OnDevice;
use super::parameters::{self, Signature};
use super::translated::TranslatedKernel;
use super::{Code, Declared, Dispatch, Driver, Handle, group_size, status, text};
use urchin_hal::backend::{Arguments, Kernel, KernelInfo, Launch, LaunchShape, downcast};
use urchin_hal::{Result, bail, ensure};

/// DPC++ gives a kernel that reads its global offset a twin with this suffix, which takes the
/// offset as one more parameter.
pub(super) const WITH_OFFSET: &str = "_with_offset";

struct Function {
    handle: Handle,
    /// `None` where neither the driver nor the image tells.
    parameters: Option<Vec<usize>>,
    max_group_size: usize,
    static_local_memory: usize,
}

pub(super) struct GpuKernel<D: Driver> {
    on_device: OnDevice<D>,
    limits: LaunchLimits,
    plain: Function,
    with_offset: Option<Function>,
    info: KernelInfo,
}

/// Checks a launch of either kind of kernel, and passes it to `issue` while its parameters live.
#[inline(always)]
pub(super) fn dispatch<D: Driver, T>(
    &Launch { kernel, shape, arguments }: &Launch<'_>,
    issue: impl FnOnce(&Dispatch) -> Result<T>,
) -> Result<T> {
    match (kernel as &dyn Any).downcast_ref::<GpuKernel<D>>() {
        Some(kernel) => kernel.dispatch(shape, arguments, issue),
        None => downcast::<TranslatedKernel<D>>(kernel)?.dispatch(shape, arguments, issue),
    }
}

/// # Safety
/// The function is live.
pub(super) unsafe fn attribute<D: Driver>(
    on_device: OnDevice<D>,
    function: Handle,
    which: i32,
) -> Result<usize> {
    // SAFETY: the function is live, and the output is writable.
    let value: i32 = on_device.get("reading a kernel's attribute", |calls, value| unsafe {
        (calls.function_attribute)(value, which, function)
    })?;
    Ok(value.max(0) as usize)
}

impl Function {
    /// # Safety
    /// The function is live.
    unsafe fn new<D: Driver>(
        lowering: &Lowering<D>,
        handle: Handle,
        parameters: Option<&Vec<usize>>,
        declared: Declared,
    ) -> Result<Self> {
        let (on_device, limits) = (lowering.on_device, &lowering.device.launch);
        // SAFETY: the function is live.
        unsafe {
            let static_local_memory = attribute(on_device, handle, SHARED_SIZE_BYTES)?;
            let rest = limits.local_memory.saturating_sub(static_local_memory);
            on_device.call("preparing a kernel", |_| {
                on_device.driver.unlock(handle, rest, limits.clusters)
            })?;
            let parameters = match parameters {
                Some(known) => Some(known.clone()),
                None => on_device.with(|driver| driver.parameter_sizes(handle, declared))?,
            };
            let max_group_size = attribute(on_device, handle, MAX_THREADS_PER_BLOCK)?;
            Ok(Self { handle, parameters, max_group_size, static_local_memory })
        }
    }

    /// # Safety
    /// The module is loaded.
    unsafe fn find<D: Driver>(
        lowering: &Lowering<D>,
        module: Handle,
        name: &str,
        code: Option<&Code>,
    ) -> Result<Option<Self>> {
        let parameters = match code.and_then(|code| code.kernels.as_ref()) {
            Some(kernels) if !kernels.contains_key(name) => return Ok(None),
            kernels => kernels.and_then(|kernels| kernels.get(name)),
        };
        let driver = lowering.on_device.driver;
        let declared = code.map_or(Declared::Unknown, |code| driver.declared(code, name));
        if declared == Declared::Absent && name.ends_with(WITH_OFFSET) {
            return Ok(None);
        }
        // SAFETY: the module is loaded, so a function found in it is live.
        unsafe {
            match lowering.on_device.function(module, &CString::new(name).unwrap_or_default()) {
                Ok(handle) => Self::new(lowering, handle, parameters, declared).map(Some),
                Err(error) if error.driver_code() == status::NOT_FOUND => Ok(None),
                Err(error) => Err(error),
            }
        }
    }
}

impl<D: Driver> GpuKernel<D> {
    /// # Safety
    /// The module stays loaded.
    pub unsafe fn find(
        lowering: &Lowering<D>,
        module: Handle,
        name: &CStr,
        code: Option<&Code>,
    ) -> Result<Self> {
        let name = text(name.to_bytes());
        // SAFETY: the module stays loaded.
        unsafe {
            let Some(plain) = Function::find(lowering, module, &name, code)? else {
                bail!(UR_RESULT_ERROR_INVALID_KERNEL_NAME, "the program has no kernel {name:?}");
            };
            Self::new(lowering, plain, name, Some(module), code)
        }
    }

    /// Gives the kernel and, where the driver tells it, its module.
    ///
    /// # Safety
    /// The function stays live.
    pub unsafe fn imported(
        lowering: &Lowering<D>,
        handle: Handle,
    ) -> Result<(Self, Option<Handle>)> {
        // SAFETY: the function stays live, and so does its module.
        unsafe {
            let (name, module) = lowering.on_device.with(|driver| driver.identify(handle))?;
            let plain = Function::new(lowering, handle, None, Declared::Unknown)?;
            Ok((Self::new(lowering, plain, name.unwrap_or_default(), module, None)?, module))
        }
    }

    /// # Safety
    /// The function and its module stay live.
    unsafe fn new(
        lowering: &Lowering<D>,
        plain: Function,
        name: String,
        module: Option<Handle>,
        code: Option<&Code>,
    ) -> Result<Self> {
        let (on_device, limits) = (lowering.on_device, lowering.device.launch);
        let twin = format!("{name}{WITH_OFFSET}");
        // SAFETY: the module is loaded.
        let with_offset =
            module.map(|module| unsafe { Function::find(lowering, module, &twin, code) });
        let with_offset = with_offset.transpose()?.flatten();
        // SAFETY: the function is live.
        let number = |which| unsafe { attribute(on_device, plain.handle, which) };
        let max_group_size =
            with_offset.iter().fold(plain.max_group_size, |max, twin| max.min(twin.max_group_size));
        let info = KernelInfo {
            required_group_size: code.and_then(|code| on_device.driver.required_group(code, &name)),
            name,
            argument_count: plain.parameters.as_ref().map(|sizes| sizes.len() as u32),
            takes_scratch_argument: true,
            is_left_to_driver: false,
            registers: Some(number(NUM_REGS)? as u32),
            max_group_size,
            preferred_group_multiple: limits.warp_size,
            local_memory_size: plain.static_local_memory,
            private_memory_size: number(LOCAL_SIZE_BYTES)?,
            max_sub_group_size: limits.warp_size as u32,
            max_sub_groups: max_group_size.div_ceil(limits.warp_size) as u32,
            ..KernelInfo::default()
        };
        Ok(Self { on_device, limits, plain, with_offset, info })
    }

    /// Checks a launch, and passes it to `issue` while its parameters live.
    #[inline(always)]
    pub fn dispatch<T>(
        &self,
        shape: &LaunchShape,
        arguments: &Arguments,
        issue: impl FnOnce(&Dispatch) -> Result<T>,
    ) -> Result<T> {
        let chosen;
        let group = match &shape.group {
            Some(given) => given,
            None => {
                chosen = self.choose_group(shape);
                &chosen
            }
        };
        let grid = self.grid(shape, group)?;
        let cluster = shape.cluster.map(|size| self.cluster(size, shape, grid)).transpose()?;
        // A kernel without a twin never reads its offset.
        let twin = self.with_offset.as_ref().filter(|_| shape.offset != [0; 3]);
        let function = twin.unwrap_or(&self.plain);
        let signature =
            Signature { kernel: &self.info.name, sizes: function.parameters.as_deref() };
        let offset = twin.map(|_| &shape.offset);
        parameters::pack(signature, arguments, offset, shape.group_memory, |parameters, local| {
            self.check_local_memory(function, local)?;
            if shape.cooperative {
                self.check_cooperative(function, grid, *group, local)?;
            }
            issue(&Dispatch {
                function: function.handle,
                grid,
                group: group.map(|size| size as u32),
                local_memory: local as u32,
                parameters,
                cooperative: shape.cooperative,
                cluster,
            })
        })
    }

    fn choose_group(&self, shape: &LaunchShape) -> [usize; 3] {
        let mut range = shape.global;
        // What divides a cluster's share of the range leaves whole clusters of groups.
        let axes = range[..(shape.dimensions as usize).min(3)].iter_mut().rev();
        for (size, groups) in axes.zip(shape.cluster.into_iter().flatten()) {
            *size /= if size.is_multiple_of(groups as usize) { groups as usize } else { 1 };
        }
        group_size::choose(range, self.info.max_group_size, &self.limits)
    }

    #[inline]
    fn grid(&self, shape: &LaunchShape, group: &[usize; 3]) -> Result<[u32; 3]> {
        let mut grid = [1; 3];
        for axis in 0..(shape.dimensions as usize).min(3) {
            let (global, size) = (shape.global[axis], group[axis]);
            let LaunchLimits { max_group, max_grid, .. } = &self.limits;
            ensure!(
                (1..=max_group[axis]).contains(&size),
                UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE,
                "a group has at most {} work-items in dimension {axis}, not {size}",
                max_group[axis]
            );
            ensure!(
                global / size <= max_grid[axis] && global <= D::VENDOR.max_global_size,
                UR_RESULT_ERROR_INVALID_VALUE,
                "{global} work-items in groups of {size} are more than the device runs in \
                 dimension {axis}: it takes {} groups and {} work-items",
                max_grid[axis],
                D::VENDOR.max_global_size
            );
            grid[axis] = (global / size) as u32;
        }
        Ok(grid)
    }

    /// libsycl turns a range around so that its last dimension is x, but not a cluster's size.
    fn cluster(&self, mut size: [u32; 3], shape: &LaunchShape, grid: [u32; 3]) -> Result<[u32; 3]> {
        ensure!(
            self.limits.clusters,
            UR_RESULT_ERROR_UNSUPPORTED_FEATURE,
            "this device cannot launch clusters"
        );
        size[..(shape.dimensions as usize).min(3)].reverse();
        ensure!(
            size.iter().zip(grid).all(|(&size, groups)| groups.is_multiple_of(size)),
            UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE,
            "clusters of {size:?} groups do not divide the grid of {grid:?}"
        );
        Ok(size)
    }

    #[inline]
    fn check_local_memory(&self, function: &Function, asked: usize) -> Result<()> {
        let total = asked.saturating_add(function.static_local_memory);
        ensure!(
            total <= self.limits.local_memory,
            UR_RESULT_ERROR_OUT_OF_RESOURCES,
            "the launch needs {total} bytes of local memory, and the device has {}",
            self.limits.local_memory
        );
        Ok(())
    }

    fn check_cooperative(
        &self,
        function: &Function,
        grid: [u32; 3],
        group: [usize; 3],
        local_memory: usize,
    ) -> Result<()> {
        let most = self.resident_groups(function, group, local_memory)?;
        let groups: u128 = grid.iter().map(|&count| u128::from(count)).product();
        ensure!(
            groups <= most.into(),
            UR_RESULT_ERROR_OUT_OF_RESOURCES,
            "a cooperative launch of this kernel has at most {most} groups, not {groups}"
        );
        Ok(())
    }

    /// How many such groups the device runs at once.
    fn resident_groups(&self, function: &Function, group: [usize; 3], local: usize) -> Result<u32> {
        ensure!(
            self.limits.cooperative,
            UR_RESULT_ERROR_UNSUPPORTED_FEATURE,
            "this device cannot run cooperative launches"
        );
        let size = group.iter().fold(1usize, |all, &each| all.saturating_mul(each));
        if !(1..=function.max_group_size).contains(&size)
            || self.check_local_memory(function, local).is_err()
        {
            return Ok(0);
        }
        // SAFETY: the function is live, and the output is writable.
        let each: i32 =
            self.on_device.get("reading a kernel's occupancy", |calls, groups| unsafe {
                (calls.groups_per_compute_unit)(groups, function.handle, size as i32, local)
            })?;
        Ok(each.max(0) as u32 * self.limits.compute_units)
    }
}

impl<D: Driver> Kernel for GpuKernel<D> {
    fn info(&self) -> &KernelInfo {
        &self.info
    }

    fn check(&self, shape: &LaunchShape, arguments: &Arguments) -> Result<()> {
        self.dispatch(shape, arguments, |_| Ok(()))
    }

    fn suggest_group_size(&self, shape: &LaunchShape) -> Result<[usize; 3]> {
        Ok(self.choose_group(shape))
    }

    fn max_cooperative_groups(&self, group: [usize; 3], local_memory: usize) -> Result<u32> {
        self.resident_groups(&self.plain, group, local_memory)
    }

    fn set_cache_config(&self, config: ur_kernel_cache_config_t) -> Result<()> {
        // SAFETY: the functions are live.
        self.with_offset.iter().chain([&self.plain]).try_for_each(|function| unsafe {
            let set = |_: &_| self.on_device.driver.set_cache_config(function.handle, config);
            self.on_device.call("setting a kernel's cache", set)
        })
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        Ok(self.plain.handle)
    }
}
