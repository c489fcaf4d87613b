//! Checks that a script is valid. It may come from a user, or from the shrinker.

use std::str::FromStr;

use anyhow::{Context, Result, ensure};

use super::{Doer, Op, Place, Script, Source, Step, Storage};

/// The model holds every byte, and the worker holds them twice more.
const MAX_BYTES: usize = 1 << 30;
const MAX_REPLAYS: usize = 1000;

impl FromStr for Script {
    type Err = anyhow::Error;

    fn from_str(json: &str) -> Result<Self> {
        let script: Self = serde_json::from_str(json)?;
        script.validate()?;
        Ok(script)
    }
}

impl Script {
    pub(crate) fn validate(&self) -> Result<()> {
        let total = self.memories.iter().fold(0, |sum: usize, memory| sum.saturating_add(memory.1));
        ensure!(total <= MAX_BYTES, "a script has at most {MAX_BYTES} bytes of memory");
        ensure!(self.memories.iter().all(|memory| memory.1 > 0), "a memory is empty");
        ensure!(!self.queues.is_empty(), "a script needs a queue");
        for step in &self.steps {
            ensure!(step.queue < self.queues.len(), "there is no queue {}", step.queue);
            match step.graph {
                None => ensure!(step.commands.len() == 1, "only a graph has several commands"),
                Some(graph) => ensure!(
                    (1..=MAX_REPLAYS).contains(&graph.replays),
                    "a graph is replayed 1 to {MAX_REPLAYS} times"
                ),
            }
            for op in &step.commands {
                self.validate_op(op, step.graph.is_some())?;
            }
            self.validate_doer(step)?;
        }
        Ok(())
    }

    pub(super) fn validate_doer(&self, step: &Step) -> Result<()> {
        let all = |test: fn(Storage) -> bool| {
            let is_fit = |op: &Op| op.is_linear() && op.places().all(|it| test(self.storage(it)));
            step.graph.is_none() && step.commands.iter().all(is_fit)
        };
        match step.by {
            Doer::Adapter => {}
            Doer::HostTask => ensure!(
                all(|storage| matches!(storage, Storage::Host | Storage::Pageable)),
                "a host task is one linear command on host or pageable memory"
            ),
            Doer::NativeCommand => {
                let is_copy = step.commands.iter().all(|op| op.src().is_some());
                ensure!(is_copy && all(Storage::is_usm), "a native command is one linear USM copy");
                ensure!(!self.gated, "a native command would wait for the gate");
            }
        }
        Ok(())
    }

    pub(super) fn validate_op(&self, op: &Op, is_recorded: bool) -> Result<()> {
        let [width, height, depth] = op.size;
        ensure!(!op.size.contains(&0), "a command is empty");
        op.places().try_for_each(|place| self.validate_place(op, place))?;
        let buffers = op.places().filter(|&place| self.storage(place).is_buffer()).count();
        ensure!(!op.is_linear() || height * depth == 1, "a command with rows needs a pitch");
        ensure!(buffers > 0 || depth == 1, "only a buffer has slices");
        ensure!(buffers > 0 || op.is_linear() || !is_recorded, "a graph takes no USM rectangle");
        let Some(src) = op.src() else {
            let len = op.from.len().unwrap_or(0);
            ensure!(len > 0 && (width * height) % len == 0, "a fill takes whole patterns");
            ensure!(!matches!(op.from, Source::Ramp(_, 0)), "a ramp starts at 1 or more");
            ensure!(buffers == 0 || op.is_linear(), "a buffer's fill is linear");
            return Ok(());
        };
        let has_device = op.places().any(|place| self.storage(place) == Storage::Device);
        ensure!(buffers == 0 || !has_device, "a buffer is copied to a buffer or to the host");
        ensure!(!overlaps(op, src), "a copy overlaps its source");
        Ok(())
    }

    fn validate_place(&self, op: &Op, place: Place) -> Result<()> {
        let memory = self.memories.get(place.memory).context("a command names no memory")?;
        let [width, height, depth] = op.size;
        let numbers = [place.offset, place.pitch, place.spare_rows, width, height, depth];
        let slice = place.pitch.saturating_mul(height.saturating_add(place.spare_rows));
        ensure!(
            numbers.into_iter().chain([slice]).all(|number| number <= 2 * MAX_BYTES)
                && place.extent(op.size).end <= memory.1,
            "a command leaves m{}",
            place.memory
        );
        let is_pitch_right = if op.is_linear() { place.pitch == 0 } else { place.pitch >= width };
        ensure!(is_pitch_right, "a pitch is less than the width, or only one side has one");
        Ok(())
    }
}

/// Rectangles of one pitch may interleave. Any others have to lie apart.
fn overlaps(op: &Op, src: Place) -> bool {
    let (to, from) = (op.dst.extent(op.size), src.extent(op.size));
    if op.dst.memory != src.memory || to.end <= from.start || from.end <= to.start {
        return false;
    }
    if op.is_linear() || op.dst.pitch != src.pitch {
        return true;
    }
    let shift = to.start.abs_diff(from.start) % src.pitch;
    shift < op.size[0] || src.pitch - shift < op.size[0]
}
