//! Resolves each import to the module that defines it.

use std::collections::HashMap;
use std::sync::Arc;

use spirv::LinkageType;

use crate::Result;
use crate::error::{bail, error};
use crate::instruction::Id;
use crate::unit::Unit;

/// A function or a global variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol {
    pub unit: usize,
    pub id: Id,
}

#[derive(Debug)]
pub struct Symbols {
    pub units: Vec<Unit>,
    definitions: HashMap<Arc<str>, (Symbol, LinkageType)>,
}

impl Symbols {
    pub fn new(units: Vec<Unit>) -> Result<Self> {
        let mut definitions = HashMap::new();
        for (position, unit) in units.iter().enumerate() {
            for &id in unit.index.functions.keys().chain(&unit.variable_ids) {
                let Some((name, kind)) = &unit.decorations(id).linkage else { continue };
                // llvm-spirv exports its own helper functions from each module that uses them.
                let is_helper = name.starts_with("spirv.llvm_") && *kind == LinkageType::Export;
                let kind = if is_helper { &LinkageType::LinkOnceODR } else { kind };
                match (definitions.get(name), kind) {
                    (_, LinkageType::Import) | (Some(_), LinkageType::LinkOnceODR) => {}
                    (Some((_, LinkageType::Export)), _) => bail!(Link, "{name:?} is defined twice"),
                    _ => {
                        _ = definitions.insert(name.clone(), (Symbol { unit: position, id }, *kind))
                    }
                }
            }
        }
        Ok(Self { units, definitions })
    }

    pub fn name(&self, symbol: Symbol) -> Option<&str> {
        self.units[symbol.unit].decorations(symbol.id).linkage.as_ref().map(|(name, _)| &**name)
    }

    /// The definition that a symbol stands for.
    pub fn resolve(&self, symbol: Symbol) -> Result<Symbol> {
        let Some(name) = self.name(symbol) else { return Ok(symbol) };
        let definition = self.definitions.get(name).map(|&(definition, _)| definition);
        definition.ok_or_else(|| error!(Link, "no module defines {name:?}"))
    }
}
