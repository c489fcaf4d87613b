//! A command list, immediate or regular, in which each command comes after the one before.
//!
//! Where the driver does not keep a list in order, a barrier stands between any two commands.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::backend::{Priority, Work, downcast};
use urchin_hal::step::Step;
use urchin_hal::transfer::RectCopy;
use urchin_hal::{Error, Result};

use crate::builtin::Builtins;
use crate::context::Context;
use crate::device::{Device, QueueGroup};
use crate::error::{call, get};
use crate::events::Event;
use crate::features::{IN_ORDER_LISTS, LIST_SYNCHRONIZE, SYSTEM_MEMORY_ADVICE};
use crate::kernel::Kernel;
use crate::object::Object;
use crate::sys::*;

/// The spec does not say when a fill's pattern is read, so patterns come from here.
static BYTES: [u8; 256] = {
    let (mut bytes, mut value) = ([0; 256], 0);
    while value < bytes.len() {
        bytes[value] = value as u8;
        value += 1;
    }
    bytes
};

pub struct List {
    object: Object,
    order: Order,
    builtins: Option<Arc<Builtins>>,
    device: Device,
    context: Context,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    ByDriver,
    /// `owed` is set while the last command is not a barrier.
    ByBarriers {
        owed: bool,
    },
    /// The application may append commands of its own at any time, so there is a barrier on
    /// each side of ours.
    Shared,
}

impl List {
    pub fn immediate(
        context: &Context,
        device: &Device,
        group: QueueGroup,
        priority: Priority,
    ) -> Result<Self> {
        let desc = ze_command_queue_desc_t {
            ordinal: group.ordinal,
            flags: if device.has(IN_ORDER_LISTS) { ZE_COMMAND_QUEUE_FLAG_IN_ORDER } else { 0 },
            mode: ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
            priority: match priority {
                Priority::Low => ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW,
                Priority::Normal => ZE_COMMAND_QUEUE_PRIORITY_NORMAL,
                Priority::High => ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH,
            },
            ..Default::default()
        };
        let api = context.driver.api;
        // SAFETY: the handles are live, and the new list is ours.
        unsafe {
            get!(api, zeCommandListCreateImmediate(context.raw(), device.raw, &desc))
                .map(|raw| Self::adopt(context, device, raw))
        }
    }

    pub fn regular(context: &Context, device: &Device) -> Result<Self> {
        let flags = if device.has(IN_ORDER_LISTS) { ZE_COMMAND_LIST_FLAG_IN_ORDER } else { 0 };
        Self::create(context, device, device.group.ordinal, flags)
    }

    /// A regular list whose commands keep their order with those of the queue's other lists.
    pub fn for_command_queue(context: &Context, device: &Device, ordinal: u32) -> Result<Self> {
        Ok(Self { order: Order::Shared, ..Self::create(context, device, ordinal, 0)? })
    }

    fn create(context: &Context, device: &Device, ordinal: u32, flags: u32) -> Result<Self> {
        let desc = ze_command_list_desc_t {
            commandQueueGroupOrdinal: ordinal,
            flags,
            ..Default::default()
        };
        // SAFETY: the handles are live, and the new list is ours.
        unsafe {
            get!(context.driver.api, zeCommandListCreate(context.raw(), device.raw, &desc))
                .map(|raw| Self::adopt(context, device, raw))
        }
    }

    /// Wraps a list of the application's, which may not be an in-order list.
    pub fn foreign(context: &Context, device: &Device, object: Object) -> Self {
        let (device, context) = (device.clone(), context.clone());
        Self { object, order: Order::Shared, builtins: None, device, context }
    }

    /// # Safety
    /// The list is live, and is idle when this drops.
    unsafe fn adopt(context: &Context, device: &Device, raw: Handle) -> Self {
        let order = if device.has(IN_ORDER_LISTS) {
            Order::ByDriver
        } else {
            Order::ByBarriers { owed: false }
        };
        // SAFETY: the caller's promise.
        let object = unsafe { Object::new(raw, context.driver.api.zeCommandListDestroy) };
        Self { order, ..Self::foreign(context, device, object) }
    }

    pub fn raw(&self) -> Handle {
        self.object.raw()
    }

    fn api(&self) -> &'static Api {
        self.context.driver.api
    }

    /// Prepares for commands of the application's.
    pub fn share(&mut self) -> Result<()> {
        if let Order::ByBarriers { .. } = self.order {
            self.barrier(0)?;
            self.order = Order::Shared;
        }
        Ok(())
    }

    /// The result of waiting for an immediate list to be idle. `None` if the driver cannot.
    pub fn synchronize(&self, timeout: u64) -> Option<u32> {
        let synchronize =
            self.device.with(LIST_SYNCHRONIZE, self.api().zeCommandListHostSynchronize)?;
        // SAFETY: the list is live.
        Some(unsafe { synchronize(self.raw(), timeout) })
    }

    pub fn close(&mut self) -> Result<()> {
        // SAFETY: the list is live, and this thread has it to itself.
        unsafe { call!(self.api(), zeCommandListClose(self.raw())) }
    }

    /// Lets `append` add a command, in order with those before and after it.
    #[inline]
    pub fn in_order(&mut self, append: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if matches!(self.order, Order::ByBarriers { owed: true } | Order::Shared) {
            self.barrier(0)?;
        }
        append(self)?;
        match &mut self.order {
            Order::ByDriver => {}
            Order::ByBarriers { owed } => *owed = true,
            // The command is already in the list, so this call must not report a failure.
            Order::Shared => self.barrier(0).unwrap_or_else(|error| log::warn!("{error}")),
        }
        Ok(())
    }

    fn barrier(&mut self, signal: Handle) -> Result<()> {
        // SAFETY: the list and any event are live. With no events to wait for, it waits for all.
        unsafe {
            call!(self.api(), zeCommandListAppendBarrier(self.raw(), signal, 0, null_mut()))
        }?;
        if let Order::ByBarriers { owed } = &mut self.order {
            *owed = false;
        }
        Ok(())
    }

    /// An event for the end of the commands so far.
    pub fn mark(&mut self) -> Result<Event> {
        Event::signalled_by(&self.context.clone(), |event| self.barrier(event.raw()))
    }

    /// Like `mark`, and the device also writes its time to the event's [`ticks`](Event::ticks).
    pub fn mark_with_time(&mut self) -> Result<Event> {
        Event::signalled_by(&self.context.clone(), |event| {
            let (api, list, ticks, signal) = (self.api(), self.raw(), event.ticks()?, event.raw());
            // SAFETY: the memory is not lent again until the event is signalled.
            self.in_order(|_| unsafe {
                call!(
                    api,
                    zeCommandListAppendWriteGlobalTimestamp(list, ticks, signal, 0, null_mut())
                )
            })
        })
    }

    /// # Safety
    /// The event stays as it is until the list has passed this point.
    pub unsafe fn wait_for(&mut self, mut event: Handle) -> Result<()> {
        // SAFETY: the caller's promise. Commands start in order, so this holds up all later ones.
        unsafe { call!(self.api(), zeCommandListAppendWaitOnEvents(self.raw(), 1, &raw mut event)) }
    }

    /// # Safety
    /// The memory that it names lasts as long as it may run.
    #[inline]
    pub unsafe fn append(&mut self, work: &Work<'_>) -> Result<()> {
        let (api, list) = (self.api(), self.raw());
        match *work {
            Work::Step(step) => self.context.driver.space.in_pieces(step, |piece| {
                // SAFETY: the caller's promise.
                self.in_order(|list| unsafe { list.step(&piece) })
            }),
            Work::Launch(launch) => {
                let kernel = downcast::<Kernel>(launch.kernel)?;
                // SAFETY: the caller's promise.
                self.in_order(|_| unsafe { kernel.append(list, launch.shape, launch.arguments) })
            }
            // Level Zero prefetches only to the device.
            Work::Prefetch { to_host: true, .. } => Ok(()),
            // SAFETY: the caller's promise.
            Work::Prefetch { address, size, .. } => self.in_order(|_| unsafe {
                call!(api, zeCommandListAppendMemoryPrefetch(list, address as *const c_void, size))
            }),
            Work::Advise { address, size, advice } => {
                let (device, address) = (self.device.raw, address as *const c_void);
                // SAFETY: the caller's promise.
                advices(advice, &self.device).try_for_each(|advice| unsafe {
                    call!(api, zeCommandListAppendMemAdvise(list, device, address, size, advice))
                })
            }
        }
    }

    /// # Safety
    /// As for `append`.
    #[inline]
    unsafe fn step(&mut self, step: &Step<'_>) -> Result<()> {
        let (api, list, none) = (self.api(), self.raw(), null_mut());
        // SAFETY: the caller's promise, and a step keeps to the device's limits.
        unsafe {
            match *step {
                Step::NativeFill { dst, size, pattern } => {
                    let byte = std::ptr::from_ref(&BYTES[usize::from(pattern[0])]).cast();
                    let dst = dst.address as *mut c_void;
                    call!(api, zeCommandListAppendMemoryFill(list, dst, byte, 1, size, 0, 0, none))
                }
                Step::NativeCopy { dst, src, size } => {
                    let (dst, src) = (dst.address as *mut c_void, src.address as *const c_void);
                    call!(api, zeCommandListAppendMemoryCopy(list, dst, src, size, 0, 0, none))
                }
                Step::NativeCopy2D(ref copy) => self.copy_region(copy),
                Step::FillKernel(_) | Step::CopyKernel(_) => {
                    let builtins = match &self.builtins {
                        Some(builtins) => builtins,
                        None => self.builtins.insert(Builtins::of(&self.context, &self.device)?),
                    };
                    builtins.append(list, step)
                }
            }
        }
    }

    /// Offsets go into the pointers, since the origins have only 32 bits.
    ///
    /// # Safety
    /// As for `append`.
    unsafe fn copy_region(&mut self, copy: &RectCopy) -> Result<()> {
        let field = |value: usize| {
            let message = || format!("{value} does not fit a 32-bit field of the driver's 2D copy");
            u32::try_from(value).map_err(|_| Error::new(UR_RESULT_ERROR_INVALID_SIZE, message()))
        };
        let (width, height) = (field(copy.width)?, field(copy.height)?);
        let region =
            ze_copy_region_t { originX: 0, originY: 0, originZ: 0, width, height, depth: 0 };
        let (dst, dst_pitch) = (copy.dst.start.address as *mut c_void, field(copy.dst.pitch)?);
        let (src, src_pitch) = (copy.src.start.address as *const c_void, field(copy.src.pitch)?);
        let (api, list, none) = (self.api(), self.raw(), null_mut());
        // SAFETY: the caller's promise.
        unsafe {
            call!(
                api,
                zeCommandListAppendMemoryCopyRegion(
                    list, dst, &region, dst_pitch, 0, src, &region, src_pitch, 0, 0, 0, none
                )
            )
        }
    }
}

/// Level Zero's advice for each flag of UR's that has one on this device.
fn advices(flags: ur_usm_advice_flags_t, device: &Device) -> impl Iterator<Item = u32> {
    [
        (UR_USM_ADVICE_FLAG_SET_READ_MOSTLY, ZE_MEMORY_ADVICE_SET_READ_MOSTLY),
        (UR_USM_ADVICE_FLAG_CLEAR_READ_MOSTLY, ZE_MEMORY_ADVICE_CLEAR_READ_MOSTLY),
        (UR_USM_ADVICE_FLAG_SET_PREFERRED_LOCATION, ZE_MEMORY_ADVICE_SET_PREFERRED_LOCATION),
        (UR_USM_ADVICE_FLAG_CLEAR_PREFERRED_LOCATION, ZE_MEMORY_ADVICE_CLEAR_PREFERRED_LOCATION),
        (UR_USM_ADVICE_FLAG_SET_NON_ATOMIC_MOSTLY, ZE_MEMORY_ADVICE_SET_NON_ATOMIC_MOSTLY),
        (UR_USM_ADVICE_FLAG_CLEAR_NON_ATOMIC_MOSTLY, ZE_MEMORY_ADVICE_CLEAR_NON_ATOMIC_MOSTLY),
        (UR_USM_ADVICE_FLAG_BIAS_CACHED, ZE_MEMORY_ADVICE_BIAS_CACHED),
        (UR_USM_ADVICE_FLAG_BIAS_UNCACHED, ZE_MEMORY_ADVICE_BIAS_UNCACHED),
        (
            UR_USM_ADVICE_FLAG_SET_PREFERRED_LOCATION_HOST,
            ZE_MEMORY_ADVICE_SET_SYSTEM_MEMORY_PREFERRED_LOCATION,
        ),
        (
            UR_USM_ADVICE_FLAG_CLEAR_PREFERRED_LOCATION_HOST,
            ZE_MEMORY_ADVICE_CLEAR_SYSTEM_MEMORY_PREFERRED_LOCATION,
        ),
    ]
    .into_iter()
    .filter_map(move |(flag, advice)| (flags & flag != 0).then_some(advice))
    .filter(move |&advice| {
        advice <= ZE_MEMORY_ADVICE_BIAS_UNCACHED || device.has(SYSTEM_MEMORY_ADVICE)
    })
}
