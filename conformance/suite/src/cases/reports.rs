//! Inputs from public bug reports. Each case is named after its report.

use urchin_client::abi::*;
use urchin_client::{Argument, Kind, Transfer};

use super::{KIB, MIB, linear};
use crate::Demand::{Spec, Urchin};
use crate::Outcome;
use crate::case::Catalog;
use crate::kernels::{apply, words};
use crate::rig::Rig;
use crate::script::Storage::{self, Buffer, Device, Host, Pageable, Shared};
use crate::script::{Builder, Script, Source};

/// A fill's shift from an aligned address, its pattern's size and its size.
type Fill = (usize, usize, usize);

#[rustfmt::skip]
const FILLS: [(&str, &str, Storage, &[Fill]); 11] = [
    ("ur-2273", "A pattern need not be a whole number of words.", Device, &[(0, 5, 15)]),
    ("ur-1412", "A pattern need not be a power of two, and is read before the call returns.", Device, &[(0, 3, 30), (0, 3, 3000)]),
    ("ur-1603", "A fallback is right for every pattern that reaches it.", Device, &[(0, 3, 9), (0, 12, 36)]),
    ("ur-1837", "A fill of device memory needs no host USM.", Device, &[(0, 12, 48)]),
    ("ur-2440", "Every address is legal with every size of pattern.", Device, &[(16, 32, 320)]),
    ("compute-runtime-567", "A fill's result does not depend on where it starts.", Device, &[(2, 2, 60)]),
    ("hip-1888", "An unaligned fill reaches its last byte.", Device, &[(1, 1, 64)]),
    ("ur-1395", "A wide pattern is right on pinned memory.", Host, &[(0, 8, 64)]),
    ("ur-1860", "A fill's size counts bytes.", Device, &[(0, 2, 48), (0, 4, 48), (0, 8, 48), (0, 12, 48)]),
    ("llvm-19604-usm", "Wide powers of two fill USM.", Device, WIDE),
    ("llvm-19604-buffer", "Wide powers of two fill a buffer.", Buffer, WIDE),
];
const WIDE: &[Fill] = &[(0, 16, 256), (0, 32, 256), (0, 256, 256), (0, 256, 1024)];

/// A copy's source and destination, each with its pitch, then its width and height.
type Copy = ((Storage, usize), (Storage, usize), usize, usize);

#[rustfmt::skip]
const COPIES: [(&str, &str, &[Copy]); 3] = [
    ("rocm-systems-5646", "A pitch need not be a multiple of 4.",
        &[((Host, 1042), (Device, 1042), 1042, 1024), ((Host, 1024), (Device, 1024), 1024, 1024)]),
    ("llvm-8103", "2D copies work on host and shared memory.",
        &[((Host, 60), (Host, 60), 30, 21), ((Shared, 60), (Shared, 60), 30, 21)]),
    ("rocm-systems-6910", "A copy may be one byte wide and a million rows high.",
        &[((Host, 3), (Device, 1), 1, MIB), ((Device, 3), (Host, 1), 1, MIB)]),
];

pub fn add(catalog: &mut Catalog) {
    let name = |report: &str| format!("report/{report}");
    for (report, rule, storage, list) in FILLS {
        catalog.twins(name(report), Spec, rule, move || fills(storage, list));
    }
    let rule = "A fill costs no command for each repeat of its pattern.";
    catalog.twins(name("legion-1236"), Spec, rule, || fills(Device, &[(0, 8, 16 * MIB)]));
    for (report, rule, list) in COPIES {
        catalog.scripts(name(report), Spec, rule, move || list.iter().map(copy).collect());
    }
    let rule = "A 2D copy works between all 16 pairs of memory.";
    catalog.scripts(name("ur-1194"), Spec, rule, || {
        let from = |src| Storage::POINTERS.map(|dst| copy(&((src, 32), (dst, 60), 30, 21)));
        Storage::POINTERS.into_iter().flat_map(from).collect()
    });
    let rule = "A pointer into an allocation is as good as its base.";
    catalog.scripts(name("llvm-test-suite-1688"), Spec, rule, || vec![halves()]);
    let rule = "A copy may start deep in an allocation and end at its end.";
    catalog.scripts(name("clr-40"), Spec, rule, || vec![upper_half()]);
    let rule = "Pinned memory takes 2D copies as plain memory does.";
    catalog.scripts(name("llvm-10157"), Spec, rule, || {
        vec![side_by_side(Device, Host), side_by_side(Host, Device)]
    });
    catalog.twins(name("kokkos-7377"), Urchin, "A fill may go to plain memory.", || {
        Builder::script(|script| {
            let memory = script.allocation(Pageable, 64);
            script.push(memory, Source::Bytes(vec![0]), linear(64));
        })
    });
    let rule = "A graph's fill equals the queue's, and its sync point covers all of it.";
    catalog.twins(name("ur-1319"), Spec, rule, fills_then_copies);
    let rule = "A command with nothing to do signals its event, so work that depends on it runs.";
    catalog.code(name("llvm-3981"), Spec, rule, after_nothing);
}

fn fills(storage: Storage, list: &[Fill]) -> Script {
    Builder::script(|script| {
        for &(shift, pattern, size) in list {
            // Uses the base of an allocation where the bug report does.
            let memory = script.allocation(storage, shift + size + KIB);
            script.push(memory.plus(shift), Source::Ramp(pattern, 1), linear(size));
        }
    })
}

fn copy(&((src, src_pitch), (dst, dst_pitch), width, height): &Copy) -> Script {
    Builder::script(|script| {
        let [dst, src] = [(dst, dst_pitch), (src, src_pitch)]
            .map(|(storage, pitch)| (script.allocation(storage, 0).pitched(pitch), 0));
        script.copy(dst, src, [width, height, 1]);
    })
}

fn halves() -> Script {
    Builder::script(|script| {
        let whole = script.allocation(Device, 5040);
        let halves = [(whole, 42u32), (whole.plus(2520), 1234)];
        for (half, value) in halves {
            script.push(half, Source::Bytes(value.to_le_bytes().into()), linear(2520));
        }
        for (half, _) in halves {
            let own = script.allocation(Device, 2520);
            script.push(own.pitched(120), Source::Copy(half.pitched(120)), [120, 21, 1]);
        }
    })
}

fn upper_half() -> Script {
    Builder::script(|script| {
        let (src, dst) = (script.allocation(Device, 16 * KIB), script.allocation(Shared, 32 * KIB));
        script.push(dst.plus(16 * KIB).pitched(256), Source::Copy(src.pitched(256)), [256, 64, 1]);
    })
}

fn side_by_side(src: Storage, dst: Storage) -> Script {
    Builder::script(|script| {
        let both = script.allocation(dst, 1290).pitched(60);
        for offset in [0, 30] {
            let own = script.allocation(src, 630).pitched(30);
            script.push(both.plus(offset), Source::Copy(own), [30, 21, 1]);
        }
    })
}

fn fills_then_copies() -> Script {
    Builder::script(|script| {
        let memories = [Device; 2].map(|storage| script.allocation(storage, 0));
        for pattern in [1, 2, 6, 16] {
            let [filled, copied] = memories.map(|memory| script.reserve(memory, 0, linear(48)));
            script.push(filled, Source::Ramp(pattern, 1), linear(48));
            script.push(copied, Source::Copy(filled), linear(48));
        }
    })
}

fn after_nothing(rig: &Rig) -> Outcome {
    let (data, plain) = (rig.counting()?, rig.allocate(Kind::Pageable, 64)?);
    let (dst, src) = (data.start(), plain.start());
    let empty = Transfer::Copy2D { dst, dst_pitch: 8, src, src_pitch: 8, width: 0, height: 4 };
    let first = rig.queue.marker(&[])?;
    let second = trusting!(rig.queue.enqueue(&empty, &[&first]))?;
    let other = rig.new_queue(0)?;
    let expected = match rig.kernel(c"conform_add") {
        Ok(kernel) => apply(&other, &kernel, Argument::Pointer(dst), 1, &[&second])?
            .wait()
            .map(|()| words(|n| n + 1)),
        Err(_) => other.marker(&[&second])?.wait().map(|()| words(|n| n)),
    }?;
    require!(
        second.status()? == UR_EVENT_STATUS_COMPLETE,
        "the empty copy's event never completes"
    );
    rig.holds("the memory", &data, &expected)
}
