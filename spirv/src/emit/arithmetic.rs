//! Arithmetic, comparisons and logic.

use spirv::Op;

use super::function::{Handled, Writer};
use super::value::Lane;
use crate::Target;
use crate::error::ensure;
use crate::instruction::Instruction;

impl Writer<'_, '_> {
    pub fn arithmetic(&mut self, op: Op, instruction: Instruction<'_>) -> Handled {
        use Op::*;
        if matches!(op, FAdd | FSub | FMul | FDiv) {
            let rounding = self.unit.decorations(instruction.word(1)?).rounding;
            ensure!(
                rounding.unwrap_or(0) == 0,
                Unsupported,
                "{instruction} can round only to nearest"
            );
        }
        if let Some((sign, read)) = operator(op) {
            let read = self.reader(op, instruction).unwrap_or(read);
            return self
                .compute(instruction, 2, |[a, b]| format!("{} {sign} {}", read(a), read(b)));
        }
        if let Some(sign) = opposite_of_unordered(op) {
            return self
                .compute(instruction, 2, |[a, b]| format!("!({} {sign} {})", a.real(), b.real()));
        }
        let integers = |name: &'static str, is_signed| {
            move |[a, b]: &[Lane; 2]| {
                format!("{name}({}, {})", a.integer(is_signed), b.integer(is_signed))
            }
        };
        let reals = |name: &'static str| {
            move |[a, b]: &[Lane; 2]| format!("{name}({}, {})", a.real(), b.real())
        };
        match op {
            FMul | VectorTimesScalar if self.may_contract(instruction) => {
                self.compute(instruction, 2, |[a, b]| format!("{} * {}", a.real(), b.real()))
            }
            FMul | VectorTimesScalar => self.compute(instruction, 2, reals("spv_unfused_product")),
            FRem => self.compute(instruction, 2, reals("spv_fmod")),
            FMod => self.compute(instruction, 2, reals("spv_floored_fmod")),
            FmaKHR => self.opencl(spirv::OpenclStd100Op::fma, instruction, 2).map(|()| true),
            UDiv | SDiv => self.compute(instruction, 2, integers("spv_quotient", op == SDiv)),
            UMod | SRem => self.compute(instruction, 2, integers("spv_modulo", op == SRem)),
            SMod => self.compute(instruction, 2, integers("spv_floored_modulo", true)),
            SNegate => self.compute(instruction, 2, |[a]| format!("0u - {}", a.unsigned())),
            Not => self.compute(instruction, 2, |[a]| format!("~{}", a.unsigned())),
            FNegate => self.compute(instruction, 2, |[a]| format!("-{}", a.real())),
            LogicalNot => self.compute(instruction, 2, |[a]| format!("!{a}")),
            ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic => {
                let sign = if op == ShiftLeftLogical { "<<" } else { ">>" };
                // A shift by the width or more has an undefined result, but must do no harm.
                self.compute(instruction, 2, |[a, by]| {
                    let most = a.scalar.wide_bits() - 1;
                    format!("{} {sign} ({by} & {most})", a.integer(op == ShiftRightArithmetic))
                })
            }
            FOrdNotEqual | LessOrGreater | FUnordEqual => self.compute(instruction, 2, |[a, b]| {
                let (a, b, not) = (a.real(), b.real(), if op == FUnordEqual { "!" } else { "" });
                format!("{not}({a} < {b} | {a} > {b})")
            }),
            Ordered | Unordered => self.compute(instruction, 2, |[a, b]| {
                let (a, b, not) = (a.real(), b.real(), if op == Ordered { "!" } else { "" });
                format!("{not}({a} != {a} | {b} != {b})")
            }),
            IsNan => self.compute(instruction, 2, |[a]| format!("{0} != {0}", a.real())),
            IsInf => self.compute(instruction, 2, |[a]| is_in_class(a, INFINITE)),
            IsFinite => self.compute(instruction, 2, |[a]| {
                format!("{} < {}ull", magnitude(a), a.scalar.infinity())
            }),
            IsNormal => self.compute(instruction, 2, |[a]| is_in_class(a, NORMAL)),
            SignBitSet => self.compute(instruction, 2, |[a]| is_negative(a)),
            Any | All => {
                let lanes = self.operand(instruction, 2)?.lanes()?;
                let lanes: Vec<&str> = lanes.iter().map(|lane| lane.text.as_str()).collect();
                self.fill(instruction, |_, _| Ok(lanes.join(if op == Any { " | " } else { " & " })))
            }
            Dot => {
                let (a, b) = (self.operand(instruction, 2)?, self.operand(instruction, 3)?);
                let pairs = a.lanes()?.into_iter().zip(b.lanes()?);
                let terms: Vec<_> =
                    pairs.map(|(a, b)| format!("{} * {}", a.real(), b.real())).collect();
                self.fill(instruction, |scalar, _| Ok(scalar.narrow(&terms.join(" + "))))
            }
            _ => Ok(false),
        }
    }

    /// Reads an integer as signed where overflow is declared impossible, which lets a compiler
    /// widen a loop's counter. Only compilers built on LLVM, whose rule that is, tolerate an
    /// overflow whose result is never used.
    fn reader(&self, op: Op, instruction: Instruction<'_>) -> Option<Reader> {
        let is_safe = matches!(op, Op::IAdd | Op::ISub | Op::IMul)
            && self.kernel.options.target != Target::Host
            && self.unit.decorations(instruction.optional(1)?).has_no_signed_wrap;
        is_safe.then_some(Lane::signed)
    }

    /// Whether a product may be fused with a sum. A linked library has no kernel whose mode could
    /// forbid it, so its products fuse only where they say so.
    fn may_contract(&self, product: Instruction<'_>) -> bool {
        let own = product.optional(1).and_then(|id| self.unit.decorations(id).contracts);
        own.unwrap_or(self.kernel.modes.contracts && self.symbol.unit == self.kernel.kernel.unit)
    }
}

type Reader = fn(&Lane) -> String;

/// The C++ operator of an instruction that is no more than that, and how it reads its operands.
pub fn operator(op: Op) -> Option<(&'static str, Reader)> {
    use Op::*;
    let sign = match op {
        IAdd | FAdd => "+",
        ISub | FSub => "-",
        IMul => "*",
        FDiv => "/",
        BitwiseAnd | LogicalAnd => "&",
        BitwiseOr | LogicalOr => "|",
        BitwiseXor => "^",
        IEqual | LogicalEqual | PtrEqual | FOrdEqual => "==",
        INotEqual | LogicalNotEqual | PtrNotEqual | FUnordNotEqual => "!=",
        ULessThan | SLessThan | FOrdLessThan => "<",
        ULessThanEqual | SLessThanEqual | FOrdLessThanEqual => "<=",
        UGreaterThan | SGreaterThan | FOrdGreaterThan => ">",
        UGreaterThanEqual | SGreaterThanEqual | FOrdGreaterThanEqual => ">=",
        _ => return None,
    };
    let read: Reader = match op {
        SLessThan | SLessThanEqual | SGreaterThan | SGreaterThanEqual => Lane::signed,
        FAdd | FSub | FDiv | FOrdEqual | FUnordNotEqual | FOrdLessThan | FOrdLessThanEqual
        | FOrdGreaterThan | FOrdGreaterThanEqual => Lane::real,
        LogicalAnd | LogicalOr | LogicalEqual | LogicalNotEqual | PtrEqual | PtrNotEqual => {
            Lane::to_string
        }
        _ => Lane::unsigned,
    };
    Some((sign, read))
}

/// The ordered comparison that is false exactly when an unordered one is true.
fn opposite_of_unordered(op: Op) -> Option<&'static str> {
    match op {
        Op::FUnordLessThan => Some(">="),
        Op::FUnordLessThanEqual => Some(">"),
        Op::FUnordGreaterThan => Some("<="),
        Op::FUnordGreaterThanEqual => Some("<"),
        _ => None,
    }
}

/// Masks for [`is_in_class`].
const INFINITE: u64 = 0x204;
const NORMAL: u64 = 0x108;

fn magnitude(a: &Lane) -> String {
    format!("({} & {}ull)", a.bits(), a.scalar.mask() >> 1)
}

fn is_negative(a: &Lane) -> String {
    format!("({} & {}ull) != 0", a.bits(), a.scalar.sign_bit())
}

/// Tests a number against a mask of `llvm.is.fpclass`: signalling NaN, quiet NaN, and then the
/// classes from negative infinity to positive infinity.
pub fn is_in_class(a: &Lane, classes: u64) -> String {
    let (infinity, normal) = (a.scalar.infinity(), 1 << a.scalar.fraction_bits().unwrap_or(0));
    let quiet = infinity + normal / 2;
    // The magnitudes of each class, and its bits for a negative and a positive number.
    let ranges = [
        (infinity + 1..quiet, 0, 0),
        (quiet..infinity + normal, 1, 1),
        (infinity..infinity + 1, 2, 9),
        (normal..infinity, 3, 8),
        (1..normal, 4, 7),
        (0..1, 5, 6),
    ];
    let mut test = String::from("false");
    for (range, negative, positive) in ranges {
        let sign = match (classes >> negative & 1, classes >> positive & 1) {
            (0, 0) => continue,
            (1, 0) => format!(" & ({})", is_negative(a)),
            (0, 1) => format!(" & !({})", is_negative(a)),
            _ => String::new(),
        };
        let (first, count) = (range.start, range.end.saturating_sub(range.start));
        test += &format!(" | ({} - {first}ull < {count}ull){sign}", magnitude(a));
    }
    test
}
