//! The objects behind UR's handles, written once for every backend.

pub mod adapter;
pub mod backends;
pub mod bindless;
pub mod buffer;
pub mod command_buffer;
pub mod context;
pub mod device;
pub mod device_info;
pub mod event;
pub mod external;
pub mod handle;
pub mod image;
pub mod memory;
pub mod paging;
pub mod process;
pub mod program;
pub mod queue;
pub mod selector;
pub mod spirv_platform;
pub mod submission;
pub mod virtual_memory;
