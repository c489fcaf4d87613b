//! Where HIP's streams, events and graphs are less forgiving than CUDA's.

use parking_lot::Mutex;
use urchin_sim_engine::{Error, Result, require};
use urchin_sim_gpu::{Address, Out, capture, event, graph, memory, stream};

use crate::version::since;

const INVALID: Error = Error::InvalidValue;
/// `hipStreamLegacy`.
const LEGACY: usize = 1;
/// The depth of recursion that a thread's stack is taken to have room for.
const MAX_CHAIN: usize = 8192;

/// The events that a thread is waiting for. It holds their locks meanwhile.
static AWAITED: Mutex<Vec<usize>> = Mutex::new(Vec::new());

/// A stream for one of the calls that do not know the legacy name.
pub fn by_address(handle: usize) -> Result<usize> {
    require!(handle != LEGACY, INVALID, "the runtime would read hipStreamLegacy as a stream");
    Ok(handle)
}

pub fn destroy(handle: usize) -> Result {
    let finished = stream::synchronize(handle);
    stream::destroy(handle).and(finished)
}

/// A prefetch blocks its caller, except in later releases of ROCm 7.
pub fn prefetch(address: Address, size: usize, location: i32, handle: usize) -> Result {
    memory::prefetch(address, size, location, handle).and_then(|()| stream::synchronize(handle))
}

pub fn unlocked(event: usize) -> Result<usize> {
    let is_free = !AWAITED.lock().contains(&event);
    require!(is_free, INVALID, "the call would block, since another thread waits for the event");
    Ok(event)
}

pub fn synchronize_event(event: usize) -> Result {
    AWAITED.lock().push(event);
    let outcome = event::synchronize(event);
    AWAITED.lock().retain(|&awaited| awaited != event);
    outcome
}

pub fn instantiate(executable: Out<usize>, handle: usize, flags: u64) -> Result {
    let depth = graph::longest_chain(handle)?;
    require!(depth <= MAX_CHAIN, INVALID, "a chain of {depth} nodes may overflow the stack");
    graph::instantiate(executable, handle, flags)
}

/// From ROCm 6.2, a query or a wait looks at the event's stream as it is now (`ihipEventQuery`).
pub fn askable(event: usize) -> Result<usize> {
    if since(6, 2) { event::expect_no_capture_on_its_stream(event) } else { Ok(()) }.map(|()| event)
}

/// Before ROCm 6.1, a query or a wait of a stream ignores the thread's capture mode
/// (`StreamCaptureOngoing`).
pub fn beside_captures(stream: usize) -> Result<usize> {
    if since(6, 1) || stream == 0 { Ok(()) } else { capture::expect_none_global() }.map(|()| stream)
}
