//! The driver under an adapter, for the cases that use a native handle as an application would.

use libloading::os::unix::{Library, RTLD_NOW};
use urchin_client::abi::*;

use crate::outcome::{Outcome, Stop};
use crate::rig::Rig;

pub struct Driver {
    library: Library,
    is_cuda: bool,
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
        let mut driver = Self { library, is_cuda: false };
        if rig.backend == UR_BACKEND_CUDA {
            let mut context = 0;
            ur!(rig, urContextGetNativeHandle(rig.context.raw(), &mut context))?;
            driver.call("cuCtxPushCurrent_v2", &[context])?;
            driver.is_cuda = true;
        }
        Ok(driver)
    }

    /// Calls a function whose arguments are all integers or pointers, and gives its result's word.
    pub fn returned(&self, name: &str, arguments: &[usize]) -> Outcome<usize> {
        type Word = usize;
        type Function =
            unsafe extern "C" fn(Word, Word, Word, Word, Word, Word, Word, Word, Word) -> Word;
        let [a, b, c, d, e, f, g, h, i] =
            std::array::from_fn(|n| arguments.get(n).copied().unwrap_or(0));
        // SAFETY: on 64-bit Linux each such argument takes one word, and a function ignores more.
        Ok(unsafe {
            let function = self.library.get::<Function>(name.as_bytes());
            function.map_err(|error| Stop::NotRun(error.to_string()))?(a, b, c, d, e, f, g, h, i)
        })
    }

    /// Calls such a function that gives 0 on success.
    pub fn call(&self, name: &str, arguments: &[usize]) -> Outcome {
        let status = self.returned(name, arguments)? as i32;
        require!(status == 0, "the driver's {name} gave {status}");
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
        if self.is_cuda {
            let _ = self.create("cuCtxPopCurrent_v2", &[]);
        }
    }
}
