//! SPIR-V programs of a C caller: when kernels are compiled, and what reaches the driver.

#![allow(clippy::undocumented_unsafe_blocks, reason = "tests of a C interface")]

mod card;
mod compiling;
mod programs;

use std::ffi::CStr;
use std::fs;

use urchin_client::{Argument, Context, Device, Kind, Launch, Program, Source};
use urchin_testkit::{self as testkit, dependency, library, root};

/// `kernels.cl` as SPIR-V.
fn spirv(options: &[&str]) -> Vec<u8> {
    let compiler = dependency("dpcpp").join("bin/compiler/clang");
    let program = testkit::Program::new(compiler, root().join("tests/translated/kernels.cl"));
    let program = program.args(["-O2", "-cl-std=CL2.0", "--target=spirv64", "-c"]).args(options);
    fs::read(program.build()).unwrap()
}

struct Rig {
    device: Device,
    context: Context,
}

impl Rig {
    fn new() -> Self {
        let device = Source::Exports(library()).open().unwrap().devices().unwrap().remove(0);
        Self { context: device.context().unwrap(), device }
    }

    fn built(&self) -> Program {
        let program = self.context.program_of_il(&spirv(&[])).unwrap();
        program.build().unwrap();
        program
    }

    /// The first word that a kernel writes.
    fn output(&self, program: &Program, name: &CStr, items: usize) -> i32 {
        let (kernel, queue) = (program.kernel(name).unwrap(), self.context.queue(&self.device, 0));
        let memory = self.context.allocate(&self.device, Kind::Device, 4 * items).unwrap();
        let (queue, arguments) = (queue.unwrap(), [Argument::Pointer(memory.start())]);
        unsafe { queue.launch(&Launch::new(&kernel, &arguments, &[items]), &[]) }.unwrap();
        i32::from_le_bytes(queue.read(&memory, 0, 4).unwrap().try_into().unwrap())
    }
}
