//! What SPIR-V programs need of the host: its compiler, its sub-groups, and room for globals.

use std::ptr;
use std::sync::{Arc, LazyLock};

use urchin_abi::UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
use urchin_hal::backend::{Allocation, Kernel, UsmKind};
use urchin_hal::{Error, Result, settings};
use urchin_jit::{Compiler, Cxx, Globals, KernelSource, Runner};
use urchin_spirv::Data;

use crate::kernel::HostKernel;
use crate::{machine, memory};

static WAVE_SIZE: LazyLock<u32> = LazyLock::new(|| settings::HOST_SUB_GROUP_SIZE.read());

static COMPILER: LazyLock<Result<Arc<dyn Compiler>>> = LazyLock::new(|| {
    let fields = ["model name", "flags", "CPU part", "Features"].map(machine::processor_field);
    Ok(Arc::new(Cxx::find(&format!("{fields:?}"))?))
});

pub struct HostRunner;

impl Runner for HostRunner {
    fn compiler(&self) -> Result<Arc<dyn Compiler>> {
        COMPILER.clone()
    }

    fn wave_size(&self) -> u32 {
        *WAVE_SIZE
    }

    fn create_globals(&self, data: &Data) -> Result<Box<dyn Globals>> {
        let (size, alignment) = (data.size, data.alignment.max(1));
        let room = size + alignment - 1;
        let allocated = memory::allocate(room).map_err(|cause| {
            let message = format!("{size} bytes of globals cannot be allocated: {cause}");
            Error::new(UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, message)
        })?;
        let base = allocated.next_multiple_of(alignment);
        let bytes = data.initial_bytes(base as u64);
        // SAFETY: the new block has `size` bytes from `base`, and the initial bytes are no more.
        unsafe {
            ptr::write_bytes(base as *mut u8, 0, size);
            ptr::copy_nonoverlapping(bytes.as_ptr(), base as *mut u8, bytes.len());
        }
        let memory = Allocation { base, size, kind: UsmKind::Device, device: None };
        Ok(Box::new(HostGlobals { allocated, room, memory }))
    }

    fn create_kernel(&self, source: KernelSource) -> Result<Box<dyn Kernel>> {
        Ok(Box::new(HostKernel::new(&source)?))
    }
}

struct HostGlobals {
    allocated: usize,
    room: usize,
    memory: Allocation,
}

impl Globals for HostGlobals {
    fn memory(&self) -> Allocation {
        self.memory
    }
}

impl Drop for HostGlobals {
    fn drop(&mut self) {
        // SAFETY: the block is ours, and no work that uses a dropped module is in flight.
        unsafe { memory::free(self.allocated, self.room) };
    }
}
