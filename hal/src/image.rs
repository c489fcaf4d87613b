//! Images: pixels in a layout that only the driver knows, and checked copies of them.
//!
//! Everything here counts along three axes: the column, the row, and the slice or layer. So a layer
//! of a 1D array is one row high.

use std::fmt;
use std::ops::Range;

use urchin_abi::*;

use crate::memory::Location;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageKind {
    Line,
    Plane,
    Volume,
    LineArray,
    PlaneArray,
    /// Six square faces.
    Cubemap,
    /// A plane from which a kernel can gather the four pixels around a point.
    Gather,
}

impl ImageKind {
    /// Which of the three axes it has.
    pub fn axes(self) -> [bool; 3] {
        match self {
            Self::Line => [true, false, false],
            Self::Plane | Self::Gather => [true, true, false],
            Self::LineArray => [true, false, true],
            Self::Volume | Self::PlaneArray | Self::Cubemap => [true; 3],
        }
    }

    pub fn is_layered(self) -> bool {
        matches!(self, Self::LineArray | Self::PlaneArray | Self::Cubemap)
    }

    /// Converts between this module's axes and OpenCL's or UR's, which count the layers of a 1D
    /// array along the second.
    pub fn swap_line_layers(self, [x, y, z]: [usize; 3]) -> [usize; 3] {
        if self == Self::LineArray { [x, z, y] } else { [x, y, z] }
    }

    /// The number of its axes, not counting layers.
    pub fn dimensions(self) -> usize {
        self.axes().into_iter().filter(|&has_it| has_it).count() - usize::from(self.is_layered())
    }
}

impl fmt::Display for ImageKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Line => "1D image",
            Self::Plane => "2D image",
            Self::Volume => "3D image",
            Self::LineArray => "1D array",
            Self::PlaneArray => "2D array",
            Self::Cubemap => "cubemap",
            Self::Gather => "gather image",
        })
    }
}

/// 0 for an order that is more than a list of channels, such as sRGB.
pub fn channel_count(format: ur_image_format_t) -> usize {
    match format.channelOrder {
        UR_IMAGE_CHANNEL_ORDER_A | UR_IMAGE_CHANNEL_ORDER_R => 1,
        UR_IMAGE_CHANNEL_ORDER_RG | UR_IMAGE_CHANNEL_ORDER_RA => 2,
        UR_IMAGE_CHANNEL_ORDER_RGB => 3,
        UR_IMAGE_CHANNEL_ORDER_RGBA
        | UR_IMAGE_CHANNEL_ORDER_BGRA
        | UR_IMAGE_CHANNEL_ORDER_ARGB
        | UR_IMAGE_CHANNEL_ORDER_ABGR => 4,
        _ => 0,
    }
}

/// In bytes. 0 unless each channel takes whole bytes.
pub fn pixel_size(format: ur_image_format_t) -> usize {
    let channel = match format.channelType {
        UR_IMAGE_CHANNEL_TYPE_SNORM_INT8
        | UR_IMAGE_CHANNEL_TYPE_UNORM_INT8
        | UR_IMAGE_CHANNEL_TYPE_SIGNED_INT8
        | UR_IMAGE_CHANNEL_TYPE_UNSIGNED_INT8 => 1,
        UR_IMAGE_CHANNEL_TYPE_SNORM_INT16
        | UR_IMAGE_CHANNEL_TYPE_UNORM_INT16
        | UR_IMAGE_CHANNEL_TYPE_SIGNED_INT16
        | UR_IMAGE_CHANNEL_TYPE_UNSIGNED_INT16
        | UR_IMAGE_CHANNEL_TYPE_HALF_FLOAT => 2,
        UR_IMAGE_CHANNEL_TYPE_SIGNED_INT32
        | UR_IMAGE_CHANNEL_TYPE_UNSIGNED_INT32
        | UR_IMAGE_CHANNEL_TYPE_FLOAT => 4,
        _ => 0,
    };
    channel * channel_count(format)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageShape {
    pub kind: ImageKind,
    pub format: ur_image_format_t,
    /// In pixels. At least 1, which an axis that the kind lacks has.
    pub extent: [usize; 3],
}

/// A bindless image's memory. With more than one level it is a mipmap, and `shape` is the first.
#[derive(Clone, Copy, Debug)]
pub struct ArrayShape {
    pub shape: ImageShape,
    pub levels: u32,
}

impl ArrayShape {
    /// Each level is half as long as the one before, along every axis but that of layers.
    pub fn level(&self, level: u32) -> Self {
        let mut shape = self.shape;
        let sides = &mut shape.extent[..self.shape.kind.dimensions()];
        sides.iter_mut().for_each(|side| *side = (*side >> level).max(1));
        Self { shape, levels: 1 }
    }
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

    /// From the first byte of that side to its last.
    pub fn memory_range(&self) -> Option<Range<usize>> {
        let (Pixels { start, row_pitch, slice_pitch }, [width, height, depth]) =
            (self.memory()?, self.extent);
        let last_row = (depth - 1) * slice_pitch + (height - 1) * row_pitch;
        Some(start.address..start.address + last_row + width * self.pixel_size)
    }
}

/// How a kernel's coordinates become pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampling {
    pub is_normalized: bool,
    pub addressing: ur_sampler_addressing_mode_t,
    pub filter: ur_sampler_filter_mode_t,
}

/// How a kernel's coordinates become a bindless image's pixels.
#[derive(Clone, Copy, Debug)]
pub struct TextureSampling {
    pub is_normalized: bool,
    /// For each axis. Those that the image lacks may be anything.
    pub addressing: [ur_sampler_addressing_mode_t; 3],
    pub filter: ur_sampler_filter_mode_t,
    /// Whether a cubemap is filtered across the edges of its faces.
    pub is_seamless: bool,
    /// Only a mipmap has it.
    pub levels: Option<LevelSampling>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct LevelSampling {
    pub filter: ur_sampler_filter_mode_t,
    /// The first and the last level that is used.
    pub range: [f32; 2],
    pub anisotropy: u32,
}
