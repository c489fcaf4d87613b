//! What Urchin checks in SPIR-V itself. Drivers' translators end the process on a module
//! that is cut short.

mod group_limits;
mod scalars;

use std::collections::HashMap;
use std::ffi::CStr;

pub use group_limits::{group_limits, without_group_limits};
pub use scalars::scalar_parameters;
use urchin_abi::*;

use crate::backend::SpecConstant;
use crate::{Result, bail, ensure};

const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;
const OP_MEMORY_MODEL: u32 = 14;
const OP_ENTRY_POINT: u32 = 15;
/// Extensions, imports, the memory model, entry points and capabilities.
const PREAMBLE: [u32; 5] = [10, 11, OP_MEMORY_MODEL, OP_ENTRY_POINT, 17];
const OP_TYPE_INT: u32 = 21;
const OP_TYPE_FLOAT: u32 = 22;
const OP_SPEC_CONSTANT_TRUE: u32 = 48;
const OP_SPEC_CONSTANT_FALSE: u32 = 49;
const OP_SPEC_CONSTANT: u32 = 50;
const OP_FUNCTION: u32 = 54;
const OP_FUNCTION_END: u32 = 56;
const OP_DECORATE: u32 = 71;
const SPEC_ID: u32 = 1;

type Word = [u8; 4];

pub fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_le_bytes())
}

/// Each opcode with its operands, up to the first instruction that is not whole.
fn instructions(bytes: &[u8]) -> impl Iterator<Item = (u32, &[Word])> {
    let mut words = bytes.as_chunks::<4>().0.get(HEADER_WORDS..).unwrap_or_default();
    std::iter::from_fn(move || {
        let first = u32::from_le_bytes(*words.first()?);
        let instruction = words.split_off(..(first >> 16) as usize)?;
        Some((first & 0xffff, instruction.get(1..)?))
    })
}

/// The names of the kernels, read from the module's start. Anything may follow the module.
pub fn entry_points(bytes: &[u8]) -> impl Iterator<Item = String> {
    let declarations = instructions(bytes).take_while(|(opcode, _)| PREAMBLE.contains(opcode));
    declarations.filter(|&(opcode, _)| opcode == OP_ENTRY_POINT).filter_map(|(_, operands)| {
        let name = CStr::from_bytes_until_nul(operands.get(2..)?.as_flattened()).ok()?;
        Some(name.to_string_lossy().into_owned())
    })
}

/// Checks the framing.
pub fn check(bytes: &[u8]) -> Result<()> {
    let code = UR_RESULT_ERROR_INVALID_BINARY;
    ensure!(is_spirv(bytes), code, "this backend takes SPIR-V, and this lacks its magic number");
    let (mut words, mut has_model, mut in_function) = (HEADER_WORDS, false, false);
    for (opcode, operands) in instructions(bytes) {
        match opcode {
            OP_MEMORY_MODEL => has_model = true,
            OP_FUNCTION | OP_FUNCTION_END => in_function = opcode == OP_FUNCTION,
            _ => {}
        }
        words += 1 + operands.len();
    }
    let is_whole = 4 * words == bytes.len() && has_model && !in_function;
    ensure!(is_whole, code, "the SPIR-V is corrupt or cut short at word {words}");
    Ok(())
}

/// Drivers check specialization constants only at the build, if at all. What is not SPIR-V is
/// left to them.
pub fn check_constants(bytes: &[u8], constants: &[SpecConstant]) -> Result<()> {
    if constants.is_empty() || !is_spirv(bytes) {
        return Ok(());
    }
    let sizes = constant_sizes(bytes);
    for SpecConstant { id, value } in constants {
        let Some(&size) = sizes.get(id) else {
            bail!(
                UR_RESULT_ERROR_INVALID_SPEC_ID,
                "the program has no specialization constant {id}"
            );
        };
        ensure!(
            size == value.len(),
            UR_RESULT_ERROR_INVALID_VALUE,
            "specialization constant {id} has {size} bytes, not {}",
            value.len()
        );
    }
    Ok(())
}

fn constant_sizes(bytes: &[u8]) -> HashMap<u32, usize> {
    let (mut spec_ids, mut sizes) = (Vec::new(), HashMap::new());
    for (opcode, operands) in instructions(bytes) {
        match (opcode, [0, 1, 2].map(|index| operands.get(index).copied().map(u32::from_le_bytes)))
        {
            (OP_DECORATE, [Some(target), Some(SPEC_ID), Some(id)]) => spec_ids.push((id, target)),
            (OP_TYPE_INT | OP_TYPE_FLOAT, [Some(result), Some(bits), _]) => {
                _ = sizes.insert(result, bits as usize / 8)
            }
            (OP_SPEC_CONSTANT_TRUE | OP_SPEC_CONSTANT_FALSE, [_, Some(result), _]) => {
                _ = sizes.insert(result, 1)
            }
            (OP_SPEC_CONSTANT, [Some(kind), Some(result), _]) => {
                sizes.extend(sizes.get(&kind).map(|&size| (result, size)))
            }
            _ => {}
        }
    }
    spec_ids.into_iter().filter_map(|(id, target)| Some((id, *sizes.get(&target)?))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    pub fn module(body: &[u32]) -> Vec<u8> {
        [MAGIC, 0x10000, 0, 9, 0].iter().chain(body).flat_map(|word| word.to_le_bytes()).collect()
    }

    #[test]
    fn a_constant_must_be_declared_with_its_size() {
        let decorate = |target, id| [4 << 16 | OP_DECORATE, target, SPEC_ID, id];
        let int = [4 << 16 | OP_TYPE_INT, 1, 64, 0, 5 << 16 | OP_SPEC_CONSTANT, 1, 2, 0, 0];
        let flag = [3 << 16 | OP_SPEC_CONSTANT_TRUE, 3, 4];
        let il = module(&[&decorate(2, 21)[..], &decorate(4, 22), &int, &flag].concat());
        let code = |id, size| {
            check_constants(&il, &[SpecConstant { id, value: vec![0; size] }]).map_err(|e| e.code())
        };
        assert_eq!([code(21, 8), code(22, 1)], [Ok(()), Ok(())]);
        assert_eq!(code(21, 4), Err(UR_RESULT_ERROR_INVALID_VALUE));
        assert_eq!(code(23, 8), Err(UR_RESULT_ERROR_INVALID_SPEC_ID));
    }

    #[test]
    fn a_module_cut_inside_an_instruction_or_a_function_is_refused() {
        let header = [MAGIC, 0x1_0000, 0, 9, 0, 3 << 16 | OP_MEMORY_MODEL, 2, 2];
        let function = [5 << 16 | OP_FUNCTION, 1, 2, 0, 3, 1 << 16 | OP_FUNCTION_END];
        let bytes: Vec<_> = header.into_iter().chain(function).flat_map(u32::to_le_bytes).collect();
        let whole: Vec<_> = (0..=bytes.len()).filter(|&len| check(&bytes[..len]).is_ok()).collect();
        assert_eq!(whole, [4 * header.len(), bytes.len()]);
    }

    #[test]
    fn fuzz_a_module_that_is_taken_is_whole_words() {
        urchin_testkit::fuzz(
            &[include_bytes!("../../../conformance/suite/kernels/kernels.spv")],
            |bytes| {
                assert!(check(bytes).is_err() || bytes.len().is_multiple_of(4));
                assert!(constant_sizes(bytes).len() <= bytes.len() / 16);
            },
        );
    }
}
