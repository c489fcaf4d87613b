//! Programs and kernels.

use std::ffi::CStr;
use std::ptr;

use urchin_abi::*;

use crate::{Context, Device, Object, Result, call};

pub type Program = Object<ur_program_handle_t>;
pub type Kernel = Object<ur_kernel_handle_t>;

impl Context {
    /// A program of SPIR-V or PTX, yet to be built.
    pub fn program_of_il(&self, il: &[u8]) -> Result<Program> {
        let (adapter, start) = (self.adapter(), il.as_ptr().cast());
        // SAFETY: the context is live, and the call gives a new reference.
        unsafe {
            Object::create(adapter, |out| {
                call!(adapter, urProgramCreateWithIL(self.raw(), start, il.len(), ptr::null(), out))
            })
        }
    }

    /// A program of one device's own code, yet to be built.
    #[rustfmt::skip]
    pub fn program_of_binary(&self, device: &Device, binary: &[u8]) -> Result<Program> {
        // SAFETY: the handles are live, each array has one element, and the reference is new.
        unsafe {
            Object::create(self.adapter(), |program| call!(self.adapter(), urProgramCreateWithBinary(
                self.raw(), 1, &mut device.raw(), &mut binary.len(), &mut binary.as_ptr(),
                ptr::null(), program,
            )))
        }
    }
}

impl Program {
    pub fn build(&self) -> Result {
        let context = self.info(UR_PROGRAM_INFO_CONTEXT)?;
        // SAFETY: the program keeps its context live.
        unsafe { call!(self.adapter(), urProgramBuild(context, self.raw(), ptr::null())) }
    }

    /// The log of the last build or link for this device.
    pub fn build_log(&self, device: &Device) -> Result<String> {
        let (raw, device, log) = (self.raw(), device.raw(), UR_PROGRAM_BUILD_INFO_LOG);
        // SAFETY: the handles are live, and each place has the room that is stated.
        let ask = |room, out: *mut u8, needed| unsafe {
            call!(self.adapter(), urProgramGetBuildInfo(raw, device, log, room, out.cast(), needed))
        };
        let mut size = 0;
        ask(0, ptr::null_mut(), &raw mut size)?;
        let mut bytes = vec![0; size];
        ask(size, bytes.as_mut_ptr(), ptr::null_mut())?;
        let text = CStr::from_bytes_until_nul(&bytes).expect("a log ends in NUL");
        Ok(text.to_string_lossy().into_owned())
    }

    pub fn kernel(&self, name: &CStr) -> Result<Kernel> {
        let adapter = self.adapter();
        // SAFETY: the program is live, and the call gives a new reference.
        unsafe {
            Object::create(adapter, |kernel| {
                call!(adapter, urKernelCreate(self.raw(), name.as_ptr(), kernel))
            })
        }
    }
}
