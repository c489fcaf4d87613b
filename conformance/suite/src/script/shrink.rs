//! Makes a failing script as small as it can while it fails in the same way.

use super::{Doer, GUARD, Link, Op, Order, Script, Source, Step, Storage};

/// `still_fails` runs a candidate. It answers `None` when time is up.
pub(crate) fn shrink(script: Script, still_fails: impl FnMut(&Script) -> Option<bool>) -> Script {
    let mut shrinker = Shrinker { script, still_fails };
    while shrinker.round() == Some(true) {}
    shrinker.script
}

struct Shrinker<F> {
    script: Script,
    still_fails: F,
}

impl<F: FnMut(&Script) -> Option<bool>> Shrinker<F> {
    /// Whether anything became smaller.
    fn round(&mut self) -> Option<bool> {
        let before = self.script.clone();
        self.drop_commands()?;
        self.attempt(trim)?;
        self.simplify_structure()?;
        for index in 0..self.script.ops().count() {
            self.simplify_command(index)?;
        }
        Some(self.script != before)
    }

    /// Keeps the change if the script stays valid and still fails.
    fn attempt(&mut self, change: impl FnOnce(&mut Script)) -> Option<bool> {
        let mut candidate = self.script.clone();
        change(&mut candidate);
        let is_new = candidate != self.script && candidate.validate().is_ok();
        let is_kept = is_new && (self.still_fails)(&candidate)?;
        if is_kept {
            self.script = candidate;
        }
        Some(is_kept)
    }

    fn drop_commands(&mut self) -> Option<()> {
        let mut length = self.script.ops().count().next_power_of_two();
        while length > 0 {
            let mut start = 0;
            while start < self.script.ops().count() {
                if !self.attempt(|script| remove(script, start..start + length))? {
                    start += length;
                }
            }
            length /= 2;
        }
        Some(())
    }

    fn simplify_structure(&mut self) -> Option<()> {
        self.attempt(|script| script.gated = false)?;
        self.attempt(|script| script.frees = false)?;
        self.attempt(|script| script.steps = script.ops().cloned().map(Step::from).collect())?;
        self.attempt(|script| {
            script.queues = vec![Order::InOrder];
            script.steps.iter_mut().for_each(|step| step.queue = 0);
        })?;
        for index in 0..self.script.steps.len() {
            self.attempt(|script| script.steps[index].link = Link::WaitList)?;
            self.attempt(|script| script.steps[index].by = Doer::Adapter)?;
            self.attempt(|script| {
                script.steps[index].graph.iter_mut().for_each(|graph| graph.replays = 1)
            })?;
        }
        for index in 0..self.script.memories.len() {
            self.attempt(|script| {
                let storage = &mut script.memories[index].0;
                *storage = if storage.is_buffer() { Storage::Buffer } else { Storage::Device };
            })?;
        }
        Some(())
    }

    fn simplify_command(&mut self, index: usize) -> Option<()> {
        self.lower_pattern(index)?;
        for axis in (0..3).rev() {
            self.lower(index, |op, by| {
                let unit = op.from.len().filter(|_| axis == 0).unwrap_or(1);
                op.size[axis] = op.size[axis].saturating_sub(by * unit);
            })?;
        }
        for side in 0..2 {
            self.lower(index, |op, by| {
                let place = op.places_mut().nth(side).filter(|place| place.pitch > by);
                place.into_iter().for_each(|place| place.pitch -= by);
            })?;
            // A guard stays before the target.
            self.lower(index, |op, by| {
                let place = op.places_mut().nth(side).filter(|place| place.offset >= by + GUARD);
                place.into_iter().for_each(|place| place.offset -= by);
            })?;
        }
        Some(())
    }

    /// A power of two stays one, since the spec demands less of other patterns.
    fn lower_pattern(&mut self, index: usize) -> Option<()> {
        let Some(len) = self.script.ops().nth(index)?.from.len() else { return Some(()) };
        let powers = (0..len.ilog2()).map(|power| 1 << power);
        let others = [3, 5, 6, 12, len / 2, len - 1].into_iter().filter(|_| !len.is_power_of_two());
        for shorter in powers.chain(others).filter(|shorter| (1..len).contains(shorter)) {
            let is_kept = self.attempt(|script| {
                let op = nth(script, index);
                op.from = Source::Ramp(shorter, 1);
                op.size[0] = (op.size[0] / shorter).max(1) * shorter;
            })?;
            if is_kept {
                return Some(());
            }
        }
        self.attempt(|script| nth(script, index).from = Source::Ramp(len, 1)).map(drop)
    }

    /// Has `subtract` take ever smaller powers of two from a number of one command.
    fn lower(&mut self, index: usize, subtract: impl Fn(&mut Op, usize)) -> Option<()> {
        (0..30).rev().try_for_each(|power| {
            self.attempt(|script| subtract(nth(script, index), 1 << power)).map(drop)
        })
    }
}

fn ops_mut(script: &mut Script) -> impl Iterator<Item = &mut Op> {
    script.steps.iter_mut().flat_map(|step| &mut step.commands)
}

fn nth(script: &mut Script, index: usize) -> &mut Op {
    ops_mut(script).nth(index).expect("the index counts the script's commands")
}

fn remove(script: &mut Script, commands: std::ops::Range<usize>) {
    let mut indices = 0..;
    script.steps.retain_mut(|step| {
        step.commands.retain(|_| indices.next().is_some_and(|index| !commands.contains(&index)));
        !step.commands.is_empty()
    });
}

/// Cuts away memory that no command is near. Every address keeps its alignment.
fn trim(script: &mut Script) {
    for memory in (0..script.memories.len()).rev() {
        let spans = script.ops().flat_map(|op| {
            let places = op.places().filter(|place| place.memory == memory);
            places.map(|place| (place.offset, place.padded_end(op.size)))
        });
        let span = spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let cut = span.map_or(0, |(start, _)| (start / GUARD).saturating_sub(1) * GUARD);
        for place in ops_mut(script).flat_map(Op::places_mut) {
            if place.memory == memory {
                place.offset -= cut;
            } else if place.memory > memory && span.is_none() {
                place.memory -= 1;
            }
        }
        match span {
            Some((_, end)) => {
                script.memories[memory].1 = script.memories[memory].1.min(end + GUARD) - cut
            }
            None => drop(script.memories.remove(memory)),
        }
    }
}
