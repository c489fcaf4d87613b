//! The executor's memory, fallbacks and failures.

use urchin_hal::Result;
use urchin_hal::backend::{Stream, UsmKind};
use urchin_hal::limits::Limits;
use urchin_hal::memory::MemoryKind::{self, Device, Host, Pageable};
use urchin_hal::step::Step;
use urchin_transfer::executor::{
    Executor, PATTERN_CAP, Prepared, Progress, RING_CAP, Ring, STAGING_CAP,
};
use urchin_transfer::plan::Runs;
use urchin_transfer::plan::StreamState::{self, Busy, Exposed, Idle};
use urchin_transfer::plan::crossover::{COPY_IN_CALLER_MAX, RING_MAX};

use crate::arbitrary::{Placed, Request, Side};
use crate::drivers::{self, CUDA, HIP_WITHOUT_KERNELS};
use crate::fake::Fake;

struct Rig {
    ring: Ring,
    fake: Fake,
    executor: Executor,
}

/// A request in memory, with the bytes that it should leave.
struct Job {
    placed: Placed,
    expected: Vec<u8>,
}

impl Rig {
    fn new(limits: Limits) -> Self {
        let fake = Fake::new(limits);
        Self { ring: Ring::default(), executor: fake.executor(), fake }
    }

    fn job(&self, request: Request) -> Job {
        let machine = &mut self.fake.state().machine;
        let placed = request.place(|kind, size| machine.allocate(kind, size));
        Job { expected: placed.expected(machine), placed }
    }

    /// Overwrites the caller's pattern, as a caller may.
    fn prepare(&self, job: &mut Job) -> Prepared {
        let prepared = self.executor.prepare(&job.placed.transfer(), None).unwrap();
        job.placed.pattern.fill(0xEE);
        prepared
    }

    fn run(&self, prepared: &Prepared) -> Result<Progress> {
        // SAFETY: the machine keeps the job's memory, and each test keeps `prepared` while it runs.
        unsafe { self.executor.run(prepared, &self.fake, Some(&self.ring)) }
    }

    /// `None` if the job would have to be prepared.
    fn issue(&self, job: &Job, state: StreamState) -> Option<Result<Progress>> {
        let Self { ring, fake, executor } = self;
        let transfer = job.placed.transfer();
        let plan = executor.plan(&transfer, state, fake, ring);
        // SAFETY: the machine keeps the job's memory.
        (plan.runs() != Runs::Prepared)
            .then(|| unsafe { executor.issue(&plan, &transfer, fake, ring) })
    }

    fn is_issued(&self, job: &Job, state: StreamState) -> bool {
        self.issue(job, state).transpose().unwrap().is_some()
    }

    fn make_busy(&self) {
        assert!(self.is_issued(&self.job(Request::fill(Side::dense(Device), 1, 64, 1)), Busy));
    }

    fn is_done(&self, job: &Job) -> bool {
        job.placed.destination(&mut self.fake.state().machine) == job.expected
    }

    fn complete(&self, request: Request) {
        let mut job = self.job(request);
        let prepared = self.prepare(&mut job);
        if self.run(&prepared).unwrap() == Progress::Issued {
            self.fake.finish().unwrap();
        }
        assert!(self.is_done(&job), "wrong bytes from {prepared}");
    }
}

fn long_fill() -> Request {
    Request::fill(Side::gapped(Device, 3), 1000, 2500, 8)
}

fn staged(dst: MemoryKind, src: MemoryKind) -> Request {
    Request::copy(Side::gapped(dst, 8), Side::gapped(src, 24), 4000, 300)
}

fn requests_that_need_memory() -> [Request; 3] {
    [long_fill(), staged(Device, Pageable), staged(Pageable, Device)]
}

#[test]
fn transfers_are_exact_whatever_memory_the_driver_refuses() {
    let refusals =
        [&[][..], &[UsmKind::Host], &[UsmKind::Device], &[UsmKind::Host, UsmKind::Device]];
    for limits in drivers::ALL {
        for refused in refusals {
            let Rig { fake, executor, .. } = {
                let rig = Rig::new(limits);
                rig.fake.state().refused_memory = refused.to_vec();
                requests_that_need_memory().into_iter().for_each(|request| rig.complete(request));
                rig
            };
            drop(executor);
            assert_eq!(fake.state().allocated, 0);
        }
    }
}

#[test]
fn the_hot_path_takes_one_command_and_no_memory() {
    let rig = Rig::new(CUDA);
    let job = rig.job(Request::fill(Side::dense(Device), 127, 127 * 320, 1));
    assert!(rig.is_issued(&job, Busy));
    assert!(!rig.is_done(&job));
    rig.fake.finish().unwrap();
    assert!(rig.is_done(&job));
    let state = rig.fake.state();
    assert_eq!((state.machine.steps, state.allocated), (1, 0));
}

#[test]
fn host_work_runs_in_the_caller_only_if_small_and_on_an_idle_stream() {
    let rig = Rig::new(CUDA);
    let small_fill = Request::fill(Side::dense(Pageable), 3, 300, 1);
    for request in [small_fill, Request::copy(Side::dense(Pageable), Side::dense(Device), 300, 1)] {
        let job = rig.job(request);
        rig.make_busy();
        assert!(!rig.is_issued(&job, Busy) && !rig.is_done(&job));
        rig.fake.finish().unwrap();
        assert!(rig.is_issued(&job, Idle) && rig.is_done(&job));
    }
    let large = Request::copy(Side::dense(Host), Side::dense(Pageable), 1 << 20, 1);
    assert!(!rig.is_issued(&rig.job(large), Idle));
    assert!(!rig.is_issued(&rig.job(long_fill()), Idle));
}

#[test]
fn a_short_pageable_copy_is_done_in_its_call_on_an_idle_stream() {
    let rig = Rig::new(CUDA);
    let job = |dst, src, size| rig.job(Request::copy(Side::dense(dst), Side::dense(src), size, 1));
    for job in [
        job(Pageable, Device, RING_MAX - 1),
        job(Pageable, Device, RING_MAX + 1),
        job(Device, Pageable, RING_MAX + 1),
        job(Device, Pageable, COPY_IN_CALLER_MAX),
        rig.job(Request::copy(Side::gapped(Pageable, 16), Side::gapped(Device, 32), 48, 100)),
    ] {
        rig.make_busy();
        assert!(rig.issue(&job, Busy).is_none() && !rig.is_done(&job));
        rig.fake.finish().unwrap();
        assert!(matches!(rig.issue(&job, Idle), Some(Ok(Progress::Done))));
        assert!(rig.is_done(&job) && rig.fake.state().machine.is_idle());
    }
    assert!(rig.issue(&job(Device, Pageable, COPY_IN_CALLER_MAX + 1), Idle).is_none());
}

#[test]
fn a_copy_in_the_call_does_without_memory_that_is_not_at_hand() {
    let rig = Rig::new(CUDA);
    rig.fake.state().refused_memory.push(UsmKind::Host);
    for request in [staged(Pageable, Device), small_download()] {
        let job = rig.job(request);
        assert_eq!(rig.issue(&job, Idle).unwrap().unwrap(), Progress::Done);
        assert!(rig.is_done(&job));
    }
}

fn small_download() -> Request {
    Request::copy(Side::dense(Pageable), Side::dense(Device), 300, 1)
}

#[test]
fn a_small_download_behind_other_work_is_one_copy_and_one_wait() {
    let rig = Rig::new(CUDA);
    for ring in [None, Some(&rig.ring)] {
        let mut job = rig.job(small_download());
        let prepared = rig.prepare(&mut job);
        assert!(prepared.is_short() && prepared.held_bytes() == 0);
        rig.make_busy();
        let calls = rig.fake.state().calls;
        // SAFETY: the machine keeps the job's memory.
        let progress = unsafe { rig.executor.run(&prepared, &rig.fake, ring) };
        assert_eq!(progress.unwrap(), Progress::Done);
        assert!(rig.is_done(&job) && rig.fake.state().calls == calls + 2);
        assert_eq!(rig.fake.state().allocated > 0, ring.is_some());
    }
}

#[test]
fn a_failure_during_a_call_leaves_nothing_in_flight() {
    for request in [small_download(), staged(Pageable, Device)] {
        let rig = Rig::new(CUDA);
        let job = rig.job(request);
        let fails_at = |nth: &usize| {
            let call = rig.fake.state().calls + nth;
            rig.fake.state().failing_calls = call..call + 1;
            let outcome = rig.issue(&job, Idle).unwrap();
            assert!(outcome.is_ok() || rig.fake.state().machine.is_idle(), "call {nth}");
            rig.fake.state().failing_calls = 0..0;
            rig.fake.finish().unwrap();
            outcome.is_err()
        };
        assert!((0..).take_while(fails_at).count() >= 2);
        assert!(rig.is_done(&job));
    }
}

#[test]
fn a_prepared_fill_replays_and_gives_its_steps() {
    let rig = Rig::new(CUDA);
    let mut job = rig.job(long_fill());
    let prepared = rig.prepare(&mut job);
    assert!(prepared.holds_memory() && !prepared.is_host_work());
    assert!(prepared.held_bytes() >= 2 * 1000);
    assert_eq!(rig.fake.state().calls, 0);
    rig.executor.trim();
    rig.run(&prepared).unwrap();
    rig.fake.finish().unwrap();
    job.placed.destination(&mut rig.fake.state().machine)[..100].fill(0);
    let mut submit = |step: &Step<'_>| {
        rig.fake.state().machine.submit(step, false).unwrap();
        Ok(())
    };
    prepared.steps(&mut submit).unwrap();
    rig.fake.finish().unwrap();
    assert!(rig.is_done(&job));

    let host_work = rig.prepare(&mut rig.job(staged(Device, Pageable)));
    assert!(!host_work.holds_memory() && host_work.steps(&mut submit).is_err());
}

#[test]
fn a_cpu_reads_a_long_pattern_from_its_seed() {
    let rig = Rig::new(drivers::OPENCL_CPU);
    rig.complete(long_fill());
    assert_eq!(rig.fake.state().machine.steps, 1);
}

#[test]
fn fills_in_flight_share_no_memory_and_keep_to_the_cap() {
    let rig = Rig::new(CUDA);
    let fill = |index: usize| Request::fill(Side::dense(Device), 200 + index * 997, 200_000, 1);
    let mut jobs: Vec<_> = (0..40).map(|index| rig.job(fill(index))).collect();
    let prepared: Vec<_> = jobs.iter_mut().map(|job| rig.prepare(job)).collect();
    assert!(prepared.iter().all(|prepared| rig.run(prepared).is_ok()));
    rig.fake.finish().unwrap();
    assert!(jobs.iter().all(|job| rig.is_done(job)));

    let flood = rig.job(long_fill());
    let held: Vec<_> =
        (0..5000).map(|_| rig.executor.prepare(&flood.placed.transfer(), None).unwrap()).collect();
    assert!(rig.fake.state().allocated <= 2 * PATTERN_CAP + 4096);
    rig.complete(long_fill());
    drop((prepared, held));
    rig.executor.trim();
    assert_eq!(rig.fake.state().allocated, 0);
}

#[test]
fn many_threads_share_the_staging_within_its_cap() {
    let rig = Rig::new(CUDA);
    let request = Request::copy(Side::dense(Device), Side::dense(Pageable), 17 << 20, 1);
    std::thread::scope(|scope| {
        (0..6).for_each(|_| drop(scope.spawn(|| rig.complete(request))));
    });
    assert!((1..=STAGING_CAP + 4096).contains(&rig.fake.state().allocated));
}

#[test]
fn a_failure_at_any_call_leaves_nothing_in_flight() {
    for limits in [CUDA, HIP_WITHOUT_KERNELS] {
        for request in requests_that_need_memory() {
            let rig = Rig::new(limits);
            let prepared = rig.prepare(&mut rig.job(request));
            let fails_at = |nth: &usize| {
                let call = rig.fake.state().calls + nth;
                rig.fake.state().failing_calls = call..call + 1;
                let failed = rig.run(&prepared).is_err();
                assert!(!failed || rig.fake.state().machine.is_idle(), "call {nth} of {prepared}");
                failed
            };
            assert!((0..).take_while(fails_at).count() >= 2);
            rig.fake.state().failing_calls = 0..0;
            rig.complete(request);
        }
    }
}

#[test]
fn memory_that_cannot_be_waited_for_is_never_released() {
    let Rig { fake, executor, .. } = {
        let rig = Rig::new(CUDA);
        let prepared = rig.prepare(&mut rig.job(long_fill()));
        rig.fake.state().failing_calls = 1..3;
        assert!(rig.run(&prepared).is_err());
        rig
    };
    drop(executor);
    assert!(!fake.state().machine.is_idle());
    fake.finish().expect("the upload still finds its memory");
}

#[test]
fn small_uploads_are_taken_at_the_call_and_their_memory_is_reused() {
    let rig = Rig::new(CUDA);
    let fill = Request::fill(Side::dense(Device), 127, 127 * 32, 1);
    let upload = Request::copy(Side::gapped(Device, 8), Side::gapped(Pageable, 3), 3000, 100);
    let mut jobs: Vec<Job> = [fill, upload].repeat(8).into_iter().map(|r| rig.job(r)).collect();
    for job in &mut jobs {
        assert!(rig.is_issued(job, Busy));
        job.placed.pattern.fill(0xEE);
    }
    assert_eq!(rig.fake.state().machine.steps, jobs.len());
    assert!(!rig.is_done(&jobs[15]) && rig.fake.state().allocated < RING_CAP / 8);
    rig.fake.finish().unwrap();
    assert!(jobs.iter().all(|job| rig.is_done(job)));
}

#[test]
fn a_ring_that_is_forbidden_or_has_no_memory_is_done_without() {
    let starved = Rig::new(CUDA);
    starved.fake.state().refused_memory.push(UsmKind::Host);
    for (rig, state) in [(Rig::new(CUDA), Exposed), (starved, Busy)] {
        let upload = Request::copy(Side::dense(Device), Side::dense(Pageable), 64, 1);
        let fill = rig.job(Request::fill(Side::dense(Device), 3, 300, 1));
        assert!(rig.is_issued(&fill, state) && !rig.is_issued(&rig.job(upload), state));
        assert!(rig.fake.finish().is_ok() && rig.is_done(&fill));
        assert_eq!(rig.fake.state().allocated, 0);
    }
}
