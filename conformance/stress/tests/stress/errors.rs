//! A caller who gets an error may free the command's memory, so the device must have finished with
//! it.

use std::ptr::{null, null_mut};

use urchin_abi::*;
use urchin_client::{GraphOptions, Kind, Result, Transfer};
use urchin_testkit::{Fault, Simulator, Target};

use crate::on_simulations;
use crate::rig::{self, Rig};

const SIZE: usize = 24_000;

/// How a program issues a copy and learns that it has ended.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Blocking,
    Finish,
    Wait,
    Poll,
    Replay,
}

on_simulations!(nothing_is_written_after_an_error);
fn nothing_is_written_after_an_error(target: Target) {
    target.in_child(|| {
        let simulator = Simulator::of(target).unwrap();
        let mut late = Vec::new();
        for way in [Way::Blocking, Way::Finish, Way::Wait, Way::Poll, Way::Replay] {
            for kind in [Kind::Host, Kind::Pageable] {
                let outcomes = (1..=24).map(|n| (n, writes_late(&simulator, way, kind, n)));
                let failed = Vec::from_iter(outcomes.filter_map(|(n, late)| Some((n, late?))));
                assert!(!failed.is_empty(), "no call failed in {way:?} to {kind}");
                late.extend(failed.iter().filter(|(_, late)| *late).map(|(n, _)| (way, kind, *n)));
            }
        }
        assert_eq!(late, []);
    });
}

/// Whether a copy writes after its error, if the failure of the `n`-th driver call gives one.
fn writes_late(simulator: &Simulator, way: Way, kind: Kind, n: u64) -> Option<bool> {
    let rig = Rig::new();
    let (from, to) = (rig.allocate(Kind::Device, SIZE), rig.allocate(kind, SIZE));
    rig::fill(&rig.queue, &from, &[7], &[]).unwrap().wait().unwrap();
    simulator.fail_call(n, Fault::Unknown);
    // SAFETY: both allocations outlive the last wait below.
    let outcome = unsafe {
        copy(&rig, &Transfer::Copy { dst: to.start(), src: from.start(), size: SIZE }, way)
    };
    simulator.fail_call(0, Fault::Unknown);
    outcome.err()?;
    // SAFETY: the CPU reaches this memory.
    unsafe { to.start().write_bytes(0, SIZE) };
    // It may report the same error again.
    let _ = rig.queue.finish();
    // SAFETY: as above, and the queue is idle.
    Some(unsafe { std::slice::from_raw_parts(to.start(), SIZE) }.contains(&7))
}

/// # Safety
/// The memory stays allocated until the queue is idle.
unsafe fn copy(Rig { context, device, queue }: &Rig, copy: &Transfer<'_>, way: Way) -> Result<()> {
    // SAFETY: the caller keeps the memory.
    unsafe {
        match way {
            Way::Blocking => queue.enqueue_raw(copy, true, 0, null(), null_mut()),
            Way::Finish => queue.submit(copy).and_then(|()| queue.finish()),
            Way::Wait => queue.enqueue(copy, &[])?.wait(),
            Way::Poll => {
                let event = queue.enqueue(copy, &[])?;
                while ![UR_EVENT_STATUS_COMPLETE, UR_EVENT_STATUS_ERROR].contains(&event.status()?)
                {
                    std::thread::yield_now();
                }
                event.wait()
            }
            Way::Replay => {
                let graph = context.graph(device, GraphOptions::default())?;
                graph.append(copy, &[])?;
                graph.finalize()?;
                queue.replay(&graph, &[])?.wait()
            }
        }
    }
}
