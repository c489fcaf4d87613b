//! Reads and links Kernel-flavour SPIR-V, and writes one kernel at a time as C++ for NVRTC, hiprtc
//! or the host's compiler. `docs/maintainers/translator.md` has the calling convention and limits.
//!
//! 1. [`Module::read`] checks the framing and indexes the module. It decodes no function body.
//! 2. [`Module::specialized`] sets specialization constants.
//! 3. [`Program::link`] evaluates types and constants, resolves imports and lays out the globals.
//! 4. [`Program::translate`] decodes the functions that one kernel reaches, and writes them. So an
//!    unsupported instruction fails only the kernels that use it.

#![forbid(unsafe_code)]

mod constants;
mod data;
mod decorations;
mod emit;
mod error;
mod instruction;
mod interface;
pub mod limits;
mod module;
mod program;
mod symbols;
mod types;
mod unit;

pub use data::{Data, Global};
pub use error::{Error, ErrorKind, Result};
pub use interface::{ENTRY, HostEntry, Kernel, Launch, Options, Parameter, Target};
pub use module::Module;
pub use program::Program;
