//! A launch's range and properties.

use urchin_abi::*;
use urchin_hal::backend::LaunchShape;
use urchin_hal::{Result, ensure};

use super::pointers::{chained, known_flags};
use crate::core::device::Device;
use crate::core::process;

#[inline]
pub fn dimensions(count: u32) -> Result<u32> {
    ensure!(
        (1..=3).contains(&count),
        UR_RESULT_ERROR_INVALID_WORK_DIMENSION,
        "a range has 1 to 3 dimensions, not {count}"
    );
    Ok(count)
}

/// Reads one size for each dimension, unless `sizes` is null.
#[inline]
pub unsafe fn axes(dimensions: u32, sizes: *const usize, unused: usize) -> Option<[usize; 3]> {
    // SAFETY: the array has one size for each dimension.
    let axis = |axis| if axis < dimensions as usize { unsafe { *sizes.add(axis) } } else { unused };
    (!sizes.is_null()).then(|| [0, 1, 2].map(axis))
}

pub unsafe fn shape(
    count: u32,
    offset: *const usize,
    global: *const usize,
    group: *const usize,
) -> Result<LaunchShape> {
    let mut shape = LaunchShape::ONE_ITEM;
    // SAFETY: the arguments are a caller's, as they came.
    unsafe { read(&mut shape, count, offset, global, group) }.map(|()| shape)
}

/// Overwrites [`LaunchShape::ONE_ITEM`] with the caller's range. It works in place, because copying
/// a value that was just written stalls the CPU.
#[inline(always)]
pub unsafe fn read(
    shape: &mut LaunchShape,
    count: u32,
    offset: *const usize,
    pGlobalWorkSize: *const usize,
    group: *const usize,
) -> Result<()> {
    address!(pGlobalWorkSize)?;
    shape.dimensions = dimensions(count)?;
    let groups = shape.group.insert([1; 3]);
    let mut is_usual = true;
    for (axis, group_size) in groups[..count as usize].iter_mut().enumerate() {
        // SAFETY: each array is null or has one size for each dimension.
        let size = |sizes: *const usize| (!sizes.is_null()).then(|| unsafe { *sizes.add(axis) });
        let (start, items) = (size(offset).unwrap_or(0), size(pGlobalWorkSize).unwrap_or(1));
        (shape.offset[axis], shape.global[axis]) = (start, items);
        *group_size = size(group).unwrap_or(1);
        is_usual &= start < start.wrapping_add(items) && *group_size > 0;
    }
    if group.is_null() {
        shape.group = None;
    }
    if is_usual { Ok(()) } else { check(shape) }
}

#[cold]
pub fn check(shape: &LaunchShape) -> Result<()> {
    let LaunchShape { offset, global, group, .. } = *shape;
    if global.contains(&0) {
        // SYCL allows an empty range, and libsycl passes it on.
        ensure!(
            process::has_sycl(),
            UR_RESULT_ERROR_INVALID_WORK_DIMENSION,
            "the range {global:?} is empty"
        );
    } else if let Some(group) = group {
        ensure!(
            !group.contains(&0),
            UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE,
            "the group {group:?} is empty"
        );
    }
    ensure!(
        (0..3).all(|axis| offset[axis].checked_add(global[axis]).is_some()),
        UR_RESULT_ERROR_INVALID_VALUE,
        "the range {global:?} at offset {offset:?} is too large to be counted"
    );
    Ok(())
}

#[inline(always)]
pub unsafe fn add_properties(
    shape: &mut LaunchShape,
    device: &Device,
    properties: *const ur_kernel_launch_ext_properties_t,
) -> Result<()> {
    // SAFETY: the properties are null or readable, like those chained to them.
    unsafe {
        let Some(head) = properties.as_ref() else { return Ok(()) };
        add_chain(shape, device, head)
    }
}

#[inline(never)]
unsafe fn add_chain(
    shape: &mut LaunchShape,
    device: &Device,
    head: &ur_kernel_launch_ext_properties_t,
) -> Result<()> {
    let flags = known_flags("launch", head.flags, UR_KERNEL_LAUNCH_FLAGS_MASK)?;
    // SAFETY: these are the spec's structures for these types.
    let (cluster, memory) = unsafe {
        (
            chained::<ur_kernel_launch_cluster_property_t>(
                head.pNext,
                UR_STRUCTURE_TYPE_KERNEL_LAUNCH_CLUSTER_PROPERTY,
            ),
            chained::<ur_kernel_launch_workgroup_property_t>(
                head.pNext,
                UR_STRUCTURE_TYPE_KERNEL_LAUNCH_WORKGROUP_PROPERTY,
            ),
        )
    };
    // A single work-group needs no cooperative launch, and libsycl allows one on every device.
    let is_sycls_one_group = || shape.group == Some(shape.global) && process::has_sycl();
    let can_cooperate = || {
        let offered = device.facts().map_or(0, |facts| facts.launch_properties);
        offered & UR_KERNEL_LAUNCH_PROPERTIES_FLAG_COOPERATIVE != 0
    };
    shape.cooperative = flags & UR_KERNEL_LAUNCH_FLAG_COOPERATIVE != 0
        && (can_cooperate() || !is_sycls_one_group());
    shape.cluster = cluster.map(|cluster| cluster.clusterDim);
    shape.group_memory = memory.map_or(0, |memory| memory.workgroup_mem_size);
    for (is_asked_for, flag, name) in [
        (shape.cooperative, UR_KERNEL_LAUNCH_PROPERTIES_FLAG_COOPERATIVE, "cooperative launches"),
        (shape.cluster.is_some(), UR_KERNEL_LAUNCH_PROPERTIES_FLAG_CLUSTER_DIMENSION, "clusters"),
        (
            shape.group_memory > 0,
            UR_KERNEL_LAUNCH_PROPERTIES_FLAG_WORK_GROUP_MEMORY,
            "scratch group memory",
        ),
    ] {
        let is_missing = is_asked_for && device.facts()?.launch_properties & flag == 0;
        ensure!(!is_missing, UR_RESULT_ERROR_INVALID_OPERATION, "this device has no {name}");
    }
    Ok(())
}
