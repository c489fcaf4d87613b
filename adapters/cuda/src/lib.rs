//! The CUDA backend: NVIDIA's driver API, under the logic that it shares with HIP.

mod bindless;
mod commands;
mod declarations;
mod driver;
mod image;
mod jit;
mod names;
pub mod nvml;
pub mod sys;

use urchin_hal::backend::Discovery;

/// Finds this backend's platforms.
pub fn discover() -> Discovery {
    urchin_cuda_like::discover(driver::Cuda::open())
}
