//! The application's kernels.

use std::ffi::c_void;
use std::ptr::null;

use parking_lot::Mutex;
use urchin_abi::*;
use urchin_hal::backend::{self, Argument, Arguments, KernelInfo, LaunchShape, UsmKind};
use urchin_hal::binding::bind;
use urchin_hal::{Error, Result, ensure};

use crate::context::Context;
use crate::device::Device;
use crate::error::{call, create};
use crate::info::info;
use crate::object::Object;
use crate::stream::Slot;
use crate::sys::*;

impl Object<cl_kernel> {
    /// A kernel object stores its arguments, so the caller must keep it locked until the launch.
    pub fn set_argument(
        &self,
        context: &Context,
        index: u32,
        argument: Argument<'_>,
    ) -> Result<()> {
        let (api, kernel) = (self.api, self.raw());
        // SAFETY: the driver copies a value's bytes, and follows no pointer before a launch.
        unsafe {
            match argument {
                Argument::Value(bytes) => {
                    call!(api, clSetKernelArg(kernel, index, bytes.len(), bytes.as_ptr().cast()))
                }
                Argument::Local(size) => call!(api, clSetKernelArg(kernel, index, size, null())),
                Argument::Pointer(address) => match context.foreign.starting_at(address) {
                    Some(buffer) => self.set_buffer(index, buffer),
                    None => call!(
                        context.driver.usm,
                        clSetKernelArgMemPointerINTEL(kernel, index, address as *const c_void)
                    ),
                },
            }
        }
    }

    /// # Safety
    /// The buffer is live.
    pub unsafe fn set_buffer(&self, index: u32, buffer: cl_mem) -> Result<()> {
        let (size, value) = (size_of_val(&buffer), (&raw const buffer).cast());
        // SAFETY: the value is a handle, and the caller vouches for it.
        unsafe { call!(self.api, clSetKernelArg(self.raw(), index, size, value)) }
    }

    /// # Safety
    /// The memory in its arguments stays allocated until it is done.
    #[inline(always)]
    pub unsafe fn enqueue(&self, slot: Slot<'_>, shape: &LaunchShape) -> Result<()> {
        let LaunchShape { dimensions, offset, global, group, .. } = shape;
        let (offset, global) = (offset.as_ptr(), global.as_ptr());
        let group = group.as_ref().map_or(null(), |group| group.as_ptr());
        let (queue, count, waits, event) = slot.parts();
        // SAFETY: each array has three sizes, and the caller vouches for the memory.
        unsafe {
            call!(
                self.api,
                clEnqueueNDRangeKernel(
                    queue,
                    self.raw(),
                    *dimensions,
                    offset,
                    global,
                    group,
                    count,
                    waits,
                    event
                )
            )
        }
    }
}

/// The shape of a launch over one dimension.
pub fn linear_shape(groups: usize, group_size: usize) -> LaunchShape {
    let (global, group) = ([groups * group_size, 1, 1], Some([group_size, 1, 1]));
    LaunchShape { global, group, ..LaunchShape::ONE_ITEM }
}

pub struct Kernel {
    /// Arguments live in the kernel, so it is locked from its first argument to its launch.
    object: Mutex<Object<cl_kernel>>,
    context: Context,
    device: Device,
    info: KernelInfo,
}

impl Kernel {
    pub fn new(context: &Context, device: &Device, object: Object<cl_kernel>) -> Result<Self> {
        allow_indirect_access(&object, device)?;
        let info = describe(&object, device)?;
        let object = Mutex::new(object);
        Ok(Self { object, context: context.clone(), device: device.clone(), info })
    }

    pub fn foreign(context: &Context, device: &Device, object: Object<cl_kernel>) -> Result<Self> {
        let mut kernel = Self::new(context, device, object)?;
        kernel.info.is_left_to_driver = true;
        Ok(kernel)
    }

    /// # Safety
    /// The memory that it names stays allocated until it is done.
    #[inline(always)]
    pub unsafe fn launch(
        &self,
        slot: Slot<'_>,
        shape: &LaunchShape,
        arguments: &Arguments,
    ) -> Result<()> {
        let object = self.object.lock();
        self.prepare(&object, shape, arguments)?;
        // SAFETY: the caller vouches for the memory.
        unsafe { object.enqueue(slot, shape) }
    }

    /// Checks a launch and sets its arguments, whose sizes the driver checks.
    #[inline(always)]
    fn prepare(
        &self,
        object: &Object<cl_kernel>,
        shape: &LaunchShape,
        arguments: &Arguments,
    ) -> Result<()> {
        if shape.cooperative || shape.cluster.is_some() || shape.group_memory > 0 {
            return Err(Error::unsupported(
                "cooperative launches, clusters or scratch group memory",
            ));
        }
        if self.device.is_intel_gpu() {
            check_32_bit_fields(shape)?;
        }
        bind(&self.info, arguments, self.device.local_memory, |index, argument| {
            object.set_argument(&self.context, index, argument)
        })
    }
}

/// Intel's GPU driver cuts a launch's offset and its count of groups to 32 bits, with no error.
fn check_32_bit_fields(shape: &LaunchShape) -> Result<()> {
    let LaunchShape { offset, global, group, .. } = *shape;
    let counts = group.map_or([1; 3], |group| [0, 1, 2].map(|axis| global[axis] / group[axis]));
    ensure!(
        offset.iter().chain(&counts).all(|&field| u32::try_from(field).is_ok()),
        UR_RESULT_ERROR_INVALID_VALUE,
        "the range {global:?} at {offset:?} needs an offset or a count of groups past 32 bits"
    );
    Ok(())
}

/// Lets a kernel follow pointers that it finds in memory or inside a value.
fn allow_indirect_access(kernel: &Object<cl_kernel>, device: &Device) -> Result<()> {
    let (size, yes) = (size_of_val(&CL_TRUE), std::ptr::from_ref(&CL_TRUE).cast());
    for (kind, name) in [
        (UsmKind::Host, CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL),
        (UsmKind::Device, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL),
        (UsmKind::Shared, CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL),
    ] {
        if device.has_usm(kind) {
            // SAFETY: the value is a `cl_bool`.
            unsafe { call!(kernel.api, clSetKernelExecInfo(kernel.raw(), name, size, yes)) }?;
        }
    }
    Ok(())
}

fn describe(kernel: &Object<cl_kernel>, device: &Device) -> Result<KernelInfo> {
    let (api, raw, device) = (kernel.api, kernel.raw(), device.raw());
    // SAFETY: the kernel and the device outlive this function.
    let group = |name| unsafe { info!(api, clGetKernelWorkGroupInfo(raw, device, name)) };
    let required: [usize; 3] = group(CL_KERNEL_COMPILE_WORK_GROUP_SIZE).value()?;
    let required_group_size = (required[0] != 0).then_some(required);
    let max_group_size = group(CL_KERNEL_WORK_GROUP_SIZE).value()?;
    let largest = required_group_size.unwrap_or([max_group_size, 1, 1]);
    // A device without sub-groups refuses these queries.
    let sub_group = |name, range: &[usize]| {
        let (size, range) = (size_of_val(range), range.first().map_or(null(), |_| range.as_ptr()));
        // SAFETY: as above, and the range has the size given.
        let info =
            unsafe { info!(api, clGetKernelSubGroupInfo(raw, device, name, size, range.cast())) };
        info.value::<usize>().unwrap_or(0) as u32
    };
    Ok(KernelInfo {
        name: kernel.info(CL_KERNEL_FUNCTION_NAME).text()?,
        attributes: kernel.info(CL_KERNEL_ATTRIBUTES).text()?,
        takes_scratch_argument: false,
        is_left_to_driver: false,
        argument_count: Some(kernel.info(CL_KERNEL_NUM_ARGS).value()?),
        registers: None,
        spill_size: group(CL_KERNEL_SPILL_MEM_SIZE_INTEL)
            .value::<u64>()
            .ok()
            .map(|size| size as u32),
        max_group_size,
        preferred_group_multiple: group(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE).value()?,
        required_group_size,
        local_memory_size: group(CL_KERNEL_LOCAL_MEM_SIZE).value()?,
        private_memory_size: group(CL_KERNEL_PRIVATE_MEM_SIZE).value()?,
        max_sub_group_size: sub_group(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, &largest).max(1),
        max_sub_groups: sub_group(CL_KERNEL_MAX_NUM_SUB_GROUPS, &[]).max(1),
        required_sub_groups: sub_group(CL_KERNEL_COMPILE_NUM_SUB_GROUPS, &[]),
        required_sub_group_size: sub_group(CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, &[]),
    })
}

impl backend::Kernel for Kernel {
    fn info(&self) -> &KernelInfo {
        &self.info
    }

    fn check(&self, shape: &LaunchShape, arguments: &Arguments) -> Result<()> {
        self.prepare(&self.object.lock(), shape, arguments)
    }

    fn snapshot(&self) -> Result<Box<dyn backend::Kernel>> {
        let object = self.object.lock();
        let api = object.api;
        // SAFETY: the lock keeps launches off the kernel, and the new reference is ours.
        let copy = unsafe { Object::adopt(api, create!(api, clCloneKernel(object.raw()))?) };
        Ok(Box::new(Self::foreign(&self.context, &self.device, copy)?))
    }

    /// The largest group size that still gives each compute unit a group. The driver's own
    /// suggestion needs a queue and the arguments, which are not known here.
    fn suggest_group_size(&self, shape: &LaunchShape) -> Result<[usize; 3]> {
        if let Some(required) = self.info.required_group_size {
            return Ok(required);
        }
        let items = shape.global.iter().fold(1usize, |items, &size| items.saturating_mul(size));
        let share = items / self.device.compute_units.max(1) as usize;
        let mut room = share.max(self.info.preferred_group_multiple).min(self.info.max_group_size);
        Ok(std::array::from_fn(|axis| {
            let (global, most) = (shape.global[axis], room.min(self.device.max_group[axis]));
            let size = (1..=most).rev().find(|&size| global.is_multiple_of(size)).unwrap_or(1);
            room /= size;
            size
        }))
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        Ok(self.object.lock().native())
    }
}
