//! Each of the planner's choices, from both sides. A wrong one gives the right bytes slowly, which
//! no test of bytes can see.

use urchin_hal::limits::{Copy2DLimits, FillLimits, Limits, Processor};
use urchin_hal::memory::MemoryKind::{self, Device, Host, Pageable, Peer, Shared};
use urchin_hal::memory::{Location, MemoryKinds, Rows};
use urchin_hal::step::Step;
use urchin_hal::transfer::{RectCopy, Transfer};
use urchin_transfer::plan::crossover::*;
use urchin_transfer::plan::{Action, Plan, Resources, Runs, StreamState};

use crate::arbitrary::{Request, Side};
use crate::drivers::*;

const MIB: usize = 1 << 20;
const OPENCL_GPU: Limits = Limits { has_host_memory: true, ..OPENCL_GPU_WITHOUT_HOST_USM };
const LINEAR_COPIES_ALONE: Limits = Limits { kernel_reach: MemoryKinds::NONE, ..OPENCL_GPU };

/// The state in which neither the ring nor the caller takes a transfer.
const PLAIN: StreamState = StreamState::Exposed;

fn plan(request: Request, limits: Limits) -> Plan {
    plan_in(PLAIN, request, limits)
}

fn plan_in(state: StreamState, request: Request, limits: Limits) -> Plan {
    Plan::new(&request.made_up().transfer(), &limits, &state)
}

fn fill(kind: MemoryKind, period: usize, size: usize) -> Request {
    Request::fill(Side::dense(kind), period, size, 1)
}

fn fill_rows(kind: MemoryKind, period: usize, width: usize, height: usize) -> Request {
    Request::fill(Side::gapped(kind, 16), period, width, height)
}

fn copy(dst: MemoryKind, src: MemoryKind, size: usize) -> Request {
    Request::copy(Side::dense(dst), Side::dense(src), size, 1)
}

/// Each side comes with the gap after its rows.
fn copy_rows(
    dst: (MemoryKind, usize),
    src: (MemoryKind, usize),
    width: usize,
    height: usize,
) -> Request {
    Request::copy(Side::gapped(dst.0, dst.1), Side::gapped(src.0, src.1), width, height)
}

#[track_caller]
fn assert_routes(rows: &[(Request, Limits, &str)]) {
    for &(request, limits, route) in rows {
        assert_eq!(plan(request, limits).route().name(), route, "{request:?} on {limits:?}");
    }
}

/// One letter for each action.
fn outline(state: StreamState, request: Request, limits: Limits) -> String {
    let (placed, mut letters) = (request.made_up(), String::new());
    let plan = Plan::new(&placed.transfer(), &limits, &state);
    let resources = Resources { pattern: &placed.pattern, host: 1 << 20, scratch: 1 << 40 };
    let mut note = |action: Action<'_>| {
        letters.push(match action {
            Action::Submit(Step::NativeFill { .. }) => 'f',
            Action::Submit(Step::NativeCopy { .. }) => '1',
            Action::Submit(Step::NativeCopy2D(_)) => '2',
            Action::Submit(Step::FillKernel(_) | Step::CopyKernel(_)) => 'k',
            Action::Cpu(_) => 'c',
            Action::Drain => 'D',
            Action::Mark(_) => 'm',
            Action::Await(_) => 'w',
        });
        Ok(())
    };
    plan.actions(&resources, &mut note).unwrap();
    assert_eq!(plan.launches_kernels(), letters.contains('k'), "{plan}");
    letters
}

#[test]
fn fills_change_their_route_at_each_crossover() {
    let [slow, slow_on_a_cpu] = [Processor::Gpu, Processor::Cpu].map(slow_native_fill_max);
    let short_fills =
        Limits { fill: CUDA.fill.map(|native| FillLimits { max_size: 4096, ..native }), ..CUDA };
    assert_routes(&[
        (fill(Device, 8, 4096), OPENCL_GPU, "native-fill"),
        (fill(Device, 8, slow), OPENCL_GPU, "native-fill"),
        (fill(Device, 8, slow + 8), OPENCL_GPU, "kernel-fill"),
        (fill(Device, 8, slow + 8), LINEAR_COPIES_ALONE, "native-fill"),
        (fill(Device, 4, 4096), short_fills, "native-fill"),
        (fill(Device, 4, 4100), short_fills, "kernel-fill"),
        (fill(Device, 128, 1280), CUDA, "kernel-fill"),
        (fill(Device, 256, SEED), CUDA, "doubling-fill"),
        (fill(Device, 256, SEED + 256), CUDA, "resident-kernel-fill"),
        (fill(Host, 256, SEED), CUDA, "resident-kernel-fill"),
        (fill_rows(Device, 256, 256, 2), CUDA, "resident-kernel-fill"),
        (fill(Device, 8, slow_native_fill_max(Processor::Cpu)), OPENCL_CPU, "native-fill"),
        (fill(Device, 8, slow_on_a_cpu), OPENCL_CPU, "native-fill"),
        (fill(Device, 8, slow_on_a_cpu + 8), OPENCL_CPU, "kernel-fill"),
        (fill_rows(Device, 3, 1024, 3 << 20), OPENCL_CPU, "kernel-fill"),
        (fill(Host, 3, 999), LINEAR_COPIES_ALONE, "cpu-fill"),
        (fill(Shared, 3, 999), LINEAR_COPIES_ALONE, "doubling-fill"),
        (fill_rows(Shared, 3, 9, 2), LINEAR_COPIES_ALONE, "cpu-fill"),
        (fill_rows(Shared, 3, 9, 2), HIP_WITHOUT_KERNELS, "cpu-fill"),
        (fill_rows(Shared, 3, 9, 2), LEVEL_ZERO_COPY_ENGINE, "doubling-fill"),
        (fill_rows(Device, 3, 9, 2), LINEAR_COPIES_ALONE, "doubling-fill"),
    ]);
}

#[test]
fn copies_change_their_route_at_each_crossover() {
    let (wide, tall) = (DMA_MIN_WIDTH, DMA_FEW_ROWS + 1);
    let blocking_cpu = Limits { host_copies_block: true, ..OPENCL_CPU };
    let reaching = |kinds| Limits { kernel_reach: MemoryKinds::of(kinds), ..OPENCL_GPU };
    let without_pinning = Limits { has_host_memory: false, ..CUDA };
    let odd_rows = |host, width, height| copy_rows((Device, 1), (host, 4), width, height);
    assert_routes(&[
        (copy(Device, Pageable, STAGED_MIN - 1), CUDA, "native-copy"),
        (copy(Device, Pageable, STAGED_MIN), CUDA, "staged-copy"),
        (copy(Device, Pageable, STAGED_MIN), OPENCL_GPU, "native-copy"),
        (copy(Device, Pageable, STAGED_MIN), without_pinning, "native-copy"),
        (copy(Device, Host, STAGED_MIN), CUDA, "native-copy"),
        (copy(Device, Device, 64), CUDA, "native-copy"),
        (copy_rows((Host, 32), (Device, 16), wide - 16, tall), CUDA, "kernel-copy"),
        (copy_rows((Host, 32), (Device, 16), wide - 16, tall - 1), CUDA, "native-copy"),
        (copy_rows((Host, 64), (Device, 64), DMA_CLOSE_PITCH - 64, tall), CUDA, "native-copy"),
        (copy_rows((Device, 64), (Host, 64), DMA_CLOSE_PITCH - 64, tall), CUDA, "native-copy"),
        (copy_rows((Host, 0), (Device, 64), DMA_CLOSE_PITCH - 64, tall), CUDA, "kernel-copy"),
        (copy_rows((Device, 64), (Host, 0), DMA_CLOSE_PITCH - 64, tall), CUDA, "kernel-copy"),
        (copy_rows((Host, 16), (Device, 16), wide, tall), HIP, "native-copy"),
        (copy_rows((Host, 248), (Device, 8), 8, tall), CUDA, "kernel-copy"),
        (copy_rows((Host, 232), (Device, 8), 24, tall), CUDA, "native-copy"),
        (copy_rows((Device, 1), (Host, 1), wide / 2 - 1, tall), CUDA, "kernel-copy"),
        (copy_rows((Device, 1), (Host, 1), wide / 2, tall), CUDA, "native-copy"),
        (copy_rows((Device, 5), (Host, 4), wide, 9), HIP, "kernel-copy"),
        (copy_rows((Device, 4), (Host, 1 << 31), wide, 9), CUDA, "kernel-copy"),
        (copy_rows((Device, 4), (Device, 4), wide, 9), CUDA, "kernel-copy"),
        (copy_rows((Device, 4), (Pageable, 4), wide, STAGED_ODD_ROWS), CUDA, "native-copy"),
        (copy_rows((Device, 4), (Pageable, 4), wide, STAGED_ODD_ROWS + 1), CUDA, "staged-copy"),
        (copy_rows((Device, 0), (Pageable, 4), wide, STAGED_ODD_ROWS + 1), CUDA, "staged-copy"),
        (copy_rows((Device, 0), (Pageable, 16), wide, tall - 1), CUDA, "native-copy"),
        (copy_rows((Device, 0), (Pageable, 16), wide, tall), CUDA, "staged-copy"),
        (copy_rows((Device, 0), (Pageable, 16), STAGED_MIN / 4 - 16, 4), CUDA, "native-copy"),
        (copy_rows((Device, 0), (Pageable, 16), STAGED_MIN / 4, 4), CUDA, "staged-copy"),
        (copy_rows((Device, 0), (Pageable, 1), wide, 2), HIP, "staged-copy"),
        (copy_rows((Device, 0), (Host, 4), wide, tall), HIP_WITHOUT_KERNELS, "native-copy"),
        (copy_rows((Device, 0), (Host, 4), 8, tall), HIP_WITHOUT_KERNELS, "staged-copy"),
        (copy_rows((Device, 4), (Host, 4), 8, tall), HIP_WITHOUT_KERNELS, "native-copy"),
        (odd_rows(Host, 8, SPLIT_ROWS_MAX), HIP_WITHOUT_KERNELS, "native-copy"),
        (odd_rows(Host, 8, SPLIT_ROWS_MAX + 1), HIP_WITHOUT_KERNELS, "staged-copy"),
        (odd_rows(Shared, 8, tall), HIP_WITHOUT_KERNELS, "staged-copy"),
        (odd_rows(Host, 4 * MIB - 4, tall), HIP_WITHOUT_KERNELS, "staged-copy"),
        (odd_rows(Host, 4 * MIB, tall), HIP_WITHOUT_KERNELS, "native-copy"),
        (odd_rows(Host, 8, tall), HIP_WITHOUT_KERNELS.without_scratch(), "native-copy"),
        (copy_rows((Device, 0), (Host, 4), 8, 9), LINEAR_COPIES_ALONE, "staged-copy"),
        (copy_rows((Device, 4), (Host, 4), 8, 9), LINEAR_COPIES_ALONE, "native-copy"),
        (copy_rows((Shared, 4), (Shared, 4), 8, 9), LINEAR_COPIES_ALONE, "cpu-copy"),
        (copy_rows((Shared, 4), (Shared, 4), 8, 9), LEVEL_ZERO_COPY_ENGINE, "native-copy"),
        (copy_rows((Shared, 4), (Shared, 4), 8, 9), HIP_WITHOUT_KERNELS, "cpu-copy"),
        (copy(Shared, Host, 64), CUDA, "native-copy"),
        (copy(Shared, Host, 64), HIP, "kernel-copy"),
        (copy(Shared, Pageable, 64), HIP, "cpu-copy"),
        (copy(Shared, Device, 64), HIP, "native-copy"),
        (copy_rows((Shared, 4), (Pageable, 4), 8, 9), reaching(&[Shared, Host]), "staged-copy"),
        (copy_rows((Shared, 4), (Pageable, 4), 8, 9), reaching(&[Shared]), "cpu-copy"),
        (copy(Shared, Shared, 64), LINEAR_COPIES_ALONE, "native-copy"),
        (copy_rows((Device, 4), (Peer, 4), 8, 9), CUDA, "native-copy"),
        (copy_rows((Device, 4), (Host, 4), 8, 9), OPENCL_CPU, "kernel-copy"),
        (copy_rows((Device, 4), (Host, 4), 1024, 1 << 20), OPENCL_CPU, "kernel-copy"),
        (copy_rows((Device, 4), (Pageable, 4), 8, 9), OPENCL_CPU, "cpu-copy"),
        (copy(Device, Host, 64), OPENCL_CPU, "native-copy"),
        (copy(Device, Host, 64), blocking_cpu, "native-copy"),
        (copy(Device, Pageable, 64), blocking_cpu, "cpu-copy"),
    ]);
}

#[test]
fn the_kernel_downloads_narrow_rows_only_in_whole_elements() {
    // Each bit puts one of the five numbers off by 8, or leaves it a multiple of 16.
    for bits in 0..32 {
        let [to, to_pitch, from, from_pitch, width] =
            [0, 1, 2, 3, 4].map(|bit| 32 + (bits >> bit & 1) * 8);
        let dst = Side { kind: Host, offset: to, gap: 160 + to_pitch - width };
        let src = Side { kind: Device, offset: from, gap: 32 + from_pitch - width };
        let route = if bits == 0 { "kernel-copy" } else { "native-copy" };
        assert_routes(&[(Request::copy(dst, src, width, DMA_FEW_ROWS + 1), CUDA, route)]);
    }
}

#[test]
fn rectangles_that_only_touch_go_to_the_driver() {
    let start = Location { address: 4096, kind: Device };
    let route = |dst: usize, src: usize, height, limits| {
        let [dst, src] = [dst, src].map(|offset| Rows { start: start.offset(offset), pitch: 32 });
        Plan::new(&Transfer::Copy(RectCopy { dst, src, width: 8, height }), &limits, &PLAIN)
            .route()
            .name()
    };
    assert_eq!(
        [(0, 8), (8, 0), (0, 7), (7, 0)].map(|(dst, src)| route(dst, src, 1, CUDA)),
        ["native-copy", "native-copy", "kernel-copy", "kernel-copy"]
    );
    let skipped: Vec<_> =
        (0..48).filter(|&src| route(0, src, 2, HIP_WITHOUT_KERNELS) != "native-copy").collect();
    assert!(skipped.into_iter().eq((0..8).chain(25..40)));
}

#[test]
fn the_short_way_takes_each_plan_that_is_one_call() {
    for (request, expected) in [
        (fill(Device, 4, 4096), true),
        (copy(Device, Host, 4096), true),
        (copy_rows((Device, 16), (Host, 16), 256, 8), true),
        (copy_rows((Device, 16), (Device, 16), 256, 8), false),
        (copy_rows((Device, 16), (Pageable, 16), 256, 8), false),
        (fill(Device, 3, 4095), false),
        (copy(Device, Pageable, 4096), false),
    ] {
        let placed = request.made_up();
        let plan = Plan::new(&placed.transfer(), &CUDA, &PLAIN);
        assert_eq!(plan.only_call(&placed.pattern).is_some(), expected, "{plan}");
    }
}

#[test]
fn only_rows_that_the_driver_would_split_stop_on_the_device() {
    let seed_rows = |rows: usize| fill_rows(Device, 3 * rows, 3, 2 * rows);
    let upload = |gap| copy_rows((Device, gap), (Pageable, 1), 9, 2000);
    let unsplit = Limits { kernel_reach: MemoryKinds::NONE, ..CUDA };
    for (request, limits, expected) in [
        (seed_rows(SPLIT_ROWS_MAX), HIP_WITHOUT_KERNELS, false),
        (seed_rows(SPLIT_ROWS_MAX + 1), HIP_WITHOUT_KERNELS, true),
        (seed_rows(SPLIT_ROWS_MAX + 1), unsplit, false),
        (upload(0), HIP_WITHOUT_KERNELS, false),
        (upload(2), HIP_WITHOUT_KERNELS, true),
    ] {
        assert_eq!(plan(request, limits).needs().scratch > 0, expected, "{request:?}");
    }
}

#[test]
fn the_caller_does_only_small_work_that_the_cpu_reaches() {
    let host = Limits { processor: Processor::Host, ..OPENCL_CPU };
    let (most, rows) = (MIB / 4, MIB / 4 / CACHE_LINE);
    for (request, limits, expected) in [
        (fill(Host, 1, most), CUDA, true),
        (fill(Host, 1, most + 1), CUDA, false),
        (fill_rows(Host, 1, 1, rows), CUDA, true),
        (fill_rows(Host, 1, 1, rows + 1), CUDA, false),
        (fill(Host, 8192, 8192 * IN_CALLER_REPEATS), CUDA, true),
        (fill(Host, 8192, 8192 * (IN_CALLER_REPEATS + 1)), CUDA, false),
        (fill(Device, 8192, 8192 * IN_CALLER_REPEATS), CUDA, false),
        (fill(Shared, 1, 64), CUDA, false),
        (fill(Device, 1, most), OPENCL_CPU, true),
        (fill(Device, 1, most + 1), OPENCL_CPU, false),
        (fill(Device, 1, 4 * MIB), host, true),
        (fill(Device, 1, 4 * MIB + 1), host, false),
        (copy(Device, Pageable, 4 * MIB), host, true),
        (copy(Device, Pageable, 4 * MIB + 1), host, false),
        (copy(Host, Pageable, 64), CUDA, true),
        (copy(Host, Device, 64), CUDA, false),
        (copy(Device, Host, 64), CUDA, false),
    ] {
        let plan = plan_in(StreamState::Idle, request, limits);
        let is_in_caller = plan.route().name().starts_with("cpu") && plan.runs() != Runs::Prepared;
        assert_eq!(is_in_caller, expected, "{request:?}");
    }
}

#[test]
fn only_small_transfers_take_the_ring() {
    for (request, expected) in [
        (fill(Device, 3, SEED / 3 * 3), true),
        (fill(Device, 3, SEED / 3 * 3 + 3), false),
        (fill(Device, RING_MAX, RING_MAX), true),
        (fill(Device, RING_MAX + 1, RING_MAX + 1), false),
        (fill(Device, 4, 64), false),
        (copy(Device, Pageable, RING_MAX), true),
        (copy(Device, Pageable, RING_MAX + 1), false),
        (copy(Pageable, Device, STAGED_MIN - 1), true),
        (copy(Pageable, Device, STAGED_MIN), false),
        (copy(Device, Host, 64), false),
        (copy(Host, Device, 64), false),
    ] {
        let takes_ring = |limits| plan_in(StreamState::Busy, request, limits).needs().ring > 0;
        assert_eq!(takes_ring(CUDA), expected, "{request:?}");
        assert!(!takes_ring(Limits { has_quick_uploads: false, ..CUDA }));
    }
}

#[test]
fn the_streams_state_decides_where_a_transfer_runs_and_what_it_waits_for() {
    use Runs::{InCall, OnCpu, OnDevice, Prepared};
    use StreamState::{Busy, Exposed, Idle, Waiting};
    let (upload, download) = (copy(Device, Pageable, 64), copy(Pageable, Device, 64));
    let system_usm = Limits { kernels_write_pageable: true, ..CUDA };
    for (state, request, limits, runs, actions) in [
        (Idle, upload, CUDA, OnDevice, "c1"),
        (Busy, upload, CUDA, OnDevice, "c1"),
        (Busy, upload, system_usm, Prepared, "D1"),
        (Waiting, upload, CUDA, Prepared, "D1"),
        (Idle, upload, HIP, InCall, "1"),
        (Idle, download, CUDA, InCall, "1Dc"),
        (Waiting, download, CUDA, Prepared, "1Dc"),
        (Exposed, download, CUDA, Prepared, "1D"),
        (Waiting, fill(Device, 3, 9), CUDA, OnDevice, "c1"),
        (Exposed, fill(Device, 3, 9), CUDA, OnDevice, "k"),
        (Idle, fill(Device, 256, MIB), CUDA, Prepared, "1k"),
        (Idle, fill(Pageable, 3, 9), CUDA, OnCpu, "c"),
        (Busy, fill(Pageable, 3, 9), CUDA, Prepared, "Dc"),
        (Idle, fill(Pageable, MIB, 2 * MIB), CUDA, InCall, "c"),
        (Idle, fill(Pageable, 3, 3 * MIB), CUDA, Prepared, "Dc"),
    ] {
        let got = (plan_in(state, request, limits).runs(), outline(state, request, limits));
        assert_eq!(got, (runs, actions.into()), "{state:?}: {request:?}");
    }
    let runs = |size| plan_in(Idle, copy(Device, Pageable, size), CUDA).runs();
    assert_eq!([COPY_IN_CALLER_MAX, COPY_IN_CALLER_MAX + 1].map(runs), [InCall, Prepared]);
}

#[test]
fn a_plan_has_no_action_that_it_can_do_without() {
    let few_rows =
        HIP_WITHOUT_KERNELS.copy_2d.map(|native| Copy2DLimits { max_span: 100, ..native });
    let (few_rows, chunk) = (Limits { copy_2d: few_rows, ..HIP_WITHOUT_KERNELS }, STAGED_CHUNK_MIN);
    let staged = |dst, src, chunks: usize| copy_rows((dst, 1), (src, 1), chunk / 32, 32 * chunks);
    let (up, down) =
        (|chunks| staged(Device, Pageable, chunks), |chunks| staged(Pageable, Device, chunks));
    for (request, limits, expected) in [
        (fill(Pageable, 3, 9), CUDA, "Dc"),
        (fill(Device, 3, 9), CUDA, "k"),
        (fill(Device, 256, MIB), CUDA, "1k"),
        (fill(Device, 256, 4 * SEED), HIP_WITHOUT_KERNELS, "111"),
        (fill_rows(Device, 4, 4, 8), HIP_WITHOUT_KERNELS, "1122"),
        (fill_rows(Device, 8, 4, 8), HIP_WITHOUT_KERNELS, "2122"),
        (fill_rows(Device, 3 * 17, 3, 17), HIP_WITHOUT_KERNELS, "12"),
        (copy_rows((Device, 30), (Pageable, 2), 30, 21), HIP_WITHOUT_KERNELS, "Dc12D"),
        (copy_rows((Host, 2), (Device, 1), 30, 21), HIP_WITHOUT_KERNELS, "D21DcD"),
        (copy_rows((Device, 4), (Host, 1), 32, 21), HIP_WITHOUT_KERNELS, "Dc2D"),
        (copy(Device, Host, 64), CUDA, "1"),
        (copy(Device, Pageable, 64), CUDA, "D1"),
        (copy(Device, Pageable, 64), OPENCL_GPU, "1"),
        (copy_rows((Device, 2), (Device, 2), 8, 21), few_rows, "221"),
        (copy(Pageable, Device, 64), CUDA, "1D"),
        (copy_rows((Device, 8), (Pageable, 2), 8, 2000), CUDA, "DckD"),
        (copy_rows((Device, 2), (Pageable, 2), 8, 21), OPENCL_GPU_WITHOUT_HOST_USM, "Dc1kD"),
        (up(2), CUDA, "Dc2mc2D"),
        (up(4), CUDA, "Dc2mc2mwc2mwc2D"),
        (down(2), CUDA, "D2m2wcDcD"),
        (down(4), CUDA, "D2m2mwc2mwc2wcDcD"),
    ] {
        assert_eq!(outline(PLAIN, request, limits), expected, "{request:?}");
    }
}

#[test]
fn a_limit_on_the_drivers_fill_is_cut_to_whole_patterns() {
    let native = CUDA.fill.map(|native| FillLimits { max_size: 4099, ..native });
    let plan = plan(fill(Device, 4, 8196), Limits { fill: native, ..HIP_WITHOUT_KERNELS });
    let mut sizes = Vec::new();
    let mut note = |action: Action<'_>| {
        if let Action::Submit(Step::NativeFill { size, .. }) = action {
            sizes.push(size);
        }
        Ok(())
    };
    plan.actions(&Resources { pattern: &[1, 2, 3, 4], ..Resources::default() }, &mut note).unwrap();
    assert_eq!(sizes, [4096, 4096, 4]);
}

#[test]
fn a_plan_takes_no_memory_that_it_can_do_without() {
    let needs = |request, limits| {
        let needs = plan(request, limits).needs();
        [needs.seed, needs.staging, needs.scratch]
    };
    assert_eq!(needs(fill(Device, 256, MIB), CUDA), [320, 0, 320]);
    assert_eq!(needs(fill_rows(Device, 10, 4, 10), HIP_WITHOUT_KERNELS), [12, 0, 0]);
    assert_eq!(needs(fill_rows(Device, 4, 4, 10), HIP_WITHOUT_KERNELS), [4, 0, 0]);
    assert_eq!(needs(copy(Device, Pageable, 8 * MIB), CUDA), [0, 2 * 8 * MIB / STAGED_CHUNKS, 0]);
    let rows = copy_rows((Device, 2), (Pageable, 2), 8, 20);
    assert_eq!(
        [CUDA, OPENCL_GPU, OPENCL_GPU_WITHOUT_HOST_USM].map(|limits| needs(rows, limits)),
        [[0, 192, 0], [0, 192, 0], [0, 192, 192]]
    );
}

#[test]
fn plans_and_actions_are_told_in_words() {
    let told = |request: Request| {
        let placed = request.place(|kind, _| Location { address: 0x100 << kind as usize, kind });
        let plan = Plan::new(&placed.transfer(), &CUDA, &PLAIN);
        let mut lines = vec![plan.to_string()];
        let mut tell = |action: Action<'_>| {
            lines.push(action.to_string());
            Ok(())
        };
        plan.actions(&Resources { pattern: &placed.pattern, ..Resources::default() }, &mut tell)
            .unwrap();
        lines
    };
    let area = "2 rows of 9 bytes at Device 0x100 (pitch 25), period 3";
    assert_eq!(
        told(fill_rows(Device, 3, 9, 2)),
        [format!("kernel-fill: {area}"), format!("kernel fill of {area}")]
    );
    let line = "64 bytes from Host 0x800 to Device 0x100";
    assert_eq!(
        told(copy(Device, Host, 64)),
        [format!("native-copy: {line}"), format!("driver copy of {line}")]
    );
}
