//! Reads a module: checks its framing, and indexes it without decoding function bodies.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use spirv::{AddressingModel, ExecutionModel, MAGIC_NUMBER, Op};

use crate::decorations::{self, Decorations};
use crate::error::{bail, ensure, error};
use crate::instruction::{Id, Instruction, instructions, number};
use crate::{Result, limits};

const HEADER_WORDS: usize = 5;

/// libsycl's fallback defines this too, but only records the failure for a later kernel to fetch.
pub const ASSERT_HANDLER: &str = "__devicelib_assert_fail";

/// One SPIR-V module. A clone is cheap.
#[derive(Clone, Debug)]
pub struct Module {
    pub(crate) index: Arc<Index>,
    /// The bits of specialization constants, by `SpecId`.
    pub(crate) specialization: HashMap<u32, u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum InstructionSet {
    OpenCl,
    /// Debug information and the like.
    Ignored,
    Unknown(String),
}

#[derive(Debug, Default)]
pub(crate) struct Index {
    words: Vec<u32>,
    /// Where each type, constant and global variable starts, in order.
    declarations: Vec<usize>,
    /// The words from each `OpFunction` to its end.
    pub functions: BTreeMap<Id, Range<usize>>,
    pub kernels: Vec<(String, Id)>,
    /// The function that ends a failed `assert`. Linked in by the compiler, it has only a debug name.
    pub assert_handler: Option<Id>,
    pub sets: HashMap<Id, InstructionSet>,
    /// Where each of a kernel's execution modes starts.
    modes: HashMap<Id, Vec<usize>>,
    decorations: HashMap<Id, Decorations>,
    /// The bytes of each specialization constant, by `SpecId`.
    constant_sizes: HashMap<u32, usize>,
}

impl Module {
    /// Whether the bytes start with SPIR-V's magic number, in either byte order.
    pub fn is_spirv(bytes: &[u8]) -> bool {
        [MAGIC_NUMBER.to_le_bytes(), MAGIC_NUMBER.to_be_bytes()]
            .iter()
            .any(|magic| bytes.starts_with(magic))
    }

    pub fn read(bytes: &[u8]) -> Result<Self> {
        let (size, most) = (bytes.len(), limits::MODULE_BYTES);
        ensure!(Self::is_spirv(bytes), Invalid, "the module does not start as SPIR-V does");
        ensure!(size <= most, TooLarge, "the module has {size} bytes, and the limit is {most}");
        let (words, rest) = bytes.as_chunks();
        ensure!(rest.is_empty() && words.len() > HEADER_WORDS, Invalid, "the module is cut short");
        let is_little = words[0] == MAGIC_NUMBER.to_le_bytes();
        let decode = if is_little { u32::from_le_bytes } else { u32::from_be_bytes };
        let words: Vec<u32> = words.iter().copied().map(decode).collect();
        let [_, major, minor, _] = words[1].to_be_bytes();
        ensure!(major == 1, Unsupported, "SPIR-V {major}.{minor} is not supported");
        let index = Index::of(&words)?;
        Ok(Self { index: Arc::new(Index { words, ..index }), specialization: HashMap::new() })
    }

    /// A copy with these values, by `SpecId`. An id that the module lacks is ignored.
    pub fn specialized<'a>(
        &self,
        values: impl IntoIterator<Item = (u32, &'a [u8])>,
    ) -> Result<Self> {
        let mut module = self.clone();
        for (id, bytes) in values {
            let Some(&size) = self.index.constant_sizes.get(&id) else { continue };
            let given = bytes.len();
            ensure!(
                given == size,
                Invalid,
                "specialization constant {id} has {size} bytes, not {given}"
            );
            let bits = bytes.iter().rfold(0, |high, &low| high << 8 | u64::from(low));
            module.specialization.insert(id, bits);
        }
        Ok(module)
    }
}

impl Index {
    fn of(words: &[u32]) -> Result<Self> {
        let mut index = Self::default();
        let (mut end, mut has_model) = (HEADER_WORDS, false);
        let mut open_function = None;
        let mut widths = HashMap::new();
        for instruction in instructions(words, HEADER_WORDS) {
            end = instruction.end();
            match (instruction.op(), open_function) {
                (Some(Op::Function), None) => open_function = Some(instruction),
                (Some(Op::FunctionEnd), Some(function)) => {
                    let id = function.word(1)?;
                    let earlier = index.functions.insert(id, function.start..end);
                    ensure!(earlier.is_none(), Invalid, "%{id} is defined twice");
                    open_function = None;
                }
                (Some(Op::Function | Op::FunctionEnd), _) => {
                    bail!(Invalid, "{instruction} at word {} is misplaced", instruction.start)
                }
                (Some(Op::MemoryModel), None) => {
                    let is_64_bit = instruction.word(0)? == AddressingModel::Physical64 as u32;
                    ensure!(is_64_bit, Unsupported, "OpMemoryModel must be Physical64 (spir64)");
                    has_model = true;
                }
                (Some(op), None) => index.add(op, instruction, &mut widths)?,
                _ => {}
            }
            let entries = index.declarations.len() + index.decorations.len() + index.sets.len();
            let entries = entries + index.functions.len() + index.kernels.len() + index.modes.len();
            let most = limits::DECLARATIONS;
            ensure!(entries <= most, TooLarge, "the module has over {most} declarations");
        }
        // An image in an ELF section may be padded with zeros.
        let is_whole = words[end..].iter().all(|&word| word == 0) && open_function.is_none();
        ensure!(is_whole && has_model, Invalid, "the module is cut short or corrupt at word {end}");
        for (name, id) in &index.kernels {
            ensure!(index.functions.contains_key(id), Invalid, "kernel {name:?} has no function");
        }
        Ok(index)
    }

    /// Indexes an instruction outside any function. `widths` has the bits of each numeric type.
    fn add(
        &mut self,
        op: Op,
        instruction: Instruction<'_>,
        widths: &mut HashMap<Id, u64>,
    ) -> Result<()> {
        match op {
            Op::ExtInstImport => {
                let (name, _) = instruction.string(1)?;
                let set = match name.as_str() {
                    "OpenCL.std" => InstructionSet::OpenCl,
                    "OpenCL.DebugInfo.100" | "SPIRV.debug" | "DebugInfo" => InstructionSet::Ignored,
                    _ if name.starts_with("NonSemantic.") => InstructionSet::Ignored,
                    _ => InstructionSet::Unknown(name),
                };
                self.sets.insert(instruction.word(0)?, set);
            }
            Op::EntryPoint => {
                let is_kernel = instruction.word(0)? == ExecutionModel::Kernel as u32;
                ensure!(is_kernel, Unsupported, "OpEntryPoint must be a Kernel, not a shader");
                self.kernels.push((instruction.string(2)?.0, instruction.word(1)?));
            }
            Op::Name if instruction.string(1).is_ok_and(|(name, _)| name == ASSERT_HANDLER) => {
                self.assert_handler = Some(instruction.word(0)?);
            }
            Op::ExecutionMode | Op::ExecutionModeId => {
                self.modes.entry(instruction.word(0)?).or_default().push(instruction.start);
            }
            Op::Decorate | Op::DecorateId => {
                self.decorations.entry(instruction.word(0)?).or_default().add(instruction)?;
            }
            Op::GroupDecorate => {
                let group = self.decorations(instruction.word(0)?).clone();
                for &target in instruction.rest(1) {
                    self.decorations.entry(target).or_default().merge(group.clone());
                }
            }
            Op::TypeBool | Op::TypeInt | Op::TypeFloat => {
                widths.insert(instruction.word(0)?, number(instruction.rest(1)) & 0xffff_ffff);
                self.declarations.push(instruction.start);
            }
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                let id = instruction.word(1)?;
                let bits = widths.get(&instruction.word(0)?);
                let bits = bits.ok_or_else(|| error!(Invalid, "constant %{id} is not a scalar"))?;
                if let Some(spec_id) = self.decorations(id).spec_id {
                    let size = bits.div_ceil(8).next_power_of_two();
                    self.constant_sizes.insert(spec_id, size as usize);
                }
                self.declarations.push(instruction.start);
            }
            Op::Variable
            | Op::Undef
            | Op::ConstantFunctionPointerINTEL
            | Op::ConstantCompositeContinuedINTEL
            | Op::SpecConstantCompositeContinuedINTEL => self.declarations.push(instruction.start),
            _ if op.is_type() || op.is_constant() => self.declarations.push(instruction.start),
            _ => {}
        }
        Ok(())
    }

    pub fn decorations(&self, id: Id) -> &Decorations {
        self.decorations.get(&id).unwrap_or(&decorations::NONE)
    }

    pub fn declarations(&self) -> impl Iterator<Item = Instruction<'_>> {
        self.at(&self.declarations)
    }

    pub fn modes(&self, kernel: Id) -> impl Iterator<Item = Instruction<'_>> {
        self.at(self.modes.get(&kernel).map_or(&[], Vec::as_slice))
    }

    /// A function's instructions, from `OpFunction` on. None if `id` is no function.
    pub fn body(&self, id: Id) -> impl Iterator<Item = Instruction<'_>> {
        let words = self.functions.get(&id).cloned().unwrap_or_default();
        instructions(&self.words[..words.end], words.start)
    }

    fn at<'a>(&'a self, starts: &'a [usize]) -> impl Iterator<Item = Instruction<'a>> {
        starts.iter().filter_map(|&start| instructions(&self.words, start).next())
    }
}
