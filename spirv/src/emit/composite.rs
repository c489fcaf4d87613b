//! Building, taking apart and choosing between vectors and aggregates.

use spirv::{Op, OpenclStd100Op};

use super::function::{Handled, Writer};
use super::memory::Place;
use super::put;
use super::value::{Lane, Value, aligned_at};
use crate::Result;
use crate::error::{ensure, error};
use crate::instruction::Instruction;
use crate::types::Type;

impl Writer<'_, '_> {
    pub fn composite(&mut self, op: Op, instruction: Instruction<'_>) -> Handled {
        match op {
            Op::Undef | Op::SaveMemoryINTEL => self.assign(instruction, "{}")?,
            Op::CopyObject | Op::ExpectKHR | Op::ArithmeticFenceEXT | Op::FPGARegALTERA => {
                let value = self.operand(instruction, 2)?;
                self.bind(instruction.word(1)?, value);
            }
            Op::CopyLogical => {
                let value = self.operand(instruction, 2)?;
                self.assign(instruction, &value.text)?;
            }
            Op::Select if self.result_type(instruction)?.is_aggregate() => {
                let [choice, a, b] = [2, 3, 4].map(|index| self.operand(instruction, index));
                self.assign(instruction, &format!("{} ? {} : {}", choice?, a?, b?))?;
            }
            Op::Select => {
                return self
                    .map(instruction, 2, |_, [choice, a, b]| format!("{choice} ? {a} : {b}"));
            }
            Op::CompositeConstruct => self.construct(instruction)?,
            Op::CompositeExtract => {
                let whole = self.operand(instruction, 2)?;
                let (ty, place) = self.place_of_part(&whole, instruction.rest(3))?;
                let result = self.result(instruction)?;
                ensure!(result.ty.size == ty.size, Invalid, "the part has another type");
                if whole.ty.is_vector() {
                    put!(self.body, "{result} = {};", whole.lane(instruction.word(3)?)?);
                } else {
                    self.load(&result, &place)?;
                }
            }
            Op::CompositeInsert => {
                let (part, whole) = (self.operand(instruction, 2)?, self.operand(instruction, 3)?);
                let result = self.result(instruction)?;
                put!(self.body, "{result} = {whole};");
                self.insert(&result, instruction.rest(4), &part)?;
            }
            Op::VectorExtractDynamic => {
                let (lanes, index) =
                    (self.operand(instruction, 2)?.lanes()?, self.operand(instruction, 3)?);
                self.assign(instruction, &choose(&lanes, &index.text))?;
            }
            Op::VectorInsertDynamic => {
                let [whole, part, index] = [2, 3, 4].map(|index| self.operand(instruction, index));
                let (whole, part, index) = (whole?, part?, index?);
                return self.fill(instruction, |_, lane| {
                    Ok(format!("{index} == {lane} ? {part} : {}", whole.lane(lane)?))
                });
            }
            Op::VectorShuffle => {
                let lanes = self.joined_lanes(instruction, 2..4)?;
                // An index of all ones leaves the lane undefined.
                return self.fill(instruction, |_, index| {
                    let chosen = instruction.word(4 + index as usize)? as usize;
                    Ok(lanes.get(chosen).unwrap_or(&lanes[0]).to_string())
                });
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The functions of OpenCL.std that choose bits or lanes, of any type.
    pub fn lane_choice(
        &mut self,
        op: OpenclStd100Op,
        instruction: Instruction<'_>,
        first: usize,
    ) -> Handled {
        match op {
            OpenclStd100Op::bitselect => self.map(instruction, first, |scalar, [a, b, choice]| {
                let (a, b, choice) = (a.bits(), b.bits(), choice.bits());
                scalar.with_bits(&format!("({a} & ~{choice}) | ({b} & {choice})"))
            }),
            OpenclStd100Op::select => {
                let test = if self.result_type(instruction)?.is_vector() { "< 0" } else { "!= 0" };
                self.map(instruction, first, |_, [a, b, choice]| {
                    format!("{} {test} ? {b} : {a}", choice.signed())
                })
            }
            OpenclStd100Op::shuffle | OpenclStd100Op::shuffle2 => {
                let end = first + if op == OpenclStd100Op::shuffle { 1 } else { 2 };
                let lanes = self.joined_lanes(instruction, first..end)?;
                self.map(instruction, end, |_, [index]| {
                    choose(&lanes, &format!("{index} % {}", lanes.len()))
                })
            }
            _ => Ok(false),
        }
    }

    pub fn joined_lanes(
        &mut self,
        instruction: Instruction<'_>,
        operands: std::ops::Range<usize>,
    ) -> Result<Vec<Lane>> {
        let mut lanes = Vec::new();
        for index in operands {
            lanes.extend(self.operand(instruction, index)?.lanes()?);
        }
        Ok(lanes)
    }

    fn construct(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let (ty, count) = (self.result_type(instruction)?, instruction.rest(2).len());
        if ty.is_vector() {
            let lanes = self.joined_lanes(instruction, 2..2 + count.min(ty.lanes() as usize))?;
            self.fill(instruction, |_, index| {
                let lane = lanes.get(index as usize);
                lane.map(Lane::to_string).ok_or_else(|| error!(Invalid, "there are too few parts"))
            })?;
            return Ok(());
        }
        let (parts, result) = (self.operands(instruction, 2)?, self.result(instruction)?);
        (0..).zip(&parts).try_for_each(|(index, part)| self.insert(&result, &[index], part))
    }

    /// Sets a part of a value that has just been declared.
    pub fn insert(&mut self, whole: &Value, indices: &[u32], part: &Value) -> Result<()> {
        let (ty, place) = self.place_of_part(whole, indices)?;
        ensure!(part.ty.size == ty.size, Invalid, "the part has another type");
        match indices {
            &[index] if whole.ty.is_vector() => put!(self.body, "{} = {part};", whole.lane(index)?),
            _ => self.store(&place, part)?,
        }
        self.check_size()
    }

    fn place_of_part(&self, whole: &Value, indices: &[u32]) -> Result<(Type, Place)> {
        let (ty, offset) = self.unit.nested_part(whole.ty, indices)?;
        let alignment = aligned_at(whole.ty.value_alignment(), offset);
        Ok((ty, Place::new(format!("((ptr)&{whole} + {offset})"), alignment)))
    }
}

/// Picks a lane without indexing, which would put the vector in memory.
fn choose(lanes: &[Lane], index: &str) -> String {
    let tests =
        lanes.iter().enumerate().skip(1).map(|(at, lane)| format!("{index} == {at} ? {lane} : "));
    tests.chain(lanes.first().map(Lane::to_string)).collect()
}
