//! Images: pixels in a layout that only the driver knows, and checked copies of them.
//!
//! Everything here counts along three axes: the column, the row, and the slice or layer. So a layer
//! of a 1D array is one row high.

use urchin_abi::*;

use crate::memory::Location;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageKind {
    Line,
    Plane,
    Volume,
    LineArray,
    PlaneArray,
}

impl ImageKind {
    /// Which of the three axes it has.
    pub fn axes(self) -> [bool; 3] {
        match self {
            Self::Line => [true, false, false],
            Self::Plane => [true, true, false],
            Self::LineArray => [true, false, true],
            Self::Volume | Self::PlaneArray => [true; 3],
        }
    }

    pub fn is_layered(self) -> bool {
        matches!(self, Self::LineArray | Self::PlaneArray)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageShape {
    pub kind: ImageKind,
    pub format: ur_image_format_t,
    /// In pixels. At least 1, which an axis that the kind lacks has.
    pub extent: [usize; 3],
}

/// Pixels in plain memory. Each pitch holds at least the row or the slice of the copy, and the
/// slice pitch is a whole number of rows.
#[derive(Clone, Copy, Debug)]
pub struct Pixels {
    pub start: Location,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

/// One side of a copy.
#[derive(Clone, Copy, Debug)]
pub enum CopyEnd {
    Image { handle: ur_native_handle_t, kind: ImageKind, origin: [usize; 3] },
    Memory(Pixels),
}

/// A box of pixels that lies inside both sides. At least one side is an image. Two images have
/// pixels of one size, and the two boxes do not overlap.
#[derive(Clone, Copy, Debug)]
pub struct ImageCopy {
    pub dst: CopyEnd,
    pub src: CopyEnd,
    /// In pixels, at least 1, and along the axes of the source where that is an image.
    pub extent: [usize; 3],
    pub pixel_size: usize,
}

impl ImageCopy {
    /// The side that is plain memory, if one is.
    pub fn memory(&self) -> Option<Pixels> {
        match (self.dst, self.src) {
            (CopyEnd::Memory(pixels), _) | (_, CopyEnd::Memory(pixels)) => Some(pixels),
            _ => None,
        }
    }
}

/// How a kernel's coordinates become pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampling {
    pub is_normalized: bool,
    pub addressing: ur_sampler_addressing_mode_t,
    pub filter: ur_sampler_filter_mode_t,
}
