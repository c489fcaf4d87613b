//! What DPC++ says about a program beside its code: entries named `kernel@fact`.

use urchin_abi::*;
use urchin_hal::backend::Metadata;
use urchin_hal::{Error, Result};

use super::pointers::zero;

/// A byte array starts with its own length, in this many bytes.
const PREFIX: usize = size_of::<u64>();

pub unsafe fn read(properties: *const ur_program_properties_t) -> Result<Metadata> {
    let mut metadata = Metadata::default();
    // SAFETY: the properties are null or readable, with their entries, names and values.
    unsafe {
        let Some(&ur_program_properties_t { count, pMetadatas, .. }) = properties.as_ref() else {
            return Ok(metadata);
        };
        if count == 0 && !pMetadatas.is_null() && !crate::core::process::has_sycl() {
            return Err(zero("the count of the metadata"));
        }
        for entry in list!(pMetadatas, count)? {
            let name = text!(entry.pName)?.to_string_lossy();
            let value = match entry.r#type {
                UR_PROGRAM_METADATA_TYPE_UINT32 => Value::Number(entry.value.data32.into()),
                UR_PROGRAM_METADATA_TYPE_UINT64 => Value::Number(entry.value.data64),
                UR_PROGRAM_METADATA_TYPE_BYTE_ARRAY => {
                    Value::Bytes(list!(entry.value.pData.cast::<u8>(), entry.size)?)
                }
                _ => continue,
            };
            add(&mut metadata, &name, value)?;
        }
    }
    Ok(metadata)
}

#[derive(Clone, Copy)]
enum Value<'a> {
    Number(u64),
    Bytes(&'a [u8]),
}

fn add(metadata: &mut Metadata, name: &str, value: Value<'_>) -> Result<()> {
    let Some((subject, fact)) = name.rsplit_once('@') else { return Ok(()) };
    let malformed = |code| Error::new(code, format!("the metadata {name} is malformed"));
    let bytes = || match value {
        Value::Bytes(bytes) => bytes.get(PREFIX..),
        Value::Number(_) => None,
    };
    let number = || match value {
        Value::Number(number) => Ok(number),
        // libsycl passes a wide number as the bytes of the compiler's property.
        Value::Bytes(_) => bytes()
            .and_then(|bytes| Some(u64::from_le_bytes(bytes.try_into().ok()?)))
            .ok_or_else(|| malformed(UR_RESULT_ERROR_INVALID_VALUE)),
    };
    let group = || {
        bytes()
            .and_then(group_size)
            .ok_or_else(|| malformed(UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE))
    };
    let subject = subject.to_owned();
    match fact {
        "reqd_work_group_size" => _ = metadata.required_group_size.insert(subject, group()?),
        "max_work_group_size" => _ = metadata.max_group_size.insert(subject, group()?),
        "max_linear_work_group_size" => {
            _ = metadata.max_linear_group_size.insert(subject, number()? as usize)
        }
        "reqd_sub_group_size" => {
            _ = metadata.required_sub_group_size.insert(subject, number()? as u32)
        }
        "global_id_mapping" => {
            let symbol = String::from_utf8_lossy(
                bytes().ok_or_else(|| malformed(UR_RESULT_ERROR_INVALID_VALUE))?,
            );
            metadata.global_symbols.insert(subject, symbol.trim_end_matches('\0').into());
        }
        _ => {}
    }
    Ok(())
}

/// One to three 32-bit sizes.
fn group_size(bytes: &[u8]) -> Option<[usize; 3]> {
    let (sizes, []) = bytes.as_chunks() else { return None };
    let group =
        [0, 1, 2].map(|axis| sizes.get(axis).map_or(1, |&size| u32::from_le_bytes(size) as usize));
    ((1..=3).contains(&sizes.len()) && !group.contains(&0)).then_some(group)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn reads_the_facts_that_dpcpp_writes() {
        let mut metadata = Metadata::default();
        let mut note = |name, bytes: &[u8]| {
            add(&mut metadata, name, Value::Bytes(&[&[0; PREFIX], bytes].concat()))
        };
        note("a@b@reqd_work_group_size", &[8, 0, 0, 0, 2, 0, 0, 0]).unwrap();
        note("k@max_work_group_size", &[0, 1, 0, 0]).unwrap();
        note("k@max_linear_work_group_size", &64u64.to_le_bytes()).unwrap();
        note("g@global_id_mapping", b"_Z1g").unwrap();
        note("Requires finalization", &[]).unwrap();
        for bad in [&[][..], &[1, 0, 0], &[0; 4], &[1; 16]] {
            assert_eq!(
                note("k@reqd_work_group_size", bad).unwrap_err().code(),
                UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE
            );
        }
        add(&mut metadata, "k@reqd_sub_group_size", Value::Number(32)).unwrap();
        assert_eq!(metadata.required_group_size["a@b"], [8, 2, 1]);
        assert_eq!(metadata.max_group_size["k"], [256, 1, 1]);
        assert_eq!(metadata.max_linear_group_size["k"], 64);
        assert_eq!(metadata.required_sub_group_size["k"], 32);
        assert_eq!(metadata.global_symbols["g"], "_Z1g");
    }

    proptest! {
        #[test]
        fn any_bytes_give_a_usable_group_or_an_error(bytes in prop::collection::vec(0..3u8, 0..24)) {
            let mut metadata = Metadata::default();
            let is_added = add(&mut metadata, "k@reqd_work_group_size", Value::Bytes(&bytes)).is_ok();
            prop_assert_eq!(is_added, metadata.required_group_size.get("k").is_some_and(|group| !group.contains(&0)));
        }
    }
}
