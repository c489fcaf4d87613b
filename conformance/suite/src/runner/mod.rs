//! Runs each case in a child process, so that a crash or a hang does not end the run.

mod second_process;
mod serve;
mod worker;

use std::process::Command;
use std::time::{Duration, Instant};

pub(crate) use second_process::SecondProcess;
use serde::{Deserialize, Serialize};
pub use serve::serve;
use worker::{Request, Worker};

use crate::case::Body;
use crate::outcome::Stop;
use crate::report::Entry;
use crate::script::shrink;
use crate::{Case, Choice, Demand, Outcome, Script, Seeds, Subject};

/// How long one failing script is shrunk.
const SHRINKING_TIME: Duration = Duration::from_secs(20);

#[derive(Clone, Serialize, Deserialize)]
pub struct Settings {
    pub choice: Choice,
    pub seeds: Seeds,
    /// A worker that does not answer for this long counts as hung.
    pub timeout: Duration,
    /// Whether what the adapter prints goes to the standard error, not into the report of a crash.
    pub shows_output: bool,
}

pub struct Runner {
    /// Starts a process that calls [`serve`].
    command: Box<dyn Fn() -> Command>,
    settings: Settings,
    worker: Option<Worker>,
}

impl Runner {
    /// Fails if the adapter or its device cannot be opened.
    pub fn start(
        command: impl Fn() -> Command + 'static,
        settings: Settings,
    ) -> anyhow::Result<(Self, Subject)> {
        let (worker, subject) = Worker::start(command(), &settings)?;
        Ok((Self { command: Box::new(command), settings, worker: Some(worker) }, subject))
    }

    fn spawn(&self) -> Outcome<Worker> {
        let started = Worker::start((self.command)(), &self.settings);
        started
            .map(|(worker, _)| worker)
            .map_err(|error| Stop::failed("no start", format!("{error:#}")))
    }

    pub fn run(&mut self, case: &Case) -> Entry {
        let start = Instant::now();
        let (outcome, script) = match &case.body {
            // A destructive case gets its own worker, so that the main worker's exit status stays
            // meaningful.
            Body::Code(_) if case.is_destructive => (
                self.spawn().and_then(|worker| worker.ask(&Request::Case(case.name.clone())).0),
                None,
            ),
            Body::Code(_) => (self.ask(&Request::Case(case.name.clone())), None),
            Body::Scripts(scripts) => self.run_scripts(scripts()),
        };
        // A failure may have left damage that the worker's health check does not see.
        let ran_apart = case.is_destructive && matches!(case.body, Body::Code(_));
        if !ran_apart && matches!(outcome, Err(Stop::Failed { .. })) {
            self.worker = None;
        }
        Entry::new(&case.name, case.demand, case.rule, outcome, script, start.elapsed())
    }

    /// Ends the worker. Sanitizers and simulated drivers give their verdict in its exit status.
    pub fn finish(self) -> Option<Entry> {
        let start = Instant::now();
        let outcome = self.worker?.finish();
        let rule = "A process that has released all its handles exits cleanly.";
        Some(Entry::new("exit", Demand::Spec, rule, outcome, None, start.elapsed()))
    }

    /// An unsupported script does not stop the remaining scripts, which may still fail.
    fn run_scripts(&mut self, scripts: Vec<Script>) -> (Outcome, Option<Script>) {
        let mut outcome = Ok(());
        for script in scripts {
            match self.ask(&Request::Script(script.clone())) {
                Err(failure @ Stop::Failed { .. }) => {
                    let (failure, script) = self.shrink(failure, script);
                    return (Err(failure), Some(script));
                }
                other => outcome = outcome.and(other),
            }
        }
        (outcome, None)
    }

    fn shrink(&mut self, mut failure: Stop, script: Script) -> (Stop, Script) {
        let deadline = Instant::now() + SHRINKING_TIME;
        let symptom = |stop: &Stop| match stop {
            Stop::Failed { symptom, .. } => Some(symptom.clone()),
            _ => None,
        };
        let script = shrink(script, |candidate| {
            (Instant::now() < deadline).then(|| {
                let stop = self.ask(&Request::Script(candidate.clone())).err();
                let alike = stop.filter(|stop| symptom(stop) == symptom(&failure));
                alike.map(|stop| failure = stop).is_some()
            })
        });
        (failure, script)
    }

    fn ask(&mut self, request: &Request) -> Outcome {
        let worker = match self.worker.take() {
            Some(worker) => worker,
            None => self.spawn()?,
        };
        let (outcome, survivor) = worker.ask(request);
        self.worker = survivor;
        outcome
    }
}
