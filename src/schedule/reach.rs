//! Which memory a command may touch, so that a free waits only for commands that could use it.

use std::ops::Range;

use smallvec::SmallVec;

#[derive(Clone)]
pub enum Reach {
    Nothing,
    /// A fill's or a copy's. A fill names its one range twice.
    Ranges([Range<usize>; 2]),
    /// A host task's: all that the host can address.
    HostMemory,
    /// A kernel's, a replay's or a native command's. These may follow pointers stored in memory.
    Anything,
}

/// Memory that the application has let go of.
#[derive(Default)]
pub struct Memory {
    pub ranges: SmallVec<[Range<usize>; 1]>,
    /// Whether a host task could use it.
    pub is_host_accessible: bool,
}

impl Memory {
    pub fn size(&self) -> usize {
        self.ranges.iter().map(Range::len).sum()
    }

    pub(super) fn overlaps(&self, others: &[Range<usize>]) -> bool {
        let meets = |a: &Range<usize>, b: &Range<usize>| a.start < b.end && b.start < a.end;
        self.ranges.iter().any(|own| others.iter().any(|other| meets(own, other)))
    }
}

/// A few ranges that cover all that were added, and perhaps more.
#[derive(Default)]
pub(super) struct Footprint(SmallVec<[Range<usize>; Self::RANGES]>);

impl Footprint {
    const RANGES: usize = 8;

    pub fn ranges(&self) -> &[Range<usize>] {
        &self.0
    }

    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline(always)]
    pub fn add_both(&mut self, [first, second]: &[Range<usize>; 2]) {
        self.add(first);
        if second != first {
            self.add(second);
        }
    }

    #[inline(always)]
    fn add(&mut self, range: &Range<usize>) {
        if !self.0.iter().any(|own| own.start <= range.start && range.end <= own.end) {
            self.grow(range);
        }
    }

    /// Widens the nearest range if that touches the new one, or if there is no room for another.
    fn grow(&mut self, range: &Range<usize>) {
        let gap =
            |own: &Range<usize>| own.start.max(range.start).saturating_sub(own.end.min(range.end));
        let is_full = self.0.len() == Self::RANGES;
        match self.0.iter_mut().min_by_key(|own| gap(own)) {
            Some(own) if is_full || gap(own) == 0 => {
                *own = own.start.min(range.start)..own.end.max(range.end);
            }
            _ => self.0.push(range.clone()),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_footprint_covers_all_that_was_added_and_is_exact_while_it_has_room(
            added in prop::collection::vec((0..500usize, 1..20usize), 0..30)
        ) {
            let added = Vec::from_iter(added.into_iter().map(|(start, size)| start..start + size));
            let mut footprint = Footprint::default();
            added.iter().for_each(|range| footprint.add(range));
            prop_assert!(footprint.ranges().len() <= Footprint::RANGES);
            for byte in 0..520 {
                let is_in = |ranges: &[Range<usize>]| ranges.iter().any(|r| r.contains(&byte));
                if is_in(&added) || added.len() <= Footprint::RANGES {
                    prop_assert_eq!(is_in(footprint.ranges()), is_in(&added));
                }
            }
        }
    }
}
