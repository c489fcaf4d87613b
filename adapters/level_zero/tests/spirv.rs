//! The committed SPIR-V of Urchin's kernels. The simulated driver only reads its signatures, so
//! it runs here on the two real OpenCL runtimes, with the launches that a GPU would get.

use std::ffi::CString;
use std::fs;
use std::process::Command;

use urchin_client::{Allocation, Argument, Kernel, Kind, Launch, Queue, Source};
use urchin_hal::memory::{Location, MemoryKind, Rows};
use urchin_hal::step::{KernelFill, KernelPattern, Step};
use urchin_hal::transfer::RectCopy;
use urchin_testkit::{Run, Target, dependency, library, root, scratch};
use urchin_transfer::kernels::{self, NAMES, SPIRV};

const SIZE: usize = 1 << 20;
/// Each is an offset, a width, a pitch and a height.
const SHAPES: [[usize; 4]; 10] = [
    [1, 1, 3, 1000],
    [2, 2, 6, 333],
    [4, 4, 12, 333],
    [8, 8, 4096, 200],
    [16, 64, 1024, 100],
    [7, 30, 61, 21],
    [1, 1000, 1001, 900],
    [0, 5760, 6144, 150],
    [13, 15, 15, 1],
    [3, SIZE - 11, SIZE - 11, 1],
];

#[test]
fn it_is_what_the_source_compiles_to() {
    dependency("dpcpp");
    let script = root().join("transfer/kernels/make_spirv.py");
    let output = scratch("spirv").join("kernels.spv");
    Command::new(&script).arg(&output).succeeds();
    assert!(fs::read(output).unwrap() == SPIRV, "the SPIR-V is stale: run {}", script.display());
}

struct Bench {
    queue: Queue,
    kernels: Vec<Kernel>,
    dst: Allocation,
    src: Allocation,
    launched: Vec<bool>,
}

fn rows(memory: &Allocation, offset: usize, pitch: usize) -> Rows {
    Rows {
        start: Location { address: memory.at(offset) as usize, kind: MemoryKind::Device },
        pitch,
    }
}

impl Bench {
    /// Runs the step on a cleared target, whose byte in each row and column must become `byte`.
    fn check(&mut self, step: Step<'_>, shape: [usize; 4], byte: impl Fn(usize, usize) -> u8) {
        let [offset, width, pitch, height] = shape;
        let mut expected = vec![0; SIZE];
        self.queue.write(&self.dst, 0, &expected).unwrap();
        for (y, x) in (0..height).flat_map(|y| (0..width).map(move |x| (y, x))) {
            expected[offset + y * pitch + x] = byte(y, x);
        }
        let target = kernels::Target { compute_units: 2 };
        let call = kernels::lower(&step, &target).unwrap();
        let [dst, src] = [call.dst, call.src].map(|address| Argument::Pointer(address as _));
        let launch = Launch {
            kernel: &self.kernels[call.kernel],
            offset: &[],
            global: &[call.groups as usize * call.group_size as usize],
            group: &[call.group_size as usize],
            arguments: &[dst, src, Argument::Value(call.params())],
        };
        // SAFETY: the step lies inside the two allocations.
        unsafe { self.queue.launch(&launch, &[]) }.unwrap();
        assert!(self.queue.read(&self.dst, 0, SIZE).unwrap() == expected, "{step:?}");
        self.launched[call.kernel] = true;
    }
}

fn run_every_kernel() {
    let device = Source::Exports(library()).open().unwrap().devices().unwrap().remove(0);
    let context = device.context().unwrap();
    let program = context.program_of_il(SPIRV).unwrap();
    program.build().unwrap();
    let kernel = |name: &&str| program.kernel(&CString::new(*name).unwrap()).unwrap();
    let allocate = || context.allocate(&device, Kind::Device, SIZE).unwrap();
    let mut bench = Bench {
        queue: context.queue(&device, 0).unwrap(),
        kernels: NAMES.iter().map(kernel).collect(),
        dst: allocate(),
        src: allocate(),
        launched: vec![false; NAMES.len()],
    };
    // The source repeats every 251 bytes, so it is a resident pattern too.
    let source: Vec<u8> = (0..SIZE).map(|n| (n % 251 + 1) as u8).collect();
    bench.queue.write(&bench.src, 0, &source).unwrap();
    for shape @ [offset, width, pitch, height] in SHAPES {
        let dst = rows(&bench.dst, offset, pitch);
        let inline = [1, 3, 16, 127].map(|len| (KernelPattern::Inline(&source[..len]), len));
        let resident = KernelPattern::Resident { start: rows(&bench.src, 0, 251).start, len: 251 };
        for (pattern, len) in inline.into_iter().chain([(resident, 251)]) {
            let step = Step::FillKernel(KernelFill { dst, width, height, pattern });
            bench.check(step, shape, |y, x| source[(y * width + x) % len]);
        }
        for from in [offset, 5] {
            let src = rows(&bench.src, from, pitch);
            let step = Step::CopyKernel(RectCopy { dst, src, width, height });
            bench.check(step, shape, |y, x| source[from + y * pitch + x]);
        }
    }
    assert!(bench.launched.iter().all(|&ran| ran), "of {NAMES:?} ran {:?}", bench.launched);
}

#[test]
fn it_runs_on_intels_cpu_runtime() {
    Target::IntelOpenCl.in_child(run_every_kernel);
}

#[test]
fn it_runs_on_pocl() {
    Target::Pocl.in_child(run_every_kernel);
}
