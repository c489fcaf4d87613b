//! Bindless images, and memory and semaphores of other APIs.

pub mod copy;
mod external_memory;
mod handles;
mod memory;
mod semaphores;

pub use copy::urBindlessImagesImageCopyExp;
pub use external_memory::*;
pub use handles::*;
pub use memory::*;
pub use semaphores::*;
use urchin_abi::*;
use urchin_hal::{Result, ensure};

use super::check::pointers::chained;
use crate::core::context::Context;
use crate::core::device::Device;
use crate::core::handle::{Borrowed, Handle};

/// The context and the device that most of these calls start with.
struct ContextAndDevice<'a> {
    context: Borrowed<'a, Context>,
    device: Borrowed<'a, Device>,
    /// The device's place in the context.
    index: usize,
}

impl ContextAndDevice<'_> {
    unsafe fn new(context: ur_context_handle_t, device: ur_device_handle_t) -> Result<Self> {
        // SAFETY: each handle is null or live.
        let (context, device) = unsafe { (Context::from_raw(context)?, Device::from_raw(device)?) };
        Ok(Self { index: context.index_of(&device)?, context, device })
    }
}

/// The open file descriptor in a description's chain.
unsafe fn file_descriptor(chain: *const std::ffi::c_void) -> Result<i32> {
    // SAFETY: it is the spec's structure of that type.
    let link: Option<&ur_exp_file_descriptor_t> =
        unsafe { chained(chain, UR_STRUCTURE_TYPE_EXP_FILE_DESCRIPTOR) };
    let code = UR_RESULT_ERROR_INVALID_VALUE;
    let Some(&ur_exp_file_descriptor_t { fd, .. }) = link else {
        urchin_hal::bail!(code, "the description's chain has no file descriptor");
    };
    // SAFETY: the call only reads the descriptor's flags.
    ensure!(unsafe { libc::fcntl(fd, libc::F_GETFD) } != -1, code, "{fd} is no open file");
    Ok(fd)
}
