//! Command buffers as command lists.

use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{Allocation, Argument, Graph, GraphOptions, Kind, Transfer, call};

use crate::launches::linear;
use crate::{CURRENT, Driver, OF_2024, OF_2025, OTHER_VENDOR, Rig, VERSIONS, distinct, on};

const SIZE: usize = 2400;

/// Two fills, then a copy of both, then a launch.
fn record(rig: &Rig, memory: &Allocation) -> Graph {
    let graph = rig.context.graph(rig.device(), GraphOptions::default()).unwrap();
    let fill = |offset, period| {
        let (pattern, dst) = (&distinct(period), memory.at(offset));
        unsafe { graph.append(&Transfer::Fill { dst, pattern, size: SIZE / 2 }, &[]) }.unwrap()
    };
    let fills = [fill(0, 4), fill(SIZE / 2, 12)];
    let copy = Transfer::Copy { dst: memory.at(SIZE), src: memory.start(), size: SIZE };
    let (kernel, out) = (rig.kernel(c"plain"), [Argument::Pointer(memory.start())]);
    unsafe {
        let copied = graph.append(&copy, &fills).unwrap();
        graph.append_launch(&linear(&kernel, &[64], &out), &[copied], null_mut()).unwrap();
    }
    graph.finalize().unwrap();
    graph
}

fn expected() -> Vec<u8> {
    [distinct(4).repeat(SIZE / 8), distinct(12).repeat(SIZE / 24)].concat()
}

#[test]
fn a_replay_is_one_command_where_the_driver_runs_a_list_from_a_list() {
    // It lists the extension for that, which does not work yet.
    let too_early: Driver = &[("URCHIN_SIM_ZE", "25.09")];
    for (driver, commands) in
        [(CURRENT, 1), (OF_2025, 1), (OTHER_VENDOR, 1), (too_early, 4), (OF_2024, 4)]
    {
        on(&[driver], |rig| {
            let memory = rig.allocate(Kind::Device, 2 * SIZE);
            let graph = record(rig, &memory);
            for _ in 0..20 {
                rig.queue.write(&memory, 0, &[0; 2 * SIZE]).unwrap();
                let replay = || drop(rig.queue.replay(&graph, &[]).unwrap());
                assert_eq!(rig.commands_of(replay), commands);
                assert!(rig.queue.read(&memory, SIZE, SIZE).unwrap() == expected());
            }
        });
    }
}

#[test]
fn replays_run_back_to_back_from_two_queues_and_outlive_their_graph() {
    on(&VERSIONS, |rig| {
        let memory = rig.allocate(Kind::Device, 2 * SIZE);
        let queues = [rig.queue.clone(), rig.context.queue(rig.device(), 0).unwrap()];
        let graph = record(rig, &memory);
        for n in 0..200 {
            queues[n / 50 % 2].replay(&graph, &[]).unwrap();
        }
        drop(graph);
        queues.iter().for_each(|queue| queue.finish().unwrap());
        assert_eq!(rig.simulator.launches().len(), 200);
        assert!(rig.queue.read(&memory, SIZE, SIZE).unwrap() == expected());
    });
}

#[test]
#[rustfmt::skip]
fn a_launch_that_goes_back_to_a_kernel_has_its_arguments_again() {
    on(&[CURRENT], |rig| {
        let (plain, fixed, memory) = (rig.kernel(c"plain"), rig.kernel(c"fixed"), rig.allocate(Kind::Device, 4));
        let options = GraphOptions { updatable: true, ..GraphOptions::default() };
        let (graph, adapter) = (rig.context.graph(rig.device(), options).unwrap(), rig.queue.adapter());
        let argument = Argument::Pointer(memory.start()).at(0);
        let mut update: ur_exp_command_buffer_update_kernel_launch_desc_t = unsafe { std::mem::zeroed() };
        unsafe {
            call!(adapter, urCommandBufferAppendKernelLaunchWithArgsExp(
                graph.raw(), plain.raw(), 2, null(), [8, 2].as_ptr(), null(), 1, &argument,
                1, &mut fixed.raw(), 0, null(), 0, null(), null_mut(), null_mut(), &mut update.hCommand,
            ))
        }.unwrap();
        graph.finalize().unwrap();
        for kernel in [&fixed, &plain] {
            (update.hNewKernel, update.newWorkDim) = (kernel.raw(), 2);
            unsafe { call!(adapter, urCommandBufferUpdateKernelLaunchExp(graph.raw(), 1, &update)) }.unwrap();
            rig.queue.replay(&graph, &[]).unwrap();
        }
        rig.queue.finish().unwrap();
        let arguments: Vec<_> = rig.simulator.launches().into_iter().map(|each| each.arguments).collect();
        assert_eq!(arguments, [vec![], vec![(memory.start() as usize).to_ne_bytes().to_vec()]]);
    });
}
