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

    /// The runs that have a byte in `range`, cut to it.
    fn within(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, &Copies)> {
        let later = &self.0[self.0.partition_point(|(end, _)| *end <= range.start)..];
        later.iter().scan(range.start, move |start, (end, holders)| {
            let part = *start..range.end.min(*end);
            *start = part.end;
            (!part.is_empty()).then_some((part, holders))
        })
    }

    /// The parts of `range` that `copy` lacks, each with the last copy that has it.
    pub fn missing(
        &self,
        range: Range<usize>,
        copy: usize,
    ) -> impl Iterator<Item = (Range<usize>, usize)> {
        let lacking = self.within(range).filter(move |(_, holders)| !holders.contains(&copy));
        lacking.filter_map(|(part, holders)| Some((part, *holders.last()?)))
    }

    /// Notes that `copy` has all of these ascending ranges. Other copies keep what they have of
    /// them if `keeps`.
    pub fn grant(&mut self, ranges: &[Range<usize>], copy: usize, keeps: impl Fn(usize) -> bool) {
        let is_settled = |(_, holders): (_, &Copies)| {
            holders.contains(&copy) && holders.iter().all(|&other| other == copy || keeps(other))
        };
        if ranges.iter().flat_map(|range| self.within(range.clone())).all(is_settled) {
            return;
        }
        let mut runs: Vec<(usize, Copies)> = Vec::with_capacity(self.0.len() + 2);
        let mut add = |end, holders: Copies| match runs.last_mut() {
            Some((earlier_end, earlier)) if *earlier == holders => *earlier_end = end,
            _ => runs.push((end, holders)),
        };
        let mut done = 0;
        for range in ranges.iter().chain([&(usize::MAX..usize::MAX)]) {
            self.within(done..range.start)
                .for_each(|(part, holders)| add(part.end, holders.clone()));
            for (part, holders) in self.within(range.clone()) {
                let mut holders = holders.clone();
                holders.retain(|other| *other != copy && keeps(*other));
                holders.insert(holders.partition_point(|other| *other < copy), copy);
                add(part.end, holders);
            }
            done = range.end;
        }
        self.0 = runs;
    }
}

#[cfg(test)]
mod tests {
    use std::slice::from_ref;

    use super::*;

    #[test]
    fn a_write_takes_only_its_own_bytes_from_the_other_copies() {
        let mut holders = Holders::new(100, Some(0));
        holders.grant(from_ref(&(20..40)), 1, |_| false);
        holders.grant(from_ref(&(60..100)), 2, |_| true);
        assert_eq!(Vec::from_iter(holders.missing(0..100, 0)), [(20..40, 1)]);
        assert_eq!(Vec::from_iter(holders.missing(30..70, 2)), [(30..40, 1), (40..60, 0)]);
        assert_eq!([19, 20, 39, 40].map(|at| holders.holder(at)), [0, 1, 1, 0].map(Some));
        holders.grant(from_ref(&(0..100)), 2, |_| false);
        assert_eq!(holders.0.len(), 1);
    }

    #[test]
    fn bytes_that_were_never_written_are_not_fetched() {
        let mut holders = Holders::new(100, None);
        holders.grant(from_ref(&(0..10)), 0, |_| false);
        assert_eq!(Vec::from_iter(holders.missing(0..100, 1)), [(0..10, 0)]);
    }
}
