//! What a command does when its turn comes.

use std::sync::Arc;

use crate::memory::{self, Allocation};
use crate::{Error, Graph, Launch, Rect, Result, Signal, require};

#[derive(Clone, Default)]
pub enum Op {
    #[default]
    Nothing,
    /// The pattern starts anew in each row.
    Fill {
        dst: Rect,
        pattern: Pattern,
    },
    /// Both sides have one width and height.
    Copy {
        dst: Rect,
        src: Rect,
    },
    Launch(Arc<Launch>),
    Graph(Arc<Graph>),
    Reset(Signal),
    /// Anything else. It runs under the scheduler's lock, so it may use [`memory`] and read a
    /// [`Signal`], but neither submit nor wait nor free.
    Call(Arc<dyn Fn() + Send + Sync>),
}

#[derive(Clone, Debug)]
pub enum Pattern {
    Value(Vec<u8>),
    /// The caller's memory, read only when the fill runs.
    Borrowed {
        address: usize,
        size: usize,
    },
}

impl Op {
    /// Refuses what every driver must: a range that leaves its allocation, a fill of pageable
    /// memory, a copy onto itself. The scheduler checks again when the work runs.
    pub fn check(&self) -> Result {
        const INVALID: Error = Error::InvalidValue;
        match self {
            Self::Fill { dst, .. } if !dst.is_empty() => {
                require!(dst.locate()?.is_some(), INVALID, "a fill of pageable memory: {dst:x?}");
            }
            Self::Copy { dst, src } if !dst.is_empty() => {
                dst.locate()?;
                src.locate()?;
                require!(!dst.overlaps(src), INVALID, "a copy overlaps: {dst:x?} and {src:x?}");
            }
            _ => {}
        }
        Ok(())
    }

    pub(crate) fn uses(&self, allocation: &Allocation) -> bool {
        let inside = |address| allocation.range().contains(&address);
        match self {
            Self::Fill { dst, pattern: Pattern::Borrowed { address, .. } } => {
                inside(dst.address) || inside(*address)
            }
            Self::Fill { dst, .. } => inside(dst.address),
            Self::Copy { dst, src } => inside(dst.address) || inside(src.address),
            Self::Launch(launch) => launch.pointers().any(inside),
            Self::Graph(graph) => graph.nodes.iter().any(|node| node.op.uses(allocation)),
            Self::Nothing | Self::Reset(_) | Self::Call(_) => false,
        }
    }

    /// Whether it is a kernel that cannot end until the host has set a flag.
    pub(crate) fn waits_for_host(&self) -> bool {
        matches!(self, Self::Launch(launch) if crate::suite::is_waiting(launch))
    }

    /// Does the work on this thread. An error is a fault of the device.
    ///
    /// # Safety
    /// The pageable memory that it names is valid.
    pub(crate) unsafe fn run(&self, random: &mut fastrand::Rng) -> Result {
        self.check().map_err(|_| Error::IllegalAddress)?;
        match self {
            Self::Nothing => {}
            // SAFETY: the range was just checked, and the caller vouches for a borrowed pattern.
            Self::Fill { dst, pattern } => unsafe { fill(dst, pattern) },
            Self::Copy { dst, src } => {
                for (to, from) in dst.rows().zip(src.rows()) {
                    // SAFETY: each side was just checked, or is vouched for.
                    unsafe { to.copy_from(from, dst.width) };
                }
            }
            // SAFETY: passed on from the caller.
            Self::Launch(launch) => unsafe { launch.run(random) }?,
            Self::Graph(graph) => {
                for node in graph.shuffled(random) {
                    // SAFETY: passed on from the caller.
                    unsafe { node.op.run(random) }?;
                }
            }
            Self::Reset(signal) => signal.reset(),
            Self::Call(function) => function(),
        }
        Ok(())
    }
}

unsafe fn fill(dst: &Rect, pattern: &Pattern) {
    let (source, size) = match pattern {
        Pattern::Value(bytes) => (bytes.as_ptr(), bytes.len()),
        Pattern::Borrowed { address, size } => (memory::backing(*address).cast_const(), *size),
    };
    // Doubling stops at a block that stays in the cache.
    let block = size * ((64 << 10) / size.max(1)).max(1);
    for row in dst.rows().filter(|_| size > 0) {
        let mut done = size.min(dst.width);
        // SAFETY: every write ends within the row, and the caller vouches for row and pattern.
        unsafe {
            row.copy_from(source, done);
            while done < dst.width {
                let run = done.min(block).min(dst.width - done);
                row.add(done).copy_from_nonoverlapping(row, run);
                done += run;
            }
        }
    }
}
