//! The part of OpenCL's C interface that this backend calls.
//!
//! Constants and structures are those of `opencl-sys`. Its functions need the loader at link time,
//! and its handles are all one pointer type that cannot be sent to another thread, so those two are
//! declared here.
#![allow(non_camel_case_types, clippy::type_complexity)]

use std::ffi::{c_char, c_void};

pub use opencl_sys::*;

macro_rules! handles {
    ($($name:ident),*) => {$(
        /// A pointer that only the driver follows.
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name(pub usize);
    )*};
}

handles!(
    cl_platform_id,
    cl_device_id,
    cl_context,
    cl_command_queue,
    cl_event,
    cl_mem,
    cl_sampler,
    cl_program,
    cl_kernel
);

urchin_hal::driver_functions! {
    /// What the ICD loader exports.
    pub struct Api;
    required {
        fn clGetPlatformIDs(capacity: u32, platforms: *mut cl_platform_id, count: *mut u32) -> i32;
        fn clGetPlatformInfo(
            platform: cl_platform_id, name: u32, size: usize, value: *mut c_void, needed: *mut usize,
        ) -> i32;
        fn clGetExtensionFunctionAddressForPlatform(
            platform: cl_platform_id, name: *const c_char,
        ) -> *mut c_void;

        fn clGetDeviceIDs(
            platform: cl_platform_id, types: u64, capacity: u32, devices: *mut cl_device_id,
            count: *mut u32,
        ) -> i32;
        fn clGetDeviceInfo(
            device: cl_device_id, name: u32, size: usize, value: *mut c_void, needed: *mut usize,
        ) -> i32;
        fn clCreateSubDevices(
            device: cl_device_id, properties: *const isize, capacity: u32,
            devices: *mut cl_device_id, count: *mut u32,
        ) -> i32;
        fn clGetDeviceAndHostTimer(
            device: cl_device_id, device_time: *mut u64, host_time: *mut u64,
        ) -> i32;
        fn clRetainDevice(device: cl_device_id) -> i32;
        fn clReleaseDevice(device: cl_device_id) -> i32;

        fn clCreateContext(
            properties: *const isize, count: u32, devices: *const cl_device_id,
            notify: *const c_void, data: *mut c_void, status: *mut i32,
        ) -> cl_context;
        fn clGetContextInfo(
            context: cl_context, name: u32, size: usize, value: *mut c_void, needed: *mut usize,
        ) -> i32;
        fn clRetainContext(context: cl_context) -> i32;
        fn clReleaseContext(context: cl_context) -> i32;

        fn clCreateCommandQueueWithProperties(
            context: cl_context, device: cl_device_id, properties: *const u64, status: *mut i32,
        ) -> cl_command_queue;
        fn clGetCommandQueueInfo(
            queue: cl_command_queue, name: u32, size: usize, value: *mut c_void, needed: *mut usize,
        ) -> i32;
        fn clFlush(queue: cl_command_queue) -> i32;
        fn clFinish(queue: cl_command_queue) -> i32;
        fn clRetainCommandQueue(queue: cl_command_queue) -> i32;
        fn clReleaseCommandQueue(queue: cl_command_queue) -> i32;

        fn clEnqueueBarrierWithWaitList(
            queue: cl_command_queue, count: u32, waits: *const cl_event, event: *mut cl_event,
        ) -> i32;
        fn clWaitForEvents(count: u32, events: *const cl_event) -> i32;
        fn clGetEventInfo(
            event: cl_event, name: u32, size: usize, value: *mut c_void, needed: *mut usize,
        ) -> i32;
        fn clGetEventProfilingInfo(
            event: cl_event, name: u32, size: usize, value: *mut c_void, needed: *mut usize,
        ) -> i32;
        fn clRetainEvent(event: cl_event) -> i32;
        fn clReleaseEvent(event: cl_event) -> i32;

        fn clCreateBuffer(
            context: cl_context, flags: u64, size: usize, host: *mut c_void, status: *mut i32,
        ) -> cl_mem;
        fn clCreateSubBuffer(
            buffer: cl_mem, flags: u64, kind: u32, region: *const c_void, status: *mut i32,
        ) -> cl_mem;
        fn clGetMemObjectInfo(
            buffer: cl_mem, name: u32, size: usize, value: *mut c_void, needed: *mut usize,
        ) -> i32;
        fn clEnqueueReadBuffer(
            queue: cl_command_queue, buffer: cl_mem, blocking: u32, offset: usize, size: usize,
            host: *mut c_void, count: u32, waits: *const cl_event, event: *mut cl_event,
        ) -> i32;
        fn clEnqueueMapBuffer(
            queue: cl_command_queue, buffer: cl_mem, blocking: u32, flags: u64, offset: usize,
            size: usize, count: u32, waits: *const cl_event, event: *mut cl_event, status: *mut i32,
        ) -> *mut c_void;
        fn clEnqueueUnmapMemObject(
            queue: cl_command_queue, buffer: cl_mem, mapped: *mut c_void, count: u32,
            waits: *const cl_event, event: *mut cl_event,
        ) -> i32;
        fn clRetainMemObject(buffer: cl_mem) -> i32;
        fn clReleaseMemObject(buffer: cl_mem) -> i32;

        fn clGetSupportedImageFormats(
            context: cl_context, flags: u64, kind: u32, capacity: u32,
            formats: *mut cl_image_format, count: *mut u32,
        ) -> i32;
        fn clCreateImage(
            context: cl_context, flags: u64, format: *const cl_image_format,
            description: *const cl_image_desc, host: *mut c_void, status: *mut i32,
        ) -> cl_mem;
        fn clGetImageInfo(
            image: cl_mem, name: u32, size: usize, value: *mut c_void, needed: *mut usize,
        ) -> i32;
        fn clEnqueueReadImage(
            queue: cl_command_queue, image: cl_mem, blocking: u32, origin: *const usize,
            region: *const usize, row_pitch: usize, slice_pitch: usize, host: *mut c_void,
            count: u32, waits: *const cl_event, event: *mut cl_event,
        ) -> i32;
        fn clEnqueueWriteImage(
            queue: cl_command_queue, image: cl_mem, blocking: u32, origin: *const usize,
            region: *const usize, row_pitch: usize, slice_pitch: usize, host: *const c_void,
            count: u32, waits: *const cl_event, event: *mut cl_event,
        ) -> i32;
        fn clEnqueueCopyImage(
            queue: cl_command_queue, src: cl_mem, dst: cl_mem, src_origin: *const usize,
            dst_origin: *const usize, region: *const usize, count: u32, waits: *const cl_event,
            event: *mut cl_event,
        ) -> i32;
        fn clCreateSampler(
            context: cl_context, normalized: u32, addressing: u32, filter: u32, status: *mut i32,
        ) -> cl_sampler;
        fn clGetSamplerInfo(
            sampler: cl_sampler, name: u32, size: usize, value: *mut c_void, needed: *mut usize,
        ) -> i32;
        fn clRetainSampler(sampler: cl_sampler) -> i32;
        fn clReleaseSampler(sampler: cl_sampler) -> i32;

        fn clCreateProgramWithSource(
            context: cl_context, count: u32, texts: *const *const c_char, lengths: *const usize,
            status: *mut i32,
        ) -> cl_program;
        fn clCreateProgramWithIL(
            context: cl_context, il: *const c_void, length: usize, status: *mut i32,
        ) -> cl_program;
        fn clCreateProgramWithBinary(
            context: cl_context, count: u32, devices: *const cl_device_id, lengths: *const usize,
            binaries: *const *const u8, statuses: *mut i32, status: *mut i32,
        ) -> cl_program;
        fn clBuildProgram(
            program: cl_program, count: u32, devices: *const cl_device_id, options: *const c_char,
            notify: *const c_void, data: *mut c_void,
        ) -> i32;
        fn clCompileProgram(
            program: cl_program, count: u32, devices: *const cl_device_id, options: *const c_char,
            header_count: u32, headers: *const cl_program, header_names: *const *const c_char,
            notify: *const c_void, data: *mut c_void,
        ) -> i32;
        fn clLinkProgram(
            context: cl_context, count: u32, devices: *const cl_device_id, options: *const c_char,
            input_count: u32, inputs: *const cl_program, notify: *const c_void, data: *mut c_void,
            status: *mut i32,
        ) -> cl_program;
        fn clGetProgramInfo(
            program: cl_program, name: u32, size: usize, value: *mut c_void, needed: *mut usize,
        ) -> i32;
        fn clGetProgramBuildInfo(
            program: cl_program, device: cl_device_id, name: u32, size: usize, value: *mut c_void,
            needed: *mut usize,
        ) -> i32;
        fn clRetainProgram(program: cl_program) -> i32;
        fn clReleaseProgram(program: cl_program) -> i32;

        fn clCreateKernel(program: cl_program, name: *const c_char, status: *mut i32) -> cl_kernel;
        fn clCloneKernel(kernel: cl_kernel, status: *mut i32) -> cl_kernel;
        fn clGetKernelInfo(
            kernel: cl_kernel, name: u32, size: usize, value: *mut c_void, needed: *mut usize,
        ) -> i32;
        fn clGetKernelWorkGroupInfo(
            kernel: cl_kernel, device: cl_device_id, name: u32, size: usize, value: *mut c_void,
            needed: *mut usize,
        ) -> i32;
        fn clGetKernelSubGroupInfo(
            kernel: cl_kernel, device: cl_device_id, name: u32, input_size: usize,
            input: *const c_void, size: usize, value: *mut c_void, needed: *mut usize,
        ) -> i32;
        fn clSetKernelArg(kernel: cl_kernel, index: u32, size: usize, value: *const c_void) -> i32;
        fn clSetKernelExecInfo(
            kernel: cl_kernel, name: u32, size: usize, value: *const c_void,
        ) -> i32;
        fn clEnqueueNDRangeKernel(
            queue: cl_command_queue, kernel: cl_kernel, dimensions: u32, offset: *const usize,
            global: *const usize, group: *const usize, count: u32, waits: *const cl_event,
            event: *mut cl_event,
        ) -> i32;
        fn clRetainKernel(kernel: cl_kernel) -> i32;
        fn clReleaseKernel(kernel: cl_kernel) -> i32;
    }
    optional {
        fn clSetProgramSpecializationConstant(
            program: cl_program, id: u32, size: usize, value: *const c_void,
        ) -> i32;
    }
}

urchin_hal::driver_functions! {
    /// `cl_intel_unified_shared_memory`. Each platform has its own.
    pub struct UsmApi;
    required {
        fn clHostMemAllocINTEL(
            context: cl_context, properties: *const u64, size: usize, alignment: u32,
            status: *mut i32,
        ) -> *mut c_void;
        fn clDeviceMemAllocINTEL(
            context: cl_context, device: cl_device_id, properties: *const u64, size: usize,
            alignment: u32, status: *mut i32,
        ) -> *mut c_void;
        fn clSharedMemAllocINTEL(
            context: cl_context, device: cl_device_id, properties: *const u64, size: usize,
            alignment: u32, status: *mut i32,
        ) -> *mut c_void;
        fn clMemFreeINTEL(context: cl_context, address: *mut c_void) -> i32;
        fn clGetMemAllocInfoINTEL(
            context: cl_context, address: *const c_void, name: u32, size: usize, value: *mut c_void,
            needed: *mut usize,
        ) -> i32;
        fn clSetKernelArgMemPointerINTEL(
            kernel: cl_kernel, index: u32, address: *const c_void,
        ) -> i32;
        fn clEnqueueMemFillINTEL(
            queue: cl_command_queue, dst: *mut c_void, pattern: *const c_void, pattern_size: usize,
            size: usize, count: u32, waits: *const cl_event, event: *mut cl_event,
        ) -> i32;
        fn clEnqueueMemcpyINTEL(
            queue: cl_command_queue, blocking: u32, dst: *mut c_void, src: *const c_void,
            size: usize, count: u32, waits: *const cl_event, event: *mut cl_event,
        ) -> i32;
    }
    optional {
        fn clEnqueueMigrateMemINTEL(
            queue: cl_command_queue, address: *const c_void, size: usize, flags: u64, count: u32,
            waits: *const cl_event, event: *mut cl_event,
        ) -> i32;
    }
}

urchin_hal::driver_functions! {
    /// The part of `cl_khr_command_buffer` that no version of it has changed.
    pub struct RecordingApi;
    required {
        fn clCreateCommandBufferKHR(
            count: u32, queues: *const cl_command_queue, properties: *const u64, status: *mut i32,
        ) -> usize;
        fn clFinalizeCommandBufferKHR(buffer: usize) -> i32;
        fn clReleaseCommandBufferKHR(buffer: usize) -> i32;
        fn clEnqueueCommandBufferKHR(
            queue_count: u32, queues: *mut cl_command_queue, buffer: usize, count: u32,
            waits: *const cl_event, event: *mut cl_event,
        ) -> i32;
    }
    optional {}
}

urchin_hal::driver_functions! {
    /// Functions of Intel's platforms that Khronos's headers do not declare.
    pub struct SymbolApi;
    required {}
    optional {
        fn clGetDeviceGlobalVariablePointerINTEL(
            device: cl_device_id, program: cl_program, name: *const c_char, size: *mut usize,
            address: *mut usize,
        ) -> i32;
        fn clGetDeviceFunctionPointerINTEL(
            device: cl_device_id, program: cl_program, name: *const c_char, address: *mut usize,
        ) -> i32;
    }
}
