//! Streams, and the order between them and their context's null stream.

use std::sync::Arc;

use parking_lot::Mutex;
use urchin_sim_engine::{self as engine, Command, Error, Op, Result, Signal, Table};
use urchin_sim_engine::{require, violation};

use crate::context::{self, Context};
use crate::{Out, capture, status};

const NON_BLOCKING: u32 = 1;
/// The null stream, and the legacy and per-thread names for a default stream.
const LAST_DEFAULT: usize = 2;
const HIGHEST_PRIORITY: i32 = -1;

pub struct Stream {
    pub context: usize,
    pub device: usize,
    flags: u32,
    is_null: bool,
    queue: engine::Stream,
    /// The end of the last kernel or graph that was launched on it.
    last_kernel: Mutex<Option<Signal>>,
}

static STREAMS: Table<Stream> = Table::new("stream");
/// Destroyed streams, whose work still runs.
static DRAINING: Mutex<Vec<Arc<Stream>>> = Mutex::new(Vec::new());

impl Stream {
    pub(crate) fn null(context: usize, device: usize) -> Self {
        let queue = engine::Stream::new(true);
        Self { context, device, flags: 0, is_null: true, queue, last_kernel: Mutex::default() }
    }

    pub(crate) fn is_null(&self) -> bool {
        self.is_null
    }

    /// Whether it keeps in order with the null stream.
    pub(crate) fn is_blocking(&self) -> bool {
        self.flags & NON_BLOCKING == 0
    }

    /// Looks, and moves no work.
    pub fn is_idle(&self) -> bool {
        self.queue.is_idle()
    }

    /// Its queue, held up by the work that the null stream's rules put before the next command.
    /// A stream that is capturing has no queue to ask or wait for.
    pub(crate) fn ordered(&self) -> Result<&engine::Stream> {
        if let Some(capture) = capture::of(self) {
            return Err(capture.spoil(status::CAPTURE_UNSUPPORTED));
        }
        if let Some(capture) = capture::ahead_of(self) {
            return Err(capture.spoil(status::CAPTURE_IMPLICIT));
        }
        let earlier = match (self.is_null, self.flags & NON_BLOCKING) {
            (true, _) => of_context(self.context).filter(|s| s.is_blocking()).collect(),
            (false, 0) => vec![context::get(self.context)?.null_stream.clone()],
            (false, _) => Vec::new(),
        };
        for other in earlier.iter().filter(|other| !other.queue.is_idle()) {
            self.queue.wait_for(other.queue.record());
        }
        Ok(&self.queue)
    }

    /// The command's addresses are [`crate::Address`]es.
    pub fn submit(&self, command: impl Into<Command>) -> Result {
        let command = command.into();
        if let Some(capture) = capture::of(self) {
            // Nothing runs, so nothing is in use.
            command.signal.iter().for_each(Signal::set);
            return capture.add(command.op);
        }
        let runs_code = matches!(command.op, Op::Launch(_) | Op::Graph(_));
        let end = command.signal.clone().filter(|_| runs_code);
        // SAFETY: whoever gave the addresses keeps their pageable memory valid.
        unsafe { self.ordered()?.submit(command) }?;
        if end.is_some() {
            *self.last_kernel.lock() = end;
        }
        Ok(())
    }

    pub fn finish(&self) -> Result {
        self.ordered()?.finish()
    }
}

fn of_context(context: usize) -> impl Iterator<Item = Arc<Stream>> {
    let live = STREAMS.all().into_iter().map(|(_, stream)| stream);
    live.chain(DRAINING.lock().clone()).filter(move |stream| stream.context == context)
}

pub fn finish_context(context: &Context) -> Result {
    let mut streams = of_context(context.handle).chain([context.null_stream.clone()]);
    streams.try_for_each(|stream| stream.queue.finish())
}

/// Waits for every kernel that the current context has been given so far.
pub fn finish_kernels() -> Result {
    let context = context::current()?;
    let streams = of_context(context.handle).chain([context.null_stream.clone()]);
    let ends: Vec<_> = streams.filter_map(|stream| stream.last_kernel.lock().clone()).collect();
    ends.iter().try_for_each(Signal::wait)
}

pub fn get(handle: usize) -> Result<Arc<Stream>> {
    let context = context::current()?;
    if handle <= LAST_DEFAULT { Ok(context.null_stream.clone()) } else { STREAMS.get(handle) }
}

/// A stream to give work to, which must be of the current context.
pub fn for_work(handle: usize) -> Result<Arc<Stream>> {
    let stream = get(handle)?;
    context::current()?.expect_own(stream.context, "stream").map(|()| stream)
}

pub fn create(stream: Out<usize>, flags: u32) -> Result {
    create_with_priority(stream, flags, 0)
}

pub fn create_with_priority(stream: Out<usize>, flags: u32, _priority: i32) -> Result {
    require!(flags <= NON_BLOCKING, Error::InvalidValue, "{flags:#x} are no stream's flags");
    let context = context::current()?;
    let made = Stream { flags, is_null: false, ..Stream::null(context.handle, context.device) };
    stream.set_with(|| Ok(STREAMS.insert(made)))
}

pub fn priority_range(least: Out<i32>, greatest: Out<i32>) -> Result {
    context::current()?;
    least.set_if_asked(0).and(greatest.set_if_asked(HIGHEST_PRIORITY))
}

pub fn destroy(stream: usize) -> Result {
    let stream = context::current().and(STREAMS.remove(stream))?;
    let mut draining = DRAINING.lock();
    draining.push(stream);
    draining.retain(|stream| !stream.queue.is_idle());
    Ok(())
}

pub fn query(stream: usize) -> Result {
    capture::permit_unsafe_call()?;
    if get(stream)?.ordered()?.poll()? { Ok(()) } else { Err(status::NOT_READY) }
}

pub fn synchronize(stream: usize) -> Result {
    capture::permit_unsafe_call()?;
    get(stream)?.finish()
}

pub fn call_on_host(stream: usize, function: Option<extern "C" fn(usize)>, data: usize) -> Result {
    let function = function.ok_or_else(|| violation!(Error::InvalidValue, "no function"))?;
    for_work(stream)?.ordered()?.call_on_host(move || function(data));
    Ok(())
}
