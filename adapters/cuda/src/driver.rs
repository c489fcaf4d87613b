//! What is particular to NVIDIA's driver.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use urchin_abi::*;
use urchin_cuda_like::external::Importing;
use urchin_cuda_like::images::ImageDriver;
use urchin_cuda_like::pinning::PinCalls;
use urchin_cuda_like::sharing::ShareCalls;
use urchin_cuda_like::status::{self, SUCCESS, Status};
use urchin_cuda_like::virtual_memory::Paging;
use urchin_cuda_like::{
    Architecture, Attribute, Calls, Code, Command, Declared, Dispatch, Driver, Handle, Place,
    Vendor, list, text_at,
};
use urchin_hal::backend::{Allocation, DeviceValue, UsmKind};
use urchin_hal::limits::{Copy2DLimits, FillLimits, Limits, Processor};
use urchin_hal::memory::{Location, MemoryKinds};
use urchin_hal::transfer::RectCopy;
use urchin_hal::{Result, driver, ensure};
use urchin_jit::{Compiler, Nvrtc};
use urchin_transfer::kernels;

use crate::sys::images::{ExternalApi, ImageApi};
use crate::sys::*;
use crate::{bindless, commands, declarations, image, jit, names, nvml};

const OLDEST_DRIVER: (i32, i32) = (12, 0);
/// The target of Urchin's PTX.
const OLDEST_DEVICE: (u64, u64) = (7, 0);

pub struct Cuda {
    pub api: Api,
    calls: Calls,
    paging: Option<Paging>,
    pin_calls: Option<PinCalls>,
    share_calls: Option<ShareCalls>,
    images: Option<ImageApi>,
    importing: Option<Importing>,
    version: (i32, i32),
}

impl Cuda {
    pub fn open() -> Result<Self> {
        // The name without a version may be the toolkit's link stub.
        let library = driver::open(&["libcuda.so.1"])?;
        // SAFETY: the declarations are checked against `cuda.h`.
        let api = unsafe { Api::load(|name| driver::symbol(library, name)) }?;
        // SAFETY: as above.
        let paging = unsafe { VirtualMemoryApi::load(|name| driver::symbol(library, name)) };
        let (calls, paging) = (names::calls(&api), paging.ok().map(names::paging));
        let find = |name: &_| driver::symbol(library, name);
        // SAFETY: as above.
        let pin_calls = unsafe { PinningApi::load(find) }.ok().map(names::pin_calls);
        // SAFETY: as above.
        let share_calls = unsafe { SharingApi::load(find) }.ok().map(names::share_calls);
        // SAFETY: as above.
        let (images, external) = unsafe { (ImageApi::load(find).ok(), ExternalApi::load(find)) };
        let importing = external.ok().map(bindless::importing);
        let mut cuda =
            Self { api, calls, paging, pin_calls, share_calls, images, importing, version: (0, 0) };
        let mut number = 0;
        // SAFETY: the output is writable.
        let status = unsafe { (cuda.api.cuDriverGetVersion)(&mut number) };
        cuda.check(status, "reading CUDA's version")?;
        let (major, minor) = (number / 1000, number % 1000 / 10);
        ensure!(
            (major, minor) >= OLDEST_DRIVER,
            UR_RESULT_ERROR_UNINITIALIZED,
            "the driver is too old: it has CUDA {major}.{minor}, and Urchin needs {}.{}",
            OLDEST_DRIVER.0,
            OLDEST_DRIVER.1
        );
        cuda.version = (major, minor);
        // SAFETY: it has no preconditions.
        cuda.check(unsafe { (cuda.api.cuInit)(0) }, "starting CUDA")?;
        Ok(cuda)
    }

    /// A thread that had no context keeps this one, as it would with the CUDA runtime.
    #[inline]
    pub fn enter_context(&self, context: Handle) -> Result<Option<Handle>, Status> {
        let mut current = 0;
        // SAFETY: the output is writable.
        status::ok(unsafe { (self.api.cuCtxGetCurrent)(&mut current) })?;
        if current == context {
            return Ok(None);
        }
        // SAFETY: callers name live contexts.
        status::ok(unsafe { (self.api.cuCtxSetCurrent)(context) })?;
        Ok((current != 0).then_some(current))
    }

    /// # Safety
    /// The function is live.
    unsafe fn name(&self, function: Handle) -> Result<Option<String>> {
        let Some(get) = self.api.cuFuncGetName else { return Ok(None) };
        let mut name = null();
        // SAFETY: the function is live, and its name lives as long.
        unsafe {
            self.check(get(&mut name, function), "reading a kernel's name").map(|()| text_at(name))
        }
    }
}

impl Driver for Cuda {
    const VENDOR: Vendor = Vendor {
        api: "CUDA",
        platform: "NVIDIA CUDA BACKEND",
        name: "NVIDIA Corporation",
        pci_id: 0x10de,
        binary_target: UR_DEVICE_BINARY_TARGET_NVPTX64,
        cache_line: 128,
        max_global_size: usize::MAX,
        peer_atomics_attribute: CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED,
        longest_chain: None,
    };

    #[inline]
    fn calls(&self) -> &Calls {
        &self.calls
    }

    fn version(&self) -> (i32, i32) {
        self.version
    }

    fn explain(&self, status: Status) -> [Option<String>; 2] {
        [self.api.cuGetErrorName, self.api.cuGetErrorString].map(|get| {
            let mut words = null();
            // SAFETY: the output is writable, and becomes null or a static string.
            unsafe {
                get(status, &mut words);
                text_at(words)
            }
        })
    }

    fn attribute_id(&self, attribute: Attribute) -> Option<i32> {
        names::attribute_id(attribute)
    }

    fn architecture(&self, _device: i32, (major, minor): (u64, u64)) -> Result<Architecture> {
        ensure!(
            (major, minor) >= OLDEST_DEVICE,
            UR_RESULT_ERROR_INVALID_DEVICE,
            "it has compute capability {major}.{minor}, and Urchin needs {}.{}",
            OLDEST_DEVICE.0,
            OLDEST_DEVICE.1
        );
        Ok(Architecture {
            name: format!("{major}.{minor}"),
            max_parameter_size: if self.version >= (12, 1) { 32764 } else { 4096 },
            independent_threads: true,
            asynchronous_barriers: major >= 8,
        })
    }

    fn query(
        &self,
        query: ur_device_info_t,
        pci_address: impl FnOnce() -> Option<String>,
    ) -> Option<DeviceValue> {
        if query != UR_DEVICE_INFO_IL_VERSION {
            return nvml::answer(query, pci_address).map(DeviceValue::Number);
        }
        // The PTX version is the driver's, less four major versions. CUDA 12.6 added no PTX
        // version.
        let (major, minor) = self.version();
        let minor = minor - i32::from(major == 12 && minor >= 6);
        Some(DeviceValue::Text(format!("nvptx-{}.{minor}", major - 4)))
    }

    fn limits(&self, max_pitch: usize) -> Limits {
        Limits {
            processor: Processor::Gpu,
            fill: Some(FillLimits {
                max_pattern: 4,
                max_size: usize::MAX,
                reach: MemoryKinds::USM,
            }),
            max_copy_size: usize::MAX,
            copy_2d: Some(Copy2DLimits {
                max_pitch,
                max_width: max_pitch,
                max_height: i32::MAX as usize,
                max_span: usize::MAX,
                fast_pitch_multiple: 1,
                splits_slow_rows: false,
                reach: MemoryKinds::ALL,
            }),
            kernel_reach: MemoryKinds::USM,
            host_copies_block: true,
            kernels_write_pageable: true,
            shared_is_host_side: false,
            prefetch_blocks: false,
            has_host_memory: true,
            has_quick_uploads: true,
        }
    }

    #[inline]
    fn enter(&self, place: Place) -> Result<Option<Handle>, Status> {
        self.enter_context(place.context)
    }

    fn leave(&self, previous: Handle) {
        // SAFETY: the thread had this context a moment ago.
        unsafe { (self.api.cuCtxSetCurrent)(previous) };
    }

    unsafe fn context_device(&self, context: Handle) -> Option<i32> {
        let mut device = 0;
        // SAFETY: the context is live, and both outputs are writable.
        unsafe {
            status::ok((self.api.cuCtxPushCurrent_v2)(context)).ok()?;
            let status = (self.api.cuCtxGetDevice)(&mut device);
            (self.api.cuCtxPopCurrent_v2)(&mut 0);
            (status == SUCCESS).then_some(device)
        }
    }

    fn has_primary_context(&self, device: i32) -> bool {
        let mut active = 1;
        // SAFETY: both outputs are writable.
        unsafe { (self.api.cuDevicePrimaryCtxGetState)(device, &mut 0, &mut active) };
        active != 0
    }

    unsafe fn release_context(&self, place: Place, primary: bool) {
        // SAFETY: the caller owns a reference to the context.
        unsafe {
            match primary {
                true => (self.api.cuDevicePrimaryCtxRelease_v2)(place.device),
                false => (self.api.cuCtxDestroy_v2)(place.context),
            }
        };
    }

    fn set_peer_access(&self, peer: Place, enabled: bool) -> Status {
        // SAFETY: a place's context is live.
        unsafe {
            match enabled {
                true => (self.api.cuCtxEnablePeerAccess)(peer.context, 0),
                false => (self.api.cuCtxDisablePeerAccess)(peer.context),
            }
        }
    }

    #[inline]
    fn paging(&self) -> Option<&Paging> {
        self.paging.as_ref()
    }

    #[inline]
    fn pin_calls(&self) -> Option<&PinCalls> {
        self.pin_calls.as_ref()
    }

    fn share_calls(&self) -> Option<&ShareCalls> {
        self.share_calls.as_ref()
    }

    fn images(&self) -> Option<&dyn ImageDriver> {
        Some(self.images.as_ref()?)
    }

    fn importing(&self) -> Option<&Importing> {
        self.importing.as_ref()
    }

    fn find(&self, address: usize) -> Result<Option<Allocation>> {
        let mut names = [
            CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
            CU_POINTER_ATTRIBUTE_IS_MANAGED,
            CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
            CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
            CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
            CU_POINTER_ATTRIBUTE_RANGE_SIZE,
        ];
        // The driver writes only the low bytes of each value, and leaves the type 0 for unknown
        // memory.
        let mut values = [0usize; 6];
        let mut outputs = values.each_mut().map(|value| std::ptr::from_mut(value).cast::<c_void>());
        // SAFETY: each output is as wide as the widest of these attributes.
        let status = unsafe {
            (self.api.cuPointerGetAttributes)(6, names.as_mut_ptr(), outputs.as_mut_ptr(), address)
        };
        self.check(status, "looking a pointer up")?;
        let [memory_type, managed, ordinal, on_device, base, size] = values;
        let (kind, device) = match memory_type as u32 {
            _ if managed != 0 => (UsmKind::Shared, Some(ordinal)),
            CU_MEMORYTYPE_DEVICE => (UsmKind::Device, Some(ordinal)),
            // Registered memory may be mapped at another address, or not at all.
            CU_MEMORYTYPE_HOST if on_device == address => (UsmKind::Host, None),
            _ => return Ok(None),
        };
        Ok(Some(Allocation { base, size, kind, device }))
    }

    unsafe fn stream_runs_at(&self, stream: Handle, place: Place) -> Result<bool> {
        let mut context = 0;
        // SAFETY: the stream is live, and the output is writable.
        let status = unsafe { (self.api.cuStreamGetCtx)(stream, &mut context) };
        self.check(status, "reading a stream's context").map(|()| context == place.context)
    }

    unsafe fn wait_for_event(&self, event: Handle) -> Status {
        // SAFETY: the event is live.
        unsafe { (self.api.cuEventSynchronize)(event) }
    }

    #[inline]
    unsafe fn copy(&self, dst: Location, src: Location, size: usize, stream: Handle) -> Status {
        // SAFETY: the caller vouches for the stream and the memory.
        unsafe { (self.api.cuMemcpyAsync)(dst.address, src.address, size, stream) }
    }

    unsafe fn copy_2d(&self, copy: &RectCopy, stream: Handle) -> Status {
        // SAFETY: the caller vouches for the stream and the memory.
        unsafe { (self.api.cuMemcpy2DAsync_v2)(&commands::copy_2d(copy), stream) }
    }

    unsafe fn launch_clusters(&self, dispatch: &Dispatch, stream: Handle) -> Status {
        let attributes = commands::launch_attributes(dispatch);
        let config = commands::launch_config(dispatch, &attributes, stream);
        // SAFETY: the caller vouches for the launch, and the attributes outlive the call.
        unsafe {
            (self.api.cuLaunchKernelEx)(&config, dispatch.function, dispatch.parameters, null_mut())
        }
    }

    fn own_kernels(&self, _architecture: &Architecture) -> Result<Code> {
        Ok(Code::new(kernels::PTX.to_bytes()))
    }

    fn spirv_compiler(&self, architecture: &Architecture) -> Result<Arc<dyn Compiler>> {
        let number = architecture.name.replace('.', "").parse().unwrap_or(0);
        Ok(Arc::new(Nvrtc::find(self.version.0, number)?))
    }

    fn parse(image: &[u8], _architecture: &Architecture) -> Result<Code> {
        image::check(image).map(|()| Code::new(image))
    }

    fn compile(&self, code: &Code, options: &str, log: &mut String) -> Result<()> {
        jit::compile(self, code, options, log)
    }

    fn link(&self, objects: &[&Code], options: &str, log: &mut String) -> Result<Code> {
        jit::link(self, objects, options, log)
    }

    fn load(&self, code: &Code, options: &str, log: &mut String) -> Result<Handle> {
        jit::load(self, code, options, log)
    }

    unsafe fn kernel_names(&self, module: Handle) -> Result<Option<Vec<String>>> {
        const ACTION: &str = "listing a program's kernels";
        let both = self.api.cuModuleGetFunctionCount.zip(self.api.cuModuleEnumerateFunctions);
        let Some((get_count, enumerate)) = both else { return Ok(None) };
        let mut count = 0;
        // SAFETY: the module is loaded, and the list has room for all its functions.
        unsafe {
            self.check(get_count(&mut count, module), ACTION)?;
            let mut functions = vec![0; count as usize];
            if count > 0 {
                self.check(enumerate(functions.as_mut_ptr(), count, module), ACTION)?;
            }
            functions.into_iter().map(|function| self.name(function)).collect()
        }
    }

    unsafe fn identify(&self, function: Handle) -> Result<(Option<String>, Option<Handle>)> {
        let mut module = 0;
        // SAFETY: the function is live, and the output is writable.
        unsafe {
            self.check(
                (self.api.cuFuncGetModule)(&mut module, function),
                "finding a kernel's module",
            )?;
            Ok((self.name(function)?, Some(module)))
        }
    }

    fn declared(&self, code: &Code, kernel: &str) -> Declared {
        declarations::parameters(code.image(), kernel)
    }

    unsafe fn parameter_sizes(
        &self,
        function: Handle,
        declared: Declared,
    ) -> Result<Option<Vec<usize>>> {
        let Some(get) = self.api.cuFuncGetParamInfo else { return Ok(None) };
        let mut sizes = Vec::new();
        while declared != Declared::Parameters(sizes.len()) {
            let mut size = 0;
            // SAFETY: the function is live, and both outputs are writable.
            match unsafe { get(function, sizes.len(), &mut 0, &mut size) } {
                // The driver's only sign that the list has ended.
                status::INVALID_VALUE => break,
                status => self.check(status, "reading a kernel's parameters")?,
            }
            sizes.push(size);
        }
        Ok(Some(sizes))
    }

    fn required_group(&self, code: &Code, kernel: &str) -> Option<[usize; 3]> {
        declarations::required_group(code.image(), kernel)
    }

    unsafe fn unlock(&self, function: Handle, local_memory: usize, clusters: bool) -> Status {
        // SAFETY: the function is live.
        let set = |name, value| unsafe { (self.api.cuFuncSetAttribute)(function, name, value) };
        match set(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, local_memory as i32) {
            SUCCESS if clusters => set(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1),
            status => status,
        }
    }

    unsafe fn set_cache_config(
        &self,
        function: Handle,
        config: ur_kernel_cache_config_t,
    ) -> Status {
        let preference = match config {
            UR_KERNEL_CACHE_CONFIG_LARGE_SLM => CU_FUNC_CACHE_PREFER_SHARED,
            UR_KERNEL_CACHE_CONFIG_LARGE_DATA => CU_FUNC_CACHE_PREFER_L1,
            _ => CU_FUNC_CACHE_PREFER_NONE,
        };
        // SAFETY: the function is live.
        unsafe { (self.api.cuFuncSetCacheConfig)(function, preference) }
    }

    unsafe fn add_node(
        &self,
        node: &mut Handle,
        graph: Handle,
        after: &[Handle],
        command: Command<'_>,
        place: Place,
    ) -> Status {
        let (api, (after, count), context) = (&self.api, list(after), place.context);
        // SAFETY: the caller vouches for the handles and the memory.
        unsafe {
            let copy = match command {
                Command::Copy { dst, src, size } => commands::linear_copy_node(dst, src, size),
                Command::Copy2D(copy) => commands::copy_node(copy),
                Command::Fill(fill) => {
                    let fill = commands::fill_node(fill);
                    return (api.cuGraphAddMemsetNode)(node, graph, after, count, &fill, context);
                }
                Command::Launch(dispatch) => {
                    let launch = commands::launch_node(dispatch);
                    return (api.cuGraphAddKernelNode_v2)(node, graph, after, count, &launch);
                }
            };
            (api.cuGraphAddMemcpyNode)(node, graph, after, count, &copy, context)
        }
    }

    unsafe fn update_node(&self, executable: Handle, node: Handle, dispatch: &Dispatch) -> Status {
        let launch = commands::launch_node(dispatch);
        // SAFETY: the caller vouches for the handles and the launch.
        unsafe { (self.api.cuGraphExecKernelNodeSetParams_v2)(executable, node, &launch) }
    }
}
