//! Allocations: their alignment, what is known of them, hints, pools and reuse.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{Command, Context, GraphOptions, Kind, Object, Plain, Transfer};

use super::{KIB, MIB};
use crate::Demand::{Spec, Urchin};
use crate::case::Catalog;
use crate::outcome::{Outcome, same, same_bytes, supported};
use crate::rig::{Rig, open};
use crate::script::{noise, repeated};

pub fn add(catalog: &mut Catalog) {
    for kind in Kind::USM {
        let mut add = |name: &str, demand, rule, code: fn(&Rig, Kind) -> Outcome| {
            catalog.code(format!("usm/{name}/{kind}"), demand, rule, move |rig| {
                supported(rig.device.has_memory(kind)?, &format!("{kind} memory"))?;
                code(rig, kind)
            });
        };
        add(
            "alignment",
            Spec,
            "An allocation has the alignment that was asked for.",
            |rig, kind| aligned(rig, kind, 0..7),
        );
        add(
            "page-alignment",
            Urchin,
            "An alignment may be as large as a huge page.",
            |rig, kind| aligned(rig, kind, 7..22),
        );
        add("info", Spec, "Any pointer into an allocation tells its kind, base and size.", info);
        add(
            "distinct",
            Spec,
            "Live allocations share no byte, also where memory is reused.",
            distinct,
        );
        add("hints", Spec, "Prefetching and advice change no byte.", hints);
        add(
            "pool",
            Spec,
            "Memory from a pool works, names its pool, and is zero if the pool says so.",
            pool,
        );
        add(
            "free-in-flight",
            Urchin,
            "Freed memory is not handed out while earlier work still uses it.",
            free_in_flight,
        );
    }
    catalog.code(
        "usm/info/pageable",
        Spec,
        "Plain memory is of unknown type, which is no error.",
        |rig| {
            let plain = rig.allocate(Kind::Pageable, 64)?;
            same(
                "the type",
                ask(&rig.context, plain.at(5), UR_USM_ALLOC_INFO_TYPE)?,
                UR_USM_TYPE_UNKNOWN,
            )
        },
    );
    catalog.code(
        "usm/shared-on-the-host",
        Spec,
        "The host and the device see each other's writes to shared memory.",
        shared,
    );
    catalog.code("usm/context-copy", Spec, "A context copies without a queue.", context_copy);
    catalog.code(
        "graph/usm/hints",
        Spec,
        "Recorded prefetching and advice change no byte.",
        recorded_hints,
    );
}

pub fn ask<T: Plain + Default>(
    context: &Context,
    pointer: *const u8,
    query: ur_usm_alloc_info_t,
) -> Outcome<T> {
    let mut answer = T::default();
    let (size, out) = (size_of::<T>(), (&raw mut answer).cast::<c_void>());
    ur!(
        context,
        urUSMGetMemAllocInfo(context.raw(), pointer.cast(), query, size, out, null_mut())
    )?;
    Ok(answer)
}

fn aligned(rig: &Rig, kind: Kind, powers: std::ops::Range<u32>) -> Outcome {
    for align in powers.map(|power| 1 << power) {
        let memory = rig.context.allocate_with(&rig.device, kind, 100, align, None)?;
        require!(
            memory.start().addr().is_multiple_of(align as usize),
            "{:?} is not aligned to {align}",
            memory.start()
        );
        rig.queue.write(&memory, 0, &noise(0, 100))?;
        rig.holds("the allocation", &memory, &noise(0, 100))?;
        same(
            "the base",
            ask(&rig.context, memory.at(99), UR_USM_ALLOC_INFO_BASE_PTR)?,
            memory.start(),
        )?;
    }
    Ok(())
}

fn info(rig: &Rig, kind: Kind) -> Outcome {
    let expected = match kind {
        Kind::Device => UR_USM_TYPE_DEVICE,
        Kind::Shared => UR_USM_TYPE_SHARED,
        _ => UR_USM_TYPE_HOST,
    };
    let (memory, context) = (rig.allocate(kind, 1000)?, &rig.context);
    for pointer in [0, 1, 999].map(|offset| memory.at(offset)) {
        same("the type", ask(context, pointer, UR_USM_ALLOC_INFO_TYPE)?, expected)?;
        same("the base", ask(context, pointer, UR_USM_ALLOC_INFO_BASE_PTR)?, memory.start())?;
        let size: usize = ask(context, pointer, UR_USM_ALLOC_INFO_SIZE)?;
        require!(size >= 1000, "an allocation of 1000 bytes has the size {size}");
        if kind != Kind::Host {
            same("the device", ask(context, pointer, UR_USM_ALLOC_INFO_DEVICE)?, rig.device.raw())?;
        }
    }
    Ok(())
}

fn distinct(rig: &Rig, kind: Kind) -> Outcome {
    let (mut random, mut live) = (fastrand::Rng::with_seed(1), Vec::new());
    for salt in 0..150 {
        let size = [1, 100, 4 * KIB, 4 * KIB + 100, 70 * KIB][random.usize(..5)];
        live.push((rig.holding(kind, &noise(salt, size))?, salt));
        if random.bool() {
            live.swap_remove(random.usize(..live.len()));
        }
    }
    live.iter().try_for_each(|(memory, salt)| {
        rig.holds("an allocation", memory, &noise(*salt, memory.size()))
    })
}

fn hint_commands(start: *const u8, size: usize) -> [Command<'static>; 4] {
    [
        Command::Prefetch { start, size, flags: UR_USM_MIGRATION_FLAG_HOST_TO_DEVICE },
        Command::Advise { start, size, advice: UR_USM_ADVICE_FLAG_SET_READ_MOSTLY },
        Command::Advise { start, size, advice: UR_USM_ADVICE_FLAG_CLEAR_READ_MOSTLY },
        Command::Prefetch { start, size, flags: UR_USM_MIGRATION_FLAG_DEVICE_TO_HOST },
    ]
}

fn hints(rig: &Rig, kind: Kind) -> Outcome {
    let bytes = noise(0, 20 * KIB);
    let memory = rig.holding(kind, &bytes)?;
    for hint in hint_commands(memory.at(3), 9 * KIB) {
        trusting!(rig.queue.command(&hint, &[]))?.wait()?;
    }
    rig.holds("the memory", &memory, &bytes)
}

fn recorded_hints(rig: &Rig) -> Outcome {
    let memory = rig.holding(Kind::Shared, &[0; 9000])?;
    let fill = Command::Usm(Transfer::Fill { dst: memory.start(), pattern: &[1, 2], size: 9000 });
    let (graph, mut after) = (rig.graph(GraphOptions::default())?, Vec::new());
    for command in [fill].into_iter().chain(hint_commands(memory.start(), 9000)) {
        after = vec![trusting!(graph.record(&command, &after))?];
    }
    graph.finalize()?;
    rig.queue.replay(&graph, &[])?.wait()?;
    rig.holds("the memory", &memory, &repeated(&[1, 2], 9000))
}

pub fn create_pool(
    context: &Context,
    flags: ur_usm_pool_flags_t,
) -> urchin_client::Result<Object<ur_usm_pool_handle_t>> {
    let mut desc =
        ur_usm_pool_desc_t { stype: UR_STRUCTURE_TYPE_USM_POOL_DESC, pNext: null(), flags };
    trusting!(Object::create(context.adapter(), |pool| {
        urchin_client::call!(context.adapter(), urUSMPoolCreate(context.raw(), &mut desc, pool))
    }))
}

fn pool(rig: &Rig, kind: Kind) -> Outcome {
    rig.needs(UR_DEVICE_INFO_USM_POOL_SUPPORT, "pools")?;
    let pool = create_pool(&rig.context, UR_USM_POOL_FLAG_ZERO_INITIALIZE_BLOCK)?;
    same("the pool's context", pool.info(UR_USM_POOL_INFO_CONTEXT)?, rig.context.raw())?;
    // The second round may get the first one's memory.
    for _ in 0..2 {
        let memory = rig.context.allocate_with(&rig.device, kind, 5000, 0, Some(&pool))?;
        same(
            "the allocation's pool",
            ask(&rig.context, memory.start(), UR_USM_ALLOC_INFO_POOL)?,
            pool.raw(),
        )?;
        rig.holds("new memory", &memory, &[0; 5000])?;
        rig.queue.write(&memory, 0, &noise(0, 5000))?;
        rig.holds("written memory", &memory, &noise(0, 5000))?;
    }
    Ok(())
}

fn free_in_flight(rig: &Rig, kind: Kind) -> Outcome {
    for size in [4 * KIB, MIB] {
        let (freed, witness) =
            (rig.allocate(kind, size)?, rig.holding(Kind::Device, &vec![0; size])?);
        let queue = rig.new_queue(0)?;
        let gate = rig.gate(&queue)?;
        trusting!(queue.submit(&Transfer::Fill { dst: freed.start(), pattern: &[1], size }))?;
        trusting!(queue.submit(&Transfer::Copy {
            dst: witness.start(),
            src: freed.start(),
            size
        }))?;
        drop(freed);
        let later: Vec<_> = (0..4).map(|salt| rig.holding(kind, &noise(salt, size))).collect();
        open(&gate)?;
        queue.finish()?;
        rig.holds("what the work copied", &witness, &vec![1; size])?;
        for (salt, memory) in later.into_iter().enumerate() {
            rig.holds("a later allocation", &memory?, &noise(salt, size))?;
        }
    }
    Ok(())
}

fn shared(rig: &Rig) -> Outcome {
    let (memory, mut expected) = (rig.allocate(Kind::Shared, 9000)?, noise(0, 9000));
    // SAFETY: the host reaches shared memory, and does so only while no work is in flight.
    let view = || unsafe { std::slice::from_raw_parts_mut(memory.start(), 9000) };
    view().copy_from_slice(&expected);
    rig.holds("what the device reads", &memory, &expected)?;
    trusting!(
        rig.queue
            .enqueue(&Transfer::Fill { dst: memory.at(10), pattern: &[1, 2, 3], size: 6000 }, &[])
    )?
    .wait()?;
    expected[10..6010].copy_from_slice(&repeated(&[1, 2, 3], 6000));
    same_bytes("what the host reads", view(), &expected)
}

fn context_copy(rig: &Rig) -> Outcome {
    rig.needs(UR_DEVICE_INFO_USM_CONTEXT_MEMCPY_SUPPORT_EXP, "copies by a context")?;
    let bytes = noise(0, 5000);
    let (host, device) = (rig.holding(Kind::Host, &bytes)?, rig.holding(Kind::Device, &[0; 5000])?);
    ur!(
        rig,
        urUSMContextMemcpyExp(rig.context.raw(), device.start().cast(), host.start().cast(), 5000)
    )?;
    rig.holds("the copy", &device, &bytes)
}
