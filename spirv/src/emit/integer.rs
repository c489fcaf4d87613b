//! Bit fields, extended arithmetic, and the integer functions of OpenCL.std.

use spirv::{Op, OpenclStd100Op};

use super::function::{Handled, Writer};
use super::put;
use super::value::Lane;
use crate::instruction::Instruction;
use crate::types::Scalar;

/// The least and the greatest value of an integer type.
pub fn bounds(scalar: Scalar, is_signed: bool) -> (i128, i128) {
    let half = i128::from(scalar.sign_bit());
    if is_signed { (-half, half - 1) } else { (0, 2 * half - 1) }
}

/// Calls a prelude function in the operands' wide type.
fn call(name: &str, is_signed: bool, operands: &[Lane], rest: &str) -> String {
    let wide = operands[0].scalar.wide(is_signed);
    let operands: Vec<String> = operands.iter().map(|lane| lane.integer(is_signed)).collect();
    format!("{name}<{wide}>({}{rest})", operands.join(", "))
}

/// The same for one that also takes the bounds of the operands' own type.
fn call_bounded(name: &str, is_signed: bool, operands: &[Lane]) -> String {
    let (low, high) = bounds(operands[0].scalar, is_signed);
    call(name, is_signed, operands, &format!(", {}ull, {high}ull", low as u64))
}

/// The upper half of a product.
pub fn high_product(a: &Lane, b: &Lane, is_signed: bool) -> String {
    let (bits, wide) = (a.scalar.bits(), Scalar::U64.wide(is_signed));
    let (a, b) = (a.integer(is_signed), b.integer(is_signed));
    match bits {
        ..=32 => format!("(u64)(({wide}){a} * {b} >> {bits})"),
        64 => format!("(u64)spv_high_product({a}, {b})"),
        _ => {
            format!("((u64)spv_high_product({a}, {b}) << {} | (u64){a} * {b} >> {bits})", 64 - bits)
        }
    }
}

/// Shifts the double-width number `high:low` left, and gives its upper half.
pub fn funnel(high: &Lane, low: &Lane, by: &str) -> String {
    let bits = high.scalar.bits();
    format!("{} << ({by}) | {} >> 1 >> ({} - ({by}))", high.unsigned(), low.unsigned(), bits - 1)
}

pub fn reversed(a: &Lane) -> String {
    format!("spv_reverse_bits({a}) >> {}", 64 - a.scalar.bits())
}

impl Writer<'_, '_> {
    pub fn bit_operation(&mut self, op: Op, instruction: Instruction<'_>) -> Handled {
        use Op::*;
        use OpenclStd100Op as Cl;
        let same_as = match op {
            BitCount => Cl::popcount,
            UCountLeadingZerosINTEL => Cl::clz,
            UCountTrailingZerosINTEL => Cl::ctz,
            AbsISubINTEL => Cl::s_abs_diff,
            AbsUSubINTEL => Cl::u_abs_diff,
            IAddSatINTEL => Cl::s_add_sat,
            UAddSatINTEL => Cl::u_add_sat,
            ISubSatINTEL => Cl::s_sub_sat,
            USubSatINTEL => Cl::u_sub_sat,
            IAverageINTEL => Cl::s_hadd,
            UAverageINTEL => Cl::u_hadd,
            IAverageRoundedINTEL => Cl::s_rhadd,
            UAverageRoundedINTEL => Cl::u_rhadd,
            BitReverse => return self.compute(instruction, 2, |[a]| reversed(a)),
            BitFieldInsert => {
                return self.compute(instruction, 2, |[base, part, offset, count]| {
                    let field = format!("(spv_ones({count}) << ({offset} & 63))");
                    format!("({base} & ~{field}) | ((u64){part} << ({offset} & 63) & {field})")
                });
            }
            BitFieldUExtract | BitFieldSExtract => {
                let wide = Scalar::U64.wide(op == BitFieldSExtract);
                return self.compute(instruction, 2, |[base, offset, count]| {
                    format!("spv_bit_field<{wide}>({base}, {offset}, {count})")
                });
            }
            IAddCarry => {
                return self.pair(instruction, 2, Op::IAdd, |sum, a, _| format!("{sum} < {a}"));
            }
            ISubBorrow => {
                return self.pair(instruction, 2, Op::ISub, |_, a, b| format!("{a} < {b}"));
            }
            UMulExtended | SMulExtended => {
                let high = |_: &Lane, a: &Lane, b: &Lane| high_product(a, b, op == SMulExtended);
                return self.pair(instruction, 2, Op::IMul, high);
            }
            SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => {
                return self.integer_dot(op, instruction);
            }
            _ => return Ok(false),
        };
        self.integer_function(same_as, instruction, 2)
    }

    /// Makes a struct of the wrapped result of `op`, and of what `second` makes of that result and
    /// the two operands.
    pub fn pair(
        &mut self,
        instruction: Instruction<'_>,
        first: usize,
        op: Op,
        second: impl Fn(&Lane, &Lane, &Lane) -> String,
    ) -> Handled {
        let (a, b) = (self.operand(instruction, first)?, self.operand(instruction, first + 1)?);
        let result = self.result(instruction)?;
        let low = self.temporary(self.unit.part(result.ty, 0)?.0)?;
        let high = self.temporary(self.unit.part(result.ty, 1)?.0)?;
        let sign = super::arithmetic::operator(op).map_or("", |(sign, _)| sign);
        for index in 0..a.ty.lanes() {
            let (a, b, low, high) =
                (a.lane(index)?, b.lane(index)?, low.lane(index)?, high.lane(index)?);
            let wrapped = low.scalar.narrow(&format!("{} {sign} {}", a.unsigned(), b.unsigned()));
            put!(self.body, "{low} = {wrapped};");
            put!(self.body, "{high} = {};", high.scalar.narrow(&second(&low, &a, &b)));
        }
        self.insert(&result, &[0], &low)?;
        self.insert(&result, &[1], &high)?;
        Ok(true)
    }

    fn integer_dot(&mut self, op: Op, instruction: Instruction<'_>) -> Handled {
        use Op::{SDot, SDotAccSat, SUDot, UDot, UDotAccSat};
        let is_signed = !matches!(op, UDot | UDotAccSat);
        let mut factors = |index, is_signed| -> crate::Result<Vec<String>> {
            let value = self.operand(instruction, index)?;
            // A scalar holds four bytes.
            let byte = |at: u32| Lane::new(Scalar::Int(8), format!("(u8)({value} >> {})", 8 * at));
            let lanes =
                if value.ty.is_vector() { value.lanes()? } else { (0..4).map(byte).collect() };
            Ok(lanes.iter().map(|lane| format!("(u64){}", lane.integer(is_signed))).collect())
        };
        let (a, b) = (factors(2, is_signed)?, factors(3, matches!(op, SDot | SDotAccSat))?);
        let terms: Vec<String> = a.iter().zip(&b).map(|(a, b)| format!("{a} * {b}")).collect();
        let sum = terms.join(" + ");
        if matches!(op, SDot | UDot | SUDot) {
            return self.compute(instruction, 2, |[]| sum.clone());
        }
        self.compute(instruction, 4, |[start]| {
            let sum = Lane::new(start.scalar, start.scalar.narrow(&sum));
            call_bounded("spv_add_sat", is_signed, &[start.clone(), sum])
        })
    }

    pub fn integer_function(
        &mut self,
        op: OpenclStd100Op,
        instruction: Instruction<'_>,
        first: usize,
    ) -> Handled {
        use OpenclStd100Op::*;
        let is_signed = matches!(
            op,
            s_abs
                | s_abs_diff
                | s_add_sat
                | s_sub_sat
                | s_hadd
                | s_rhadd
                | s_clamp
                | s_max
                | s_min
                | s_mad_hi
                | s_mad_sat
                | s_mul_hi
                | s_mad24
                | s_mul24
        );
        let read = |lane: &Lane| lane.integer(is_signed);
        let mut binary = |name: &str| {
            self.compute::<2>(instruction, first, |both| call(name, is_signed, both, ""))
        };
        match op {
            s_max | u_max => binary("spv_max"),
            s_min | u_min => binary("spv_min"),
            s_abs_diff | u_abs_diff => binary("spv_abs_diff"),
            s_abs | u_abs => self.compute(instruction, first, |[a]| {
                format!("{} < 0 ? 0u - {1} : {1}", read(a), a.unsigned())
            }),
            s_add_sat | u_add_sat | s_sub_sat | u_sub_sat => {
                let name =
                    if matches!(op, s_add_sat | u_add_sat) { "spv_add_sat" } else { "spv_sub_sat" };
                self.compute::<2>(instruction, first, |both| call_bounded(name, is_signed, both))
            }
            s_mad_sat | u_mad_sat => self.compute::<3>(instruction, first, |all| {
                call_bounded("spv_mad_sat", is_signed, all)
            }),
            s_hadd | u_hadd | s_rhadd | u_rhadd => self.compute(instruction, first, |[a, b]| {
                let (a, b, join) =
                    (read(a), read(b), if matches!(op, s_hadd | u_hadd) { "&" } else { "|" });
                format!("({a} >> 1) + ({b} >> 1) + (({a} {join} {b}) & 1)")
            }),
            s_clamp | u_clamp => {
                self.compute::<3>(instruction, first, |all| call("spv_clamp", is_signed, all, ""))
            }
            clz => self.compute(instruction, first, |[a]| {
                let spare = a.scalar.wide_bits() - a.scalar.bits();
                format!("spv_leading_zeros({}) - {spare}", a.unsigned())
            }),
            ctz => self.compute(instruction, first, |[a]| {
                format!("spv_min<u32>(spv_trailing_zeros({}), {})", a.unsigned(), a.scalar.bits())
            }),
            popcount => {
                self.compute(instruction, first, |[a]| format!("spv_count_ones({})", a.unsigned()))
            }
            s_mul_hi | u_mul_hi => {
                self.compute(instruction, first, |[a, b]| high_product(a, b, is_signed))
            }
            s_mad_hi | u_mad_hi => self.compute(instruction, first, |[a, b, c]| {
                format!("{} + {c}", high_product(a, b, is_signed))
            }),
            s_mul24 | u_mul24 => self.compute(instruction, first, |[a, b]| {
                format!("{} * {}", a.unsigned(), b.unsigned())
            }),
            s_mad24 | u_mad24 => self.compute(instruction, first, |[a, b, c]| {
                format!("{} * {} + {c}", a.unsigned(), b.unsigned())
            }),
            rotate => self.compute(instruction, first, |[a, by]| {
                funnel(a, a, &format!("{by} % {}u", a.scalar.bits()))
            }),
            s_upsample | u_upsample => self.compute(instruction, first, |[high, low]| {
                format!("(u64){high} << {} | {low}", low.scalar.bits() & 63)
            }),
            _ => Ok(false),
        }
    }
}
