//! A kernel's arguments.

use std::ffi::c_void;
use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::backend::Argument;
use urchin_hal::{Result, ensure};

use super::mem::Mem;
use super::pointers::{known_flags, unknown};
use crate::core::buffer::Use;
use crate::core::handle::Handle;
use crate::core::image::{Image, KeptObject, Sampler};
use crate::core::program::{Binding, Kernel};

/// Both limits exceed what any driver accepts. They bound the memory that a wrong index or size can
/// cost.
const MAX_COUNT: u32 = 8192;
const MAX_SIZE: usize = 64 << 10;

#[inline(always)]
pub fn index(kernel: &Kernel, index: u32, binding: &Binding<'_>) -> Result<usize> {
    let info = &kernel.first.info;
    let count = info.argument_count.unwrap_or(MAX_COUNT);
    let is_scratch =
        || info.takes_scratch_argument && matches!(binding, Binding::Plain(Argument::Local(_)));
    ensure!(
        index < count || index == count && is_scratch(),
        UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX,
        "kernel {} has no argument {index}",
        info.name
    );
    Ok(index as usize)
}

#[inline(always)]
pub unsafe fn read<'a>(
    kernel: &Kernel,
    argument: &ur_exp_kernel_arg_properties_t,
) -> Result<(usize, Binding<'a>)> {
    let ur_exp_kernel_arg_properties_t { r#type, size, value: given, .. } = *argument;
    // SAFETY: the type names the member of the union that is set.
    let binding = unsafe {
        match r#type {
            UR_EXP_KERNEL_ARG_TYPE_VALUE => value(given.value, size)?,
            UR_EXP_KERNEL_ARG_TYPE_POINTER => {
                Binding::Plain(Argument::Pointer(given.pointer as usize))
            }
            UR_EXP_KERNEL_ARG_TYPE_MEM_OBJ => {
                memory(kernel, given.memObjTuple.hMem, given.memObjTuple.flags)?
            }
            UR_EXP_KERNEL_ARG_TYPE_LOCAL => local(size)?,
            UR_EXP_KERNEL_ARG_TYPE_SAMPLER => sampler(kernel, given.sampler)?,
            other => return Err(unknown("type of argument", other.0)),
        }
    };
    Ok((index(kernel, argument.index, &binding)?, binding))
}

#[inline]
pub unsafe fn value<'a>(pArgValue: *const c_void, size: usize) -> Result<Binding<'a>> {
    address!(pArgValue)?;
    ensure!(
        (1..=MAX_SIZE).contains(&size),
        UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE,
        "an argument has 1 to {MAX_SIZE} bytes, not {size}"
    );
    // SAFETY: the value has that many bytes.
    Ok(Binding::Plain(Argument::Value(unsafe {
        std::slice::from_raw_parts(pArgValue.cast(), size)
    })))
}

#[inline]
pub fn local<'a>(size: usize) -> Result<Binding<'a>> {
    ensure!(
        size > 0,
        UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE,
        "a local argument has no bytes"
    );
    Ok(Binding::Plain(Argument::Local(size)))
}

/// A buffer or an image. A null one is a null pointer.
#[inline]
pub unsafe fn memory<'a>(
    kernel: &Kernel,
    memory: ur_mem_handle_t,
    access: ur_mem_flags_t,
) -> Result<Binding<'a>> {
    let writes = known_flags("memory", access, UR_MEM_FLAGS_MASK)? != UR_MEM_FLAG_READ_ONLY;
    if memory.is_null() {
        return Ok(Binding::Plain(Argument::Pointer(0)));
    }
    // SAFETY: the handle is live.
    match unsafe { Mem::from_raw(memory) }? {
        Mem::Buffer(buffer) => Ok(Binding::Buffer(Use::whole(buffer.share(), writes))),
        Mem::Image(image) => object(kernel, &image.kept, Image::INVALID),
    }
}

#[cold]
unsafe fn sampler<'a>(kernel: &Kernel, sampler: ur_sampler_handle_t) -> Result<Binding<'a>> {
    // SAFETY: the handle is null or live.
    object(kernel, &unsafe { Sampler::from_raw(sampler) }?.kept, Sampler::INVALID)
}

#[cold]
fn object<'a>(kernel: &Kernel, kept: &Arc<KeptObject>, code: ur_result_t) -> Result<Binding<'a>> {
    kept.check_context(&kernel.context, code).map(|()| Binding::Object(Arc::clone(kept)))
}
