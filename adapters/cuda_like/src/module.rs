//! An application's program on one device.

use std::ffi::CStr;
use std::sync::Arc;

use urchin_abi::*;

use super::kernel::{GpuKernel, WITH_OFFSET};
use super::lowering::Lowering;
use super::on_device::Loaded;
use super::{Code, Driver, Handle};
use urchin_hal::backend::{
    Allocation, Imported, Kernel, Module, ProgramBytes, SpecConstant, Stage, UsmKind, downcast,
};
use urchin_hal::{Error, Result, bail, ensure};

pub(super) struct GpuModule<D: Driver> {
    /// Before `code`, which HIP reads for as long as the module is loaded.
    loaded: Option<Loaded<D>>,
    /// `None` for an imported module, and after a failed link.
    code: Option<Code>,
    stage: Stage,
    log: String,
    lowering: Arc<Lowering<D>>,
}

impl<D: Driver> GpuModule<D> {
    fn empty(lowering: &Arc<Lowering<D>>, stage: Stage) -> Self {
        Self { loaded: None, code: None, stage, log: String::new(), lowering: Arc::clone(lowering) }
    }

    pub fn new(lowering: &Arc<Lowering<D>>, image: ProgramBytes<'_>) -> Result<Self> {
        let (bytes, stage) = match image {
            ProgramBytes::Il(bytes) => (bytes, Stage::Source),
            ProgramBytes::Binary(bytes) => (bytes, Stage::Object),
        };
        let code = D::parse(bytes, &lowering.device.architecture)?;
        Ok(Self { code: Some(code), ..Self::empty(lowering, stage) })
    }

    pub fn imported(lowering: &Arc<Lowering<D>>, module: Imported) -> Self {
        let loaded =
            Loaded { on_device: lowering.on_device, handle: module.handle, owned: module.owned };
        Self { loaded: Some(loaded), ..Self::empty(lowering, Stage::Executable) }
    }

    pub fn link(
        lowering: &Arc<Lowering<D>>,
        objects: &[&dyn Module],
        options: &str,
    ) -> Result<Self> {
        let objects = objects.iter().map(|&object| downcast::<Self>(object)?.code());
        let objects = objects.collect::<Result<Vec<_>>>()?;
        let mut module = Self::empty(lowering, Stage::Source);
        let linked = match objects[..] {
            // Loading it reports any reference that it leaves open.
            [only] => Ok(only.clone()),
            _ => lowering.on_device.with(|driver| driver.link(&objects, options, &mut module.log)),
        };
        let loaded = linked.and_then(|code| {
            module.code = Some(code);
            module.advance(Stage::Executable, options)
        });
        match loaded.map_err(|error| module.blame_code(error)) {
            Err(error) if error.code() != UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE => Err(error),
            _ => Ok(module),
        }
    }

    fn code(&self) -> Result<&Code> {
        let message = "the program has no code: it is a native module, or its link failed";
        self.code.as_ref().ok_or_else(|| Error::new(UR_RESULT_ERROR_INVALID_PROGRAM, message))
    }

    fn handle(&self) -> Result<Handle> {
        match &self.loaded {
            Some(loaded) => Ok(loaded.handle),
            None => bail!(UR_RESULT_ERROR_INVALID_PROGRAM_EXECUTABLE, "the program is not built"),
        }
    }

    fn advance(&mut self, goal: Stage, options: &str) -> Result<()> {
        let on_device = self.lowering.on_device;
        let (code, mut log) = (self.code()?, String::new());
        let outcome = on_device.with(|driver| match goal {
            Stage::Executable => driver.load(code, options, &mut log).map(Some),
            Stage::Source | Stage::Object => driver.compile(code, options, &mut log).map(|()| None),
        });
        self.log += &log;
        self.loaded = outcome?.map(|handle| Loaded { on_device, handle, owned: true });
        self.stage = goal;
        Ok(())
    }

    /// Logs a failure, and makes it a build failure unless the device or its memory is at fault.
    fn blame_code(&mut self, error: Error) -> Error {
        self.log = format!("{}\n{error}", self.log.trim_end()).trim_start().to_owned();
        match error.code() {
            UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY
            | UR_RESULT_ERROR_DEVICE_LOST
            | UR_RESULT_ERROR_UNINITIALIZED => error,
            _ => {
                Error::driver(UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE, error.driver_code(), &self.log)
            }
        }
    }
}

impl<D: Driver> Module for GpuModule<D> {
    fn build(&mut self, goal: Stage, options: &str, constants: &[SpecConstant]) -> Result<()> {
        ensure!(
            constants.is_empty(),
            UR_RESULT_ERROR_UNSUPPORTED_FEATURE,
            "{} code has no specialization constants: its compiler passes them in a buffer",
            D::VENDOR.api
        );
        if self.code.is_none() && self.loaded.is_some() {
            return Ok(());
        }
        self.log.clear();
        self.advance(goal, options).map_err(|error| self.blame_code(error))
    }

    fn stage(&self) -> Stage {
        self.stage
    }

    fn log(&self) -> String {
        self.log.clone()
    }

    fn binary(&self) -> Result<Vec<u8>> {
        Ok(self.code.as_ref().map(|code| code.image().to_vec()).unwrap_or_default())
    }

    fn kernel_names(&self) -> Result<Vec<String>> {
        let module = self.handle()?;
        let names = match self.code.as_ref().and_then(|code| code.kernels.as_ref()) {
            Some(kernels) => Some(kernels.keys().cloned().collect()),
            None => {
                // SAFETY: the module is loaded.
                self.lowering.on_device.with(|driver| unsafe { driver.kernel_names(module) })?
            }
        };
        let Some(mut names) = names else {
            bail!(UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION, "this driver cannot list kernels");
        };
        names.sort();
        let is_twin = |name: &&String| {
            let plain = name.strip_suffix(WITH_OFFSET);
            plain.is_some_and(|plain| names.binary_search_by(|name| (**name).cmp(plain)).is_ok())
        };
        Ok(names.iter().filter(|name| !is_twin(name)).cloned().collect())
    }

    fn kernel(&self, name: &CStr) -> Result<Box<dyn Kernel>> {
        // SAFETY: the module is loaded, and outlives its kernels.
        let kernel =
            unsafe { GpuKernel::find(&self.lowering, self.handle()?, name, self.code.as_ref()) };
        Ok(Box::new(kernel?))
    }

    fn global(&self, symbol: &CStr) -> Result<Allocation> {
        let (on_device, module, mut size) = (self.lowering.on_device, self.handle()?, 0);
        // SAFETY: the module is loaded, the name is a C string and both outputs are writable.
        let base =
            on_device.get(&format!("finding the global {symbol:?}"), |calls, base| unsafe {
                (calls.module_global)(base, &mut size, module, symbol.as_ptr())
            })?;
        let device = Some(on_device.place.device as ur_native_handle_t);
        Ok(Allocation { base, size, kind: UsmKind::Device, device })
    }

    fn function_pointer(&self, name: &CStr) -> Result<usize> {
        // SAFETY: the module is loaded.
        unsafe { self.lowering.on_device.function(self.handle()?, name) }
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        self.handle()
    }
}
