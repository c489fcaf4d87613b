//! The backend on the simulated driver, through the library and the real loader. A broken rule or
//! a leak fails the child process in which each test's body runs.

#![allow(clippy::undocumented_unsafe_blocks, reason = "tests of a C interface")]

mod commands;
mod devices;
mod graphs;
mod launches;
mod memory;
mod native;
mod programs;
mod relay;

use std::process::Command;

use urchin_client::abi::ur_result_t;
use urchin_client::{Allocation, Context, Device, Kernel, Kind, Program, Queue, Source};
use urchin_testkit::{Simulator, Target, dependency, in_child, library, root};

/// The variables that make the simulator behave as one kind of driver.
type Driver = &'static [(&'static str, &'static str)];

const CURRENT: Driver = &[];
/// It keeps lists in order and runs one from another, and claims to have Level Zero 1.6.
const OF_2025: Driver = &[("URCHIN_SIM_ZE", "25.18")];
/// This driver accepts the flag for in-order lists, but is too old for Urchin to rely on it.
const OF_2024: Driver = &[("URCHIN_SIM_ZE", "24.35")];
/// The loader wraps every handle, as it does on a machine with two such drivers.
const OF_2022: Driver = &[("URCHIN_SIM_ZE", "22.43"), ("ZE_ENABLE_LOADER_INTERCEPT", "1")];
const VERSIONS: [Driver; 4] = [CURRENT, OF_2025, OF_2024, OF_2022];
const ARC: Driver = &[("URCHIN_SIM_ZE", "25.18"), ("URCHIN_SIM_ZE_CARD", "arc")];
const OTHER_VENDOR: Driver = &[("URCHIN_SIM_ZE", "1.9")];

struct Rig {
    simulator: Simulator,
    devices: Vec<Device>,
    context: Context,
    queue: Queue,
}

fn in_child_on(driver: Driver, body: impl FnOnce()) {
    library();
    let prepare = |child: &mut _| {
        Target::SimLevelZero.select(child);
        child.envs(driver.iter().copied());
    };
    in_child(&format!("{driver:?}"), prepare, body);
}

/// Runs the body on each driver, with a context of all its devices and a queue on the first.
fn on(drivers: &[Driver], body: impl Fn(&Rig)) {
    for driver in drivers {
        in_child_on(driver, || {
            let devices = Source::Exports(library()).open().unwrap().devices().unwrap();
            let context = devices[0].context_with(&devices[1..]).unwrap();
            let queue = context.queue(&devices[0], 0).unwrap();
            let simulator = Simulator::of(Target::SimLevelZero).unwrap();
            body(&Rig { simulator, devices, context, queue });
        });
    }
}

impl Rig {
    fn device(&self) -> &Device {
        &self.devices[0]
    }

    fn allocate(&self, kind: Kind, size: usize) -> Allocation {
        self.context.allocate(self.device(), kind, size).unwrap()
    }

    /// A program that is not built yet.
    fn program(&self, file: &str) -> Program {
        self.context.program_of_il(&spirv(file)).unwrap()
    }

    fn kernel(&self, name: &std::ffi::CStr) -> Kernel {
        let program = self.program("kernels.cl");
        program.build().unwrap();
        program.kernel(name).unwrap()
    }

    /// The driver's fills, copies and launches that `work` takes.
    fn commands_of(&self, work: impl FnOnce()) -> u64 {
        let before = self.simulator.commands();
        work();
        self.queue.finish().unwrap();
        self.simulator.commands() - before
    }
}

/// Compiles a file beside this one.
fn spirv(file: &str) -> Vec<u8> {
    let source = root().join("adapters/level_zero/tests/simulated").join(file);
    let tools = dependency("dpcpp").join("bin/compiler");
    let options = ["-cl-std=CL2.0", "-target", "spir64", "-O1", "-emit-llvm", "-c"];
    let bitcode = urchin_testkit::Program::new(tools.join("clang"), source).args(options).build();
    let translated = Command::new(tools.join("llvm-spirv")).arg(bitcode).args(["-o", "-"]).output();
    translated.unwrap().stdout
}

/// No two bytes less than 251 apart are equal.
fn distinct(len: usize) -> Vec<u8> {
    (0..len).map(|n| (n % 251 + n / 251 + 1) as u8).collect()
}

#[track_caller]
fn refusal<T>(result: urchin_client::Result<T>) -> ur_result_t {
    result.map(drop).unwrap_err().code
}
