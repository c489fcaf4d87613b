//! CUDA's driver API. Asking for the stream has made its context current.

use std::cell::Cell;
use std::ffi::c_char;
use std::ptr::{null, null_mut};

use anyhow::Result;
use libloading::Library;
use urchin_client::{Kind, Transfer};

use super::{Call, Driver, check, library, takes, word};
use crate::empty_kernel::{self, EmptyKernel};
use crate::work::{Order, Work};

/// A `CUDA_MEMCPY2D`: the source, the destination, the width and the height.
#[repr(C)]
struct Copy2D(Side, Side, usize, usize);

#[repr(C)]
#[derive(Default)]
struct Side {
    origin: [usize; 2],
    memory_type: u32,
    host: usize,
    device: usize,
    array: usize,
    pitch: usize,
}

impl Side {
    fn new(address: usize, kind: Kind, pitch: usize) -> Self {
        match kind {
            Kind::Host | Kind::Pageable => {
                Self { memory_type: 1, host: address, pitch, ..Self::default() }
            }
            _ => Self { memory_type: 2, device: address, pitch, ..Self::default() },
        }
    }
}

/// A `CUDA_MEMSET_NODE_PARAMS`.
#[repr(C)]
struct FillNode {
    dst: *mut u8,
    pitch: usize,
    value: u32,
    element_size: u32,
    width: usize,
    height: usize,
}

/// A `CUDA_KERNEL_NODE_PARAMS_v1`.
#[repr(C)]
struct KernelNode {
    function: usize,
    grid_and_block: [u32; 6],
    shared_bytes: u32,
    parameters_and_extra: [usize; 2],
}

/// A handle, with the function that destroys it when this is dropped.
struct Owned(usize, unsafe extern "C" fn(usize) -> i32);

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and no work that uses it is in flight.
        unsafe { (self.1)(self.0) };
    }
}

/// The handle that a call writes.
fn output(call: impl FnOnce(*mut usize) -> i32) -> Result<usize> {
    let mut handle = 0;
    check(call(&raw mut handle)).map(|()| handle)
}

pub struct Cuda {
    library: Library,
    stream: usize,
}

#[rustfmt::skip]
impl Cuda {
    pub fn open(stream: usize) -> Result<Self> {
        Ok(Self { library: library(&["libcuda.so.1"])?, stream })
    }

    /// The kernel and its module.
    fn load_kernel(&self, which: EmptyKernel) -> Result<(usize, Owned)> {
        let load = function!(self.library, cuModuleLoadData(*mut usize, *const c_char));
        let find = function!(self.library, cuModuleGetFunction(*mut usize, usize, *const c_char));
        let unload = function!(self.library, cuModuleUnload(usize));
        // SAFETY: the texts end in NUL, and the outputs are writable.
        unsafe {
            let module = Owned(output(|module| load(module, empty_kernel::PTX.as_ptr()))?, unload);
            Ok((output(|kernel| find(kernel, module.0, which.name().as_ptr()))?, module))
        }
    }

    /// The executable graph of a chain of this fill and this kernel in turns.
    fn chain(&self, nodes: usize, fill: &FillNode, function: usize) -> Result<Owned> {
        let library = &self.library;
        let current = function!(library, cuCtxGetCurrent(*mut usize));
        let create = function!(library, cuGraphCreate(*mut usize, u32));
        let add_fill = function!(library, cuGraphAddMemsetNode(
            *mut usize, usize, *const usize, usize, &FillNode, usize));
        let add_kernel = function!(library, cuGraphAddKernelNode(
            *mut usize, usize, *const usize, usize, &KernelNode));
        let instantiate = function!(library, cuGraphInstantiateWithFlags(*mut usize, usize, u64));
        let destroy = function!(library, cuGraphDestroy(usize));
        let destroy_executable = function!(library, cuGraphExecDestroy(usize));
        let kernel =
            KernelNode { function, grid_and_block: [1; 6], shared_bytes: 0, parameters_and_extra: [0; 2] };
        // SAFETY: the handles are live, and the outputs are writable.
        unsafe {
            let context = output(|context| current(context))?;
            let graph = Owned(output(|graph| create(graph, 0))?, destroy);
            let mut last = output(|node| add_fill(node, graph.0, null(), 0, fill, context))?;
            for index in 1..nodes {
                last = output(|node| match index % 2 {
                    0 => add_fill(node, graph.0, &last, 1, fill, context),
                    _ => add_kernel(node, graph.0, &last, 1, &kernel),
                })?;
            }
            Ok(Owned(output(|executable| instantiate(executable, graph.0, 0))?, destroy_executable))
        }
    }
}

#[rustfmt::skip]
impl Driver for Cuda {
    fn transfer(&self, transfer: Transfer<'static>, [to, from]: [Kind; 2]) -> Result<Option<Call>> {
        let Self { ref library, stream } = *self;
        Ok(Some(match transfer {
            Transfer::Fill { dst, pattern, size } if takes(pattern, 4, dst.addr()) => {
                let fill_8 = function!(library, cuMemsetD8Async(*mut u8, u8, usize, usize));
                let fill_16 = function!(library, cuMemsetD16Async(*mut u8, u16, usize, usize));
                let fill_32 = function!(library, cuMemsetD32Async(*mut u8, u32, usize, usize));
                match (pattern.len(), word(pattern)) {
                    (1, word) => raw!(fill_8(dst, word as u8, size, stream)),
                    (2, word) => raw!(fill_16(dst, word as u16, size / 2, stream)),
                    (_, word) => raw!(fill_32(dst, word, size / 4, stream)),
                }
            }
            Transfer::Fill2D { dst, pitch, pattern: &[byte], width, height } => {
                let fill = function!(library, cuMemsetD2D8Async(*mut u8, usize, u8, usize, usize, usize));
                raw!(fill(dst, pitch, byte, width, height, stream))
            }
            Transfer::Fill2D { dst, pitch, pattern: pattern @ &[_, _, _, _], width, height }
                if takes(pattern, 4, dst.addr() | pitch | width) =>
            {
                let fill = function!(library, cuMemsetD2D32Async(*mut u8, usize, u32, usize, usize, usize));
                let word = word(pattern);
                raw!(fill(dst, pitch, word, width / 4, height, stream))
            }
            Transfer::Copy { dst, src, size } => {
                let copy = function!(library, cuMemcpyAsync(*mut u8, *const u8, usize, usize));
                raw!(copy(dst, src, size, stream))
            }
            Transfer::Copy2D { dst, dst_pitch, src, src_pitch, width, height } => {
                let copy = function!(library, cuMemcpy2DAsync_v2(&Copy2D, usize));
                let (src, dst) = (Side::new(src.addr(), from, src_pitch), Side::new(dst.addr(), to, dst_pitch));
                let rectangle = Copy2D(src, dst, width, height);
                raw!(copy(&rectangle, stream))
            }
            _ => return Ok(None),
        }))
    }

    fn other(&self, work: &Work, fill: Option<Transfer<'static>>) -> Result<Option<Call>> {
        let Self { ref library, stream } = *self;
        Ok(Some(match (work, fill) {
            (&Work::Allocation(size), _) => {
                let allocate = function!(library, cuMemAlloc_v2(&mut usize, usize));
                let free = function!(library, cuMemFree_v2(usize));
                raw!({
                    let mut address = 0;
                    match allocate(&mut address, size) {
                        0 => free(address),
                        failed => failed,
                    }
                })
            }
            (&Work::OrderedAllocation(size), _) => {
                let allocate = function!(library, cuMemAllocAsync(&mut usize, usize, usize));
                let free = function!(library, cuMemFreeAsync(usize, usize));
                raw!({
                    let mut address = 0;
                    match allocate(&mut address, size, stream) {
                        0 => free(address, stream),
                        failed => failed,
                    }
                })
            }
            (&Work::Launch(which, _), _) => {
                let launch = function!(library, cuLaunchKernel(
                    usize, u32, u32, u32, u32, u32, u32, u32, usize, *const &Cell<u64>, *mut usize));
                let (kernel, module) = self.load_kernel(which)?;
                let values = [0, 0, 64, 0].map(Cell::new);
                raw!({
                    let _loaded = &module;
                    values[3].update(|step| step + 1);
                    let arguments = values.each_ref();
                    let arguments = if which == EmptyKernel::Bare { null() } else { arguments.as_ptr() };
                    launch(kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments, null_mut())
                })
            }
            (Work::ReadBack, _) => {
                let Some(launch) = self.other(&Work::Launch(EmptyKernel::Bare, Order::InOrder), None)? else {
                    return Ok(None);
                };
                let allocate = function!(library, cuMemAlloc_v2(*mut usize, usize));
                let copy = function!(library, cuMemcpyDtoHAsync_v2(*mut u32, usize, usize, usize));
                // SAFETY: the output is writable.
                let memory = output(|address| unsafe { allocate(address, 4) })?;
                let memory = Owned(memory, function!(library, cuMemFree_v2(usize)));
                let (wait, value) = (self.finish()?, Box::new(Cell::new(0)));
                raw!({
                    let device = &memory;
                    launch() | copy(value.as_ptr(), device.0, 4, stream) | wait()
                })
            }
            (&(Work::Replay(nodes) | Work::Recording(nodes)), Some(Transfer::Fill { dst, pattern, size })) => {
                let launch = function!(library, cuGraphLaunch(usize, usize));
                let (value, width) = (word(pattern), size / pattern.len());
                let fill = FillNode { dst, pitch: size, value, element_size: pattern.len() as u32, width, height: 1 };
                let (kernel, module) = self.load_kernel(EmptyKernel::Bare)?;
                if matches!(work, Work::Recording(_)) {
                    let cuda = Self::open(stream)?;
                    return Ok(Some(Box::new(move || {
                        let _loaded = &module;
                        cuda.chain(nodes, &fill, kernel).map_or(1, |_| 0)
                    })));
                }
                let owned = [self.chain(nodes, &fill, kernel)?, module];
                raw!(launch(owned[0].0, stream))
            }
            _ => return Ok(None),
        }))
    }

    fn finish(&self) -> Result<Call> {
        let (wait, stream) = (function!(self.library, cuStreamSynchronize(usize)), self.stream);
        Ok(raw!(wait(stream)))
    }
}
