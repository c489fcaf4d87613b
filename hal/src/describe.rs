//! Steps and their memory in words, for the log and for `urchin explain`.

use std::fmt::{self, Display, Formatter};

use crate::memory::{Location, Rows};
use crate::step::{KernelFill, KernelPattern, Step};
use crate::transfer::RectCopy;

/// Rows that are filled with a pattern of `period` bytes.
pub fn filled(dst: Rows, width: usize, height: usize, period: usize) -> impl Display {
    fmt::from_fn(move |f| {
        write!(f, "{} at {}, period {period}", shape(width, height), side(dst, height))
    })
}

impl Display for Step<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NativeFill { dst, size, pattern } => {
                write!(f, "driver fill of {size} bytes at {dst}, period {}", pattern.len())
            }
            Self::NativeCopy { dst, src, size } => {
                write!(f, "driver copy of {size} bytes from {src} to {dst}")
            }
            Self::NativeCopy2D(copy) => write!(f, "driver 2D copy of {copy}"),
            Self::FillKernel(KernelFill { dst, width, height, pattern }) => {
                let period = match pattern {
                    KernelPattern::Inline(bytes) => bytes.len(),
                    KernelPattern::Resident { len, .. } => len,
                };
                write!(f, "kernel fill of {}", filled(dst, width, height, period))
            }
            Self::CopyKernel(copy) => write!(f, "kernel copy of {copy}"),
        }
    }
}

impl Display for RectCopy {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { dst, src, width, height } = *self;
        write!(f, "{} from {} to {}", shape(width, height), side(src, height), side(dst, height))
    }
}

impl Display for Location {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {:#x}", self.kind, self.address)
    }
}

fn shape(width: usize, height: usize) -> impl Display {
    fmt::from_fn(move |f| match height {
        1 => write!(f, "{width} bytes"),
        _ => write!(f, "{height} rows of {width} bytes"),
    })
}

fn side(rows: Rows, height: usize) -> impl Display {
    fmt::from_fn(move |f| match height {
        1 => write!(f, "{}", rows.start),
        _ => write!(f, "{} (pitch {})", rows.start, rows.pitch),
    })
}
