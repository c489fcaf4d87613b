//! What a launcher needs to know of a translated kernel.

use std::ffi::{CStr, c_void};

/// The `extern "C"` name of every translated kernel.
pub const ENTRY: &CStr = c"urchin_kernel";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Cuda,
    Hip,
    Host,
}

impl Target {
    /// The options that the source needs. The caller adds the architecture, and on the host what
    /// makes a shared library.
    pub fn compiler_options(self) -> &'static [&'static str] {
        match self {
            Self::Cuda => &["--std=c++17", "--device-as-default-execution-space", "-w"],
            Self::Hip => &["-std=c++17", "-O3", "-fno-strict-aliasing", "-w"],
            Self::Host => &[
                "-std=c++17",
                "-O3",
                "-fno-strict-aliasing",
                "-fno-math-errno",
                "-fno-trapping-math",
                "-ffp-contract=off",
                "-fno-exceptions",
                "-fcf-protection=none",
                "-w",
            ],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    pub target: Target,
    /// The lanes of a warp or wave, 32 or 64. It is the sub-group size of a kernel that requires
    /// none.
    pub wave_size: u32,
    /// On a GPU, limits the kernel's registers so that groups of this many work-items can launch.
    /// A required group size takes its place.
    pub launch_bound: Option<u32>,
    /// On a GPU, numbers the groups through a grid of any shape that has enough blocks.
    pub folded_grid: bool,
    /// On a GPU, skips the work-items outside the range. That costs a short kernel 5% of its speed.
    pub padded_range: bool,
}

impl Options {
    pub fn new(target: Target, wave_size: u32) -> Self {
        Self { target, wave_size, launch_bound: None, folded_grid: false, padded_range: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    Value {
        size: usize,
        alignment: usize,
    },
    /// A 64-bit address.
    Pointer,
    /// A 32-bit offset into the group's local memory: a multiple of `alignment`, which is at least
    /// 16, and not below [`Kernel::local_memory`].
    Local {
        alignment: usize,
    },
}

/// A kernel as C++.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// Includes no header. With the compiler and its options it decides the binary, so a hash of
    /// it is a cache key that covers the modules, the constants and the translator's version.
    pub source: String,
    /// What the application sets. On a GPU, a [`Launch`] by value follows them.
    pub parameters: Vec<Parameter>,
    pub required_group_size: Option<[u32; 3]>,
    pub max_group_size: Option<[u32; 3]>,
    pub required_sub_group_size: Option<u32>,
    /// The required size, or else the wave's.
    pub sub_group_size: u32,
    /// The bytes at the start of the group's local memory that the kernel itself uses. On a GPU
    /// all local memory is dynamic, so the launcher asks for these too.
    pub local_memory: usize,
    /// Whether the groups may reach past the range. Such a kernel cannot tell its group's size, and
    /// skips the work-items outside the range.
    pub allows_padding: bool,
    /// Whether it reads [`Launch::data`].
    pub uses_data: bool,
    /// On the host, the bytes of `stacks` for each work-item of a group. 0 for a plain loop.
    pub stack_size: usize,
    /// An upper bound on the bytes of a work-item's variables.
    pub private_memory: usize,
}

/// What a kernel is told of its launch. Unused dimensions have size 1 and offset 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Launch {
    pub offset: [u64; 3],
    /// The true range, without padding.
    pub global: [u64; 3],
    /// `global` over `group`, rounded up.
    pub groups: [u64; 3],
    /// The device's address of the program's [`crate::Data`].
    pub data: u64,
    /// The bytes of a group's whole local memory, by which the host tells a local address.
    pub local_memory: u64,
    pub group: [u32; 3],
    pub dimensions: u32,
}

/// Runs the groups `first..first + count`, numbered with x fastest, on the calling thread. Returns
/// 0, or 1 as soon as an assertion has failed or a group's work-items are stuck at barriers.
///
/// `arguments` has a pointer to each parameter's bytes, which need no alignment. `local` and
/// `stacks` are aligned to 128 bytes, may hold anything, and belong to this call alone.
pub type HostEntry = unsafe extern "C" fn(
    launch: *const Launch,
    arguments: *const *const c_void,
    first: u64,
    count: u64,
    local: *mut u8,
    stacks: *mut u8,
) -> i32;
