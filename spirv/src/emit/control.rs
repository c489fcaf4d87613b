//! Blocks, branches, phis and calls.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use spirv::{LoopControl, Op};

use super::calls::Callee;
use super::convergence::Stops;
use super::flow::{self, Block};
use super::function::Writer;
use super::put;
use super::strided::{StridedLoop, TURNS};
use super::uniformity::Uniformity;
use crate::Result;
use crate::error::bail;
use crate::instruction::{Id, Instruction, number};
use crate::types::{Kind, Scalar, Type};

/// Each phi and the value that it takes, for each edge between two labels.
type Moves = HashMap<(Id, Id), Vec<(Id, Id)>>;

/// A function's blocks while they are written.
struct Layout {
    labels: Vec<Id>,
    positions: HashMap<Id, usize>,
    moves: Moves,
    stops: Stops,
    /// The header and the last block of each open loop that is written as a `for`.
    open_loops: Vec<(usize, usize)>,
}

impl Writer<'_, '_> {
    pub fn write_blocks(&mut self, result: Type) -> Result<()> {
        let blocks = flow::blocks(self.unit.index.body(self.symbol.id))?;
        let wide = self.wide_selectors();
        let blocks = flow::order(blocks, |last| targets(last, &wide))?;
        let mut layout = Layout {
            labels: blocks.iter().map(|block| block.label).collect(),
            positions: blocks.iter().map(|block| block.label).zip(0..).collect(),
            moves: self.declare_phis(&blocks)?,
            stops: self.stops(&blocks),
            open_loops: Vec::new(),
        };
        if !layout.stops.is_empty() {
            put!(self.head, "u32 next;");
        }
        let unrolling = unrolling(&blocks);
        let mut last_text = 0..0;
        for (position, block) in blocks.iter().enumerate() {
            layout.stops.write_before(position, &mut self.body);
            put!(self.body, "b{position}:;");
            // A pragma needs a real loop to apply to.
            if let (Some(count), Some(end)) = (unrolling.get(&position), block.loop_end)
                && !layout.stops.is_stopped_loop(position)
            {
                put!(self.body, "UNROLL({count}) for (;;) {{");
                layout.open_loops.push((position, end));
            }
            let Some((&last, others)) = block.instructions.split_last() else { continue };
            let start = self.body.len();
            others.iter().try_for_each(|&instruction| self.instruction(instruction))?;
            if let Some(header) = blocks[..position].last()
                && header.loop_end == Some(position)
                && let Some(strided) = StridedLoop::of(self.unit, header, block)
            {
                let edge = (block.label, header.label);
                self.take_turns_at_once(&layout, &strided, edge, last_text, start)?;
            }
            last_text = start..self.body.len();
            self.end_block(&mut layout, position, last)?;
            while let Some((header, _)) = layout.open_loops.pop_if(|&mut (_, end)| end == position)
            {
                put!(self.body, "l{header}:; }}");
            }
        }
        layout.stops.write_before(blocks.len(), &mut self.body);
        layout.stops.write_dispatch(&mut self.body);
        let value = if result.kind == Kind::Void { "" } else { " result" };
        put!(self.body, "b{}: return{value};", blocks.len());
        Ok(())
    }

    /// Puts [`TURNS`] turns ahead of the loop's body, to run while more than that many are left.
    /// The body was just written from `start` on, and `header` is where the header's text is.
    fn take_turns_at_once(
        &mut self,
        layout: &Layout,
        strided: &StridedLoop,
        back_edge: (Id, Id),
        header: Range<usize>,
        start: usize,
    ) -> Result<()> {
        let mut number = |id| self.value(id)?.lane(0);
        let [index, end, stride] =
            [number(strided.index)?, number(strided.end)?, number(strided.stride)?];
        if !matches!(index.scalar, Scalar::Int(32 | 64)) {
            return Ok(());
        }
        let (header, body) = (self.body[header].to_owned(), self.body.split_off(start));
        // The index is below the end here, so their distance is right as an unsigned number.
        put!(self.body, "while (({end} - {index}) / {TURNS} > {stride}) {{");
        for _ in 0..TURNS {
            self.body += &body;
            self.set_phis(layout, back_edge)?;
            self.body += &header;
        }
        put!(self.body, "}}");
        self.body += &body;
        Ok(())
    }

    fn stops(&self, blocks: &[Block<'_>]) -> Stops {
        let needs_lanes = |&each| self.calls.needs_lanes(self.symbol.unit, each);
        let has_vote = |&position: &usize| blocks[position].instructions.iter().any(needs_lanes);
        let votes: Vec<usize> = (0..blocks.len()).filter(has_vote).collect();
        let kernel = (self.symbol == self.kernel.kernel).then_some(self.symbol.id);
        let uniformity = LazyCell::new(|| Uniformity::new(self.unit, blocks, kernel));
        Stops::new(blocks, &votes, |header, end| uniformity.is_in_step(header, end))
    }

    /// The selectors of switches whose cases have two words. They are needed before any value is
    /// decoded, and are found as the ids that follow a wide integer type in an instruction.
    fn wide_selectors(&self) -> HashSet<Id> {
        let body = || self.unit.index.body(self.symbol.id);
        let switches = body().filter(|each| each.op() == Some(Op::Switch));
        let selectors: HashSet<Id> = switches.filter_map(|switch| switch.optional(0)).collect();
        let is_wide = |ty: Type| ty.scalar().is_ok_and(|scalar| scalar.bits() > 32);
        let results = body().filter_map(|each| {
            let id = each.optional(1).filter(|id| selectors.contains(id))?;
            self.unit.ty(each.optional(0)?).is_ok_and(is_wide).then_some(id)
        });
        let is_wide_constant = |&id: &Id| self.unit.constant(id).is_ok_and(|(ty, _)| is_wide(ty));
        results.chain(selectors.iter().copied().filter(is_wide_constant)).collect()
    }

    /// A phi has a second variable, which each edge sets, since phis may read each other.
    fn declare_phis(&mut self, blocks: &[Block<'_>]) -> Result<Moves> {
        let mut moves = Moves::new();
        for block in blocks {
            for phi in block.instructions.iter().filter(|each| each.op() == Some(Op::Phi)) {
                let id = phi.word(1)?;
                self.declare(self.result_type(*phi)?, format!("p{id}"))?;
                for &[value, from] in phi.rest(2).as_chunks().0 {
                    moves.entry((from, block.label)).or_default().push((id, value));
                }
            }
        }
        Ok(moves)
    }

    fn end_block(&mut self, layout: &mut Layout, from: usize, last: Instruction<'_>) -> Result<()> {
        match last.op() {
            Some(Op::Branch) => self.edge(layout, from, last.word(0)?),
            Some(Op::BranchConditional) => {
                let condition = self.operand(last, 0)?;
                put!(self.body, "if ({condition}) {{");
                self.edge(layout, from, last.word(1)?)?;
                put!(self.body, "}}");
                self.edge(layout, from, last.word(2)?)
            }
            Some(Op::Switch) => self.switch(layout, from, last),
            Some(op @ (Op::Return | Op::ReturnValue | Op::Unreachable)) => {
                if op == Op::ReturnValue {
                    let value = self.operand(last, 0)?;
                    put!(self.body, "result = {value};");
                }
                self.jump(layout, from, layout.labels.len());
                Ok(())
            }
            _ => Err(last.unsupported()),
        }
    }

    fn switch(&mut self, layout: &mut Layout, from: usize, switch: Instruction<'_>) -> Result<()> {
        let selector = self.scalar_operand(switch, 0)?;
        let words = selector.scalar.wide_bits() as usize / 32;
        let mut cases: BTreeMap<Id, Vec<u64>> = BTreeMap::new();
        for case in switch.rest(2).chunks_exact(words + 1) {
            cases.entry(case[words]).or_default().push(number(&case[..words]));
        }
        put!(self.body, "switch ({}) {{", selector.unsigned());
        for (label, numbers) in cases {
            for number in numbers {
                put!(self.body, "case {}ull:", number & selector.scalar.mask());
            }
            self.edge(layout, from, label)?;
        }
        put!(self.body, "}}");
        self.edge(layout, from, switch.word(1)?)
    }

    fn edge(&mut self, layout: &mut Layout, from: usize, label: Id) -> Result<()> {
        let Some(&to) = layout.positions.get(&label) else {
            bail!(Invalid, "%{label} is no block");
        };
        self.set_phis(layout, (layout.labels[from], label))?;
        self.jump(layout, from, to);
        self.check_size()
    }

    fn set_phis(&mut self, layout: &Layout, edge: (Id, Id)) -> Result<()> {
        for &(phi, value) in layout.moves.get(&edge).into_iter().flatten() {
            let value = self.value(value)?;
            put!(self.body, "p{phi} = {value};");
        }
        Ok(())
    }

    fn jump(&mut self, layout: &mut Layout, from: usize, to: usize) {
        match layout.stops.jump(from, to) {
            Some(jump) => put!(self.body, "{jump}"),
            None if layout.open_loops.iter().any(|&(header, _)| header == to) => {
                put!(self.body, "goto l{to};");
            }
            None => put!(self.body, "goto b{to};"),
        }
    }

    pub fn call(&mut self, call: Instruction<'_>) -> Result<()> {
        let callee = match self.calls.callee(self.symbol.unit, call)? {
            Callee::Defined(symbol) => self.calls.function(symbol),
            Callee::Intrinsic(name) => return self.intrinsic(name, call),
        };
        let mut text = format!("f{}(k", callee.number);
        if callee.needs_lanes {
            text += ", active";
        }
        for argument in self.operands(call, 3)? {
            text += &format!(", {argument}");
        }
        if self.result_type(call)?.kind == Kind::Void {
            put!(self.body, "{text});");
            return Ok(());
        }
        self.assign(call, &format!("{text})"))
    }
}

/// The labels that a block's last instruction may go to.
fn targets(last: Instruction<'_>, wide: &HashSet<Id>) -> Result<Vec<Id>> {
    Ok(match last.op() {
        Some(Op::Branch) => vec![last.word(0)?],
        Some(Op::BranchConditional) => vec![last.word(1)?, last.word(2)?],
        Some(Op::Switch) => {
            let step = if wide.contains(&last.word(0)?) { 3 } else { 2 };
            last.rest(1).iter().step_by(step).copied().collect()
        }
        _ => Vec::new(),
    })
}

/// What `#pragma unroll` is to say, by the position of a loop's header.
fn unrolling(blocks: &[Block<'_>]) -> HashMap<usize, String> {
    let mut counts = HashMap::new();
    let mut loops = Vec::new();
    for (position, block) in blocks.iter().enumerate() {
        loops.retain(|&(_, end)| end >= position);
        loops.extend(block.loop_end.map(|end| (position, end)));
        let hint = block.instructions.iter().rev().find_map(|each| match each.op()? {
            Op::LoopMerge => each.rest(2).split_first(),
            Op::LoopControlINTEL => each.rest(0).split_first(),
            _ => None,
        });
        let (Some((&bits, parameters)), Some(&(header, _))) = (hint, loops.last()) else {
            continue;
        };
        let control = LoopControl::from_bits_retain(bits);
        // Each of the bits from `DependencyLength` up to `PartialCount` has one parameter.
        let partial_count = parameters.get((bits & 0xf8).count_ones() as usize);
        let count = match partial_count.filter(|_| control.contains(LoopControl::PARTIAL_COUNT)) {
            Some(count) => count.clamp(&1, &1024).to_string(),
            None if control.contains(LoopControl::DONT_UNROLL) => "1".into(),
            None if control.contains(LoopControl::UNROLL) => String::new(),
            None => continue,
        };
        counts.insert(header, count);
    }
    counts
}
