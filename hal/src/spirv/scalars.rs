//! The sizes of kernels' scalar parameters, for drivers that take a value of any size for one.

use std::collections::HashMap;
use std::ffi::CStr;

use super::{OP_ENTRY_POINT, OP_FUNCTION, OP_TYPE_FLOAT, OP_TYPE_INT, instructions};

const OP_FUNCTION_PARAMETER: u32 = 55;

/// For each kernel, the bytes of each parameter that is one integer or floating-point number.
pub fn scalar_parameters(bytes: &[u8]) -> HashMap<String, Vec<Option<usize>>> {
    let (mut sizes, mut names) = (HashMap::new(), HashMap::new());
    let mut kernels: Vec<(String, Vec<_>)> = Vec::new();
    let mut is_in_kernel = false;
    for (opcode, operands) in instructions(bytes) {
        match (opcode, operands) {
            (OP_ENTRY_POINT, [_, function, name @ ..]) => {
                let name = CStr::from_bytes_until_nul(name.as_flattened()).unwrap_or_default();
                names.insert(function, name.to_string_lossy().into_owned());
            }
            (OP_TYPE_INT | OP_TYPE_FLOAT, [id, bits, ..]) => {
                sizes.insert(id, u32::from_le_bytes(*bits).div_ceil(8) as usize);
            }
            (OP_FUNCTION, [_, id, ..]) => {
                is_in_kernel = names.contains_key(id);
                kernels.extend(names.remove(id).map(|name| (name, Vec::new())));
            }
            (OP_FUNCTION_PARAMETER, [kind, ..]) if is_in_kernel => {
                kernels
                    .last_mut()
                    .into_iter()
                    .for_each(|(_, all)| all.push(sizes.get(kind).copied()));
            }
            _ => {}
        }
    }
    kernels.into_iter().collect()
}
