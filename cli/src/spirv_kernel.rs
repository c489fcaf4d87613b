//! The SPIR-V kernel that `demo` and `doctor` run. It adds a number to each word of an array.

use serde::{Deserialize, Serialize};
use urchin_client::abi::UR_RESULT_ERROR_COMPILER_NOT_AVAILABLE;
use urchin_client::{Allocation, Argument, Context, Device, Kernel, Launch, Queue, backend_name};
use urchin_hal::settings::{SPIRV_PLATFORM, SpirvPlatform};

const SPIRV: &[u8] = include_bytes!("../../conformance/suite/kernels/kernels.spv");

pub struct Adder {
    kernel: Kernel,
    /// The build's log, which names the compiler.
    pub log: String,
}

/// Why a healthy device does not run the kernel, with advice on how to change that.
#[derive(Serialize, Deserialize)]
pub struct Unavailable(pub String);

impl Adder {
    pub fn build(context: &Context, device: &Device) -> anyhow::Result<Result<Self, Unavailable>> {
        let is_asked_for = SPIRV_PLATFORM
            .try_read()
            .is_ok_and(|it| !matches!(it, SpirvPlatform::Auto | SpirvPlatform::Off));
        if backend_name(device.backend()?) == "hip" && !is_asked_for {
            let advice = "set URCHIN_SPIRV_PLATFORM=on to try it; it has never run on AMD's cards";
            return Ok(Err(Unavailable(advice.into())));
        }
        let program = context.program_of_il(SPIRV)?;
        match program.build() {
            Err(error) if error.code == UR_RESULT_ERROR_COMPILER_NOT_AVAILABLE => {
                return Ok(Err(Unavailable(program.build_log(device)?)));
            }
            built => built?,
        }
        let kernel = program.kernel(c"conform_add")?;
        Ok(Ok(Self { kernel, log: program.build_log(device)? }))
    }

    /// Adds `term` to each whole word of `memory`, and waits for that.
    pub fn add(&self, queue: &Queue, memory: &Allocation, term: u32) -> anyhow::Result<()> {
        let term = term.to_le_bytes();
        let arguments = [Argument::Pointer(memory.start()), Argument::Value(&term)];
        // SAFETY: each work-item changes one word of `memory`, which outlives the wait.
        unsafe { queue.launch(&Launch::new(&self.kernel, &arguments, &[memory.size() / 4]), &[]) }?;
        Ok(queue.finish()?)
    }
}
