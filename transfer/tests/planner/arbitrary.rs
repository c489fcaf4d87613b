//! Arbitrary limits and requests, and what a request should leave in memory.

use std::ops::RangeInclusive;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use urchin_hal::limits::{Copy2DLimits, FillLimits, Limits, Processor};
use urchin_hal::memory::{Location, MemoryKind, MemoryKinds, Rows};
use urchin_hal::transfer::{Fill, RectCopy, Transfer};
use urchin_transfer::plan::{Kernels, Situation, StreamState};

use crate::drivers;
use crate::interpreter::{Machine, noise};

/// One side of a request, before it has an address.
#[derive(Clone, Copy, Debug)]
pub struct Side {
    pub kind: MemoryKind,
    pub offset: usize,
    /// The bytes between rows.
    pub gap: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Origin {
    /// A pattern of this length. It need not divide the size, which only makes the test harder.
    Pattern {
        period: usize,
        repeats: usize,
    },
    Memory(Side),
}

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub dst: Side,
    pub origin: Origin,
    pub width: usize,
    pub height: usize,
}

/// A request with its memory.
pub struct Placed {
    request: Request,
    dst: Location,
    src: Location,
    pub pattern: Vec<u8>,
}

const GUARD: usize = 64;

impl Side {
    pub const fn dense(kind: MemoryKind) -> Self {
        Self { kind, offset: 0, gap: 0 }
    }

    pub const fn gapped(kind: MemoryKind, gap: usize) -> Self {
        Self { kind, offset: 0, gap }
    }
}

impl Request {
    pub fn fill(dst: Side, period: usize, width: usize, height: usize) -> Self {
        Self { dst, origin: Origin::Pattern { period, repeats: 1 }, width, height }
    }

    pub fn copy(dst: Side, src: Side, width: usize, height: usize) -> Self {
        Self { dst, origin: Origin::Memory(src), width, height }
    }

    /// The size of the allocation that holds this side.
    pub fn span(&self, side: Side) -> usize {
        side.offset + (self.width + side.gap) * self.height + GUARD
    }

    pub fn place(self, mut allocate: impl FnMut(MemoryKind, usize) -> Location) -> Placed {
        let dst = allocate(self.dst.kind, self.span(self.dst));
        let (src, pattern) = match self.origin {
            Origin::Pattern { period, repeats } => (dst, noise(period, period).repeat(repeats)),
            Origin::Memory(side) => (allocate(side.kind, self.span(side)), Vec::new()),
        };
        Placed { request: self, dst, src, pattern }
    }

    /// At addresses that exist only as numbers.
    pub fn made_up(self) -> Placed {
        let mut address = 0;
        self.place(|kind, _| {
            address += 1 << 56;
            Location { address, kind }
        })
    }
}

impl Placed {
    pub fn transfer(&self) -> Transfer<'_> {
        let Request { width, height, .. } = self.request;
        let rows = |base: Location, side: Side| Rows {
            start: base.offset(side.offset),
            pitch: width + side.gap,
        };
        let dst = rows(self.dst, self.request.dst);
        match self.request.origin {
            Origin::Pattern { .. } => {
                Transfer::Fill(Fill { dst, width, height, pattern: &self.pattern })
            }
            Origin::Memory(side) => {
                Transfer::Copy(RectCopy { dst, src: rows(self.src, side), width, height })
            }
        }
    }

    /// The whole allocation that the destination lies in.
    pub fn destination<'a>(&self, machine: &'a mut Machine) -> &'a mut [u8] {
        machine.bytes(self.dst, self.request.span(self.request.dst))
    }

    /// What that allocation should become, by the definition of the call.
    pub fn expected(&self, machine: &mut Machine) -> Vec<u8> {
        let Request { dst, origin, width, height } = self.request;
        let mut bytes = self.destination(machine).to_vec();
        for y in 0..height {
            let row = &mut bytes[dst.offset + y * (width + dst.gap)..][..width];
            match origin {
                Origin::Pattern { .. } => {
                    for (x, byte) in row.iter_mut().enumerate() {
                        *byte = self.pattern[(y * width + x) % self.pattern.len()];
                    }
                }
                Origin::Memory(src) => {
                    let start = self.src.offset(src.offset + y * (width + src.gap));
                    row.copy_from_slice(machine.bytes(start, width));
                }
            }
        }
        bytes
    }
}

/// A number of this many bits, so that every order of magnitude is as likely. Half are powers of two.
pub fn magnitude(bits: RangeInclusive<u32>) -> impl Strategy<Value = usize> {
    bits.prop_flat_map(|bits| prop_oneof![Just(1usize << bits), 1usize << bits..2usize << bits])
}

fn kinds() -> impl Strategy<Value = MemoryKinds> {
    let any = subsequence(&MemoryKind::ALL[..], 0..=5).prop_map(|kinds| MemoryKinds::of(&kinds));
    prop_oneof![Just(MemoryKinds::NONE), Just(MemoryKinds::USM), any]
}

/// A real driver's limits, or any others whose sizes have this many bits.
pub fn limits(bits: RangeInclusive<u32>) -> impl Strategy<Value = Limits> {
    let size = || prop_oneof![Just(usize::MAX), magnitude(bits.clone())];
    let fill = (0..8u32, size(), kinds()).prop_map(|(bits, max_size, reach)| FillLimits {
        max_pattern: 1usize << bits,
        max_size,
        reach,
    });
    let copy_2d = (size(), size(), size(), size(), select(&[1, 4][..]), any::<bool>()).prop_map(
        |(max_pitch, max_width, max_height, max_span, fast_pitch_multiple, splits_slow_rows)| {
            Copy2DLimits {
                max_pitch,
                max_width,
                max_height,
                max_span,
                fast_pitch_multiple,
                splits_slow_rows,
                reach: MemoryKinds::ALL,
            }
        },
    );
    let processor = prop_oneof![1 => Just(Processor::Host), 2 => Just(Processor::Cpu), 9 => Just(Processor::Gpu)];
    let (fill, copy_2d) = (prop::option::weighted(0.8, fill), prop::option::weighted(0.7, copy_2d));
    let arbitrary = (processor, fill, size(), copy_2d, kinds(), any::<[bool; 5]>()).prop_map(
        |(
            processor,
            fill,
            max_copy_size,
            copy_2d,
            kernel_reach,
            [blocks, shared, pins, quick, system],
        )| Limits {
            processor,
            fill,
            max_copy_size,
            copy_2d,
            kernel_reach,
            host_copies_block: blocks,
            shared_is_host_side: shared,
            prefetch_blocks: false,
            has_host_memory: pins,
            has_quick_uploads: quick,
            kernels_write_pageable: system,
        },
    );
    prop_oneof![1 => select(&drivers::ALL[..]), 3 => arbitrary]
}

/// A stream's state, and what is at hand there.
#[derive(Clone, Copy, Debug)]
pub struct Given {
    pub state: StreamState,
    pub has_ring_room: bool,
    pub kernels: Kernels,
}

impl Situation for Given {
    fn state(&self) -> StreamState {
        self.state
    }

    fn has_ring_room(&self, _size: usize) -> bool {
        self.has_ring_room
    }

    fn kernels(&self) -> Kernels {
        self.kernels
    }
}

pub fn given() -> impl Strategy<Value = Given> {
    let kernels = prop_oneof![12 => Just(Kernels::Ready), 1 => Just(Kernels::Loading), 1 => Just(Kernels::Absent)];
    (select(&StreamState::ALL[..]), prop::bool::weighted(0.8), kernels)
        .prop_map(|(state, has_ring_room, kernels)| Given { state, has_ring_room, kernels })
}

pub fn side(gap_bits: u32) -> impl Strategy<Value = Side> {
    let offset = prop_oneof![Just(0usize), 0..130usize];
    let gap = prop_oneof![1 => Just(0), 2 => magnitude(0..=gap_bits)];
    (select(&MemoryKind::ALL[..]), offset, gap).prop_map(|(kind, offset, gap)| Side {
        kind,
        offset,
        gap,
    })
}

/// A width and a height whose product has about this many bits.
pub fn shape(bits: RangeInclusive<u32>, height_bits: u32) -> impl Strategy<Value = (usize, usize)> {
    let height = prop_oneof![1 => Just(1), 3 => magnitude(0..=height_bits)];
    (magnitude(bits), height).prop_map(|(size, height)| (size.div_ceil(height), height))
}

pub fn fills(
    shape: impl Strategy<Value = (usize, usize)>,
    gap_bits: u32,
) -> impl Strategy<Value = Request> {
    let period = prop_oneof![magnitude(0..=3), magnitude(0..=14), 126..131usize];
    (side(gap_bits), period, 1..4usize, shape).prop_map(
        |(dst, period, repeats, (width, height))| Request {
            dst,
            origin: Origin::Pattern { period, repeats },
            width,
            height,
        },
    )
}

pub fn copies(
    shape: impl Strategy<Value = (usize, usize)>,
    gap_bits: u32,
) -> impl Strategy<Value = Request> {
    (side(gap_bits), side(gap_bits), shape)
        .prop_map(|(dst, src, (width, height))| Request::copy(dst, src, width, height))
}
