//! Work that runs on another engine or device, and keeps its place in its own stream's order.

use std::collections::VecDeque;

use urchin_hal::Result;
use urchin_hal::backend::{Marker, Stream, Work};

/// Serves one main stream, and is dropped once that is idle but before it is dropped itself.
pub struct SideStream {
    /// Before the stream, which has to outlive its markers.
    detours: VecDeque<Detour>,
    stream: Box<dyn Stream>,
}

/// The markers around one piece of work, which are kept while a stream may wait for them.
struct Detour {
    departure: Box<dyn Marker>,
    _arrival: Box<dyn Marker>,
}

impl SideStream {
    pub fn new(stream: Box<dyn Stream>) -> Self {
        Self { detours: VecDeque::new(), stream }
    }

    /// Runs `work` here, after all that `main` holds and before all that it is given later.
    ///
    /// # Safety
    /// The memory that it names stays allocated until it is done.
    pub unsafe fn submit(&mut self, main: &dyn Stream, work: &Work<'_>) -> Result<()> {
        // The main stream is past a detour once it has set out on the next.
        while self.detours.get(1).is_some_and(|next| next.departure.is_reached().unwrap_or(false)) {
            self.detours.pop_front();
        }
        let (departure, mut arrival) = (main.record(false)?, None);
        let mut travel = || {
            self.stream.wait_for(&*departure)?;
            // SAFETY: the caller's promise.
            unsafe { self.stream.submit(work) }?;
            main.wait_for(&**arrival.insert(self.stream.record(false)?))
        };
        // After a failure the main stream does not follow this one, so nothing may be left on it.
        travel().map_err(|error| self.stream.settled(error))?;
        self.detours.extend(arrival.map(|arrival| Detour { departure, _arrival: arrival }));
        Ok(())
    }
}
