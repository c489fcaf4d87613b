//! The kernels of `kernels/kernels.cl`, and arrays of words for them to work on.

use std::ffi::CStr;

use urchin_client::abi::*;
use urchin_client::{
    Allocation, Argument, Context, Device, Event, Kernel, Kind, Launch, Program, Queue,
};

use crate::outcome::{Outcome, Stop, same};
use crate::rig::Rig;

#[derive(Clone, Copy)]
pub struct Image {
    target: &'static CStr,
    pub bytes: &'static [u8],
}

pub const IMAGES: [Image; 3] = [
    Image { target: c"spir64", bytes: include_bytes!("../kernels/kernels.spv") },
    Image { target: c"nvptx64", bytes: include_bytes!("../kernels/kernels.ptx") },
    Image { target: c"amdgcn", bytes: include_bytes!("../kernels/kernels.hsaco") },
];

impl Image {
    pub fn of(device: &Device) -> Outcome<Self> {
        match device.select_binary(&IMAGES.map(|image| image.target)) {
            Err(error) if error.code == UR_RESULT_ERROR_INVALID_BINARY => Err(Stop::Unsupported(
                "the device runs neither SPIR-V, PTX nor AMD's code".to_owned(),
            )),
            index => Ok(IMAGES[index?]),
        }
    }

    pub fn is_spirv(self) -> bool {
        self.target == c"spir64"
    }

    /// A program of `bytes`, which are in this image's format.
    pub fn create(
        self,
        context: &Context,
        device: &Device,
        bytes: &[u8],
    ) -> urchin_client::Result<Program> {
        if self.is_spirv() {
            context.program_of_il(bytes)
        } else {
            context.program_of_binary(device, bytes)
        }
    }

    /// The suite's program, yet to be built.
    pub fn program(self, context: &Context, device: &Device) -> Outcome<Program> {
        self.create(context, device, self.bytes).map_err(|error| match error.code {
            UR_RESULT_ERROR_INVALID_BINARY if self.target == c"amdgcn" => Stop::NotRun(
                "the suite has kernels for gfx90a, gfx942 and gfx1100 alone".to_owned(),
            ),
            _ => error.into(),
        })
    }
}

pub fn built(context: &Context, device: &Device) -> Outcome<Program> {
    let program = Image::of(device)?.program(context, device)?;
    program.build()?;
    Ok(program)
}

pub fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The length of [`Rig::counting`].
pub const WORDS: usize = 256;

/// The bytes of [`WORDS`] words, each made from its index.
pub fn words(word: impl Fn(u32) -> u32) -> Vec<u8> {
    bytes_of(&(0..WORDS as u32).map(word).collect::<Vec<_>>())
}

/// Launches `conform_add` or `conform_multiply` over [`WORDS`] words.
pub fn apply(
    queue: &Queue,
    kernel: &Kernel,
    data: Argument<'_>,
    number: u32,
    after: &[&Event],
) -> Outcome<Event> {
    let arguments = [data, Argument::Value(&number.to_le_bytes())];
    Ok(trusting!(queue.launch(&Launch::new(kernel, &arguments, &[WORDS]), after))?)
}

impl Rig {
    /// Building takes long, so the cases share one program.
    pub fn program(&self) -> Outcome<&Program> {
        let program = self.program.get_or_init(|| built(&self.context, &self.device));
        program.as_ref().map_err(Stop::clone)
    }

    pub fn kernel(&self, name: &CStr) -> Outcome<Kernel> {
        Ok(self.program()?.kernel(name)?)
    }

    /// Device memory in which each word is its index.
    pub fn counting(&self) -> Outcome<Allocation> {
        self.holding(Kind::Device, &words(|index| index))
    }

    /// Shows that a program's `conform_add` works.
    pub fn check_program(&self, program: &Program) -> Outcome {
        let (kernel, data) = (program.kernel(c"conform_add")?, self.counting()?);
        same("the kernel's name", &*kernel.text(UR_KERNEL_INFO_FUNCTION_NAME)?, "conform_add")?;
        apply(&self.queue, &kernel, Argument::Pointer(data.start()), 5, &[])?;
        self.holds("the kernel's output", &data, &words(|index| index + 5))
    }
}
