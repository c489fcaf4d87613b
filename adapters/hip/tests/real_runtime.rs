//! AMD's own libraries, as far as they work with no GPU.

use std::process::Command;
use std::ptr::null;

use urchin_abi::UR_RESULT_ERROR_INVALID_BINARY;
use urchin_hal::driver;
use urchin_hal::memory::{Location, MemoryKind, Rows};
use urchin_hal::step::{KernelFill, KernelPattern, Step};
use urchin_hal::transfer::RectCopy;
use urchin_hip::code_object::parse;
use urchin_hip::compiler::Compiler;
use urchin_testkit::{dependency, in_child};
use urchin_transfer::kernels::{self, Target};

const DEVICE: &str = "gfx90a:sramecc+:xnack-";

fn with_rocm(body: impl FnOnce()) {
    let prepare = |child: &mut Command| {
        child.env("LD_LIBRARY_PATH", dependency("hip-6.3.3").join("lib"));
        child.env("HIP_VISIBLE_DEVICES", "-1");
    };
    in_child("rocm", prepare, body);
}

fn bundle(objects: &[&[u8]]) -> Vec<u8> {
    let mut offset = 32 + 25 * objects.len();
    let mut bytes = [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &objects.len().to_le_bytes()].concat();
    for object in objects {
        bytes.extend([offset, object.len(), 1].map(usize::to_le_bytes).as_flattened());
        bytes.push(b'x');
        offset += object.len();
    }
    [bytes, objects.concat()].concat()
}

#[test]
fn hiprtc_compiles_the_kernels_with_the_parameters_that_launches_pass() {
    let rows = Rows { start: Location { address: 4096, kind: MemoryKind::Device }, pitch: 64 };
    let pattern = KernelPattern::Inline(&[1, 2, 3]);
    let calls = [
        Step::FillKernel(KernelFill { dst: rows, width: 48, height: 2, pattern }),
        Step::CopyKernel(RectCopy { dst: rows, src: rows, width: 48, height: 2 }),
    ]
    .map(|step| kernels::lower(&step, &Target { compute_units: 1 }));
    with_rocm(|| {
        let compiler = Compiler::open(6, null()).unwrap();
        for device in ["gfx90a", "gfx942", "gfx1100", DEVICE] {
            let object = compiler.compile_kernels(device).unwrap();
            let found = parse(&object, device).unwrap().kernels.unwrap();
            assert!(kernels::NAMES.iter().all(|&name| found.contains_key(name)), "{found:?}");
            for call in calls.iter().flatten() {
                assert_eq!(found[kernels::NAMES[call.kernel]], [8, 8, call.params().len()]);
            }
        }
    });
}

#[test]
fn hiprtc_compiles_a_translated_kernel_with_its_launch_as_the_last_parameter() {
    use urchin_jit::Compiler as _;
    use urchin_spirv::{Launch, Module, Options, Program};
    let spirv = include_bytes!("../../../conformance/suite/kernels/kernels.spv");
    let program = Program::link(&[Module::read(spirv).unwrap()]).unwrap();
    with_rocm(|| {
        let compiler = Compiler::open(6, null()).unwrap().for_spirv(DEVICE);
        let kernel = program.translate("conform_add", &Options::new(compiler.target(), 64));
        let object = compiler.compile(&kernel.unwrap().source).unwrap();
        let found = parse(&object, DEVICE).unwrap().kernels.unwrap();
        assert_eq!(found["urchin_kernel"], [8, 4, size_of::<Launch>()]);
    });
}

#[test]
fn only_a_whole_object_for_the_device_is_taken() {
    with_rocm(|| {
        let compiler = Compiler::open(6, null()).unwrap();
        let [other, ours] = ["gfx1100", DEVICE].map(|name| compiler.compile_kernels(name).unwrap());
        let both = bundle(&[&[], &other, &ours]);
        assert_eq!(parse(&both, DEVICE).unwrap().image(), ours);
        for device in ["gfx942", "gfx90a:sramecc+:xnack+"] {
            let error = parse(&both, device).unwrap_err();
            assert_eq!(error.code(), UR_RESULT_ERROR_INVALID_BINARY);
            assert!(error.to_string().contains(&format!("code for gfx1100, {DEVICE}")), "{error}");
        }
        for whole in [&both, &ours] {
            assert!((0..whole.len()).step_by(97).all(|end| parse(&whole[..end], DEVICE).is_err()));
        }
        // No changed byte in the headers or the metadata may cause a panic.
        for index in (0..ours.len().min(8192)).step_by(3) {
            let mut changed = ours.clone();
            changed[index] ^= 0xdd;
            if let Err(error) = parse(&changed, DEVICE) {
                assert_eq!(error.code(), UR_RESULT_ERROR_INVALID_BINARY);
            }
        }
    });
}

#[test]
fn hiprtc_is_found_beside_a_runtime_that_is_on_no_search_path() {
    let prepare = |child: &mut Command| _ = child.env_remove("LD_LIBRARY_PATH");
    in_child("beside", prepare, || {
        let file = dependency("hip-6.3.3").join("lib/libamdhip64.so.6");
        let runtime = driver::open(&[file.to_str().unwrap()]).unwrap();
        let compiler = Compiler::open(6, driver::symbol(runtime, c"hipInit")).unwrap();
        assert!(parse(&compiler.compile_kernels(DEVICE).unwrap(), DEVICE).is_ok());
    });
}

#[test]
fn a_runtime_with_no_device_gives_its_own_reason() {
    with_rocm(|| {
        let found = urchin_hip::discover();
        assert!(found.platforms.is_empty());
        assert!(found.reasons[0].contains("hipErrorNoDevice (100)"), "{:?}", found.reasons);
    });
}
