//! The application's own programs and kernels, each for one device.

use std::any::Any;
use std::collections::HashMap;
use std::ffi::CStr;

use urchin_abi::{ur_kernel_cache_config_t, ur_native_handle_t};

use super::{Allocation, Arguments, no_native_handles};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug)]
pub enum ProgramBytes<'a> {
    /// From `urProgramCreateWithIL`: SPIR-V, or PTX.
    Il(&'a [u8]),
    /// From `urProgramCreateWithBinary`.
    Binary(&'a [u8]),
}

/// What the compiler says about a program whose binary format cannot carry it.
#[derive(Clone, Debug, Default)]
pub struct Metadata {
    pub required_group_size: HashMap<String, [usize; 3]>,
    pub max_group_size: HashMap<String, [usize; 3]>,
    pub max_linear_group_size: HashMap<String, usize>,
    pub required_sub_group_size: HashMap<String, u32>,
    /// The symbol behind each device global's name.
    pub global_symbols: HashMap<String, String>,
}

impl Metadata {
    /// Adds that of a program that this one is linked with.
    pub fn merge(&mut self, other: Self) {
        self.required_group_size.extend(other.required_group_size);
        self.max_group_size.extend(other.max_group_size);
        self.max_linear_group_size.extend(other.max_linear_group_size);
        self.required_sub_group_size.extend(other.required_sub_group_size);
        self.global_symbols.extend(other.global_symbols);
    }
}

#[derive(Clone, Debug)]
pub struct SpecConstant {
    pub id: u32,
    pub value: Vec<u8>,
}

/// How far a module has been built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Source,
    Object,
    Executable,
}

/// A program's code for one device.
pub trait Module: Any + Send + Sync {
    /// Compiles to an object or builds an executable. It has no kernels at the time.
    fn build(&mut self, goal: Stage, options: &str, constants: &[SpecConstant]) -> Result<()>;

    fn stage(&self) -> Stage;

    /// The driver's log of the last build or link.
    fn log(&self) -> String;

    /// What `urProgramCreateWithBinary` would take to make it again.
    fn binary(&self) -> Result<Vec<u8>>;

    /// Asked only of an executable, like all below.
    fn kernel_names(&self) -> Result<Vec<String>>;

    /// An unknown name is `INVALID_KERNEL_NAME`.
    fn kernel(&self, name: &CStr) -> Result<Box<dyn Kernel>>;

    /// A device global, by its symbol. An unknown one is `INVALID_VALUE`.
    fn global(&self, symbol: &CStr) -> Result<Allocation>;

    fn function_pointer(&self, _name: &CStr) -> Result<usize> {
        Err(Error::unsupported("device function pointers"))
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        no_native_handles()
    }
}

/// What the driver knows of a kernel. The library adds the program's [`Metadata`].
#[derive(Clone, Debug, Default)]
pub struct KernelInfo {
    pub name: String,
    pub attributes: String,
    /// The arguments that a caller sets, where the driver or the binary tells.
    pub argument_count: Option<u32>,
    /// Whether one local argument past the last stands for [`LaunchShape::group_memory`]. libsycl
    /// passes it so on every backend, in a program that also has SPIR-V.
    pub takes_scratch_argument: bool,
    /// Whether the application made it with the driver, which then judges what only that knows:
    /// whether arguments that were left out are set, and whether groups have to divide the range.
    pub is_left_to_driver: bool,
    pub registers: Option<u32>,
    pub spill_size: Option<u32>,
    pub max_group_size: usize,
    pub preferred_group_multiple: usize,
    pub required_group_size: Option<[usize; 3]>,
    pub local_memory_size: usize,
    pub private_memory_size: usize,
    pub max_sub_group_size: u32,
    pub max_sub_groups: u32,
    pub required_sub_groups: u32,
    pub required_sub_group_size: u32,
}

/// A kernel keeps no arguments between launches, and any of them may reach any USM.
pub trait Kernel: Any + Send + Sync {
    fn info(&self) -> &KernelInfo;

    /// Does the slow work that a launch of this shape needs first, such as compiling. Called before
    /// every launch, with no lock held.
    fn prepare(&self, _shape: &LaunchShape) -> Result<()> {
        Ok(())
    }

    /// Refuses a launch that the driver would refuse or that would corrupt memory: arguments of
    /// the wrong number or size, too much local memory, a grid too large, a mode that the device
    /// lacks. Called before a launch is put off or recorded; `submit` makes the same checks.
    fn check(&self, shape: &LaunchShape, arguments: &Arguments) -> Result<()>;

    /// A copy that keeps the arguments which the application has set through the driver so far.
    /// Needed where [`KernelInfo::is_left_to_driver`].
    fn snapshot(&self) -> Result<Box<dyn Kernel>> {
        Err(Error::unsupported("copies of kernels"))
    }

    /// A group size that divides `shape.global`.
    fn suggest_group_size(&self, shape: &LaunchShape) -> Result<[usize; 3]>;

    fn max_cooperative_groups(&self, _group: [usize; 3], _local_memory: usize) -> Result<u32> {
        Err(Error::unsupported("cooperative launches"))
    }

    /// A hint.
    fn set_cache_config(&self, _config: ur_kernel_cache_config_t) -> Result<()> {
        Ok(())
    }

    fn native(&self) -> Result<ur_native_handle_t> {
        no_native_handles()
    }
}

/// A launch's range. Unused dimensions have size 1 and offset 0, and no size is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchShape {
    pub dimensions: u32,
    pub offset: [usize; 3],
    pub global: [usize; 3],
    /// Divides `global`, fits the kernel, and is its required group if it has one. `None` leaves the
    /// choice to the backend.
    pub group: Option<[usize; 3]>,
    /// Local memory asked for by the launch itself, beside that of the arguments.
    pub group_memory: usize,
    pub cooperative: bool,
    pub cluster: Option<[u32; 3]>,
}

impl LaunchShape {
    pub const ONE_ITEM: Self = Self {
        dimensions: 1,
        offset: [0; 3],
        global: [1; 3],
        group: None,
        group_memory: 0,
        cooperative: false,
        cluster: None,
    };
}

#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub kernel: &'a dyn Kernel,
    pub shape: &'a LaunchShape,
    pub arguments: &'a Arguments,
}
