//! A queue's lanes under its lock: what each has been given, and which one gets the next command.

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};
use std::sync::{Arc, Weak};

use urchin_hal::limits::Processor;
use urchin_transfer::plan::{Runs, StreamState};

use super::command::{Request, Target};
use super::completion::{Completion, Dependencies, Issued, Origin};
use super::lane::{Lane, Marks};
use super::reach::{Footprint, Reach};

/// The lanes that the device work of an out-of-order queue shares. As many more may be claimed by
/// transfers, and one more by each native command.
pub(super) const SHARED_LANES: usize = 8;

pub(super) struct LaneState {
    /// What issued commands still need, oldest first. Before the lane, which it may name.
    pub held: VecDeque<Held>,
    /// The sum of their weights.
    pub weight: usize,
    /// What commands need that went into a graph of the application's. Kept as long as the queue.
    pub captured: Vec<Kept>,
    /// Whether the oldest of `held` has been found not to move.
    pub is_stalled: bool,
    /// The number of the last command.
    pub issued: u64,
    /// The number of the last command that may reach any memory.
    last_unbounded: u64,
    /// The number of the last command that is, or waits for, work which Urchin cannot see into.
    last_opaque: u64,
    /// What the other commands reach, since the lane was last idle.
    footprint: Footprint,
    /// The latest completion that was marked here.
    latest: Weak<Completion>,
    /// What the lane was last made to wait for: as a rule, the queue's barrier.
    last_awaited: Weak<Completion>,
    /// The command that is using the stream outside the queue's lock.
    pub claimant: Option<Arc<Completion>>,
    /// The application has the stream, and may have work of its own in it.
    pub is_exposed: bool,
    /// The value of [`Lanes::choices`] when it was last chosen for want of an idle lane.
    chosen_at: u64,
    /// On the host backend, a command that has been issued is done.
    is_synchronous: bool,
    pub lane: Arc<Lane>,
}

pub(super) struct Held {
    pub until: Arc<Completion>,
    /// About how many bytes this stands for, in Urchin and in the driver.
    pub weight: usize,
    pub kept: Kept,
}

/// A command's own memory, and the markers that its stream waits for.
pub(super) type Kept = (Option<Arc<dyn Send + Sync>>, Dependencies);

/// A lane that the application is capturing takes no marker.
pub(super) struct Capturing;

impl LaneState {
    fn new(lane: Arc<Lane>) -> Self {
        Self {
            held: VecDeque::new(),
            weight: 0,
            captured: Vec::new(),
            is_stalled: false,
            issued: 0,
            last_unbounded: 0,
            last_opaque: 0,
            footprint: Footprint::default(),
            latest: Weak::new(),
            last_awaited: Weak::new(),
            claimant: None,
            is_exposed: false,
            chosen_at: 0,
            is_synchronous: lane.source.executor.limits().processor == Processor::Host,
            lane,
        }
    }

    #[inline]
    pub fn is_known_idle(&self) -> bool {
        !self.is_exposed && self.lane.has_passed(self.issued)
    }

    /// Whether it may have work that can run for any length of time and reach any memory.
    #[inline]
    pub fn may_run_kernels(&self) -> bool {
        self.is_exposed || !self.lane.has_passed(self.last_unbounded)
    }

    /// Covers what its unfinished fills and copies reach.
    pub fn footprint(&self) -> &[std::ops::Range<usize>] {
        if self.is_known_idle() { &[] } else { self.footprint.ranges() }
    }

    #[inline(always)]
    pub fn target(&self) -> Target<'_> {
        self.lane.target(self.is_exposed)
    }

    /// `has_waits`: the stream will first be told to wait for other streams.
    #[inline(always)]
    pub fn plan<R: Request>(&self, request: &R, has_waits: bool) -> (R::Plan, Runs) {
        request.plan(self.target(), self.stream_state(has_waits))
    }

    #[inline(always)]
    fn stream_state(&self, has_waits: bool) -> StreamState {
        if self.is_exposed {
            StreamState::Exposed
        } else if has_waits || !self.lane.has_passed(self.last_opaque) {
            StreamState::Waiting
        } else if self.lane.has_passed(self.issued) {
            StreamState::Idle
        } else {
            StreamState::Busy
        }
    }

    /// Whether the stream has to be told to wait for an issued command.
    #[inline]
    pub fn lacks(&self, wait: &Arc<Completion>) -> bool {
        let is_here = wait.place().is_some_and(|(lane, _)| std::ptr::eq(lane, &*self.lane));
        !is_here
            && self.last_awaited.as_ptr() != Arc::as_ptr(wait)
            && wait.known_outcome().is_none()
    }

    /// Those of `waits` that the stream has to be told to wait for.
    #[inline]
    pub fn lacking(&self, waits: &[Arc<Completion>]) -> Dependencies {
        let mut lacking = Dependencies::new();
        waits
            .iter()
            .filter(|wait| self.lacks(wait))
            .for_each(|wait| lacking.push(Arc::clone(wait)));
        lacking
    }

    /// Notes that the stream has been told to wait for these.
    pub fn note_waits(&mut self, waits: &[Arc<Completion>]) {
        if let Some(last) = waits.last() {
            self.last_awaited = Arc::downgrade(last);
        }
    }

    /// Gives a command its number. One that failed gets a number too, since it may have begun.
    #[inline(always)]
    pub fn count(&mut self, reach: &Reach, is_opaque: bool, is_done: bool) -> u64 {
        if self.lane.has_passed(self.issued) {
            self.footprint.clear();
        }
        self.issued += 1;
        if is_done || self.is_synchronous {
            self.lane.pass_latest(self.issued);
            return self.issued;
        }
        match reach {
            Reach::Ranges(ranges) => self.footprint.add_both(ranges),
            Reach::Anything => self.last_unbounded = self.issued,
            Reach::Nothing | Reach::HostMemory => {}
        }
        if is_opaque {
            self.last_opaque = self.issued;
        }
        self.issued
    }

    /// The place of the last command.
    pub fn origin(&self) -> Origin {
        Origin::Lane { lane: Arc::clone(&self.lane), number: self.issued }
    }

    /// Lets the last command's completion serve as the lane's fence.
    pub fn note_latest(&mut self, completion: &Arc<Completion>) {
        self.latest = Arc::downgrade(completion);
    }

    /// Something to wait on for all that the stream has, or `None` if that is known to be done.
    pub fn fence(&mut self) -> Result<Option<Arc<Completion>>, Capturing> {
        if self.is_known_idle() {
            return Ok(None);
        }
        if let Some(claimant) = &self.claimant {
            return Ok(Some(Arc::clone(claimant)));
        }
        if self.is_exposed {
            self.refuse_capture()?;
            // The application's own work has no number yet.
            self.issued += 1;
        } else if let Some(latest) = self.latest.upgrade()
            && latest.place().is_some_and(|(_, number)| number == self.issued)
        {
            return Ok(Some(latest));
        }
        let marks = self.lane.stream.record(false).map(|end| Marks { start: None, end });
        // Another thread may have begun a capture meanwhile, which a query of the marker would spoil.
        self.refuse_capture()?;
        let is_marked = marks.is_ok();
        let fence = Completion::issued(Issued { marks, origin: self.origin() });
        if is_marked {
            self.note_latest(&fence);
        }
        Ok(Some(fence))
    }

    pub fn refuse_capture(&self) -> Result<(), Capturing> {
        if self.is_exposed && self.lane.stream.is_capturing() { Err(Capturing) } else { Ok(()) }
    }
}

/// The first is made with the queue. It is the only one that the application can be given for good.
#[derive(Default)]
pub(super) struct Lanes {
    all: Vec<LaneState>,
    /// Whether commands may go to other lanes than the first.
    may_spread: bool,
    /// How often no lane was idle.
    choices: u64,
}

impl Lanes {
    pub fn new(first: Arc<Lane>, may_spread: bool) -> Self {
        Self { all: vec![LaneState::new(first)], may_spread, choices: 0 }
    }

    pub fn iter(&self) -> impl Iterator<Item = &LaneState> {
        self.all.iter()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut LaneState> {
        self.all.iter_mut()
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    /// From now on all commands go to the first lane, which the application has too.
    pub fn expose(&mut self) {
        (self.all[0].is_exposed, self.may_spread) = (true, false);
    }

    pub fn claimed(&self) -> usize {
        self.all.iter().filter(|lane| lane.claimant.is_some()).count()
    }

    /// The lane for a command with these waits, or `None` while all that it may use are claimed.
    #[inline(always)]
    pub fn choose(&mut self, waits: &[Arc<Completion>]) -> Option<usize> {
        if self.may_spread {
            self.choose_among_several(waits)
        } else {
            self.all[0].claimant.is_none().then_some(0)
        }
    }

    fn choose_among_several(&mut self, waits: &[Arc<Completion>]) -> Option<usize> {
        // A chain stays on its stream, where it needs no waits.
        for (lane, number) in waits.iter().filter_map(|wait| wait.place()) {
            let is_last = |own: &LaneState| std::ptr::eq(&*own.lane, lane) && own.issued == number;
            if let Some(index) =
                self.all.iter().position(|own| is_last(own) && own.claimant.is_none())
            {
                return Some(index);
            }
        }
        // Fills and copies end by themselves, so it is better to queue behind those than a kernel.
        // Among equals, the lane that was chosen longest ago is best.
        let (mut unclaimed, mut best) = (0, None);
        for (index, own) in self.all.iter().enumerate().filter(|(_, own)| own.claimant.is_none()) {
            let completed = own.lane.completed();
            if completed >= own.issued {
                return Some(index);
            }
            let may_last = completed < own.last_unbounded.max(own.last_opaque);
            let rank = u64::from(may_last) << 63 | own.chosen_at;
            unclaimed += 1;
            if best.is_none_or(|(_, best)| rank < best) {
                best = Some((index, rank));
            }
        }
        let index =
            if unclaimed < SHARED_LANES && self.grow() { self.all.len() - 1 } else { best?.0 };
        self.choices += 1;
        self.all[index].chosen_at = self.choices;
        Some(index)
    }

    #[cold]
    fn grow(&mut self) -> bool {
        let source = Arc::clone(&self.all[0].lane.source);
        let stream = source.create_stream();
        let stream =
            stream.inspect_err(|error| log::info!("a queue goes without a stream: {error}"));
        stream.map(|stream| self.all.push(LaneState::new(Lane::new(stream, source)))).is_ok()
    }
}

impl Index<usize> for Lanes {
    type Output = LaneState;

    #[inline(always)]
    fn index(&self, index: usize) -> &LaneState {
        &self.all[index]
    }
}

impl IndexMut<usize> for Lanes {
    #[inline(always)]
    fn index_mut(&mut self, index: usize) -> &mut LaneState {
        &mut self.all[index]
    }
}
