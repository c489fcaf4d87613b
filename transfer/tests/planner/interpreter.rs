//! The reference interpreter: runs any action on byte arrays, as literally as it can.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use urchin_hal::limits::Limits;
use urchin_hal::memory::{Location, MemoryKind};
use urchin_hal::step::{KernelPattern, Step};
use urchin_hal::transfer::Transfer;
use urchin_transfer::plan::{Action, Plan, Resources, Staged};

use crate::rules::{self, Rect, Verdict};

/// When steps run. A plan that lacks a wait gives wrong bytes under one of the two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    AtOnce,
    WhenWaitedFor,
}

pub struct Machine {
    pub limits: Limits,
    timing: Timing,
    regions: BTreeMap<usize, Region>,
    pending: VecDeque<Write>,
    /// The number of steps submitted so far.
    pub steps: usize,
    /// Whether pageable memory outside the regions is taken to be valid.
    pub trusts_the_heap: bool,
}

struct Region {
    bytes: Vec<u8>,
    size: usize,
    kind: MemoryKind,
}

struct Write {
    dst: Rect,
    from: Origin,
}

enum Origin {
    Pattern(Vec<u8>),
    Resident(Rect),
    Rows(Rect),
}

/// Bytes with no short period, different for each seed.
pub fn noise(seed: usize, size: usize) -> Vec<u8> {
    let word = |index: usize| {
        let mixed = ((index + (seed << 32) + 1) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9).to_be_bytes()
    };
    let mut bytes = (0..size.div_ceil(8)).map(word).collect::<Vec<_>>().into_flattened();
    bytes.truncate(size);
    bytes
}

fn repeated(pattern: &[u8], size: usize) -> Vec<u8> {
    let mut bytes = pattern.repeat(size.div_ceil(pattern.len()));
    bytes.truncate(size);
    bytes
}

impl Machine {
    const ALIGNMENT: usize = 256;

    pub fn new(limits: Limits, timing: Timing) -> Self {
        let (regions, pending) = Default::default();
        Self { limits, timing, regions, pending, steps: 0, trusts_the_heap: false }
    }

    /// Dirty memory. Its address is real, so that the executor's own CPU work reaches it too.
    pub fn allocate(&mut self, kind: MemoryKind, size: usize) -> Location {
        let mut bytes = noise(self.regions.len(), size + Self::ALIGNMENT);
        let address = bytes.as_mut_ptr().expose_provenance().next_multiple_of(Self::ALIGNMENT);
        // Two machines then start with the same bytes, wherever the heap puts them.
        let padding = address - bytes.as_ptr().addr();
        bytes.copy_within(..size, padding);
        self.regions.insert(address, Region { bytes, size, kind });
        Location { address, kind }
    }

    pub fn free(&mut self, address: usize) {
        self.regions.remove(&address).expect("a live allocation");
    }

    pub fn is_idle(&self) -> bool {
        self.pending.is_empty()
    }

    pub fn bytes(&mut self, start: Location, size: usize) -> &mut [u8] {
        self.find(start.address..start.address + size, start.kind).unwrap()
    }

    fn find(&mut self, range: Range<usize>, kind: MemoryKind) -> Result<&mut [u8], &'static str> {
        let found = self.regions.range_mut(..=range.start).next_back();
        match found.filter(|(base, region)| range.end <= **base + region.size) {
            Some((_, region)) if region.kind == kind => {
                let offset = range.start - region.bytes.as_ptr().addr();
                Ok(&mut region.bytes[offset..][..range.len()])
            }
            Some(_) => Err("the wrong kind of memory is named"),
            None if kind == MemoryKind::Pageable && self.trusts_the_heap => {
                let start = std::ptr::with_exposed_provenance_mut(range.start);
                // SAFETY: the executor keeps the heap memory that its steps name.
                Ok(unsafe { std::slice::from_raw_parts_mut(start, range.len()) })
            }
            None => Err("outside every allocation"),
        }
    }

    pub fn submit(&mut self, step: &Step<'_>, may_block: bool) -> Verdict {
        let write = self.decode(&Action::Submit(*step), may_block)?;
        if let (Step::NativeCopy { .. } | Step::NativeCopy2D(_), Origin::Rows(src)) =
            (step, &write.from)
            && rules::overlap(&write.dst, src)
        {
            return Err("an overlapping copy");
        }
        self.steps += 1;
        self.pending.push_back(write);
        if self.timing == Timing::AtOnce { self.run_until(self.steps) } else { Ok(()) }
    }

    /// Stands for earlier work on the stream, which writes noise to this memory in its turn.
    pub fn submit_earlier_write(&mut self, dst: Rect) {
        self.steps += 1;
        self.pending.push_back(Write { dst, from: Origin::Pattern(noise(77, 251)) });
    }

    /// Runs the first `count` steps ever submitted.
    pub fn run_until(&mut self, count: usize) -> Verdict {
        while self.steps - self.pending.len() < count {
            let write = self.pending.pop_front().unwrap();
            self.write(&write)?;
        }
        Ok(())
    }

    /// Gives a plan its memory and runs it to its end.
    pub fn interpret(&mut self, plan: &Plan, pattern: &[u8]) -> Verdict {
        let needs = plan.needs();
        let host = self.allocate(plan.host_kind(), needs.seed + needs.staging + needs.ring);
        if needs.seed > 0 {
            self.bytes(host, needs.seed).copy_from_slice(&repeated(pattern, needs.seed));
        }
        let scratch = self.allocate(MemoryKind::Device, needs.scratch).address;
        let pattern = &pattern[..plan.pattern_len()];
        let (mut marks, mut verdict) = ([None; Staged::BUFFERS], Ok(()));
        let mut perform = |action: Action<'_>| match action {
            Action::Submit(step) => self.submit(&step, plan.is_host_work()),
            Action::Cpu(_) => self
                .decode(&action, plan.is_host_work() || needs.ring > 0)
                .and_then(|w| self.write(&w)),
            Action::Drain => self.run_until(self.steps),
            Action::Mark(buffer) => {
                marks[buffer] = Some(self.steps);
                Ok(())
            }
            Action::Await(buffer) => {
                self.run_until(marks[buffer].take().ok_or("no mark to await")?)
            }
        };
        let resources = Resources { pattern, host: host.address, scratch };
        let mut sink = |action: Action<'_>| {
            verdict = verdict.and_then(|()| perform(action));
            Ok(())
        };
        plan.actions(&resources, &mut sink).unwrap();
        verdict?;
        if plan.ends_complete() && !self.is_idle() {
            return Err("host work that is not complete at its end");
        }
        self.run_until(self.steps)
    }

    fn decode(&self, action: &Action<'_>, may_block: bool) -> Result<Write, &'static str> {
        rules::check(action, &self.limits, may_block)?;
        let (dst, src) = rules::touched(action).unwrap();
        let from = match (*action, src) {
            (Action::Submit(Step::FillKernel(_)), Some(pattern)) => Origin::Resident(pattern),
            (_, Some(src)) => Origin::Rows(src),
            (Action::Submit(Step::NativeFill { pattern, .. }), _) => {
                Origin::Pattern(pattern.into())
            }
            (Action::Cpu(Transfer::Fill(fill)), _) => Origin::Pattern(fill.pattern.into()),
            (Action::Submit(Step::FillKernel(fill)), _) => match fill.pattern {
                KernelPattern::Inline(pattern) => Origin::Pattern(pattern.into()),
                KernelPattern::Resident { .. } => unreachable!(),
            },
            _ => unreachable!(),
        };
        Ok(Write { dst, from })
    }

    fn read(&mut self, rect: &Rect) -> Result<Vec<u8>, &'static str> {
        let bytes = self.find(rect.extent(), rect.kind())?;
        let mut rows = Vec::new();
        bytes.chunks(rect.rows.pitch).for_each(|row| rows.extend_from_slice(&row[..rect.width]));
        Ok(rows)
    }

    fn write(&mut self, Write { dst, from }: &Write) -> Verdict {
        let size = dst.width * dst.height;
        let values = match from {
            Origin::Pattern(pattern) => repeated(pattern, size),
            Origin::Rows(src) => self.read(src)?,
            Origin::Resident(padded) => {
                let padded = self.read(padded)?;
                let pattern = &padded[..padded.len() - KernelPattern::PADDING];
                if padded != repeated(pattern, padded.len()) {
                    return Err("a resident pattern with no padding");
                }
                repeated(pattern, size)
            }
        };
        let rows = self.find(dst.extent(), dst.kind())?.chunks_mut(dst.rows.pitch);
        for (row, values) in rows.zip(values.chunks(dst.width)) {
            row[..dst.width].copy_from_slice(values);
        }
        Ok(())
    }
}
