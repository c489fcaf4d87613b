//! How a case ends, and the checks that end one.

use std::fmt::{self, Debug};

use serde::{Deserialize, Serialize};
use urchin_client::Error;

/// Why a case did not pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stop {
    /// The symptom must stay the same while a script is shrunk.
    Failed { symptom: String, message: String },
    /// The adapter says that it lacks the feature.
    Unsupported(String),
    /// The case needs a feature other than the one it tests, such as host tasks or a second device.
    NotRun(String),
}

pub type Outcome<T = ()> = Result<T, Stop>;

impl Stop {
    pub fn failed(symptom: &str, message: impl Into<String>) -> Self {
        Self::Failed { symptom: symptom.to_owned(), message: message.into() }
    }

    /// Says which part of a case this is about.
    pub fn during(self, what: impl AsRef<str>) -> Self {
        match self {
            Self::Failed { symptom, message } => {
                Self::Failed { symptom, message: format!("{}: {message}", what.as_ref()) }
            }
            other => other,
        }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Failed { message, .. } | Self::Unsupported(message) | Self::NotRun(message)) =
            self;
        f.write_str(message)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        if error.is_unsupported() {
            return Self::Unsupported(error.to_string());
        }
        Self::failed(&format!("{} gave {}", error.call, error.code), error.to_string())
    }
}

/// Fails the case with this message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::outcome::Stop::failed("a broken rule", format!($($message)+)));
        }
    };
}

/// Makes a call with whatever arguments a case chooses. Passing bad arguments is the suite's job,
/// so the safety argument is given once, here.
macro_rules! ur {
    ($rig:expr, $function:ident($($argument:expr),* $(,)?)) => {
        trusting!(urchin_client::call!($rig.adapter(), $function($($argument),*)))
    };
}

/// Evaluates an unsafe call of the client, under the same terms as `ur!`.
macro_rules! trusting {
    ($call:expr) => {{
        // SAFETY: a case passes what the spec allows, or what the adapter has to refuse. It runs
        // in a worker process, where an adapter that does otherwise fails that case alone.
        #[allow(clippy::macro_metavars_in_unsafe)]
        let result = unsafe { $call };
        result
    }};
}

pub fn same<T: PartialEq + Debug>(what: &str, found: T, expected: T) -> Outcome {
    require!(found == expected, "{what} is {found:?}, not {expected:?}");
    Ok(())
}

pub fn first_difference(found: &[u8], expected: &[u8]) -> Option<usize> {
    const BLOCK: usize = 4096;
    let block = found.chunks(BLOCK).zip(expected.chunks(BLOCK)).position(|(a, b)| a != b)?;
    (block * BLOCK..).find(|&at| found.get(at) != expected.get(at))
}

pub fn same_bytes(what: &str, found: &[u8], expected: &[u8]) -> Outcome {
    same(&format!("the length of {what}"), found.len(), expected.len())?;
    let Some(at) = first_difference(found, expected) else { return Ok(()) };
    let message = format!("byte {at} of {what} is {:#04x}, not {:#04x}", found[at], expected[at]);
    Err(Stop::failed("wrong bytes", message))
}

/// Ends the case as unsupported unless the adapter says that it has the feature.
pub fn supported(has_it: bool, feature: &str) -> Outcome {
    has_it.then_some(()).ok_or_else(|| Stop::Unsupported(format!("the device has no {feature}")))
}
