//! Bad input. Each call has to give its code, write nothing and leave the queue usable.

mod bindless;
mod foreign;
mod graphs;
mod images;
mod launches;
mod objects;
mod pinned;
mod random;
mod sharing;
mod transfers;
mod virtual_memory;

use std::ptr::{null, null_mut};
use std::rc::Rc;

use urchin_client::abi::*;
use urchin_client::{Allocation, Buffer, Command, GraphOptions, Kind, Result};

use super::Seeds;
use crate::Demand::{self, Urchin};
use crate::case::Catalog;
use crate::outcome::{Outcome, Stop};
use crate::rig::Rig;
use crate::script::noise;

/// The size of each of a scene's memories.
const SIZE: usize = 4096;
const RULE: &str =
    "The call gives the spec's error code, writes nothing and leaves the queue usable.";

/// Memory that a bad call could harm.
struct Scene<'a> {
    rig: &'a Rig,
    dst: Allocation,
    src: Allocation,
    plain: Allocation,
    buffer: Buffer,
    other_buffer: Buffer,
}

/// The outer result is that of the set-up, and the inner one that of the bad call.
type Attempt = Rc<dyn Fn(&Scene<'_>) -> Outcome<Result>>;

#[derive(Default)]
struct Refusals(Vec<(String, Demand, ur_result_t, Attempt)>);

pub fn add(catalog: &mut Catalog, seeds: Seeds) {
    let mut list = Refusals::default();
    for add in [
        transfers::add,
        objects::add,
        launches::add,
        graphs::add,
        foreign::add,
        virtual_memory::add,
        pinned::add,
        sharing::add,
        images::add,
        bindless::add,
    ] {
        add(&mut list);
    }
    for (name, demand, code, attempt) in list.0.clone() {
        catalog.code(format!("bad-input/{name}"), demand, RULE, move |rig| {
            refusal(rig, code, &attempt).map(drop)
        });
    }
    let rule = "Each refusal leaves a message of its own for urAdapterGetLastError.";
    catalog.code("bad-input/messages", Urchin, rule, move |rig| messages(rig, &list));
    let rule = "A transfer with any sizes, pitches and offsets is either exact or refused.";
    catalog.code("seeded/arguments", Urchin, rule, move |rig| random::transfers(rig, seeds));
    let rule = "A damaged binary is refused or built, and harms nothing.";
    catalog.code("bad-input/program/cut-short", Urchin, rule, launches::cut_short);
}

impl<'a> Scene<'a> {
    fn new(rig: &'a Rig) -> Outcome<Self> {
        Ok(Self {
            rig,
            dst: rig.holding(Kind::Device, &noise(0, SIZE))?,
            src: rig.holding(Kind::Device, &noise(1, SIZE))?,
            plain: rig.holding(Kind::Pageable, &noise(2, SIZE))?,
            buffer: rig.buffer_of(&noise(3, SIZE))?,
            other_buffer: rig.buffer_of(&noise(4, SIZE))?,
        })
    }

    fn is_unchanged(&self) -> Outcome {
        let rig = self.rig;
        rig.queue.finish()?;
        rig.holds("the destination", &self.dst, &noise(0, SIZE))?;
        rig.holds("the source", &self.src, &noise(1, SIZE))?;
        rig.holds("the host's memory", &self.plain, &noise(2, SIZE))?;
        rig.buffer_holds("the buffer", &self.buffer, &noise(3, SIZE))?;
        rig.buffer_holds("the other buffer", &self.other_buffer, &noise(4, SIZE))
    }

    /// A refused command gives no event.
    fn enqueue(&self, command: &Command<'_>) -> Outcome<Result> {
        let mut event = null_mut();
        let result = trusting!(self.rig.queue.command_raw(command, false, 0, null(), &mut event));
        require!(result.is_ok() || event.is_null(), "a refused command gave an event");
        Ok(result)
    }

    /// A refused command leaves nothing in its command buffer, which stays usable.
    fn record(&self, command: &Command<'_>) -> Outcome<Result> {
        let graph = self.rig.graph(GraphOptions::default())?;
        let result = trusting!(graph.record(command, &[])).map(drop);
        if result.is_err() {
            graph.finalize()?;
            self.rig.queue.replay(&graph, &[])?.wait()?;
        }
        Ok(result)
    }
}

/// Takes a command to a queue or to a command buffer.
type Submit = fn(&Scene<'_>, &Command<'_>) -> Outcome<Result>;

impl Refusals {
    fn add(
        &mut self,
        name: &str,
        demand: Demand,
        code: ur_result_t,
        attempt: impl Fn(&Scene<'_>) -> Outcome<Result> + 'static,
    ) {
        self.0.push((name.to_owned(), demand, code, Rc::new(attempt)));
    }

    /// A command that a queue and a command buffer both have to refuse.
    fn twins(
        &mut self,
        name: &str,
        demand: Demand,
        code: ur_result_t,
        attempt: impl Fn(&Scene<'_>, Submit) -> Outcome<Result> + Clone + 'static,
    ) {
        let twin = attempt.clone();
        self.add(name, demand, code, move |scene| {
            attempt(scene, |scene, command| scene.enqueue(command))
        });
        self.add(&format!("graph/{name}"), demand, code, move |scene| {
            twin(scene, |scene, command| scene.record(command))
        });
    }
}

/// Gives the refusal's message.
fn refusal(rig: &Rig, code: ur_result_t, attempt: &Attempt) -> Outcome<String> {
    let scene = Scene::new(rig)?;
    let result = attempt(&scene)?;
    let unchanged = scene.is_unchanged();
    match result {
        Err(error) if error.code == code => unchanged.map(|()| error.message),
        Err(error) if error.is_unsupported() => Err(error.into()),
        Err(error) => Err(Stop::failed("a wrong code", format!("{error}, not {code}"))),
        Ok(()) => {
            Err(Stop::failed("no refusal", format!("the call succeeds, and should give {code}")))
        }
    }
}

fn messages(rig: &Rig, list: &Refusals) -> Outcome {
    for (name, _, code, attempt) in &list.0 {
        let stale =
            rig.context.info::<u32>(ur_context_info_t(54_321)).err().map(|error| error.message);
        match refusal(rig, *code, attempt) {
            Ok(message) => require!(
                !message.is_empty() && Some(&message) != stale.as_ref(),
                "{name} leaves the message {message:?}"
            ),
            Err(failure @ Stop::Failed { .. }) => return Err(failure.during(name)),
            Err(_) => {}
        }
    }
    Ok(())
}
