//! A buffer with a copy on each device that has used it. A command's bytes are fetched into its
//! device's copy ahead of it.
//!
//! The application cannot see a fetch, so each carries its own dependencies:
//!
//! 1. A fetch from another device waits for what its command waits for. The application orders its
//!    own commands, so that covers the last write to those bytes.
//! 2. The command waits for its fetches, and so does any later command or fetch that touches the
//!    same bytes of that copy while they are under way.
//! 3. A fetch from lent memory is done during the call. No command writes the bytes that lent
//!    memory still holds, so it has nothing to wait for, and holds up no other command.
//! 4. A command takes no byte between its rows from another device, which may be writing there.

use std::cmp::Reverse;
use std::ops::Range;
use std::slice;
use std::sync::Arc;

use urchin_hal::Result;
use urchin_hal::backend::UsmKind;
use urchin_hal::memory::Rows;
use urchin_hal::transfer::{RectCopy, Transfer};

use super::holders::Holders;
use super::replica::Replica;
use super::spans::{Solid, Strided, clipped, joined};
use crate::core::context::Context;
use crate::core::device::Device;
use crate::schedule::{Completion, Dependencies};

/// The index of lent memory among the copies of a buffer that has any.
const LENT: usize = 0;

/// What a command does to the bytes that it acquires.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Access {
    Read,
    Write,
    /// It is allowed to write, though the buffer was made `READ_ONLY`. Other devices see what it
    /// writes, which libsycl counts on. Lent memory may be write-protected, and does not.
    WriteOnDevices,
}

/// The bytes that a command needs.
pub struct Wanted<'a> {
    /// From the first byte to the last.
    pub extent: Range<usize>,
    /// The bytes themselves, counted from `origin`, unless they are all of the extent.
    pub solids: &'a [Solid],
    pub origin: usize,
    pub access: Access,
}

pub struct Roaming {
    size: usize,
    replicas: Vec<Replica>,
    /// Counts the fetches that are under way as done.
    holders: Holders,
    fetches: Vec<Fetch>,
}

/// A copy between two devices that may still be under way.
struct Fetch {
    /// From its first byte to its last.
    range: Range<usize>,
    source: usize,
    target: usize,
    end: Arc<Completion>,
}

impl Roaming {
    /// `first` holds the initial bytes.
    pub fn new(size: usize, first: Option<Replica>) -> Self {
        let holders = Holders::new(size, first.as_ref().map(|_| 0));
        Self { size, replicas: first.into_iter().collect(), holders, fetches: Vec::new() }
    }

    /// The copy that `device` uses, which is allocated on first use.
    pub fn replica(&mut self, context: &Context, device: &Arc<Device>) -> Result<&Replica> {
        self.index_for(context, device).map(|index| &self.replicas[index])
    }

    pub fn replicas(&self) -> &[Replica] {
        &self.replicas
    }

    pub fn home(&self, offset: usize) -> Option<Arc<Device>> {
        Some(Arc::clone(&self.replicas[self.holders.holder(offset)?].device))
    }

    pub fn newer_than_lent(&self, range: &Range<usize>) -> Vec<Range<usize>> {
        joined(self.holders.missing(range.clone(), LENT).map(|(part, _)| part))
    }

    /// Fetches what `device` lacks, and adds to the `waits` of the command that needs it.
    /// `submit` starts one copy after the given waits, and gives its end unless it is done.
    pub fn acquire(
        &mut self,
        context: &Context,
        device: &Arc<Device>,
        wanted: &Wanted<'_>,
        waits: &mut Dependencies,
        mut submit: impl FnMut(&Transfer<'_>, Dependencies) -> Result<Option<Arc<Completion>>>,
    ) -> Result<()> {
        let target = self.index_for(context, device)?;
        self.fetches.retain(|fetch| !fetch.end.is_over());
        let rows = self.rows_of(wanted, target);
        let ranges = rows.as_deref().unwrap_or(slice::from_ref(&wanted.extent));
        let (missing, mut arrivals) = self.lacking(wanted, ranges, target);
        // A failure leaves the holders as they were, so the next command fetches again.
        for (parts, source) in missing {
            let (width, height, pitch) = (parts.first.len(), parts.count, parts.pitch);
            let [dst, src] = [target, source].map(|index| Rows {
                start: self.replicas[index].location(device).offset(parts.first.start),
                pitch,
            });
            let (copy, range) =
                (Transfer::Copy(RectCopy { dst, src, width, height }), parts.extent());
            if self.replicas[source].is_lent() {
                // SAFETY: both copies are live, and no command uses bytes that only lent memory has.
                unsafe { context.transfer_now(device, &copy) }?;
            } else {
                let earlier = self.fetches_into(source, &range).map(|(fetch, _)| &fetch.end);
                let after = waits.iter().chain(&arrivals).chain(earlier).cloned().collect();
                if let Some(end) = submit(&copy, after)? {
                    // It ends after those that it waits for, and so stands for them.
                    arrivals = [Arc::clone(&end)].into_iter().collect();
                    self.fetches.push(Fetch { range, source, target, end });
                }
            }
        }
        waits.extend(arrivals);
        let replicas = &self.replicas;
        self.holders.grant(ranges, target, |other| match wanted.access {
            Access::Read => true,
            Access::Write => false,
            Access::WriteOnDevices => replicas[other].is_lent(),
        });
        Ok(())
    }

    /// The exact bytes, if taking their whole extent could take others from another device.
    fn rows_of(&self, wanted: &Wanted<'_>, target: usize) -> Option<Vec<Range<usize>>> {
        let is_on_device = |(_, source): (_, usize)| !self.replicas[source].is_lent();
        let needs_rows = !wanted.solids.is_empty()
            && self.holders.missing(wanted.extent.clone(), target).any(is_on_device);
        needs_rows.then(|| joined(wanted.solids.iter().flat_map(|it| it.runs(wanted.origin))))
    }

    /// What `target` has to fetch of `ranges` and from which copy, and the fetches to wait for.
    fn lacking(
        &self,
        wanted: &Wanted<'_>,
        ranges: &[Range<usize>],
        target: usize,
    ) -> (Vec<(Strided, usize)>, Dependencies) {
        let lacks = |range: &Range<usize>| self.holders.missing(range.clone(), target);
        let (mut missing, mut arrivals) =
            (Vec::from_iter(ranges.iter().flat_map(lacks)), Dependencies::new());
        for (fetch, shared) in self.fetches_into(target, &wanted.extent) {
            // A fetch that is not in a stream yet may be behind a host task, which this command does
            // not depend on. A reader fetches those bytes again rather than wait for the task.
            let parts = || clipped(ranges, shared.clone());
            let source_has = |part| self.holders.missing(part, fetch.source).next().is_none();
            if wanted.access == Access::Read && !fetch.end.is_issued() && parts().all(source_has) {
                missing.extend(parts().map(|part| (part, fetch.source)));
            } else if parts().next().is_some() {
                arrivals.push(Arc::clone(&fetch.end));
            }
        }
        missing.sort_by_key(|(part, source)| (*source, part.start, Reverse(part.end)));
        missing
            .dedup_by(|(part, source), (earlier, same)| source == same && part.end <= earlier.end);
        let mut copies: Vec<(Strided, usize)> = Vec::new();
        for (part, source) in missing {
            if !copies.last_mut().is_some_and(|(rows, same)| *same == source && rows.append(&part))
            {
                copies.push((Strided::single(part), source));
            }
        }
        (copies, arrivals)
    }

    fn index_for(&mut self, context: &Context, device: &Arc<Device>) -> Result<usize> {
        // A map takes lent memory to be a copy, so no device works on it even if it could.
        let is_used = |replica: &Replica| !replica.is_lent() && replica.serves(device);
        if let Some(index) = self.replicas.iter().position(is_used) {
            return Ok(index);
        }
        self.replicas.push(Replica::allocate(context, device, UsmKind::Device, self.size)?);
        Ok(self.replicas.len() - 1)
    }

    /// The fetches into `range` of one copy, each with the bytes that it shares with `range`.
    fn fetches_into(
        &self,
        replica: usize,
        range: &Range<usize>,
    ) -> impl Iterator<Item = (&Fetch, Range<usize>)> {
        self.fetches.iter().filter(move |fetch| fetch.target == replica).filter_map(|fetch| {
            let shared = fetch.range.start.max(range.start)..fetch.range.end.min(range.end);
            (!shared.is_empty()).then_some((fetch, shared))
        })
    }
}
