//! A representative program: a little of everything that reaches a driver.
//!
//! It goes in steps. A step that succeeds has its bytes checked. One that fails is tried again,
//! as an application would that finds its queue still usable.

use std::cell::{Cell, RefCell};
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use urchin_abi::*;
use urchin_client::{Allocation, Argument, Context, Device, Error, Kind, Launch, Queue, Result};
use urchin_client::{GraphOptions, Transfer, call};

use crate::kernels;
use crate::rig::{copy, fill, noise};

/// Enough to be staged in several chunks.
const ROWS: usize = 3000;
const PITCH: usize = 403;
const SIZE: usize = ROWS * PITCH;
const SMALL: usize = 3 * 4 * 200 * 10;

/// Runs it, and gives every error that a call returned. It ends early if a step fails twice.
pub fn run(device: &Device, image: Option<&[u8]>) -> (Vec<Error>, Result) {
    let log = Log::default();
    // Declared before the queues, whose release waits for the work that uses it.
    let mut pageable = vec![0; 2 * SIZE];
    let outcome = Tour::new(device, &log, pageable.as_mut_ptr()).and_then(|tour| tour.run(image));
    (log.0.take(), outcome)
}

#[derive(Default)]
struct Log(RefCell<Vec<Error>>);

impl Log {
    fn note<T>(&self, result: Result<T>) -> Result<T> {
        result.inspect_err(|error| self.0.borrow_mut().push(error.clone()))
    }

    fn twice<T>(&self, step: impl Fn() -> Result<T>) -> Result<T> {
        self.note(step()).or_else(|_| self.note(step()))
    }
}

struct Tour<'a> {
    queues: [Queue; 2],
    context: Context,
    device: &'a Device,
    log: &'a Log,
    /// Twice [`SIZE`] bytes.
    pageable: *mut u8,
    seed: Cell<usize>,
}

impl<'a> Tour<'a> {
    fn new(device: &'a Device, log: &'a Log, pageable: *mut u8) -> Result<Self> {
        let context = log.twice(|| device.context())?;
        let queue = |flags| log.twice(|| context.queue(device, flags));
        let queues = [queue(0)?, queue(UR_QUEUE_FLAG_PROFILING_ENABLE)?];
        Ok(Self { queues, context, device, log, pageable, seed: Cell::new(0) })
    }

    fn run(&self, image: Option<&[u8]>) -> Result {
        self.step(|| self.fills(Kind::Device, 4))?;
        self.step(|| self.fills(Kind::Shared, 3))?;
        self.step(|| self.fills(Kind::Device, 200))?;
        self.step(|| self.rectangles())?;
        self.step(|| self.two_queues())?;
        self.step(|| self.behind_a_host_task())?;
        self.step(|| self.buffers())?;
        self.step(|| self.graph())?;
        self.step(|| self.virtual_memory())?;
        self.step(|| self.allocated_on_a_queue())?;
        self.step(|| self.pinned())?;
        self.step(|| self.exported())?;
        image.map_or(Ok(()), |image| self.step(|| self.kernels(image)))
    }

    fn step(&self, step: impl Fn() -> Result) -> Result {
        // A command that failed after its call returned is reported by the wait.
        let drain = || self.queues.iter().for_each(|queue| drop(self.log.note(queue.finish())));
        self.log.twice(|| step().inspect_err(|_| drain()))
    }

    /// New bytes each time, so that what an earlier try left behind cannot pass.
    fn bytes(&self, size: usize) -> Vec<u8> {
        noise(self.seed.replace(self.seed.get() + 1), size)
    }

    fn allocate(&self, kind: Kind, size: usize) -> Result<Allocation> {
        self.context.allocate(self.device, kind, size)
    }

    fn expect(&self, memory: &Allocation, pattern: &[u8]) -> Result {
        self.queues.iter().try_for_each(Queue::finish)?;
        let found = self.queues[0].read(memory, 0, memory.size())?;
        assert!(found == pattern.repeat(memory.size() / pattern.len()), "wrong bytes and no error");
        Ok(())
    }

    fn fills(&self, kind: Kind, pattern_size: usize) -> Result {
        let (memory, pattern) = (self.allocate(kind, SMALL)?, self.bytes(pattern_size));
        fill(&self.queues[0], &memory, &pattern, &[])?;
        self.expect(&memory, &pattern)
    }

    fn virtual_memory(&self) -> Result {
        if !self.device.flag(UR_DEVICE_INFO_VIRTUAL_MEMORY_SUPPORT)? {
            return Ok(());
        }
        let range = self.context.reserve(self.device, 1)?;
        range.back(0, 1, UR_VIRTUAL_MEM_ACCESS_FLAG_READ_WRITE)?;
        self.fill_and_read(range.at(0))
    }

    #[rustfmt::skip]
    fn allocated_on_a_queue(&self) -> Result {
        let (adapter, queue, pool) = (self.context.adapter(), self.queues[0].raw(), null_mut());
        let mut memory = null_mut();
        // SAFETY: the queue is live, the output is writable, and the memory is freed once.
        unsafe {
            call!(adapter, urEnqueueUSMDeviceAllocExp(queue, pool, SMALL, null(), 0, null(), &mut memory, null_mut()))?;
            let used = self.fill_and_read(memory.cast());
            used.and(call!(adapter, urEnqueueUSMFreeExp(queue, pool, memory, 0, null(), null_mut())))
        }
    }

    /// A page under a hint, and then registered.
    fn pinned(&self) -> Result {
        let (adapter, context) = (self.context.adapter(), self.context.raw());
        let page = self.pageable.wrapping_add(self.pageable.align_offset(4096));
        // SAFETY: the page outlives the context.
        unsafe {
            call!(adapter, urUSMImportExp(context, page.cast(), 4096))?;
            self.fill_and_read(page).and(call!(adapter, urUSMReleaseExp(context, page.cast())))?;
            if !self.device.flag(UR_DEVICE_INFO_USM_HOST_ALLOC_REGISTER_SUPPORT_EXP)? {
                return Ok(());
            }
            call!(adapter, urUSMHostAllocRegisterExp(context, page.cast(), 4096, null()))?;
            let used = self.fill_and_read(page);
            used.and(call!(adapter, urUSMHostAllocUnregisterExp(context, page.cast())))
        }
    }

    #[rustfmt::skip]
    fn exported(&self) -> Result {
        if !self.device.flag(UR_DEVICE_INFO_IPC_MEMORY_SUPPORT_EXP)? {
            return Ok(());
        }
        let (adapter, context) = (self.context.adapter(), self.context.raw());
        let memory = self.allocate(Kind::Device, SMALL)?;
        let (mut handle, mut size, mut opened) = (null_mut(), 0, null_mut());
        // SAFETY: the outputs are writable, and the handle's bytes last as long as the context.
        unsafe {
            call!(adapter, urIPCGetMemHandleExp(context, memory.start().cast(), &mut handle, &mut size))?;
            call!(adapter, urIPCOpenMemHandleExp(context, self.device.raw(), handle, size, &mut opened))?;
            self.fill_and_read(opened.cast()).and(call!(adapter, urIPCCloseMemHandleExp(context, opened)))
        }
    }

    /// Leaves no work in flight on the word, whether it fails or not.
    fn fill_and_read(&self, dst: *mut u8) -> Result {
        let (mut found, bytes) = ([0; 4], self.bytes(4));
        let fill = Transfer::Fill { dst, pattern: &bytes, size: 4 };
        let read = Transfer::Copy { dst: found.as_mut_ptr(), src: dst, size: 4 };
        // SAFETY: the wait below outlasts both.
        let issued = [fill, read].iter().try_for_each(|it| unsafe { self.queues[0].submit(it) });
        issued.and(self.queues[0].finish())?;
        assert!(found == *bytes, "wrong bytes and no error");
        Ok(())
    }

    /// From pageable memory to the device and back, without blocking.
    fn rectangles(&self) -> Result {
        let (width, height) = (PITCH - 3, ROWS);
        let (device, rows) = (self.allocate(Kind::Device, SIZE)?, self.bytes(PITCH).repeat(ROWS));
        let (source, back) = (self.pageable, self.pageable.wrapping_add(SIZE));
        let rectangle = |dst, dst_pitch, src: *mut u8, src_pitch| Transfer::Copy2D {
            dst,
            dst_pitch,
            src,
            src_pitch,
            width,
            height,
        };
        // SAFETY: the pageable memory outlives the queues, and they are idle when it is touched.
        let found = unsafe {
            source.copy_from(rows.as_ptr(), SIZE);
            self.queues[0].submit(&rectangle(device.at(1), width, source, PITCH))?;
            self.queues[0].submit(&rectangle(back, PITCH, device.at(1), width))?;
            self.queues[0].finish()?;
            std::slice::from_raw_parts(back, SIZE)
        };
        assert!(found.chunks(PITCH).all(|row| row[..width] == rows[..width]), "wrong rows");
        Ok(())
    }

    fn two_queues(&self) -> Result {
        let (from, to) = (self.allocate(Kind::Device, SMALL)?, self.allocate(Kind::Host, SMALL)?);
        let pattern = self.bytes(12);
        let filled = fill(&self.queues[0], &from, &pattern, &[])?;
        let copied = copy(&self.queues[1], &to, &from, &[&filled])?;
        drop(from);
        copied.wait()?;
        let start = copied.time(UR_PROFILING_INFO_COMMAND_START)?;
        assert!(start <= copied.time(UR_PROFILING_INFO_COMMAND_END)?);
        self.expect(&to, &pattern)
    }

    fn behind_a_host_task(&self) -> Result {
        let (memory, pattern) = (self.allocate(Kind::Device, SMALL)?, self.bytes(200));
        let (gate, ran) = (self.queues[0].gate()?, Arc::new(AtomicBool::new(false)));
        let filled = fill(&self.queues[0], &memory, &pattern, &[])?;
        let flag = Arc::clone(&ran);
        let task = self.queues[1].host_task(&[&filled], move || flag.store(true, SeqCst))?;
        drop(gate);
        task.wait()?;
        assert!(ran.load(SeqCst), "a host task is complete, and has not run");
        self.expect(&memory, &pattern)
    }

    fn buffers(&self) -> Result {
        let (buffer, mut bytes) = (self.context.buffer(SMALL)?, self.bytes(SMALL));
        self.queues[0].write_buffer(&buffer, 0, &bytes)?;
        self.queues[0].fill_buffer(&buffer, &[1, 2, 3], 5, 3000)?;
        self.queues[0].finish()?;
        bytes[5..3005].copy_from_slice(&[1, 2, 3].repeat(1000));
        assert!(self.queues[1].read_buffer(&buffer, 0, SMALL)? == bytes, "wrong bytes in a buffer");
        Ok(())
    }

    /// It is released with its second replay in flight.
    fn graph(&self) -> Result {
        let (from, to) = (self.allocate(Kind::Device, SMALL)?, self.allocate(Kind::Shared, SMALL)?);
        let (graph, pattern) =
            (self.context.graph(self.device, GraphOptions::default())?, &self.bytes(200));
        // SAFETY: the ranges are whole allocations, whose frees wait for the replays.
        unsafe {
            let filled =
                graph.append(&Transfer::Fill { dst: from.start(), pattern, size: SMALL }, &[])?;
            let copy = Transfer::Copy { dst: to.start(), src: from.start(), size: SMALL };
            graph.append(&copy, &[filled])?;
        }
        graph.finalize()?;
        self.queues[0].replay(&graph, &[])?;
        self.queues[1].replay(&graph, &[])?;
        drop(graph);
        self.expect(&to, pattern)
    }

    /// Everything is released with the launches in flight.
    fn kernels(&self, image: &[u8]) -> Result {
        let kernel = &kernels::build(&self.context, self.device, image)?.kernel(c"scale")?;
        let buffer = self.context.buffer(64)?;
        let arguments = &[Argument::Buffer(&buffer), Argument::Value(&[2, 0, 0, 0])];
        let launch = Launch { kernel, offset: &[], global: &[64], group: &[], arguments };
        let graph = self.context.graph(self.device, GraphOptions::default())?;
        // SAFETY: the kernel touches one element of the buffer.
        unsafe {
            self.queues[0].launch(&launch, &[])?;
            graph.append_launch(&launch, &[], null_mut())?;
        }
        graph.finalize()?;
        self.queues[0].replay(&graph, &[]).map(drop)
    }
}
