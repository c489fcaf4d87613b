//! A stream of the driver's, and how far it is known to have come.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use urchin_hal::Result;
use urchin_hal::backend::{self, Marker, Reached, Stream, StreamOptions};
use urchin_transfer::executor::{Executor, Progress, Ring};

use super::command::Target;
use super::workers::Followers;

/// What the streams of one queue are made from.
pub struct StreamSource {
    pub options: StreamOptions,
    pub executor: Arc<Executor>,
    pub device: Arc<dyn backend::Device>,
    pub context: Arc<dyn backend::Context>,
}

impl StreamSource {
    pub fn create_stream(&self) -> Result<Box<dyn Stream>> {
        self.context.create_stream(&*self.device, self.options)
    }
}

/// Whether a command's end is to be marked in its stream.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tracking {
    #[default]
    Untracked,
    Tracked,
    Timed,
}

/// What a command leaves in its stream.
pub(super) struct Marks {
    /// Only a timed command has one.
    pub start: Option<Box<dyn Marker>>,
    pub end: Box<dyn Marker>,
}

/// Fields drop in order: the ring's markers go before the stream, and that before its context.
pub(super) struct Lane {
    ring: Ring,
    pub stream: Box<dyn Stream>,
    /// A lane numbers its commands from 1. All up to this one have been seen complete.
    completed: AtomicU64,
    pub followers: Followers,
    pub source: Arc<StreamSource>,
}

impl Lane {
    pub fn new(stream: Box<dyn Stream>, source: Arc<StreamSource>) -> Arc<Self> {
        let (ring, completed, followers) = Default::default();
        Arc::new(Self { ring, stream, completed, followers, source })
    }

    #[inline(always)]
    pub fn target(&self, is_exposed: bool) -> Target<'_> {
        let (stream, executor) = (&*self.stream, &*self.source.executor);
        Target { stream, executor, ring: &self.ring, is_exposed }
    }

    #[inline]
    pub fn completed(&self) -> u64 {
        self.completed.load(Acquire)
    }

    #[inline]
    pub fn has_passed(&self, number: u64) -> bool {
        self.completed() >= number
    }

    pub fn pass(&self, number: u64) {
        // ThreadSanitizer does not see `fetch_max`, which is this same loop.
        let later = |known| (known < number).then_some(number);
        let _ = self.completed.fetch_update(AcqRel, Acquire, later);
    }

    /// Like `pass`, for the command issued last. No other thread can have seen a later one end.
    #[inline]
    pub fn pass_latest(&self, number: u64) {
        self.completed.store(number, Release);
    }

    /// Waits for the stream, which has been given the commands up to `number`.
    pub fn finish(&self, number: u64) -> Result<()> {
        self.stream.finish().map_err(|error| self.stream.settled(error))?;
        self.pass(number);
        Ok(())
    }

    /// What precedes a command: its waits and, if it is timed, the marker of its start.
    pub fn begin<'a>(
        &self,
        mut waits: impl Iterator<Item = Result<&'a dyn Marker>>,
        tracking: Tracking,
    ) -> Result<Option<Box<dyn Marker>>> {
        let stream = &*self.stream;
        let start = waits
            .try_for_each(|marker| stream.wait_for(marker?))
            .and_then(|()| (tracking == Tracking::Timed).then(|| stream.record(true)).transpose())
            .map_err(|error| stream.settled(error))?;
        if tracking != Tracking::Untracked {
            stream.expect_marker(true);
        }
        Ok(start)
    }

    /// What follows a tracked command: the marker of its end.
    pub fn end(&self, progress: Progress, tracking: Tracking) -> Result<Box<dyn Marker>> {
        let (stream, is_timed) = (&*self.stream, tracking == Tracking::Timed);
        if matches!(progress, Progress::Done) && !is_timed {
            stream.expect_marker(false);
            return Ok(Box::new(Reached { time: 0 }));
        }
        stream.record(is_timed).map_err(|error| stream.settled(error))
    }
}
