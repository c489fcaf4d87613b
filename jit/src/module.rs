//! A SPIR-V program on one device.

use std::ffi::CStr;
use std::sync::Arc;

use parking_lot::Mutex;
use urchin_abi::*;
use urchin_hal::backend::{
    Allocation, Kernel, Module, ProgramBytes, SpecConstant, Stage, downcast,
};
use urchin_hal::{Error, Result, bail, ensure};
use urchin_spirv::{self as spirv, Data, ErrorKind, Options};

use crate::binary::{self, Part};
use crate::{Compiler, Signature, compiler};

/// What a backend adds to run translated kernels on one device of a context.
pub trait Runner: Send + Sync {
    /// Fails with a message that names the package to install.
    fn compiler(&self) -> Result<Arc<dyn Compiler>>;

    /// The lanes of a warp or wave: 32 or 64.
    fn wave_size(&self) -> u32;

    /// Allocates and initializes a program's globals, of which there is at least a byte.
    fn create_globals(&self, data: &Data) -> Result<Box<dyn Globals>>;

    fn create_kernel(&self, source: KernelSource) -> Result<Box<dyn Kernel>>;
}

/// The device memory that a program's kernels share. Dropping it frees that.
pub trait Globals: Send + Sync {
    fn memory(&self) -> Allocation;
}

/// One kernel of a linked program, from which a backend compiles the variants that it needs.
pub struct KernelSource {
    name: String,
    program: Arc<spirv::Program>,
    compiler: Arc<dyn Compiler>,
    wave_size: u32,
    globals: usize,
}

impl KernelSource {
    /// Those of the plain variant.
    pub fn options(&self) -> Options {
        Options::new(self.compiler.target(), self.wave_size)
    }

    /// Takes as long as the compiler does, unless the cache has the binary.
    pub fn compile(&self, options: &Options) -> Result<(Signature, Vec<u8>)> {
        let mut kernel = self.program.translate(&self.name, options).map_err(convert)?;
        let source = std::mem::take(&mut kernel.source);
        let binary = compiler::binary_of(&*self.compiler, &self.name, &source)?;
        Ok((Signature::new(self.name.clone(), kernel, self.globals), binary))
    }
}

/// One SPIR-V module of a program, as given and as read.
#[derive(Clone)]
struct Unit {
    part: Part,
    module: spirv::Module,
}

struct Linked {
    program: Arc<spirv::Program>,
    globals: Option<Box<dyn Globals>>,
}

pub struct TranslatedModule {
    runner: Arc<dyn Runner>,
    units: Vec<Unit>,
    stage: Stage,
    linked: Option<Linked>,
    /// Also gets the failures of kernels, which are compiled after the build.
    log: Mutex<String>,
}

impl TranslatedModule {
    /// Whether the bytes claim to be SPIR-V, or the binary of such a module.
    pub fn takes(code: ProgramBytes<'_>) -> bool {
        let (ProgramBytes::Il(bytes) | ProgramBytes::Binary(bytes)) = code;
        spirv::Module::is_spirv(bytes) || binary::is_binary(bytes)
    }

    pub fn new(runner: Arc<dyn Runner>, code: ProgramBytes<'_>) -> Result<Self> {
        let (bytes, stage) = match code {
            ProgramBytes::Il(bytes) => (bytes, Stage::Source),
            ProgramBytes::Binary(bytes) => (bytes, Stage::Object),
        };
        let units = if binary::is_binary(bytes) {
            let Some(parts) = binary::read(bytes) else {
                bail!(UR_RESULT_ERROR_INVALID_BINARY, "the binary is corrupt or cut short");
            };
            let read = |part: Part| Ok(Unit { module: spirv::Module::read(&part.spirv)?, part });
            parts.into_iter().map(read).collect()
        } else {
            let part = || Part { spirv: bytes.into(), constants: [].into() };
            spirv::Module::read(bytes).map(|module| vec![Unit { module, part: part() }])
        };
        let units =
            units.map_err(|error| Error::new(UR_RESULT_ERROR_INVALID_BINARY, error.message))?;
        Ok(Self { runner, units, stage, linked: None, log: Mutex::default() })
    }

    /// Whether any of a link's inputs is one of these, so that [`Self::link`] is the one to call.
    pub fn is_among(modules: &[&dyn Module]) -> bool {
        modules.iter().any(|&module| (module as &dyn std::any::Any).is::<Self>())
    }

    /// As [`urchin_hal::backend::Context::link`].
    pub fn link(runner: Arc<dyn Runner>, modules: &[&dyn Module], options: &str) -> Result<Self> {
        let (units, log) = Default::default();
        let mut linked = Self { runner, units, stage: Stage::Source, linked: None, log };
        for &module in modules {
            let Ok(module) = downcast::<Self>(module) else {
                *linked.log.get_mut() = "SPIR-V cannot be linked with a device's own code".into();
                return Ok(linked);
            };
            linked.units.extend(module.units.iter().cloned());
        }
        let is_library = options.split_whitespace().any(|option| option == "-create-library");
        match linked.build(if is_library { Stage::Object } else { Stage::Executable }, "", &[]) {
            Err(error) if error.code() != UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE => Err(error),
            _ => Ok(linked),
        }
    }

    fn advance(&mut self, goal: Stage) -> Result<()> {
        let compiler = self.runner.compiler()?;
        let failure =
            |error: spirv::Error| Error::new(UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE, error.message);
        let specialize = |Unit { part, module }: &Unit| {
            module.specialized(part.constants.iter().map(|(&id, value)| (id, &value[..])))
        };
        let modules = self.units.iter().map(specialize).collect::<Result<Vec<_>, _>>();
        let modules = modules.map_err(failure)?;
        self.linked = None;
        self.stage = Stage::Source;
        if goal == Stage::Executable {
            let program = Arc::new(spirv::Program::link(&modules).map_err(failure)?);
            let data = Some(program.data()).filter(|data| data.size > 0);
            let globals = data.map(|data| self.runner.create_globals(data)).transpose()?;
            self.linked = Some(Linked { program, globals });
        }
        self.stage = goal;
        *self.log.get_mut() = format!("kernels are compiled on first use by {}", compiler.name());
        Ok(())
    }

    fn linked(&self) -> Result<&Linked> {
        self.linked.as_ref().ok_or_else(|| {
            Error::new(UR_RESULT_ERROR_INVALID_PROGRAM_EXECUTABLE, "the program is not built")
        })
    }
}

impl Module for TranslatedModule {
    /// OpenCL's options only allow a compiler liberties, so all are ignored.
    fn build(&mut self, goal: Stage, _options: &str, constants: &[SpecConstant]) -> Result<()> {
        ensure!(
            !self.units.is_empty(),
            UR_RESULT_ERROR_INVALID_PROGRAM,
            "the program has no code: its link failed"
        );
        for unit in &mut self.units {
            unit.part.constants.extend(constants.iter().map(|it| (it.id, it.value.clone())));
        }
        self.advance(goal).inspect_err(|error| *self.log.get_mut() = error.to_string())
    }

    fn stage(&self) -> Stage {
        self.stage
    }

    fn log(&self) -> String {
        self.log.lock().clone()
    }

    fn binary(&self) -> Result<Vec<u8>> {
        Ok(binary::write(self.units.iter().map(|unit| &unit.part)))
    }

    fn kernel_names(&self) -> Result<Vec<String>> {
        Ok(self.linked()?.program.kernel_names().map(str::to_owned).collect())
    }

    fn kernel(&self, name: &CStr) -> Result<Box<dyn Kernel>> {
        let Linked { program, globals } = self.linked()?;
        let source = KernelSource {
            name: name.to_string_lossy().into_owned(),
            program: Arc::clone(program),
            compiler: self.runner.compiler()?,
            wave_size: self.runner.wave_size(),
            globals: globals.as_ref().map_or(0, |globals| globals.memory().base),
        };
        self.runner.create_kernel(source).map_err(|error| {
            if error.code() == UR_RESULT_ERROR_INVALID_KERNEL_NAME {
                return error;
            }
            let (message, mut log) = (format!("kernel {name:?}: {error}"), self.log.lock());
            if !log.contains(&message) {
                log.extend(["\n", &message]);
            }
            Error::driver(error.code(), error.driver_code(), message)
        })
    }

    fn global(&self, symbol: &CStr) -> Result<Allocation> {
        let Linked { program, globals } = self.linked()?;
        let found = program.data().global(&symbol.to_string_lossy());
        let Some((global, block)) = found.zip(globals.as_ref().map(|it| it.memory())) else {
            bail!(UR_RESULT_ERROR_INVALID_VALUE, "the program has no global {symbol:?}");
        };
        Ok(Allocation { base: block.base + global.offset, size: global.size, ..block })
    }
}

fn convert(error: spirv::Error) -> Error {
    let code = match error.kind {
        ErrorKind::Invalid | ErrorKind::TooLarge => UR_RESULT_ERROR_INVALID_BINARY,
        ErrorKind::Unsupported => UR_RESULT_ERROR_UNSUPPORTED_FEATURE,
        ErrorKind::Link => UR_RESULT_ERROR_PROGRAM_LINK_FAILURE,
        ErrorKind::NoSuchKernel => UR_RESULT_ERROR_INVALID_KERNEL_NAME,
    };
    Error::new(code, error.message)
}
