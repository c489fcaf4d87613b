//! Seeded scripts.

use fastrand::Rng;

use super::{Doer, Link, Memory, Op, Order, Place, Recording, Script, Source, Step, Storage};

/// What a generated script may use. Without `beyond_spec`, it uses only what the spec requires.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Features {
    pub rectangles: bool,
    pub buffers: bool,
    pub graphs: bool,
    pub gated: bool,
    /// Mostly out-of-order queues, host tasks, native commands, and memory that comes and goes.
    pub lifetimes: bool,
    pub beyond_spec: bool,
}

pub(crate) fn generate(seed: u64, features: Features) -> Script {
    let mut random = Rng::with_seed(seed);
    let mut storages = Storage::POINTERS.to_vec();
    if features.buffers {
        storages.extend(Storage::BUFFERS);
    }
    // A few small allocations make commands overlap often. Some are large enough to go to a worker
    // thread.
    let most = if random.usize(..8) == 0 { 2 << 20 } else { 24 << 10 };
    let memory = |random: &mut Rng| Memory(pick(random, &storages), random.usize(most / 8..most));
    let memories = (0..random.usize(2..=5)).map(|_| memory(&mut random)).collect();
    let queues = (0..random.usize(1..=3)).map(|_| order(&mut random)).collect();
    let Features { gated, lifetimes: frees, .. } = features;
    let script = Script { memories, queues, gated, frees, steps: Vec::new() };
    let in_use = (0..script.memories.len()).collect();
    let mut generator = Generator { random, features, script, in_use };
    if features.lifetimes {
        generator.script.queues.extend([Order::OutOfOrder; 2]);
        generator.add_memory(Memory(Storage::Host, most / 2));
        generator.add_memory(Memory(Storage::Device, most / 2));
    }
    for _ in 0..generator.random.usize(4..if features.lifetimes { 64 } else { 32 }) {
        if features.lifetimes && generator.random.usize(..4) == 0 {
            generator.replace_a_memory();
        }
        let step = generator.step();
        generator.script.steps.extend(step);
    }
    generator.script
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn order(random: &mut Rng) -> Order {
    pick(random, &[Order::InOrder, Order::OutOfOrder])
}

struct Generator {
    random: Rng,
    features: Features,
    script: Script,
    /// The memories that new commands may name.
    in_use: Vec<usize>,
}

impl Generator {
    fn add_memory(&mut self, memory: Memory) {
        self.in_use.push(self.script.memories.len());
        self.script.memories.push(memory);
    }

    /// Ends a USM memory's life with a copy that keeps its bytes for the comparison. Its successor
    /// has the same kind and size, so an adapter's cache is tempted to hand the same block out.
    fn replace_a_memory(&mut self) {
        let position = self.random.usize(..self.in_use.len());
        let old @ Memory(storage, size) = self.script.memories[self.in_use[position]];
        if !storage.is_usm() {
            return;
        }
        let start = |memory| Place { memory, ..Place::default() };
        let from = Source::Copy(start(self.in_use.swap_remove(position)));
        let op = Op { dst: start(self.script.memories.len()), from, size: [size, 1, 1] };
        self.script.memories.push(Memory(pick(&mut self.random, &Storage::POINTERS), size));
        let queue = self.random.usize(..self.script.queues.len());
        let step = self.with_any_doer(Step { queue, ..op.into() });
        self.script.steps.push(step);
        self.add_memory(old);
    }

    fn with_any_doer(&mut self, step: Step) -> Step {
        if !self.features.lifetimes {
            return step;
        }
        let by = pick(&mut self.random, &[Doer::HostTask, Doer::HostTask, Doer::NativeCommand]);
        let changed = Step { by, ..step.clone() };
        if self.script.validate_doer(&changed).is_ok() { changed } else { step }
    }

    fn step(&mut self) -> Option<Step> {
        let random = &mut self.random;
        let queue = random.usize(..self.script.queues.len());
        let link = pick(
            random,
            &[Link::WaitList, Link::WaitList, Link::Marker, Link::Barrier, Link::Host],
        );
        let graph = (self.features.graphs && random.usize(..3) == 0)
            .then(|| Recording { order: order(random), replays: random.usize(1..=3) });
        let count = if graph.is_some() { random.usize(1..=6) } else { 1 };
        let commands: Vec<_> = (0..count).filter_map(|_| self.valid_op(graph.is_some())).collect();
        let step = Step { queue, link, graph, by: Doer::Adapter, commands };
        (!step.commands.is_empty()).then(|| self.with_any_doer(step))
    }

    fn valid_op(&mut self, is_recorded: bool) -> Option<Op> {
        (0..50).find_map(|_| {
            let op = self.op()?;
            let is_valid = self.script.validate_op(&op, is_recorded).is_ok();
            (is_valid && (self.features.beyond_spec || self.spec_demands(&op))).then_some(op)
        })
    }

    /// Small numbers are as likely as large ones, and those beside a power of two more so.
    fn up_to(&mut self, most: usize) -> usize {
        let power = 1 << self.random.u32(..=most.max(1).ilog2());
        let number = match self.random.bool() {
            true => power + self.random.usize(..3) - 1,
            false => self.random.usize(power..2 * power),
        };
        number.clamp(1, most.max(1))
    }

    fn op(&mut self) -> Option<Op> {
        let memories = [(); 2].map(|()| pick(&mut self.random, &self.in_use));
        let room = self.script.memories[memories[0]].1 / 2;
        let has_rows = self.features.rectangles && self.random.bool();
        let has_slices = has_rows && self.features.buffers && self.random.bool();
        let depth = if has_slices { self.up_to(5) } else { 1 };
        let height = if has_rows { self.up_to(300) } else { 1 };
        let mut size = [self.up_to(room / height / depth), height, depth];
        let from = if self.random.bool() {
            Source::Copy(self.place(memories[1], size, has_rows)?)
        } else {
            let len = self.up_to(size[0].min(600) * height.min(3));
            // Where it can, a pattern runs on from one row to the next.
            if !(size[0] * height).is_multiple_of(len) {
                size[0] = size[0].next_multiple_of(len);
            }
            Source::Ramp(len, self.random.u8(1..128))
        };
        Some(Op { dst: self.place(memories[0], size, has_rows)?, from, size })
    }

    fn place(&mut self, memory: usize, size: [usize; 3], has_rows: bool) -> Option<Place> {
        let pitch = if has_rows { size[0] + self.up_to(130) - 1 } else { 0 };
        let spare_rows = if size[2] > 1 { self.random.usize(..3) } else { 0 };
        let place = Place { memory, offset: 0, pitch, spare_rows };
        let slack = self.script.memories[memory].1.checked_sub(place.padded_end(size))?;
        let alignment = 1 << self.random.u32(..8);
        Some(place.plus(self.random.usize(..=slack) / alignment * alignment))
    }

    fn spec_demands(&self, op: &Op) -> bool {
        let storage = self.script.storage(op.dst);
        match op.from.len() {
            None => op.src().is_some_and(|src| src.memory != op.dst.memory),
            Some(_) if storage == Storage::Pageable => false,
            Some(len) if storage.is_buffer() => {
                len.is_power_of_two() && op.dst.offset.is_multiple_of(len)
            }
            // Few adapters have 2D fills, and one would make the whole script unsupported.
            Some(_) => op.is_linear(),
        }
    }
}
