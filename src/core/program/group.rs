//! The group sizes that a kernel takes.

use urchin_abi::*;
use urchin_hal::backend::LaunchShape;
use urchin_hal::{Result, ensure};

use super::Variant;
use crate::core::device::Device;

const INVALID: ur_result_t = UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE;

/// Checks a launch's group, after choosing one where that cannot be left to the driver. Then has
/// the backend get the kernel ready for it.
#[inline(always)]
pub fn decide(kernel: &Variant, device: &Device, shape: &mut LaunchShape) -> Result<()> {
    check(kernel, device, shape)?;
    kernel.backend.prepare(shape)
}

#[inline(always)]
fn check(kernel: &Variant, device: &Device, shape: &mut LaunchShape) -> Result<()> {
    if kernel.has_declared_groups {
        apply_declared(kernel, shape)?;
    }
    let LaunchShape { group: Some(group), global, .. } = &*shape else { return Ok(()) };
    check_axes(kernel, group, &device.facts()?.max_item_sizes)?;
    check_items(kernel, group, kernel.info.max_group_size)?;
    let divides = |axis: usize| group[axis] == 1 || global[axis].is_multiple_of(group[axis]);
    ensure!(
        divides(0) && divides(1) && divides(2) || kernel.info.is_left_to_driver,
        INVALID,
        "a group of {group:?} does not divide the range {global:?}"
    );
    Ok(())
}

/// For a kernel whose source requires a group or limits it.
fn apply_declared(kernel: &Variant, shape: &mut LaunchShape) -> Result<()> {
    let name = &kernel.info.name;
    if let Some(required) = kernel.info.required_group_size {
        let group = *shape.group.get_or_insert(required);
        ensure!(
            group == required,
            INVALID,
            "kernel {name} requires groups of {required:?}, not {group:?}"
        );
        // The code is optimized for its own group, so a driver that lets this pass computes wrongly.
        // With any other error code, libsycl would name a cause of its own.
        let compiled = kernel.backend.info().required_group_size.unwrap_or(required);
        ensure!(
            compiled == required,
            UR_RESULT_ERROR_ADAPTER_SPECIFIC,
            "kernel {name} requires groups of {required:?}, but was compiled for {compiled:?}; \
             DPC++ 2025.3 does that for NVIDIA to a reqd_work_group_size of three dimensions"
        );
    }
    // A driver would choose without regard to a limit that only Urchin knows.
    let group = &shape.group.map_or_else(|| kernel.suggest_group_size(shape), Ok)?;
    shape.group = Some(*group);
    kernel.max_group_size.iter().try_for_each(|limit| check_axes(kernel, group, limit))?;
    kernel.max_linear_group_size.map_or(Ok(()), |most| check_items(kernel, group, most))
}

#[inline(always)]
fn check_axes(kernel: &Variant, group: &[usize; 3], limit: &[usize; 3]) -> Result<()> {
    ensure!(
        group[0] <= limit[0] && group[1] <= limit[1] && group[2] <= limit[2],
        INVALID,
        "a group of {group:?} is larger than the {limit:?} that kernel {} may have",
        kernel.info.name
    );
    Ok(())
}

#[inline(always)]
fn check_items(kernel: &Variant, group: &[usize; 3], most: usize) -> Result<()> {
    let items = group[0].saturating_mul(group[1]).saturating_mul(group[2]);
    ensure!(
        items <= most,
        INVALID,
        "a group of {items} items is larger than the {most} that kernel {} may have",
        kernel.info.name
    );
    Ok(())
}
