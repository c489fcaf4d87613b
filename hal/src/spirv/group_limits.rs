//! The largest group that a kernel may have, as SYCL's `max_work_group_size` states it.
//!
//! It comes as an execution mode of `SPV_INTEL_kernel_attributes`, for which Intel's CPU runtime
//! refuses the whole module. The library keeps launches within the limit, so no driver needs it.

use std::borrow::Cow;
use std::collections::HashMap;

use super::{HEADER_WORDS, OP_ENTRY_POINT, OP_FUNCTION, Word, instructions, is_spirv};

const OP_EXTENSION: u32 = 10;
const OP_EXECUTION_MODE: u32 = 16;
const OP_CAPABILITY: u32 = 17;
const EXTENSION: &[u8] = b"SPV_INTEL_kernel_attributes";
const CAPABILITY: u32 = 5892;
const MAX_GROUP_SIZE: u32 = 5893;
/// What else needs the capability, and what else needs the extension.
const OTHER_MODES: [u32; 2] = [5894, 5895];
const FPGA_CAPABILITIES: [u32; 2] = [5897, 6161];

/// The instructions before the first function.
fn declarations(bytes: &[u8]) -> impl Iterator<Item = (u32, &[Word])> {
    instructions(bytes).take_while(|&(opcode, _)| is_spirv(bytes) && opcode != OP_FUNCTION)
}

fn number(operands: &[Word], index: usize) -> Option<u32> {
    operands.get(index).copied().map(u32::from_le_bytes)
}

fn text(words: &[Word]) -> &[u8] {
    words.as_flattened().split(|&byte| byte == 0).next().unwrap_or_default()
}

/// By the kernels' names. What is not SPIR-V has none.
pub fn group_limits(bytes: &[u8]) -> Vec<(String, [usize; 3])> {
    let (mut names, mut limits) = (HashMap::new(), Vec::new());
    for instruction in declarations(bytes) {
        match instruction {
            (OP_ENTRY_POINT, [_, kernel, name @ ..]) => _ = names.insert(kernel, text(name)),
            (OP_EXECUTION_MODE, [kernel, mode, x, y, z])
                if *mode == MAX_GROUP_SIZE.to_le_bytes() =>
            {
                let limit = [x, y, z].map(|&size| u32::from_le_bytes(size) as usize);
                let name = names.remove(kernel).map(String::from_utf8_lossy);
                limits.extend(name.map(|name| (name.into_owned(), limit)));
            }
            _ => {}
        }
    }
    limits
}

/// A checked module without the extension, unless it uses more of that than the limits.
pub fn without_group_limits(bytes: &[u8]) -> Cow<'_, [u8]> {
    let uses_more = |(opcode, operands): (u32, &[Word])| match opcode {
        OP_CAPABILITY => number(operands, 0).is_some_and(|it| FPGA_CAPABILITIES.contains(&it)),
        OP_EXECUTION_MODE => number(operands, 1).is_some_and(|it| OTHER_MODES.contains(&it)),
        _ => false,
    };
    let is_for_limits = |&(opcode, operands): &(u32, &[Word])| match opcode {
        OP_CAPABILITY => number(operands, 0) == Some(CAPABILITY),
        OP_EXTENSION => text(operands) == EXTENSION,
        OP_EXECUTION_MODE => number(operands, 1) == Some(MAX_GROUP_SIZE),
        _ => false,
    };
    if !declarations(bytes).any(|each| is_for_limits(&each)) || declarations(bytes).any(uses_more) {
        return Cow::Borrowed(bytes);
    }
    let mut kept = bytes[..4 * HEADER_WORDS].to_vec();
    for (opcode, operands) in instructions(bytes).filter(|each| !is_for_limits(each)) {
        kept.extend(((operands.len() as u32 + 1) << 16 | opcode).to_le_bytes());
        kept.extend(operands.as_flattened());
    }
    Cow::Owned(kept)
}

#[cfg(test)]
mod tests {
    use super::super::tests::module;
    use super::*;

    const KERNEL: [u32; 4] = [4 << 16 | OP_ENTRY_POINT, 6, 7, u32::from_le_bytes(*b"abc\0")];

    fn limited(more: &[u32]) -> Vec<u8> {
        let limit = [6 << 16 | OP_EXECUTION_MODE, 7, MAX_GROUP_SIZE, 2, 4, 8];
        module(&[&[2 << 16 | OP_CAPABILITY, CAPABILITY], &KERNEL[..], &limit, more].concat())
    }

    #[test]
    fn the_limit_is_read_and_goes_unless_its_capability_serves_for_more() {
        assert_eq!(group_limits(&limited(&[])), [("abc".to_owned(), [2, 4, 8])]);
        assert_eq!(without_group_limits(&limited(&[])), module(&KERNEL));
        let no_global_offset = limited(&[3 << 16 | OP_EXECUTION_MODE, 7, OTHER_MODES[1]]);
        assert_eq!(without_group_limits(&no_global_offset), no_global_offset);
    }

    #[test]
    fn fuzz_what_is_kept_is_no_longer_and_has_no_new_limit() {
        urchin_testkit::fuzz(&[limited(&[])], |bytes| {
            let kept = without_group_limits(bytes);
            assert!(kept == bytes || kept.len() < bytes.len() && group_limits(&kept).is_empty());
        });
    }
}
