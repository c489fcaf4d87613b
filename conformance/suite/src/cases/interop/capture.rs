//! The application captures a queue's stream into a graph of the driver's, in global mode. In that
//! mode one allocation, free, query or wait on any thread would spoil the capture.

use std::thread;

use urchin_client::abi::*;
use urchin_client::{Allocation, Context, Device, Kind, Queue, Transfer};

use crate::Demand::Urchin;
use crate::case::Catalog;
use crate::cases::{KIB, MIB};
use crate::driver::{Driver, address};
use crate::outcome::{Outcome, same_bytes};
use crate::rig::Rig;
use crate::script::{noise, repeated};
use crate::stream::NativeStream;

const GLOBAL_MODE: usize = 0;

pub fn add(catalog: &mut Catalog) {
    let rule = "Frees, allocations and other queues' work leave the application's capture valid.";
    catalog.code("interop/capture/this-thread", Urchin, rule, |rig| beside(rig, false));
    catalog.code("interop/capture/other-thread", Urchin, rule, |rig| beside(rig, true));
    let rule =
        "A fill on a capturing stream is captured, and its event does not spoil the capture.";
    catalog.code("interop/capture/own-commands", Urchin, rule, own_commands);
}

/// Captures what `record` gives the queue's stream. Runs `between`, and then the graph.
fn capture_and_run(
    rig: &Rig,
    queue: &Queue,
    record: impl FnOnce(&NativeStream) -> Outcome,
    between: impl FnOnce() -> Outcome,
) -> Outcome {
    let (driver, stream, mut graph) =
        (Driver::cuda_like(rig)?, NativeStream::of(rig, queue)?, 0usize);
    let call = |cuda, hip, arguments: &[usize]| driver.call(driver.either(cuda, hip), arguments);
    call("cuStreamBeginCapture_v2", "hipStreamBeginCapture", &[stream.handle, GLOBAL_MODE])?;
    let recorded = record(&stream);
    call("cuStreamEndCapture", "hipStreamEndCapture", &[stream.handle, address(&mut graph)])?;
    let instantiate = driver.either("cuGraphInstantiateWithFlags", "hipGraphInstantiateWithFlags");
    let executable = driver.create(instantiate, &[graph, 0])?;
    let outcome = recorded
        .and_then(|()| between())
        .and_then(|()| call("cuGraphLaunch", "hipGraphLaunch", &[executable, stream.handle]))
        .and_then(|()| stream.finish());
    call("cuGraphExecDestroy", "hipGraphExecDestroy", &[executable])?;
    call("cuGraphDestroy", "hipGraphDestroy", &[graph]).and(outcome)
}

/// Each kind of call for which the adapter allocates, frees, queries or waits.
fn unrelated_work(context: &Context, device: &Device, old: Vec<Allocation>) -> Outcome {
    drop(old);
    let queue = context.queue(device, UR_QUEUE_FLAG_PROFILING_ENABLE)?;
    for (kind, size) in Kind::USM.into_iter().zip([5 * MIB + 1, 3 * KIB, 9 * KIB]) {
        let memory = context.allocate(device, kind, size)?;
        let fill = Transfer::Fill { dst: memory.start(), pattern: &[1, 2, 3], size };
        let filled = trusting!(queue.enqueue(&fill, &[]))?;
        filled.status()?;
        filled.wait()?;
        filled.time(UR_PROFILING_INFO_COMMAND_END)?;
        same_bytes("a fill", &queue.read(&memory, 0, size)?, &repeated(&[1, 2, 3], size))?;
        queue.write(&memory, 0, &noise(0, size))?;
        trusting!(queue.submit(&fill))?;
    }
    queue.host_task(&[], || ())?;
    Ok(queue.finish()?)
}

fn beside(rig: &Rig, on_another_thread: bool) -> Outcome {
    let (queue, bytes) = (rig.new_queue(0)?, noise(0, 64));
    let (source, target) =
        (rig.holding(Kind::Device, &bytes)?, rig.holding(Kind::Device, &[0; 64])?);
    let old = [64, 300 * MIB].map(|size| rig.allocate(Kind::Device, size));
    let old = old.into_iter().collect::<Outcome<Vec<_>>>()?;
    // The adapter still has this to wait for when the capture begins.
    let in_flight = rig.allocate(Kind::Device, 300 * MIB)?;
    trusting!(queue.submit(&Transfer::Fill { dst: in_flight.start(), pattern: &[1], size: MIB }))?;
    drop(in_flight);
    let Rig { context, device, .. } = rig;
    let work = || unrelated_work(context, device, old);
    let record = |stream: &NativeStream| {
        stream.copy(target.start(), source.start(), 64)?;
        match on_another_thread {
            true => thread::scope(|scope| scope.spawn(work).join()).expect("a case does not panic"),
            false => work(),
        }
    };
    capture_and_run(rig, &queue, record, || {
        rig.holds("the target before the graph", &target, &[0; 64])
    })?;
    rig.holds("what the graph copied", &target, &bytes)
}

fn own_commands(rig: &Rig) -> Outcome {
    let (queue, target) = (rig.new_queue(0)?, rig.holding(Kind::Device, &[0; 4096])?);
    let mut filled = None;
    let record = |_: &NativeStream| {
        let fill = Transfer::Fill { dst: target.start(), pattern: &[5], size: 4096 };
        filled.insert(trusting!(queue.enqueue(&fill, &[]))?).status()?;
        queue.flag(UR_QUEUE_INFO_EMPTY)?;
        unrelated_work(&rig.context, &rig.device, Vec::new())
    };
    capture_and_run(rig, &queue, record, || {
        rig.holds("the target before the graph", &target, &[0; 4096])
    })?;
    filled.iter().try_for_each(|event| event.wait())?;
    queue.finish()?;
    rig.holds("what the graph filled", &target, &[5; 4096])
}
