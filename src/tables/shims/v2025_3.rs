//! The signatures that changed after oneAPI 2025.3.

use std::ffi::{c_char, c_void};
use std::{ptr, slice};

use urchin_abi::releases::launch_property::{self, Property};
use urchin_abi::*;
use urchin_hal::{Error, Result, bail, ensure};

use crate::api;
use crate::api::bindless::copy::{self, Given};
use crate::api::destination::Enqueue;

pub unsafe extern "C" fn build(
    program: ur_program_handle_t,
    device_count: u32,
    devices: *mut ur_device_handle_t,
    options: *const c_char,
) -> ur_result_t {
    // SAFETY: the arguments are the caller's own, with no flags.
    unsafe { api::urProgramBuildExp(program, device_count, devices, 0, options) }
}

pub unsafe extern "C" fn compile(
    program: ur_program_handle_t,
    device_count: u32,
    devices: *mut ur_device_handle_t,
    options: *const c_char,
) -> ur_result_t {
    // SAFETY: the arguments are the caller's own, with no flags.
    unsafe { api::urProgramCompileExp(program, device_count, devices, 0, options) }
}

pub unsafe extern "C" fn link(
    context: ur_context_handle_t,
    device_count: u32,
    devices: *mut ur_device_handle_t,
    count: u32,
    programs: *const ur_program_handle_t,
    options: *const c_char,
    linked: *mut ur_program_handle_t,
) -> ur_result_t {
    // SAFETY: the arguments are the caller's own, with no flags.
    unsafe {
        api::urProgramLinkExp(context, device_count, devices, 0, count, programs, options, linked)
    }
}

/// This release counts pixels along the first axis, and does not say which side is an image.
pub unsafe extern "C" fn copy_image(
    queue: ur_queue_handle_t,
    src: *const c_void,
    dst: *mut c_void,
    src_description: *const ur_image_desc_t,
    dst_description: *const ur_image_desc_t,
    src_format: *const ur_image_format_t,
    dst_format: *const ur_image_format_t,
    region: *mut ur_exp_image_copy_region_t,
    direction: ur_exp_image_copy_flags_t,
    wait_count: u32,
    wait_list: *const ur_event_handle_t,
    event: *mut ur_event_handle_t,
) -> ur_result_t {
    guarded!(urBindlessImagesImageCopyExp, {
        // SAFETY: the handles are null or live; the pointers are null or valid.
        let (to, mut sides, region) = unsafe {
            let to = Enqueue::new(queue, wait_count, wait_list, event)?;
            let descriptions = [src_description, dst_description];
            (to, Given::both([src, dst], descriptions, [src_format, dst_format])?, region.as_ref())
        };
        let Some(&(mut region)) = region else {
            bail!(UR_RESULT_ERROR_INVALID_NULL_POINTER, "pCopyRegion is null");
        };
        for x in [&mut region.srcOffset.x, &mut region.dstOffset.x, &mut region.copyExtent.width] {
            *x = x.saturating_mul(sides[0].pixel_size as u64);
        }
        let both = UR_EXP_IMAGE_COPY_FLAG_DEVICE_TO_DEVICE;
        let on_device =
            [UR_EXP_IMAGE_COPY_FLAG_DEVICE_TO_HOST, UR_EXP_IMAGE_COPY_FLAG_HOST_TO_DEVICE];
        for (side, flag) in sides.iter_mut().zip(on_device) {
            side.is_image = direction & (flag | both) != 0 && side.can_only_be_an_image(&to)?;
        }
        // SAFETY: the caller keeps its memory until the command has ended.
        unsafe { copy::enqueue(to, sides, &region, direction) }
    })
}

pub unsafe extern "C" fn launch(
    queue: ur_queue_handle_t,
    kernel: ur_kernel_handle_t,
    dimensions: u32,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    property_count: u32,
    properties: *const Property,
    wait_count: u32,
    wait_list: *const ur_event_handle_t,
    event: *mut ur_event_handle_t,
) -> ur_result_t {
    guarded!(urEnqueueKernelLaunch, {
        // SAFETY: the caller passes that many properties, and the rest goes on as it came.
        unsafe {
            let mut chain = Chain::read(property_count, properties)?;
            api::launch::enqueue_with_set_arguments(
                queue,
                kernel,
                dimensions,
                offset,
                global,
                local,
                chain.link(),
                wait_count,
                wait_list,
                event,
            )
        }
    })
}

/// Launch properties in the form that later releases take.
struct Chain {
    head: ur_kernel_launch_ext_properties_t,
    cluster: Option<ur_kernel_launch_cluster_property_t>,
    memory: Option<ur_kernel_launch_workgroup_property_t>,
}

impl Chain {
    /// # Safety
    /// `properties` is null or points to `count` of them.
    unsafe fn read(count: u32, properties: *const Property) -> Result<Self> {
        let (stype, pNext) = (UR_STRUCTURE_TYPE_KERNEL_LAUNCH_EXT_PROPERTIES, ptr::null_mut());
        let head = ur_kernel_launch_ext_properties_t { stype, pNext, flags: 0 };
        let mut chain = Self { head, cluster: None, memory: None };
        if count > 0 {
            let code = UR_RESULT_ERROR_INVALID_NULL_POINTER;
            ensure!(!properties.is_null(), code, "launchPropList is null");
            // SAFETY: the caller's promise, and each id names the member of its union.
            unsafe {
                slice::from_raw_parts(properties, count as usize)
                    .iter()
                    .try_for_each(|p| chain.add(p))
            }?;
        }
        Ok(chain)
    }

    /// # Safety
    /// The property's id names the member of its union that is set.
    unsafe fn add(&mut self, Property { id, value }: &Property) -> Result<()> {
        let pNext = ptr::null_mut();
        // SAFETY: the caller's promise.
        unsafe {
            match *id {
                launch_property::COOPERATIVE if value.enabled != 0 => {
                    self.head.flags |= UR_KERNEL_LAUNCH_FLAG_COOPERATIVE;
                }
                launch_property::OPPORTUNISTIC_QUEUE_SERIALIZE if value.enabled != 0 => {
                    self.head.flags |= UR_KERNEL_LAUNCH_FLAG_OPPORTUNISTIC_QUEUE_SERIALIZE;
                }
                launch_property::CLUSTER_DIMENSION => {
                    self.cluster = Some(ur_kernel_launch_cluster_property_t {
                        stype: UR_STRUCTURE_TYPE_KERNEL_LAUNCH_CLUSTER_PROPERTY,
                        pNext,
                        clusterDim: value.cluster_dimensions,
                    });
                }
                launch_property::WORK_GROUP_MEMORY => {
                    self.memory = Some(ur_kernel_launch_workgroup_property_t {
                        stype: UR_STRUCTURE_TYPE_KERNEL_LAUNCH_WORKGROUP_PROPERTY,
                        pNext,
                        workgroup_mem_size: value.work_group_memory,
                    });
                }
                launch_property::IGNORE
                | launch_property::COOPERATIVE
                | launch_property::OPPORTUNISTIC_QUEUE_SERIALIZE => {}
                id => {
                    let message = format!("{id} is no launch property");
                    return Err(Error::new(UR_RESULT_ERROR_INVALID_ENUMERATION, message));
                }
            }
        }
        Ok(())
    }

    /// The head of the chain, valid for as long as `self` stays where it is.
    fn link(&mut self) -> *const ur_kernel_launch_ext_properties_t {
        if let Some(cluster) = &mut self.cluster {
            cluster.pNext = self.head.pNext;
            self.head.pNext = ptr::from_mut(cluster).cast();
        }
        if let Some(memory) = &mut self.memory {
            memory.pNext = self.head.pNext;
            self.head.pNext = ptr::from_mut(memory).cast();
        }
        &self.head
    }
}
