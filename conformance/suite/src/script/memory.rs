//! A script's memory on the adapter, and its commands as UR's calls.

use urchin_client::abi::*;
use urchin_client::{Allocation, Buffer, Command, End, Kind, Side, Transfer};

use super::lifetimes::Memories;
use super::{Op, Place, Storage};
use crate::Outcome;
use crate::rig::Rig;

pub(crate) enum Held {
    Pointer(Allocation),
    /// Commands use `buffer`. Its bytes are written and read at `origin` in `whole`.
    Buffer {
        buffer: Buffer,
        whole: Buffer,
        origin: usize,
        _lent: Option<Allocation>,
    },
}

impl Held {
    pub fn new(rig: &Rig, storage: Storage, bytes: &[u8]) -> Outcome<Self> {
        let kind = match storage {
            Storage::Device => Kind::Device,
            Storage::Shared => Kind::Shared,
            Storage::Host => Kind::Host,
            Storage::Pageable => Kind::Pageable,
            _ => return Self::buffer(rig, storage, bytes),
        };
        Ok(Self::Pointer(rig.holding(kind, bytes)?))
    }

    fn buffer(rig: &Rig, storage: Storage, bytes: &[u8]) -> Outcome<Self> {
        let (flag, has_host) = match storage {
            Storage::UseHostBuffer => (UR_MEM_FLAG_USE_HOST_POINTER, true),
            Storage::CopyHostBuffer => (UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER, true),
            Storage::AllocHostBuffer => (UR_MEM_FLAG_ALLOC_HOST_POINTER, false),
            _ => (0, false),
        };
        let origin = if storage == Storage::SubBuffer { 4096 } else { 0 };
        let host = has_host.then(|| rig.holding(Kind::Pageable, bytes)).transpose()?;
        let pointer = host.as_ref().map_or(std::ptr::null_mut(), Allocation::start);
        let (flags, size) = (UR_MEM_FLAG_READ_WRITE | flag, bytes.len() + 2 * origin);
        // SAFETY: memory that is lent is dropped after the buffer.
        let whole = unsafe { rig.context.buffer_with(flags, size, pointer) }?;
        if !has_host {
            rig.queue.write_buffer(&whole, origin, bytes)?;
        }
        let buffer = if origin > 0 { whole.part(origin, bytes.len())? } else { whole.clone() };
        let _lent = host.filter(|_| storage == Storage::UseHostBuffer);
        Ok(Self::Buffer { buffer, whole, origin, _lent })
    }

    pub fn contents(&self, rig: &Rig, size: usize) -> Outcome<Vec<u8>> {
        match self {
            Self::Pointer(memory) => rig.contents(memory),
            Self::Buffer { whole, origin, .. } => {
                Ok(rig.queue.read_buffer(whole, *origin, size)?)
            }
        }
    }

    pub fn end(&self) -> End {
        match self {
            Self::Pointer(memory) => End::Host(memory.start()),
            Self::Buffer { buffer, .. } => End::Buffer(buffer.raw()),
        }
    }
}

/// The call that `op` stands for.
pub(super) fn command<'a>(op: &Op, pattern: &'a [u8], memories: &Memories) -> Command<'a> {
    let [width, height, depth] = op.size;
    let end = |place: Place| memories.get(place.memory).end();
    let (to, size) = (op.dst, width);
    let Some(from) = op.src() else {
        return match end(to) {
            End::Buffer(buffer) => Command::BufferFill { buffer, pattern, offset: to.offset, size },
            End::Host(start) => {
                let dst = start.wrapping_add(to.offset);
                Command::Usm(match to.pitch {
                    0 => Transfer::Fill { dst, pattern, size },
                    pitch => Transfer::Fill2D { dst, pitch, pattern, width, height },
                })
            }
        };
    };
    match (end(to), end(from)) {
        (End::Host(dst), End::Host(src)) => {
            let (dst, src) = (dst.wrapping_add(to.offset), src.wrapping_add(from.offset));
            Command::Usm(match (to.pitch, from.pitch) {
                (0, _) => Transfer::Copy { dst, src, size },
                (dst_pitch, src_pitch) => {
                    Transfer::Copy2D { dst, dst_pitch, src, src_pitch, width, height }
                }
            })
        }
        (dst, src) if op.is_linear() => {
            Command::BufferCopy { dst: (dst, to.offset), src: (src, from.offset), size }
        }
        (dst, src) => {
            let region =
                ur_rect_region_t { width: width as _, height: height as _, depth: depth as _ };
            Command::BoxCopy {
                dst: (dst, side(to, height)),
                src: (src, side(from, height)),
                region,
            }
        }
    }
}

/// Spreads an offset over the three parts of an origin.
fn side(place: Place, height: usize) -> Side {
    let (row_pitch, slice_pitch) = (place.pitch, place.slice_pitch(height));
    let [x, y, z] = [
        place.offset % row_pitch,
        place.offset % slice_pitch / row_pitch,
        place.offset / slice_pitch,
    ]
    .map(|index| index as u64);
    Side { origin: ur_rect_offset_t { x, y, z }, row_pitch, slice_pitch }
}
