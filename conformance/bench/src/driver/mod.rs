//! The vendors' own calls, with no adapter in between.

/// A function of a library, by its name and its parameters' types. Its result is a status.
macro_rules! function {
    ($library:expr, $name:ident($($type:ty),*)) => {
        // SAFETY: the vendor's header gives the function this signature.
        *unsafe { $library.get::<unsafe extern "C" fn($($type),*) -> i32>(stringify!($name).as_bytes()) }?
    };
}

/// A [`Call`] of a driver. The function, the stream and the memory are live while a job runs.
macro_rules! raw {
    ($call:expr) => {
        // SAFETY: see above.
        Box::new(move || unsafe { $call })
    };
}

mod cuda;
mod hip;
mod host;
mod level_zero;
mod opencl;

use std::ptr::null_mut;

use anyhow::{Result, anyhow, ensure};
pub use host::on_every_core;
use libloading::Library;
use urchin_client::abi::*;
use urchin_client::{Device, Kind, Queue, Transfer, call};

use crate::timing::{Job, job};
use crate::work::{Content, Submission, Work};
use crate::workspace::Workspace;

/// Gives the driver's status, in which 0 is success.
type Call = Box<dyn Fn() -> i32>;

/// Each method gives `None` for what the driver has no call for.
trait Driver {
    /// `kinds` are those of the destination and the source.
    fn transfer(&self, transfer: Transfer<'static>, kinds: [Kind; 2]) -> Result<Option<Call>>;

    /// Work that is no plain transfer. `fill` is that of a graph's nodes.
    fn other(&self, _work: &Work, _fill: Option<Transfer<'static>>) -> Result<Option<Call>> {
        Ok(None)
    }

    fn finish(&self) -> Result<Call>;
}

/// The driver under a queue of Urchin's, on that queue's stream.
fn open(queue: &Queue, device: &Device) -> Result<Box<dyn Driver>> {
    let stream = || -> Result<usize> {
        let mut stream = 0;
        // SAFETY: the queue is live, and the output is writable.
        unsafe {
            call!(queue.adapter(), urQueueGetNativeHandle(queue.raw(), null_mut(), &mut stream))
        }?;
        Ok(stream)
    };
    Ok(match device.backend()? {
        UR_BACKEND_CUDA => Box::new(cuda::Cuda::open(stream()?)?),
        UR_BACKEND_HIP => Box::new(hip::Hip::open(stream()?)?),
        UR_BACKEND_LEVEL_ZERO => Box::new(level_zero::LevelZero::open(stream()?)?),
        UR_BACKEND_OPENCL => Box::new(opencl::OpenCl::open(stream()?, &device.platform()?)?),
        _ => Box::new(host::Libc),
    })
}

/// The job of doing `work` in Urchin's memory.
pub fn prepare(urchin: &Workspace, work: &Work) -> Result<Option<Job<'static>>> {
    let transfer = work.shape().map(|shape| urchin.place(&shape)).transpose()?;
    let queue = urchin.context.queue(&urchin.device, 0)?;
    let driver = open(&queue, &urchin.device)?;
    let call = match (work, transfer) {
        (Work::Transfer(shape, Submission::Plain | Submission::OutOfOrder), Some(transfer)) => {
            let from = if let Content::Copied(src) = shape.content { src } else { shape.dst };
            driver.transfer(transfer, [shape.dst.kind, from.kind])?
        }
        _ => driver.other(work, transfer)?,
    };
    // Each of Urchin's frees would have to wait for a stream that was given away, so this queue goes.
    if matches!(work, Work::Allocation(_)) {
        return Ok(call.map(|call| job(move || check(call()), || check(0))));
    }
    let wait = driver.finish()?;
    let finish = move || {
        let _live = &queue;
        check(wait())
    };
    Ok(call.map(|call| job(move || check(call()), finish)))
}

#[inline]
fn check(status: i32) -> Result<()> {
    ensure!(status == 0, "the driver gave status {status}");
    Ok(())
}

/// The first of `names` that loads. Urchin has loaded it already, and keeps it loaded.
fn library(names: &[&str]) -> Result<Library> {
    // SAFETY: a vendor's driver is made to be loaded into any process.
    let found = names.iter().find_map(|name| unsafe { Library::new(name) }.ok());
    found.ok_or_else(|| anyhow!("cannot open {}", names[0]))
}

/// Whether a driver's fill takes a pattern there: a power of two that divides the addresses.
fn takes(pattern: &[u8], longest: usize, addresses: usize) -> bool {
    let length = pattern.len();
    length.is_power_of_two() && length <= longest && addresses.is_multiple_of(length)
}

/// A pattern of up to four bytes, as CUDA and HIP take it.
fn word(pattern: &[u8]) -> u32 {
    pattern.iter().rev().fold(0, |word, byte| word << 8 | u32::from(*byte))
}
