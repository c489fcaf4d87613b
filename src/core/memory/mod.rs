//! A context's memory: which allocations exist, which are kept for reuse, and when one may go.

mod cache;
mod heap;
mod pool;
mod reaper;
mod recent;

pub use heap::{Found, Heap, Placement};
pub use pool::Pool;
pub use reaper::Reaper;
pub use recent::View;
use urchin_abi::*;
use urchin_hal::Result;

use super::context::Context;

/// Runs something that allocates. If memory is short, gives back all that any context only
/// keeps for speed, and runs it once more.
pub fn reclaiming<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    const SHORTAGES: [ur_result_t; 3] = [
        UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
        UR_RESULT_ERROR_OUT_OF_HOST_MEMORY,
        UR_RESULT_ERROR_OUT_OF_RESOURCES,
    ];
    match attempt() {
        Err(error) if SHORTAGES.contains(&error.code()) => {
            log::info!("giving cached memory back: {error}");
            Context::all().iter().for_each(|context| context.reclaim());
            attempt()
        }
        result => result,
    }
}
