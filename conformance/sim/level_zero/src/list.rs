//! Command lists. An immediate one submits each command; a regular one keeps them until it is run.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use urchin_sim_engine::{
    Command, Graph, In, Node, Op, Out, Result, Signal, Table, device_state, require, violation,
};

use crate::abi::{Desc, INVALID, code};
use crate::context::{self, Context};
use crate::engine::Client;
use crate::kernel::Kernel;
use crate::model::{self, Group};
use crate::queue::{QueueDesc, read_desc};
use crate::{device, event};

/// A kernel with this in its name prints it, when the host finds its list idle.
const PRINTING_NAME: &str = "urchin_sim_print";

/// Where a list or a queue runs.
pub struct Place {
    pub context: Context,
    pub device: usize,
    pub device_index: usize,
    pub ordinal: u32,
    pub group: Group,
}

impl Place {
    pub fn new(context: usize, device: usize, ordinal: u32) -> Result<Self> {
        let Some(&group) = model::get().groups.get(ordinal as usize) else {
            return Err(violation!(INVALID, "there is no queue group {ordinal}"));
        };
        let (context, device_index) = (context::get(context)?, device::find(device)?.index);
        Ok(Self { context, device, device_index, ordinal, group })
    }
}

pub struct List {
    pub place: Place,
    pub in_order: bool,
    /// An immediate list's.
    pub client: Option<Client>,
    recording: Mutex<Recording>,
}

#[derive(Default)]
struct Recording {
    commands: Vec<Command>,
    kernels: Vec<Arc<Kernel>>,
    is_closed: bool,
    run: Option<Run>,
    patterns: Vec<KeptPattern>,
    /// Whether its first kernel was cooperative.
    is_cooperative: Option<bool>,
}

impl Recording {
    fn require_idle(&self) -> Result {
        let is_idle = self.run.as_ref().is_none_or(Run::is_over);
        require!(is_idle, code::IN_USE, "the list is still running");
        Ok(())
    }

    fn has_events(&self) -> bool {
        self.commands.iter().any(|command| !command.waits.is_empty() || command.signal.is_some())
    }

    fn graph(&self) -> Graph {
        // The last node that all later ones follow.
        let mut fence = None;
        let node = |(position, command): (usize, &Command)| {
            let mut after: Vec<_> = fence.into_iter().collect();
            if command.after_all {
                after.extend(fence.map_or(0, |fence| fence + 1)..position);
                fence = Some(position);
            }
            Node { op: command.op.clone(), after }
        };
        Graph { nodes: self.commands.iter().enumerate().map(node).collect() }
    }
}

/// The driver's copy of a fill's pattern. It counts as a live object.
struct KeptPattern(usize);

static PATTERNS: Table<()> = Table::new("fill pattern");

impl Drop for KeptPattern {
    fn drop(&mut self) {
        drop(PATTERNS.remove(self.0));
    }
}

/// The ends of the commands of a launch, or of a run of a list.
#[derive(Clone)]
pub struct Run(Arc<[Signal]>);

impl Run {
    pub fn is_over(&self) -> bool {
        self.0.iter().all(Signal::is_set) || device_state().is_err()
    }
}

/// Submits commands that may launch these kernels.
fn run(client: &Client, commands: Vec<Command>, kernels: &[Arc<Kernel>]) -> Result<Run> {
    kernels.iter().try_for_each(|kernel| kernel.require_alive())?;
    let run = Run(commands.into_iter().map(|each| client.submit(each)).collect::<Result<_>>()?);
    kernels.iter().try_for_each(|kernel| kernel.is_part_of(&run))?;
    let names = kernels.iter().map(|kernel| kernel.name().to_owned());
    client.will_print(names.filter(|name| name.contains(PRINTING_NAME)));
    Ok(run)
}

/// The events of one command.
#[derive(Clone, Copy)]
pub struct Events(pub usize, pub u32, pub In<usize>);

static LISTS: Table<List> = Table::new("command list");

pub fn get(list: usize) -> Result<Arc<List>> {
    LISTS.get(list)
}

impl List {
    fn new(place: Place, in_order: bool) -> Result<Self> {
        let is_known = !in_order || model::has(model::IN_ORDER);
        require!(is_known, code::INVALID_ENUMERATION, "the driver has no in-order lists");
        Ok(Self { place, in_order, client: None, recording: Mutex::default() })
    }

    fn touch(&self) -> Result<MutexGuard<'_, Recording>> {
        self.recording.try_lock().ok_or_else(|| violation!(INVALID, "two threads are in one list"))
    }

    /// Appends a command that may launch these kernels. Gives its run, if it starts one.
    pub fn append(
        &self,
        mut command: Command,
        events: Option<Events>,
        kernels: &[Arc<Kernel>],
    ) -> Result<Option<Run>> {
        let mut recording = self.touch()?;
        command.op.check()?;
        let is_cooperative = match &command.op {
            Op::Launch(launch) => Some(launch.cooperative),
            Op::Fill { .. } | Op::Copy { .. } if self.place.group.is_compute => Some(false),
            _ => None,
        };
        if let Some(this) = is_cooperative.filter(|_| !model::has(model::MIXES_LAUNCHES)) {
            let is_alike = *recording.is_cooperative.get_or_insert(this) == this;
            require!(is_alike, INVALID, "before 24.39, all of a list's kernels cooperate, or none");
        }
        let usable = |&event: &usize| event::usable(event, &self.place);
        if let Some(Events(signal, count, waits)) = events {
            for event in waits.first(count as usize)? {
                command.waits.push(usable(event)?.to_wait_for());
            }
            command.signal = (signal != 0).then(|| usable(&signal)?.to_signal()).transpose()?;
        }
        if let Some(client) = &self.client {
            return run(client, vec![command], kernels).map(Some);
        }
        require!(!recording.is_closed, INVALID, "the list is closed");
        command.after_all |= self.in_order && !recording.commands.is_empty();
        recording.kernels.extend_from_slice(kernels);
        recording.commands.push(command);
        Ok(None)
    }

    /// Allocates for a fill's pattern, until the list is reset or destroyed.
    pub fn keep_pattern(&self) -> Result {
        self.touch()?.patterns.push(KeptPattern(PATTERNS.insert(())));
        Ok(())
    }

    fn immediate(&self) -> Result<&Client> {
        let refusal = || violation!(code::INVALID_LIST_TYPE, "the list is not immediate");
        self.client.as_ref().ok_or_else(refusal)
    }

    fn ready_to_run(&self, at: &Place) -> Result<MutexGuard<'_, Recording>> {
        let recording = self.touch()?;
        require!(self.client.is_none(), code::INVALID_LIST_TYPE, "an immediate list is submitted");
        require!(recording.is_closed, INVALID, "the list is still open");
        let key = |place: &Place| (place.context.handle, place.device, place.ordinal);
        let fits = key(&self.place) == key(at);
        require!(fits, code::INVALID_LIST_TYPE, "the list is for another context, device or group");
        recording.require_idle().map(|()| recording)
    }

    /// Runs it on a command queue.
    pub fn execute(&self, at: &Place, client: &Client) -> Result {
        let mut recording = self.ready_to_run(at)?;
        let is_simulated = recording.run.is_none() || !recording.has_events();
        require!(
            is_simulated,
            code::UNSUPPORTED_FEATURE,
            "a second run of events is not simulated"
        );
        recording.run = Some(run(client, recording.commands.clone(), &recording.kernels)?);
        Ok(())
    }
}

pub fn create(
    context: usize,
    device: usize,
    desc: Desc<0xf, [u32; 2]>,
    list: Out<usize>,
) -> Result {
    const IN_ORDER: u32 = 8;
    let [ordinal, flags] = *desc.get()?.checked()?;
    let new = List::new(Place::new(context, device, ordinal)?, flags & IN_ORDER != 0)?;
    list.set_with(|| Ok(LISTS.insert(new)))
}

pub fn create_immediate(
    context: usize,
    device: usize,
    desc: QueueDesc,
    list: Out<usize>,
) -> Result {
    const IN_ORDER: u32 = 2;
    let (ordinal, flags) = read_desc(desc)?;
    let new = List::new(Place::new(context, device, ordinal)?, flags & IN_ORDER != 0)?;
    let client = Some(Client::new(new.place.device_index, ordinal, new.in_order));
    list.set_with(|| Ok(LISTS.insert(List { client, ..new })))
}

pub fn destroy(list: usize) -> Result {
    let list = LISTS.remove(list)?;
    let is_idle = list.client.as_ref().is_none_or(|client| client.stream.is_idle());
    require!(is_idle, code::IN_USE, "the list is busy");
    list.touch()?.require_idle()
}

pub fn close(list: usize) -> Result {
    let list = get(list)?;
    require!(list.client.is_none(), code::INVALID_LIST_TYPE, "an immediate list is closed");
    list.touch()?.is_closed = true;
    Ok(())
}

pub fn reset(list: usize) -> Result {
    let list = get(list)?;
    require!(list.client.is_none(), code::INVALID_LIST_TYPE, "an immediate list is reset");
    let mut recording = list.touch()?;
    recording.require_idle().map(|()| *recording = Recording::default())
}

pub fn synchronize(list: usize, timeout: u64) -> Result {
    get(list)?.immediate()?.synchronize(timeout)
}

pub fn run_lists(
    immediate: usize,
    count: u32,
    lists: In<usize>,
    signal: usize,
    wait_count: u32,
    waits: In<usize>,
) -> Result {
    model::require_extension(model::APPEND_LISTS)?;
    require!(
        model::has(model::ORDERS_APPENDED_LISTS),
        code::UNSUPPORTED_FEATURE,
        "before 25.18, an appended list escapes the order of its immediate list and the engine's lock"
    );
    let immediate = get(immediate)?;
    immediate.immediate()?;
    require!(count == 1, code::UNSUPPORTED_FEATURE, "only one list at a time is simulated");
    let list = get(*lists.get()?)?;
    let mut recording = list.ready_to_run(&immediate.place)?;
    require!(!recording.has_events(), code::UNSUPPORTED_FEATURE, "its events are not simulated");
    let (op, events) = (Op::Graph(Arc::new(recording.graph())), Events(signal, wait_count, waits));
    recording.run = immediate.append(op.into(), Some(events), &recording.kernels)?;
    Ok(())
}
