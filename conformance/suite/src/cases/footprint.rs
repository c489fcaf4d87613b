//! Freed memory goes back to the driver, as the driver and the operating system count it.
//!
//! A GPU's count covers every process, so these cases need the device to themselves.

use std::time::{Duration, Instant};
use std::{fs, thread};

use urchin_client::abi::*;
use urchin_client::{Allocation, Event, Gate, Kind, Transfer};

use super::{KIB, MIB};
use crate::Demand::Urchin;
use crate::case::Catalog;
use crate::driver::{Driver, address};
use crate::outcome::{Outcome, Stop};
use crate::rig::{Rig, open};
use crate::stream::NativeStream;

/// The most that Urchin's cache keeps of what was freed.
const CACHE: usize = 256 * MIB;
/// What a driver and the adapter may take for themselves meanwhile.
const OVERHEAD: usize = 48 * MIB;

/// How a program learns that its work has ended.
#[derive(Clone, Copy, Debug)]
enum Wait {
    BlockingRead,
    Polling,
    Driver,
}

pub fn add(catalog: &mut Catalog) {
    let mut add = |name: &str, rule, code: Box<dyn Fn(&Rig) -> Outcome>| {
        // The cache of a context that other cases have used would hide some of the growth.
        catalog.code(format!("footprint/{name}"), Urchin, rule, move |rig| {
            code(&rig.with_new_context()?)
        });
    };
    let rule = "Memory freed in flight goes back once its work has ended, with no further call.";
    for (name, kind, wait) in [
        ("blocking-read", Kind::Device, Wait::BlockingRead),
        ("polling", Kind::Device, Wait::Polling),
        ("native/wait", Kind::Device, Wait::Driver),
        ("shared", Kind::Shared, Wait::Polling),
        ("host", Kind::Host, Wait::Polling),
    ] {
        add(name, rule, Box::new(move |rig| returned(rig, kind, wait)));
    }
    add("buffer", rule, Box::new(buffer));
    let rule = "A queue that a host task holds up keeps no other queue's freed memory.";
    add("held-queue", rule, Box::new(held_queue));
    add("no-wait", "A program that never waits does not pile freed memory up.", Box::new(no_wait));
    let rule = "The cache's cap counts the pages that its blocks keep from the driver.";
    add("small-blocks", rule, Box::new(small_blocks));
}

/// The growth of the memory in use, with no call to the adapter.
struct Meter {
    /// Where the driver tells a device's free memory.
    driver: Option<Driver>,
    start: [usize; 2],
}

impl Meter {
    fn start(rig: &Rig) -> Outcome<Self> {
        rig.check_health()?;
        let mut meter = Self { driver: Driver::cuda_like(rig).ok(), start: [0; 2] };
        meter.start = meter.used()?;
        Ok(meter)
    }

    /// On the device, and in the process.
    fn used(&self) -> Outcome<[usize; 2]> {
        let (mut free, mut total) = (0usize, 0usize);
        if let Some(driver) = &self.driver {
            let function = driver.either("cuMemGetInfo_v2", "hipMemGetInfo");
            driver.call(function, &[address(&mut free), address(&mut total)])?;
        }
        let pages = fs::read_to_string("/proc/self/statm").expect("Linux has /proc");
        let resident = pages.split(' ').nth(1).and_then(|count| count.parse::<usize>().ok());
        Ok([total - free, resident.unwrap_or(0) * 4 * KIB])
    }

    fn growth(&self) -> Outcome<usize> {
        let [device, process] = self.used()?;
        Ok(device.saturating_sub(self.start[0]).max(process.saturating_sub(self.start[1])))
    }

    /// Ends the case as not run unless the meter shows most of these bytes.
    fn sees(&self, size: usize) -> Outcome {
        match self.growth()? > size / 4 * 3 {
            true => Ok(()),
            false => Err(Stop::NotRun("the use of this memory cannot be measured".to_owned())),
        }
    }

    fn falls_to(&self, most: usize) -> Outcome {
        let start = Instant::now();
        while self.growth()? > most {
            let taken = self.growth()? / MIB;
            require!(start.elapsed() < Gate::TIMEOUT, "{taken} MiB stay taken, not {}", most / MIB);
            thread::sleep(Duration::from_millis(5));
        }
        Ok(())
    }
}

fn fill(rig: &Rig, memory: &Allocation) -> Outcome<Event> {
    let fill = Transfer::Fill { dst: memory.start(), pattern: &[1], size: memory.size() };
    Ok(trusting!(rig.queue.enqueue(&fill, &[]))?)
}

fn is_complete(event: &Event) -> Outcome<bool> {
    Ok(event.status()? == UR_EVENT_STATUS_COMPLETE)
}

fn returned(rig: &Rig, kind: Kind, wait: Wait) -> Outcome {
    const SIZE: usize = CACHE + 32 * MIB;
    let stream = matches!(wait, Wait::Driver).then(|| NativeStream::of(rig, &rig.queue));
    let (stream, small) = (stream.transpose()?, rig.holding(Kind::Device, &[0; 64])?);
    let meter = Meter::start(rig)?;
    let memory = rig.allocate(kind, SIZE)?;
    fill(rig, &memory)?.wait()?;
    meter.sees(SIZE)?;
    let filled = fill(rig, &memory)?;
    drop(memory);
    match wait {
        Wait::BlockingRead => drop(rig.queue.read(&small, 0, 64)?),
        Wait::Driver => stream.iter().try_for_each(NativeStream::finish)?,
        Wait::Polling => {
            rig.queue.flush()?;
            while !is_complete(&filled)? {
                thread::yield_now();
            }
        }
    }
    meter.falls_to(SIZE / 2)
}

fn buffer(rig: &Rig) -> Outcome {
    const SIZE: usize = CACHE + 32 * MIB;
    let meter = Meter::start(rig)?;
    let buffer = rig.context.buffer(SIZE)?;
    rig.queue.fill_buffer(&buffer, &[1], 0, SIZE)?;
    rig.queue.finish()?;
    meter.sees(SIZE)?;
    rig.queue.fill_buffer(&buffer, &[2], 0, SIZE)?;
    drop(buffer);
    rig.queue.flush()?;
    meter.falls_to(SIZE / 2)
}

fn held_queue(rig: &Rig) -> Outcome {
    const SIZE: usize = 96 * MIB;
    let (meter, held) = (Meter::start(rig)?, rig.new_queue(0)?);
    let gate = rig.gate(&held)?;
    for round in 0..6 {
        let memory = rig.allocate(Kind::Device, SIZE)?;
        fill(rig, &memory)?;
        rig.queue.finish()?;
        if round == 0 {
            meter.sees(SIZE)?;
        }
    }
    meter.falls_to(CACHE + OVERHEAD).and(open(&gate))
}

fn no_wait(rig: &Rig) -> Outcome {
    const SIZE: usize = 96 * MIB;
    let (meter, first) = (Meter::start(rig)?, rig.allocate(Kind::Device, SIZE)?);
    let mut last = fill(rig, &first)?;
    last.wait()?;
    let mut peak = meter.sees(SIZE).map(|()| 0)?;
    drop(first);
    for _ in 0..32 {
        last = fill(rig, &rig.allocate(Kind::Device, SIZE)?)?;
        peak = meter.growth()?.max(peak);
    }
    rig.queue.flush()?;
    while !is_complete(&last)? {
        peak = meter.growth()?.max(peak);
    }
    require!(peak < 1024 * MIB, "{} MiB were taken at once", peak / MIB);
    Ok(())
}

fn small_blocks(rig: &Rig) -> Outcome {
    const COUNT: usize = 10_000;
    Driver::cuda_like(rig)?;
    let meter = Meter::start(rig)?;
    let blocks =
        (0..COUNT).map(|_| Ok(rig.context.allocate(&rig.device, Kind::Device, 64 * KIB)?));
    let mut blocks = blocks.collect::<Outcome<Vec<_>>>()?;
    // Only the device's pages count here, since a driver's books grow with the blocks.
    let meter = Meter { start: [meter.start[0], usize::MAX], ..meter };
    meter.sees(COUNT * 64 * KIB)?;
    fastrand::Rng::with_seed(1).shuffle(&mut blocks);
    drop(blocks);
    meter.falls_to(CACHE + OVERHEAD)
}
