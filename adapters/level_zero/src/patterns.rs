//! Copies of the patterns of the driver's fills. The spec does not say when a pattern is read, so
//! each has to last until its fill is done.

use std::collections::VecDeque;

use urchin_hal::Result;

use crate::events::Event;

/// The longest pattern that the driver is given.
pub const MAX_SIZE: usize = 128;
const PAGE_SIZE: usize = 4096;

/// Never grows past its capacity, so its bytes never move.
type Page = Vec<u8>;

/// Those of one stream.
#[derive(Default)]
pub struct Patterns {
    page: Page,
    /// Full pages, each with an event that comes after its last fill.
    retiring: VecDeque<(Event, Page)>,
}

impl Patterns {
    /// Gives a copy that lasts until the next fill of the stream is done. `mark` marks the end of
    /// the stream's work so far.
    pub fn keep(&mut self, pattern: &[u8], mark: impl FnOnce() -> Result<Event>) -> Result<&[u8]> {
        if self.page.len() + pattern.len() > self.page.capacity() {
            self.turn_page(mark)?;
        }
        let start = self.page.len();
        self.page.extend_from_slice(pattern);
        Ok(&self.page[start..])
    }

    #[cold]
    fn turn_page(&mut self, mark: impl FnOnce() -> Result<Event>) -> Result<()> {
        if !self.page.is_empty() {
            self.retiring.push_back((mark()?, std::mem::take(&mut self.page)));
        }
        while let Some((event, _)) = self.retiring.front()
            && event.synchronize(0)?
        {
            self.page = self.retiring.pop_front().map(|(_, page)| page).unwrap_or_default();
            self.page.clear();
        }
        self.page.reserve_exact(PAGE_SIZE);
        Ok(())
    }
}
