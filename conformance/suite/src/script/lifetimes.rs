//! When a script's memories are allocated and freed, and which freed ones are still in use.

use std::ops::Range;

use urchin_client::Event;
use urchin_client::abi::UR_EVENT_STATUS_COMPLETE;

use super::Script;
use super::memory::Held;
use super::model::Model;
use crate::Outcome;
use crate::outcome::Stop;
use crate::rig::Rig;

struct Life {
    /// `None` before it is allocated, and after it is freed.
    held: Option<Held>,
    /// The steps that name it.
    users: Vec<usize>,
    /// Whether it is freed after the last of them.
    ends_early: bool,
    /// Its addresses, once it is freed.
    left: Range<usize>,
}

pub(super) struct Memories(Vec<Life>);

impl Memories {
    /// Allocates all that the script does not allocate along the way.
    pub fn new(rig: &Rig, script: &Script, before: &Model) -> Outcome<Self> {
        let new = || Life { held: None, users: Vec::new(), ends_early: false, left: 0..0 };
        let mut lives: Vec<_> = script.memories.iter().map(|_| new()).collect();
        for (index, step) in script.steps.iter().enumerate().filter(|_| script.frees) {
            let places = step.commands.iter().flat_map(|op| op.places());
            for place in places.filter(|&place| script.storage(place).is_usm()) {
                let life = &mut lives[place.memory];
                life.users.push(index);
                life.ends_early = step.commands.iter().all(|op| op.dst.memory != place.memory);
            }
        }
        for ((life, memory), bytes) in lives.iter_mut().zip(&script.memories).zip(&before.0) {
            life.held =
                life.users.is_empty().then(|| Held::new(rig, memory.0, bytes)).transpose()?;
        }
        Ok(Self(lives))
    }

    pub fn get(&self, index: usize) -> &Held {
        self.0[index].held.as_ref().expect("a memory lives from its first step to its last")
    }

    pub fn live(&self) -> impl Iterator<Item = (usize, &Held)> {
        self.0.iter().enumerate().filter_map(|(index, life)| Some((index, life.held.as_ref()?)))
    }

    /// Allocates what `step` is the first to name. `events` has one entry for each earlier step.
    pub fn allocate_for(
        &mut self,
        rig: &Rig,
        script: &Script,
        step: usize,
        before: &Model,
        events: &[Option<Event>],
    ) -> Outcome {
        for index in 0..self.0.len() {
            if self.0[index].users.first() == Some(&step) {
                let held = Held::new(rig, script.memories[index].0, &before.0[index])?;
                self.check_unused(index, addresses(&held), events)?;
                self.0[index].held = Some(held);
                rig.queue.finish()?;
            }
        }
        Ok(())
    }

    /// A new memory may share addresses with a freed one only if all steps on that one have ended.
    fn check_unused(&self, new: usize, taken: Range<usize>, events: &[Option<Event>]) -> Outcome {
        let meets = |life: &Life| life.left.start < taken.end && taken.start < life.left.end;
        for (old, life) in self.0.iter().enumerate().filter(|(_, life)| meets(life)) {
            for event in life.users.iter().filter_map(|&step| events[step].as_ref()) {
                if event.status()? != UR_EVENT_STATUS_COMPLETE {
                    let message = format!("m{new} got the memory of m{old}, which is still in use");
                    return Err(Stop::failed("early reuse", message));
                }
            }
        }
        Ok(())
    }

    pub fn free_after(&mut self, step: usize) {
        for life in self.0.iter_mut().filter(|it| it.ends_early && it.users.last() == Some(&step)) {
            life.left = life.held.take().as_ref().map_or(0..0, addresses);
        }
    }
}

fn addresses(held: &Held) -> Range<usize> {
    match held {
        Held::Pointer(memory) => memory.start().addr()..memory.at(memory.size()).addr(),
        Held::Buffer { .. } => 0..0,
    }
}
