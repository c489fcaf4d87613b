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

/// These have no target, since libsycl chooses their kernels.
const DOTS: [(&str, &str); 2] = [
    ("dot-device", "sycl::reduction of 32 Mi doubles, copied to the host"),
    ("dot-shared", "sycl::reduction of 32 Mi doubles, into shared memory"),
];
const FILLS: [(&str, &str); 2] =
    [("fill2d", "ext_oneapi_fill2d of 256 MiB"), ("memset2d", "ext_oneapi_memset2d of 256 MiB")];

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
    let beside = |name, program, yardstick, (argument, what)| {
        row(argument, what).beside(name, Doer::Urchin, work(program, yardstick, ""))
    };
    let dots = DOTS.map(|dot| beside("nvcc", &nvcc, dot.0, dot));
    let fills = FILLS.map(|fill| beside("memset", &sycl, "memset", fill));
    BESIDE_NVCC.into_iter().map(beside_nvcc).chain(others).chain(dots).chain(fills).collect()
}
