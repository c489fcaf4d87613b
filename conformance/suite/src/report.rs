//! The results of a run, as text, JSON and JUnit XML.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde::Serialize;

use crate::outcome::Stop;
use crate::{Demand, Outcome, Script, Subject};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    Failed,
    Unsupported,
    NotRun,
}

impl Display for Status {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Passed => "passed",
            Self::Failed => "FAILED",
            Self::Unsupported => "unsupported",
            Self::NotRun => "not run",
        })
    }
}

/// The result of one case.
#[derive(Debug, Serialize)]
pub struct Entry {
    pub name: String,
    pub demand: Demand,
    pub rule: &'static str,
    pub status: Status,
    pub seconds: f64,
    /// Why it did not pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The smallest script that was found to fail.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub script: Option<Script>,
    /// The shell command that repeats a failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeat: Option<String>,
}

impl Entry {
    pub(crate) fn new(
        name: &str,
        demand: Demand,
        rule: &'static str,
        outcome: Outcome,
        script: Option<Script>,
        time: Duration,
    ) -> Self {
        let status = match outcome {
            Ok(()) => Status::Passed,
            Err(Stop::Failed { .. }) => Status::Failed,
            Err(Stop::Unsupported(_)) => Status::Unsupported,
            Err(Stop::NotRun(_)) => Status::NotRun,
        };
        let (message, seconds) = (outcome.err().map(|stop| stop.to_string()), time.as_secs_f64());
        Self { name: name.to_owned(), demand, rule, status, seconds, message, script, repeat: None }
    }

    fn details(&self) -> String {
        let mut text = format!("Rule ({}): {}\n", self.demand, self.rule);
        text.extend(self.message.iter().map(|message| format!("{message}\n")));
        text.extend(
            self.script.iter().map(|script| format!("Smallest input:\n{}", indent(script))),
        );
        text.extend(self.repeat.iter().map(|command| format!("Repeat: {command}\n")));
        text
    }

    fn test_case(&self) -> TestCase {
        let mut status = match self.status {
            Status::Passed => TestCaseStatus::success(),
            Status::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
            Status::Unsupported | Status::NotRun => TestCaseStatus::skipped(),
        };
        if let Some(message) = &self.message {
            status
                .set_type(self.status.to_string())
                .set_message(message)
                .set_description(self.details());
        }
        let mut case = TestCase::new(&self.name, status);
        case.set_classname(self.name.split('/').next().unwrap_or_default());
        case.set_time(Duration::from_secs_f64(self.seconds));
        case.add_properties([("demand", self.demand.to_string().as_str()), ("rule", self.rule)]);
        case
    }
}

fn indent(text: impl ToString) -> String {
    text.to_string().lines().map(|line| format!("    {line}\n")).collect()
}

/// One line, and all that is known of a failure.
impl Display for Entry {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:<11} {}", self.status, self.name)?;
        match (self.status, &self.message) {
            (Status::Failed, _) => write!(f, "\n{}", indent(self.details())),
            (_, Some(message)) => writeln!(f, ": {message}"),
            (_, None) => writeln!(f),
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub subject: Subject,
    pub passed: usize,
    pub failed: usize,
    pub unsupported: usize,
    pub not_run: usize,
    pub cases: Vec<Entry>,
}

impl Report {
    pub fn new(subject: Subject, cases: Vec<Entry>) -> Self {
        let [passed, failed, unsupported, not_run] =
            [Status::Passed, Status::Failed, Status::Unsupported, Status::NotRun]
                .map(|status| cases.iter().filter(|case| case.status == status).count());
        Self { subject, passed, failed, unsupported, not_run, cases }
    }

    pub fn junit(&self) -> anyhow::Result<String> {
        let mut suite = TestSuite::new(self.subject.to_string());
        suite.add_test_cases(self.cases.iter().map(Entry::test_case));
        Ok(quick_junit::Report::new("urchin conform").add_test_suite(suite).to_string()?)
    }
}

impl Display for Subject {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { device, backend, driver, release, .. } = self;
        let platform = if self.spirv_platform { ", SPIR-V platform" } else { "" };
        write!(f, "{device} ({backend}{platform}, driver {driver}, interface of oneAPI {release})")
    }
}

/// The summary.
impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { passed, failed, unsupported, not_run, cases, .. } = self;
        write!(f, "{passed} passed, {failed} failed")?;
        if *failed > 0 {
            let failures = cases.iter().filter(|case| case.status == Status::Failed);
            let of_spec = failures.filter(|case| case.demand == Demand::Spec).count();
            write!(f, " ({of_spec} demanded by the spec)")?;
        }
        let seconds: f64 = cases.iter().map(|case| case.seconds).sum();
        writeln!(f, ", {unsupported} unsupported, {not_run} not run, in {seconds:.1} s")
    }
}
