//! Imports that no module defines: LLVM's intrinsics, which icpx leaves in its modules, and the
//! end of a failed `assert`.

use spirv::{Op, OpenclStd100Op};

use super::arithmetic::is_in_class;
use super::function::{Handled, Writer};
use super::group::combine;
use super::integer::{funnel, high_product, reversed};
use super::put;
use super::value::{Lane, Value};
use crate::Result;
use crate::error::{bail, ensure};
use crate::instruction::Instruction;
use crate::module::ASSERT_HANDLER;

/// llvm-spirv gives this intrinsic a body with the wrong result. Intel's drivers go by the name.
const CHECKED_PRODUCT: &str = "spirv.llvm_umul_with_overflow_";
/// No intrinsic has a longer name.
const LONGEST_NAME: usize = 100;
/// The operand of `OpFunctionCall` that is the first argument.
const FIRST: usize = 3;

pub fn stands_in_for(name: &str, is_defined: bool) -> bool {
    name == ASSERT_HANDLER
        || name.starts_with(CHECKED_PRODUCT)
        || !is_defined && name.starts_with("llvm.") && name.len() <= LONGEST_NAME
}

/// An intrinsic's name without `llvm.` and the types that end it, such as `.i32` or `.v4f32`.
fn stem(name: &str) -> &str {
    if name.starts_with(CHECKED_PRODUCT) {
        return "umul.with.overflow";
    }
    let is_type = |part: &str| {
        let rest = part.trim_start_matches(['i', 'f', 'v', 'p', 'b']);
        rest.starts_with(|first: char| first.is_ascii_digit())
    };
    let mut stem = name.strip_prefix("llvm.").unwrap_or(name);
    while let Some((rest, _)) = stem.rsplit_once('.').filter(|(_, last)| is_type(last)) {
        stem = rest;
    }
    stem
}

fn same_in_opencl(stem: &str) -> Option<OpenclStd100Op> {
    use OpenclStd100Op::*;
    Some(match stem {
        "uadd.sat" => u_add_sat,
        "sadd.sat" => s_add_sat,
        "usub.sat" => u_sub_sat,
        "ssub.sat" => s_sub_sat,
        "umax" => u_max,
        "umin" => u_min,
        "smax" => s_max,
        "smin" => s_min,
        "abs" => s_abs,
        "ctpop" => popcount,
        "ctlz" => clz,
        "cttz" => ctz,
        "fmuladd" => mad,
        "maxnum" | "maximumnum" => fmax,
        "minnum" | "minimumnum" => fmin,
        "nearbyint" | "roundeven" => rint,
        "powi" => pown,
        _ => {
            let same = [
                acos, asin, atan, atan2, ceil, copysign, cos, cosh, exp, exp10, exp2, fabs, floor,
                fma, ldexp, log, log10, log2, pow, rint, round, sin, sinh, sqrt, tan, tanh, trunc,
            ];
            return same.into_iter().find(|op| format!("{op:?}") == stem);
        }
    })
}

/// The group operation that combines lanes as `llvm.vector.reduce.<name>` does.
fn reduction(name: &str) -> Option<Op> {
    Some(match name {
        "add" => Op::GroupIAdd,
        "mul" => Op::GroupIMulKHR,
        "and" => Op::GroupBitwiseAndKHR,
        "or" => Op::GroupBitwiseOrKHR,
        "xor" => Op::GroupBitwiseXorKHR,
        "smin" => Op::GroupSMin,
        "smax" => Op::GroupSMax,
        "umin" => Op::GroupUMin,
        "umax" => Op::GroupUMax,
        "fadd" => Op::GroupFAdd,
        "fmul" => Op::GroupFMulKHR,
        "fmin" => Op::GroupFMin,
        "fmax" => Op::GroupFMax,
        _ => return None,
    })
}

impl Writer<'_, '_> {
    /// Combines a vector's lanes in order, after the first value that a sum or product of reals has.
    fn reduce_lanes(&mut self, op: Op, call: Instruction<'_>) -> Handled {
        let lanes = self.joined_lanes(call, FIRST..FIRST + call.rest(FIRST).len().clamp(1, 2))?;
        let total = self.result(call)?.lane(0)?;
        for (index, lane) in lanes.iter().enumerate() {
            let combined = combine(op, &total, lane).filter(|_| index > 0);
            put!(self.body, "{total} = {};", combined.map_or(lane.to_string(), |(text, _)| text));
        }
        Ok(true)
    }

    pub fn intrinsic(&mut self, name: &str, call: Instruction<'_>) -> Result<()> {
        if name == ASSERT_HANDLER {
            let arguments = self.operands(call, FIRST)?;
            let [text, file, line, function, ..] = &arguments[..] else {
                bail!(Invalid, "{ASSERT_HANDLER} has too few arguments");
            };
            self.kernel.uses.assert = true;
            put!(
                self.body,
                "spv_assert_fail(k, (char *){text}, (char *){file}, {line}, (char *){function});"
            );
            return Ok(());
        }
        let is_handled = match same_in_opencl(stem(name)) {
            Some(op) => self.opencl(op, call, FIRST).map(|()| true)?,
            None => self.llvm_only(stem(name), call)?,
        };
        ensure!(is_handled, Unsupported, "an OpFunctionCall of {name:?} is not supported");
        Ok(())
    }

    fn llvm_only(&mut self, stem: &str, call: Instruction<'_>) -> Handled {
        let is_signed = stem.starts_with('s');
        let sign = |lane: &Lane| format!("({} < 0)", lane.signed());
        if let Some(op) = stem.strip_prefix("vector.reduce.").and_then(reduction) {
            return self.reduce_lanes(op, call);
        }
        match stem {
            "assume"
            | "donothing"
            | "prefetch"
            | "sideeffect"
            | "experimental.noalias.scope.decl" => Ok(true),
            "canonicalize" => self.compute(call, FIRST, |[a]| a.real()),
            "ptrmask" => {
                self.compute(call, FIRST, |[a, mask]| format!("{a} - ((u64){a} & ~{mask})"))
            }
            "trap" => {
                self.kernel.uses.assert = true;
                put!(self.body, "spv_trap(k);");
                Ok(true)
            }
            "bitreverse" => self.compute(call, FIRST, |[a]| reversed(a)),
            "bswap" => self.compute(call, FIRST, |[a]| {
                format!("spv_reverse_bytes({a}) >> {}", 64 - a.scalar.bits())
            }),
            "fshl" => self.compute(call, FIRST, |[a, b, by]| {
                funnel(a, b, &format!("{by} % {}u", a.scalar.bits()))
            }),
            "fshr" => self.compute(call, FIRST, |[a, b, by]| {
                let (bits, by) = (a.scalar.bits(), format!("{by} % {}u", a.scalar.bits()));
                format!("{by} ? {} : {b}", funnel(a, b, &format!("{bits} - {by}")))
            }),
            "scmp" | "ucmp" => self.compute(call, FIRST, |[a, b]| {
                format!(
                    "(i64)({0} > {1}) - ({0} < {1})",
                    a.integer(is_signed),
                    b.integer(is_signed)
                )
            }),
            "maximum" | "minimum" => self
                .compute(call, FIRST, |[a, b]| format!("spv_{stem}({}, {})", a.real(), b.real())),
            "is.fpclass" => {
                let Some(classes) = self.operand(call, FIRST + 1)?.number() else {
                    return Ok(false);
                };
                self.compute(call, FIRST, |[a]| is_in_class(a, classes))
            }
            "uadd.with.overflow" => {
                self.pair(call, FIRST, Op::IAdd, |sum, a, _| format!("{sum} < {a}"))
            }
            "usub.with.overflow" => {
                self.pair(call, FIRST, Op::ISub, |_, a, b| format!("{a} < {b}"))
            }
            "sadd.with.overflow" => self.pair(call, FIRST, Op::IAdd, |sum, a, b| {
                format!("{0} == {1} && {0} != {2}", sign(a), sign(b), sign(sum))
            }),
            "ssub.with.overflow" => self.pair(call, FIRST, Op::ISub, |difference, a, b| {
                format!("{0} != {1} && {0} != {2}", sign(a), sign(b), sign(difference))
            }),
            "umul.with.overflow" | "smul.with.overflow" => {
                self.pair(call, FIRST, Op::IMul, |low, a, b| {
                    let extension =
                        if is_signed { format!("0ull - {}", sign(low)) } else { "0".into() };
                    let high = a.scalar.narrow(&high_product(a, b, is_signed));
                    format!("{high} != {}", a.scalar.narrow(&extension))
                })
            }
            "memmove" | "memcpy" | "memset" => {
                let arguments: Vec<Value> = self.operands(call, FIRST)?;
                let [to, from, size, ..] = &arguments[..] else { return Ok(false) };
                let name = if stem == "memset" { "spv_set" } else { "spv_move" };
                put!(self.body, "{name}({to}, {from}, {size});");
                Ok(true)
            }
            _ => Ok(false),
        }
    }
}
