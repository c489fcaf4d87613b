//! Which copies of a buffer hold the latest value of each byte.

use std::ops::Range;

use smallvec::SmallVec;

/// The indices of some copies, in ascending order.
type Copies = SmallVec<[usize; 2]>;

/// Consecutive runs of bytes, each given by its end. A run that no copy holds was never written.
pub struct Holders(Vec<(usize, Copies)>);

impl Holders {
    pub fn new(size: usize, holder: Option<usize>) -> Self {
        Self(vec![(size, holder.into_iter().collect())])
    }

    /// The copy with the highest index that holds the byte at `offset`.
    pub fn holder(&self, offset: usize) -> Option<usize> {
        self.0.get(self.0.partition_point(|(end, _)| *end <= offset))?.1.last().copied()
    }

    /// The parts of `range` that `copy` lacks, each with the last copy that has it.
    pub fn missing(&self, range: &Range<usize>, copy: usize) -> Vec<(Range<usize>, usize)> {
        let starts = [0].into_iter().chain(self.0.iter().map(|(end, _)| *end));
        let lacking = starts.zip(&self.0).filter(|(_, (_, holders))| !holders.contains(&copy));
        let parts = lacking.filter_map(|(start, (end, holders))| {
            Some((start.max(range.start)..range.end.min(*end), *holders.last()?))
        });
        parts.filter(|(part, _)| !part.is_empty()).collect()
    }

    /// Notes that `copy` has all of `range`. Other copies keep what they have of it if `keeps`.
    pub fn grant(&mut self, range: &Range<usize>, copy: usize, keeps: impl Fn(usize) -> bool) {
        let (first, last) = (self.split(range.start), self.split(range.end));
        for (_, holders) in &mut self.0[first..last] {
            holders.retain(|other| keeps(*other));
            if let Err(place) = holders.binary_search(&copy) {
                holders.insert(place, copy);
            }
        }
        self.0.dedup_by(|(end, holders), (earlier_end, earlier)| {
            let merges = holders == earlier;
            *earlier_end = if merges { *end } else { *earlier_end };
            merges
        });
    }

    /// Makes a run start at `offset`, and returns its index.
    fn split(&mut self, offset: usize) -> usize {
        let index = self.0.partition_point(|(end, _)| *end <= offset);
        let start = index.checked_sub(1).map_or(0, |earlier| self.0[earlier].0);
        if start == offset {
            return index;
        }
        self.0.insert(index, (offset, self.0[index].1.clone()));
        index + 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_takes_only_its_own_bytes_from_the_other_copies() {
        let mut holders = Holders::new(100, Some(0));
        holders.grant(&(20..40), 1, |_| false);
        holders.grant(&(60..100), 2, |_| true);
        assert_eq!(holders.missing(&(0..100), 0), [(20..40, 1)]);
        assert_eq!(holders.missing(&(30..70), 2), [(30..40, 1), (40..60, 0)]);
        assert_eq!([19, 20, 39, 40].map(|at| holders.holder(at)), [0, 1, 1, 0].map(Some));
        holders.grant(&(0..100), 2, |_| false);
        assert_eq!(holders.0.len(), 1);
    }

    #[test]
    fn bytes_that_were_never_written_are_not_fetched() {
        let mut holders = Holders::new(100, None);
        holders.grant(&(0..10), 0, |_| false);
        assert_eq!(holders.missing(&(0..100), 1), [(0..10, 0)]);
    }
}
