//! A fill with a long pattern, of which the device writes one column while the CPU copies the
//! pattern of the next.

use std::collections::VecDeque;
use std::sync::Arc;

use super::perform::settle;
use super::{Executor, Progress};
use crate::plan::Columns;
use urchin_hal::Result;
use urchin_hal::backend::{Marker, Stream};
use urchin_hal::transfer::Transfer;

/// One column's pattern is being copied, one's uploaded, and one is being written.
const COLUMNS_AT_ONCE: usize = 3;

impl Executor {
    /// It waits for earlier columns, and so for all that the stream holds.
    ///
    /// # Safety
    /// As for [`Self::try_run`].
    pub(super) unsafe fn fill_in_columns(
        &self,
        columns: Columns<'_>,
        stream: &dyn Stream,
    ) -> Result<Progress> {
        let mut held = VecDeque::with_capacity(COLUMNS_AT_ONCE);
        let mut ends: VecDeque<Box<dyn Marker>> = VecDeque::with_capacity(COLUMNS_AT_ONCE);
        let outcome = columns.into_iter().try_for_each(|column| {
            if held.len() == COLUMNS_AT_ONCE {
                ends.pop_front().map_or(Ok(()), |end| end.wait())?;
                held.pop_front();
            }
            let prepared = self.prepare(&Transfer::Fill(column))?;
            // SAFETY: the caller keeps the destination, and `held` the column's own memory.
            unsafe { self.run(&prepared, stream) }?;
            held.push_back(prepared);
            ends.push_back(stream.record(false)?);
            stream.flush()
        });
        if outcome.is_err() {
            settle(stream, held.iter().map(|prepared| &prepared.memory));
        }
        outcome.map(|()| Progress::Holding(Arc::new(held.into())))
    }
}
