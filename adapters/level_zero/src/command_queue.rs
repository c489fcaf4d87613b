//! A command queue of the application's. It takes only closed lists, so each command goes to it in
//! a regular list of its own, which is used again once its fence is signalled.

use std::collections::VecDeque;

use urchin_hal::Result;

use crate::context::Context;
use crate::device::Device;
use crate::error::{call, check, get};
use crate::list::List;
use crate::object::Object;
use crate::sys::*;

/// A list costs the driver a megabyte. With this many in flight, the next command waits for one.
const MAX_BATCHES: usize = 256;

pub struct CommandQueue {
    /// Oldest first. Before the queue, which has to outlive its fences.
    batches: VecDeque<Batch>,
    /// Lists whose runs have ended.
    spare: Vec<List>,
    object: Object,
    ordinal: u32,
    device: Device,
    context: Context,
}

struct Batch {
    list: List,
    fence: Object,
}

impl CommandQueue {
    pub fn new(context: &Context, device: &Device, ordinal: u32, object: Object) -> Self {
        let (device, context) = (device.clone(), context.clone());
        Self { batches: VecDeque::new(), spare: Vec::new(), object, ordinal, device, context }
    }

    pub fn raw(&self) -> Handle {
        self.object.raw()
    }

    /// Runs what `append` puts into a list.
    pub fn run<T>(&mut self, append: impl FnOnce(&mut List) -> Result<T>) -> Result<T> {
        let mut batch = self.empty_batch()?;
        let output = append(&mut batch.list)?;
        batch.list.close()?;
        let (api, mut list, fence) = (self.context.driver.api, batch.list.raw(), batch.fence.raw());
        // SAFETY: the list is closed, the fence is reset, and both are kept until it is signalled.
        unsafe { call!(api, zeCommandQueueExecuteCommandLists(self.raw(), 1, &mut list, fence)) }?;
        self.batches.push_back(batch);
        Ok(output)
    }

    /// The result of waiting for the queue to be idle.
    pub fn synchronize(&self, timeout: u64) -> u32 {
        // SAFETY: the queue is live.
        unsafe { (self.context.driver.api.zeCommandQueueSynchronize)(self.raw(), timeout) }
    }

    /// Waits for the last fence, which is signalled a moment after the last event of its list, and
    /// destroys them all. The application may then destroy its queue.
    pub fn drop_fences(&mut self) -> Result<()> {
        self.batches.back().map(|last| self.ends(last, u64::MAX)).transpose()?;
        self.spare.extend(self.batches.drain(..).map(|batch| batch.list));
        Ok(())
    }

    fn empty_batch(&mut self) -> Result<Batch> {
        let api = self.context.driver.api;
        let timeout = if self.batches.len() < MAX_BATCHES { 0 } else { u64::MAX };
        if self.batches.front().map(|oldest| self.ends(oldest, timeout)).transpose()? == Some(true)
            && let Some(batch) = self.batches.pop_front()
        {
            // SAFETY: both are live and idle.
            unsafe {
                call!(api, zeCommandListReset(batch.list.raw()))?;
                call!(api, zeFenceReset(batch.fence.raw()))?;
            }
            return Ok(batch);
        }
        let list = match self.spare.pop() {
            // SAFETY: the list is live and idle.
            Some(list) => unsafe { call!(api, zeCommandListReset(list.raw())) }.map(|()| list)?,
            None => List::for_command_queue(&self.context, &self.device, self.ordinal)?,
        };
        // SAFETY: the queue is live, and outlives the new fence.
        let fence = unsafe {
            let raw = get!(api, zeFenceCreate(self.raw(), &ze_fence_desc_t::default()))?;
            Object::new(raw, api.zeFenceDestroy)
        };
        Ok(Batch { list, fence })
    }

    /// Whether a batch ends within this many nanoseconds.
    fn ends(&self, batch: &Batch, timeout: u64) -> Result<bool> {
        let synchronize = self.context.driver.api.zeFenceHostSynchronize;
        // SAFETY: the fence is live, and was given to the queue.
        match unsafe { synchronize(batch.fence.raw(), timeout) } {
            ZE_RESULT_NOT_READY => Ok(false),
            result => check(result, "zeFenceHostSynchronize").map(|()| true),
        }
    }
}

impl Drop for CommandQueue {
    fn drop(&mut self) {
        if let Err(error) = self.drop_fences() {
            log::debug!("a command queue could not be waited for: {error}");
        }
    }
}
