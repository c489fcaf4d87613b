//! The HIP backend where AMD's runtime would block its caller, crash, or run short.

use std::ptr::{null, null_mut};
use std::sync::Barrier;
use std::thread;

use urchin_abi::*;
use urchin_client::{Command, End, Event, GraphOptions, Kind, Queue, Side, Transfer, call};
use urchin_testkit::{Simulator, Target};

use crate::drivers::{HIP, with_settings};
use crate::rig::{self, Rig, copy, fill, noise};

/// An event behind a host function of HIP's, which meets `barrier` as it starts and as it ends.
fn held_up_event(rig: &Rig, barrier: &'static Barrier) -> Event {
    extern "C" fn hold(barrier: &Barrier) {
        barrier.wait();
        barrier.wait();
    }
    type Launch = extern "C" fn(usize, extern "C" fn(&Barrier), &Barrier) -> i32;
    let (queue, mut stream) = (rig.another_queue(), 0);
    // SAFETY: the output is writable, and this is the function's signature.
    unsafe {
        call!(queue.adapter(), urQueueGetNativeHandle(queue.raw(), null_mut(), &mut stream))
            .unwrap();
        let hip = libloading::Library::new(HIP.simulator().unwrap()).unwrap();
        assert_eq!(hip.get::<Launch>(b"hipLaunchHostFunc").unwrap()(stream, hold, barrier), 0);
    }
    queue.marker(&[]).unwrap()
}

#[test]
fn an_event_can_be_used_while_another_thread_waits_for_it() {
    static BARRIER: Barrier = Barrier::new(2);
    HIP.in_child(|| {
        let rig = Rig::new();
        let (memory, held) = (rig.allocate(Kind::Device, 4), held_up_event(&rig, &BARRIER));
        thread::scope(|scope| {
            scope.spawn(|| held.wait().unwrap());
            BARRIER.wait();
            assert_eq!(held.status().unwrap(), UR_EVENT_STATUS_SUBMITTED);
            fill(&rig.queue, &memory, &[7], &[&held]).unwrap();
            BARRIER.wait();
        });
        assert_eq!(rig.read(&memory), [7; 4]);
    });
}

#[test]
fn work_on_shared_memory_does_not_hold_its_caller() {
    static BARRIER: Barrier = Barrier::new(2);
    for settings in ["", "HIDE=hiprtc*"] {
        with_settings(HIP, settings, || {
            let rig = Rig::new();
            let [first, second, pinned] =
                [Kind::Shared, Kind::Shared, Kind::Host].map(|kind| rig.allocate(kind, 30_000));
            let prefetch = Command::Prefetch { start: second.start(), size: 30_000, flags: 0 };
            // Each has a queue of its own, where no backlog hides what its call does.
            let queues = [(); 4].map(|()| rig.another_queue());
            let held = held_up_event(&rig, &BARRIER);
            let filled = fill(&queues[0], &first, &[1, 2, 3], &[&held]).unwrap();
            let copied = copy(&queues[1], &second, &first, &[&held, &filled]).unwrap();
            let last = copy(&queues[2], &pinned, &second, &[&copied]).unwrap();
            // SAFETY: the range is an allocation whose free waits for the work.
            unsafe { queues[3].command(&prefetch, &[&held]) }.unwrap();
            thread::spawn(|| [(); 2].map(|()| BARRIER.wait()));
            last.wait().unwrap();
            assert!(rig.read(&pinned) == [1, 2, 3].repeat(10_000));
        });
    }
}

#[test]
fn the_legacy_stream_can_be_a_queue() {
    for target in [HIP, Target::SimHip("7.0.0")] {
        target.in_child(|| {
            let rig = Rig::new();
            let (adapter, context, device) =
                (rig.context.adapter(), rig.context.raw(), rig.device.raw());
            let import =
                // SAFETY: the handles are live, and the output is writable.
                |out| unsafe { call!(adapter, urQueueCreateWithNativeHandle(1, context, device, null(), out)) };
            // SAFETY: the call gives a queue of this adapter's.
            let queue = unsafe { Queue::create(adapter, import) }.unwrap();
            let memory = rig.allocate(Kind::Device, 4);
            fill(&queue, &memory, &[7], &[]).and_then(|filled| filled.wait()).unwrap();
            assert!(queue.flag(UR_QUEUE_INFO_EMPTY).unwrap());
            assert_eq!(rig.read(&memory), [7; 4]);
        });
    }
}

#[test]
fn odd_rows_go_one_by_one_only_when_the_device_has_no_room_for_scratch() {
    const HEIGHT: usize = 1000;
    with_settings(HIP, "HIDE=hiprtc*", || {
        let (rig, simulator) = (Rig::new(), Simulator::of(HIP).unwrap());
        let (memory, _ballast) =
            (rig.allocate(Kind::Device, 60 * HEIGHT), rig.allocate(Kind::Device, 3 << 20));
        for (seed, (capacity, commands)) in
            [(4 << 20, HEIGHT), (1 << 30, 2)].into_iter().enumerate()
        {
            simulator.set_memory(capacity);
            let (bytes, before) = (noise(seed, 32 * HEIGHT), simulator.commands());
            let (dst, src, height) = (memory.start(), bytes.as_ptr(), HEIGHT);
            let rows =
                Transfer::Copy2D { dst, dst_pitch: 60, src, src_pitch: 32, width: 30, height };
            // SAFETY: both rectangles are in their memory, and the work is done on return.
            unsafe { rig.queue.submit(&rows) }.and_then(|()| rig.queue.finish()).unwrap();
            assert_eq!(simulator.commands() - before, commands as u64);
            let found = rig.read(&memory);
            assert!(
                found.chunks(60).zip(bytes.chunks(32)).all(|(to, from)| to[..30] == from[..30])
            );
        }
    });
}

#[test]
fn a_graph_replays_the_drivers_2d_copy_of_shared_memory() {
    with_settings(Target::SimHip("6.4.0"), "HIDE=hiprtc*", || {
        let rig = Rig::new();
        let (shared, buffer) = (rig.allocate(Kind::Shared, 16), rig.context.buffer(8).unwrap());
        let origin = ur_rect_offset_t { x: 0, y: 0, z: 0 };
        let side = |row_pitch| Side { origin, row_pitch, slice_pitch: 2 * row_pitch };
        let rows = Command::BoxCopy {
            dst: (End::Buffer(buffer.raw()), side(4)),
            src: (End::Host(shared.start()), side(8)),
            region: ur_rect_region_t { width: 4, height: 2, depth: 1 },
        };
        let graph = rig.context.graph(&rig.device, GraphOptions::default()).unwrap();
        // SAFETY: both boxes are in memory whose release waits for the replay.
        unsafe { graph.record(&rows, &[]) }.and_then(|_| graph.finalize()).unwrap();
        rig.queue.write(&shared, 0, &Vec::from_iter(0..16)).unwrap();
        rig.queue.replay(&graph, &[]).unwrap();
        assert_eq!(rig.queue.read_buffer(&buffer, 0, 8).unwrap(), [0, 1, 2, 3, 8, 9, 10, 11]);
    });
}

#[test]
fn a_compressed_bundle_is_kept_from_a_runtime_that_cannot_read_it() {
    Target::SimHip("6.1.0").in_child(|| {
        let rig = Rig::new();
        let bundle = b"CCOB\x02\0\x01\0\x10\0\0\0rest";
        let refused = rig.context.program_of_binary(&rig.device, bundle).unwrap().build();
        let refused = refused.unwrap_err();
        assert_eq!(refused.code, UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE);
        assert!(refused.to_string().contains("needs ROCm 6.2"), "{refused}");
    });
}

#[test]
fn physical_memory_comes_from_the_device_that_it_is_asked_of() {
    with_settings(Target::SimHip("7.0.0"), "DEVICES=2", || {
        let devices = rig::api().devices().unwrap();
        let context = devices[0].context_with(&devices[1..]).unwrap();
        for device in &devices {
            context.reserve(device, 1).and_then(|range| range.physical(1)).unwrap();
        }
    });
}
