//! OpenCL's status codes, as UR errors that keep the driver's code and its name.

use urchin_abi::*;
use urchin_hal::{Error, Result};

use crate::sys::*;

/// Calls a function of a table and checks the status that it returns.
macro_rules! call {
    ($table:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $crate::error::check(($table.$function)($($argument),*), stringify!($function))
    };
}

/// Calls a function of a table that returns an object, and takes a status as its last argument.
macro_rules! create {
    ($table:expr, $function:ident($($argument:expr),* $(,)?)) => {{
        let mut status = $crate::sys::CL_SUCCESS;
        let object = ($table.$function)($($argument,)* &mut status);
        $crate::error::check(status, stringify!($function)).map(|()| object)
    }};
}

pub(crate) use {call, create};

#[inline]
pub fn check(status: i32, what: &str) -> Result<()> {
    if status == CL_SUCCESS { Ok(()) } else { Err(failure(status, what)) }
}

#[cold]
pub fn failure(status: i32, what: &str) -> Error {
    let (code, name) = describe(status);
    Error::driver(code, status, format!("{what} failed with {name} ({status})"))
}

/// After a hang, Intel's GPU driver gives this status to every command that was being waited for.
const GPU_HANG: i32 = -777;

macro_rules! statuses {
    ($($($status:ident)|+ => $code:ident,)*) => {
        fn describe(status: i32) -> (ur_result_t, &'static str) {
            match status {
                $($($status => ($code, stringify!($status)),)+)*
                _ => (UR_RESULT_ERROR_ADAPTER_SPECIFIC, "a status of the driver's own"),
            }
        }
    };
}

statuses! {
    GPU_HANG => UR_RESULT_ERROR_DEVICE_LOST,
    CL_DEVICE_NOT_FOUND | CL_PLATFORM_NOT_FOUND_KHR => UR_RESULT_ERROR_DEVICE_NOT_FOUND,
    CL_DEVICE_NOT_AVAILABLE => UR_RESULT_ERROR_DEVICE_NOT_AVAILABLE,
    CL_COMPILER_NOT_AVAILABLE | CL_LINKER_NOT_AVAILABLE => UR_RESULT_ERROR_COMPILER_NOT_AVAILABLE,
    CL_MEM_OBJECT_ALLOCATION_FAILURE => UR_RESULT_ERROR_MEM_OBJECT_ALLOCATION_FAILURE,
    CL_OUT_OF_RESOURCES => UR_RESULT_ERROR_OUT_OF_RESOURCES,
    CL_OUT_OF_HOST_MEMORY => UR_RESULT_ERROR_OUT_OF_HOST_MEMORY,
    CL_PROFILING_INFO_NOT_AVAILABLE => UR_RESULT_ERROR_PROFILING_INFO_NOT_AVAILABLE,
    CL_MEM_COPY_OVERLAP => UR_RESULT_ERROR_OVERLAPPING_REGIONS,
    CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE | CL_INVALID_BUILD_OPTIONS
        | CL_INVALID_COMPILER_OPTIONS => UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE,
    CL_LINK_PROGRAM_FAILURE | CL_INVALID_LINKER_OPTIONS => UR_RESULT_ERROR_PROGRAM_LINK_FAILURE,
    CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST => UR_RESULT_ERROR_IN_EVENT_LIST_EXEC_STATUS,
    CL_DEVICE_PARTITION_FAILED => UR_RESULT_ERROR_DEVICE_PARTITION_FAILED,
    CL_INVALID_DEVICE_PARTITION_COUNT => UR_RESULT_ERROR_INVALID_DEVICE_PARTITION_COUNT,
    CL_MISALIGNED_SUB_BUFFER_OFFSET => UR_RESULT_ERROR_MISALIGNED_SUB_BUFFER_OFFSET,
    CL_INVALID_VALUE | CL_INVALID_PROPERTY | CL_INVALID_GLOBAL_OFFSET
        | CL_INVALID_GLOBAL_WORK_SIZE => UR_RESULT_ERROR_INVALID_VALUE,
    CL_INVALID_PLATFORM => UR_RESULT_ERROR_INVALID_PLATFORM,
    CL_INVALID_DEVICE => UR_RESULT_ERROR_INVALID_DEVICE,
    CL_INVALID_CONTEXT => UR_RESULT_ERROR_INVALID_CONTEXT,
    CL_INVALID_QUEUE_PROPERTIES => UR_RESULT_ERROR_INVALID_QUEUE_PROPERTIES,
    CL_INVALID_COMMAND_QUEUE => UR_RESULT_ERROR_INVALID_QUEUE,
    CL_INVALID_HOST_PTR => UR_RESULT_ERROR_INVALID_HOST_PTR,
    CL_INVALID_MEM_OBJECT => UR_RESULT_ERROR_INVALID_MEM_OBJECT,
    CL_INVALID_BUFFER_SIZE => UR_RESULT_ERROR_INVALID_BUFFER_SIZE,
    CL_INVALID_IMAGE_SIZE => UR_RESULT_ERROR_INVALID_IMAGE_SIZE,
    CL_IMAGE_FORMAT_NOT_SUPPORTED | CL_INVALID_IMAGE_FORMAT_DESCRIPTOR
        => UR_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT,
    CL_INVALID_IMAGE_DESCRIPTOR | CL_IMAGE_FORMAT_MISMATCH
        => UR_RESULT_ERROR_INVALID_IMAGE_FORMAT_DESCRIPTOR,
    CL_INVALID_SAMPLER => UR_RESULT_ERROR_INVALID_SAMPLER,
    CL_INVALID_BINARY => UR_RESULT_ERROR_INVALID_BINARY,
    CL_INVALID_PROGRAM => UR_RESULT_ERROR_INVALID_PROGRAM,
    CL_INVALID_PROGRAM_EXECUTABLE => UR_RESULT_ERROR_INVALID_PROGRAM_EXECUTABLE,
    CL_INVALID_SPEC_ID => UR_RESULT_ERROR_INVALID_SPEC_ID,
    CL_INVALID_KERNEL_NAME => UR_RESULT_ERROR_INVALID_KERNEL_NAME,
    CL_INVALID_KERNEL | CL_INVALID_KERNEL_DEFINITION => UR_RESULT_ERROR_INVALID_KERNEL,
    CL_INVALID_ARG_INDEX => UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX,
    CL_INVALID_ARG_SIZE => UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE,
    CL_INVALID_ARG_VALUE | CL_INVALID_KERNEL_ARGS => UR_RESULT_ERROR_INVALID_ARGUMENT,
    CL_INVALID_WORK_DIMENSION => UR_RESULT_ERROR_INVALID_WORK_DIMENSION,
    CL_INVALID_WORK_GROUP_SIZE | CL_INVALID_WORK_ITEM_SIZE
        => UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE,
    CL_INVALID_EVENT_WAIT_LIST => UR_RESULT_ERROR_INVALID_EVENT_WAIT_LIST,
    CL_INVALID_EVENT => UR_RESULT_ERROR_INVALID_EVENT,
    CL_INVALID_OPERATION => UR_RESULT_ERROR_INVALID_OPERATION,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_keeps_the_drivers_code_and_names_the_call() {
        let error = failure(CL_INVALID_ARG_SIZE, "clSetKernelArg");
        assert_eq!(error.code(), UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE);
        assert_eq!(error.driver_code(), -51);
        assert_eq!(error.to_string(), "clSetKernelArg failed with CL_INVALID_ARG_SIZE (-51)");
        assert_eq!(failure(-9999, "clFinish").code(), UR_RESULT_ERROR_ADAPTER_SPECIFIC);
    }
}
