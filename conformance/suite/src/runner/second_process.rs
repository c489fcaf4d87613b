//! A worker that a case starts beside its own.

use std::env;
use std::process::Command;

use anyhow::Context;

use super::serve::SETTINGS;
use super::worker::{Request, Worker};
use crate::Outcome;
use crate::importer::Errand;
use crate::outcome::Stop;

/// It has the same device as the case. Dropping it kills the process.
pub(crate) struct SecondProcess(Option<Worker>);

impl SecondProcess {
    pub fn start() -> Outcome<Self> {
        let start = || {
            let mut command = Command::new(env::current_exe()?);
            command.args(env::args_os().skip(1));
            Worker::start(command, SETTINGS.get().context("this process is no worker")?)
        };
        let (worker, _) = start()
            .map_err(|error| Stop::NotRun(format!("no second process starts: {error:#}")))?;
        // On Level Zero the child takes a file descriptor from this process, which Yama may forbid.
        // SAFETY: the call takes only numbers.
        unsafe { libc::prctl(libc::PR_SET_PTRACER, libc::c_ulong::from(worker.process_id())) };
        Ok(Self(Some(worker)))
    }

    pub fn run(&mut self, errands: impl IntoIterator<Item = Errand>) -> Outcome {
        errands.into_iter().try_for_each(|errand| {
            let (outcome, survivor) = self.take()?.ask(&Request::Errand(errand));
            self.0 = survivor;
            outcome.map_err(|stop| stop.during("in the second process"))
        })
    }

    /// Lets it exit, which has to be clean.
    pub fn finish(mut self) -> Outcome {
        self.take()?.finish().map_err(|stop| stop.during("in the second process"))
    }

    fn take(&mut self) -> Outcome<Worker> {
        self.0.take().ok_or_else(|| Stop::failed("a crash", "the second process is gone"))
    }
}
