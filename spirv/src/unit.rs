//! A module with its types, constants and global variables evaluated.
//!
//! A declaration that cannot be evaluated keeps its error, which reaches only the kernels that use
//! it.

use std::collections::HashMap;
use std::sync::Arc;

use spirv::{Op, StorageClass};

use crate::constants::Constant;
use crate::decorations::{Decorations, MAX_ALIGNMENT};
use crate::error::{bail, ensure};
use crate::instruction::{Id, Instruction};
use crate::module::Index;
use crate::types::Type;
use crate::{Module, Result};

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub class: StorageClass,
    pub ty: Type,
    pub alignment: u64,
    pub initializer: Option<Id>,
}

#[derive(Debug)]
pub struct Unit {
    pub index: Arc<Index>,
    /// The type and the offset of each struct's members.
    pub members: HashMap<Id, Vec<(Id, u64)>>,
    /// The global variables, in order. Each is also a constant: its address.
    pub variable_ids: Vec<Id>,
    variables: HashMap<Id, Variable>,
    types: HashMap<Id, Result<Type>>,
    constants: HashMap<Id, Result<(Type, Constant)>>,
}

impl Unit {
    pub fn new(module: &Module) -> Result<Self> {
        let mut unit = Self {
            index: module.index.clone(),
            members: HashMap::new(),
            variable_ids: Vec::new(),
            variables: HashMap::new(),
            types: HashMap::new(),
            constants: HashMap::new(),
        };
        let mut last = 0;
        for instruction in module.index.declarations() {
            let Some(op) = instruction.op() else { continue };
            match op {
                Op::ConstantCompositeContinuedINTEL | Op::SpecConstantCompositeContinuedINTEL => {
                    if let Some(Ok((_, Constant::Composite(parts)))) = unit.constants.get_mut(&last)
                    {
                        parts.extend(instruction.rest(0));
                    }
                }
                Op::TypeStructContinuedINTEL => {
                    unit.types.insert(last, Err(instruction.unsupported()));
                }
                _ if op.is_type() => {
                    last = instruction.word(0)?;
                    // `OpTypeForwardPointer` declares a pointer a first time.
                    let is_new = unit.types.get(&last).is_none_or(|earlier| {
                        op == Op::TypePointer
                            && earlier.as_ref().is_ok_and(|ty| ty.pointer().is_ok())
                    });
                    ensure!(is_new, Invalid, "%{last} is defined twice");
                    let declared = unit.declare_type(op, instruction);
                    unit.types.insert(last, declared);
                }
                _ => {
                    last = instruction.word(1)?;
                    let declared = match op {
                        Op::Variable => unit.declare_variable(instruction),
                        _ => unit.declare_constant(op, instruction, &module.specialization),
                    };
                    let earlier = unit.constants.insert(last, declared);
                    ensure!(earlier.is_none(), Invalid, "%{last} is defined twice");
                }
            }
        }
        Ok(unit)
    }

    fn declare_variable(&mut self, instruction: Instruction<'_>) -> Result<(Type, Constant)> {
        let (pointer, id) = (self.ty(instruction.word(0)?)?, instruction.word(1)?);
        self.variables.insert(id, self.decode_variable(instruction)?);
        self.variable_ids.push(id);
        Ok((pointer, Constant::Address { variable: id, offset: 0 }))
    }

    /// Decodes an `OpVariable`, inside a function or outside.
    pub fn decode_variable(&self, instruction: Instruction<'_>) -> Result<Variable> {
        let pointer = self.ty(instruction.word(0)?)?;
        let (class, ty) = (pointer.pointer()?.0, self.pointee(pointer)?);
        let alignment = self.alignment(instruction.word(1)?, ty);
        Ok(Variable { class, ty, alignment, initializer: instruction.optional(3) })
    }

    /// The alignment of the object of type `ty` that `pointer` is declared to point to.
    pub fn alignment(&self, pointer: Id, ty: Type) -> u64 {
        let decorations = self.decorations(pointer);
        let by_id = decorations.alignment_id.and_then(|id| self.number(id).ok());
        let by_id = by_id.filter(|&bytes| bytes.is_power_of_two() && bytes <= MAX_ALIGNMENT.into());
        ty.alignment.max(decorations.alignment.map(u64::from).or(by_id).unwrap_or(1))
    }

    pub fn decorations(&self, id: Id) -> &Decorations {
        self.index.decorations(id)
    }

    pub fn ty(&self, id: Id) -> Result<Type> {
        match self.types.get(&id) {
            Some(declared) => declared.clone(),
            None => bail!(Invalid, "%{id} is not a known type"),
        }
    }

    pub fn constant(&self, id: Id) -> Result<(Type, &Constant)> {
        match self.constants.get(&id) {
            Some(Ok((ty, constant))) => Ok((*ty, constant)),
            Some(Err(error)) => Err(error.clone()),
            None if self.index.functions.contains_key(&id) => {
                bail!(Unsupported, "a pointer to an OpFunction is not supported")
            }
            None => bail!(Invalid, "%{id} is used before it is defined"),
        }
    }

    pub fn variable(&self, id: Id) -> Result<Variable> {
        match self.variables.get(&id) {
            Some(variable) => Ok(*variable),
            None => bail!(Invalid, "%{id} is not a global variable"),
        }
    }
}
