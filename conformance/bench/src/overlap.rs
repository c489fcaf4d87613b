//! Work that an out-of-order queue should run side by side.

use anyhow::Result;
use urchin_client::abi::UR_BACKEND_CUDA;
use urchin_client::{Argument, Kind, Launch, Queue, Transfer};

use crate::adapter::build_kernel;
use crate::timing::{Job, job};
use crate::work::Order;
use crate::workspace::Workspace;

const KERNEL_NANOSECONDS: u64 = 10_000_000;

/// Only PTX can read a clock without a compiler, so other backends have no such job.
pub fn long_kernels(space: &Workspace, count: usize) -> Result<Option<Job<'static>>> {
    if space.device.backend()? != UR_BACKEND_CUDA {
        return Ok(None);
    }
    let (kernel, queue) = (build_kernel(space, c"lasts")?, space.new_queue(Order::OutOfOrder)?);
    let same = queue.clone();
    let issue = move || {
        let arguments = [Argument::Value(&const { KERNEL_NANOSECONDS.to_ne_bytes() })];
        let launch = Launch::new(&kernel, &arguments, &[1]);
        // SAFETY: the kernel touches no memory.
        (0..count).try_for_each(|_| unsafe { queue.launch(&launch, &[]) }.map(drop))
    };
    Ok(Some(job(issue, move || same.finish())))
}

pub fn both_ways(space: &Workspace, size: usize, order: Order) -> Result<Job<'static>> {
    let first = space.new_queue(order)?;
    let second = if order == Order::OutOfOrder { first.clone() } else { space.new_queue(order)? };
    let allocate = |kind| space.context.allocate(&space.device, kind, size);
    let upload = (first.clone(), allocate(Kind::Device)?, allocate(Kind::Host)?);
    let download = (second.clone(), allocate(Kind::Host)?, allocate(Kind::Device)?);
    let issue = move || {
        [&upload, &download].into_iter().try_for_each(|(queue, to, from)| {
            let copy = Transfer::Copy { dst: to.start(), src: from.start(), size };
            // SAFETY: both ranges are allocations, which outlive the job's last finish.
            unsafe { queue.enqueue(&copy, &[]) }.map(drop)
        })
    };
    Ok(job(issue, move || [&first, &second].into_iter().try_for_each(Queue::finish)))
}
