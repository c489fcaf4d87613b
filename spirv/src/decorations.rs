//! The decorations that change what a kernel does. All others are hints, and are dropped.

use std::sync::Arc;

use spirv::{Decoration, FunctionParameterAttribute, LinkageType};

use crate::Result;
use crate::error::{ensure, error};
use crate::instruction::{Id, Instruction};

/// `HostAccessINTEL` in `SPV_INTEL_global_variable_decorations`, which the registry has dropped.
const OLD_HOST_ACCESS: u32 = 6147;
/// The bits `Fast` and `AllowContract` of `FPFastMathMode`.
const CONTRACTS: u32 = 0x10 | 0x1_0000;
pub const MAX_ALIGNMENT: u32 = 1 << 16;

#[derive(Clone, Debug, Default)]
pub struct Decorations {
    pub linkage: Option<(Arc<str>, LinkageType)>,
    pub host_name: Option<Arc<str>>,
    pub spec_id: Option<u32>,
    pub built_in: Option<u32>,
    pub alignment: Option<u32>,
    /// A constant that gives the alignment.
    pub alignment_id: Option<Id>,
    /// An `FPRoundingMode`.
    pub rounding: Option<u32>,
    /// Whether a product may be fused with a sum, where the instruction itself says so.
    pub contracts: Option<bool>,
    pub is_saturated: bool,
    pub is_packed: bool,
    pub is_constant: bool,
    pub is_by_value: bool,
    pub is_unaliased: bool,
    pub has_no_signed_wrap: bool,
}

pub static NONE: Decorations = Decorations {
    linkage: None,
    host_name: None,
    spec_id: None,
    built_in: None,
    alignment: None,
    alignment_id: None,
    rounding: None,
    contracts: None,
    is_saturated: false,
    is_packed: false,
    is_constant: false,
    is_by_value: false,
    is_unaliased: false,
    has_no_signed_wrap: false,
};

impl Decorations {
    /// Adds what an `OpDecorate` says.
    pub fn add(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let (target, code): (Id, u32) = (instruction.word(0)?, instruction.word(1)?);
        let decoration = match code {
            OLD_HOST_ACCESS => Some(Decoration::HostAccessINTEL),
            _ => Decoration::from_u32(code),
        };
        let Some(decoration) = decoration else { return Ok(()) };
        match decoration {
            Decoration::LinkageAttributes => {
                let (name, next) = instruction.string(2)?;
                let kind = LinkageType::from_u32(instruction.word(next)?)
                    .ok_or_else(|| error!(Invalid, "%{target} has an unknown linkage type"))?;
                self.linkage = Some((name.into(), kind));
            }
            Decoration::HostAccessINTEL => self.host_name = Some(instruction.string(3)?.0.into()),
            Decoration::SpecId => self.spec_id = Some(instruction.word(2)?),
            Decoration::BuiltIn => self.built_in = Some(instruction.word(2)?),
            Decoration::Alignment => {
                let bytes = instruction.word(2)?.max(1);
                ensure!(bytes.is_power_of_two(), Invalid, "%{target} has an alignment of {bytes}");
                self.alignment = Some(bytes.min(MAX_ALIGNMENT));
            }
            Decoration::AlignmentId => self.alignment_id = Some(instruction.word(2)?),
            Decoration::FPRoundingMode => self.rounding = Some(instruction.word(2)? & 3),
            Decoration::FPFastMathMode if instruction.word(2)? & CONTRACTS != 0 => {
                self.contracts.get_or_insert(true);
            }
            Decoration::NoContraction => self.contracts = Some(false),
            Decoration::SaturatedConversion => self.is_saturated = true,
            Decoration::CPacked => self.is_packed = true,
            Decoration::Constant => self.is_constant = true,
            Decoration::NoSignedWrap => self.has_no_signed_wrap = true,
            Decoration::FuncParamAttr => {
                match FunctionParameterAttribute::from_u32(instruction.word(2)?) {
                    Some(FunctionParameterAttribute::ByVal) => self.is_by_value = true,
                    Some(FunctionParameterAttribute::NoAlias) => self.is_unaliased = true,
                    _ => {}
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Adds those of a decoration group, but for names: each belongs to one symbol.
    pub fn merge(&mut self, group: Self) {
        self.spec_id = self.spec_id.or(group.spec_id);
        self.built_in = self.built_in.or(group.built_in);
        self.alignment = self.alignment.or(group.alignment);
        self.alignment_id = self.alignment_id.or(group.alignment_id);
        self.rounding = self.rounding.or(group.rounding);
        self.contracts = self.contracts.or(group.contracts);
        self.is_saturated |= group.is_saturated;
        self.is_packed |= group.is_packed;
        self.is_constant |= group.is_constant;
        self.is_by_value |= group.is_by_value;
        self.is_unaliased |= group.is_unaliased;
        self.has_no_signed_wrap |= group.has_no_signed_wrap;
    }
}
