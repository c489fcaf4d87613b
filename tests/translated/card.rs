//! Kernels that the real NVRTC compiles, as the simulated CUDA driver gets them. It checks each
//! launch against the cubin's parameters, and runs nothing.

use std::process::Command;

use urchin_client::abi::*;
use urchin_client::{Argument, Launch};
use urchin_testkit::{Simulator, Target, in_child, library, nvrtc};

use super::Rig;

fn on_the_card(body: impl FnOnce(Rig, Simulator)) {
    library();
    let prepare = |child: &mut Command| {
        Target::SimCuda.select(child);
        child.env("URCHIN_NVRTC", nvrtc());
    };
    in_child("card", prepare, || body(Rig::new(), Simulator::of(Target::SimCuda).unwrap()));
}

#[test]
fn an_awkward_range_is_padded_and_a_tall_one_folded() {
    on_the_card(|rig, simulator| {
        let queue = rig.context.queue(&rig.device, 0).unwrap();
        let kernel = rig.built().kernel(c"first").unwrap();
        let arguments = [Argument::Pointer(std::ptr::null_mut())];
        let launch = |global, group| unsafe {
            queue.launch(&Launch { group, ..Launch::new(&kernel, &arguments, global) }, &[])
        };
        launch(&[8191, 8191], &[]).unwrap();
        launch(&[4, 70_001], &[2, 1]).unwrap();
        let too_many = launch(&[1 << 40, 1 << 40], &[1, 1]);
        assert_eq!(too_many.unwrap_err().code, UR_RESULT_ERROR_INVALID_VALUE);
        queue.finish().unwrap();
        let shapes = Vec::from_iter(simulator.launches().iter().map(|it| (it.grid, it.block)));
        assert_eq!(shapes, [([32, 8191, 1], [256, 1, 1]), ([140_002, 1, 1], [2, 1, 1])]);
    });
}

#[test]
fn a_released_program_gives_back_its_globals_and_modules() {
    on_the_card(|rig, simulator| {
        let held = || (simulator.allocated_bytes(), simulator.live_objects());
        let before = held();
        let kernel = rig.built().kernel(c"raise").unwrap();
        assert!(held().0 > before.0 && held().1 > before.1);
        drop(kernel);
        assert_eq!(held(), before);
    });
}
