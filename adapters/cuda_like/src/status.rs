//! The result codes of CUDA, whose numbers HIP shares, and the nearest UR code for each.

use urchin_abi::*;

use super::Driver;
use urchin_hal::Error;

pub type Status = i32;

urchin_hal::driver_constants! {
    CONSTANTS;

    SUCCESS: Status = 0;
    INVALID_VALUE: Status = 1;
    OUT_OF_MEMORY: Status = 2;
    DEINITIALIZED: Status = 4;
    NOT_FOUND: Status = 500;
    NOT_READY: Status = 600;
    NOT_SUPPORTED: Status = 801;
    CAPTURE_UNSUPPORTED: Status = 900;
    CAPTURE_IMPLICIT: Status = 906;
    CAPTURED_EVENT: Status = 907;
}

#[inline]
pub fn ok(status: Status) -> Result<(), Status> {
    if status == SUCCESS { Ok(()) } else { Err(status) }
}

fn nearest(status: Status) -> ur_result_t {
    match status {
        // 9, 12, 17 and 21 are HIP's bad configuration, pitch, pointer and direction.
        INVALID_VALUE | NOT_FOUND | 9 | 12 | 17 | 21 | 400 => UR_RESULT_ERROR_INVALID_VALUE,
        OUT_OF_MEMORY => UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
        3 | DEINITIALIZED | 34 | 35 | 802..=804 => UR_RESULT_ERROR_UNINITIALIZED,
        46 | 216 => UR_RESULT_ERROR_DEVICE_NOT_AVAILABLE,
        98 => UR_RESULT_ERROR_INVALID_KERNEL,
        100 => UR_RESULT_ERROR_DEVICE_NOT_FOUND,
        101 => UR_RESULT_ERROR_INVALID_DEVICE,
        200 | 209 | 218 | 222 | 300 => UR_RESULT_ERROR_INVALID_BINARY,
        201 | 709 => UR_RESULT_ERROR_INVALID_CONTEXT,
        217 | 401 | 704 | 705 | 800 | 900..=908 => UR_RESULT_ERROR_INVALID_OPERATION,
        221 | 223 => UR_RESULT_ERROR_COMPILER_NOT_AVAILABLE,
        701 | 711 | 720 => UR_RESULT_ERROR_OUT_OF_RESOURCES,
        NOT_SUPPORTED => UR_RESULT_ERROR_UNSUPPORTED_FEATURE,
        912 => UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE,
        // Faults, after which the driver refuses all work.
        214 | 220 | 226 | 700 | 702 | 710 | 714..=719 | 721 | 810 | 911 => {
            UR_RESULT_ERROR_DEVICE_LOST
        }
        _ => UR_RESULT_ERROR_ADAPTER_SPECIFIC,
    }
}

#[cold]
pub(super) fn error<D: Driver>(driver: &D, status: Status, action: &str) -> Error {
    let [name, text] = match status {
        DEINITIALIZED => [None, Some("the driver has shut down".to_owned())],
        _ => driver.explain(status),
    };
    let name = name.unwrap_or_else(|| format!("{} error", D::VENDOR.api));
    let text = text.as_deref().unwrap_or("the driver has no text for it");
    driver.forget(status);
    Error::driver(nearest(status), status, format!("{action} failed: {name} ({status}): {text}"))
}

/// Whether the device is past use, which even a hint must report.
pub(super) fn is_lost(error: &Error) -> bool {
    error.code() == UR_RESULT_ERROR_DEVICE_LOST
}
