//! The OpenCL backend, for any platform with `cl_intel_unified_shared_memory`.

pub mod alias;
mod buffer;
mod builtin;
mod context;
mod device;
mod error;
mod graph;
mod image;
mod info;
mod kernel;
mod marker;
mod object;
mod peers;
mod platform;
mod program;
mod queries;
mod stream;
pub mod sys;
mod timer;
mod transfer;

pub use platform::discover;
