//! Every speed target of the project, as rows.
//!
//! Where the hardware or a driver sets a bound, the target lies just beyond it, so that a miss means
//! a regression. `docs/reference/benchmark.md` names the bounds.

use std::path::PathBuf;

use urchin_client::Kind::{Device, Host, Pageable};

use crate::empty_kernel::EmptyKernel;
use crate::row::Against::{Driver, Peers, Yardstick};
use crate::row::Target::{KeepsUp, Microseconds, Speed, Time};
use crate::row::{Doer, Row};
use crate::sweep;
use crate::work::{GIB, KIB, MIB, Order, Shape, Submission, Work};

/// Which rows to make.
#[derive(Debug, Default)]
pub struct Selection {
    /// Adds the search for cliffs.
    pub sweep: bool,
    /// Adds a row for each pattern size up to 4,096.
    pub every_pattern: bool,
    /// Shrinks the large rows and leaves out the sizes above it.
    pub max_size: Option<usize>,
    pub stencil: Option<PathBuf>,
    /// The folder of `kernel_speed` and `kernel_speed_nvcc`.
    pub kernels: Option<PathBuf>,
}

/// What does the work, which decides the sizes and the targets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Host,
    /// A CPU behind a driver.
    Cpu,
    Gpu,
}

/// The sizes of one run.
#[derive(Clone, Copy)]
pub struct Scale {
    pub class: Class,
    pub max: usize,
    /// The span of a large row.
    pub large: usize,
    /// The same, between host and device.
    pub bus: usize,
}

/// Widths and pitches: two halo columns, a misaligned image, a padded one, half a matrix.
const NARROW: [(usize, usize); 2] = [(8, 4096), (64, 1024)];
const MISALIGNED: (usize, usize) = (1000, 1001);
const WIDE: [(usize, usize); 2] = [(5760, 6144), (16384, 32768)];

/// The rows for a device of this class with this much memory.
pub fn rows((class, memory): (Class, usize), selection: &Selection) -> Vec<Row> {
    // Each contender may need a source and a destination.
    let max = selection.max_size.unwrap_or(8 * GIB).min(memory / 8);
    let large = max.min(if class == Class::Gpu { GIB } else { 256 * MIB });
    let scale = Scale { class, max, large, bus: max.min(256 * MIB) };
    let mut rows = match class {
        Class::Host => on_the_host(scale),
        Class::Cpu => on_a_cpu_driver(scale),
        Class::Gpu => {
            [gpu_fills(scale), gpu_copies(scale), gpu_commands(scale), out_of_order(scale)].concat()
        }
    };
    let first_fills = [(1, true), (1, false), (3, false)];
    rows.extend(first_fills.map(|(pattern, from_start)| {
        Row::new("process", Work::FirstFill { pattern, size: 4096 * pattern, from_start })
    }));
    // On a CPU's OpenCL this fill has a use for Urchin's kernels, and must not wait for their compiler.
    let first_large = Work::FirstFill { pattern: 4, size: 4 * MIB, from_start: false };
    rows.push(Row::new("process", first_large).must(Time(2.0, Peers)));
    rows.extend(selection.stencil.clone().map(|path| Row::new("stencil", Work::Stencil(path))));
    rows.extend(selection.kernels.iter().flat_map(|folder| crate::translated::rows(folder)));
    rows.extend(sweep::curves(scale));
    if selection.sweep {
        rows.extend(sweep::cells(scale));
    }
    if selection.every_pattern {
        rows.extend(sweep::every_pattern(scale));
    }
    rows
}

fn large_fills(scale: Scale) -> impl Iterator<Item = Row> {
    let patterns =
        [(1, 0), (4, 0), (4, 1), (3, 0), (8, 0), (12, 5), (127, 0), (1000, 0), (4096, 3)];
    let fill = move |(pattern, offset)| Shape::fill(pattern, scale.large).at(offset);
    patterns.into_iter().map(move |each| Row::new("fill", fill(each)).beside_linear())
}

/// Each with the size of its pattern.
fn long_fills(scale: Scale) -> impl Iterator<Item = (usize, Row)> {
    let patterns = [4097, 65537, MIB, 4_000_000, 16 * MIB, 64 * MIB, 256 * MIB].into_iter();
    (patterns.filter(move |pattern| *pattern <= scale.large)).map(move |pattern| {
        (
            pattern,
            Row {
                // Upstream's CUDA adapter issues a command for each byte of a pattern, which takes minutes.
                has_peers: scale.class != Class::Gpu || pattern <= 16 * MIB,
                ..Row::new("fill", Shape::fill(pattern, scale.large)).beside_linear()
            },
        )
    })
}

fn wide_fills(scale: Scale) -> impl Iterator<Item = Row> {
    let shapes = [(4, 4096, 8192), (3, 5760, 6144), (12, 16384, 32768), (3, 4099, 4111)];
    shapes.into_iter().map(move |(pattern, width, pitch)| {
        Row::new("fill", Shape::fill_2d(pattern, width, pitch, scale.large)).beside_linear()
    })
}

fn device_copy(scale: Scale, (width, pitch): (usize, usize)) -> Row {
    let shape = Shape::copy_2d(Device, Device, width, pitch, scale.large);
    Row::new("copy", shape.read_at(pitch % 2))
}

fn linear_copy(scale: Scale) -> Row {
    Row::new("copy", Shape::copy(Device, Device, scale.large)).beside_linear()
}

fn small_fill(pattern: usize, submission: Submission) -> Row {
    Row::new("small", Work::Transfer(Shape::fill(pattern, 4 * KIB), submission))
}

/// A hundred in use stay in the cache, and so show the search alone.
fn lookups() -> [Row; 4] {
    [(1000, 1000), (10_000, 10_000), (100_000, 100_000), (100, 100_000)].map(|(used, live)| {
        let row = Row::new("lookup", Work::Lookup { used, live });
        // A search grows with the logarithm. Past 1,000 in use, it also misses the cache.
        let most = match used {
            10_000 => 3.0,
            100_000 => 12.0,
            _ => f64::from(live.ilog10()) / 2.0,
        };
        row.beside("among 100", Doer::Urchin, Work::Lookup { used: 100, live: 100 })
            .must(Time(most, Yardstick))
    })
}

fn launches() -> [Row; 2] {
    EmptyKernel::ALL.map(|kernel| Row::new("launch", Work::Launch(kernel, Order::InOrder)))
}

fn on_the_host(scale: Scale) -> Vec<Row> {
    let wide_copies = WIDE.map(|shape| device_copy(scale, shape).beside_linear());
    let level = Speed(0.95, Yardstick);
    // A pattern that does not fit in the cache is read from memory as well.
    let long = |pattern| Speed(if pattern < 64 * MIB { 0.95 } else { 0.65 }, Yardstick);
    let limits = [Shape::fill(1, scale.large), Shape::copy(Device, Device, scale.large)]
        .map(|shape| Row::new("limit", shape).beside("libc on every core", Doer::EveryCore, shape));
    let small = [1, 3, 4, 12, 127, 128].map(|pattern| small_fill(pattern, Submission::Plain));
    (large_fills(scale).map(|row| row.must(level)))
        .chain(long_fills(scale).map(|(pattern, row)| row.must(long(pattern))))
        .chain(wide_fills(scale).map(|row| row.must(level)))
        .chain([linear_copy(scale).must(level)])
        .chain(wide_copies.map(|row| row.must(level)))
        .chain(limits.map(|row| row.must(KeepsUp(Yardstick))))
        .chain(small.map(|row| row.beside_linear().must(Time(2.5, Yardstick))))
        .chain(lookups())
        .collect()
}

fn on_a_cpu_driver(scale: Scale) -> Vec<Row> {
    let fills = large_fills(scale).chain(long_fills(scale).map(|(_, row)| row));
    let wide_copies = WIDE.map(|shape| device_copy(scale, shape).beside_linear());
    (fills.map(|row| row.must(Speed(0.8, Yardstick))))
        .chain(wide_fills(scale))
        .chain(wide_copies.map(|row| row.must(Speed(0.5, Yardstick))))
        .chain([NARROW[0], NARROW[1], MISALIGNED].map(|shape| device_copy(scale, shape)))
        .chain([linear_copy(scale)])
        .chain([1, 3, 4, 12, 127, 128].map(|pattern| small_fill(pattern, Submission::Plain)))
        .chain([small_fill(4, Submission::WithEvent)])
        .chain(launches())
        .chain([4 * KIB, 16 * MIB].map(|size| Row::new("allocation", Work::Allocation(size))))
        .map(|row| row.must(KeepsUp(Peers)))
        .collect()
}

fn gpu_fills(scale: Scale) -> Vec<Row> {
    // The pattern is first copied to pinned memory and uploaded, which soon outlasts the fill.
    // Above 32 MiB it goes through new pageable memory instead.
    let least = |pattern| match pattern {
        ..=MIB => 0.7,
        _ if pattern <= 4 * MIB => 0.35,
        _ if pattern <= 16 * MIB => 0.15,
        _ if pattern <= 64 * MIB => 0.008,
        _ => 0.002,
    };
    (large_fills(scale).map(|row| row.must(Speed(0.95, Yardstick))))
        .chain(long_fills(scale).map(|(pattern, row)| row.must(Speed(least(pattern), Yardstick))))
        .chain(wide_fills(scale).map(|row| row.must(Speed(0.9, Yardstick))))
        .collect()
}

fn gpu_copies(scale: Scale) -> Vec<Row> {
    let to_linear = |shape, least| {
        let row = device_copy(scale, shape).beside_linear();
        row.must(Speed(0.97, Driver)).must(Speed(least, Yardstick))
    };
    let mut rows = NARROW.map(|shape| device_copy(scale, shape).must(Speed(1.5, Driver))).to_vec();
    rows.push(to_linear(MISALIGNED, 0.8));
    rows.extend([(4096, 8192), WIDE[0], WIDE[1]].map(|shape| to_linear(shape, 0.92)));

    let over_the_bus = |to, from, (width, pitch): (usize, usize)| {
        Shape::copy_2d(to, from, width, pitch, scale.bus).read_at(pitch % 2)
    };
    for (to, from) in [(Device, Host), (Host, Device)] {
        rows.extend([NARROW[0], NARROW[1], MISALIGNED, WIDE[0], WIDE[1]].map(|shape| {
            let least = if to == Host && shape.0 == 64 { 0.9 } else { 0.97 };
            Row::new("pinned", over_the_bus(to, from, shape)).must(Speed(least, Driver))
        }));
    }
    for (to, from) in [(Device, Pageable), (Pageable, Device)] {
        let narrow = NARROW.map(|shape| over_the_bus(to, from, shape));
        rows.extend(narrow.map(|shape| Row::new("pageable", shape).must(Speed(3.3, Driver))));
        rows.extend(WIDE.map(|shape| over_the_bus(to, from, shape)).map(|shape| {
            let row = Row::new("pageable", shape);
            row.beside("pinned copy", Doer::Driver, shape.pinned()).must(Speed(0.55, Yardstick))
        }));
        let shape = Shape::copy(to, from, scale.bus);
        let row = Row::new("registered", Work::Transfer(shape, Submission::Hinted));
        rows.push(
            row.beside("pinned copy", Doer::Driver, shape.pinned()).must(Speed(0.95, Yardstick)),
        );
    }
    rows
}

fn gpu_commands(scale: Scale) -> Vec<Row> {
    let plain = |pattern| small_fill(pattern, Submission::Plain);
    let mut rows = [1, 2, 4].map(|pattern| plain(pattern).must(Time(1.1, Driver))).to_vec();
    rows.extend([3, 12, 127, 128].map(|p| plain(p).beside_linear().must(Time(2.2, Yardstick))));
    rows.extend(
        [1, 4, 8, 12, 127].map(|p| small_fill(p, Submission::WithEvent).must(Time(1.1, Peers))),
    );
    rows.extend(
        [4 * KIB, 256 * KIB, 16 * MIB]
            .map(|size| Row::new("allocation", Work::Allocation(size)).must(Microseconds(1.0))),
    );
    rows.extend(
        [4 * KIB, 16 * MIB].map(|size| {
            Row::new("allocation", Work::OrderedAllocation(size)).must(Time(1.2, Driver))
        }),
    );
    rows.extend(launches().map(|row| row.must(Time(1.1, Driver))));
    rows.push(Row::new("read-back", Work::ReadBack).must(Time(1.4, Driver)));
    rows.push(Row::new("graph", Work::Replay(100)).must(Time(1.1, Driver)));
    rows.extend([4, 12, 1000].map(|pattern| Shape::fill(pattern, scale.large)).map(|shape| {
        let row = Row::new("graph", Work::Transfer(shape, Submission::InGraph));
        row.beside("on a queue", Doer::Urchin, shape).must(KeepsUp(Yardstick))
    }));
    rows.push(Row::new("graph", Work::Recording(1000)));
    // Ten times the nodes take the driver 13 to 15 times as long. Quadratic growth would be 100.
    let row = Row::new("graph", Work::Recording(10_000));
    rows.push(
        row.beside("1000 nodes", Doer::Urchin, Work::Recording(1000)).must(Time(16.0, Yardstick)),
    );
    rows
}

fn out_of_order(scale: Scale) -> Vec<Row> {
    let both_ways = |order| Work::BothWays { size: scale.bus, order };
    let overlapping = [
        (Work::LongKernels(4), "one kernel", Work::LongKernels(1)),
        (both_ways(Order::OutOfOrder), "on two queues", both_ways(Order::InOrder)),
    ];
    let overlapping = overlapping.map(|(work, name, yardstick)| {
        Row::new("overlap", work).beside(name, Doer::Urchin, yardstick).must(Time(1.1, Yardstick))
    });
    let launches =
        EmptyKernel::ALL.map(|it| Row::new("launch", Work::Launch(it, Order::OutOfOrder)));
    let small = launches.into_iter().chain([small_fill(4, Submission::OutOfOrder)]);
    small
        .map(|row| Row { group: "unordered", ..row }.must(Time(1.25, Driver)))
        .chain(overlapping)
        .collect()
}
