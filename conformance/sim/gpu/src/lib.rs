//! The objects and rules that CUDA's driver API and HIP share.
//!
//! A function here takes the C arguments of the entry point that it plays. A vendor's crate gives
//! it its name with [`entry_points!`], and adds what is its own.

pub mod array;
pub mod capture;
pub mod code;
pub mod context;
pub mod device;
pub mod entry;
pub mod event;
pub mod external;
pub mod graph;
pub mod launch;
pub mod memory;
pub mod module;
mod sampling;
pub mod sharing;
pub mod startup;
pub mod status;
pub mod stream;
pub mod texture;
pub mod transfer;
mod vendor;
pub mod virtual_memory;

pub use urchin_sim_engine::{Address, In, Out, Text};
pub use vendor::Vendor;
use vendor::vendor;
