//! What oneAPI 2026.2 dropped: arguments that are set on a kernel before its launch, and the old
//! numbers of some device queries.

use std::ffi::c_void;
use std::ptr;

use urchin_abi::*;

use crate::api;
use crate::tables::handshake;

pub unsafe extern "C" fn device_info(
    device: ur_device_handle_t,
    query: ur_device_info_t,
    size: usize,
    value: *mut c_void,
    size_out: *mut usize,
) -> ur_result_t {
    let query = handshake::served().map_or(query, |release| release.device_query(query.0));
    // SAFETY: the arguments are the caller's own, and the query kept its type.
    unsafe { api::urDeviceGetInfo(device, query, size, value, size_out) }
}

pub unsafe extern "C" fn launch(
    queue: ur_queue_handle_t,
    kernel: ur_kernel_handle_t,
    dimensions: u32,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    properties: *const ur_kernel_launch_ext_properties_t,
    wait_count: u32,
    wait_list: *const ur_event_handle_t,
    event: *mut ur_event_handle_t,
) -> ur_result_t {
    // SAFETY: the arguments are the caller's own.
    guarded!(urEnqueueKernelLaunch, unsafe {
        api::launch::enqueue_with_set_arguments(
            queue, kernel, dimensions, offset, global, local, properties, wait_count, wait_list,
            event,
        )
    })
}

pub unsafe extern "C" fn set_value(
    kernel: ur_kernel_handle_t,
    index: u32,
    size: usize,
    _: *const ur_kernel_arg_value_properties_t,
    value: *const c_void,
) -> ur_result_t {
    let argument = argument(UR_EXP_KERNEL_ARG_TYPE_VALUE, index, size, Value { value });
    // SAFETY: the caller passes `size` bytes.
    guarded!(urKernelSetArgValue, { unsafe { api::launch::set_argument(kernel, &argument) } })
}

pub unsafe extern "C" fn set_local(
    kernel: ur_kernel_handle_t,
    index: u32,
    size: usize,
    _: *const ur_kernel_arg_local_properties_t,
) -> ur_result_t {
    let argument =
        argument(UR_EXP_KERNEL_ARG_TYPE_LOCAL, index, size, Value { value: ptr::null() });
    // SAFETY: the handle is the caller's own, and local memory has no value to read.
    guarded!(urKernelSetArgLocal, { unsafe { api::launch::set_argument(kernel, &argument) } })
}

pub unsafe extern "C" fn set_pointer(
    kernel: ur_kernel_handle_t,
    index: u32,
    _: *const ur_kernel_arg_pointer_properties_t,
    pointer: *const c_void,
) -> ur_result_t {
    let size = size_of_val(&pointer);
    let argument = argument(UR_EXP_KERNEL_ARG_TYPE_POINTER, index, size, Value { pointer });
    // SAFETY: the handle is the caller's own, and the pointer is only passed on.
    guarded!(urKernelSetArgPointer, { unsafe { api::launch::set_argument(kernel, &argument) } })
}

pub unsafe extern "C" fn set_buffer(
    kernel: ur_kernel_handle_t,
    index: u32,
    properties: *const ur_kernel_arg_mem_obj_properties_t,
    hMem: ur_mem_handle_t,
) -> ur_result_t {
    // SAFETY: the properties are optional, and otherwise readable.
    let flags = unsafe { properties.as_ref() }.map_or(UR_MEM_FLAG_READ_WRITE, |p| p.memoryAccess);
    let value = Value { memObjTuple: ur_exp_kernel_arg_mem_obj_tuple_t { hMem, flags } };
    let argument = argument(UR_EXP_KERNEL_ARG_TYPE_MEM_OBJ, index, size_of_val(&hMem), value);
    // SAFETY: both handles are the caller's own.
    guarded!(urKernelSetArgMemObj, { unsafe { api::launch::set_argument(kernel, &argument) } })
}

pub unsafe extern "C" fn set_sampler(
    kernel: ur_kernel_handle_t,
    index: u32,
    _properties: *const c_void,
    sampler: ur_sampler_handle_t,
) -> ur_result_t {
    let size = size_of_val(&sampler);
    let argument = argument(UR_EXP_KERNEL_ARG_TYPE_SAMPLER, index, size, Value { sampler });
    // SAFETY: both handles are the caller's own.
    guarded!(urKernelSetArgSampler, { unsafe { api::launch::set_argument(kernel, &argument) } })
}

type Value = ur_exp_kernel_arg_value_t;

fn argument(
    r#type: ur_exp_kernel_arg_type_t,
    index: u32,
    size: usize,
    value: Value,
) -> ur_exp_kernel_arg_properties_t {
    let (stype, pNext) = (UR_STRUCTURE_TYPE_EXP_KERNEL_ARG_PROPERTIES, ptr::null_mut());
    ur_exp_kernel_arg_properties_t { stype, pNext, r#type, index, size, value }
}
