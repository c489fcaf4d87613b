//! Fills of every pattern, at every alignment, on both sides of each size at which Urchin changes
//! its route.

use urchin_client::{Kind, Transfer};

use super::{KIB, MIB, linear};
use crate::Demand::{self, Spec, Urchin};
use crate::case::Catalog;
use crate::outcome::Outcome;
use crate::rig::Rig;
use crate::script::{Builder, Place, Script, Source, Storage, noise};

const RULE: &str = "Byte i of a fill is pattern[i % patternSize], and no other byte changes.";
const RULE_2D: &str = "A 2D fill runs its pattern on from row to row, and leaves the gaps alone.";

type Sweep = fn(&mut Builder, Place);

pub fn add(catalog: &mut Catalog) {
    let linear_sweeps: [(&str, Sweep); 6] = [
        ("patterns", patterns),
        ("alignments", alignments),
        ("periodic", periodic),
        ("long-patterns", long_patterns),
        ("crossovers", crossovers),
        ("large", large),
    ];
    for storage in Storage::POINTERS.into_iter().chain([Storage::Buffer, Storage::SubBuffer]) {
        let demand =
            if storage == Storage::Pageable || storage.is_buffer() { Urchin } else { Spec };
        for (name, sweep) in linear_sweeps {
            catalog
                .twins(format!("fill/{name}/{storage}"), demand, RULE, move || on(storage, sweep));
        }
    }
    catalog.scripts("fill/columns/device", Spec, RULE, in_columns);
    for kind in [Kind::Host, Kind::Shared, Kind::Pageable] {
        let rule = "A pattern is read as it was at the call, also if the fill overwrites it.";
        catalog.code(format!("fill/own-pattern/{kind}"), Urchin, rule, move |rig| {
            own_pattern(rig, kind)
        });
    }
    for storage in Storage::BUFFERS {
        catalog.twins(format!("fill/aligned/{storage}"), Spec, RULE, move || on(storage, aligned));
    }
    let sweeps_2d: [(&str, Demand, Sweep); 5] = [
        ("powers-of-two", Spec, |script, at| rectangles(script, at, &[1, 2, 4, 8, 16, 128, 256])),
        ("any-pattern", Urchin, |script, at| rectangles(script, at, &[3, 5, 12, 127, 129, 1000])),
        ("wide", Urchin, wide),
        ("large", Urchin, large_2d),
        ("million-rows", Urchin, |script, at| script.fill(at.pitched(3), 1, 5, [2, MIB + 4, 1])),
    ];
    for storage in Storage::POINTERS {
        for (name, demand, sweep) in sweeps_2d {
            let demand = if storage == Storage::Pageable { Urchin } else { demand };
            catalog.scripts(format!("fill2d/{name}/{storage}"), demand, RULE_2D, move || {
                vec![on(storage, sweep)]
            });
        }
    }
}

pub fn on(storage: Storage, sweep: Sweep) -> Script {
    Builder::script(|script| {
        let memory = script.allocation(storage, 0);
        sweep(script, memory);
    })
}

fn own_pattern(rig: &Rig, kind: Kind) -> Outcome {
    for length in [3, 100, 1000, 300_001] {
        let (size, before) = (length * 5, noise(1, length * 5));
        let memory = rig.holding(kind, &before)?;
        // SAFETY: the host reaches this memory, no work uses it yet, and it outlives the wait.
        unsafe {
            let pattern = std::slice::from_raw_parts(memory.at(1), length);
            rig.queue.submit(&Transfer::Fill { dst: memory.start(), pattern, size })?;
        }
        rig.queue.finish()?;
        rig.holds("the fill", &memory, &before[1..=length].repeat(5))?;
    }
    Ok(())
}

/// Up to 128 bytes, a pattern travels in the kernel's arguments.
fn patterns(script: &mut Builder, at: Place) {
    for pattern in (1..=36).chain([48, 63, 64, 65, 96, 127, 128, 129, 130, 255, 256, 257]) {
        script.fill(at, 0, pattern, linear(pattern));
        script.fill(at, pattern % 16, pattern, linear(pattern * 37));
    }
}

/// Every way to split a range into a head, an aligned body and a tail.
fn alignments(script: &mut Builder, at: Place) {
    for shift in 0..16 {
        for (pattern, size) in
            [(1, 1), (1, 15), (1, 64), (2, 60), (3, 33), (4, 68), (8, 40), (32, 320)]
        {
            script.fill(at, shift, pattern, linear(size));
        }
    }
}

/// All that the spec asks of a buffer's fill.
fn aligned(script: &mut Builder, at: Place) {
    for pattern in (0..8).map(|power| 1 << power) {
        script.fill(at, 0, pattern, linear(pattern));
        script.fill(at, pattern, pattern, linear(pattern * 33));
    }
}

/// Patterns that repeat a shorter one, and patterns that do so but for their last byte.
fn periodic(script: &mut Builder, at: Place) {
    for (period, repeats) in [(1, 3), (1, 16), (2, 3), (3, 4), (4, 3), (5, 60), (129, 2)] {
        let mut pattern = Source::Ramp(period, 1).pattern().repeat(repeats);
        for shift in [0, 1] {
            let size = linear(pattern.len() * 5);
            let dst = script.reserve(at, shift, size);
            script.push(dst, Source::Bytes(pattern.clone()), size);
            pattern[period * repeats - 1] = 0;
        }
    }
}

fn long_patterns(script: &mut Builder, at: Place) {
    for pattern in [512, 1000, 4096, 4097, 8 * KIB - 1, 8 * KIB, 8 * KIB + 1, 70_001] {
        script.fill(at, 0, pattern, linear(pattern));
        script.fill(at, 3, pattern, linear(pattern * 5));
    }
}

/// From 512 KiB on, a pattern is taken in parts if the queue is idle, so each fill has its own.
fn in_columns() -> Vec<Script> {
    let fills = [(512 * KIB - 1, 0, 2), (512 * KIB, 0, 3), (MIB + 3, 7, 1), (5 * MIB + 1, 3, 2)];
    let script = |(pattern, shift, repeats)| {
        Builder::script(|script| {
            let memory = script.allocation(Storage::Device, 0);
            script.fill(memory, shift, pattern, linear(pattern * repeats));
        })
    };
    fills.map(script).into()
}

/// Sizes around each change of route: one upload up to 8 KiB, the driver's fill up to 16 KiB, one
/// band up to 64 KiB, and the calling thread up to 256 KiB or 64 repeats.
fn crossovers(script: &mut Builder, at: Place) {
    for limit in [2 * KIB, 8 * KIB, 16 * KIB, 64 * KIB, 256 * KIB] {
        for pattern in [1, 4, 8, 3, 128, 129] {
            let below = limit / pattern * pattern;
            script.fill(at, 0, pattern, linear(below));
            script.fill(at, 0, pattern, linear(below + pattern));
        }
    }
    for repeats in [64, 65] {
        script.fill(at, 1, 4099, linear(4099 * repeats));
    }
}

/// Enough for a CPU's threads, and for several steps in each thread of a large GPU.
fn large(script: &mut Builder, at: Place) {
    script.fill(at, 5, 7, linear(9 * MIB / 7 * 7));
    script.fill(at, 0, 1031, linear(1031 * 1500));
}

fn rectangles(script: &mut Builder, at: Place, patterns: &[usize]) {
    for &pattern in patterns {
        for (shift, gap) in [(0, 0), (0, 16), (1, 1), (6, 45)] {
            // Whole patterns in a row, one row, and rows that split a pattern.
            for (width, height) in [(pattern * 3, 5), (pattern, 1), (7, pattern * 2), (33, pattern)]
            {
                script.fill(at.pitched(width + gap), shift, pattern, [width, height, 1]);
            }
        }
    }
}

/// A GPU writes the ends of rows first from 128 bytes on, and whole cache lines from 2 KiB on.
fn wide(script: &mut Builder, at: Place) {
    for width in [127, 128, 161, 2 * KIB - 1, 2 * KIB, 2 * KIB + 1, 8 * KIB + 1] {
        for (pattern, shift, gap) in [(1, 0, 128), (3, 7, 1), (12, 100, 36), (132, 16, 3)] {
            script.fill(at.pitched(width + gap), shift, pattern, [width, pattern.max(3), 1]);
        }
    }
}

fn large_2d(script: &mut Builder, at: Place) {
    script.fill(at.pitched(5003), 9, 3, [4999, 1800, 1]);
}
