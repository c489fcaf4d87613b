//! `kernels.cl`, built for each driver by DPC++'s compiler.

use urchin_client::{Context, Device, Program, Result};
use urchin_testkit::{self as testkit, Target, dependency, root};

/// `None` for the host backend, whose kernels the suite tests.
pub fn image(target: Target) -> Option<Vec<u8>> {
    Some(compile(match target {
        Target::Host => return None,
        Target::SimCuda => &["--target=nvptx64-nvidia-nvcl", "-march=sm_70", "-S"],
        Target::SimHip(_) => &["--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a"],
        Target::SimLevelZero | Target::IntelOpenCl | Target::Pocl | Target::SimOpenClGpu => {
            &["--target=spirv64", "-c"]
        }
    }))
}

pub fn compile(options: &[&str]) -> Vec<u8> {
    let compiler = dependency("dpcpp").join("bin/compiler/clang");
    let source = root().join("conformance/stress/tests/stress/kernels.cl");
    let program = testkit::Program::new(compiler, source).args(["-O2", "-nogpulib"]).args(options);
    std::fs::read(program.build()).unwrap()
}

pub fn build(context: &Context, device: &Device, image: &[u8]) -> Result<Program> {
    const SPIRV_MAGIC: [u8; 4] = 0x0723_0203_u32.to_le_bytes();
    let program = match image.starts_with(&SPIRV_MAGIC) {
        true => context.program_of_il(image),
        false => context.program_of_binary(device, image),
    }?;
    program.build().map(|()| program)
}
