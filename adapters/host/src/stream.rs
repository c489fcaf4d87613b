//! Streams that are always idle, because each command has ended by the time its call returns.

use urchin_hal::backend::{Marker, Reached, Stream, Work, downcast};
use urchin_hal::memory::Rows;
use urchin_hal::step::Step;
use urchin_hal::transfer::RectCopy;
use urchin_hal::{Error, Result, clock};
use urchin_transfer::cpu;

use crate::kernel::HostKernel;

pub struct HostStream;

impl Stream for HostStream {
    unsafe fn submit(&self, work: &Work<'_>) -> Result<()> {
        match *work {
            Work::Step(Step::NativeCopy { dst, src, size }) => {
                let [dst, src] = [dst, src].map(|start| Rows { start, pitch: size });
                // SAFETY: the caller keeps both ranges allocated, and all memory is the host's.
                unsafe { cpu::copy(&RectCopy { dst, src, width: size, height: 1 }) };
                Ok(())
            }
            Work::Step(_) => Err(Error::unsupported("steps beyond its limits")),
            // SAFETY: the caller keeps what the kernel reaches allocated.
            Work::Launch(launch) => unsafe {
                downcast::<HostKernel>(launch.kernel)?.run(launch.shape, launch.arguments)
            },
            Work::Prefetch { .. } | Work::Advise { .. } => Ok(()),
        }
    }

    fn record(&self, timed: bool) -> Result<Box<dyn Marker>> {
        Ok(Box::new(Reached { time: if timed { clock::now() } else { 0 } }))
    }

    fn wait_for(&self, _marker: &dyn Marker) -> Result<()> {
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }

    fn is_idle(&self) -> Result<bool> {
        Ok(true)
    }
}
