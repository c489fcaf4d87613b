//! Graphs, as regular command lists that an immediate list runs. Nodes run in the order added.
//!
//! A list must not be submitted while it runs, and a launch must not wait. So a graph has up to
//! [`MAX_LISTS`] equal lists. When the device is behind by that many launches, it is in no danger
//! of running dry, and the commands go to the stream one by one.

use std::ptr::null_mut;
use std::sync::Arc;

use parking_lot::Mutex;
use urchin_abi::ur_native_handle_t;
use urchin_hal::backend::{self, Arguments, Launch, LaunchShape, NativeGraph, Work, downcast};
use urchin_hal::step::{KernelFill, KernelPattern, Step};
use urchin_hal::{Error, Result};
use urchin_transfer::relay::peer_copy;

use crate::context::Context;
use crate::device::Device;
use crate::error::check;
use crate::events::Event;
use crate::features;
use crate::kernel::Kernel;
use crate::list::List;
use crate::stream;
use crate::sys::*;

const MAX_LISTS: usize = 4;

type RunLists = unsafe extern "C" fn(Handle, u32, *mut Handle, Handle, u32, *mut Handle) -> u32;

pub struct Graph {
    /// Before the nodes, whose kernels they use.
    lists: Mutex<Vec<Recording>>,
    nodes: Vec<Node>,
    /// Whether its single list holds commands that the application recorded, instead of nodes.
    is_native: bool,
    /// Whether a node may have to run on another device or engine. Such a graph has no list.
    pub leaves_its_engine: bool,
    run_lists: RunLists,
    device: Device,
    context: Context,
}

struct Recording {
    list: List,
    last_run: Option<Arc<Event>>,
}

/// Work that owns what it refers to.
enum Node {
    /// The box holds a fill's pattern. It replaces the empty pattern in the `Work`.
    Plain(Work<'static>, Box<[u8]>),
    Launch(Kernel, Box<(LaunchShape, Arguments)>),
}

// SAFETY: a plain node is never a launch, the one kind of work that is not plain data.
unsafe impl Send for Node {}
// SAFETY: as for `Send`.
unsafe impl Sync for Node {}

impl Node {
    fn of(work: &Work<'_>) -> Result<Self> {
        let (work, pattern): (_, &[u8]) = match *work {
            Work::Launch(Launch { kernel, shape, arguments }) => {
                let kernel = downcast::<Kernel>(kernel)?.clone();
                return Ok(Self::Launch(kernel, Box::new((*shape, arguments.clone()))));
            }
            Work::Step(step) => (Work::Step(with_pattern(step, &[])), pattern_of(step)),
            Work::Prefetch { address, size, to_host } => {
                (Work::Prefetch { address, size, to_host }, &[])
            }
            Work::Advise { address, size, advice } => (Work::Advise { address, size, advice }, &[]),
        };
        Ok(Self::Plain(work, pattern.into()))
    }

    fn work(&self) -> Work<'_> {
        match self {
            Self::Plain(Work::Step(step), pattern) => Work::Step(with_pattern(*step, pattern)),
            Self::Plain(hint, _) => *hint,
            Self::Launch(kernel, launch) => {
                Work::Launch(Launch { kernel, shape: &launch.0, arguments: &launch.1 })
            }
        }
    }
}

fn pattern_of(step: Step<'_>) -> &[u8] {
    match step {
        Step::NativeFill { pattern, .. }
        | Step::FillKernel(KernelFill { pattern: KernelPattern::Inline(pattern), .. }) => pattern,
        _ => &[],
    }
}

fn with_pattern<'a>(step: Step<'_>, pattern: &'a [u8]) -> Step<'a> {
    match step {
        Step::NativeFill { dst, size, .. } => Step::NativeFill { dst, size, pattern },
        Step::FillKernel(KernelFill { dst, width, height, pattern: old }) => {
            let pattern = match old {
                KernelPattern::Inline(_) => KernelPattern::Inline(pattern),
                KernelPattern::Resident { start, len } => KernelPattern::Resident { start, len },
            };
            Step::FillKernel(KernelFill { dst, width, height, pattern })
        }
        Step::NativeCopy { dst, src, size } => Step::NativeCopy { dst, src, size },
        Step::NativeCopy2D(copy) => Step::NativeCopy2D(copy),
        Step::CopyKernel(copy) => Step::CopyKernel(copy),
    }
}

impl Graph {
    /// `None` if the driver cannot run a regular list from an immediate one.
    pub fn start(context: &Context, device: &Device) -> Option<Self> {
        let driver = context.driver;
        let function = driver.api.zeCommandListImmediateAppendCommandListsExp;
        let function = driver.with(ZE_IMMEDIATE_COMMAND_LIST_APPEND_EXP_NAME, function);
        let run_lists = device.with(features::APPENDED_LISTS, function)?;
        let (device, context) = (device.clone(), context.clone());
        let (lists, nodes) = Default::default();
        Some(Self {
            lists,
            nodes,
            is_native: false,
            leaves_its_engine: false,
            run_lists,
            device,
            context,
        })
    }

    pub fn open_to_application(self) -> Result<Self> {
        let list = List::regular(&self.context, &self.device)?;
        let lists = Mutex::new(vec![Recording { list, last_run: None }]);
        Ok(Self { lists, is_native: true, ..self })
    }

    pub fn work(&self) -> impl Iterator<Item = Work<'_>> {
        self.nodes.iter().map(Node::work)
    }

    fn record(&self) -> Result<Recording> {
        let mut list = List::regular(&self.context, &self.device)?;
        // SAFETY: the nodes outlive the list, and whoever added them vouched for their memory.
        self.work().try_for_each(|work| unsafe { list.append(&work) })?;
        list.close()?;
        Ok(Recording { list, last_run: None })
    }

    /// A list that is not running, or `None` if all are running and no more may be made.
    fn idle_list<'a>(&self, lists: &'a mut Vec<Recording>) -> Result<Option<&'a mut Recording>> {
        // A list whose event cannot be read counts as running. The stream will report the error.
        let is_done = |run: &Arc<Event>| run.synchronize(0).unwrap_or(false);
        if let Some(idle) = lists.iter().position(|l| l.last_run.as_ref().is_none_or(is_done)) {
            return Ok(Some(&mut lists[idle]));
        }
        Ok(if lists.len() < MAX_LISTS { Some(lists.push_mut(self.record()?)) } else { None })
    }

    /// # Safety
    /// The memory that it names stays allocated until it is done.
    pub unsafe fn launch(&self, stream: &mut stream::State) -> Result<()> {
        let mut lists = self.lists.lock();
        let idle = match (stream.takes_graphs, self.is_native) {
            (true, true) => lists.first_mut(),
            (true, false) => self.idle_list(&mut lists)?,
            (false, true) => return Err(Error::unsupported("native commands in this queue group")),
            (false, false) => None,
        };
        let Some(Recording { list, last_run }) = idle else {
            // SAFETY: the caller's promise.
            return self.work().try_for_each(|work| unsafe { stream.submit(&work) });
        };
        let run = Event::signalled_by(&self.context, |event| {
            let run = |immediate: &mut List| {
                // SAFETY: the list is closed and idle, and the caller keeps the graph and its memory.
                let result = unsafe {
                    (self.run_lists)(
                        immediate.raw(),
                        1,
                        &mut list.raw(),
                        event.raw(),
                        0,
                        null_mut(),
                    )
                };
                check(result, "zeCommandListImmediateAppendCommandListsExp")
            };
            stream.lane.append(|immediate| immediate.in_order(run))
        })?;
        *last_run = Some(stream.end_with(run));
        Ok(())
    }
}

impl backend::GraphBuilder for Graph {
    unsafe fn add(&mut self, work: Option<&Work<'_>>, _after: &[backend::Node]) -> Result<()> {
        self.leaves_its_engine |= work
            .is_some_and(|work| peer_copy(work).is_some() || self.device.needs_copy_engine(work));
        self.nodes.extend(work.map(Node::of).transpose()?);
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Box<dyn backend::Graph>> {
        if !self.leaves_its_engine {
            let first = self.record()?;
            self.lists.lock().push(first);
        }
        Ok(self)
    }
}

impl NativeGraph for Graph {
    fn handle(&self) -> ur_native_handle_t {
        self.lists.lock().first().map_or(0, |first| first.list.raw())
    }

    fn finish(self: Box<Self>) -> Result<Box<dyn backend::Graph>> {
        self.lists.lock().iter_mut().try_for_each(|only| only.list.close())?;
        Ok(self)
    }
}

impl backend::Graph for Graph {
    /// The application's commands cannot be recorded into a second list.
    fn needs_idle_stream(&self) -> bool {
        self.is_native
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        match self.leaves_its_engine {
            true => Err(Error::unsupported("a native handle for work on several engines")),
            false => Ok(self.handle()),
        }
    }
}
