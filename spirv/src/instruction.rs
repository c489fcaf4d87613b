//! The framing of instructions, and checked access to their operands.

use std::{fmt, iter};

use spirv::Op;

use crate::error::{bail, error};
use crate::{Error, Result};

pub type Id = u32;

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    /// The index of its first word.
    pub start: usize,
    code: u32,
    operands: &'a [u32],
}

/// The instructions in `words[start..]`, up to the first that does not fit.
pub fn instructions(words: &[u32], mut start: usize) -> impl Iterator<Item = Instruction<'_>> {
    iter::from_fn(move || {
        let first = *words.get(start)?;
        let operands = words.get(start + 1..start + (first >> 16) as usize)?;
        let instruction = Instruction { start, code: first & 0xffff, operands };
        start = instruction.end();
        Some(instruction)
    })
}

impl<'a> Instruction<'a> {
    /// `None` for an opcode that is newer than the `spirv` crate.
    pub fn op(self) -> Option<Op> {
        Op::from_u32(self.code)
    }

    pub fn end(self) -> usize {
        self.start + 1 + self.operands.len()
    }

    /// Operands count from 0, and include the result's type and id.
    pub fn word(self, index: usize) -> Result<u32> {
        self.optional(index).ok_or_else(|| error!(Invalid, "{self} has too few operands"))
    }

    pub fn optional(self, index: usize) -> Option<u32> {
        self.operands.get(index).copied()
    }

    pub fn rest(self, index: usize) -> &'a [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    /// A literal string, and the index of the operand after it.
    pub fn string(self, index: usize) -> Result<(String, usize)> {
        let bytes = self.rest(index).iter().flat_map(|word| word.to_le_bytes());
        let bytes: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
        let next = index + bytes.len() / 4 + 1;
        if next > self.operands.len() {
            bail!(Invalid, "a string in {self} has no end");
        }
        Ok((String::from_utf8_lossy(&bytes).into_owned(), next))
    }

    pub fn unsupported(self) -> Error {
        error!(Unsupported, "{self} is not supported")
    }
}

/// A literal number of one or two words.
pub fn number(words: &[u32]) -> u64 {
    words.iter().take(2).rfold(0, |high, &low| high << 32 | u64::from(low))
}

impl fmt::Display for Instruction<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.op() {
            Some(op) => write!(formatter, "Op{op:?}"),
            None => write!(formatter, "opcode {}", self.code),
        }
    }
}
