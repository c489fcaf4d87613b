//! Constants, and the evaluation of `OpSpecConstantOp`.

use std::collections::HashMap;

use spirv::Op;

use crate::error::{bail, ensure, error};
use crate::instruction::{Id, Instruction, number};
use crate::types::{Kind, Scalar, Type};
use crate::unit::Unit;
use crate::{Result, limits};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Constant {
    /// A scalar. `Bits(0)` is also the null or undefined value of any type.
    Bits(u64),
    /// A pointer or an integer that holds a global variable's address.
    Address {
        variable: Id,
        offset: i64,
    },
    Composite(Vec<Id>),
}

/// Bounds the parts of constants that are visited, since composites can share parts.
pub struct Budget(u64);

impl Default for Budget {
    fn default() -> Self {
        Self(limits::CONSTANT_PARTS)
    }
}

impl Unit {
    pub fn declare_constant(
        &self,
        op: Op,
        instruction: Instruction<'_>,
        specialization: &HashMap<u32, u64>,
    ) -> Result<(Type, Constant)> {
        let ty = self.ty(instruction.word(0)?)?;
        let spec_id = self.decorations(instruction.word(1)?).spec_id;
        let given = spec_id.and_then(|id| specialization.get(&id)).copied();
        let constant = match op {
            Op::ConstantNull | Op::Undef => Constant::Bits(0),
            Op::ConstantTrue | Op::SpecConstantTrue => Constant::Bits((given != Some(0)).into()),
            Op::ConstantFalse | Op::SpecConstantFalse => {
                Constant::Bits(given.is_some_and(|bits| bits != 0).into())
            }
            Op::Constant | Op::SpecConstant => {
                Constant::Bits(given.unwrap_or(number(instruction.rest(2))))
            }
            Op::ConstantComposite | Op::SpecConstantComposite => {
                Constant::Composite(instruction.rest(2).to_vec())
            }
            Op::SpecConstantOp => self.evaluate(ty, instruction)?,
            _ => return Err(instruction.unsupported()),
        };
        match (ty.kind, constant) {
            (Kind::Scalar(scalar), Constant::Bits(bits)) => {
                Ok((ty, Constant::Bits(bits & scalar.mask())))
            }
            (Kind::Scalar(_), constant @ Constant::Address { .. })
            | (_, constant @ Constant::Bits(0)) => Ok((ty, constant)),
            (
                Kind::Vector(..) | Kind::Array { .. } | Kind::Struct(_),
                constant @ Constant::Composite(_),
            ) => Ok((ty, constant)),
            _ => bail!(Invalid, "{instruction} does not suit its type"),
        }
    }

    pub fn number(&self, id: Id) -> Result<u64> {
        Ok(self.scalar_constant(id)?.1)
    }

    fn scalar_constant(&self, id: Id) -> Result<(Scalar, u64)> {
        match self.constant(id)? {
            (Type { kind: Kind::Scalar(scalar), .. }, &Constant::Bits(bits)) => Ok((scalar, bits)),
            _ => bail!(Unsupported, "%{id} must be a constant number"),
        }
    }

    fn signed_number(&self, id: Id) -> Result<i64> {
        self.scalar_constant(id).map(|(scalar, bits)| scalar.sign_extend(bits))
    }

    fn evaluate(&self, ty: Type, instruction: Instruction<'_>) -> Result<Constant> {
        let code = instruction.word(2)?;
        let op = Op::from_u32(code).ok_or_else(|| error!(Invalid, "opcode {code} is unknown"))?;
        let unsupported = || error!(Unsupported, "OpSpecConstantOp with Op{op:?} is not supported");
        let (first_type, first) = self.constant(instruction.word(3)?)?;
        let moved = |by: i64| match *first {
            Constant::Bits(bits) => Ok(Constant::Bits(bits.wrapping_add_signed(by))),
            Constant::Address { variable, offset } => {
                Ok(Constant::Address { variable, offset: offset.wrapping_add(by) })
            }
            Constant::Composite(_) => Err(unsupported()),
        };
        // A composite is never copied, so that constants take no more memory than their module.
        let copy = |constant: &Constant| match constant {
            Constant::Composite(_) => Err(unsupported()),
            _ => Ok(constant.clone()),
        };
        match op {
            Op::Bitcast
            | Op::UConvert
            | Op::ConvertPtrToU
            | Op::ConvertUToPtr
            | Op::PtrCastToGeneric
            | Op::GenericCastToPtr => moved(0),
            Op::IAdd => moved(self.signed_number(instruction.word(4)?)?),
            Op::ISub => moved(self.signed_number(instruction.word(4)?)?.wrapping_neg()),
            Op::AccessChain | Op::InBoundsAccessChain => {
                moved(self.chain_offset(self.pointee(first_type)?, instruction.rest(4))?)
            }
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                let pointee = self.pointee(first_type)?;
                let element = self.signed_number(instruction.word(4)?)?;
                let inner = self.chain_offset(pointee, instruction.rest(5))?;
                moved(element.wrapping_mul(pointee.size as i64).wrapping_add(inner))
            }
            Op::Select => {
                let chosen = if self.number(instruction.word(3)?)? != 0 { 4 } else { 5 };
                copy(self.constant(instruction.word(chosen)?)?.1)
            }
            Op::CompositeExtract => {
                let mut part = first;
                for &index in instruction.rest(4) {
                    if let Constant::Composite(parts) = part {
                        let id = parts.get(index as usize).ok_or_else(unsupported)?;
                        part = self.constant(*id)?.1;
                    }
                }
                copy(part)
            }
            _ => {
                let first = self.scalar_constant(instruction.word(3)?)?;
                let second = instruction.optional(4).map_or(Ok(0), |id| self.number(id))?;
                let bits = fold_integers(op, first, second)
                    .or_else(|| fold_reals(op, ty.scalar().ok()?, first, second));
                bits.map(Constant::Bits).ok_or_else(unsupported)
            }
        }
    }

    fn chain_offset(&self, mut whole: Type, indices: &[Id]) -> Result<i64> {
        let mut total = 0i64;
        for &index in indices {
            let (part, offset) = self.part(whole, self.signed_number(index)?)?;
            (whole, total) = (part, total.wrapping_add(offset));
        }
        Ok(total)
    }

    /// Gives `visit` the offset, type and value of each scalar other than zero in a constant of
    /// type `ty` that lies at `offset`.
    pub fn visit_scalars(
        &self,
        (id, ty): (Id, Type),
        offset: u64,
        budget: &mut Budget,
        visit: &mut impl FnMut(u64, Scalar, &Constant) -> Result<()>,
    ) -> Result<()> {
        ensure!(budget.0 > 0, TooLarge, "the constants have too many parts");
        budget.0 -= 1;
        let (actual, constant) = self.constant(id)?;
        ensure!(actual.size == ty.size, Invalid, "constant %{id} has the wrong type");
        match constant {
            Constant::Bits(0) => Ok(()),
            _ if ty.size == 0 => Ok(()),
            // Each part's type nests less deeply than `ty`, which bounds the recursion.
            Constant::Composite(parts) => (0..).zip(parts).try_for_each(|(index, &part)| {
                let (part_type, inner) = self.nested_part(ty, &[index])?;
                self.visit_scalars((part, part_type), offset + inner, budget, visit)
            }),
            _ => visit(offset, ty.scalar()?, constant),
        }
    }
}

/// A division by zero is undefined, and gives 0.
fn fold_integers(op: Op, (scalar, a): (Scalar, u64), b: u64) -> Option<u64> {
    let (signed_a, signed_b) = (scalar.sign_extend(a), scalar.sign_extend(b));
    let remainder = signed_a.checked_rem(signed_b).unwrap_or(0);
    Some(match op {
        Op::SConvert => signed_a as u64,
        Op::SNegate => a.wrapping_neg(),
        Op::Not | Op::LogicalNot => !a,
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b).unwrap_or(0),
        Op::UMod => a.checked_rem(b).unwrap_or(0),
        Op::SDiv => signed_a.checked_div(signed_b).unwrap_or(0) as u64,
        Op::SMod if remainder != 0 && remainder ^ signed_b < 0 => (remainder + signed_b) as u64,
        Op::SRem | Op::SMod => remainder as u64,
        Op::ShiftLeftLogical => a << (b & 63),
        Op::ShiftRightLogical => a >> (b & 63),
        Op::ShiftRightArithmetic => (signed_a >> (b & 63)) as u64,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (signed_a < signed_b).into(),
        Op::SLessThanEqual => (signed_a <= signed_b).into(),
        Op::SGreaterThan => (signed_a > signed_b).into(),
        Op::SGreaterThanEqual => (signed_a >= signed_b).into(),
        _ => return None,
    })
}

fn fold_reals(op: Op, result: Scalar, (scalar, a): (Scalar, u64), b: u64) -> Option<u64> {
    let real = |bits: u64| match scalar {
        Scalar::Float => Some(f64::from(f32::from_bits(bits as u32))),
        Scalar::Double => Some(f64::from_bits(bits)),
        _ => None,
    };
    let integer = if op == Op::ConvertSToF { scalar.sign_extend(a).into() } else { i128::from(a) };
    let value = match op {
        Op::ConvertFToS => return Some(real(a)? as i64 as u64),
        Op::ConvertFToU => return Some(real(a)? as u64),
        Op::ConvertSToF | Op::ConvertUToF if result == Scalar::Float => (integer as f32).into(),
        Op::ConvertSToF | Op::ConvertUToF => integer as f64,
        Op::FConvert => real(a)?,
        Op::FNegate => -real(a)?,
        Op::FAdd => real(a)? + real(b)?,
        Op::FSub => real(a)? - real(b)?,
        Op::FMul => real(a)? * real(b)?,
        Op::FDiv => real(a)? / real(b)?,
        Op::FRem => real(a)? % real(b)?,
        _ => return None,
    };
    match result {
        Scalar::Float => Some((value as f32).to_bits().into()),
        Scalar::Double => Some(value.to_bits()),
        _ => None,
    }
}
