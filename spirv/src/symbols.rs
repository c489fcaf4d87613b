//! Resolves each import to the module that defines it.

use std::collections::HashMap;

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
    /// What each symbol with a name stands for, if a module defines it.
    definitions: HashMap<Symbol, Symbol>,
}

impl Symbols {
    pub fn new(units: Vec<Unit>) -> Result<Self> {
        let named = || {
            units.iter().enumerate().flat_map(|(position, unit)| {
                unit.index.functions.keys().chain(&unit.variable_ids).filter_map(move |&id| {
                    let (name, kind) = unit.decorations(id).linkage.as_ref()?;
                    Some((&**name, Symbol { unit: position, id }, *kind))
                })
            })
        };
        let mut by_name = HashMap::new();
        for (name, symbol, kind) in named() {
            // llvm-spirv exports its own helper functions from each module that uses them.
            let is_helper = name.starts_with("spirv.llvm_") && kind == LinkageType::Export;
            let kind = if is_helper { LinkageType::LinkOnceODR } else { kind };
            match (by_name.get(name), kind) {
                (_, LinkageType::Import) | (Some(_), LinkageType::LinkOnceODR) => {}
                (Some((_, LinkageType::Export)), _) => bail!(Link, "{name:?} is defined twice"),
                _ => _ = by_name.insert(name, (symbol, kind)),
            }
        }
        let definitions =
            named().filter_map(|(name, symbol, _)| Some((symbol, by_name.get(name)?.0)));
        Ok(Self { definitions: definitions.collect(), units })
    }

    pub fn is_defined(&self, symbol: Symbol) -> bool {
        self.name(symbol).is_none() || self.definitions.contains_key(&symbol)
    }

    pub fn name(&self, symbol: Symbol) -> Option<&str> {
        self.units[symbol.unit].decorations(symbol.id).linkage.as_ref().map(|(name, _)| &**name)
    }

    /// The definition that a symbol stands for.
    pub fn resolve(&self, symbol: Symbol) -> Result<Symbol> {
        let Some(name) = self.name(symbol) else { return Ok(symbol) };
        let definition = self.definitions.get(&symbol).copied();
        definition.ok_or_else(|| error!(Link, "no module defines {:?}", shortened(name)))
    }
}

/// Keeps a message short, since each global whose initializer needs a missing symbol keeps a copy.
fn shortened(name: &str) -> &str {
    &name[..name.floor_char_boundary(400)]
}
