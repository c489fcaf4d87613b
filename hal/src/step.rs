//! The commands that a plan asks of a driver. Each keeps to the device's [`Limits`].
//!
//! [`Limits`]: crate::limits::Limits

use crate::memory::{Location, Rows};
use crate::transfer::RectCopy;

/// One driver command. A slice in it lives only as long as the call that it is passed to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<'a> {
    /// The driver's fill. The pattern's length is a power of two that divides address and size.
    NativeFill { dst: Location, size: usize, pattern: &'a [u8] },
    /// The driver's linear copy. The two kinds name its direction.
    NativeCopy { dst: Location, src: Location, size: usize },
    /// The driver's 2D copy. The two kinds name its direction.
    NativeCopy2D(RectCopy),
    /// One launch of Urchin's fill kernel.
    FillKernel(KernelFill<'a>),
    /// One launch of Urchin's copy kernel.
    CopyKernel(RectCopy),
}

/// A fill at any address and pitch, in which the pattern runs on from row to row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KernelFill<'a> {
    pub dst: Rows,
    pub width: usize,
    pub height: usize,
    pub pattern: KernelPattern<'a>,
}

/// Where the fill kernel finds its pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KernelPattern<'a> {
    /// In the launch's arguments. At most [`KernelPattern::MAX_INLINE`] bytes.
    Inline(&'a [u8]),
    /// In USM aligned to 16 bytes, where the pattern repeats on for
    /// [`KernelPattern::PADDING`] bytes past its `len`, so that no vector load has to wrap.
    Resident { start: Location, len: usize },
}

impl KernelPattern<'_> {
    pub const MAX_INLINE: usize = 128;
    pub const PADDING: usize = 64;
}
