//! A kernel's execution modes, its parameters, and the entry that a launcher calls.

use spirv::{ExecutionMode, StorageClass};

use super::calls::CallGraph;
use super::function::parameters;
use super::value::{VALUE_ALIGNMENT, block_name};
use super::{LOCAL_ALIGNMENT, Translation, prelude, put};
use crate::error::{bail, ensure};
use crate::instruction::{Id, Instruction};
use crate::types::Type;
use crate::unit::Unit;
use crate::{Kernel, Options, Parameter, Result, Target, limits};

/// A fiber's stack has this much beside its variables, for spills, libm and `printf`.
const SPARE_STACK: u64 = 64 << 10;
/// Keeps the tops of the fibers' stacks out of each other's cache sets.
const STACK_STAGGER: u64 = 3 * 128;

pub struct Modes {
    required_group_size: Option<[u32; 3]>,
    max_group_size: Option<[u32; 3]>,
    required_sub_group_size: Option<u32>,
    /// Whether a product may be fused with a sum.
    pub contracts: bool,
}

impl Modes {
    pub fn of(unit: &Unit, kernel: Id, options: &Options) -> Result<Self> {
        let wave = options.wave_size;
        ensure!([32, 64].contains(&wave), Unsupported, "a wave has 32 or 64 lanes, not {wave}");
        let mut modes = Self {
            required_group_size: None,
            max_group_size: None,
            required_sub_group_size: None,
            contracts: true,
        };
        for mode in unit.index.modes(kernel) {
            let sizes = || Ok([mode.word(2)?, mode.word(3)?, mode.word(4)?]);
            match ExecutionMode::from_u32(mode.word(1)?) {
                Some(ExecutionMode::LocalSize) => modes.required_group_size = Some(sizes()?),
                Some(ExecutionMode::LocalSizeId) => {
                    let [x, y, z] = sizes()?.map(|id| unit.number(id).map(|size| size as u32));
                    modes.required_group_size = Some([x?, y?, z?]);
                }
                Some(ExecutionMode::MaxWorkgroupSizeINTEL) => modes.max_group_size = Some(sizes()?),
                Some(ExecutionMode::SubgroupSize) => {
                    let size = mode.word(2)?;
                    ensure!(
                        size.is_power_of_two() && size <= wave,
                        Unsupported,
                        "OpExecutionMode SubgroupSize {size} is not supported on waves of {wave}"
                    );
                    modes.required_sub_group_size = Some(size);
                }
                Some(
                    rounding @ (ExecutionMode::RoundingModeRTZ
                    | ExecutionMode::RoundingModeRTPINTEL
                    | ExecutionMode::RoundingModeRTNINTEL),
                ) => bail!(Unsupported, "OpExecutionMode {rounding:?} is not supported"),
                Some(ExecutionMode::ContractionOff) => modes.contracts = false,
                _ => {}
            }
        }
        let is_empty = modes.required_group_size.is_some_and(|size| size.contains(&0));
        ensure!(!is_empty, Invalid, "the kernel requires an empty work-group");
        Ok(modes)
    }
}

/// One of a kernel's parameters, as its entry declares it and passes it on.
struct Argument {
    parameter: Parameter,
    ty: String,
    passed: String,
}

impl Argument {
    fn new(unit: &Unit, declaration: Instruction<'_>, name: &str) -> Result<Self> {
        let (ty, id) = (unit.ty(declaration.word(0)?)?, declaration.word(1)?);
        let decorations = unit.decorations(id);
        let value = |ty: Type, alignment: u64| Parameter::Value {
            size: ty.size as usize,
            alignment: alignment.min(VALUE_ALIGNMENT) as usize,
        };
        let (parameter, ty, passed) = match ty.pointer() {
            Ok(_) if decorations.is_by_value => {
                let pointee = unit.pointee(ty)?;
                let alignment = unit.alignment(id, pointee);
                (
                    value(pointee, alignment),
                    block_name(pointee.size, alignment),
                    format!("(ptr)&{name}"),
                )
            }
            Ok((StorageClass::Workgroup, _)) => {
                let pointee = unit.pointee(ty).unwrap_or(Type::VOID);
                let alignment = unit.alignment(id, pointee).clamp(VALUE_ALIGNMENT, LOCAL_ALIGNMENT);
                // The mask tells the compiler the alignment, so that it can merge loads.
                let passed = format!("spv_local(k) + ({name} & ~{}u)", alignment - 1);
                (Parameter::Local { alignment: alignment as usize }, "u32".into(), passed)
            }
            Ok((StorageClass::Function, _)) => {
                bail!(Unsupported, "an OpFunctionParameter of a kernel points to private memory")
            }
            Ok(_) if decorations.is_unaliased => {
                (Parameter::Pointer, "Unaliased".into(), name.into())
            }
            Ok(_) => (Parameter::Pointer, "ptr".into(), name.into()),
            Err(_) => (value(ty, ty.alignment), ty.name(), name.into()),
        };
        Ok(Self { parameter, ty, passed })
    }
}

impl Translation<'_> {
    pub fn finish(mut self, calls: &CallGraph<'_>) -> Result<Kernel> {
        let unit = &self.program.symbols.units[self.kernel.unit];
        let arguments = parameters(unit, self.kernel.id).enumerate();
        let arguments =
            arguments.map(|(index, each)| Argument::new(unit, each, &format!("a{index}")));
        let arguments: Vec<Argument> = arguments.collect::<Result<_>>()?;
        let sub_group_size = self.modes.required_sub_group_size.unwrap_or(self.options.wave_size);
        // Two words for each sub-group, and one for the whole group.
        let scratch_size = 8 * (2 * u64::from(limits::GROUP_SIZE / sub_group_size) + 1);
        let scratch = if self.uses.scratch { self.reserve_local(scratch_size, 8)? } else { 0 };
        let is_local = |argument: &Argument| matches!(argument.parameter, Parameter::Local { .. });
        let allows_padding = !(self.uses.waits
            || self.uses.group
            || self.modes.required_group_size.is_some()
            || arguments.iter().any(is_local));
        let has_fibers = self.uses.waits && self.options.target == Target::Host;
        // A compiler may keep a function's variables twice, once for each place it is inlined.
        let stack_size =
            (2 * self.private_memory + SPARE_STACK).next_multiple_of(4096) + STACK_STAGGER;

        let function = calls.function(self.kernel);
        let lanes = if function.needs_lanes { ", spv_members(k)" } else { "" };
        let passed: String = arguments.iter().map(|each| format!(", {}", each.passed)).collect();
        let call = format!("f{}(k{lanes}{passed});", function.number);
        match self.options.target {
            Target::Host => self.write_host_entry(&arguments, &call),
            Target::Cuda | Target::Hip => self.write_gpu_entry(&arguments, &call),
        }

        let [x, y, z] = self.modes.required_group_size.unwrap_or_default();
        let mut settings = String::new();
        put!(
            settings,
            "#define SUB_GROUP {sub_group_size}u\n#define WAVE {}u",
            self.options.wave_size
        );
        put!(settings, "#define REQUIRED_GROUP {x}u, {y}u, {z}u\n#define SCRATCH {scratch}u");
        match self.options.target {
            Target::Host => {
                put!(settings, "#define STACK {}ull", if has_fibers { stack_size } else { 0 })
            }
            _ => put!(settings, "#define FOLDED_GRID {}", self.options.folded_grid),
        }
        Ok(Kernel {
            source: settings + &prelude::for_text(self.options.target, &self.text) + &self.text,
            parameters: arguments.iter().map(|argument| argument.parameter).collect(),
            required_group_size: self.modes.required_group_size,
            max_group_size: self.modes.max_group_size,
            required_sub_group_size: self.modes.required_sub_group_size,
            sub_group_size,
            local_memory: self.local_memory as usize,
            allows_padding,
            uses_data: self.uses.data,
            stack_size: if has_fibers { stack_size as usize } else { 0 },
            private_memory: self.private_memory as usize,
        })
    }

    fn write_gpu_entry(&mut self, arguments: &[Argument], call: &str) {
        let items = |size: [u32; 3]| size.into_iter().fold(1, u32::saturating_mul);
        let given = [self.modes.max_group_size.map(items), self.options.launch_bound];
        let bound = self.modes.required_group_size.map(items).or(given.into_iter().flatten().min());
        let bound = bound.map(|items| items.clamp(1, limits::GROUP_SIZE));
        let bound = bound.map_or(String::new(), |items| format!("__launch_bounds__({items}) "));
        let list =
            arguments.iter().enumerate().map(|(index, each)| format!("{} a{index}, ", each.ty));
        let list: String = list.collect();
        put!(
            self.text,
            "extern \"C\" __global__ void {bound}urchin_kernel({list}const Launch k) {{"
        );
        if self.options.folded_grid {
            put!(self.text, "if (spv_is_spare_block(k)) return;");
        }
        if self.options.padded_range {
            put!(self.text, "if (spv_is_padding(k)) return;");
        }
        put!(self.text, "{call}\n}}");
    }

    fn write_host_entry(&mut self, arguments: &[Argument], call: &str) {
        let text = &mut self.text;
        put!(
            text,
            "extern \"C\" int urchin_kernel(const Launch *launch, const void *const *arguments,"
        );
        put!(text, "u64 first, u64 count, ptr local, ptr stacks) {{");
        for (index, Argument { parameter, ty, .. }) in arguments.iter().enumerate() {
            let size = match parameter {
                Parameter::Value { size, .. } => *size,
                Parameter::Pointer => 8,
                Parameter::Local { .. } => 4,
            };
            put!(
                text,
                "{ty} a{index}; __builtin_memcpy((void *)&a{index}, arguments[{index}], {size});"
            );
        }
        let run = if self.uses.waits { "spv_run_fibers" } else { "spv_run_loop" };
        let (can_fail, prints) = (self.uses.assert, self.uses.printf);
        put!(
            text,
            "int status = {run}<{can_fail}>(launch, first, count, local, stacks, [=](ITEM) {{ {call} }});"
        );
        if prints {
            put!(text, "spv_flush();");
        }
        put!(text, "return status;\n}}");
    }
}
