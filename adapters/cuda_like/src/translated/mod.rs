//! SPIR-V programs on a card: each kernel is a module of the driver's, compiled at run time.

mod geometry;
mod globals;
mod kernel;

use std::sync::Arc;

pub(super) use kernel::TranslatedKernel;
use urchin_hal::Result;
use urchin_hal::backend::Kernel;
use urchin_jit::{Compiler, Globals, KernelSource, Runner};
use urchin_spirv::Data;

use crate::Driver;
use crate::lowering::Lowering;

impl<D: Driver> Runner for Lowering<D> {
    fn compiler(&self) -> Result<Arc<dyn Compiler>> {
        self.device.spirv_compiler()
    }

    fn wave_size(&self) -> u32 {
        self.device.launch.warp_size as u32
    }

    fn create_globals(&self, data: &Data) -> Result<Box<dyn Globals>> {
        Ok(Box::new(globals::DeviceGlobals::new(self.on_device, data)?))
    }

    fn create_kernel(&self, source: KernelSource) -> Result<Box<dyn Kernel>> {
        Ok(Box::new(TranslatedKernel::new(self, source)?))
    }
}
