//! The exports. Each checks its arguments once, and raw pointers end here.
//!
//! Their doc comments are those of `urchin.h`. All have one safety contract, which is UR's: a
//! handle is null or a live handle of some adapter, and a pointer is null or valid for what the
//! spec says of it.
#![allow(clippy::missing_safety_doc)]

#[macro_use]
mod entry;
#[macro_use]
mod check;

pub mod adapter;
pub mod bindless;
mod buffer;
mod buffer_commands;
mod command_buffer;
mod context;
pub mod destination;
mod device;
mod event;
mod image;
mod kernel;
pub mod launch;
mod loader;
mod ordering;
mod peer;
mod pinning;
pub mod platform;
mod program;
mod program_info;
mod queue;
mod sampler;
mod sharing;
mod transfers;
mod usm;
mod usm_commands;
mod usm_pools;
mod virtual_memory;

pub use adapter::*;
pub use bindless::*;
pub use buffer::*;
pub use buffer_commands::*;
pub use command_buffer::*;
pub use context::*;
pub use device::*;
pub use entry::guard;
pub use event::*;
pub use image::*;
pub use kernel::*;
pub use launch::*;
pub use loader::*;
pub use ordering::*;
pub use peer::*;
pub use pinning::*;
pub use platform::*;
pub use program::*;
pub use program_info::*;
pub use queue::*;
pub use sampler::*;
pub use sharing::*;
pub use usm::*;
pub use usm_commands::*;
pub use usm_pools::*;
pub use virtual_memory::*;
