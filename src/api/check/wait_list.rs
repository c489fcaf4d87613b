//! The events that a command waits for.

use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::{Error, Result, ensure};

use crate::core::event::Event;
use crate::core::handle::{Borrowed, Handle};

/// The caller's wait list, with every entry checked.
#[derive(Clone, Copy)]
pub struct WaitList<'a>(&'a [ur_event_handle_t]);

impl<'a> WaitList<'a> {
    #[inline(always)]
    pub unsafe fn new(count: u32, events: *const ur_event_handle_t) -> Result<Self> {
        if count == 0 && events.is_null() {
            return Ok(Self(&[]));
        }
        // SAFETY: the arguments are a caller's, as they came.
        unsafe { Self::check(count, events) }
    }

    unsafe fn check(count: u32, events: *const ur_event_handle_t) -> Result<Self> {
        let code = UR_RESULT_ERROR_INVALID_EVENT_WAIT_LIST;
        ensure!(count > 0, code, "a wait list is given, but its length is 0");
        ensure!(!events.is_null(), code, "the wait list of {count} events is null");
        // SAFETY: the list has that many handles.
        let events = unsafe { std::slice::from_raw_parts(events, count as usize) };
        for (index, &event) in events.iter().enumerate() {
            // SAFETY: the handle is null or live.
            unsafe { Event::from_raw(event) }.map_err(|error| {
                Error::new(code, format!("entry {index} of the wait list: {error}"))
            })?;
        }
        Ok(Self(events))
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub fn events(self) -> impl Iterator<Item = Borrowed<'a, Event>> {
        // SAFETY: each handle has passed this check, and lives for the call.
        self.0.iter().filter_map(|&event| unsafe { Event::from_raw(event) }.ok())
    }

    pub fn share(self) -> Vec<Arc<Event>> {
        self.events().map(|event| event.share()).collect()
    }
}
