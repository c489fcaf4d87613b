//! Writes one kernel, and the functions that it reaches, as C++.
//!
//! # Values
//! Each result is a variable, declared at the top of its function, and each block is a label.
//! Integers are unsigned, and zero above their width. Half and bfloat16 are their 16 bits. Vector
//! instructions are written lane by lane, which is what the GPUs' compilers would make of them.
//!
//! # Memory
//! Every pointer is a `u8 *`, and every array or struct a block of words, so the layout is
//! SPIR-V's and never the C++ compiler's. No target's compiler may assume that types do not alias.
//!
//! # Sub-groups
//! See [`convergence`] for how a non-uniform operation knows which lanes take part.
//!
//! # Text
//! No name from a module reaches the source. Constants are written as numbers, and the format of a
//! `printf` with all but letters and digits escaped.

mod arithmetic;
mod atomic;
mod built_in;
mod calls;
mod composite;
mod control;
mod convergence;
mod convert;
mod entry;
mod flow;
mod function;
mod group;
mod integer;
mod intrinsic;
mod maths;
mod memory;
mod prelude;
mod printf;
mod strided;
mod uniformity;
mod value;

use std::collections::HashMap;
use std::fmt::Write;

use spirv::StorageClass;

use self::calls::CallGraph;
use self::function::Writer;
use crate::constants::Budget;
use crate::data::Place;
use crate::error::{bail, ensure};
use crate::symbols::Symbol;
use crate::{Kernel, Options, Program, Result, limits};

/// The alignment of a group's local memory.
const LOCAL_ALIGNMENT: u64 = 128;

/// Appends a line of C++ to a `String`.
macro_rules! put {
    ($text:expr, $($format:tt)*) => {{
        use std::fmt::Write as _;
        _ = writeln!($text, $($format)*);
    }};
}
use put;

/// What the kernel's functions have been found to use.
#[derive(Default)]
struct Uses {
    /// A barrier or a group operation: work-items wait for each other.
    waits: bool,
    /// Local memory, or a question about the group or the sub-group.
    group: bool,
    /// The local memory through which a work-group's operations pass their values.
    scratch: bool,
    data: bool,
    printf: bool,
    assert: bool,
}

/// The state that a kernel's functions share while they are written.
struct Translation<'a> {
    program: &'a Program,
    options: &'a Options,
    modes: entry::Modes,
    kernel: Symbol,
    uses: Uses,
    /// The C++ for the address of each global variable used so far.
    addresses: HashMap<Symbol, String>,
    /// Constants and functions, each before its first use.
    text: String,
    local_memory: u64,
    private_memory: u64,
    constant_parts: Budget,
}

pub fn kernel(program: &Program, kernel: Symbol, options: &Options) -> Result<Kernel> {
    let modes = entry::Modes::of(&program.symbols.units[kernel.unit], kernel.id, options)?;
    let calls = CallGraph::of(&program.symbols, kernel)?;
    let mut translation = Translation {
        program,
        options,
        modes,
        kernel,
        uses: Uses::default(),
        addresses: HashMap::new(),
        text: String::new(),
        local_memory: 0,
        private_memory: 0,
        constant_parts: Budget::default(),
    };
    for &function in calls.callees_first() {
        Writer::new(&mut translation, &calls, function).write()?;
    }
    translation.finish(&calls)
}

impl Translation<'_> {
    /// The address of a global variable that is not a built-in.
    fn address(&mut self, symbol: Symbol) -> Result<String> {
        let symbol = self.program.symbols.resolve(symbol)?;
        if let Some(known) = self.addresses.get(&symbol) {
            return Ok(known.clone());
        }
        let variable = self.program.symbols.units[symbol.unit].variable(symbol.id)?;
        let address = match self.program.places.get(&symbol) {
            Some(Err(error)) => return Err(error.clone()),
            Some(Ok(Place::Shared(offset))) => {
                self.uses.data = true;
                format!("((u8 *)k.data + {offset}ull)")
            }
            Some(Ok(Place::Embedded(contents))) => {
                let name = format!("c{}", self.addresses.len());
                let (alignment, words) = (variable.alignment.max(8), variable.ty.size.div_ceil(8));
                let words = words.max(1);
                _ = write!(self.text, "alignas({alignment}) CONSTANT u64 {name}[{words}] = {{");
                for bytes in contents.bytes.chunks(8) {
                    let word = bytes.iter().rfold(0, |high, &low| high << 8 | u64::from(low));
                    _ = write!(self.text, "{word:#x}ull,");
                }
                put!(self.text, "}};");
                format!("((u8 *){name})")
            }
            None if variable.class == StorageClass::Workgroup => {
                let offset = self.reserve_local(variable.ty.size, variable.alignment)?;
                format!("(spv_local(k) + {offset}u)")
            }
            None => bail!(Unsupported, "an OpVariable of class Input must be a built-in"),
        };
        self.addresses.insert(symbol, address.clone());
        Ok(address)
    }

    fn reserve_local(&mut self, size: u64, alignment: u64) -> Result<u64> {
        ensure!(
            alignment <= LOCAL_ALIGNMENT,
            Unsupported,
            "an OpVariable in local memory is aligned to more than {LOCAL_ALIGNMENT} bytes"
        );
        self.uses.group = true;
        // At 16 bytes, a GPU's compiler can merge loads of neighbouring elements.
        let offset =
            self.local_memory.next_multiple_of(alignment.max(size.min(16).next_power_of_two()));
        self.local_memory = offset + size.max(1);
        ensure!(self.local_memory < 1 << 31, TooLarge, "the kernel has over 2 GiB of local memory");
        Ok(offset)
    }

    fn reserve_private(&mut self, size: u64) -> Result<()> {
        self.private_memory += size;
        let most = limits::PRIVATE_BYTES;
        ensure!(self.private_memory <= most, TooLarge, "the variables have over {most} bytes");
        Ok(())
    }
}
