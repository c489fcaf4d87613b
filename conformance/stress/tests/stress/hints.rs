//! Prefetches and advice change no byte, so only a failure shows that they reach the driver.

use urchin_abi::*;
use urchin_client::{Command, Kind};
use urchin_testkit::{Fault, Simulator, Target};

use crate::on_simulations;
use crate::rig::Rig;

/// Whether a hint makes a driver call with `word` in its name. Each call is made to fail in turn.
fn calls(rig: &Rig, target: Target, hint: &Command<'_>, word: &str) -> bool {
    let simulator = Simulator::of(target).unwrap();
    (1..20).any(|call| {
        let queue = rig.another_queue();
        simulator.fail_call(call, Fault::Unknown);
        // SAFETY: the range is an allocation whose free waits for the work.
        let _event = unsafe { queue.command(hint, &[]) };
        // HIP's prefetch blocks its caller, so a worker thread issues it. No other hint needs a
        // worker.
        if target.backend() == "hip" && matches!(hint, Command::Prefetch { .. }) {
            let _ = queue.finish();
        }
        let failed = simulator.failed_call();
        simulator.fail_call(0, Fault::Unknown);
        failed.is_some_and(|name| name.contains(word))
    })
}

on_simulations!(only_hints_on_shared_memory_reach_the_driver);
fn only_hints_on_shared_memory_reach_the_driver(target: Target) {
    target.in_child(|| {
        let rig = Rig::new();
        for kind in [Kind::Device, Kind::Host, Kind::Shared] {
            let memory = rig.allocate(kind, 4096);
            let (start, size, advice) = (memory.start(), 4096, UR_USM_ADVICE_FLAG_SET_READ_MOSTLY);
            for (hint, word) in [
                (Command::Advise { start, size, advice }, "Advise"),
                (Command::Prefetch { start, size, flags: 0 }, "Prefetch"),
            ] {
                assert_eq!(calls(&rig, target, &hint, word), kind == Kind::Shared, "{word} {kind}");
            }
        }
    });
}
