//! Events. A wait binds to what the event holds at the time of the call.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use urchin_sim_engine::{Error, Result, Signal, Table, require, violation};

use crate::capture::{self, Capture};
use crate::{Out, context, status, stream};

const DISABLE_TIMING: u32 = 2;
const KNOWN_FLAGS: u32 = 7;

struct Event {
    context: usize,
    is_timed: bool,
    recorded: Mutex<Option<Record>>,
    /// The stream of the last record.
    stream: Mutex<Weak<stream::Stream>>,
}

#[derive(Clone)]
enum Record {
    Work(Signal),
    /// It stands for nodes of a graph, even after the capture has ended.
    Captured(Weak<Capture>),
}

static EVENTS: Table<Event> = Table::new("event");

fn recorded(event: usize) -> Result<Option<Signal>> {
    context::current()?;
    match EVENTS.get(event)?.recorded.lock().clone() {
        None => Ok(None),
        Some(Record::Work(signal)) => Ok(Some(signal)),
        Some(Record::Captured(capture)) => {
            const CAUSE: Error = status::CAPTURED_EVENT;
            Err(capture.upgrade().map_or(CAUSE, |capture| capture.spoil(CAUSE)))
        }
    }
}

pub fn create(event: Out<usize>, flags: u32) -> Result {
    require!(flags <= KNOWN_FLAGS, Error::InvalidValue, "{flags:#x} are no event's flags");
    let (context, is_timed) = (context::current()?.handle, flags & DISABLE_TIMING == 0);
    let (recorded, stream) = Default::default();
    event.set_with(|| Ok(EVENTS.insert(Event { context, is_timed, recorded, stream })))
}

pub fn destroy(event: usize) -> Result {
    context::current().and(EVENTS.remove(event)).map(drop)
}

pub fn record(event: usize, stream: usize) -> Result {
    let (event, stream) = (EVENTS.get(event)?, stream::for_work(stream)?);
    context::current()?.expect_own(event.context, "event")?;
    *event.stream.lock() = Arc::downgrade(&stream);
    *event.recorded.lock() = Some(match capture::of(&stream) {
        Some(capture) => Record::Captured(Arc::downgrade(&capture)),
        None => Record::Work(stream.ordered()?.record()),
    });
    Ok(())
}

/// Spoils a capture that the event's stream is in now, whenever the event was recorded.
pub fn expect_no_capture_on_its_stream(event: usize) -> Result {
    let stream = EVENTS.get(event)?.stream.lock().upgrade();
    let capture = stream.and_then(|stream| capture::of(&stream));
    capture.map_or(Ok(()), |capture| Err(capture.spoil(status::CAPTURED_EVENT)))
}

pub fn query(event: usize) -> Result {
    capture::permit_unsafe_call()?;
    let is_done = recorded(event)?.map_or(Ok(true), |signal| signal.poll())?;
    if is_done { Ok(()) } else { Err(status::NOT_READY) }
}

pub fn synchronize(event: usize) -> Result {
    capture::permit_unsafe_call()?;
    recorded(event)?.map_or(Ok(()), |signal| signal.wait())
}

pub fn hold_up(stream: usize, event: usize, flags: u32) -> Result {
    require!(flags == 0, Error::InvalidValue, "the flags are {flags}, not 0");
    let stream = stream::for_work(stream)?;
    let record = EVENTS.get(event)?.recorded.lock().clone();
    match (record, capture::of(&stream)) {
        (None, _) | (Some(Record::Captured(_)), Some(_)) => Ok(()),
        (Some(Record::Captured(capture)), None) => {
            capture.upgrade().map(|capture| capture.join(stream)).ok_or(Error::InvalidValue)
        }
        (Some(Record::Work(_)), Some(capture)) => Err(capture.spoil(status::CAPTURE_ISOLATION)),
        (Some(Record::Work(signal)), None) => stream.ordered().map(|queue| queue.wait_for(signal)),
    }
}

pub fn elapsed_time(milliseconds: Out<f32>, start: usize, end: usize) -> Result {
    let time = |event| {
        let signal = recorded(event)?.filter(|_| EVENTS.find(event).is_some_and(|e| e.is_timed));
        let signal =
            signal.ok_or_else(|| violation!(Error::InvalidHandle, "an event has no time"))?;
        signal.times().map(|(_, end)| end as f64).ok_or(status::NOT_READY)
    };
    let together = EVENTS.get(start)?.context == EVENTS.get(end)?.context;
    require!(together, Error::InvalidHandle, "the events are of two contexts");
    milliseconds.set(((time(end)? - time(start)?) / 1e6) as f32)
}
