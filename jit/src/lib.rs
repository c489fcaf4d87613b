//! Runs SPIR-V programs on backends whose drivers take none.
//!
//! 1. A [`TranslatedModule`] reads, specializes and links SPIR-V. Building it compiles nothing.
//! 2. Creating a kernel gives the backend's [`Runner`] a [`KernelSource`].
//! 3. [`KernelSource::compile`] translates that kernel to C++ and looks for its binary in the
//!    [`Cache`]. On a miss it calls the device's [`Compiler`]. No lock is held meanwhile.
//! 4. At a launch, the kernel's [`Signature`] checks and lays out the arguments.

mod binary;
mod cache;
mod compiler;
mod cxx;
mod module;
mod nvrtc;
mod rtc;
mod signature;

pub use cache::{Cache, Usage};
pub use compiler::{Compiler, file_at, file_identity};
pub use cxx::Cxx;
pub use module::{Globals, KernelSource, Runner, TranslatedModule};
pub use nvrtc::Nvrtc;
pub use rtc::Rtc;
pub use signature::Signature;
