//! The backend that CUDA and HIP share, generic over a [`Driver`].
//!
//! HIP was modelled on CUDA, so most calls have one signature in both and a backend only names
//! them, in [`Calls`]. What differs in shape or behaviour is a method of [`Driver`].

pub mod constants;
mod context;
mod device;
mod driver;
pub mod elf;
mod event_clock;
pub mod external;
mod graph;
mod group_size;
pub mod images;
mod kernel;
mod lowering;
mod marker;
mod module;
mod on_device;
mod owned;
mod parameters;
pub mod pinning;
mod queries;
pub mod sharing;
pub mod status;
mod stream;
mod translated;
pub mod virtual_memory;

pub use device::discover;
pub use driver::{
    Architecture, Attribute, Calls, Code, Command, Declared, Dispatch, Driver, Handle, Place,
    Vendor, WordFill, list, text, text_at,
};
