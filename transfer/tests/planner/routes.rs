//! The routes of the cases that the planner exists for, and proof that the interpreter bites.

use urchin_hal::limits::Limits;
use urchin_hal::memory::MemoryKind::{Device, Host, Pageable, Peer};
use urchin_hal::memory::{Location, Rows};
use urchin_hal::step::Step;
use urchin_hal::transfer::RectCopy;
use urchin_transfer::plan::{Plan, StreamState};

use crate::arbitrary::{Origin, Request, Side};
use crate::drivers::*;
use crate::interpreter::{Machine, Timing};

const MIB: usize = 1 << 20;

fn route(request: Request, limits: Limits) -> &'static str {
    Plan::new(&request.made_up().transfer(), &limits, &StreamState::Exposed).route().name()
}

#[test]
fn a_fill_is_native_only_where_the_driver_is_right_and_fast() {
    let fill = |period, offset| {
        Request::fill(Side { offset, ..Side::dense(Device) }, period, period * MIB, 1)
    };
    assert_eq!(route(fill(4, 0), CUDA), "native-fill");
    assert_eq!(route(fill(4, 2), CUDA), "kernel-fill");
    assert_eq!(route(fill(3, 0), CUDA), "kernel-fill");
    assert_eq!(route(fill(129, 0), CUDA), "resident-kernel-fill");
    assert_eq!(route(fill(1, 0), OPENCL_CPU), "native-fill");
    assert_eq!(route(fill(4, 0), OPENCL_CPU), "kernel-fill");
    assert_eq!(route(Request::fill(Side::dense(Device), 3, 3000, 1), OPENCL_CPU), "kernel-fill");
    assert_eq!(route(fill(3, 0), HIP_WITHOUT_KERNELS), "doubling-fill");
    let zeroed_struct = Origin::Pattern { period: 1, repeats: 24 };
    assert_eq!(route(Request { origin: zeroed_struct, ..fill(24, 1) }, CUDA), "native-fill");
    assert_eq!(route(Request::fill(Side::dense(Device), 1, 100, 100), CUDA), "native-fill");
    assert_eq!(route(Request::fill(Side::dense(Pageable), 1, 64, 1), HIP), "cpu-fill");
    assert_eq!(route(Request::fill(Side::dense(Peer), 1, MIB, 1), CUDA), "doubling-fill");
}

#[test]
fn a_copy_avoids_each_drivers_slow_paths() {
    let (dense, gapped) = (Side::dense, Side::gapped);
    let dense_but_odd = Request::copy(dense(Device), dense(Host), 1042, 1024);
    assert_eq!(route(dense_but_odd, HIP), "native-copy");
    let odd_pitch = Request::copy(dense(Device), gapped(Host, 1), 16 << 10, 1024);
    assert_eq!(route(odd_pitch, HIP), "kernel-copy");
    assert_eq!(route(odd_pitch, HIP_WITHOUT_KERNELS), "staged-copy");
    let column = Request::copy(dense(Device), gapped(Pageable, 2), 1, MIB);
    for limits in [CUDA, HIP_WITHOUT_KERNELS, OPENCL_GPU_WITHOUT_HOST_USM] {
        assert_eq!(route(column, limits), "staged-copy");
    }
    let to_pinned =
        |width, gap, height| Request::copy(gapped(Host, gap), gapped(Device, gap), width, height);
    assert_eq!(route(to_pinned(64, 960, 4096), CUDA), "kernel-copy");
    assert_eq!(route(to_pinned(64, 960, 64), CUDA), "native-copy");
    assert_eq!(route(to_pinned(33, 2, 4096), CUDA), "native-copy");
    let to_pageable = |gap| Request::copy(gapped(Pageable, gap), gapped(Device, gap), 256, 128);
    assert_eq!(route(to_pageable(256), CUDA), "native-copy");
    assert_eq!(route(to_pageable(1), CUDA), "staged-copy");
    assert_eq!(route(Request::copy(dense(Host), dense(Host), MIB, 1), CUDA), "cpu-copy");
    assert_eq!(route(Request::copy(gapped(Device, 8), dense(Device), 64, 64), CUDA), "kernel-copy");
}

#[test]
fn the_interpreter_refuses_what_a_driver_would() {
    let mut machine = Machine::new(LEVEL_ZERO_COPY_ENGINE, Timing::AtOnce);
    let (dst, pageable) = (machine.allocate(Device, 64), machine.allocate(Pageable, 64));
    let rows = |start| Rows { start, pitch: 8 };
    let rect = RectCopy { dst: rows(dst), src: rows(dst.offset(4)), width: 4, height: 2 };
    let copy = |src| Step::NativeCopy { dst, src, size: 8 };
    let refusals = [
        (Step::NativeFill { dst, size: 6, pattern: &[1, 2, 3] }, "the pattern's size"),
        (Step::NativeFill { dst: pageable, size: 1, pattern: &[1] }, "out of the fill's reach"),
        (Step::CopyKernel(rect), "out of a kernel's reach"),
        (Step::NativeCopy2D(RectCopy { height: 1 << 30, ..rect }), "the 2D pitch"),
        (Step::NativeCopy2D(RectCopy { width: 5, ..rect }), "an overlapping copy"),
        (copy(pageable), "a copy that blocks"),
        (copy(Location { kind: Host, ..pageable }), "the wrong kind of memory is named"),
        (copy(dst.offset(57)), "outside every allocation"),
    ];
    for (step, refusal) in refusals {
        assert_eq!(machine.submit(&step, false), Err(refusal));
    }
    assert_eq!(machine.submit(&Step::NativeCopy2D(rect), false), Ok(()));
}
