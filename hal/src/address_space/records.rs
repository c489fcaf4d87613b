//! What is reserved and mapped.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rangemap::RangeMap;
use urchin_abi::*;

use super::Mapping;
use crate::backend::{Access, Allocation, UsmKind};
use crate::{Result, bail, ensure};

const INVALID: ur_result_t = UR_RESULT_ERROR_INVALID_VALUE;

#[derive(Default)]
pub struct Records {
    /// Each start, and its end.
    reservations: BTreeMap<usize, usize>,
    /// By their starts.
    mappings: BTreeMap<usize, Mapping>,
    /// The devices that may read each range. Mappings that touch and have the same are joined
    /// here, so that a command may cross them.
    readable: RangeMap<usize, BTreeSet<ur_native_handle_t>>,
}

impl Records {
    pub fn is_empty(&self) -> bool {
        self.mappings.is_empty()
    }

    pub fn end_of_mapping(&self, address: usize) -> Option<usize> {
        self.touching(&(address..address.saturating_add(1))).map(|mapping| mapping.range.end)
    }

    /// A mapping's range with those of the neighbours in its reservation that are like it.
    pub fn run_with(&self, mapping: &Mapping) -> Range<usize> {
        let reservation = self.end_of_reservation(mapping.range.start);
        let is_alike = |other: &&Mapping| {
            (other.access, other.devices()) == (mapping.access, mapping.devices())
                && self.end_of_reservation(other.range.start) == reservation
        };
        let mut run = mapping.range.clone();
        for before in self.mappings.range(..run.start).rev().map(|(_, it)| it).take_while(is_alike)
        {
            if before.range.end != run.start {
                break;
            }
            run.start = before.range.start;
        }
        while let Some(after) = self.mappings.get(&run.end).filter(is_alike) {
            run.end = after.range.end;
        }
        run
    }

    fn end_of_reservation(&self, address: usize) -> Option<usize> {
        let (_, &end) = self.reservations.range(..=address).next_back()?;
        (address < end).then_some(end)
    }

    /// The last mapping that has a byte in the range.
    fn touching(&self, range: &Range<usize>) -> Option<&Mapping> {
        let (_, mapping) = self.mappings.range(..range.end).next_back()?;
        (range.start < mapping.range.end).then_some(mapping)
    }

    pub fn around(&self, address: usize) -> Result<&Mapping> {
        match self.touching(&(address..address.saturating_add(1))) {
            Some(mapping) => Ok(mapping),
            None => bail!(INVALID, "nothing is mapped at {address:#x}"),
        }
    }

    /// The memory that a command can reach from an address. `None` outside all reservations.
    pub fn find(&self, address: usize) -> Result<Option<Allocation>> {
        if self.end_of_reservation(address).is_none() {
            return Ok(None);
        }
        let device = Some(self.around(address)?.devices()[0]);
        let Some((run, _)) = self.readable.get_key_value(&address) else {
            bail!(INVALID, "the mapping at {address:#x} allows no access");
        };
        Ok(Some(Allocation { base: run.start, size: run.len(), kind: UsmKind::Device, device }))
    }

    pub fn check_writable(&self, range: Range<usize>) -> Result<()> {
        let last_first = self.mappings.range(..range.end).rev().map(|(_, mapping)| mapping);
        let mut met = last_first.take_while(|mapping| range.start < mapping.range.end);
        match met.find(|mapping| mapping.access == Access::Read) {
            Some(Mapping { range, .. }) => bail!(
                UR_RESULT_ERROR_INVALID_OPERATION,
                "the destination meets the read-only mapping {range:x?}"
            ),
            None => Ok(()),
        }
    }

    /// The mappings that make up exactly this range. No part of one is changed.
    pub fn within(&self, range: Range<usize>) -> Result<Vec<Mapping>> {
        let (mut found, mut next) = (Vec::new(), range.start);
        while next < range.end {
            let mapping = self.around(next)?;
            ensure!(
                mapping.range.start == next && mapping.range.end <= range.end,
                INVALID,
                "{range:x?} holds only part of the mapping {:x?}",
                mapping.range
            );
            next = mapping.range.end;
            found.push(mapping.clone());
        }
        Ok(found)
    }

    /// Checks that the range lies in one reservation, and has no mapping.
    pub fn check_vacant(&self, range: &Range<usize>) -> Result<()> {
        let is_reserved = self.end_of_reservation(range.start).is_some_and(|end| range.end <= end);
        ensure!(is_reserved, INVALID, "{range:x?} does not lie in one reservation");
        match self.touching(range) {
            Some(mapping) => bail!(INVALID, "{:x?} is still mapped", mapping.range),
            None => Ok(()),
        }
    }

    pub fn reserve(&mut self, range: Range<usize>) {
        self.reservations.insert(range.start, range.end);
    }

    /// Forgets one whole reservation, in which nothing is mapped.
    pub fn free(&mut self, range: &Range<usize>) -> Result<()> {
        let is_whole = self.reservations.get(&range.start) == Some(&range.end);
        ensure!(is_whole, INVALID, "{range:x?} is not one whole reservation");
        self.check_vacant(range)?;
        self.reservations.remove(&range.start);
        Ok(())
    }

    /// Adds a mapping, or replaces the one of the same range.
    pub fn insert(&mut self, mapping: Mapping) {
        match mapping.access {
            Access::None => self.readable.remove(mapping.range.clone()),
            Access::Read | Access::ReadWrite => self
                .readable
                .insert(mapping.range.clone(), mapping.devices().iter().copied().collect()),
        }
        self.mappings.insert(mapping.range.start, mapping);
    }

    pub fn remove(&mut self, range: Range<usize>) {
        self.mappings.remove(&range.start);
        self.readable.remove(range);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::super::Backing;
    use super::*;
    use crate::backend::PhysicalMemory;

    struct Nothing;

    impl PhysicalMemory for Nothing {
        unsafe fn map(&self, _: Range<usize>) -> Result<()> {
            Ok(())
        }

        unsafe fn unmap(&self, _: Range<usize>) -> Result<()> {
            Ok(())
        }

        fn grant(&self, _: &Mapping, _: &dyn Fn() -> Range<usize>) -> Result<()> {
            Ok(())
        }
    }

    #[test]
    fn a_command_crosses_only_mappings_that_the_same_devices_reach() {
        let mut records = Records::default();
        records.reserve(0..50);
        for (start, devices) in
            [(0, &[0][..]), (10, &[0]), (20, &[1]), (30, &[1, 2]), (40, &[2, 1])]
        {
            records.insert(Mapping {
                range: start..start + 10,
                access: Access::ReadWrite,
                backing: Arc::new(Backing {
                    memory: Box::new(Nothing),
                    size: 10,
                    devices: devices.to_vec(),
                    _context: Arc::new(()),
                }),
            });
        }
        let run = |address| records.find(address).unwrap().map(|run| (run.base, run.size));
        assert_eq!(
            [15, 25, 35, 50].map(run),
            [Some((0, 20)), Some((20, 10)), Some((30, 20)), None]
        );
    }
}
