//! Finds the loops that the lanes of a sub-group go through in step. Such a loop needs one vote
//! before it and none inside, which leaves the compiler free to unroll a loop of shuffles.

use std::collections::{HashMap, HashSet};

use spirv::{BuiltIn, Op};

use super::flow::Block;
use super::function::parameters;
use crate::instruction::{Id, Instruction};
use crate::unit::Unit;

/// The most values that are examined for one loop.
const MAX_VALUES: usize = 256;

pub struct Uniformity<'b, 'a> {
    unit: &'a Unit,
    blocks: &'b [Block<'a>],
    /// The instructions that pass uniformity on, and their blocks' positions.
    definitions: HashMap<Id, (usize, Instruction<'a>)>,
    /// The parameters, if the function is the kernel itself.
    arguments: HashSet<Id>,
}

/// The operands that a result depends on, if it depends on nothing else.
fn inputs(instruction: Instruction<'_>) -> Option<Vec<Id>> {
    use Op::*;
    let (op, operands) = (instruction.op()?, instruction.rest(2));
    let first = |count| operands.iter().take(count).copied().collect();
    match op {
        Phi => Some(operands.iter().step_by(2).copied().collect()),
        // Only a built-in's address counts as uniform.
        Load | CompositeExtract => Some(first(1)),
        UConvert | SConvert | Select | IAdd | ISub | IMul | UDiv | SDiv | UMod | SRem
        | ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic | BitwiseAnd | BitwiseOr
        | BitwiseXor | LogicalAnd | LogicalOr | LogicalNot => Some(first(3)),
        _ => (IEqual as u32..=SLessThanEqual as u32).contains(&(op as u32)).then(|| first(2)),
    }
}

impl<'b, 'a> Uniformity<'b, 'a> {
    pub fn new(unit: &'a Unit, blocks: &'b [Block<'a>], kernel: Option<Id>) -> Self {
        let mut definitions = HashMap::new();
        for (position, block) in blocks.iter().enumerate() {
            let pure = block.instructions.iter().filter(|&&each| inputs(each).is_some());
            definitions
                .extend(pure.filter_map(|&each| Some((each.optional(1)?, (position, each)))));
        }
        let is_number = |each: &Instruction<'_>| {
            each.word(0).and_then(|ty| unit.ty(ty)).is_ok_and(|ty| ty.pointer().is_err())
        };
        let arguments = kernel.into_iter().flat_map(|kernel| parameters(unit, kernel));
        let arguments = arguments.filter(is_number).filter_map(|each| each.optional(1)).collect();
        Self { unit, blocks, definitions, arguments }
    }

    /// Whether every branch in a loop goes the same way for all the lanes that enter it.
    pub fn is_in_step(&self, header: usize, end: usize) -> bool {
        let is_branch =
            |last: &&Instruction<'_>| matches!(last.op(), Some(Op::BranchConditional | Op::Switch));
        let ends = self.blocks[header..=end].iter().filter_map(|block| block.instructions.last());
        let mut pending: Vec<Id> =
            ends.filter(is_branch).filter_map(|last| last.optional(0)).collect();
        let mut seen = HashSet::new();
        while let Some(id) = pending.pop() {
            if !seen.insert(id) || self.is_uniform_source(id) {
                continue;
            }
            let Some(&(position, instruction)) = self.definitions.get(&id) else { return false };
            // Lanes may have come to an earlier phi by different ways.
            let is_earlier_phi = instruction.op() == Some(Op::Phi) && position < header;
            if is_earlier_phi || seen.len() > MAX_VALUES {
                return false;
            }
            pending.extend(inputs(instruction).unwrap_or_default());
        }
        self.blocks[header].has_one_entry
    }

    fn is_uniform_source(&self, id: Id) -> bool {
        use BuiltIn::*;
        match self.unit.decorations(id).built_in.and_then(BuiltIn::from_u32) {
            Some(built_in) => matches!(
                built_in,
                SubgroupSize
                    | SubgroupMaxSize
                    | SubgroupId
                    | NumSubgroups
                    | WorkgroupSize
                    | WorkgroupId
                    | NumWorkgroups
                    | GlobalSize
            ),
            None => self.arguments.contains(&id) || self.unit.number(id).is_ok(),
        }
    }
}
