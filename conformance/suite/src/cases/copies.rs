//! Copies between every two kinds of memory, on both sides of each size at which Urchin changes its
//! route.

use super::{KIB, MIB, linear};
use crate::Demand::{Spec, Urchin};
use crate::case::Catalog;
use crate::script::Storage::{self, Buffer, Device, Host, Pageable, Shared};
use crate::script::{Builder, Place, Script, Source};

const RULE: &str = "A copy gives the source's bytes, and no other byte changes.";
const RULE_2D: &str = "Each row equals its source row, and the gaps between rows do not change.";

/// Takes the destination, then the source.
type Sweep = fn(&mut Builder, Place, Place);

pub fn add(catalog: &mut Catalog) {
    let name = |area: &str, (src, dst): (Storage, Storage)| format!("{area}/{src}-to-{dst}");
    let on_queue = |catalog: &mut Catalog, area, pair, sweep| {
        catalog.scripts(name(area, pair), Spec, RULE_2D, move || vec![between(pair, sweep)]);
    };
    let twins = |catalog: &mut Catalog, area, rule, pair, sweep| {
        catalog.twins(name(area, pair), Spec, rule, move || between(pair, sweep));
    };
    for pair in
        Storage::POINTERS.into_iter().flat_map(|src| Storage::POINTERS.map(|dst| (src, dst)))
    {
        twins(catalog, "copy/sizes", RULE, pair, sizes);
        on_queue(catalog, "copy2d/shapes", pair, shapes);
        on_queue(catalog, "copy2d/crossovers", pair, crossovers);
    }
    for pair in [(Pageable, Device), (Device, Pageable), (Pageable, Shared), (Host, Pageable)] {
        twins(catalog, "copy/large", RULE, pair, large);
    }
    for pair in
        [(Pageable, Device), (Device, Pageable), (Host, Device), (Device, Host), (Device, Device)]
    {
        on_queue(catalog, "copy2d/large", pair, large_2d);
        on_queue(catalog, "copy2d/million-rows", pair, million_rows);
    }
    for buffer in Storage::BUFFERS {
        for pair in [(Pageable, buffer), (buffer, Pageable), (Buffer, buffer)] {
            twins(catalog, "copy/sizes", RULE, pair, sizes);
            twins(catalog, "copy3d/boxes", RULE_2D, pair, boxes);
        }
    }
    // A graph takes a rectangle only with a buffer at one end.
    for pair in
        [(Pageable, Buffer), (Buffer, Pageable), (Host, Buffer), (Buffer, Host), (Buffer, Buffer)]
    {
        twins(catalog, "copy2d/shapes", RULE_2D, pair, shapes);
        twins(catalog, "copy2d/crossovers", RULE_2D, pair, crossovers);
    }
    for pair in [(Pageable, Buffer), (Buffer, Pageable)] {
        twins(catalog, "copy2d/large", RULE_2D, pair, large_2d);
    }
    for storage in Storage::POINTERS {
        let rule = "Two rectangles may interleave in one allocation.";
        catalog.scripts(format!("copy2d/interleaved/{storage}"), Urchin, rule, move || {
            vec![interleaved(storage)]
        });
        let rule = "A rectangle may end at its allocation's last byte.";
        catalog.scripts(format!("copy2d/to-the-end/{storage}"), Urchin, rule, move || {
            vec![to_the_end(storage)]
        });
    }
}

fn between((src, dst): (Storage, Storage), sweep: Sweep) -> Script {
    Builder::script(|script| {
        let (dst, src) = (script.allocation(dst, 0), script.allocation(src, 0));
        sweep(script, dst, src);
    })
}

/// Up to 256 KiB, the caller may do the copy itself.
fn sizes(script: &mut Builder, dst: Place, src: Place) {
    for size in [1, 2, 3, 15, 16, 17, 63, 64, 65, 4099] {
        for (to, from) in [(0, 0), (1, 0), (4, 7)] {
            script.copy((dst, to), (src, from), linear(size));
        }
    }
    script.copy((dst, 0), (src, 1), linear(256 * KIB));
    script.copy((dst, 3), (src, 0), linear(256 * KIB + 1));
}

/// A copy of pageable memory is staged in one pinned buffer up to 1 MiB, and in several above that.
fn large(script: &mut Builder, dst: Place, src: Place) {
    script.copy((dst, 0), (src, 1), linear(MIB - 1));
    script.copy((dst, 1), (src, 0), linear(MIB));
    script.copy((dst, 0), (src, 0), linear(MIB + 1));
    script.copy((dst, 3), (src, 0), linear(4 * MIB + 77));
}

/// Each side is a shift and the gap after a row.
fn rectangle(script: &mut Builder, ends: [Place; 2], sides: [(usize, usize); 2], size: [usize; 3]) {
    let [dst, src] = [0, 1].map(|end| (ends[end].pitched(size[0] + sides[end].1), sides[end].0));
    script.copy(dst, src, size);
}

/// Each size of element, with either side dense or not.
fn shapes(script: &mut Builder, dst: Place, src: Place) {
    for unit in [1, 2, 4, 8, 16] {
        for sides in [
            [(0, 0), (0, 0)],
            [(unit, 0), (0, unit)],
            [(0, 3 * unit), (unit, 0)],
            [(unit, unit), (0, 16)],
        ] {
            for (width, height) in [(unit, 67), (15 * unit, 21), (5 * unit, 1)] {
                rectangle(script, [dst, src], sides, [width, height, 1]);
            }
        }
    }
}

/// Past 128 elements rows are shifted, and from 2 KiB they are written in whole cache lines. Rows
/// under 128 bytes go to the kernel if there are more than 1,024. Past 16, odd rows are staged.
fn crossovers(script: &mut Builder, dst: Place, src: Place) {
    for width in [128, 129, 256, 258, 512, 516, 1024, 1032, 2 * KIB - 1, 2 * KIB, 2 * KIB + 1] {
        for sides in [[(0, 0), (0, 16)], [(0, 32), (0, 16)], [(8, 8), (0, 0)], [(5, 1), (2, 7)]] {
            rectangle(script, [dst, src], sides, [width, 5, 1]);
        }
    }
    for width in [16, 63, 64, 112, 128] {
        rectangle(script, [dst, src], [(0, 16), (0, 32)], [width, KIB, 1]);
        rectangle(script, [dst, src], [(0, 16), (0, 0)], [width, KIB + 1, 1]);
        rectangle(script, [dst, src], [(0, 128), (0, 16)], [width, KIB + 1, 1]);
        rectangle(script, [dst, src], [(1, 0), (0, 1)], [width, KIB + 1, 1]);
    }
    for height in [16, 17, 4 * KIB, 4 * KIB + 1] {
        rectangle(script, [dst, src], [(0, 1), (1, 3)], [8, height, 1]);
    }
}

/// One chunk of staging, two, many, and chunks that are parts of a row.
fn large_2d(script: &mut Builder, dst: Place, src: Place) {
    for (width, height) in
        [(1024, 256), (1024, 257), (8, 16 * KIB + 1), (1001, 2503), (600 * KIB + 3, 2)]
    {
        rectangle(script, [dst, src], [(3, 5), (1, 64)], [width, height, 1]);
    }
    rectangle(script, [dst, src], [(0, 16), (0, 0)], [MIB, 4, 1]);
    rectangle(script, [dst, src], [(0, 0), (0, 1)], [1042, 1024, 1]);
    rectangle(script, [dst, src], [(0, 1), (0, 0)], [1042, 1024, 1]);
}

fn million_rows(script: &mut Builder, dst: Place, src: Place) {
    rectangle(script, [dst, src], [(1, 1), (0, 2)], [1, 2 * MIB + 1, 1]);
}

/// Boxes that are one row, one rectangle or several, with origins on all three axes.
fn boxes(script: &mut Builder, dst: Place, src: Place) {
    for size in [[1, 1, 1], [16, 4, 1], [7, 3, 5], [30, 6, 2]] {
        for (gap, spare_rows) in [(0, 0), (0, 2), (5, 0), (5, 1)] {
            let spaced = |place| Place { spare_rows, ..place };
            rectangle(script, [spaced(dst), spaced(src)], [(2, gap), (9, gap)], size);
            rectangle(script, [dst, spaced(src)], [(0, 3), (1, gap)], size);
        }
    }
}

fn interleaved(storage: Storage) -> Script {
    Builder::script(|script| {
        let memory = script.allocation(storage, 0);
        for (width, height) in [(1, 50), (30, 21), (1024, 9)] {
            let left = script.reserve(memory.pitched(2 * width), 0, [2 * width, height, 1]);
            script.push(left.plus(width), Source::Copy(left), [width, height, 1]);
        }
    })
}

fn to_the_end(storage: Storage) -> Script {
    Builder::script(|script| {
        let [other, device] =
            [storage, Device].map(|kind| script.allocation(kind, 4096).pitched(1024).plus(24));
        script.push(other, Source::Copy(device), [1000, 4, 1]);
        script.push(other.plus(994), Source::Ramp(3, 1), [6, 4, 1]);
        script.push(device, Source::Copy(other), [1000, 4, 1]);
    })
}
