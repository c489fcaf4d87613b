//! Stream capture, and the calls that spoil one, as `cuda.h` describes them under
//! `cuStreamBeginCapture` and `cuThreadExchangeStreamCaptureMode`.
//!
//! A spoiled capture is no violation: the call fails, and so does the capture's end.

use std::cell::Cell;
use std::sync::Arc;
use std::thread::{self, ThreadId};

use parking_lot::Mutex;
use urchin_sim_engine::{Error, Op, Result, require};

use crate::stream::{self, Stream};
use crate::{Out, graph, status};

const GLOBAL: i32 = 0;
const RELAXED: i32 = 2;

thread_local! {
    static THREAD_MODE: Cell<i32> = const { Cell::new(GLOBAL) };
}

static UNDER_WAY: Mutex<Vec<Arc<Capture>>> = Mutex::new(Vec::new());

pub(crate) struct Capture {
    mode: i32,
    thread: ThreadId,
    /// The stream that began it, then those that have waited for one of its events.
    streams: Mutex<Vec<Arc<Stream>>>,
    /// In the order of the calls. `None` once the capture is spoiled.
    work: Mutex<Option<Vec<Op>>>,
}

impl Capture {
    pub fn add(&self, op: Op) -> Result {
        op.check()?;
        self.work.lock().as_mut().map(|work| work.push(op)).ok_or(status::CAPTURE_INVALIDATED)
    }

    /// Gives `cause` back, for the call that is at fault.
    pub fn spoil(&self, cause: Error) -> Error {
        *self.work.lock() = None;
        cause
    }

    pub fn join(&self, stream: Arc<Stream>) {
        self.streams.lock().push(stream);
    }
}

fn find(test: impl Fn(&Stream) -> bool) -> Option<Arc<Capture>> {
    let under_way = UNDER_WAY.lock();
    under_way.iter().find(|capture| capture.streams.lock().iter().any(|s| test(s))).cloned()
}

/// The capture that a stream records into.
pub(crate) fn of(stream: &Stream) -> Option<Arc<Capture>> {
    find(|other| std::ptr::eq(other, stream))
}

/// A capture that any use of this stream would depend on, since it is the null stream.
pub(crate) fn ahead_of(stream: &Stream) -> Option<Arc<Capture>> {
    find(|other| stream.is_null() && other.context == stream.context && other.is_blocking())
}

/// Refuses a wait for a whole context, in any mode.
pub(crate) fn expect_none_in(context: usize) -> Result {
    find(|stream| stream.context == context)
        .map_or(Ok(()), |capture| Err(capture.spoil(status::CAPTURE_UNSUPPORTED)))
}

/// Stands before each call that the drivers name "potentially unsafe": an allocation, a free, a
/// query or a wait. The calling thread's mode decides which captures forbid it.
pub fn permit_unsafe_call() -> Result {
    let (mode, mut outcome) = (THREAD_MODE.get(), Ok(()));
    for capture in UNDER_WAY.lock().iter().filter(|_| mode != RELAXED) {
        let is_own = capture.thread == thread::current().id() && capture.mode != RELAXED;
        if is_own || mode == GLOBAL && capture.mode == GLOBAL {
            outcome = Err(capture.spoil(status::CAPTURE_UNSUPPORTED));
        }
    }
    outcome
}

/// Refuses a call during any capture in global mode, whatever the thread's mode, and spoils none.
pub fn expect_none_global() -> Result {
    let is_any = UNDER_WAY.lock().iter().any(|capture| capture.mode == GLOBAL);
    if is_any { Err(status::CAPTURE_UNSUPPORTED) } else { Ok(()) }
}

fn check_mode(mode: i32) -> Result {
    require!((GLOBAL..=RELAXED).contains(&mode), Error::InvalidValue, "no capture mode is {mode}");
    Ok(())
}

pub fn exchange_mode(mode: Out<i32>) -> Result {
    mode.update(|mode| check_mode(*mode).map(|()| *mode = THREAD_MODE.replace(*mode)))
}

pub fn begin(handle: usize, mode: i32) -> Result {
    check_mode(mode)?;
    let stream = stream::for_work(handle)?;
    require!(!stream.is_null(), status::CAPTURE_UNSUPPORTED, "the null stream is captured");
    require!(of(&stream).is_none(), Error::InvalidValue, "the stream is capturing already");
    let (streams, work) = (Mutex::new(vec![stream]), Mutex::new(Some(Vec::new())));
    UNDER_WAY.lock().push(Arc::new(Capture {
        mode,
        thread: thread::current().id(),
        streams,
        work,
    }));
    Ok(())
}

pub fn end(handle: usize, graph: Out<usize>) -> Result {
    let capture = of(&*stream::for_work(handle)?).ok_or(status::ILLEGAL_STATE)?;
    UNDER_WAY.lock().retain(|other| !Arc::ptr_eq(other, &capture));
    graph.set(0)?;
    let work = capture.work.lock().take().ok_or(status::CAPTURE_INVALIDATED)?;
    graph.set(graph::chain(work))
}

/// 0 is none, 1 is active and 2 is spoiled. Asking spoils nothing.
pub fn state(handle: usize, state: Out<i32>) -> Result {
    let stream = stream::get(handle)?;
    if ahead_of(&stream).is_some() {
        return Err(status::CAPTURE_IMPLICIT);
    }
    state.set(of(&stream).map_or(0, |capture| if capture.work.lock().is_some() { 1 } else { 2 }))
}
