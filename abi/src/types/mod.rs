//! UR's types and values as oneAPI 2026.2 has them.
//!
//! A C caller can pass any integer as an enum, so enums are integer newtypes with constants.

mod adapter;
mod base;
mod bindless;
mod buffer;
mod command_buffer;
mod context;
mod device;
mod device_info;
mod event;
mod image;
mod kernel;
mod program;
mod queue;
mod usm;
mod virtual_memory;

pub use adapter::*;
pub use base::*;
pub use bindless::*;
pub use buffer::*;
pub use command_buffer::*;
pub use context::*;
pub use device::*;
pub use device_info::*;
pub use event::*;
pub use image::*;
pub use kernel::*;
pub use program::*;
pub use queue::*;
pub use usm::*;
pub use virtual_memory::*;
