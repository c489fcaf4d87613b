//! Streams that are always idle: work is done by the time that it has been issued.

use urchin_abi::UR_RESULT_ERROR_UNSUPPORTED_FEATURE;
use urchin_hal::backend::{Marker, Reached, Stream, Work};
use urchin_hal::memory::Rows;
use urchin_hal::step::Step;
use urchin_hal::transfer::RectCopy;
use urchin_hal::{Error, Result, clock};
use urchin_transfer::cpu;

pub fn no_kernels() -> Error {
    let message = "the host backend runs no kernels; on a CPU, use URCHIN_BACKEND=opencl";
    Error::new(UR_RESULT_ERROR_UNSUPPORTED_FEATURE, message)
}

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
            Work::Launch(_) => Err(no_kernels()),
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
