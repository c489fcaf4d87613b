//! Results as text for people or as JSON for programs.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use serde::Serialize;

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const NOTICE: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DIM: Style = Style::new().dimmed();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
}

impl Format {
    /// Prints a command's result. The result's text supplies its own line ends. Its `anstyle`
    /// colours are shown only on a terminal.
    pub fn print(self, result: &(impl Display + Serialize)) -> anyhow::Result<()> {
        match self {
            Format::Text => anstream::print!("{result}"),
            Format::Json => println!("{}", serde_json::to_string_pretty(result)?),
        }
        Ok(())
    }

    pub fn print_error(self, error: &anyhow::Error) {
        let message = format!("{error:#}");
        match self {
            Format::Text => eprintln!("urchin: {message}"),
            Format::Json => eprintln!("{}", serde_json::json!({ "error": message })),
        }
    }
}
