//! The Level Zero backend.

mod buffer;
mod builtin;
mod command_queue;
mod context;
mod device;
mod error;
mod events;
mod features;
mod free_memory;
mod graph;
mod kernel;
mod list;
mod marker;
mod module;
mod object;
mod oversized;
mod pinning;
mod platform;
mod queries;
mod sharing;
mod stream;
pub mod sys;
mod timer;
mod virtual_memory;

pub use platform::discover;
