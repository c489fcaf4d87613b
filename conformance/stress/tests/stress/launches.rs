//! The launch that arrives at a simulated driver: its arguments, its sizes and its order.

use std::ptr::{null, null_mut};

use urchin_abi::*;
use urchin_client::{
    Argument, Event, GraphOptions, Kernel, Kind, Launch, Queue, Result, Transfer, call,
};
use urchin_testkit::{Simulator, Target};

use crate::rig::{Rig, fill};
use crate::{kernels, on_simulations, on_targets};

struct Bench {
    kernel: Kernel,
    rig: Rig,
    simulator: Simulator,
}

impl Bench {
    fn new(target: Target, name: &std::ffi::CStr) -> Self {
        let rig = Rig::new();
        let program = kernels::build(&rig.context, &rig.device, &kernels::image(target).unwrap());
        let kernel = program.unwrap().kernel(name).unwrap();
        Self { kernel, rig, simulator: Simulator::of(target).unwrap() }
    }

    /// Passes a launch of a kernel that takes a pointer and a factor to `issue`.
    fn with_factor<T>(&self, factor: u8, issue: impl FnOnce(&Launch<'_>) -> T) -> T {
        let arguments = &[Argument::Pointer(null()), Argument::Value(&[factor, 0, 0, 0])];
        issue(&Launch { kernel: &self.kernel, offset: &[], global: &[8], group: &[], arguments })
    }

    fn launch(&self, queue: &Queue, factor: u8, after: &[&Event]) -> Result<Event> {
        // SAFETY: a simulated driver does not run the kernel.
        self.with_factor(factor, |launch| unsafe { queue.launch(launch, after) })
    }

    fn factors(&self) -> Vec<u8> {
        self.simulator.launches().iter().map(|launch| launch.arguments[1][0]).collect()
    }
}

on_simulations!(arguments_and_sizes_arrive, hip_5 = SimHip("5.6.0"), hip_7 = SimHip("7.0.0"));
fn arguments_and_sizes_arrive(target: Target) {
    target.in_child(|| {
        let Bench { kernel, rig, simulator } = &Bench::new(target, c"mixed");
        let (memory, buffer) = (rig.allocate(Kind::Device, 64), rig.context.buffer(64).unwrap());
        let (mut odd, last) = ([1, 2, 3], (-2i64).to_le_bytes());
        // The launch is blocked, so Urchin must have copied its arguments before it runs.
        let gate = rig.queue.gate().unwrap();
        for (global, group) in [(&[40, 6, 10][..], &[8, 3, 5][..]), (&[1000, 77], &[])] {
            let arguments = &[
                Argument::Value(&[9]),
                Argument::Pointer(memory.at(4)),
                Argument::Value(&odd),
                Argument::Buffer(&buffer),
                Argument::Value(&last),
            ];
            let launch = Launch { kernel, offset: &[], global, group, arguments };
            // SAFETY: a simulated driver does not run the kernel.
            unsafe { rig.queue.launch(&launch, &[]) }.unwrap();
            odd[2] += 1;
        }
        assert!(simulator.launches().is_empty() && gate.open());
        rig.queue.finish().unwrap();

        let mut native = 0;
        // SAFETY: the handles are live, and the output is writable.
        unsafe {
            call!(buffer.adapter(), urMemGetNativeHandle(buffer.raw(), null_mut(), &mut native))
        }
        .unwrap();
        let word = |address: usize| address.to_le_bytes().to_vec();
        let arguments = |odd| {
            [vec![9], word(memory.at(4) as usize), vec![1, 2, odd], word(native), last.into()]
        };
        let [given, chosen] = &simulator.launches()[..] else { panic!("two launches were made") };
        assert_eq!((&*given.name, given.grid, given.block), ("mixed", [5, 2, 2], [8, 3, 5]));
        assert_eq!([&given.arguments, &chosen.arguments], [&arguments(3), &arguments(4)]);
        assert_eq!([0, 1, 2].map(|axis| chosen.grid[axis] * chosen.block[axis]), [1000, 77, 1]);
        assert!(chosen.block.iter().product::<u32>() >= 32, "{:?}", chosen.block);
    });
}

on_simulations!(launches_run_in_the_order_of_their_events, hip_5 = SimHip("5.6.0"));
fn launches_run_in_the_order_of_their_events(target: Target) {
    target.in_child(|| {
        let bench = Bench::new(target, c"scale");
        let queues = [(); 3].map(|()| bench.rig.another_queue());
        let mut last = bench.launch(&queues[0], 0, &[]).unwrap();
        for factor in 1..100 {
            last = bench.launch(&queues[factor as usize * 7 / 4 % 3], factor, &[&last]).unwrap();
        }
        last.wait().unwrap();
        assert_eq!(bench.factors(), Vec::from_iter(0..100));
    });
}

on_simulations!(a_graphs_launches_keep_their_order_and_take_updates, hip_5 = SimHip("5.6.0"));
fn a_graphs_launches_keep_their_order_and_take_updates(target: Target) {
    target.in_child(|| {
        let bench = Bench::new(target, c"scale");
        let Rig { context, device, queue } = &bench.rig;
        let graph =
            context.graph(device, GraphOptions { in_order: false, updatable: true }).unwrap();
        let (mut after, mut command) = (None, null_mut());
        // So many that on HIP the launches lie in two graphs of the driver's.
        let memory = bench.rig.allocate(Kind::Device, 1);
        for _ in 0..4094 {
            let fill = Transfer::Fill { dst: memory.start(), pattern: &[0], size: 1 };
            // SAFETY: the byte is in an allocation whose free waits for the replays.
            after = Some(unsafe { graph.append(&fill, after.as_slice()) }.unwrap());
        }
        for factor in 1..=4 {
            // SAFETY: a simulated driver does not run the kernel, and the output is writable.
            let append = |it: &Launch<'_>| unsafe {
                graph.append_launch(it, after.as_slice(), &mut command)
            };
            after = Some(bench.with_factor(factor, append).unwrap());
        }
        graph.finalize().unwrap();
        queue.replay(&graph, &[]).unwrap();

        // SAFETY: all zeros is a descriptor that changes nothing, and the value outlives the call.
        unsafe {
            let factor = ur_exp_command_buffer_update_value_arg_desc_t {
                stype: UR_STRUCTURE_TYPE_EXP_COMMAND_BUFFER_UPDATE_VALUE_ARG_DESC,
                argIndex: 1,
                argSize: 4,
                pNewValueArg: std::ptr::from_ref(&9).cast(),
                ..std::mem::zeroed()
            };
            let update = ur_exp_command_buffer_update_kernel_launch_desc_t {
                stype: UR_STRUCTURE_TYPE_EXP_COMMAND_BUFFER_UPDATE_KERNEL_LAUNCH_DESC,
                hCommand: command,
                newWorkDim: 1,
                numNewValueArgs: 1,
                pNewValueArgList: &factor,
                ..std::mem::zeroed()
            };
            call!(graph.adapter(), urCommandBufferUpdateKernelLaunchExp(graph.raw(), 1, &update))
        }
        .unwrap();
        queue.replay(&graph, &[]).and_then(|replay| replay.wait()).unwrap();
        assert_eq!(bench.factors(), [1, 2, 3, 4, 1, 2, 3, 9]);
    });
}

on_targets!(a_launch_that_hip_cannot_take_never_reaches_it: hip = SimHip("5.6.0"));
fn a_launch_that_hip_cannot_take_never_reaches_it(target: Target) {
    target.in_child(|| {
        let bench = Bench::new(target, c"scale");
        let Rig { context, device, queue } = &bench.rig;
        bench.with_factor(1, |plain| {
            // SAFETY: a simulated driver does not run the kernel.
            let refusal = |launch| unsafe { queue.launch(&launch, &[]) }.unwrap_err().code;
            let [pointer, factor] = *plain.arguments else { panic!("it has two arguments") };
            let (few, short) = ([pointer], [pointer, Argument::Value(&[1])]);
            let many = [pointer, factor, factor];
            for (launch, code) in [
                (Launch { global: &[1 << 32], ..*plain }, UR_RESULT_ERROR_INVALID_VALUE),
                (
                    Launch { global: &[1, 65536], group: &[1, 1], ..*plain },
                    UR_RESULT_ERROR_INVALID_VALUE,
                ),
                (
                    Launch { global: &[512], group: &[512], ..*plain },
                    UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE,
                ),
                (
                    Launch { arguments: &few, ..*plain },
                    UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX,
                ),
                (
                    Launch { arguments: &many, ..*plain },
                    UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX,
                ),
                (
                    Launch { arguments: &short, ..*plain },
                    UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE,
                ),
            ] {
                assert_eq!(refusal(launch), code, "{:?}", launch.global);
            }
        });
        let foreign = kernels::compile(&["--target=amdgcn-amd-amdhsa", "-mcpu=gfx1100"]);
        let refused = kernels::build(context, device, &foreign).unwrap_err();
        assert_eq!(refused.code, UR_RESULT_ERROR_INVALID_BINARY, "{refused}");
        bench.launch(queue, 5, &[]).and_then(|launch| launch.wait()).unwrap();
        assert_eq!(bench.factors(), [5]);
    });
}

// Before ROCm 7, the runtime ends the process.
on_targets!(a_kernels_fault_is_an_error: cuda = SimCuda, hip = SimHip("7.0.0"), level_zero = SimLevelZero);
fn a_kernels_fault_is_an_error(target: Target) {
    target.in_child(|| {
        let bench = Bench::new(target, c"urchin_sim_fault");
        let (queue, other) = (&bench.rig.queue, bench.rig.another_queue());
        let (memory, gate) = (bench.rig.allocate(Kind::Device, 600), queue.gate().unwrap());
        let launch = bench.launch(queue, 0, &[]).unwrap();
        let task = other.host_task(&[&launch], || std::process::abort()).unwrap();
        let filled = fill(&other, &memory, &[1, 2, 3], &[&launch]).unwrap();
        drop(gate);
        assert_eq!(launch.wait().unwrap_err().code, UR_RESULT_ERROR_DEVICE_LOST);
        assert_eq!(queue.finish().unwrap_err().code, UR_RESULT_ERROR_DEVICE_LOST);
        assert!(task.wait().is_err() && filled.wait().is_err() && other.finish().is_err());
        for event in [launch, task, filled] {
            assert_eq!(event.status().unwrap(), UR_EVENT_STATUS_ERROR);
        }
    });
}

on_targets!(a_chosen_group_leaves_whole_clusters: cuda = SimCuda);
#[rustfmt::skip]
fn a_chosen_group_leaves_whole_clusters(target: Target) {
    target.in_child(|| {
        let Bench { kernel, rig, simulator } = &Bench::new(target, c"scale");
        let (stype, factor) = (UR_STRUCTURE_TYPE_KERNEL_LAUNCH_CLUSTER_PROPERTY, 5u64.to_ne_bytes());
        let mut cluster =
            ur_kernel_launch_cluster_property_t { stype, pNext: null_mut(), clusterDim: [4, 1, 1] };
        let properties = ur_kernel_launch_ext_properties_t {
            stype: UR_STRUCTURE_TYPE_KERNEL_LAUNCH_EXT_PROPERTIES,
            pNext: (&raw mut cluster).cast(),
            flags: 0,
        };
        // The factor has 32 bits, and is given as 64 whose upper half is zero.
        let arguments = [0, 1].map(|index| Argument::Value(&factor).at(index));
        // SAFETY: a simulated driver does not run the kernel, and all inputs outlive the call.
        unsafe {
            call!(kernel.adapter(), urEnqueueKernelLaunchWithArgsExp(
                rig.queue.raw(), kernel.raw(), 1, null(), &32, null(), 2, arguments.as_ptr(),
                &properties, 0, null(), null_mut(),
            ))
        }.unwrap();
        rig.queue.finish().unwrap();
        let launch = &simulator.launches()[0];
        assert_eq!((launch.grid[0] % 4, launch.grid[0] * launch.block[0]), (0, 32));
        assert_eq!((launch.cluster, &launch.arguments[1]), (Some([4, 1, 1]), &vec![5, 0, 0, 0]));
    });
}
