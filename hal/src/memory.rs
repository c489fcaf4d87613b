//! Kinds of memory, as one device sees them.

use std::ops::Range;

/// What an address is to the device that runs a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemoryKind {
    /// This device's own memory.
    Device,
    /// Another device's memory, which only the driver's copies are sure to reach.
    Peer,
    /// Shared USM, which migrates between host and device.
    Shared,
    /// Host USM, or other host memory that the driver has pinned and mapped.
    Host,
    /// Host memory that the driver does not know, such as `malloc`'s.
    Pageable,
}

impl MemoryKind {
    pub const ALL: [Self; 5] = [Self::Device, Self::Peer, Self::Shared, Self::Host, Self::Pageable];
}

/// A set of [`MemoryKind`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MemoryKinds(u8);

impl MemoryKinds {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self::of(&MemoryKind::ALL);
    /// What a device allocates for itself.
    pub const USM: Self = Self::of(&[MemoryKind::Device, MemoryKind::Shared, MemoryKind::Host]);

    pub const fn of(kinds: &[MemoryKind]) -> Self {
        match kinds {
            [] => Self::NONE,
            [first, rest @ ..] => Self(1 << *first as u8 | Self::of(rest).0),
        }
    }

    pub const fn contains(self, kind: MemoryKind) -> bool {
        self.0 & 1 << kind as u8 != 0
    }
}

/// An address and what kind of memory it is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub address: usize,
    pub kind: MemoryKind,
}

impl Location {
    /// The location `bytes` further on in the same allocation.
    pub const fn offset(self, bytes: usize) -> Self {
        Self { address: self.address + bytes, kind: self.kind }
    }
}

/// Rows that start `pitch` bytes apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rows {
    pub start: Location,
    pub pitch: usize,
}

impl Rows {
    /// From the first byte of a rectangle to its last, with the gaps between its rows.
    #[inline]
    pub fn extent(self, width: usize, height: usize) -> Range<usize> {
        self.start.address..self.at(height - 1, width).start.address
    }

    /// The same rows, from this row and column on.
    pub const fn at(self, row: usize, column: usize) -> Self {
        Self { start: self.start.offset(row * self.pitch + column), pitch: self.pitch }
    }
}
