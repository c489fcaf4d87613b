//! What a driver can do for one device: all that the planner knows about a backend.

use crate::memory::{MemoryKind, MemoryKinds};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub processor: Processor,
    pub fill: Option<FillLimits>,
    /// The most bytes in one linear copy. Every driver copies linearly between any two kinds.
    pub max_copy_size: usize,
    pub copy_2d: Option<Copy2DLimits>,
    /// The memory that Urchin's kernels reach. Empty where they cannot be loaded.
    pub kernel_reach: MemoryKinds,
    /// Whether a driver copy with a pageable side, or between two host sides, may block its
    /// caller or touch its memory out of turn.
    pub host_copies_block: bool,
    /// Whether the application's kernels may write pageable memory.
    pub kernels_write_pageable: bool,
    /// Whether the driver's copies take shared memory for a host side, wherever its pages are.
    pub shared_is_host_side: bool,
    /// Whether a prefetch holds its caller until the stream has come to its end.
    pub prefetch_blocks: bool,
    /// Whether host USM can be allocated, for staging.
    pub has_host_memory: bool,
    /// Whether a small copy from host USM has been measured to cost less than a launch.
    pub has_quick_uploads: bool,
}

impl Limits {
    /// The driver's 2D copy, if it reaches both of these.
    #[inline]
    pub fn copy_2d_between(&self, first: MemoryKind, second: MemoryKind) -> Option<Copy2DLimits> {
        self.copy_2d.filter(|native| native.reach.contains(first) && native.reach.contains(second))
    }

    /// Limits under which no plan needs scratch memory on the device.
    pub fn without_scratch(&self) -> Self {
        let copy_2d = self.copy_2d.map(|native| Copy2DLimits { splits_slow_rows: false, ..native });
        Self { kernel_reach: MemoryKinds::NONE, copy_2d, ..*self }
    }
}

/// What carries the work out, which decides the fastest way to do it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Processor {
    /// No driver: Urchin's own threads do everything.
    Host,
    /// A CPU behind a driver. All its memory is host memory.
    Cpu,
    Gpu,
}

/// The driver's fill takes a power-of-two pattern at an address aligned to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FillLimits {
    pub max_pattern: usize,
    /// The most bytes in one call.
    pub max_size: usize,
    /// The memory on which it is right and does not block.
    pub reach: MemoryKinds,
}

/// The largest values that the driver's 2D copy takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Copy2DLimits {
    pub max_pitch: usize,
    pub max_width: usize,
    pub max_height: usize,
    /// The most that `pitch * height` may be, on either side.
    pub max_span: usize,
    /// Between host and device, a pitch that is no multiple of this is slow.
    pub fast_pitch_multiple: usize,
    /// Whether such a copy costs a transfer for each row, though one within the device does not.
    pub splits_slow_rows: bool,
    /// The memory on which it is right.
    pub reach: MemoryKinds,
}
