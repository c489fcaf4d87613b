//! Modules: one `cl_program`, built for one device.

use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};

use urchin_abi::*;
use urchin_hal::backend::{self, Allocation, ProgramBytes, SpecConstant, Stage, UsmKind};
use urchin_hal::{Error, Result, bail, ensure, spirv};

use crate::context::Context;
use crate::device::Device;
use crate::error::{call, check, create, failure};
use crate::info::{Ask, Info, info};
use crate::kernel::Kernel;
use crate::object::Object;
use crate::sys::*;

pub type Program = Object<cl_program>;

impl Program {
    pub fn from_source(context: &Context, source: &str) -> Result<Self> {
        let (api, text) = (context.driver.api, source.as_ptr().cast());
        // SAFETY: there is one text, of the length given, and the new reference is ours.
        unsafe {
            create!(api, clCreateProgramWithSource(context.raw(), 1, &text, &source.len()))
                .map(|raw| Self::adopt(api, raw))
        }
    }

    fn from_spirv(context: &Context, il: &[u8]) -> Result<Self> {
        spirv::check(il)?;
        let il = spirv::without_group_limits(il);
        let api = context.driver.api;
        // SAFETY: the driver copies the bytes, and the new reference is ours.
        unsafe {
            create!(api, clCreateProgramWithIL(context.raw(), il.as_ptr().cast(), il.len()))
                .map(|raw| Self::adopt(api, raw))
        }
    }

    fn from_binary(context: &Context, device: &Device, binary: &[u8]) -> Result<Self> {
        let (api, context, device) = (context.driver.api, context.raw(), device.raw());
        let (len, bytes) = (binary.len(), binary.as_ptr());
        // SAFETY: there is one device and one binary, and the new reference is ours.
        unsafe {
            create!(api, clCreateProgramWithBinary(context, 1, &device, &len, &bytes, null_mut()))
                .map(|raw| Self::adopt(api, raw))
        }
    }

    pub fn build(&self, device: &Device, options: &CStr) -> Result<()> {
        let (program, device, options) = (self.raw(), device.raw(), options.as_ptr());
        // SAFETY: there is one device, and with no callback the call returns when it is done.
        unsafe { call!(self.api, clBuildProgram(program, 1, &device, options, null(), null_mut())) }
    }

    fn compile(&self, device: &Device, options: &CStr) -> Result<()> {
        let (program, device, options) = (self.raw(), device.raw(), options.as_ptr());
        // SAFETY: as for `build`, and there are no headers.
        unsafe {
            call!(
                self.api,
                clCompileProgram(
                    program,
                    1,
                    &device,
                    options,
                    0,
                    null(),
                    null(),
                    null(),
                    null_mut()
                )
            )
        }
    }

    pub fn log(&self, device: &Device) -> String {
        self.build_info(device, CL_PROGRAM_BUILD_LOG).text().unwrap_or_default()
    }

    pub fn kernel(&self, name: &CStr) -> Result<Object<cl_kernel>> {
        // SAFETY: the name is NUL-terminated, and the new reference is ours.
        unsafe {
            create!(self.api, clCreateKernel(self.raw(), name.as_ptr()))
                .map(|raw| Object::adopt(self.api, raw))
        }
    }

    fn build_info(&self, device: &Device, name: u32) -> Info<impl Ask + '_> {
        let device = device.raw();
        // SAFETY: the question borrows the program, which keeps its devices alive.
        unsafe { info!(self.api, clGetProgramBuildInfo(self.raw(), device, name)) }
    }

    fn position(&self, device: cl_device_id) -> Result<Option<usize>> {
        let devices = self.info(CL_PROGRAM_DEVICES).list::<cl_device_id>()?;
        Ok(devices.iter().position(|&listed| listed == device))
    }

    /// An executable that came as a binary has no kernels until it is built.
    fn stage(&self, device: &Device) -> Result<Stage> {
        let status: i32 = self.build_info(device, CL_PROGRAM_BUILD_STATUS).value()?;
        Ok(match self.build_info(device, CL_PROGRAM_BINARY_TYPE).value()? {
            CL_PROGRAM_BINARY_TYPE_EXECUTABLE if status == CL_BUILD_SUCCESS => Stage::Executable,
            CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT | CL_PROGRAM_BINARY_TYPE_LIBRARY => {
                Stage::Object
            }
            _ => Stage::Source,
        })
    }
}

pub struct Module {
    program: Program,
    context: Context,
    device: Device,
    stage: Stage,
    /// Whether the driver has what it needs to build it again with other options.
    has_source: bool,
}

fn c_options(options: &str) -> Result<CString> {
    CString::new(options)
        .map_err(|_| Error::new(UR_RESULT_ERROR_INVALID_VALUE, "the options contain a NUL"))
}

impl Module {
    pub fn create(context: &Context, device: &Device, image: ProgramBytes<'_>) -> Result<Self> {
        let invalid = |error: Error| match error.driver_code() {
            CL_INVALID_VALUE => error.with_code(UR_RESULT_ERROR_INVALID_BINARY),
            _ => error,
        };
        let (program, stage, has_source) = match image {
            ProgramBytes::Binary(binary) if !spirv::is_spirv(binary) => {
                let program = Program::from_binary(context, device, binary).map_err(invalid)?;
                let is_object = program.stage(device)? == Stage::Object;
                (program, if is_object { Stage::Object } else { Stage::Source }, false)
            }
            ProgramBytes::Il(il) | ProgramBytes::Binary(il) => {
                device.require_spirv()?;
                (Program::from_spirv(context, il).map_err(invalid)?, Stage::Source, true)
            }
        };
        Ok(Self { program, context: context.clone(), device: device.clone(), stage, has_source })
    }

    pub fn serves(program: &Program, device: &Device) -> Result<bool> {
        Ok(program.position(device.raw())?.is_some())
    }

    pub fn wrap(context: &Context, device: &Device, program: Program) -> Result<Self> {
        let stage = program.stage(device)?;
        let has_source = stage == Stage::Source;
        Ok(Self { program, context: context.clone(), device: device.clone(), stage, has_source })
    }

    pub fn link(
        context: &Context,
        device: &Device,
        modules: &[&Self],
        options: &str,
    ) -> Result<Box<dyn backend::Module>> {
        let (api, options, mut status) = (context.driver.api, c_options(options)?, CL_SUCCESS);
        let inputs: Vec<_> = modules.iter().map(|module| module.program.raw()).collect();
        // SAFETY: the lists have the lengths given, and with no callback the link is done on return.
        let raw = unsafe {
            (api.clLinkProgram)(
                context.raw(),
                1,
                &device.raw(),
                options.as_ptr(),
                inputs.len() as u32,
                inputs.as_ptr(),
                null(),
                null_mut(),
                &mut status,
            )
        };
        // SAFETY: a link that could begin gives a program, even if it then fails.
        let program = (raw.0 != 0).then(|| unsafe { Program::adopt(api, raw) });
        match (program, status) {
            (Some(program), CL_SUCCESS) => Ok(Box::new(Self::wrap(context, device, program)?)),
            (_, CL_OUT_OF_HOST_MEMORY | CL_OUT_OF_RESOURCES) => {
                Err(failure(status, "clLinkProgram"))
            }
            (program, _) => {
                let log = program.map(|program| program.log(device)).unwrap_or_default();
                Ok(Box::new(FailedLink(format!("{}\n{log}", failure(status, "clLinkProgram")))))
            }
        }
    }

    fn specialize(&self, constant: &SpecConstant) -> Result<()> {
        let set = self.program.api.clSetProgramSpecializationConstant;
        let Some(set) = set.filter(|_| self.device.takes_spec_constants()) else {
            return Err(Error::unsupported("specialization constants before OpenCL 2.2"));
        };
        let SpecConstant { id, value } = constant;
        // SAFETY: the driver copies that many bytes.
        let status = unsafe { set(self.program.raw(), *id, value.len(), value.as_ptr().cast()) };
        check(status, &format!("setting specialization constant {id}"))
    }
}

impl backend::Module for Module {
    fn build(&mut self, goal: Stage, options: &str, constants: &[SpecConstant]) -> Result<()> {
        if self.stage == goal && !self.has_source {
            return Ok(());
        }
        let options = c_options(options)?;
        constants.iter().try_for_each(|constant| self.specialize(constant))?;
        let built = match goal {
            Stage::Object => self.program.compile(&self.device, &options),
            _ => self.program.build(&self.device, &options),
        };
        self.stage = if built.is_ok() { goal } else { Stage::Source };
        built
    }

    fn stage(&self) -> Stage {
        self.stage
    }

    fn log(&self) -> String {
        self.program.log(&self.device)
    }

    fn binary(&self) -> Result<Vec<u8>> {
        // PoCL refuses this query for a program that is not built.
        if self.has_source && self.stage == Stage::Source {
            return Ok(Vec::new());
        }
        let sizes = self.program.info(CL_PROGRAM_BINARY_SIZES).list::<usize>()?;
        // Each device that has a binary gets a buffer, because PoCL does not skip null entries as
        // the spec requires. Every other device gets null, because Intel's CPU runtime refuses
        // anything else.
        let mut binaries: Vec<_> = sizes.into_iter().map(|size| vec![0u8; size]).collect();
        // PoCL lists a sub-device's root in its place.
        let own = self.program.position(self.device.raw())?;
        let own = own.or(self.program.position(self.device.root)?);
        let Some(own) = own.filter(|&own| binaries.get(own).is_some_and(|own| !own.is_empty()))
        else {
            return Ok(Vec::new());
        };
        let mut targets: Vec<_> = (binaries.iter_mut())
            .map(|binary| if binary.is_empty() { null_mut() } else { binary.as_mut_ptr() })
            .collect();
        let (program, size, list) =
            (self.program.raw(), size_of_val(&*targets), targets.as_mut_ptr());
        // SAFETY: each target has the room that the driver asked for.
        unsafe {
            call!(
                self.program.api,
                clGetProgramInfo(program, CL_PROGRAM_BINARIES, size, list.cast(), null_mut())
            )
        }?;
        Ok(binaries.swap_remove(own))
    }

    fn kernel_names(&self) -> Result<Vec<String>> {
        let mut names = self.program.info(CL_PROGRAM_KERNEL_NAMES).text()?;
        // Intel's GPU driver lists the kernels of the program's first device, for which it may not
        // be built.
        if names.is_empty() && self.program.position(self.device.raw())? != Some(0) {
            let alone = Program::from_binary(&self.context, &self.device, &self.binary()?)?;
            alone.build(&self.device, c"")?;
            names = alone.info(CL_PROGRAM_KERNEL_NAMES).text()?;
        }
        Ok(names.split(';').filter(|name| !name.is_empty()).map(String::from).collect())
    }

    fn kernel(&self, name: &CStr) -> Result<Box<dyn backend::Kernel>> {
        let kernel = self.program.kernel(name).map_err(|error| match error.driver_code() {
            CL_INVALID_KERNEL_NAME => {
                failure(CL_INVALID_KERNEL_NAME, &format!("finding kernel {name:?}"))
            }
            _ => error,
        })?;
        Ok(Box::new(Kernel::new(&self.context, &self.device, kernel)?))
    }

    fn global(&self, symbol: &CStr) -> Result<Allocation> {
        let Some(find) = self.context.driver.symbols.clGetDeviceGlobalVariablePointerINTEL else {
            return Err(Error::unsupported("device globals on this OpenCL platform"));
        };
        let (device, mut size, mut base) = (self.device.raw(), 0, 0);
        // SAFETY: the name is NUL-terminated, and both results are writable.
        let status =
            unsafe { find(device, self.program.raw(), symbol.as_ptr(), &mut size, &mut base) };
        let code = UR_RESULT_ERROR_INVALID_VALUE;
        ensure!(status != CL_INVALID_ARG_VALUE, code, "the program has no global {symbol:?}");
        check(status, "clGetDeviceGlobalVariablePointerINTEL")?;
        Ok(Allocation { base, size, kind: UsmKind::Device, device: Some(device.0) })
    }

    fn function_pointer(&self, name: &CStr) -> Result<usize> {
        let Some(find) = self.context.driver.symbols.clGetDeviceFunctionPointerINTEL else {
            return Err(Error::unsupported("function pointers on this OpenCL platform"));
        };
        let mut address = 0;
        // SAFETY: the name is NUL-terminated, and the result is writable.
        let status =
            unsafe { find(self.device.raw(), self.program.raw(), name.as_ptr(), &mut address) };
        if status != CL_INVALID_ARG_VALUE {
            return check(status, "clGetDeviceFunctionPointerINTEL").map(|()| address);
        }
        if self.kernel_names()?.iter().any(|kernel| kernel.as_bytes() == name.to_bytes()) {
            bail!(UR_RESULT_ERROR_FUNCTION_ADDRESS_NOT_AVAILABLE, "{name:?} has no address");
        }
        bail!(UR_RESULT_ERROR_INVALID_KERNEL_NAME, "the program has no function {name:?}")
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        Ok(self.program.native())
    }
}

/// The result of a failed link, which has only a log.
struct FailedLink(String);

impl FailedLink {
    fn error(&self) -> Error {
        Error::new(UR_RESULT_ERROR_INVALID_PROGRAM_EXECUTABLE, self.0.clone())
    }
}

impl backend::Module for FailedLink {
    fn build(&mut self, _goal: Stage, _options: &str, _constants: &[SpecConstant]) -> Result<()> {
        Err(self.error().with_code(UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE))
    }

    fn stage(&self) -> Stage {
        Stage::Source
    }

    fn log(&self) -> String {
        self.0.clone()
    }

    fn binary(&self) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }

    fn kernel_names(&self) -> Result<Vec<String>> {
        Err(self.error())
    }

    fn kernel(&self, _name: &CStr) -> Result<Box<dyn backend::Kernel>> {
        Err(self.error())
    }

    fn global(&self, _symbol: &CStr) -> Result<Allocation> {
        Err(self.error())
    }
}
