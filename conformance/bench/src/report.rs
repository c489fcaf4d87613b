//! The results of a run, and the verdict on each target.

use serde::{Deserialize, Serialize};

use crate::row::{Against, Row, Target};
use crate::timing::Timing;
use crate::work::Work;

#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    pub device: String,
    pub backend: String,
    pub driver_version: String,
    /// The CPU cores that the run could use.
    pub cores: usize,
    /// The limit that made rows smaller than their targets ask, if there was one.
    pub max_size: Option<usize>,
    pub rows: Vec<RowResult>,
    /// The targets of the rows that [`Self::keep_missed`] has dropped.
    #[serde(skip)]
    pub(crate) met_unseen: usize,
}

impl Report {
    /// Drops the rows in which Urchin worked and met every target.
    pub fn keep_missed(&mut self) {
        let is_good =
            |row: &mut RowResult| !row.has_failed() && row.verdicts.iter().all(|each| each.met);
        self.met_unseen += self.rows.extract_if(.., is_good).flat_map(|row| row.verdicts).count();
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RowResult {
    pub group: String,
    pub work: String,
    /// The bytes that one repeat writes, where its speed is a bandwidth.
    pub bytes: Option<usize>,
    pub point: Option<Point>,
    /// Urchin's comes first. Each that was timed wrote the right bytes.
    pub measurements: Vec<Measurement>,
    pub verdicts: Vec<Verdict>,
}

/// A row's place in a plot.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Point {
    pub axis: Axis,
    pub x: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Axis {
    Pattern,
    Width,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Measurement {
    pub name: String,
    pub role: Role,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Urchin,
    Driver,
    Peer,
    Yardstick,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Timed(Timing),
    /// The contender has no such call.
    Unsupported,
    /// An error, or wrong bytes.
    Failed(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Verdict {
    pub target: String,
    /// In the target's terms: a ratio, or microseconds.
    pub measured: f64,
    pub met: bool,
}

impl Measurement {
    pub fn timing(&self) -> Option<&Timing> {
        match &self.outcome {
            Outcome::Timed(timing) => Some(timing),
            _ => None,
        }
    }
}

impl RowResult {
    /// A target gets a verdict for each contender that it refers to and that was timed.
    pub(crate) fn judge(row: &Row, measurements: Vec<Measurement>) -> Self {
        let own = measurements.first().and_then(Measurement::timing);
        let judged = |target| own.map(|own| verdicts(target, own, &measurements));
        Self {
            group: row.group.to_owned(),
            work: row.work.to_string(),
            bytes: match row.work {
                Work::Transfer(shape, _) if row.group != "small" => Some(shape.bytes()),
                _ => None,
            },
            point: row.point,
            verdicts: row.targets.iter().copied().filter_map(judged).flatten().collect(),
            measurements,
        }
    }

    /// Whether Urchin gave an error or wrong bytes.
    pub fn has_failed(&self) -> bool {
        self.measurements.first().is_some_and(|own| matches!(own.outcome, Outcome::Failed(_)))
    }

    /// The row's name, as a filter sees it.
    pub fn name(&self) -> String {
        format!("{}: {}", self.group, self.work)
    }
}

pub(crate) fn verdicts(target: Target, own: &Timing, measurements: &[Measurement]) -> Vec<Verdict> {
    let role = match target {
        Target::Microseconds(_) => Role::Urchin,
        Target::Speed(_, against) | Target::Time(_, against) | Target::KeepsUp(against) => {
            match against {
                Against::Driver => Role::Driver,
                Against::Peers => Role::Peer,
                Against::Yardstick => Role::Yardstick,
            }
        }
    };
    let verdict = |Measurement { name, .. }: &Measurement, other: &Timing| {
        let (time, speed) = (own.median_ns / other.median_ns, other.median_ns / own.median_ns);
        let (target, measured, met) = match target {
            Target::Speed(least, _) => (format!("speed ≥ {least} × {name}"), speed, speed >= least),
            Target::Time(most, _) => (format!("time ≤ {most} × {name}"), time, time <= most),
            Target::KeepsUp(_) => (format!("speed ≥ {name}"), speed, own.keeps_up_with(other)),
            Target::Microseconds(most) => {
                (format!("time ≤ {most} µs"), own.median_ns / 1e3, own.median_ns <= most * 1e3)
            }
        };
        Verdict { target, measured: (measured * 1e3).round() / 1e3, met }
    };
    let others = measurements.iter().filter(|other| other.role == role);
    others.filter_map(|other| Some(verdict(other, other.timing()?))).collect()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn each_kind_of_target_is_judged_on_both_sides_of_its_bound() {
        let timed = |role, nanoseconds| Measurement {
            name: String::new(),
            role,
            outcome: Outcome::Timed(Timing::of(vec![Duration::from_nanos(nanoseconds)], 1)),
        };
        for (target, measured, met) in [
            (Target::Speed(1.5, Against::Peers), 2.0, true),
            (Target::Speed(0.97, Against::Driver), 0.8, false),
            (Target::Time(1.3, Against::Driver), 1.25, true),
            (Target::Time(1.1, Against::Driver), 1.25, false),
            (Target::KeepsUp(Against::Peers), 2.0, true),
            (Target::KeepsUp(Against::Driver), 0.8, false),
            (Target::Microseconds(1.0), 1.0, true),
            (Target::Microseconds(0.9), 1.0, false),
        ] {
            let times =
                vec![timed(Role::Urchin, 1000), timed(Role::Driver, 800), timed(Role::Peer, 2000)];
            let result = RowResult::judge(&Row::new("", Work::Replay(1)).must(target), times);
            let [verdict] = &result.verdicts[..] else { panic!("{result:?}") };
            assert_eq!((verdict.measured, verdict.met), (measured, met), "{target:?}");
        }
    }
}
