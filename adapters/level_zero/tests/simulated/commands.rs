//! How many commands each shape takes, and that they give the right bytes in the right order.

use urchin_client::abi::*;
use urchin_client::{Allocation, Kind, Transfer};
use urchin_testkit::Fault;

use crate::{
    CURRENT, Driver, OF_2022, OF_2024, OF_2025, OTHER_VENDOR, Rig, VERSIONS, distinct, on,
};

/// With no kernels, and with lists that are not in order.
const COPY_ENGINES: [Driver; 2] = [
    &[("URCHIN_SIM_ZE_GROUPS", "1"), ("URCHIN_SIM_ZE", "22.43")],
    &[("URCHIN_SIM_ZE_GROUPS", "1,16,4")],
];
const GUARD: usize = 32;

/// Runs a fill, and checks every byte after waiting only for its event. Returns the number of
/// driver commands.
fn fill(rig: &Rig, kind: Kind, offset: usize, period: usize, repeats: usize) -> u64 {
    let size = period * repeats;
    let memory = rig.allocate(kind, offset + size + GUARD);
    let mut expected = vec![0; memory.size()];
    rig.queue.write(&memory, 0, &expected).unwrap();
    let mut pattern = distinct(period);
    expected[offset..][..size].copy_from_slice(&pattern.repeat(repeats));

    let before = rig.simulator.commands();
    let transfer = Transfer::Fill { dst: memory.at(offset), pattern: &pattern, size };
    let done = unsafe { rig.queue.enqueue(&transfer, &[]) }.unwrap();
    pattern.fill(0xee);
    done.wait().unwrap();
    let commands = rig.simulator.commands() - before;

    let reader = rig.context.queue(rig.device(), 0).unwrap();
    let shape = format!("{repeats} times {period} bytes at {offset} in {kind} memory");
    assert!(reader.read(&memory, 0, memory.size()).unwrap() == expected, "{shape}");
    commands
}

#[test]
fn a_fill_is_one_command_or_two_for_a_long_pattern() {
    on(&VERSIONS, |rig| {
        for kind in Kind::USM {
            for period in [1, 2, 3, 4, 12, 16, 127, 128, 129, 256, 4099] {
                for (offset, size) in [(0, 600), (1, 600), (2, 70_000), (256, 300_000)] {
                    let commands = fill(rig, kind, offset, period, usize::div_ceil(size, period));
                    assert!(commands <= if period <= 128 { 1 } else { 2 }, "{period}: {commands}");
                }
            }
        }
    });
}

#[test]
fn without_kernels_the_commands_grow_with_the_logarithm_of_the_size() {
    on(&COPY_ENGINES, |rig| {
        for period in [1, 2, 3, 16, 32, 1000] {
            for (offset, repeats) in [(0, 1), (1, 1000), (0, (8 << 20) / period), (7, 9001)] {
                let commands = fill(rig, Kind::Device, offset, period, repeats);
                let doublings = (period * repeats).div_ceil(4096).next_power_of_two().ilog2();
                assert!(commands <= 1 + u64::from(doublings), "{period} x {repeats}: {commands}");
            }
        }
    });
}

/// The driver would run each word as a group of its own.
#[test]
fn a_prime_count_of_words_is_one_command() {
    on(&VERSIONS, |rig| assert_eq!(fill(rig, Kind::Device, 0, 4, 100_003), 1));
}

#[test]
fn a_list_that_the_driver_keeps_in_order_takes_no_barriers() {
    for (driver, calls) in [(CURRENT, 1), (OF_2025, 1), (OTHER_VENDOR, 1), (OF_2024, 2)] {
        on(&[driver], |rig| {
            let memory = rig.allocate(Kind::Device, 2);
            let copy = Transfer::Copy { dst: memory.at(1), src: memory.start(), size: 1 };
            let submit = || unsafe { rig.queue.submit(&copy) };
            submit().unwrap();
            // The second call from here is the copy itself only if a barrier comes first.
            rig.simulator.fail_call(2, Fault::Unknown);
            assert_eq!(submit().is_ok(), calls == 1);
            rig.simulator.fail_call(0, Fault::Unknown);
        });
    }
}

#[test]
fn large_copies_across_the_bus_take_a_copy_engine_and_keep_their_order() {
    const SIZE: usize = 1 << 20;
    let compute_alone: Driver = &[("URCHIN_SIM_ZE_GROUPS", "compute")];
    for (drivers, expected) in [(&VERSIONS[..], 2 * SIZE), (&[compute_alone], 0)] {
        on(drivers, |rig| {
            let [a, b, c, d] = [Kind::Device, Kind::Host, Kind::Device, Kind::Device]
                .map(|kind| rig.allocate(kind, SIZE));
            let mut objects = Vec::new();
            for round in 0..8 {
                let (before, pattern) = (rig.simulator.copy_engine_bytes(), &[round, 1, 2, 3]);
                unsafe {
                    rig.queue.submit(&Transfer::Fill { dst: a.start(), pattern, size: SIZE })
                }
                .unwrap();
                // The last two copies stay on the compute engine: one is within the device, and the
                // other is small.
                for (to, from, size) in
                    [(&b, &a, SIZE), (&c, &b, SIZE), (&d, &c, SIZE), (&b, &d, 8)]
                {
                    let copy = Transfer::Copy { dst: to.start(), src: from.start(), size };
                    unsafe { rig.queue.submit(&copy) }.unwrap();
                }
                assert_eq!(rig.simulator.copy_engine_bytes() - before, expected as u64);
                assert_eq!(rig.queue.read(&d, SIZE - 8, 8).unwrap(), pattern.repeat(2));
                objects.push(rig.simulator.live_objects());
            }
            assert!(objects[7] <= objects[2] + 2, "{objects:?}");
        });
    }
}

#[test]
fn many_fills_keep_their_own_patterns_and_hold_no_memory() {
    on(&VERSIONS, |rig| {
        let (count, mut objects) = (4000, Vec::new());
        let memory = rig.allocate(Kind::Device, 4 * count);
        for round in 1..=4 {
            let pattern = |n: usize| ((round << 24 | n) as u32).to_le_bytes();
            for n in 0..count {
                let fill = Transfer::Fill { dst: memory.at(4 * n), pattern: &pattern(n), size: 4 };
                unsafe { rig.queue.submit(&fill) }.unwrap();
            }
            let expected: Vec<_> = (0..count).flat_map(pattern).collect();
            assert!(rig.queue.read(&memory, 0, 4 * count).unwrap() == expected);
            objects.push(rig.simulator.live_objects());
        }
        assert!(objects[3] <= objects[0] + 2, "{objects:?}");
    });
}

#[test]
fn events_are_used_again_even_if_nobody_waits_for_them() {
    on(&VERSIONS, |rig| {
        (0..20_000).for_each(|_| drop(rig.queue.marker(&[]).unwrap()));
        // The simulated device lets up to 1,024 commands queue up.
        assert!(rig.simulator.live_objects() < 1100, "{}", rig.simulator.live_objects());
    });
}

fn copy_2d(
    dst: (&Allocation, usize, usize),
    src: (&Allocation, usize, usize),
    size: [usize; 2],
) -> Transfer<'static> {
    let ((to, at, dst_pitch), (from, from_at, src_pitch), [width, height]) = (dst, src, size);
    Transfer::Copy2D { dst: to.at(at), dst_pitch, src: from.at(from_at), src_pitch, width, height }
}

#[test]
fn a_tall_2d_copy_is_a_few_commands_between_any_kinds() {
    on(&[CURRENT, OF_2022, COPY_ENGINES[0]], |rig| {
        let (width, height, src_pitch, dst_pitch) = (3, 20_000, 5, 7);
        let source = distinct(src_pitch * height + 1);
        let mut expected = vec![0; dst_pitch * height];
        let zeros = expected.clone();
        for (to, from) in expected.chunks_mut(dst_pitch).zip(source[1..].chunks(src_pitch)) {
            to[2..][..width].copy_from_slice(&from[..width]);
        }
        for (to, from) in Kind::ALL.into_iter().flat_map(|to| Kind::ALL.map(|from| (to, from))) {
            let (dst, src) = (rig.allocate(to, zeros.len()), rig.allocate(from, source.len()));
            rig.queue.write(&dst, 0, &zeros).unwrap();
            rig.queue.write(&src, 0, &source).unwrap();
            let copy = copy_2d((&dst, 2, dst_pitch), (&src, 1, src_pitch), [width, height]);
            let commands = rig.commands_of(|| unsafe { rig.queue.submit(&copy) }.unwrap());
            assert!(commands <= 2, "{from} to {to}: {commands}");
            assert!(rig.queue.read(&dst, 0, zeros.len()).unwrap() == expected, "{from} to {to}");
        }
    });
}

#[test]
fn a_2d_copy_is_right_past_the_drivers_32_bit_fields() {
    const GIB: usize = 1 << 30;
    on(&[CURRENT, COPY_ENGINES[0]], |rig| {
        let (far, near) = (rig.allocate(Kind::Device, 13 * GIB), rig.allocate(Kind::Host, 4096));
        // A pitch, a span and an offset of more than 32 bits.
        for (offset, pitch, height) in [(1, 4 * GIB + 3, 3), (0, GIB + 1, 12), (5 * GIB, 999, 9)] {
            let (width, most) = (100, (pitch * height).div_ceil(2 * GIB).min(height) as u64);
            let bytes: Vec<_> =
                distinct(width * height).into_iter().map(|b| b ^ height as u8).collect();
            rig.queue.write(&near, 0, &bytes).unwrap();
            let out = copy_2d((&far, offset, pitch), (&near, 0, width), [width, height]);
            assert!(rig.commands_of(|| unsafe { rig.queue.submit(&out) }.unwrap()) <= most);
            for (row, expected) in bytes.chunks(width).enumerate() {
                assert_eq!(rig.queue.read(&far, offset + row * pitch, width).unwrap(), expected);
            }
            let back = copy_2d((&near, 2048, width), (&far, offset, pitch), [width, height]);
            assert!(rig.commands_of(|| unsafe { rig.queue.submit(&back) }.unwrap()) <= most);
            assert_eq!(rig.queue.read(&near, 2048, bytes.len()).unwrap(), bytes);
        }
    });
}

#[test]
fn each_command_sees_the_one_before_on_its_own_queue_and_on_another() {
    on(&VERSIONS, |rig| {
        let queues = [rig.queue.clone(), rig.context.queue(rig.device(), 0).unwrap()];
        let (memory, mut last) = (rig.allocate(Kind::Device, 101), None);
        rig.queue.write(&memory, 0, &[42]).unwrap();
        for n in 0..100 {
            let copy = Transfer::Copy { dst: memory.at(n + 1), src: memory.at(n), size: 1 };
            let (queue, is_first) = (&queues[n / 10 % 2], n % 10 == 0);
            let after: Vec<_> = last.iter().filter(|_| is_first).collect();
            last = Some(unsafe { queue.enqueue(&copy, &after) }.unwrap());
        }
        assert_eq!(queues[1].read(&memory, 0, 101).unwrap(), [42; 101]);
    });
}

#[test]
fn times_are_on_the_hosts_clock_across_the_wrap_of_the_devices() {
    on(&VERSIONS, |rig| {
        let queue = rig.context.queue(rig.device(), UR_QUEUE_FLAG_PROFILING_ENABLE).unwrap();
        let now = urchin_hal::clock::now;
        for _ in 0..2 {
            let before = now();
            let event = queue.marker(&[]).unwrap();
            // The simulated device runs nothing until it is waited for.
            std::thread::sleep(std::time::Duration::from_millis(120));
            event.wait().unwrap();
            let after = now();
            std::thread::sleep(std::time::Duration::from_millis(120));
            let [start, end] = [UR_PROFILING_INFO_COMMAND_START, UR_PROFILING_INFO_COMMAND_END]
                .map(|which| event.time(which).unwrap());
            let slack = 60_000_000;
            assert!(before + slack < start && start <= end && end < after + slack);
        }
    });
}
