//! Fills, copies and hints, checked and submitted alike for a queue and for a command buffer.
//!
//! Each `unsafe fn` here asks for the contract in the documentation of `api`. By that, the memory
//! that a command names stays valid until the command has ended.

use std::ffi::c_void;

use urchin_abi::*;
use urchin_hal::backend::Work;
use urchin_hal::memory::{Location, MemoryKind, Rows};
use urchin_hal::transfer::{Fill, RectCopy, Transfer};
use urchin_hal::{Result, ensure};

use super::check::pointers::known_flags;
use super::check::rect::{self, Side, at_least_one, extent, part};
use super::destination::{Destination, role};
use crate::core::buffer::{Buffer, Use};
use crate::core::handle::Handle;
use crate::core::process;
use crate::schedule::Hint;

/// The caller's pattern for a fill of `size` bytes. It is read only once the fill is in bounds.
#[inline]
unsafe fn pattern<'a>(pPattern: *const c_void, length: usize, size: usize) -> Result<&'a [u8]> {
    at_least_one("patternSize", length)?;
    ensure!(
        size.is_multiple_of(length),
        UR_RESULT_ERROR_INVALID_SIZE,
        "the {size} bytes to fill are no whole number of patterns of {length}"
    );
    // SAFETY: the pattern has that many bytes, which is no more than a valid extent.
    unsafe { list!(pPattern.cast::<u8>(), length) }
}

/// A linear fill is one row, with `pitch` equal to `width`.
#[inline(always)]
pub unsafe fn usm_fill(
    to: impl Destination,
    kind: ur_command_t,
    pMem: *mut c_void,
    [pitch, width, height]: [usize; 3],
    pPattern: *const c_void,
    pattern_size: usize,
) -> Result<()> {
    let (address, _) = (address!(pMem)?, address!(pPattern)?);
    at_least_one("the size or width", width)?;
    at_least_one("height", height)?;
    let start = to.locate_target(address, extent("destination", pitch, width, height)?)?;
    // SAFETY: the arguments are a caller's, as they came.
    let pattern = unsafe { pattern(pPattern, pattern_size, width * height) }?;
    // SAFETY: the caller keeps the memory that it names valid until the command has ended.
    unsafe {
        to.accept(
            kind,
            &Transfer::Fill(Fill { dst: Rows { start, pitch }, width, height, pattern }),
            &[],
        )
    }
}

#[inline]
pub unsafe fn usm_copy(
    to: impl Destination,
    pDst: *mut c_void,
    pSrc: *const c_void,
    size: usize,
) -> Result<()> {
    let (dst, src, size) = (address!(pDst)?, address!(pSrc)?, at_least_one("size", size)?);
    let copy =
        RectCopy::linear(to.locate_target(dst, size)?, to.locate("source", src, size)?, size);
    // SAFETY: the caller keeps the memory that it names valid until the command has ended.
    unsafe { to.accept(UR_COMMAND_USM_MEMCPY, &Transfer::Copy(copy), &[]) }
}

#[inline]
pub unsafe fn usm_copy_2d(
    to: impl Destination,
    (pDst, dst_pitch): (*mut c_void, usize),
    (pSrc, src_pitch): (*const c_void, usize),
    width: usize,
    height: usize,
) -> Result<()> {
    let (dst, src, height) = (address!(pDst)?, address!(pSrc)?, at_least_one("height", height)?);
    let dst_extent = extent("destination", dst_pitch, width, height)?;
    let src_extent = extent("source", src_pitch, width, height)?;
    if width == 0 {
        return to.accept_nothing(UR_COMMAND_USM_MEMCPY_2D, &[]);
    }
    let dst = Rows { start: to.locate_target(dst, dst_extent)?, pitch: dst_pitch };
    let src = Rows { start: to.locate("source", src, src_extent)?, pitch: src_pitch };
    // SAFETY: the caller keeps the memory that it names valid until the command has ended.
    unsafe {
        to.accept(
            UR_COMMAND_USM_MEMCPY_2D,
            &Transfer::Copy(RectCopy { dst, src, width, height }),
            &[],
        )
    }
}

fn migrates_to_host(flags: ur_usm_migration_flags_t) -> Result<bool> {
    Ok(known_flags("migration", flags, UR_USM_MIGRATION_FLAGS_MASK)?
        == UR_USM_MIGRATION_FLAG_DEVICE_TO_HOST)
}

pub unsafe fn prefetch(
    to: impl Destination,
    pMem: *const c_void,
    size: usize,
    flags: ur_usm_migration_flags_t,
) -> Result<()> {
    let to_host = migrates_to_host(flags)?;
    // SAFETY: the caller keeps the memory that it names valid until the command has ended.
    unsafe {
        hint(to, UR_COMMAND_USM_PREFETCH, pMem, size, |address| Work::Prefetch {
            address,
            size,
            to_host,
        })
    }
}

pub unsafe fn advise(
    to: impl Destination,
    pMem: *const c_void,
    size: usize,
    advice: ur_usm_advice_flags_t,
) -> Result<()> {
    known_flags("advice", advice, UR_USM_ADVICE_FLAGS_MASK)?;
    // SAFETY: the caller keeps the memory that it names valid until the command has ended.
    unsafe {
        hint(to, UR_COMMAND_USM_ADVISE, pMem, size, |address| Work::Advise {
            address,
            size,
            advice,
        })
    }
}

/// SYCL allows an empty hint, fill or copy. libsycl passes on the first, and in a graph all three.
pub fn is_sycls_nothing(size: usize) -> bool {
    size == 0 && process::has_sycl()
}

unsafe fn hint(
    to: impl Destination,
    kind: ur_command_t,
    pMem: *const c_void,
    size: usize,
    hint: impl FnOnce(usize) -> Work<'static>,
) -> Result<()> {
    if is_sycls_nothing(size) {
        return to.accept_nothing(kind, &[]);
    }
    let memory = to.locate("range", address!(pMem)?, at_least_one("size", size)?)?;
    if memory.kind != MemoryKind::Shared {
        return to.accept_nothing(kind, &[]);
    }
    let blocks = kind == UR_COMMAND_USM_PREFETCH && to.device().facts()?.prefetch_blocks;
    // SAFETY: the caller keeps the memory that it names valid until the command has ended.
    unsafe { to.accept(kind, &Hint { work: hint(memory.address), blocks }, &[]) }
}

/// One end of a copy that has a buffer at one end or both.
#[derive(Clone, Copy)]
pub enum End {
    Buffer(ur_mem_handle_t),
    Host(*const c_void),
}

impl End {
    /// Checks `size` bytes at `offset`.
    unsafe fn locate(
        self,
        to: &impl Destination,
        writes: bool,
        offset: usize,
        size: usize,
    ) -> Result<(Location, Option<Use>)> {
        match self {
            Self::Buffer(buffer) => {
                // SAFETY: the handle is null or live.
                let buffer = unsafe { Buffer::from_raw(buffer) }?.share();
                let range = part("buffer", offset, size, buffer.reach())?;
                let start = buffer.locate(to.context(), to.device())?.offset(offset);
                Ok((start, Some(Use::part(buffer, range, writes))))
            }
            Self::Host(pointer) if pointer.is_null() => {
                Err(super::check::pointers::null(&format!("the {}", role(writes))))
            }
            Self::Host(pointer) => {
                let address = (pointer as usize).saturating_add(offset);
                Ok((to.locate_side(writes, address, size)?, None))
            }
        }
    }
}

fn kinds(dst: End, src: End) -> [ur_command_t; 2] {
    match (dst, src) {
        (End::Host(_), _) => [UR_COMMAND_MEM_BUFFER_READ, UR_COMMAND_MEM_BUFFER_READ_RECT],
        (_, End::Host(_)) => [UR_COMMAND_MEM_BUFFER_WRITE, UR_COMMAND_MEM_BUFFER_WRITE_RECT],
        _ => [UR_COMMAND_MEM_BUFFER_COPY, UR_COMMAND_MEM_BUFFER_COPY_RECT],
    }
}

fn uses(both: [Option<Use>; 2]) -> smallvec::SmallVec<[Use; 2]> {
    both.into_iter().flatten().collect()
}

/// Each end comes with its offset.
pub unsafe fn buffer_copy(
    to: impl Destination,
    dst: (End, usize),
    src: (End, usize),
    size: usize,
) -> Result<()> {
    let [kind, _] = kinds(dst.0, src.0);
    // SAFETY: the arguments are a caller's, as they came.
    let ((src, read), (dst, written)) =
        unsafe { (src.0.locate(&to, false, src.1, size)?, dst.0.locate(&to, true, dst.1, size)?) };
    if size == 0 {
        return to.accept_nothing(kind, &[]);
    }
    let uses = uses([read, written]);
    // libsycl reads a buffer back into its lent memory, which may be where the bytes are.
    match dst.address == src.address {
        true => to.accept_nothing(kind, &uses),
        // SAFETY: the caller keeps the memory that it names valid until the command has ended.
        false => unsafe {
            to.accept(kind, &Transfer::Copy(RectCopy::linear(dst, src, size)), &uses)
        },
    }
}

pub unsafe fn buffer_copy_box(
    to: impl Destination,
    dst: (End, Side),
    src: (End, Side),
    region: ur_rect_region_t,
) -> Result<()> {
    let [_, kind] = kinds(dst.0, src.0);
    let (from, into) = (src.1.place("source", region)?, dst.1.place("destination", region)?);
    // SAFETY: the arguments are a caller's, as they came.
    let ((src, read), (dst, written)) = unsafe {
        (
            src.0.locate(&to, false, from.offset, from.extent)?,
            dst.0.locate(&to, true, into.offset, into.extent)?,
        )
    };
    let uses = uses(
        [(read, &from), (written, &into)]
            .map(|(used, place)| Some(used?.narrowed_to(place.solid(region)))),
    );
    // SAFETY: the caller keeps the memory that it names valid until the command has ended.
    unsafe { to.accept(kind, &rect::slices(region, (dst, &into), (src, &from)), &uses) }
}

pub unsafe fn buffer_fill(
    to: impl Destination,
    buffer: ur_mem_handle_t,
    offset: usize,
    size: usize,
    pPattern: *const c_void,
    pattern_size: usize,
) -> Result<()> {
    // SAFETY: the arguments are a caller's, as they came.
    let (start, written) = unsafe { End::Buffer(buffer).locate(&to, true, offset, size) }?;
    address!(pPattern)?;
    // SAFETY: as above.
    let pattern = unsafe { pattern(pPattern, pattern_size, at_least_one("size", size)?) }?;
    let fill = Transfer::Fill(Fill::linear(start, size, pattern));
    // SAFETY: the caller keeps the memory that it names valid until the command has ended.
    unsafe { to.accept(UR_COMMAND_MEM_BUFFER_FILL, &fill, written.as_slice()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefetch_goes_to_the_device_unless_only_the_host_is_named() {
        let directions = [0, 1, 2, 3, 4].map(|flags| migrates_to_host(flags).ok());
        assert_eq!(directions, [Some(false), Some(false), Some(true), Some(false), None]);
    }
}
