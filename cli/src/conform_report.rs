//! The file of `urchin conform --report`, which an owner of a card can send to Urchin's developers.
//!
//! It has nothing personal. Devices are described by model, with no serial number or bus address.
//! A message keeps only its first line, since the rest is what the driver printed, and loses the
//! folders of any path.

use std::sync::LazyLock;
use std::{env, fs};

use regex_lite::Regex;
use serde::Serialize;
use urchin_suite::{Entry, Report, Script, Status, Subject};

#[derive(Serialize)]
struct Sendable<'a> {
    urchin: &'static str,
    linux: String,
    processor: &'static str,
    subject: &'a Subject,
    passed: usize,
    failed: usize,
    unsupported: usize,
    not_run: usize,
    first_failing_script: Option<FailingScript<'a>>,
    cases: Vec<Case<'a>>,
}

#[derive(Serialize)]
struct FailingScript<'a> {
    case: &'a str,
    /// As `--script` takes it.
    script: &'a Script,
}

#[derive(Serialize)]
struct Case<'a> {
    name: &'a str,
    status: Status,
    seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
}

pub fn json(report: &Report) -> serde_json::Result<String> {
    let &Report { ref subject, passed, failed, unsupported, not_run, ref cases } = report;
    let home = env::var("HOME").unwrap_or_default();
    let first_failing_script = (cases.iter()).find_map(|entry| {
        Some(FailingScript { case: &entry.name, script: entry.script.as_ref()? })
    });
    let cases = cases.iter().map(|Entry { name, status, seconds, message, .. }| Case {
        name,
        status: *status,
        seconds: (seconds * 1000.0).round() / 1000.0,
        message: message.as_deref().map(|message| impersonal(message, &home)),
    });
    let sendable = Sendable {
        urchin: env!("CARGO_PKG_VERSION"),
        linux: linux_version(),
        processor: env::consts::ARCH,
        subject,
        passed,
        failed,
        unsupported,
        not_run,
        first_failing_script,
        cases: cases.collect(),
    };
    serde_json::to_string_pretty(&sendable).map(|text| text + "\n")
}

/// Its numbers alone: whoever builds a kernel may put any name after them.
fn linux_version() -> String {
    let release = fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
    release.chars().take_while(|letter| letter.is_ascii_digit() || *letter == '.').collect()
}

fn impersonal(message: &str, home: &str) -> String {
    static FOLDERS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(^|[\s"'`=(\[:])[~.]{0,2}/(?:[^\s"'`/]+/)+"#).expect("the pattern is valid")
    });
    let (line, home) = (message.lines().next().unwrap_or_default(), home.trim_end_matches('/'));
    // First, since its name may have spaces.
    let line = if home.is_empty() { line.to_owned() } else { line.replace(home, "/home/user") };
    FOLDERS.replace_all(&line, "$1").into_owned()
}

#[cfg(test)]
mod tests {
    use super::impersonal;

    #[test]
    fn a_message_loses_its_folders_and_the_drivers_output() {
        for (message, kept) in [
            ("cannot open \"/home/A Name/lib/x.so\": gone", "cannot open \"x.so\": gone"),
            ("/scratch/name/a.so: /opt/b/c.so lacks d", "a.so: c.so lacks d"),
            ("the process ended with signal: 6\nname@machine", "the process ended with signal: 6"),
            ("fill/patterns/device: 3 / 4 bytes", "fill/patterns/device: 3 / 4 bytes"),
        ] {
            assert_eq!(impersonal(message, "/home/A Name/"), kept);
        }
    }
}
