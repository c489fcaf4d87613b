//! A SPIR-V kernel on the host: a shared library whose entry runs work-groups on one thread.

use std::ffi::c_void;
use std::{slice, thread};

use parking_lot::Mutex;
use urchin_abi::*;
use urchin_hal::backend::{Arguments, Kernel, KernelInfo, LaunchShape};
use urchin_hal::{Error, Result, bail, ensure};
use urchin_jit::{KernelSource, Signature};
use urchin_spirv::Launch;
use urchin_transfer::cpu::team::{Dealing, FOR_KERNELS};

use crate::library::KernelLibrary;
use crate::scratch::Scratch;

pub const MAX_GROUP_SIZE: usize = 1024;
pub const LOCAL_MEMORY: usize = 256 << 10;
/// Enough parts to keep every thread busy to the end when groups take unequal times.
const MAX_PARTS: u64 = 256;
/// A kernel with more variables than this does not run on a stack whose size is unknown.
const SMALL_FRAME: usize = 32 << 10;

pub struct HostKernel {
    library: KernelLibrary,
    signature: Signature,
    info: KernelInfo,
}

/// A launch as the team's threads see it.
struct Run<'a> {
    kernel: &'a HostKernel,
    launch: &'a Launch,
    /// The address of each argument's bytes.
    arguments: &'a [usize],
}

impl HostKernel {
    pub fn new(source: &KernelSource) -> Result<Self> {
        let (signature, binary) = source.compile(&source.options())?;
        let (library, info) = (KernelLibrary::load(&binary)?, signature.info(MAX_GROUP_SIZE));
        Ok(Self { library, signature, info })
    }

    /// Returns when every work-item has ended.
    ///
    /// # Safety
    /// The memory that the kernel reaches is allocated.
    pub unsafe fn run(&self, shape: &LaunchShape, arguments: &Arguments) -> Result<()> {
        self.bind(shape, arguments, |run, groups| {
            let failure = Mutex::new(None);
            let parts = groups.min(MAX_PARTS);
            let bound = |part| (u128::from(groups) * part as u128 / u128::from(parts)) as u64;
            let run_part = |part: usize| {
                if failure.lock().is_some() {
                    return;
                }
                // SAFETY: the caller vouches for the memory.
                let outcome = unsafe { run.on_fitting_stack(bound(part), bound(part + 1)) };
                if let Err(error) = outcome {
                    *failure.lock() = Some(error);
                }
            };
            match parts {
                1 => run_part(0),
                _ => FOR_KERNELS.run(parts as usize, Dealing::InShares, &run_part),
            }
            failure.into_inner().map_or(Ok(()), Err)
        })
    }

    /// Checks a launch, and passes it to `work` with the number of its groups.
    fn bind(
        &self,
        shape: &LaunchShape,
        arguments: &Arguments,
        work: impl FnOnce(Run<'_>, u64) -> Result<()>,
    ) -> Result<()> {
        let pads = self.signature.kernel.allows_padding;
        let group = shape.group.unwrap_or_else(|| self.choose_group(shape.global, pads));
        self.signature.bind(shape, group, arguments, LOCAL_MEMORY, |launch, pointers| {
            let Some(groups) = launch.groups.into_iter().try_fold(1, u64::checked_mul) else {
                bail!(UR_RESULT_ERROR_INVALID_VALUE, "the range has too many groups to count");
            };
            // SAFETY: a pointer and a `usize` have one layout.
            let arguments =
                unsafe { slice::from_raw_parts(pointers.as_ptr().cast(), pointers.len()) };
            work(Run { kernel: self, launch, arguments }, groups)
        })
    }

    /// Long along x, where the compiler vectorizes, yet small enough to spread over the threads.
    fn choose_group(&self, global: [usize; 3], pads: bool) -> [usize; 3] {
        let items = global.iter().fold(1, |all, &size| size.saturating_mul(all));
        let mut room = (items / 16).max(self.info.preferred_group_multiple);
        room = room.min(self.info.max_group_size);
        global.map(|range| {
            let mut sizes = (1..=room.min(range)).rev();
            let size = sizes.find(|&size| pads || range.is_multiple_of(size)).unwrap_or(1);
            room /= size;
            size
        })
    }
}

impl Run<'_> {
    /// # Safety
    /// As for [`HostKernel::run`].
    unsafe fn on_fitting_stack(&self, first: u64, end: u64) -> Result<()> {
        let kernel = &self.kernel.signature.kernel;
        // SAFETY: the caller's promise is the same.
        let run = || unsafe { self.groups(first, end) };
        if kernel.stack_size > 0 || kernel.private_memory <= SMALL_FRAME {
            return run();
        }
        let builder = thread::Builder::new().stack_size(2 * kernel.private_memory + (1 << 20));
        let joined = thread::scope(|scope| builder.spawn_scoped(scope, run).ok()?.join().ok());
        joined.unwrap_or_else(|| {
            let message = "no thread could be started with a stack for the kernel's variables";
            Err(Error::new(UR_RESULT_ERROR_OUT_OF_RESOURCES, message))
        })
    }

    /// # Safety
    /// As for [`HostKernel::run`].
    unsafe fn groups(&self, first: u64, end: u64) -> Result<()> {
        let Self { kernel, launch, arguments } = *self;
        let items = launch.group.iter().product::<u32>() as usize;
        let scratch = Scratch::take(LOCAL_MEMORY + items * kernel.signature.kernel.stack_size)?;
        let (arguments, local) = (arguments.as_ptr().cast::<*const c_void>(), scratch.start());
        // SAFETY: the arguments fit the signature, the scratch memory is this call's alone and has
        // room for the local memory and the stacks, and the caller vouches for the rest.
        let status = unsafe {
            (kernel.library.entry)(
                launch,
                arguments,
                first,
                end - first,
                local,
                local.add(LOCAL_MEMORY),
            )
        };
        ensure!(
            status == 0,
            UR_RESULT_ERROR_ADAPTER_SPECIFIC,
            "an assertion failed in kernel {}",
            kernel.info.name
        );
        Ok(())
    }
}

impl Kernel for HostKernel {
    fn info(&self) -> &KernelInfo {
        &self.info
    }

    fn check(&self, shape: &LaunchShape, arguments: &Arguments) -> Result<()> {
        self.bind(shape, arguments, |_, _| Ok(()))
    }

    fn suggest_group_size(&self, shape: &LaunchShape) -> Result<[usize; 3]> {
        Ok(self.choose_group(shape.global, false))
    }
}
