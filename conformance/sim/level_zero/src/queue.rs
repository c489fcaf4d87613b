//! Command queues, which run regular lists, and their fences.

use std::sync::Arc;

use parking_lot::Mutex;
use urchin_sim_engine::{In, Out, Result, Signal, Table, device_state, require, violation};

use crate::abi::{Desc, INVALID, code};
use crate::engine::{self, Client};
use crate::list::{self, Place};

pub struct Queue {
    pub place: Place,
    client: Client,
}

struct Fence {
    queue: Arc<Queue>,
    /// From its use to its reset.
    end: Mutex<Option<Signal>>,
}

pub static QUEUES: Table<Queue> = Table::new("command queue");
static FENCES: Table<Fence> = Table::new("fence");

/// Its group, index, flags, mode and priority.
pub type QueueDesc = Desc<0xe, [u32; 5]>;

/// Gives the group and the flags.
pub fn read_desc(desc: QueueDesc) -> Result<(u32, u32)> {
    const SYNCHRONOUS: u32 = 1;
    let [ordinal, index, flags, mode, _priority] = *desc.get()?.checked()?;
    require!(index == 0, INVALID, "the group has no queue {index}");
    require!(mode != SYNCHRONOUS, code::UNSUPPORTED_FEATURE, "synchronous mode is not simulated");
    Ok((ordinal, flags))
}

pub fn create(context: usize, device: usize, desc: QueueDesc, queue: Out<usize>) -> Result {
    let place = Place::new(context, device, read_desc(desc)?.0)?;
    let client = Client::new(place.device_index, place.ordinal, false);
    queue.set_with(|| Ok(QUEUES.insert(Queue { place, client })))
}

pub fn destroy(queue: usize) -> Result {
    let queue = QUEUES.remove(queue)?;
    require!(Arc::strong_count(&queue) == 1, code::IN_USE, "the queue still has fences");
    require!(queue.client.stream.is_idle(), code::IN_USE, "the queue is busy");
    Ok(())
}

pub fn execute(queue: usize, count: u32, lists: In<usize>, fence: usize) -> Result {
    let (queue, fence) = (QUEUES.get(queue)?, (fence != 0).then(|| FENCES.get(fence)).transpose()?);
    if let Some(fence) = &fence {
        let is_fresh = Arc::ptr_eq(&fence.queue, &queue) && fence.end.lock().is_none();
        require!(is_fresh, code::INVALID_EVENT, "the fence is another queue's, or was not reset");
    }
    for &list in lists.first(count as usize)? {
        list::get(list)?.execute(&queue.place, &queue.client)?;
    }
    if let Some(fence) = fence {
        *fence.end.lock() = Some(queue.client.stream.record());
    }
    Ok(())
}

pub fn synchronize(queue: usize, timeout: u64) -> Result {
    QUEUES.get(queue)?.client.synchronize(timeout)
}

pub fn create_fence(queue: usize, desc: Desc<0x12, u32>, fence: Out<usize>) -> Result {
    let queue = QUEUES.get(queue)?;
    require!(*desc.get()?.checked()? == 0, INVALID, "a fence's flags are not simulated");
    fence.set_with(|| Ok(FENCES.insert(Fence { queue, end: Mutex::default() })))
}

impl Fence {
    fn clear(&self) -> Result {
        let is_over = self.end.lock().take().is_none_or(|end| end.is_set());
        require!(is_over || device_state().is_err(), code::IN_USE, "the fence is in use");
        Ok(())
    }
}

pub fn destroy_fence(fence: usize) -> Result {
    FENCES.remove(fence)?.clear()
}

pub fn reset_fence(fence: usize) -> Result {
    FENCES.get(fence)?.clear()
}

pub fn synchronize_fence(fence: usize, timeout: u64) -> Result {
    let end = FENCES.get(fence)?.end.lock().clone();
    let end = end.ok_or_else(|| violation!(code::NOT_READY, "nothing will signal the fence"))?;
    engine::await_signal(&end, timeout)
}
