//! Out-of-order queues: what may overtake a held command, and what has to cover every stream.

use std::ptr::null;
use std::sync::mpsc;
use std::thread;

use urchin_client::abi::*;
use urchin_client::{Allocation, Command, End, Event, Gate, GraphOptions, Kind, Queue, Transfer};

use super::MIB;
use super::ordering::{Flag, is_pending};
use crate::Demand::{Spec, Urchin};
use crate::case::Catalog;
use crate::outcome::{Outcome, same, same_bytes};
use crate::rig::{Rig, open};
use crate::script::{Held, Storage, noise, repeated};
use crate::spinner::Spinner;
use crate::stall::release_once_stalled;
use crate::stream::NativeStream;

const OUT_OF_ORDER: ur_queue_flags_t = UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE;
/// More commands than a queue has streams.
const MANY: usize = 20;

pub fn add(catalog: &mut Catalog) {
    type Start = fn(&Rig, &Queue) -> Outcome<Hold>;
    type Code = fn(&Rig, &Queue, Hold) -> Outcome;
    let holds: [(&str, Start); 3] = [
        ("host-task", |rig, queue| rig.gate(queue).map(Hold::Gate)),
        ("other-queue", Hold::through_another_queue),
        ("running-kernel", Hold::kernel),
    ];
    let cases: [(&str, _, _, Code); 5] = [
        ("overtake", Urchin, "A held command holds up only what depends on it.", overtake),
        ("list", Urchin, "A barrier or a marker with a list waits for that list alone.", with_list),
        ("empty-list", Spec, "With no list, a barrier and a marker follow all before.", no_list),
        ("finish", Spec, "A finish waits for every command.", finish),
        ("buffer", Urchin, "A buffer's first bytes reach each command that reads them.", buffer),
    ];
    for (name, demand, rule, code) in cases {
        for (by, start) in holds {
            catalog.code(format!("out-of-order/{name}/{by}"), demand, rule, move |rig| {
                let queue = rig.new_queue(OUT_OF_ORDER)?;
                code(rig, &queue, start(rig, &queue)?)
            });
        }
    }
    let rule = "Kernels that do not depend on each other run at the same time.";
    catalog.code("out-of-order/running-kernels", Urchin, rule, kernels_overlap);
    let rule = "A native command that has not returned holds up only what depends on it.";
    catalog.code("out-of-order/inside-a-command", Urchin, rule, inside_a_native_command);
    let rule = "A chain of dependent commands stays on one stream.";
    catalog.code("out-of-order/native/chain", Urchin, rule, chain);
    let rule = "A native command follows its wait list, and its event follows its work.";
    catalog.code("out-of-order/native/command", Spec, rule, native_command);
    let rule = "The native handle follows all earlier commands, and later ones follow its work.";
    catalog.code("out-of-order/native/handle", Urchin, rule, native_handle);
    let rule = "Replays of one command buffer never overlap, whatever their wait lists.";
    catalog.code("out-of-order/replays", Urchin, rule, replays);
    let rule = "Times keep the order of dependencies, and a timestamp with no list follows all.";
    catalog.code("out-of-order/profiling", Urchin, rule, profiling);
}

/// A command that does not end until the case lets it.
enum Hold {
    Gate(Gate),
    /// A marker that waits for a gate on the other queue.
    Marker(Event, Gate, #[expect(dead_code, reason = "it outlives the gate")] Queue),
    Kernel(Event, Spinner),
}

impl Hold {
    fn through_another_queue(rig: &Rig, queue: &Queue) -> Outcome<Self> {
        let other = rig.new_queue(0)?;
        let gate = rig.gate(&other)?;
        Ok(Self::Marker(queue.marker(&[gate.event()])?, gate, other))
    }

    fn kernel(rig: &Rig, queue: &Queue) -> Outcome<Self> {
        let mut spinner = Spinner::new(rig)?;
        Ok(Self::Kernel(spinner.start(queue, &[])?, spinner))
    }

    fn event(&self) -> &Event {
        match self {
            Self::Gate(gate) => gate.event(),
            Self::Marker(event, ..) | Self::Kernel(event, _) => event,
        }
    }

    fn release(&mut self) -> Outcome {
        match self {
            Self::Gate(gate) | Self::Marker(_, gate, _) => open(gate),
            Self::Kernel(_, spinner) => spinner.stop(),
        }
    }
}

fn fill(queue: &Queue, memory: &Allocation, pattern: &[u8], after: &[&Event]) -> Outcome<Event> {
    let fill = Transfer::Fill { dst: memory.start(), pattern, size: memory.size() };
    Ok(trusting!(queue.enqueue(&fill, after))?)
}

fn copy(queue: &Queue, to: &Allocation, from: &Allocation, after: &[&Event]) -> Outcome<Event> {
    let copy = Transfer::Copy { dst: to.start(), src: from.start(), size: to.size() };
    Ok(trusting!(queue.enqueue(&copy, after))?)
}

fn overtake(rig: &Rig, queue: &Queue, mut hold: Hold) -> Outcome {
    const SIZE: usize = 3 * MIB;
    let (held, device) = (Flag::new(rig)?, rig.allocate(Kind::Device, SIZE)?);
    let plain = rig.holding(Kind::Pageable, &noise(0, SIZE))?;
    let dependent = held.set(queue, 1, &[hold.event()])?;
    let indirect = held.set(queue, 2, &[&dependent])?;
    for round in 0..MANY as u8 {
        fill(queue, &device, &[round, 2, 3], &[])?.wait()?;
        same_bytes("a fill", &queue.read(&device, SIZE - 3, 3)?, &[round, 2, 3])?;
    }
    copy(queue, &device, &plain, &[])?.wait()?;
    same_bytes("an upload", &queue.read(&device, 0, SIZE)?, &noise(0, SIZE))?;
    queue.host_task(&[], || ())?.wait()?;
    [&dependent, &indirect].into_iter().try_for_each(is_pending)?;
    held.is(rig, 0, "behind the held command")?;
    hold.release()?;
    indirect.wait()?;
    held.is(rig, 2, "after the wait")
}

fn with_list(rig: &Rig, queue: &Queue, mut hold: Hold) -> Outcome {
    let (free, held) = (Flag::new(rig)?, Flag::new(rig)?);
    let filled = free.set(queue, 1, &[])?;
    queue.marker(&[&filled])?.wait()?;
    queue.barrier(&[&filled])?.wait()?;
    // Unlike a barrier, a marker holds nothing up.
    let marker = queue.marker(&[hold.event()])?;
    let filled = free.set(queue, 2, &[])?;
    filled.wait()?;
    let barrier = queue.barrier(&[hold.event()])?;
    let (second, later) = (queue.barrier(&[&filled])?, held.set(queue, 3, &[])?);
    queue.flush()?;
    free.is(rig, 2, "beside the held command")?;
    held.is(rig, 0, "behind the barrier")?;
    [&marker, &barrier, &second, &later].into_iter().try_for_each(is_pending)?;
    hold.release()?;
    later.wait()?;
    held.is(rig, 3, "after the barrier")
}

/// Downloads that nothing orders, so that a queue spreads them over its streams.
struct Scattered {
    source: Allocation,
    targets: Vec<Allocation>,
}

impl Scattered {
    /// The first one waits for `held`.
    fn enqueue(rig: &Rig, queue: &Queue, held: &[&Event]) -> Outcome<Self> {
        let source = rig.holding(Kind::Device, &[7; 4096])?;
        let targets = (0..MANY).map(|_| rig.holding(Kind::Host, &[0; 4096]));
        let targets = targets.collect::<Outcome<Vec<_>>>()?;
        rig.queue.finish()?;
        copy(queue, &targets[0], &source, held)?;
        for target in &targets[1..] {
            let copy = Transfer::Copy { dst: target.start(), src: source.start(), size: 4096 };
            trusting!(queue.submit(&copy))?;
        }
        Ok(Self { source, targets })
    }

    fn have_ended(&self, rig: &Rig, when: &str) -> Outcome {
        let what = format!("a download {when}");
        self.targets.iter().try_for_each(|target| rig.holds(&what, target, &[7; 4096]))
    }
}

fn no_list(rig: &Rig, queue: &Queue, mut hold: Hold) -> Outcome {
    let before_marker = Scattered::enqueue(rig, queue, &[hold.event()])?;
    let marker = queue.marker(&[])?;
    let before_barrier = Scattered::enqueue(rig, queue, &[])?;
    let barrier = queue.barrier(&[])?;
    let overwritten = fill(queue, &before_barrier.source, &[9], &[])?;
    queue.flush()?;
    [&marker, &barrier, &overwritten].into_iter().try_for_each(is_pending)?;
    require!(!queue.flag(UR_QUEUE_INFO_EMPTY)?, "a queue with a held command is empty");
    hold.release()?;
    marker.wait()?;
    before_marker.have_ended(rig, "before the marker")?;
    overwritten.wait()?;
    before_barrier.have_ended(rig, "before the barrier")
}

fn finish(rig: &Rig, queue: &Queue, mut hold: Hold) -> Outcome {
    let downloads = Scattered::enqueue(rig, queue, &[hold.event()])?;
    let finish = || {
        queue
            .finish()
            .map_err(Into::into)
            .and_then(|()| downloads.have_ended(rig, "before the finish"))
    };
    let (finished, released) = release_once_stalled(finish, || hold.release());
    finished.and(released)?;
    require!(queue.flag(UR_QUEUE_INFO_EMPTY)?, "a finished queue is not empty");
    Ok(())
}

/// The adapter's own upload of the host's bytes is in no wait list.
fn buffer(rig: &Rig, queue: &Queue, mut hold: Hold) -> Outcome {
    let (bytes, mut reads) = (noise(0, MIB), Vec::new());
    let storages = [Storage::UseHostBuffer, Storage::CopyHostBuffer];
    let buffers = storages.map(|storage| Held::new(rig, storage, &bytes));
    let buffers = buffers.into_iter().collect::<Outcome<Vec<_>>>()?;
    for (held, is_held) in buffers.iter().flat_map(|it| [true, false, false].map(|is| (it, is))) {
        let (target, held_by) = (rig.context.buffer(MIB)?, [hold.event()]);
        let (dst, src) = ((End::Buffer(target.raw()), 0), (held.end(), 0));
        let copy = Command::BufferCopy { dst, src, size: MIB };
        reads.push((trusting!(queue.command(&copy, &held_by[..is_held.into()]))?, target));
    }
    hold.release()?;
    reads.iter().rev().try_for_each(|(event, target)| {
        event.wait()?;
        rig.buffer_holds("a copy of the buffer", target, &bytes)
    })
}

fn kernels_overlap(rig: &Rig) -> Outcome {
    let queue = rig.new_queue(OUT_OF_ORDER)?;
    let mut spinners = (0..4).map(|_| Spinner::new(rig)).collect::<Outcome<Vec<_>>>()?;
    spinners.iter_mut().try_for_each(|spinner| spinner.start(&queue, &[]).map(drop))?;
    // Each has to end while all that were launched before it still run.
    spinners.iter_mut().rev().try_for_each(Spinner::stop)
}

/// libsycl runs a host task that takes an `interop_handle` as a native command.
fn inside_a_native_command(rig: &Rig) -> Outcome {
    rig.needs(UR_DEVICE_INFO_ENQUEUE_NATIVE_COMMAND_SUPPORT_EXP, "native commands")?;
    let (queue, flag) = (&rig.new_queue(OUT_OF_ORDER)?, Flag::new(rig)?);
    let ((entered, has_entered), (leave, may_leave)) = (mpsc::channel(), mpsc::channel());
    thread::scope(|scope| {
        let command = scope.spawn(move || {
            queue.native_command(&[], || {
                let _ = (queue.native_handle(), entered.send(()));
                may_leave.recv_timeout(Gate::TIMEOUT).is_ok()
            })
        });
        let beside = || {
            require!(has_entered.recv().is_ok(), "the native command was not called");
            flag.set(queue, 1, &[])?.wait()?;
            queue.host_task(&[], || ())?.wait()?;
            fill(queue, &rig.allocate(Kind::Device, MIB)?, &[1, 2], &[])?.wait()?;
            flag.is(rig, 1, "beside the native command")
        };
        let beside = beside().map(|()| leave.send(()));
        let (_, was_let_go) = command.join().expect("a case does not panic")?;
        require!(was_let_go == Some(true), "a call waited for the native command");
        beside.map(drop)
    })
}

fn chain(rig: &Rig) -> Outcome {
    let (queue, memory) = (rig.new_queue(OUT_OF_ORDER)?, rig.allocate(Kind::Device, 16 * MIB)?);
    let stream = || Ok(queue.native_handle()?);
    let _others = Scattered::enqueue(rig, &queue, &[])?;
    let (mut last, first) = rig.native_command(&queue, &[], stream)?;
    for _ in 0..MANY {
        let filled = fill(&queue, &memory, &[1], &[&last])?;
        let (event, found) = rig.native_command(&queue, &[&filled], stream)?;
        same("the stream of a link", found, first)?;
        last = event;
    }
    Ok(queue.finish()?)
}

fn native_command(rig: &Rig) -> Outcome {
    const SIZE: usize = 3 * 4096;
    let (queue, mut results) = (rig.new_queue(OUT_OF_ORDER)?, Vec::new());
    for round in 0..MANY as u8 {
        let (first, second) =
            (rig.allocate(Kind::Device, SIZE)?, rig.allocate(Kind::Device, SIZE)?);
        let result = rig.holding(Kind::Host, &[0; SIZE])?;
        // Two events, so that one of them is of another stream.
        let filled =
            [fill(&queue, &first, &[round, 1, 2], &[])?, fill(&queue, &second, &[9], &[])?];
        let copied =
            rig.native_copy(&queue, (second.start(), first.start(), SIZE), &filled.each_ref())?;
        results.push((copy(&queue, &result, &second, &[&copied])?, result, round));
    }
    results.iter().rev().try_for_each(|(event, result, round)| {
        event.wait()?;
        rig.holds("what the native command copied", result, &repeated(&[*round, 1, 2], SIZE))
    })
}

fn native_handle(rig: &Rig) -> Outcome {
    let queue = rig.new_queue(OUT_OF_ORDER)?;
    let before = Scattered::enqueue(rig, &queue, &[])?;
    let stream = NativeStream::of(rig, &queue)?;
    stream.finish()?;
    before.have_ended(rig, "before the handle was taken")?;
    let (relay, result) =
        (rig.holding(Kind::Device, &[0; 64])?, rig.holding(Kind::Host, &[0; 64])?);
    let after = Scattered::enqueue(rig, &queue, &[])?;
    stream.copy(relay.start(), after.source.start(), 64)?;
    copy(&queue, &result, &relay, &[])?;
    stream.finish()?;
    after.have_ended(rig, "after the handle was taken")?;
    same("the handle", queue.native_handle()?, stream.handle)?;
    queue.finish()?;
    rig.holds("a copy of what the driver wrote", &result, &[7; 64])
}

/// Each replay turns three blocks one place round, through a fourth.
fn replays(rig: &Rig) -> Outcome {
    const BLOCK: usize = 64 << 10;
    let mut bytes = noise(0, 4 * BLOCK);
    let (memory, queue) = (rig.holding(Kind::Device, &bytes)?, rig.new_queue(OUT_OF_ORDER)?);
    rig.queue.finish()?;
    let graph = rig.graph(GraphOptions { in_order: true, updatable: false })?;
    for (to, from) in [(3, 0), (0, 1), (1, 2), (2, 3)] {
        let (dst, src) = (memory.at(to * BLOCK), memory.at(from * BLOCK).cast_const());
        trusting!(graph.append(&Transfer::Copy { dst, src, size: BLOCK }, &[]))?;
    }
    graph.finalize()?;
    let gate = rig.gate(&queue)?;
    for replay in 0..MANY {
        queue.replay(&graph, &[gate.event()][..usize::from(replay % 4 == 0)])?;
    }
    open(&gate)?;
    queue.finish()?;
    bytes[..3 * BLOCK].rotate_left(MANY % 3 * BLOCK);
    same_bytes("the blocks", &rig.queue.read(&memory, 0, 3 * BLOCK)?, &bytes[..3 * BLOCK])
}

fn profiling(rig: &Rig) -> Outcome {
    /// A GPU's times of two streams may be rounded apart by this many nanoseconds.
    const SLACK: u64 = 2000;
    rig.needs(UR_DEVICE_INFO_TIMESTAMP_RECORDING_SUPPORT_EXP, "timestamps")?;
    let queue = rig.new_queue(OUT_OF_ORDER | UR_QUEUE_FLAG_PROFILING_ENABLE)?;
    let memories = (0..5).map(|_| rig.allocate(Kind::Device, 4 * MIB));
    let memories = memories.collect::<Outcome<Vec<_>>>()?;
    let fills = memories.iter().map(|memory| fill(&queue, memory, &[1], &[]));
    let mut events = fills.collect::<Outcome<Vec<_>>>()?;
    events.push(copy(&queue, &memories[0], &memories[1], &[&events[0], &events[1]])?);
    let stamp: Event = rig.create(|event| {
        ur!(rig, urEnqueueTimestampRecordingExp(queue.raw(), true, 0, null(), event))
    })?;
    let mut spans = Vec::new();
    for event in &events {
        same("a status after the timestamp", event.status()?, UR_EVENT_STATUS_COMPLETE)?;
        let start = event.time(UR_PROFILING_INFO_COMMAND_START)?;
        spans.push([start, event.time(UR_PROFILING_INFO_COMMAND_END)?]);
    }
    let stamp = stamp.time(UR_PROFILING_INFO_COMMAND_END)?;
    let is_sound =
        spans.iter().all(|&[start, end]| 0 < start && start <= end && end <= stamp + SLACK)
            && spans[0][1].max(spans[1][1]) <= spans[5][0] + SLACK;
    require!(is_sound, "the commands ran at {spans:?}, and the timestamp is {stamp}");
    Ok(())
}
