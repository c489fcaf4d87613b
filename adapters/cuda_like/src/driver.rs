//! What a CUDA-like driver provides to the shared backend.

use std::collections::HashMap;
use std::ffi::{CStr, c_char, c_void};
use std::ops::Range;
use std::sync::Arc;

use urchin_abi::{ur_device_info_t, ur_kernel_cache_config_t};

use super::constants::CAPTURE_MODE_RELAXED;
use super::external::Importing;
use super::images::ImageDriver;
use super::pinning::PinCalls;
use super::sharing::ShareCalls;
use super::status::{self, Status};
use super::virtual_memory::Paging;
use urchin_hal::Result;
use urchin_hal::backend::{Allocation, DeviceValue};
use urchin_hal::limits::Limits;
use urchin_hal::memory::Location;
use urchin_hal::transfer::RectCopy;
use urchin_jit::Compiler;

/// A driver's context, stream, event, module, function, graph or node.
pub type Handle = usize;

macro_rules! calls {
    ($($name:ident($($type:ty),*);)*) => {
        /// The functions that take the same arguments and enum values in both drivers.
        pub struct Calls {
            $(pub $name: unsafe extern "C" fn($($type),*) -> Status,)*
        }
    };
}

calls! {
    device_count(*mut i32);
    device(*mut i32, i32);
    device_name(*mut c_char, i32, i32);
    device_attribute(*mut i32, i32, i32);
    device_memory(*mut usize, i32);
    device_uuid(*mut [u8; 16], i32);
    device_pci_address(*mut c_char, i32, i32);
    can_access_peer(*mut i32, i32, i32);
    peer_attribute(*mut i32, i32, i32, i32);
    retain_primary_context(*mut Handle, i32);
    memory_info(*mut usize, *mut usize);
    allocate_device(*mut usize, usize);
    allocate_host(*mut usize, usize, u32);
    allocate_managed(*mut usize, usize, u32);
    free(usize);
    free_host(usize);
    fill_8(usize, u8, usize, Handle);
    fill_16(usize, u16, usize, Handle);
    fill_32(usize, u32, usize, Handle);
    prefetch(usize, usize, i32, Handle);
    advise(usize, usize, i32, i32);
    priority_range(*mut i32, *mut i32);
    create_stream(*mut Handle, u32, i32);
    destroy_stream(Handle);
    query_stream(Handle);
    synchronize_stream(Handle);
    stream_wait_event(Handle, Handle, u32);
    stream_capture_state(Handle, *mut i32);
    exchange_capture_mode(*mut i32);
    create_event(*mut Handle, u32);
    destroy_event(Handle);
    record_event(Handle, Handle);
    query_event(Handle);
    elapsed_time(*mut f32, Handle, Handle);
    unload_module(Handle);
    module_function(*mut Handle, Handle, *const c_char);
    module_global(*mut usize, *mut usize, Handle, *const c_char);
    function_attribute(*mut i32, i32, Handle);
    groups_per_compute_unit(*mut i32, Handle, i32, usize);
    launch(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *mut *mut c_void, *mut *mut c_void);
    launch_cooperative(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *mut *mut c_void);
    create_graph(*mut Handle, u32);
    destroy_graph(Handle);
    add_empty_node(*mut Handle, Handle, *const Handle, usize);
    instantiate_graph(*mut Handle, Handle, u64);
    launch_graph(Handle, Handle);
    destroy_executable_graph(Handle);
}

impl Calls {
    /// Runs `work` with this thread's capture mode relaxed. Otherwise an allocation, a free, a query
    /// or a wait on any thread spoils a stream capture that the application began in global mode.
    #[inline]
    pub fn beside_captures<T>(&self, work: impl FnOnce() -> T) -> T {
        let mut mode = CAPTURE_MODE_RELAXED;
        // SAFETY: the mode is writable, and one that the driver knows.
        let is_relaxed = unsafe { (self.exchange_capture_mode)(&mut mode) } == status::SUCCESS;
        let outcome = work();
        if is_relaxed {
            // SAFETY: the mode is writable, and came from the driver.
            unsafe { (self.exchange_capture_mode)(&mut mode) };
        }
        outcome
    }
}

/// What is the same for all of a vendor's devices.
pub struct Vendor {
    /// "CUDA" or "HIP".
    pub api: &'static str,
    pub platform: &'static str,
    pub name: &'static str,
    pub pci_id: u16,
    pub binary_target: &'static str,
    pub cache_line: u64,
    /// The most work-items that a launch may have in one dimension.
    pub max_global_size: usize,
    /// The peer attribute that tells of atomics over the link.
    pub peer_atomics_attribute: i32,
    /// Set where each node of a graph must follow the one before: the most nodes in one graph.
    pub longest_chain: Option<usize>,
}

/// A device's numeric attributes, which each driver numbers in its own way.
#[derive(Clone, Copy, Debug)]
pub enum Attribute {
    ClockKilohertz,
    ClusterLaunch,
    ComputeUnits,
    ConcurrentManagedAccess,
    ConstantMemory,
    CooperativeLaunch,
    ErrorCorrection,
    HostAtomics,
    Integrated,
    L2CacheSize,
    /// All that one group can have.
    LocalMemory,
    ManagedMemory,
    MaxGridX,
    MaxGridY,
    MaxGridZ,
    MaxGroupSize,
    MaxGroupX,
    MaxGroupY,
    MaxGroupZ,
    MaxPitch,
    MemoryBusWidth,
    MemoryClockKilohertz,
    PageableAccess,
    RegistersPerGroup,
    VersionMajor,
    VersionMinor,
    WarpSize,
}

#[derive(Clone, Debug)]
pub struct Architecture {
    /// As libsycl parses it from the device's version: "9.0" or "gfx90a:xnack-".
    pub name: String,
    pub max_parameter_size: usize,
    pub independent_threads: bool,
    pub asynchronous_barriers: bool,
}

/// A device, and the driver's context on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub device: i32,
    pub context: Handle,
}

/// A program's code, checked so that the driver reads nothing past its end.
#[derive(Clone, Debug, Default)]
pub struct Code {
    /// Ends with a NUL that is not part of the image.
    bytes: Vec<u8>,
    /// The size of each kernel's parameters, where the image tells.
    pub kernels: Option<HashMap<String, Vec<usize>>>,
}

impl Code {
    pub fn new(image: &[u8]) -> Self {
        Self::with_kernels(image, None)
    }

    pub fn with_kernels(image: &[u8], kernels: Option<HashMap<String, Vec<usize>>>) -> Self {
        Self { bytes: [image, &[0]].concat(), kernels }
    }

    pub fn image(&self) -> &[u8] {
        self.bytes.split_last().map_or(&[], |(_, image)| image)
    }

    /// The image, and the NUL that ends it if it is text.
    pub fn terminated(&self) -> &[u8] {
        &self.bytes
    }
}

/// What a program's image says of a kernel's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declared {
    Unknown,
    Absent,
    /// It has a kernel of that name, with this many parameters.
    Parameters(usize),
}

/// `count` elements of 1, 2 or 4 bytes, at an address aligned to them.
#[derive(Clone, Copy, Debug)]
pub struct WordFill {
    pub address: usize,
    pub value: u32,
    pub element_size: u32,
    pub count: usize,
}

/// A kernel launch in the driver's terms.
#[derive(Clone, Copy, Debug)]
pub struct Dispatch {
    pub function: Handle,
    pub grid: [u32; 3],
    pub group: [u32; 3],
    pub local_memory: u32,
    /// Points to a pointer to each parameter.
    pub parameters: *mut *mut c_void,
    pub cooperative: bool,
    pub cluster: Option<[u32; 3]>,
}

/// Work as a stream or a graph takes it.
#[derive(Clone, Copy, Debug)]
pub enum Command<'a> {
    Fill(WordFill),
    Copy { dst: Location, src: Location, size: usize },
    Copy2D(&'a RectCopy),
    Launch(&'a Dispatch),
}

/// One vendor's driver, opened and initialized.
///
/// A method that acts on the current device is called between `enter` and `leave`. For each
/// unsafe method, the handles are live ones of this driver, and the memory named is allocated
/// while in use.
#[allow(clippy::missing_safety_doc)]
pub trait Driver: Send + Sync + Sized + 'static {
    const VENDOR: Vendor;
    /// Whether [`own_kernels`](Self::own_kernels) runs a compiler.
    const COMPILES_OWN_KERNELS: bool = false;

    fn calls(&self) -> &Calls;

    /// The major and minor version.
    fn version(&self) -> (i32, i32);

    /// The driver's name and text for a status.
    fn explain(&self, status: Status) -> [Option<String>; 2];

    /// Keeps a status that Urchin's call got out of the application's sight.
    fn forget(&self, _status: Status) {}

    /// `None` for what this driver's devices never have.
    fn attribute_id(&self, attribute: Attribute) -> Option<i32>;

    /// Fails for a device that Urchin cannot use.
    fn architecture(&self, device: i32, version: (u64, u64)) -> Result<Architecture>;

    fn limits(&self, max_pitch: usize) -> Limits;

    /// A device query that only this vendor answers.
    fn query(
        &self,
        _query: ur_device_info_t,
        _pci_address: impl FnOnce() -> Option<String>,
    ) -> Option<DeviceValue> {
        None
    }

    /// Makes `place` current on this thread. Gives what `leave` must restore, if anything.
    fn enter(&self, place: Place) -> Result<Option<Handle>, Status>;

    fn leave(&self, previous: Handle);

    /// `None` where the driver does not tell, as one that has only primary contexts need not.
    unsafe fn context_device(&self, _context: Handle) -> Option<i32> {
        None
    }

    /// Whether the device's primary context exists, so that retaining it makes nothing.
    fn has_primary_context(&self, _device: i32) -> bool {
        true
    }

    /// Gives up the application's reference to a context.
    unsafe fn release_context(&self, _place: Place, _primary: bool) {}

    fn set_peer_access(&self, peer: Place, enabled: bool) -> Status;

    /// The allocation around `address`, if kernels reach it at that address.
    fn find(&self, address: usize) -> Result<Option<Allocation>>;

    /// `None` if the driver lacks a function for virtual memory, or has it too early to trust.
    fn paging(&self) -> Option<&Paging>;

    /// `None` if the driver lacks a function for pinning memory.
    fn pin_calls(&self) -> Option<&PinCalls>;

    /// Whether the application has pinned an end of the range, where the driver would not refuse
    /// to pin it again.
    fn has_foreign_pin(&self, _range: &Range<usize>) -> Result<bool> {
        Ok(false)
    }

    /// `None` if the driver lacks a function for sharing memory between processes.
    fn share_calls(&self) -> Option<&ShareCalls>;

    /// `None` if the driver lacks a function for images, or has it too early to trust.
    fn images(&self) -> Option<&dyn ImageDriver>;

    /// The same for external memory.
    fn importing(&self) -> Option<&Importing>;

    /// The name for an application's stream that every call takes.
    fn usable_stream(stream: Handle) -> Handle {
        stream
    }

    unsafe fn stream_runs_at(&self, stream: Handle, place: Place) -> Result<bool>;

    /// Whether a query of an event spoils a capture that its stream began after the record.
    fn queries_spoil_later_captures(&self) -> bool {
        false
    }

    /// Other threads can use the event meanwhile.
    unsafe fn wait_for_event(&self, event: Handle) -> Status;

    unsafe fn copy(&self, dst: Location, src: Location, size: usize, stream: Handle) -> Status;

    unsafe fn copy_2d(&self, copy: &RectCopy, stream: Handle) -> Status;

    /// Called only where [`Attribute::ClusterLaunch`] holds.
    unsafe fn launch_clusters(&self, _dispatch: &Dispatch, _stream: Handle) -> Status {
        status::NOT_SUPPORTED
    }

    /// Urchin's fill and copy kernels.
    fn own_kernels(&self, architecture: &Architecture) -> Result<Code>;

    /// The compiler of translated SPIR-V, or an error that names the package to install.
    fn spirv_compiler(&self, architecture: &Architecture) -> Result<Arc<dyn Compiler>>;

    /// Takes in an application's image, or gives `INVALID_BINARY`.
    fn parse(image: &[u8], architecture: &Architecture) -> Result<Code>;

    /// Checks that the code compiles by itself, with references left open.
    fn compile(&self, _code: &Code, _options: &str, _log: &mut String) -> Result<()> {
        Ok(())
    }

    /// Called with two objects or more.
    fn link(&self, objects: &[&Code], options: &str, log: &mut String) -> Result<Code>;

    /// `code` outlives the module.
    fn load(&self, code: &Code, options: &str, log: &mut String) -> Result<Handle>;

    /// `None` where the driver cannot tell.
    unsafe fn kernel_names(&self, _module: Handle) -> Result<Option<Vec<String>>> {
        Ok(None)
    }

    /// A function's name and its module, each where the driver tells it.
    unsafe fn identify(&self, function: Handle) -> Result<(Option<String>, Option<Handle>)>;

    /// What the image says of a kernel. It saves the driver calls that are bound to fail, each of
    /// which a sanitizer reports.
    fn declared(&self, _code: &Code, _kernel: &str) -> Declared {
        Declared::Unknown
    }

    /// `None` where the driver cannot tell.
    unsafe fn parameter_sizes(&self, _function: Handle, _: Declared) -> Result<Option<Vec<usize>>> {
        Ok(None)
    }

    /// The only group size that a kernel may be launched with, where its code tells.
    fn required_group(&self, _code: &Code, _kernel: &str) -> Option<[usize; 3]> {
        None
    }

    /// Lifts the limits that the driver sets on a function's launches by default.
    unsafe fn unlock(&self, _function: Handle, _local_memory: usize, _clusters: bool) -> Status {
        status::SUCCESS
    }

    unsafe fn set_cache_config(&self, _function: Handle, _: ur_kernel_cache_config_t) -> Status {
        status::SUCCESS
    }

    /// Command buffers have no launches that are cooperative or in clusters.
    unsafe fn add_node(
        &self,
        node: &mut Handle,
        graph: Handle,
        after: &[Handle],
        command: Command<'_>,
        place: Place,
    ) -> Status;

    unsafe fn update_node(&self, executable: Handle, node: Handle, dispatch: &Dispatch) -> Status;

    /// Turns a status into a result. `action` completes "… failed".
    #[inline]
    fn check(&self, status: Status, action: &str) -> Result<()> {
        if status == status::SUCCESS { Ok(()) } else { Err(status::error(self, status, action)) }
    }
}

/// Handles as a driver takes them: no handles are a null pointer.
pub fn list(handles: &[Handle]) -> (*const Handle, usize) {
    (if handles.is_empty() { std::ptr::null() } else { handles.as_ptr() }, handles.len())
}

/// The text that a driver wrote into a buffer, up to its first NUL.
pub fn text(buffer: &[u8]) -> String {
    let end = buffer.iter().position(|&byte| byte == 0).unwrap_or(buffer.len());
    String::from_utf8_lossy(&buffer[..end]).into_owned()
}

/// A driver's own string.
///
/// # Safety
/// `pointer` is null or points to a C string.
pub unsafe fn text_at(pointer: *const c_char) -> Option<String> {
    // SAFETY: the caller vouches for a pointer that is not null.
    (!pointer.is_null()).then(|| text(unsafe { CStr::from_ptr(pointer) }.to_bytes()))
}
