//! Memory that is freed on a queue, when commands fail and when its pool goes.

use std::ptr::{null, null_mut};
use std::thread::sleep;
use std::time::Duration;

use urchin_abi::*;
use urchin_client::{Event, Kind, Object, Queue, Transfer, WaitList, call};
use urchin_testkit::{Fault, Simulator, Target};

use crate::on_simulations;
use crate::rig::{self, Rig};

const SIZE: usize = 24_000;

fn allocate(queue: &Queue, pool: ur_usm_pool_handle_t, size: usize) -> *mut u8 {
    let (adapter, queue, mut start) = (queue.adapter(), queue.raw(), null_mut());
    let out = &raw mut start;
    // SAFETY: the handles are live, and the output is writable.
    unsafe {
        call!(
            adapter,
            urEnqueueUSMDeviceAllocExp(queue, pool, size, null(), 0, null(), out, null_mut())
        )
    }
    .unwrap();
    start.cast()
}

fn free(queue: &Queue, start: *mut u8, after: &[&Event]) {
    let (adapter, queue, waits) = (queue.adapter(), queue.raw(), WaitList::new(after));
    let (count, events) = (waits.count(), waits.events());
    // SAFETY: the handles are live.
    unsafe {
        call!(
            adapter,
            urEnqueueUSMFreeExp(queue, null_mut(), start.cast(), count, events, null_mut())
        )
    }
    .unwrap();
}

fn fill(queue: &Queue, dst: *mut u8, byte: u8) -> Event {
    // SAFETY: the block has this size, and stays the context's until the context ends.
    unsafe { queue.enqueue(&Transfer::Fill { dst, pattern: &[byte], size: SIZE }, &[]) }.unwrap()
}

on_simulations!(a_free_that_fails_still_follows_the_work_on_its_block);
fn a_free_that_fails_still_follows_the_work_on_its_block(target: Target) {
    target.in_child(|| {
        let simulator = Simulator::of(target).unwrap();
        let mut spoiled = Vec::new();
        for fails_through_wait in [false, true] {
            let outcomes = (1..=12).map(|n| (n, is_spoiled(&simulator, fails_through_wait, n)));
            let failed = Vec::from_iter(outcomes.filter_map(|(n, is)| Some((n, is?))));
            assert!(!failed.is_empty(), "no free failed");
            spoiled.extend(failed.iter().filter(|it| it.1).map(|it| (fails_through_wait, it.0)));
        }
        assert_eq!(spoiled, []);
    });
}

/// Whether a block's first owner writes over its second, if the `n`-th driver call fails the free.
fn is_spoiled(simulator: &Simulator, fails_through_wait: bool, n: u64) -> Option<bool> {
    let rig = Rig::new();
    let (queue, other, unrelated) =
        (&rig.queue, rig.another_queue(), rig.allocate(Kind::Device, 4));
    let block = allocate(&other, null_mut(), SIZE);
    (0..15).for_each(|_| drop(fill(&other, block, 7)));
    let mut last = fill(&other, block, 7);
    let gate = rig.another_queue().gate().unwrap();
    if fails_through_wait {
        last = rig::fill(&other, &unrelated, &[1], &[gate.event()]).unwrap();
    }
    free(queue, block, &[gate.event(), &last]);
    assert_eq!(allocate(queue, null_mut(), SIZE), block);
    simulator.fail_call(n, Fault::Unknown);
    assert!(gate.open());
    let outcome = queue.finish();
    simulator.fail_call(0, Fault::Unknown);
    fill(queue, block, 9).wait().unwrap();
    // It may report the failure too.
    let _ = other.finish();
    let mut found = vec![0; SIZE];
    let read = Transfer::Copy { dst: found.as_mut_ptr(), src: block, size: SIZE };
    // SAFETY: both have this size, and the copy has ended on return.
    unsafe { queue.enqueue(&read, &[]) }.unwrap().wait().unwrap();
    outcome.err().map(|_| found.contains(&7))
}

on_simulations!(a_released_pool_gives_up_what_its_threshold_kept);
fn a_released_pool_gives_up_what_its_threshold_kept(target: Target) {
    // More than the context's cache keeps.
    const LARGE: usize = 65 << 20;
    target.in_child(|| {
        let (rig, simulator) = (Rig::new(), Simulator::of(target).unwrap());
        let (adapter, context, device) = (rig.queue.adapter(), rig.context.raw(), rig.device.raw());
        let limits = ur_usm_pool_limits_desc_t {
            stype: UR_STRUCTURE_TYPE_USM_POOL_LIMITS_DESC,
            pNext: null(),
            maxPoolableSize: 0,
            minDriverAllocSize: 2 * LARGE,
        };
        let (stype, next) = (UR_STRUCTURE_TYPE_USM_POOL_DESC, (&raw const limits).cast());
        let mut desc = ur_usm_pool_desc_t { stype, pNext: next, flags: 0 };
        // SAFETY: the handles are live, and the call gives a pool of this adapter's.
        let pool = unsafe {
            Object::<ur_usm_pool_handle_t>::create(adapter, |pool| {
                call!(adapter, urUSMPoolCreateExp(context, device, &mut desc, pool))
            })
        }
        .unwrap();
        free(&rig.queue, allocate(&rig.queue, pool.raw(), LARGE), &[]);
        rig.queue.finish().unwrap();
        // Lets the background thread that watched the free end.
        sleep(Duration::from_millis(50));
        let is_kept = || simulator.allocated_bytes() >= LARGE as u64;
        assert!(is_kept());
        drop(pool);
        (0..5000).take_while(|_| is_kept()).for_each(|_| sleep(Duration::from_millis(2)));
        assert!(!is_kept());
    });
}
