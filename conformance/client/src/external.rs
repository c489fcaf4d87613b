//! Memory and semaphores that another API has exported as file descriptors.

use std::ffi::c_void;
use std::os::fd::RawFd;
use std::ptr::{from_ref, null, null_mut};

use urchin_abi::*;

use crate::{Context, Device, Queue, Result, call};

/// What an import or a mapping gave. It is given back when dropped.
pub struct External<T> {
    pub raw: *mut T,
    context: Context,
    device: Device,
    release: unsafe extern "C" fn(ur_context_handle_t, ur_device_handle_t, *mut T) -> ur_result_t,
}

pub type ExternalMemory = External<ur_exp_external_mem_handle_t_>;
pub type Semaphore = External<ur_exp_external_semaphore_handle_t_>;

impl<T> Drop for External<T> {
    fn drop(&mut self) {
        // SAFETY: it came from this context and device, and is not used again.
        unsafe { (self.release)(self.context.raw(), self.device.raw(), self.raw) };
    }
}

fn link(fd: RawFd) -> ur_exp_file_descriptor_t {
    ur_exp_file_descriptor_t { stype: UR_STRUCTURE_TYPE_EXP_FILE_DESCRIPTOR, pNext: null(), fd }
}

impl Context {
    /// The adapter may take the descriptor over.
    pub fn import_memory(
        &self,
        device: &Device,
        kind: ur_exp_external_mem_type_t,
        descriptor: RawFd,
        size: usize,
    ) -> Result<ExternalMemory> {
        let (link, mut raw, context, on) = (link(descriptor), null_mut(), self.raw(), device.raw());
        let stype = UR_STRUCTURE_TYPE_EXP_EXTERNAL_MEM_DESC;
        let given = &mut ur_exp_external_mem_desc_t { stype, pNext: from_ref(&link).cast() };
        // SAFETY: the handles are live, and the pointers outlive the call.
        unsafe {
            call!(
                self.adapter(),
                urBindlessImagesImportExternalMemoryExp(context, on, size, kind, given, &mut raw)
            )
        }?;
        let release = self.api().urBindlessImagesReleaseExternalMemoryExp;
        Ok(External { raw, context: self.clone(), device: device.clone(), release })
    }

    /// The adapter may take the descriptor over.
    pub fn import_semaphore(
        &self,
        device: &Device,
        kind: ur_exp_external_semaphore_type_t,
        descriptor: RawFd,
    ) -> Result<Semaphore> {
        let (link, mut raw, context, on) = (link(descriptor), null_mut(), self.raw(), device.raw());
        let stype = UR_STRUCTURE_TYPE_EXP_EXTERNAL_SEMAPHORE_DESC;
        let given = &mut ur_exp_external_semaphore_desc_t { stype, pNext: from_ref(&link).cast() };
        // SAFETY: the handles are live, and the pointers outlive the call.
        unsafe {
            call!(
                self.adapter(),
                urBindlessImagesImportExternalSemaphoreExp(context, on, kind, given, &mut raw)
            )
        }?;
        let release = self.api().urBindlessImagesReleaseExternalSemaphoreExp;
        Ok(External { raw, context: self.clone(), device: device.clone(), release })
    }
}

impl ExternalMemory {
    pub fn map(&self, offset: u64, size: u64) -> Result<External<c_void>> {
        let (context, device, mut raw) = (self.context.clone(), self.device.clone(), null_mut());
        let (within, on) = (context.raw(), device.raw());
        // SAFETY: the handles are live, and the output is writable.
        unsafe {
            call!(
                context.adapter(),
                urBindlessImagesMapExternalLinearMemoryExp(
                    within, on, offset, size, self.raw, &mut raw
                )
            )
        }?;
        let release = context.api().urBindlessImagesFreeMappedLinearMemoryExp;
        Ok(External { raw, context, device, release })
    }
}

impl Queue {
    /// Enqueues a signal or a wait. Only a timeline takes a value.
    pub fn use_semaphore(
        &self,
        semaphore: &Semaphore,
        is_signal: bool,
        value: Option<u64>,
    ) -> Result {
        let call = match is_signal {
            true => self.api().urBindlessImagesSignalExternalSemaphoreExp,
            false => self.api().urBindlessImagesWaitExternalSemaphoreExp,
        };
        let (has_value, value) = (value.is_some(), value.unwrap_or(0));
        // SAFETY: both handles are live.
        let code =
            unsafe { call(self.raw(), semaphore.raw, has_value, value, 0, null(), null_mut()) };
        self.adapter().check("a semaphore's signal or wait", code)
    }
}
