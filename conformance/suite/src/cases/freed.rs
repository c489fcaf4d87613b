//! Freed memory: nothing reuses it too early, and no queue waits because of it.

use urchin_client::abi::*;
use urchin_client::{Allocation, Kind, Queue, Transfer};

use super::usm::ask;
use super::{KIB, MIB};
use crate::Demand::Urchin;
use crate::case::Catalog;
use crate::outcome::{Outcome, same_bytes};
use crate::rig::{Rig, open};
use crate::script::{noise, repeated};
use crate::spinner::{LATE_BYTES, Spinner};
use crate::stream::NativeStream;

pub fn add(catalog: &mut Catalog) {
    let rule = "After a free, a queue's finish does not wait for another queue's kernel.";
    for kind in Kind::USM {
        catalog.code(format!("freed/running-kernel/{kind}"), Urchin, rule, move |rig| {
            // Small, too large for the cache to keep, and more than all that it may hold.
            [64 * KIB, 65 * MIB, 260 * MIB]
                .into_iter()
                .try_for_each(|size| beside_a_kernel(rig, kind, size))
        });
    }
    let rule = "A context's first fills and copies do not wait for another queue's kernel.";
    catalog.code("freed/running-kernel/first-use", Urchin, rule, first_use);
    let rule =
        "Memory is not reused while a kernel runs that was enqueued before it was allocated.";
    catalog.code("freed/running-kernel/indirect", Urchin, rule, reached_through_memory);
    let rule = "Memory is not reused while a queue of another context has work on it.";
    catalog.code("freed/other-context", Urchin, rule, other_context);
    let rule = "Memory is not reused while the application's own work on a stream may use it.";
    catalog.code("freed/native/stream", Urchin, rule, |rig| native_work(rig, true));
    catalog.code("freed/native/command", Urchin, rule, |rig| native_work(rig, false));
}

fn fill(queue: &Queue, memory: &Allocation, pattern: &[u8], size: usize) -> Outcome {
    Ok(trusting!(queue.submit(&Transfer::Fill { dst: memory.start(), pattern, size }))?)
}

fn beside_a_kernel(rig: &Rig, kind: Kind, size: usize) -> Outcome {
    let (mut spinner, busy, queue) = (Spinner::new(rig)?, rig.new_queue(0)?, rig.new_queue(0)?);
    let (before, during) = (rig.allocate(kind, size)?, rig.allocate(kind, size)?);
    let small = rig.allocate(Kind::Device, 64)?;
    let use_and_free = |memory: Allocation| fill(&queue, &memory, &[1], 64 * KIB);
    use_and_free(before)?;
    spinner.start(&busy, &[])?;
    queue.finish()?;
    use_and_free(during)?;
    queue.finish()?;
    for round in 0..20 {
        fill(&queue, &small, &[round], 64)?;
        queue.marker(&[])?.wait()?;
        rig.holds("memory beside the kernel", &small, &[round; 64])?;
    }
    drop(queue);
    spinner.stop()
}

fn first_use(rig: &Rig) -> Outcome {
    const SIZE: usize = 12 * MIB;
    let (mut spinner, busy, fresh) =
        (Spinner::new(rig)?, rig.new_queue(0)?, rig.with_new_context()?);
    spinner.start(&busy, &[])?;
    let later = rig.with_new_context()?;
    for rig in [&fresh, &later] {
        let (from, to) = (rig.allocate(Kind::Device, SIZE)?, rig.allocate(Kind::Device, SIZE)?);
        fill(&rig.queue, &from, &[1, 2, 3], SIZE)?;
        let (dst, src, height) = (to.start(), from.start().cast_const(), SIZE / 4098);
        let copy = Transfer::Copy2D { dst, dst_pitch: 6, src, src_pitch: 4098, width: 6, height };
        trusting!(rig.queue.submit(&copy))?;
        rig.queue.finish()?;
        let found = rig.queue.read(&to, 0, 6 * height)?;
        same_bytes("the copy", &found, &repeated(&[1, 2, 3], 6 * height))?;
        // Each of these takes pinned or device memory of the adapter's own.
        fill(&rig.queue, &to, &noise(0, 1000), 1000 * KIB)?;
        for size in [100, 8 * MIB] {
            rig.queue.write(&to, 0, &noise(1, size))?;
            same_bytes("an upload", &rig.queue.read(&to, 0, size)?, &noise(1, size))?;
        }
    }
    spinner.stop()
}

/// Allocations of the size that was just freed, each with bytes of its own.
struct Successors(Vec<Allocation>);

impl Successors {
    fn new(rig: &Rig, kind: Kind, size: usize) -> Outcome<Self> {
        let all = (0..4).map(|salt| rig.holding(kind, &noise(salt, size)));
        Ok(Self(all.collect::<Outcome<_>>()?))
    }

    fn are_untouched(&self, rig: &Rig) -> Outcome {
        self.0.iter().enumerate().try_for_each(|(salt, memory)| {
            rig.holds("a later allocation", memory, &noise(salt, memory.size()))
        })
    }
}

fn reached_through_memory(rig: &Rig) -> Outcome {
    let (mut spinner, queue) = (Spinner::new(rig)?, rig.new_queue(0)?);
    for is_freed in [false, true] {
        let gate = rig.gate(&queue)?;
        spinner.start(&queue, &[])?;
        let memory = rig.allocate(Kind::Device, LATE_BYTES.len())?;
        spinner.point_at(memory.start());
        open(&gate)?;
        gate.event().wait()?;
        let kept = Some(memory).filter(|_| !is_freed);
        let successors = Successors::new(rig, Kind::Device, LATE_BYTES.len())?;
        spinner.stop()?;
        successors.are_untouched(rig)?;
        kept.iter()
            .try_for_each(|memory| rig.holds("what the kernel wrote", memory, &LATE_BYTES))?;
    }
    Ok(())
}

fn other_context(rig: &Rig) -> Outcome {
    let other = rig.with_new_context()?;
    for (kind, is_gated) in Kind::USM.into_iter().flat_map(|kind| [(kind, false), (kind, true)]) {
        let freed = rig.allocate(kind, MIB)?;
        // A context that does not know the memory takes it for the host's.
        let known: ur_usm_type_t = ask(&other.context, freed.start(), UR_USM_ALLOC_INFO_TYPE)?;
        if known == UR_USM_TYPE_UNKNOWN && kind == Kind::Device {
            continue;
        }
        let gate = is_gated.then(|| other.gate(&other.queue)).transpose()?;
        fill(&other.queue, &freed, &[1], MIB)?;
        drop(freed);
        let successors = Successors::new(rig, kind, MIB)?;
        gate.iter().try_for_each(open)?;
        other.queue.finish()?;
        successors.are_untouched(rig)?;
    }
    Ok(())
}

fn native_work(rig: &Rig, is_exposed: bool) -> Outcome {
    let (queue, source) = (rig.new_queue(0)?, rig.holding(Kind::Device, &vec![1; MIB])?);
    rig.queue.finish()?;
    let stream = is_exposed.then(|| NativeStream::of(rig, &queue)).transpose()?;
    let freed = rig.allocate(Kind::Device, MIB)?;
    match &stream {
        Some(stream) => stream.copy(freed.start(), source.start(), MIB)?,
        None => drop(rig.native_copy(&queue, (freed.start(), source.start(), MIB), &[])?),
    }
    drop(freed);
    let successors = Successors::new(rig, Kind::Device, MIB)?;
    queue.finish()?;
    successors.are_untouched(rig)
}
