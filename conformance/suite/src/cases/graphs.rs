//! The life of a command buffer. Its fills and copies are twins of the queue's cases.

use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{Allocation, Argument, Event, Graph, GraphOptions, Kind, Launch, Transfer};

use super::objects::counts;
use super::ordering::is_pending;
use crate::Demand::{Spec, Urchin};
use crate::Outcome;
use crate::case::Catalog;
use crate::kernels::{WORDS, words};
use crate::rig::{Rig, open};
use crate::script::{noise, repeated};

pub fn add(catalog: &mut Catalog) {
    catalog.code("graph/empty", Spec, "An empty command buffer runs, and completes.", empty);
    catalog.code(
        "graph/recording",
        Spec,
        "Recording writes nothing, and each replay reads its source anew.",
        recording,
    );
    for (name, in_order) in [("sync-points", false), ("in-order", true)] {
        let rule =
            "Kernels, fills and copies keep their order, with the arguments that were recorded.";
        catalog.code(format!("graph/{name}"), Spec, rule, move |rig| mixed(rig, in_order));
    }
    catalog.code(
        "graph/back-to-back",
        Spec,
        "Replays on one in-order queue follow each other.",
        |rig| replays(rig, 1),
    );
    catalog.code(
        "graph/several-queues",
        Urchin,
        "Replays follow each other, from whichever queue.",
        |rig| replays(rig, 3),
    );
    catalog.code(
        "graph/release-in-flight",
        Spec,
        "A replay goes on when its command buffer has been released.",
        release_in_flight,
    );
    catalog.code(
        "graph/events",
        Spec,
        "A recorded command waits for its events, and signals its own.",
        events,
    );
    catalog.code(
        "graph/many-nodes",
        Spec,
        "A chain of 2,000 commands keeps its order.",
        many_nodes,
    );
}

fn empty(rig: &Rig) -> Outcome {
    let graph = rig.graph(GraphOptions::default())?;
    counts("command buffer", &graph, UR_EXP_COMMAND_BUFFER_INFO_REFERENCE_COUNT)?;
    graph.finalize()?;
    Ok(rig.queue.replay(&graph, &[])?.wait()?)
}

/// A finalized graph in which each transfer follows the one before.
fn chain<'a>(rig: &Rig, transfers: impl IntoIterator<Item = Transfer<'a>>) -> Outcome<Graph> {
    let (graph, mut after) = (rig.graph(GraphOptions::default())?, Vec::new());
    for transfer in transfers {
        after = vec![trusting!(graph.append(&transfer, &after))?];
    }
    graph.finalize()?;
    Ok(graph)
}

fn recording(rig: &Rig) -> Outcome {
    Kind::ALL.into_iter().try_for_each(|kind| {
        let (src, dst) = (rig.holding(kind, &[1; 600])?, rig.holding(Kind::Device, &[0; 600])?);
        let fill = Transfer::Fill { dst: dst.at(300), pattern: &noise(0, 150), size: 300 };
        let graph =
            chain(rig, [Transfer::Copy { dst: dst.start(), src: src.start(), size: 600 }, fill])?;
        rig.holds("the memory before a replay", &dst, &[0; 600])?;
        (2..4).try_for_each(|value| {
            rig.queue.write(&src, 0, &[value; 600])?;
            rig.queue.replay(&graph, &[])?;
            rig.holds(
                &format!("the copy of {kind} memory"),
                &dst,
                &[vec![value; 300], noise(0, 150).repeat(2)].concat(),
            )
        })
    })
}

/// A fill, two branches of kernels, and a copy that joins them.
fn mixed(rig: &Rig, in_order: bool) -> Outcome {
    let (add, multiply) = (rig.kernel(c"conform_add")?, rig.kernel(c"conform_multiply")?);
    let (data, result) = (rig.counting()?, rig.holding(Kind::Pageable, &words(|_| 0))?);
    let (graph, size) = (rig.graph(GraphOptions { in_order, updatable: false })?, data.size());
    let list = |points: &[u32]| if in_order { Vec::new() } else { points.to_vec() };
    let filled = trusting!(
        graph.append(&Transfer::Fill { dst: data.start(), pattern: &[5, 0, 0, 0], size }, &[])
    )?;
    let mut ends = [filled; 2];
    for (half, kernel, number) in
        [(0, &add, 1u32), (1, &multiply, 4), (0, &multiply, 2), (1, &add, 3)]
    {
        let arguments =
            [Argument::Pointer(data.at(half * size / 2)), Argument::Value(&number.to_le_bytes())];
        ends[half] =
            trusting!(graph.record(
                &Launch::new(kernel, &arguments, &[WORDS / 2]).into(),
                &list(&[ends[half]])
            ))?;
    }
    trusting!(
        graph
            .append(&Transfer::Copy { dst: result.start(), src: data.start(), size }, &list(&ends))
    )?;
    graph.finalize()?;
    drop((add, multiply));
    rig.queue.replay(&graph, &[])?.wait()?;
    rig.holds("the result", &result, &words(|index| if index < 128 { 12 } else { 23 }))
}

/// Each replay turns 4 KiB by one byte, through a second allocation.
fn rotation(rig: &Rig) -> Outcome<(Graph, [Allocation; 2])> {
    let (data, spare) =
        (rig.holding(Kind::Device, &noise(0, 4096))?, rig.allocate(Kind::Device, 4096)?);
    let copy = |dst, src, size| Transfer::Copy { dst, src, size };
    let copies = [
        copy(spare.start(), data.at(1), 4095),
        copy(spare.at(4095), data.start(), 1),
        copy(data.start(), spare.start(), 4096),
    ];
    Ok((chain(rig, copies)?, [data, spare]))
}

fn rotated(times: usize) -> Vec<u8> {
    let mut bytes = noise(0, 4096);
    bytes.rotate_left(times);
    bytes
}

fn replays(rig: &Rig, queues: usize) -> Outcome {
    let (graph, memory) = rotation(rig)?;
    let queues: Vec<_> = (0..queues).map(|_| rig.new_queue(0)).collect::<Outcome<_>>()?;
    queues.iter().cycle().take(20).try_for_each(|queue| queue.replay(&graph, &[]).map(drop))?;
    queues.iter().try_for_each(|queue| queue.finish())?;
    rig.holds("the bytes after 20 replays", &memory[0], &rotated(20))
}

fn release_in_flight(rig: &Rig) -> Outcome {
    let (memory, queue) = (rig.holding(Kind::Device, &[0; 3000])?, rig.new_queue(0)?);
    let graph =
        chain(rig, [Transfer::Fill { dst: memory.start(), pattern: &noise(1, 300), size: 3000 }])?;
    let gate = rig.gate(&queue)?;
    let event = queue.replay(&graph, &[])?;
    is_pending(&event)?;
    // The release may wait for the replay.
    std::thread::scope(|scope| {
        scope.spawn(move || drop(graph));
        rig.holds("the memory behind the gate", &memory, &[0; 3000]).and(open(&gate))
    })?;
    event.wait()?;
    rig.holds("the memory", &memory, &repeated(&noise(1, 300), 3000))
}

fn events(rig: &Rig) -> Outcome {
    rig.needs(UR_DEVICE_INFO_COMMAND_BUFFER_EVENT_SUPPORT_EXP, "events inside command buffers")?;
    let (memory, graph) =
        (rig.holding(Kind::Device, &[0; 64])?, rig.graph(GraphOptions::default())?);
    let (held, queue) = (rig.new_queue(0)?, rig.new_queue(0)?);
    let gate = rig.gate(&held)?;
    let (start, pattern, wait) = (memory.start().cast(), [7u8], gate.event().raw());
    let signal: Event = rig.create(|event| {
        ur!(
            rig,
            urCommandBufferAppendUSMFillExp(
                graph.raw(),
                start,
                pattern.as_ptr().cast(),
                1,
                64,
                0,
                null(),
                1,
                &wait,
                null_mut(),
                event,
                null_mut()
            )
        )
    })?;
    graph.finalize()?;
    queue.replay(&graph, &[])?;
    std::thread::scope(|scope| {
        // A waiting thread and a few round trips give a faulty adapter a reason and time to run the
        // command early.
        let waiter = scope.spawn(|| signal.wait());
        let trips = (0..20).try_for_each(|_| rig.queue.host_task(&[], || ())?.wait());
        let before = rig.holds("the memory while the event is pending", &memory, &[0; 64]);
        before.and(is_pending(&signal)).and(open(&gate))?;
        Outcome::Ok(trips.and(waiter.join().expect("a case does not panic"))?)
    })?;
    rig.holds("the memory after the command's event", &memory, &[7; 64])?;
    Ok(queue.finish()?)
}

fn many_nodes(rig: &Rig) -> Outcome {
    let memory = rig.holding(Kind::Device, &noise(0, 2001))?;
    let graph = chain(
        rig,
        (0..2000).map(|at| Transfer::Copy { dst: memory.at(at + 1), src: memory.at(at), size: 1 }),
    )?;
    rig.queue.replay(&graph, &[])?;
    rig.holds("the memory", &memory, &noise(0, 1).repeat(2001))
}
