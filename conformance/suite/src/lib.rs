//! A conformance suite for any Unified Runtime adapter, reached through its C interface alone.
//!
//! A [`Case`] is either code or a list of [`Script`]s: fills and copies as data, whose every byte
//! a model predicts. The [`Runner`] has a child process run each, so it outlives a crash or a hang
//! and can shrink the script that caused one.

#[macro_use]
mod outcome;
mod case;
mod cases;
mod choice;
mod driver;
mod importer;
mod kernels;
mod report;
mod rig;
mod runner;
mod script;
mod spinner;
mod stall;
mod stream;

pub use case::{Case, Demand};
pub use cases::{Seeds, all_cases};
pub use choice::{Choice, Subject};
pub use outcome::Outcome;
pub use report::{Entry, Report, Status};
pub use runner::{Runner, Settings, serve};
pub use script::Script;
