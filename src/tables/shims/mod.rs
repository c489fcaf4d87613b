//! The functions of older releases, implemented with today's. Each file is named for the last
//! release that had its functions.

mod v2025_3;
mod v2026_1;

use urchin_abi::releases::Release;

/// The shim that stands in for `name` in `release`, if it needs one.
pub fn address(release: &Release, name: &str) -> Option<usize> {
    let is_old = release.old_signatures.contains(&name);
    let renumbers = !release.renumbered_device_queries.is_empty();
    let shim = match name {
        "urEnqueueKernelLaunch" if is_old => v2025_3::launch as *const (),
        "urBindlessImagesImageCopyExp" if is_old => v2025_3::copy_image as _,
        "urProgramBuildExp" if is_old => v2025_3::build as _,
        "urProgramCompileExp" if is_old => v2025_3::compile as _,
        "urProgramLinkExp" if is_old => v2025_3::link as _,
        "urDeviceGetInfo" if renumbers => v2026_1::device_info as _,
        "urEnqueueKernelLaunch" => v2026_1::launch as _,
        "urKernelSetArgValue" => v2026_1::set_value as _,
        "urKernelSetArgLocal" => v2026_1::set_local as _,
        "urKernelSetArgPointer" => v2026_1::set_pointer as _,
        "urKernelSetArgSampler" => v2026_1::set_sampler as _,
        "urKernelSetArgMemObj" => v2026_1::set_buffer as _,
        _ => return None,
    };
    Some(shim as usize)
}
