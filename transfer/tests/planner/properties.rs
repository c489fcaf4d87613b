//! What holds for every request under every driver's limits.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use urchin_hal::limits::Limits;
use urchin_hal::memory::{MemoryKind, Rows};
use urchin_hal::step::KernelPattern;
use urchin_hal::transfer::{RectCopy, Transfer};
use urchin_transfer::plan::{
    Action, Kernels, Plan, Resources, Route, Runs, Staged, StreamState, crossover, shortest_period,
};

use crate::arbitrary::{self, Given, Origin, Request, copies, fills, given, limits, shape};
use crate::interpreter::{Machine, Timing};
use crate::rules::{self, Rect};

/// The same cases on every run, unless `PROPTEST_RNG_SEED` asks for others.
fn config(cases: u32) -> ProptestConfig {
    let mut config = ProptestConfig { cases, failure_persistence: None, ..Default::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    config
}

fn timing() -> impl Strategy<Value = Timing> {
    prop_oneof![Just(Timing::AtOnce), Just(Timing::WhenWaitedFor)]
}

/// Whether work that is in flight in this state may yet write memory of this kind.
fn may_be_written(kind: MemoryKind, state: StreamState, limits: &Limits) -> bool {
    match state {
        StreamState::Idle => false,
        // A copy that blocks is complete before the stream is given anything else.
        StreamState::Busy if kind == MemoryKind::Pageable => {
            limits.kernels_write_pageable || !limits.host_copies_block
        }
        _ => true,
    }
}

/// The transfer sees what earlier work writes to its source, and overwrites what that writes to
/// its destination.
fn gives_exact_bytes(
    request: Request,
    limits: Limits,
    given: Given,
    timing: Timing,
) -> Result<(), TestCaseError> {
    let start = || {
        let mut machine = Machine::new(limits, timing);
        let placed = request.place(|kind, size| machine.allocate(kind, size));
        let (dst, src) = rules::touched(&Action::Cpu(placed.transfer())).unwrap();
        for side in [Some(dst), src].into_iter().flatten() {
            if may_be_written(side.kind(), given.state, &limits) {
                machine.submit_earlier_write(side);
            }
        }
        (machine, placed)
    };
    let (mut in_order, placed) = start();
    in_order.run_until(in_order.steps).unwrap();
    let expected = placed.expected(&mut in_order);

    let (mut machine, placed) = start();
    let plan = Plan::new(&placed.transfer(), &limits, &given);
    prop_assert_eq!(machine.interpret(&plan, &placed.pattern), Ok(()), "{}", plan);
    prop_assert!(placed.destination(&mut machine) == expected, "wrong bytes from {plan}");

    let needs = plan.needs();
    let takes_ring_now = needs.ring > 0 && !plan.is_host_work();
    let awaits_kernels = given.kernels == Kernels::Loading && plan.runs() == Runs::Prepared;
    prop_assert!(
        given.kernels == Kernels::Ready || awaits_kernels || !plan.launches_kernels(),
        "{}",
        plan
    );
    prop_assert!(given.has_ring_room || !takes_ring_now, "{}", plan);
    prop_assert!(given.state != StreamState::Exposed || needs.ring == 0, "{}", plan);
    let runs_rightly = match plan.runs() {
        Runs::OnCpu | Runs::InCall => given.state == StreamState::Idle && needs.seed == 0,
        Runs::OnDevice => !plan.is_host_work() && needs.seed + needs.staging + needs.scratch == 0,
        Runs::Prepared => !takes_ring_now,
    };
    prop_assert!(runs_rightly, "{:?} for {}", plan.runs(), plan);
    Ok(())
}

/// Checks each action against the limits, and counts the steps and the bytes written to `target`.
fn audit(plan: &Plan, pattern: &[u8], target: &Rect) -> (usize, usize) {
    let (mut steps, mut written) = (0, 0);
    let resources = Resources { pattern, host: 1 << 20, scratch: 1 << 40 };
    let only_call = plan.only_call(pattern).map(Action::Submit);
    let mut sink = |action: Action<'_>| {
        assert!(only_call.is_none_or(|only| steps == 0 && action == only), "{action}");
        assert_eq!(rules::check(&action, plan.limits(), plan.is_host_work()), Ok(()), "{action}");
        if let Action::Submit(step) = &action {
            steps += rules::transfers(step, plan.limits());
        }
        if let Some((dst, _)) = rules::touched(&action)
            && target.extent().contains(&dst.extent().start)
        {
            assert!(dst.extent().end <= target.extent().end, "{action}");
            written += dst.width * dst.height;
        }
        Ok(())
    };
    plan.actions(&resources, &mut sink).unwrap();
    (steps, written)
}

/// Whether the limits leave nothing but the driver's linear copy to reach these rows.
fn only_row_by_row(request: &Request, limits: &Limits) -> bool {
    let kernel_reaches = |side: arbitrary::Side| limits.kernel_reach.contains(side.kind);
    let is_host =
        |side: arbitrary::Side| matches!(side.kind, MemoryKind::Host | MemoryKind::Pageable);
    let served = |side| is_host(side) || kernel_reaches(side);
    let all_served = served(request.dst)
        && limits.kernel_reach.contains(MemoryKind::Device)
        && match request.origin {
            Origin::Pattern { .. } => true,
            Origin::Memory(src) => served(src),
        };
    request.height > 1 && limits.copy_2d.is_none() && !all_served
}

fn stays_within_bounds(request: Request, limits: Limits) -> Result<(), TestCaseError> {
    if only_row_by_row(&request, &limits) && request.height > 64 {
        return Ok(());
    }
    let placed = request.made_up();
    let plan = Plan::new(&placed.transfer(), &limits, &StreamState::Exposed);
    let (target, src) = rules::touched(&Action::Cpu(placed.transfer())).unwrap();
    let (steps, written) = audit(&plan, &placed.pattern, &target);
    let size = request.width * request.height;
    prop_assert_eq!(written, size, "{}", plan);

    // Each limit in this test is at least 2^30, and a limit cuts each of three strips.
    let span = target.extent().len().max(src.map_or(0, |src| src.extent().len()));
    let forced = if only_row_by_row(&request, &limits) { 3 * request.height } else { 0 };
    let allowed = match plan.route() {
        Route::InlineFill(_) | Route::KernelCopy(_) => 1,
        Route::ResidentFill(_) => 2,
        Route::DoublingFill(_) => 3 * (size.ilog2() as usize + 1) + 6 * (span >> 30) + forced,
        Route::StagedCopy(_) => 2 * (16 + size / (4 << 20)) + 2 * (span >> 30),
        _ => 2 + 2 * (span >> 30) + forced,
    };
    // A driver that splits rows is left a few, or rows as long as chunks.
    let splits = limits.copy_2d.is_some_and(|native| native.splits_slow_rows);
    let split =
        if splits { crossover::SPLIT_ROWS_MAX.max(size / crossover::SPLIT_WIDTH_MIN) } else { 0 };
    prop_assert!(steps <= allowed + split, "{steps} steps for {plan}");

    let needs = plan.needs();
    let seed = 2 * placed.pattern.len() + crossover::SEED + KernelPattern::PADDING;
    prop_assert!(needs.seed <= seed && needs.scratch <= seed.max(crossover::STAGED_CHUNK_MAX));
    prop_assert!(needs.staging <= Staged::BUFFERS * crossover::STAGED_CHUNK_MAX);
    Ok(())
}

proptest! {
    #![proptest_config(config(2500))]

    #[test]
    fn fills_give_exact_bytes(request in fills(shape(0..=15, 7), 6), limits in limits(2..=12), given in given(), timing in timing()) {
        gives_exact_bytes(request, limits, given, timing)?;
    }

    #[test]
    fn copies_give_exact_bytes(request in copies(shape(0..=14, 7), 6), limits in limits(2..=12), given in given(), timing in timing()) {
        gives_exact_bytes(request, limits, given, timing)?;
    }

    /// Among arbitrary requests, few would take the ring.
    #[test]
    fn small_pageable_copies_give_exact_bytes(
        mut request in copies(shape(0..=10, 6), 6),
        limits in limits(2..=12),
        given in given(),
        timing in timing(),
        upload in any::<bool>(),
    ) {
        if let Origin::Memory(src) = &mut request.origin {
            if upload { src } else { &mut request.dst }.kind = MemoryKind::Pageable;
        }
        let limits = Limits { has_quick_uploads: true, has_host_memory: true, ..limits };
        gives_exact_bytes(request, limits, given, timing)?;
    }

    #[test]
    fn huge_fills_take_few_commands_and_little_memory(
        request in fills(shape(10..=38, 24), 14),
        limits in limits(30..=33),
    ) {
        stays_within_bounds(request, limits)?;
    }

    #[test]
    fn huge_copies_take_few_commands_and_little_memory(
        request in copies(shape(10..=35, 24), 14),
        limits in limits(30..=33),
    ) {
        stays_within_bounds(request, limits)?;
    }

    #[test]
    fn rows_that_lie_gigabytes_apart_keep_to_the_limits(
        request in prop_oneof![fills(shape(4..=34, 4), 34), copies(shape(4..=34, 4), 34)],
        limits in limits(30..=33),
    ) {
        stays_within_bounds(request, limits)?;
    }

    #[test]
    fn the_period_is_the_shortest(unit in prop::collection::vec(0..2u8, 1..9), repeats in 1..40usize, flaw in 0..600usize) {
        let mut pattern = unit.repeat(repeats);
        if let Some(byte) = pattern.get_mut(flaw) {
            *byte ^= 1;
        }
        for pattern in [&pattern[..], &pattern[..pattern.len().min(2)], &pattern[..pattern.len().min(4)]] {
            let is_period = |&len: &usize| pattern.chunks(len).all(|chunk| chunk == &pattern[..len]);
            prop_assert_eq!(Some(shortest_period(pattern)), (1..).find(is_period));
        }
    }

    /// Interleaved rectangles are exact. Overlapping ones change nothing outside the destination.
    #[test]
    fn rectangles_may_share_an_allocation(
        (width, height) in (1..6usize, 1..6usize),
        [dst, src] in [(0..40usize, 0..20usize), (0..40usize, 0..20usize)],
        kind in prop::sample::select(&MemoryKind::ALL[..]),
        limits in limits(2..=12),
        given in given(),
    ) {
        let mut machine = Machine::new(limits, Timing::WhenWaitedFor);
        let base = machine.allocate(kind, 256);
        let [dst, src] = [dst, src].map(|(offset, gap)| Rows { start: base.offset(offset), pitch: width + gap });
        let before = machine.bytes(base, 256).to_vec();
        let plan = Plan::new(&Transfer::Copy(RectCopy { dst, src, width, height }), &limits, &given);
        prop_assert_eq!(machine.interpret(&plan, &[]), Ok(()), "{}", plan);

        let [dst, src] = [dst, src].map(|rows| Rect { rows, width, height });
        let after = machine.bytes(base, 256).to_vec();
        let mut expected = before.clone();
        for (to, from) in (0..height).flat_map(|row| dst.row(row).zip(src.row(row))) {
            let (to, from) = (to - base.address, from - base.address);
            expected[to] = if rules::overlap(&dst, &src) { after[to] } else { before[from] };
        }
        prop_assert_eq!(after, expected, "{}", plan);
    }
}

proptest! {
    #![proptest_config(config(120))]

    #[test]
    fn copies_of_several_chunks_give_exact_bytes(
        mut request in copies(shape(19..=21, 12), 4),
        limits in limits(16..=22),
        given in given(),
        timing in timing(),
        upload in any::<bool>(),
    ) {
        if let Origin::Memory(src) = &mut request.origin {
            let (host, device) = if upload { (src, &mut request.dst) } else { (&mut request.dst, src) };
            (host.kind, device.kind) = (MemoryKind::Pageable, MemoryKind::Device);
        }
        gives_exact_bytes(request, limits, given, timing)?;
    }
}
