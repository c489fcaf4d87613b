//! The rows for SPIR-V kernels that Urchin translates, each timed by a program of its own.

use std::path::Path;

use crate::row::{Against, Doer, Row, Target};
use crate::work::Work;

const BESIDE_NVCC: [(&str, &str); 4] = [
    ("triad", "triad over 64 Mi floats"),
    ("reduction", "sum of 64 Mi floats"),
    ("maths", "32 steps of exp and sqrt on 64 Mi floats"),
    ("product", "tiled product of 2048 × 2048 matrices"),
];

pub fn rows(folder: &Path) -> Vec<Row> {
    let (sycl, nvcc) = (folder.join("kernel_speed"), folder.join("kernel_speed_nvcc"));
    let work = |program: &Path, argument, what| Work::KernelSpeed(program.into(), argument, what);
    let row = |argument, what| Row {
        has_peers: false,
        ..Row::new("spir-v", work(&sycl, argument, what))
    };
    let beside_nvcc = |(argument, what)| {
        row(argument, what)
            .beside("nvcc", Doer::Urchin, work(&nvcc, argument, what))
            .must(Target::Speed(0.95, Against::Yardstick))
    };
    let others = [
        row("range", "triad over range<2>(8191, 8191)")
            .beside("padded nd_range", Doer::Urchin, work(&sycl, "padded", ""))
            .must(Target::Speed(0.85, Against::Yardstick)),
        row("compile", "a kernel's first compile").must(Target::Microseconds(150_000.0)),
        row("cached", "a cached kernel until it is ready").must(Target::Microseconds(10_000.0)),
    ];
    BESIDE_NVCC.into_iter().map(beside_nvcc).chain(others).collect()
}
