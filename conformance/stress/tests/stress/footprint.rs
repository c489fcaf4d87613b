//! Memory and the driver's objects do not grow with the number of commands.

use urchin_abi::UR_QUEUE_FLAG_PROFILING_ENABLE;
use urchin_client::{Allocation, Argument, Buffer, Graph, GraphOptions, Kernel, Kind, Launch};
use urchin_client::{Queue, Result, Transfer};
use urchin_testkit::{Simulator, Target};

use crate::rig::{Rig, fill, noise, resident_bytes, scale};
use crate::{kernels, on_simulations, on_targets};

/// One object of each kind to give commands to. Nothing here waits, so Urchin gets no chance to
/// clean up during a wait.
struct Workload {
    kernel: Option<Kernel>,
    graph: Graph,
    buffer: Buffer,
    memory: Allocation,
    long_pattern: Vec<u8>,
    profiled: Queue,
    rig: Rig,
}

impl Workload {
    const KINDS: usize = 9;

    fn new(target: Target) -> Result<Self> {
        let rig = Rig::new();
        let Rig { context, device, .. } = &rig;
        let (memory, graph) =
            (rig.allocate(Kind::Device, 400), context.graph(device, GraphOptions::default())?);
        // SAFETY: the range is in an allocation whose free waits for the replays.
        unsafe {
            graph.append(&Transfer::Fill { dst: memory.start(), pattern: &[7], size: 4 }, &[])
        }?;
        graph.finalize()?;
        let kernel = |image: Vec<u8>| kernels::build(context, device, &image)?.kernel(c"scale");
        Ok(Self {
            kernel: kernels::image(target).map(kernel).transpose()?,
            buffer: context.buffer(64)?,
            long_pattern: noise(0, 200),
            profiled: context.queue(device, UR_QUEUE_FLAG_PROFILING_ENABLE)?,
            graph,
            memory,
            rig,
        })
    }

    /// Any `kind` past the first few is a plain fill.
    fn issue(&self, kind: usize) -> Result {
        let Self { rig, memory, buffer, profiled, .. } = self;
        match (kind, &self.kernel) {
            (0, _) => fill(&rig.queue, memory, &self.long_pattern, &[]).map(drop),
            (1, _) => fill(&rig.queue, memory, &[1], &[]).map(drop),
            (2, _) => profiled.marker(&[&rig.queue.marker(&[])?]).map(drop),
            (3, _) => fill(profiled, &rig.allocate(Kind::Device, 64), &[1], &[]).map(drop),
            (4, _) => rig.queue.fill_buffer(buffer, &[1, 2], 0, 64),
            (5, _) => rig.queue.fill_buffer(&rig.context.buffer(64)?, &[1], 0, 64),
            (6, _) => rig.queue.replay(&self.graph, &[]).map(drop),
            (7, _) => profiled.host_task(&[], || ()).map(drop),
            (8, Some(kernel)) => {
                let arguments = &[Argument::Buffer(buffer), Argument::Value(&[0; 4])];
                let launch = Launch { kernel, offset: &[], global: &[1], group: &[], arguments };
                // SAFETY: the kernel touches one element of the buffer.
                unsafe { rig.queue.launch(&launch, &[]) }.map(drop)
            }
            // SAFETY: the range is in an allocation whose free waits for the work.
            _ => unsafe {
                rig.queue.submit(&Transfer::Fill { dst: memory.start(), pattern: &[7], size: 4 })
            },
        }
    }
}

/// Issues `count` commands, of which the first quarter fills every pool and cache.
fn assert_flat(target: Target, count: usize, kind_of: fn(usize) -> usize) {
    let (workload, simulator) = (Workload::new(target).unwrap(), Simulator::of(target));
    let footprint_after = |count| {
        (0..count).for_each(|number| workload.issue(kind_of(number)).unwrap());
        (resident_bytes(), simulator.as_ref().map_or(0, Simulator::live_objects))
    };
    let (before, after) = (footprint_after(count / 4), footprint_after(count - count / 4));
    // The backlog and the driver's queue grow and shrink, but both are bounded.
    let is_flat = after.0 < before.0 + (6 << 20) && after.1 < before.1 + 6000;
    assert!(is_flat, "from {before:?} to {after:?} bytes and objects");
    fill(&workload.rig.queue, &workload.memory, &[1, 2], &[]).unwrap();
    assert_eq!(workload.rig.read(&workload.memory), [1, 2].repeat(200));
    workload.profiled.finish().unwrap();
}

on_simulations!(memory_stays_flat_over_ten_million_commands, host = Host);
fn memory_stays_flat_over_ten_million_commands(target: Target) {
    let count = scale(if target == Target::Host { 10_000_000 } else { 200_000 }, 10_000_000);
    target.in_child(|| assert_flat(target, count, |number| number % 4096));
}

on_simulations!(memory_stays_flat_over_commands_that_hold_something, host = Host);
fn memory_stays_flat_over_commands_that_hold_something(target: Target) {
    let count = scale(150_000, 3_000_000);
    target.in_child(|| assert_flat(target, count, |number| number % Workload::KINDS));
}

/// Issues a command `count` times with no wait, and samples the process's memory meanwhile.
fn assert_bounded(rig: &Rig, count: usize, transfer: Transfer<'_>) {
    let peak_of = |count: usize| {
        let samples = (0..count).filter_map(|number| {
            // SAFETY: the caller's memory outlives the finish below.
            unsafe { rig.queue.submit(&transfer) }.unwrap();
            number.is_multiple_of(64).then(resident_bytes)
        });
        let peak = samples.max().unwrap();
        rig.queue.finish().unwrap();
        peak
    };
    let (before, peak) = (peak_of(64).max(resident_bytes()), peak_of(count));
    // Staging memory has its documented caps, and fills up.
    assert!(peak < before + (80 << 20), "from {before} to {peak} bytes");
}

on_targets!(memory_stays_flat_when_the_device_is_the_slower: host = Host, opencl = IntelOpenCl);
fn memory_stays_flat_when_the_device_is_the_slower(target: Target) {
    target.in_child(|| {
        let (rig, pattern) = (Rig::new(), noise(0, 128 << 10));
        let memory = rig.allocate(Kind::Device, 8 << 20);
        let (dst, size) = (memory.start(), memory.size());
        assert_bounded(&rig, 150_000, Transfer::Fill { dst, pattern: &[1], size: 256 << 10 });
        assert_bounded(&rig, 200_000, Transfer::Copy { dst, src: pattern.as_ptr(), size: 4096 });
        assert_bounded(&rig, 3000, Transfer::Fill { dst, pattern: &pattern, size });
        assert!(rig.read(&memory) == pattern.repeat(64));
    });
}
