//! A case: a name, the rule that it checks, and who demands that rule.

use std::fmt;

use serde::Serialize;

use crate::rig::Rig;
use crate::{Outcome, Script};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Demand {
    /// Unified Runtime's specification demands it of every adapter.
    Spec,
    /// Urchin promises it beyond the specification.
    Urchin,
}

impl fmt::Display for Demand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Spec => "spec",
            Self::Urchin => "urchin",
        })
    }
}

#[derive(Serialize)]
pub struct Case {
    /// Words between slashes, from the general to the particular.
    pub name: String,
    pub demand: Demand,
    pub rule: &'static str,
    /// Whether it leaves the process's driver unusable.
    #[serde(skip)]
    pub(crate) is_destructive: bool,
    #[serde(skip)]
    pub(crate) body: Body,
}

pub(crate) enum Body {
    Scripts(Box<dyn Fn() -> Vec<Script>>),
    Code(Box<dyn Fn(&Rig) -> Outcome>),
}

impl Case {
    /// A case of one script that the user gives.
    pub fn of_script(script: Script) -> Self {
        let body = Body::Scripts(Box::new(move || vec![script.clone()]));
        let rule = "Every byte is as the model predicts.";
        Self {
            name: "script".to_owned(),
            demand: Demand::Urchin,
            rule,
            is_destructive: false,
            body,
        }
    }
}

/// The list that each module of cases adds to.
#[derive(Default)]
pub(crate) struct Catalog(pub Vec<Case>);

impl Catalog {
    pub fn code(
        &mut self,
        name: impl Into<String>,
        demand: Demand,
        rule: &'static str,
        code: impl Fn(&Rig) -> Outcome + 'static,
    ) {
        self.0.push(Case {
            name: name.into(),
            demand,
            rule,
            is_destructive: false,
            body: Body::Code(Box::new(code)),
        });
    }

    pub fn destructive(
        &mut self,
        name: &str,
        demand: Demand,
        rule: &'static str,
        code: fn(&Rig) -> Outcome,
    ) {
        let body = Body::Code(Box::new(code));
        self.0.push(Case { name: name.to_owned(), demand, rule, is_destructive: true, body });
    }

    pub fn scripts(
        &mut self,
        name: impl Into<String>,
        demand: Demand,
        rule: &'static str,
        scripts: impl Fn() -> Vec<Script> + 'static,
    ) {
        let body = Body::Scripts(Box::new(scripts));
        self.0.push(Case { name: name.into(), demand, rule, is_destructive: false, body });
    }

    /// Adds a case that runs a script on a queue, and one under `graph/` that records the same
    /// script.
    pub fn twins(
        &mut self,
        name: impl Into<String>,
        demand: Demand,
        rule: &'static str,
        script: impl Fn() -> Script + Clone + 'static,
    ) {
        let (name, twin) = (name.into(), script.clone());
        self.scripts(name.clone(), demand, rule, move || vec![script()]);
        self.scripts(format!("graph/{name}"), demand, rule, move || vec![twin().recorded()]);
    }
}
