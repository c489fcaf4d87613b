//! A row of the benchmark: some work, and what its speed must reach.

use std::fmt;

use crate::report::Point;
use crate::work::{Content, Work};

#[derive(Clone, Debug)]
pub struct Row {
    pub(crate) group: &'static str,
    pub(crate) work: Work,
    /// Other work that is timed in the same turns, for a target or a plot to refer to.
    pub(crate) yardstick: Option<Yardstick>,
    pub(crate) targets: Vec<Target>,
    pub(crate) point: Option<Point>,
    /// Whether other adapters take part.
    pub(crate) has_peers: bool,
}

#[derive(Clone, Debug)]
pub struct Yardstick {
    pub name: &'static str,
    pub by: Doer,
    pub work: Work,
}

#[derive(Clone, Copy, Debug)]
pub enum Doer {
    Urchin,
    Driver,
    /// The C library, with a share of the work on each core.
    EveryCore,
}

#[derive(Clone, Copy, Debug)]
pub enum Target {
    /// At least this multiple of the speed.
    Speed(f64, Against),
    /// At most this multiple of the time.
    Time(f64, Against),
    Microseconds(f64),
    /// No slower by more than the noise.
    KeepsUp(Against),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Against {
    /// The driver's own call for the same work.
    Driver,
    /// Each other adapter.
    Peers,
    Yardstick,
}

impl Row {
    pub(crate) fn new(group: &'static str, work: impl Into<Work>) -> Self {
        Self {
            group,
            work: work.into(),
            yardstick: None,
            targets: Vec::new(),
            point: None,
            has_peers: true,
        }
    }

    pub(crate) fn beside(self, name: &'static str, by: Doer, work: impl Into<Work>) -> Self {
        Self { yardstick: Some(Yardstick { name, by, work: work.into() }), ..self }
    }

    /// Beside the driver's linear call for as many bytes.
    pub(crate) fn beside_linear(self) -> Self {
        let Some(shape) = self.work.shape() else { return self };
        let is_fill = matches!(shape.content, Content::Pattern(_));
        self.beside(if is_fill { "memset" } else { "linear copy" }, Doer::Driver, shape.linear())
    }

    pub(crate) fn must(mut self, target: Target) -> Self {
        self.targets.push(target);
        self
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.group, self.work)
    }
}
