//! Orders a function's blocks so that each loop is one run, and only a loop's header is ever
//! jumped back to. A block then also comes after all that dominate it.

use std::collections::HashMap;

use spirv::Op;

use crate::error::{bail, ensure, error};
use crate::instruction::{Id, Instruction};
use crate::{Result, limits};

pub struct Block<'a> {
    pub label: Id,
    /// Without the label. The last one ends the block.
    pub instructions: Vec<Instruction<'a>>,
    /// For a loop's header, the position of the loop's last block.
    pub loop_end: Option<usize>,
    /// For a loop's header, whether just one edge leads into the loop.
    pub has_one_entry: bool,
}

/// The blocks that can be reached, in order. `targets` lists where a block's last instruction goes.
pub fn order<'a>(
    blocks: Vec<Block<'a>>,
    targets: impl Fn(Instruction<'a>) -> Result<Vec<Id>>,
) -> Result<Vec<Block<'a>>> {
    let indices: HashMap<Id, usize> = blocks.iter().map(|block| block.label).zip(0..).collect();
    ensure!(!blocks.is_empty(), Invalid, "a function has no body");
    ensure!(indices.len() == blocks.len(), Invalid, "two blocks have the same label");
    let index =
        |label| indices.get(&label).copied().ok_or_else(|| error!(Invalid, "%{label} is no block"));
    let successors = blocks.iter().map(|block| match block.instructions.last() {
        Some(&last) => targets(last)?.into_iter().map(index).collect(),
        None => bail!(Invalid, "block %{} is empty", block.label),
    });
    let successors: Vec<Vec<usize>> = successors.collect::<Result<_>>()?;
    let reachable = reverse_postorder(&successors);
    let mut sorter = Sorter {
        predecessors: vec![Vec::new(); blocks.len()],
        regions: vec![0; blocks.len()],
        region_count: 1,
        order: Vec::new(),
    };
    for &from in &reachable {
        successors[from].iter().for_each(|&to| sorter.predecessors[to].push(from));
    }
    ensure!(sorter.predecessors[0].is_empty(), Invalid, "a function's first block is jumped to");
    sorter.place(&reachable, 0, 0)?;
    let mut blocks: Vec<_> = blocks.into_iter().map(Some).collect();
    let take = |(index, loop_end, entries): (usize, _, _)| {
        Some(Block { loop_end, has_one_entry: entries == 1, ..blocks[index].take()? })
    };
    Ok(sorter.order.into_iter().filter_map(take).collect())
}

/// Splits a function's body at its labels.
pub fn blocks<'a>(body: impl Iterator<Item = Instruction<'a>>) -> Result<Vec<Block<'a>>> {
    let mut blocks: Vec<Block<'a>> = Vec::new();
    let mut is_open = false;
    for instruction in body {
        match (instruction.op(), blocks.last_mut()) {
            (Some(Op::Label), _) => {
                let label = instruction.word(0)?;
                blocks.push(Block {
                    label,
                    instructions: Vec::new(),
                    loop_end: None,
                    has_one_entry: false,
                });
                is_open = true;
            }
            (op, Some(block)) if is_open => {
                block.instructions.push(instruction);
                is_open = !op.is_some_and(ends_block);
            }
            // Parameters and debug information.
            _ => {}
        }
    }
    Ok(blocks)
}

pub fn ends_block(op: Op) -> bool {
    use Op::*;
    matches!(op, Branch | BranchConditional | Switch | Return | ReturnValue | Unreachable)
}

fn reverse_postorder(successors: &[Vec<usize>]) -> Vec<usize> {
    let mut is_seen = vec![false; successors.len()];
    let (mut order, mut stack) = (Vec::new(), vec![(0, successors[0].iter())]);
    is_seen[0] = true;
    while let Some((block, rest)) = stack.last_mut() {
        match rest.next_back() {
            Some(&next) if is_seen[next] => {}
            Some(&next) => {
                is_seen[next] = true;
                stack.push((next, successors[next].iter()));
            }
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// Kosaraju's search for strongly connected components, repeated inside each without its header.
struct Sorter {
    predecessors: Vec<Vec<usize>>,
    /// The innermost component that each block has been found in.
    regions: Vec<usize>,
    region_count: usize,
    /// Each block's index, where its loop ends, and how many edges lead into that.
    order: Vec<(usize, Option<usize>, usize)>,
}

impl Sorter {
    /// Places the blocks of one region, which are given in reverse postorder.
    fn place(&mut self, blocks: &[usize], region: usize, depth: u32) -> Result<()> {
        let most = limits::NESTING;
        ensure!(depth <= most, TooLarge, "loops nest more than {most} deep");
        let first_region = self.region_count;
        let mut components: Vec<Vec<usize>> = Vec::new();
        for &block in blocks {
            if self.regions[block] == region {
                self.claim(block, region);
                components.push(Vec::new());
            }
            components[self.regions[block] - first_region].push(block);
        }
        for (inner, members) in (first_region..).zip(components) {
            let (header, position) = (members[0], self.order.len());
            let sources = members.iter().flat_map(|&member| &self.predecessors[member]);
            let entries = sources.filter(|&&source| self.regions[source] != inner).count();
            self.order.push((header, None, entries));
            if members.len() > 1 || self.predecessors[header].contains(&header) {
                self.regions[header] = usize::MAX;
                self.place(&members[1..], inner, depth + 1)?;
                self.order[position].1 = Some(self.order.len() - 1);
            }
        }
        Ok(())
    }

    /// Moves `header`, and each block of `region` that leads to it, to a new region.
    fn claim(&mut self, header: usize, region: usize) {
        let mut stack = vec![header];
        while let Some(block) = stack.pop() {
            if self.regions[block] == region {
                self.regions[block] = self.region_count;
                stack.extend(&self.predecessors[block]);
            }
        }
        self.region_count += 1;
    }
}
