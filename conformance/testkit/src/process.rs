//! Runs programs under a time limit, and shows all their output when a check fails.

use std::env;
use std::io::Read;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::build::PREBUILT;

/// A program that has ended.
#[derive(Debug)]
pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    command: String,
}

impl Finished {
    /// Asserts that the exit status is 0.
    #[track_caller]
    pub fn success(self) -> Self {
        self.exited_with(0)
    }

    /// Asserts the exit status.
    #[track_caller]
    pub fn exited_with(self, code: i32) -> Self {
        let Self { status, stdout, stderr, command } = &self;
        assert!(status.code() == Some(code), "{command}\n{status}, not {code}\n{stdout}\n{stderr}");
        self
    }
}

/// Ways to run a `Command` in a test.
pub trait Run {
    /// Runs to the end. A program that outlasts `limit` is killed, and the test fails.
    fn finish_within(&mut self, limit: Duration) -> Finished;

    /// The same, with a limit that only a hang reaches.
    #[track_caller]
    fn finish(&mut self) -> Finished {
        self.finish_within(Duration::from_secs(900))
    }

    /// Asserts success and gives the standard output.
    #[track_caller]
    fn succeeds(&mut self) -> String {
        self.finish().success().stdout
    }
}

impl Run for Command {
    #[track_caller]
    fn finish_within(&mut self, limit: Duration) -> Finished {
        let command = format!("{self:?}");
        let spawned =
            self.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = spawned.unwrap_or_else(|error| panic!("{command}: {error}"));
        let stdout = collect(child.stdout.take().unwrap());
        let stderr = collect(child.stderr.take().unwrap());
        let start = Instant::now();
        while child.try_wait().unwrap().is_none() && start.elapsed() < limit {
            thread::sleep(Duration::from_millis(10));
        }
        let hung = child.try_wait().unwrap().is_none();
        if hung {
            child.kill().unwrap();
        }
        let status = child.wait().unwrap();
        let (stdout, stderr) = (stdout.join().unwrap(), stderr.join().unwrap());
        assert!(!hung, "{command}\nstill ran after {limit:?}\n{stdout}\n{stderr}");
        Finished { status, stdout, stderr, command }
    }
}

fn collect(mut pipe: impl Read + Send + 'static) -> JoinHandle<String> {
    thread::spawn(move || {
        let mut bytes = Vec::new();
        pipe.read_to_end(&mut bytes).unwrap();
        String::from_utf8_lossy(&bytes).into_owned()
    })
}

/// Puts a folder first in a variable such as `LD_LIBRARY_PATH`.
pub fn prepend_path(command: &mut Command, variable: &str, folder: &Path) {
    let present = match command.get_envs().find(|(name, _)| *name == variable) {
        Some((_, value)) => value.map(ToOwned::to_owned),
        None => env::var_os(variable),
    };
    let rest = present.iter().flat_map(env::split_paths);
    command.env(variable, env::join_paths([folder.to_owned()].into_iter().chain(rest)).unwrap());
}

/// A command that runs the calling `#[test]` alone.
pub fn this_test() -> Command {
    let mut test = Command::new(env::current_exe().unwrap());
    test.args([thread::current().name().unwrap(), "--exact", "--include-ignored", "--nocapture"]);
    test
}

/// Runs `body` in a new process of the calling `#[test]`, whose environment `prepare` sets.
///
/// A process reads `LD_LIBRARY_PATH` when it starts and keeps the drivers that it opens, so this
/// is how a Rust test chooses one. A test may call it many times, with a different `key` each.
/// The child builds nothing: ask for [`crate::library`] before this call.
pub fn in_child(key: &str, prepare: impl FnOnce(&mut Command), body: impl FnOnce()) {
    const KEY: &str = "URCHIN_TEST_CHILD";
    let finished = format!("finished the body for {key}");
    if let Some(wanted) = env::var_os(KEY) {
        if wanted == key {
            body();
            println!("{finished}");
        }
        return;
    }
    let mut child = this_test();
    prepare(&mut child);
    let printed = child.env(KEY, key).env(PREBUILT, "1").succeeds();
    assert!(printed.contains(&finished), "the child never reached {key}:\n{printed}");
    print!("{printed}");
}
