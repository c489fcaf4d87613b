//! A translated kernel's parameters, and a launch in the form that its code reads.

use std::ffi::c_void;
use std::ptr;

use smallvec::SmallVec;
use urchin_abi::*;
use urchin_hal::backend::{Argument, Arguments, KernelInfo, LaunchShape};
use urchin_hal::{Result, bail, ensure};
use urchin_spirv::{Kernel, Launch, Parameter};

pub struct Signature {
    name: String,
    /// Without its source.
    pub kernel: Kernel,
    /// The address of the program's globals.
    globals: usize,
}

impl Signature {
    pub(crate) fn new(name: String, kernel: Kernel, globals: usize) -> Self {
        Self { name, kernel, globals }
    }

    /// What the translator knows, on a device whose groups have at most `max_group_size` items.
    pub fn info(&self, max_group_size: usize) -> KernelInfo {
        let kernel = &self.kernel;
        let items =
            |size: [u32; 3]| size.iter().fold(1, |all, &n| (n as usize).saturating_mul(all));
        let declared = kernel.required_group_size.or(kernel.max_group_size);
        let max_group_size = declared.map_or(max_group_size, items).min(max_group_size);
        KernelInfo {
            name: self.name.clone(),
            argument_count: Some(kernel.parameters.len() as u32),
            max_group_size,
            preferred_group_multiple: kernel.sub_group_size as usize,
            required_group_size: kernel.required_group_size.map(|size| size.map(|n| n as usize)),
            local_memory_size: kernel.local_memory,
            private_memory_size: kernel.private_memory,
            max_sub_group_size: kernel.sub_group_size,
            max_sub_groups: (max_group_size as u32).div_ceil(kernel.sub_group_size),
            required_sub_group_size: kernel.required_sub_group_size.unwrap_or(0),
            ..KernelInfo::default()
        }
    }

    /// Checks a launch against the parameters and the device's local memory. Then gives `run` its
    /// description, and a pointer to each parameter's bytes followed by one to that description.
    #[inline]
    pub fn bind<T>(
        &self,
        shape: &LaunchShape,
        group: [usize; 3],
        arguments: &Arguments,
        max_local_memory: usize,
        run: impl FnOnce(&Launch, &mut [*const c_void]) -> Result<T>,
    ) -> Result<T> {
        let Self { name, kernel, globals } = self;
        ensure!(
            !shape.cooperative && shape.cluster.is_none(),
            UR_RESULT_ERROR_UNSUPPORTED_FEATURE,
            "a SPIR-V kernel cannot be launched cooperatively or in clusters"
        );
        ensure!(
            arguments.len() == kernel.parameters.len(),
            UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX,
            "kernel {name} takes {} arguments, and was given {}",
            kernel.parameters.len(),
            arguments.len()
        );
        let mut words = SmallVec::<[usize; 32]>::from_elem(0, arguments.len());
        let mut pointers = SmallVec::<[*const c_void; 33]>::new();
        let mut local_memory = kernel.local_memory;
        let pairs = kernel.parameters.iter().zip(arguments.places());
        for (index, (word, (&parameter, argument))) in words.iter_mut().zip(pairs).enumerate() {
            let size = match parameter {
                Parameter::Value { size, .. } => Some(size),
                Parameter::Pointer => Some(size_of::<usize>()),
                Parameter::Local { .. } => None,
            };
            *word = match (parameter, argument) {
                (_, Some(value @ Argument::Value(bytes)))
                    if size == Some(bytes.len())
                        || size == Some(4) && value.narrowed().is_some() =>
                {
                    pointers.push(bytes.as_ptr().cast());
                    continue;
                }
                (_, Some(Argument::Pointer(address))) if size == Some(size_of::<usize>()) => {
                    address
                }
                (Parameter::Local { alignment }, Some(Argument::Local(bytes))) => {
                    let start = local_memory.checked_next_multiple_of(alignment);
                    let start = start.unwrap_or(usize::MAX);
                    local_memory = start.saturating_add(bytes);
                    start
                }
                _ => bail!(
                    UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE,
                    "argument {index} of kernel {name} is {}, and was given {}",
                    describe_parameter(parameter),
                    describe_argument(argument)
                ),
            };
            pointers.push(ptr::from_ref(word).cast());
        }
        // SPIR-V reaches the launch's own local memory through an argument, which is counted above.
        let needed = local_memory.max(shape.group_memory);
        ensure!(
            needed <= max_local_memory,
            UR_RESULT_ERROR_OUT_OF_RESOURCES,
            "the launch needs {needed} bytes of local memory, and the device has {max_local_memory}"
        );
        let launch = Launch {
            offset: shape.offset.map(|start| start as u64),
            global: shape.global.map(|size| size as u64),
            groups: [0, 1, 2].map(|axis| shape.global[axis].div_ceil(group[axis]) as u64),
            data: *globals as u64,
            local_memory: local_memory as u64,
            group: group.map(|size| size as u32),
            dimensions: shape.dimensions,
        };
        pointers.push((&raw const launch).cast());
        run(&launch, &mut pointers)
    }
}

fn describe_parameter(parameter: Parameter) -> String {
    match parameter {
        Parameter::Value { size, .. } => format!("a value of {size} bytes"),
        Parameter::Pointer => "a pointer".into(),
        Parameter::Local { .. } => "local memory".into(),
    }
}

fn describe_argument(argument: Option<Argument<'_>>) -> String {
    match argument {
        Some(Argument::Value(bytes)) => format!("a value of {} bytes", bytes.len()),
        Some(Argument::Pointer(_)) => "a pointer".into(),
        Some(Argument::Local(_)) => "local memory".into(),
        None => "nothing".into(),
    }
}
