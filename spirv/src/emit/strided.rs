//! Finds the loops that read memory at a stride which is not a constant, as SYCL's reductions do.
//!
//! No compiler unrolls such a loop, since it cannot count the turns. Each turn then waits for its
//! own loads, and too few are in flight to keep a GPU's memory busy.

use spirv::Op;

use super::flow::Block;
use crate::instruction::{Id, Instruction};
use crate::unit::Unit;

/// The turns that are taken at once, with no branch between their loads.
pub const TURNS: usize = 4;
/// A longer loop has work to do while it waits.
const MAX_INSTRUCTIONS: usize = 48;

/// `for (…; index < end; index += stride)`, as a header and one block that stores nothing.
pub struct StridedLoop {
    pub index: Id,
    pub end: Id,
    pub stride: Id,
}

impl StridedLoop {
    pub fn of<'a>(unit: &Unit, header: &Block<'a>, body: &Block<'a>) -> Option<Self> {
        let all = || header.instructions.iter().chain(&body.instructions).copied();
        let loads = all().any(|each| each.op() == Some(Op::Load));
        if !loads || all().count() > MAX_INSTRUCTIONS || !all().all(only_reads) {
            return None;
        }
        let (test, back) = (header.instructions.last()?, body.instructions.last()?);
        let is_simple = test.op() == Some(Op::BranchConditional)
            && test.optional(1) == Some(body.label)
            && back.op() == Some(Op::Branch)
            && back.optional(0) == Some(header.label)
            && body.instructions.iter().all(|each| each.op() != Some(Op::Phi));
        let definition = |id| all().find(|&each| result(each) == Some(id));
        let operands = |id, ops: &[Op]| {
            let found = definition(id).filter(|each| each.op().is_some_and(|op| ops.contains(&op)));
            found.map(|each| each.rest(2))
        };
        let &[index, end] = operands(test.optional(0)?, &[Op::ULessThan, Op::SLessThan])? else {
            return None;
        };
        let edges = operands(index, &[Op::Phi])?.as_chunks().0;
        let &[next, _] = edges.iter().find(|[_, from]| *from == body.label)?;
        let stride = match *operands(next, &[Op::IAdd])? {
            [first, stride] | [stride, first] if first == index => stride,
            _ => return None,
        };
        let is_fixed = definition(end).is_none() && definition(stride).is_none();
        (is_simple && is_fixed && unit.number(stride).is_err()).then_some(Self {
            index,
            end,
            stride,
        })
    }
}

/// Whether it has a result and never waits for other work-items. Of these, only a few functions of
/// OpenCL.std write memory, and repeating their text is still right.
fn is_plain(op: Op) -> bool {
    use Op::*;
    let ranges = [
        (AccessChain, InBoundsPtrAccessChain),
        (VectorExtractDynamic, CopyObject),
        (ConvertFToU, BitCount),
    ];
    matches!(op, Phi | Load | ExpectKHR | ExtInst)
        || ranges.iter().any(|&(first, last)| (first as u32..=last as u32).contains(&(op as u32)))
}

fn result(instruction: Instruction<'_>) -> Option<Id> {
    instruction.optional(1).filter(|_| instruction.op().is_some_and(is_plain))
}

fn only_reads(instruction: Instruction<'_>) -> bool {
    use Op::*;
    let is_inert = |op| matches!(op, Branch | BranchConditional | AssumeTrueKHR | Line | NoLine);
    instruction.op().is_some_and(|op| is_plain(op) || is_inert(op))
}
