//! What only a GPU's driver does, and what no real driver does on demand. PoCL runs the work, under
//! a layer that plays Intel's GPU driver.

#![allow(clippy::undocumented_unsafe_blocks, reason = "tests of a C interface")]

use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use urchin_client::abi::*;
use urchin_client::{Argument, Context, Device, Event, Kind, Launch, Program, Queue, Source};
use urchin_client::{Transfer, call};
use urchin_hal::driver;
use urchin_testkit::{Fault, Simulator, Target, library, root};

const GPU: Target = Target::SimOpenClGpu;

struct Rig {
    simulator: Simulator,
    devices: Vec<Device>,
    context: Context,
    queue: Queue,
}

/// Runs the body with a context of both GPUs and a queue on the first.
fn on_two_gpus(body: impl FnOnce(&Rig)) {
    GPU.in_child(|| {
        let devices = Source::Exports(library()).open().unwrap().devices().unwrap();
        let context = devices[0].context_with(&devices[1..]).unwrap();
        let queue = context.queue(&devices[0], 0).unwrap();
        body(&Rig { simulator: Simulator::of(GPU).unwrap(), devices, context, queue });
    });
}

impl Rig {
    fn allocate(&self, device: usize, size: usize) -> urchin_client::Allocation {
        self.context.allocate(&self.devices[device], Kind::Device, size).unwrap()
    }

    /// The suite's kernels, built for one device alone.
    fn program(&self, device: usize) -> Program {
        let spirv = std::fs::read(root().join("conformance/suite/kernels/kernels.spv")).unwrap();
        let (program, mut device) =
            (self.context.program_of_il(&spirv).unwrap(), self.devices[device].raw());
        let raw = program.raw();
        unsafe { call!(program.adapter(), urProgramBuildExp(raw, 1, &mut device, 0, null())) }
            .unwrap();
        program
    }
}

#[test]
fn a_duration_does_not_take_in_the_pause_before_its_command() {
    on_two_gpus(|rig| unsafe {
        let queue = rig.context.queue(&rig.devices[0], UR_QUEUE_FLAG_PROFILING_ENABLE).unwrap();
        let memory = rig.allocate(0, 64);
        let fill = Transfer::Fill { dst: memory.start(), pattern: &[1], size: 64 };
        // This read ends within its call, so the marker that it asked for is never created.
        queue.read(&memory, 0, 64).unwrap();
        queue.submit(&fill).unwrap();
        queue.flush().unwrap();
        let pause = Duration::from_millis(400);
        std::thread::sleep(pause);
        let called = Instant::now();
        let event = queue.enqueue(&fill, &[]).unwrap();
        let end = event.time(UR_PROFILING_INFO_COMMAND_END).unwrap();
        let duration = end - event.time(UR_PROFILING_INFO_COMMAND_START).unwrap();
        assert!(Duration::from_nanos(duration) < called.elapsed() + pause / 4, "{duration} ns");
    });
}

#[test]
fn a_download_to_pageable_memory_does_not_hold_up_its_caller() {
    on_two_gpus(|rig| unsafe {
        let loader = driver::open(&["libOpenCL.so.1"]).unwrap();
        let create = loader.get::<extern "C" fn(usize, *mut i32) -> usize>(b"clCreateUserEvent");
        let set = loader.get::<extern "C" fn(usize, i32) -> i32>(b"clSetUserEventStatus");
        let (adapter, context, mut native) = (rig.queue.adapter(), rig.context.raw(), 0);
        call!(adapter, urContextGetNativeHandle(context, &mut native)).unwrap();
        let user = create.unwrap()(native, null_mut());
        let gate = Event::create(adapter, |out| {
            call!(adapter, urEventCreateWithNativeHandle(user, context, null(), out))
        });
        let (memory, mut found) = (rig.allocate(0, 3), [0; 3]);
        rig.queue.write(&memory, 0, &[1, 2, 3]).unwrap();
        let copy = Transfer::Copy { dst: found.as_mut_ptr(), src: memory.start(), size: 3 };
        // A call that waits for the gate never returns.
        libc::alarm(120);
        let copied = rig.queue.enqueue(&copy, &[&gate.unwrap()]).unwrap();
        assert_eq!(set.unwrap()(user, 0), 0);
        copied.wait().unwrap();
        assert_eq!(found, [1, 2, 3]);
    });
}

#[test]
fn a_launch_past_the_drivers_32_bit_fields_is_refused() {
    on_two_gpus(|rig| {
        let kernel = rig.program(0).kernel(c"conform_add").unwrap();
        let arguments = [Argument::Pointer(null()), Argument::Value(&[0; 4])];
        let one = Launch { group: &[1], ..Launch::new(&kernel, &arguments, &[1]) };
        for launch in [Launch { offset: &[1 << 32], ..one }, Launch { global: &[1 << 32], ..one }] {
            let error = unsafe { rig.queue.launch(&launch, &[]) }.unwrap_err();
            assert_eq!(error.code, UR_RESULT_ERROR_INVALID_VALUE, "{error}");
        }
    });
}

#[test]
fn a_program_for_the_second_gpu_alone_names_its_kernels() {
    on_two_gpus(|rig| {
        let names = rig.program(1).text(UR_PROGRAM_INFO_KERNEL_NAMES).unwrap();
        assert!(names.split(';').any(|name| name == "conform_add"), "{names}");
    });
}

#[test]
fn a_buffer_of_several_gpus_has_no_native_handle() {
    on_two_gpus(|rig| {
        let (buffer, device) = (rig.context.buffer(4).unwrap(), rig.devices[0].raw());
        let native =
            unsafe { call!(buffer.adapter(), urMemGetNativeHandle(buffer.raw(), device, &mut 0)) };
        assert_eq!(native.unwrap_err().code, UR_RESULT_ERROR_UNSUPPORTED_FEATURE);
    });
}

#[test]
fn a_hang_is_a_lost_device() {
    on_two_gpus(|rig| {
        let memory = rig.allocate(0, 64);
        rig.simulator.fail_call(1, Fault::Lost);
        let fill = Transfer::Fill { dst: memory.start(), pattern: &[1], size: 64 };
        let filled = unsafe { rig.queue.enqueue(&fill, &[]) }.unwrap();
        assert_eq!(filled.wait().unwrap_err().code, UR_RESULT_ERROR_DEVICE_LOST);
    });
}

#[test]
fn an_error_keeps_the_drivers_code_and_text() {
    on_two_gpus(|rig| {
        let (memory, adapter, mut code) = (rig.allocate(0, 64), rig.queue.adapter(), 0);
        rig.simulator.fail_call(1, Fault::Unknown);
        let fill = Transfer::Fill { dst: memory.start(), pattern: &[1], size: 64 };
        let error = unsafe { rig.queue.submit(&fill) }.unwrap_err();
        let _ =
            unsafe { (adapter.api().urAdapterGetLastError)(adapter.raw(), &mut null(), &mut code) };
        assert_eq!((error.code, code), (UR_RESULT_ERROR_ADAPTER_SPECIFIC, -9999));
        assert!(error.message.contains("clEnqueueMemFillINTEL failed"), "{error}");
    });
}

/// An upload and a launch, then a seed and doubling copies on the other GPU, then a relayed copy.
#[test]
fn an_emulation_that_fails_halfway_says_so_and_frees_what_it_held() {
    const SIZE: usize = 200 * 60;
    let mut simulator = None;
    on_two_gpus(|rig| {
        let ([near, far, back], mut failed) = ([0, 1, 0].map(|on| rig.allocate(on, SIZE)), vec![]);
        // Failures while the kernels load would have Urchin give them up.
        let warm_up = Transfer::Fill { dst: near.start(), pattern: &[1, 2, 3], size: SIZE };
        unsafe { rig.queue.submit(&warm_up) }.unwrap();
        // A copy's driver calls depend on how far the fills have got, so the copy is also tested
        // alone.
        for (first, n) in (1..60).map(|n| (0, n)).chain((1..20).map(|n| (2, n))) {
            let queue = rig.context.queue(&rig.devices[0], 0).unwrap();
            let pattern = &Vec::from_iter((0..200).map(|byte: u8| byte ^ n));
            let transfers = [
                Transfer::Fill { dst: near.start(), pattern, size: SIZE },
                Transfer::Fill { dst: far.start(), pattern, size: SIZE },
                Transfer::Copy { dst: back.start(), src: far.start(), size: SIZE },
            ];
            transfers[..first].iter().for_each(|fill| unsafe { rig.queue.submit(fill) }.unwrap());
            rig.queue.finish().unwrap();
            rig.simulator.fail_call(n.into(), Fault::Unknown);
            for transfer in &transfers[first..] {
                let attempt = || unsafe { queue.submit(transfer) }.and_then(|()| queue.finish());
                if let Err(error) = attempt() {
                    let call = rig.simulator.failed_call().unwrap();
                    assert_eq!(error.code, UR_RESULT_ERROR_ADAPTER_SPECIFIC, "{error}");
                    assert!(error.message.contains(&call), "{call}: {error}");
                    failed.push(call);
                    attempt().unwrap();
                }
            }
            rig.simulator.fail_call(0, Fault::Unknown);
            for memory in [&near, &back] {
                assert!(queue.read(memory, 0, SIZE).unwrap() == pattern.repeat(60), "call {n}");
            }
        }
        for call in ["NDRangeKernel", "Memcpy", "Barrier", "CreateCommandQueue", "HostMemAlloc"] {
            assert!(failed.iter().any(|name| name.contains(call)), "no {call} in {failed:?}");
        }
        simulator = Simulator::of(GPU);
    });
    assert!(simulator.is_none_or(|simulator| simulator.live_objects() == 0));
}
