//! Checks ordering on queues that a host task blocks, by reading memory before and after the task
//! ends.

use std::sync::mpsc;

use urchin_client::abi::*;
use urchin_client::{Allocation, Event, Gate, Kind, Queue, Transfer};

use super::{KIB, MIB, linear};
use crate::Demand::{Spec, Urchin};
use crate::case::Catalog;
use crate::outcome::{Outcome, same};
use crate::rig::{Rig, open};
use crate::script::Storage::{self, Buffer, Device, Pageable};
use crate::script::{Builder, Link, Order, Script, Source};

pub fn add(catalog: &mut Catalog) {
    let rule = "A command starts only when those before it are done, and a copy reads its source only then.";
    for storage in Storage::POINTERS.into_iter().chain([Buffer]) {
        let demand = if storage == Pageable { Urchin } else { Spec };
        catalog.twins(format!("order/chain/{storage}"), demand, rule, move || {
            chain(storage, 512).gated()
        });
    }
    let rule = "A wait list, a marker and a barrier each order commands across queues.";
    for (name, link) in
        [("wait-list", Link::WaitList), ("marker", Link::Marker), ("barrier", Link::Barrier)]
    {
        for order in [Order::InOrder, Order::OutOfOrder] {
            catalog.scripts(format!("order/{name}/{order}"), Spec, rule, move || {
                [1, 3].map(|queues| chain(Device, 512).spread(order, queues, link).gated()).into()
            });
        }
    }
    let rule =
        "A copy of pageable memory that does not block keeps its place, however it is staged.";
    catalog.twins("order/staged", Urchin, rule, || chain(Pageable, 4 * MIB + 64 * KIB).gated());
    let rule = "Each of many small uploads in a row reads its source in its turn.";
    catalog.scripts("order/many-uploads", Urchin, rule, || vec![uploads()]);
    let rule = "An enqueue does not wait for earlier work, even with the staging memory full.";
    catalog.scripts("order/staging-full", Urchin, rule, || vec![backlog().gated()]);
    let rule = "A command waits for every event of its list.";
    catalog.code("order/several-events", Spec, rule, several_events);
    let rule = "A barrier or a marker with no list follows all that came before it.";
    catalog.code("order/empty-list", Spec, rule, empty_list);
    let rule = "A host task sees what came before it, and what follows sees its writes.";
    catalog.code("order/host-task", Spec, rule, host_task);
    catalog.code(
        "order/independent-queues",
        Urchin,
        "A queue that is held up holds no other up.",
        independent,
    );
    let rule = "A blocking copy returns only when it is done.";
    catalog.code("order/blocking", Spec, rule, blocking);
    let rule = "Work goes on when its queue and its event have been released.";
    catalog.code("order/released-queue", Spec, rule, released_queue);
}

/// Each command overwrites or reads what the one before it used.
fn chain(storage: Storage, size: usize) -> Script {
    Builder::script(|script| {
        let kinds =
            if storage == Buffer { [Buffer, Buffer, Pageable] } else { [storage, Device, storage] };
        let [near, far, result] = kinds.map(|kind| script.allocation(kind, size));
        script.push(near, Source::Ramp(4, 1), linear(size));
        script.push(far, Source::Copy(near), linear(size));
        script.push(near, Source::Ramp(256, 20), linear(size));
        script.push(far.plus(128), Source::Ramp(1, 99), linear(128));
        script.push(result, Source::Copy(far), linear(size));
        script.push(far, Source::Ramp(8, 60), linear(size / 2));
    })
}

/// Commands keep changing the source, and the uploads fill Urchin's ring several times over.
fn uploads() -> Script {
    Builder::script(|script| {
        let (device, plain) =
            (script.allocation(Device, 0), script.allocation(Pageable, 100 * KIB));
        for round in 1..=120 {
            let size = linear(round * 797);
            let dst = script.reserve(device, round % 16, size);
            script.push(dst, Source::Copy(plain.plus(round)), size);
            match round % 7 {
                0 => script.push(plain, Source::Copy(dst), size),
                1 => script.push(plain, Source::Ramp(round, 3), size),
                _ => script.fill(device, 1, round + 2, linear((round + 2) * 9)),
            }
        }
    })
}

/// More bytes of patterns and of staged rows than Urchin's pools hold.
fn backlog() -> Script {
    Builder::script(|script| {
        let [device, plain] = [Device, Pageable].map(|kind| script.allocation(kind, 3 * MIB));
        for round in 1..=36 {
            script.push(
                device.plus(round),
                Source::Ramp(MIB + 1, round as u8),
                linear(2 * MIB + 2),
            );
            script.push(plain.pitched(2100), Source::Copy(device.pitched(2101)), [2048, 1024, 1]);
        }
    })
}

/// Sixty-four bytes of device memory, which a command sets to one value.
pub struct Flag(Allocation);

impl Flag {
    pub fn new(rig: &Rig) -> Outcome<Self> {
        rig.holding(Kind::Device, &[0; 64]).map(Self)
    }

    pub fn set(&self, queue: &Queue, value: u8, after: &[&Event]) -> Outcome<Event> {
        Ok(trusting!(
            queue.enqueue(
                &Transfer::Fill { dst: self.0.start(), pattern: &[value], size: 64 },
                after
            )
        )?)
    }

    pub fn is(&self, rig: &Rig, value: u8, when: &str) -> Outcome {
        rig.holds(&format!("the memory {when}"), &self.0, &[value; 64])
    }
}

fn held_queue(rig: &Rig) -> Outcome<(Gate, Queue)> {
    let queue = rig.new_queue(0)?;
    Ok((rig.gate(&queue)?, queue))
}

pub fn is_pending(event: &Event) -> Outcome {
    require!(
        event.status()? != UR_EVENT_STATUS_COMPLETE,
        "an event is complete before what it waits for"
    );
    Ok(())
}

fn several_events(rig: &Rig) -> Outcome {
    for last in 0..3 {
        let (flag, queue) = (Flag::new(rig)?, rig.new_queue(0)?);
        // The other events are already complete, so the adapter needs to run only one host task at
        // a time.
        let done = rig.queue.marker(&[])?;
        done.wait()?;
        let (gate, _held) = held_queue(rig)?;
        let mut events = [&done; 3];
        events[last] = gate.event();
        let event = flag.set(&queue, 1, &events)?;
        queue.flush()?;
        flag.is(rig, 0, &format!("while event {last} of 3 is pending"))?;
        is_pending(&event)?;
        open(&gate)?;
        event.wait()?;
        flag.is(rig, 1, "after the wait")?;
    }
    Ok(())
}

fn empty_list(rig: &Rig) -> Outcome {
    let (first, second) = (Flag::new(rig)?, Flag::new(rig)?);
    let queue = rig.new_queue(UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE)?;
    let (gate, _held) = held_queue(rig)?;
    first.set(&queue, 1, &[gate.event()])?;
    let (marker, barrier) = (queue.marker(&[])?, queue.barrier(&[])?);
    let last = second.set(&queue, 2, &[])?;
    queue.flush()?;
    second.is(rig, 0, "behind the barrier")?;
    [&marker, &barrier, &last].into_iter().try_for_each(is_pending)?;
    open(&gate)?;
    marker.wait()?;
    first.is(rig, 1, "after the marker")?;
    last.wait()?;
    second.is(rig, 2, "after the barrier")
}

fn host_task(rig: &Rig) -> Outcome {
    let (host, device) = (rig.holding(Kind::Host, &[0; 64])?, rig.holding(Kind::Device, &[7; 64])?);
    let ((gate, queue), (sender, seen)) = (held_queue(rig)?, mpsc::channel());
    let address = host.start() as usize;
    trusting!(queue.submit(&Transfer::Copy { dst: host.start(), src: device.start(), size: 64 }))?;
    queue.host_task(&[], move || {
        // SAFETY: the memory outlives the queue's work, and no other command uses it now.
        let _ = sender.send(unsafe { (address as *mut [u8; 64]).replace([9; 64]) });
    })?;
    trusting!(queue.submit(&Transfer::Copy { dst: device.start(), src: host.start(), size: 64 }))?;
    let early = seen.try_recv();
    open(&gate)?;
    queue.finish()?;
    require!(early.is_err(), "a host task ran before the one ahead of it had ended");
    same("what the host task saw", seen.try_recv(), Ok([7; 64]))?;
    rig.holds("the copy of what it wrote", &device, &[9; 64])
}

fn independent(rig: &Rig) -> Outcome {
    let held: Vec<_> = (0..20).map(|_| held_queue(rig)).collect::<Outcome<_>>()?;
    let (flag, free) = (Flag::new(rig)?, rig.new_queue(0)?);
    free.host_task(&[], || ())?;
    flag.set(&free, 1, &[])?.wait()?;
    flag.is(rig, 1, "of the free queue")?;
    held.iter().try_for_each(|(gate, queue)| open(gate).and_then(|()| Ok(queue.finish()?)))
}

fn blocking(rig: &Rig) -> Outcome {
    for kind in Kind::USM {
        let (memory, (gate, queue)) = (rig.holding(kind, &[0; 64])?, held_queue(rig)?);
        trusting!(queue.submit(&Transfer::Fill { dst: memory.start(), pattern: &[3], size: 64 }))?;
        let read = std::thread::scope(|scope| {
            let reader = scope.spawn(|| queue.read(&memory, 0, 64));
            // A round trip gives a faulty adapter time to return early.
            rig.check_health().and(open(&gate)).map(|()| reader.join())
        })?;
        same("what the copy gave", read.ok().transpose()?, Some(vec![3; 64]))?;
    }
    Ok(())
}

fn released_queue(rig: &Rig) -> Outcome {
    let (flag, queue, (gate, _held)) = (Flag::new(rig)?, rig.new_queue(0)?, held_queue(rig)?);
    drop(flag.set(&queue, 1, &[gate.event()])?);
    let last = queue.marker(&[])?;
    // The release may wait for the work.
    std::thread::scope(|scope| {
        scope.spawn(move || drop(queue));
        flag.is(rig, 0, "behind the gate").and(open(&gate))
    })?;
    last.wait()?;
    flag.is(rig, 1, "after the wait")
}
