//! What happens when a driver runs short of memory.

use std::sync::Weak;

use parking_lot::Mutex;
use urchin_abi::*;
use urchin_hal::Result;

/// Something that holds memory of a driver's that the application has no use for.
pub trait Reclaim: Send + Sync {
    /// Gives all of it back, and waits for work that still uses some unless that is behind a gate.
    fn reclaim(&self);
}

static HOLDERS: Mutex<Vec<Weak<dyn Reclaim>>> = Mutex::new(Vec::new());

pub fn register(holder: Weak<dyn Reclaim>) {
    let mut holders = HOLDERS.lock();
    holders.retain(|holder| holder.strong_count() > 0);
    holders.push(holder);
}

/// Runs something that allocates. If memory is short, gives back all that any context only
/// keeps for speed, and runs it once more. The caller holds no queue's lock.
pub fn reclaiming<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    const SHORTAGES: [ur_result_t; 3] = [
        UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
        UR_RESULT_ERROR_OUT_OF_HOST_MEMORY,
        UR_RESULT_ERROR_OUT_OF_RESOURCES,
    ];
    match attempt() {
        Err(error) if SHORTAGES.contains(&error.code()) => {
            log::info!("giving cached memory back: {error}");
            let holders = HOLDERS.lock().clone();
            holders.iter().filter_map(Weak::upgrade).for_each(|holder| holder.reclaim());
            attempt()
        }
        result => result,
    }
}
