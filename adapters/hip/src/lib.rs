//! The HIP backend for ROCm 5.6 to 7: AMD's runtime, under the logic that it shares with CUDA.

mod bindless;
pub mod code_object;
mod commands;
pub mod compiler;
mod driver;
mod library;
mod names;
pub mod sys;

use urchin_hal::backend::Discovery;

/// Finds this backend's platforms.
pub fn discover() -> Discovery {
    urchin_cuda_like::discover(driver::Hip::open())
}
