//! Events: a command's completion, as the application holds it.

use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, OnceLock, Weak};

use parking_lot::Mutex;
use urchin_abi::*;
use urchin_hal::backend::{Imported, Reached};
use urchin_hal::{Result, bail};

use super::context::Context;
use super::handle::{Handle, Header, handle};
use super::queue::Queue;
use crate::schedule::Completion;

/// The events that have given out a native handle, by their context and that handle.
static EXPORTED: LazyLock<Mutex<Exported>> = LazyLock::new(Mutex::default);

type Exported = HashMap<(usize, ur_native_handle_t), Weak<Event>>;

#[repr(C)]
pub struct Event {
    header: Header,
    progress: Progress,
    pub command: ur_command_t,
    /// `None` unless the command is profiled.
    queued_at: Option<u64>,
    /// Cached, because a backend may recalibrate its device clock between two queries.
    span: OnceLock<(u64, u64)>,
    owner: Owner,
}
handle!(Event, ur_event_handle_t_, "event", UR_RESULT_ERROR_INVALID_EVENT);

enum Progress {
    Once(Arc<Completion>),
    /// A recorded command's completion in the latest replay.
    Latest(Mutex<Arc<Completion>>),
}

enum Owner {
    Queue(Arc<Queue>),
    Context(Arc<Context>),
}

impl Event {
    pub fn of_command(
        queue: &Arc<Queue>,
        command: ur_command_t,
        completion: Arc<Completion>,
        queued_at: Option<u64>,
    ) -> Arc<Self> {
        let (header, owner) = (Header::new::<Self>(), Owner::Queue(Arc::clone(queue)));
        let progress = Progress::Once(completion);
        Arc::new(Self { header, progress, command, queued_at, span: OnceLock::new(), owner })
    }

    /// # Safety
    /// The handle is null, or a live event of this context.
    pub unsafe fn import(context: Arc<Context>, native: Imported) -> Result<Arc<Self>> {
        let completion = if native.handle == 0 {
            Completion::done()
        } else {
            // SAFETY: the caller's promise is the same.
            let end = unsafe { context.backend.import_marker(native) }?;
            Completion::imported(Arc::clone(&context.backend), end)
        };
        let origin =
            EXPORTED.lock().get(&(context.raw().addr(), native.handle)).and_then(Weak::upgrade);
        Ok(match origin.as_ref().and_then(|origin| Some((origin.queue()?, origin.command))) {
            Some((queue, command)) => Self::of_command(queue, command, completion, None),
            None => Self::of_context(context, UR_COMMAND_EVENTS_WAIT, Progress::Once(completion)),
        })
    }

    /// For a recorded command. It is complete until the first replay.
    pub fn recorded(context: Arc<Context>, command: ur_command_t) -> Arc<Self> {
        Self::of_context(context, command, Progress::Latest(Mutex::new(Completion::done())))
    }

    fn of_context(context: Arc<Context>, command: ur_command_t, progress: Progress) -> Arc<Self> {
        let (header, owner) = (Header::new::<Self>(), Owner::Context(context));
        Arc::new(Self { header, progress, command, queued_at: None, span: OnceLock::new(), owner })
    }

    #[inline]
    pub fn completion(&self) -> Arc<Completion> {
        match &self.progress {
            Progress::Once(completion) => Arc::clone(completion),
            Progress::Latest(completion) => Arc::clone(&completion.lock()),
        }
    }

    /// Makes a recorded command's event stand for a new replay.
    pub fn follow(&self, replay: Arc<Completion>) {
        if let Progress::Latest(latest) = &self.progress {
            let _earlier = std::mem::replace(&mut *latest.lock(), replay);
        }
    }

    /// Returns the driver's own event. If the application imports that handle again, it gets an
    /// event of the same queue, as long as the event that last exported it is alive.
    pub fn export(self: &Arc<Self>) -> Result<ur_native_handle_t> {
        let completion = self.completion();
        let mut marker = completion.marker()?;
        if (marker as &dyn Any).is::<Reached>() {
            let (stand_in, device) = match &self.owner {
                Owner::Queue(queue) => (&queue.stand_in, &queue.device),
                Owner::Context(context) => (&context.stand_in, &context.devices[0]),
            };
            marker = stand_in.get(&*self.context().backend, &*device.backend)?;
        }
        let native = marker.native()?;
        let mut exported = EXPORTED.lock();
        if exported.len() == exported.capacity() {
            exported.retain(|_, event| event.strong_count() > 0);
        }
        exported.insert((self.context().raw().addr(), native), Arc::downgrade(self));
        Ok(native)
    }

    pub fn queue(&self) -> Option<&Arc<Queue>> {
        match &self.owner {
            Owner::Queue(queue) => Some(queue),
            Owner::Context(_) => None,
        }
    }

    pub fn context(&self) -> &Arc<Context> {
        match &self.owner {
            Owner::Queue(queue) => &queue.context,
            Owner::Context(context) => context,
        }
    }

    pub fn wait(&self) -> Result<()> {
        let outcome = self.completion().wait();
        self.context().reaper.catch_up();
        outcome
    }

    /// Waits until the command has got far enough to answer the query.
    pub fn time(&self, query: ur_profiling_info_t) -> Result<u64> {
        let Some(queued_at) = self.queued_at else {
            bail!(
                UR_RESULT_ERROR_PROFILING_INFO_NOT_AVAILABLE,
                "the event's queue was not created with UR_QUEUE_FLAG_PROFILING_ENABLE"
            );
        };
        Ok(match query {
            UR_PROFILING_INFO_COMMAND_QUEUED => queued_at,
            // libsycl asks for this while the command may still be held up, and expects the time of
            // the call.
            UR_PROFILING_INFO_COMMAND_SUBMIT => queued_at,
            UR_PROFILING_INFO_COMMAND_START => self.span(queued_at)?.0,
            _ => self.span(queued_at)?.1,
        })
    }

    /// Device times are converted to the host's clock, so a start can appear to precede the
    /// submission. Such a start is moved to the submission, and the duration is kept.
    fn span(&self, queued_at: u64) -> Result<(u64, u64)> {
        if let Some(span) = self.span.get() {
            return Ok(*span);
        }
        let (start, end) = self.completion().times()?;
        let duration = end.saturating_sub(start);
        let start = start.max(queued_at);
        Ok(*self.span.get_or_init(|| match self.command {
            // A timestamp has no duration.
            UR_COMMAND_TIMESTAMP_RECORDING_EXP => (start + duration, start + duration),
            _ => (start, start + duration),
        }))
    }

    /// Calls back once the command has come at least as far as `status`, or has failed.
    pub fn notify(&self, status: ur_execution_info_t, callback: impl FnOnce() + Send + 'static) {
        let completion = self.completion();
        if completion.poll().is_some() {
            return callback();
        }
        Arc::clone(&completion).call_back_when_issued(Box::new(move || {
            if status != UR_EXECUTION_INFO_SUBMITTED {
                // The event's status tells the callback of a failure.
                let _ = completion.wait();
            }
            callback();
        }));
    }
}
