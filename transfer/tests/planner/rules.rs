//! What a driver with given limits refuses. It looks at addresses only, so they may be made up.

use std::ops::Range;

use urchin_hal::limits::{Limits, Processor};
use urchin_hal::memory::{Location, MemoryKind, Rows};
use urchin_hal::step::{KernelPattern, Step};
use urchin_hal::transfer::{RectCopy, Transfer};
use urchin_transfer::plan::Action;

pub type Verdict = Result<(), &'static str>;

/// Memory that an action reads or writes.
#[derive(Clone, Copy, Debug)]
pub struct Rect {
    pub rows: Rows,
    pub width: usize,
    pub height: usize,
}

impl Rect {
    pub fn linear(start: Location, size: usize) -> Self {
        Self { rows: Rows { start, pitch: size }, width: size, height: 1 }
    }

    pub fn row(&self, row: usize) -> Range<usize> {
        let start = self.rows.start.address + row * self.rows.pitch;
        start..start + self.width
    }

    pub fn extent(&self) -> Range<usize> {
        self.rows.start.address..self.row(self.height - 1).end
    }

    pub fn kind(&self) -> MemoryKind {
        self.rows.start.kind
    }
}

/// What an action writes, and what it reads.
pub fn touched(action: &Action<'_>) -> Option<(Rect, Option<Rect>)> {
    Some(match *action {
        Action::Submit(Step::NativeFill { dst, size, .. }) => (Rect::linear(dst, size), None),
        Action::Submit(Step::NativeCopy { dst, src, size }) => {
            (Rect::linear(dst, size), Some(Rect::linear(src, size)))
        }
        Action::Submit(Step::NativeCopy2D(copy) | Step::CopyKernel(copy))
        | Action::Cpu(Transfer::Copy(copy)) => {
            let RectCopy { dst, src, width, height } = copy;
            (Rect { rows: dst, width, height }, Some(Rect { rows: src, width, height }))
        }
        Action::Submit(Step::FillKernel(fill)) => {
            let read = match fill.pattern {
                KernelPattern::Inline(_) => None,
                KernelPattern::Resident { start, len } => {
                    Some(Rect::linear(start, len + KernelPattern::PADDING))
                }
            };
            (Rect { rows: fill.dst, width: fill.width, height: fill.height }, read)
        }
        Action::Cpu(Transfer::Fill(fill)) => {
            (Rect { rows: fill.dst, width: fill.width, height: fill.height }, None)
        }
        Action::Drain | Action::Mark(_) | Action::Await(_) => return None,
    })
}

fn require(holds: bool, refusal: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(refusal) }
}

fn is_host_memory(kind: MemoryKind) -> bool {
    [MemoryKind::Host, MemoryKind::Pageable].contains(&kind)
}

fn is_host_to_driver(kind: MemoryKind, limits: &Limits) -> bool {
    is_host_memory(kind) || (kind == MemoryKind::Shared && limits.shared_is_host_side)
}

/// How many transfers the driver makes of a step.
pub fn transfers(step: &Step<'_>, limits: &Limits) -> usize {
    let (Step::NativeCopy2D(copy), Some(native)) = (step, limits.copy_2d) else { return 1 };
    let sides = [copy.dst, copy.src];
    let [to_host, from_host] = sides.map(|rows| is_host_to_driver(rows.start.kind, limits));
    let is_slow = sides.iter().any(|rows| !rows.pitch.is_multiple_of(native.fast_pitch_multiple));
    if native.splits_slow_rows && is_slow && to_host != from_host { copy.height } else { 1 }
}

/// `may_block` says whether the action is part of host work.
pub fn check(action: &Action<'_>, limits: &Limits, may_block: bool) -> Verdict {
    require(may_block || matches!(action, Action::Submit(_)), "host work in a device plan")?;
    let Some((dst, src)) = touched(action) else { return Ok(()) };
    let all = |holds: &dyn Fn(Rect) -> bool| holds(dst) && src.is_none_or(holds);
    require(all(&|rect| rect.width > 0 && rect.height > 0), "nothing to do")?;
    require(all(&|rect| rect.rows.pitch >= rect.width), "a pitch below the width")?;
    let Action::Submit(step) = action else {
        let reached = |rect: Rect| is_host_memory(rect.kind()) || rect.kind() == MemoryKind::Shared;
        return require(
            limits.processor != Processor::Gpu || all(&reached),
            "the CPU on a GPU's memory",
        );
    };
    require(limits.processor != Processor::Host, "a step with no driver")?;
    match *step {
        Step::NativeFill { dst, size, pattern } => check_fill(dst, size, pattern.len(), limits),
        Step::FillKernel(_) | Step::CopyKernel(_) => {
            require(
                all(&|rect| limits.kernel_reach.contains(rect.kind())),
                "out of a kernel's reach",
            )?;
            check_kernel_pattern(step)
        }
        Step::NativeCopy { .. } | Step::NativeCopy2D(_) => {
            let blocks = !all(&|rect| rect.kind() != MemoryKind::Pageable)
                || all(&|rect| is_host_to_driver(rect.kind(), limits));
            require(may_block || !(blocks && limits.host_copies_block), "a copy that blocks")?;
            check_copy_size(step, limits)
        }
    }
}

fn check_fill(dst: Location, size: usize, pattern: usize, limits: &Limits) -> Verdict {
    let native = limits.fill.ok_or("no native fill")?;
    require(pattern.is_power_of_two() && pattern <= native.max_pattern, "the pattern's size")?;
    require(dst.address.is_multiple_of(pattern), "a misaligned fill")?;
    require(size.is_multiple_of(pattern) && size <= native.max_size, "the fill's size")?;
    require(native.reach.contains(dst.kind), "out of the fill's reach")
}

fn check_kernel_pattern(step: &Step<'_>) -> Verdict {
    let Step::FillKernel(fill) = step else { return Ok(()) };
    let fits = match fill.pattern {
        KernelPattern::Inline(bytes) => (1..=KernelPattern::MAX_INLINE).contains(&bytes.len()),
        KernelPattern::Resident { start, .. } => start.address.is_multiple_of(16),
    };
    require(fits, "the kernel's pattern")
}

fn check_copy_size(step: &Step<'_>, limits: &Limits) -> Verdict {
    match *step {
        Step::NativeCopy { size, .. } => require(size <= limits.max_copy_size, "the copy's size"),
        Step::NativeCopy2D(RectCopy { dst, src, width, height }) => {
            let native = limits.copy_2d.ok_or("no native 2D copy")?;
            let pitch = dst.pitch.max(src.pitch);
            let is_reached = [dst, src].iter().all(|rows| native.reach.contains(rows.start.kind));
            require(is_reached, "out of the 2D copy's reach")?;
            require(width <= native.max_width && height <= native.max_height, "the 2D size")?;
            require(pitch <= native.max_pitch && pitch * height <= native.max_span, "the 2D pitch")
        }
        _ => Ok(()),
    }
}

/// Whether two rectangles share a byte. It walks their rows.
pub fn overlap(first: &Rect, second: &Rect) -> bool {
    let (mut i, mut j) = (0, 0);
    while i < first.height && j < second.height {
        let (a, b) = (first.row(i), second.row(j));
        if a.end <= b.start {
            i += 1;
        } else if b.end <= a.start {
            j += 1;
        } else {
            return true;
        }
    }
    false
}
