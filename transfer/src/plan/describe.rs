//! Plans and actions in words, for the log and for `urchin explain`.

use std::fmt::{self, Display, Formatter};

use super::{Action, Area, Plan, Route, ViaRing};
use urchin_hal::describe;
use urchin_hal::transfer::{Fill, Transfer};

impl Route {
    /// A name that stays the same from release to release.
    pub fn name(&self) -> &'static str {
        match self {
            Self::CpuFill(_) => "cpu-fill",
            Self::NativeFill(_) => "native-fill",
            Self::InlineFill(_) => "kernel-fill",
            Self::ResidentFill(_) => "resident-kernel-fill",
            Self::DoublingFill(_) => "doubling-fill",
            Self::RingFill(_) => "ring-fill",
            Self::CpuCopy(_) => "cpu-copy",
            Self::NativeCopy(_) => "native-copy",
            Self::KernelCopy(_) => "kernel-copy",
            Self::StagedCopy(_) => "staged-copy",
            Self::RingUpload(_) => "ring-upload",
            Self::RingDownload(_) => "ring-download",
            Self::Skip(_) => "skipped-overlapping-copy",
        }
    }
}

impl Display for Plan {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.route.name())?;
        match &self.route {
            Route::CpuFill(area)
            | Route::NativeFill(area)
            | Route::InlineFill(area)
            | Route::ResidentFill(area)
            | Route::DoublingFill(area)
            | Route::RingFill(area) => area.fmt(f),
            Route::CpuCopy(copy)
            | Route::NativeCopy(copy)
            | Route::KernelCopy(copy)
            | Route::RingUpload(ViaRing { copy, .. })
            | Route::RingDownload(ViaRing { copy, .. })
            | Route::Skip(copy) => copy.fmt(f),
            Route::StagedCopy(staged) => {
                let (count, size) = (staged.chunk_count(), staged.buffer_size());
                write!(f, "{}, in {count} × at most {size} bytes", staged.copy)
            }
        }
    }
}

impl Display for Action<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Submit(step) => step.fmt(f),
            Self::Cpu(Transfer::Fill(Fill { dst, width, height, pattern })) => {
                write!(f, "CPU fill of {}", Area { dst, width, height, period: pattern.len() })
            }
            Self::Cpu(Transfer::Copy(copy)) => write!(f, "CPU copy of {copy}"),
            Self::Drain => write!(f, "wait for the stream"),
            Self::Mark(buffer) => write!(f, "mark staging buffer {buffer}"),
            Self::Await(buffer) => write!(f, "wait for staging buffer {buffer}"),
        }
    }
}

impl Display for Area {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { dst, width, height, period } = *self;
        describe::filled(dst, width, height, period).fmt(f)
    }
}
