//! A launch's arguments, for a driver that keeps them in the kernel and checks their sizes itself.

use urchin_abi::{UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX, UR_RESULT_ERROR_OUT_OF_RESOURCES};

use crate::backend::{Argument, Arguments, KernelInfo};
use crate::{Error, Result, ensure};

/// Checks their number, and their local memory against the device's. Then gives each to `set`.
#[inline(always)]
pub fn bind(
    kernel: &KernelInfo,
    arguments: &Arguments,
    local_memory: usize,
    set: impl FnMut(u32, Argument<'_>) -> Result<()>,
) -> Result<()> {
    let is_bare = arguments.is_empty() && kernel.argument_count == Some(0);
    if is_bare && kernel.local_memory_size <= local_memory {
        return Ok(());
    }
    bind_each(kernel, arguments, local_memory, set)
}

#[inline(never)]
fn bind_each(
    kernel: &KernelInfo,
    arguments: &Arguments,
    local_memory: usize,
    mut set: impl FnMut(u32, Argument<'_>) -> Result<()>,
) -> Result<()> {
    let (name, expected) = (&kernel.name, kernel.argument_count.unwrap_or(0) as usize);
    ensure!(
        arguments.len() == expected || (kernel.is_left_to_driver && arguments.len() < expected),
        UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX,
        "kernel {name} takes {expected} arguments, but was given {}",
        arguments.len()
    );
    let needed = arguments.iter().fold(kernel.local_memory_size, |sum, argument| match argument {
        Argument::Local(size) => sum.saturating_add(size),
        Argument::Value(_) | Argument::Pointer(_) => sum,
    });
    ensure!(
        needed <= local_memory,
        UR_RESULT_ERROR_OUT_OF_RESOURCES,
        "kernel {name} needs {needed} bytes of local memory, but the device has {local_memory}"
    );
    for (index, argument) in (0..).zip(arguments.places()) {
        if let Some(argument) = argument
            && let Err(error) = set(index, argument)
        {
            argument.narrowed().map_or(Err(error), |less| set(index, less)).map_err(|error| {
                let message = format!("argument {index} of kernel {name}: {error}");
                Error::driver(error.code(), error.driver_code(), message)
            })?;
        }
    }
    Ok(())
}
