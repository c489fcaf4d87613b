//! `cl_mem` buffers over USM, and addresses for the application's `cl_mem` buffers.
//!
//! OpenCL promises neither: it may keep a copy of a `CL_MEM_USE_HOST_PTR` buffer's bytes, and it
//! tells no buffer's address. So a kernel reports where it finds each buffer, and one whose bytes
//! are not provably shared is refused.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::RwLock;
use urchin_abi::*;
use urchin_hal::backend::{Allocation, Context as _, NativeBuffer, UsmKind};
use urchin_hal::{Result, ensure};

use crate::builtin::Source;
use crate::context::Context;
use crate::device::Device;
use crate::error::{call, create};
use crate::kernel::linear_shape;
use crate::object::Object;
use crate::stream::Slot;
use crate::sys::*;

type Mem = Object<cl_mem>;

pub struct Buffer {
    mem: Mem,
    context: Context,
    memory: Allocation,
    is_foreign: bool,
}

impl Buffer {
    /// A `cl_mem` buffer that uses this USM as its storage.
    pub fn over(context: &Context, memory: Allocation) -> Result<Self> {
        let devices = context.devices();
        let owner = devices.iter().find(|device| Some(device.raw().0) == memory.device);
        let device = owner.unwrap_or(&devices[0]);
        // A driver that does not recognize USM in a host pointer would read device memory from the
        // host.
        ensure!(
            memory.kind != UsmKind::Device || device.is(CL_DEVICE_TYPE_CPU) || device.is_intel,
            UR_RESULT_ERROR_UNSUPPORTED_FEATURE,
            "this OpenCL driver is not known to make a cl_mem over device USM"
        );
        // Intel's GPU driver looks for the memory on every GPU, and crashes where it is not.
        let is_everywhere =
            memory.kind == UsmKind::Host || devices.iter().all(|other| other.root == device.root);
        ensure!(
            is_everywhere || !device.is_intel_gpu(),
            UR_RESULT_ERROR_UNSUPPORTED_FEATURE,
            "this OpenCL driver makes no cl_mem over USM in a context of several GPUs"
        );
        // SAFETY: the library keeps the memory for as long as the buffer.
        let mut mem =
            unsafe { create_mem(context, CL_MEM_USE_HOST_PTR, memory.size, memory.base) }?;
        let probe = Probe::new(context, device)?;
        let mut start = probe.kernel_address(&mem)?;
        // Intel's GPU driver also starts the buffer at the start of the allocation, or of the pool
        // that the allocation came from.
        if device.is_intel_gpu() && start < memory.base && context.find(start)?.is_some() {
            let region = cl_buffer_region { origin: memory.base - start, size: memory.size };
            // SAFETY: as above, and the driver has shown that all from `start` on is one block.
            mem = unsafe { create_part(context, start, region) }?;
            start = probe.kernel_address(&mem)?;
        }
        ensure!(
            start == memory.base,
            UR_RESULT_ERROR_UNSUPPORTED_FEATURE,
            "this OpenCL driver gives a cl_mem over USM a copy of its bytes"
        );
        Ok(Self { mem, context: context.clone(), memory, is_foreign: false })
    }

    /// Finds the bytes of the application's buffer.
    pub fn locate(context: &Context, mem: Mem) -> Result<Self> {
        ensure!(
            mem.info(CL_MEM_TYPE).value::<u32>()? == CL_MEM_OBJECT_BUFFER,
            UR_RESULT_ERROR_INVALID_MEM_OBJECT,
            "the cl_mem is not a buffer"
        );
        let (device, size) = (&context.devices()[0], mem.info(CL_MEM_SIZE).value()?);
        let probe = Probe::new(context, device)?;
        let base = probe.kernel_address(&mem)?;
        if let Some(usm) = context.find(base)? {
            let memory = Allocation { base, size, ..usm };
            return Ok(Self { mem, context: context.clone(), memory, is_foreign: false });
        }
        ensure!(
            context.devices().iter().all(|device| device.is(CL_DEVICE_TYPE_CPU))
                && probe.mapped_address(&mem)?.is_none_or(|mapped| mapped == base),
            UR_RESULT_ERROR_UNSUPPORTED_FEATURE,
            "a cl_mem can be taken in only if it lies over USM, or in place on a CPU device"
        );
        context.foreign.add(base, size, mem.raw());
        // Every device of the context can reach this memory, and so can the host.
        let memory = Allocation { base, size, kind: UsmKind::Shared, device: None };
        Ok(Self { mem, context: context.clone(), memory, is_foreign: true })
    }
}

impl NativeBuffer for Buffer {
    fn handle(&self) -> ur_native_handle_t {
        self.mem.native()
    }

    fn memory(&self) -> Allocation {
        self.memory
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.is_foreign {
            self.context.foreign.remove(self.memory.base, self.mem.raw());
        }
    }
}

/// # Safety
/// `host` is null, or that many bytes that outlive the buffer.
unsafe fn create_mem(context: &Context, flags: u64, size: usize, host: usize) -> Result<Mem> {
    let api = context.driver.api;
    // SAFETY: the caller vouches for the bytes, and the new reference is ours.
    unsafe {
        create!(api, clCreateBuffer(context.raw(), flags, size, host as *mut c_void))
            .map(|raw| Mem::adopt(api, raw))
    }
}

/// A sub-buffer of a buffer over the USM at `start`.
///
/// # Safety
/// The bytes from `start` to the region's end are in one block, and those in it outlive the buffer.
unsafe fn create_part(context: &Context, start: usize, region: cl_buffer_region) -> Result<Mem> {
    let (api, kind) = (context.driver.api, CL_BUFFER_CREATE_TYPE_REGION);
    // SAFETY: the caller's promise. The part keeps the whole alive, and its reference is ours.
    unsafe {
        let whole = create_mem(context, CL_MEM_USE_HOST_PTR, region.origin + region.size, start)?;
        create!(api, clCreateSubBuffer(whole.raw(), 0, kind, (&raw const region).cast()))
            .map(|raw| Mem::adopt(api, raw))
    }
}

/// Runs a kernel that reports a buffer's address. It has its own queue, so it does not wait for
/// other work.
struct Probe<'a> {
    context: &'a Context,
    device: &'a Device,
    queue: Object<cl_command_queue>,
}

impl<'a> Probe<'a> {
    fn new(context: &'a Context, device: &'a Device) -> Result<Self> {
        Ok(Self { context, device, queue: context.create_queue(device.raw(), &[0])? })
    }

    fn kernel_address(&self, mem: &Mem) -> Result<usize> {
        let kernel =
            self.context.programs.kernel(self.context, self.device, Source::Probe, "locate")?;
        let (queue, mut address) = (self.queue.raw(), 0u64);
        let (size, target) = (size_of_val(&address), (&raw mut address).cast());
        // SAFETY: both buffers outlive the blocking read, which fills `address` and no more.
        unsafe {
            let answer = create_mem(self.context, CL_MEM_WRITE_ONLY, size, 0)?;
            kernel.set_buffer(0, answer.raw())?;
            kernel.set_buffer(1, mem.raw())?;
            kernel.enqueue(Slot::plain(queue), &linear_shape(1, 1))?;
            call!(
                mem.api,
                clEnqueueReadBuffer(
                    queue,
                    answer.raw(),
                    CL_TRUE,
                    0,
                    size,
                    target,
                    0,
                    null(),
                    null_mut()
                )
            )?;
        }
        Ok(address as usize)
    }

    /// `None` for a buffer that the host may not map.
    fn mapped_address(&self, mem: &Mem) -> Result<Option<usize>> {
        let flags: u64 = mem.info(CL_MEM_FLAGS).value()?;
        if flags & CL_MEM_HOST_NO_ACCESS != 0 {
            return Ok(None);
        }
        let access = if flags & CL_MEM_HOST_WRITE_ONLY != 0 { CL_MAP_WRITE } else { CL_MAP_READ };
        let (api, queue, mem) = (mem.api, self.queue.raw(), mem.raw());
        // SAFETY: a buffer has at least one byte, and the mapping is only compared.
        unsafe {
            let mapped = create!(
                api,
                clEnqueueMapBuffer(queue, mem, CL_TRUE, access, 0, 1, 0, null(), null_mut())
            )?;
            call!(api, clEnqueueUnmapMemObject(queue, mem, mapped, 0, null(), null_mut()))?;
            call!(api, clFinish(queue))?;
            Ok(Some(mapped as usize))
        }
    }
}

/// The application's buffers, whose addresses the driver does not know as USM.
#[derive(Default)]
pub struct ForeignBuffers {
    /// Lets a context that has never imported a buffer skip the lock.
    ever_used: AtomicBool,
    /// Sizes and handles by address. Sub-buffers and repeated imports share addresses.
    by_address: RwLock<BTreeMap<usize, Vec<(usize, cl_mem)>>>,
}

impl ForeignBuffers {
    fn add(&self, base: usize, size: usize, mem: cl_mem) {
        self.by_address.write().entry(base).or_default().push((size, mem));
        self.ever_used.store(true, Relaxed);
    }

    fn remove(&self, base: usize, mem: cl_mem) {
        let mut by_address = self.by_address.write();
        let Some(buffers) = by_address.get_mut(&base) else { return };
        if let Some(index) = buffers.iter().position(|&(_, listed)| listed == mem) {
            buffers.swap_remove(index);
        }
        if buffers.is_empty() {
            by_address.remove(&base);
        }
    }

    /// The buffer that starts at `address`, if exactly one does. With several, the one chosen might
    /// be released during the launch, so the launch passes the address instead.
    pub fn starting_at(&self, address: usize) -> Option<cl_mem> {
        if !self.ever_used.load(Relaxed) {
            return None;
        }
        match self.by_address.read().get(&address)?[..] {
            [(_, mem)] => Some(mem),
            _ => None,
        }
    }

    pub fn contain(&self, address: usize) -> bool {
        self.ever_used.load(Relaxed)
            && self
                .by_address
                .read()
                .range(..=address)
                .rev()
                .any(|(base, buffers)| buffers.iter().any(|&(size, _)| address - base < size))
    }
}
