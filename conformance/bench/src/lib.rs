//! Measures Urchin beside the raw driver and beside other adapters, through the C ABI alone.
//!
//! [`rows`] lists what to measure, each [`Row`] with its targets. A [`Bench`] times a row's
//! contenders in turns and verifies what they wrote. A [`Report`] becomes a table, JSON or plots.

mod adapter;
mod catalog;
mod driver;
mod empty_kernel;
mod measure;
mod overlap;
mod plot;
mod process;
mod report;
mod row;
mod sweep;
mod table;
mod timing;
mod translated;
mod verify;
mod whole_programs;
mod work;
mod workspace;

pub use adapter::Peer;
pub use catalog::{Selection, rows};
pub use measure::{Bench, Setup};
pub use plot::plots;
pub use process::first_fill;
pub use report::Report;
pub use row::Row;
pub use whole_programs::measure as measure_programs;
