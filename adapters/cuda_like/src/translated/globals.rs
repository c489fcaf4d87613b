//! The device memory that holds a SPIR-V program's globals.

use urchin_abi::ur_native_handle_t;
use urchin_hal::Result;
use urchin_hal::backend::{Allocation, Priority, UsmKind};
use urchin_hal::memory::{Location, MemoryKind};
use urchin_jit::Globals;
use urchin_spirv::Data;

use crate::constants::STREAM_NON_BLOCKING;
use crate::on_device::OnDevice;
use crate::stream::create_handle;
use crate::{Driver, Handle};

pub struct DeviceGlobals<D: Driver> {
    on_device: OnDevice<D>,
    /// What the driver gave, which `memory` lies in at its own alignment.
    allocated: usize,
    memory: Allocation,
}

impl<D: Driver> DeviceGlobals<D> {
    pub fn new(on_device: OnDevice<D>, data: &Data) -> Result<Self> {
        let alignment = data.alignment.max(1);
        // SAFETY: the output is writable.
        let allocated: usize = on_device.get("allocating globals", |calls, address| unsafe {
            (calls.allocate_device)(address, data.size + alignment - 1)
        })?;
        let memory = Allocation {
            base: allocated.next_multiple_of(alignment),
            size: data.size,
            kind: UsmKind::Device,
            device: Some(on_device.place.device as ur_native_handle_t),
        };
        let globals = Self { on_device, allocated, memory };
        // A stream of its own, so that the build waits for none of the application's work.
        let stream = create_handle(on_device, STREAM_NON_BLOCKING, Priority::Normal)?;
        let outcome = globals.initialize(&data.initial_bytes(memory.base as u64), stream);
        // SAFETY: the stream is ours, and is not used again.
        on_device.release("destroying a stream", |calls| unsafe { (calls.destroy_stream)(stream) });
        outcome.map(|()| globals)
    }

    fn initialize(&self, bytes: &[u8], stream: Handle) -> Result<()> {
        const ACTION: &str = "initializing globals";
        let (on_device, Allocation { base, size, .. }) = (self.on_device, self.memory);
        let dst = Location { address: base, kind: MemoryKind::Device };
        let src = Location { address: bytes.as_ptr() as usize, kind: MemoryKind::Pageable };
        // SAFETY: the stream is live, the bytes are no more than the block, and they outlive the
        // copy since this waits for it.
        unsafe {
            on_device.call(ACTION, |calls| (calls.fill_8)(base, 0, size, stream))?;
            if !bytes.is_empty() {
                on_device.call(ACTION, |_| on_device.driver.copy(dst, src, bytes.len(), stream))?;
            }
            on_device.call(ACTION, |calls| (calls.synchronize_stream)(stream))
        }
    }
}

impl<D: Driver> Globals for DeviceGlobals<D> {
    fn memory(&self) -> Allocation {
        self.memory
    }
}

impl<D: Driver> Drop for DeviceGlobals<D> {
    fn drop(&mut self) {
        // SAFETY: the memory is ours, and no work that uses a dropped module is in flight.
        self.on_device.release("freeing globals", |calls| unsafe { (calls.free)(self.allocated) });
    }
}
