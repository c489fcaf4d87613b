//! The host's context. Every kind of USM is the same ordinary memory.

use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::backend::{
    Allocation, AllocationRequest, Context, Device, Metadata, Module, NativeBuffer, ProgramBytes,
    Stream, StreamOptions, UsmKind,
};
use urchin_hal::{Error, Result};
use urchin_jit::TranslatedModule;

use crate::memory;
use crate::runner::HostRunner;
use crate::stream::HostStream;

pub struct HostContext;

impl Context for HostContext {
    fn allocate(&self, request: AllocationRequest<'_>) -> Result<usize> {
        memory::allocate(request.size).map_err(|cause| {
            let code = match request.kind {
                UsmKind::Host => UR_RESULT_ERROR_OUT_OF_HOST_MEMORY,
                UsmKind::Device | UsmKind::Shared => UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
            };
            Error::new(code, format!("{} bytes cannot be allocated: {cause}", request.size))
        })
    }

    fn alignment(&self) -> usize {
        memory::ALIGNMENT
    }

    unsafe fn free(&self, address: usize, request: AllocationRequest<'_>) -> Result<()> {
        // SAFETY: the caller vouches that `allocate` gave this block for this size.
        unsafe { memory::free(address, request.size) };
        Ok(())
    }

    fn find(&self, _address: usize) -> Result<Option<Allocation>> {
        Ok(None)
    }

    fn create_stream(&self, _: &dyn Device, _: StreamOptions) -> Result<Box<dyn Stream>> {
        Ok(Box::new(HostStream))
    }

    fn create_module(
        &self,
        _: &dyn Device,
        code: ProgramBytes<'_>,
        _: &Metadata,
    ) -> Result<Box<dyn Module>> {
        Ok(Box::new(TranslatedModule::new(Arc::new(HostRunner), code)?))
    }

    fn link(
        &self,
        _: &dyn Device,
        modules: &[&dyn Module],
        options: &str,
    ) -> Result<Box<dyn Module>> {
        Ok(Box::new(TranslatedModule::link(Arc::new(HostRunner), modules, options)?))
    }

    fn export_buffer(&self, memory: Allocation) -> Result<Box<dyn NativeBuffer>> {
        Ok(Box::new(Pointer(memory)))
    }
}

/// A buffer's native handle is the address of its bytes.
struct Pointer(Allocation);

impl NativeBuffer for Pointer {
    fn handle(&self) -> ur_native_handle_t {
        self.0.base
    }

    fn memory(&self) -> Allocation {
        self.0
    }
}
