//! The floating-point functions of OpenCL.std. Half and bfloat16 are computed as `float`.

use spirv::OpenclStd100Op;

use super::function::{Handled, Writer};
use super::memory::Place;
use super::put;
use super::value::{Lane, Value};
use crate::Result;
use crate::instruction::Instruction;
use crate::types::{Scalar, Type};

/// The prelude function `spv_<name>` of an instruction whose operands are all of its result's
/// type, and their number.
fn plain_function(op: OpenclStd100Op) -> Option<(String, usize)> {
    use OpenclStd100Op::*;
    let count = match op {
        acos | acosh | acospi | asin | asinh | asinpi | atan | atanh | atanpi | cbrt | ceil
        | cos | cosh | cospi | erfc | erf | exp | exp2 | exp10 | expm1 | fabs | floor | lgamma
        | log | log2 | log10 | log1p | logb | rint | round | rsqrt | sin | sinh | sinpi | sqrt
        | tan | tanh | tanpi | tgamma | trunc | degrees | radians | sign => 1,
        atan2 | atan2pi | copysign | fdim | fmax | fmin | fmod | hypot | maxmag | minmag | pow
        | powr | remainder | step => 2,
        fma | mad | fclamp | mix | smoothstep => 3,
        native_cos | native_exp | native_exp2 | native_exp10 | native_log | native_log2
        | native_log10 | native_recip | native_rsqrt | native_sin | native_sqrt | native_tan => 1,
        native_divide | native_powr => 2,
        // These need 8192 ulp over a wide range, which a GPU's own instructions do not give.
        half_cos => return plain_function(cos),
        half_sin => return plain_function(sin),
        half_tan => return plain_function(tan),
        half_powr => return plain_function(powr),
        half_log => return plain_function(log),
        half_log2 => return plain_function(log2),
        half_log10 => return plain_function(log10),
        half_exp => return plain_function(native_exp),
        half_exp2 => return plain_function(native_exp2),
        half_exp10 => return plain_function(native_exp10),
        half_rsqrt => return plain_function(native_rsqrt),
        half_sqrt => return plain_function(native_sqrt),
        fmax_common => return plain_function(fmax),
        fmin_common => return plain_function(fmin),
        _ => return None,
    };
    Some((format!("spv_{op:?}"), count))
}

fn call(name: &str, operands: &[Lane]) -> String {
    format!("{name}({})", operands.iter().map(Lane::real).collect::<Vec<_>>().join(", "))
}

impl Writer<'_, '_> {
    pub fn real_function(
        &mut self,
        op: OpenclStd100Op,
        instruction: Instruction<'_>,
        first: usize,
    ) -> Handled {
        use OpenclStd100Op::*;
        // Through `float`, the sum would be rounded twice.
        if op == fma && self.result_type(instruction)?.scalar()?.bits() == 16 {
            return self.compute(instruction, first, |[a, b, c]| {
                format!("(double){} * {} + {}", a.real(), b.real(), c.real())
            });
        }
        match (plain_function(op), op) {
            (Some((name, 1)), _) => self.compute::<1>(instruction, first, |all| call(&name, all)),
            (Some((name, 2)), _) => self.compute::<2>(instruction, first, |all| call(&name, all)),
            (Some((name, _)), _) => self.compute::<3>(instruction, first, |all| call(&name, all)),
            (_, half_recip) => self.compute(instruction, first, |[a]| format!("1 / {}", a.real())),
            (_, half_divide) => {
                self.compute(instruction, first, |[a, b]| format!("{} / {}", a.real(), b.real()))
            }
            (_, ilogb) => self.compute::<1>(instruction, first, |all| call("spv_ilogb", all)),
            (_, ldexp | pown | rootn) => self.compute(instruction, first, |[x, n]| {
                format!("spv_{op:?}({}, (i32){})", x.real(), n.signed())
            }),
            (_, nan) => self.map(instruction, first, |scalar, [code]| {
                let quiet = 1u64 << scalar.fraction_bits().unwrap_or(1) >> 1;
                scalar.with_bits(&format!(
                    "{}ull | ({code} & {}ull)",
                    scalar.infinity() | quiet,
                    quiet - 1
                ))
            }),
            (_, nextafter) => self.map(instruction, first, |scalar, [x, y]| {
                let (bits, reals) =
                    (format!("{}, {}", x.bits(), y.bits()), format!("{}, {}", x.real(), y.real()));
                scalar
                    .with_bits(&format!("spv_nextafter({reals}, {bits}, {}ull)", scalar.sign_bit()))
            }),
            (_, fract | frexp | lgamma_r | modf | remquo | sincos) => {
                self.two_results(op, instruction, first)
            }
            (_, cross) => {
                let (a, b) =
                    (self.operand(instruction, first)?, self.operand(instruction, first + 1)?);
                self.fill(instruction, |scalar, lane| {
                    let term = |i: u32, j: u32| -> Result<String> {
                        Ok(format!(
                            "{} * {}",
                            a.lane((lane + i) % 3)?.real(),
                            b.lane((lane + j) % 3)?.real()
                        ))
                    };
                    let difference = format!("{} - {}", term(1, 2)?, term(2, 1)?);
                    Ok(scalar.narrow(if lane < 3 { &difference } else { "0.0f" }))
                })
            }
            (_, length | distance | normalize | fast_length | fast_distance | fast_normalize) => {
                self.geometric(op, instruction, first)
            }
            _ => Ok(false),
        }
    }

    /// A function that stores a second result through its last operand.
    fn two_results(
        &mut self,
        op: OpenclStd100Op,
        instruction: Instruction<'_>,
        first: usize,
    ) -> Handled {
        use OpenclStd100Op::*;
        let mut operands = self.operands(instruction, first)?;
        let pointer = self.operand(instruction, first + if op == remquo { 2 } else { 1 })?;
        operands.truncate(if op == remquo { 2 } else { 1 });
        let second = self.temporary(self.unit.pointee(pointer.ty)?)?;
        let result = self.result(instruction)?;
        for (index, target) in (0..).zip(result.lanes()?) {
            let lanes: Vec<Lane> =
                operands.iter().map(|each| each.lane(index)).collect::<Result<_>>()?;
            let mut arguments: Vec<String> = lanes.iter().map(Lane::real).collect();
            if op == fract {
                // The greatest number below 1, of the result's own type.
                let one = target.scalar.infinity() >> 1 & target.scalar.infinity();
                arguments.push(
                    Lane::new(target.scalar, target.scalar.literal(one.saturating_sub(1))).real(),
                );
            }
            let other = second.lane(index)?;
            let other_type = if other.scalar.is_real() { other.scalar.real_name() } else { "i32" };
            let value =
                target.scalar.narrow(&format!("spv_{op:?}({}, &other)", arguments.join(", ")));
            let stored = other.scalar.narrow("other");
            put!(self.body, "{{ {other_type} other; {target} = {value}; {other} = {stored}; }}");
        }
        self.store(&Place::new(pointer.text, second.ty.scalar()?.size()), &second)?;
        Ok(true)
    }

    fn geometric(
        &mut self,
        op: OpenclStd100Op,
        instruction: Instruction<'_>,
        first: usize,
    ) -> Handled {
        use OpenclStd100Op::*;
        let a = self.operand(instruction, first)?;
        let is_distance = matches!(op, distance | fast_distance);
        let b: Option<Value> =
            is_distance.then(|| self.operand(instruction, first + 1)).transpose()?;
        let (count, real) = (
            a.ty.lanes(),
            if a.ty.scalar()? == Scalar::Double { Scalar::Double } else { Scalar::Float },
        );
        let vector = self.temporary(Type::vector(real, count))?;
        for (index, target) in (0..).zip(vector.lanes()?) {
            let less = b.as_ref().map(|b| b.lane(index)).transpose()?;
            let less = less.map_or(String::new(), |lane| format!(" - {}", lane.real()));
            put!(self.body, "{target} = {}{less};", a.lane(index)?.real());
        }
        if matches!(op, normalize | fast_normalize) {
            put!(self.body, "spv_normalize<{count}>({vector}.e);");
            return self
                .fill(instruction, |scalar, lane| Ok(scalar.narrow(&vector.lane(lane)?.text)));
        }
        self.compute(instruction, first, |[]| format!("spv_length<{count}>({vector}.e)"))
    }
}
