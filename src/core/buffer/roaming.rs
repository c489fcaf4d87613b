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

use std::ops::Range;
use std::sync::Arc;

use urchin_hal::Result;
use urchin_hal::backend::UsmKind;
use urchin_hal::transfer::{RectCopy, Transfer};

use super::holders::Holders;
use super::replica::Replica;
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

pub struct Roaming {
    size: usize,
    replicas: Vec<Replica>,
    /// Counts the fetches that are under way as done.
    holders: Holders,
    fetches: Vec<Fetch>,
}

/// A copy between two devices that may still be under way.
struct Fetch {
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
        self.holders.missing(range, LENT).into_iter().map(|(part, _)| part).collect()
    }

    /// Fetches what `device` lacks of `range`, and adds to the `waits` of the command that needs it.
    /// `submit` starts one copy after the given waits, and gives its end unless it is done.
    pub fn acquire(
        &mut self,
        context: &Context,
        device: &Arc<Device>,
        range: &Range<usize>,
        access: Access,
        waits: &mut Dependencies,
        mut submit: impl FnMut(&Transfer<'_>, Dependencies) -> Result<Option<Arc<Completion>>>,
    ) -> Result<()> {
        let target = self.index_for(context, device)?;
        self.fetches.retain(|fetch| !fetch.end.is_over());
        let mut missing = self.holders.missing(range, target);
        let mut arrivals = Dependencies::new();
        for (fetch, part) in self.fetches_into(target, range) {
            // A fetch that is not in a stream yet may be behind a host task, which this command does
            // not depend on. A reader fetches those bytes again rather than wait for the task.
            let source_has_part = || self.holders.missing(&part, fetch.source).is_empty();
            if access == Access::Read && !fetch.end.is_issued() && source_has_part() {
                if !missing
                    .iter()
                    .any(|(other, _)| other.start <= part.start && part.end <= other.end)
                {
                    missing.push((part, fetch.source));
                }
            } else {
                arrivals.push(Arc::clone(&fetch.end));
            }
        }
        for (part, source) in missing {
            let at = |index: usize| self.replicas[index].location(device).offset(part.start);
            let copy = Transfer::Copy(RectCopy::linear(at(target), at(source), part.len()));
            if self.replicas[source].is_lent() {
                // SAFETY: both copies are live, and no command uses bytes that only lent memory has.
                unsafe { context.transfer_now(device, &copy) }?;
            } else {
                let earlier = self.fetches_into(source, &part).map(|(fetch, _)| &fetch.end);
                let after = waits.iter().chain(&arrivals).chain(earlier).cloned().collect();
                if let Some(end) = submit(&copy, after)? {
                    arrivals.push(Arc::clone(&end));
                    self.fetches.push(Fetch { range: part.clone(), source, target, end });
                }
            }
            self.holders.grant(&part, target, |_| true);
        }
        waits.extend(arrivals);
        let replicas = &self.replicas;
        self.holders.grant(range, target, |other| match access {
            Access::Read => true,
            Access::Write => false,
            Access::WriteOnDevices => replicas[other].is_lent(),
        });
        Ok(())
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
