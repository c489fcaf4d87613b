//! What is particular to AMD's runtime, and to each version of it.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use urchin_abi::*;
use urchin_cuda_like::external::Importing;
use urchin_cuda_like::images::ImageDriver;
use urchin_cuda_like::pinning::PinCalls;
use urchin_cuda_like::sharing::ShareCalls;
use urchin_cuda_like::status::{self, Status};
use urchin_cuda_like::virtual_memory::Paging;
use urchin_cuda_like::{
    Architecture, Attribute, Calls, Code, Command, Dispatch, Driver, Handle, Place, Vendor, list,
    text, text_at,
};
use urchin_hal::backend::{Allocation, UsmKind};
use urchin_hal::limits::{Copy2DLimits, FillLimits, Limits, Processor};
use urchin_hal::memory::{Location, MemoryKind, MemoryKinds};
use urchin_hal::transfer::RectCopy;
use urchin_hal::{Result, bail, driver, ensure};

use crate::commands::{self, copy_kind};
use crate::compiler::Compiler;
use crate::sys::images::{ExternalApi, ImageApi};
use crate::sys::*;
use crate::{bindless, code_object, library, names};

const OLDEST: (i32, i32) = (5, 6);
/// Before it, a mapping is not looked up as part of its reservation.
const FIRST_WITH_VIRTUAL_MEMORY: (i32, i32) = (6, 2);
/// The first whose copies of images and imports have been read.
const FIRST_WITH_IMAGES: (i32, i32) = (6, 3);
/// Major versions change layouts and enum values, so a later one is not guessed at.
const NEWEST_MAJOR: i32 = 7;

const ALL_BUT_PEER: MemoryKinds = MemoryKinds::of(&[
    MemoryKind::Device,
    MemoryKind::Shared,
    MemoryKind::Host,
    MemoryKind::Pageable,
]);
/// `hipStreamLegacy`, a second name for the null stream.
const LEGACY_STREAM: Handle = 1;
/// A wait first spins for this long; the runtime's own wait spins throughout. Then it sleeps in
/// steps of at most this length.
const SPIN: Duration = Duration::from_millis(1);

/// Set just before the runtime's own destructors run. Unlike CUDA, it crashes if called later.
static EXITING: AtomicBool = AtomicBool::new(false);

extern "C" fn note_exit() {
    EXITING.store(true, Relaxed);
}

pub struct Hip {
    api: Api,
    calls: Calls,
    paging: Option<Paging>,
    pin_calls: Option<PinCalls>,
    share_calls: Option<ShareCalls>,
    images: Option<ImageApi>,
    importing: Option<Importing>,
    version: (i32, i32),
    /// Whether every device can reach the memory of every other.
    all_are_peers: bool,
    compiler: OnceLock<Result<Compiler>>,
    /// Urchin's kernels by architecture: compiling them takes half a second.
    compiled: Mutex<HashMap<String, Code>>,
}

impl Hip {
    pub fn open() -> Result<Self> {
        let library = library::open()?;
        // SAFETY: the declarations are checked against `hip_runtime_api.h`.
        let api = unsafe { Api::load(|name| driver::symbol(library, name)) }?;
        let calls = names::calls(&api);
        let find = |name: &_| driver::symbol(library, name);
        // SAFETY: as above.
        let pin_calls = unsafe { PinningApi::load(find) }.ok().map(names::pin_calls);
        // SAFETY: as above.
        let share_calls = unsafe { SharingApi::load(find) }.ok().map(names::share_calls);
        let mut hip = Self {
            api,
            calls,
            paging: None,
            pin_calls,
            share_calls,
            images: None,
            importing: None,
            version: (0, 0),
            all_are_peers: false,
            compiler: OnceLock::new(),
            compiled: Mutex::default(),
        };
        let mut number = 0;
        // SAFETY: the output is writable.
        hip.check(unsafe { (hip.api.hipRuntimeGetVersion)(&mut number) }, "reading HIP's version")?;
        let (major, minor) = (number / 10_000_000, number / 100_000 % 100);
        ensure!(
            (major, minor) >= OLDEST && major <= NEWEST_MAJOR,
            UR_RESULT_ERROR_UNINITIALIZED,
            "the runtime is HIP {major}.{minor}, and Urchin needs one from {}.{} to {NEWEST_MAJOR}",
            OLDEST.0,
            OLDEST.1
        );
        hip.version = (major, minor);
        // SAFETY: the declarations are checked against `hip_runtime_api.h`.
        let paging = unsafe { VirtualMemoryApi::load(find) };
        hip.paging = (paging.ok().filter(|_| hip.version >= FIRST_WITH_VIRTUAL_MEMORY))
            .map(|api| names::paging(api, major));
        if hip.version >= FIRST_WITH_IMAGES {
            // SAFETY: as above.
            let (images, external) = unsafe { (ImageApi::load(find), ExternalApi::load(find)) };
            (hip.images, hip.importing) = (images.ok(), external.ok().map(bindless::importing));
        }
        // SAFETY: it has no preconditions.
        hip.check(unsafe { (hip.api.hipInit)(0) }, "starting HIP")?;
        // SAFETY: the handler only sets a flag, and libc runs it before this library is unloaded.
        unsafe { libc::atexit(note_exit) };
        hip.all_are_peers = hip.ask_if_all_are_peers()?;
        Ok(hip)
    }

    fn compiler(&self) -> Result<&Compiler> {
        let opened = self.compiler.get_or_init(|| {
            Compiler::open(self.version.0, self.api.hipInit as *const _)
                .inspect_err(|error| log::info!("fills and copies go without kernels: {error}"))
        });
        opened.as_ref().map_err(Clone::clone)
    }

    fn ask_if_all_are_peers(&self) -> Result<bool> {
        let mut count = 0;
        // SAFETY: the output is writable.
        self.check(unsafe { (self.api.hipGetDeviceCount)(&mut count) }, "counting devices")?;
        let pairs = (0..count).flat_map(|device| (0..count).map(move |peer| (device, peer)));
        pairs.filter(|(device, peer)| device != peer).try_fold(true, |all, (device, peer)| {
            let mut can = 0;
            // SAFETY: the output is writable.
            let status = unsafe { (self.api.hipDeviceCanAccessPeer)(&mut can, device, peer) };
            self.check(status, "asking about peer access").map(|()| all && can != 0)
        })
    }

    fn architecture_name(&self, device: i32) -> Result<String> {
        let (get, symbol, offset) = match self.version.0 {
            5 => (
                self.api.hipGetDeviceProperties,
                "hipGetDeviceProperties",
                before_6::ARCHITECTURE_OFFSET,
            ),
            _ => (
                self.api.hipGetDevicePropertiesR0600,
                "hipGetDevicePropertiesR0600",
                from_6::ARCHITECTURE_OFFSET,
            ),
        };
        let get = get.ok_or_else(|| driver::missing_symbol(symbol))?;
        #[repr(align(8))]
        struct Properties([u8; from_6::PROPERTIES_SIZE]);
        let mut properties = Properties([0; _]);
        // SAFETY: the output has room for the larger of the two structs.
        let status = unsafe { get(properties.0.as_mut_ptr().cast(), device) };
        self.check(status, "reading the device's properties")
            .map(|()| text(&properties.0[offset..]))
    }

    /// The runtime's attributes for an address. An unknown address gives `None`, and leaves no
    /// error in the thread's last error.
    fn attributes(&self, address: usize) -> Result<Option<hipPointerAttribute_t>> {
        let mut attributes = hipPointerAttribute_t::default();
        // SAFETY: the output is writable, and the address is only looked up.
        match unsafe { (self.api.hipPointerGetAttributes)(&mut attributes, address) } {
            // ROCm 5's answer for pageable memory.
            status::INVALID_VALUE => {
                self.forget(status::INVALID_VALUE);
                Ok(None)
            }
            status => self.check(status, "looking a pointer up").map(|()| Some(attributes)),
        }
    }

    fn kind(&self, attributes: &hipPointerAttribute_t) -> Option<UsmKind> {
        let (host, device) = match self.version.0 {
            5 => (before_6::hipMemoryTypeHost, before_6::hipMemoryTypeDevice),
            _ => (from_6::hipMemoryTypeHost, from_6::hipMemoryTypeDevice),
        };
        match attributes.r#type {
            // Up to ROCm 5.7.0, managed memory has the type of host memory.
            _ if attributes.isManaged != 0 => Some(UsmKind::Shared),
            found if found == host => Some(UsmKind::Host),
            found if found == device => Some(UsmKind::Device),
            _ => None,
        }
    }
}

impl Driver for Hip {
    const COMPILES_OWN_KERNELS: bool = true;
    const VENDOR: Vendor = Vendor {
        api: "HIP",
        platform: "AMD HIP BACKEND",
        name: "AMD Corporation",
        pci_id: 0x1002,
        binary_target: UR_DEVICE_BINARY_TARGET_AMDGCN,
        cache_line: 64,
        max_global_size: u32::MAX as usize,
        peer_atomics_attribute: hipDevP2PAttrNativeAtomicSupported,
        // The runtime makes a stream for each branch, and ROCm 5 starts those without waiting
        // for earlier work in the graph's own stream. It walks a chain by recursion, on the
        // caller's stack.
        longest_chain: Some(4096),
    };

    #[inline]
    fn calls(&self) -> &Calls {
        &self.calls
    }

    fn version(&self) -> (i32, i32) {
        self.version
    }

    fn explain(&self, status: Status) -> [Option<String>; 2] {
        // SAFETY: each gives a static string for any status.
        [self.api.hipGetErrorName, self.api.hipGetErrorString]
            .map(|get| unsafe { text_at(get(status)) })
    }

    /// Clears the thread's last error if Urchin caused it. An error of the application's stays
    /// there.
    fn forget(&self, status: Status) {
        // SAFETY: neither has preconditions.
        unsafe {
            if !EXITING.load(Relaxed) && (self.api.hipPeekAtLastError)() == status {
                (self.api.hipGetLastError)();
            }
        }
    }

    fn attribute_id(&self, attribute: Attribute) -> Option<i32> {
        names::attribute_id(attribute, self.version.0)
    }

    fn architecture(&self, device: i32, _version: (u64, u64)) -> Result<Architecture> {
        Ok(Architecture {
            name: self.architecture_name(device)?,
            max_parameter_size: 4096,
            independent_threads: false,
            asynchronous_barriers: false,
        })
    }

    fn limits(&self, max_pitch: usize) -> Limits {
        // A copy node refuses a pitch equal to the device's limit, and copies truncate their fields
        // to 32 bits.
        let most = max_pitch.min(i32::MAX as usize).saturating_sub(1);
        Limits {
            processor: Processor::Gpu,
            fill: Some(FillLimits {
                max_pattern: 4,
                max_size: usize::MAX,
                // The runtime fills pinned memory on the CPU, after it has drained the stream.
                reach: MemoryKinds::of(&[MemoryKind::Device, MemoryKind::Shared]),
            }),
            max_copy_size: usize::MAX,
            copy_2d: Some(Copy2DLimits {
                max_pitch: most,
                max_width: most,
                max_height: most,
                max_span: usize::MAX,
                fast_pitch_multiple: 4,
                splits_slow_rows: true,
                // Between devices that are not peers, the runtime is only sure to stage linear
                // copies.
                reach: if self.all_are_peers { MemoryKinds::ALL } else { ALL_BUT_PEER },
            }),
            kernel_reach: self.compiler().map_or(MemoryKinds::NONE, |_| MemoryKinds::USM),
            host_copies_block: true,
            kernels_write_pageable: true,
            shared_is_host_side: true,
            prefetch_blocks: true,
            has_host_memory: true,
            has_quick_uploads: false,
        }
    }

    #[inline]
    fn enter(&self, place: Place) -> Result<Option<Handle>, Status> {
        if EXITING.load(Relaxed) {
            return Err(status::DEINITIALIZED);
        }
        let mut current = 0;
        // SAFETY: the output is writable.
        status::ok(unsafe { (self.api.hipGetDevice)(&mut current) })?;
        if current == place.device {
            return Ok(None);
        }
        // SAFETY: the runtime checks the number.
        status::ok(unsafe { (self.api.hipSetDevice)(place.device) })?;
        Ok(Some(current as Handle))
    }

    fn leave(&self, previous: Handle) {
        // SAFETY: the runtime checks the number.
        unsafe { (self.api.hipSetDevice)(previous as i32) };
    }

    fn set_peer_access(&self, peer: Place, enabled: bool) -> Status {
        // SAFETY: the runtime checks the number.
        unsafe {
            match enabled {
                true => (self.api.hipDeviceEnablePeerAccess)(peer.device, 0),
                false => (self.api.hipDeviceDisablePeerAccess)(peer.device),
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

    /// The runtime would take a second pin, and lose track of the first.
    fn has_foreign_pin(&self, range: &Range<usize>) -> Result<bool> {
        let is_pinned = |address| -> Result<bool> {
            Ok(self.attributes(address)?.and_then(|it| self.kind(&it)) == Some(UsmKind::Host))
        };
        Ok(is_pinned(range.start)? || is_pinned(range.end - 1)?)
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
        let Some(attributes) = self.attributes(address)? else { return Ok(None) };
        let Some(kind) = self.kind(&attributes) else { return Ok(None) };
        let (mut base, mut size) = (0usize, 0);
        // SAFETY: both outputs are writable.
        let status = unsafe { (self.api.hipMemGetAddressRange)(&mut base, &mut size, address) };
        self.check(status, "reading an allocation's bounds")?;
        // For memory that it does not know, the runtime may report one block of device memory that
        // spans all addresses. ROCm 5.6 does that for `malloc` memory when XNACK is on.
        if base.checked_add(size).is_none() {
            return Ok(None);
        }
        // Registered memory may be mapped at another address, and the runtime does not report its
        // bounds.
        let in_place = attributes.devicePointer == address && address.wrapping_sub(base) < size;
        Ok(match kind {
            UsmKind::Host => in_place.then_some(Allocation { base, size, kind, device: None }),
            _ => Some(Allocation { base, size, kind, device: Some(attributes.device as usize) }),
        })
    }

    /// Several calls dereference `hipStreamLegacy` as if it were a stream's address, and crash.
    fn usable_stream(stream: Handle) -> Handle {
        if stream == LEGACY_STREAM { 0 } else { stream }
    }

    unsafe fn stream_runs_at(&self, stream: Handle, place: Place) -> Result<bool> {
        let mut device = 0;
        // SAFETY: the stream is live, and the output is writable.
        let status = unsafe { (self.api.hipStreamGetDevice)(stream, &mut device) };
        self.check(status, "reading a stream's device").map(|()| device == place.device)
    }

    fn queries_spoil_later_captures(&self) -> bool {
        self.version >= (6, 2)
    }

    /// `hipEventSynchronize` locks the event, so every other thread that asks about it or orders a
    /// stream after it would have to wait too.
    unsafe fn wait_for_event(&self, event: Handle) -> Status {
        let start = Instant::now();
        loop {
            // The process may begin to exit meanwhile.
            if EXITING.load(Relaxed) {
                return status::DEINITIALIZED;
            }
            // SAFETY: the event is live.
            match (unsafe { (self.api.hipEventQuery)(event) }, start.elapsed()) {
                (status::NOT_READY, waited) if waited < SPIN => thread::yield_now(),
                (status::NOT_READY, waited) => thread::sleep(SPIN.min(waited / 64)),
                (status, _) => return status,
            }
        }
    }

    #[inline]
    unsafe fn copy(&self, dst: Location, src: Location, size: usize, stream: Handle) -> Status {
        let kind = copy_kind(dst, src);
        // SAFETY: the caller vouches for the stream and the memory.
        unsafe { (self.api.hipMemcpyAsync)(dst.address, src.address, size, kind, stream) }
    }

    unsafe fn copy_2d(&self, copy: &RectCopy, stream: Handle) -> Status {
        let RectCopy { dst, src, width, height } = *copy;
        let (to, from, kind) =
            (dst.start.address, src.start.address, copy_kind(dst.start, src.start));
        // SAFETY: the caller vouches for the stream and the memory.
        unsafe {
            (self.api.hipMemcpy2DAsync)(to, dst.pitch, from, src.pitch, width, height, kind, stream)
        }
    }

    fn own_kernels(&self, Architecture { name, .. }: &Architecture) -> Result<Code> {
        let mut compiled = self.compiled.lock();
        if !compiled.contains_key(name) {
            compiled.insert(name.clone(), Code::new(&self.compiler()?.compile_kernels(name)?));
        }
        Ok(compiled[name].clone())
    }

    fn spirv_compiler(&self, architecture: &Architecture) -> Result<Arc<dyn urchin_jit::Compiler>> {
        Ok(Arc::new(self.compiler()?.for_spirv(&architecture.name)))
    }

    fn parse(image: &[u8], architecture: &Architecture) -> Result<Code> {
        code_object::parse(image, &architecture.name)
    }

    fn link(&self, objects: &[&Code], _options: &str, _log: &mut String) -> Result<Code> {
        bail!(
            UR_RESULT_ERROR_PROGRAM_LINK_FAILURE,
            "HIP cannot join {} code objects, since each is linked already",
            objects.len()
        )
    }

    fn load(&self, code: &Code, _options: &str, _log: &mut String) -> Result<Handle> {
        // An older runtime would parse a compressed bundle as an ELF file, and read out of bounds.
        ensure!(
            self.version >= (6, 2) || !code_object::is_compressed(code.image()),
            UR_RESULT_ERROR_INVALID_BINARY,
            "a compressed bundle needs ROCm 6.2 or later"
        );
        let mut module = 0;
        // SAFETY: the image is whole, and outlives the module.
        let status =
            unsafe { (self.api.hipModuleLoadData)(&mut module, code.image().as_ptr().cast()) };
        self.check(status, "loading the program").map(|()| module)
    }

    unsafe fn identify(&self, function: Handle) -> Result<(Option<String>, Option<Handle>)> {
        // SAFETY: the function is live, and its name lives as long.
        Ok((self.api.hipKernelNameRef.and_then(|get| unsafe { text_at(get(function)) }), None))
    }

    unsafe fn add_node(
        &self,
        node: &mut Handle,
        graph: Handle,
        after: &[Handle],
        command: Command<'_>,
        _place: Place,
    ) -> Status {
        let (api, (after, count)) = (&self.api, list(after));
        // SAFETY: the caller vouches for the handles and the memory.
        unsafe {
            match command {
                Command::Fill(fill) => (api.hipGraphAddMemsetNode)(
                    node,
                    graph,
                    after,
                    count,
                    &commands::fill_node(fill),
                ),
                Command::Copy { dst, src, size } => {
                    let (to, from, kind) =
                        (dst.address, src.address, commands::node_copy_kind(dst, src));
                    (api.hipGraphAddMemcpyNode1D)(node, graph, after, count, to, from, size, kind)
                }
                Command::Copy2D(copy) => (api.hipGraphAddMemcpyNode)(
                    node,
                    graph,
                    after,
                    count,
                    &commands::copy_node(copy),
                ),
                Command::Launch(dispatch) => (api.hipGraphAddKernelNode)(
                    node,
                    graph,
                    after,
                    count,
                    &commands::launch_node(dispatch),
                ),
            }
        }
    }

    unsafe fn update_node(&self, executable: Handle, node: Handle, dispatch: &Dispatch) -> Status {
        let launch = commands::launch_node(dispatch);
        // SAFETY: the caller vouches for the handles and the launch.
        unsafe { (self.api.hipGraphExecKernelNodeSetParams)(executable, node, &launch) }
    }
}
