//! The built-in variables. Each becomes a variable of the function that reads it.

use spirv::BuiltIn;

use super::function::Writer;
use super::put;
use crate::Result;
use crate::error::{bail, error};
use crate::types::Type;

impl Writer<'_, '_> {
    /// The address of a built-in's value.
    pub fn built_in(&mut self, code: u32, ty: Type) -> Result<String> {
        use BuiltIn::*;
        let built_in = BuiltIn::from_u32(code)
            .ok_or_else(|| error!(Unsupported, "BuiltIn {code} is not supported"))?;
        self.kernel.uses.group |= !matches!(
            built_in,
            GlobalInvocationId
                | GlobalSize
                | GlobalOffset
                | GlobalLinearId
                | WorkDim
                | SubgroupMaxSize
        );
        let value = self.temporary(ty)?;
        for (index, lane) in value.lanes()?.iter().enumerate() {
            let axis = index.min(2);
            let mask = |lanes: &str| match index {
                0 | 1 => format!("(({lanes}) & spv_members(k)) >> {}", 32 * index),
                _ => "0".into(),
            };
            let number = match built_in {
                GlobalInvocationId => format!("spv_position(k, {axis}) + k.offset[{axis}]"),
                GlobalSize => format!("k.global[{axis}]"),
                GlobalOffset => format!("k.offset[{axis}]"),
                GlobalLinearId => "spv_global_index(k)".into(),
                WorkDim => "k.dimensions".into(),
                LocalInvocationId => format!("spv_local_id(k, {axis})"),
                LocalInvocationIndex => "spv_local_index(k)".into(),
                WorkgroupSize | EnqueuedWorkgroupSize => format!("spv_group_size(k, {axis})"),
                WorkgroupId => format!("spv_group_id(k, {axis})"),
                NumWorkgroups => format!("k.groups[{axis}]"),
                SubgroupSize => "spv_lane_count(k)".into(),
                SubgroupMaxSize => "SUB_GROUP".into(),
                NumSubgroups | NumEnqueuedSubgroups => "spv_sub_group_count(k)".into(),
                SubgroupId => "spv_local_index(k) / SUB_GROUP".into(),
                SubgroupLocalInvocationId => "spv_lane(k)".into(),
                SubgroupEqMask => mask("1ull << spv_lane(k)"),
                SubgroupGeMask => mask("~spv_ones(spv_lane(k))"),
                SubgroupGtMask => mask("~spv_ones(spv_lane(k) + 1)"),
                SubgroupLeMask => mask("spv_ones(spv_lane(k) + 1)"),
                SubgroupLtMask => mask("spv_ones(spv_lane(k))"),
                _ => bail!(Unsupported, "BuiltIn {built_in:?} is not supported"),
            };
            put!(self.head, "{lane} = {};", lane.scalar.narrow(&number));
        }
        Ok(format!("(ptr)&{value}"))
    }
}
