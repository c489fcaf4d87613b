//! The child process, as the runner sees it. They exchange lines of JSON over a socket, which is
//! the child's standard input.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::anyhow;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Settings;
use crate::importer::Errand;
use crate::outcome::Stop;
use crate::{Outcome, Script, Subject};

/// How much of what a dead worker printed is reported.
const OUTPUT_TAIL: u64 = 16 << 10;

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Case(String),
    Script(Script),
    Errand(Errand),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Reply {
    pub outcome: Outcome,
    pub is_healthy: bool,
}

pub(super) struct Channel(BufReader<UnixStream>);

impl Channel {
    pub fn new(socket: UnixStream) -> Self {
        Self(BufReader::new(socket))
    }

    pub fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        self.0.get_mut().write_all((serde_json::to_string(message)? + "\n").as_bytes())
    }

    /// `None` once the other side has closed.
    pub fn receive<T: DeserializeOwned>(&mut self) -> io::Result<Option<T>> {
        let mut line = String::new();
        Ok((self.0.read_line(&mut line)? > 0).then(|| serde_json::from_str(&line)).transpose()?)
    }
}

pub(super) struct Worker {
    child: Child,
    channel: Channel,
    output: File,
    timeout: Duration,
}

impl Worker {
    pub fn start(mut command: Command, settings: &Settings) -> anyhow::Result<(Self, Subject)> {
        let Settings { timeout, shows_output, .. } = *settings;
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(timeout))?;
        ours.set_write_timeout(Some(timeout))?;
        let output = tempfile::tempfile()?;
        match shows_output {
            true => command.stdout(io::stderr()),
            false => command.stdout(output.try_clone()?).stderr(output.try_clone()?),
        };
        // Otherwise the speed of a compiler would decide which of Urchin's routes a case covers.
        const WAIT: &str = "URCHIN_WAIT_FOR_KERNELS";
        command.env(WAIT, std::env::var_os(WAIT).unwrap_or_else(|| "1".into()));
        let child = command.stdin(OwnedFd::from(theirs)).spawn()?;
        // The command keeps the child's end of the socket open, which would hide the child's exit.
        drop(command);
        let mut worker = Self { child, channel: Channel::new(ours), output, timeout };
        match worker.exchange::<Result<Subject, String>>(settings) {
            Ok(Ok(subject)) => Ok((worker, subject)),
            Ok(Err(reason)) => Err(anyhow!(reason)),
            Err(stop) => Err(anyhow!("while the adapter was opened, {stop}")),
        }
    }

    pub fn process_id(&self) -> u32 {
        self.child.id()
    }

    /// Gives the worker back if it can go on.
    pub fn ask(mut self, request: &Request) -> (Outcome, Option<Self>) {
        match self.exchange::<Reply>(request) {
            Ok(reply) => (reply.outcome, reply.is_healthy.then_some(self)),
            Err(stop) => (Err(stop), None),
        }
    }

    pub fn finish(mut self) -> Outcome {
        let _ = self.channel.0.get_ref().shutdown(Shutdown::Write);
        match self.exit_status() {
            Some(status) if status.success() => Ok(()),
            status => Err(self.loss(status)),
        }
    }

    fn exchange<T: DeserializeOwned>(&mut self, message: &impl Serialize) -> Outcome<T> {
        let status = match self.channel.send(message).and_then(|()| self.channel.receive()) {
            Ok(Some(reply)) => return Ok(reply),
            Err(error) if error.kind() == ErrorKind::WouldBlock => None,
            _ => self.exit_status(),
        };
        Err(self.loss(status))
    }

    /// `None` if it does not exit in time.
    fn exit_status(&mut self) -> Option<ExitStatus> {
        let start = Instant::now();
        while matches!(self.child.try_wait(), Ok(None)) && start.elapsed() < self.timeout {
            std::thread::sleep(Duration::from_millis(2));
        }
        self.child.try_wait().ok().flatten()
    }

    fn loss(&self, status: Option<ExitStatus>) -> Stop {
        let (symptom, event) = match status {
            Some(status) => ("a crash", format!("the process ended with {status}")),
            None => ("a hang", format!("the process hung: no answer in {:?}", self.timeout)),
        };
        let length = self.output.metadata().map_or(0, |metadata| metadata.len());
        let mut tail = vec![0; length.min(OUTPUT_TAIL) as usize];
        let _ = self.output.read_exact_at(&mut tail, length.saturating_sub(OUTPUT_TAIL));
        Stop::failed(symptom, format!("{event}\n{}", String::from_utf8_lossy(&tail)).trim_end())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
