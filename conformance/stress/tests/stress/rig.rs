//! What most tests start from.

use urchin_client::{
    Allocation, Api, Context, Device, Event, Kind, Queue, Result, Source, Transfer,
};
use urchin_testkit::{Target, in_child, library};

/// The first device, with a context and an in-order queue. Its methods panic on any failure.
pub struct Rig {
    pub queue: Queue,
    pub context: Context,
    pub device: Device,
}

pub fn api() -> &'static Api {
    Source::Exports(library()).open().unwrap()
}

/// As [`Target::in_child`], with one more variable set.
pub fn in_child_with(target: Target, (name, value): (&str, &str), body: impl FnOnce()) {
    library();
    let prepare = |child: &mut _| {
        target.select(child);
        child.env(name, value);
    };
    in_child(name, prepare, body);
}

pub fn device(api: &'static Api) -> Device {
    let first = api.devices().unwrap().into_iter().next();
    first.unwrap_or_else(|| panic!("{}", api.adapters().unwrap()[0].last_error()))
}

impl Rig {
    pub fn new() -> Self {
        Self::on(device(api()))
    }

    pub fn on(device: Device) -> Self {
        let context = device.context().unwrap();
        Self { queue: context.queue(&device, 0).unwrap(), context, device }
    }

    pub fn another_queue(&self) -> Queue {
        self.context.queue(&self.device, 0).unwrap()
    }

    pub fn allocate(&self, kind: Kind, size: usize) -> Allocation {
        self.context.allocate(&self.device, kind, size).unwrap()
    }

    pub fn read(&self, memory: &Allocation) -> Vec<u8> {
        self.queue.read(memory, 0, memory.size()).unwrap()
    }
}

/// Fills a whole USM allocation, which cannot be freed from under the work.
pub fn fill(queue: &Queue, memory: &Allocation, pattern: &[u8], after: &[&Event]) -> Result<Event> {
    assert_ne!(memory.kind(), Kind::Pageable);
    let fill = Transfer::Fill { dst: memory.start(), pattern, size: memory.size() };
    // SAFETY: the range is the allocation, and its free waits for the work.
    unsafe { queue.enqueue(&fill, after) }
}

/// Copies between two whole USM allocations.
pub fn copy(queue: &Queue, to: &Allocation, from: &Allocation, after: &[&Event]) -> Result<Event> {
    assert!(to.size() == from.size() && ![to.kind(), from.kind()].contains(&Kind::Pageable));
    let copy = Transfer::Copy { dst: to.start(), src: from.start(), size: to.size() };
    // SAFETY: the ranges are the allocations, and their frees wait for the work.
    unsafe { queue.enqueue(&copy, after) }
}

/// Bytes with no short period, which differ for each seed.
pub fn noise(seed: usize, size: usize) -> Vec<u8> {
    (0..size).map(|index| (index % 251 + index / 251 + seed * 7) as u8).collect()
}

/// The first number in CI, and the second under `scripts/soak`.
pub fn scale(short: usize, long: usize) -> usize {
    if std::env::var_os("URCHIN_TEST_SOAK").is_some() { long } else { short }
}

/// A field of `/proc/self/status`.
pub fn process_status(field: &str) -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse().unwrap()
}

pub fn resident_bytes() -> usize {
    process_status("VmRSS") << 10
}
