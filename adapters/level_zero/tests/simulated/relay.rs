//! Copies of memory that the queue's device cannot reach.

use urchin_client::abi::*;
use urchin_client::{Allocation, GraphOptions, Kind, Transfer};
use urchin_testkit::Fault;

use crate::devices::THREE_DEVICES;
use crate::{Rig, distinct, on};

/// On the queue's device, and on the one that it cannot reach.
fn near_and_far(rig: &Rig, size: usize) -> [Allocation; 2] {
    [0, 2].map(|device| rig.context.allocate(&rig.devices[device], Kind::Device, size).unwrap())
}

fn rows(to: &Allocation, from: &Allocation, width: usize, height: usize) -> Transfer<'static> {
    let (dst, src, pitch) = (to.start(), from.start(), width + 1);
    Transfer::Copy2D { dst, dst_pitch: pitch, src, src_pitch: pitch, width, height }
}

#[test]
fn rows_that_pass_the_bounce_memory_in_number_or_length_arrive_in_few_commands() {
    on(&THREE_DEVICES[..1], |rig| {
        for (width, height, commands) in [(999, 5000, 4), ((4 << 20) + 5, 2, 6)] {
            let size = (width + 1) * height;
            let ([near, far], mut bytes) = (near_and_far(rig, size), distinct(size));
            rig.queue.write(&near, 0, &bytes).unwrap();
            rig.queue.write(&far, 0, &vec![0; size]).unwrap();
            let copy = || unsafe { rig.queue.submit(&rows(&far, &near, width, height)) }.unwrap();
            assert_eq!(rig.commands_of(copy), commands);
            bytes.iter_mut().skip(width).step_by(width + 1).for_each(|gap| *gap = 0);
            assert!(rig.queue.read(&far, 0, size).unwrap() == bytes, "{height} rows of {width}");
        }
    });
}

#[test]
fn a_command_buffer_relays_them_too() {
    on(&THREE_DEVICES, |rig| {
        let [near, far] = near_and_far(rig, 300);
        let graph = rig.context.graph(rig.device(), GraphOptions::default()).unwrap();
        let copy = Transfer::Copy { dst: near.start(), src: far.start(), size: 300 };
        unsafe { graph.append(&copy, &[]) }.unwrap();
        graph.finalize().unwrap();
        for value in 1..4 {
            rig.queue.write(&far, 0, &[value; 300]).unwrap();
            rig.queue.replay(&graph, &[]).unwrap();
            assert_eq!(rig.queue.read(&near, 0, 300).unwrap(), [value; 300]);
        }
    });
}

/// The copy is large enough to use both copy engines. The simulator checks for leaks at exit.
#[test]
fn any_call_of_one_may_fail() {
    const SIZE: usize = 1 << 20;
    on(&THREE_DEVICES[..1], |rig| {
        let [near, far] = near_and_far(rig, SIZE + 1);
        let copy = rows(&far, &near, SIZE, 1);
        let fails = |n: &u8| {
            let queue = rig.context.queue(rig.device(), 0).unwrap();
            queue.write(&near, SIZE - 1, &[*n]).unwrap();
            rig.simulator.fail_call((*n).into(), Fault::Unknown);
            let outcome = unsafe { queue.submit(&copy) };
            rig.simulator.fail_call(0, Fault::Unknown);
            if let Err(error) = &outcome {
                assert_eq!(error.code, UR_RESULT_ERROR_UNKNOWN, "{error}");
                unsafe { queue.submit(&copy) }.unwrap();
            }
            assert_eq!(queue.read(&far, SIZE - 1, 1).unwrap(), [*n]);
            outcome.is_err()
        };
        let failures = (1..60).filter(fails).count();
        assert!((20..55).contains(&failures), "{failures}");
    });
}
