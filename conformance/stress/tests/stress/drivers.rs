//! The CUDA and HIP backends on drivers that are old, partial, awkward or absent.

use urchin_abi::*;
use urchin_client::{Kind, Transfer};
use urchin_testkit::{Fault, Simulator, Target, in_child, library};

use crate::rig::{self, Rig, copy, fill, noise};
use crate::{kernels, tour};

pub const HIP: Target = Target::SimHip("6.3.3");

/// Runs `body` on a target whose `URCHIN_SIM_` variables are set, as in `"DEVICES=2 HIDE=x"`.
pub fn with_settings(target: Target, settings: &str, body: impl FnOnce()) {
    library();
    let prepare = |child: &mut _| {
        target.select(child);
        for (name, value) in settings.split(' ').filter_map(|setting| setting.split_once('=')) {
            child.env(format!("URCHIN_SIM_{name}"), value);
        }
    };
    in_child(&format!("{target} {settings}"), prepare, body);
}

fn versions_of_rocm() -> impl Iterator<Item = Target> {
    Target::ALL.into_iter().filter(|target| target.backend() == "hip")
}

#[test]
fn a_driver_that_cannot_serve_gives_no_device_and_a_reason() {
    for (target, settings, reason) in [
        (Target::SimCuda, "DEVICES=0", "CUDA_ERROR_NO_DEVICE"),
        (Target::SimCuda, "CUDA=11080", "too old"),
        (Target::SimCuda, "HIDE=cuMemsetD16Async", "lacks cuMemsetD16Async"),
        (HIP, "DEVICES=0", "hipErrorNoDevice"),
        (Target::SimHip("5.4.3"), "", "HIP 5.4"),
        (HIP, "ROCM=8.0", "HIP 8.0"),
        (HIP, "HIDE=hipMemcpy2DAsync", "lacks hipMemcpy2DAsync"),
        (HIP, "HIDE=hipGetDevicePropertiesR0600", "lacks hipGetDevicePropertiesR0600"),
    ] {
        with_settings(target, settings, || {
            let adapter = rig::api().adapters().unwrap()[0];
            assert!(adapter.platforms().unwrap().is_empty());
            assert!(adapter.last_error().contains(reason), "{}", adapter.last_error());
        });
    }
}

#[test]
fn the_program_runs_on_every_variant_of_each_driver() {
    let rocm = versions_of_rocm().flat_map(|target| [(target, ""), (target, "HIDE=hiprtc*")]);
    let cuda = ["CUDA=12000", "REFUSE_PITCHES=1", "PAGEABLE_ACCESS=1", "SEED=2", "SEED=3"];
    let variants = cuda.map(|settings| (Target::SimCuda, settings));
    let xnack = [HIP, Target::SimHip("5.6.0")].map(|target| (target, "PAGEABLE_ACCESS=1"));
    for (target, settings) in rocm.chain(variants).chain(xnack) {
        with_settings(target, settings, || {
            let outcome = tour::run(&rig::device(rig::api()), kernels::image(target).as_deref());
            assert_eq!(outcome, (vec![], Ok(())));
        });
    }
}

#[test]
fn fills_do_without_kernels_once_hiprtc_has_refused_them() {
    HIP.in_child(|| {
        let (device, simulator) = (rig::device(rig::api()), Simulator::of(HIP).unwrap());
        let context = device.context().unwrap();
        // The kernels are compiled for a device's first queue, after two queries of its limits.
        simulator.fail_call(4, Fault::Unknown);
        let rig = Rig { queue: context.queue(&device, 0).unwrap(), context, device };
        let memory = rig.allocate(Kind::Device, 3 << 20);
        for pattern in [[1, 2, 3], [4, 5, 6]] {
            let before = simulator.commands();
            fill(&rig.queue, &memory, &pattern, &[]).unwrap();
            assert!(simulator.commands() > before + 1, "the kernel was used");
            assert!(rig.read(&memory) == pattern.repeat(1 << 20));
        }
        assert_eq!(simulator.failed_call().unwrap(), "hiprtcCompileProgram");
    });
}

#[test]
fn looking_at_pageable_memory_leaves_no_error_in_hip() {
    for target in versions_of_rocm() {
        target.in_child(|| {
            let (rig, mut base) = (Rig::new(), UR_USM_TYPE_DEVICE);
            let (query, pageable) = (UR_USM_ALLOC_INFO_TYPE, (&raw mut base).cast());
            // SAFETY: the output has the room that is stated, and the function takes no argument.
            let last_error = unsafe {
                let context = rig.context.raw();
                (rig.context.api().urUSMGetMemAllocInfo)(
                    context, pageable, query, 4, pageable, &mut 0,
                );
                let hip = libloading::Library::new(target.simulator().unwrap()).unwrap();
                hip.get::<extern "C" fn() -> i32>(b"hipGetLastError").unwrap()()
            };
            assert_eq!((base, last_error), (UR_USM_TYPE_UNKNOWN, 0));
        });
    }
}

/// The driver's commands for a transfer, which is waited for.
fn commands_of(rig: &Rig, simulator: &Simulator, transfer: &Transfer<'_>) -> u64 {
    let before = simulator.commands();
    // SAFETY: the callers' ranges are in their allocations, and the work is done on return.
    unsafe { rig.queue.submit(transfer) }.and_then(|()| rig.queue.finish()).unwrap();
    simulator.commands() - before
}

#[test]
fn small_host_work_on_an_idle_queue_gives_its_event_without_the_driver() {
    for target in [Target::SimCuda, HIP, Target::SimLevelZero] {
        with_settings(target, "", || {
            let (rig, simulator) = (Rig::new(), Simulator::of(target).unwrap());
            let memory = rig.allocate(Kind::Host, 300);
            let before = (simulator.commands(), simulator.live_objects());
            let events = [1, 2, 3].map(|byte| fill(&rig.queue, &memory, &[byte; 3], &[]).unwrap());
            assert!(events.iter().all(|event| event.status() == Ok(UR_EVENT_STATUS_COMPLETE)));
            assert_eq!((simulator.commands(), simulator.live_objects()), before);
            assert_eq!(rig.read(&memory), [3; 300]);
        });
    }
}

#[test]
fn no_shape_costs_a_command_for_each_row_or_repeat() {
    const SIZE: usize = 4 << 20;
    // A copy is an upload and a launch, or a few chunks. So is a fill with kernels. Without, it
    // takes up to three commands for each doubling.
    const MOST: u64 = 4;
    for (target, settings, most_to_fill) in [
        (Target::SimCuda, "", MOST),
        (HIP, "", MOST),
        (Target::SimHip("7.0.0"), "", MOST),
        (HIP, "HIDE=hiprtc*", 40),
    ] {
        with_settings(target, settings, || {
            let (rig, simulator) = (Rig::new(), Simulator::of(target).unwrap());
            let [sources, targets] =
                [(); 2].map(|()| Kind::ALL.map(|kind| rig.allocate(kind, SIZE)));
            let mut costly = Vec::new();
            let mut check = |transfer: Transfer<'_>, shape: String| {
                let commands = commands_of(&rig, &simulator, &transfer);
                let is_copy = matches!(transfer, Transfer::Copy2D { .. });
                let most = if is_copy { MOST } else { most_to_fill };
                costly.extend((commands > most).then(|| format!("{commands} for {shape}")));
            };
            for to in &targets {
                let (dst, kind) = (to.at(1), to.kind());
                for length in [1, 3, 8, 200, 5000].into_iter().filter(|_| kind != Kind::Pageable) {
                    let (pattern, size) = (&noise(0, length), (SIZE - 1) / length * length);
                    check(Transfer::Fill { dst, pattern, size }, format!("{length} into {kind}"));
                    let (pitch, width) = (33, 25);
                    let rows = Transfer::Fill2D { dst, pitch, pattern, width, height: 30_000 };
                    check(rows, format!("rows of {length} into {kind}"));
                }
                for from in &sources {
                    for [width, src_pitch, dst_pitch] in
                        [[1, 3, 1], [30, 32, 60], [32, 33, 35], [120, 128, 240], [1042, 1042, 1043]]
                    {
                        let (src, height) = (from.start(), SIZE / 16 / src_pitch.max(dst_pitch));
                        let rows =
                            Transfer::Copy2D { dst, dst_pitch, src, src_pitch, width, height };
                        check(rows, format!("width {width} from {} to {kind}", from.kind()));
                    }
                }
            }
            assert!(costly.is_empty(), "{costly:#?}");
        });
    }
}

#[test]
fn work_crosses_between_two_devices() {
    cross_between_devices(Target::SimCuda, "DEVICES=2");
    cross_between_devices(Target::SimHip("6.0.2"), "DEVICES=2");
    cross_between_devices(HIP, "DEVICES=2 UNLINKED=1");
}

fn cross_between_devices(target: Target, settings: &str) {
    with_settings(target, settings, || {
        let devices = rig::api().devices().unwrap();
        let context = devices[0].context_with(&devices[1..]).unwrap();
        let queues = [0, 1].map(|index| context.queue(&devices[index], 0).unwrap());
        let [first, second] =
            [0, 1].map(|on| context.allocate(&devices[on], Kind::Device, 2400).unwrap());
        for (index, length) in [1, 4, 3, 200].into_iter().cycle().take(8).enumerate() {
            // Each queue works on its own device's memory, and on the other's.
            let (queue, other, pattern) =
                (&queues[index / 4], &queues[1 - index / 4], noise(index, length));
            let filled = fill(queue, &first, &pattern, &[]).unwrap();
            copy(other, &second, &first, &[&filled]).unwrap();
            assert_eq!(other.read(&second, 0, 2400).unwrap(), pattern.repeat(2400 / length));

            let (dst, src) = (first.start(), second.at(1));
            let column =
                Transfer::Copy2D { dst, dst_pitch: 1, src, src_pitch: length, width: 1, height: 9 };
            // SAFETY: both rectangles are in allocations whose frees wait for the work.
            unsafe { queue.submit(&column) }.unwrap();
            assert_eq!(queue.read(&first, 0, 9).unwrap(), [pattern[1 % length]; 9]);
        }
    });
}
