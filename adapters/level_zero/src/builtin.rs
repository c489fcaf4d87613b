//! Urchin's own kernels. They are built for a device when a plan first needs one.

use std::ffi::CString;
use std::ptr::null_mut;
use std::sync::Arc;

use parking_lot::Mutex;
use urchin_hal::backend::Argument;
use urchin_hal::step::Step;
use urchin_hal::{Error, Result};
use urchin_transfer::kernels::{self, Target};

use crate::context::Context;
use crate::device::Device;
use crate::error::call;
use crate::kernel::{self, set_argument};
use crate::module::Input;
use crate::object::Object;
use crate::sys::*;

/// One context's built kernels, by device.
pub type Cache = Mutex<Vec<(Handle, Arc<Builtins>)>>;

pub struct Builtins {
    api: &'static Api,
    target: Target,
    /// A kernel object stores its arguments, so it stays locked from setting the first one until
    /// the launch.
    kernels: Vec<Mutex<Object>>,
    _module: Object,
}

impl Builtins {
    pub fn of(context: &Context, device: &Device) -> Result<Arc<Self>> {
        let mut cache = context.builtins.lock();
        if let Some((_, built)) = cache.iter().find(|(built_for, _)| *built_for == device.raw) {
            return Ok(Arc::clone(built));
        }
        Ok(Arc::clone(&cache.push_mut((device.raw, Arc::new(Self::build(context, device)?))).1))
    }

    fn build(context: &Context, device: &Device) -> Result<Self> {
        let input = Input::new(kernels::SPIRV.into(), "", &[])?;
        let (module, log) = input.build(context, device, &[]);
        let module = module.map_err(|error| {
            let message = format!("building Urchin's kernels: {error}\n{log}");
            Error::driver(error.code(), error.driver_code(), message)
        })?;
        let api = context.driver.api;
        let create = |&name| kernel::create(api, &module, &CString::new(name).unwrap_or_default());
        let kernels = kernels::NAMES.iter().map(|name| create(name).map(Mutex::new));
        Ok(Self {
            api,
            target: Target { compute_units: device.sub_slices() },
            kernels: kernels.collect::<Result<_>>()?,
            _module: module,
        })
    }

    /// # Safety
    /// The caller has the list to itself, and the step's memory lasts as long as it may run.
    pub unsafe fn append(&self, list: Handle, step: &Step<'_>) -> Result<()> {
        let Some(call) = kernels::lower(step, &self.target) else { return Ok(()) };
        let (api, kernel) = (self.api, self.kernels[call.kernel].lock());
        set_argument(api, &kernel, 0, Argument::Pointer(call.dst))?;
        set_argument(api, &kernel, 1, Argument::Pointer(call.src))?;
        set_argument(api, &kernel, 2, Argument::Value(call.params()))?;
        let groups = ze_group_count_t { groupCountX: call.groups, groupCountY: 1, groupCountZ: 1 };
        // SAFETY: the caller's promise.
        unsafe {
            call!(api, zeKernelSetGroupSize(kernel.raw(), call.group_size, 1, 1))?;
            call!(
                api,
                zeCommandListAppendLaunchKernel(list, kernel.raw(), &groups, 0, 0, null_mut())
            )
        }
    }
}
