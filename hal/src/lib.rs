//! What a backend implements, and the vocabulary that it shares with the library.
//!
//! [`backend`] is the interface that a driver is put behind, and [`driver`] opens one. A
//! [`transfer`] is a checked fill or copy, which becomes [`step`]s within a device's [`limits`].

pub mod address_space;
pub mod backend;
pub mod binding;
pub mod clock;
pub mod describe;
pub mod driver;
mod error;
pub mod image;
pub mod kernel_features;
pub mod limits;
pub mod memory;
pub mod offload;
pub mod per_process;
pub mod settings;
pub mod spirv;
pub mod step;
pub mod transfer;

pub use error::{Error, Result};
