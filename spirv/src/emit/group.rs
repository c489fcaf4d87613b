//! Barriers, and the operations of work-groups and sub-groups.
//!
//! A sub-group is `SUB_GROUP` work-items in a row, and a set of its lanes is a mask, `Lanes`. A
//! uniform operation takes all the sub-group's members, and a non-uniform one those in `active`.

use spirv::{GroupOperation, Op, Scope};

use super::function::{Handled, Writer};
use super::put;
use super::value::{Lane, Value, word_name};
use crate::Result;
use crate::error::bail;
use crate::instruction::Instruction;
use crate::types::{Kind, Scalar};
use crate::unit::Unit;

const MEMBERS: &str = "spv_members(k)";

/// Whether an instruction may be run by some of a sub-group's lanes, and makes those meet.
pub fn is_non_uniform(unit: &Unit, instruction: Instruction<'_>) -> bool {
    use Op::*;
    let Some(op) = instruction.op() else { return false };
    match op {
        // libsycl's barrier for part of a sub-group is only this fence: it expects lockstep.
        MemoryBarrier => {
            instruction.word(0).and_then(|id| unit.number(id)) == Ok(Scope::Subgroup as u64)
        }
        GroupNonUniformInverseBallot
        | GroupNonUniformBallotBitExtract
        | GroupNonUniformBallotBitCount
        | GroupNonUniformBallotFindLSB
        | GroupNonUniformBallotFindMSB => false,
        GroupNonUniformRotateKHR
        | SubgroupShuffleINTEL
        | SubgroupShuffleDownINTEL
        | SubgroupShuffleUpINTEL
        | SubgroupShuffleXorINTEL => true,
        _ => {
            (GroupNonUniformElect as u32..=GroupNonUniformLogicalXor as u32).contains(&(op as u32))
        }
    }
}

/// A reduction's operation on two values, and the bits of its identity.
pub fn combine(op: Op, a: &Lane, b: &Lane) -> Option<(String, u64)> {
    use Op::*;
    let scalar = a.scalar;
    let integers = |sign: &str| format!("{} {sign} {}", a.unsigned(), b.unsigned());
    let extreme = |name: &str, is_signed| {
        format!("{name}({}, {})", a.integer(is_signed), b.integer(is_signed))
    };
    let reals = |name: &str| format!("{name}({}, {})", a.real(), b.real());
    let (infinity, sign) = (scalar.infinity(), scalar.sign_bit());
    let (number, identity) = match op {
        GroupIAdd | GroupNonUniformIAdd => (integers("+"), 0),
        GroupIMulKHR | GroupNonUniformIMul => (integers("*"), 1),
        GroupFAdd | GroupNonUniformFAdd => (format!("{} + {}", a.real(), b.real()), 0),
        GroupFMulKHR | GroupNonUniformFMul => {
            (reals("spv_unfused_product"), infinity >> 1 & infinity)
        }
        GroupUMin | GroupNonUniformUMin => (extreme("spv_min", false), scalar.mask()),
        GroupUMax | GroupNonUniformUMax => (extreme("spv_max", false), 0),
        GroupSMin | GroupNonUniformSMin => (extreme("spv_min", true), sign - 1),
        GroupSMax | GroupNonUniformSMax => (extreme("spv_max", true), sign),
        GroupFMin | GroupNonUniformFMin => (reals("spv_fmin"), infinity),
        GroupFMax | GroupNonUniformFMax => (reals("spv_fmax"), sign | infinity),
        GroupBitwiseAndKHR
        | GroupLogicalAndKHR
        | GroupNonUniformBitwiseAnd
        | GroupNonUniformLogicalAnd => (integers("&"), scalar.mask()),
        GroupBitwiseOrKHR
        | GroupLogicalOrKHR
        | GroupNonUniformBitwiseOr
        | GroupNonUniformLogicalOr => (integers("|"), 0),
        GroupBitwiseXorKHR
        | GroupLogicalXorKHR
        | GroupNonUniformBitwiseXor
        | GroupNonUniformLogicalXor => (integers("^"), 0),
        _ => return None,
    };
    Some((scalar.narrow(&number), identity))
}

impl Writer<'_, '_> {
    pub fn group(&mut self, op: Op, instruction: Instruction<'_>) -> Handled {
        let is_non_uniform = is_non_uniform(self.unit, instruction);
        if op == Op::MemoryBarrier && !is_non_uniform {
            let (scope, order) = (self.operand(instruction, 0)?, self.operand(instruction, 1)?);
            put!(self.body, "spv_fence({scope}, {order});");
            return Ok(true);
        }
        let lanes = if is_non_uniform { "active" } else { MEMBERS };
        let is_handled = self.barrier(op, instruction)?
            || self.vote(op, instruction, lanes)?
            || self.ballot_query(op, instruction)?
            || self.shuffle(op, instruction, lanes)?
            || self.reduction(op, instruction, lanes)?
            || self.group_memory(op, instruction)?;
        self.kernel.uses.waits |= is_handled;
        Ok(is_handled)
    }

    /// Whether an operand is the scope of a work-group, and not of a sub-group.
    fn is_work_group(&mut self, instruction: Instruction<'_>, index: usize) -> Result<bool> {
        match self
            .operand(instruction, index)?
            .number()
            .and_then(|scope| Scope::from_u32(scope as u32))
        {
            Some(Scope::Workgroup) => Ok(true),
            Some(Scope::Subgroup) => Ok(false),
            _ => bail!(Unsupported, "{instruction} is supported for a work-group or a sub-group"),
        }
    }

    fn barrier(&mut self, op: Op, instruction: Instruction<'_>) -> Handled {
        match op {
            Op::MemoryBarrier => put!(self.body, "spv_sync(k, active);"),
            // Waiting for all at the second half of a split barrier keeps its promise.
            Op::ControlBarrierArriveINTEL => {}
            Op::ControlBarrier | Op::ControlBarrierWaitINTEL => {
                let [group, scope, order] = [0, 1, 2].map(|index| self.operand(instruction, index));
                let (group, scope, order) = (group?, scope?, order?);
                // libsycl launches a kernel with a root-group barrier as a single group.
                if group.number().is_some_and(|scope| scope != Scope::Device as u64) {
                    self.is_work_group(instruction, 0)?;
                }
                put!(self.body, "spv_control_barrier(k, {group}, {scope}, {order});");
            }
            Op::GroupWaitEvents => {
                let group = self.operand(instruction, 0)?;
                put!(self.body, "spv_control_barrier(k, {group}, {group}, 0);");
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn vote(&mut self, op: Op, instruction: Instruction<'_>, lanes: &str) -> Handled {
        use Op::*;
        match op {
            GroupAll | GroupAny | GroupNonUniformAll | GroupNonUniformAny => {
                let is_work_group = self.is_work_group(instruction, 2)?;
                self.kernel.uses.scratch |= is_work_group;
                let any = match is_work_group {
                    true => "spv_group_any(k".to_owned(),
                    false => format!("spv_ballot(k, {lanes}"),
                };
                let not = if matches!(op, GroupAll | GroupNonUniformAll) { "!" } else { "" };
                self.compute(instruction, 3, |[a]| format!("{not}{any}, {not}{a})"))
            }
            GroupNonUniformElect => self
                .compute(instruction, 3, |[]| "spv_lane(k) == spv_trailing_zeros(active)".into()),
            GroupNonUniformAllEqual => {
                let value = self.operand(instruction, 3)?;
                let differs = value.lanes()?.into_iter().map(|own| {
                    let first =
                        format!("spv_shuffle(k, active, {own}, spv_trailing_zeros(active))");
                    format!("({} != {})", Lane::new(own.scalar, first).real(), own.real())
                });
                let differs = differs.collect::<Vec<_>>().join(" | ");
                self.compute(instruction, 3, |[]| format!("!spv_ballot(k, active, {differs})"))
            }
            GroupNonUniformBallot => {
                let (predicate, ballot) =
                    (self.operand(instruction, 3)?, self.temporary(Scalar::U64.into())?);
                put!(self.body, "{ballot} = spv_ballot(k, active, {predicate});");
                self.fill(instruction, |scalar, index| {
                    Ok(scalar.narrow(&if index < 2 {
                        format!("{ballot} >> {}", 32 * index)
                    } else {
                        "0".into()
                    }))
                })
            }
            _ => Ok(false),
        }
    }

    fn ballot_query(&mut self, op: Op, instruction: Instruction<'_>) -> Handled {
        use Op::*;
        let index = match op {
            GroupNonUniformBallotBitCount => 4,
            GroupNonUniformInverseBallot
            | GroupNonUniformBallotBitExtract
            | GroupNonUniformBallotFindLSB
            | GroupNonUniformBallotFindMSB => 3,
            _ => return Ok(false),
        };
        let words = self.operand(instruction, index)?;
        let ballot = format!("(((u64){} << 32 | {}) & {MEMBERS})", words.lane(1)?, words.lane(0)?);
        let number = match op {
            GroupNonUniformInverseBallot => format!("{ballot} >> spv_lane(k) & 1"),
            GroupNonUniformBallotBitExtract => {
                format!("{ballot} >> ({} & 63) & 1", self.operand(instruction, 4)?)
            }
            GroupNonUniformBallotFindLSB => format!("spv_trailing_zeros({ballot})"),
            GroupNonUniformBallotFindMSB => format!("63 - spv_leading_zeros({ballot})"),
            _ => {
                let count = match GroupOperation::from_u32(instruction.word(3)?) {
                    Some(GroupOperation::InclusiveScan) => "spv_lane(k) + 1",
                    Some(GroupOperation::ExclusiveScan) => "spv_lane(k)",
                    _ => "64",
                };
                format!("spv_count_ones({ballot} & spv_ones({count}))")
            }
        };
        self.compute(instruction, 2, |[]| number.clone())
    }

    fn shuffle(&mut self, op: Op, instruction: Instruction<'_>, lanes: &str) -> Handled {
        use Op::*;
        if op == GroupBroadcast && self.is_work_group(instruction, 2)? {
            return self.group_broadcast(instruction);
        }
        let mut operand =
            |index| self.operand(instruction, index).map(|value| format!("(u32){value}"));
        let (value, source) = match op {
            GroupBroadcast | GroupNonUniformBroadcast | GroupNonUniformShuffle => (3, operand(4)?),
            GroupNonUniformBroadcastFirst => (3, "spv_trailing_zeros(active)".into()),
            GroupNonUniformShuffleXor => (3, format!("spv_lane(k) ^ {}", operand(4)?)),
            GroupNonUniformShuffleUp => (3, format!("spv_lane(k) - {}", operand(4)?)),
            GroupNonUniformShuffleDown => (3, format!("spv_lane(k) + {}", operand(4)?)),
            GroupNonUniformRotateKHR => {
                let size = if instruction.optional(5).is_some() {
                    operand(5)?
                } else {
                    "SUB_GROUP".into()
                };
                let within = format!("(spv_lane(k) + {}) & ({size} - 1)", operand(4)?);
                (3, format!("(spv_lane(k) & ~({size} - 1)) | ({within})"))
            }
            SubgroupShuffleINTEL => (2, operand(3)?),
            SubgroupShuffleXorINTEL => (2, format!("spv_lane(k) ^ {}", operand(3)?)),
            SubgroupShuffleDownINTEL => {
                return self.map(instruction, 2, |_, [own, next, by]| {
                    format!("spv_shuffle_either(k, active, {own}, {next}, spv_lane(k) + {by})")
                });
            }
            SubgroupShuffleUpINTEL => {
                return self.map(instruction, 2, |_, [previous, own, by]| {
                    format!("spv_shuffle_either(k, active, {own}, {previous}, spv_lane(k) - {by})")
                });
            }
            _ => return Ok(false),
        };
        self.map(instruction, value, |_, [own]| format!("spv_shuffle(k, {lanes}, {own}, {source})"))
    }

    fn group_broadcast(&mut self, instruction: Instruction<'_>) -> Handled {
        let id: Value = self.operand(instruction, 4)?;
        let is_source = match id.ty.kind {
            Kind::Vector(..) => {
                let tests = (0..3)
                    .zip(id.lanes()?)
                    .map(|(axis, id)| format!("spv_local_id(k, {axis}) == {id}"));
                tests.collect::<Vec<_>>().join(" && ")
            }
            _ => format!("spv_local_index(k) == {id}"),
        };
        self.kernel.uses.scratch = true;
        self.map(instruction, 3, |_, [own]| format!("spv_group_broadcast(k, {own}, {is_source})"))
    }

    fn reduction(&mut self, op: Op, instruction: Instruction<'_>, lanes: &str) -> Handled {
        let operands = |scalar| ["a", "b"].map(|name| Lane::new(scalar, name));
        let [a, b] = operands(Scalar::Bool);
        if combine(op, &a, &b).is_none() {
            return Ok(false);
        }
        let scalar = self.result_type(instruction)?.scalar()?;
        let [a, b] = operands(scalar);
        let Some((combined, identity)) = combine(op, &a, &b) else { return Ok(false) };
        let (name, identity) = (scalar.name(), scalar.literal(identity));
        let function = format!("[]({name} a, {name} b) {{ return {combined}; }}");
        let (kind, lanes) = match GroupOperation::from_u32(instruction.word(3)?) {
            Some(GroupOperation::Reduce) => ("reduce", lanes.to_owned()),
            Some(GroupOperation::InclusiveScan) => ("inclusive_scan", lanes.to_owned()),
            Some(GroupOperation::ExclusiveScan) => ("exclusive_scan", lanes.to_owned()),
            Some(GroupOperation::ClusteredReduce) => {
                ("reduce", format!("{lanes} & spv_cluster(k, {})", self.operand(instruction, 5)?))
            }
            _ => bail!(Unsupported, "a partitioned {instruction} is not supported"),
        };
        let is_work_group = self.is_work_group(instruction, 2)?;
        self.kernel.uses.scratch |= is_work_group;
        self.map(instruction, 4, |_, [own]| match is_work_group {
            true => format!("spv_group_{kind}<{name}>(k, {own}, {identity}, {function})"),
            false => format!("spv_lanes_{kind}<{name}>(k, {lanes}, {own}, {identity}, {function})"),
        })
    }

    /// Loads, stores and copies that a group shares out among its work-items.
    fn group_memory(&mut self, op: Op, instruction: Instruction<'_>) -> Handled {
        let element = |pointer: &Value, scalar: Scalar, index: u32| {
            format!("(({} *){pointer})[spv_lane(k) + {index} * SUB_GROUP]", scalar.name())
        };
        match op {
            Op::SubgroupBlockReadINTEL => {
                let pointer = self.operand(instruction, 2)?;
                self.fill(instruction, |scalar, index| Ok(element(&pointer, scalar, index)))?;
            }
            Op::SubgroupBlockWriteINTEL => {
                let pointer = self.operand(instruction, 0)?;
                for (index, lane) in (0..).zip(self.operand(instruction, 1)?.lanes()?) {
                    put!(self.body, "{} = {lane};", element(&pointer, lane.scalar, index));
                }
            }
            Op::GroupAsyncCopy => {
                let operands = self.operands(instruction, 3)?;
                let [to, from, count, stride, event] = &operands[..] else {
                    bail!(Invalid, "it needs six operands");
                };
                let ty = self.unit.pointee(to.ty)?;
                // The stride is that of the side in global memory.
                let strides = match to.ty.pointer()?.0 {
                    spirv::StorageClass::Workgroup => format!("1, {stride}"),
                    _ => format!("{stride}, 1"),
                };
                let word = ty.alignment.min(8);
                let element =
                    format!("spv_array<{}, {}, {word}>", word_name(word), (ty.size / word).max(1));
                let is_work_group = self.is_work_group(instruction, 2)?;
                put!(
                    self.body,
                    "spv_group_copy<{element}>(k, {is_work_group}, {to}, {from}, {count}, {strides});"
                );
                self.assign(instruction, &event.text)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
