//! A launch's arguments, held by value. Those of a usual kernel need no heap.

use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument<'a> {
    /// Bytes with no particular alignment.
    Value(&'a [u8]),
    /// USM, a buffer's bytes, or null.
    Pointer(usize),
    /// This many bytes of local memory.
    Local(usize),
}

impl Argument<'_> {
    /// A 64-bit value as the 32 bits that hold all of it. Callers pass a `size_t` for an `int`,
    /// which drivers that check no sizes have always taken.
    pub fn narrowed(self) -> Option<Self> {
        match self {
            Self::Value(bytes @ [_, _, _, _, 0, 0, 0, 0]) => Some(Self::Value(&bytes[..4])),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Slot {
    Unset,
    /// A value of four or eight bytes, as most are.
    Word {
        bytes: [u8; 8],
        len: u8,
    },
    /// Any other, in `Arguments::values`.
    Value {
        start: u32,
        len: u32,
    },
    Pointer(usize),
    Local(usize),
}

/// Arguments by index. Those that reach a backend have no gaps.
#[derive(Clone, Debug)]
pub struct Arguments {
    slots: SmallVec<[Slot; 24]>,
    values: SmallVec<[u8; 384]>,
    /// How many slots are unset.
    gaps: usize,
}

impl Default for Arguments {
    /// Inlined, so that the unused bytes are not copied.
    #[inline(always)]
    fn default() -> Self {
        Self { slots: SmallVec::new(), values: SmallVec::new(), gaps: 0 }
    }
}

impl Arguments {
    /// The caller bounds `index` and a value's size by the device's parameter space.
    #[inline(always)]
    pub fn set(&mut self, index: usize, argument: Argument<'_>) {
        if index == self.slots.len() {
            let slot = self.store(argument);
            self.slots.push(slot);
        } else {
            self.replace(index, argument);
        }
    }

    fn replace(&mut self, index: usize, argument: Argument<'_>) {
        if self.slots.len() <= index {
            self.gaps += index + 1 - self.slots.len();
            self.slots.resize(index + 1, Slot::Unset);
        }
        match (self.slots[index], argument) {
            (Slot::Value { start, len }, Argument::Value(bytes)) if len as usize == bytes.len() => {
                return self.values[start as usize..][..bytes.len()].copy_from_slice(bytes);
            }
            (Slot::Value { start, len }, _) => self.remove_value(start, len),
            (Slot::Unset, _) => self.gaps -= 1,
            _ => {}
        }
        self.slots[index] = self.store(argument);
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    /// The first index that was skipped.
    #[inline]
    pub fn first_gap(&self) -> Option<usize> {
        (self.gaps > 0).then(|| self.places().position(|argument| argument.is_none()))?
    }

    /// The arguments that are set, in order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Argument<'_>> {
        self.slots.iter().filter_map(|slot| self.argument(slot))
    }

    /// The argument at each index, where it is set.
    #[inline]
    pub fn places(&self) -> impl Iterator<Item = Option<Argument<'_>>> {
        self.slots.iter().map(|slot| self.argument(slot))
    }

    #[inline(always)]
    fn argument<'a>(&'a self, slot: &'a Slot) -> Option<Argument<'a>> {
        Some(match *slot {
            Slot::Unset => return None,
            Slot::Word { ref bytes, len } => Argument::Value(&bytes[..len.into()]),
            Slot::Value { start, len } => {
                Argument::Value(&self.values[start as usize..][..len as usize])
            }
            Slot::Pointer(address) => Argument::Pointer(address),
            Slot::Local(size) => Argument::Local(size),
        })
    }

    #[inline(always)]
    fn store(&mut self, argument: Argument<'_>) -> Slot {
        match argument {
            Argument::Value(&[a, b, c, d]) => {
                Slot::Word { bytes: [a, b, c, d, 0, 0, 0, 0], len: 4 }
            }
            Argument::Value(bytes) => match bytes.try_into() {
                Ok(bytes) => Slot::Word { bytes, len: 8 },
                Err(_) => self.store_bytes(bytes),
            },
            Argument::Pointer(address) => Slot::Pointer(address),
            Argument::Local(size) => Slot::Local(size),
        }
    }

    fn store_bytes(&mut self, bytes: &[u8]) -> Slot {
        let start = self.values.len() as u32;
        self.values.extend_from_slice(bytes);
        Slot::Value { start, len: bytes.len() as u32 }
    }

    fn remove_value(&mut self, removed: u32, len: u32) {
        self.values.drain(removed as usize..(removed + len) as usize);
        for slot in &mut self.slots {
            if let Slot::Value { start, .. } = slot
                && *start > removed
            {
                *start -= len;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn each_index_has_what_was_last_set_and_no_byte_is_left_over(
            changes in prop::collection::vec((0..30usize, 0..3, 1..20usize, 0..200usize), 0..80)
        ) {
            let noise = Vec::from_iter(0..=u8::MAX);
            let (mut arguments, mut expected) = (Arguments::default(), Vec::new());
            for (index, kind, size, start) in changes {
                let argument = match kind {
                    0 => Argument::Value(&noise[start..][..size]),
                    1 => Argument::Pointer(start),
                    _ => Argument::Local(size),
                };
                let index = index.min(expected.len() + 2);
                arguments.set(index, argument);
                expected.resize(expected.len().max(index + 1), None);
                expected[index] = Some(argument);
                prop_assert_eq!(&Vec::from_iter(arguments.places()), &expected);
                prop_assert_eq!(arguments.first_gap(), expected.iter().position(Option::is_none));
            }
            let stored = expected.iter().map(|argument| match argument {
                Some(Argument::Value(bytes)) if ![4, 8].contains(&bytes.len()) => bytes.len(),
                _ => 0,
            });
            prop_assert_eq!(arguments.values.len(), stored.sum::<usize>());
        }
    }
}
