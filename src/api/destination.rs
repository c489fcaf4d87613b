//! Where a checked command goes: into a queue, or into a command buffer.

use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::address_space::has_had_read_only;
use urchin_hal::memory::{Location, MemoryKind};
use urchin_hal::{Result, ensure};

use super::check::pointers::offer;
use super::check::wait_list::WaitList;
use crate::core::buffer::Use;
use crate::core::command_buffer::{CommandBuffer, LaunchRecipe, Node};
use crate::core::context::Context;
use crate::core::device::Device;
use crate::core::event::Event;
use crate::core::handle::{Borrowed, Handle};
use crate::core::queue::Queue;
use crate::core::submission::Submission;
use crate::schedule::{Command, Completion, Dependencies, Nothing, Position, Request, Span};

pub trait Destination: Sized {
    fn context(&self) -> &Arc<Context>;

    fn device(&self) -> &Arc<Device>;

    /// `kind` is the type of its event, and `uses` are the buffers that it touches.
    ///
    /// # Safety
    /// The memory that the request names, and a function that it calls, stay valid until the
    /// command has ended.
    unsafe fn accept(self, kind: ur_command_t, request: &impl Request, uses: &[Use]) -> Result<()>;

    /// A command that only takes its place in the order.
    #[inline(always)]
    fn accept_nothing(self, kind: ur_command_t, uses: &[Use]) -> Result<()> {
        // SAFETY: the request names no memory.
        unsafe { self.accept(kind, &Nothing, uses) }
    }

    #[inline(always)]
    fn locate(&self, role: &str, address: usize, size: usize) -> Result<Location> {
        self.context().locate(self.device(), role, address, size)
    }

    /// For memory that the command writes.
    #[inline(always)]
    fn locate_target(&self, address: usize, size: usize) -> Result<Location> {
        let target = self.locate("destination", address, size)?;
        if target.kind == MemoryKind::Host || has_had_read_only() {
            self.context().memory.check_writable(address, size)?;
        }
        Ok(target)
    }

    /// For either side of a copy.
    #[inline]
    fn locate_side(&self, is_written: bool, address: usize, size: usize) -> Result<Location> {
        match is_written {
            true => self.locate_target(address, size),
            false => self.locate(role(false), address, size),
        }
    }
}

/// What messages call a side of a copy.
pub fn role(is_written: bool) -> &'static str {
    if is_written { "destination" } else { "source" }
}

/// The arguments that every `urEnqueue…` has.
pub struct Enqueue<'a> {
    pub queue: Borrowed<'a, Queue>,
    waits: WaitList<'a>,
    blocking: bool,
    event: *mut ur_event_handle_t,
}

impl Enqueue<'_> {
    #[inline(always)]
    pub unsafe fn new(
        queue: ur_queue_handle_t,
        count: u32,
        waits: *const ur_event_handle_t,
        event: *mut ur_event_handle_t,
    ) -> Result<Self> {
        // SAFETY: the arguments are a caller's, as they came.
        let (queue, waits) = unsafe { (Queue::from_raw(queue)?, WaitList::new(count, waits)?) };
        Ok(Self { queue, waits, blocking: false, event })
    }

    #[inline]
    pub fn blocking(self, blocking: bool) -> Self {
        Self { blocking, ..self }
    }

    /// Whether the command waits for no event, gives none, and does not block.
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.waits.is_empty() && self.event.is_null() && !self.blocking
    }

    #[inline]
    pub fn waits(&self) -> Dependencies {
        // `collect` costs a call even for the usual empty list.
        let mut waits = Dependencies::new();
        self.waits.events().for_each(|event| waits.push(event.completion()));
        waits
    }

    /// Takes a place in the order, with a command only if that is needed to tell the place.
    pub fn take_position(self, kind: ur_command_t) -> Result<Position> {
        let scheduler = &self.queue.scheduler;
        if let Some(position) = self.is_plain().then(|| scheduler.position()).flatten() {
            return Ok(position);
        }
        let order = Submission { waits: self.waits(), event: Some(kind), ..Submission::default() };
        // SAFETY: the request names no memory.
        let event = unsafe { order.submit(&self.queue, &Nothing) }?;
        let end = event.as_ref().map_or_else(Completion::done, |event| event.completion());
        if let Some(event) = event.filter(|_| !self.event.is_null()) {
            // SAFETY: the caller gave a place for it.
            unsafe { self.event.write(event.into_raw()) };
        }
        Ok(scheduler.position_after(end))
    }

    /// Marks a point in the queue: after the wait list or, with none, after all earlier commands.
    pub fn mark(self, kind: ur_command_t) -> Result<()> {
        let precedes_all_later = kind == UR_COMMAND_EVENTS_WAIT_WITH_BARRIER;
        let span = Span { follows_all_earlier: self.waits.is_empty(), precedes_all_later };
        // SAFETY: the request names no memory.
        self.with(kind, &[], |queue, order| unsafe {
            Submission { span, ..order }.submit(queue, &Nothing)
        })
    }

    /// Lets `submit` place the command, and hands its event to the caller.
    #[inline(never)]
    pub fn with(
        self,
        kind: ur_command_t,
        uses: &[Use],
        submit: impl FnOnce(&Arc<Queue>, Submission) -> Result<Option<Arc<Event>>>,
    ) -> Result<()> {
        let mut waits = self.waits();
        uses.iter().try_for_each(|used| used.acquire(&self.queue, &mut waits))?;
        let event = (!self.event.is_null()).then_some(kind);
        let order = Submission { waits, event, blocking: self.blocking, span: Span::default() };
        if let Some(event) = submit(&self.queue, order)? {
            // SAFETY: an event is made only for a caller who gave a place for it.
            unsafe { self.event.write(event.into_raw()) };
        }
        Ok(())
    }
}

impl Destination for Enqueue<'_> {
    #[inline]
    fn context(&self) -> &Arc<Context> {
        &self.queue.context
    }

    #[inline]
    fn device(&self) -> &Arc<Device> {
        &self.queue.device
    }

    #[inline(always)]
    unsafe fn accept(self, kind: ur_command_t, request: &impl Request, uses: &[Use]) -> Result<()> {
        if self.is_plain() && uses.is_empty() {
            // SAFETY: the caller's promise is the same.
            return unsafe { self.queue.scheduler.submit_plain(request) };
        }
        // SAFETY: the caller's promise is the same.
        self.with(kind, uses, |queue, order| unsafe { order.submit(queue, request) })
    }
}

/// The arguments that every `urCommandBufferAppend…` has.
pub struct Append<'a> {
    pub buffer: Borrowed<'a, CommandBuffer>,
    after: Vec<usize>,
    waits: Vec<Arc<Event>>,
    event: *mut ur_event_handle_t,
    sync_point: *mut ur_exp_command_buffer_sync_point_t,
    command: *mut ur_exp_command_buffer_command_handle_t,
}

impl Append<'_> {
    pub unsafe fn new(
        buffer: ur_exp_command_buffer_handle_t,
        (after_count, after): (u32, *const ur_exp_command_buffer_sync_point_t),
        (wait_count, waits): (u32, *const ur_event_handle_t),
        sync_point: *mut ur_exp_command_buffer_sync_point_t,
        event: *mut ur_event_handle_t,
        command: *mut ur_exp_command_buffer_command_handle_t,
    ) -> Result<Self> {
        // SAFETY: the arguments are a caller's, as they came.
        let (buffer, waits) = unsafe {
            (CommandBuffer::from_raw(buffer)?, WaitList::new(wait_count, waits)?.share())
        };
        ensure!(
            after.is_null() == (after_count == 0),
            UR_RESULT_ERROR_INVALID_COMMAND_BUFFER_SYNC_POINT_WAIT_LIST_EXP,
            "the list of sync points is at {after:?}, but its length is {after_count}"
        );
        ensure!(
            command.is_null() || buffer.options.is_updatable,
            UR_RESULT_ERROR_INVALID_OPERATION,
            "only an updatable command buffer gives handles to its commands"
        );
        // SAFETY: the list has that many entries.
        let after =
            unsafe { list!(after, after_count) }?.iter().map(|&point| point as usize).collect();
        Ok(Self { buffer, after, waits, event, sync_point, command })
    }

    pub fn node(
        self,
        kind: ur_command_t,
        command: Arc<dyn Command>,
        uses: Vec<Use>,
        recipe: Option<LaunchRecipe>,
    ) -> Result<()> {
        let wants_handle = !self.command.is_null();
        let recipe = recipe.filter(|_| wants_handle).map(Box::new);
        let signal = (!self.event.is_null())
            .then(|| Event::recorded(Arc::clone(&self.buffer.context), kind));
        let (after, waits) = (self.after, self.waits);
        let node = Node { command, after, waits, signal: signal.clone(), uses, recipe };
        let (sync_point, handle) = self.buffer.append(node, wants_handle)?;
        // SAFETY: each pointer is null or writable.
        unsafe {
            offer(self.sync_point, sync_point);
            offer(self.command, handle);
            offer(self.event, signal.map(Event::into_raw).unwrap_or_default());
        }
        Ok(())
    }
}

impl Destination for Append<'_> {
    /// A replay may come after a hint's release, so it takes hinted memory for pageable.
    fn locate(&self, role: &str, address: usize, size: usize) -> Result<Location> {
        let found = self.context().locate(self.device(), role, address, size)?;
        let is_hinted = self.context().memory.is_hinted(address);
        Ok(if is_hinted { Location { kind: MemoryKind::Pageable, ..found } } else { found })
    }

    fn context(&self) -> &Arc<Context> {
        &self.buffer.context
    }

    fn device(&self) -> &Arc<Device> {
        &self.buffer.device
    }

    unsafe fn accept(self, kind: ur_command_t, request: &impl Request, uses: &[Use]) -> Result<()> {
        let command = request.to_command(None, &self.buffer.executor)?;
        self.node(kind, command, uses.to_vec(), None)
    }
}
