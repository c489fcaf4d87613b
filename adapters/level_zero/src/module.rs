//! Modules. The driver compiles and links in one call, so an object is only SPIR-V that is kept,
//! with its options, until its link.

use std::collections::{HashMap, HashSet};
use std::ffi::{CStr, CString, c_void};
use std::ptr::{null, null_mut};
use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::backend::{self, Allocation, Imported, ProgramBytes, SpecConstant, Stage, UsmKind};
use urchin_hal::{Error, Result, bail, ensure, spirv};

use crate::context::Context;
use crate::device::Device;
use crate::error::{call, enumerate, get, is, list};
use crate::kernel::Kernel;
use crate::object::Object;
use crate::oversized;
use crate::sys::*;

/// SPIR-V or a native binary, and how to build it.
#[derive(Clone)]
pub struct Input {
    code: Arc<[u8]>,
    options: CString,
    constant_ids: Vec<u32>,
    /// The driver is not told each constant's size, so each value has room for the widest scalar.
    constant_values: Vec<u64>,
}

impl Input {
    pub fn new(code: Arc<[u8]>, options: &str, constants: &[SpecConstant]) -> Result<Self> {
        let options = c_options(options)?;
        let mut input = Self { code, options, constant_ids: vec![], constant_values: vec![] };
        spirv::check_constants(&input.code, constants)?;
        for SpecConstant { id, value } in constants {
            let code = UR_RESULT_ERROR_INVALID_SPEC_ID;
            ensure!(input.is_spirv(), code, "a native binary has no specialization constant {id}");
            let mut word = [0; 8];
            let Some(bytes) = word.get_mut(..value.len()) else {
                bail!(UR_RESULT_ERROR_INVALID_VALUE, "constant {id} is wider than any scalar");
            };
            bytes.copy_from_slice(value);
            input.constant_ids.push(*id);
            input.constant_values.push(u64::from_ne_bytes(word));
        }
        Ok(input)
    }

    fn is_spirv(&self) -> bool {
        spirv::is_spirv(&self.code)
    }

    fn scalar_parameters(&self) -> HashMap<String, Vec<Option<usize>>> {
        if self.is_spirv() { spirv::scalar_parameters(&self.code) } else { HashMap::new() }
    }

    /// An oversized allocation may be made at any time after the build.
    fn options_for(&self, device: &Device) -> CString {
        let own = self.options.to_string_lossy();
        let is_needed = self.is_spirv() && device.meets_oversized_memory();
        if !is_needed || own.contains(oversized::BUILD_OPTION) {
            return self.options.clone();
        }
        let both = [self.options.as_bytes(), b" ", oversized::BUILD_OPTION.as_bytes()].concat();
        CString::new(both.trim_ascii_start()).unwrap_or_default()
    }

    /// Builds an executable, linked with `others`, with the options of this input alone. Also gives
    /// the driver's log.
    pub fn build(
        &self,
        context: &Context,
        device: &Device,
        others: &[Self],
    ) -> (Result<Object>, String) {
        let inputs = || [self].into_iter().chain(others);
        let address = |value| std::ptr::from_ref::<u64>(value).cast::<c_void>();
        let mut values: Vec<Vec<_>> =
            inputs().map(|input| input.constant_values.iter().map(address).collect()).collect();
        let constants: Vec<_> = inputs()
            .zip(&mut values)
            .map(|(input, values)| ze_module_constants_t {
                numConstants: values.len() as u32,
                pConstantIds: input.constant_ids.as_ptr(),
                pConstantValues: values.as_mut_ptr(),
            })
            .collect();
        let sizes: Vec<_> = inputs().map(|input| input.code.len()).collect();
        let mut codes: Vec<_> = inputs().map(|input| input.code.as_ptr()).collect();
        // Intel's driver joins the descriptor's options and each input's with no space between, and
        // takes the last input's word on which symbols to export. So only the last has any.
        let all_options = self.options_for(device);
        let mut options: Vec<_> = others.iter().map(|_| c"".as_ptr()).collect();
        options.push(all_options.as_ptr());
        let mut constants: Vec<_> = constants.iter().map(std::ptr::from_ref).collect();
        let program = ze_module_program_exp_desc_t {
            count: sizes.len() as u32,
            inputSizes: sizes.as_ptr(),
            pInputModules: codes.as_mut_ptr(),
            pBuildFlags: options.as_mut_ptr(),
            pConstants: constants.as_mut_ptr(),
            ..Default::default()
        };
        let desc = ze_module_desc_t {
            pNext: if others.is_empty() { null() } else { (&raw const program).cast() },
            format: if self.is_spirv() {
                ZE_MODULE_FORMAT_IL_SPIRV
            } else {
                ZE_MODULE_FORMAT_NATIVE
            },
            inputSize: sizes[0],
            pInputModule: codes[0],
            pBuildFlags: options[0],
            // After a failure the validation layer reads the first constant, whatever their count.
            pConstants: if self.constant_ids.is_empty() { null() } else { constants[0] },
            ..Default::default()
        };
        // SAFETY: all that the descriptor points to lives to the end of this function.
        unsafe { create(context, device, &desc) }
    }
}

fn c_options(options: &str) -> Result<CString> {
    CString::new(options)
        .map_err(|_| Error::new(UR_RESULT_ERROR_INVALID_VALUE, "the options contain a NUL"))
}

/// # Safety
/// The descriptor is valid.
unsafe fn create(
    context: &Context,
    device: &Device,
    desc: &ze_module_desc_t,
) -> (Result<Object>, String) {
    let (api, mut raw, mut log) = (context.driver.api, 0, 0);
    // SAFETY: the caller's promise. Module and log are ours, and a log comes with a failure too.
    let (module, log) = unsafe {
        let built = call!(api, zeModuleCreate(context.raw(), device.raw, desc, &mut raw, &mut log));
        let log = (log != 0).then(|| Object::new(log, api.zeModuleBuildLogDestroy));
        (built.map(|()| Object::new(raw, api.zeModuleDestroy)), log)
    };
    let log = log.and_then(|log| {
        // SAFETY: the log is live, and there is room for the bytes counted.
        enumerate(0u8, |size, bytes| unsafe {
            call!(api, zeModuleBuildLogGetString(log.raw(), size, bytes.cast()))
        })
        .ok()
    });
    let resolved = module.and_then(|module| {
        // SAFETY: the module is live, and the output has its type.
        let properties = unsafe { get!(api, zeModuleGetProperties(module.raw())) }?;
        ensure!(
            properties.flags & ZE_MODULE_PROPERTY_FLAG_IMPORTS == 0,
            UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE,
            "the program uses a symbol that it does not define"
        );
        Ok(module)
    });
    let mut log = text(&log.unwrap_or_default());
    if let Err(error) = &resolved {
        log += &error.to_string();
    }
    (resolved, log)
}

pub struct Module {
    /// Absent from the result of a link, and from a module of the application's.
    input: Option<Input>,
    is_object: bool,
    executable: Option<Arc<Object>>,
    /// See [`spirv::scalar_parameters`]. Empty for a native binary.
    scalars: HashMap<String, Vec<Option<usize>>>,
    log: String,
    device: Device,
    context: Context,
}

impl Module {
    fn empty(context: &Context, device: &Device) -> Self {
        let (device, context) = (device.clone(), context.clone());
        Self {
            input: None,
            is_object: false,
            executable: None,
            scalars: HashMap::new(),
            log: String::new(),
            device,
            context,
        }
    }

    pub fn create(context: &Context, device: &Device, image: ProgramBytes<'_>) -> Result<Self> {
        let (ProgramBytes::Il(code) | ProgramBytes::Binary(code)) = image;
        if !device.runs_kernels() {
            return Err(Error::unsupported("kernels on this device"));
        }
        if matches!(image, ProgramBytes::Il(_)) || spirv::is_spirv(code) {
            spirv::check(code)?;
        }
        Ok(Self { input: Some(Input::new(code.into(), "", &[])?), ..Self::empty(context, device) })
    }

    /// # Safety
    /// The handle is a live module of this context and device.
    pub unsafe fn import(context: &Context, device: &Device, module: Imported) -> Self {
        // SAFETY: the caller vouches for the handle, and its kernels keep it.
        let object = unsafe { Object::import(module, context.driver.api.zeModuleDestroy) };
        Self { executable: Some(Arc::new(object)), ..Self::empty(context, device) }
    }

    pub fn link(
        context: &Context,
        device: &Device,
        modules: &[&Self],
        options: &str,
    ) -> Result<Self> {
        let (mut inputs, mut all_options) = (Vec::new(), Vec::new());
        for module in modules {
            let Some(input) = &module.input else {
                bail!(UR_RESULT_ERROR_INVALID_OPERATION, "only compiled programs can be linked");
            };
            all_options.push(input.options.to_string_lossy());
            inputs.push(input.clone());
        }
        // The driver compiles them as one, and objects mostly have the same options.
        all_options.push(options.into());
        let mut seen = HashSet::new();
        all_options.retain(|options| !options.is_empty() && seen.insert(options.clone()));
        if let Some(first) = inputs.first_mut() {
            first.options = c_options(&all_options.join(" "))?;
        }
        let mut linked = Self::empty(context, device);
        let Some((first, others)) = inputs.split_first() else { return Ok(linked) };
        let can_link = context.driver.has(ZE_MODULE_PROGRAM_EXP_NAME);
        if !(others.is_empty() || can_link && inputs.iter().all(Input::is_spirv)) {
            linked.log = format!("only SPIR-V can be linked, by {ZE_MODULE_PROGRAM_EXP_NAME}");
            return Ok(linked);
        }
        let (executable, log) = first.build(context, device, others);
        linked.log = log;
        linked.scalars = inputs.iter().flat_map(Input::scalar_parameters).collect();
        let faults = [UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE, UR_RESULT_ERROR_PROGRAM_LINK_FAILURE];
        match executable {
            Ok(executable) => linked.executable = Some(Arc::new(executable)),
            Err(error) if faults.contains(&error.code()) => {}
            Err(error) => return Err(error),
        }
        Ok(linked)
    }

    fn executable(&self) -> Result<&Arc<Object>> {
        let code = UR_RESULT_ERROR_INVALID_PROGRAM_EXECUTABLE;
        self.executable.as_ref().ok_or_else(|| Error::new(code, "the program is not built"))
    }

    fn api(&self) -> &'static Api {
        self.context.driver.api
    }
}

impl backend::Module for Module {
    fn build(&mut self, goal: Stage, options: &str, constants: &[SpecConstant]) -> Result<()> {
        let Some(input) = &mut self.input else {
            let (code, is_done) = (UR_RESULT_ERROR_INVALID_OPERATION, self.stage() == goal);
            ensure!(is_done, code, "a linked or imported program cannot be built again");
            return Ok(());
        };
        *input = Input::new(Arc::clone(&input.code), options, constants)?;
        (self.is_object, self.executable) = (goal == Stage::Object, None);
        if !self.is_object {
            let (executable, log) = input.build(&self.context, &self.device, &[]);
            (self.log, self.scalars) = (log, input.scalar_parameters());
            self.executable = Some(Arc::new(executable?));
        }
        Ok(())
    }

    fn stage(&self) -> Stage {
        match self.executable {
            Some(_) => Stage::Executable,
            None if self.is_object => Stage::Object,
            None => Stage::Source,
        }
    }

    fn log(&self) -> String {
        self.log.clone()
    }

    fn binary(&self) -> Result<Vec<u8>> {
        match &self.executable {
            // SAFETY: the module is live, and there is room for the bytes counted.
            Some(module) => unsafe { list!(self.api(), zeModuleGetNativeBinary(module.raw()), 0) },
            None => Ok(self.input.as_ref().map(|input| input.code.to_vec()).unwrap_or_default()),
        }
    }

    fn kernel_names(&self) -> Result<Vec<String>> {
        let module = self.executable()?.raw();
        // SAFETY: the module is live, and owns the NUL-terminated names.
        unsafe {
            let names = list!(self.api(), zeModuleGetKernelNames(module), null())?.into_iter();
            Ok(names.map(|name| text(CStr::from_ptr(name).to_bytes())).collect())
        }
    }

    fn kernel(&self, name: &CStr) -> Result<Box<dyn backend::Kernel>> {
        let scalars = self.scalars.get(&*name.to_string_lossy()).cloned().unwrap_or_default();
        Ok(Box::new(Kernel::create(&self.device, self.executable()?, name, scalars)?))
    }

    fn global(&self, symbol: &CStr) -> Result<Allocation> {
        let (module, mut size, mut base) = (self.executable()?.raw(), 0, null_mut());
        // SAFETY: the module is live, the name is NUL-terminated, and the outputs are writable.
        let found = unsafe {
            call!(
                self.api(),
                zeModuleGetGlobalPointer(module, symbol.as_ptr(), &mut size, &mut base)
            )
        };
        // Intel's older drivers report an unknown name with the second of these codes.
        let unknown = [ZE_RESULT_ERROR_INVALID_GLOBAL_NAME, ZE_RESULT_ERROR_INVALID_ARGUMENT];
        if found.as_ref().is_err_and(|error| unknown.into_iter().any(|result| is(error, result))) {
            bail!(UR_RESULT_ERROR_INVALID_VALUE, "the program has no global {symbol:?}");
        }
        let device = Some(self.device.raw);
        found.map(|()| Allocation { base: base as usize, size, kind: UsmKind::Device, device })
    }

    fn function_pointer(&self, name: &CStr) -> Result<usize> {
        let module = self.executable()?.raw();
        // SAFETY: the module is live, and the name is NUL-terminated.
        match unsafe { get!(self.api(), zeModuleGetFunctionPointer(module, name.as_ptr())) } {
            Err(error) if is(&error, ZE_RESULT_ERROR_INVALID_FUNCTION_NAME) => {
                if self.kernel_names()?.iter().any(|kernel| kernel.as_bytes() == name.to_bytes()) {
                    bail!(
                        UR_RESULT_ERROR_FUNCTION_ADDRESS_NOT_AVAILABLE,
                        "{name:?} has no address"
                    );
                }
                bail!(UR_RESULT_ERROR_INVALID_KERNEL_NAME, "the program has no function {name:?}")
            }
            address => Ok(address? as usize),
        }
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        Ok(self.executable()?.raw())
    }
}
