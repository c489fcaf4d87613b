//! Work done through an adapter: Urchin or any other.

use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::path::PathBuf;
use std::ptr::{null, null_mut};
use std::str::FromStr;

use anyhow::{Context as _, Result, anyhow};
use urchin_client::abi::releases::{RELEASES, Release};
use urchin_client::abi::*;
use urchin_client::{
    Argument, Context, Device, Error, Kind, Object, Source, Transfer, backend_name, call,
};

use crate::empty_kernel::{self, EmptyKernel};
use crate::overlap;
use crate::timing::{Job, job};
use crate::work::{Order, Shape, Submission, Work};
use crate::workspace::Workspace;

type Kernel = Object<ur_kernel_handle_t>;
type Graph = Object<ur_exp_command_buffer_handle_t>;

/// Another adapter, written `[NAME=]PATH@RELEASE`.
#[derive(Clone, Debug)]
pub struct Peer {
    pub name: String,
    pub path: PathBuf,
    pub release: &'static Release,
}

impl FromStr for Peer {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let releases = RELEASES.iter().map(|release| release.name).collect::<Vec<_>>().join(", ");
        let (file, release) = (text.rsplit_once('@'))
            .and_then(|(file, release)| Some((file, Release::named(release.trim())?)))
            .ok_or_else(|| anyhow!("write PATH@RELEASE, where the release is one of {releases}"))?;
        let named = file.split_once('=').filter(|(name, _)| !name.contains('/'));
        let (name, path) = named.unwrap_or((file.rsplit('/').next().unwrap_or(file), file));
        let path = std::fs::canonicalize(path.trim()).with_context(|| format!("no file {path}"))?;
        Ok(Self { name: name.trim().to_owned(), path, release })
    }
}

/// Opens an adapter, or Urchin. Gives its first device of `backend`, or one of a `preferred` name.
pub fn open(peer: Option<&Peer>, backend: Option<&str>, preferred: &str) -> Result<Device> {
    let source = peer.map_or(Source::Urchin, |peer| Source::Adapter {
        path: peer.path.clone(),
        release: peer.release,
    });
    let mut devices = source.open()?.devices()?;
    if let Some(wanted) = backend {
        devices.retain(|device| device.backend().is_ok_and(|found| backend_name(found) == wanted));
    }
    let best = devices.into_iter().min_by_key(|device| device.name().as_deref() != Ok(preferred));
    let (who, which) = (peer.map_or("Urchin", |peer| &peer.name), backend.unwrap_or("usable"));
    best.with_context(|| format!("{who} finds no {which} device; `urchin ls` lists the drivers"))
}

/// The job of doing `work`, which is none of a process of its own.
pub fn prepare<'a>(space: &'a Workspace, work: &Work) -> Result<Option<Job<'a>>> {
    let Workspace { queue, context, device, .. } = space;
    let adapter = queue.adapter();
    let finish = || queue.finish();
    // Some adapters' graphs do not keep their kernels.
    let replay = |graph: Graph, kernel: Option<Kernel>| {
        // SAFETY: the graph is finalized, and its memory outlives the job.
        let issue = move || unsafe {
            let _live = &kernel;
            call!(
                adapter,
                urEnqueueCommandBufferExp(queue.raw(), graph.raw(), 0, null(), null_mut())
            )
        };
        job(issue, finish)
    };
    Ok(Some(match *work {
        Work::Transfer(shape, submission) => {
            let transfer = space.place(&shape)?;
            match submission {
                // SAFETY: the workspace keeps the memory until the next row.
                Submission::Plain => job(move || unsafe { queue.submit(&transfer) }, finish),
                Submission::WithEvent => {
                    // SAFETY: as above.
                    job(move || unsafe { queue.enqueue(&transfer, &[]) }.map(drop), finish)
                }
                Submission::OutOfOrder => {
                    let queue = space.new_queue(Order::OutOfOrder)?;
                    let same = queue.clone();
                    // SAFETY: as above, and fills that overlap write the same bytes.
                    job(move || unsafe { queue.submit(&transfer) }, move || same.finish())
                }
                Submission::Hinted => hinted(space, &shape, transfer)?,
                Submission::InGraph => replay(record(space, &transfer, None, 1)?, None),
            }
        }
        Work::Allocation(size) => {
            job(move || context.allocate(device, Kind::Device, size).map(drop), finish)
        }
        Work::OrderedAllocation(size) => {
            #[rustfmt::skip]
            // SAFETY: the queue is live, the output is writable, and the memory is freed once.
            let issue = move || unsafe {
                let (queue, pool, mut memory) = (queue.raw(), null_mut(), null_mut());
                call!(adapter, urEnqueueUSMDeviceAllocExp(queue, pool, size, null(), 0, null(), &mut memory, null_mut()))?;
                call!(adapter, urEnqueueUSMFreeExp(queue, pool, memory, 0, null(), null_mut()))
            };
            job(issue, finish)
        }
        Work::Lookup { used, live: count } => {
            let (own, turn) = (device.context()?, Cell::new(0));
            let live = (0..count).map(|_| own.allocate(device, Kind::Device, 48));
            let live = live.collect::<Result<Vec<_>, _>>()?;
            // In the order of their turns, so that reading this list misses no cache.
            let turns: Vec<_> = (0..used).map(|turn| live[turn * 7919 % count].start()).collect();
            let issue = move || {
                let _live = &live;
                let address = turns[turn.replace((turn.get() + 1) % used)].cast();
                let query = UR_USM_ALLOC_INFO_SIZE;
                // SAFETY: the context is live, and only the answer's size is asked for.
                unsafe {
                    call!(
                        adapter,
                        urUSMGetMemAllocInfo(own.raw(), address, query, 0, null_mut(), &mut 0)
                    )
                }
            };
            job(issue, finish)
        }
        Work::Launch(kernel, order) => launch(space, kernel, order)?,
        Work::ReadBack => read_back(space)?,
        Work::LongKernels(count) => return overlap::long_kernels(space, count),
        Work::BothWays { size, order } => overlap::both_ways(space, size, order)?,
        Work::Replay(nodes) | Work::Recording(nodes) => {
            let (fill, kernel) =
                (space.place(&Shape::GRAPH_NODE)?, build_kernel(space, EmptyKernel::Bare.name())?);
            let chain = move |kernel: &Kernel| record(space, &fill, Some(kernel), nodes);
            match work {
                Work::Replay(_) => replay(chain(&kernel)?, Some(kernel)),
                _ => job(move || chain(&kernel).map(drop), finish),
            }
        }
        Work::FirstFill { .. } | Work::Stencil(_) | Work::KernelSpeed(..) => return Ok(None),
    }))
}

/// Copies under a hint that lasts as long as the job.
fn hinted<'a>(space: &'a Workspace, shape: &Shape, copy: Transfer<'static>) -> Result<Job<'a>> {
    struct Hint<'a>(&'a Context, *mut c_void);
    impl Drop for Hint<'_> {
        fn drop(&mut self) {
            // SAFETY: the context is live.
            let _ = unsafe { call!(self.0.adapter(), urUSMReleaseExp(self.0.raw(), self.1)) };
        }
    }
    let Workspace { queue, context, .. } = space;
    let Transfer::Copy { dst, src, size } = copy else {
        unreachable!("only linear copies are hinted at")
    };
    let start = if shape.dst.kind == Kind::Pageable { dst } else { src.cast_mut() }.cast();
    // SAFETY: the context is live, and the workspace keeps the memory until the next row.
    unsafe { call!(context.adapter(), urUSMImportExp(context.raw(), start, size)) }?;
    let hint = Hint(context, start);
    let issue = move || {
        let _live = &hint;
        // SAFETY: as above.
        unsafe { queue.submit(&copy) }
    };
    Ok(job(issue, || queue.finish()))
}

/// Launches on a queue of its own.
fn launch(space: &Workspace, which: EmptyKernel, order: Order) -> Result<Job<'static>> {
    let Workspace { context, device, .. } = space;
    let (kernel, queue) = (build_kernel(space, which.name())?, space.new_queue(order)?);
    let memory = context.allocate(device, Kind::Device, 128)?;
    let step = Box::new(Cell::new(0u32));
    let mut arguments = [
        Argument::Pointer(memory.start()).at(0),
        Argument::Pointer(memory.at(64)).at(1),
        Argument::Value(&const { 64u64.to_ne_bytes() }).at(2),
        Argument::Value(&[0; 4]).at(3),
    ];
    arguments[3].value.value = step.as_ptr().cast();
    let count = if which == EmptyKernel::Bare { 0 } else { arguments.len() as u32 };
    let same = queue.clone();
    #[rustfmt::skip]
    // SAFETY: the handles and the arguments' memory are live, and the arguments are the kernel's.
    let issue = move || unsafe {
        let _live = &memory;
        step.update(|step| step.wrapping_add(1));
        call!(queue.adapter(), urEnqueueKernelLaunchWithArgsExp(
            queue.raw(), kernel.raw(), 1, &0, &1, &1, count, arguments.as_ptr(), null(), 0, null(), null_mut(),
        ))
    };
    Ok(job(issue, move || same.finish()))
}

/// As a loop does that tests a value for convergence after each step.
fn read_back(space: &Workspace) -> Result<Job<'static>> {
    let kernel = build_kernel(space, EmptyKernel::Bare.name())?;
    let queue = space.new_queue(Order::InOrder)?;
    let memory = space.context.allocate(&space.device, Kind::Device, 4)?;
    let value = Box::new(Cell::new(0u32));
    #[rustfmt::skip]
    // SAFETY: the handles and the memory are live, and the copy is done on return.
    let issue = move || unsafe {
        call!(queue.adapter(), urEnqueueKernelLaunchWithArgsExp(
            queue.raw(), kernel.raw(), 1, &0, &1, &1, 0, null(), null(), 0, null(), null_mut(),
        ))?;
        let copy = Transfer::Copy { dst: value.as_ptr().cast(), src: memory.start(), size: 4 };
        queue.enqueue_raw(&copy, true, 0, null(), null_mut())
    };
    Ok(job(issue, || anyhow::Ok(())))
}

#[rustfmt::skip]
pub fn build_kernel(Workspace { context, device, .. }: &Workspace, name: &CStr) -> Result<Kernel> {
    let (adapter, context, backend) = (context.adapter(), context.raw(), device.backend()?);
    let (ptx, spirv) = (empty_kernel::PTX.to_bytes_with_nul(), empty_kernel::SPIRV);
    // SAFETY: the handles are live, each binary has its stated size, and the calls give references.
    unsafe {
        let program = Object::create(adapter, |program| match backend {
            UR_BACKEND_CUDA => call!(adapter, urProgramCreateWithBinary(
                context, 1, &mut device.raw(), &mut ptx.len(), &mut ptx.as_ptr(), null(), program,
            )),
            UR_BACKEND_OPENCL | UR_BACKEND_LEVEL_ZERO => call!(adapter, urProgramCreateWithIL(
                context, spirv.as_ptr().cast(), size_of_val(spirv), null(), program,
            )),
            _ => Err(Error::new("the empty kernel", UR_RESULT_ERROR_UNSUPPORTED_FEATURE, "")),
        })?;
        call!(adapter, urProgramBuild(context, program.raw(), c"".as_ptr()))?;
        let name = name.as_ptr();
        Ok(Object::create(adapter, |kernel| call!(adapter, urKernelCreate(program.raw(), name, kernel)))?)
    }
}

/// A finalized chain of fills, with every second node a launch if there is a kernel.
#[rustfmt::skip]
fn record(
    Workspace { context, device, .. }: &Workspace,
    fill: &Transfer<'_>,
    kernel: Option<&Kernel>,
    nodes: usize,
) -> Result<Graph> {
    let Transfer::Fill { dst, pattern, size } = *fill else {
        unreachable!("only linear fills are recorded")
    };
    let adapter = context.adapter();
    let description = ur_exp_command_buffer_desc_t {
        stype: UR_STRUCTURE_TYPE_EXP_COMMAND_BUFFER_DESC,
        pNext: null(),
        isUpdatable: 0,
        isInOrder: 1,
        enableProfiling: 0,
    };
    // SAFETY: the handles are live, the fill is in its area, and the kernel takes no arguments.
    unsafe {
        let graph = Graph::create(adapter, |graph| {
            call!(adapter, urCommandBufferCreateExp(context.raw(), device.raw(), &description, graph))
        })?;
        // Each node also names the one before, since some adapters ignore `isInOrder`.
        let mut last = 0;
        for node in 0..nodes {
            let before = last;
            let (count, after) = if node == 0 { (0, null()) } else { (1, &raw const before) };
            match kernel.filter(|_| node % 2 == 1) {
                None => call!(adapter, urCommandBufferAppendUSMFillExp(
                    graph.raw(), dst.cast(), pattern.as_ptr().cast(), pattern.len(), size,
                    count, after, 0, null(), &mut last, null_mut(), null_mut(),
                )),
                Some(kernel) => call!(adapter, urCommandBufferAppendKernelLaunchWithArgsExp(
                    graph.raw(), kernel.raw(), 1, &0, &1, &1, 0, null(), 0, null_mut(),
                    count, after, 0, null(), &mut last, null_mut(), null_mut(),
                )),
            }?;
        }
        call!(adapter, urCommandBufferFinalizeExp(graph.raw()))?;
        Ok(graph)
    }
}
