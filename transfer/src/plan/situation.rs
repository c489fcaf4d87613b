//! What the planner is told about a stream, and its answer on where a transfer runs.

use urchin_hal::limits::Limits;
use urchin_hal::memory::Location;
use urchin_hal::transfer::Transfer;

use super::{cpu_cost, cpu_reaches, crossover};

/// What lies ahead of a transfer on its stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StreamState {
    /// Nothing is in flight, and the transfer waits for nothing.
    Idle,
    /// Only Urchin's own work is in flight.
    Busy,
    /// Waits, native work or replays come first. They may still write the caller's pageable
    /// memory, so no source may be read early.
    Waiting,
    /// As `Waiting`, and the application has the stream. It may be capturing the stream into a
    /// graph, which would outlive the bytes in the ring.
    Exposed,
}

impl StreamState {
    pub const ALL: [Self; 4] = [Self::Idle, Self::Busy, Self::Waiting, Self::Exposed];
}

/// Where and when a plan is carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runs {
    /// Short work for the calling thread, which needs no stream. Only on an idle stream.
    OnCpu,
    /// Host steps that the calling thread does now, with the stream to itself. Only on an idle
    /// stream.
    InCall,
    /// Issued to the stream, with no wait and no memory to hold.
    OnDevice,
    /// It holds memory, or is host work that has to wait its turn. Such a plan is right whatever
    /// the stream holds by then.
    Prepared,
}

/// Whether Urchin's kernels can be launched on a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernels {
    Ready,
    /// A compiler is at work. A plan that launches them all the same is [`Runs::Prepared`].
    Loading,
    Absent,
}

/// The stream's state, and what is at hand. The planner asks for the ring and the kernels only
/// where the best route needs them, since an answer may allocate memory or start a compiler.
pub trait Situation {
    fn state(&self) -> StreamState;

    /// Whether the stream's ring can take an upload of `size` bytes now.
    fn has_ring_room(&self, size: usize) -> bool;

    fn kernels(&self) -> Kernels;
}

/// A stream in this state, with everything at hand.
impl Situation for StreamState {
    fn state(&self) -> StreamState {
        *self
    }

    fn has_ring_room(&self, _size: usize) -> bool {
        true
    }

    fn kernels(&self) -> Kernels {
        Kernels::Ready
    }
}

/// How the calling thread does a whole transfer on an idle stream, if it would be done before a
/// worker or a device had started.
#[inline(always)]
pub(super) fn on_calling_cpu(transfer: &Transfer<'_>, limits: &Limits) -> Option<Runs> {
    let reaches = |location: Location| cpu_reaches(location.kind, limits);
    let most = crossover::in_caller_max(limits.processor);
    match transfer {
        // The pattern is read in place, so the fill must not overwrite it.
        Transfer::Fill(fill) if reaches(fill.dst.start) && !fill.spans_its_pattern() => {
            let cost = cpu_cost(fill.width, fill.height);
            if cost <= most {
                return Some(Runs::OnCpu);
            }
            (cost / crossover::IN_CALLER_REPEATS <= fill.pattern.len()).then_some(Runs::InCall)
        }
        Transfer::Copy(copy) if reaches(copy.dst.start) && reaches(copy.src.start) => {
            (cpu_cost(copy.width, copy.height) <= most).then_some(Runs::OnCpu)
        }
        _ => None,
    }
}
