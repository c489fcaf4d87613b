//! Level Zero's results, as UR errors that keep the driver's code and its name.

use std::ptr::null_mut;

use urchin_abi::*;
use urchin_hal::{Error, Result};

use crate::sys::*;

/// Calls a function of the table and checks its result.
macro_rules! call {
    ($api:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $crate::error::check(($api.$function)($($argument),*), stringify!($function))
    };
}

/// Calls a function whose last parameter is its output, and gives that.
macro_rules! get {
    ($api:expr, $function:ident($($argument:expr),* $(,)?)) => {{
        let mut output = Default::default();
        $crate::error::call!($api, $function($($argument,)* &raw mut output)).map(|()| output)
    }};
}

/// Calls a function that ends in a count and an array, for the count and then for the items.
macro_rules! list {
    ($api:expr, $function:ident($($argument:expr),*), $blank:expr) => {
        $crate::error::enumerate($blank, |count, items| {
            $crate::error::call!($api, $function($($argument,)* count, items))
        })
    };
}

pub(crate) use {call, get, list};

pub fn enumerate<T: Clone, N: Copy + Default + TryInto<usize>>(
    blank: T,
    ask: impl Fn(*mut N, *mut T) -> Result<()>,
) -> Result<Vec<T>> {
    let mut count = N::default();
    ask(&raw mut count, null_mut())?;
    let mut items = vec![blank; count.try_into().unwrap_or(0)];
    if !items.is_empty() {
        ask(&raw mut count, items.as_mut_ptr())?;
        items.truncate(count.try_into().unwrap_or(0));
    }
    Ok(items)
}

#[inline]
pub fn check(result: u32, what: &str) -> Result<()> {
    if result == ZE_RESULT_SUCCESS { Ok(()) } else { Err(failure(result, what)) }
}

/// Whether `error` came from this Level Zero result.
pub fn is(error: &Error, result: u32) -> bool {
    error.driver_code() == result as i32
}

#[cold]
pub fn failure(result: u32, what: &str) -> Error {
    let (code, name) = describe(result);
    Error::driver(code, result as i32, format!("{what} failed with {name} ({result:#x})"))
}

macro_rules! results {
    ($($($result:ident)|+ => $code:ident,)*) => {
        fn describe(result: u32) -> (ur_result_t, &'static str) {
            match result {
                $($($result => ($code, stringify!($result)),)+)*
                _ => (UR_RESULT_ERROR_ADAPTER_SPECIFIC, "a result of the driver's own"),
            }
        }
    };
}

results! {
    ZE_RESULT_ERROR_DEVICE_LOST => UR_RESULT_ERROR_DEVICE_LOST,
    ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY => UR_RESULT_ERROR_OUT_OF_HOST_MEMORY,
    ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY => UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
    ZE_RESULT_ERROR_MODULE_BUILD_FAILURE => UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE,
    ZE_RESULT_ERROR_MODULE_LINK_FAILURE => UR_RESULT_ERROR_PROGRAM_LINK_FAILURE,
    ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET => UR_RESULT_ERROR_DEVICE_REQUIRES_RESET,
    ZE_RESULT_ERROR_DEVICE_IN_LOW_POWER_STATE => UR_RESULT_ERROR_DEVICE_IN_LOW_POWER_STATE,
    ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS | ZE_RESULT_ERROR_NOT_AVAILABLE
        | ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE => UR_RESULT_ERROR_INVALID_OPERATION,
    ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE => UR_RESULT_ERROR_COMPILER_NOT_AVAILABLE,
    ZE_RESULT_ERROR_UNINITIALIZED => UR_RESULT_ERROR_UNINITIALIZED,
    ZE_RESULT_ERROR_UNSUPPORTED_VERSION => UR_RESULT_ERROR_UNSUPPORTED_VERSION,
    ZE_RESULT_ERROR_UNSUPPORTED_FEATURE => UR_RESULT_ERROR_UNSUPPORTED_FEATURE,
    ZE_RESULT_ERROR_INVALID_ARGUMENT => UR_RESULT_ERROR_INVALID_ARGUMENT,
    ZE_RESULT_ERROR_INVALID_NULL_HANDLE => UR_RESULT_ERROR_INVALID_NULL_HANDLE,
    ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE => UR_RESULT_ERROR_HANDLE_OBJECT_IN_USE,
    ZE_RESULT_ERROR_INVALID_NULL_POINTER => UR_RESULT_ERROR_INVALID_NULL_POINTER,
    ZE_RESULT_ERROR_INVALID_SIZE => UR_RESULT_ERROR_INVALID_SIZE,
    ZE_RESULT_ERROR_UNSUPPORTED_SIZE => UR_RESULT_ERROR_UNSUPPORTED_SIZE,
    ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT => UR_RESULT_ERROR_UNSUPPORTED_ALIGNMENT,
    ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT => UR_RESULT_ERROR_INVALID_EVENT,
    ZE_RESULT_ERROR_INVALID_ENUMERATION => UR_RESULT_ERROR_INVALID_ENUMERATION,
    ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION => UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION,
    ZE_RESULT_ERROR_INVALID_NATIVE_BINARY => UR_RESULT_ERROR_INVALID_BINARY,
    ZE_RESULT_ERROR_INVALID_GLOBAL_NAME | ZE_RESULT_ERROR_INVALID_KERNEL_ATTRIBUTE_VALUE
        | ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION => UR_RESULT_ERROR_INVALID_VALUE,
    ZE_RESULT_ERROR_INVALID_KERNEL_NAME | ZE_RESULT_ERROR_INVALID_FUNCTION_NAME
        => UR_RESULT_ERROR_INVALID_KERNEL_NAME,
    ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION => UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE,
    ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX => UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX,
    ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE => UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE,
    ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED => UR_RESULT_ERROR_PROGRAM_UNLINKED,
    ZE_RESULT_ERROR_OVERLAPPING_REGIONS => UR_RESULT_ERROR_OVERLAPPING_REGIONS,
    ZE_RESULT_ERROR_UNKNOWN => UR_RESULT_ERROR_UNKNOWN,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_keeps_the_drivers_code_and_names_the_call() {
        let error = failure(ZE_RESULT_ERROR_INVALID_NATIVE_BINARY, "zeModuleCreate");
        assert_eq!(error.code(), UR_RESULT_ERROR_INVALID_BINARY);
        assert_eq!(error.driver_code(), 0x7800_000f);
        let text = "zeModuleCreate failed with ZE_RESULT_ERROR_INVALID_NATIVE_BINARY (0x7800000f)";
        assert_eq!(error.to_string(), text);
        assert_eq!(failure(0x7ff0_0000, "zeInit").code(), UR_RESULT_ERROR_ADAPTER_SPECIFIC);
    }
}
