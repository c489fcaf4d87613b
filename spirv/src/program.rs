//! Linked modules.

use std::collections::HashMap;

use crate::data::{self, Data, Places};
use crate::error::bail;
use crate::symbols::{Symbol, Symbols};
use crate::unit::Unit;
use crate::{Kernel, Module, Options, Result, emit};

/// Linked modules. Threads may translate its kernels at once.
#[derive(Debug)]
pub struct Program {
    pub(crate) symbols: Symbols,
    pub(crate) places: Places,
    data: Data,
    kernel_names: Vec<String>,
    kernels: HashMap<String, Symbol>,
}

impl Program {
    /// An import that no module defines is no error here: it fails the kernels that use it.
    pub fn link(modules: &[Module]) -> Result<Self> {
        let symbols = Symbols::new(modules.iter().map(Unit::new).collect::<Result<_>>()?)?;
        let (data, places) = data::lay_out(&symbols)?;
        let (mut kernel_names, mut kernels) = (Vec::new(), HashMap::new());
        for (unit, module) in modules.iter().enumerate() {
            for &(ref name, id) in &module.index.kernels {
                // A kernel that is a template's instance may be in several modules.
                kernels.entry(name.clone()).or_insert_with(|| {
                    kernel_names.push(name.clone());
                    Symbol { unit, id }
                });
            }
        }
        Ok(Self { symbols, places, data, kernel_names, kernels })
    }

    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.kernel_names.iter().map(String::as_str)
    }

    pub fn data(&self) -> &Data {
        &self.data
    }

    pub fn translate(&self, name: &str, options: &Options) -> Result<Kernel> {
        match self.kernels.get(name) {
            Some(&kernel) => emit::kernel(self, kernel, options),
            None => bail!(NoSuchKernel, "the program has no kernel {name:?}"),
        }
    }
}
