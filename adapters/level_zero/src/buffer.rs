//! A buffer's native handle, which in Level Zero is a USM pointer.

use urchin_abi::{UR_RESULT_ERROR_INVALID_MEM_OBJECT, ur_native_handle_t};
use urchin_hal::backend::{Allocation, Context as _, Imported, NativeBuffer};
use urchin_hal::{Result, bail, ensure};

use crate::context::Context;

pub struct Buffer {
    memory: Allocation,
    /// The context and the base of an allocation that the application has handed over.
    owned: Option<(Context, usize)>,
}

impl Buffer {
    pub fn export(memory: Allocation) -> Self {
        Self { memory, owned: None }
    }

    /// The buffer runs from the pointer to the end of its allocation.
    pub fn import(context: &Context, buffer: Imported) -> Result<Self> {
        let base = buffer.handle;
        let Some(whole) = context.find(base)? else {
            bail!(
                UR_RESULT_ERROR_INVALID_MEM_OBJECT,
                "{base:#x} is no USM pointer of this context"
            );
        };
        ensure!(
            !buffer.owned || whole.base == base,
            UR_RESULT_ERROR_INVALID_MEM_OBJECT,
            "{base:#x} cannot be owned: its allocation starts at {:#x}",
            whole.base
        );
        Ok(Self {
            memory: Allocation { base, size: whole.size - (base - whole.base), ..whole },
            owned: buffer.owned.then(|| (context.clone(), whole.base)),
        })
    }
}

impl NativeBuffer for Buffer {
    fn handle(&self) -> ur_native_handle_t {
        self.memory.base
    }

    fn memory(&self) -> Allocation {
        self.memory
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: the allocation was handed over, and a buffer outlives the work on it.
        if let Some(Err(error)) = self.owned.take().map(|(own, base)| unsafe { own.release(base) })
        {
            log::debug!("{error}");
        }
    }
}
