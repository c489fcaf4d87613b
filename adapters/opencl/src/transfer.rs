//! Carrying out the planner's steps.

use std::ffi::c_void;

use urchin_hal::backend::Argument;
use urchin_hal::memory::Rows;
use urchin_hal::step::{KernelFill, KernelPattern, Step};
use urchin_hal::{Error, Result};
use urchin_transfer::kernels::{self, Target};

use crate::builtin::Source;
use crate::context::Context;
use crate::device::Device;
use crate::error::call;
use crate::kernel::linear_shape;
use crate::object::Object;
use crate::stream::Slot;
use crate::sys::{CL_FALSE, cl_kernel};

/// Carries out the fills and copies of one stream.
pub struct Transfers {
    /// In the order of `kernels::NAMES`. Each stream has its own, because a kernel object stores
    /// its arguments.
    kernels: [Option<Object<cl_kernel>>; kernels::NAMES.len()],
    context: Context,
    device: Device,
}

impl Transfers {
    pub fn new(context: &Context, device: &Device) -> Self {
        Self { kernels: Default::default(), context: context.clone(), device: device.clone() }
    }

    /// # Safety
    /// The memory that it names stays allocated until it is done.
    pub unsafe fn enqueue(&mut self, slot: Slot<'_>, step: &Step<'_>) -> Result<()> {
        let (usm, (queue, count, waits, event)) = (&self.context.driver.usm, slot.parts());
        // SAFETY: the caller vouches for the memory, and the driver copies a pattern at once.
        unsafe {
            match *step {
                // The driver's fill accepts only USM, and the storage of a `cl_mem` is not USM.
                Step::NativeFill { dst, size, pattern }
                    if self.context.foreign.contain(dst.address) =>
                {
                    let (dst, pattern) =
                        (Rows { start: dst, pitch: size }, KernelPattern::Inline(pattern));
                    let fill = KernelFill { dst, width: size, height: 1, pattern };
                    self.launch(slot, &Step::FillKernel(fill))
                }
                Step::NativeFill { dst, size, pattern } => {
                    let (dst, len) = (dst.address as *mut c_void, pattern.len());
                    let bytes = pattern.as_ptr().cast();
                    call!(
                        usm,
                        clEnqueueMemFillINTEL(queue, dst, bytes, len, size, count, waits, event)
                    )
                }
                Step::NativeCopy { dst, src, size } => {
                    let (dst, src) = (dst.address as *mut c_void, src.address as *const c_void);
                    call!(
                        usm,
                        clEnqueueMemcpyINTEL(queue, CL_FALSE, dst, src, size, count, waits, event)
                    )
                }
                _ => self.launch(slot, step),
            }
        }
    }

    /// # Safety
    /// As for `enqueue`.
    unsafe fn launch(&mut self, slot: Slot<'_>, step: &Step<'_>) -> Result<()> {
        let Self { kernels, context, device } = self;
        let (source, names) = Source::of_transfers(device);
        let call = match source {
            Source::CpuTransfers => kernels::on_cpu::lower(step),
            _ => kernels::lower(step, &Target { compute_units: device.compute_units }),
        };
        let call = call.ok_or_else(|| Error::unsupported("2D copies"))?;
        let kernel = match &mut kernels[call.kernel] {
            Some(kernel) => kernel,
            absent => absent.insert(context.programs.kernel(
                context,
                device,
                source,
                names[call.kernel],
            )?),
        };
        kernel.set_argument(context, 0, Argument::Pointer(call.dst))?;
        kernel.set_argument(context, 1, Argument::Pointer(call.src))?;
        kernel.set_argument(context, 2, Argument::Value(call.params()))?;
        let shape = linear_shape(call.groups as usize, call.group_size as usize);
        // SAFETY: the caller vouches for the memory.
        unsafe { kernel.enqueue(slot, &shape) }
    }
}
