//! Programs: one module of the backend's for each device that they have code for.

mod group;
mod kernel;
mod launch;

use std::ffi::{CStr, CString};
use std::sync::Arc;

pub use kernel::{Binding, Bindings, Kernel, Variant};
pub use launch::{Launch, RecordedLaunch};
use parking_lot::Mutex;
use urchin_abi::*;
use urchin_hal::backend::{
    Allocation, Imported, Metadata, Module, ProgramBytes, SpecConstant, Stage,
};
use urchin_hal::{Error, Result, bail, ensure, spirv};

use super::context::Context;
use super::device::Device;
use super::handle::{Header, handle};

#[repr(C)]
pub struct Program {
    header: Header,
    /// By the context's devices.
    builds: Mutex<Vec<Option<Build>>>,
    constants: Mutex<Vec<SpecConstant>>,
    /// Empty unless it was made from an intermediate language.
    pub il: Vec<u8>,
    metadata: Metadata,
    pub context: Arc<Context>,
}
handle!(Program, ur_program_handle_t_, "program", UR_RESULT_ERROR_INVALID_PROGRAM);

/// The code for one device, and how its last build went.
#[derive(Clone)]
pub struct Build {
    pub module: Arc<dyn Module>,
    pub options: String,
    pub status: ur_program_build_status_t,
}

impl Build {
    fn new(module: Box<dyn Module>) -> Self {
        let is_built = module.stage() != Stage::Source;
        let status =
            if is_built { UR_PROGRAM_BUILD_STATUS_SUCCESS } else { UR_PROGRAM_BUILD_STATUS_NONE };
        Self { module: module.into(), options: String::new(), status }
    }
}

impl Program {
    /// Each code comes with its device's place in the context.
    pub fn new(
        context: Arc<Context>,
        codes: &[(usize, ProgramBytes<'_>)],
        mut metadata: Metadata,
    ) -> Result<Arc<Self>> {
        let mut builds = vec![None; context.devices.len()];
        for &(place, code) in codes {
            let module =
                context.backend.create_module(&*context.devices[place].backend, code, &metadata)?;
            builds[place] = Some(Build::new(module));
        }
        if let Some((_, ProgramBytes::Il(code) | ProgramBytes::Binary(code))) = codes.first() {
            for (name, limit) in spirv::group_limits(code) {
                let items = limit.iter().fold(1usize, |items, &size| items.saturating_mul(size));
                metadata.max_linear_group_size.entry(name.clone()).or_insert(items);
                metadata.max_group_size.entry(name).or_insert(limit);
            }
        }
        let il = match codes.first() {
            Some((_, ProgramBytes::Il(il))) => il.to_vec(),
            _ => Vec::new(),
        };
        Ok(Self::of(context, builds, il, metadata))
    }

    /// # Safety
    /// The handle is a live program of the context's driver.
    pub unsafe fn import(context: Arc<Context>, mut native: Imported) -> Result<Arc<Self>> {
        let mut builds = Vec::new();
        for device in &context.devices {
            // SAFETY: the caller's promise is the same.
            let module = unsafe { context.backend.import_module(&*device.backend, native) }?;
            native.owned &= module.is_none();
            builds.push(module.map(Build::new));
        }
        ensure!(
            builds.iter().any(Option::is_some),
            UR_RESULT_ERROR_INVALID_PROGRAM,
            "the native program has no code for any device of the context"
        );
        Ok(Self::of(context, builds, Vec::new(), Metadata::default()))
    }

    fn of(
        context: Arc<Context>,
        builds: Vec<Option<Build>>,
        il: Vec<u8>,
        metadata: Metadata,
    ) -> Arc<Self> {
        let (header, builds, constants) =
            (Header::new::<Self>(), Mutex::new(builds), Mutex::default());
        Arc::new(Self { header, builds, constants, il, metadata, context })
    }

    pub fn belongs_to(&self, context: &Arc<Context>) -> Result<()> {
        ensure!(
            Arc::ptr_eq(&self.context, context),
            UR_RESULT_ERROR_INVALID_PROGRAM,
            "the program belongs to another context"
        );
        Ok(())
    }

    /// The builds, each with its device's place in the context.
    pub fn builds(&self) -> Vec<(usize, Build)> {
        let builds = self.builds.lock();
        builds
            .iter()
            .enumerate()
            .filter_map(|(place, build)| Some((place, build.clone()?)))
            .collect()
    }

    pub fn places(&self) -> Vec<usize> {
        self.builds().into_iter().map(|(place, _)| place).collect()
    }

    pub fn build_at(&self, place: usize) -> Result<Build> {
        self.builds.lock()[place].clone().ok_or_else(no_code)
    }

    pub fn executable_at(&self, place: usize) -> Result<Arc<dyn Module>> {
        let module = self.builds.lock()[place].as_ref().map(|build| Arc::clone(&build.module));
        module.filter(|module| module.stage() == Stage::Executable).ok_or_else(|| {
            Error::new(
                UR_RESULT_ERROR_INVALID_PROGRAM_EXECUTABLE,
                "the program has not been built for this device",
            )
        })
    }

    /// The first device that it has been built for, or else the first of all.
    pub fn first_executable(&self) -> usize {
        (0..self.context.devices.len())
            .find(|&place| self.executable_at(place).is_ok())
            .unwrap_or(0)
    }

    pub fn native(&self) -> Result<ur_native_handle_t> {
        let (places, built) = (self.places(), self.first_executable());
        let place = if places.contains(&built) { built } else { places[0] };
        let native = || self.build_at(place)?.module.native();
        match native() {
            Err(error) if error.code() == UR_RESULT_ERROR_INVALID_PROGRAM_EXECUTABLE => {
                self.build(&[place], Stage::Executable, "").and_then(|()| native())
            }
            native => native,
        }
    }

    pub fn build(&self, places: &[usize], goal: Stage, options: &str) -> Result<()> {
        // Kernels that were released with work in flight still hold their module.
        self.context.reaper.collect_objects();
        let (mut builds, constants) = (self.builds.lock(), self.constants.lock());
        places
            .iter()
            .try_for_each(|&place| builds[place].as_ref().map(drop).ok_or_else(no_code))?;
        for &place in places {
            let build = builds[place].as_mut().ok_or_else(no_code)?;
            let Some(module) = Arc::get_mut(&mut build.module) else {
                bail!(
                    UR_RESULT_ERROR_INVALID_OPERATION,
                    "a program that has kernels cannot be built again"
                );
            };
            let built = module.build(goal, options, &constants);
            build.options = options.into();
            build.status = if built.is_ok() {
                UR_PROGRAM_BUILD_STATUS_SUCCESS
            } else {
                UR_PROGRAM_BUILD_STATUS_ERROR
            };
            built.map_err(|error| with_log(error, &module.log()))?;
        }
        Ok(())
    }

    /// A link that fails still gives a program, which holds the log.
    pub fn link(
        context: Arc<Context>,
        places: &[usize],
        programs: &[Arc<Self>],
        options: &str,
    ) -> Result<(Arc<Self>, Result<()>)> {
        let (mut builds, mut outcome) = (vec![None; context.devices.len()], Ok(()));
        for &place in places {
            let inputs: Vec<_> =
                programs.iter().map(|program| program.build_at(place)).collect::<Result<_>>()?;
            let modules: Vec<_> = inputs.iter().map(|input| &*input.module).collect();
            let linked =
                context.backend.link(&*context.devices[place].backend, &modules, options)?;
            let mut build = Build { options: options.into(), ..Build::new(linked) };
            if build.module.stage() == Stage::Source {
                build.status = UR_PROGRAM_BUILD_STATUS_ERROR;
                let error = Error::new(UR_RESULT_ERROR_PROGRAM_LINK_FAILURE, "the link failed");
                outcome = Err(with_log(error, &build.module.log()));
            }
            builds[place] = Some(build);
        }
        let mut metadata = Metadata::default();
        programs.iter().for_each(|program| metadata.merge(program.metadata.clone()));
        Ok((Self::of(context, builds, Vec::new(), metadata), outcome))
    }

    pub fn takes_constants(&self) -> Result<bool> {
        let device = &self.context.devices[0];
        Ok(device.translates() && spirv::is_spirv(&self.il)
            || device.number(UR_DEVICE_INFO_PROGRAM_SET_SPECIALIZATION_CONSTANTS)? != 0)
    }

    /// Takes effect at the next build.
    pub fn specialize(&self, constants: Vec<SpecConstant>) -> Result<()> {
        spirv::check_constants(&self.il, &constants)?;
        let mut own = self.constants.lock();
        own.extend(constants);
        // The last value of each id stays.
        own.reverse();
        own.sort_by_key(|constant| constant.id);
        own.dedup_by_key(|constant| constant.id);
        Ok(())
    }

    pub fn global(&self, device: &Device, name: &CStr) -> Result<Allocation> {
        let module = self.executable_at(self.context.index_of(device)?)?;
        let symbol = self.metadata.global_symbols.get(&*name.to_string_lossy());
        let symbol = symbol.and_then(|symbol| CString::new(symbol.as_str()).ok());
        module.global(symbol.as_deref().unwrap_or(name))
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // A copy to or from one of its globals may be in flight.
        self.context.reaper.release(std::mem::take(self.builds.get_mut()));
    }
}

fn no_code() -> Error {
    Error::new(UR_RESULT_ERROR_INVALID_DEVICE, "the program has no code for this device")
}

fn with_log(error: Error, log: &str) -> Error {
    if error.to_string().contains(log.trim()) {
        return error;
    }
    Error::driver(error.code(), error.driver_code(), format!("{error}\n{}", log.trim()))
}
