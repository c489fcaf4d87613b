//! What the shared code must know of the driver that it is part of.

use std::sync::OnceLock;

use urchin_sim_engine::Result;

pub struct Vendor {
    /// Returns an error while the driver accepts no calls.
    pub state: fn() -> Result,
    /// The handle of the context that this thread's calls act in.
    pub current_context: fn() -> Result<usize>,
    /// The status that a call returns.
    pub report: fn(Result) -> i32,
    pub compute_units: u32,
    /// The local memory that a launch gets without asking for more.
    pub default_local_memory: usize,
    pub max_local_memory: usize,
    /// The most work-items that a launch may have in one dimension.
    pub max_global_size: u64,
}

static VENDOR: OnceLock<&Vendor> = OnceLock::new();

/// Each simulated driver is a library of its own, so its entry points agree on what the
/// shared code reads.
pub(crate) fn adopt(vendor: &'static Vendor) {
    VENDOR.get_or_init(|| vendor);
}

pub(crate) fn vendor() -> &'static Vendor {
    VENDOR.get().expect("an entry point has named its vendor")
}
