//! The driver under an adapter, for the cases that use a native handle as an application would.

use std::ffi::CStr;

use libloading::os::unix::{Library, RTLD_NOW};
use urchin_client::abi::*;

use crate::outcome::{Outcome, Stop};
use crate::rig::Rig;

pub struct Driver {
    library: Library,
    is_cuda: bool,
    /// Whether the drop has a context to take off this thread.
    has_pushed: bool,
}

type Word = usize;
/// Any function of up to nine integers or pointers. On 64-bit Linux each such argument takes one
/// word, and a function ignores more.
type Function = unsafe extern "C" fn(Word, Word, Word, Word, Word, Word, Word, Word, Word) -> Word;

/// Arguments that are left out are 0.
fn invoke(function: Function, arguments: &[usize]) -> usize {
    let [a, b, c, d, e, f, g, h, i] =
        std::array::from_fn(|n| arguments.get(n).copied().unwrap_or(0));
    trusting!(function(a, b, c, d, e, f, g, h, i))
}

impl Driver {
    /// The library that the adapter has loaded. On CUDA, the rig's context is current until the drop.
    pub fn under(rig: &Rig) -> Outcome<Self> {
        let names: &[&str] = match rig.backend {
            UR_BACKEND_CUDA => &["libcuda.so.1"],
            UR_BACKEND_HIP => &["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"],
            UR_BACKEND_LEVEL_ZERO => &["libze_loader.so.1"],
            UR_BACKEND_OPENCL => &["libOpenCL.so.1"],
            _ => &[],
        };
        // SAFETY: nothing new is loaded.
        let open = |name| unsafe { Library::open(Some(name), RTLD_NOW | libc::RTLD_NOLOAD) }.ok();
        let library = names.iter().find_map(open);
        let library =
            library.ok_or_else(|| Stop::NotRun("the backend has no driver to call".to_owned()))?;
        let mut driver =
            Self { library, is_cuda: rig.backend == UR_BACKEND_CUDA, has_pushed: false };
        if driver.is_cuda {
            let mut context = 0;
            ur!(rig, urContextGetNativeHandle(rig.context.raw(), &mut context))?;
            driver.call("cuCtxPushCurrent_v2", &[context])?;
            driver.has_pushed = true;
        }
        Ok(driver)
    }

    /// The same, for a case that knows only CUDA's and HIP's calls.
    pub fn cuda_like(rig: &Rig) -> Outcome<Self> {
        match rig.backend {
            UR_BACKEND_CUDA | UR_BACKEND_HIP => Self::under(rig),
            _ => Err(Stop::NotRun("the driver is neither CUDA nor HIP".to_owned())),
        }
    }

    /// Leaves this thread as it was, so that the calls act in whatever context is current.
    pub fn on_any_thread(mut self) -> Self {
        self.pop();
        self
    }

    fn pop(&mut self) {
        if std::mem::take(&mut self.has_pushed) {
            let _ = self.create("cuCtxPopCurrent_v2", &[]);
        }
    }

    /// CUDA's or HIP's name for a function.
    pub fn either(&self, cuda: &'static str, hip: &'static str) -> &'static str {
        if self.is_cuda { cuda } else { hip }
    }

    /// Calls a function whose arguments are all integers or pointers, and gives its result's word.
    pub fn returned(&self, name: &str, arguments: &[usize]) -> Outcome<usize> {
        // SAFETY: the caller names such a function.
        let function = unsafe { self.library.get::<Function>(name.as_bytes()) };
        Ok(invoke(*function.map_err(|error| Stop::NotRun(error.to_string()))?, arguments))
    }

    /// Calls such a function that gives 0 on success.
    pub fn call(&self, name: &str, arguments: &[usize]) -> Outcome {
        let status = self.returned(name, arguments)? as i32;
        require!(status == 0, "the driver's {name} gave {status}");
        Ok(())
    }

    /// Calls a function of an OpenCL platform's that the loader does not export.
    pub fn call_extension(&self, platform: usize, name: &CStr, arguments: &[usize]) -> Outcome {
        let find = "clGetExtensionFunctionAddressForPlatform";
        let address = self.returned(find, &[platform, name.as_ptr().addr()])?;
        // SAFETY: the address is null or a function's, whose arguments are integers and pointers.
        let function = unsafe { std::mem::transmute::<usize, Option<Function>>(address) };
        let function =
            function.ok_or_else(|| Stop::NotRun(format!("the driver has no {name:?}")))?;
        let status = invoke(function, arguments) as i32;
        require!(status == 0, "the driver's {name:?} gave {status}");
        Ok(())
    }

    /// Calls a function whose first argument is where it puts a new handle.
    pub fn create(&self, name: &str, arguments: &[usize]) -> Outcome<usize> {
        let mut handle = 0;
        self.call(name, &[&[address(&mut handle)], arguments].concat())?;
        Ok(handle)
    }
}

pub fn address<T: ?Sized>(place: &mut T) -> usize {
    std::ptr::from_mut(place).cast::<u8>() as usize
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.pop();
    }
}
