//! Work that an application gives a queue's native stream, in each driver's own calls.

use urchin_client::abi::*;
use urchin_client::{Event, Queue};

use crate::driver::Driver;
use crate::outcome::{Outcome, Stop};
use crate::rig::Rig;

const HIP_ANY_DIRECTION: usize = 4;

pub struct NativeStream {
    driver: Driver,
    backend: ur_backend_t,
    platform: ur_native_handle_t,
    pub handle: ur_native_handle_t,
}

impl NativeStream {
    pub fn of(rig: &Rig, queue: &Queue) -> Outcome<Self> {
        let (driver, mut platform) = (Driver::under(rig)?, 0);
        if rig.backend == UR_BACKEND_OPENCL {
            ur!(rig, urPlatformGetNativeHandle(rig.device.platform()?.raw(), &mut platform))?;
        }
        Ok(Self { driver, backend: rig.backend, platform, handle: queue.native_handle()? })
    }

    /// Copies between two USM allocations, after all that the stream has.
    pub fn copy(&self, dst: *mut u8, src: *const u8, size: usize) -> Outcome {
        let (Self { driver, handle, .. }, dst, src) = (self, dst.addr(), src.addr());
        match self.backend {
            UR_BACKEND_CUDA => driver.call("cuMemcpyAsync", &[dst, src, size, *handle]),
            UR_BACKEND_HIP => {
                driver.call("hipMemcpyAsync", &[dst, src, size, HIP_ANY_DIRECTION, *handle])
            }
            UR_BACKEND_OPENCL => {
                let arguments = [*handle, 0, dst, src, size];
                driver.call_extension(self.platform, c"clEnqueueMemcpyINTEL", &arguments)
            }
            _ => {
                // A list need not be in order.
                driver.call("zeCommandListAppendBarrier", &[*handle])?;
                driver.call("zeCommandListAppendMemoryCopy", &[*handle, dst, src, size])
            }
        }
    }

    /// Waits with no call to the adapter.
    pub fn finish(&self) -> Outcome {
        let function = match self.backend {
            UR_BACKEND_CUDA => "cuStreamSynchronize",
            UR_BACKEND_HIP => "hipStreamSynchronize",
            UR_BACKEND_OPENCL => "clFinish",
            _ => "zeCommandListHostSynchronize",
        };
        // Only Level Zero reads the timeout.
        self.driver.call(function, &[self.handle, usize::MAX])
    }
}

impl Rig {
    /// Runs `work` as a native command, and gives the command's event with what `work` gave.
    pub fn native_command<T>(
        &self,
        queue: &Queue,
        after: &[&Event],
        work: impl FnOnce() -> Outcome<T>,
    ) -> Outcome<(Event, T)> {
        self.needs(UR_DEVICE_INFO_ENQUEUE_NATIVE_COMMAND_SUPPORT_EXP, "native commands")?;
        let (event, returned) = queue.native_command(after, work)?;
        let not_called = || Stop::failed("no call", "the native command was not called");
        Ok((event, returned.ok_or_else(not_called)??))
    }

    /// A native command that copies between two USM allocations.
    pub fn native_copy(
        &self,
        queue: &Queue,
        (dst, src, size): (*mut u8, *const u8, usize),
        after: &[&Event],
    ) -> Outcome<Event> {
        let copy = || match self.backend {
            // The host backend has no driver, and its native command is a function call.
            UR_BACKEND_NATIVE_CPU => {
                trusting!(dst.copy_from(src, size));
                Ok(())
            }
            _ => NativeStream::of(self, queue)?.copy(dst, src, size),
        };
        Ok(self.native_command(queue, after, copy)?.0)
    }
}
