//! A stream of the driver's.

use std::ptr;
use std::sync::Arc;

use urchin_abi::*;

use super::constants::*;
use super::graph::GpuGraph;
use super::images::image_driver;
use super::lowering::Lowering;
use super::marker::{Events, GpuMarker, wait_during_capture};
use super::on_device::OnDevice;
use super::status::{self, Status};
use super::{Calls, Command, Dispatch, Driver, Handle, WordFill, external};
use urchin_hal::Result;
use urchin_hal::backend::{
    Graph, Imported, Marker, Priority, SemaphoreStep, Stream, StreamOptions, Work, downcast,
};
use urchin_hal::image::ImageCopy;
use urchin_hal::memory::{MemoryKind, MemoryKinds};
use urchin_hal::step::Step;
use urchin_hal::transfer::RectCopy;

/// The handles up to this one name default streams, which cannot be destroyed.
const LAST_DEFAULT_STREAM: Handle = 2;

const DEFAULT: ur_usm_advice_flags_t = UR_USM_ADVICE_FLAG_DEFAULT;
/// Each advice that the drivers have, their number for it, and whether it is about the host.
const ADVICE: [(ur_usm_advice_flags_t, i32, bool); 10] = [
    (UR_USM_ADVICE_FLAG_CLEAR_READ_MOSTLY | DEFAULT, UNSET_READ_MOSTLY, false),
    (UR_USM_ADVICE_FLAG_CLEAR_PREFERRED_LOCATION | DEFAULT, UNSET_PREFERRED_LOCATION, false),
    (UR_USM_ADVICE_FLAG_CLEAR_PREFERRED_LOCATION_HOST, UNSET_PREFERRED_LOCATION, true),
    (UR_USM_ADVICE_FLAG_CLEAR_ACCESSED_BY_DEVICE | DEFAULT, UNSET_ACCESSED_BY, false),
    (UR_USM_ADVICE_FLAG_CLEAR_ACCESSED_BY_HOST | DEFAULT, UNSET_ACCESSED_BY, true),
    (UR_USM_ADVICE_FLAG_SET_READ_MOSTLY, SET_READ_MOSTLY, false),
    (UR_USM_ADVICE_FLAG_SET_PREFERRED_LOCATION, SET_PREFERRED_LOCATION, false),
    (UR_USM_ADVICE_FLAG_SET_PREFERRED_LOCATION_HOST, SET_PREFERRED_LOCATION, true),
    (UR_USM_ADVICE_FLAG_SET_ACCESSED_BY_DEVICE, SET_ACCESSED_BY, false),
    (UR_USM_ADVICE_FLAG_SET_ACCESSED_BY_HOST, SET_ACCESSED_BY, true),
];

pub(super) struct GpuStream<D: Driver> {
    on_device: OnDevice<D>,
    handle: Handle,
    owned: bool,
    lowering: Arc<Lowering<D>>,
    events: Arc<Events<D>>,
}

impl<D: Driver> GpuStream<D> {
    pub fn create(
        lowering: &Arc<Lowering<D>>,
        events: &Arc<Events<D>>,
        options: StreamOptions,
    ) -> Result<Self> {
        let flags = if options.sync_with_default_stream { 0 } else { STREAM_NON_BLOCKING };
        let handle = match options.use_default_stream {
            true => 0,
            false => create_handle(lowering.on_device, flags, options.priority)?,
        };
        Ok(Self::wrap(lowering, events, Imported { handle, owned: true }))
    }

    pub fn wrap(lowering: &Arc<Lowering<D>>, events: &Arc<Events<D>>, stream: Imported) -> Self {
        Self {
            on_device: lowering.on_device,
            handle: stream.handle,
            owned: stream.owned && stream.handle > LAST_DEFAULT_STREAM,
            lowering: Arc::clone(lowering),
            events: Arc::clone(events),
        }
    }

    /// # Safety
    /// The memory that it names stays allocated until it is done.
    #[inline(always)]
    unsafe fn issue(&self, command: Command<'_>) -> Result<()> {
        let (on_device, driver, stream) = (&self.on_device, self.on_device.driver, self.handle);
        // SAFETY: the stream is live, the caller vouches for the memory, and a launch's
        // parameters live as long as its command.
        unsafe {
            match command {
                Command::Fill(fill) => {
                    on_device.enqueue("a fill", |calls| issue_fill(calls, fill, stream))
                }
                Command::Copy { dst, src, size } => {
                    on_device.call("a copy", |_| driver.copy(dst, src, size, stream))
                }
                Command::Copy2D(copy) => self.copy_2d(copy),
                Command::Launch(dispatch) => {
                    on_device.enqueue("a launch", |_| launch(driver, dispatch, stream))
                }
            }
        }
    }

    /// # Safety
    /// As for `issue`.
    #[inline(never)]
    unsafe fn copy_pageable(&self, step: Step<'_>) -> Result<()> {
        // SAFETY: each piece names a part of the same memory.
        let issue =
            |step: Step<'_>| self.lowering.lower(&Work::Step(step), |it| unsafe { self.issue(it) });
        match self.on_device.driver.pin_calls() {
            Some(calls) => calls.pinned.in_pieces(step, issue),
            None => issue(step),
        }
    }

    /// CUDA may refuse a pitch that it did not choose itself, which Urchin's kernel never does.
    ///
    /// # Safety
    /// As for `issue`.
    unsafe fn copy_2d(&self, copy: &RectCopy) -> Result<()> {
        let driver = self.on_device.driver;
        // SAFETY: the stream is live, and the caller vouches for the memory.
        let status = self.on_device.status(|_| unsafe { driver.copy_2d(copy, self.handle) });
        let reached = [copy.dst, copy.src].iter().all(|r| MemoryKinds::USM.contains(r.start.kind));
        if status == status::INVALID_VALUE && reached {
            driver.forget(status);
            // SAFETY: the same memory is named.
            return unsafe { self.submit(&Work::Step(Step::CopyKernel(*copy))) };
        }
        driver.check(status, "a 2D copy")
    }

    /// Gives a hint about shared memory to this device or the host.
    fn hint(&self, host: bool, call: impl FnOnce(&Calls, i32) -> Status) -> Result<()> {
        if !self.lowering.device.migrates {
            return Ok(());
        }
        let location = if host { CPU_DEVICE } else { self.on_device.place.device };
        match self.on_device.call("a hint about shared memory", |calls| call(calls, location)) {
            Err(error) if !status::is_lost(&error) => {
                log::debug!("{error}");
                Ok(())
            }
            outcome => outcome,
        }
    }

    fn advise(&self, address: usize, size: usize, flags: ur_usm_advice_flags_t) -> Result<()> {
        let mut asked = ADVICE.iter().filter(|(flag, ..)| flags & flag != 0);
        // SAFETY: advice touches no memory, and the driver checks the range.
        asked.try_for_each(|&(_, advice, host)| unsafe {
            self.hint(host, |calls, location| (calls.advise)(address, size, advice, location))
        })
    }
}

#[inline(always)]
fn is_pageable_copy(step: &Step<'_>) -> bool {
    match step {
        Step::NativeCopy { dst, src, .. } => [dst.kind, src.kind],
        Step::NativeCopy2D(copy) => [copy.dst.start.kind, copy.src.start.kind],
        _ => return false,
    }
    .contains(&MemoryKind::Pageable)
}

pub(super) fn create_handle<D: Driver>(
    on_device: OnDevice<D>,
    flags: u32,
    priority: Priority,
) -> Result<Handle> {
    let (mut low, mut high) = (0, 0);
    if priority != Priority::Normal {
        // SAFETY: both outputs are writable.
        on_device.call("reading stream priorities", |calls| unsafe {
            (calls.priority_range)(&mut low, &mut high)
        })?;
    }
    let priority = if priority == Priority::High { high } else { low };
    // SAFETY: the output is writable.
    on_device
        .get("making a stream", |calls, out| unsafe { (calls.create_stream)(out, flags, priority) })
}

/// # Safety
/// The stream is live, and the range is allocated.
#[inline(always)]
unsafe fn issue_fill(calls: &Calls, fill: WordFill, stream: Handle) -> Status {
    let WordFill { address, value, element_size, count } = fill;
    // SAFETY: as the caller vouches, and the address is aligned to the element.
    unsafe {
        match element_size {
            1 => (calls.fill_8)(address, value as u8, count, stream),
            2 => (calls.fill_16)(address, value as u16, count, stream),
            _ => (calls.fill_32)(address, value, count, stream),
        }
    }
}

/// # Safety
/// The stream and function are live, and the parameters are the function's.
#[inline]
unsafe fn launch<D: Driver>(driver: &D, dispatch: &Dispatch, stream: Handle) -> Status {
    let Dispatch { function, grid: [x, y, z], group: [i, j, k], local_memory, parameters, .. } =
        *dispatch;
    let Calls { launch, launch_cooperative, .. } = *driver.calls();
    // SAFETY: as the caller vouches.
    unsafe {
        if dispatch.cluster.is_some() {
            driver.launch_clusters(dispatch, stream)
        } else if dispatch.cooperative {
            launch_cooperative(function, x, y, z, i, j, k, local_memory, stream, parameters)
        } else {
            launch(function, x, y, z, i, j, k, local_memory, stream, parameters, ptr::null_mut())
        }
    }
}

/// Before ROCm 6.1, no stream can be asked while any is captured in global mode. An event can.
fn is_refused_for_a_capture(error: &urchin_hal::Error) -> bool {
    error.driver_code() == status::CAPTURE_UNSUPPORTED
}

impl<D: Driver> Stream for GpuStream<D> {
    unsafe fn submit(&self, work: &Work<'_>) -> Result<()> {
        match *work {
            // SAFETY: the stream is live, and the driver checks the range.
            Work::Prefetch { address, size, to_host } => self.hint(to_host, |calls, to| unsafe {
                (calls.prefetch)(address, size, to, self.handle)
            }),
            Work::Advise { address, size, advice } => self.advise(address, size, advice),
            // SAFETY: the caller vouches for the memory.
            Work::Step(step) if is_pageable_copy(&step) => unsafe { self.copy_pageable(step) },
            // SAFETY: the caller vouches for the memory.
            _ => self.lowering.lower(work, |command| unsafe { self.issue(command) }),
        }
    }

    unsafe fn launch_graph(&self, graph: &dyn Graph) -> Result<()> {
        downcast::<GpuGraph<D>>(graph)?.executables().iter().try_for_each(|&executable| {
            // SAFETY: both handles are live, and the caller vouches for the memory.
            self.on_device.call("launching a graph", |calls| unsafe {
                (calls.launch_graph)(executable, self.handle)
            })
        })
    }

    unsafe fn copy_image(&self, copy: &ImageCopy) -> Result<()> {
        let images = image_driver(self.on_device.driver)?;
        // SAFETY: the stream is live, and the caller vouches for both sides.
        self.on_device.call("a copy of an image", |_| unsafe { images.copy(copy, self.handle) })
    }

    unsafe fn use_semaphore(&self, step: &SemaphoreStep) -> Result<()> {
        // SAFETY: the stream is live, and the caller vouches for the semaphore.
        unsafe { external::use_semaphore(self.on_device, step, self.handle) }
    }

    fn record(&self, timed: bool) -> Result<Box<dyn Marker>> {
        // SAFETY: the stream is live, and shares its context with the events.
        Ok(Box::new(unsafe { GpuMarker::record(&self.events, self.handle, timed) }?))
    }

    fn wait_for(&self, marker: &dyn Marker) -> Result<()> {
        let event = downcast::<GpuMarker<D>>(marker)?.event()?;
        // SAFETY: both handles are live.
        self.on_device.enqueue("ordering a stream after an event", |calls| unsafe {
            (calls.stream_wait_event)(self.handle, event, 0)
        })
    }

    fn finish(&self) -> Result<()> {
        if self.is_capturing() {
            return Err(wait_during_capture());
        }
        // SAFETY: the stream is live.
        let wait = |calls: &Calls| unsafe { (calls.synchronize_stream)(self.handle) };
        match self.on_device.poll("the stream's work", wait) {
            Err(error) if is_refused_for_a_capture(&error) => self.record(false)?.wait(),
            outcome => outcome.map(drop),
        }
    }

    fn is_idle(&self) -> Result<bool> {
        if self.is_capturing() {
            return Ok(false);
        }
        // SAFETY: the stream is live.
        let query = |calls: &Calls| unsafe { (calls.query_stream)(self.handle) };
        match self.on_device.poll("the stream's work", query) {
            Err(error) if is_refused_for_a_capture(&error) => self.record(false)?.is_reached(),
            outcome => outcome,
        }
    }

    fn is_capturing(&self) -> bool {
        // SAFETY: the stream is live.
        unsafe { self.on_device.is_capturing(self.handle) }
    }

    fn with_device_current(&self, calls: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        self.on_device.lend(calls)
    }

    fn native(&self) -> Result<(ur_native_handle_t, Option<i32>)> {
        // A thread with no context gets this one, for the calls that the application makes next.
        self.on_device.with(|_| Ok((self.handle, None)))
    }
}

impl<D: Driver> Drop for GpuStream<D> {
    fn drop(&mut self) {
        if self.owned {
            // SAFETY: the stream is ours, and is not used again.
            self.on_device.release("destroying a stream", |calls| unsafe {
                (calls.destroy_stream)(self.handle)
            });
        }
    }
}
