//! Work as the driver's commands, and Urchin's own kernels.

use std::ffi::{CString, c_void};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use urchin_abi::UR_RESULT_ERROR_INVALID_VALUE;

use super::device::GpuDevice;
use super::kernel;
use super::on_device::{Loaded, OnDevice};
use super::{Code, Command, Dispatch, Driver, Handle, WordFill};
use urchin_hal::backend::Work;
use urchin_hal::step::Step;
use urchin_hal::{Error, Result, bail};
use urchin_transfer::kernels;

pub(super) struct OwnKernels<D: Driver> {
    functions: Vec<Handle>,
    _module: Loaded<D>,
    _code: Code,
}

/// Turns work into the driver's commands, for streams and graphs alike.
pub(super) struct Lowering<D: Driver> {
    pub on_device: OnDevice<D>,
    pub device: Arc<GpuDevice<D>>,
    kernels: OnceLock<OwnKernels<D>>,
    loading: Mutex<()>,
}

impl<D: Driver> Lowering<D> {
    /// All of Urchin's contexts over one context of the driver's share it. A load or an unload of
    /// the kernels waits for running ones, so only the first loads, and only the last unloads.
    pub fn of(on_device: OnDevice<D>, device: Arc<GpuDevice<D>>) -> Arc<Self> {
        let mut known = device.lowerings.lock();
        known.retain(|(_, lowering)| lowering.strong_count() > 0);
        let context = on_device.place.context;
        let shared = known.iter().find(|(of, _)| *of == context).and_then(|(_, it)| it.upgrade());
        shared.unwrap_or_else(|| {
            let (device, kernels, loading) = (Arc::clone(&device), OnceLock::new(), Mutex::new(()));
            let lowering = Arc::new(Self { on_device, device, kernels, loading });
            known.push((context, Arc::downgrade(&lowering)));
            lowering
        })
    }

    /// Passes the commands for a step or a launch to `issue`, while their parameters live. Only
    /// a fill or copy across mappings of virtual memory may have more than one.
    #[inline]
    pub fn lower(
        &self,
        work: &Work<'_>,
        mut issue: impl FnMut(Command<'_>) -> Result<()>,
    ) -> Result<()> {
        match (work, self.on_device.driver.paging()) {
            (&Work::Step(step), Some(paging)) => {
                paging.space.in_pieces(step, |piece| self.lower_one(&Work::Step(piece), &mut issue))
            }
            _ => self.lower_one(work, issue),
        }
    }

    #[inline]
    fn lower_one<T>(
        &self,
        work: &Work<'_>,
        issue: impl FnOnce(Command<'_>) -> Result<T>,
    ) -> Result<T> {
        match work {
            &Work::Step(Step::NativeFill { dst, size, pattern }) => {
                issue(Command::Fill(word_fill(dst.address, size, pattern)?))
            }
            &Work::Step(Step::NativeCopy { dst, src, size }) => {
                issue(Command::Copy { dst, src, size })
            }
            Work::Step(Step::NativeCopy2D(copy)) => issue(Command::Copy2D(copy)),
            Work::Step(step) => self.lower_own_kernel(step, issue),
            Work::Launch(launch) => {
                kernel::dispatch::<D, T>(launch, |dispatch| issue(Command::Launch(dispatch)))
            }
            Work::Prefetch { .. } | Work::Advise { .. } => {
                Err(Error::unsupported("a hint as a command"))
            }
        }
    }

    fn lower_own_kernel<T>(
        &self,
        step: &Step<'_>,
        issue: impl FnOnce(Command<'_>) -> Result<T>,
    ) -> Result<T> {
        let target = kernels::Target { compute_units: self.device.launch.compute_units };
        let Some(call) = kernels::lower(step, &target) else {
            bail!(UR_RESULT_ERROR_INVALID_VALUE, "no kernel carries out {step:?}");
        };
        let mut parameters: [*const c_void; 3] = [
            (&raw const call.dst).cast(),
            (&raw const call.src).cast(),
            call.params().as_ptr().cast(),
        ];
        issue(Command::Launch(&Dispatch {
            function: self.own_kernels()?.functions[call.kernel],
            grid: [call.groups, 1, 1],
            group: [call.group_size, 1, 1],
            local_memory: 0,
            parameters: parameters.as_mut_ptr().cast(),
            cooperative: false,
            cluster: None,
        }))
    }

    pub fn own_kernels(&self) -> Result<&OwnKernels<D>> {
        if let Some(kernels) = self.kernels.get() {
            return Ok(kernels);
        }
        let _alone = self.loading.lock();
        if let Some(kernels) = self.kernels.get() {
            return Ok(kernels);
        }
        let kernels = self.load_own_kernels()?;
        Ok(self.kernels.get_or_init(|| kernels))
    }

    #[cold]
    fn load_own_kernels(&self) -> Result<OwnKernels<D>> {
        let on_device = self.on_device;
        let code = on_device.driver.own_kernels(&self.device.architecture)?;
        let mut log = String::new();
        let handle = on_device.with(|driver| driver.load(&code, "", &mut log));
        if !log.is_empty() {
            log::debug!("loading Urchin's kernels: {log}");
        }
        let module = Loaded { on_device, handle: handle?, owned: true };
        // CUDA loads a module's functions lazily, but does load one when it is asked for by name.
        let functions = kernels::NAMES.iter().map(|&name| {
            // SAFETY: the module was just loaded.
            unsafe { on_device.function(module.handle, &CString::new(name).unwrap_or_default()) }
        });
        Ok(OwnKernels {
            functions: functions.collect::<Result<_>>()?,
            _module: module,
            _code: code,
        })
    }
}

#[inline]
fn word_fill(address: usize, size: usize, pattern: &[u8]) -> Result<WordFill> {
    let (value, count) = match *pattern {
        [a] => (a.into(), size),
        [a, b] => (u16::from_ne_bytes([a, b]).into(), size / 2),
        [a, b, c, d] => (u32::from_ne_bytes([a, b, c, d]), size / 4),
        _ => bail!(UR_RESULT_ERROR_INVALID_VALUE, "the driver fills with 1, 2 or 4 bytes only"),
    };
    Ok(WordFill { address, value, element_size: pattern.len() as u32, count })
}
