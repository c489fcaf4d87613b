//! Queues: a device of a context, and the scheduler of its commands.

use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::Result;
use urchin_hal::backend::{DeviceQueue, Priority, Stream, StreamOptions};

use super::context::Context;
use super::device::Device;
use super::handle::{Handle, Header, handle};
use crate::schedule::{
    Completion, Dependencies, Identity, Order, Request, Scheduler, StandIn, StreamSource, Tracking,
    reclaiming,
};

#[repr(C)]
pub struct Queue {
    header: Header,
    pub scheduler: Arc<Scheduler>,
    pub flags: ur_queue_flags_t,
    /// What a queue on the device is to the driver. The host's commands still go to the stream.
    pub on_device: Option<Box<dyn DeviceQueue>>,
    pub stand_in: StandIn,
    pub device: Arc<Device>,
    pub context: Arc<Context>,
}
handle!(Queue, ur_queue_handle_t_, "queue", UR_RESULT_ERROR_INVALID_QUEUE);

fn stream_source(context: &Context, device: &Arc<Device>, flags: ur_queue_flags_t) -> StreamSource {
    let has = |flag| flags & flag != 0;
    let options = StreamOptions {
        priority: match (has(UR_QUEUE_FLAG_PRIORITY_LOW), has(UR_QUEUE_FLAG_PRIORITY_HIGH)) {
            (true, _) => Priority::Low,
            (_, true) => Priority::High,
            _ => Priority::Normal,
        },
        profiling: has(UR_QUEUE_FLAG_PROFILING_ENABLE),
        use_default_stream: has(UR_QUEUE_FLAG_USE_DEFAULT_STREAM),
        sync_with_default_stream: has(UR_QUEUE_FLAG_SYNC_WITH_DEFAULT_STREAM),
    };
    let executor = context.memory.executor(device);
    let (device, context) = (Arc::clone(&device.backend), Arc::clone(&context.backend));
    StreamSource { options, executor, device, context }
}

impl Queue {
    pub fn new(
        context: Arc<Context>,
        device: Arc<Device>,
        flags: ur_queue_flags_t,
    ) -> Result<Arc<Self>> {
        let source = stream_source(&context, &device, flags);
        let stream = reclaiming(|| source.create_stream())?;
        let on_device = (flags & UR_QUEUE_FLAG_ON_DEVICE != 0)
            .then(|| context.backend.create_device_queue(&*device.backend, flags));
        let is_shared =
            source.options.use_default_stream || source.options.sync_with_default_stream;
        let queue = Self::over(context, device, flags, (stream, source), on_device.transpose()?);
        if is_shared {
            queue.scheduler.expose();
        }
        Ok(queue)
    }

    /// Wraps a stream of the application's.
    pub fn imported(
        context: Arc<Context>,
        device: Arc<Device>,
        flags: ur_queue_flags_t,
        stream: Box<dyn Stream>,
    ) -> Arc<Self> {
        let source = stream_source(&context, &device, flags);
        let queue = Self::over(context, device, flags, (stream, source), None);
        queue.scheduler.expose();
        queue
    }

    fn over(
        context: Arc<Context>,
        device: Arc<Device>,
        flags: ur_queue_flags_t,
        (stream, source): (Box<dyn Stream>, StreamSource),
        on_device: Option<Box<dyn DeviceQueue>>,
    ) -> Arc<Self> {
        let identity = Identity {
            lineage: device.lineage().map(|device| device.raw().addr()).collect(),
            hardware: device.hardware(),
        };
        let is_in_order = flags & UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
        let reaper = Arc::clone(&context.reaper);
        let scheduler = Scheduler::new(stream, source, is_in_order, identity, reaper);
        let (header, stand_in) = (Header::new::<Self>(), StandIn::default());
        Arc::new(Self { header, scheduler, flags, on_device, stand_in, device, context })
    }

    /// Submits a step of Urchin's own, which later commands of any queue can wait for.
    ///
    /// # Safety
    /// As for [`Scheduler::submit`].
    pub unsafe fn submit_tracked(
        &self,
        request: &impl Request,
        waits: Dependencies,
    ) -> Result<Option<Arc<Completion>>> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.scheduler.submit(request, Order::new(waits, Tracking::Tracked)) }
    }

    pub fn native(&self) -> Result<(ur_native_handle_t, Option<i32>)> {
        match &self.on_device {
            Some(on_device) => Ok((on_device.handle(), None)),
            None => self.scheduler.native(),
        }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let (context, scheduler) = (Arc::clone(&self.context), Arc::clone(&self.scheduler));
        self.scheduler.when_drained(Box::new(move || context.close_queue(scheduler)));
    }
}
