//! A translated kernel, and the variants of it that unusual launches need.

use std::sync::OnceLock;

use urchin_abi::*;
use urchin_hal::backend::{Arguments, Kernel, KernelInfo, LaunchShape};
use urchin_hal::{Result, bail};
use urchin_jit::{KernelSource, Signature};
use urchin_spirv::{ENTRY, Launch, Options};

use super::geometry::{self, Grid, Layout};
use crate::constants::{LOCAL_SIZE_BYTES, MAX_THREADS_PER_BLOCK, NUM_REGS, SHARED_SIZE_BYTES};
use crate::device::LaunchLimits;
use crate::kernel::attribute;
use crate::lowering::Lowering;
use crate::on_device::{Loaded, OnDevice};
use crate::{Code, Dispatch, Driver, Handle, group_size};

/// The compiler is first left to take the registers that it likes. A launch whose groups are too
/// large for that gets a variant compiled for the least of these sizes that holds them.
const BOUNDS: [Option<u32>; 3] = [None, Some(512), Some(1024)];

/// Programs read past the end of local memory and drop the value, which Intel's devices let pass
/// and NVIDIA's punish with a fault. dpnp's masks read up to 8 bytes for each work-item.
#[inline]
fn with_margin(launch: &Launch) -> usize {
    let items: u32 = launch.group.iter().product();
    match launch.local_memory as usize {
        0 => 0,
        needed => needed + 8 * items as usize,
    }
}

struct Variant<D: Driver> {
    function: Handle,
    max_group_size: usize,
    max_local_memory: usize,
    /// Before the code, which HIP reads for as long as the module is loaded.
    _module: Loaded<D>,
    _code: Code,
}

pub struct TranslatedKernel<D: Driver> {
    on_device: OnDevice<D>,
    limits: LaunchLimits,
    source: KernelSource,
    signature: Signature,
    info: KernelInfo,
    plain: Variant<D>,
    /// By bound, and then by [`Layout::index`]. The first of all is `plain`, and unused.
    variants: [[OnceLock<Variant<D>>; Layout::COUNT]; BOUNDS.len()],
}

impl<D: Driver> Variant<D> {
    fn load(on_device: OnDevice<D>, limits: &LaunchLimits, binary: &[u8]) -> Result<Self> {
        let code = Code::new(binary);
        let handle = on_device.with(|driver| driver.load(&code, "", &mut String::new()))?;
        let module = Loaded { on_device, handle, owned: true };
        // SAFETY: the module is loaded, so its function is live.
        unsafe {
            let function = on_device.function(module.handle, ENTRY)?;
            let used = attribute(on_device, function, SHARED_SIZE_BYTES)?;
            let max_local_memory = limits.local_memory.saturating_sub(used);
            on_device.call("preparing a kernel", |_| {
                on_device.driver.unlock(function, max_local_memory, false)
            })?;
            let max_group_size = attribute(on_device, function, MAX_THREADS_PER_BLOCK)?;
            Ok(Self { function, max_group_size, max_local_memory, _module: module, _code: code })
        }
    }
}

impl<D: Driver> TranslatedKernel<D> {
    pub fn new(lowering: &Lowering<D>, source: KernelSource) -> Result<Self> {
        let (on_device, limits) = (lowering.on_device, lowering.device.launch);
        let (signature, binary) = source.compile(&source.options())?;
        let plain = Variant::load(on_device, &limits, &binary)?;
        // SAFETY: the function is live.
        let number = |which| unsafe { attribute(on_device, plain.function, which) };
        let info = KernelInfo {
            registers: Some(number(NUM_REGS)? as u32),
            private_memory_size: number(LOCAL_SIZE_BYTES)?,
            ..signature.info(limits.max_group[0].min(1024))
        };
        Ok(Self { on_device, limits, source, signature, info, plain, variants: Default::default() })
    }

    /// Checks a launch, and passes it to `issue` while its parameters live.
    #[inline]
    pub fn dispatch<T>(
        &self,
        shape: &LaunchShape,
        arguments: &Arguments,
        issue: impl FnOnce(&Dispatch) -> Result<T>,
    ) -> Result<T> {
        let (group, grid) = self.geometry(shape)?;
        let variant = self.variant(group, grid.layout)?;
        self.signature.bind(
            shape,
            group,
            arguments,
            variant.max_local_memory,
            |launch, pointers| {
                issue(&Dispatch {
                    function: variant.function,
                    grid: grid.blocks,
                    group: launch.group,
                    local_memory: with_margin(launch).min(variant.max_local_memory) as u32,
                    parameters: pointers.as_mut_ptr().cast(),
                    cooperative: false,
                    cluster: None,
                })
            },
        )
    }

    /// The largest group that needs no variant.
    fn plain_group_size(&self) -> usize {
        self.info.max_group_size.min(self.plain.max_group_size)
    }

    #[inline]
    fn geometry(&self, shape: &LaunchShape) -> Result<([usize; 3], Grid)> {
        let (global, limits) = (shape.global, &self.limits);
        let group = shape.group.unwrap_or_else(|| match self.signature.kernel.allows_padding {
            true => geometry::best_group(global, self.plain_group_size(), limits),
            false => group_size::choose(global, self.plain_group_size(), limits),
        });
        let most = [0, 1, 2]
            .map(|axis| limits.max_grid[axis].min(D::VENDOR.max_global_size / group[axis]));
        let Some(grid) = geometry::grid(global, group, most) else {
            bail!(
                UR_RESULT_ERROR_INVALID_VALUE,
                "{global:?} work-items in groups of {group:?} are more than the device runs"
            );
        };
        Ok((group, grid))
    }

    #[inline]
    fn variant(&self, group: [usize; 3], layout: Layout) -> Result<&Variant<D>> {
        let items: usize = group.iter().product();
        let unbounded =
            if layout == Layout::default() { &self.plain } else { self.compiled(0, layout)? };
        if items <= unbounded.max_group_size {
            return Ok(unbounded);
        }
        let holds = |bound: &Option<u32>| bound.is_some_and(|bound| items <= bound as usize);
        self.compiled(BOUNDS.iter().position(holds).unwrap_or(BOUNDS.len() - 1), layout)
    }

    fn compiled(&self, bound: usize, layout: Layout) -> Result<&Variant<D>> {
        let slot = &self.variants[bound][layout.index()];
        if let Some(variant) = slot.get() {
            return Ok(variant);
        }
        let options = Options {
            launch_bound: BOUNDS[bound],
            folded_grid: layout.is_folded,
            padded_range: layout.is_padded,
            ..self.source.options()
        };
        let (_, binary) = self.source.compile(&options)?;
        let variant = Variant::load(self.on_device, &self.limits, &binary)?;
        Ok(slot.get_or_init(|| variant))
    }
}

impl<D: Driver> Kernel for TranslatedKernel<D> {
    fn info(&self) -> &KernelInfo {
        &self.info
    }

    fn prepare(&self, shape: &LaunchShape) -> Result<()> {
        let (group, grid) = self.geometry(shape)?;
        self.variant(group, grid.layout).map(drop)
    }

    fn check(&self, shape: &LaunchShape, arguments: &Arguments) -> Result<()> {
        self.dispatch(shape, arguments, |_| Ok(()))
    }

    fn suggest_group_size(&self, shape: &LaunchShape) -> Result<[usize; 3]> {
        Ok(group_size::choose(shape.global, self.plain_group_size(), &self.limits))
    }

    fn set_cache_config(&self, config: ur_kernel_cache_config_t) -> Result<()> {
        let others = self.variants.iter().flatten().filter_map(OnceLock::get);
        // SAFETY: the functions are live.
        others.chain([&self.plain]).try_for_each(|variant| unsafe {
            let set = |_: &_| self.on_device.driver.set_cache_config(variant.function, config);
            self.on_device.call("setting a kernel's cache", set)
        })
    }
}
