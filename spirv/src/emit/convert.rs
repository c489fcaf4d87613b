//! Conversions between numbers, pointers and bits.

use spirv::{Op, StorageClass};

use super::function::{Handled, Writer};
use super::integer::bounds;
use super::value::{Lane, Value};
use crate::error::ensure;
use crate::instruction::Instruction;
use crate::types::Scalar;

/// `FPRoundingMode`'s value for "to nearest even". The prelude uses the same numbers.
const NEAREST: u32 = 0;

impl Writer<'_, '_> {
    pub fn conversion(&mut self, op: Op, instruction: Instruction<'_>) -> Handled {
        use Op::*;
        let decorations = self.unit.decorations(instruction.optional(1).unwrap_or(0));
        let (rounding, is_saturated) = (decorations.rounding, decorations.is_saturated);
        match op {
            UConvert | SConvert if !is_saturated => {
                self.compute(instruction, 2, |[a]| a.integer(op == SConvert))
            }
            UConvert | SConvert | SatConvertSToU | SatConvertUToS => {
                let from_signed = matches!(op, SConvert | SatConvertSToU);
                self.map(instruction, 2, |to, [a]| {
                    let (low, high) = bounds(to, matches!(op, SConvert | SatConvertUToS));
                    let (least, most) = bounds(a.scalar, from_signed);
                    let (wide, a) = (a.scalar.wide(from_signed), a.integer(from_signed));
                    let (low, high) = (low.max(least) as u64, high.min(most) as u64);
                    to.narrow(&format!("spv_clamp<{wide}>({a}, {low}ull, {high}ull)"))
                })
            }
            ConvertFToU | ConvertFToS => self.map(instruction, 2, |to, [a]| {
                let whole = match rounding {
                    Some(mode) => {
                        let name = ["rint", "trunc", "ceil", "floor"][mode as usize];
                        format!("spv_{name}({})", a.real())
                    }
                    None => a.real(),
                };
                let (wide, (low, high)) =
                    (to.wide(op == ConvertFToS), bounds(to, op == ConvertFToS));
                to.narrow(&if is_saturated {
                    format!("spv_saturate<{wide}>({whole}, {}ull, {high}ull)", low as u64)
                } else {
                    format!("({wide}){whole}")
                })
            }),
            ConvertUToF | ConvertSToF => self.map(instruction, 2, |to, [a]| {
                let (a, mode) = (a.integer(op == ConvertSToF), rounding.unwrap_or(NEAREST));
                match (to, mode) {
                    (Scalar::Half | Scalar::BFloat, _) => {
                        round_to(to, &format!("(double){a}"), mode)
                    }
                    (_, NEAREST) => to.narrow(&a),
                    _ => format!("spv_round_integer<{}>({a}, {mode})", to.name()),
                }
            }),
            FConvert => self.map(instruction, 2, |to, [a]| {
                round_to(to, &a.real(), rounding.unwrap_or(NEAREST))
            }),
            ConvertFToBF16INTEL => {
                self.map(instruction, 2, |_, [a]| Scalar::BFloat.narrow(&a.text))
            }
            ConvertBF16ToFINTEL => {
                self.map(instruction, 2, |_, [a]| Lane::new(Scalar::BFloat, &a.text).real())
            }
            ConvertPtrToU | ConvertUToPtr => {
                self.map(instruction, 2, |to, [a]| to.with_bits(&a.bits()))
            }
            GenericCastToPtrExplicit => {
                let class = instruction.word(3)?;
                self.map(instruction, 2, |_, [a]| {
                    format!("spv_storage_class(k, {a}) == {class} ? {a} : (ptr)0")
                })
            }
            GenericPtrMemSemantics => self.compute(instruction, 2, |[a]| {
                let local = StorageClass::Workgroup as u32;
                format!("spv_storage_class(k, {a}) == {local} ? 0x100 : 0x200")
            }),
            Bitcast
            | PtrCastToGeneric
            | GenericCastToPtr
            | PtrCastToCrossWorkgroupALTERA
            | CrossWorkgroupCastToPtrALTERA => self.bitcast(instruction),
            _ => Ok(false),
        }
    }

    fn bitcast(&mut self, instruction: Instruction<'_>) -> Handled {
        let (source, ty) = (self.operand(instruction, 2)?, self.result_type(instruction)?);
        if source.ty.pointer().is_ok() && ty.pointer().is_ok() {
            self.bind(instruction.word(1)?, Value { ty, ..source });
            return Ok(true);
        }
        let (from, to) = (source.ty.scalar()?.bits(), ty.scalar()?.bits());
        ensure!(from * source.ty.lanes() == to * ty.lanes(), Invalid, "the sizes differ");
        self.fill(instruction, |scalar, index| {
            let start = index * to;
            let parts = (start / from..(start + to).div_ceil(from)).map(|lane| {
                let bits = source.lane(lane)?.bits();
                Ok(match (lane * from).checked_sub(start) {
                    Some(0) => bits,
                    Some(up) => format!("({}){bits} << {up}", scalar.wide(false)),
                    None => format!("{bits} >> {}", start - lane * from),
                })
            });
            Ok(scalar.with_bits(&parts.collect::<crate::Result<Vec<_>>>()?.join(" | ")))
        })
    }
}

/// Rounds a `float` or a `double` to a floating-point type, in an `FPRoundingMode`.
pub fn round_to(to: Scalar, number: &str, mode: u32) -> String {
    match (to, mode) {
        (Scalar::Double, _) | (_, NEAREST) => to.narrow(number),
        (Scalar::Half, _) => format!("spv_round_short<10>({number}, {mode})"),
        (Scalar::BFloat, _) => format!("spv_round_short<7>({number}, {mode})"),
        _ => format!("spv_round_double({number}, {mode})"),
    }
}
