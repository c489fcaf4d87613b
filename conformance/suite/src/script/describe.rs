//! A script as text.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::{Doer, Link, Op, Order, Place, Script, Source, Storage};

/// The word that JSON has for a variant.
fn word(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}

impl Display for Storage {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&word(self))
    }
}

impl Display for Order {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&word(self))
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "m{}+{}", self.memory, self.offset)?;
        match (self.pitch, self.spare_rows) {
            (0, _) => Ok(()),
            (pitch, 0) => write!(f, " (pitch {pitch})"),
            (pitch, rows) => write!(f, " (pitch {pitch}, {rows} rows between slices)"),
        }
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let size = match self.size {
            [width, ..] if self.is_linear() => format!("{width} bytes"),
            [width, height, 1] => format!("{width} bytes x {height} rows"),
            [width, height, depth] => format!("{width} bytes x {height} rows x {depth} slices"),
        };
        let (dst, pattern) = (self.dst, self.from.pattern());
        match self.from {
            Source::Copy(src) => write!(f, "copy {size} from {src} to {dst}"),
            _ if pattern.len() <= 16 => write!(f, "fill {size} at {dst} with {pattern:?}"),
            _ => write!(f, "fill {size} at {dst} with a pattern of {} bytes", pattern.len()),
        }
    }
}

impl Display for Script {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, memory) in self.memories.iter().enumerate() {
            writeln!(f, "m{index}: {}, {} bytes", memory.0, memory.1)?;
        }
        let held = if self.gated { ", held up by a host task" } else { "" };
        for (index, order) in self.queues.iter().enumerate() {
            writeln!(f, "q{index}: {order} queue{held}")?;
        }
        if self.frees {
            writeln!(
                f,
                "USM is allocated at its first use, and freed at its last if that is a read"
            )?;
        }
        let mut numbers = 1..;
        for step in &self.steps {
            let mut place = format!("on q{}", step.queue);
            if step.link != Link::WaitList {
                place += &format!(", waiting by {}", word(step.link));
            }
            if step.by != Doer::Adapter {
                place += &format!(", in a {}", word(step.by));
            }
            if let Some(graph) = step.graph {
                writeln!(f, "an {} graph, run {} x {place}:", graph.order, graph.replays)?;
                place = "in that graph".to_owned();
            }
            for (op, number) in step.commands.iter().zip(&mut numbers) {
                writeln!(f, "{number}. {op} {place}")?;
            }
        }
        Ok(())
    }
}
