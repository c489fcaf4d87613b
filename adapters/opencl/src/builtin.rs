//! Urchin's own programs. Each is built for a device when its first kernel is asked for.

use std::ffi::CString;

use parking_lot::Mutex;
use urchin_hal::{Error, Result};
use urchin_transfer::kernels;

use crate::context::Context;
use crate::device::Device;
use crate::object::Object;
use crate::program::Program;
use crate::sys::{CL_DEVICE_TYPE_CPU, cl_device_id, cl_kernel};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    GpuTransfers,
    CpuTransfers,
    /// Tells where a kernel finds a buffer.
    Probe,
}

impl Source {
    /// The fills and copies that suit a device, and their kernels' names.
    pub fn of_transfers(device: &Device) -> (Self, &'static [&'static str]) {
        match device.is(CL_DEVICE_TYPE_CPU) {
            true => (Self::CpuTransfers, kernels::on_cpu::NAMES),
            false => (Self::GpuTransfers, kernels::NAMES),
        }
    }

    fn text(self) -> &'static str {
        match self {
            Self::GpuTransfers => kernels::SOURCE,
            Self::CpuTransfers => kernels::on_cpu::SOURCE,
            Self::Probe => {
                "kernel void locate(global ulong *answer, global const uchar *buffer) {
                   *answer = (ulong)buffer;
                 }"
            }
        }
    }
}

/// One context's built programs.
#[derive(Default)]
pub struct Programs(Mutex<Vec<(cl_device_id, Source, Program)>>);

impl Programs {
    /// Creates a new kernel object, so that no other caller shares its arguments.
    pub fn kernel(
        &self,
        context: &Context,
        device: &Device,
        source: Source,
        name: &str,
    ) -> Result<Object<cl_kernel>> {
        let name = CString::new(name).unwrap_or_default();
        let mut programs = self.0.lock();
        match programs.iter().find(|built| (built.0, built.1) == (device.raw(), source)) {
            Some((.., program)) => program.kernel(&name),
            None => {
                let program = build(context, device, source)?;
                programs.push_mut((device.raw(), source, program)).2.kernel(&name)
            }
        }
    }
}

fn build(context: &Context, device: &Device, source: Source) -> Result<Program> {
    let program = Program::from_source(context, source.text())?;
    // Drivers print a count of warnings to the application's standard error.
    program.build(device, c"-w").map_err(|error| {
        let message = format!("building Urchin's kernels: {error}\n{}", program.log(device));
        Error::driver(error.code(), error.driver_code(), message)
    })?;
    Ok(program)
}
