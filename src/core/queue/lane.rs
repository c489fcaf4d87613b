//! A driver's stream, and how far it is known to have come.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use urchin_hal::backend::{self, Stream};

use crate::core::workers::Sequence;

pub struct Lane {
    pub stream: Box<dyn Stream>,
    /// Commands are numbered from 1. All up to this one have been seen complete.
    completed: AtomicU64,
    pub callbacks: Arc<Sequence>,
    /// Last, since it has to outlive the stream.
    pub context: Arc<dyn backend::Context>,
}

impl Lane {
    pub fn new(stream: Box<dyn Stream>, context: Arc<dyn backend::Context>) -> Arc<Self> {
        Arc::new(Self { stream, completed: AtomicU64::new(0), callbacks: Arc::default(), context })
    }

    #[inline]
    pub fn has_passed(&self, number: u64) -> bool {
        self.completed.load(Acquire) >= number
    }

    pub fn pass(&self, number: u64) {
        // ThreadSanitizer does not see `fetch_max`, which is this same loop.
        let later = |known| (known < number).then_some(number);
        let _ = self.completed.fetch_update(AcqRel, Acquire, later);
    }

    /// For the command issued last, which no other thread can have seen the lane go beyond.
    #[inline]
    pub fn pass_latest(&self, number: u64) {
        self.completed.store(number, Release);
    }
}
