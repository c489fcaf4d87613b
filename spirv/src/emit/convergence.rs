//! Works out, as the kernel runs, which lanes of a sub-group reach a non-uniform operation.
//!
//! CUDA's shuffles and votes must be told their lanes, and `__activemask` may leave out a lane that
//! is merely late. Fibers have no such mask at all. So the lanes vote:
//!
//! 1. A *stop* comes before each block that has such an operation, and at the start and the end of
//!    each loop around one.
//! 2. Every lane that entered the function passes every stop, in order. A jump that would skip a
//!    stop sets `next` to its target and goes to that stop instead.
//! 3. At a block's stop, the lanes whose `next` is that block are the `active` ones. At a loop's
//!    end, all lanes go round again if any lane's `next` is the header.
//! 4. A lane leaves the chain of stops at the last stop before its target.
//!
//! Code between two stops keeps its plain jumps, and a function with no such operation has no stop.
//! A loop that the lanes go through in step counts as one block.

use std::ops::Range;

use super::flow::Block;
use super::put;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// Before a block that needs the active lanes.
    Vote,
    /// Before a loop's header that does not.
    LoopStart,
    /// After the last block of the loop with this header.
    LoopEnd(usize),
}

/// The stops of one function. Blocks are named by position, and one past the last is the exit.
pub struct Stops {
    /// Each stop's role, and the position of the first block after it, in order.
    stops: Vec<(usize, Role)>,
    /// Whether any jump reaches the block through a stop.
    is_deferred: Vec<bool>,
    /// Whether the block is the header of a loop that has stops.
    is_stopped_loop: Vec<bool>,
}

impl Stops {
    /// `votes` has the positions of the blocks that need the active lanes, in order.
    pub fn new(
        blocks: &[Block<'_>],
        votes: &[usize],
        is_in_step: impl Fn(usize, usize) -> bool,
    ) -> Self {
        let (mut stops, mut is_stopped_loop) = (Vec::new(), vec![false; blocks.len()]);
        let mut open_loops: Vec<(usize, usize)> = Vec::new();
        // All lanes run the first block.
        let mut position = 1;
        while let Some(block) = blocks.get(position) {
            let next_vote = votes.get(votes.partition_point(|&vote| vote < position)).copied();
            match block.loop_end.filter(|&end| next_vote.is_some_and(|vote| vote <= end)) {
                Some(end) if is_in_step(position, end) => {
                    stops.push((position, Role::Vote));
                    position = end;
                }
                Some(end) => {
                    let role =
                        if next_vote == Some(position) { Role::Vote } else { Role::LoopStart };
                    stops.push((position, role));
                    open_loops.push((position, end));
                    is_stopped_loop[position] = true;
                }
                None if next_vote == Some(position) => stops.push((position, Role::Vote)),
                None => {}
            }
            while let Some((header, _)) = open_loops.pop_if(|&mut (_, end)| end == position) {
                stops.push((position + 1, Role::LoopEnd(header)));
            }
            position += 1;
        }
        Self { stops, is_deferred: vec![false; blocks.len() + 1], is_stopped_loop }
    }

    pub fn is_empty(&self) -> bool {
        self.stops.is_empty()
    }

    /// The stops that lie just before a block.
    fn before(&self, position: usize) -> Range<usize> {
        let first = self.stops.partition_point(|&(at, _)| at < position);
        first..self.stops.partition_point(|&(at, _)| at <= position)
    }

    pub fn is_stopped_loop(&self, header: usize) -> bool {
        self.is_stopped_loop[header]
    }

    /// The jump from one block to another, if it must pass a stop.
    pub fn jump(&mut self, from: usize, to: usize) -> Option<String> {
        let stop = self.before(from).end;
        let passes =
            if to > from { self.stops.get(stop)?.0 <= to } else { self.is_stopped_loop[to] };
        self.is_deferred[to] |= passes;
        passes.then(|| format!("next = {to}; goto s{stop};"))
    }

    /// Writes the stops before a block. Each leaves by a label `d<stop>`, which
    /// [`Self::write_dispatch`] defines once all jumps are known.
    pub fn write_before(&self, position: usize, text: &mut String) {
        for stop in self.before(position) {
            put!(text, "s{stop}:");
            match self.stops[stop].1 {
                Role::Vote => put!(text, "active = spv_ballot(k, lanes, next == {position});"),
                Role::LoopStart => {}
                Role::LoopEnd(header) => {
                    let start = self.before(header).end - 1;
                    put!(text, "if (spv_ballot(k, lanes, next == {header})) goto s{start};");
                }
            }
            put!(text, "goto d{stop};");
        }
    }

    pub fn write_dispatch(&self, text: &mut String) {
        let exit = self.is_deferred.len() - 1;
        for (stop, &(position, _)) in self.stops.iter().enumerate() {
            let following = self.stops.get(stop + 1);
            put!(text, "d{stop}:");
            for target in position..following.map_or(exit, |&(at, _)| at) {
                if self.is_deferred[target] {
                    put!(text, "if (next == {target}) goto b{target};");
                }
            }
            match following {
                Some(_) => put!(text, "goto s{};", stop + 1),
                None => put!(text, "goto b{exit};"),
            }
        }
    }
}
