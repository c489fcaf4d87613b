//! Sizes, pitches and offsets that do not fit 32 bits, and work that does not fit a cache.

use urchin_client::abi::*;
use urchin_client::{Allocation, Kind, Transfer};

use super::{MIB, fills};
use crate::Demand::{Spec, Urchin};
use crate::case::Catalog;
use crate::outcome::{Outcome, Stop, same_bytes};
use crate::rig::Rig;
use crate::script::{Builder, GUARD, Place, Script, Source, Storage, noise, repeated};

const FOUR_GIB: usize = 1 << 32;

pub fn add(catalog: &mut Catalog) {
    let rule = "A fill of more than 4 GiB completes and sets every byte.";
    catalog.code("huge/report/llama.cpp-21283", Spec, rule, |rig| fill(rig, 1, 0));
    catalog.code("huge/fill", Spec, rule, |rig| fill(rig, 3, 5));
    catalog.code("huge/copy", Spec, "A copy of more than 4 GiB moves every byte.", copy);
    catalog.code("huge/pitch", Spec, "A pitch or an offset may be more than 4 GiB.", far_rows);
    let rule = "Work that is larger than a CPU's cache sets its bytes and no others.";
    catalog.scripts("huge/past-the-cache", Urchin, rule, past_the_cache);
}

/// At these sizes a CPU uses streaming stores, and writes a long pattern's repeats out of order.
fn past_the_cache() -> Vec<Script> {
    let sweeps: [fn(&mut Builder, Place); 3] = [
        |script, at| script.fill(at, 5, 700_001, [700_001 * 48, 1, 1]),
        |script, at| script.fill(at.pitched(5003), 9, 3, [4999, 6900, 1]),
        |script, at| script.copy((at.pitched(5003), 9), (at.pitched(5000), 2), [4999, 3400, 1]),
    ];
    sweeps.map(|sweep| fills::on(Storage::Device, sweep)).into()
}

/// Device memory, unless the device or the machine has too little.
fn allocate(rig: &Rig, size: usize, share: usize) -> Outcome<Allocation> {
    let most = |query| Outcome::Ok(rig.device.info::<u64>(query)? as usize);
    if size
        > most(UR_DEVICE_INFO_MAX_MEM_ALLOC_SIZE)?
            .min(most(UR_DEVICE_INFO_GLOBAL_MEM_SIZE)? / share * 2 / 3)
    {
        return Err(Stop::NotRun(format!("the device has no room for {share} x {size} bytes")));
    }
    rig.allocate(Kind::Device, size)
}

/// Runs `write` between guards, and reads every byte back in pieces.
fn fills(
    rig: &Rig,
    memory: &Allocation,
    start: usize,
    size: usize,
    pattern: &[u8],
    write: &Transfer<'_>,
) -> Outcome {
    let guard = noise(0, GUARD);
    let guards = [start - GUARD, start + size];
    // The memory may still hold what an earlier case wrote there.
    let spots = (0..=4).map(|gib| (start + (gib << 30)).min(start + size - GUARD));
    guards.into_iter().chain(spots).try_for_each(|at| rig.queue.write(memory, at, &guard))?;
    trusting!(rig.queue.submit(write))?;
    let expected = repeated(pattern, 8 * MIB * pattern.len());
    let piece = rig.allocate(Kind::Pageable, expected.len())?;
    for done in (0..size).step_by(expected.len()) {
        let size = expected.len().min(size - done);
        let read = Transfer::Copy { dst: piece.start(), src: memory.at(start + done), size };
        trusting!(rig.queue.enqueue(&read, &[]))?.wait()?;
        // SAFETY: the copy has written this much, and is done.
        let found = unsafe { std::slice::from_raw_parts(piece.start(), size) };
        same_bytes(&format!("the part from {done} on"), found, &expected[..size])?;
    }
    guards
        .into_iter()
        .try_for_each(|at| same_bytes("a guard", &rig.queue.read(memory, at, GUARD)?, &guard))
}

fn fill(rig: &Rig, pattern: usize, shift: usize) -> Outcome {
    let (start, size) = (GUARD + shift, (FOUR_GIB + 16).next_multiple_of(pattern));
    let (memory, pattern) =
        (allocate(rig, start + size + GUARD, 1)?, &Source::Ramp(pattern, 7).pattern());
    fills(
        rig,
        &memory,
        start,
        size,
        pattern,
        &Transfer::Fill { dst: memory.at(start), pattern, size },
    )
}

fn copy(rig: &Rig) -> Outcome {
    let (size, pattern) = ((FOUR_GIB + 16).next_multiple_of(5), &Source::Ramp(5, 40).pattern());
    let (src, dst) = (allocate(rig, size, 2)?, allocate(rig, size + 2 * GUARD, 2)?);
    trusting!(rig.queue.submit(&Transfer::Fill { dst: src.start(), pattern, size }))?;
    fills(
        rig,
        &dst,
        GUARD,
        size,
        pattern,
        &Transfer::Copy { dst: dst.at(GUARD), src: src.start(), size },
    )
}

/// Two rows lie far apart, and little of the memory between them is touched.
fn far_rows(rig: &Rig) -> Outcome {
    const WIDTH: usize = 1000;
    let pitch = FOUR_GIB + 4096;
    let memory = allocate(rig, pitch + 4096, 1)?;
    let (background, far) = (noise(1, WIDTH + 2 * GUARD), memory.at(GUARD));
    // A pitch cut to 32 bits would reach the third place.
    let places = [0, pitch, 4096];
    let check = |what: &str, rows: &[u8]| {
        places.into_iter().zip([&rows[..WIDTH], &rows[WIDTH..], &[]]).try_for_each(|(at, row)| {
            let mut expected = background.clone();
            expected[GUARD..][..row.len()].copy_from_slice(row);
            same_bytes(
                &format!("the bytes at {at} after {what}"),
                &rig.queue.read(&memory, at, expected.len())?,
                &expected,
            )
        })
    };
    places.into_iter().try_for_each(|at| rig.queue.write(&memory, at, &background))?;
    for (kind, salt) in [Kind::Device, Kind::Host, Kind::Pageable].into_iter().zip(2..) {
        let (rows, width, height) = (noise(salt, 2 * WIDTH), WIDTH, 2);
        let (near, back) = (rig.holding(kind, &rows)?, rig.holding(kind, &[0; 2 * WIDTH])?);
        let out = Transfer::Copy2D {
            dst: far,
            dst_pitch: pitch,
            src: near.start(),
            src_pitch: width,
            width,
            height,
        };
        let home = Transfer::Copy2D {
            dst: back.start(),
            dst_pitch: width,
            src: far,
            src_pitch: pitch,
            width,
            height,
        };
        [out, home].iter().try_for_each(|copy| trusting!(rig.queue.submit(copy)))?;
        check(&format!("a copy from {kind} memory"), &rows)?;
        rig.holds(&format!("a copy to {kind} memory"), &back, &rows)?;
    }
    let pattern = &Source::Ramp(16, 1).pattern();
    trusting!(rig.queue.submit(&Transfer::Fill2D {
        dst: far,
        pitch,
        pattern,
        width: WIDTH,
        height: 2
    }))?;
    check("a fill", &repeated(pattern, 2 * WIDTH))
}
