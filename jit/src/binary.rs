//! A translated program's binary: its SPIR-V modules, each with its specialization constants.
//!
//! It holds no machine code, since kernels are compiled one by one as they are used. After the
//! magic, a list is its length and then its items, and every number has 32 bits, low byte first:
//! a list of parts, each a list of bytes and a list of constants, each an id and a list of bytes.

use std::collections::BTreeMap;
use std::sync::Arc;

const MAGIC: &[u8] = b"\x7fUrchin SPIR-V 1";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    pub spirv: Arc<[u8]>,
    pub constants: BTreeMap<u32, Vec<u8>>,
}

pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

pub fn write<'a>(parts: impl ExactSizeIterator<Item = &'a Part>) -> Vec<u8> {
    let number = |number: usize| (number as u32).to_le_bytes();
    let mut out = [MAGIC, &number(parts.len())].concat();
    for Part { spirv, constants } in parts {
        out.extend([&number(spirv.len()), &spirv[..], &number(constants.len())].concat());
        for (id, value) in constants {
            out.extend([&id.to_le_bytes(), &number(value.len()), &value[..]].concat());
        }
    }
    out
}

/// `None` unless the bytes are one whole binary.
pub fn read(bytes: &[u8]) -> Option<Vec<Part>> {
    let rest = &mut bytes.strip_prefix(MAGIC)?;
    let parts = (0..take_number(rest)?).map(|_| {
        let spirv = take_bytes(rest)?.into();
        let constants =
            (0..take_number(rest)?).map(|_| Some((take_number(rest)?, take_bytes(rest)?.to_vec())));
        Some(Part { spirv, constants: constants.collect::<Option<_>>()? })
    });
    parts.collect::<Option<Vec<_>>>().filter(|parts| !parts.is_empty() && rest.is_empty())
}

fn take_number(rest: &mut &[u8]) -> Option<u32> {
    Some(u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?))
}

fn take_bytes<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = take_number(rest)?;
    rest.split_off(..length as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts() -> [Part; 2] {
        let constants = [(7, vec![1, 2, 3, 4]), (9, vec![1])].into();
        [
            Part { spirv: [5; 12].into(), constants },
            Part { spirv: [6].into(), constants: [].into() },
        ]
    }

    #[test]
    fn only_a_whole_binary_is_read_back() {
        let bytes = write(parts().iter());
        assert_eq!(read(&bytes).unwrap(), parts());
        assert!((0..bytes.len()).all(|length| read(&bytes[..length]).is_none()));
    }

    #[test]
    fn fuzz_a_binary_holds_no_more_than_its_bytes() {
        urchin_testkit::fuzz(&[write(parts().iter())], |bytes| {
            assert!(read(bytes).is_none_or(|parts| write(parts.iter()).len() <= bytes.len()));
        });
    }
}
