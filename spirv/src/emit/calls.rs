//! Finds the functions that a kernel reaches.

use std::collections::HashMap;

use spirv::Op;

use super::{group, intrinsic};
use crate::error::{bail, ensure};
use crate::instruction::Instruction;
use crate::module::ASSERT_HANDLER;
use crate::symbols::{Symbol, Symbols};
use crate::{Result, limits};

#[derive(Clone, Copy)]
pub struct Function {
    /// It is called `f<number>`.
    pub number: usize,
    /// Whether it or a callee has a non-uniform operation. It then takes the active lanes.
    pub needs_lanes: bool,
}

pub enum Callee<'a> {
    Defined(Symbol),
    Intrinsic(&'a str),
}

pub struct CallGraph<'a> {
    symbols: &'a Symbols,
    order: Vec<Symbol>,
    /// `None` while a function's callees are being visited.
    functions: HashMap<Symbol, Option<Function>>,
}

impl<'a> CallGraph<'a> {
    pub fn of(symbols: &'a Symbols, kernel: Symbol) -> Result<Self> {
        let mut graph = Self { symbols, order: Vec::new(), functions: [(kernel, None)].into() };
        let body = |function: Symbol| symbols.units[function.unit].index.body(function.id);
        let mut stack = vec![(kernel, body(kernel))];
        let mut count = 0;
        while let Some((caller, rest)) = stack.last_mut() {
            let caller = *caller;
            let Some(instruction) = rest.next() else {
                let needs_lanes = body(caller).any(|each| graph.needs_lanes(caller.unit, each));
                let function = Function { number: graph.order.len(), needs_lanes };
                graph.functions.insert(caller, Some(function));
                graph.order.push(caller);
                stack.pop();
                continue;
            };
            count += 1;
            let most = limits::INSTRUCTIONS;
            ensure!(count <= most, TooLarge, "the kernel has more than {most} instructions");
            if instruction.op() == Some(Op::FunctionCall)
                && let Callee::Defined(callee) = graph.callee(caller.unit, instruction)?
            {
                match graph.functions.get(&callee) {
                    Some(Some(_)) => {}
                    Some(None) => bail!(Unsupported, "a recursive OpFunctionCall is not supported"),
                    None => {
                        graph.functions.insert(callee, None);
                        stack.push((callee, body(callee)));
                    }
                }
            }
        }
        Ok(graph)
    }

    pub fn callees_first(&self) -> &[Symbol] {
        &self.order
    }

    pub fn function(&self, symbol: Symbol) -> Function {
        self.functions[&symbol].expect("a function's callees are visited before it")
    }

    pub fn callee(&self, unit: usize, call: Instruction<'_>) -> Result<Callee<'a>> {
        let symbol = Symbol { unit, id: call.word(2)? };

        let is_handler = self.symbols.units[unit].index.assert_handler == Some(symbol.id);
        match self.symbols.name(symbol).or(is_handler.then_some(ASSERT_HANDLER)) {
            Some(name) if intrinsic::stands_in_for(name, self.symbols.is_defined(symbol)) => {
                Ok(Callee::Intrinsic(name))
            }
            _ => self.symbols.resolve(symbol).map(Callee::Defined),
        }
    }

    /// Whether an instruction must know which lanes of its sub-group run it.
    pub fn needs_lanes(&self, unit: usize, instruction: Instruction<'_>) -> bool {
        match instruction.op() {
            Some(Op::FunctionCall) => matches!(
                self.callee(unit, instruction),
                Ok(Callee::Defined(callee)) if self.function(callee).needs_lanes
            ),
            _ => group::is_non_uniform(&self.symbols.units[unit], instruction),
        }
    }
}
