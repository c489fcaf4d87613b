//! The machine behind every simulated driver.
//!
//! A driver is a vendor's C interface over these parts:
//!
//! - [`call()`] and [`release`] wrap each entry point, to count it and to inject faults;
//! - [`Table`] hands out handles, refuses stale ones and reports leaks;
//! - [`memory`] allocates, and knows what any address is;
//! - a [`Stream`] runs [`Command`]s as late, and as far out of order, as it may;
//! - [`violation!`] records a broken rule, which fails the process at its exit.
//!
//! Everything may be called from any thread. Work runs on whichever thread waits or polls.

mod arena;
mod call;
mod controls;
pub mod entry;
mod error;
pub mod exports;
mod graph;
pub mod kernels;
mod launch;
pub mod memory;
mod op;
pub mod pages;
mod pointers;
mod rect;
mod scheduler;
pub mod settings;
pub mod sharing;
mod stream;
pub mod suite;
mod table;
pub mod verdict;

pub use call::{call, device_state, infallible, lose_device, release};
pub use controls::write_text;
pub use error::{Error, Result};
pub use graph::{Graph, Node};
pub use launch::Launch;
pub use op::{Op, Pattern};
pub use pointers::{Address, In, Out, Text};
pub use rect::Rect;
pub use stream::{Command, Signal, Stream, count_commands, is_in_use, now};
pub use table::Table;
