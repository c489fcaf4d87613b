//! The threads that share a job on the CPU.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use urchin_transfer::cpu::team::{Dealing, FOR_KERNELS, FOR_TRANSFERS, Team};

fn does_each_part_once(team: &'static Team, count: usize, dealing: Dealing) -> bool {
    let calls: Vec<AtomicUsize> = (0..count).map(|_| 0.into()).collect();
    team.run(count, dealing, &|index| _ = calls[index].fetch_add(1, Relaxed));
    calls.iter().all(|calls| calls.load(Relaxed) == 1)
}

/// Whether two parts of a job run at the same time, where there is a second core.
fn gets_help(team: &'static Team) -> bool {
    let (wanted, started) = (team.threads().min(2), AtomicUsize::new(0));
    let patience = Instant::now() + Duration::from_secs(60);
    team.run(wanted, Dealing::InOrder, &|_| {
        started.fetch_add(1, Relaxed);
        while started.load(Relaxed) < wanted && Instant::now() < patience {
            thread::sleep(Duration::from_millis(1));
        }
    });
    Instant::now() < patience
}

#[test]
fn several_callers_share_the_team() {
    thread::scope(|scope| {
        for dealing in [Dealing::InOrder, Dealing::InShares].repeat(3) {
            scope.spawn(move || {
                assert!((0..200).all(|count| does_each_part_once(&FOR_TRANSFERS, count, dealing)));
            });
        }
    });
}

#[test]
fn a_panic_reaches_the_caller_after_the_last_part_has_ended() {
    let ended = AtomicUsize::new(0);
    let work = |index: usize| {
        if index.is_multiple_of(2) {
            std::panic::resume_unwind(Box::new("a fault"));
        }
        thread::sleep(Duration::from_millis(2));
        ended.fetch_add(1, Relaxed);
    };
    let run = || FOR_TRANSFERS.run(16, Dealing::InShares, &work);
    let payload = catch_unwind(AssertUnwindSafe(run)).unwrap_err();
    assert_eq!((payload.downcast_ref(), ended.load(Relaxed)), (Some(&"a fault"), 8));
    assert!(gets_help(&FOR_TRANSFERS));
}

#[test]
fn the_child_of_a_fork_starts_helpers_of_its_own() {
    // In a process of its own, so that no other test's thread holds a lock of libc's at the fork.
    urchin_testkit::in_child(
        "fork",
        |_| {},
        || {
            assert!(gets_help(&FOR_KERNELS));
            // SAFETY: the child uses only the team, and ends without the parent's exit handlers.
            let status = unsafe {
                let (child, mut status) = (libc::fork(), -1);
                if child == 0 {
                    let works = does_each_part_once(&FOR_KERNELS, 100, Dealing::InShares);
                    libc::_exit(i32::from(!(works && gets_help(&FOR_KERNELS))));
                }
                libc::waitpid(child, &mut status, 0);
                status
            };
            assert_eq!(status, 0);
        },
    );
}
