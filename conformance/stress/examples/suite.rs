//! Runs the conformance suite for `scripts/sanitize` and `scripts/soak`: `suite MODE [BACKEND]...`.

use std::process::ExitCode;
use std::time::Duration;
use std::{env, thread};

use urchin_suite::{Case, Choice, Runner, Seeds, Settings, Status, all_cases};
use urchin_testkit::{Target, library};

/// The drivers that a sanitizer can see into.
const INSTRUMENTED: [Target; 4] =
    [Target::Host, Target::SimCuda, Target::SimHip("5.7.1"), Target::SimLevelZero];

fn main() -> ExitCode {
    urchin_client::set_own_library(library());
    let first = env::var("URCHIN_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    let (targets, seeds, skipped) = match env::args().nth(1).unwrap_or_default().as_str() {
        // The shadow memory of the huge cases would take tens of gigabytes, and spoils a footprint.
        "sanitized" => {
            (&INSTRUMENTED[..], Seeds { first, ..Seeds::default() }, &["huge/", "footprint/"][..])
        }
        "soak" => (&Target::ALL[..], Seeds { first, count: 2000 }, &[][..]),
        "worker" => return urchin_suite::serve().map(|()| ExitCode::SUCCESS).unwrap(),
        _ => panic!("the argument is sanitized or soak"),
    };
    let backends = Vec::from_iter(env::args().skip(2));
    let mut targets = targets.to_vec();
    targets.retain(|target| backends.is_empty() || backends.contains(&target.backend().into()));
    assert!(targets.len() >= backends.len(), "one of {backends:?} is no backend");
    let passes_on = |target: &&Target| {
        let mut cases = all_cases(seeds);
        cases.retain(|case| !skipped.iter().any(|prefix| case.name.starts_with(prefix)));
        passes(**target, seeds, &cases)
    };
    // A run keeps one core busy, so the targets are shared between two.
    let failures: usize = thread::scope(|scope| {
        let halves = targets.chunks(targets.len().div_ceil(2));
        let failures = |half: &[Target]| half.iter().filter(|target| !passes_on(target)).count();
        let runs: Vec<_> = halves.map(|half| scope.spawn(move || failures(half))).collect();
        runs.into_iter().map(|run| run.join().unwrap()).sum()
    });
    ExitCode::from(u8::from(failures > 0))
}

fn passes(target: Target, seeds: Seeds, cases: &[Case]) -> bool {
    let worker = move || {
        let mut worker = target.command(env::current_exe().unwrap());
        worker.arg("worker");
        worker
    };
    let timeout = Duration::from_secs(600);
    let settings = Settings { choice: Choice::default(), seeds, timeout, shows_output: false };
    let (mut runner, _) = Runner::start(worker, settings).unwrap();
    let mut entries: Vec<_> = cases.iter().map(|case| runner.run(case)).collect();
    entries.extend(runner.finish());
    let with = |status| entries.iter().filter(move |entry| entry.status == status);
    with(Status::Failed).for_each(|entry| println!("{entry}"));
    let (passed, failed) = (with(Status::Passed).count(), with(Status::Failed).count());
    let seconds: f64 = entries.iter().map(|entry| entry.seconds).sum();
    println!(
        "{target}: {passed} of {} cases passed and {failed} failed in {seconds:.0} s",
        entries.len()
    );
    passed > 0 && failed == 0
}
