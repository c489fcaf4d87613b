//! The application's own memory, pinned by a hint or registered as host USM.

use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{Command, Context, GraphOptions, Kind, Result, Transfer};

use super::usm::ask;
use super::virtual_memory::run;
use super::{KIB, MIB};
use crate::Demand::{Spec, Urchin};
use crate::case::Catalog;
use crate::driver::{Driver, address};
use crate::outcome::{Outcome, same, same_bytes};
use crate::rig::{Rig, open};
use crate::script::{noise, repeated};
use crate::spinner::{LATE_BYTES, Spinner};

pub const PAGE: usize = 4 * KIB;
pub const READ_ONLY: u32 = UR_EXP_USM_HOST_ALLOC_REGISTER_FLAG_READ_ONLY;

pub fn add(catalog: &mut Catalog) {
    let rule = "Fills and copies are exact inside, beside and across hinted ranges.";
    catalog.code("pinned/hint/parts", Urchin, rule, parts);
    let rule = "Hints that overlap, repeat or name memory that cannot be pinned succeed.";
    catalog.code("pinned/hint/odd-ranges", Urchin, rule, odd_ranges);
    let rule = "After a release, a copy sees the new memory that is mapped at the same address.";
    catalog.code("pinned/hint/remapped", Urchin, rule, remapped);
    let rule = "The same holds for hinted memory that is unmapped with no release.";
    catalog.code("pinned/hint/unreleased", Urchin, rule, unreleased);
    let rule = "A release loses no copy that is in flight, and waits for no host task.";
    catalog.code("pinned/hint/in-flight", Urchin, rule, in_flight);
    let rule = "A command buffer on hinted memory replays after the release.";
    catalog.code("pinned/hint/recorded", Urchin, rule, recorded);
    let rule = "The driver has a hinted range pinned until its release or its context's end.";
    catalog.code("interop/pinned", Urchin, rule, seen_by_the_driver);
    let rule = "Registered memory is host USM until it is unregistered.";
    catalog.code("pinned/registered/usm", Spec, rule, registered);
    catalog.code("pinned/registered/running-kernel", Spec, rule, in_a_kernel);
    let rule = "Pages that the host cannot write are a source once registered as read-only.";
    catalog.code("pinned/registered/read-only", Spec, rule, read_only);
}

/// A mapping of noise. Its drop ends a hint or registration at its start.
pub struct Pages<'a> {
    rig: &'a Rig,
    start: *mut u8,
    pub size: usize,
}

impl<'a> Pages<'a> {
    pub fn new(rig: &'a Rig, size: usize) -> Self {
        let mut pages = Self { rig, start: null_mut(), size };
        pages.start = pages.map(0, &noise(0, size));
        pages
    }

    fn map(&self, flags: i32, bytes: &[u8]) -> *mut u8 {
        let rights = libc::PROT_READ | libc::PROT_WRITE;
        let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: it maps new pages, at most over its own, and they hold that many bytes.
        unsafe {
            let start = libc::mmap(self.start.cast(), self.size, rights, flags, -1, 0);
            assert_ne!(start, libc::MAP_FAILED);
            start.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), self.size);
            start.cast()
        }
    }

    fn protect(&self) {
        // SAFETY: the pages are its own.
        assert_eq!(unsafe { libc::mprotect(self.start.cast(), self.size, libc::PROT_READ) }, 0);
    }

    pub fn at(&self, offset: usize) -> *mut u8 {
        self.start.wrapping_add(offset)
    }

    fn bytes(&self) -> &[u8] {
        // SAFETY: the pages are mapped, and cases look only when no work may write.
        unsafe { std::slice::from_raw_parts(self.start, self.size) }
    }

    fn hint(&self, offset: usize, size: usize) -> Result {
        ur!(self.rig, urUSMImportExp(self.rig.context.raw(), self.at(offset).cast(), size))
    }

    fn release(&self, offset: usize) -> Result {
        ur!(self.rig, urUSMReleaseExp(self.rig.context.raw(), self.at(offset).cast()))
    }

    pub fn register(&self, offset: usize, size: usize, flags: u32) -> Result {
        let stype = UR_STRUCTURE_TYPE_EXP_USM_HOST_ALLOC_REGISTER_PROPERTIES;
        let properties =
            ur_exp_usm_host_alloc_register_properties_t { stype, pNext: null_mut(), flags };
        let properties = if flags == 0 { null() } else { &raw const properties };
        let (context, start) = (self.rig.context.raw(), self.at(offset).cast());
        ur!(self.rig, urUSMHostAllocRegisterExp(context, start, size, properties))
    }

    pub fn unregister(&self, context: &Context, offset: usize) -> Result {
        ur!(self.rig, urUSMHostAllocUnregisterExp(context.raw(), self.at(offset).cast()))
    }

    /// Checks that the device reads `expected` there.
    fn uploads(&self, expected: &[u8]) -> Outcome {
        let device = self.rig.allocate(Kind::Device, self.size)?;
        run(
            &self.rig.queue,
            Transfer::Copy { dst: device.start(), src: self.start, size: self.size },
        )?;
        self.rig.holds("an upload", &device, expected)
    }
}

impl Drop for Pages<'_> {
    fn drop(&mut self) {
        let _ = (self.rig.queue.finish(), self.release(0), self.unregister(&self.rig.context, 0));
        // SAFETY: the pages are its own, and their work has ended.
        unsafe { libc::munmap(self.start.cast(), self.size) };
    }
}

pub fn registrable(rig: &Rig, size: usize) -> Outcome<Pages<'_>> {
    rig.needs(UR_DEVICE_INFO_USM_HOST_ALLOC_REGISTER_SUPPORT_EXP, "registered host memory")?;
    Ok(Pages::new(rig, size))
}

/// Copies rows of `pages` up, and other bytes down, and fills them.
fn exercise(pages: &Pages<'_>, offset: usize, [width, pitch, height]: [usize; 3]) -> Outcome {
    let (rig, host, size) = (pages.rig, pages.at(offset), width * height);
    let copy = |(dst, dst_pitch), (src, src_pitch): (*mut u8, _)| match height {
        1 => Transfer::Copy { dst, src, size },
        _ => Transfer::Copy2D { dst, dst_pitch, src, src_pitch, width, height },
    };
    let rows = || (0..height).map(|row| offset + row * pitch).map(|at| at..at + width);
    let (device, mut expected) = (rig.allocate(Kind::Device, size)?, pages.bytes().to_vec());
    run(&rig.queue, copy((device.start(), width), (host, pitch)))?;
    let uploaded = Vec::from_iter(rows().map(|row| &expected[row])).concat();
    rig.holds("an upload", &device, &uploaded)?;
    let mut holds = |what, dense: &[u8]| {
        rows().zip(dense.chunks(width)).for_each(|(row, new)| expected[row].copy_from_slice(new));
        same_bytes(what, pages.bytes(), &expected)
    };
    let pattern = &[1, 2, 3, 4];
    run(&rig.queue, Transfer::Fill2D { dst: host, pitch, pattern, width, height })?;
    holds("the memory after a fill", &repeated(pattern, size))?;
    let other = noise(offset, size);
    rig.queue.write(&device, 0, &other)?;
    run(&rig.queue, copy((host, pitch), (device.start(), width)))?;
    holds("the memory after a download", &other)
}

fn parts(rig: &Rig) -> Outcome {
    const PART: usize = 256 * KIB;
    let pages = Pages::new(rig, 4 * PART);
    // The two share a page with each other, and with their neighbours.
    let [first, second, end] = [PART + 100, 2 * PART + 100, 3 * PART + 100];
    pages.hint(first, PART).and_then(|()| pages.hint(second, PART))?;
    let row = |size| [size, size, 1];
    let shapes = [
        (first, row(PART)),
        (first + 8, [8, 512, 500]),
        (second, [2000, 2048, 100]),
        (first - 64, row(64)),
        (end, row(PART / 2)),
        (first + 4, row(PART)),
        (end - 32, row(64)),
        (first, [2000, 2048, 300]),
        (0, row(4 * PART)),
    ];
    let outcome = shapes.into_iter().try_for_each(|(offset, shape)| {
        exercise(&pages, offset, shape)
            .map_err(|stop| stop.during(format!("{shape:?} at {offset}")))
    });
    pages.release(first).and_then(|()| pages.release(second))?;
    outcome
}

fn odd_ranges(rig: &Rig) -> Outcome {
    let (pages, constant) = (Pages::new(rig, 32 * PAGE), Pages::new(rig, 32 * PAGE));
    let ranges = [(0, 16), (0, 16), (8, 16), (4, 1), (20, 0)].map(|(at, n)| (at * PAGE, n * PAGE));
    ranges.iter().try_for_each(|&(offset, size)| pages.hint(offset, size))?;
    pages.hint(24 * PAGE, usize::MAX)?;
    exercise(&pages, 0, [pages.size, pages.size, 1])?;
    ranges.iter().try_for_each(|&(offset, _)| pages.release(offset))?;
    constant.protect();
    constant.hint(0, constant.size)?;
    constant.uploads(&noise(0, constant.size))?;
    for kind in [Kind::Host, Kind::Device] {
        let usm = rig.holding(kind, &noise(1, PAGE))?;
        ur!(rig, urUSMImportExp(rig.context.raw(), usm.start().cast(), PAGE))?;
        ur!(rig, urUSMReleaseExp(rig.context.raw(), usm.start().cast()))?;
        rig.holds("hinted USM", &usm, &noise(1, PAGE))?;
    }
    Ok(())
}

fn remapped(rig: &Rig) -> Outcome {
    let pages = Pages::new(rig, MIB);
    for salt in 1..4 {
        pages.hint(0, MIB)?;
        pages.uploads(&noise(salt - 1, MIB))?;
        pages.release(0)?;
        pages.map(libc::MAP_FIXED, &noise(salt, MIB));
        pages.uploads(&noise(salt, MIB))?;
    }
    Ok(())
}

fn unreleased(rig: &Rig) -> Outcome {
    let pages = Pages::new(rig, MIB);
    // A simulated driver reads the new pages even through a stale pin, so it is asked as well.
    let driver = Driver::cuda_like(rig).ok();
    let is_unpinned = || driver.as_ref().is_none_or(|driver| !is_pinned(driver, &pages));
    for (salt, offset) in [(1, 0), (2, 100)] {
        pages.hint(offset, MIB / 2)?;
        pages.map(libc::MAP_FIXED, &noise(salt, MIB));
        let size = MIB / 2;
        let device = rig.allocate(Kind::Device, size)?;
        run(&rig.queue, Transfer::Copy { dst: device.start(), src: pages.start, size })?;
        rig.holds("an upload", &device, &noise(salt, MIB)[..size])?;
        require!(is_unpinned(), "a copy went through the pin of unmapped memory");
    }
    pages.hint(0, MIB)?;
    pages.map(libc::MAP_FIXED, &noise(3, MIB));
    let buffer =
        trusting!(rig.context.buffer_with(UR_MEM_FLAG_USE_HOST_POINTER, MIB, pages.start))?;
    rig.buffer_holds("a buffer over the new memory", &buffer, &noise(3, MIB))?;
    require!(is_unpinned(), "a buffer was read through the pin of unmapped memory");
    Ok(())
}

/// A narrow download, for which a kernel may write the host's memory.
fn column(pages: &Pages<'_>, src: *const u8) -> Transfer<'static> {
    let height = pages.size / KIB;
    Transfer::Copy2D { dst: pages.start, dst_pitch: KIB, src, src_pitch: 16, width: 16, height }
}

fn holds_column(pages: &Pages<'_>, expected: &[u8]) -> Outcome {
    let found = Vec::from_iter(pages.bytes().chunks(KIB).map(|row| &row[..16])).concat();
    same_bytes("a download", &found, expected)
}

fn in_flight(rig: &Rig) -> Outcome {
    for is_gated in [false, true] {
        let (pages, bytes) = (Pages::new(rig, MIB), noise(1, 16 * KIB));
        let (device, queue) = (rig.holding(Kind::Device, &bytes)?, rig.new_queue(0)?);
        rig.queue.finish()?;
        pages.hint(0, MIB)?;
        let gate = is_gated.then(|| rig.gate(&queue)).transpose()?;
        trusting!(queue.submit(&column(&pages, device.start())))?;
        pages.release(0)?;
        gate.iter().try_for_each(open)?;
        queue.finish()?;
        holds_column(&pages, &bytes)?;
        pages.map(libc::MAP_FIXED, &noise(2, MIB));
        pages.uploads(&noise(2, MIB))?;
    }
    Ok(())
}

fn recorded(rig: &Rig) -> Outcome {
    let (pages, graph) = (Pages::new(rig, MIB), rig.graph(GraphOptions::default())?);
    let (device, size) = (rig.holding(Kind::Device, &noise(1, MIB))?, MIB);
    rig.queue.finish()?;
    pages.hint(0, MIB)?;
    let copy = Transfer::Copy { dst: pages.start, src: device.start(), size };
    trusting!(graph.record(&Command::Usm(copy), &[]))?;
    graph.finalize()?;
    for _ in ["hinted", "released"] {
        rig.queue.replay(&graph, &[])?.wait()?;
        same_bytes("a replay's download", pages.bytes(), &noise(1, MIB))?;
        pages.release(0)?;
        pages.map(libc::MAP_FIXED, &noise(2, MIB));
    }
    Ok(())
}

fn is_pinned(driver: &Driver, pages: &Pages<'_>) -> bool {
    let look_up = driver.either("cuMemHostGetDevicePointer_v2", "hipHostGetDevicePointer");
    driver.call(look_up, &[address(&mut 0usize), pages.at(PAGE).addr(), 0]).is_ok()
}

fn seen_by_the_driver(rig: &Rig) -> Outcome {
    let (driver, pages) = (Driver::cuda_like(rig)?, Pages::new(rig, MIB));
    let is_pinned = || is_pinned(&driver, &pages);
    pages.hint(16, MIB - 16)?;
    let kind: ur_usm_type_t = ask(&rig.context, pages.at(PAGE), UR_USM_ALLOC_INFO_TYPE)?;
    let was_pinned = is_pinned();
    pages.release(16)?;
    same("the type of hinted memory", kind, UR_USM_TYPE_UNKNOWN)?;
    same("the pin before and after the release", [was_pinned, is_pinned()], [true, false])?;
    let other = rig.device.context()?;
    ur!(rig, urUSMImportExp(other.raw(), pages.start.cast(), MIB))?;
    let was_pinned = is_pinned();
    drop(other);
    same("the pin before and after its context's end", [was_pinned, is_pinned()], [true, false])
}

fn registered(rig: &Rig) -> Outcome {
    let pages = registrable(rig, MIB)?;
    let kind = || ask::<ur_usm_type_t>(&rig.context, pages.at(100), UR_USM_ALLOC_INFO_TYPE);
    for _ in ["first", "again"] {
        pages.register(0, MIB, 0)?;
        same("the type", kind()?, UR_USM_TYPE_HOST)?;
        same(
            "the base",
            ask(&rig.context, pages.at(100), UR_USM_ALLOC_INFO_BASE_PTR)?,
            pages.start.addr(),
        )?;
        same("the size", ask(&rig.context, pages.at(100), UR_USM_ALLOC_INFO_SIZE)?, MIB)?;
        exercise(&pages, 0, [MIB, MIB, 1])?;
        exercise(&pages, 12, [8, 512, 2000])?;
        pages.unregister(&rig.context, 0)?;
        same("the type afterwards", kind()?, UR_USM_TYPE_UNKNOWN)?;
    }
    Ok(())
}

fn in_a_kernel(rig: &Rig) -> Outcome {
    let (pages, mut spinner) = (registrable(rig, PAGE)?, Spinner::new(rig)?);
    pages.register(0, PAGE, 0)?;
    spinner.point_at(pages.at(8));
    spinner.start(&rig.queue, &[])?;
    spinner.stop()?;
    same_bytes("what the kernel wrote", &pages.bytes()[8..12], &LATE_BYTES)
}

fn read_only(rig: &Rig) -> Outcome {
    let pages = registrable(rig, MIB)?;
    // AMD's runtime pins every range for writing.
    if rig.backend != UR_BACKEND_HIP {
        pages.protect();
    }
    pages.register(0, MIB, READ_ONLY)?;
    pages.uploads(&noise(0, MIB))?;
    Ok(pages.unregister(&rig.context, 0)?)
}
