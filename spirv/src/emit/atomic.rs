//! Atomics and fences. An ordered atomic is a relaxed one between the fences that its order needs.

use spirv::Op;

use super::function::{Handled, Writer};
use super::group::combine;
use super::put;
use super::value::{Lane, word_name};
use crate::instruction::Instruction;
use crate::types::Scalar;

impl Writer<'_, '_> {
    pub fn atomic(&mut self, op: Op, instruction: Instruction<'_>) -> Handled {
        use Op::*;
        let first = match op {
            AtomicStore | AtomicFlagClear => 0,
            AtomicLoad
            | AtomicExchange
            | AtomicCompareExchange
            | AtomicCompareExchangeWeak
            | AtomicIIncrement
            | AtomicIDecrement
            | AtomicIAdd
            | AtomicISub
            | AtomicSMin
            | AtomicUMin
            | AtomicSMax
            | AtomicUMax
            | AtomicAnd
            | AtomicOr
            | AtomicXor
            | AtomicFlagTestAndSet
            | AtomicFAddEXT
            | AtomicFMinEXT
            | AtomicFMaxEXT => 2,
            _ => return Ok(false),
        };
        let [pointer, scope, order] =
            [0, 1, 2].map(|at| self.scalar_operand(instruction, first + at));
        let (pointer, scope, mut order) = (pointer?, scope?, order?.text);
        let is_exchange = matches!(op, AtomicCompareExchange | AtomicCompareExchangeWeak);
        if is_exchange {
            order += &format!(" | {}", self.operand(instruction, 5)?);
        }
        let value = match op {
            AtomicLoad => Lane::new(self.result_type(instruction)?.scalar()?, ""),
            AtomicIIncrement | AtomicIDecrement => {
                Lane::new(self.result_type(instruction)?.scalar()?, "1u")
            }
            AtomicFlagTestAndSet => Lane::new(Scalar::U32, "1u"),
            AtomicFlagClear => Lane::new(Scalar::U32, "0u"),
            _ => self.scalar_operand(instruction, first + if is_exchange { 4 } else { 3 })?,
        };
        let word = word_name(value.scalar.size());
        let target = format!("({word} *){pointer}");
        put!(self.body, "spv_release({scope}, {order});");
        let old = match op {
            AtomicStore | AtomicFlagClear => {
                put!(self.body, "spv_atomic_store({target}, ({word}){});", value.bits());
                None
            }
            AtomicLoad => Some(format!("spv_atomic_load({target})")),
            _ if is_exchange => {
                let (expected, new) = (self.scalar_operand(instruction, 7)?.bits(), value.bits());
                Some(format!(
                    "spv_compare_exchange({target}, {scope}, ({word}){expected}, ({word}){new})"
                ))
            }
            _ => Some(update(op, &pointer, &scope, &value)),
        };
        match old {
            Some(old) if op == AtomicFlagTestAndSet => {
                self.assign(instruction, &format!("{old} != 0"))?
            }
            Some(old) => self.assign(instruction, &value.scalar.with_bits(&old))?,
            None => {}
        }
        put!(self.body, "spv_acquire({scope}, {order});");
        Ok(true)
    }
}

/// A read-modify-write, which gives the old bits.
fn update(op: Op, pointer: &Lane, scope: &Lane, value: &Lane) -> String {
    use Op::*;
    let (scalar, word) = (value.scalar, word_name(value.scalar.size()));
    let bits = match op {
        AtomicISub | AtomicIDecrement => format!("({word})(0u - ({word}){value})"),
        _ => format!("({word}){}", value.bits()),
    };
    // The targets' own instruction, and the same operation for a loop of compare-and-exchange.
    let (name, same) = match op {
        AtomicExchange | AtomicFlagTestAndSet => ("exchange", None),
        AtomicAnd => ("and", Some(GroupBitwiseAndKHR)),
        AtomicOr => ("or", Some(GroupBitwiseOrKHR)),
        AtomicXor => ("xor", Some(GroupBitwiseXorKHR)),
        AtomicSMin => ("min", Some(GroupSMin)),
        AtomicUMin => ("min", Some(GroupUMin)),
        AtomicSMax => ("max", Some(GroupSMax)),
        AtomicUMax => ("max", Some(GroupUMax)),
        AtomicFMinEXT => ("", Some(GroupFMin)),
        AtomicFMaxEXT => ("", Some(GroupFMax)),
        AtomicFAddEXT => ("add_real", Some(GroupFAdd)),
        _ => ("add", Some(GroupIAdd)),
    };
    if scalar.bits() < 32 || name.is_empty() {
        let [a, b] =
            ["a", "b"].map(|name| Lane::new(scalar, format!("({})", scalar.with_bits(name))));
        let new = same.and_then(|same| combine(same, &a, &b));
        let new = new.map_or("b".into(), |(new, _)| Lane::new(scalar, new).bits());
        let function = format!("[]({word} a, {word} b) {{ return ({word}){new}; }}");
        return format!("spv_atomic_update(({word} *){pointer}, {scope}, {bits}, {function})");
    }
    match op {
        AtomicFAddEXT => {
            format!(
                "spv_bits(spv_atomic_add_real(({} *){pointer}, {scope}, {value}))",
                scalar.name()
            )
        }
        _ => {
            let ty = scalar.wide(matches!(op, AtomicSMin | AtomicSMax));
            format!("spv_atomic_{name}(({ty} *){pointer}, {scope}, ({ty}){bits})")
        }
    }
}
