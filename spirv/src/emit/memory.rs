//! Variables, addresses, loads, stores and copies.

use spirv::{MemoryAccess, Op, OpenclStd100Op};

use super::convert::round_to;
use super::function::{Handled, Writer};
use super::put;
use super::value::{Known, Lane, Value, aligned_at, block_name, word_name};
use crate::error::{bail, ensure};
use crate::instruction::{Id, Instruction};
use crate::types::{Kind, Scalar, Type};
use crate::{Result, Target, limits};

/// A copy of up to this many bytes is written as one assignment, which keeps a variable in registers.
const BLOCK_COPY_BYTES: u64 = 4096;

/// Where a value is loaded from or stored to.
pub struct Place {
    address: String,
    alignment: u64,
    is_volatile: bool,
}

impl Place {
    pub fn new(address: String, alignment: u64) -> Self {
        Self { address, alignment, is_volatile: false }
    }

    fn at(&self, offset: u64) -> Self {
        let address = match offset {
            0 => self.address.clone(),
            _ => format!("({} + {offset})", self.address),
        };
        Self { address, alignment: aligned_at(self.alignment, offset), ..*self }
    }

    /// Whether a scalar here is one access of its own C++ type.
    fn suits(&self, scalar: Scalar) -> bool {
        self.alignment >= scalar.size() && stored_bytes(scalar) == scalar.size()
    }

    /// The same for a whole vector. One of three lanes leaves the fourth alone.
    fn suits_vector(&self, ty: Type) -> bool {
        ty.is_vector()
            && ty.lanes().is_power_of_two()
            && self.alignment >= ty.value_alignment()
            && !self.is_volatile
    }

    fn as_type(&self, name: &str) -> String {
        let qualifier = if self.is_volatile { " volatile" } else { "" };
        format!("*({name}{qualifier} *){}", self.address)
    }

    /// The template arguments that access a scalar in aligned pieces.
    fn pieces(&self, scalar: Scalar) -> String {
        let piece = aligned_at(self.alignment, stored_bytes(scalar));
        let qualifier = if self.is_volatile { "volatile " } else { "" };
        format!("{qualifier}{}, {}", word_name(piece), stored_bytes(scalar) / piece)
    }

    fn load_lane(&self, scalar: Scalar) -> String {
        if self.suits(scalar) {
            return self.as_type(scalar.name());
        }
        scalar.with_bits(&format!("spv_load_pieces<{}>({})", self.pieces(scalar), self.address))
    }

    fn store_lane(&self, lane: &Lane) -> String {
        if self.suits(lane.scalar) {
            return format!("{} = {lane};", self.as_type(lane.scalar.name()));
        }
        format!(
            "spv_store_pieces<{}>({}, {});",
            self.pieces(lane.scalar),
            self.address,
            lane.bits()
        )
    }
}

pub fn store_lane(address: &str, alignment: u64, lane: &Lane) -> String {
    Place::new(address.into(), alignment).store_lane(lane)
}

fn stored_bytes(scalar: Scalar) -> u64 {
    scalar.bits().div_ceil(8).into()
}

/// Decodes the memory operands at the start of `words`, and gives the words after them.
fn access<'w>(pointer: &Value, natural: u64, words: &'w [u32]) -> (Place, &'w [u32]) {
    /// The bits that each have one parameter: `Aligned`, the two scopes and Intel's alias lists.
    const WITH_PARAMETER: u32 = 0x2 | 0x8 | 0x10 | 0x1_0000 | 0x2_0000;
    let bits = words.first().copied().unwrap_or(0);
    let flags = MemoryAccess::from_bits_retain(bits);
    let given = words.get(1).filter(|&&bytes| flags.contains(MemoryAccess::ALIGNED) && bytes != 0);
    let place = Place {
        address: pointer.text.clone(),
        alignment: given.map_or(natural, |&bytes| aligned_at(bytes.into(), 0)),
        is_volatile: flags.contains(MemoryAccess::VOLATILE),
    };
    (place, words.get(1 + (bits & WITH_PARAMETER).count_ones() as usize..).unwrap_or_default())
}

impl Writer<'_, '_> {
    pub fn memory(&mut self, op: Op, instruction: Instruction<'_>) -> Handled {
        match op {
            Op::Variable => {
                let (variable, id) =
                    (self.unit.decode_variable(instruction)?, instruction.word(1)?);
                let address = self.allocate(instruction, variable.ty.size, variable.alignment)?;
                if let Some(initializer) = variable.initializer.filter(|&other| other != id) {
                    let value = self.value(initializer)?;
                    self.store(&Place::new(address, variable.alignment), &value)?;
                }
            }
            Op::VariableLengthArrayINTEL => {
                let Some(length) = self.operand(instruction, 2)?.number() else {
                    bail!(Unsupported, "{instruction} is supported only with a constant length");
                };
                let element = self.unit.pointee(self.result_type(instruction)?)?;
                let size = element.size.saturating_mul(length).min(limits::OBJECT_BYTES);
                self.allocate(
                    instruction,
                    size,
                    self.unit.alignment(instruction.word(1)?, element),
                )?;
            }
            Op::Load => {
                let (pointer, result) = (self.operand(instruction, 2)?, self.result(instruction)?);
                self.load(&result, &access(&pointer, result.ty.alignment, instruction.rest(3)).0)?;
            }
            Op::Store => {
                let (pointer, value) =
                    (self.operand(instruction, 0)?, self.operand(instruction, 1)?);
                self.store(&access(&pointer, value.ty.alignment, instruction.rest(2)).0, &value)?;
            }
            Op::CopyMemory | Op::CopyMemorySized => self.copy_memory(op, instruction)?,
            Op::AccessChain | Op::InBoundsAccessChain => self.access_chain(instruction, false)?,
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                self.access_chain(instruction, true)?
            }
            Op::PtrDiff | Op::SizeOf => {
                let pointer = self.operand(instruction, 2)?;
                let size = self.unit.pointee(pointer.ty)?.size;
                return match op {
                    Op::SizeOf => self.compute(instruction, 2, |[_]| format!("{size}ull")),
                    _ => self.compute(instruction, 2, |[a, b]| {
                        format!("({a} - {b}) / {}ll", size.max(1))
                    }),
                };
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Declares private memory, and makes its address the instruction's result.
    fn allocate(
        &mut self,
        instruction: Instruction<'_>,
        size: u64,
        alignment: u64,
    ) -> Result<String> {
        let (ty, id) = (self.result_type(instruction)?, instruction.word(1)?);
        let address = self.private_block(id, size, alignment)?;
        self.bind(id, Value::new(ty, address.clone()));
        Ok(address)
    }

    fn private_block(&mut self, id: Id, size: u64, alignment: u64) -> Result<String> {
        let size = size.max(1).next_multiple_of(alignment);
        self.kernel.reserve_private(size + alignment)?;
        put!(self.head, "alignas({alignment}) {} m{id};", block_name(size, alignment));
        Ok(format!("((ptr)&m{id})"))
    }

    /// Gives a parameter that is passed `ByVal` a copy of its own.
    pub fn copy_parameter(&mut self, id: Id, ty: Type) -> Result<()> {
        let alignment = self.unit.alignment(id, ty);
        let copy = self.private_block(id, ty.size, alignment)?;
        self.copy(&copy, &format!("v{id}"), ty.size, alignment);
        put!(self.body, "v{id} = {copy};");
        Ok(())
    }

    pub fn load(&mut self, result: &Value, place: &Place) -> Result<()> {
        let ty = result.ty;
        if ty.is_aggregate() {
            self.copy(
                &format!("(ptr)&{result}"),
                &place.address,
                ty.size,
                place.alignment.min(ty.alignment),
            );
        } else if place.suits_vector(ty) {
            put!(self.body, "{result} = {};", place.as_type(&ty.name()));
        } else {
            for (index, lane) in (0..).zip(result.lanes()?) {
                let loaded = place.at(index * lane.scalar.size()).load_lane(lane.scalar);
                put!(self.body, "{lane} = {loaded};");
            }
        }
        Ok(())
    }

    pub fn store(&mut self, place: &Place, value: &Value) -> Result<()> {
        let ty = value.ty;
        if ty.is_aggregate() {
            self.copy(
                &place.address,
                &format!("(ptr)&{value}"),
                ty.size,
                place.alignment.min(ty.alignment),
            );
        } else if place.suits_vector(ty) {
            put!(self.body, "{} = {value};", place.as_type(&ty.name()));
        } else {
            for (index, lane) in (0..).zip(value.lanes()?) {
                put!(self.body, "{}", place.at(index * lane.scalar.size()).store_lane(&lane));
            }
        }
        Ok(())
    }

    fn copy(&mut self, to: &str, from: &str, size: u64, alignment: u64) {
        if size > BLOCK_COPY_BYTES {
            let word = aligned_at(alignment, size).min(8);
            put!(self.body, "spv_copy<{}>({to}, {from}, {}ull);", word_name(word), size / word);
        } else if size > 0 {
            let block = block_name(size, alignment);
            put!(self.body, "*({block} *){to} = *({block} *){from};");
        }
    }

    fn copy_memory(&mut self, op: Op, instruction: Instruction<'_>) -> Result<()> {
        let (to, from) = (self.operand(instruction, 0)?, self.operand(instruction, 1)?);
        let (size, natural, operands) = if op == Op::CopyMemory {
            let ty = self.unit.pointee(to.ty)?;
            (Some(ty.size), ty.alignment, instruction.rest(2))
        } else {
            (self.operand(instruction, 2)?.number(), 1, instruction.rest(3))
        };
        // A second set of operands is the source's, and the first then the target's alone.
        let (target, rest) = access(&to, natural, operands);
        let source = if rest.is_empty() {
            target.alignment
        } else {
            access(&from, natural, rest).0.alignment
        };
        match size {
            Some(size) => self.copy(&to.text, &from.text, size, target.alignment.min(source)),
            None => {
                let size = self.operand(instruction, 2)?;
                put!(self.body, "spv_copy<u8>({to}, {from}, {size});");
            }
        }
        Ok(())
    }

    fn access_chain(&mut self, instruction: Instruction<'_>, has_element: bool) -> Result<()> {
        let base = self.operand(instruction, 2)?;
        ensure!(!base.ty.is_vector(), Unsupported, "{instruction} of a vector is not supported");
        let mut ty = self.unit.pointee(base.ty)?;
        // LLVM does best with a product that cannot overflow. GCC vectorizes only an unsigned one.
        let index_type = if self.kernel.options.target == Target::Host { "u64" } else { "i64" };
        let (mut terms, mut offset) = (String::new(), 0i64);
        for (position, index) in self.operands(instruction, 3)?.iter().enumerate() {
            let lane = index.lane(0)?;
            let constant = index.number().map(|bits| lane.scalar.sign_extend(bits));
            let step = if has_element && position == 0 {
                constant.unwrap_or(1).wrapping_mul(ty.size as i64)
            } else {
                let is_struct = matches!(ty.kind, Kind::Struct(_));
                ensure!(constant.is_some() || !is_struct, Invalid, "a member's index varies");
                let (part, step) = self.unit.part(ty, constant.unwrap_or(1))?;
                ty = part;
                step
            };
            match constant {
                Some(_) => offset = offset.wrapping_add(step),
                None => terms += &format!(" + ({index_type}){} * {step}", lane.signed()),
            }
        }
        let known = match base.known {
            Some(Known::Address(symbol, start)) if terms.is_empty() => {
                Some(Known::Address(symbol, start.wrapping_add(offset)))
            }
            _ => None,
        };
        let result = self.result(instruction)?;
        put!(self.body, "{result} = {base}{terms} + {offset}ll;");
        self.bind(instruction.word(1)?, Value { known, ..result });
        Ok(())
    }

    /// OpenCL.std's `vload` and `vstore` in all their forms.
    pub fn vector_access(
        &mut self,
        op: OpenclStd100Op,
        instruction: Instruction<'_>,
        first: usize,
    ) -> Handled {
        use OpenclStd100Op::*;
        let (value, first) = match op {
            prefetch => return Ok(true),
            vloadn | vload_half | vload_halfn | vloada_halfn => (None, first),
            vstoren | vstore_half | vstore_half_r | vstore_halfn | vstore_halfn_r
            | vstorea_halfn | vstorea_halfn_r => {
                (Some(self.operand(instruction, first)?), first + 1)
            }
            _ => return Ok(false),
        };
        let ty =
            value.as_ref().map_or_else(|| self.result_type(instruction), |value| Ok(value.ty))?;
        let is_half = !matches!(op, vloadn | vstoren);
        let stored = if is_half { Scalar::Half } else { ty.scalar()? };
        let is_padded = matches!(op, vloada_halfn | vstorea_halfn | vstorea_halfn_r);
        let lanes = if is_padded { ty.lanes().next_power_of_two() } else { ty.lanes() };
        let (index, pointer) =
            (self.operand(instruction, first)?, self.operand(instruction, first + 1)?);
        let address = format!("({pointer} + (i64){index} * {})", u64::from(lanes) * stored.size());
        let place = |lane: u32| {
            Place::new(address.clone(), stored.size()).at(u64::from(lane) * stored.size())
        };
        let Some(value) = value else {
            return self.fill(instruction, |scalar, lane| {
                let loaded = Lane::new(stored, place(lane).load_lane(stored));
                Ok(if is_half { scalar.narrow(&loaded.real()) } else { loaded.text })
            });
        };
        let mode = instruction.optional(first + 2).unwrap_or(0) & 3;
        for (index, lane) in (0..).zip(value.lanes()?) {
            let lane = if is_half {
                Lane::new(stored, round_to(stored, &lane.real(), mode))
            } else {
                lane
            };
            put!(self.body, "{}", place(index).store_lane(&lane));
        }
        Ok(true)
    }
}
