//! Memory that is allocated and freed in a queue's order, and its pools.

use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{Event, Kind, Object, Queue, Transfer, WaitList};

use super::usm::ask;
use super::{KIB, MIB};
use crate::Demand::{Spec, Urchin};
use crate::case::Catalog;
use crate::outcome::{Outcome, same, same_bytes, supported};
use crate::rig::{Rig, open};

type Pool = Object<ur_usm_pool_handle_t>;

const SIZE: usize = 64 * KIB;
const OUT_OF_ORDER: ur_queue_flags_t = UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE;

pub fn add(catalog: &mut Catalog) {
    let rule = "Memory that is allocated on a queue has its kind, and holds what is written to it.";
    for kind in Kind::USM {
        catalog.code(format!("ordered/{kind}"), Spec, rule, move |rig| round_trip(rig, kind));
    }
    let rule = "A block is reused at once by an allocation that follows its free, and by no other.";
    catalog.code("ordered/reuse/in-order", Urchin, rule, reuse_in_order);
    catalog.code("ordered/reuse/out-of-order", Urchin, rule, reuse_out_of_order);
    let rule = "A pool counts its memory, and keeps what its threshold and a trim allow.";
    catalog.code("ordered/pool/counters", Urchin, rule, counters);
    let rule = "A pool refuses what exceeds its size, and zeroes reused memory if it is asked to.";
    catalog.code("ordered/pool/options", Urchin, rule, options);
    let rule =
        "A device's queues use its current pool, and its default one once that is destroyed.";
    catalog.code("ordered/pool/current", Urchin, rule, current_pool);
    let rule = "A refused allocation or free names its cause and changes nothing.";
    catalog.code("ordered/bad-input", Urchin, rule, bad_input);
}

/// Gives the address and the event.
fn allocate(
    rig: &Rig,
    (queue, pool): (&Queue, Option<&Pool>),
    (kind, size): (Kind, usize),
    after: &[&Event],
) -> Outcome<(*mut u8, Event)> {
    rig.needs(UR_DEVICE_INFO_ASYNC_USM_ALLOCATIONS_SUPPORT_EXP, "allocation on queues")?;
    let (mut start, waits) = (null_mut(), WaitList::new(after));
    let (queue, pool, out) = (queue.raw(), pool.map_or(null_mut(), Pool::raw), &raw mut start);
    let (count, events) = (waits.count(), waits.events());
    let event = rig.create(|event| match kind {
        Kind::Device => ur!(
            rig,
            urEnqueueUSMDeviceAllocExp(queue, pool, size, null(), count, events, out, event)
        ),
        Kind::Shared => ur!(
            rig,
            urEnqueueUSMSharedAllocExp(queue, pool, size, null(), count, events, out, event)
        ),
        _ => {
            ur!(rig, urEnqueueUSMHostAllocExp(queue, pool, size, null(), count, events, out, event))
        }
    })?;
    Ok((start.cast(), event))
}

fn block(rig: &Rig, queue: &Queue, pool: Option<&Pool>, after: &[&Event]) -> Outcome<*mut u8> {
    Ok(allocate(rig, (queue, pool), (Kind::Device, SIZE), after)?.0)
}

fn free(rig: &Rig, queue: &Queue, start: *mut u8, after: &[&Event]) -> Outcome<Event> {
    let waits = WaitList::new(after);
    let (count, events) = (waits.count(), waits.events());
    rig.create(|event| {
        ur!(rig, urEnqueueUSMFreeExp(queue.raw(), null_mut(), start.cast(), count, events, event))
    })
}

fn free_plainly(rig: &Rig, queue: &Queue, start: *mut u8) -> urchin_client::Result {
    ur!(rig, urEnqueueUSMFreeExp(queue.raw(), null_mut(), start.cast(), 0, null(), null_mut()))
}

fn fill(queue: &Queue, dst: *mut u8, byte: u8, after: &[&Event]) -> Outcome<Event> {
    Ok(trusting!(queue.enqueue(&Transfer::Fill { dst, pattern: &[byte], size: SIZE }, after))?)
}

fn holds(queue: &Queue, src: *const u8, byte: u8) -> Outcome {
    let mut found = vec![!byte; SIZE];
    trusting!(queue.enqueue(&Transfer::Copy { dst: found.as_mut_ptr(), src, size: SIZE }, &[]))?
        .wait()?;
    same_bytes("the block", &found, &vec![byte; SIZE])
}

fn create_pool(
    rig: &Rig,
    flags: ur_usm_pool_flags_t,
    most: usize,
    threshold: usize,
) -> Outcome<Pool> {
    rig.needs(UR_DEVICE_INFO_ASYNC_USM_ALLOCATIONS_SUPPORT_EXP, "allocation on queues")?;
    let limits = ur_usm_pool_limits_desc_t {
        stype: UR_STRUCTURE_TYPE_USM_POOL_LIMITS_DESC,
        pNext: null(),
        maxPoolableSize: most,
        minDriverAllocSize: threshold,
    };
    let (next, flags) =
        ((&raw const limits).cast(), flags | UR_USM_POOL_FLAG_USE_NATIVE_MEMORY_POOL_EXP);
    let mut desc =
        ur_usm_pool_desc_t { stype: UR_STRUCTURE_TYPE_USM_POOL_DESC, pNext: next, flags };
    rig.create(|pool| {
        ur!(rig, urUSMPoolCreateExp(rig.context.raw(), rig.device.raw(), &mut desc, pool))
    })
}

fn round_trip(rig: &Rig, kind: Kind) -> Outcome {
    supported(rig.device.has_memory(kind)?, &format!("{kind} memory"))?;
    let ordinary = rig.allocate(kind, 1)?;
    let kind_of = |start| ask::<ur_usm_type_t>(&rig.context, start, UR_USM_ALLOC_INFO_TYPE);
    for byte in 1..4 {
        let (start, allocated) = allocate(rig, (&rig.queue, None), (kind, SIZE), &[])?;
        same("its kind", kind_of(start)?, kind_of(ordinary.start())?)?;
        fill(&rig.queue, start, byte, &[&allocated])?;
        holds(&rig.queue, start, byte)?;
        free(rig, &rig.queue, start, &[])?;
    }
    Ok(rig.queue.finish()?)
}

fn reuse_in_order(rig: &Rig) -> Outcome {
    let (queue, other) = (rig.new_queue(0)?, rig.new_queue(0)?);
    // With no gate, the free leaves no marker. It is first asked about by the other queue.
    for is_gated in [true, false] {
        let first = block(rig, &queue, None, &[])?;
        let gate = is_gated.then(|| rig.gate(&queue)).transpose()?;
        fill(&queue, first, 1, &[])?;
        free_plainly(rig, &queue, first)?;
        let unordered = block(rig, &other, None, &[])?;
        fill(&other, unordered, 2, &[])?.wait()?;
        let ordered = block(rig, &queue, None, &[])?;
        require!(
            !is_gated || (unordered != first && ordered == first),
            "the wrong block was reused"
        );
        fill(&queue, ordered, 3, &[])?;
        gate.iter().try_for_each(open)?;
        holds(&queue, ordered, 3)?;
        holds(&other, unordered, 2)?;
        free(rig, &queue, ordered, &[])?.wait()?;
        free(rig, &queue, unordered, &[])?.wait()?;
    }
    Ok(())
}

fn reuse_out_of_order(rig: &Rig) -> Outcome {
    let (queue, other) = (rig.new_queue(OUT_OF_ORDER)?, rig.new_queue(OUT_OF_ORDER)?);
    let (first, gate) = (block(rig, &queue, None, &[])?, rig.gate(&queue)?);
    let mut freed = free(rig, &queue, first, &[&fill(&queue, first, 1, &[gate.event()])?])?;
    let unordered = block(rig, &queue, None, &[])?;
    require!(unordered != first, "a block was reused under its work");
    for way in ["a wait list", "another queue's barrier", "a barrier after all"] {
        let (on, waits) = match way {
            "a wait list" => (&queue, vec![&freed]),
            "another queue's barrier" => other.barrier(&[&freed]).map(|_| (&other, vec![]))?,
            _ => other.barrier(&[]).map(|_| (&other, vec![]))?,
        };
        let (again, allocated) = allocate(rig, (on, None), (Kind::Device, SIZE), &waits)?;
        require!(again == first, "a block was not reused after {way}");
        freed = free(rig, on, again, &[&allocated])?;
    }
    open(&gate)?;
    Ok(free(rig, &queue, unordered, &[&freed])?.wait()?)
}

fn counters(rig: &Rig) -> Outcome {
    let (pool, queue) = (create_pool(rig, 0, 0, 2 * SIZE + KIB)?, &rig.queue);
    let in_blocks = |what: &str, query, expected: usize| {
        let mut bytes = 0usize;
        ur!(rig, urUSMPoolGetInfoExp(pool.raw(), query, (&raw mut bytes).cast(), null_mut()))?;
        same(what, bytes / SIZE, expected)
    };
    let blocks =
        (0..4).map(|_| block(rig, queue, Some(&pool), &[])).collect::<Outcome<Vec<_>>>()?;
    in_blocks("what is used", UR_USM_POOL_INFO_USED_CURRENT_EXP, 4)?;
    ur!(rig, urUSMFree(rig.context.raw(), blocks[0].cast()))?;
    in_blocks("what is reserved after a plain free", UR_USM_POOL_INFO_RESERVED_CURRENT_EXP, 3)?;
    blocks[1..].iter().try_for_each(|&start| free_plainly(rig, queue, start))?;
    queue.finish()?;
    in_blocks("what is used at the end", UR_USM_POOL_INFO_USED_CURRENT_EXP, 0)?;
    in_blocks("what the threshold keeps", UR_USM_POOL_INFO_RESERVED_CURRENT_EXP, 2)?;
    ur!(rig, urUSMPoolTrimToExp(rig.context.raw(), rig.device.raw(), pool.raw(), SIZE + KIB))?;
    in_blocks("what a trim keeps", UR_USM_POOL_INFO_RESERVED_CURRENT_EXP, 1)?;
    for (mark, now) in
        [(UR_USM_POOL_INFO_USED_HIGH_EXP, 0), (UR_USM_POOL_INFO_RESERVED_HIGH_EXP, 1)]
    {
        in_blocks("a high-water mark", mark, 4)?;
        let mut zero = 0usize;
        ur!(
            rig,
            urUSMPoolSetInfoExp(pool.raw(), mark, (&raw mut zero).cast(), size_of::<usize>())
        )?;
        in_blocks("a high-water mark that was reset", mark, now)?;
    }
    // Lets the background thread that watched the frees end.
    std::thread::sleep(std::time::Duration::from_millis(30));
    let (threshold, mut zero) = (UR_USM_POOL_INFO_RELEASE_THRESHOLD_EXP, 0usize);
    ur!(
        rig,
        urUSMPoolSetInfoExp(pool.raw(), threshold, (&raw mut zero).cast(), size_of::<usize>())
    )?;
    queue.finish()?;
    in_blocks("what a lowered threshold keeps", UR_USM_POOL_INFO_RESERVED_CURRENT_EXP, 0)
}

fn options(rig: &Rig) -> Outcome {
    let (pool, queue) =
        (create_pool(rig, UR_USM_POOL_FLAG_ZERO_INITIALIZE_BLOCK, SIZE, MIB)?, &rig.queue);
    for _ in 0..2 {
        let start = block(rig, queue, Some(&pool), &[])?;
        holds(queue, start, 0)?;
        require!(block(rig, queue, Some(&pool), &[]).is_err(), "the pool grew beyond its size");
        fill(queue, start, 1, &[])?;
        free_plainly(rig, queue, start)?;
    }
    Ok(queue.finish()?)
}

fn current_pool(rig: &Rig) -> Outcome {
    let (pool, context, device) =
        (create_pool(rig, 0, 0, 0)?.into_raw(), rig.context.raw(), rig.device.raw());
    let is_used = |expected: ur_usm_pool_handle_t| {
        let (start, mut current) = (block(rig, &rig.queue, None, &[])?, null_mut());
        ur!(rig, urUSMPoolGetDevicePoolExp(context, device, &mut current))?;
        let own = ask(&rig.context, start, UR_USM_ALLOC_INFO_POOL)?;
        same("the current pool and an allocation's", [current, own], [expected; 2]).map(|()| start)
    };
    let mut default = null_mut();
    ur!(rig, urUSMPoolGetDefaultDevicePoolExp(context, device, &mut default))?;
    ur!(rig, urUSMPoolSetDevicePoolExp(context, device, pool))?;
    let survivor = is_used(pool)?;
    ur!(rig, urUSMPoolDestroyExp(context, device, pool))?;
    require!(
        ur!(rig, urUSMPoolDestroyExp(context, device, default)).is_err(),
        "the default pool was destroyed"
    );
    fill(&rig.queue, survivor, 1, &[])?;
    holds(&rig.queue, survivor, 1)?;
    [survivor, is_used(default)?]
        .into_iter()
        .try_for_each(|start| free_plainly(rig, &rig.queue, start))?;
    Ok(rig.queue.finish()?)
}

fn bad_input(rig: &Rig) -> Outcome {
    let (queue, start) = (&rig.queue, block(rig, &rig.queue, None, &[])?);
    let other = rig.with_new_context()?;
    let foreign = create_pool(&other, 0, 0, 0)?;
    let try_allocate = |pool, size, out| {
        ur!(
            rig,
            urEnqueueUSMDeviceAllocExp(queue.raw(), pool, size, null(), 0, null(), out, null_mut())
        )
    };
    let mut untouched = null_mut();
    let out = &raw mut untouched;
    for (refused, code) in [
        (try_allocate(null_mut(), 0, out), UR_RESULT_ERROR_INVALID_USM_SIZE),
        (try_allocate(null_mut(), usize::MAX, out), UR_RESULT_ERROR_INVALID_USM_SIZE),
        (try_allocate(null_mut(), 1, null_mut()), UR_RESULT_ERROR_INVALID_NULL_POINTER),
        (try_allocate(foreign.raw(), 1, out), UR_RESULT_ERROR_INVALID_VALUE),
        (free_plainly(rig, queue, null_mut()), UR_RESULT_ERROR_INVALID_NULL_POINTER),
        (free_plainly(rig, queue, start.wrapping_add(1)), UR_RESULT_ERROR_INVALID_MEM_OBJECT),
        (free_plainly(rig, &other.queue, start), UR_RESULT_ERROR_INVALID_MEM_OBJECT),
    ] {
        same("the result", refused.map_err(|error| error.code), Err(code))?;
    }
    same("the output of the refused calls", untouched, null_mut())?;
    free_plainly(rig, queue, start)?;
    let again = free_plainly(rig, queue, start).map_err(|error| error.code);
    same("the result of a second free", again, Err(UR_RESULT_ERROR_INVALID_MEM_OBJECT))
}
