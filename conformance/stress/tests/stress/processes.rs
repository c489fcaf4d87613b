//! What a process pays for its queues, what a forked child may do, and the cache's switch.

use std::time::{Duration, Instant};
use std::{panic, thread};

use urchin_abi::*;
use urchin_client::{Kind, Result};
use urchin_testkit::{Simulator, Target};

use crate::rig::{Rig, fill, in_child_with, resident_bytes};
use crate::{on_simulations, on_targets};

/// Polls `is_so` for a minute at the most.
fn comes_true(mut is_so: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !is_so() {
        if start.elapsed() > Duration::from_secs(60) {
            return false;
        }
        thread::sleep(Duration::from_millis(5));
    }
    true
}

/// Work for each of Urchin's threads: a large fill, a host task and a free in flight.
fn use_every_thread(rig: &Rig, byte: u8) -> Result {
    const SIZE: usize = (4 << 20) + 1;
    let queue = rig.context.queue(&rig.device, 0)?;
    let memory = rig.context.allocate(&rig.device, Kind::Device, SIZE)?;
    fill(&queue, &rig.context.allocate(&rig.device, Kind::Device, 65 << 20)?, &[1], &[])?;
    queue.host_task(&[], || ())?;
    fill(&queue, &memory, &[byte], &[])?;
    queue.finish()?;
    assert!(queue.read(&memory, 0, SIZE)? == vec![byte; SIZE]);
    Ok(())
}

/// No vendor's driver works in a forked child, so this is the host backend's alone.
#[test]
fn a_forked_child_fills_on_a_new_queue() {
    Target::Host.in_child(|| {
        let rig = Rig::new();
        for _ in 0..3 {
            use_every_thread(&rig, 1).unwrap();
            // SAFETY: the child calls only Urchin and the allocator, and never returns.
            let child = unsafe { libc::fork() };
            if child == 0 {
                let work = || use_every_thread(&rig, 2).and(use_every_thread(&Rig::new(), 3));
                let worked = panic::catch_unwind(panic::AssertUnwindSafe(|| work().unwrap()));
                // SAFETY: it ends the child, with none of the parent's exit handlers.
                unsafe { libc::_exit(worked.is_err().into()) };
            }
            let mut status = 0;
            // SAFETY: the child is this test's, and the output is writable.
            if !comes_true(|| unsafe { libc::waitpid(child, &mut status, libc::WNOHANG) } == child)
            {
                // SAFETY: the child has not been waited for, so its number is still its own.
                unsafe { libc::kill(child, libc::SIGKILL) };
                panic!("the child hangs");
            }
            assert_eq!(status, 0);
        }
    });
}

on_targets!(a_queues_cost_stays_flat_among_10_000: host = Host, cuda = SimCuda);
fn a_queues_cost_stays_flat_among_10_000(target: Target) {
    /// The processor time of this thread, which a loaded machine does not stretch.
    fn thread_time() -> f64 {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the output is writable.
        unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
        time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
    }
    target.in_child(|| {
        let (rig, mut queues) = (Rig::new(), Vec::new());
        // The least time of ten batches, and the bytes, that 1,000 more queues take.
        let mut add_1000 = || {
            let before = resident_bytes();
            let batches = (0..10).map(|_| {
                let start = thread_time();
                let flags = [0, UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE].repeat(50);
                queues.extend(
                    flags.into_iter().map(|it| rig.context.queue(&rig.device, it).unwrap()),
                );
                (0..20).for_each(|_| drop(rig.allocate(Kind::Device, 64)));
                thread_time() - start
            });
            (batches.fold(f64::MAX, f64::min), resident_bytes().saturating_sub(before))
        };
        let costs: Vec<_> = (0..10).map(|_| add_1000()).collect();
        let (first, last) = (costs[0], costs[9]);
        assert!(last.0 < 4.0 * first.0 && last.1 < 2 * first.1 + (1 << 20), "{costs:?}");
    });
}

on_simulations!(with_the_cache_off_each_free_reaches_the_driver);
fn with_the_cache_off_each_free_reaches_the_driver(target: Target) {
    in_child_with(target, ("URCHIN_CACHE_MEMORY", "0"), || {
        let (rig, simulator) = (Rig::new(), Simulator::of(target).unwrap());
        for kind in Kind::USM {
            // Urchin's own staging memory is taken by the first round.
            fill(&rig.queue, &rig.allocate(kind, 999), &[1], &[]).unwrap().wait().unwrap();
            rig.queue.finish().unwrap();
            let memory = rig.allocate(kind, 5000);
            let with_it = simulator.allocated_bytes();
            // A sanitizer has to see the free before the program's next launch.
            drop(memory);
            assert!(simulator.allocated_bytes() <= with_it - 5000, "idle {kind} memory is kept");
            let memory = rig.allocate(kind, 1 << 20);
            fill(&rig.queue, &memory, &[1], &[]).unwrap();
            let with_it = simulator.allocated_bytes();
            drop(memory);
            let is_gone = comes_true(|| simulator.allocated_bytes() <= with_it - (1 << 20));
            assert!(is_gone, "{kind} memory that was freed in flight is kept");
        }
    });
}
