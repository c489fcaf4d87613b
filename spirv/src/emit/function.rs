//! Writes one function: its signature, its variables, and each instruction through its family.

use std::collections::HashMap;

use spirv::{Op, OpenclStd100Op};

use super::calls::CallGraph;
use super::value::{Known, Lane, Value, aligned_at};
use super::{Translation, put};
use crate::constants::Constant;
use crate::error::{bail, ensure, error};
use crate::instruction::{Id, Instruction};
use crate::module::InstructionSet;
use crate::symbols::Symbol;
use crate::types::{Kind, Scalar, Type};
use crate::unit::Unit;
use crate::{ErrorKind, Result, limits};

/// What a family of instructions answers: `Ok(false)` for an instruction of another family.
pub type Handled = Result<bool>;

pub struct Writer<'t, 'a> {
    pub kernel: &'t mut Translation<'a>,
    pub calls: &'t CallGraph<'a>,
    pub symbol: Symbol,
    pub unit: &'a Unit,
    /// Declarations, and the statements that set constants.
    pub head: String,
    pub body: String,
    values: HashMap<Id, Value>,
    temporaries: usize,
}

impl<'t, 'a> Writer<'t, 'a> {
    pub fn new(kernel: &'t mut Translation<'a>, calls: &'t CallGraph<'a>, symbol: Symbol) -> Self {
        let unit = &kernel.program.symbols.units[symbol.unit];
        let (head, body, values) = Default::default();
        Self { kernel, calls, symbol, unit, head, body, values, temporaries: 0 }
    }

    pub fn write(mut self) -> Result<()> {
        let Some(start) = self.unit.index.body(self.symbol.id).next() else {
            bail!(Invalid, "%{} is called, and is not a function", self.symbol.id);
        };
        let (result, function) = (self.result_type(start)?, self.calls.function(self.symbol));
        let mut signature = format!("FN {} f{}(ITEM", result.name(), function.number);
        if function.needs_lanes {
            signature += ", Lanes lanes";
            put!(self.head, "Lanes active = lanes;");
        }
        if result.kind != Kind::Void {
            self.declare(result, "result".into())?;
        }
        for parameter in parameters(self.unit, self.symbol.id) {
            let (ty, id) = (self.result_type(parameter)?, parameter.word(1)?);
            signature += &format!(", {} v{id}", ty.name());
            self.kernel.reserve_private(ty.size)?;
            self.bind(id, Value::new(ty, format!("v{id}")));
            if self.unit.decorations(id).is_by_value {
                self.copy_parameter(id, self.unit.pointee(ty)?)?;
            }
        }
        self.write_blocks(result)?;
        put!(self.kernel.text, "{signature}) {{\n{}{}}}", self.head, self.body);
        Ok(())
    }

    pub fn instruction(&mut self, instruction: Instruction<'_>) -> Result<()> {
        self.dispatch(instruction).map_err(|cause| match cause.kind {
            ErrorKind::Invalid => {
                error!(Invalid, "{instruction} at word {}: {cause}", instruction.start)
            }
            _ => cause,
        })?;
        self.check_size()
    }

    fn dispatch(&mut self, instruction: Instruction<'_>) -> Result<()> {
        use Op::*;
        let op = instruction.op().ok_or_else(|| instruction.unsupported())?;
        match op {
            Nop
            | Line
            | NoLine
            | LoopMerge
            | SelectionMerge
            | LoopControlINTEL
            | LifetimeStart
            | LifetimeStop
            | AssumeTrueKHR
            | RestoreMemoryINTEL
            | SubgroupBlockPrefetchINTEL => {}
            Phi => self.assign(instruction, &format!("p{}", instruction.word(1)?))?,
            FunctionCall => self.call(instruction)?,
            ExtInst | ExtInstWithForwardRefsKHR => self.extended(instruction)?,
            _ => {
                let is_handled = self.arithmetic(op, instruction)?
                    || self.memory(op, instruction)?
                    || self.conversion(op, instruction)?
                    || self.composite(op, instruction)?
                    || self.bit_operation(op, instruction)?
                    || self.atomic(op, instruction)?
                    || self.group(op, instruction)?;
                if !is_handled {
                    return Err(instruction.unsupported());
                }
            }
        }
        Ok(())
    }

    fn extended(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let code = instruction.word(3)?;
        match self.unit.index.sets.get(&instruction.word(2)?) {
            Some(InstructionSet::Ignored) => Ok(()),
            Some(InstructionSet::OpenCl) => match OpenclStd100Op::from_u32(code) {
                Some(op) => self.opencl(op, instruction, 4),
                None => bail!(Unsupported, "OpExtInst {code} of OpenCL.std is not supported"),
            },
            Some(InstructionSet::Unknown(set)) => {
                bail!(Unsupported, "OpExtInst {code} of {set:?} is not supported")
            }
            None => bail!(Invalid, "the instruction set is unknown"),
        }
    }

    /// Writes a function of OpenCL.std whose arguments start at operand `first`.
    pub fn opencl(
        &mut self,
        op: OpenclStd100Op,
        instruction: Instruction<'_>,
        first: usize,
    ) -> Result<()> {
        if op == OpenclStd100Op::printf {
            return self.printf(instruction);
        }
        let is_handled = self.vector_access(op, instruction, first)?
            || self.lane_choice(op, instruction, first)?
            || self.integer_function(op, instruction, first)?
            || self.real_function(op, instruction, first)?;
        ensure!(is_handled, Unsupported, "OpExtInst {op:?} of OpenCL.std is not supported");
        Ok(())
    }

    pub fn check_size(&self) -> Result<()> {
        let (size, most) =
            (self.kernel.text.len() + self.head.len() + self.body.len(), limits::SOURCE_BYTES);
        ensure!(size <= most, TooLarge, "the kernel's C++ has more than {most} bytes");
        Ok(())
    }

    pub fn result_type(&self, instruction: Instruction<'_>) -> Result<Type> {
        self.unit.ty(instruction.word(0)?)
    }

    pub fn bind(&mut self, id: Id, value: Value) {
        self.values.insert(id, value);
    }

    pub fn declare(&mut self, ty: Type, name: String) -> Result<Value> {
        ensure!(ty.kind != Kind::Void, Invalid, "a value has the type void");
        self.kernel.reserve_private(ty.size)?;
        put!(self.head, "{} {name};", ty.name());
        Ok(Value::new(ty, name))
    }

    pub fn temporary(&mut self, ty: Type) -> Result<Value> {
        self.temporaries += 1;
        self.declare(ty, format!("t{}", self.temporaries))
    }

    /// Declares an instruction's result, for the caller to set.
    pub fn result(&mut self, instruction: Instruction<'_>) -> Result<Value> {
        let id = instruction.word(1)?;
        let value = self.declare(self.result_type(instruction)?, format!("v{id}"))?;
        self.bind(id, value.clone());
        Ok(value)
    }

    pub fn assign(&mut self, instruction: Instruction<'_>, expression: &str) -> Result<()> {
        let result = self.result(instruction)?;
        put!(self.body, "{result} = {expression};");
        Ok(())
    }

    /// Sets each lane of the result to what `lane` gives for its type and index.
    pub fn fill(
        &mut self,
        instruction: Instruction<'_>,
        mut lane: impl FnMut(Scalar, u32) -> Result<String>,
    ) -> Handled {
        let result = self.result(instruction)?;
        for (index, target) in (0..).zip(result.lanes()?) {
            put!(self.body, "{target} = {};", lane(target.scalar, index)?);
        }
        Ok(true)
    }

    /// Sets each lane of the result from that lane of the `N` operands from `first` on.
    pub fn map<const N: usize>(
        &mut self,
        instruction: Instruction<'_>,
        first: usize,
        lane: impl Fn(Scalar, &[Lane; N]) -> String,
    ) -> Handled {
        let operands = (first..first + N).map(|index| self.operand(instruction, index));
        let operands: Vec<Value> = operands.collect::<Result<_>>()?;
        self.fill(instruction, |scalar, index| {
            let lanes = operands.iter().map(|operand| operand.lane(index));
            let lanes: Vec<Lane> = lanes.collect::<Result<_>>()?;
            Ok(lane(scalar, lanes.first_chunk().expect("there are N operands")))
        })
    }

    /// The same, for a number that is still to be rounded or truncated to the result's type.
    pub fn compute<const N: usize>(
        &mut self,
        instruction: Instruction<'_>,
        first: usize,
        number: impl Fn(&[Lane; N]) -> String,
    ) -> Handled {
        self.map(instruction, first, |scalar, lanes| scalar.narrow(&number(lanes)))
    }

    pub fn operand(&mut self, instruction: Instruction<'_>, index: usize) -> Result<Value> {
        self.value(instruction.word(index)?)
    }

    pub fn scalar_operand(&mut self, instruction: Instruction<'_>, index: usize) -> Result<Lane> {
        self.operand(instruction, index)?.lane(0)
    }

    pub fn operands(&mut self, instruction: Instruction<'_>, first: usize) -> Result<Vec<Value>> {
        instruction.rest(first).iter().map(|&id| self.value(id)).collect()
    }

    pub fn value(&mut self, id: Id) -> Result<Value> {
        if let Some(value) = self.values.get(&id) {
            return Ok(value.clone());
        }
        let (ty, constant) = self.unit.constant(id)?;
        let value = match ty.kind {
            Kind::Scalar(scalar) => self.scalar_constant(scalar, constant)?,
            _ => self.composite_constant(id, ty)?,
        };
        self.bind(id, value.clone());
        self.check_size()?;
        Ok(value)
    }

    fn scalar_constant(&mut self, scalar: Scalar, constant: &Constant) -> Result<Value> {
        let (text, known) = match *constant {
            Constant::Bits(bits) => (scalar.literal(bits), Known::Number(bits)),
            Constant::Address { variable, offset } => {
                let symbol = Symbol { id: variable, ..self.symbol };
                let start = match self.unit.decorations(variable).built_in {
                    Some(built_in) => self.built_in(built_in, self.unit.variable(variable)?.ty)?,
                    None => self.kernel.address(symbol)?,
                };
                let address = if offset == 0 { start } else { format!("{start} + {offset}ll") };
                let text = match scalar {
                    Scalar::Pointer { .. } => format!("({address})"),
                    _ => format!("({})", scalar.with_bits(&format!("(u64)({address})"))),
                };
                (text, Known::Address(symbol, offset))
            }
            Constant::Composite(_) => bail!(Invalid, "a scalar has parts"),
        };
        Ok(Value { ty: scalar.into(), text, known: Some(known) })
    }

    fn composite_constant(&mut self, id: Id, ty: Type) -> Result<Value> {
        let value = self.declare(ty, format!("v{id}"))?;
        put!(self.head, "{value} = {{}};");
        let (unit, mut budget) = (self.unit, std::mem::take(&mut self.kernel.constant_parts));
        unit.visit_scalars((id, ty), 0, &mut budget, &mut |offset, scalar, part| {
            let part = self.scalar_constant(scalar, part)?.lane(0)?;
            let statement = match ty.kind {
                Kind::Vector(..) => format!("{value}.e[{}] = {part};", offset / scalar.size()),
                _ => {
                    let alignment = aligned_at(ty.value_alignment(), offset);
                    super::memory::store_lane(
                        &format!("((ptr)&{value} + {offset})"),
                        alignment,
                        &part,
                    )
                }
            };
            put!(self.head, "{statement}");
            self.check_size()
        })?;
        self.kernel.constant_parts = budget;
        Ok(value)
    }
}

pub fn parameters(unit: &Unit, function: Id) -> impl Iterator<Item = Instruction<'_>> {
    let before_blocks = unit.index.body(function).take_while(|each| each.op() != Some(Op::Label));
    before_blocks.filter(|each| each.op() == Some(Op::FunctionParameter))
}
